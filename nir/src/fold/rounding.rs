//! Floats of each size, to and from `f64`.

use half::f16;

use crate::{Denormals, FloatMode, Rounding};

pub(super) fn sign_bit(bits: u8) -> u64 {
    1 << (bits - 1)
}

/// The number that a float of `bits` bits stands for.
pub fn decode_float(value: u64, bits: u8) -> f64 {
    match bits {
        16 => f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}

/// The nearest float of `bits` bits.
pub fn encode_float(value: f64, bits: u8) -> u64 {
    match bits {
        16 => {
            let near = value as f32;
            let odd = round_to_odd(near.to_bits().into(), near.into(), value - f64::from(near));
            f16::from_f32(f32::from_bits(odd as u32)).to_bits().into()
        }
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Of the two floats around `near + error`, the odd one. Rounding that again does no harm.
fn round_to_odd(encoded: u64, near: f64, error: f64) -> u64 {
    if error == 0.0 || !error.is_finite() || encoded % 2 == 1 {
        encoded
    } else if error.is_sign_negative() == near.is_sign_negative() {
        encoded + 1
    } else {
        encoded - 1
    }
}

/// A real number: the nearest `f64`, and what that leaves out.
#[derive(Clone, Copy)]
pub(super) struct Real {
    near: f64,
    error: f64,
}

impl Real {
    pub fn exact(near: f64) -> Self {
        Self { near, error: 0.0 }
    }

    pub fn integer(value: i128) -> Self {
        let near = value as f64;
        Self { near, error: (value - near as i128) as f64 }
    }

    pub fn sum(a: f64, b: f64) -> Self {
        let near = a + b;
        let b_part = near - a;
        Self::checked(near, (a - (near - b_part)) + (b - b_part), &[a, b])
    }

    pub fn product(a: f64, b: f64) -> Self {
        Self::with_tiny_product(a * b, [a, b, 0.0])
            .unwrap_or_else(|| Self::checked(a * b, a.mul_add(b, -(a * b)), &[a, b]))
    }

    pub fn fused(a: f64, b: f64, c: f64) -> Self {
        let near = a.mul_add(b, c);
        if let Some(real) = Self::with_tiny_product(near, [a, b, c]) {
            return real;
        }
        if (a * b).is_infinite() && near.is_finite() {
            return Self { near, ..Self::fused(a / 4.0, b, c / 4.0) };
        }
        let product = Self::product(a, b);
        let sum = Self::sum(product.near, c);
        Self::checked(near, (sum.near - near) + sum.error + product.error, &[a, b, c])
    }

    /// `a * b + c`, if no double holds the product's error. Rounding needs only its sign, which scaling keeps.
    fn with_tiny_product(near: f64, [a, b, c]: [f64; 3]) -> Option<Self> {
        let factor = 2f64.powi(600);
        let is_tiny = (a * b).abs() < 2f64.powi(-900) && a != 0.0 && b != 0.0 && c.is_finite();
        is_tiny.then(|| {
            if c.abs() >= 2f64.powi(-700) {
                return Self { near, error: a.signum() * b.signum() };
            }
            // The product of the two least doubles is tiny even then, and is scaled once more.
            let scaled = Self::fused(a * factor, b * factor, c * factor * factor);
            Self { near, error: (scaled.near - near * factor * factor) + scaled.error }
        })
    }

    /// An infinity from finite inputs is too large, by an infinite error.
    pub fn checked(near: f64, error: f64, inputs: &[f64]) -> Self {
        if near.is_infinite() && inputs.iter().all(|input| input.is_finite()) {
            Self { near, error: -near }
        } else {
            Self { near, error: if error.is_finite() { error } else { 0.0 } }
        }
    }
}

/// Floats of one size, under one mode.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub bits: u8,
    pub flush: bool,
    pub toward_zero: bool,
}

impl Format {
    pub fn new(bits: u8, mode: FloatMode) -> Self {
        // Left free, GPUs flush 32-bit denormals and keep the others.
        let flush = match mode.denormals {
            Denormals::Any => bits == 32,
            Denormals::Preserve => false,
            Denormals::Flush => true,
        };
        Self { bits, flush, toward_zero: mode.rounding == Rounding::TowardZero }
    }

    pub fn mantissa_bits(self) -> u32 {
        match self.bits {
            16 => f16::MANTISSA_DIGITS - 1,
            32 => f32::MANTISSA_DIGITS - 1,
            _ => f64::MANTISSA_DIGITS - 1,
        }
    }

    fn flushed(self, value: u64) -> u64 {
        let sign = value & sign_bit(self.bits);
        if self.flush && (value ^ sign) >> self.mantissa_bits() == 0 { sign } else { value }
    }

    pub fn read(self, value: u64) -> f64 {
        decode_float(self.flushed(value), self.bits)
    }

    pub fn write(self, Real { near, error }: Real) -> u64 {
        if near.is_nan() {
            return encode_float(f64::NAN, self.bits);
        }
        let (encoded, too_large) = if self.bits == 64 {
            (near.to_bits(), error != 0.0 && error.is_sign_negative() != near.is_sign_negative())
        } else {
            let odd = f64::from_bits(round_to_odd(near.to_bits(), near, error));
            let encoded = encode_float(odd, self.bits);
            (encoded, decode_float(encoded, self.bits).abs() > odd.abs() || error.is_infinite())
        };
        self.flushed(encoded - u64::from(self.toward_zero && too_large && near != 0.0))
    }
}
