//! Buffer descriptors (V#).

use super::{
    DescriptorError, FormatFields, WordField, pack, read_enum, read_swizzle, set_all, with_swizzle,
};
use crate::field::hardware_enum;
use crate::format::{DataFormat, NumberFormat, Swizzle, UnifiedFormats, XYZW};
use crate::{Generation, Target};

hardware_enum! {
    /// What RDNA checks an access against. Earlier chips choose by the stride and the instruction.
    pub enum Bounds {
        /// The index against the records, and the offset against the stride.
        IndexAndOffset = 0,
        Index = 1,
        /// Only that there are any records.
        Disabled = 2,
        /// The offset against the records.
        Raw = 3,
    }
}

/// From gfx10 its words get [`Bounds::Raw`] if the stride is zero, and else [`Bounds::Index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BufferDescriptor {
    pub address: u64,
    pub stride: u32,
    /// Bytes, or elements where the stride is not zero and the access is indexed: see
    /// [`Self::with_elements`].
    pub num_records: u32,
    pub swizzle: Swizzle,
    /// With `add_tid` and an untyped access, the chip reads this field as stride bits 14 to 17.
    pub data_format: DataFormat,
    pub number_format: NumberFormat,
    /// Interleaves the dwords of `8 << index_stride` consecutive elements, as scratch does.
    pub swizzle_enable: bool,
    /// From gfx11: it interleaves four dwords at a time, as the attribute ring does.
    pub swizzles_quads: bool,
    pub index_stride: u32,
    /// Adds the lane's number to the index.
    pub add_tid: bool,
}

impl BufferDescriptor {
    pub const BYTES: usize = 16;

    pub const BASE_ADDRESS: WordField = WordField::new(0, 0, 31);
    pub const BASE_ADDRESS_HI: WordField = WordField::new(1, 0, 15);
    pub const STRIDE: WordField = WordField::new(1, 16, 29);
    pub const SWIZZLE_ENABLE: WordField = WordField::new(1, 31, 31);
    pub const NUM_RECORDS: WordField = WordField::new(2, 0, 31);
    pub const NUM_FORMAT: WordField = WordField::new(3, 12, 14);
    pub const DATA_FORMAT: WordField = WordField::new(3, 15, 18);
    pub const INDEX_STRIDE: WordField = WordField::new(3, 21, 22);
    /// The bytes by which [`Self::padded`] rounded the range up. The chip reads this field only to
    /// swizzle.
    pub const PADDING: WordField = Self::INDEX_STRIDE;
    pub const ADD_TID_ENABLE: WordField = WordField::new(3, 23, 23);
    /// What swizzling interleaves: `2 << value` bytes. Later chips always take a dword.
    pub const ELEMENT_SIZE_GFX8: WordField = WordField::new(3, 19, 20);
    pub const FORMAT_GFX10: WordField = WordField::new(3, 12, 18);
    pub const RESOURCE_LEVEL_GFX10: WordField = WordField::new(3, 24, 24);
    pub const OOB_SELECT_GFX10: WordField = WordField::new(3, 28, 29);
    /// What swizzling interleaves, `2 << value` bytes, or zero for none.
    pub const SWIZZLE_ENABLE_GFX11: WordField = WordField::new(1, 30, 31);
    pub const FORMAT_GFX11: WordField = WordField::new(3, 12, 17);

    const fn format_fields(generation: Generation) -> FormatFields {
        match generation {
            Generation::Gfx8 | Generation::Gfx9 => {
                FormatFields::Pair { data: Self::DATA_FORMAT, number: Self::NUM_FORMAT }
            }
            Generation::Gfx10_1 | Generation::Gfx10_3 => {
                FormatFields::Unified(Self::FORMAT_GFX10, UnifiedFormats::GFX10)
            }
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => {
                FormatFields::Unified(Self::FORMAT_GFX11, UnifiedFormats::GFX11)
            }
        }
    }

    /// The field that is not zero if the buffer is swizzled.
    pub const fn swizzle_field(generation: Generation) -> WordField {
        if generation.major() >= 11 { Self::SWIZZLE_ENABLE_GFX11 } else { Self::SWIZZLE_ENABLE }
    }

    /// The field whose being zero unbinds the buffer.
    pub const fn format_field(generation: Generation) -> WordField {
        Self::format_fields(generation).deciding()
    }

    /// `bytes` bytes of untyped memory. The format is not used, but `Invalid` would unbind it.
    #[inline]
    pub fn raw(address: u64, bytes: u32) -> Self {
        Self {
            address,
            num_records: bytes,
            swizzle: XYZW,
            data_format: DataFormat::D32,
            number_format: NumberFormat::Float,
            ..Self::default()
        }
    }

