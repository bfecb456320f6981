//! Halves by way of singles, in a form that the host's compiler vectorises.
//!
//! A single holds the product of two halves exactly. It has over twice their bits, so a sum, a
//! quotient or a root may be rounded to a single first (Figueroa, 1995).

use crate::texel::{f32_to_half, half_to_f32};

const SIGN: u32 = 1 << 31;
const SINGLE_INFINITY: u32 = 0xff << 23;
const INFINITY: u32 = 0x7c00;
const QUIET: u32 = 0x200;
const LEAST_NORMAL: u32 = 0x400;
/// The difference of the exponents' biases, in a single's exponent field.
const REBIAS: u32 = (127 - 15) << 23;

/// The value of the half in the low bits.
#[inline(always)]
pub fn widen(half: u32, denormals: bool) -> f32 {
    let kept = if (half & INFINITY != 0) | denormals { 0xffff } else { 0x8000 };
    half_to_f32(half & kept | if half & 0x7fff > INFINITY { QUIET } else { 0 })
}

/// The nearest half, or the even one of two.
#[inline(always)]
pub fn round(value: f32, denormals: bool) -> u32 {
    assemble(value, f32_to_half(value.abs()), denormals)
}

/// The next half toward zero.
#[inline(always)]
pub fn truncate(value: f32, denormals: bool) -> u32 {
    let magnitude = value.to_bits() & !SIGN;
    let finite = if magnitude < REBIAS + (1 << 23) {
        (magnitude >> 13 & 0x3ff | LEAST_NORMAL) >> (128 - 15 - (magnitude >> 23)).min(31)
    } else {
        ((magnitude - REBIAS) >> 13).min(INFINITY - 1)
    };
    assemble(value, finite, denormals)
}

/// `finite` is the half's magnitude, if `value` is finite.
#[inline(always)]
fn assemble(value: f32, finite: u32, denormals: bool) -> u32 {
    let magnitude = value.to_bits() & !SIGN;
    let half = if magnitude >= SINGLE_INFINITY {
        INFINITY | magnitude >> 13 & 0x3ff | if magnitude > SINGLE_INFINITY { QUIET } else { 0 }
    } else if (finite >= LEAST_NORMAL) | denormals {
        finite
    } else {
        0
    };
    (value.to_bits() & SIGN) >> 16 | half
}

/// `a * b + c` of three halves, rounded to odd. That keeps it off a tie that the true sum is not on.
#[inline(always)]
pub fn fused(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    let sum = product + c;
    let from_c = sum - product;
    let outward_error = ((product - (sum - from_c)) + (c - from_c)) * 1_f32.copysign(sum);
    let (is_over, is_under) = (outward_error < 0.0, outward_error > 0.0);
    f32::from_bits(sum.to_bits().wrapping_sub(is_over.into()) | u32::from(is_over | is_under))
}
