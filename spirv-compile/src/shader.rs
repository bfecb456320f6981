//! A compiled shader.

use amdgpu::Target;
use amdgpu::timing::{self, Estimate};
use serde::{Deserialize, Serialize};
use spirv_front::Reflection;

use crate::findings::Findings;
use crate::{HardwareStage, Interface};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    Vertex,
    Fragment,
    Compute,
    TessControl,
    TessEvaluation,
    Geometry,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    /// In the order that they run.
    #[doc(hidden)]
    pub const ALL: [Self; 14] = [
        Self::Vertex,
        Self::TessControl,
        Self::TessEvaluation,
        Self::Geometry,
        Self::Task,
        Self::Mesh,
        Self::Fragment,
        Self::Compute,
        Self::RayGeneration,
        Self::Intersection,
        Self::AnyHit,
        Self::ClosestHit,
        Self::Miss,
        Self::Callable,
    ];

    /// Whether it is a stage of a ray tracing pipeline.
    pub fn traces_rays(self) -> bool {
        use Stage::*;
        matches!(self, RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable)
    }

    /// The usual file extension: `vert`, `tesc`, `tese`, `geom`, `task`, `mesh`, `frag`, `comp`, `rgen`,
    /// `rint`, `rahit`, `rchit`, `rmiss` or `rcall`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vert",
            Self::TessControl => "tesc",
            Self::TessEvaluation => "tese",
            Self::Geometry => "geom",
            Self::Fragment => "frag",
            Self::Compute => "comp",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::RayGeneration => "rgen",
            Self::Intersection => "rint",
            Self::AnyHit => "rahit",
            Self::ClosestHit => "rchit",
            Self::Miss => "rmiss",
            Self::Callable => "rcall",
        }
    }

    pub(crate) fn of(stage: nir::Stage) -> Self {
        match stage {
            nir::Stage::Vertex => Self::Vertex,
            nir::Stage::TessControl => Self::TessControl,
            nir::Stage::TessEvaluation => Self::TessEvaluation,
            nir::Stage::Geometry => Self::Geometry,
            nir::Stage::Fragment => Self::Fragment,
            nir::Stage::Compute => Self::Compute,
            nir::Stage::Task => Self::Task,
            nir::Stage::Mesh => Self::Mesh,
            nir::Stage::RayGeneration => Self::RayGeneration,
            nir::Stage::Intersection => Self::Intersection,
            nir::Stage::AnyHit => Self::AnyHit,
            nir::Stage::ClosestHit => Self::ClosestHit,
            nir::Stage::Miss => Self::Miss,
            nir::Stage::Callable => Self::Callable,
        }
    }
}

/// A hardware shader: the code that one kind of wave runs, for one API stage or several.
///
/// Serialising keeps what it takes to run the code, and drops reflection and listings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shader {
    pub entry: String,
    /// The entry point's name in assembly and in an ELF file: plain, and unique in its module
    /// and in its pipeline.
    pub symbol: String,
    /// The last of `stages`, whose entry point this is. `reflection` covers them all.
    pub stage: Stage,
    /// The API's stages that are merged into it, in order.
    pub stages: Vec<Stage>,
    pub hardware_stage: HardwareStage,
    /// The waves that meet at its barriers and share [`Statistics::lds_bytes`]. Where waves have
    /// nothing in common it is 1, however the chip groups them.
    pub workgroup_waves: u32,
    /// The instructions, any padding that the chip needs, and the constant data.
    pub code: Vec<u32>,
    pub statistics: Statistics,
    pub interface: Interface,
    #[serde(skip)]
    pub reflection: Reflection,
    #[serde(skip)]
    pub listings: Listings,
}

impl Shader {
    /// The code runs at any multiple of this many bytes (`PGM_LO` holds an address from bit 8 up).
    pub const ALIGNMENT: u64 = 256;

    /// Whether it only exports what the geometry shader before it has written to a ring.
    pub fn is_copy_shader(&self) -> bool {
        (self.stage, self.hardware_stage) == (Stage::Geometry, HardwareStage::Vertex)
    }

    /// The code as it lies in the GPU's memory.
    pub fn bytes(&self) -> Vec<u8> {
        self.code.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// How long the code takes on the target that it was compiled for, by a simple model.
    pub fn estimate(&self, target: &Target) -> Option<Estimate> {
        let instructions = self.code.get(..self.statistics.code_bytes as usize / 4)?;
        let waves = self.statistics.waves_per_simd;
        host_floats::with_default_mode(|| timing::estimate(instructions, target, waves).ok())
    }
}

/// Registers and memory are as the hardware allocates them, rounded up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    pub instructions: u32,
    /// Without padding or constant data.
    pub code_bytes: u32,
    pub constant_bytes: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// For a wave: a multiple of 1024, or from gfx11 of 256.
    pub scratch_bytes: u32,
    /// For a lane. In a ray tracing stage it is the shader's frame, which lies beyond `scratch_bytes`.
    /// Elsewhere it is the stacks of its ray queries, which lie within them.
    #[serde(default)]
    pub stack_bytes: u32,
    /// For a workgroup.
    pub lds_bytes: u32,
    pub waves_per_simd: u32,
    pub wave_size: u32,
}

/// Each is empty unless [`Keep`](crate::Keep) asked for it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listings {
    /// What `llvm-mc` assembles to [`Shader::code`].
    pub assembly: String,
    /// As the back end takes it.
    pub nir: String,
    /// The back end's IR before register allocation.
    pub backend: String,
    /// The control-flow graphs, for Graphviz.
    pub cfg: String,
    #[doc(hidden)]
    pub findings: Option<Box<Findings>>,
}
