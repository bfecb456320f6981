//! The device as a driver sees it: allocate, map, submit, wait.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use amdgpu::pm4::Ring;

use crate::command::Processor;
use crate::memory::{ADDRESS_MASK, Block, FreeRanges, Memory, PAGE_SIZE, Span};
use crate::queue::{Queue, Work, lock};
use crate::shader::Stretch;
use crate::{Fault, Options, Result};

/// The upper half of every address in [`Window::Address32`], as the amdgpu kernel driver has it.
pub const ADDRESS32_HIGH: u32 = 0xffff_8000;
/// Timestamps count at this rate, in Hz.
pub const TIMESTAMP_FREQUENCY: u64 = 100_000_000;
/// Every buffer's address is a multiple of this, which suits any surface.
pub const BUFFER_ALIGNMENT: u64 = 64 * 1024;

/// Where in the address space a buffer goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Anywhere,
    /// The 4 GiB that shaders reach through 32-bit pointers.
    Address32,
}

impl Window {
    fn range(self) -> Range<u64> {
        match self {
            Self::Anywhere => 1 << 32..1 << 47,
            Self::Address32 => {
                let base = (u64::from(ADDRESS32_HIGH) << 32) & ADDRESS_MASK;
                base + BUFFER_ALIGNMENT..base + (1 << 32)
            }
        }
    }
}

/// PM4 packets in GPU memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectBuffer {
    pub address: u64,
    pub dwords: u32,
}

/// Is told what a submission has run, before that counts as ended.
pub type Profiler = Box<dyn Fn(&[Stretch]) + Send + Sync>;

/// A simulated GPU, which runs the submissions of both its rings in one order, on threads of its own.
/// The first submission starts them, so that a program that only compiles does not wait for them.
pub struct Device {
    queue: Arc<Queue>,
    /// For each [`Window`].
    free_addresses: [Arc<Mutex<FreeRanges>>; 2],
    processor: OnceLock<io::Result<JoinHandle<()>>>,
}

impl Device {
    pub fn new(options: Options) -> Self {
        let free_addresses = [Window::Anywhere, Window::Address32]
            .map(|window| Arc::new(Mutex::new(FreeRanges::new(window.range()))));
        Self { queue: Arc::new(Queue::new(options)), free_addresses, processor: OnceLock::new() }
    }

    fn start_processor(&self) -> io::Result<JoinHandle<()>> {
        let queue = self.queue.clone();
        let thread = thread::Builder::new().name("gpu-sim".into());
        // The threads that this one starts inherit its mode.
        thread.spawn(move || host_floats::with_default_mode(|| serve(&queue)))
    }

    pub fn options(&self) -> &Options {
        &self.queue.options
    }

    /// Only before the first submission, and only once.
    pub fn profile(&self, profiler: Profiler) -> bool {
        self.processor.get().is_none() && self.queue.profiler.set(profiler).is_ok()
    }

    /// Zeroed memory, mapped for both the GPU and the host until it is dropped.
    pub fn allocate(&self, size: u64, window: Window) -> io::Result<Buffer> {
        self.adopt(Block::new(size)?, window)
    }

    /// Likewise for pages that are there already, such as a file's.
    pub fn adopt(&self, block: Block, window: Window) -> io::Result<Buffer> {
        let block = Arc::new(block);
        let size = block.size();
        let free_addresses = self.free_addresses[window as usize].clone();
        // An unmapped page between any two buffers turns an overrun into a fault.
        let spaced = (size + PAGE_SIZE).next_multiple_of(BUFFER_ALIGNMENT);
        let addresses = lock(&free_addresses).take(spaced, BUFFER_ALIGNMENT);
        let addresses = addresses.ok_or(io::ErrorKind::OutOfMemory)?;
        let buffer = Buffer { queue: self.queue.clone(), block, addresses, free_addresses };
        self.change_mappings(|memory| memory.map(buffer.address(), buffer.block.clone(), 0, size))
            .map_err(io::Error::other)?;
        Ok(buffer)
    }

    /// For a client that lays out the address space itself, in place of [`Self::allocate`]. Work that
    /// is running sees the change after its next wait on memory.
    pub fn change_mappings<T>(&self, change: impl FnOnce(&mut Memory) -> T) -> T {
        self.queue.change_mappings(change)
    }

    /// Queues buffers to run in order, and returns the submission's number, counted from 1.
    /// As under the kernel, a submission's end writes all caches back, and invalidates all but the
    /// scalar and instruction caches.
    pub fn submit(&self, ring: Ring, buffers: &[IndirectBuffer]) -> Result<u64> {
        self.submit_work(vec![(ring, buffers.to_vec())])
    }

    /// The same for buffers of both rings, which run at once and may wait for each other.
    pub fn submit_gang(
        &self,
        graphics: &[IndirectBuffer],
        compute: &[IndirectBuffer],
    ) -> Result<u64> {
        // The compute ring gets as far ahead as it can, which is when a missing wait shows.
        self.submit_work(vec![
            (Ring::Compute, compute.to_vec()),
            (Ring::Graphics, graphics.to_vec()),
        ])
    }

    fn submit_work(&self, work: Work) -> Result<u64> {
        if let Err(error) = self.processor.get_or_init(|| self.start_processor()) {
            self.queue.lose(Fault::invalid(format!("the simulator has no thread: {error}")));
        }
        self.queue.submit(work)
    }

    /// Whether a submission, and so each before it, ended in time. An error is a lost device.
    pub fn wait(&self, submission: u64, timeout: Duration) -> Result<bool> {
        self.queue.wait(submission, timeout)
    }

    /// The clock that packets write as timestamps.
    pub fn timestamp(&self) -> u64 {
        self.queue.timestamp()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.queue.close();
        if let Some(Ok(processor)) = self.processor.take() {
            // It reports its own panics, as faults.
            let _ = processor.join();
        }
    }
}

/// GPU memory from [`Device::allocate`].
pub struct Buffer {
    queue: Arc<Queue>,
    block: Arc<Block>,
    /// With the unmapped ones that follow it.
    addresses: Range<u64>,
    free_addresses: Arc<Mutex<FreeRanges>>,
}

impl Buffer {
    /// The GPU address, with its 48 bits sign-extended.
    pub fn address(&self) -> u64 {
        ((self.addresses.start << 16) as i64 >> 16) as u64
    }

    /// The size asked for, rounded up to pages.
    pub fn size(&self) -> u64 {
        self.block.size()
    }

    /// The host's view, which is coherent.
    pub fn map(&self) -> Span<'_> {
        self.block.span()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.queue.change_mappings(|memory| memory.unmap(self.address(), self.size()));
        lock(&self.free_addresses).give(self.addresses.clone());
    }
}

fn serve(queue: &Queue) {
    queue.serve(|| {
        let mut processor = Processor::new(queue)?;
        Ok(move |number, work: &Work| processor.run(number, work))
    });
}
