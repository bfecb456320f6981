//! `ash`'s Vulkan, with the structures that came after its headers.

use std::ffi::c_void;

pub use ash::vk::*;

pub const API_VERSION_1_4: u32 = make_api_version(0, 1, 4, 0);

/// Members are in C's order, after the type and the chain.
macro_rules! structure {
    ($name:ident = $tag:literal { $($member:ident: $type:ty,)* }) => {
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            pub s_type: StructureType,
            pub p_next: *mut c_void,
            $(pub $member: $type,)*
        }

        // SAFETY: it starts with the base, and the tag is the one that Vulkan gives it.
        unsafe impl TaggedStructure for $name {
            const STRUCTURE_TYPE: StructureType = StructureType::from_raw($tag);
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    s_type: Self::STRUCTURE_TYPE,
                    p_next: std::ptr::null_mut(),
                    $($member: Default::default(),)*
                }
            }
        }
    };
}

/// Each feature gets a method that sets it, as in `ash`.
macro_rules! feature_structures {
    ($($name:ident = $tag:literal { $($feature:ident)* })*) => {$(
        structure!($name = $tag { $($feature: Bool32,)* });

        #[allow(dead_code, reason = "a missing feature is never set")]
        impl $name {$(
            pub fn $feature(self, is_present: bool) -> Self {
                Self { $feature: is_present.into(), ..self }
            }
        )*}
    )*};
}

feature_structures! {
    PhysicalDeviceVulkan14Features = 55 {
        global_priority_query shader_subgroup_rotate shader_subgroup_rotate_clustered
        shader_float_controls2 shader_expect_assume rectangular_lines bresenham_lines smooth_lines
        stippled_rectangular_lines stippled_bresenham_lines stippled_smooth_lines
        vertex_attribute_instance_rate_divisor vertex_attribute_instance_rate_zero_divisor
        index_type_uint8 dynamic_rendering_local_read maintenance5 maintenance6
        pipeline_protected_access pipeline_robustness host_image_copy push_descriptor
    }
    PhysicalDevicePipelineBinaryFeaturesKHR = 1000483000 { pipeline_binaries }
    PhysicalDeviceShaderBfloat16FeaturesKHR = 1000141000 {
        shader_bfloat16_type shader_bfloat16_dot_product shader_bfloat16_cooperative_matrix
    }
    PhysicalDeviceShaderFloat8FeaturesEXT = 1000567000 { shader_float8 shader_float8_cooperative_matrix }
    PhysicalDeviceMaintenance8FeaturesKHR = 1000574000 { maintenance8 }
    PhysicalDeviceMaintenance9FeaturesKHR = 1000584000 { maintenance9 }
    PhysicalDeviceShaderFmaFeaturesKHR = 1000579000 {
        shader_fma_float16 shader_fma_float32 shader_fma_float64
    }
    PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR = 1000558000 {
        shader_relaxed_extended_instruction
    }
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT = 1000564000 { shader_replicated_composites }
    PhysicalDeviceShaderUntypedPointersFeaturesKHR = 1000387000 { shader_untyped_pointers }
    PhysicalDeviceUnifiedImageLayoutsFeaturesKHR = 1000527000 {
        unified_image_layouts unified_image_layouts_video
    }
    PhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT = 1000620000 { zero_initialize_device_memory }
}

structure!(PhysicalDeviceComputeShaderDerivativesPropertiesKHR = 1000511000 {
    mesh_and_task_shader_derivatives: Bool32,
});

pub const SHADER_BFLOAT16_NAME: &std::ffi::CStr = c"VK_KHR_shader_bfloat16";
pub const SHADER_FLOAT8_NAME: &std::ffi::CStr = c"VK_EXT_shader_float8";
pub const COMPONENT_TYPE_BFLOAT16: ComponentTypeKHR = ComponentTypeKHR::from_raw(1000141000);
/// E4M3 and E5M2.
pub const COMPONENT_TYPES_FLOAT8: [ComponentTypeKHR; 2] =
    [ComponentTypeKHR::from_raw(1000491002), ComponentTypeKHR::from_raw(1000491003)];

pub const DEFAULT_VERTEX_ATTRIBUTE_ZERO_ZERO_ZERO_ONE: i32 = 1;

structure!(PhysicalDeviceMaintenance9PropertiesKHR = 1000584001 {
    image_2d_view_of_3d_sparse: Bool32,
    default_vertex_attribute_value: i32,
});

structure!(QueueFamilyOwnershipTransferPropertiesKHR = 1000584002 {
    optimal_image_transfer_to_queue_families: u32,
});

