//! Binding pipelines, descriptor sets and push constants.

use std::sync::Arc;

use amdgpu::descriptor::BufferDescriptor;
use ash::vk;

use super::Recorder;
use crate::descriptor::{DescriptorSet, UpdateTemplate, apply_template, apply_write};
use crate::ffi::{Given, Untyped};
use crate::physical::limits::MAX_SETS;
use crate::pipeline::{Pipeline, PipelineLayout};

/// The descriptors at one bind point.
#[derive(Clone, Default)]
pub struct Bindings {
    pub sets: [u64; MAX_SETS],
    pub(super) dynamic_buffers: Vec<[u32; 4]>,
    pushed: Option<Arc<DescriptorSet>>,
    /// Whether the user SGPRs hold all that the pipeline's shaders take from the bound state.
    pub(super) is_written: bool,
}

impl Recorder {
    pub fn bind_pipeline(&mut self, pipeline: &Pipeline) {
        match pipeline {
            Pipeline::Compute(pipeline) => self.compute.bind(pipeline),
            Pipeline::Graphics(pipeline) => self.graphics.bind(pipeline),
        }
    }

    pub fn change_bindings(&mut self, point: vk::PipelineBindPoint) -> &mut Bindings {
        let bindings = match point {
            vk::PipelineBindPoint::COMPUTE => &mut self.compute.bindings,
            _ => &mut self.graphics.bindings,
        };
        bindings.is_written = false;
        bindings
    }

    pub fn bind_sets(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        first: u32,
        sets: Vec<&DescriptorSet>,
        dynamic_offsets: &[u32],
    ) {
        let generation = self.device.generation();
        let bindings = self.change_bindings(point);
        let start = layout.first_dynamic_buffer(first);
        let table = &mut bindings.dynamic_buffers;
        table.resize(table.len().max(start + dynamic_offsets.len()), [0; 4]);
        let mut places = table[start..].iter_mut().zip(dynamic_offsets);
        for (address, set) in bindings.sets[first as usize..].iter_mut().zip(sets) {
            *address = set.memory.address();
            for (buffer, (place, &offset)) in set.dynamic_buffers.lock().iter().zip(&mut places) {
                let address = buffer.address + u64::from(offset);
                *place = BufferDescriptor { address, ..*buffer }.to_words(generation);
            }
        }
    }

    pub fn push_descriptors(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        set: u32,
        writes: &[Given<vk::WriteDescriptorSet>],
    ) {
        if let Some(set) = self.next_pushed_set(point, layout, set) {
            writes.iter().for_each(|write| apply_write(&set, write));
        }
    }

    pub fn push_template(
        &mut self,
        template: &UpdateTemplate,
        layout: &PipelineLayout,
        set: u32,
        data: Untyped,
    ) {
        if let Some(set) = self.next_pushed_set(template.bind_point, layout, set) {
            apply_template(&set, template, data);
        }
    }

    /// Binds a new copy of the pushed descriptors, since earlier commands still read the old one.
    fn next_pushed_set(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        index: u32,
    ) -> Option<Arc<DescriptorSet>> {
        let layout = layout.sets[index as usize].clone();
        let memory = self.reserve(layout.size(0))?;
        let generation = self.device.generation();
        let bindings = self.change_bindings(point);
        if let Some(old) = &bindings.pushed {
            let kept = old.memory.size().min(memory.size()) as usize;
            memory.write(0, &old.memory.read::<u8>(0, kept));
        }
        bindings.sets[index as usize] = memory.address();
        bindings.pushed = Some(Arc::new(DescriptorSet::new(layout, memory, generation)));
        bindings.pushed.clone()
    }

    pub fn push_constants(&mut self, offset: u32, bytes: &[u8]) {
        let all: &mut [u8] = bytemuck::cast_slice_mut(&mut self.push_constants);
        all[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        self.compute.bindings.is_written = false;
        self.graphics.bindings.is_written = false;
    }
}
