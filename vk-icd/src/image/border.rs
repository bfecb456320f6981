//! Custom border colours. A sampler's descriptor holds only an index into the device's table.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use crate::Result;
use crate::gpu::{Block, Heap};
use crate::physical::limits::MAX_BORDER_COLORS;

/// Floats or integers, as the sampled image has them.
type Color = [u32; 4];

pub struct BorderColors {
    table: Block,
    is_taken: Mutex<[bool; MAX_BORDER_COLORS]>,
}

/// An entry of the table, which is free again when this is dropped.
pub struct BorderEntry {
    colors: Arc<BorderColors>,
    pub index: u32,
}

impl BorderColors {
    pub fn new(heap: &Heap) -> Result<Arc<Self>> {
        let table = heap.allocate(size_of::<[Color; MAX_BORDER_COLORS]>() as u64)?;
        Ok(Arc::new(Self { table, is_taken: Mutex::new([false; _]) }))
    }

    pub fn address(&self) -> u64 {
        self.table.address()
    }

    pub fn add(self: &Arc<Self>, color: Color) -> Result<BorderEntry> {
        let mut is_taken = self.is_taken.lock();
        let free = is_taken.iter().position(|is_taken| !is_taken);
        let index = free.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        is_taken[index] = true;
        self.table.write((index * size_of::<Color>()) as u64, &color);
        Ok(BorderEntry { colors: self.clone(), index: index as u32 })
    }
}

impl Drop for BorderEntry {
    fn drop(&mut self) {
        self.colors.is_taken.lock()[self.index as usize] = false;
    }
}
