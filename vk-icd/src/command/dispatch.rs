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
    /// What a dispatch needs of the pipeline, once its registers are written.
    launch: Option<Launch>,
    /// The first workgroup, if the registers are known to hold it.
    base: Option<[u32; 3]>,
    pub(super) bindings: Bindings,
}

#[derive(Clone, Copy)]
struct Launch {
    initiator: u32,
    takes_counts: bool,
}

impl ComputeState {
    pub(super) fn bind(&mut self, pipeline: &Arc<ComputePipeline>) {
        self.pipeline = Some(pipeline.clone());
        self.mark_changed();
    }

    pub(super) fn mark_changed(&mut self) {
        (self.launch, self.base) = (None, None);
        self.bindings.is_written = false;
    }
}

impl Recorder {
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        self.dispatch_base(0, 0, 0, x, y, z);
    }

    #[inline(always)]
    pub fn dispatch_base(&mut self, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
        if [x, y, z].contains(&0) {
            return;
        }
        let initiator = self.prepare_dispatch(|recorder| recorder.upload(&[x, y, z]));
        let base = [base_x, base_y, base_z];
        if self.compute.base != Some(base) {
            self.compute.base = Some(base);
            self.stream.set_many(COMPUTE_START_X, &base);
        }
        let end = [base_x + x, base_y + y, base_z + z];
        self.stream.launch(Packet::DispatchDirect { end, initiator });
    }

    pub fn dispatch_indirect(&mut self, buffer: &Buffer, offset: u64) {
        let address = buffer.address(offset);
        let initiator = self.prepare_dispatch(|_| address) | FORCE_START_AT_000.of(true);
        if self.stream.ring() == Ring::Compute {
            return self.stream.launch(Packet::DispatchIndirectAt { address, initiator });
        }
        self.stream.push(Packet::SetBase { address: buffer.address(0), for_dispatches: true });
        self.stream.launch(Packet::DispatchIndirect { offset: offset as u32, initiator });
    }

    /// Gives the packet's initiator.
    #[inline]
    fn prepare_dispatch(&mut self, address_of_counts: impl FnOnce(&mut Self) -> u64) -> u32 {
        let launch = match self.compute.launch {
            Some(launch) if self.compute.bindings.is_written => launch,
            _ => self.write_compute_state(),
        };
        if launch.takes_counts
            && let Some(register) = self.compute.pipeline.as_ref().and_then(|it| it.counts_register)
        {
            let address = address_of_counts(self);
            self.stream.set_many(register, &halves(address));
        }
        self.running.dispatches = true;
        launch.initiator
    }

    fn write_compute_state(&mut self) -> Launch {
        let pipeline = self.compute.pipeline.take().expect("no compute pipeline is bound");
        let program = pipeline.program();
        if self.compute.launch.is_none() {
            self.stream.has_scratch_dispatch |= program.scratch.is_some();
            self.stream.set_prebuilt(&pipeline.registers);
        }
        self.write_user_data(program);
        self.compute.bindings.is_written = true;
        let is_narrow = program.shader.statistics.wave_size == 32;
        let launch = Launch {
            initiator: COMPUTE_SHADER_EN.of(true) | CS_W32_EN.of(self.stream.map(), is_narrow),
            takes_counts: pipeline.counts_register.is_some(),
        };
        self.compute.pipeline = Some(pipeline);
        *self.compute.launch.insert(launch)
    }
}
