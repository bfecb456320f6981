//! Queues. Each has a thread that takes submissions in order, so that one can wait for a timeline
//! semaphore that nothing signals yet.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use ash::vk;
use parking_lot::Mutex;

use crate::command::Stream;
use crate::ffi::{Given, LoaderData};
use crate::gang::Gang;
use crate::gpu::{Commands, Gpu, MAX_COMMANDS};
use crate::monitor::{FOREVER, Monitor};
use crate::sync::{Fence, Point, Semaphore};
use crate::{Result, host_memory};

/// What the queue does in one turn, in the order of the fields.
#[derive(Default)]
pub struct Job {
    pub waits: Vec<Point>,
    pub commands: Vec<Commands>,
    pub on_host: Option<Box<dyn FnOnce() + Send>>,
    pub signals: Vec<Point>,
    pub fence: Option<Arc<Fence>>,
}

#[repr(C)]
pub struct Queue {
    pub loader: LoaderData,
    /// Started by the first job, so that making a device does not wait for it.
    worker: Mutex<Option<(Sender<Job>, JoinHandle<()>)>>,
    shared: Arc<Shared>,
}

struct Shared {
    gpu: Arc<dyn Gpu>,
    monitor: Arc<Monitor>,
    /// Every ring numbers the slots of scratch memory by itself, so the device's dispatches take turns.
    scratch_turn: Arc<Mutex<()>>,
    /// Starts every submission, and says to which ring it goes.
    preamble: Arc<Stream>,
    gang: Option<Arc<Gang>>,
    unfinished_jobs: AtomicU64,
}

impl Queue {
    pub fn new(
        gpu: Arc<dyn Gpu>,
        preamble: Arc<Stream>,
        gang: Option<Arc<Gang>>,
        monitor: Arc<Monitor>,
        scratch_turn: Arc<Mutex<()>>,
    ) -> Self {
        let shared = Arc::new(Shared {
            gpu,
            monitor,
            scratch_turn,
            preamble,
            gang,
            unfinished_jobs: 0.into(),
        });
        Self { loader: LoaderData::default(), worker: Mutex::new(None), shared }
    }

    fn start_worker(&self) -> io::Result<(Sender<Job>, JoinHandle<()>)> {
        let (sender, jobs) = mpsc::channel();
        let shared = self.shared.clone();
        let thread = thread::Builder::new()
            .name("vermilion-queue".into())
            .spawn(move || jobs.iter().for_each(|job| shared.finish(job)))?;
        Ok((sender, thread))
    }

    pub fn submit(&self, infos: &[Given<vk::SubmitInfo>], fence: Option<Arc<Fence>>) -> Result {
        host_memory::check()?;
        for info in infos {
            let values = info.next::<vk::TimelineSemaphoreSubmitInfo>();
            self.push(Job {
                waits: points(info.waits(), values.map(|v| v.waits()), Semaphore::next_wait),
                commands: info.commands().iter().flat_map(|buffer| buffer.commands()).collect(),
                signals: points(
                    info.signals(),
                    values.map(|v| v.signals()),
                    Semaphore::next_signal,
                ),
                ..Job::default()
            })?;
        }
        self.push(Job { fence, ..Job::default() })
    }

    pub fn submit2(&self, infos: &[Given<vk::SubmitInfo2>], fence: Option<Arc<Fence>>) -> Result {
        host_memory::check()?;
        for info in infos {
            self.push(Job {
                waits: info.waits().iter().map(|w| w.subject().next_wait(w.value)).collect(),
                commands: info.commands().iter().flat_map(|c| c.subject().commands()).collect(),
                signals: info.signals().iter().map(|s| s.subject().next_signal(s.value)).collect(),
                ..Job::default()
            })?;
        }
        self.push(Job { fence, ..Job::default() })
    }

    pub fn push(&self, job: Job) -> Result {
        self.shared.monitor.check()?;
        let mut worker = self.worker.lock();
        if worker.is_none() {
            // If the host cannot start a thread now, the next job tries again.
            *worker = self.start_worker().ok();
        }
        let (jobs, _) = worker.as_ref().ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        self.shared.unfinished_jobs.fetch_add(1, SeqCst);
        jobs.send(job).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    pub fn monitor(&self) -> &Monitor {
        &self.shared.monitor
    }

    pub fn wait_idle(&self) -> Result {
        self.shared.monitor.wait(FOREVER, || self.shared.unfinished_jobs.load(SeqCst) == 0)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Vulkan has the work finished by now. If some still waits, this ends it.
        self.shared.monitor.lose_device();
        if let Some((jobs, thread)) = self.worker.get_mut().take() {
            drop(jobs);
            // The thread catches its own panics.
            let _ = thread.join();
        }
    }
}

fn points(
    semaphores: Vec<Arc<Semaphore>>,
    values: Option<&[u64]>,
    point: fn(Arc<Semaphore>, u64) -> Point,
) -> Vec<Point> {
    let values = values.unwrap_or_default().iter().copied().chain(std::iter::repeat(0));
    semaphores.into_iter().zip(values).map(|(semaphore, value)| point(semaphore, value)).collect()
}

impl Shared {
    fn finish(&self, job: Job) {
        if !matches!(catch_unwind(AssertUnwindSafe(|| self.run(job))), Ok(Ok(()))) {
            self.monitor.lose_device();
        }
        self.unfinished_jobs.fetch_sub(1, SeqCst);
        self.monitor.notify();
    }

    fn run(&self, job: Job) -> Result {
        self.monitor.wait(FOREVER, || job.waits.iter().all(Point::is_reached))?;
        // The preamble takes one place, and a gang two more.
        for some in job.commands.chunks(MAX_COMMANDS - 3) {
            let gang = self.gang.as_ref().filter(|_| some.iter().any(|it| it.tasks.is_some()));
            let ganged = gang.map(|gang| gang.around(some));
            let commands =
                [self.preamble.commands().as_slice(), ganged.as_deref().unwrap_or(some)].concat();
            let _turn =
                some.iter().any(|it| it.has_scratch_dispatch).then(|| self.scratch_turn.lock());
            let ring = self.preamble.ring();
            self.gpu.wait(ring, self.gpu.submit(ring, &commands)?)?;
        }
        if let Some(work) = job.on_host {
            work();
        }
        job.signals.iter().for_each(Point::reach);
        job.fence.inspect(|fence| fence.signal());
        Ok(())
    }
}
