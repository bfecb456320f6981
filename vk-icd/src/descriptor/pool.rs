//! Descriptor pools.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use rustc_hash::FxHashMap;

use super::layout::{ALIGNMENT, elements, stride};
use super::{DescriptorSet, SetLayout};
use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Handles, handle};
use crate::gpu::Block;

pub struct DescriptorPool {
    memory: Block,
    max_sets: usize,
    generation: amdgpu::Generation,
    contents: Mutex<Contents>,
}

struct Contents {
    free: RangeAllocator<u64>,
    sets: FxHashMap<vk::DescriptorSet, (Arc<DescriptorSet>, Range<u64>)>,
}

impl DescriptorPool {
    pub fn new(device: &Device, info: &Given<vk::DescriptorPoolCreateInfo>) -> Result<Self> {
        let bytes = |size: &vk::DescriptorPoolSize| {
            u64::from(elements(size.ty, size.descriptor_count)) * u64::from(stride(size.ty))
        };
        let inline = info.next::<vk::DescriptorPoolInlineUniformBlockCreateInfo>();
        let padded_bindings = inline.map_or(0, |inline| inline.max_inline_uniform_block_bindings);
        let padding = u64::from(padded_bindings) * ALIGNMENT;
        let memory = device.heap.allocate(info.sizes().iter().map(bytes).sum::<u64>() + padding)?;
        let contents =
            Contents { free: RangeAllocator::new(0..memory.size()), sets: FxHashMap::default() };
        Ok(Self {
            memory,
            max_sets: info.max_sets as usize,
            generation: device.generation(),
            contents: Mutex::new(contents),
        })
    }

    fn allocate(&self, layout: Arc<SetLayout>, variable_count: u32) -> Result<vk::DescriptorSet> {
        let mut contents = self.contents.lock();
        let size = layout.size(variable_count);
        if contents.sets.len() >= self.max_sets || size > contents.free.total_available() {
            return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY);
        }
        let range = match size {
            0 => 0..0,
            _ => contents.free.allocate_range(size).or(Err(vk::Result::ERROR_FRAGMENTED_POOL))?,
        };
        let memory = self.memory.part(range.start, size);
        let set = Arc::new(DescriptorSet::new(layout, memory, self.generation));
        let handle = handle(&*set);
        contents.sets.insert(handle, (set, range));
        Ok(handle)
    }

    pub fn free(&self, sets: &[vk::DescriptorSet]) {
        let mut contents = self.contents.lock();
        for set in sets {
            if let Some((_, range)) = contents.sets.remove(set).filter(|set| !set.1.is_empty()) {
                contents.free.free_range(range);
            }
        }
    }

    pub fn reset(&self) {
        let mut contents = self.contents.lock();
        contents.sets.clear();
        contents.free.reset();
    }
}

pub fn allocate(
    device: &Device,
    info: &Given<vk::DescriptorSetAllocateInfo>,
    handles: Handles<vk::DescriptorSet>,
) -> Result {
    let counts = info.next::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>();
    let counts = counts.map_or(&[][..], |counts| counts.counts());
    let mut sets = vec![vk::DescriptorSet::null(); info.descriptor_set_count as usize];
    let outcome = info.layouts().into_iter().enumerate().try_for_each(|(index, layout)| {
        sets[index] = info.pool().allocate(layout, counts.get(index).copied().unwrap_or(0))?;
        device.private_data.forget(sets[index].as_raw());
        Ok(())
    });
    if outcome.is_err() {
        info.pool().free(&sets);
        sets.fill(vk::DescriptorSet::null());
    }
    handles.fill(sets);
    outcome
}
