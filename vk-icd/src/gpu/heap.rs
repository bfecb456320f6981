//! The driver's own GPU memory: code, descriptors, commands and queries share large allocations.

use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use parking_lot::Mutex;
use range_alloc::RangeAllocator;

use super::{COMMANDS_ALIGNMENT, Gpu, Placement, Region};
use crate::Result;

const CHUNK_BYTES: u64 = 4 << 20;
/// Code needs as much.
const ALIGNMENT: u64 = COMMANDS_ALIGNMENT as u64;
/// Scalar loads and the instruction prefetcher read a little past what they need.
const OVERREAD_BYTES: u64 = 256;

pub struct Heap {
    gpu: Arc<dyn Gpu>,
    placement: Placement,
    /// A chunk is freed with its last block.
    chunks: Mutex<Vec<Weak<Chunk>>>,
}

struct Chunk {
    region: Region,
    free: Mutex<RangeAllocator<u64>>,
}

/// Memory that goes back to the heap when it is dropped. It starts with whatever was there before.
pub struct Block {
    region: Region,
    chunk: Arc<Chunk>,
    range: Range<u64>,
}

impl Heap {
    pub fn new(gpu: Arc<dyn Gpu>, placement: Placement) -> Self {
        Self { gpu, placement, chunks: Mutex::default() }
    }

    pub fn allocate(&self, size: u64) -> Result<Block> {
        let size = size.max(1).next_multiple_of(ALIGNMENT);
        let mut chunks = self.chunks.lock();
        if let Some(block) = chunks.iter().find_map(|chunk| chunk.upgrade()?.take(size)) {
            return Ok(block);
        }
        let capacity = size.max(CHUNK_BYTES);
        let memory = self.gpu.allocate(capacity + OVERREAD_BYTES, self.placement)?;
        let region = Region { memory, offset: 0, size: capacity };
        let chunk = Arc::new(Chunk { region, free: Mutex::new(RangeAllocator::new(0..capacity)) });
        chunks.retain(|chunk| chunk.strong_count() > 0);
        chunks.push(Arc::downgrade(&chunk));
        Ok(chunk.take(size).expect("a new chunk has room"))
    }

    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Block> {
        let block = self.allocate(size_of_val(values) as u64)?;
        block.write(0, values);
        Ok(block)
    }
}

impl Chunk {
    fn take(self: Arc<Self>, size: u64) -> Option<Block> {
        let range = self.free.lock().allocate_range(size).ok()?;
        Some(Block { region: self.region.part(range.start, size), chunk: self, range })
    }
}

impl Deref for Block {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.chunk.free.lock().free_range(self.range.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_reused_and_large_ones_go_back_to_the_gpu() {
        let heap = Heap::new(crate::gpu::for_tests(), Placement::Host);
        let kept = heap.allocate(1).unwrap();
        let freed = heap.allocate(300).unwrap().address();
        assert_eq!(freed, kept.address() + ALIGNMENT);
        assert_eq!(heap.allocate(512).unwrap().address(), freed);
        drop(heap.allocate(2 * CHUNK_BYTES).unwrap());
        assert_eq!(heap.chunks.lock().iter().filter_map(Weak::upgrade).count(), 1);
    }
}
