//! Unpacks a colour export, by its entry in `SPI_SHADER_COL_FORMAT`.

use amdgpu::format::{DataFormat, NumberFormat};
use amdgpu::registers::SPI_SHADER_EX_FORMAT::*;

use crate::lanes::{LANES, Lanes};
use crate::texel::Codec;

/// Red, green, blue and alpha, as the bits of floats or integers.
pub type Color = [Lanes; 4];

pub const NO_COLOR: Color = [[0; LANES]; 4];

#[derive(Clone, Copy)]
pub enum ExportFormat {
    /// A dword for each component in the mask.
    Whole(u8),
    /// Four 16-bit components in two dwords.
    Packed(Codec),
}

impl ExportFormat {
    pub fn from_bits(bits: u32) -> Option<Self> {
        let packed = |number| Codec::new(DataFormat::D16_16_16_16, number).map(Self::Packed);
        match bits {
            SPI_SHADER_32_R => Some(Self::Whole(0b0001)),
            SPI_SHADER_32_GR => Some(Self::Whole(0b0011)),
            SPI_SHADER_32_AR => Some(Self::Whole(0b1001)),
            SPI_SHADER_32_ABGR => Some(Self::Whole(0b1111)),
            SPI_SHADER_FP16_ABGR => packed(NumberFormat::Float),
            SPI_SHADER_UNORM16_ABGR => packed(NumberFormat::Unorm),
            SPI_SHADER_SNORM16_ABGR => packed(NumberFormat::Snorm),
            SPI_SHADER_UINT16_ABGR => packed(NumberFormat::Uint),
            SPI_SHADER_SINT16_ABGR => packed(NumberFormat::Sint),
            _ => None,
        }
    }

    /// Components that the format drops are those of (0, 0, 0, 1).
    pub fn unpack(&self, exported: &[Lanes; 4], color: &mut Color) {
        match self {
            Self::Packed(codec) => codec.decode_lanes(exported, color),
            Self::Whole(mask) => {
                for (component, values) in color.iter_mut().enumerate() {
                    let missing = if component == 3 { 1f32.to_bits() } else { 0 };
                    *values = if mask >> component & 1 != 0 {
                        exported[component]
                    } else {
                        [missing; LANES]
                    };
                }
            }
        }
    }
}
