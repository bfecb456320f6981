//! The formats that the chip has.

use amdgpu::format::Channel::{One, W, X, Y, Z, Zero};
use amdgpu::format::DataFormat::{self, *};
use amdgpu::format::NumberFormat::{self, *};
use amdgpu::format::Swizzle;
use ash::vk::Format;

use super::Encoding;

const R: Swizzle = [X, Zero, Zero, One];
const RG: Swizzle = [X, Y, Zero, One];
// Named from the least significant bits up.
const RGB: Swizzle = [X, Y, Z, One];
const BGR: Swizzle = [Z, Y, X, One];
const RGBA: Swizzle = [X, Y, Z, W];
const BGRA: Swizzle = [Z, Y, X, W];
const ABGR: Swizzle = [W, Z, Y, X];
const ARGB: Swizzle = [Y, Z, W, X];

const A: Swizzle = [Zero, Zero, Zero, X];

const OF_8_BITS: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Srgb];
const OF_10_BITS: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint];
const OF_16_BITS: &[NumberFormat] = &[Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];
const OF_32_BITS: &[NumberFormat] = &[Uint, Sint, Float];

/// Vulkan numbers the formats with the same channels consecutively. Each row is the first of such
/// a family, and then the number formats of all its members.
const FAMILIES: &[(Format, DataFormat, Swizzle, &[NumberFormat])] = &[
    (Format::R4G4B4A4_UNORM_PACK16, D4_4_4_4, ABGR, &[Unorm]),
    (Format::B4G4R4A4_UNORM_PACK16, D4_4_4_4, ARGB, &[Unorm]),
    (Format::R5G6B5_UNORM_PACK16, D5_6_5, BGR, &[Unorm]),
    (Format::B5G6R5_UNORM_PACK16, D5_6_5, RGB, &[Unorm]),
    (Format::R5G5B5A1_UNORM_PACK16, D5_5_5_1, ABGR, &[Unorm]),
    (Format::B5G5R5A1_UNORM_PACK16, D5_5_5_1, ARGB, &[Unorm]),
    (Format::A1R5G5B5_UNORM_PACK16, D1_5_5_5, BGRA, &[Unorm]),
    (Format::R8_UNORM, D8, R, OF_8_BITS),
    (Format::R8G8_UNORM, D8_8, RG, OF_8_BITS),
    (Format::R8G8B8A8_UNORM, D8_8_8_8, RGBA, OF_8_BITS),
    (Format::B8G8R8A8_UNORM, D8_8_8_8, BGRA, OF_8_BITS),
    (Format::A8B8G8R8_UNORM_PACK32, D8_8_8_8, RGBA, OF_8_BITS),
    (Format::A2R10G10B10_UNORM_PACK32, D2_10_10_10, BGRA, OF_10_BITS),
    (Format::A2B10G10R10_UNORM_PACK32, D2_10_10_10, RGBA, OF_10_BITS),
    (Format::R16_UNORM, D16, R, OF_16_BITS),
    (Format::R16G16_UNORM, D16_16, RG, OF_16_BITS),
    (Format::R16G16B16A16_UNORM, D16_16_16_16, RGBA, OF_16_BITS),
    (Format::R32_UINT, D32, R, OF_32_BITS),
    (Format::R32G32_UINT, D32_32, RG, OF_32_BITS),
    (Format::R32G32B32_UINT, D32_32_32, RGB, OF_32_BITS),
    (Format::R32G32B32A32_UINT, D32_32_32_32, RGBA, OF_32_BITS),
    (Format::R64_UINT, D32_32, RG, &[Uint, Sint]),
    (Format::B10G11R11_UFLOAT_PACK32, D10_11_11, RGB, &[Float]),
    (Format::E5B9G9R9_UFLOAT_PACK32, D5_9_9_9, RGB, &[Float]),
    (Format::BC1_RGB_UNORM_BLOCK, Bc1, RGB, &[Unorm, Srgb]),
    (Format::BC1_RGBA_UNORM_BLOCK, Bc1, RGBA, &[Unorm, Srgb]),
    (Format::BC2_UNORM_BLOCK, Bc2, RGBA, &[Unorm, Srgb]),
    (Format::BC3_UNORM_BLOCK, Bc3, RGBA, &[Unorm, Srgb]),
    (Format::BC4_UNORM_BLOCK, Bc4, R, &[Unorm, Snorm]),
    (Format::BC5_UNORM_BLOCK, Bc5, RG, &[Unorm, Snorm]),
    (Format::BC6H_UFLOAT_BLOCK, Bc6, RGB, &[Unorm, Snorm]),
    (Format::BC7_UNORM_BLOCK, Bc7, RGBA, &[Unorm, Srgb]),
    (Format::R10X6_UNORM_PACK16, D16, R, &[Unorm]),
    (Format::R10X6G10X6_UNORM_2PACK16, D16_16, RG, &[Unorm]),
    (Format::R12X4_UNORM_PACK16, D16, R, &[Unorm]),
    (Format::R12X4G12X4_UNORM_2PACK16, D16_16, RG, &[Unorm]),
    (Format::A4R4G4B4_UNORM_PACK16, D4_4_4_4, BGRA, &[Unorm]),
    (Format::A4B4G4R4_UNORM_PACK16, D4_4_4_4, RGBA, &[Unorm]),
    (Format::A1B5G5R5_UNORM_PACK16_KHR, D1_5_5_5, RGBA, &[Unorm]),
    (Format::A8_UNORM_KHR, D8, A, &[Unorm]),
];

