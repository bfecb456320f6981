//! Floats with five exponent bits, converted without branches so that loops of them vectorise.

use crate::lanes::{max, to_int};

const EXPONENT_BITS: u32 = 5;
const BIAS: u32 = 15;
const MAX_EXPONENT: u32 = 31;
const F32_MANTISSA_BITS: u32 = 23;
const F32_BIAS: u32 = 127;
const REBIAS: u32 = (F32_BIAS - BIAS) << F32_MANTISSA_BITS;
const HALF_SIGN: u32 = 0x8000;

#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + F32_BIAS as i32) as u32) << F32_MANTISSA_BITS)
}

/// The value of a float of `width` bits that has no sign.
#[inline(always)]
pub fn unsigned_to_f32(bits: u32, width: u32) -> f32 {
    let mantissa_bits = width - EXPONENT_BITS;
    let widened = bits << (F32_MANTISSA_BITS - mantissa_bits);
    let denormal = bits as i32 as f32 * power_of_two(1 - (BIAS + mantissa_bits) as i32);
    let exponent = bits >> mantissa_bits;
    let rebias = if exponent == MAX_EXPONENT { 2 * REBIAS } else { REBIAS };
    if exponent == 0 { denormal } else { f32::from_bits(widened + rebias) }
}

/// Rounds a magnitude to nearest even; what is too large becomes infinity.
#[inline(always)]
fn round_magnitude(value: f32, mantissa_bits: u32) -> u32 {
    let dropped = F32_MANTISSA_BITS - mantissa_bits;
    let infinity = MAX_EXPONENT << mantissa_bits;
    let rebiased = value.to_bits().wrapping_sub(REBIAS);
    let rounding = (1 << (dropped - 1)) - 1 + (rebiased >> dropped & 1);
    let normal = (rebiased.wrapping_add(rounding) >> dropped).min(infinity);
    let denormal = (value * power_of_two((BIAS + mantissa_bits) as i32 - 1)).round_ties_even();
    if value.is_nan() {
        infinity | 1 << (mantissa_bits - 1)
    } else if value < power_of_two(1 - BIAS as i32) {
        to_int(denormal) as u32
    } else {
        normal
    }
}

/// Negative values become zero, and finite values stay finite.
#[inline(always)]
pub fn f32_to_unsigned(value: f32, width: u32) -> u32 {
    let mantissa_bits = width - EXPONENT_BITS;
    let rounded = round_magnitude(max(0.0, value).abs(), mantissa_bits);
    if value.is_finite() { rounded.min((MAX_EXPONENT << mantissa_bits) - 1) } else { rounded }
}

/// The half in the low 16 bits.
#[inline(always)]
pub fn half_to_f32(bits: u32) -> f32 {
    f32::from_bits(unsigned_to_f32(bits & (HALF_SIGN - 1), 15).to_bits() | (bits & HALF_SIGN) << 16)
}

#[inline(always)]
pub fn f32_to_half(value: f32) -> u32 {
    round_magnitude(value.abs(), 10) | value.to_bits() >> 16 & HALF_SIGN
}
