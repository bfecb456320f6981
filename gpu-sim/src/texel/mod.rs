//! Converts between elements in memory and values in registers.
//!
//! A raw element is up to four little-endian dwords. Its values are the channels X, Y, Z and W,
//! each the bits of a float or an integer.

mod field;
mod small_float;
mod srgb;

use amdgpu::format::{Channel, DataFormat, NumberFormat, shared_exponent};

use crate::lanes::{LANES, Lanes, per_lane};
pub use field::Field;
use field::Kind;
pub use small_float::{f32_to_half, half_to_f32};

/// The conversions of one uncompressed format.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    data: DataFormat,
    number: NumberFormat,
    fields: [Field; 4],
    channels: u8,
    bytes: u8,
}

impl Codec {
    /// `None` if the format is invalid or compressed, or its channels cannot hold such numbers.
    pub fn new(data: DataFormat, number: NumberFormat) -> Option<Self> {
        let widths = data.channel_bits();
        let mut fields = [Field::default(); 4];
        let mut position = 0;
        for (channel, &bits) in widths.iter().enumerate() {
            let kind = match (number, bits) {
                (NumberFormat::Float, _) if data == DataFormat::D5_9_9_9 => Kind::Uint,
                (_, _) if data == DataFormat::D5_9_9_9 => return None,
                (NumberFormat::Float | NumberFormat::Uint | NumberFormat::Sint, 32) => Kind::Uint,
                (NumberFormat::Float, 16) => Kind::Half,
                (NumberFormat::Float, 10 | 11) => Kind::UnsignedFloat,
                (NumberFormat::Srgb, 8) if channel < 3 => Kind::Srgb,
                (NumberFormat::Srgb, 8) => Kind::Unorm,
                (NumberFormat::Float | NumberFormat::Srgb, _) | (_, 32) => return None,
                (NumberFormat::Unorm, _) => Kind::Unorm,
                (NumberFormat::Snorm, _) => Kind::Snorm,
                (NumberFormat::Uscaled, _) => Kind::Uscaled,
                (NumberFormat::Sscaled, _) => Kind::Sscaled,
                (NumberFormat::Uint, _) => Kind::Uint,
                (NumberFormat::Sint, _) => Kind::Sint,
            };
            fields[channel] = Field { kind, word: position / 32, shift: position % 32, bits };
            position += bits;
        }
        let (channels, bytes) = (widths.len() as u8, position.div_ceil(8));
        (channels > 0).then_some(Self { data, number, fields, channels, bytes })
    }

    /// The size of an element.
    pub fn bytes(&self) -> u32 {
        self.bytes.into()
    }

    #[inline]
    pub fn number_format(&self) -> NumberFormat {
        self.number
    }

    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields[..self.channels.into()]
    }

    /// The number 1 as this format's values have it.
    pub fn one(&self) -> u32 {
        if self.number.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// The value of a channel that the format lacks.
    pub fn absent(&self, channel: usize) -> u32 {
        if channel == 3 { self.one() } else { 0 }
    }

    /// The values that a normalised format holds.
    pub fn range(&self) -> Option<[f32; 2]> {
        match self.number {
            NumberFormat::Unorm | NumberFormat::Srgb => Some([0.0, 1.0]),
            NumberFormat::Snorm => Some([-1.0, 1.0]),
            _ => None,
        }
    }

    /// Channels that the format lacks are those of (0, 0, 0, 1).
    pub fn decode_lanes(&self, raw: &[Lanes; 4], values: &mut [Lanes; 4]) {
        for (channel, values) in values.iter_mut().enumerate() {
            match self.fields().get(channel) {
                None => *values = [self.absent(channel); LANES],
                Some(_) if self.data == DataFormat::D5_9_9_9 => {
                    *values = per_lane(|i| shared_exponent::decode(raw[0][i], channel).to_bits());
                }
                Some(field) => field.decode_lanes(&raw[usize::from(field.word)], values),
            }
        }
    }

    /// Rounds to the nearest values that the format holds. Only the dwords of an element are written.
    pub fn encode_lanes(&self, values: [&Lanes; 4], raw: &mut [Lanes; 4]) {
        if self.data == DataFormat::D5_9_9_9 {
            let color = |i: usize| [0, 1, 2].map(|channel| f32::from_bits(values[channel][i]));
            raw[0] = std::array::from_fn(|i| shared_exponent::encode(color(i)));
            return;
        }
        raw[..self.bytes().div_ceil(4) as usize].fill([0; LANES]);
        for (field, values) in self.fields().iter().zip(values) {
            field.encode_lanes(values, &mut raw[usize::from(field.word)]);
        }
    }

    /// The value of [`Channel::Zero`] or [`Channel::One`].
    pub fn constant(&self, channel: Channel) -> u32 {
        if channel == Channel::One { self.one() } else { 0 }
    }

    /// A value as a `d16` load returns it.
    #[inline(always)]
    pub fn narrow(&self, value: u32) -> u16 {
        if self.number.is_integer() {
            value as u16
        } else {
            f32_to_half(f32::from_bits(value)) as u16
        }
    }

    /// The value that the data of a `d16` store stands for.
    #[inline]
    pub fn widen(&self, value: u16) -> u32 {
        match self.number {
            NumberFormat::Uint => value.into(),
            NumberFormat::Sint => value as i16 as u32,
            _ => half_to_f32(value.into()).to_bits(),
        }
    }
}

#[cfg(test)]
mod tests;
