//! What each format can do, derived from its encoding.

use amdgpu::format::{DataFormat, NumberFormat};
use ash::vk::{self, FormatFeatureFlags2 as Feature};

use super::{Encoding, table};

const FORMATLESS: Feature = Feature::from_raw(
    Feature::STORAGE_READ_WITHOUT_FORMAT.as_raw() | Feature::STORAGE_WRITE_WITHOUT_FORMAT.as_raw(),
);

const COPIED_AND_SAMPLED: Feature = Feature::from_raw(
    Feature::TRANSFER_SRC.as_raw()
        | Feature::TRANSFER_DST.as_raw()
        | Feature::HOST_IMAGE_TRANSFER_EXT.as_raw()
        | Feature::SAMPLED_IMAGE.as_raw(),
);

fn only_if(condition: bool, features: Feature) -> Feature {
    if condition { features } else { Feature::empty() }
}

impl Encoding {
    /// The chip is trusted with two signed bits of alpha only in vertex attributes, as by RADV.
    fn is_for_vertices_alone(self) -> bool {
        let is_signed = matches!(self.number, NumberFormat::Snorm | NumberFormat::Sint);
        matches!(self.number, NumberFormat::Uscaled | NumberFormat::Sscaled)
            || is_signed && self.data == DataFormat::D2_10_10_10
    }

    fn has_atomics(self) -> bool {
        self.data == DataFormat::D32
    }

    /// What both colour and depth images can do.
    fn reading_features(self) -> Feature {
        let filters = Feature::SAMPLED_IMAGE_FILTER_LINEAR | Feature::SAMPLED_IMAGE_FILTER_MINMAX;
        COPIED_AND_SAMPLED | Feature::BLIT_SRC | only_if(!self.number.is_integer(), filters)
    }

    pub(super) fn color_features(self, tiling: vk::ImageTiling) -> Feature {
        let compressed = self.data.is_compressed();
        if self.is_for_vertices_alone()
            || self.data == DataFormat::D32_32_32
            || (compressed && tiling == vk::ImageTiling::LINEAR)
        {
            return Feature::empty();
        }
        let writable = !compressed && self.data != DataFormat::D5_9_9_9;
        self.reading_features()
            | only_if(writable, Feature::COLOR_ATTACHMENT | Feature::BLIT_DST)
            | only_if(writable && !self.number.is_integer(), Feature::COLOR_ATTACHMENT_BLEND)
            | only_if(writable && !self.is_srgb(), Feature::STORAGE_IMAGE | FORMATLESS)
            | only_if(self.has_atomics(), Feature::STORAGE_IMAGE_ATOMIC)
            | only_if(
                (self.data, self.number) == (DataFormat::D8, NumberFormat::Uint),
                Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
            )
    }
}

pub fn of_image(format: vk::Format, tiling: vk::ImageTiling) -> Feature {
    match Encoding::all(format).next() {
        _ if table::is_64_bit(format) => {
            let storage = Feature::STORAGE_IMAGE | Feature::STORAGE_IMAGE_ATOMIC | FORMATLESS;
            COPIED_AND_SAMPLED | storage
        }
        Some((vk::ImageAspectFlags::PLANE_0, _)) => {
            COPIED_AND_SAMPLED
                | Feature::SAMPLED_IMAGE_FILTER_LINEAR
                | Feature::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER
                | Feature::MIDPOINT_CHROMA_SAMPLES
                | Feature::COSITED_CHROMA_SAMPLES
                | Feature::DISJOINT
        }
        Some(_) if table::is_padded(format) => {
            COPIED_AND_SAMPLED | Feature::SAMPLED_IMAGE_FILTER_LINEAR
        }
        Some((vk::ImageAspectFlags::COLOR, color)) => color.color_features(tiling),
        // The depth back end cannot use a linear surface.
        Some((aspect, first)) if tiling == vk::ImageTiling::OPTIMAL => {
            first.reading_features()
                | Feature::DEPTH_STENCIL_ATTACHMENT
                | Feature::BLIT_DST
                | only_if(
                    aspect == vk::ImageAspectFlags::DEPTH,
                    Feature::SAMPLED_IMAGE_DEPTH_COMPARISON,
                )
        }
        _ => Feature::empty(),
    }
}

pub fn of_buffer(format: vk::Format) -> Feature {
    let fits = |encoding: &Encoding| encoding.fits_buffers() && !table::is_padded(format);
    let Some(encoding) = table::color(format).filter(fits) else {
        return only_if(table::as_words(format).is_some(), Feature::VERTEX_BUFFER);
    };
    let texels = Feature::UNIFORM_TEXEL_BUFFER | Feature::STORAGE_TEXEL_BUFFER | FORMATLESS;
    let is_64_bit = table::is_64_bit(format);
    only_if(format != vk::Format::A8_UNORM_KHR, Feature::VERTEX_BUFFER)
        | only_if(!encoding.is_for_vertices_alone(), texels)
        | only_if(encoding.has_atomics() || is_64_bit, Feature::STORAGE_TEXEL_BUFFER_ATOMIC)
}
