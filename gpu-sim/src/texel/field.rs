//! The conversions of a single channel.

use super::small_float::{f32_to_half, f32_to_unsigned, half_to_f32, unsigned_to_f32};
use super::srgb;
use crate::lanes::{LANES, Lanes, clamp, max, to_int, vectorized_into};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    /// Also anything of 32 bits, which passes unchanged.
    #[default]
    Uint,
    Sint,
    Half,
    UnsignedFloat,
    Srgb,
}

/// Where a channel lies in an element, and what its bits mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub kind: Kind,
    pub word: u8,
    pub shift: u8,
    pub bits: u8,
}

/// Runs `$body` vectorised into `$output`, with a `$field` whose kind is a constant.
macro_rules! for_constant_kind {
    ($source:expr, |$field:ident, $output:ident| $body:expr) => {
        for_constant_kind!($source, $field, $output, $body, Unorm Snorm Uscaled Sscaled Uint Sint Half UnsignedFloat Srgb)
    };
    ($source:expr, $field:ident, $output:ident, $body:expr, $($kind:ident)*) => {
        match $source.kind {
            $(Kind::$kind => vectorized_into($output, #[inline(always)] move |$output| {
                let $field = Field { kind: Kind::$kind, ..$source };
                $body
            }),)*
        }
    };
}

impl Field {
    /// The largest unsigned value.
    #[inline(always)]
    pub fn max(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    /// The channel's bits in its dword.
    pub fn mask(self) -> u32 {
        self.max() << self.shift
    }

    #[inline(always)]
    pub fn decode(self, word: u32) -> u32 {
        let unsigned = word >> self.shift & self.max();
        let signed = (word << (32 - self.bits - self.shift)) as i32 >> (32 - self.bits);
        let float = match self.kind {
            Kind::Uint => return unsigned,
            Kind::Sint => return signed as u32,
            Kind::Unorm => unsigned as i32 as f32 / self.max() as f32,
            Kind::Snorm => max(signed as f32 / (self.max() >> 1) as f32, -1.0),
            Kind::Uscaled => unsigned as i32 as f32,
            Kind::Sscaled => signed as f32,
            Kind::Half => half_to_f32(unsigned),
            Kind::UnsignedFloat => unsigned_to_f32(unsigned, self.bits.into()),
            Kind::Srgb => srgb::to_linear(unsigned as u8),
        };
        float.to_bits()
    }

    /// The channel's bits, in their place. NaN becomes zero unless the channel is a float.
    #[inline(always)]
    pub fn encode(self, value: u32) -> u32 {
        let float = f32::from_bits(value);
        let number = if float.is_nan() { 0.0 } else { float };
        let (largest, largest_signed) = (self.max() as f32, (self.max() >> 1) as f32);
        let round = |value: f32| to_int(value.round_ties_even()) as u32;
        let bits = match self.kind {
            Kind::Unorm => round(clamp(float, 0.0, 1.0) * largest),
            Kind::Snorm => round(clamp(number, -1.0, 1.0) * largest_signed),
            Kind::Uscaled => round(clamp(float, 0.0, largest)),
            Kind::Sscaled => round(clamp(number, -largest_signed - 1.0, largest_signed)),
            Kind::Uint => value.min(self.max()),
            Kind::Sint => {
                let limit = (self.max() >> 1) as i32;
                (value as i32).max(!limit).min(limit) as u32
            }
            Kind::Half => f32_to_half(float),
            Kind::UnsignedFloat => f32_to_unsigned(float, self.bits.into()),
            Kind::Srgb => srgb::from_linear(float).into(),
        };
        (bits & self.max()) << self.shift
    }

    pub fn decode_lanes(self, words: &Lanes, values: &mut Lanes) {
        for_constant_kind!(self, |field, values| for i in 0..LANES {
            values[i] = field.decode(words[i]);
        })
    }

    /// Adds the channel's bits to `words`.
    pub fn encode_lanes(self, values: &Lanes, words: &mut Lanes) {
        for_constant_kind!(self, |field, words| for i in 0..LANES {
            words[i] |= field.encode(values[i]);
        })
    }
}
