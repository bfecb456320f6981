//! What a driver must set up to launch a shader.

use aco_like_backend::Binary;
use serde::{Deserialize, Serialize};

use spirv_front::limits::{FEEDBACK_BUFFERS, STREAMS};
pub use spirv_front::{Domain, FeedbackBuffer, Spacing};

use crate::parts::Needs;
use crate::{ExportFormat, MAX_COLOR_TARGETS, Primitive};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interface {
    /// The user SGPRs that the code reads, in order. There may be gaps.
    pub user_data: Vec<UserArgument>,
    /// `USER_SGPR`. The system SGPRs follow, except in a hull, a geometry or a primitive shader.
    /// There they come first, and user data starts at s8, but for the scratch ring, which is in s0.
    pub user_sgprs: u32,
    /// `FLOAT_MODE`. The code also expects `DX10_CLAMP` on and `IEEE_MODE` off.
    pub float_mode: u8,
    /// On gfx10, the VGPRs after the wave's own that its halves share (`SHARED_VGPR_CNT`). The
    /// code there also expects `MEM_ORDERED`, and may be run in `WGP_MODE`.
    pub shared_vgprs: u32,
    pub stage: StageInterface,
    /// The sets whose dynamic buffers it reads, each with the index of its first in their table.
    #[doc(hidden)]
    pub dynamic_sets: Vec<(u8, u32)>,
    #[doc(hidden)]
    pub needs: Needs,
}

impl Interface {
    /// `USER_SGPR` without its extra bit cannot count all 32 of a graphics stage.
    pub const MAX_USER_SGPRS: u32 = 30;

    /// Adds what is known only once there is code.
    pub(crate) fn complete(&mut self, binary: &Binary) {
        (self.float_mode, self.shared_vgprs) = (binary.float_mode, binary.resources.shared_vgprs);
        let needs_scratch = binary.resources.scratch_bytes_per_lane > 0;
        self.user_data.retain(|user| needs_scratch || user.data != UserData::ScratchRing);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UserArgument {
    pub data: UserData,
    /// The first register.
    pub sgpr: u8,
}

/// What a driver writes to user SGPRs. An address takes two, the low half first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum UserData {
    /// The address of the scratch ring. From gfx11 a register holds that instead.
    ScratchRing,
    /// From gfx11, the descriptor of the attribute ring: four registers. It interleaves 16 bytes of 32
    /// vertices, and its stride is 16 bytes for each of [`VertexInterface::parameters`].
    AttributeRing,
    /// The descriptor of the vertex buffer at this binding: four registers.
    VertexBuffer(u8),
    /// The address of the vertex buffers' descriptors, indexed by binding.
    VertexBuffers,
    /// The address of this descriptor set.
    Set(u8),
    /// The address of the sets' 64-bit addresses, indexed by set.
    Sets,
    /// The address of the dynamic buffers' descriptors, their offsets applied.
    DynamicBuffers,
    /// The address of 256 bytes that begin with the push constants.
    PushConstants,
    /// The address of the dispatch's three workgroup counts.
    NumWorkgroups,
    /// The address of the off-chip ring, through which patches reach evaluation. Its blocks have
    /// [`HullInterface::PATCH_RING_BLOCK`] bytes.
    PatchRing,
    /// The address of the ring of tessellation levels (`VGT_TF_MEMORY_BASE`).
    LevelRing,
    /// The address of the ring from a geometry shader to its copy shader (GSVS).
    GeometryRing,
    /// The address of the four transform feedback buffers' descriptors, which have no size while
    /// nothing is captured. On gfx12 an ordered id and an offset follow for each, at
    /// [`UserData::FEEDBACK_OFFSETS`].
    FeedbackBuffers,
    /// The address of the [`PrimitiveCounter`]s, or zero while no query needs them.
    PrimitiveCounters,
    /// The address of the part that a prolog jumps to.
    #[doc(hidden)]
    MainPart,
    /// The address of an epilog, or of the second of two merged stages.
    #[doc(hidden)]
    NextPart,
    /// That stage's [`Needs::read_slots`].
    #[doc(hidden)]
    ReadSlots,
    /// A word for x and one for y, with four bits for each sample: sixteenths from the pixel's corner.
    #[doc(hidden)]
    SampleLocations,
    /// `vertexOffset` or `firstVertex`. Every vertex shader has it, for indirect draws to write.
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    /// An [`Assembly`](crate::parts::Assembly).
    #[doc(hidden)]
    Assembly,
    /// This dword of the push constants.
    PushConstant(u8),
}

impl UserData {
    /// In bytes, from [`UserData::FeedbackBuffers`].
    pub const FEEDBACK_OFFSETS: u32 = 64;

