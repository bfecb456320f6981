//! Traces of rays, which are dispatches of a thread for each.

use std::mem::offset_of;
use std::sync::Arc;

use amdgpu::pm4::Packet;
use amdgpu::registers::COMPUTE_DISPATCH_INITIATOR::{FORCE_START_AT_000, USE_THREAD_DIMENSIONS};
use ash::vk::{self, TraceRaysIndirectCommand2KHR as Command};
use spirv_compile::UserData;

use super::{Bindings, Recorder};
use crate::ffi::Given;
use crate::pipeline::{ComputePipeline, RayPipeline};

type Table<'a> = &'a Given<vk::StridedDeviceAddressRegionKHR>;

const SIZES: u64 = offset_of!(Command, width) as u64;

#[derive(Default)]
pub struct RayState {
    pub(super) pipeline: Option<Arc<RayPipeline>>,
    pub(super) bindings: Bindings,
    stack_bytes: u32,
    /// The addresses of the last trace's tables, and of its sizes.
    arguments: [u64; 2],
    /// They keep their scratch memory.
    launches: Vec<Arc<ComputePipeline>>,
}

impl RayState {
    pub(super) fn address_of(&self, data: UserData) -> Option<u64> {
        match data {
            UserData::BindingTables => Some(self.arguments[0]),
            UserData::LaunchSize => Some(self.arguments[1]),
            _ => Some(self.pipeline.as_ref()?.words.address()),
        }
    }
}

impl Recorder {
    pub fn set_ray_stack(&mut self, bytes: u32) {
        self.rays.stack_bytes = bytes;
    }

    #[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
    pub fn trace_rays(
        &mut self,
        generation: Table,
        miss: Table,
        hit: Table,
        callable: Table,
        width: u32,
        height: u32,
        depth: u32,
    ) {
        let sizes = [width, height, depth];
        if !sizes.contains(&0) {
            let arguments =
                [self.upload_tables([generation, miss, hit, callable]), self.upload(&sizes)];
            self.trace(arguments, Some(sizes));
        }
    }

    pub fn trace_rays_indirect(
        &mut self,
        generation: Table,
        miss: Table,
        hit: Table,
        callable: Table,
        sizes: u64,
    ) {
        let tables = self.upload_tables([generation, miss, hit, callable]);
        self.trace([tables, sizes], None);
    }

    pub fn trace_rays_indirect2(&mut self, command: u64) {
        self.trace([command, command + SIZES], None);
    }

    /// As the start of a [`Command`].
    fn upload_tables(&mut self, [generation, others @ ..]: [Table; 4]) -> u64 {
        let others = others.map(|it| [it.device_address, it.size, it.stride]);
        self.upload(
            &[&[generation.device_address, generation.size], others.as_flattened()].concat(),
        )
    }

    fn trace(&mut self, arguments: [u64; 2], sizes: Option<[u32; 3]>) {
        let pipeline = self.rays.pipeline.as_ref().expect("no ray tracing pipeline is bound");
        let stack = pipeline.default_stack.unwrap_or(self.rays.stack_bytes);
        let launch = pipeline.launch(&self.device, sizes.is_some_and(|it| it[1] == 1), stack);
        let Some(launch) = self.attempt(launch) else { return };
        self.rays.arguments = arguments;
        // To conditional rendering and to queries, a trace is no dispatch.
        let is_conditional = std::mem::take(&mut self.stream.is_conditional);
        self.without_queries(|recorder| {
            let initiator = recorder.write_program(launch.program(), &launch.registers)
                | USE_THREAD_DIMENSIONS.of(true)
                | FORCE_START_AT_000.of(true);
            match sizes {
                Some(end) => recorder.stream.launch(Packet::DispatchDirect { end, initiator }),
                None => recorder.dispatch_from(arguments[1], 0, initiator),
            }
        });
        self.stream.is_conditional = is_conditional;
        self.running.dispatches = true;
        if !self.rays.launches.last().is_some_and(|last| Arc::ptr_eq(last, &launch)) {
            self.rays.launches.push(launch);
        }
    }
}
