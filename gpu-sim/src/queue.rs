//! What the driver's threads and the command processor's thread share.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use amdgpu::pm4::Ring;

use crate::memory::Memory;
use crate::{Fault, IndirectBuffer, Options, Profiler, Result, TIMESTAMP_FREQUENCY};

/// The buffers of a submission, for each ring that has any.
pub(crate) type Work = Vec<(Ring, Vec<IndirectBuffer>)>;

pub(crate) struct Queue {
    pub options: Options,
    pub profiler: OnceLock<Profiler>,
    memory: Mutex<Arc<Memory>>,
    state: Mutex<State>,
    changed: Condvar,
    closed: AtomicBool,
    created: Instant,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Work>,
    submitted: u64,
    completed: u64,
    lost: Option<Fault>,
}

/// A panic becomes a fault, so the data behind a poisoned lock is never trusted for results.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Queue {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            profiler: OnceLock::new(),
            memory: Mutex::default(),
            state: Mutex::default(),
            changed: Condvar::new(),
            closed: AtomicBool::new(false),
            created: Instant::now(),
        }
    }

    /// The address space as it is now.
    pub fn memory(&self) -> Arc<Memory> {
        lock(&self.memory).clone()
    }

    pub fn change_mappings<T>(&self, change: impl FnOnce(&mut Memory) -> T) -> T {
        change(Arc::make_mut(&mut lock(&self.memory)))
    }

    pub fn timestamp(&self) -> u64 {
        self.created.elapsed().as_nanos() as u64 / (1_000_000_000 / TIMESTAMP_FREQUENCY)
    }

    pub fn submit(&self, work: Work) -> Result<u64> {
        let mut state = lock(&self.state);
        if let Some(fault) = &state.lost {
            return Err(fault.clone());
        }
        state.pending.push_back(work);
        state.submitted += 1;
        self.changed.notify_all();
        Ok(state.submitted)
    }

    pub fn wait(&self, submission: u64, timeout: Duration) -> Result<bool> {
        let running = |state: &mut State| state.completed < submission && state.lost.is_none();
        let waited = self.changed.wait_timeout_while(lock(&self.state), timeout, running);
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.lost.clone().map_or(Ok(state.completed >= submission), Err)
    }

    pub fn close(&self) {
        // Under the lock, so that the processor cannot miss it between a check and a wait.
        let _state = lock(&self.state);
        self.closed.store(true, Relaxed);
        self.changed.notify_all();
    }

    fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// Long work calls this, so that dropping the device ends it.
    pub fn check_open(&self) -> Result<()> {
        if self.is_closed() {
            Err(Fault::invalid("the device was dropped at work"))
        } else {
            Ok(())
        }
    }

    /// Runs submissions until the queue is closed or the device is lost. `start` gives what runs
    /// each, by its number and its work.
    pub fn serve<Run>(&self, start: impl FnOnce() -> Result<Run>)
    where
        Run: FnMut(u64, &Work) -> Result<()>,
    {
        let served = catch_unwind(AssertUnwindSafe(|| {
            let mut run = start()?;
            for (number, work) in (1..).zip(std::iter::from_fn(|| self.next_submission())) {
                run(number, &work)?;
                lock(&self.state).completed = number;
                self.changed.notify_all();
            }
            Ok(())
        }));
        if let Err(fault) = served.unwrap_or_else(|_| Err(Fault::invalid("the simulator panicked")))
        {
            self.lose(fault);
        }
    }

    pub fn lose(&self, fault: Fault) {
        log::error!("device lost: {fault}");
        lock(&self.state).lost = Some(fault);
        self.changed.notify_all();
    }

    fn next_submission(&self) -> Option<Work> {
        let idle = |state: &mut State| state.pending.is_empty() && !self.is_closed();
        let waited = self.changed.wait_while(lock(&self.state), idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.pending.pop_front().filter(|_| !self.is_closed())
    }
}
