//! The stated limits. A module past one is refused before it costs much time or memory.

/// Bytes of a module.
pub const MODULE_BYTES: usize = 64 << 20;
/// Entry points in a module.
pub const ENTRY_POINTS: usize = 4096;
/// The id bound, which is also SPIR-V's own limit.
pub const ID_BOUND: u32 = 0x40_0000;
/// Decorations, with groups expanded.
pub const DECORATIONS: usize = 1 << 20;
/// Decorations of one id, without those of its members.
pub const DECORATIONS_OF_ONE_ID: u32 = 256;
/// Control flow constructs and calls inside one another.
pub const NESTING: u32 = 1024;
/// Arrays and structures inside one another.
pub const TYPE_NESTING: u32 = 256;
/// Words of the entry point once every call is inlined.
pub const INLINED_WORDS: u64 = 1 << 22;
/// Scalars in one value or private variable.
pub const SCALARS: u32 = 1 << 18;
/// Scalars that the instructions of an entry point define, load and store, all told.
pub const TOTAL_SCALARS: u64 = 1 << 22;
/// Instructions and constants of `nir`, at any stage.
pub const INSTRUCTIONS: usize = nir::MAX_INSTRUCTIONS;
/// Bytes of workgroup memory.
pub const SHARED_BYTES: u32 = 1 << 16;
/// Invocations in a workgroup.
pub const WORKGROUP_INVOCATIONS: u32 = 1024;
/// Input and output locations.
pub const LOCATIONS: u32 = 64;
/// Scalars of one input or output: four for each location.
pub const VARYING_SCALARS: u32 = 4 * LOCATIONS;
/// Scalars of all inputs and outputs, with the built-in ones.
pub const INTERFACE_SCALARS: u32 = 2048;
/// Clip and cull distances together.
pub const CLIP_CULL_DISTANCES: u32 = 8;
/// Vertices of a patch.
pub const PATCH_VERTICES: u32 = 32;

/// Invocations of a geometry shader for one primitive.
pub const GEOMETRY_INVOCATIONS: u32 = 32;

/// Vertices that one of those emits to a stream.
pub const EMITTED_VERTICES: u32 = 256;

/// Vertex streams, and transform feedback buffers.
pub const STREAMS: usize = 4;
pub const FEEDBACK_BUFFERS: usize = 4;

/// Bytes from one vertex to the next in such a buffer.
pub const FEEDBACK_STRIDE: u32 = 2048;

/// Descriptor sets.
pub const DESCRIPTOR_SETS: u32 = 32;
/// Bindings that an entry point uses, in all sets.
pub const BINDINGS: usize = 1 << 14;
/// Of a mesh shader's workgroup: its invocations, its vertices, and its primitives.
pub const MESH_THREADS: u32 = 256;
pub const TASK_PAYLOAD_BYTES: u32 = 16 << 10;
