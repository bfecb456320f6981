//! Vulkan's formats: how the chip encodes them, and what they can be used for.

mod features;
mod planar;
pub mod properties;
mod table;

use amdgpu::format::{DataFormat, NumberFormat, Swizzle, padded_swizzle};
use ash::vk::{self, ImageAspectFlags as Aspect};
pub use planar::{MAX_PLANES, Planar};
use spirv_compile::Format;

/// One aspect of a format, as descriptors and registers name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    pub data: DataFormat,
    pub number: NumberFormat,
    pub swizzle: Swizzle,
}

impl Encoding {
    /// `None` if the format is not supported, or has no such aspect.
    pub fn of(format: vk::Format, aspect: Aspect) -> Option<Self> {
        let (depth, has_stencil) = table::depth_stencil(format);
        match aspect {
            Aspect::COLOR => table::color(format),
            Aspect::DEPTH => depth.map(|(data, number)| Self::in_order(data, number)),
            Aspect::STENCIL => {
                has_stencil.then(|| Self::in_order(DataFormat::D8, NumberFormat::Uint))
            }
            _ => Planar::of(format)?.encoding(aspect),
        }
    }

    /// The encoding of each aspect that the format has.
    pub fn all(format: vk::Format) -> impl Iterator<Item = (Aspect, Self)> {
        let aspects = match Planar::of(format) {
            Some(_) => planar::PLANE_ASPECTS,
            None => [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL],
        };
        aspects.into_iter().filter_map(move |aspect| Some((aspect, Self::of(format, aspect)?)))
    }

    fn in_order(data: DataFormat, number: NumberFormat) -> Self {
        Self { data, number, swizzle: padded_swizzle(data.channels()) }
    }

    /// Integers of the same size, which copies move unchanged.
    pub fn raw(self) -> Self {
        let bits = 8 * self.data.bytes();
        let data = DataFormat::with_channels(bits.min(32), bits.div_ceil(32));
        Self::in_order(data.unwrap_or_default(), NumberFormat::Uint)
    }

    pub fn is_srgb(self) -> bool {
        self.number == NumberFormat::Srgb
    }

    /// The same bits without the sRGB curve, which image stores cannot apply.
    pub fn without_curve(self) -> Self {
        if self.is_srgb() { Self { number: NumberFormat::Unorm, ..self } } else { self }
    }

    /// The value of `COMP_SWAP` that puts each component in its channel.
    pub fn component_swap(self) -> Option<u32> {
        (0..4).find(|&swap| {
            let components = amdgpu::format::swapped_components(self.data.channels(), swap);
            components
                .iter()
                .enumerate()
                .all(|(channel, &component)| self.swizzle[component].index() == Some(channel))
        })
    }

    fn fits_buffers(self) -> bool {
        self.data.is_buffer_format() && !self.is_srgb()
    }
}

pub fn aspects(format: vk::Format) -> Aspect {
    Encoding::all(format).fold(Aspect::empty(), |all, (aspect, _)| all | aspect)
}

/// That of the format's first aspect.
pub fn number_format(format: vk::Format) -> NumberFormat {
    Encoding::all(format).next().map(|(_, encoding)| encoding.number).unwrap_or_default()
}

/// A colour format, as the compiler takes it.
pub fn for_compiler(format: vk::Format) -> Option<Format> {
    table::color(format).map(|it| Format::encoded(it.data, it.number, it.swizzle))
}

/// What is fetched for each location of an attribute. 64-bit channels come as pairs of words.
pub fn vertex(format: vk::Format) -> Option<Vec<Format>> {
    let is_fetched = features::of_buffer(format).contains(vk::FormatFeatureFlags2::VERTEX_BUFFER);
    let parts = table::as_words(format).unwrap_or(std::slice::from_ref(&format));
    parts.iter().map(|&part| for_compiler(part).filter(|_| is_fetched)).collect()
}
