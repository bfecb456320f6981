//! Y′CbCr formats with a plane of luma, and one or two of chroma.

use amdgpu::format::{DataFormat, NumberFormat};
use ash::vk::{Format, ImageAspectFlags as Aspect};

use super::Encoding;

pub const MAX_PLANES: u32 = 3;
pub const PLANE_ASPECTS: [Aspect; MAX_PLANES as usize] =
    [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];

/// Each depth has five formats that Vulkan numbers consecutively, and one that came later.
const DEPTHS: [(u32, Format, Format); 4] = [
    (8, Format::G8_B8_R8_3PLANE_420_UNORM, Format::G8_B8R8_2PLANE_444_UNORM),
    (
        10,
        Format::G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16,
        Format::G10X6_B10X6R10X6_2PLANE_444_UNORM_3PACK16,
    ),
    (
        12,
        Format::G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16,
        Format::G12X4_B12X4R12X4_2PLANE_444_UNORM_3PACK16,
    ),
    (16, Format::G16_B16_R16_3PLANE_420_UNORM, Format::G16_B16R16_2PLANE_444_UNORM),
];

/// The planes and the halved axes of those six.
const SHAPES: [(u32, [bool; 2]); 6] = [
    (3, [true, true]),
    (2, [true, true]),
    (3, [true, false]),
    (2, [true, false]),
    (3, [false, false]),
    (2, [false, false]),
];

#[derive(Clone, Copy)]
pub struct Planar {
    pub planes: u32,
    /// Of each channel. More than 8 lie at the top of 16.
    pub bits: u32,
    /// Whether chroma has half as many samples across, and down.
    pub halved: [bool; 2],
}

impl Planar {
    pub fn of(format: Format) -> Option<Self> {
        DEPTHS.iter().find_map(|&(bits, first, sixth)| {
            let index = match format.as_raw().wrapping_sub(first.as_raw()) {
                index @ 0..5 => index as usize,
                _ if format == sixth => 5,
                _ => return None,
            };
            let (planes, halved) = SHAPES[index];
            Some(Self { planes, bits, halved })
        })
    }

    pub fn encoding(self, aspect: Aspect) -> Option<Encoding> {
        let plane = PLANE_ASPECTS[..self.planes as usize].iter().position(|&it| it == aspect)?;
        let channels = if plane == 1 && self.planes == 2 { 2 } else { 1 };
        let data = DataFormat::with_channels(self.bits.next_multiple_of(8), channels)?;
        Some(Encoding::in_order(data, NumberFormat::Unorm))
    }

    /// The size of a plane of an image.
    pub fn size(self, aspect: Aspect, size: [u32; 2]) -> [u32; 2] {
        let is_halved = |axis: usize| aspect != Aspect::PLANE_0 && self.halved[axis];
        [0, 1].map(|axis| if is_halved(axis) { size[axis].div_ceil(2) } else { size[axis] })
    }
}
