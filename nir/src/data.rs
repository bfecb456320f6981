//! What an instruction holds besides its arguments.

use crate::{Op, Product};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    None,
    /// Zero-extended. Only on [`Op::Const`].
    Constant(u64),
    Index(u32),
    Operation(Op),
    Slot(Slot),
    Memory(Memory),
    Binding(Binding),
    Image(Image),
    Barrier(Barrier),
    Reduction(Reduction),
    System(SystemValue, u8),
    Varying(Varying),
    Barycentric(Barycentric),
    Export(Export),
    Fetch(Fetch),
    Product(Product),
}

macro_rules! accessors {
    ($($name:ident: $variant:ident($ty:ty),)*) => {
        /// Each panics on other data, which the validator rules out.
        impl Data {$(
            #[inline]
            #[track_caller]
            pub fn $name(self) -> $ty {
                match self {
                    Self::$variant(inner) => inner,
                    other => panic!("{other:?} is no {}", stringify!($variant)),
                }
            }
        )*}
    };
}

accessors! {
    constant: Constant(u64),
    index: Index(u32),
    slot: Slot(Slot),
    memory: Memory(Memory),
    binding: Binding(Binding),
    image: Image(Image),
    barrier: Barrier(Barrier),
    reduction: Reduction(Reduction),
    varying: Varying(Varying),
    barycentric: Barycentric(Barycentric),
    export: Export(Export),
        fetch: Fetch(Fetch),
    product: Product(Product),
}

impl Data {
    /// How memory or an image is accessed. Empty for other data.
    #[inline]
    pub fn access(self) -> Access {
        match self {
            Self::Memory(memory) => memory.access,
            Self::Image(image) => image.access,
            _ => Access::empty(),
        }
    }
}

/// A column of a [`Variable`](crate::Variable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub variable: u32,
    pub column: u8,
}

/// Where a load, store or atomic goes, and so what its `base` argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// `base` is a buffer descriptor.
    Buffer,
    /// `base` is a 64-bit address, and the offset is unsigned.
    Global,
    Shared,
    Push,
    /// [`Shader::constant_data`](crate::Shader::constant_data).
    Constant,
    Scratch,
    /// The scratch memory of all the shaders that a lane has called. Each has its own `Scratch`
    /// there, from its frame on.
    Stack,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        /// Nothing writes this memory while the shader runs, so loads may be merged and moved.
        const READ_ONLY = 1;
        /// Reads and writes are visible to the whole device. Atomic loads and stores have it.
        const COHERENT = 2;
        /// Never removed, merged or moved. Atomic loads and stores have it.
        const VOLATILE = 4;
        const NON_TEMPORAL = 8;
        /// No other descriptor or address reaches this memory.
        const RESTRICT = 16;
        /// The load cannot fault, whatever path it runs on.
        const SPECULATABLE = 32;
        /// Range checks must be exact, so merged accesses and folded offsets must not change them.
        const ROBUST = 64;
        /// Reads and writes are visible to the whole workgroup.
                const GROUP_COHERENT = 128;
        /// Fixed function reads what is written.
        const SYSTEM_COHERENT = 256;
    }
}