    /// The same, rounded up to whole dwords, since shaders may read bytes with loads of those. The
    /// length of an array is still exact.
    #[inline]
    pub fn padded(address: u64, bytes: u32) -> Self {
        let whole = bytes.checked_next_multiple_of(4).unwrap_or(bytes);
        Self { index_stride: whole - bytes, ..Self::raw(address, whole) }
    }

    /// Scratch memory at address 0, in which the lanes' dwords are interleaved.
    pub fn scratch(target: &Target) -> Self {
        Self {
            num_records: u32::MAX,
            swizzle_enable: true,
            index_stride: (target.wave_size / 8).ilog2(),
            add_tid: true,
            ..Self::default()
        }
    }

    /// The attribute ring, for vertices with so many parameters. It interleaves 32 vertices.
    pub fn attribute_ring(address: u64, bytes: u32, parameters: u32) -> Self {
        Self {
            stride: parameters * 16,
            data_format: DataFormat::D32_32_32_32,
            swizzle_enable: true,
            swizzles_quads: true,
            index_stride: 2,
            ..Self::raw(address, bytes)
        }
    }

    /// With `num_records` set for this many elements of its stride.
    pub fn with_elements(self, count: u32, target: &Target) -> Self {
        let unit = if target.records_count_bytes { self.stride.max(1) } else { 1 };
        Self { num_records: count.saturating_mul(unit), ..self }
    }

    /// Most callers give constants for all but the address and the size.
    #[inline(always)]
    pub fn to_words(&self, generation: Generation) -> [u32; 4] {
        let mut words = pack(&[
            (Self::BASE_ADDRESS, self.address as u32),
            (Self::BASE_ADDRESS_HI, (self.address >> 32) as u32),
            (Self::STRIDE, self.stride),
            (Self::swizzle_field(generation), self.swizzle_enable.into()),
            (Self::NUM_RECORDS, self.num_records),
            (Self::INDEX_STRIDE, self.index_stride),
            (Self::ADD_TID_ENABLE, self.add_tid.into()),
        ]);
        Self::format_fields(generation).write(&mut words, self.data_format, self.number_format);
        let bounds = if self.stride == 0 { Bounds::Raw } else { Bounds::Index };
        let bounds = (Self::OOB_SELECT_GFX10, bounds.bits());
        let own: &[_] = match generation {
            Generation::Gfx8 => &[(Self::ELEMENT_SIZE_GFX8, self.swizzle_enable.into())],
            Generation::Gfx9 => &[],
            Generation::Gfx10_1 | Generation::Gfx10_3 => &[(Self::RESOURCE_LEVEL_GFX10, 1), bounds],
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => {
                let size = if self.swizzles_quads { 3 } else { 1 };
                &[(Self::SWIZZLE_ENABLE_GFX11, size * u32::from(self.swizzle_enable)), bounds]
            }
        };
        set_all(&mut words, own);
        with_swizzle(words, self.swizzle)
    }

    /// Quicker, for a [`Self::padded`] one. `model` has the words of one of no bytes.
    #[inline]
    pub fn to_words_like(&self, model: [u32; 4]) -> [u32; 4] {
        let [low, high, records, padding] = pack(&[
            (Self::INDEX_STRIDE, self.index_stride),
            (Self::BASE_ADDRESS, self.address as u32),
            (Self::BASE_ADDRESS_HI, (self.address >> 32) as u32),
            (Self::NUM_RECORDS, self.num_records),
        ]);
        [low, high, records, model[3] | padding]
    }

    #[inline]
    pub fn from_words(words: &[u32; 4], generation: Generation) -> Result<Self, DescriptorError> {
        let (data_format, number_format) = Self::format_fields(generation).read(words)?;
        let swizzling = (Self::swizzle_field(generation), "SWIZZLE_ENABLE");
        let swizzling = read_enum(words, swizzling, |size| (size != 2).then_some(size))?;
        Ok(Self {
            address: u64::from(Self::BASE_ADDRESS_HI.get(words)) << 32 | u64::from(words[0]),
            stride: Self::STRIDE.get(words),
            num_records: Self::NUM_RECORDS.get(words),
            swizzle: read_swizzle(words)?,
            data_format,
            number_format,
            swizzle_enable: swizzling != 0,
            swizzles_quads: swizzling == 3,
            index_stride: Self::INDEX_STRIDE.get(words),
            add_tid: Self::ADD_TID_ENABLE.is_set(words),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_buffer_has_the_well_known_last_word() {
        let descriptor = BufferDescriptor::raw(0x1234_5678_9abc, 64);
        for generation in Generation::ALL {
            let last = match generation.major() {
                ..=9 => 0x27fac,
                10 => 0x3101_6fac,
                _ => 0x3001_6fac,
            };
            let words = descriptor.to_words(generation);
            assert_eq!(words, [0x5678_9abc, 0x1234, 64, last]);
            assert_eq!(BufferDescriptor::from_words(&words, generation), Ok(descriptor));
        }
    }
}
