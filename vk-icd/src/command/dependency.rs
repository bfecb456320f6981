//! The application's barriers, which wait and flush only as their stages and accesses need.
//!
//! Shaders write through to L2, so between shaders it is enough to wait, and to invalidate the caches
//! above it. Anything else may go around L2 on some chip: the host, the command processor, and the
//! colour and depth back ends.

use amdgpu::pm4::Packet;
use amdgpu::registers::VGT_EVENT_TYPE::PS_PARTIAL_FLUSH;
use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stages};

use super::{Caches, Recorder};
use crate::ffi::Given;

macro_rules! union {
    ($type:ident: $($flag:ident)*) => { $type::from_raw(0 $(| $type::$flag.as_raw())*) };
}

const NO_WORK: Stages = union!(Stages: TOP_OF_PIPE HOST);
/// Transfers are dispatches, or DMA that is done before the next packet.
const DISPATCHES: Stages = union!(Stages: COMPUTE_SHADER ALL_TRANSFER COPY RESOLVE BLIT CLEAR);
const DRAWS_SHADERS: Stages = union!(Stages: VERTEX_ATTRIBUTE_INPUT VERTEX_SHADER TESSELLATION_CONTROL_SHADER
    TESSELLATION_EVALUATION_SHADER GEOMETRY_SHADER PRE_RASTERIZATION_SHADERS FRAGMENT_SHADER);
const BACK_ENDS: Stages = union!(Stages: EARLY_FRAGMENT_TESTS LATE_FRAGMENT_TESTS COLOR_ATTACHMENT_OUTPUT
    ALL_GRAPHICS ALL_COMMANDS);
const BY_SHADERS: Access = union!(Access: VERTEX_ATTRIBUTE_READ UNIFORM_READ INPUT_ATTACHMENT_READ SHADER_READ
    SHADER_WRITE SHADER_SAMPLED_READ SHADER_STORAGE_READ SHADER_STORAGE_WRITE DESCRIPTOR_BUFFER_READ_EXT);

/// What comes before a barrier, or after it.
#[derive(Clone, Copy, Default)]
struct Scope {
    stages: Stages,
    accesses: Access,
}

impl Scope {
    fn add(&mut self, stages: Stages, accesses: Access) {
        self.stages |= stages;
        self.accesses |= accesses;
    }

    fn is_only_of_shaders(self) -> bool {
        BY_SHADERS.contains(self.accesses)
            || (DRAWS_SHADERS | Stages::COMPUTE_SHADER).contains(self.stages)
    }
}

/// The pairs that `$pick` takes from each barrier, of whatever kind.
macro_rules! of_each {
    ([$($barriers:expr),*], |$barrier:ident| $pick:expr) => {
        std::iter::empty()$(.chain($barriers.iter().map(|$barrier| $pick)))*
    };
}

impl Recorder {
    pub fn pipeline_barrier(
        &mut self,
        from: vk::PipelineStageFlags,
        to: vk::PipelineStageFlags,
        memory: &[vk::MemoryBarrier],
        buffers: &[vk::BufferMemoryBarrier],
        images: &[vk::ImageMemoryBarrier],
    ) {
        // The newer flags start with the older.
        let mut scopes = [from, to].map(|it| Scope {
            stages: Stages::from_raw(it.as_raw().into()),
            accesses: Access::NONE,
        });
        for accesses in
            of_each!([memory, buffers, images], |it| [it.src_access_mask, it.dst_access_mask])
        {
            for (scope, accesses) in scopes.iter_mut().zip(accesses) {
                scope.accesses |= Access::from_raw(accesses.as_raw().into());
            }
        }
        self.order(scopes);
    }

    pub fn pipeline_barrier2(&mut self, info: &Given<vk::DependencyInfo>) {
        let mut scopes = [Scope::default(); 2];
        let barriers = of_each!([info.memory(), info.buffers(), info.images()], |it| {
            [(it.src_stage_mask, it.src_access_mask), (it.dst_stage_mask, it.dst_access_mask)]
        });
        for barrier in barriers {
            scopes
                .iter_mut()
                .zip(barrier)
                .for_each(|(scope, (stages, accesses))| scope.add(stages, accesses));
        }
        self.order(scopes);
    }

    fn order(&mut self, [before, after]: [Scope; 2]) {
        let work = before.stages & !NO_WORK;
        self.running.holds_tasks = true;
        // A rendering's resolves are dispatches too.
        if !DRAWS_SHADERS.contains(work) {
            self.wait_for_dispatches();
        }
        // A back end may also hold lines that it has only read, and that others have written since.
        let enters_back_end = after.stages.intersects(BACK_ENDS) && !after.is_only_of_shaders();
        if enters_back_end || !(DISPATCHES | DRAWS_SHADERS).contains(work) {
            self.flush_draws();
        } else if work.intersects(DRAWS_SHADERS) && self.running.draws {
            self.stream.push(Packet::EventWrite { event: PS_PARTIAL_FLUSH, address: None });
        }

        if !before.is_only_of_shaders() || !after.is_only_of_shaders() {
            self.stream.invalidate_caches(Caches::Data, self.device.generation());
        } else if !after.accesses.is_empty() {
            self.stream.invalidate_caches(Caches::AboveL2, self.device.generation());
        }
    }
}
