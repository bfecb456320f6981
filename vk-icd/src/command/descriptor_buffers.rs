//! Binding descriptor buffers. A set in one is just an address, like any other.

use ash::vk;

use super::Recorder;
use crate::descriptor::DescriptorSet;
use crate::pipeline::PipelineLayout;

impl Recorder {
    pub fn bind_descriptor_buffers(&mut self, buffers: &[vk::DescriptorBufferBindingInfoEXT]) {
        self.descriptor_buffers = buffers.iter().map(|buffer| buffer.address).collect();
    }

    pub fn set_descriptor_offsets(
        &mut self,
        point: vk::PipelineBindPoint,
        first: u32,
        buffers: &[u32],
        offsets: &[u64],
    ) {
        for (set, (&buffer, offset)) in (first as usize..).zip(buffers.iter().zip(offsets)) {
            let address = self.descriptor_buffers[buffer as usize] + offset;
            self.change_bindings(point).sets[set] = address;
        }
    }

    pub fn bind_embedded_samplers(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: &PipelineLayout,
        set: u32,
    ) {
        let Some(layout) = layout.sets[set as usize].clone() else { return };
        if let Some(memory) = self.reserve(layout.full_size()) {
            let samplers = DescriptorSet::new(layout, memory, self.device.generation());
            self.change_bindings(point).sets[set as usize] = samplers.memory.address();
        }
    }
}
