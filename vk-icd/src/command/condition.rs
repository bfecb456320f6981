//! Conditional rendering: a word in memory decides whether draws and dispatches run.

use amdgpu::pm4::{CopyDestination, CopySource, Packet};
use ash::vk;

use super::Recorder;
use crate::ffi::Given;

impl Recorder {
    pub fn begin_conditional(&mut self, info: &Given<vk::ConditionalRenderingBeginInfoEXT>) {
        // Vulkan's predicate has 32 bits, and gfx9 can test only 64.
        let widened = self.upload(&[0u64]);
        self.stream.push(Packet::CopyData {
            source: CopySource::Memory(info.subject().address(info.offset)),
            destination: CopyDestination::Memory(widened),
            wide: false,
        });
        // The prefetcher reads the predicate, and would otherwise do so before the copy.
        self.stream.push(Packet::PfpSyncMe);
        let run_if_set = !info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
        self.stream.push(Packet::SetPredication { address: Some(widened), run_if_set });
        self.stream.is_conditional = true;
    }

    pub fn end_conditional(&mut self) {
        self.stream.push(Packet::SetPredication { address: None, run_if_set: false });
        self.stream.is_conditional = false;
    }
}
