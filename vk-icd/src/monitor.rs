//! Waiting on the host, which ends when the device is lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex};

use crate::Result;

/// A timeout in nanoseconds that never ends.
pub const FOREVER: u64 = u64::MAX;

/// How often a wait looks for signals from other devices and processes, which wake nobody here.
const POLLING_PERIOD: Duration = Duration::from_micros(500);

/// Where a device's threads wait for one another.
#[derive(Default)]
pub struct Monitor {
    lost: Mutex<bool>,
    changed: Condvar,
    polls: AtomicBool,
}

impl Monitor {
    /// Wakes all who wait, after a change to something that they may wait for.
    pub fn notify(&self) {
        let _waiters_are_asleep = self.lost.lock();
        self.changed.notify_all();
    }

    /// For a device that shares a fence or a semaphore.
    pub fn poll_from_now_on(&self) {
        self.polls.store(true, Ordering::Relaxed);
        self.notify();
    }

    pub fn lose_device(&self) {
        *self.lost.lock() = true;
        self.notify();
    }

    pub fn check(&self) -> Result {
        self.wait(0, || true)
    }

    /// Fails with `TIMEOUT` or `ERROR_DEVICE_LOST`.
    pub fn wait(&self, nanoseconds: u64, mut is_done: impl FnMut() -> bool) -> Result {
        let deadline = Instant::now() + Duration::from_nanos(nanoseconds);
        let mut lost = self.lost.lock();
        loop {
            if *lost {
                return Err(vk::Result::ERROR_DEVICE_LOST);
            } else if is_done() {
                return Ok(());
            } else if Instant::now() >= deadline {
                return Err(vk::Result::TIMEOUT);
            }
            let next_poll =
                self.polls.load(Ordering::Relaxed).then(|| Instant::now() + POLLING_PERIOD);
            self.changed.wait_until(&mut lost, next_poll.map_or(deadline, |it| it.min(deadline)));
        }
    }
}
