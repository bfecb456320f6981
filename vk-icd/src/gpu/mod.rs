//! All that the driver asks of a GPU: allocate, map, submit and wait.

mod heap;
mod simulated;

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
pub use heap::{Block, Heap};
pub use simulated::Simulated;

use crate::Result;

/// What a driver must know of a chip beyond its instruction set.
#[derive(Clone, Copy)]
pub struct Chip {
    pub name: &'static str,
    pub pci_id: u32,
    pub target: spirv_compile::Target,
    pub render_backends: u32,
    /// In Hz.
    pub timestamp_frequency: u64,
}

pub trait Gpu: Send + Sync {
    /// Zeroed memory, aligned for any use, that both the GPU and the host see coherently.
    fn allocate(&self, size: u64) -> Result<Arc<dyn Memory>>;

    /// Queues packets to run in order, and gives the number to wait for. All caches are invalid when
    /// a submission starts, and are written back when it ends.
    fn submit(&self, commands: &[Commands]) -> Result<u64>;

    /// Waits until a submission has ended, or the device is lost.
    fn wait(&self, submission: u64) -> Result;
}

/// An allocation, which is freed when it is dropped. Accesses past its end panic.
pub trait Memory: Send + Sync {
    fn address(&self) -> u64;
    fn host_address(&self) -> *mut c_void;
    fn read(&self, offset: u64, bytes: &mut [u8]);
    fn write(&self, offset: u64, bytes: &[u8]);
}

/// PM4 packets in GPU memory.
#[derive(Clone, Copy, Debug)]
pub struct Commands {
    pub address: u64,
    pub dwords: u32,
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

    pub fn write<T: Pod>(&self, offset: u64, values: &[T]) {
        let bytes = bytemuck::cast_slice(values);
        self.memory.write(self.locate(offset, bytes.len() as u64), bytes);
    }

    fn locate(&self, offset: u64, size: u64) -> u64 {
        assert!(offset + size <= self.size, "an access lies outside its object's memory");
        self.offset + offset
    }
}
