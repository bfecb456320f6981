//! The device's extensions.

use std::ffi::CStr;

use ash::{amd, ext, google, khr, vk};

use crate::Result;
use crate::ffi::{List, c_string};

pub struct Extension {
    pub name: &'static CStr,
    pub version: u32,
    /// The functions of a device that it adds, separated by spaces.
    pub functions: &'static str,
}

macro_rules! extension {
    ($vendor:ident::$name:ident $(: $($function:ident)*)?) => {
        Extension {
            name: $vendor::$name::NAME,
            version: $vendor::$name::SPEC_VERSION,
            functions: concat!($($(stringify!($function), " "),*)?),
        }
    };
}
pub(crate) use extension;

/// The first version of one that is newer than `ash`'s headers, and has no functions.
const fn newer(name: &'static CStr) -> Extension {
    Extension { name, version: 1, functions: "" }
}

impl Extension {
    pub fn enumerate(
        all: impl Iterator<Item = &'static Self>,
        layer: &str,
        list: List<vk::ExtensionProperties>,
    ) -> Result {
        if !layer.is_empty() {
            return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
        }
        list.fill(all.map(|extension| vk::ExtensionProperties {
            extension_name: c_string(&extension.name.to_string_lossy()),
            spec_version: extension.version,
        }))
    }

    pub fn is_dynamic_state(&self) -> bool {
        [
            ext::extended_dynamic_state::NAME,
            ext::extended_dynamic_state2::NAME,
            ext::extended_dynamic_state3::NAME,
            ext::vertex_input_dynamic_state::NAME,
        ]
        .contains(&self.name)
    }

    pub fn select(
        all: impl Iterator<Item = &'static Self> + Clone,
        names: &[&str],
    ) -> Result<Vec<&'static Self>> {
        let find = |name: &&str| all.clone().find(|e| e.name.to_bytes() == name.as_bytes());
        names.iter().map(|name| find(name).ok_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT)).collect()
    }
}

