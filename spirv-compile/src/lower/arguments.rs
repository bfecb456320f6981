//! Arguments: the values that are in registers when a wave starts.

use nir::{Builder, Data, Inst, Op, Type, Value};

use serde::{Deserialize, Serialize};

use super::intern;
use crate::UserData;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Argument {
    User(UserData),
    /// In the trap registers, y has z in its upper half.
    WorkgroupId(u8),
    /// `TG_SIZE`, which holds the wave's index in its workgroup.
    WorkgroupInfo,
    /// Where the interpolants lie in LDS.
    PrimitiveMask,
    /// Which earlier waves an ordered pixel wave overlaps.
    Overlap,
    /// Two bits for each quad.
    ProvokingVertices,
    /// How many vertices and primitives a primitive shader's workgroup has.
    GroupCounts,
    /// The same for this wave, and its index in the workgroup (`merged_wave_info`).
    WaveCounts,
    /// Where the workgroup's parameters lie in the attribute ring.
    AttributeRingOffset,
    /// The same for its patches and their levels, and for the vertices that a wave emits.
    PatchRingOffset,
    LevelRingOffset,
    GeometryRingOffset,
    /// A vertex wave's stream, and how many of its vertices fit the transform feedback buffers.
    FeedbackCounts,
    /// The index of its first vertex in them, counted from each one's offset, which is in dwords.
    FeedbackIndex,
    FeedbackOffset(u8),
    /// A word of the threads that have the vertices of a lane's primitive. Under NGG passthrough the
    /// first is in the form that is exported.
    Corners(u8),
    /// Of a lane's primitive or patch, in the second of two merged stages.
    PrimitiveId,
    /// A geometry shader's.
    Invocation,
    /// A control shader's patch in its workgroup, and its invocation.
    ControlIds,
    /// Where the chip packs them, x has the other two above it.
    LocalId(u8),
    Vertex(VertexId),
    /// An input, and one of its registers.
    Pixel(PixelInput, u8),
    /// Where the wave's part of the scratch ring starts. Only a jump reads it.
    ScratchOffset,
    /// From gfx11, a mesh workgroup's x and y. Its z is above [`Self::AttributeRingOffset`].
    MeshGroup,
    /// Before that, its index in the draw, in its first lane alone.
    MeshGroupIndex,
    /// What ray tracing shaders keep for each lane: its place in the trace, and where it goes on.
    LaunchId(u8),
    NextAddress(u8),
    Site,
    Frame,
    /// From a prolog, and for an epilog. Each has 32 bits.
    Attribute(Component),
    Output(Component),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Component {
    pub location: u8,
    pub component: u8,
    pub is_float: bool,
}

/// What a vertex is known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum VertexId {
    Index,
    Instance,
    /// Or its patch's id.
    Primitive,
    /// Its place in the tessellator's domain.
    U,
    V,
    PatchInGroup,
}

/// The bits of `SPI_PS_INPUT_ENA`. The enabled inputs fill VGPRs in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum PixelInput {
    PerspectiveSample = 0,
    PerspectiveCenter = 1,
    PerspectiveCentroid = 2,
    LinearSample = 4,
    LinearCenter = 5,
    LinearCentroid = 6,
    X = 8,
    Y = 9,
    Z = 10,
    W = 11,
    Face = 12,
    Ancillary = 13,
    Coverage = 14,
}

/// The arguments that have been named. An instruction holds an index into them.
#[derive(Default)]
pub(super) struct Arguments {
    pub named: Vec<Argument>,
    /// For each, the instruction that read it last.
    values: Vec<Value>,
    /// How many were named before the rest were only handed on.
    pub read_by_own_code: Option<usize>,
}

impl Arguments {
    pub fn index(&mut self, argument: Argument) -> usize {
        let index = intern(&mut self.named, argument);
        self.values.resize(self.named.len(), Value::NONE);
        index
    }

    pub fn read(&mut self, b: &mut Builder, argument: Argument) -> Value {
        let index = self.index(argument);
        if let Some(value) = self.values[index].present().filter(|&it| b.is_visible(it)) {
            return value;
        }
        let (op, ty) = match argument {
            Argument::User(data) => match data.dwords() {
                2 => (Op::UniformArgument, Type::B64),
                dwords => (Op::UniformArgument, Type::vector(32, dwords)),
            },
            Argument::WorkgroupId(_)
            | Argument::WorkgroupInfo
            | Argument::PrimitiveMask
            | Argument::Overlap
            | Argument::ProvokingVertices
            | Argument::GroupCounts
            | Argument::AttributeRingOffset
            | Argument::PatchRingOffset
            | Argument::LevelRingOffset
            | Argument::GeometryRingOffset
            | Argument::FeedbackCounts
            | Argument::FeedbackIndex
            | Argument::FeedbackOffset(_)
            | Argument::ScratchOffset
            | Argument::MeshGroup
            | Argument::WaveCounts => (Op::UniformArgument, Type::B32),
            Argument::Corners(_)
            | Argument::PrimitiveId
            | Argument::Invocation
            | Argument::ControlIds
            | Argument::LocalId(_)
            | Argument::Vertex(_)
            | Argument::MeshGroupIndex
            | Argument::LaunchId(_)
            | Argument::NextAddress(_)
            | Argument::Site
            | Argument::Frame
            | Argument::Attribute(_)
            | Argument::Output(_)
            | Argument::Pixel(..) => (Op::LaneArgument, Type::B32),
        };
        let mut inst = Inst::new(op, ty, Data::Index(index as u32));
        let is_face = matches!(argument, Argument::Pixel(PixelInput::Face, _));
        inst.flags.set(nir::Flags::PER_PRIMITIVE, is_face);
        self.values[index] = b.push(inst, &[]);
        self.values[index]
    }

    pub fn user(&mut self, b: &mut Builder, data: UserData) -> Value {
        self.read(b, Argument::User(data))
    }

    pub fn pixel(&mut self, b: &mut Builder, input: PixelInput) -> Value {
        self.read(b, Argument::Pixel(input, 0))
    }
}
