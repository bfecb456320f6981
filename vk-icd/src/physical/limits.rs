//! The limits, by name for the rest of the driver and as Vulkan 1.0 reports them.

use ash::vk;
pub use spirv_compile::MAX_COLOR_TARGETS;

use crate::gpu::Chip;

/// A buffer descriptor counts bytes in 32 bits, and ranges are rounded up to dwords.
pub const MAX_ALLOCATION_BYTES: u64 = u32::MAX as u64 & !3;
pub const BUFFER_OFFSET_ALIGNMENT: u64 = 4;

pub const MAX_SETS: usize = 32;
/// In a set, whose offsets must fit 31 bits; and so of each type in a pipeline.
pub const MAX_DESCRIPTORS: u32 = 1 << 23;
/// Half are uniform buffers and half storage buffers.
pub const MAX_DYNAMIC_BUFFERS: u32 = 32;
pub const MAX_PUSH_DESCRIPTORS: u32 = 32;
pub const MAX_PUSH_CONSTANT_BYTES: usize = 256;
pub const MAX_INLINE_BLOCKS: u32 = 64;
pub const MAX_INLINE_BLOCK_BYTES: u32 = 4096;

pub const MAX_WORKGROUP_SIZE: u32 = 1024;
pub const MAX_VERTEX_BUFFERS: usize = 32;
pub const MAX_TESSELLATION_LEVEL: u32 = 64;
/// There are as many vertex streams.
pub const MAX_FEEDBACK_BUFFERS: usize = 4;
pub const MAX_VIEWPORTS: usize = 16;
pub const MAX_SAMPLES: usize = 8;
/// The chip takes a lone sample at the pixel's centre.
pub const MOVABLE_SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(0b1110);
/// A sampler's descriptor has 12 bits for the index of one.
pub const MAX_BORDER_COLORS: usize = 1 << 12;
pub const MAX_VIEWS: u32 = 8;
pub const MAX_IMAGE_EDGE: u32 = 16384;
pub const MAX_LAYERS: u32 = 2048;
/// 1, 2, 4 and 8.
pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(0b1111);
/// The largest point or line, and the steps of their sizes: half of one is a 12.4 number.
pub const MAX_POINT_SIZE: f32 = 8191.875;
pub const POINT_SIZE_STEP: f32 = 0.125;
/// Screen coordinates are 16.8 numbers.
pub const MAX_SCREEN_COORDINATE: f32 = 32767.0;

pub(super) fn limits(chip: &Chip) -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_IMAGE_EDGE,
        max_image_dimension2_d: MAX_IMAGE_EDGE,
        max_image_dimension3_d: MAX_LAYERS,
        max_image_dimension_cube: MAX_IMAGE_EDGE,
        max_image_array_layers: MAX_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: MAX_ALLOCATION_BYTES as u32,
        max_storage_buffer_range: MAX_ALLOCATION_BYTES as u32,
        max_push_constants_size: MAX_PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: 4096,
        max_sampler_allocation_count: 64 * 1024,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MAX_SETS as u32,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_input_attachments: MAX_DESCRIPTORS,
        max_per_stage_resources: MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_input_attachments: MAX_DESCRIPTORS,
        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: MAX_VERTEX_BUFFERS as u32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: MAX_COLOR_TARGETS as u32,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: MAX_DESCRIPTORS,
        max_compute_shared_memory_size: chip.target.lds_bytes_per_cu,
        max_compute_work_group_count: [65535; 3],
        max_compute_work_group_invocations: MAX_WORKGROUP_SIZE,
        max_compute_work_group_size: [MAX_WORKGROUP_SIZE; 3],
        sub_pixel_precision_bits: 8,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 16.0,
        max_viewports: MAX_VIEWPORTS as u32,
        max_viewport_dimensions: [MAX_IMAGE_EDGE; 2],
        viewport_bounds_range: [-MAX_SCREEN_COORDINATE - 1.0, MAX_SCREEN_COORDINATE],
        viewport_sub_pixel_bits: 8,
        min_memory_map_alignment: 4096,
        min_texel_buffer_offset_alignment: BUFFER_OFFSET_ALIGNMENT,
        min_uniform_buffer_offset_alignment: BUFFER_OFFSET_ALIGNMENT,
        min_storage_buffer_offset_alignment: BUFFER_OFFSET_ALIGNMENT,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        min_interpolation_offset: -2.0,
        max_interpolation_offset: 2.0,
        sub_pixel_interpolation_offset_bits: 8,
        max_framebuffer_width: MAX_IMAGE_EDGE,
        max_framebuffer_height: MAX_IMAGE_EDGE,
        max_framebuffer_layers: MAX_LAYERS,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        max_color_attachments: MAX_COLOR_TARGETS as u32,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: SAMPLE_COUNTS,
        max_sample_mask_words: 1,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1e9 / chip.timestamp_frequency as f32,
        max_clip_distances: 8,
        max_cull_distances: 8,
        max_combined_clip_and_cull_distances: 8,
        discrete_queue_priorities: 2,
        point_size_range: [POINT_SIZE_STEP, MAX_POINT_SIZE],
        line_width_range: [POINT_SIZE_STEP, 8.0],
        point_size_granularity: POINT_SIZE_STEP,
        line_width_granularity: POINT_SIZE_STEP,
        strict_lines: vk::FALSE,
        standard_sample_locations: vk::TRUE,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        max_tessellation_generation_level: MAX_TESSELLATION_LEVEL,
        max_tessellation_patch_size: 32,
        max_tessellation_control_per_vertex_input_components: 128,
        max_tessellation_control_per_vertex_output_components: 128,
        max_tessellation_control_per_patch_output_components: 120,
        max_tessellation_control_total_output_components: 4096,
        max_tessellation_evaluation_input_components: 128,
        max_tessellation_evaluation_output_components: 128,
        max_geometry_shader_invocations: 32,
        max_geometry_input_components: 128,
        max_geometry_output_components: 128,
        max_geometry_output_vertices: 256,
        max_geometry_total_output_components: 1024,
        // The rest are of sparse resources.
        ..Default::default()
    }
}
