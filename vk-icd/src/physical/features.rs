//! The features: one table both reports them and checks what an application asks for.

use super::{PhysicalDevice, shading_rate};
use crate::Result;
use crate::ffi::{Given, Wanted, newer as vk};

/// A structure of features, from their names. Those after `!` are missing.
macro_rules! with {
    ($structure:ident { $($has:ident)* $(!$lacks:ident)* }) => {
        vk::$structure::default()$(.$has(true))*
    };
}

/// Whether a structure asks for a feature that is missing.
macro_rules! lacks {
    ($asked:ident { $($has:ident)* $(!$lacks:ident)* }) => {
        [$($asked.$lacks),*].contains(&vk::TRUE)
    };
}

/// Each version's structure has the features in brackets, and those of the structures inside it.
macro_rules! features {
    (
        $core:tt
        extensions { $($extension:ident $members:tt)* }
        $($version:ident [$($own:ident)*] {
            $($part:ident { $($has:ident)* $(!$lacks:ident)* })*
        })*
    ) => {
        pub fn features() -> vk::PhysicalDeviceFeatures {
            with!(PhysicalDeviceFeatures $core)
        }

        pub fn features2(physical: &PhysicalDevice, wanted: &mut Wanted<vk::PhysicalDeviceFeatures2>) {
            wanted.features = features();
            wanted.fill(|| shading_rate::features(&physical.chip.target));
            $(wanted.fill(|| with!($version { $($own)* $($($has)*)* }));)*
            $($(wanted.fill(|| with!($part { $($has)* }));)*)*
            $(wanted.fill(|| with!($extension $members));)*
        }

        /// The core features that `info` turns on, or an error if it asks for any that is missing.
        #[allow(unused_variables, reason = "most structures lack nothing")]
        pub fn check_features(
            info: &Given<vk::DeviceCreateInfo>,
        ) -> Result<vk::PhysicalDeviceFeatures> {
            let chained = info.next::<vk::PhysicalDeviceFeatures2>().map(|all| all.features);
            let core = info.features().map(|core| **core).or(chained).unwrap_or_default();
            let missing = [
                lacks!(core $core),
                $(info.next::<vk::$version>().is_some_and(|s| lacks!(s { $($(!$lacks)*)* })),)*
                $($(info.next::<vk::$part>().is_some_and(|s| lacks!(s { $(!$lacks)* })),)*)*
                $(info.next::<vk::$extension>().is_some_and(|s| lacks!(s $members)),)*
            ];
            (!missing.contains(&true)).then_some(core).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
        }
    };
}

