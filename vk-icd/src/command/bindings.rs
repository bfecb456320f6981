//! Binding pipelines, descriptor sets and push constants.

use std::sync::Arc;

use amdgpu::descriptor::BufferDescriptor;
use ash::vk;

use super::Recorder;
use crate::descriptor::{DescriptorSet, UpdateTemplate, apply_template, apply_write};
use crate::ffi::{Given, Untyped};
use crate::physical::limits::MAX_SETS;
use crate::pipeline::{Pipeline, PipelineLayout, STAGES, ShaderObject};

/// The descriptors at one bind point.
#[derive(Clone, Default)]
pub struct Bindings {
    pub sets: [u64; MAX_SETS],
    /// By set, since each shader's layout says where they lie in its table.
    dynamic_buffers: Vec<Vec<[u32; 4]>>,
    pushed: Option<Arc<DescriptorSet>>,
    /// Whether the user SGPRs hold all that the pipeline's shaders take from the bound state.
    pub(super) is_written: bool,
}

impl Bindings {
    /// For a shader that has each of these sets' buffers from an index on.
    pub(super) fn dynamic_table(&self, sets: &[(u8, u32)]) -> Vec<u32> {
        let mut table = Vec::new();
        for &(set, first) in sets {
            let buffers = self.dynamic_buffers.get(usize::from(set)).map_or(&[][..], |it| it);
            let end = first as usize + buffers.len();
            table.resize(table.len().max(end), [0; 4]);
            table[first as usize..end].copy_from_slice(buffers);
        }
        table.into_flattened()
    }
}

impl Recorder {
    /// A stage that has no object given is unbound.
    pub fn bind_shaders(
        &mut self,
        stages: &[vk::ShaderStageFlags],
        objects: &[Given<vk::ShaderEXT>],
    ) {
        for (index, stage) in stages.iter().enumerate() {
            let object = objects.get(index).and_then(Given::shared::<ShaderObject>);
            if *stage == vk::ShaderStageFlags::COMPUTE {
                object.iter().flat_map(|it| &it.compute).for_each(|it| self.compute.bind(it));
            } else if let Some(index) = STAGES.iter().position(|known| known.flag == *stage) {
                self.graphics.bind_object(index, object);
            }
        }
    }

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
        first: u32,
        sets: &[Given<vk::DescriptorSet>],
        dynamic_offsets: &[u32],
    ) {
        let bindings = self.change_bindings(point);
        let mut offsets = dynamic_offsets.iter();
        for (index, set) in (first as usize..).zip(sets) {
            let Some(set) = set.object::<DescriptorSet>() else { continue };
            bindings.sets[index] = set.memory.address();
            if set.layout.dynamic_buffers == 0 {
                continue;
            }
            let by_set = &mut bindings.dynamic_buffers;
            by_set.resize(by_set.len().max(index + 1), Vec::new());
            by_set[index].clear();
            by_set[index].extend(set.dynamic_buffers.lock().iter().zip(&mut offsets).map(
                |(buffer, &offset)| {
                    buffer.map_or([0; 4], |buffer| {
                        let address = buffer.address + u64::from(offset);
                        BufferDescriptor { address, ..buffer }.to_words_like(set.raw_buffer)
                    })
                },
            ));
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
        let layout = layout.sets[index as usize].clone()?;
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
