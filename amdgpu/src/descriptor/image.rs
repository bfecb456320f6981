//! Image descriptors (T#).

use super::{
    DescriptorError, LOD_STEPS, WordField, encode_lod, pack, read_enum, read_swizzle, with_swizzle,
};
use crate::field::hardware_enum;
use crate::format::{DataFormat, NumberFormat, Swizzle};
use crate::surface::SwizzleMode;

hardware_enum! {
    /// Drivers give Vulkan's 1D images the 2D types on gfx9.
    #[derive(Default)]
    pub enum ImageType {
        D1 = 8,
        #[default]
        D2 = 9,
        D3 = 10,
        Cube = 11,
        D1Array = 12,
        D2Array = 13,
        D2Msaa = 14,
        D2MsaaArray = 15,
    }
}

impl ImageType {
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::D2Msaa | Self::D2MsaaArray)
    }
}

hardware_enum! {
    /// The format's own swizzle, which tells where a border colour's components belong.
    #[derive(Default)]
    pub enum BorderSwizzle {
        #[default]
        Xyzw = 0,
        Xwyz = 1,
        Wzyx = 2,
        Wxyz = 3,
        Zyxw = 4,
        Yxwz = 5,
    }
}

/// Sizes are counts, where the words hold one less. A null descriptor is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ImageDescriptor {
    /// Of the whole surface; a multiple of 256.
    pub address: u64,
    pub image_type: ImageType,
    pub data_format: DataFormat,
    pub number_format: NumberFormat,
    pub swizzle: Swizzle,
    pub border_swizzle: BorderSwizzle,
    pub swizzle_mode: SwizzleMode,
    /// Of the surface's level 0, in texels.
    pub width: u32,
    pub height: u32,
    /// The depth of a 3D image; otherwise one more than the view's last layer.
    pub depth: u32,
    /// See [`crate::surface::Surface::effective_pitch`].
    pub pitch: u32,
    pub base_layer: u32,
    pub base_level: u32,
    /// The view's last level; in a multisampled image, log2 of the sample count.
    pub last_level: u32,
    /// The surface's last level; in a multisampled image, log2 of the sample count.
    pub max_level: u32,
    pub min_lod: f32,
}

impl ImageDescriptor {
    pub const BYTES: usize = 32;

    pub const BASE_ADDRESS: WordField = WordField::new(0, 0, 31);
    pub const BASE_ADDRESS_HI: WordField = WordField::new(1, 0, 7);
    pub const MIN_LOD: WordField = WordField::new(1, 8, 19);
    pub const DATA_FORMAT: WordField = WordField::new(1, 20, 25);
    pub const NUM_FORMAT: WordField = WordField::new(1, 26, 29);
    pub const WIDTH: WordField = WordField::new(2, 0, 13);
    pub const HEIGHT: WordField = WordField::new(2, 14, 27);
    pub const BASE_LEVEL: WordField = WordField::new(3, 12, 15);
    pub const LAST_LEVEL: WordField = WordField::new(3, 16, 19);
    pub const SW_MODE: WordField = WordField::new(3, 20, 24);
    pub const TYPE: WordField = WordField::new(3, 28, 31);
    pub const DEPTH: WordField = WordField::new(4, 0, 12);
    pub const PITCH: WordField = WordField::new(4, 13, 28);
    pub const BC_SWIZZLE: WordField = WordField::new(4, 29, 31);
    pub const BASE_ARRAY: WordField = WordField::new(5, 0, 12);
    pub const ARRAY_PITCH: WordField = WordField::new(5, 13, 16);
    pub const MAX_MIP: WordField = WordField::new(5, 28, 31);
    pub const COMPRESSION_EN: WordField = WordField::new(6, 21, 21);

    /// Whether the words describe no image, so that loads give zero and stores do nothing.
    pub fn is_null(words: &[u32; 8]) -> bool {
        Self::DATA_FORMAT.get(words) == DataFormat::Invalid.bits()
    }

    pub fn to_words(&self) -> [u32; 8] {
        let words = pack(&[
            (Self::BASE_ADDRESS, (self.address >> 8) as u32),
            (Self::BASE_ADDRESS_HI, (self.address >> 40) as u32),
            (Self::MIN_LOD, encode_lod(self.min_lod)),
            (Self::DATA_FORMAT, self.data_format.bits()),
            (Self::NUM_FORMAT, self.number_format.bits()),
            (Self::WIDTH, self.width.saturating_sub(1)),
            (Self::HEIGHT, self.height.saturating_sub(1)),
            (Self::BASE_LEVEL, self.base_level),
            (Self::LAST_LEVEL, self.last_level),
            (Self::SW_MODE, self.swizzle_mode.bits()),
            (Self::TYPE, self.image_type.bits()),
            (Self::DEPTH, self.depth.saturating_sub(1)),
            (Self::PITCH, self.pitch.saturating_sub(1)),
            (Self::BC_SWIZZLE, self.border_swizzle.bits()),
            (Self::BASE_ARRAY, self.base_layer),
            (Self::MAX_MIP, self.max_level),
        ]);
        with_swizzle(words, self.swizzle)
    }

    pub fn from_words(words: &[u32; 8]) -> Result<Self, DescriptorError> {
        for (field, name) in
            [(Self::COMPRESSION_EN, "COMPRESSION_EN"), (Self::ARRAY_PITCH, "ARRAY_PITCH")]
        {
            read_enum(words, (field, name), |value| (value == 0).then_some(()))?;
        }
        Ok(Self {
            address: u64::from(Self::BASE_ADDRESS_HI.get(words)) << 40 | u64::from(words[0]) << 8,
            image_type: read_enum(words, (Self::TYPE, "TYPE"), ImageType::from_bits)?,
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
            swizzle: read_swizzle(words)?,
            border_swizzle: read_enum(
                words,
                (Self::BC_SWIZZLE, "BC_SWIZZLE"),
                BorderSwizzle::from_bits,
            )?,
            swizzle_mode: read_enum(words, (Self::SW_MODE, "SW_MODE"), SwizzleMode::from_bits)?,
            width: Self::WIDTH.get(words) + 1,
            height: Self::HEIGHT.get(words) + 1,
            depth: Self::DEPTH.get(words) + 1,
            pitch: Self::PITCH.get(words) + 1,
            base_layer: Self::BASE_ARRAY.get(words),
            base_level: Self::BASE_LEVEL.get(words),
            last_level: Self::LAST_LEVEL.get(words),
            max_level: Self::MAX_MIP.get(words),
            min_lod: Self::MIN_LOD.get(words) as f32 / LOD_STEPS,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::XYZW;

    fn example() -> ImageDescriptor {
        ImageDescriptor {
            address: 0x8012_3456_0000,
            image_type: ImageType::D2Array,
            data_format: DataFormat::Bc7,
            number_format: NumberFormat::Srgb,
            swizzle: XYZW,
            border_swizzle: BorderSwizzle::Zyxw,
            swizzle_mode: SwizzleMode::Standard64KXor,
            width: 16384,
            height: 3,
            depth: 7,
            pitch: 4096,
            base_layer: 2,
            base_level: 1,
            last_level: 5,
            max_level: 14,
            min_lod: 1.5,
        }
    }

    #[test]
    fn words_round_trip() {
        assert_eq!(ImageDescriptor::from_words(&example().to_words()), Ok(example()));
    }

    #[test]
    fn compression_is_refused_by_name() {
        let mut words = example().to_words();
        ImageDescriptor::COMPRESSION_EN.set(&mut words, 1);
        assert_eq!(ImageDescriptor::from_words(&words).unwrap_err().field, "COMPRESSION_EN");
    }
}
