//! The API stages that the driver takes.

use ash::vk::{self, ShaderStageFlags as Flag};
use spirv_compile::Stage;

use super::StageCode;
use crate::Result;
use crate::device::Device;

pub struct ApiStage {
    pub flag: Flag,
    pub stage: Stage,
    /// As RADV has it.
    pub name: &'static str,
}

/// In the order that they run.
pub const STAGES: [ApiStage; 14] = [
    ApiStage { flag: Flag::VERTEX, stage: Stage::Vertex, name: "Vertex" },
    ApiStage {
        flag: Flag::TESSELLATION_CONTROL,
        stage: Stage::TessControl,
        name: "Tessellation Control",
    },
    ApiStage {
        flag: Flag::TESSELLATION_EVALUATION,
        stage: Stage::TessEvaluation,
        name: "Tessellation Evaluation",
    },
    ApiStage { flag: Flag::GEOMETRY, stage: Stage::Geometry, name: "Geometry" },
    ApiStage { flag: Flag::TASK_EXT, stage: Stage::Task, name: "Task" },
    ApiStage { flag: Flag::MESH_EXT, stage: Stage::Mesh, name: "Mesh" },
    ApiStage { flag: Flag::FRAGMENT, stage: Stage::Fragment, name: "Fragment" },
    ApiStage { flag: Flag::COMPUTE, stage: Stage::Compute, name: "Compute" },
    ApiStage { flag: Flag::RAYGEN_KHR, stage: Stage::RayGeneration, name: "Ray Generation" },
    ApiStage { flag: Flag::INTERSECTION_KHR, stage: Stage::Intersection, name: "Intersection" },
    ApiStage { flag: Flag::ANY_HIT_KHR, stage: Stage::AnyHit, name: "Any-Hit" },
    ApiStage { flag: Flag::CLOSEST_HIT_KHR, stage: Stage::ClosestHit, name: "Closest-Hit" },
    ApiStage { flag: Flag::MISS_KHR, stage: Stage::Miss, name: "Miss" },
    ApiStage { flag: Flag::CALLABLE_KHR, stage: Stage::Callable, name: "Callable" },
];

pub fn sort(stages: &mut [StageCode]) {
    stages.sort_by_key(|code| STAGES.iter().position(|it| it.stage == code.stage));
}

pub fn flags_of(stages: &[StageCode]) -> Flag {
    let present = STAGES.iter().filter(|known| stages.iter().any(|code| code.stage == known.stage));
    present.fold(Flag::empty(), |all, known| all | known.flag)
}

/// The stage, if the device can run it.
pub fn check_stage(device: &Device, flag: Flag) -> Result<Stage> {
    if flag != Flag::COMPUTE && !device.physical.chip.draws() {
        log::error!("graphics is not simulated for {}", device.target().name);
        return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
    }
    let is_on = |stage: &Stage| match stage {
        Stage::TessControl | Stage::TessEvaluation => {
            device.features.tessellation_shader != vk::FALSE
        }
        Stage::Geometry => device.features.geometry_shader != vk::FALSE,
        Stage::Task => device.gang.is_some(),
        _ => true,
    };
    STAGES.iter().find(|known| known.flag == flag).map(|it| it.stage).filter(is_on).ok_or_else(
        || {
            log::error!("the {flag:?} stage is not supported, or its feature is off");
            vk::Result::ERROR_FEATURE_NOT_PRESENT
        },
    )
}
