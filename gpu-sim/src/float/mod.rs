//! Floats of any width, in any mode.
//!
//! An operation works on doubles, which hold every narrower float, and gives a [`Real`]: the nearest
//! double, and the side of it that the true result lies on. That is enough to round once, to any
//! width and in any direction.

pub mod division;
pub mod elementary;
pub mod halves;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    exponent_bits: u32,
    pub fraction_bits: u32,
}

impl Width {
    pub const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const BFLOAT: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };
    pub const UPPER_HALF_OF_DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 20 };

    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub fn quiet_bit(self) -> u64 {
        self.least_normal() / 2
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity() && bits & self.quiet_bit() == 0
    }
}

/// `(value + a little in the direction of error) * 2^scale`.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub value: f64,
    pub error: f64,
    pub scale: i32,
}

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        Self { value, error: 0.0, scale: 0 }
    }
}

impl Real {
    pub fn scaled(self, scale: i32) -> Self {
        Self { scale, ..self }
    }
}

/// The rounded sum, and what rounding lost.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// For a finite value that is not zero, `(m, e)` with `|value| = m * 2^(e - 52)` and bit 52 of `m`
/// its highest.
pub fn normalize(value: f64) -> (u64, i32) {
    let width = Width::DOUBLE;
    let bits = width.magnitude(value.to_bits());
    let field = (bits >> width.fraction_bits) as i32;
    if field == 0 {
        let shift = bits.leading_zeros() - width.exponent_bits;
        return (bits << shift, 1 - width.bias() - shift as i32);
    }
    ((bits % width.least_normal()) | width.least_normal(), field - width.bias())
}

/// A width, and what the mode says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    pub width: Width,
    pub rounding: Rounding,
    pub denormal_inputs: bool,
    pub denormal_results: bool,
}

impl Precision {
    pub fn flushing(self) -> Self {
        Self { denormal_inputs: false, denormal_results: false, ..self }
    }

    /// The value of the float in the low bits.
    pub fn read(self, bits: u64) -> f64 {
        let width = self.width;
        let magnitude = match width.magnitude(bits) {
            denormal if denormal < width.least_normal() && !self.denormal_inputs => 0.0,
            bits if width == Width::HALF => halves::widen(bits as u32, true).into(),
            bits if width == Width::SINGLE => f32::from_bits(bits as u32).into(),
            bits => f64::from_bits(bits),
        };
        if bits & width.sign() == 0 { magnitude } else { -magnitude }
    }

    /// The bits of the float that `real` rounds to.
    pub fn round(self, real: impl Into<Real>) -> u64 {
        let (real, width) = (real.into(), self.width);
        let sign = if real.value.is_sign_negative() { width.sign() } else { 0 };
        let magnitude = if real.value.is_nan() {
            let payload = real.value.to_bits() >> (52 - width.fraction_bits);
            width.infinity() | width.quiet_bit() | (payload % width.quiet_bit())
        } else if real.value.is_infinite() {
            width.infinity()
        } else if real.value == 0.0 {
            0
        } else {
            self.round_magnitude(real)
        };
        sign | if magnitude < width.least_normal() && !self.denormal_results {
            0
        } else {
            magnitude
        }
    }