const _: () = {
    let mut row = 1;
    while row < FAMILIES.len() {
        assert!(FAMILIES[row - 1].0.as_raw() < FAMILIES[row].0.as_raw(), "the rows are sorted");
        row += 1;
    }
};

pub fn color(format: Format) -> Option<Encoding> {
    let row = FAMILIES.partition_point(|&(first, ..)| first <= format).checked_sub(1)?;
    let (first, data, swizzle, numbers) = FAMILIES[row];
    let member = format.as_raw().abs_diff(first.as_raw()) as usize;
    Some(Encoding { data, number: *numbers.get(member)?, swizzle })
}

/// The formats of planes whose channels leave low bits unused. The chip takes all 16.
pub fn is_padded(format: Format) -> bool {
    (Format::R10X6_UNORM_PACK16..=Format::R12X4G12X4_UNORM_2PACK16).contains(&format)
}

/// The chip has no 64-bit channels. A shader joins two of 32 bits, which fixed function cannot.
pub fn is_64_bit(format: Format) -> bool {
    matches!(format, Format::R64_UINT | Format::R64_SINT)
}

/// The formats of at most four words that together hold one with 64-bit channels.
pub fn as_words(format: Format) -> Option<&'static [Format]> {
    const ONE: Format = Format::R32G32_UINT;
    const TWO: Format = Format::R32G32B32A32_UINT;
    Some(match format {
        Format::R64_UINT | Format::R64_SINT | Format::R64_SFLOAT => &[ONE],
        Format::R64G64_UINT | Format::R64G64_SINT | Format::R64G64_SFLOAT => &[TWO],
        Format::R64G64B64_UINT | Format::R64G64B64_SINT | Format::R64G64B64_SFLOAT => &[TWO, ONE],
        Format::R64G64B64A64_UINT | Format::R64G64B64A64_SINT | Format::R64G64B64A64_SFLOAT => {
            &[TWO, TWO]
        }
        _ => return None,
    })
}

pub fn all_colors() -> impl Iterator<Item = Encoding> {
    FAMILIES.iter().flat_map(|&(_, data, swizzle, numbers)| {
        numbers.iter().map(move |&number| Encoding { data, number, swizzle })
    })
}

/// The encoding of the format's depth, and whether it has stencil. As in RADV, there is no 24-bit
/// depth.
pub fn depth_stencil(format: Format) -> (Option<(DataFormat, NumberFormat)>, bool) {
    match format {
        Format::D16_UNORM => (Some((D16, Unorm)), false),
        Format::D16_UNORM_S8_UINT => (Some((D16, Unorm)), true),
        Format::D32_SFLOAT => (Some((D32, Float)), false),
        Format::D32_SFLOAT_S8_UINT => (Some((D32, Float)), true),
        _ => (None, format == Format::S8_UINT),
    }
}
