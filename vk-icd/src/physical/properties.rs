//! The properties beyond Vulkan 1.0's limits.

use ash::vk;

use super::limits::*;
use super::{API_VERSION, PhysicalDevice, VENDOR_ID};
use crate::digest::digest;
use crate::ffi::{Wanted, c_string, newer};

const DRIVER_NAME: &str = "Vermilion";

pub fn properties(physical: &PhysicalDevice) -> vk::PhysicalDeviceProperties {
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|part| part.parse().unwrap_or(0));
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        vendor_id: VENDOR_ID,
        device_id: physical.chip.pci_id,
        device_type: physical.chip.kind,
        device_name: c_string(&format!("{DRIVER_NAME} ({})", physical.chip.name())),
        pipeline_cache_uuid: physical.cache_uuid,
        limits: limits(&physical.chip),
        sparse_properties: Default::default(),
    }
}

/// Fills a version's structure, and the older ones whose members it gathers.
macro_rules! report {
    ($wanted:ident, parts of $all:ident, { $($part:ident { $($member:ident)* })* }) => {
        $($wanted.fill(|| vk::$part { $($member: $all.$member,)* ..Default::default() });)*
    };
    ($wanted:ident, $all:expr, $parts:tt) => {
        let all = $all;
        $wanted.fill(|| all);
        report!($wanted, parts of all, $parts);
    };
}
pub(super) use report;

fn of_graphics_state(
    physical: &PhysicalDevice,
    wanted: &mut Wanted<vk::PhysicalDeviceProperties2>,
) {
    wanted.fill(vk::PhysicalDeviceExtendedDynamicState3PropertiesEXT::default);
    wanted.fill(crate::ffi::newer::PhysicalDevicePipelineBinaryPropertiesKHR::default);
    wanted.fill(vk::PhysicalDeviceFragmentShaderBarycentricPropertiesKHR::default);
    wanted.fill(|| super::shading_rate::properties(&physical.chip.target));
    wanted.fill(|| {
        vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default()
            .graphics_pipeline_library_fast_linking(true)
            .graphics_pipeline_library_independent_interpolation_decoration(true)
    });
    wanted.fill(|| {
        vk::PhysicalDeviceShaderObjectPropertiesEXT::default()
            .shader_binary_uuid(physical.cache_uuid)
            .shader_binary_version(crate::pipeline::BINARY_VERSION)
    });
    wanted.fill(|| {
        vk::PhysicalDeviceShaderModuleIdentifierPropertiesEXT::default()
            .shader_module_identifier_algorithm_uuid(*b"Vermilion xxh3\0\0")
    });
    wanted.fill(|| {
        vk::PhysicalDeviceMultiDrawPropertiesEXT::default().max_multi_draw_count(u32::MAX)
    });
    wanted.fill(|| vk::PhysicalDeviceSampleLocationsPropertiesEXT {
        sample_location_sample_counts: MOVABLE_SAMPLE_COUNTS,
        max_sample_location_grid_size: vk::Extent2D { width: 1, height: 1 },
        sample_location_coordinate_range: [0.0, 15.0 / 16.0],
        sample_location_sub_pixel_bits: 4,
        variable_sample_locations: vk::TRUE,
        ..Default::default()
    });
}

