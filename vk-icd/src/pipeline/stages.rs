//! The API stages that the driver takes.

use ash::vk::ShaderStageFlags as Flag;
use spirv_compile::Stage;

pub struct ApiStage {
    pub flag: Flag,
    pub stage: Stage,
    /// As RADV has it.
    pub name: &'static str,
}

/// In the order that they run.
pub const STAGES: [ApiStage; 6] = [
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
    ApiStage { flag: Flag::FRAGMENT, stage: Stage::Fragment, name: "Fragment" },
    ApiStage { flag: Flag::COMPUTE, stage: Stage::Compute, name: "Compute" },
];
