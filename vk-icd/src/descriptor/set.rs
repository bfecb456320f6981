//! A descriptor set, and what is done to one element of it.

use std::sync::Arc;

use amdgpu::Generation;
use amdgpu::descriptor::BufferDescriptor;
use ash::vk;
use parking_lot::Mutex;
use spirv_compile::Conversion;

use super::SetLayout;
use super::layout::{Binding, resource_bytes, sampler_bytes};
use crate::ffi::Given;
use crate::gpu::Region;
use crate::image::BufferView;

pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    pub memory: Region,
    /// What all its buffers' descriptors are like.
    pub raw_buffer: [u32; 4],
    /// Binding a set copies these, with their offsets added.
    pub dynamic_buffers: Mutex<Vec<Option<BufferDescriptor>>>,
}

/// What the application writes to an element.
pub enum Value {
    /// With its type, which a mutable binding does not tell.
    Image(vk::DescriptorType, Given<vk::DescriptorImageInfo>),
    Buffer(Given<vk::DescriptorBufferInfo>),
    BufferView(Given<vk::BufferView>),
    Inline([u8; 4]),
}

/// One element of a binding.
pub type Element<'a> = (&'a Binding, u32);

/// Where in an element the descriptor of each plane of an image lies.
fn planes(binding: &Binding) -> impl Iterator<Item = u64> {
    (0..binding.shape.stride.into()).step_by(Conversion::PLANE_STRIDE as usize)
}

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>, memory: Region, generation: Generation) -> Self {
        for binding in &layout.bindings {
            for (element, sampler) in (0..).zip(&binding.immutable_samplers) {
                // A set may have chosen fewer elements than its layout has samplers.
                if binding.offset(element + 1) <= memory.size() {
                    memory.write(binding.sampler_offset(element), sampler);
                }
            }
        }
        let dynamic_buffers = vec![None; layout.dynamic_buffers as usize];
        let raw_buffer = BufferDescriptor::padded(0, 0).to_words(generation);
        Self { layout, memory, raw_buffer, dynamic_buffers: Mutex::new(dynamic_buffers) }
    }

    #[inline(always)]
    pub(super) fn write(&self, (binding, element): Element, value: Value) {
        let offset = binding.offset(element);
        match value {
            Value::Image(kind, info) => {
                if kind != vk::DescriptorType::SAMPLER {
                    match info.view() {
                        Some(view) => planes(binding)
                            .zip(view.descriptors(kind))
                            .for_each(|(plane, words)| self.memory.write(offset + plane, &words)),
                        None => self.memory.write(offset, &[0u32; 8]),
                    }
                }
                if sampler_bytes(kind) != 0 && binding.immutable_samplers.is_empty() {
                    let words = info.filter().map(|sampler| sampler.words);
                    self.memory.write(binding.sampler_offset(element), &words.unwrap_or_default());
                }
            }
            Value::Buffer(info) => {
                let buffer = info.subject().map(|it| it.descriptor(info.offset, info.range));
                if binding.is_dynamic() {
                    self.dynamic_buffers.lock()[(binding.start + element) as usize] = buffer;
                } else {
                    self.memory.write(
                        offset,
                        &buffer.map_or([0; 4], |it| it.to_words_like(self.raw_buffer)),
                    );
                }
            }
            Value::BufferView(view) => {
                let words = view.object::<BufferView>().map(|view| view.words);
                self.memory.write(offset, &words.unwrap_or_default());
            }
            Value::Inline(bytes) => self.memory.write(offset, &bytes),
        }
    }

    pub(super) fn copy(&self, (binding, element): Element, source: &Self, (from, index): Element) {
        if binding.is_dynamic() {
            let buffer = source.dynamic_buffers.lock()[(from.start + index) as usize];
            self.dynamic_buffers.lock()[(binding.start + element) as usize] = buffer;
            return;
        }
        let copy = |to, from, bytes: u32| {
            self.memory.write(to, &source.memory.read::<u8>(from, bytes as usize));
        };
        let mut kinds = [binding.kind, from.kind].into_iter();
        // Two mutable bindings have the same list of types, and so the same shape.
        let Some(kind) = kinds.find(|&kind| kind != vk::DescriptorType::MUTABLE_EXT) else {
            let bytes = binding.shape.stride.min(from.shape.stride);
            return copy(binding.offset(element), from.offset(index), bytes);
        };
        for (plane, _) in planes(binding).zip(planes(from)) {
            copy(binding.offset(element) + plane, from.offset(index) + plane, resource_bytes(kind));
        }
        if binding.immutable_samplers.is_empty() {
            copy(binding.sampler_offset(element), from.sampler_offset(index), sampler_bytes(kind));
        }
    }
}