structure!(PhysicalDeviceVulkan14Properties = 56 {
    line_sub_pixel_precision_bits: u32,
    max_vertex_attrib_divisor: u32,
    supports_non_zero_first_instance: Bool32,
    max_push_descriptors: u32,
    dynamic_rendering_local_read_depth_stencil_attachments: Bool32,
    dynamic_rendering_local_read_multisampled_attachments: Bool32,
    early_fragment_multisample_coverage_after_sample_counting: Bool32,
    early_fragment_sample_mask_test_before_sample_counting: Bool32,
    depth_stencil_swizzle_one_support: Bool32,
    polygon_mode_point_size: Bool32,
    non_strict_single_pixel_wide_lines_use_parallelogram: Bool32,
    non_strict_wide_lines_use_parallelogram: Bool32,
    block_texel_view_compatible_multiple_layers: Bool32,
    max_combined_image_sampler_descriptor_count: u32,
    fragment_shading_rate_clamp_combiner_inputs: Bool32,
    default_robustness_storage_buffers: PipelineRobustnessBufferBehaviorEXT,
    default_robustness_uniform_buffers: PipelineRobustnessBufferBehaviorEXT,
    default_robustness_vertex_inputs: PipelineRobustnessBufferBehaviorEXT,
    default_robustness_images: PipelineRobustnessImageBehaviorEXT,
    copy_src_layout_count: u32,
    p_copy_src_layouts: *mut ImageLayout,
    copy_dst_layout_count: u32,
    p_copy_dst_layouts: *mut ImageLayout,
    optimal_tiling_layout_uuid: [u8; UUID_SIZE],
    identical_memory_type_requirements: Bool32,
});

#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct PipelineBinaryKHR(u64);

impl Handle for PipelineBinaryKHR {
    const TYPE: ObjectType = ObjectType::from_raw(1000483000);

    fn as_raw(self) -> u64 {
        self.0
    }

    fn from_raw(raw: u64) -> Self {
        Self(raw)
    }
}

pub const PIPELINE_BINARY_MISSING_KHR: Result = Result::from_raw(1000483000);
pub const ERROR_NOT_ENOUGH_SPACE_KHR: Result = Result::from_raw(-1000483000);

#[repr(C)]
pub struct PipelineBinaryDataKHR {
    pub data_size: usize,
    pub p_data: *const c_void,
}

#[repr(C)]
pub struct PipelineBinaryKeysAndDataKHR {
    pub binary_count: u32,
    pub p_pipeline_binary_keys: *const PipelineBinaryKeyKHR,
    pub p_pipeline_binary_data: *const PipelineBinaryDataKHR,
}

structure!(PipelineBinaryCreateInfoKHR = 1000483001 {
    p_keys_and_data_info: *const PipelineBinaryKeysAndDataKHR,
    pipeline: Pipeline,
    p_pipeline_create_info: *const PipelineCreateInfoKHR,
});
structure!(PipelineBinaryInfoKHR = 1000483002 {
    binary_count: u32,
    p_pipeline_binaries: *const PipelineBinaryKHR,
});
structure!(PipelineBinaryKeyKHR = 1000483003 {
    key_size: u32,
    key: [u8; 32],
});
structure!(PhysicalDevicePipelineBinaryPropertiesKHR = 1000483004 {
    pipeline_binary_internal_cache: Bool32,
    pipeline_binary_internal_cache_control: Bool32,
    pipeline_binary_prefers_internal_cache: Bool32,
    pipeline_binary_precompiled_internal_cache: Bool32,
    pipeline_binary_compressed_data: Bool32,
});
structure!(PipelineBinaryDataInfoKHR = 1000483006 {
    pipeline_binary: PipelineBinaryKHR,
});
structure!(PipelineCreateInfoKHR = 1000483007 {});
structure!(PipelineBinaryHandlesInfoKHR = 1000483009 {
    pipeline_binary_count: u32,
    p_pipeline_binaries: *mut PipelineBinaryKHR,
});

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        #[allow(non_camel_case_types)]
        pub type $name = unsafe extern "system" fn(Device, $($parameter),*) $(-> $result)?;
    )*};
}

type Allocator = *const AllocationCallbacks<'static>;

functions! {
    PFN_vkCreatePipelineBinariesKHR(
        *const PipelineBinaryCreateInfoKHR, Allocator, *mut PipelineBinaryHandlesInfoKHR
    ) -> Result;
    PFN_vkDestroyPipelineBinaryKHR(PipelineBinaryKHR, Allocator);
    PFN_vkGetPipelineKeyKHR(*const PipelineCreateInfoKHR, *mut PipelineBinaryKeyKHR) -> Result;
    PFN_vkGetPipelineBinaryDataKHR(
        *const PipelineBinaryDataInfoKHR, *mut PipelineBinaryKeyKHR, *mut usize, *mut c_void
    ) -> Result;
    PFN_vkReleaseCapturedPipelineDataKHR(*const c_void, Allocator) -> Result;
}
