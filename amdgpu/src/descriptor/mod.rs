//! The descriptors that shaders hand to memory instructions, to and from their words.
//!
//! Field positions are those of `SQ_BUF_RSRC_WORD*`, `SQ_IMG_RSRC_WORD*` and `SQ_IMG_SAMP_WORD*`
//! in Mesa's register tables. They are public, for shaders that read a descriptor themselves. A
//! field that has a generation in its name is that generation's; the rest are where gfx9 has them.

mod buffer;
mod image;
mod sampler;

pub use crate::field::WordField;
pub use buffer::{Bounds, BufferDescriptor};
pub use image::{BorderSwizzle, ImageDescriptor, ImageType};
pub use sampler::{
    AddressMode, BorderColor, CompareFunc, Filter, MipFilter, Reduction, SamplerDescriptor,
};

use crate::format::{Channel, DataFormat, NumberFormat, Swizzle, UnifiedFormats};

/// A field holds a value that is reserved, or that Vermilion does not model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("descriptor field {field} has the unsupported value {value}")]
pub struct DescriptorError {
    pub field: &'static str,
    pub value: u32,
}

/// Levels of detail are fixed-point numbers with this many steps to a level.
pub const LOD_STEPS: f32 = 256.0;

fn read_enum<T>(
    words: &[u32],
    (field, name): (WordField, &'static str),
    from_bits: impl FnOnce(u32) -> Option<T>,
) -> Result<T, DescriptorError> {
    let value = field.get(words);
    from_bits(value).ok_or(DescriptorError { field: name, value })
}

/// Where a descriptor keeps its format: in two fields, or from gfx10 in one.
#[derive(Clone, Copy)]
enum FormatFields {
    Pair { data: WordField, number: WordField },
    Unified(WordField, UnifiedFormats),
}

impl FormatFields {
    #[inline]
    fn read(self, words: &[u32]) -> Result<(DataFormat, NumberFormat), DescriptorError> {
        match self {
            Self::Pair { data, number } => Ok((
                read_enum(words, (data, "DATA_FORMAT"), DataFormat::from_bits)?,
                read_enum(words, (number, "NUM_FORMAT"), NumberFormat::from_bits)?,
            )),
            Self::Unified(field, formats) => {
                read_enum(words, (field, "FORMAT"), |number| formats.pair(number))
            }
        }
    }

    /// A pair that has no number becomes the invalid format.
    #[inline]
    fn write(self, words: &mut [u32], data_format: DataFormat, number_format: NumberFormat) {
        match self {
            Self::Pair { data, number } => {
                data.set(words, data_format.bits());
                number.set(words, number_format.bits());
            }
            Self::Unified(field, formats) => {
                field.set(words, formats.number(data_format, number_format).unwrap_or(0))
            }
        }
    }

    /// The field that is zero in a descriptor that is not bound.
    const fn deciding(self) -> WordField {
        let (Self::Pair { data: field, .. } | Self::Unified(field, _)) = self;
        field
    }
}

/// A value whose low bits are in one field, and whose others may be in a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SplitField {
    pub low: WordField,
    pub high: Option<WordField>,
}

impl SplitField {
    const fn whole(low: WordField) -> Self {
        Self { low, high: None }
    }

    const fn new(low: WordField, high: WordField) -> Self {
        Self { low, high: Some(high) }
    }

    #[inline]
    fn get(self, words: &[u32]) -> u32 {
        self.high.map_or(0, |high| high.get(words) << self.low.width) | self.low.get(words)
    }

    fn set(self, words: &mut [u32], value: u32) {
        self.low.set(words, value);
        self.high.inspect(|high| high.set(words, value >> self.low.width));
    }
}

/// Buffers and images keep their swizzle in the same place.
const DST_SEL: [WordField; 4] = [
    WordField::new(3, 0, 2),
    WordField::new(3, 3, 5),
    WordField::new(3, 6, 8),
    WordField::new(3, 9, 11),
];

fn read_swizzle(words: &[u32]) -> Result<Swizzle, DescriptorError> {
    let channel = |i: usize| read_enum(words, (DST_SEL[i], "DST_SEL"), Channel::from_bits);
    Ok([channel(0)?, channel(1)?, channel(2)?, channel(3)?])
}

fn pack<const N: usize>(fields: &[(WordField, u32)]) -> [u32; N] {
    let mut words = [0; N];
    set_all(&mut words, fields);
    words
}

fn set_all(words: &mut [u32], fields: &[(WordField, u32)]) {
    for &(field, value) in fields {
        field.set(words, value);
    }
}

#[inline]
fn with_swizzle<const N: usize>(mut words: [u32; N], swizzle: Swizzle) -> [u32; N] {
    for (field, channel) in DST_SEL.into_iter().zip(swizzle) {
        field.set(&mut words, channel.bits());
    }
    words
}

fn encode_lod(lod: f32) -> u32 {
    (lod.clamp(0.0, 15.0) * LOD_STEPS) as u32
}
