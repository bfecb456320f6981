//! All that the driver asks of a GPU: allocate, map, submit and wait.

mod adapter;
mod heap;
mod kernel;
mod simulated;

use std::sync::Arc;

pub use adapter::Adapter;
use amdgpu::pm4::Ring;
use ash::vk;
use bytemuck::Pod;
use gpu_memory::Span;
pub use heap::{Block, Heap};

use crate::Result;

#[cfg(test)]
pub fn for_tests() -> Arc<dyn Gpu> {
    Arc::new(simulated::Simulated::open(gpu_sim::Options::default()))
}

/// The most [`Commands`] in one submission.
pub const MAX_COMMANDS: usize = amdgpu_drm::MAX_IBS_IN_SUBMISSION;
/// The address of [`Commands`] is a multiple of this, as that of every [`Block`] is.
const COMMANDS_ALIGNMENT: u32 = 256;

/// What a driver must know of a chip beyond its instruction set.
#[derive(Clone, Copy)]
pub struct Chip {
    pub product: &'static amdgpu::product::Product,
    pub kind: vk::PhysicalDeviceType,
    pub pci_id: u32,
    pub target: amdgpu::Target,
    pub shader_engines: u32,
    pub render_backends: u32,
    /// `PA_SC_TILE_STEERING_OVERRIDE`, which the kernel works out from the units that are there.
    pub tile_steering: u32,
    /// In Hz.
    pub timestamp_frequency: u64,
    pub device_bytes: u64,
    /// How much of the host's memory it can use, unless that is the same as its own.
    pub host_bytes: Option<u64>,
}

impl Chip {
    pub fn name(&self) -> String {
        let prefix = if self.kind == vk::PhysicalDeviceType::CPU { "simulated " } else { "" };
        format!("{prefix}{}", self.product.name)
    }

    pub fn draws(&self) -> bool {
        draws(&self.target)
    }
}

/// Whether the driver writes a chip's graphics registers.
fn draws(target: &amdgpu::Target) -> bool {
    use amdgpu::Generation;
    match target.generation {
        Generation::Gfx8 | Generation::Gfx10_1 => false,
        Generation::Gfx9
        | Generation::Gfx10_3
        | Generation::Gfx11
        | Generation::Gfx11_5
        | Generation::Gfx12 => true,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The GPU's own memory, which the host may be unable to map.
    Device,
    /// The host's memory. Each side sees the other's writes after a barrier, or between submissions.
    Host,
    /// Likewise, but kept out of the GPU's L2, for words that one side polls while the other works.
    Uncached,
}

pub trait Gpu: Send + Sync {
    /// Zeroed memory, aligned for any use.
    fn allocate(&self, size: u64, placement: Placement) -> Result<Arc<dyn Memory>>;

    /// Gives the GPU pages of the host's, if its [`Adapter::shares_memory`].
    fn adopt(&self, _pages: gpu_memory::Block) -> Result<Arc<dyn Memory>> {
        log::error!("this device has no external memory");
        Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE)
    }

    /// Has executed instructions counted, and says whether it can.
    fn profile(&self, _profiler: gpu_sim::Profiler) -> bool {
        false
    }

    /// The clock that queries read.
    fn timestamp(&self) -> Result<u64>;

    /// Queues packets to run in order, and gives the number to wait for. Caches may hold anything
    /// when a submission starts, and are written back when it ends.
    fn submit(&self, ring: Ring, commands: &[Commands]) -> Result<u64>;

    /// Waits until a submission has ended, or the device is lost.
    fn wait(&self, ring: Ring, submission: u64) -> Result;
}

/// An allocation, which is freed when it is dropped. Accesses past its end panic.
pub trait Memory: Send + Sync {
    fn address(&self) -> u64;
    fn host_view(&self) -> Option<Span<'_>>;

    fn read(&self, offset: u64, bytes: &mut [u8]) {
        let done = self.host_view().and_then(|view| view.read(offset, bytes).ok());
        done.expect("the read is inside memory that the host sees");
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        let done = self.host_view().and_then(|view| view.write(offset, bytes).ok());
        done.expect("the write is inside memory that the host sees");
    }
}

/// PM4 packets in GPU memory.
#[derive(Clone, Copy, Debug)]
pub struct Commands {
    pub address: u64,
    pub dwords: u32,
    /// Some dispatch of theirs uses scratch memory.
    pub has_scratch_dispatch: bool,
    /// The address and the length of packets that the compute ring runs beside them.
    pub tasks: Option<(u64, u32)>,
}

/// A part of an allocation.
#[derive(Clone)]
pub struct Region {
    memory: Arc<dyn Memory>,
    offset: u64,
    size: u64,
}

impl Region {
    pub fn address(&self) -> u64 {
        self.memory.address() + self.offset
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn part(&self, offset: u64, size: u64) -> Self {
        Self { memory: self.memory.clone(), offset: self.locate(offset, size), size }
    }

    pub fn read<T: Pod>(&self, offset: u64, count: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); count];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        self.memory.read(self.locate(offset, bytes.len() as u64), bytes);
        values
    }

    /// Inlined, a descriptor takes a store or two.
    #[inline]
    pub fn write<T: Pod>(&self, offset: u64, values: &[T]) {
        let bytes = bytemuck::cast_slice(values);
        let offset = self.locate(offset, bytes.len() as u64);
        let done = self.memory.host_view().and_then(|view| view.write(offset, bytes).ok());
        done.expect("the write is inside memory that the host sees");
    }

    fn locate(&self, offset: u64, size: u64) -> u64 {
        assert!(offset + size <= self.size, "an access lies outside its object's memory");
        self.offset + offset
    }
}
