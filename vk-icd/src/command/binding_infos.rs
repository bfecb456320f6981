//! The binding commands that take a structure, and name stages in place of a bind point.

use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};

use super::Recorder;
use crate::ffi::Given;
use crate::physical::{MESH_STAGES, RAY_STAGES};

fn points(stages: Stages) -> impl Iterator<Item = Point> {
    let all = [
        (Stages::ALL_GRAPHICS | MESH_STAGES, Point::GRAPHICS),
        (Stages::COMPUTE, Point::COMPUTE),
        (RAY_STAGES, Point::RAY_TRACING_KHR),
    ];
    all.into_iter().filter(move |(own, _)| stages.intersects(*own)).map(|(_, point)| point)
}

impl Recorder {
    pub fn bind_sets2(&mut self, info: &Given<vk::BindDescriptorSetsInfoKHR>) {
        for point in points(info.stage_flags) {
            self.bind_sets(point, info.first_set, info.sets(), info.offsets());
        }
    }

    pub fn push_constants2(&mut self, info: &Given<vk::PushConstantsInfoKHR>) {
        self.push_constants(info.offset, info.bytes());
    }

    pub fn push_descriptors2(&mut self, info: &Given<vk::PushDescriptorSetInfoKHR>) {
        for point in points(info.stage_flags) {
            self.push_descriptors(point, info.resources(), info.set, info.writes());
        }
    }

    pub fn push_template2(&mut self, info: &Given<vk::PushDescriptorSetWithTemplateInfoKHR>) {
        self.push_template(info.template(), info.resources(), info.set, info.values());
    }

    pub fn set_descriptor_offsets2(&mut self, info: &Given<vk::SetDescriptorBufferOffsetsInfoEXT>) {
        for point in points(info.stage_flags) {
            self.set_descriptor_offsets(point, info.first_set, info.buffers(), info.starts());
        }
    }

    pub fn bind_embedded_samplers2(
        &mut self,
        info: &Given<vk::BindDescriptorBufferEmbeddedSamplersInfoEXT>,
    ) {
        for point in points(info.stage_flags) {
            self.bind_embedded_samplers(point, info.resources(), info.set);
        }
    }
}
