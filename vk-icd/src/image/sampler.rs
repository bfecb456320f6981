//! Samplers.

use amdgpu::descriptor::{
    AddressMode, BorderColor, CompareFunc, Filter, MipFilter, Reduction, SamplerDescriptor,
};
use ash::vk;

use super::border::BorderEntry;
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;

pub struct Sampler {
    pub words: [u32; 4],
    pub conversion: Option<spirv_compile::Conversion>,
    /// Keeps the entry that `words` points to.
    _border: Option<BorderEntry>,
}

impl Sampler {
    pub fn new(device: &Device, info: &Given<vk::SamplerCreateInfo>) -> Result<Self> {
        let probes =
            if info.anisotropy_enable == vk::TRUE { info.max_anisotropy as u32 } else { 1 };
        let filter = |filter| match (filter == vk::Filter::LINEAR, probes > 1) {
            (false, false) => Filter::Point,
            (true, false) => Filter::Bilinear,
            (false, true) => Filter::AnisoPoint,
            (true, true) => Filter::AnisoBilinear,
        };
        let reduction =
            info.next::<vk::SamplerReductionModeCreateInfo>().map(|given| given.reduction_mode);
        let border = custom_border(device, info)?;
        let descriptor = SamplerDescriptor {
            address_modes: [info.address_mode_u, info.address_mode_v, info.address_mode_w]
                .map(address_mode),
            mag_filter: filter(info.mag_filter),
            min_filter: filter(info.min_filter),
            mip_filter: match info.mipmap_mode {
                vk::SamplerMipmapMode::LINEAR => MipFilter::Linear,
                _ => MipFilter::Point,
            },
            reduction: match reduction {
                Some(vk::SamplerReductionMode::MIN) => Reduction::Min,
                Some(vk::SamplerReductionMode::MAX) => Reduction::Max,
                _ => Reduction::Blend,
            },
            max_aniso_log2: probes.max(1).ilog2(),
            compare: CompareFunc::from_bits(info.compare_op.as_raw() as u32).unwrap_or_default(),
            unnormalized: info.unnormalized_coordinates == vk::TRUE,
            // Otherwise the chip rounds to a subtexel first, which can pick the next texel.
            truncate_coordinates: [info.mag_filter, info.min_filter] == [vk::Filter::NEAREST; 2],
            disable_cube_wrap: info
                .flags
                .contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            lod_bias: info.mip_lod_bias,
            border_index: border.as_ref().map_or(0, |entry| entry.index),
            border_color: match info.border_color {
                _ if border.is_some() => BorderColor::Table,
                vk::BorderColor::FLOAT_OPAQUE_BLACK | vk::BorderColor::INT_OPAQUE_BLACK => {
                    BorderColor::OpaqueBlack
                }
                vk::BorderColor::FLOAT_OPAQUE_WHITE | vk::BorderColor::INT_OPAQUE_WHITE => {
                    BorderColor::OpaqueWhite
                }
                _ => BorderColor::TransparentBlack,
            },
            ..SamplerDescriptor::default()
        };
        let conversion =
            info.next::<vk::SamplerYcbcrConversionInfo>().and_then(|it| Some(it.subject()?.0));
        Ok(Self { words: descriptor.to_words(device.generation()), conversion, _border: border })
    }
}

fn custom_border(
    device: &Device,
    info: &Given<vk::SamplerCreateInfo>,
) -> Result<Option<BorderEntry>> {
    use vk::BorderColor as Color;
    let is_custom = matches!(info.border_color, Color::FLOAT_CUSTOM_EXT | Color::INT_CUSTOM_EXT);
    let given = info.next::<vk::SamplerCustomBorderColorCreateInfoEXT>().filter(|_| is_custom);
    let wanted = device.border_colors.as_ref().zip(given);
    wanted.map(|(table, given)| table.add(given.color().words())).transpose()
}

fn address_mode(mode: vk::SamplerAddressMode) -> AddressMode {
    match mode {
        vk::SamplerAddressMode::MIRRORED_REPEAT => AddressMode::Mirror,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => AddressMode::ClampToEdge,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => AddressMode::ClampToBorder,
        vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE => AddressMode::MirrorOnceToEdge,
        _ => AddressMode::Wrap,
    }
}
