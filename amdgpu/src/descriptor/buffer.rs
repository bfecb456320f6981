//! Buffer descriptors (V#).

use super::{DescriptorError, WordField, pack, read_enum, read_swizzle, with_swizzle};
use crate::format::{DataFormat, NumberFormat, Swizzle, XYZW};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BufferDescriptor {
    pub address: u64,
    pub stride: u32,
    /// Bytes, or elements where the stride is not zero and the access is indexed.
    pub num_records: u32,
    pub swizzle: Swizzle,
    /// With `add_tid` and an untyped access, the chip reads this field as stride bits 14 to 17.
    pub data_format: DataFormat,
    pub number_format: NumberFormat,
    /// Interleaves the dwords of `8 << index_stride` consecutive elements, as scratch does.
    pub swizzle_enable: bool,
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
    pub const ADD_TID_ENABLE: WordField = WordField::new(3, 23, 23);

    /// `bytes` bytes of untyped memory. The format is not used, but `Invalid` would unbind it.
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

    pub fn to_words(&self) -> [u32; 4] {
        let words = pack(&[
            (Self::BASE_ADDRESS, self.address as u32),
            (Self::BASE_ADDRESS_HI, (self.address >> 32) as u32),
            (Self::STRIDE, self.stride),
            (Self::SWIZZLE_ENABLE, self.swizzle_enable.into()),
            (Self::NUM_RECORDS, self.num_records),
            (Self::NUM_FORMAT, self.number_format.bits()),
            (Self::DATA_FORMAT, self.data_format.bits()),
            (Self::INDEX_STRIDE, self.index_stride),
            (Self::ADD_TID_ENABLE, self.add_tid.into()),
        ]);
        with_swizzle(words, self.swizzle)
    }

    #[inline]
    pub fn from_words(words: &[u32; 4]) -> Result<Self, DescriptorError> {
        Ok(Self {
            address: u64::from(Self::BASE_ADDRESS_HI.get(words)) << 32 | u64::from(words[0]),
            stride: Self::STRIDE.get(words),
            num_records: Self::NUM_RECORDS.get(words),
            swizzle: read_swizzle(words)?,
            data_format: read_enum(
                words,
                (Self::DATA_FORMAT, "DATA_FORMAT"),
                DataFormat::from_bits,
            )?,
            number_format: read_enum(
                words,
                (Self::NUM_FORMAT, "NUM_FORMAT"),
                NumberFormat::from_bits,
            )?,
            swizzle_enable: Self::SWIZZLE_ENABLE.is_set(words),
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
        assert_eq!(descriptor.to_words(), [0x5678_9abc, 0x1234, 64, 0x27fac]);
        assert_eq!(BufferDescriptor::from_words(&descriptor.to_words()), Ok(descriptor));
    }
}
