//! The properties that came with Vulkan 1.4.

use super::PhysicalDevice;
use super::limits::MAX_PUSH_DESCRIPTORS;
use super::properties::report;
use crate::digest::digest;
use crate::ffi::{Wanted, newer as vk};
use crate::format::MAX_PLANES;

/// Layouts mean nothing, so the host can copy in any that an image's contents survive.
const HOST_COPY_LAYOUTS: [vk::ImageLayout; 17] = {
    use vk::ImageLayout as Layout;
    [
        Layout::GENERAL,
        Layout::COLOR_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        Layout::SHADER_READ_ONLY_OPTIMAL,
        Layout::TRANSFER_SRC_OPTIMAL,
        Layout::TRANSFER_DST_OPTIMAL,
        Layout::PREINITIALIZED,
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        Layout::DEPTH_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_READ_ONLY_OPTIMAL,
        Layout::STENCIL_ATTACHMENT_OPTIMAL,
        Layout::STENCIL_READ_ONLY_OPTIMAL,
        Layout::READ_ONLY_OPTIMAL,
        Layout::ATTACHMENT_OPTIMAL,
        Layout::RENDERING_LOCAL_READ_KHR,
    ]
};

/// Fills a structure that has the application's arrays for layouts, and then those.
macro_rules! report_with_layouts {
    ($wanted:ident, $structure:ident, $values:expr) => {
        if let Some(part) = $wanted.part::<vk::$structure>() {
            **part = vk::$structure {
                p_next: part.p_next,
                copy_src_layout_count: part.copy_src_layout_count,
                p_copy_src_layouts: part.p_copy_src_layouts,
                copy_dst_layout_count: part.copy_dst_layout_count,
                p_copy_dst_layouts: part.p_copy_dst_layouts,
                ..$values
            };
            for list in part.layouts() {
                // There is no way to say that a list is incomplete.
                let _ = list.fill(HOST_COPY_LAYOUTS);
            }
        }
    };
}

pub fn fill(physical: &PhysicalDevice, wanted: &mut Wanted<vk::PhysicalDeviceProperties2>) {
    let all = properties(physical);
    report_with_layouts!(wanted, PhysicalDeviceVulkan14Properties, all);
    let host_copies = vk::PhysicalDeviceHostImageCopyPropertiesEXT {
        optimal_tiling_layout_uuid: all.optimal_tiling_layout_uuid,
        identical_memory_type_requirements: all.identical_memory_type_requirements,
        ..Default::default()
    };
    report_with_layouts!(wanted, PhysicalDeviceHostImageCopyPropertiesEXT, host_copies);
    report!(wanted, parts of all, {
        PhysicalDeviceLineRasterizationPropertiesKHR { line_sub_pixel_precision_bits }
        PhysicalDeviceVertexAttributeDivisorPropertiesEXT { max_vertex_attrib_divisor }
        PhysicalDeviceVertexAttributeDivisorPropertiesKHR {
            max_vertex_attrib_divisor supports_non_zero_first_instance
        }
        PhysicalDevicePushDescriptorPropertiesKHR { max_push_descriptors }
        PhysicalDeviceMaintenance5PropertiesKHR {
            early_fragment_multisample_coverage_after_sample_counting
            early_fragment_sample_mask_test_before_sample_counting depth_stencil_swizzle_one_support
            polygon_mode_point_size non_strict_single_pixel_wide_lines_use_parallelogram
            non_strict_wide_lines_use_parallelogram
        }
        PhysicalDeviceMaintenance6PropertiesKHR {
            block_texel_view_compatible_multiple_layers max_combined_image_sampler_descriptor_count
            fragment_shading_rate_clamp_combiner_inputs
        }
        PhysicalDevicePipelineRobustnessPropertiesEXT {
            default_robustness_storage_buffers default_robustness_uniform_buffers
            default_robustness_vertex_inputs default_robustness_images
        }
    });
}

fn properties(physical: &PhysicalDevice) -> vk::PhysicalDeviceVulkan14Properties {
    let unchecked = vk::PipelineRobustnessBufferBehaviorEXT::DISABLED;
    vk::PhysicalDeviceVulkan14Properties {
        line_sub_pixel_precision_bits: 4,
        max_vertex_attrib_divisor: u32::MAX,
        supports_non_zero_first_instance: vk::TRUE,
        max_push_descriptors: MAX_PUSH_DESCRIPTORS,
        dynamic_rendering_local_read_depth_stencil_attachments: vk::TRUE,
        dynamic_rendering_local_read_multisampled_attachments: vk::TRUE,
        early_fragment_multisample_coverage_after_sample_counting: vk::TRUE,
        early_fragment_sample_mask_test_before_sample_counting: vk::TRUE,
        depth_stencil_swizzle_one_support: vk::TRUE,
        polygon_mode_point_size: vk::TRUE,
        non_strict_single_pixel_wide_lines_use_parallelogram: vk::TRUE,
        non_strict_wide_lines_use_parallelogram: vk::TRUE,
        max_combined_image_sampler_descriptor_count: MAX_PLANES,
        fragment_shading_rate_clamp_combiner_inputs: physical.chip.target.has_shading_rates.into(),
        default_robustness_storage_buffers: unchecked,
        default_robustness_uniform_buffers: unchecked,
        default_robustness_vertex_inputs: unchecked,
        default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2,
        optimal_tiling_layout_uuid: digest(&(physical.cache_uuid, "tiling")).to_le_bytes(),
        // The host cannot reach video memory.
        identical_memory_type_requirements: physical.chip.host_bytes.is_none().into(),
        ..Default::default()
    }
}
