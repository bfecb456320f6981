//! What a pipeline must know about an entry point, beside its code.

use nir::{Numeric, Varying};

use serde::{Deserialize, Serialize};

use crate::limits::FEEDBACK_BUFFERS;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reflection {
    /// The descriptors that the entry point uses, by set and then binding. A binding that it uses
    /// as several types, such as a bindless heap, has an entry for each.
    pub descriptors: Vec<Descriptor>,
    /// Where the push constant block ends; 0 if none is used.
    pub push_constant_bytes: u32,
    /// The interface as it is declared, used or not, without built-ins.
    pub inputs: Vec<InterfaceSlot>,
    pub outputs: Vec<InterfaceSlot>,
    /// By id.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The lengths of the built-in arrays that are used.
    #[doc(hidden)]
    pub clip_distances: u8,
    #[doc(hidden)]
    pub cull_distances: u8,
    /// There is a store or an atomic to a buffer, an address or an image.
    #[doc(hidden)]
    pub writes_memory: bool,
    #[doc(hidden)]
    pub fragment: FragmentModes,
    #[doc(hidden)]
    pub tessellation: TessellationModes,
    #[doc(hidden)]
    pub geometry: GeometryModes,
    #[doc(hidden)]
    pub feedback: Feedback,
    #[doc(hidden)]
    pub mesh: MeshModes,
    /// A bit for each location of a mesh shader's outputs, or a fragment shader's inputs, that
    /// belongs to the primitive.
    #[doc(hidden)]
    pub per_primitive: u64,
    /// It declares the type of a cooperative matrix.
    #[doc(hidden)]
    pub has_matrices: bool,
    /// How a compute shader forms quads. The built-ins in its code already follow it.
    #[doc(hidden)]
    pub derivative_group: Option<DerivativeGroup>,
}

impl Reflection {
    /// Takes in the stage before, which runs in the same shader and so gives it its inputs.
    #[doc(hidden)]
    pub fn merge(&mut self, before: Self) {
        self.inputs = before.inputs;
        self.push_constant_bytes = self.push_constant_bytes.max(before.push_constant_bytes);
        self.writes_memory |= before.writes_memory;
        self.descriptors.extend(before.descriptors);
        self.descriptors.sort_by_key(|it| (it.set, it.binding, it.ty as u32));
        self.descriptors.dedup();
        self.specialization_constants.extend(before.specialization_constants);
        self.specialization_constants.sort_by_key(|it| it.id);
        self.specialization_constants.dedup_by_key(|it| it.id);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub ty: DescriptorType,
    /// `None` for an array whose length the module leaves open.
    pub count: Option<u32>,
    /// For an input attachment, the index of the first element.
    pub input_attachment_index: Option<u32>,
}

/// An image and a sampler on one binding, as HLSL and Slang declare them, count as combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DescriptorType {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
}

/// One scalar or vector of a stage's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InterfaceSlot {
    pub location: u32,
    /// In dwords.
    pub component: u32,
    /// 1 for the second source of dual-source blending.
    pub index: u32,
    pub numeric: Numeric,
    pub bits: u8,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializationConstant {
    pub id: u32,
    pub numeric: Numeric,
    /// 1 for a boolean.
    pub bits: u8,
    pub default: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FragmentModes {
    pub early_tests: bool,
    pub depth_replacing: bool,
    pub depth_bound: Option<DepthBound>,
    /// It uses `SampleId`, `SamplePosition` or a `Sample` input, so it runs once for each sample.
    pub sample_shading: bool,
    /// Helper lanes must run from the start (`RequireFullQuadsKHR`).
    pub full_quads: bool,
    /// `SampleMask` holds only the samples that passed the early tests.
    pub post_depth_coverage: bool,
    pub interlock: Option<Interlock>,
}

/// Either tessellation stage may declare each of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TessellationModes {
    pub domain: Option<Domain>,
    pub spacing: Option<Spacing>,
    pub clockwise: Option<bool>,
    pub points: bool,
    pub output_vertices: Option<u32>,
}

/// What a patch is cut into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Domain {
    Isolines,
    Triangles,
    Quads,
}

/// How a level that is no whole number is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GeometryModes {
    /// Of a primitive that comes in, adjacent ones included.
    pub input_vertices: u32,
    /// Of one that goes out.
    pub output_corners: u32,
    pub max_vertices: u32,
    pub invocations: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshModes {
    pub max_vertices: u32,
    pub max_primitives: u32,
    /// Of a primitive.
    pub corners: u32,
}

/// What transform feedback writes, if the stage is the last before the rasteriser.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feedback {
    /// By buffer, and then by offset.
    pub captures: Vec<Capture>,
    /// Those that nothing is written to have no stride.
    pub buffers: [FeedbackBuffer; FEEDBACK_BUFFERS],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeedbackBuffer {
    pub stream: u32,
    /// In bytes.
    pub stride: u32,
}

/// One dword of a vertex in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capture {
    pub buffer: usize,
    pub offset: u32,
    pub varying: Varying,
}

/// What two fragments must share for the later to wait for the earlier's ordered section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interlock {
    Pixel,
    Sample,
}

/// How the depth written compares with the interpolated one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthBound {
    Greater,
    Less,
    Unchanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DerivativeGroup {
    Quads,
    Linear,
}