    fn round_magnitude(self, real: Real) -> u64 {
        /// Bits below a double's own, the lowest of which stands for the error.
        const GUARD: u32 = 4;
        let width = self.width;
        let (significand, exponent) = normalize(real.value);
        let nudge =
            (real.error * real.value.signum()).partial_cmp(&0.0).map_or(0, |side| side as i64);
        let significand = (significand << GUARD).wrapping_add_signed(nudge);
        // A nudge down from a power of two takes a bit away.
        let top = significand.ilog2() as i32;
        let field = exponent + real.scale + top - (52 + GUARD as i32) + width.bias();
        let dropped = (top - width.fraction_bits as i32 + (1 - field).max(0)).min(63);
        let (kept, rest) = (significand >> dropped, significand % (1 << dropped));
        let outwards = match self.rounding {
            Rounding::NearestEven => None,
            Rounding::Up => Some(real.value > 0.0),
            Rounding::Down => Some(real.value < 0.0),
            Rounding::TowardZero => Some(false),
        };
        let increment = match (outwards, rest.cmp(&(1 << (dropped - 1)))) {
            (Some(outwards), _) => outwards && rest != 0,
            (None, Ordering::Equal) => kept % 2 == 1,
            (None, half) => half == Ordering::Greater,
        };
        // The hidden bit of `kept` adds one to the exponent, as does a carry out of it.
        let below = (field.clamp(1, 2 * width.bias() + 1) - 1) as u64;
        let largest = width.infinity() - u64::from(outwards == Some(false));
        ((below << width.fraction_bits) + kept + u64::from(increment)).min(largest)
    }

    /// `a * b + c`. A product whose own rounding error no double holds is scaled first.
    pub fn fma(self, a: f64, b: f64, c: f64) -> Real {
        const SHIFT: i32 = 600;
        let (product, factor) = ((a * b).abs(), 2f64.powi(SHIFT));
        let is_tiny = product < 2f64.powi(-900) && a != 0.0 && b != 0.0;
        if is_tiny && c.abs() < 2f64.powi(-700) {
            self.fma_in_range(a * factor, b * factor, c * factor * factor).scaled(-2 * SHIFT)
        } else if is_tiny && c.is_finite() {
            Real { value: c, error: a.signum() * b.signum(), scale: 0 }
        } else if product.is_infinite() && a.mul_add(b, c).is_finite() {
            self.fma_in_range(a / 4.0, b, c / 4.0).scaled(2)
        } else {
            self.fma_in_range(a, b, c)
        }
    }

    /// The error is found as in Boldo and Muller's ErrFma.
    fn fma_in_range(self, a: f64, b: f64, c: f64) -> Real {
        let value = a.mul_add(b, c);
        if value.is_infinite() && [a, b, c].iter().all(|term| term.is_finite()) {
            return Real::from(value.signum()).scaled(2 * Width::DOUBLE.bias());
        }
        if value == 0.0 && self.rounding == Rounding::Down {
            return (-(-a).mul_add(b, -c)).into();
        }
        let product = a * b;
        let (small, smallest) = two_sum(c, a.mul_add(b, -product));
        let (large, rest) = two_sum(product, small);
        Real { value, error: (large - value) + rest + smallest, scale: 0 }
    }

    pub fn add(self, a: f64, b: f64) -> Real {
        self.fma(a, 1.0, b)
    }

    pub fn multiply(self, a: f64, b: f64) -> Real {
        let value = a * b;
        if value == 0.0 { value.into() } else { self.fma(a, b, 0.0) }
    }

    /// `a * b + c` with the product rounded, and no denormals anywhere.
    pub fn mad(self, a: f64, b: f64, c: f64) -> Real {
        let flushing = self.flushing();
        self.add(flushing.read(flushing.round(self.multiply(a, b))), c)
    }
}

macro_rules! extremes {
    ($($module:ident: $float:ty;)*) => {$(
        /// The chip's choices: a number before a NaN, and -0 below +0.
        pub mod $module {
            #[inline(always)]
            pub fn min(a: $float, b: $float) -> $float {
                let tie = <$float>::from_bits(a.to_bits() | b.to_bits());
                if a == b { tie } else if a < b || b.is_nan() { a } else { b }
            }

            #[inline(always)]
            pub fn max(a: $float, b: $float) -> $float {
                -min(-a, -b)
            }

            #[inline(always)]
            pub fn median(a: $float, b: $float, c: $float) -> $float {
                let unordered = a.is_nan() | b.is_nan() | c.is_nan();
                if unordered { min(min(a, b), c) } else { max(min(a, b), min(max(a, b), c)) }
            }
        }
    )*};
}

extremes! {
    single: f32;
    double: f64;
}
