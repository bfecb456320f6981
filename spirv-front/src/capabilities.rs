//! Which stages and capabilities are supported.

use nir::Stage;
use spirv::{Capability, ExecutionModel};

use crate::error::{Result, unsupported};

pub fn stage_of(model: ExecutionModel) -> Result<Stage> {
    use ExecutionModel::*;
    let what = match model {
        Vertex => return Ok(Stage::Vertex),
        Fragment => return Ok(Stage::Fragment),
        GLCompute => return Ok(Stage::Compute),
        Geometry => return Ok(Stage::Geometry),
        TessellationControl => return Ok(Stage::TessControl),
        TessellationEvaluation => return Ok(Stage::TessEvaluation),
        TaskEXT => return Ok(Stage::Task),
        MeshEXT => return Ok(Stage::Mesh),
        RayGenerationKHR => return Ok(Stage::RayGeneration),
        IntersectionKHR => return Ok(Stage::Intersection),
        AnyHitKHR => return Ok(Stage::AnyHit),
        ClosestHitKHR => return Ok(Stage::ClosestHit),
        MissKHR => return Ok(Stage::Miss),
        CallableKHR => return Ok(Stage::Callable),
        TaskNV | MeshNV => "NVIDIA's mesh and task shaders",
        Kernel => "OpenCL kernels",
    };
    Err(unsupported!("{what} (execution model {model:?})"))
}

pub fn check(capability: Capability) -> Result<()> {
    use Capability::*;
    let what = match capability {
        TransformFeedback | GeometryStreams => None,
        Matrix | Shader | Geometry | Tessellation | GeometryPointSize | TessellationPointSize => {
            None
        }
        Int8 | Int16 | Int64 | Float16 | Float64 | BitInstructions | FMAKHR => None,
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            None
        }
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | FloatControls2 => None,
        RoundingModeRTE | RoundingModeRTZ | ExpectAssumeKHR | ReplicatedCompositesEXT => None,

        StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess | StoragePushConstant16 => {
            None
        }
        StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => None,
        VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses => None,
        VulkanMemoryModel | VulkanMemoryModelDeviceScope | UniformDecoration => None,
        WorkgroupMemoryExplicitLayoutKHR
        | WorkgroupMemoryExplicitLayout8BitAccessKHR
        | WorkgroupMemoryExplicitLayout16BitAccessKHR => None,
        UntypedPointersKHR | ShaderClockKHR => None,
        Int64Atomics | AtomicFloat32AddEXT | AtomicFloat64AddEXT => None,
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => None,

        Sampled1D | Image1D | SampledBuffer | ImageBuffer | SampledCubeArray | ImageCubeArray => {
            None
        }
        ImageMSArray | StorageImageMultisample | InputAttachment | Int64ImageEXT => None,
        ImageQuery | ImageGatherExtended | SparseResidency | MinLod | Float16ImageAMD => None,
        ImageGatherBiasLodAMD | ImageReadWriteLodAMD | StorageImageExtendedFormats => None,
        StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat => None,
        ShaderNonUniform
        | RuntimeDescriptorArray
        | UniformBufferArrayDynamicIndexing
        | SampledImageArrayDynamicIndexing
        | StorageBufferArrayDynamicIndexing
        | StorageImageArrayDynamicIndexing
        | InputAttachmentArrayDynamicIndexing
        | UniformTexelBufferArrayDynamicIndexing
        | StorageTexelBufferArrayDynamicIndexing
        | UniformBufferArrayNonUniformIndexing
        | SampledImageArrayNonUniformIndexing
        | StorageBufferArrayNonUniformIndexing
        | StorageImageArrayNonUniformIndexing
        | InputAttachmentArrayNonUniformIndexing
        | UniformTexelBufferArrayNonUniformIndexing
        | StorageTexelBufferArrayNonUniformIndexing => None,

        ClipDistance | CullDistance | DrawParameters | MultiView | DeviceGroup => None,
        MultiViewport | ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT => None,
        StorageInputOutput16 | SampleRateShading | InterpolationFunction | StencilExportEXT => None,
        DerivativeControl | DemoteToHelperInvocation | QuadControlKHR => None,
        SampleMaskPostDepthCoverage | FragmentShadingRateKHR | FragmentBarycentricKHR => None,
        FragmentShaderPixelInterlockEXT | FragmentShaderSampleInterlockEXT => None,
        ComputeDerivativeGroupQuadsKHR | ComputeDerivativeGroupLinearKHR => None,

        GroupNonUniform | GroupNonUniformVote | GroupNonUniformBallot | GroupNonUniformQuad => None,
        GroupNonUniformArithmetic | GroupNonUniformClustered | GroupNonUniformRotateKHR => None,
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative => None,
        SubgroupBallotKHR | SubgroupVoteKHR => None,

        MeshShadingEXT | RayTracingKHR | RayQueryKHR | RayTraversalPrimitiveCullingKHR => None,
        RayCullMaskKHR | RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => None,
        CooperativeMatrixKHR | Float8EXT | Float8CooperativeMatrixEXT => None,
        BFloat16TypeKHR | BFloat16DotProductKHR | BFloat16CooperativeMatrixKHR => None,

        Kernel | Addresses => Some("OpenCL kernels"),
        MeshShadingNV => Some("NVIDIA's mesh and task shaders"),
        RayTracingNV => Some("NVIDIA's ray tracing"),
        CooperativeMatrixNV => Some("NVIDIA's cooperative matrices"),

        _ => return Err(unsupported!("capability {capability:?}")),
    };
    what.map_or(Ok(()), |what| Err(unsupported!("{what} (capability {capability:?})")))
}
