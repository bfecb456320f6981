//! How a fragment shader exports to a colour format.

use amdgpu::format::NumberFormat;
use ash::vk;
use spirv_compile::{ColorTarget, ExportFormat};

use super::table;

const ALPHA: u8 = 0b1000;

/// The smallest export that loses none of the format's precision.
pub fn color_target(format: vk::Format, blends: bool, needs_alpha: bool) -> ColorTarget {
    let Some(encoding) = table::color(format) else { return ColorTarget::default() };
    let channel_bits = encoding.data.channel_bits();
    let bits = encoding.swizzle.map(|source| {
        source.index().and_then(|channel| channel_bits.get(channel).copied()).unwrap_or(0)
    });
    let present =
        (0..4).fold(0, |mask, component| mask | u8::from(bits[component] != 0) << component);
    let channels = present | if needs_alpha { ALPHA } else { 0 };
    let whole = [ExportFormat::R32, ExportFormat::Gr32, ExportFormat::Ar32]
        .into_iter()
        .find(|format| channels & !format.channels() == 0)
        .unwrap_or(ExportFormat::Abgr32);
    let format = match (encoding.number, bits[0]) {
        (_, 32) => whole,
        (NumberFormat::Uint, _) => ExportFormat::Uint16,
        (NumberFormat::Sint, _) => ExportFormat::Sint16,
        // The blender does not take normalised 16-bit exports.
        (NumberFormat::Unorm | NumberFormat::Snorm, 16) if blends => whole,
        (NumberFormat::Unorm, 16) => ExportFormat::Unorm16,
        (NumberFormat::Snorm, 16) => ExportFormat::Snorm16,
        _ => ExportFormat::Float16,
    };
    let is_narrow_integer = encoding.number.is_integer() && bits[0] < 16;
    ColorTarget { format, channels, integer_bits: if is_narrow_integer { bits } else { [0; 4] } }
}
