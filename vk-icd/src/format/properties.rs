//! The queries of formats and of the images that can be made of them.

use ash::vk::{
    self, FormatFeatureFlags2 as Feature, ImageCreateFlags as Create, ImageUsageFlags as Usage,
};

use super::{Encoding, Planar, features, table};
use crate::Result;
use crate::ffi::{Given, Wanted};
use crate::image::Image;
use crate::physical::limits::{MAX_IMAGE_EDGE, MAX_LAYERS, SAMPLE_COUNTS};
use crate::physical::{PhysicalDevice, external};

const UNSUPPORTED: vk::Result = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
const ATTACHMENT: Feature = Feature::from_raw(
    Feature::COLOR_ATTACHMENT.as_raw() | Feature::DEPTH_STENCIL_ATTACHMENT.as_raw(),
);

/// Each usage, and the features of which it needs one.
const NEEDS: [(Usage, Feature); 9] = [
    (Usage::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR, Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR),
    (Usage::HOST_TRANSFER_EXT, Feature::HOST_IMAGE_TRANSFER_EXT),
    (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
    (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
    (Usage::STORAGE, Feature::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
];

/// Without the features that the chip has no use for.
fn offered(physical: &PhysicalDevice, mut features: Feature) -> Feature {
    if !crate::physical::shading_rate::has_rate_images(&physical.chip.target) {
        features &= !Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR;
    }
    let of_draws = ATTACHMENT | Feature::COLOR_ATTACHMENT_BLEND | Feature::VERTEX_BUFFER;
    if physical.chip.draws() { features } else { features & !of_draws }
}

fn of_format3(physical: &PhysicalDevice, format: vk::Format) -> vk::FormatProperties3<'static> {
    let of_image = |tiling| offered(physical, features::of_image(format, tiling));
    vk::FormatProperties3::default()
        .linear_tiling_features(of_image(vk::ImageTiling::LINEAR))
        .optimal_tiling_features(of_image(vk::ImageTiling::OPTIMAL))
        .buffer_features(offered(physical, features::of_buffer(format)))
}

pub fn of_format(physical: &PhysicalDevice, format: vk::Format) -> vk::FormatProperties {
    // The older flags are the first 31 of the newer.
    let older = |features: Feature| {
        vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & i32::MAX as u32)
    };
    let all = of_format3(physical, format);
    vk::FormatProperties {
        linear_tiling_features: older(all.linear_tiling_features),
        optimal_tiling_features: older(all.optimal_tiling_features),
        buffer_features: older(all.buffer_features),
    }
}

pub fn of_format2(
    physical: &PhysicalDevice,
    format: vk::Format,
    wanted: &mut Wanted<vk::FormatProperties2>,
) {
    wanted.format_properties = of_format(physical, format);
    wanted.fill(|| of_format3(physical, format));
}

/// What the views of an image can do between them.
fn view_features(format: vk::Format, tiling: vk::ImageTiling, flags: Create) -> Feature {
    let own = features::of_image(format, tiling);
    if Planar::of(format).is_some() && flags.contains(Create::EXTENDED_USAGE) {
        return Encoding::all(format)
            .fold(own, |all, (_, plane)| all | plane.color_features(tiling));
    }
    let Some(color) = table::color(format).filter(|_| flags.contains(Create::EXTENDED_USAGE))
    else {
        return own;
    };
    let viewed_as_texels =
        !color.data.is_compressed() || flags.contains(Create::BLOCK_TEXEL_VIEW_COMPATIBLE);
    let compatible = table::all_colors()
        .filter(|view| viewed_as_texels && view.data.bytes() == color.data.bytes());
    compatible.fold(own, |all, view| all | view.color_features(tiling))
}

/// The limits are zeros if there can be no such image.
pub fn of_image(
    physical: &PhysicalDevice,
    format: vk::Format,
    kind: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: Create,
    wanted: &mut Wanted<vk::ImageFormatProperties>,
) -> Result {
    let info = vk::PhysicalDeviceImageFormatInfo2::default().format(format).ty(kind);
    let limits = image_limits(physical, info.tiling(tiling).usage(usage).flags(flags));
    **wanted = limits.unwrap_or_default();
    limits.map(drop)
}

fn image_limits(
    physical: &PhysicalDevice,
    info: vk::PhysicalDeviceImageFormatInfo2,
) -> Result<vk::ImageFormatProperties> {
    let vk::PhysicalDeviceImageFormatInfo2 { format, ty: kind, tiling, usage, flags, .. } = info;
    let own = features::of_image(format, tiling);
    let of_views = offered(physical, view_features(format, tiling, flags));
    let is_volume = kind == vk::ImageType::TYPE_3D;
    let sparse = Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY | Create::SPARSE_ALIASED;
    let is_planar = Planar::of(format).is_some();
    if own.is_empty()
        || (is_planar && kind != vk::ImageType::TYPE_2D)
        || !(vk::ImageType::TYPE_1D..=vk::ImageType::TYPE_3D).contains(&kind)
        || ![vk::ImageTiling::OPTIMAL, vk::ImageTiling::LINEAR].contains(&tiling)
        || NEEDS.iter().any(|&(used, needed)| usage.contains(used) && !of_views.intersects(needed))
        || flags.intersects(sparse | Create::PROTECTED)
        || (is_volume && own.contains(Feature::DEPTH_STENCIL_ATTACHMENT))
        // Such a view may have to leave out all but one slice; see `Image::subimage`.
        || (is_volume && flags.contains(Create::BLOCK_TEXEL_VIEW_COMPATIBLE))
    {
        return Err(UNSUPPORTED);
    }
    let ([width, height, depth], max_array_layers) = match kind {
        vk::ImageType::TYPE_1D => ([MAX_IMAGE_EDGE, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_IMAGE_EDGE, MAX_IMAGE_EDGE, 1], MAX_LAYERS),
        _ => ([MAX_LAYERS; 3], 1),
    };
    let multisampled = kind == vk::ImageType::TYPE_2D
        && tiling == vk::ImageTiling::OPTIMAL
        && own.intersects(ATTACHMENT)
        && !flags.contains(Create::CUBE_COMPATIBLE);
    Ok(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if is_planar { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: if multisampled { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 },
        max_resource_size: Image::max_bytes(format),
    })
}

pub fn of_image2(
    physical: &PhysicalDevice,
    info: &Given<vk::PhysicalDeviceImageFormatInfo2>,
    wanted: &mut Wanted<vk::ImageFormatProperties2>,
) -> Result {
    wanted.image_format_properties = vk::ImageFormatProperties::default();
    let handle = info.next::<vk::PhysicalDeviceExternalImageFormatInfo>().map(|it| it.handle_type);
    let external = handle.filter(|it| !it.is_empty()).map(|it| external::memory(physical, it));
    if external.is_some_and(|it| it.external_memory_features.is_empty()) {
        return Err(UNSUPPORTED);
    }
    let stencil_usage =
        info.next::<vk::ImageStencilUsageCreateInfo>().map(|stencil| stencil.stencil_usage);
    let usage = info.usage | stencil_usage.unwrap_or_default();
    wanted.image_format_properties = image_limits(physical, info.usage(usage))?;
    wanted.fill(|| {
        vk::ExternalImageFormatProperties::default()
            .external_memory_properties(external.unwrap_or_default())
    });
    wanted.fill(|| {
        vk::HostImageCopyDevicePerformanceQueryEXT::default()
            .optimal_device_access(true)
            .identical_memory_layout(true)
    });
    wanted.fill(|| {
        vk::TextureLODGatherFormatPropertiesAMD::default()
            .supports_texture_gather_lod_bias_amd(true)
    });
    wanted.fill(|| {
        vk::SamplerYcbcrConversionImageFormatProperties::default()
            .combined_image_sampler_descriptor_count(
                Planar::of(info.format).map_or(1, |it| it.planes),
            )
    });
    Ok(())
}