pub fn properties2(physical: &PhysicalDevice, wanted: &mut Wanted<vk::PhysicalDeviceProperties2>) {
    wanted.properties = properties(physical);
    let v11 = vulkan11(physical);
    wanted.fill(|| vk::PhysicalDeviceSubgroupProperties {
        subgroup_size: v11.subgroup_size,
        supported_stages: v11.subgroup_supported_stages,
        supported_operations: v11.subgroup_supported_operations,
        quad_operations_in_all_stages: v11.subgroup_quad_operations_in_all_stages,
        ..Default::default()
    });
    report!(wanted, v11, {
        PhysicalDeviceIDProperties {
            device_uuid driver_uuid device_luid device_node_mask device_luid_valid
        }
        PhysicalDevicePointClippingProperties { point_clipping_behavior }
        PhysicalDeviceMultiviewProperties { max_multiview_view_count max_multiview_instance_index }
        PhysicalDeviceProtectedMemoryProperties { protected_no_fault }
        PhysicalDeviceMaintenance3Properties { max_per_set_descriptors max_memory_allocation_size }
    });
    report!(wanted, vulkan12(), {
        PhysicalDeviceDriverProperties { driver_id driver_name driver_info conformance_version }
        PhysicalDeviceFloatControlsProperties {
            denorm_behavior_independence rounding_mode_independence
            shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
            shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16
            shader_denorm_preserve_float32 shader_denorm_preserve_float64
            shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
            shader_denorm_flush_to_zero_float64 shader_rounding_mode_rte_float16
            shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
            shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
            shader_rounding_mode_rtz_float64
        }
        PhysicalDeviceDescriptorIndexingProperties {
            max_update_after_bind_descriptors_in_all_pools
            shader_uniform_buffer_array_non_uniform_indexing_native
            shader_sampled_image_array_non_uniform_indexing_native
            shader_storage_buffer_array_non_uniform_indexing_native
            shader_storage_image_array_non_uniform_indexing_native
            shader_input_attachment_array_non_uniform_indexing_native
            robust_buffer_access_update_after_bind quad_divergent_implicit_lod
            max_per_stage_descriptor_update_after_bind_samplers
            max_per_stage_descriptor_update_after_bind_uniform_buffers
            max_per_stage_descriptor_update_after_bind_storage_buffers
            max_per_stage_descriptor_update_after_bind_sampled_images
            max_per_stage_descriptor_update_after_bind_storage_images
            max_per_stage_descriptor_update_after_bind_input_attachments
            max_per_stage_update_after_bind_resources max_descriptor_set_update_after_bind_samplers
            max_descriptor_set_update_after_bind_uniform_buffers
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic
            max_descriptor_set_update_after_bind_storage_buffers
            max_descriptor_set_update_after_bind_storage_buffers_dynamic
            max_descriptor_set_update_after_bind_sampled_images
            max_descriptor_set_update_after_bind_storage_images
            max_descriptor_set_update_after_bind_input_attachments
        }
        PhysicalDeviceDepthStencilResolveProperties {
            supported_depth_resolve_modes supported_stencil_resolve_modes independent_resolve_none
            independent_resolve
        }
        PhysicalDeviceSamplerFilterMinmaxProperties {
            filter_minmax_single_component_formats filter_minmax_image_component_mapping
        }
        PhysicalDeviceTimelineSemaphoreProperties { max_timeline_semaphore_value_difference }
    });
    report!(wanted, vulkan13(physical), {
        PhysicalDeviceSubgroupSizeControlProperties {
            min_subgroup_size max_subgroup_size max_compute_workgroup_subgroups
            required_subgroup_size_stages
        }
        PhysicalDeviceInlineUniformBlockProperties {
            max_inline_uniform_block_size max_per_stage_descriptor_inline_uniform_blocks
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
            max_descriptor_set_inline_uniform_blocks
            max_descriptor_set_update_after_bind_inline_uniform_blocks
        }
        PhysicalDeviceTexelBufferAlignmentProperties {
            storage_texel_buffer_offset_alignment_bytes
            storage_texel_buffer_offset_single_texel_alignment
            uniform_texel_buffer_offset_alignment_bytes
            uniform_texel_buffer_offset_single_texel_alignment
        }
        PhysicalDeviceMaintenance4Properties { max_buffer_size }
        PhysicalDeviceShaderIntegerDotProductProperties {}
    });
    super::vulkan14::fill(physical, wanted);
    of_graphics_state(physical, wanted);
    wanted.fill(crate::descriptor::buffers::properties);
    wanted.fill(newer::PhysicalDeviceComputeShaderDerivativesPropertiesKHR::default);
    wanted.fill(|| newer::PhysicalDeviceMaintenance9PropertiesKHR {
        default_vertex_attribute_value: newer::DEFAULT_VERTEX_ATTRIBUTE_ZERO_ZERO_ZERO_ONE,
        ..Default::default()
    });
    wanted.fill(|| {
        vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default()
            .max_custom_border_color_samplers(MAX_BORDER_COLORS as u32)
    });

    wanted.fill(|| {
        vk::PhysicalDeviceProvokingVertexPropertiesEXT::default()
            .provoking_vertex_mode_per_pipeline(true)
            .transform_feedback_preserves_triangle_fan_provoking_vertex(true)
    });
    wanted.fill(|| {
        vk::PhysicalDeviceTransformFeedbackPropertiesEXT::default()
            .max_transform_feedback_streams(MAX_FEEDBACK_BUFFERS as u32)
            .max_transform_feedback_buffers(MAX_FEEDBACK_BUFFERS as u32)
            .max_transform_feedback_buffer_size(MAX_ALLOCATION_BYTES)
            .max_transform_feedback_stream_data_size(512)
            .max_transform_feedback_buffer_data_size(512)
            .max_transform_feedback_buffer_data_stride(512)
            .transform_feedback_queries(true)
            .transform_feedback_streams_lines_triangles(true)
            .transform_feedback_draw(true)
    });

    wanted.fill(|| super::shader_core::properties(&physical.chip));
    // A buffer's range is rounded up to dwords.
    wanted.fill(|| {
        vk::PhysicalDeviceRobustness2PropertiesEXT::default()
            .robust_storage_buffer_access_size_alignment(4)
            .robust_uniform_buffer_access_size_alignment(4)
    });
}

