//! Conditional rendering: a word in memory decides whether draws and dispatches run.

use amdgpu::pm4::{CopyDestination, CopySource, Packet, Ring};
use ash::vk;

use super::Recorder;
use crate::ffi::Given;

impl Recorder {
    pub fn begin_conditional(&mut self, info: &Given<vk::ConditionalRenderingBeginInfoEXT>) {
        let run_if_set = !info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
        let predicate = info.subject().address(info.offset);
        match self.stream.ring() {
            Ring::Graphics => self.set_predicate(predicate, run_if_set),
            Ring::Compute => self.set_condition(predicate, run_if_set),
        }
        self.stream.is_conditional = true;
    }

    /// Makes a word that is other than zero if dispatches are to run.
    fn set_condition(&mut self, predicate: u64, run_if_set: bool) {
        /// Of a packet that writes one word.
        const WRITE_DWORDS: u32 = 5;
        let address = self.upload(&[0u32]);
        self.stream.push_together(&[
            Packet::WriteData { address, values: &[u32::from(!run_if_set)] },
            Packet::ConditionalExecute { address: predicate, dwords: WRITE_DWORDS },
            Packet::WriteData { address, values: &[u32::from(run_if_set)] },
        ]);
        self.stream.condition = Some(address);
    }

    fn set_predicate(&mut self, predicate: u64, run_if_set: bool) {
        // Vulkan's predicate has 32 bits, and gfx9 can test only 64.
        let widened = self.upload(&[0u64]);
        self.stream.push(Packet::CopyData {
            source: CopySource::Memory(predicate),
            destination: CopyDestination::Memory(widened),
            wide: false,
        });
        // The prefetcher reads the predicate, and would otherwise do so before the copy.
        self.stream.push(Packet::PfpSyncMe);
        self.stream.push(Packet::SetPredication { address: Some(widened), run_if_set });
    }

    pub fn end_conditional(&mut self) {
        if self.stream.condition.take().is_none() {
            self.stream.push(Packet::SetPredication { address: None, run_if_set: false });
        }
        self.stream.is_conditional = false;
    }
}