pub const DEVICE_EXTENSIONS: &[Extension] = &[
    extension!(amd::shader_core_properties),
    extension!(amd::shader_image_load_store_lod),
    extension!(amd::shader_trinary_minmax),
    extension!(amd::texture_gather_bias_lod),
    extension!(ext::border_color_swizzle),
    extension!(ext::calibrated_timestamps: vkGetCalibratedTimestampsEXT),
    extension!(ext::conditional_rendering: vkCmdBeginConditionalRenderingEXT
        vkCmdEndConditionalRenderingEXT),
    extension!(ext::custom_border_color),
    extension!(ext::depth_clip_control),
    extension!(ext::depth_clip_enable),
    extension!(ext::descriptor_buffer: vkGetDescriptorSetLayoutSizeEXT
        vkGetDescriptorSetLayoutBindingOffsetEXT vkGetDescriptorEXT vkCmdBindDescriptorBuffersEXT
        vkCmdSetDescriptorBufferOffsetsEXT vkCmdBindDescriptorBufferEmbeddedSamplersEXT
        vkGetBufferOpaqueCaptureDescriptorDataEXT vkGetImageOpaqueCaptureDescriptorDataEXT
        vkGetImageViewOpaqueCaptureDescriptorDataEXT vkGetSamplerOpaqueCaptureDescriptorDataEXT
        vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT),
    extension!(ext::global_priority),
    extension!(ext::global_priority_query),
    extension!(ext::index_type_uint8),
    extension!(ext::line_rasterization: vkCmdSetLineStippleEXT),
    extension!(ext::load_store_op_none),
    extension!(ext::mutable_descriptor_type),
    extension!(ext::non_seamless_cube_map),
    extension!(ext::primitive_topology_list_restart),
    extension!(ext::primitives_generated_query),
    extension!(ext::provoking_vertex),
    extension!(ext::robustness2),
    extension!(ext::shader_atomic_float),
    extension!(ext::shader_atomic_float2),
    extension!(ext::shader_image_atomic_int64),
    newer(c"VK_EXT_shader_replicated_composites"),
    extension!(ext::shader_stencil_export),
    extension!(ext::shader_subgroup_ballot),
    extension!(ext::shader_subgroup_vote),
    extension!(ext::transform_feedback: vkCmdBindTransformFeedbackBuffersEXT
        vkCmdBeginTransformFeedbackEXT vkCmdEndTransformFeedbackEXT vkCmdBeginQueryIndexedEXT
        vkCmdEndQueryIndexedEXT vkCmdDrawIndirectByteCountEXT),
    extension!(ext::vertex_attribute_divisor),
    extension!(ext::ycbcr_image_arrays),
    newer(c"VK_EXT_zero_initialize_device_memory"),
    extension!(google::decorate_string),
    extension!(google::hlsl_functionality1),
    extension!(khr::calibrated_timestamps: vkGetCalibratedTimestampsKHR),
    newer(c"VK_KHR_compute_shader_derivatives"),
    extension!(khr::external_fence_fd: vkImportFenceFdKHR vkGetFenceFdKHR),
    extension!(khr::external_memory_fd: vkGetMemoryFdKHR vkGetMemoryFdPropertiesKHR),
    extension!(khr::external_semaphore_fd: vkImportSemaphoreFdKHR vkGetSemaphoreFdKHR),
    extension!(khr::incremental_present),
    newer(c"VK_KHR_maintenance8"),
    newer(c"VK_KHR_maintenance9"),
    extension!(khr::pipeline_executable_properties: vkGetPipelineExecutablePropertiesKHR
        vkGetPipelineExecutableStatisticsKHR vkGetPipelineExecutableInternalRepresentationsKHR),
    // Its structures are those of the EXT.
    newer(c"VK_KHR_robustness2"),
    extension!(khr::shader_clock),
    newer(c"VK_KHR_shader_fma"),
    extension!(khr::shader_maximal_reconvergence),
    extension!(khr::shader_quad_control),
    newer(c"VK_KHR_shader_relaxed_extended_instruction"),
    extension!(khr::shader_subgroup_uniform_control_flow),
    newer(c"VK_KHR_shader_untyped_pointers"),
    extension!(khr::swapchain: vkCreateSwapchainKHR vkDestroySwapchainKHR vkGetSwapchainImagesKHR
        vkAcquireNextImageKHR vkAcquireNextImage2KHR vkQueuePresentKHR
        vkGetDeviceGroupPresentCapabilitiesKHR vkGetDeviceGroupSurfacePresentModesKHR),
    extension!(khr::swapchain_mutable_format),
    newer(c"VK_KHR_unified_image_layouts"),
    extension!(khr::workgroup_memory_explicit_layout),
    // Graphics state, and shaders apart from it.
    extension!(ext::attachment_feedback_loop_layout),
    extension!(ext::attachment_feedback_loop_dynamic_state: vkCmdSetAttachmentFeedbackLoopEnableEXT),
    extension!(ext::color_write_enable: vkCmdSetColorWriteEnableEXT),
    extension!(ext::depth_bias_control: vkCmdSetDepthBias2EXT),
    extension!(ext::extended_dynamic_state2: vkCmdSetPatchControlPointsEXT vkCmdSetLogicOpEXT
        vkCmdSetRasterizerDiscardEnableEXT vkCmdSetDepthBiasEnableEXT vkCmdSetPrimitiveRestartEnableEXT),
    extension!(ext::extended_dynamic_state3: vkCmdSetTessellationDomainOriginEXT
        vkCmdSetDepthClampEnableEXT vkCmdSetPolygonModeEXT vkCmdSetRasterizationSamplesEXT
        vkCmdSetSampleMaskEXT vkCmdSetAlphaToCoverageEnableEXT vkCmdSetAlphaToOneEnableEXT
        vkCmdSetLogicOpEnableEXT vkCmdSetColorBlendEnableEXT vkCmdSetColorBlendEquationEXT
        vkCmdSetColorWriteMaskEXT vkCmdSetRasterizationStreamEXT vkCmdSetDepthClipEnableEXT
        vkCmdSetSampleLocationsEnableEXT vkCmdSetProvokingVertexModeEXT vkCmdSetLineRasterizationModeEXT
        vkCmdSetLineStippleEnableEXT vkCmdSetDepthClipNegativeOneToOneEXT
        vkCmdSetColorBlendAdvancedEXT vkCmdSetConservativeRasterizationModeEXT
        vkCmdSetExtraPrimitiveOverestimationSizeEXT vkCmdSetCoverageModulationModeNV
        vkCmdSetCoverageModulationTableEnableNV vkCmdSetCoverageModulationTableNV
        vkCmdSetCoverageReductionModeNV vkCmdSetCoverageToColorEnableNV vkCmdSetCoverageToColorLocationNV
        vkCmdSetRepresentativeFragmentTestEnableNV vkCmdSetShadingRateImageEnableNV
        vkCmdSetViewportSwizzleNV vkCmdSetViewportWScalingEnableNV),
    extension!(ext::depth_range_unrestricted),
    extension!(ext::fragment_shader_interlock),
    extension!(ext::graphics_pipeline_library),
    extension!(ext::post_depth_coverage),
    extension!(khr::fragment_shader_barycentric),
    extension!(khr::fragment_shading_rate: vkCmdSetFragmentShadingRateKHR),
    extension!(ext::multi_draw: vkCmdDrawMultiEXT vkCmdDrawMultiIndexedEXT),
    extension!(ext::sample_locations: vkCmdSetSampleLocationsEXT),
    extension!(ext::shader_module_identifier: vkGetShaderModuleIdentifierEXT
        vkGetShaderModuleCreateInfoIdentifierEXT),
    extension!(ext::shader_object: vkCreateShadersEXT vkDestroyShaderEXT vkGetShaderBinaryDataEXT
        vkCmdBindShadersEXT),
    extension!(ext::vertex_input_dynamic_state: vkCmdSetVertexInputEXT),
    Extension {
        functions: "vkCreatePipelineBinariesKHR vkDestroyPipelineBinaryKHR vkGetPipelineKeyKHR \
            vkGetPipelineBinaryDataKHR vkReleaseCapturedPipelineDataKHR",
        ..newer(c"VK_KHR_pipeline_binary")
    },
    extension!(khr::pipeline_library),
    // Meshes, rays and matrices.
    extension!(ext::mesh_shader: vkCmdDrawMeshTasksEXT vkCmdDrawMeshTasksIndirectEXT
        vkCmdDrawMeshTasksIndirectCountEXT),
    extension!(khr::acceleration_structure: vkCreateAccelerationStructureKHR
        vkDestroyAccelerationStructureKHR vkGetAccelerationStructureDeviceAddressKHR
        vkGetAccelerationStructureBuildSizesKHR vkGetDeviceAccelerationStructureCompatibilityKHR
        vkCmdBuildAccelerationStructuresKHR vkCmdBuildAccelerationStructuresIndirectKHR
        vkCmdCopyAccelerationStructureKHR vkCmdCopyAccelerationStructureToMemoryKHR
        vkCmdCopyMemoryToAccelerationStructureKHR vkCmdWriteAccelerationStructuresPropertiesKHR
        vkBuildAccelerationStructuresKHR vkCopyAccelerationStructureKHR
        vkCopyAccelerationStructureToMemoryKHR vkCopyMemoryToAccelerationStructureKHR
        vkWriteAccelerationStructuresPropertiesKHR),
    extension!(khr::deferred_host_operations: vkCreateDeferredOperationKHR vkDestroyDeferredOperationKHR
        vkGetDeferredOperationMaxConcurrencyKHR vkGetDeferredOperationResultKHR vkDeferredOperationJoinKHR),
    extension!(khr::ray_query),
    extension!(khr::ray_tracing_pipeline: vkCreateRayTracingPipelinesKHR vkCmdTraceRaysKHR
        vkCmdTraceRaysIndirectKHR vkGetRayTracingShaderGroupHandlesKHR
        vkGetRayTracingCaptureReplayShaderGroupHandlesKHR vkGetRayTracingShaderGroupStackSizeKHR
        vkCmdSetRayTracingPipelineStackSizeKHR),
    extension!(khr::ray_tracing_maintenance1: vkCmdTraceRaysIndirect2KHR),
    extension!(khr::ray_tracing_position_fetch),
    extension!(ext::pipeline_library_group_handles),
    extension!(khr::cooperative_matrix),
    newer(crate::ffi::newer::SHADER_BFLOAT16_NAME),
    newer(crate::ffi::newer::SHADER_FLOAT8_NAME),
    // Part of Vulkan 1.1.
    extension!(khr::_16bit_storage),
    extension!(khr::bind_memory2: vkBindBufferMemory2KHR vkBindImageMemory2KHR),
    extension!(khr::dedicated_allocation),
    extension!(khr::descriptor_update_template: vkCreateDescriptorUpdateTemplateKHR
        vkDestroyDescriptorUpdateTemplateKHR vkUpdateDescriptorSetWithTemplateKHR),
    extension!(khr::device_group: vkGetDeviceGroupPeerMemoryFeaturesKHR vkCmdSetDeviceMaskKHR
        vkCmdDispatchBaseKHR),
    extension!(khr::external_fence),
    extension!(khr::external_memory),
    extension!(khr::external_semaphore),
    extension!(khr::get_memory_requirements2: vkGetBufferMemoryRequirements2KHR
        vkGetImageMemoryRequirements2KHR vkGetImageSparseMemoryRequirements2KHR),
    extension!(khr::maintenance1: vkTrimCommandPoolKHR),
    extension!(khr::maintenance2),
    extension!(khr::maintenance3: vkGetDescriptorSetLayoutSupportKHR),
    extension!(khr::multiview),
    extension!(khr::relaxed_block_layout),
    extension!(khr::sampler_ycbcr_conversion: vkCreateSamplerYcbcrConversionKHR
        vkDestroySamplerYcbcrConversionKHR),
    extension!(khr::shader_draw_parameters),
    extension!(khr::storage_buffer_storage_class),
    extension!(khr::variable_pointers),
    // Part of Vulkan 1.2.
    extension!(ext::descriptor_indexing),
    extension!(ext::host_query_reset: vkResetQueryPoolEXT),
    extension!(ext::sampler_filter_minmax),
    extension!(ext::scalar_block_layout),
    extension!(ext::separate_stencil_usage),
    extension!(ext::shader_viewport_index_layer),
    extension!(khr::_8bit_storage),
    extension!(khr::buffer_device_address: vkGetBufferDeviceAddressKHR
        vkGetBufferOpaqueCaptureAddressKHR vkGetDeviceMemoryOpaqueCaptureAddressKHR),
    extension!(khr::create_renderpass2: vkCreateRenderPass2KHR vkCmdBeginRenderPass2KHR
        vkCmdNextSubpass2KHR vkCmdEndRenderPass2KHR),
    extension!(khr::depth_stencil_resolve),
    extension!(khr::draw_indirect_count: vkCmdDrawIndirectCountKHR vkCmdDrawIndexedIndirectCountKHR),
    extension!(khr::driver_properties),
    extension!(khr::image_format_list),
    extension!(khr::imageless_framebuffer),
    extension!(khr::sampler_mirror_clamp_to_edge),
    extension!(khr::separate_depth_stencil_layouts),
    extension!(khr::shader_atomic_int64),
    extension!(khr::shader_float16_int8),
    extension!(khr::shader_float_controls),
    extension!(khr::shader_subgroup_extended_types),
    extension!(khr::spirv_1_4),
    extension!(khr::timeline_semaphore: vkGetSemaphoreCounterValueKHR vkWaitSemaphoresKHR
        vkSignalSemaphoreKHR),
    extension!(khr::uniform_buffer_standard_layout),
    extension!(khr::vulkan_memory_model),
    // Part of Vulkan 1.3.
    extension!(ext::_4444_formats),
    extension!(ext::extended_dynamic_state: vkCmdSetCullModeEXT vkCmdSetFrontFaceEXT
        vkCmdSetPrimitiveTopologyEXT vkCmdSetViewportWithCountEXT vkCmdSetScissorWithCountEXT
        vkCmdBindVertexBuffers2EXT vkCmdSetDepthTestEnableEXT vkCmdSetDepthWriteEnableEXT
        vkCmdSetDepthCompareOpEXT vkCmdSetDepthBoundsTestEnableEXT vkCmdSetStencilTestEnableEXT
        vkCmdSetStencilOpEXT),
    extension!(ext::image_robustness),
    extension!(ext::tooling_info),
    extension!(ext::inline_uniform_block),
    extension!(ext::pipeline_creation_cache_control),
    extension!(ext::pipeline_creation_feedback),
    extension!(ext::private_data: vkCreatePrivateDataSlotEXT vkDestroyPrivateDataSlotEXT
        vkSetPrivateDataEXT vkGetPrivateDataEXT),
    extension!(ext::shader_demote_to_helper_invocation),
    extension!(ext::subgroup_size_control),
    extension!(ext::texel_buffer_alignment),
    extension!(ext::ycbcr_2plane_444_formats),
    extension!(khr::copy_commands2: vkCmdCopyBuffer2KHR vkCmdCopyImage2KHR vkCmdBlitImage2KHR
        vkCmdCopyBufferToImage2KHR vkCmdCopyImageToBuffer2KHR vkCmdResolveImage2KHR),
    extension!(khr::dynamic_rendering: vkCmdBeginRenderingKHR vkCmdEndRenderingKHR),
    extension!(khr::format_feature_flags2),
    extension!(khr::maintenance4: vkGetDeviceBufferMemoryRequirementsKHR
        vkGetDeviceImageMemoryRequirementsKHR vkGetDeviceImageSparseMemoryRequirementsKHR),
    extension!(khr::shader_integer_dot_product),
    extension!(khr::shader_non_semantic_info),
    extension!(khr::shader_terminate_invocation),
    extension!(khr::synchronization2: vkCmdSetEvent2KHR vkCmdResetEvent2KHR vkCmdWaitEvents2KHR
        vkCmdPipelineBarrier2KHR vkCmdWriteTimestamp2KHR vkQueueSubmit2KHR),
    extension!(khr::zero_initialize_workgroup_memory),
    // Part of Vulkan 1.4.
    extension!(ext::host_image_copy: vkCopyMemoryToImageEXT vkCopyImageToMemoryEXT
        vkCopyImageToImageEXT vkTransitionImageLayoutEXT vkGetImageSubresourceLayout2EXT),
    extension!(ext::pipeline_robustness),
    extension!(khr::dynamic_rendering_local_read: vkCmdSetRenderingAttachmentLocationsKHR
        vkCmdSetRenderingInputAttachmentIndicesKHR),
    extension!(khr::global_priority),
    extension!(khr::index_type_uint8),
    extension!(khr::line_rasterization: vkCmdSetLineStippleKHR),
    extension!(khr::load_store_op_none),
    extension!(khr::maintenance5: vkCmdBindIndexBuffer2KHR vkGetRenderingAreaGranularityKHR
        vkGetDeviceImageSubresourceLayoutKHR vkGetImageSubresourceLayout2KHR),
    extension!(khr::maintenance6: vkCmdBindDescriptorSets2KHR vkCmdPushConstants2KHR
        vkCmdPushDescriptorSet2KHR vkCmdPushDescriptorSetWithTemplate2KHR
        vkCmdSetDescriptorBufferOffsets2EXT vkCmdBindDescriptorBufferEmbeddedSamplers2EXT),
    extension!(khr::map_memory2: vkMapMemory2KHR vkUnmapMemory2KHR),
    extension!(khr::push_descriptor: vkCmdPushDescriptorSetKHR vkCmdPushDescriptorSetWithTemplateKHR),
    extension!(khr::shader_expect_assume),
    extension!(khr::shader_float_controls2),
    extension!(khr::shader_subgroup_rotate),
    extension!(khr::vertex_attribute_divisor),
];
