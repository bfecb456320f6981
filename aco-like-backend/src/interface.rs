//! What goes into the back end, and what comes out.

use amdgpu::Target;
use amdgpu::isa::{Inst, Reg};
use serde::{Deserialize, Serialize};

use crate::Limits;

/// The kind of wave that runs the code, which need not be the API's stage.
///
/// Each has registers of its own, so this is exhaustive: a driver must learn of a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HardwareStage {
    /// A vertex and a tessellation control shader (LS and HS).
    Hull,
    /// A geometry shader and the stage before it (ES and GS), without NGG. It writes to a ring, from
    /// which a copy shader exports.
    Geometry,
    /// The hardware's VS.
    Vertex,
    /// The geometry stage with NGG, which exports primitives as well as vertices.
    Primitive,
    Pixel,
    Compute,
}

/// The wave that the code will run in.
#[derive(Clone, Debug)]
pub struct Launch {
    pub target: Target,
    pub stage: HardwareStage,
    /// The first register of each `uniform_argument` and `lane_argument`, by its index. Those that
    /// the shader does not read may be missing.
    pub arguments: Vec<Option<Reg>>,
    /// The SGPR pair with the scratch ring's address. Read only if the code needs scratch, and
    /// before gfx11.
    pub scratch_base: Reg,
    /// The SGPR with this wave's offset in the ring. Read only then too.
    pub scratch_wave_offset: Reg,
    /// How many SGPRs and VGPRs the hardware writes before the wave starts, used or not.
    pub initial_sgprs: u32,
    pub initial_vgprs: u32,
    /// The attributes that a pixel wave interpolates, which take LDS.
    pub interpolants: u32,
    pub seams: Seams,
}

/// What other code, compiled by itself, runs in the same wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seams {
    pub has_code_before: bool,
    pub has_code_after: bool,
    /// The wave comes in another stage's float mode.
    pub sets_float_mode: bool,
}

/// Switches for finding faults. Each gives code that is slower but as right, except the `omit`s,
/// which exist to show that the tests notice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Switches {
    /// Validate the IR between passes, and check the register allocation.
    pub validate: bool,
    pub no_combining: bool,
    pub no_scheduling: bool,
    /// Allocate within very few registers.
    pub force_spills: bool,
    /// Wait for every memory operation at once.
    pub force_waits: bool,
    pub omit_waits: bool,
    pub omit_hazards: bool,
    pub omit_memory_legalizer: bool,
}

/// What to keep besides the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Keep {
    pub listing: bool,
    /// The [`RegisterUsage`]. It comes with the listing.
    pub usage: bool,
    /// The back end's IR as text, before register allocation.
    pub ir: bool,
    /// The control-flow graphs, for Graphviz.
    pub cfg: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Binary {
    /// The instructions, any padding that the chip needs, and the constant data.
    pub words: Vec<u32>,
    /// How many of the words are instructions.
    pub code_words: u32,
    pub resources: Resources,
    /// The `FLOAT_MODE` field that the wave must start with.
    pub float_mode: u8,
    pub listing: Vec<Listed>,
    pub usage: Option<RegisterUsage>,
    pub ir: String,
    pub cfg: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub instructions: u32,
    /// As allocated: rounded up to the granule, with VCC and the scratch base.
    pub sgprs: u32,
    pub vgprs: u32,
    /// They follow the wave's own.
    pub shared_vgprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub scratch_bytes_per_lane: u32,
    pub waves_per_simd: u32,
}

/// An instruction of the finished code.
#[derive(Clone, Copy, Debug)]
pub struct Listed {
    /// Its index in [`Binary::words`].
    pub word: u32,
    pub inst: Inst,
    pub line: nir::Line,
}

/// Where the registers go, and what they cost.
#[derive(Clone, Debug)]
pub struct RegisterUsage {
    /// For each instruction of the listing.
    pub live: Vec<Live>,
    /// The VGPRs that are live where most are, by the line that computed their values.
    pub at_peak: Vec<(nir::Line, u32)>,
    pub limits: Limits,
}

/// The registers that hold a value while an instruction runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub sgprs: u32,
    pub vgprs: u32,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("{0}")]
    Limit(String),
    /// A fault in the compiler, which a validator found.
    #[error("internal error after {pass}: {message}")]
    Internal { pass: &'static str, message: String },
}