features! {
    {
        robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend
        sample_rate_shading dual_src_blend logic_op multi_draw_indirect draw_indirect_first_instance
        depth_clamp depth_bias_clamp fill_mode_non_solid depth_bounds wide_lines large_points
        sampler_anisotropy texture_compression_bc occlusion_query_precise
        vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_image_gather_extended
        shader_storage_image_extended_formats shader_storage_image_multisample
        shader_storage_image_read_without_format shader_storage_image_write_without_format
        shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        shader_clip_distance shader_cull_distance shader_float64 shader_int64 shader_int16
        shader_resource_min_lod variable_multisample_rate inherited_queries multi_viewport
        alpha_to_one geometry_shader tessellation_shader pipeline_statistics_query
        shader_tessellation_and_geometry_point_size
        !texture_compression_etc2 !texture_compression_astc_ldr
        !shader_resource_residency !sparse_binding
        !sparse_residency_buffer !sparse_residency_image2_d !sparse_residency_image3_d
        !sparse_residency2_samples !sparse_residency4_samples !sparse_residency8_samples
        !sparse_residency16_samples !sparse_residency_aliased
    }
    extensions {
        PhysicalDevice4444FormatsFeaturesEXT { format_a4r4g4b4 format_a4b4g4r4 }
        PhysicalDeviceBorderColorSwizzleFeaturesEXT {
            border_color_swizzle border_color_swizzle_from_image
        }
        PhysicalDeviceComputeShaderDerivativesFeaturesNV {
            compute_derivative_group_quads compute_derivative_group_linear
        }
        PhysicalDeviceConditionalRenderingFeaturesEXT {
            conditional_rendering inherited_conditional_rendering
        }
        PhysicalDeviceCustomBorderColorFeaturesEXT {
            custom_border_colors custom_border_color_without_format
        }
        PhysicalDeviceDepthClipControlFeaturesEXT { depth_clip_control }
        PhysicalDeviceDepthClipEnableFeaturesEXT { depth_clip_enable }
        PhysicalDeviceExtendedDynamicState2FeaturesEXT {
            extended_dynamic_state2 extended_dynamic_state2_logic_op
            extended_dynamic_state2_patch_control_points
        }
        PhysicalDeviceExtendedDynamicState3FeaturesEXT {
            extended_dynamic_state3_tessellation_domain_origin extended_dynamic_state3_depth_clamp_enable
            extended_dynamic_state3_polygon_mode extended_dynamic_state3_rasterization_samples
            extended_dynamic_state3_sample_mask extended_dynamic_state3_alpha_to_coverage_enable
            extended_dynamic_state3_alpha_to_one_enable extended_dynamic_state3_logic_op_enable
            extended_dynamic_state3_color_blend_enable extended_dynamic_state3_color_blend_equation
            extended_dynamic_state3_color_write_mask extended_dynamic_state3_rasterization_stream
            extended_dynamic_state3_depth_clip_enable extended_dynamic_state3_sample_locations_enable
            extended_dynamic_state3_provoking_vertex_mode extended_dynamic_state3_line_rasterization_mode
            extended_dynamic_state3_line_stipple_enable
            extended_dynamic_state3_depth_clip_negative_one_to_one
            !extended_dynamic_state3_conservative_rasterization_mode
            !extended_dynamic_state3_extra_primitive_overestimation_size
            !extended_dynamic_state3_color_blend_advanced !extended_dynamic_state3_viewport_w_scaling_enable
            !extended_dynamic_state3_viewport_swizzle !extended_dynamic_state3_coverage_to_color_enable
            !extended_dynamic_state3_coverage_to_color_location
            !extended_dynamic_state3_coverage_modulation_mode
            !extended_dynamic_state3_coverage_modulation_table_enable
            !extended_dynamic_state3_coverage_modulation_table
            !extended_dynamic_state3_coverage_reduction_mode
            !extended_dynamic_state3_representative_fragment_test_enable
            !extended_dynamic_state3_shading_rate_image_enable
        }
        PhysicalDeviceVertexInputDynamicStateFeaturesEXT { vertex_input_dynamic_state }
        PhysicalDeviceColorWriteEnableFeaturesEXT { color_write_enable }
        PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT { graphics_pipeline_library }
        PhysicalDeviceShaderObjectFeaturesEXT { shader_object }
        PhysicalDeviceShaderModuleIdentifierFeaturesEXT { shader_module_identifier }
        PhysicalDeviceMultiDrawFeaturesEXT { multi_draw }
        PhysicalDevicePipelineBinaryFeaturesKHR { pipeline_binaries }

        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR { fragment_shader_barycentric }
        PhysicalDeviceFragmentShaderInterlockFeaturesEXT {
            fragment_shader_sample_interlock fragment_shader_pixel_interlock
            !fragment_shader_shading_rate_interlock
        }
        PhysicalDeviceDepthBiasControlFeaturesEXT {
            depth_bias_control least_representable_value_force_unorm_representation float_representation
            depth_bias_exact
        }
        PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT { attachment_feedback_loop_layout }
        PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT { attachment_feedback_loop_dynamic_state }
        PhysicalDeviceDescriptorBufferFeaturesEXT {
            descriptor_buffer descriptor_buffer_image_layout_ignored descriptor_buffer_push_descriptors
            !descriptor_buffer_capture_replay
        }
        PhysicalDeviceExtendedDynamicStateFeaturesEXT { extended_dynamic_state }

        PhysicalDeviceMutableDescriptorTypeFeaturesEXT { mutable_descriptor_type }
        PhysicalDeviceNonSeamlessCubeMapFeaturesEXT { non_seamless_cube_map }
        PhysicalDevicePipelineExecutablePropertiesFeaturesKHR { pipeline_executable_info }
        PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT {
            primitive_topology_list_restart primitive_topology_patch_list_restart
        }
        PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT {
            primitives_generated_query primitives_generated_query_with_rasterizer_discard
            primitives_generated_query_with_non_zero_streams
        }
        PhysicalDeviceProvokingVertexFeaturesEXT {
            provoking_vertex_last transform_feedback_preserves_provoking_vertex
        }
        PhysicalDeviceRobustness2FeaturesEXT {
            robust_buffer_access2 robust_image_access2 null_descriptor
        }
        PhysicalDeviceShaderAtomicFloatFeaturesEXT {
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add
            shader_buffer_float64_atomics shader_buffer_float64_atomic_add
            shader_shared_float32_atomics shader_shared_float32_atomic_add
            shader_shared_float64_atomics shader_shared_float64_atomic_add
            shader_image_float32_atomics shader_image_float32_atomic_add
            !sparse_image_float32_atomics !sparse_image_float32_atomic_add
        }
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT {
            shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
            shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
            shader_image_float32_atomic_min_max !sparse_image_float32_atomic_min_max
            !shader_buffer_float16_atomics !shader_buffer_float16_atomic_add
            !shader_buffer_float16_atomic_min_max !shader_shared_float16_atomics
            !shader_shared_float16_atomic_add !shader_shared_float16_atomic_min_max
        }
        PhysicalDeviceMaintenance8FeaturesKHR { maintenance8 }
        PhysicalDeviceMaintenance9FeaturesKHR { maintenance9 }
        PhysicalDeviceShaderClockFeaturesKHR { shader_subgroup_clock shader_device_clock }
        PhysicalDeviceShaderFmaFeaturesKHR { shader_fma_float16 shader_fma_float32 shader_fma_float64 }
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT {
            shader_image_int64_atomics !sparse_image_int64_atomics
        }
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR { shader_maximal_reconvergence }
        PhysicalDeviceShaderQuadControlFeaturesKHR { shader_quad_control }
        PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR { shader_relaxed_extended_instruction }
        PhysicalDeviceShaderReplicatedCompositesFeaturesEXT { shader_replicated_composites }
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR {
            shader_subgroup_uniform_control_flow
        }
        PhysicalDeviceShaderUntypedPointersFeaturesKHR { shader_untyped_pointers }
        PhysicalDeviceTexelBufferAlignmentFeaturesEXT { texel_buffer_alignment }
        PhysicalDeviceTransformFeedbackFeaturesEXT { transform_feedback geometry_streams }
        PhysicalDeviceUnifiedImageLayoutsFeaturesKHR { unified_image_layouts !unified_image_layouts_video }
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
            workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
            workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
        }
        PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT { ycbcr2plane444_formats }
        PhysicalDeviceYcbcrImageArraysFeaturesEXT { ycbcr_image_arrays }
        PhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT { zero_initialize_device_memory }
    }
    PhysicalDeviceVulkan11Features [] {
        PhysicalDevice16BitStorageFeatures {
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access
            storage_push_constant16 storage_input_output16
        }
        PhysicalDeviceMultiviewFeatures {
            multiview multiview_geometry_shader multiview_tessellation_shader
        }
        PhysicalDeviceVariablePointersFeatures {
            variable_pointers_storage_buffer variable_pointers
        }
        PhysicalDeviceProtectedMemoryFeatures { !protected_memory }
        PhysicalDeviceSamplerYcbcrConversionFeatures { sampler_ycbcr_conversion }
        PhysicalDeviceShaderDrawParametersFeatures { shader_draw_parameters }
    }
    PhysicalDeviceVulkan12Features [
        sampler_mirror_clamp_to_edge draw_indirect_count descriptor_indexing sampler_filter_minmax
        shader_output_viewport_index shader_output_layer subgroup_broadcast_dynamic_id
    ] {
        PhysicalDevice8BitStorageFeatures {
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        }
        PhysicalDeviceShaderAtomicInt64Features {
            shader_buffer_int64_atomics shader_shared_int64_atomics
        }
        PhysicalDeviceShaderFloat16Int8Features { shader_float16 shader_int8 }
        PhysicalDeviceDescriptorIndexingFeatures {
            shader_input_attachment_array_dynamic_indexing
            shader_uniform_texel_buffer_array_dynamic_indexing
            shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_buffer_array_non_uniform_indexing
            shader_sampled_image_array_non_uniform_indexing
            shader_storage_buffer_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing
            shader_input_attachment_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_buffer_update_after_bind
            descriptor_binding_sampled_image_update_after_bind
            descriptor_binding_storage_image_update_after_bind
            descriptor_binding_storage_buffer_update_after_bind
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind
            descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound
            descriptor_binding_variable_descriptor_count runtime_descriptor_array
        }
        PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout }
        PhysicalDeviceImagelessFramebufferFeatures { imageless_framebuffer }
        PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout }
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures { separate_depth_stencil_layouts }
        PhysicalDeviceHostQueryResetFeatures { host_query_reset }
        PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore }
        PhysicalDeviceBufferDeviceAddressFeatures {
            buffer_device_address !buffer_device_address_capture_replay
            !buffer_device_address_multi_device
        }
        PhysicalDeviceVulkanMemoryModelFeatures {
            vulkan_memory_model vulkan_memory_model_device_scope
            vulkan_memory_model_availability_visibility_chains
        }
    }
    PhysicalDeviceVulkan13Features [] {
        PhysicalDeviceImageRobustnessFeatures { robust_image_access }
        PhysicalDeviceInlineUniformBlockFeatures {
            inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind
        }
        PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control }
        PhysicalDevicePrivateDataFeatures { private_data }
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures { shader_demote_to_helper_invocation }
        PhysicalDeviceShaderTerminateInvocationFeatures { shader_terminate_invocation }
        PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
        PhysicalDeviceSynchronization2Features { synchronization2 }
        PhysicalDeviceTextureCompressionASTCHDRFeatures { !texture_compression_astc_hdr }
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures {
            shader_zero_initialize_workgroup_memory
        }
        PhysicalDeviceDynamicRenderingFeatures { dynamic_rendering }
        PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
        PhysicalDeviceMaintenance4Features { maintenance4 }
    }
    PhysicalDeviceVulkan14Features [push_descriptor] {
        PhysicalDeviceGlobalPriorityQueryFeaturesKHR { global_priority_query }
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR {
            shader_subgroup_rotate shader_subgroup_rotate_clustered
        }
        PhysicalDeviceShaderFloatControls2FeaturesKHR { shader_float_controls2 }
        PhysicalDeviceShaderExpectAssumeFeaturesKHR { shader_expect_assume }
        PhysicalDeviceLineRasterizationFeaturesKHR {
            rectangular_lines bresenham_lines !smooth_lines !stippled_rectangular_lines
            !stippled_bresenham_lines !stippled_smooth_lines
        }
        PhysicalDeviceVertexAttributeDivisorFeaturesKHR {
            vertex_attribute_instance_rate_divisor vertex_attribute_instance_rate_zero_divisor
        }
        PhysicalDeviceIndexTypeUint8FeaturesKHR { index_type_uint8 }
        PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR { dynamic_rendering_local_read }
        PhysicalDeviceMaintenance5FeaturesKHR { maintenance5 }
        PhysicalDeviceMaintenance6FeaturesKHR { maintenance6 }
        PhysicalDevicePipelineProtectedAccessFeaturesEXT { !pipeline_protected_access }
        PhysicalDevicePipelineRobustnessFeaturesEXT { pipeline_robustness }
        PhysicalDeviceHostImageCopyFeaturesEXT { host_image_copy }
    }
}
