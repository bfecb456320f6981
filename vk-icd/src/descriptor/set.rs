//! A descriptor set, and what is done to one element of it.

use std::sync::Arc;

use amdgpu::Generation;
use amdgpu::descriptor::BufferDescriptor;
use ash::vk;
use parking_lot::Mutex;

use super::SetLayout;
use super::layout::{Binding, stride};
use crate::ffi::Given;
use crate::gpu::Region;
use crate::image::BufferView;

pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    pub memory: Region,
    generation: Generation,
    /// Binding a set copies these, with their offsets added.
    pub dynamic_buffers: Mutex<Vec<BufferDescriptor>>,
}

/// What the application writes to an element.
pub enum Value {
    Image(Given<vk::DescriptorImageInfo>),
    Buffer(Given<vk::DescriptorBufferInfo>),
    BufferView(Given<vk::BufferView>),
    Inline([u8; 4]),
}

/// One element of a binding.
pub type Element<'a> = (&'a Binding, u32);

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>, memory: Region, generation: Generation) -> Self {
        for binding in &layout.bindings {
            for (element, sampler) in (0..).zip(&binding.immutable_samplers) {
                // A set may have chosen fewer elements than its layout has samplers.
                if binding.offset(element + 1) <= memory.size() {
                    let offset = binding.sampler_offset().unwrap_or(0);
                    memory.write(binding.offset(element) + u64::from(offset), sampler);
                }
            }
        }
        let dynamic_buffers = vec![BufferDescriptor::default(); layout.dynamic_buffers as usize];
        Self { layout, memory, generation, dynamic_buffers: Mutex::new(dynamic_buffers) }
    }

    pub(super) fn write(&self, (binding, element): Element, value: Value) {
        let offset = binding.offset(element);
        match value {
            Value::Image(info) => {
                if binding.kind != vk::DescriptorType::SAMPLER {
                    let words = info.view().map(|view| view.descriptor(binding.kind));
                    self.memory.write(offset, &words.unwrap_or_default());
                }
                let sampler = binding.sampler_offset();
                if let Some(start) = sampler.filter(|_| binding.immutable_samplers.is_empty()) {
                    let words = info.filter().map(|sampler| sampler.words);
                    self.memory.write(offset + u64::from(start), &words.unwrap_or_default());
                }
            }
            Value::Buffer(info) => {
                let buffer = info.subject().map(|b| b.descriptor(info.offset, info.range));
                let buffer = buffer.unwrap_or_default();
                if binding.is_dynamic() {
                    let index = (binding.start + element) as usize;
                    self.dynamic_buffers.lock()[index] = buffer;
                } else {
                    self.memory.write(offset, &buffer.to_words(self.generation));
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
        } else {
            let kept = binding.sampler_offset().filter(|_| !binding.immutable_samplers.is_empty());
            let size = kept.unwrap_or(stride(binding.kind)) as usize;
            let bytes = source.memory.read::<u8>(from.offset(index), size);
            self.memory.write(binding.offset(element), &bytes);
        }
    }
}