impl Access {
    /// Whether a load gives the same wherever it stands, and need not run at all.
    #[inline]
    pub(crate) fn is_invariant(self) -> bool {
        self & (Self::READ_ONLY | Self::VOLATILE) == Self::READ_ONLY
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub space: Space,
    pub access: Access,
    /// The whole address is a multiple of this many bytes: a power of two.
    pub align: u8,
    /// Only for [`Op::Atomic`].
    pub atomic: AtomicOp,
    /// Added to the offset argument. Their sum does not wrap, except in shared memory, where it is
    /// taken modulo 2³².
    pub offset: u32,
}

impl Memory {
    pub const fn new(space: Space, access: Access, align: u8) -> Self {
        Self { space, access, align, atomic: AtomicOp::Exchange, offset: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    CompareExchange,
    Add,
    Sub,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMin,
    FMax,
    /// On 64 bits: if the low halves are equal, counts that half up and adds the high ones.
    OrderedAdd,
}

impl AtomicOp {
    /// What it makes of the old value and its data, if one operation says that.
    pub fn operation(self) -> Option<Op> {
        Some(match self {
            Self::Exchange | Self::CompareExchange | Self::OrderedAdd => return None,
            Self::Add => Op::IAdd,
            Self::Sub => Op::ISub,
            Self::SMin => Op::SMin,
            Self::UMin => Op::UMin,
            Self::SMax => Op::SMax,
            Self::UMax => Op::UMax,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::FAdd => Op::FAdd,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u8,
    pub kind: DescriptorKind,
    pub binding: u32,
}

/// An image's descriptor is eight dwords, an acceleration structure's two, and the others are four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    TexelBuffer,
    Image,
    Sampler,
    /// Its address.
    AccelerationStructure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
    /// An input attachment: the coordinates are an offset from the fragment.
    Subpass,
}

impl Dim {
    /// The coordinates of a direction, or of a place in one layer.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Subpass => 2,
            Self::D3 | Self::Cube => 3,
        }
    }
}

/// How the bits of a component are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// The result has one more component, last: the residency code, zero if resident.
    pub sparse: bool,
    pub numeric: Numeric,
    pub access: Access,
    /// Only for [`Op::ImageAtomic`].
    pub atomic: AtomicOp,
    /// The texel's channels that the result or the stored data holds, packed in order. A gather
    /// has one bit set and four results.
    pub channels: u8,
}

/// The argument positions of every image operation. What is absent is `Value::NONE`.
pub mod image_arg {
    pub const IMAGE: usize = 0;
    pub const SAMPLER: usize = 1;
    /// A scalar or vector, the layer last. Projection has been divided out.
    pub const COORDINATES: usize = 2;
    /// The level, or the sample of a multisampled image.
    pub const LOD: usize = 3;
    pub const BIAS: usize = 4;
    pub const REFERENCE: usize = 5;
    pub const OFFSET: usize = 6;
    pub const DDX: usize = 7;
    pub const DDY: usize = 8;
    pub const MIN_LOD: usize = 9;
    pub const DATA: usize = 10;
    pub const COMPARAND: usize = 11;
    pub const COUNT: usize = 12;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Storage: u8 {
        /// Buffers and global memory.
        const BUFFER = 1;
        const IMAGE = 2;
        const SHARED = 4;
    }
}

/// Release makes earlier writes available, and acquire makes others' writes visible. An ordered
/// atomic is a relaxed one with a release barrier before it and an acquire barrier after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    /// Who waits for whom; `Invocation` if nobody does.
    pub execution: Scope,
    pub memory: Scope,
    pub storage: Storage,
    pub acquire: bool,
    pub release: bool,
}

impl Barrier {
    /// An acquire, or else a release, of buffers and images for the whole device.
    pub const fn on_device(acquire: bool) -> Self {
        let storage = Storage::BUFFER.union(Storage::IMAGE);
        Self {
            execution: Scope::Invocation,
            memory: Scope::Device,
            storage,
            acquire,
            release: !acquire,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    /// One of `IAdd IMul SMin UMin SMax UMax And Or Xor FAdd FMul FMin FMax`.
    pub op: Op,
    /// Lanes in a cluster, a power of two; the subgroup size for the whole.
    pub cluster: u8,
}

/// Read one 32-bit component at a time, except `FrontFacing`, a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemValue {
    VertexIndex,
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    /// Of the patch, or of a geometry shader's primitive.
    PrimitiveId,
    /// Among the invocations for that.
    InvocationId,
    PatchVertices,
    TessCoord,
    FragCoord,
    FrontFacing,
    SampleId,
    SamplePosition,
    SampleMask,
    /// As SPIR-V's flags: bit 0 for two rows of pixels, and bit 2 for two columns.
    ShadingRate,
    LocalInvocationId,
    LocalInvocationIndex,
    WorkgroupId,
    NumWorkgroups,
    SubgroupId,
    SubgroupInvocation,
    /// The halves of the address of what a task workgroup gives its mesh workgroups.
    TaskPayload,
    LaunchId,
    LaunchSize,
    /// The rest are for [calls](crate::rays::call). These three have a component for each dword.
    BindingTables,
    RayPipeline,
    CallHeader,
    /// The halves of the shader's own address.
    OwnAddress,
    Frame,
    /// The call that the lane returns from, counted from 1, or 0 at the shader's start.
    Site,
}

/// One component of what passes between stages and to and from fixed function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Varying {
    pub location: Location,
    /// In dwords, 0 to 3: a 64-bit value has been split, and a 16-bit one takes a whole component.
    pub component: u8,
}

impl Varying {
    pub const fn new(location: Location, component: u8) -> Self {
        Self { location, component }
    }

    /// One of the components that run on from location 0 of a kind.
    pub fn nth(kind: fn(u8) -> Location, position: u32) -> Self {
        Self::new(kind((position / 4) as u8), (position % 4) as u8)
    }

    /// Its position among those.
    pub fn position(self) -> u32 {
        use Location::*;
        let index = match self.location {
            Generic(index) | Patch(index) | ClipDistance(index) | CullDistance(index) => index,
            _ => 0,
        };
        u32::from(index) * 4 + u32::from(self.component)
    }

    /// The one that lies so many components on.
    pub fn plus(self, components: u32) -> Self {
        use Location::*;
        let position = self.position() + components;
        match self.location {
            Generic(_) => Self::nth(Generic, position),
            Patch(_) => Self::nth(Patch, position),
            ClipDistance(_) => Self::nth(ClipDistance, position),
            CullDistance(_) => Self::nth(CullDistance, position),
            location => Self::new(location, position as u8),
        }
    }

    pub fn is_level(self) -> bool {
        matches!(self.location, Location::OuterLevel | Location::InnerLevel)
    }

    pub fn is_per_patch(self) -> bool {
        self.is_level() || matches!(self.location, Location::Patch(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    /// A vertex attribute, a user varying or a colour target.
    Generic(u8),
    /// The second source of dual-source blending.
    SecondColor,
    Position,
    PointSize,
    /// Four in each of two slots.
    ClipDistance(u8),
    CullDistance(u8),
    Layer,
    ViewportIndex,
    /// That of a primitive, in Vulkan's bits.
    ShadingRate,
    PrimitiveId,
    PointCoord,
    Depth,
    Stencil,
    SampleMask,
    /// A user varying of the whole patch.
    Patch(u8),
    /// The patch's tessellation levels.
    OuterLevel,
    InnerLevel,
    /// The vertices of a mesh shader's primitive, and whether it is dropped.
    Indices,
    Culled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Barycentric {
    pub perspective: bool,
    pub at: SamplePoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplePoint {
    Center,
    Centroid,
    /// The sample being shaded, or the one that the first argument names.
    Sample,
    /// The centre, moved by the two arguments.
    Offset,
}

/// Output to fixed function. Output lowering sets `done` and `valid_mask`, and nothing changes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// The first two arguments each hold two 16-bit channels.
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
}

/// A load that converts from a format, in the target's own numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fetch {
    pub data_format: u8,
    pub number_format: u8,
    pub offset: u32,
}
