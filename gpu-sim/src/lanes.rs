//! Lane masks, and loops over all lanes of a wave.
//!
//! Each loop is compiled once for each vector extension and picked at run time. The scalar helpers
//! stand in for standard methods whose handling of NaN and overflow keeps a loop from vectorising.

#![allow(unsafe_code)]

use amdgpu::descriptor::CompareFunc;
use multiversion::multiversion;

pub const LANES: usize = 64;
pub const QUADS: usize = LANES / 4;

/// One value for each lane.
pub type Lanes<T = u32> = [T; LANES];

/// Runs `kernel`, which must be `#[inline(always)]`, with the host's best vector instructions.
/// Passing `output` apart from what the kernel captures tells the compiler that they do not overlap.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi2",
    "x86_64+avx2+fma+bmi2"
))]
pub fn vectorized_into<T: ?Sized, R, F: FnOnce(&mut T) -> R>(output: &mut T, kernel: F) -> R {
    kernel(output)
}

/// As [`vectorized_into`], for a kernel that returns all that it makes.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    vectorized_into(
        &mut (),
        #[inline(always)]
        |()| kernel(),
    )
}

/// Starts on a cache line, so that no vector of it straddles two.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// The array of `value(index)`, for use inside a [`vectorized`] kernel.
#[inline(always)]
pub fn fill<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut result = [T::default(); N];
    for (index, slot) in result.iter_mut().enumerate() {
        *slot = value(index);
    }
    result
}

/// The array of `value(lane)`, computed with vector instructions.
#[inline(always)]
pub fn per_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> Lanes<T> {
    vectorized(
        #[inline(always)]
        || fill(value),
    )
}

/// The mask of the lanes for which `test` holds.
#[inline(always)]
pub fn mask_of(test: impl Fn(usize) -> bool) -> u64 {
    vectorized(
        #[inline(always)]
        || mask_where(test),
    )
}

/// The same, for use inside a [`vectorized`] kernel.
#[inline(always)]
pub fn mask_where(test: impl Fn(usize) -> bool) -> u64 {
    sign_bits(fill(
        #[inline(always)]
        |lane| -i8::from(test(lane)),
    ))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn sign_bits(bytes: Lanes<i8>) -> u64 {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
    let parts: [__m128i; 4] = bytemuck::cast(bytes);
    // SAFETY: every x86-64 processor has SSE2.
    parts.iter().rfold(0, |mask, &part| mask << 16 | unsafe { _mm_movemask_epi8(part) } as u64)
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn sign_bits(bytes: Lanes<i8>) -> u64 {
    bytes.iter().rfold(0, |mask, &byte| mask << 1 | u64::from(byte < 0))
}

#[inline(always)]
pub fn has_lane(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The mask of the first `count` lanes, from 1 to 64.
#[inline]
pub fn first_lanes(count: usize) -> u64 {
    u64::MAX >> (LANES - count)
}

/// The first lane of each quad.
pub const EVERY_QUAD: u64 = 0x1111_1111_1111_1111;

/// The first lane of each quad that has any lane in `mask`.
#[inline(always)]
pub fn occupied_quads(mask: u64) -> u64 {
    (mask | mask >> 1 | mask >> 2 | mask >> 3) & EVERY_QUAD
}

/// The lanes of a mask, in order.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// `b` if either is NaN.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `b` if either is NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// NaN gives `low`.
#[inline(always)]
pub fn clamp(value: f32, low: f32, high: f32) -> f32 {
    min(max(value, low), high)
}

/// Adding this leaves an integer, rounded to nearest, in the low bits of a double.
pub const TO_INTEGER: f64 = (3_u64 << 51) as f64;

/// Rounds towards zero and saturates at ±2³⁰, which leaves room to add; NaN gives the lower limit.
#[inline(always)]
pub fn to_int(value: f32) -> i32 {
    const LIMIT: f32 = (1 << 30) as f32;
    // SAFETY: the clamped value is not NaN and lies within the range of `i32`.
    unsafe { clamp(value, -LIMIT, LIMIT).to_int_unchecked() }
}

/// Whether `a` and `b` pass a comparison, whose number has a bit for less, equal and greater.
#[inline(always)]
pub fn compare<T: PartialOrd>(func: CompareFunc, a: T, b: T) -> bool {
    let passes = |outcome: CompareFunc| func as u8 & outcome as u8 == outcome as u8;
    (a < b) & passes(CompareFunc::Less)
        | (a == b) & passes(CompareFunc::Equal)
        | (a > b) & passes(CompareFunc::Greater)
        | (a != b) & passes(CompareFunc::NotEqual)
}

pub fn as_floats(lanes: &Lanes) -> &Lanes<f32> {
    bytemuck::cast_ref(lanes)
}

pub fn as_bits(lanes: &Lanes<f32>) -> &Lanes {
    bytemuck::cast_ref(lanes)
}