fn vulkan11(physical: &PhysicalDevice) -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::{ShaderStageFlags as Stage, SubgroupFeatureFlags as Operation};
    vk::PhysicalDeviceVulkan11Properties {
        device_uuid: digest(&(DRIVER_NAME, physical.chip.name())).to_le_bytes(),
        driver_uuid: physical.cache_uuid,
        subgroup_size: physical.chip.target.wave_size,
        subgroup_supported_stages: match physical.chip.draws() {
            // Without NGG a geometry shader makes its pipeline wave64, whatever the device's size.
            true if physical.chip.target.wave_size == 32
                && !physical.chip.target.has_ngg_feedback =>
            {
                Stage::VERTEX | Stage::FRAGMENT | Stage::COMPUTE
            }
            true => Stage::ALL_GRAPHICS | Stage::COMPUTE,
            false => Stage::COMPUTE,
        },
        subgroup_supported_operations: Operation::BASIC
            | Operation::VOTE
            | Operation::ARITHMETIC
            | Operation::BALLOT
            | Operation::SHUFFLE
            | Operation::SHUFFLE_RELATIVE
            | Operation::CLUSTERED
            | Operation::QUAD
            | Operation::ROTATE_KHR
            | Operation::ROTATE_CLUSTERED_KHR,
        subgroup_quad_operations_in_all_stages: vk::TRUE,
        point_clipping_behavior: vk::PointClippingBehavior::ALL_CLIP_PLANES,
        max_multiview_view_count: MAX_VIEWS,
        max_multiview_instance_index: i32::MAX as u32,
        max_per_set_descriptors: MAX_DESCRIPTORS,
        max_memory_allocation_size: MAX_ALLOCATION_BYTES,
        ..Default::default()
    }
}

fn vulkan12() -> vk::PhysicalDeviceVulkan12Properties<'static> {
    use vk::ResolveModeFlags as Resolve;
    // One field of the float mode serves both 16 and 64 bits.
    let independence = vk::ShaderFloatControlsIndependence::TYPE_32_ONLY;
    vk::PhysicalDeviceVulkan12Properties {
        // Khronos has assigned the driver no id, and programs refuse one that they do not know.
        // Results that Vulkan leaves open are RADV's. `conformance_version` is zero.
        driver_id: vk::DriverId::MESA_RADV,
        driver_name: c_string(DRIVER_NAME),
        driver_info: c_string(env!("CARGO_PKG_VERSION")),
        denorm_behavior_independence: independence,
        rounding_mode_independence: independence,
        robust_buffer_access_update_after_bind: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float64: vk::TRUE,
        shader_denorm_preserve_float16: vk::TRUE,
        shader_denorm_preserve_float32: vk::TRUE,
        shader_denorm_preserve_float64: vk::TRUE,
        shader_denorm_flush_to_zero_float16: vk::TRUE,
        shader_denorm_flush_to_zero_float32: vk::TRUE,
        shader_denorm_flush_to_zero_float64: vk::TRUE,
        shader_rounding_mode_rte_float16: vk::TRUE,
        shader_rounding_mode_rte_float32: vk::TRUE,
        shader_rounding_mode_rte_float64: vk::TRUE,
        shader_rounding_mode_rtz_float16: vk::TRUE,
        shader_rounding_mode_rtz_float32: vk::TRUE,
        shader_rounding_mode_rtz_float64: vk::TRUE,
        max_update_after_bind_descriptors_in_all_pools: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        max_per_stage_update_after_bind_resources: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        supported_depth_resolve_modes: Resolve::SAMPLE_ZERO
            | Resolve::MIN
            | Resolve::MAX
            | Resolve::AVERAGE,
        supported_stencil_resolve_modes: Resolve::SAMPLE_ZERO | Resolve::MIN | Resolve::MAX,
        independent_resolve_none: vk::TRUE,
        independent_resolve: vk::TRUE,
        filter_minmax_single_component_formats: vk::TRUE,
        filter_minmax_image_component_mapping: vk::TRUE,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: SAMPLE_COUNTS,
        ..Default::default()
    }
}

fn vulkan13(physical: &PhysicalDevice) -> vk::PhysicalDeviceVulkan13Properties<'static> {
    let narrowest = physical.chip.target.native_wave_size;
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: narrowest,
        max_subgroup_size: 64,
        max_compute_workgroup_subgroups: MAX_WORKGROUP_SIZE / narrowest,
        required_subgroup_size_stages: vk::ShaderStageFlags::COMPUTE,
        max_inline_uniform_block_size: MAX_INLINE_BLOCK_BYTES,
        max_per_stage_descriptor_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_descriptor_set_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_inline_uniform_total_size: MAX_INLINE_BLOCKS * MAX_INLINE_BLOCK_BYTES,
        storage_texel_buffer_offset_alignment_bytes: BUFFER_OFFSET_ALIGNMENT,
        storage_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        uniform_texel_buffer_offset_alignment_bytes: BUFFER_OFFSET_ALIGNMENT,
        uniform_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        max_buffer_size: MAX_ALLOCATION_BYTES,
        ..Default::default()
    }
}
