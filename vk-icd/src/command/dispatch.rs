//! Dispatches.

use std::sync::Arc;

use amdgpu::pm4::{Packet, Ring};
use amdgpu::registers::COMPUTE_DISPATCH_INITIATOR::{
    COMPUTE_SHADER_EN, CS_W32_EN, FORCE_START_AT_000,
};
use amdgpu::registers::COMPUTE_START_X;

use super::user_data::halves;
use super::{Bindings, Recorder};
use crate::buffer::Buffer;
use crate::pipeline::ComputePipeline;

#[derive(Clone, Default)]
pub struct ComputeState {
    pipeline: Option<Arc<ComputePipeline>>,
    is_written: bool,
    /// The first workgroup, if the registers are known to hold it.
    base: Option<[u32; 3]>,
    pub(super) bindings: Bindings,
}

impl ComputeState {
    pub(super) fn bind(&mut self, pipeline: &Arc<ComputePipeline>) {
        self.pipeline = Some(pipeline.clone());
        self.mark_changed();
    }

    pub(super) fn mark_changed(&mut self) {
        (self.is_written, self.base) = (false, None);
        self.bindings.is_written = false;
    }
}

impl Recorder {
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        self.dispatch_base(0, 0, 0, x, y, z);
    }

    pub fn dispatch_base(&mut self, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
        if [x, y, z].contains(&0) {
            return;
        }
        self.prepare_dispatch(|recorder| recorder.upload(&[x, y, z]));
        let base = [base_x, base_y, base_z];
        if self.compute.base.replace(base) != Some(base) {
            self.stream.set_many(COMPUTE_START_X, &base);
        }
        let end = [base_x + x, base_y + y, base_z + z];
        self.stream.push(Packet::DispatchDirect { end, initiator: self.initiator() });
    }

    pub fn dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) {
        let address = buffer.address(offset);
        self.prepare_dispatch(|_| address);
        let initiator = self.initiator() | FORCE_START_AT_000.of(true);
        if self.stream.ring() == Ring::Compute {
            return self.stream.push(Packet::DispatchIndirectAt { address, initiator });
        }
        self.stream.push(Packet::SetBase { address: buffer.address(0), for_dispatches: true });
        self.stream.push(Packet::DispatchIndirect { offset: offset as u32, initiator });
    }

    fn initiator(&self) -> u32 {
        let lanes =
            self.compute.pipeline.as_ref().map(|it| it.program().shader.statistics.wave_size);
        COMPUTE_SHADER_EN.of(true) | CS_W32_EN.of(self.stream.map(), lanes == Some(32))
    }

    fn prepare_dispatch(&mut self, address_of_counts: impl FnOnce(&mut Self) -> u64) {
        let pipeline = self.compute.pipeline.as_ref().expect("no compute pipeline is bound");
        let counts_register = pipeline.counts_register;
        self.stream.has_scratch_dispatch |= pipeline.program().scratch.is_some();
        if !std::mem::replace(&mut self.compute.is_written, true) {
            self.stream.set_prebuilt(&pipeline.registers);
        }
        if !std::mem::replace(&mut self.compute.bindings.is_written, true) {
            self.write_user_data(pipeline.clone().program());
        }
        if let Some(register) = counts_register {
            let address = address_of_counts(self);
            self.stream.set_many(register, &halves(address));
        }
        self.running.dispatches = true;
    }
}
