//! The sRGB curve, by table and correctly rounded in both directions.

use std::sync::LazyLock;

use crate::lanes::{clamp, to_int};

/// Enough that no bucket of linear values spans more than two codes.
const BUCKETS: usize = 4096;

struct Tables {
    linear: [f32; 256],
    /// The linear value from which each code's successor is nearer.
    upper_bound: [f32; 256],
    lowest_code: [u8; BUCKETS + 1],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let curve = |code: f64| match code / 255.0 {
        value @ ..=0.04045 => (value / 12.92) as f32,
        value => ((value + 0.055) / 1.055).powf(2.4) as f32,
    };
    let upper_bound: [f32; 256] = std::array::from_fn(|code| curve(code as f64 + 0.5));
    Tables {
        linear: std::array::from_fn(|code| curve(code as f64)),
        upper_bound,
        lowest_code: std::array::from_fn(|bucket| {
            upper_bound.partition_point(|&bound| bound <= bucket as f32 / BUCKETS as f32) as u8
        }),
    }
});

#[inline]
pub fn to_linear(code: u8) -> f32 {
    TABLES.linear[usize::from(code)]
}

#[inline]
pub fn from_linear(value: f32) -> u8 {
    let (tables, value) = (&*TABLES, clamp(value, 0.0, 1.0));
    let code = tables.lowest_code[to_int(value * BUCKETS as f32) as usize];
    code + u8::from(value >= tables.upper_bound[usize::from(code)])
}
