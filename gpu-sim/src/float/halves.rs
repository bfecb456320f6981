//! Halves by way of singles, in a form that the host's compiler vectorises.
//!
//! A single holds the product of two halves exactly. It has over twice their bits, so a sum, a
//! quotient or a root may be rounded to a single first (Figueroa, 1995).

#![allow(unsafe_code)]

use crate::lanes::{Lanes, fill};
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

/// [`widen`] in every lane, for use inside a kernel.
#[inline(always)]
pub fn widen_lanes(halves: &Lanes, denormals: bool) -> Lanes<f32> {
    #[cfg(target_arch = "x86_64")]
    if denormals && is_x86_feature_detected!("avx512f") {
        // SAFETY: the host has the extension.
        return unsafe { avx512::widen(halves) };
    }
    fill(
        #[inline(always)]
        |lane| widen(halves[lane], denormals),
    )
}

/// [`round`] in every lane, for use inside a kernel.
#[inline(always)]
pub fn round_lanes(values: &Lanes<f32>, denormals: bool) -> Lanes {
    #[cfg(target_arch = "x86_64")]
    if denormals && is_x86_feature_detected!("avx512f") {
        // SAFETY: the host has the extension.
        return unsafe { avx512::round(values) };
    }
    fill(
        #[inline(always)]
        |lane| round(values[lane], denormals),
    )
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

/// The single beside a double whose last bit is set, unless it is equal. It rounds to the same half.
#[inline(always)]
pub fn odd(value: f64) -> f32 {
    let nearest = value as f32;
    to_odd(nearest, f64::from(nearest).abs() > value.abs(), f64::from(nearest).abs() < value.abs())
}

/// From the nearest single, and whether its magnitude is over or under the true one.
#[inline(always)]
fn to_odd(nearest: f32, is_over: bool, is_under: bool) -> f32 {
    f32::from_bits(nearest.to_bits().wrapping_sub(is_over.into()) | u32::from(is_over | is_under))
}

/// `a * b + c` of three halves, rounded to odd. That keeps it off a tie that the true sum is not on.
#[inline(always)]
pub fn fused(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    let sum = product + c;
    let from_c = sum - product;
    let outward_error = ((product - (sum - from_c)) + (c - from_c)) * 1_f32.copysign(sum);
    to_odd(sum, outward_error < 0.0, outward_error > 0.0)
}

/// The host's compiler does not find these instructions by itself.
#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use crate::lanes::{LANES, Lanes};

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn widen(halves: &Lanes) -> Lanes<f32> {
        let mut singles = [0.0; LANES];
        for (to, from) in singles.as_chunks_mut::<16>().0.iter_mut().zip(halves.as_chunks::<16>().0)
        {
            // SAFETY: each chunk has the size of a vector.
            unsafe {
                let packed = _mm512_cvtepi32_epi16(_mm512_loadu_epi32(from.as_ptr().cast()));
                _mm512_storeu_ps(to.as_mut_ptr(), _mm512_cvtph_ps(packed));
            }
        }
        singles
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    pub fn round(singles: &Lanes<f32>) -> Lanes {
        let mut halves = [0; LANES];
        for (to, from) in halves.as_chunks_mut::<16>().0.iter_mut().zip(singles.as_chunks::<16>().0)
        {
            // SAFETY: each chunk has the size of a vector.
            unsafe {
                let packed =
                    _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm512_loadu_ps(from.as_ptr()));
                _mm512_storeu_epi32(to.as_mut_ptr().cast(), _mm512_cvtepu16_epi32(packed));
            }
        }
        halves
    }
}
