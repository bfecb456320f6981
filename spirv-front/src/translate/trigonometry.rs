//! The inverse trigonometric functions, as polynomials. Vulkan allows an arc tangent 4096 ULP,
//! which is a relative error of 2.4e-4, and derives the precision of the others from it.

use std::f64::consts::{FRAC_PI_2, PI};

use nir::{Float, Int};
/// `atan(x) / x` in `x²` on [0, 1]: Abramowitz and Stegun, 4.4.47.
const ATAN: [f64; 5] = [0.999_866, -0.330_299_5, 0.180_141, -0.085_133, 0.020_835_1];
/// `acos(x) / sqrt(1 - x)` on [0, 1]: Abramowitz and Stegun, 4.4.45.
const ACOS: [f64; 4] = [1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3];
/// `asin(x) / x` in `x²` on [0, 1/2], fitted to a relative error of 4e-5.
const ASIN: [f64; 3] = [1.0, 0.165_05, 0.094_4];

fn acos_of_magnitude(x: Float) -> Float {
    x.abs().short_of(1.0).sqrt() * x.abs().polynomial(&ACOS)
}

pub fn acos(x: Float) -> Float {
    let angle = acos_of_magnitude(x);
    angle.unless(x.lt(0.0), angle.short_of(PI))
}

pub fn asin(x: Float) -> Float {
    // Near zero, the difference from a right angle would have no correct digit.
    let small = x * (x * x).polynomial(&ASIN);
    acos_of_magnitude(x).short_of(FRAC_PI_2).with_sign_of(x).unless(x.abs().lt(0.5), small)
}

/// The angle in the first quadrant, given the smaller of its tangent and cotangent.
fn first_quadrant<'c>(ratio: Float<'c>, steep: Int<'c>) -> Float<'c> {
    let angle = ratio * (ratio * ratio).polynomial(&ATAN);
    angle.unless(steep, angle.short_of(FRAC_PI_2))
}

pub fn atan(x: Float) -> Float {
    let steep = x.like(1.0).lt(x.abs());
    first_quadrant(x.abs().unless(steep, x.abs().rcp()), steep).abs().with_sign_of(x)
}

pub fn atan2<'c>(y: Float<'c>, x: Float<'c>) -> Float<'c> {
    let (smaller, larger) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
    // Equal sizes may both be zero or infinite. Shaders do ask for the angle of the origin.
    let diagonal = x.like(1.0).unless(larger.eq(0.0), 0.0);
    // The reciprocal of the largest floats is denormal, and may be flushed.
    let scale = x.like(0.25).unless(larger.lt(4.0), 1.0);
    let ratio = ((smaller * scale) / (larger * scale)).unless(smaller.eq(larger), diagonal);
    let angle = first_quadrant(ratio, x.abs().lt(y.abs()));
    let angle = angle.unless(x.lt(0.0), angle.short_of(PI)).with_sign_of(y);
    // The minimum and the maximum have dropped a NaN.
    if x.code.is_exact() { angle.unless(x.ne(x) | y.ne(y), x + y) } else { angle }
}
