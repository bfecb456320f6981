//! What a chip can do with `VK_KHR_fragment_shading_rate`.

use amdgpu::Target;
use amdgpu::registers::RegisterMap;
use ash::vk::{self, SampleCountFlags as Samples};

use super::PhysicalDevice;
use crate::Result;
use crate::ffi::{List, Wanted};

/// The pixels along the side of one texel of an attachment.
const TEXEL_EDGE: u32 = 8;
const LARGEST_EDGE: u32 = 2;
/// With more, gfx11 can hang, and gfx12 shades each pixel anyway.
pub const MOST_COARSE_SAMPLES: u32 = 4;

/// Gfx10.3 takes the rates from a depth target's metadata, which the driver's images lack.
pub fn has_rate_images(target: &Target) -> bool {
    RegisterMap::of(target.generation) >= RegisterMap::Gfx11
}

/// The chips that misplace a coarse fragment's depth cannot write it either.
pub fn writes_coarse_depth(target: &Target) -> bool {
    !target.misplaces_coarse_depth
}

pub(super) fn features(
    target: &Target,
) -> vk::PhysicalDeviceFragmentShadingRateFeaturesKHR<'static> {
    vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default()
        .pipeline_fragment_shading_rate(target.has_shading_rates)
        .primitive_fragment_shading_rate(target.has_shading_rates)
        .attachment_fragment_shading_rate(has_rate_images(target))
}

pub(super) fn properties(
    target: &Target,
) -> vk::PhysicalDeviceFragmentShadingRatePropertiesKHR<'static> {
    let square = |edge| vk::Extent2D { width: edge, height: edge };
    let has_images = u32::from(has_rate_images(target));
    vk::PhysicalDeviceFragmentShadingRatePropertiesKHR::default()
        .min_fragment_shading_rate_attachment_texel_size(square(TEXEL_EDGE * has_images))
        .max_fragment_shading_rate_attachment_texel_size(square(TEXEL_EDGE * has_images))
        .max_fragment_shading_rate_attachment_texel_size_aspect_ratio(has_images)
        .primitive_fragment_shading_rate_with_multiple_viewports(true)
        .fragment_shading_rate_non_trivial_combiner_ops(true)
        .max_fragment_size(square(LARGEST_EDGE))
        .max_fragment_size_aspect_ratio(LARGEST_EDGE)
        .max_fragment_shading_rate_coverage_samples(LARGEST_EDGE.pow(2) * MOST_COARSE_SAMPLES)
        .max_fragment_shading_rate_rasterization_samples(Samples::from_raw(MOST_COARSE_SAMPLES))
        .fragment_shading_rate_with_shader_depth_stencil_writes(writes_coarse_depth(target))
        .fragment_shading_rate_with_sample_mask(true)
        .fragment_shading_rate_with_custom_sample_locations(true)
        .fragment_shading_rate_strict_multiply_combiner(true)
}

pub fn rates(
    physical: &PhysicalDevice,
    list: List<vk::PhysicalDeviceFragmentShadingRateKHR>,
) -> Result {
    let sizes = [[2, 2], [2, 1], [1, 2], [1, 1]].into_iter();
    let sizes = sizes.filter(|&size| physical.chip.target.has_shading_rates || size == [1, 1]);
    list.fill_with(sizes, |wanted: &mut Wanted<_>, [width, height]| {
        let is_fine = width * height == 1;
        let counts = if is_fine { u32::MAX } else { 2 * MOST_COARSE_SAMPLES - 1 };
        wanted.sample_counts = Samples::from_raw(counts);
        wanted.fragment_size = vk::Extent2D { width, height };
    })
}
