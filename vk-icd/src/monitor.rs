//! Waiting on the host, which ends when the device is lost.

use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex};

use crate::Result;

/// A timeout in nanoseconds that never ends.
pub const FOREVER: u64 = u64::MAX;

/// Where a device's threads wait for one another.
#[derive(Default)]
pub struct Monitor {
    lost: Mutex<bool>,
    changed: Condvar,
}

impl Monitor {
    /// Wakes all who wait, after a change to something that they may wait for.
    pub fn notify(&self) {
        let _waiters_are_asleep = self.lost.lock();
        self.changed.notify_all();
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
            self.changed.wait_until(&mut lost, deadline);
        }
    }
}