    /// How many registers it takes.
    pub const fn dwords(self) -> u8 {
        use UserData::*;
        match self {
            AttributeRing | VertexBuffer(_) => 4,
            ScratchRing | VertexBuffers | Set(_) | Sets | DynamicBuffers | PushConstants
            | NumWorkgroups | PatchRing | LevelRing | GeometryRing | FeedbackBuffers
            | PrimitiveCounters | MainPart | NextPart | ReadSlots | SampleLocations => 2,
            Assembly | BaseVertex | BaseInstance | DrawIndex | ViewIndex | PushConstant(_) => 1,
        }
    }
}

/// What primitive shaders count for queries, in 64 bits each. Most are for one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrimitiveCounter {
    Generated(u32),
    /// By transform feedback, and what it would have written given room.
    Written(u32),
    Needed(u32),
    /// By a geometry shader, where the chip's statistics miss them.
    Emitted,
}

impl PrimitiveCounter {
    /// Of them all.
    pub const BYTES: u32 = Self::Emitted.offset() + 8;

    pub const fn offset(self) -> u32 {
        let (kind, stream) = match self {
            Self::Generated(stream) => (0, stream),
            Self::Written(stream) => (1, stream),
            Self::Needed(stream) => (2, stream),
            Self::Emitted => (3, 0),
        };
        8 * (kind * STREAMS as u32 + stream)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum StageInterface {
    Hull(HullInterface),
    Geometry(GeometryInterface),
    Vertex(VertexInterface),
    Fragment(FragmentInterface),
    Compute(ComputeInterface),
    /// Of the first of two merged stages, compiled apart.
    #[doc(hidden)]
    Merged {
        source: VertexSource,
        last_input: u32,
    },
}

impl StageInterface {
    pub fn hull(&self) -> Option<&HullInterface> {
        if let Self::Hull(hull) = self { Some(hull) } else { None }
    }

    pub fn geometry(&self) -> Option<&GeometryInterface> {
        if let Self::Geometry(geometry) = self { Some(geometry) } else { None }
    }

    /// Of a [`Vertex`](crate::HardwareStage::Vertex) or a
    /// [`Primitive`](crate::HardwareStage::Primitive) shader.
    pub fn vertex(&self) -> Option<&VertexInterface> {
        if let Self::Vertex(vertex) = self { Some(vertex) } else { None }
    }

    pub fn fragment(&self) -> Option<&FragmentInterface> {
        if let Self::Fragment(fragment) = self { Some(fragment) } else { None }
    }

    pub fn compute(&self) -> Option<&ComputeInterface> {
        if let Self::Compute(compute) = self { Some(compute) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ComputeInterface {
    pub workgroup_size: [u32; 3],
    /// `TGID_X_EN`, `TGID_Y_EN` and `TGID_Z_EN`.
    pub workgroup_id: [bool; 3],
    /// `TG_SIZE_EN`.
    pub workgroup_info: bool,
    /// `TIDIG_COMP_CNT`: the last component of the local id that is loaded.
    pub last_local_id: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HullInterface {
    /// `LS_VGPR_COMP_CNT`.
    pub last_input: u32,
    /// In a workgroup, which is one wave.
    pub patches: u32,
    /// The most vertices that LDS has room for, from all those patches.
    #[doc(hidden)]
    pub input_lanes: u32,
    pub tessellation: Tessellation,
}

impl HullInterface {
    /// What a workgroup may write to the off-chip ring (`OFFCHIP_GRANULARITY`).
    pub const PATCH_RING_BLOCK: u32 = 32 << 10;
}

/// What the two tessellation stages and the state say together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tessellation {
    /// Of a patch, before and after the control shader.
    pub input_vertices: u32,
    pub output_vertices: u32,
    pub domain: Domain,
    pub spacing: Spacing,
    /// With the domain's origin at the upper left.
    pub clockwise: bool,
    pub primitive: Primitive,
}

/// Where the vertices of a wave come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum VertexSource {
    #[default]
    Assembler,
    /// The wave needs `OC_LDS_EN`.
    Tessellator,
    /// It is a copy shader.
    GeometryRing,
}

/// A workgroup that is given primitives as well as their vertices. It expects
/// `VGT_ESGS_RING_ITEMSIZE` to be 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrimitiveGroup {
    /// The most that it may be given.
    pub vertices: u32,
    pub primitives: u32,
    /// `GS_VGPR_COMP_CNT`.
    pub last_input: u32,
    /// It exports its primitives as they came (NGG passthrough). From gfx11 it then asks for no
    /// room, and needs `PRIMGEN_PASSTHRU_NO_MSG`.
    pub passes_through: bool,
    pub amplification: Option<Amplification>,
}

/// What a geometry shader makes of each primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Amplification {
    /// Adjacent ones included.
    pub input_vertices: u32,
    pub invocations: u32,
    /// Of one invocation. It may be less than the shader declares.
    pub max_vertices: u32,
    /// Each invocation has a workgroup to itself (`EN_MAX_VERT_OUT_PER_GS_INSTANCE`).
    pub splits_invocations: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GeometryInterface {
    pub source: VertexSource,
    /// `ES_VGPR_COMP_CNT`.
    pub last_input: u32,
    pub group: PrimitiveGroup,
    /// Of a vertex of each stream (`VGT_GS_VERT_ITEMSIZE`).
    pub ring_dwords: [u32; STREAMS],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexInterface {
    /// It runs in the geometry stage, and exports primitives too (NGG).
    pub is_primitive_shader: bool,
    /// That of a primitive shader.
    pub group: Option<PrimitiveGroup>,
    pub source: VertexSource,
    /// What is rasterised, if a shader decides that and not the topology.
    pub primitive: Option<Primitive>,
    /// A primitive shader that writes any needs `NGG_WAVE_ID_EN`, and another `SO_EN` and the bases.
    pub feedback: [FeedbackBuffer; FEEDBACK_BUFFERS],
    /// `VGPR_COMP_CNT`: the last of its source's VGPRs that is loaded. The instance id needs
    /// `VGT_INSTANCE_STEP_RATE_0` to be 1. For a primitive shader, `ES_VGPR_COMP_CNT`.
    pub last_input: u32,
    /// The assembler's vertices pass the primitive's id on: `VGT_PRIMITIVEID_EN`, or for a primitive
    /// shader `NGG_DISABLE_PROVOK_REUSE`.
    pub primitive_id: bool,
    /// How many positions are exported: at least one.
    pub positions: u32,
    /// What each parameter holds. There may be none.
    pub parameters: Vec<Varying>,
    pub point_size: bool,
    pub layer: bool,
    pub viewport_index: bool,
    /// `USE_VTX_VRS_RATE`.
    pub shading_rate: bool,
    /// Which of the eight distances clip, and which cull.
    pub clip_mask: u8,
    pub cull_mask: u8,
}

impl VertexInterface {
    /// Whether it writes transform feedback.
    pub fn captures(&self) -> bool {
        self.feedback.iter().any(|buffer| buffer.stride != 0)
    }
}

/// Four components that pass from the vertex to the fragment shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Varying {
    /// By location. Linking renumbers them.
    Generic(u8),
    /// Half of eight components: clip distances from the first up, and cull distances from the
    /// last down.
    ClipCull(u8),
    ViewportIndex,
    PrimitiveId,
    /// Made by the rasteriser (`PT_SPRITE_TEX`).
    PointCoord,
}

/// One `SPI_PS_INPUT_CNTL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interpolant {
    /// Its position in [`VertexInterface::parameters`] is the `OFFSET`. If it has none, it reads zeros.
    pub varying: Varying,
    pub flat: bool,
    /// The three vertices' own values are kept, in the order of the API. It is flat too.
    pub per_vertex: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FragmentInterface {
    /// Both `SPI_PS_INPUT_ENA` and `SPI_PS_INPUT_ADDR`. The face is expected as a float
    /// (`FRONT_FACE_ALL_BITS` off), and the position at the sample if `sample_shading`.
    pub inputs: u32,
    pub interpolants: Vec<Interpolant>,
    /// `SPI_SHADER_COL_FORMAT`, which has no gaps: export `n` goes to the `n`th target that has
    /// channels in `color_channels`. A shader that kills has a format even if it has no output.
    pub color_formats: [ExportFormat; MAX_COLOR_TARGETS],
    /// `CB_SHADER_MASK`: four bits for each target.
    pub color_channels: u32,
    /// `SPI_SHADER_Z_FORMAT`.
    pub depth_format: ExportFormat,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    pub writes_sample_mask: bool,
    /// `CONSERVATIVE_Z_EXPORT`.
    pub conservative_depth: u32,
    pub kills: bool,
    pub writes_memory: bool,
    pub early_tests: bool,
    /// It must run once for each sample.
    pub sample_shading: bool,
    /// It has an input or a mode that asks for sample shading, however many samples there are.
    pub asks_for_samples: bool,
    /// `PRE_SHADER_DEPTH_COVERAGE_ENABLE`.
    pub post_depth_coverage: bool,
    /// `PRIMITIVE_ORDERED_PIXEL_SHADER`, and on gfx10 `LOAD_COLLISION_WAVEID`.
    pub ordered: bool,
    /// `LOAD_PROVOKING_VTX`.
    pub provoking_vertex: bool,
}
