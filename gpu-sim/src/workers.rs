//! The host threads that run waves, and what each keeps between jobs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use amdgpu::Target;

use crate::memory::Memory;
use crate::ordering::{Journal, Ledger, SharedLedger};
use crate::queue::Queue;
use crate::shader::{ComputeUnit, Programs, Wave};
use crate::share::GlobalShare;
use crate::statistics::Statistics;
use crate::{Fault, Options, Result};

/// In strict mode each thread takes turns on this many compute units, so that neighbouring
/// workgroups never share an L1 cache.
const STRICT_UNITS_PER_WORKER: usize = 4;

/// What all waves of a job share.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'m> {
    pub memory: &'m Memory,
    pub programs: &'m Programs,
    pub queue: &'m Queue,
    pub share: &'m Mutex<GlobalShare>,
}

impl<'m> Machine<'m> {
    pub fn target(self) -> &'m Target {
        &self.queue.options.target
    }

    pub fn is_strict(self) -> bool {
        self.queue.options.strict
    }
}

pub(crate) struct Worker {
    pub index: u32,
    /// The first is the one in use.
    pub units: Vec<ComputeUnit>,
    pub waves: Vec<Wave>,
    pub lds: Vec<u32>,
    /// The occlusion counter.
    pub samples_passed: u64,
    pub statistics: Statistics,
}

impl Worker {
    pub fn journal(&mut self) -> &mut Journal {
        &mut self.units[0].journal
    }

    /// In strict mode, what runs next does not share its caches with what ran last.
    pub fn take_next_unit(&mut self) {
        if let [current, next, ..] = &mut self.units[..] {
            std::mem::swap(&mut current.journal, &mut next.journal);
            self.units.rotate_left(1);
        }
    }
}

pub(crate) struct Workers {
    /// Only strict mode has one.
    ledger: Option<SharedLedger>,
    workers: Vec<Worker>,
    /// Threads for all workers but the first, which is the command processor's own.
    pool: Option<rayon::ThreadPool>,
}

impl Workers {
    pub fn new(options: &Options, share: &Arc<Mutex<GlobalShare>>) -> Result<Self> {
        let threads = options.threads.get();
        let units = if options.strict { STRICT_UNITS_PER_WORKER } else { 1 };
        let workers = (0..threads as u32).map(|index| Worker {
            index,
            units: (0..units)
                .map(|_| ComputeUnit::sharing(options.into(), share.clone()))
                .collect(),
            waves: vec![Wave::default()],
            lds: Vec::new(),
            samples_passed: 0,
            statistics: Statistics::default(),
        });
        let pool = (threads > 1).then(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(threads - 1);
            builder.thread_name(|index| format!("gpu-sim-{}", index + 1)).build()
        });
        let pool =
            pool.transpose().map_err(|error| Fault::invalid(format_args!("threads: {error}")))?;
        let ledger = options.strict.then(|| SharedLedger::new(options.target.generation));
        let mut workers: Vec<_> = workers.collect();
        workers.iter_mut().for_each(|worker| *worker.journal() = Journal::new(ledger.clone()));
        Ok(Self { ledger, workers, pool })
    }

    pub fn ledger(&self) -> Option<MutexGuard<'_, Ledger>> {
        self.ledger.as_ref().map(SharedLedger::lock)
    }

    /// That of the command processor's own thread.
    pub fn journal(&mut self) -> &mut Journal {
        self.workers[0].journal()
    }

    /// Checks what has been touched since the last call against the work before that.
    pub fn end_job(&mut self) -> Result<()> {
        self.hand_over().map_or(Ok(()), |mut ledger| ledger.end_job())
    }

    /// The same for task workgroups.
    pub fn end_tasks(&mut self) -> Result<()> {
        let Some(mut ledger) = self.hand_over() else { return Ok(()) };
        ledger.count_as_tasks();
        ledger.end_job()
    }

    fn hand_over(&mut self) -> Option<MutexGuard<'_, Ledger>> {
        let ledger = self.ledger.as_ref()?;
        self.workers.iter_mut().for_each(|worker| worker.journal().end_job());
        Some(ledger.lock())
    }

    pub fn len(&self) -> u32 {
        self.workers.len() as u32
    }

    pub fn units(&mut self) -> impl Iterator<Item = &mut ComputeUnit> {
        self.workers.iter_mut().flat_map(|worker| &mut worker.units)
    }

    pub fn samples_passed(&self) -> u64 {
        self.workers.iter().map(|worker| worker.samples_passed).sum()
    }

    /// Those of the command processor's own thread.
    pub fn statistics(&mut self) -> &mut Statistics {
        &mut self.workers[0].statistics
    }

    /// What all have counted since the last call.
    pub fn take_statistics(&mut self) -> Statistics {
        let mut sum = Statistics::default();
        self.workers.iter_mut().for_each(|worker| sum += std::mem::take(&mut worker.statistics));
        sum
    }

    /// Starts `job` for each number below `count`, in order, on at most `threads` workers.
    /// The first fault stops the rest.
    pub fn run(
        &mut self,
        machine: Machine,
        count: u64,
        threads: u32,
        job: impl Fn(&mut Worker, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let (next, fault) = (AtomicU64::new(0), OnceLock::new());
        let work = |worker: &mut Worker| {
            let items = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for item in items.take_while(|&item| item < count && fault.get().is_none()) {
                worker.take_next_unit();
                if let Err(found) = machine.queue.check_open().and_then(|()| job(worker, item)) {
                    fault.get_or_init(|| found);
                }
            }
        };
        let used = count.min(threads.min(self.len()).into()) as usize;
        match (&mut self.workers[..used], &self.pool) {
            ([first, others @ ..], Some(pool)) if !others.is_empty() => {
                pool.in_place_scope(|scope| {
                    for worker in others {
                        scope.spawn(|_| work(worker));
                    }
                    work(first);
                })
            }
            (workers, _) => workers.iter_mut().for_each(work),
        }
        fault.into_inner().map_or(Ok(()), Err)
    }
}
