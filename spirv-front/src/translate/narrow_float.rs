//! Bfloat16 and the floats of 8 bits, which shaders only convert, in integer arithmetic.

use nir::{Element, Float, Int};

use super::Translator;
use super::types::{Class, Shape};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};

const MANTISSA_BITS: u32 = 23;
const BIAS: u32 = 127;
const INFINITY: u64 = 0xff << MANTISSA_BITS;

#[derive(Clone, Copy, Default)]
pub struct Rounding {
    /// Else it is to the nearest even. Only for bfloat16.
    pub toward_zero: bool,
    /// What is too large becomes the largest number. Only for 8 bits.
    pub saturates: bool,
}

pub fn widen(bits: Int<'_>, element: Element) -> Float<'_> {
    let from_half = |half: Int<'_>| half.as_float().resize(32).value;
    let (code, half) = (bits.code, bits.resize(16, false));
    code.exactly(|| match element {
        Element::E5M2 => code.float(from_half(half << 8)),
        Element::E4M3 => {
            // As a half it has an exponent's bias of 15, and not 7.
            let number = code.float(from_half((half & 0x80) << 8 | (half & 0x7f) << 7)) * 256.0;
            number.unless((half & 0x7f).eq(0x7f), f64::NAN)
        }
        _ => (bits.resize(32, false) << 16).as_float(),
    })
}

pub fn narrow(number: Float<'_>, element: Element, rounding: Rounding) -> Int<'_> {
    let (code, bits) = (number.code, number.as_int());
    let magnitude = bits & 0x7fff_ffff;
    let is_nan = code.u32(INFINITY as u32).ult(magnitude);
    let (mantissa_bits, bias, largest) = match element {
        Element::E4M3 => (3, 7, 0x7e),
        Element::E5M2 => (2, 15, 0x7b),
        _ => {
            let upper = if rounding.toward_zero { bits >> 16 } else { without_low_bits(bits, 16) };
            return upper.unless(is_nan, bits >> 16 | 0x40).resize(16, false);
        }
    };
    let dropped = MANTISSA_BITS - mantissa_bits;
    let normal = without_low_bits(magnitude, dropped) - u64::from((BIAS - bias) << mantissa_bits);
    let steps = code.exactly(|| magnitude.as_float() * f64::from(1 << (bias - 1 + mantissa_bits)));
    let denormal = code.typed(nir::Op::FToU, nir::Type::B32, &[steps.round_even().value]);
    let is_denormal = magnitude.ult(u64::from((BIAS + 1 - bias) << MANTISSA_BITS));
    // After the largest number comes infinity, or for E4M3 its one NaN.
    let limit = if rounding.saturates { largest } else { largest + 1 };
    let rounded = normal.umin(limit).unless(is_denormal, code.int(denormal)).unless(is_nan, 0x7f);
    (rounded | bits >> 24 & 0x80).resize(8, false)
}

/// Rounds to the nearest even.
fn without_low_bits(bits: Int<'_>, count: u32) -> Int<'_> {
    (bits + ((1 << (count - 1)) - 1) + (bits >> count & 1)) >> count
}

impl Translator<'_> {
    pub(super) fn is_narrow(&self, ty: Id) -> bool {
        self.ty(ty).is_ok_and(|ty| matches!(ty.shape, Some(Shape { class: Class::Narrow(_), .. })))
    }

    pub(super) fn narrow_dot(&mut self, inst: Instruction) -> Result<()> {
        const CLASS: Class = Class::Narrow(Element::BF16);
        let (shape, left) = self.vector(inst.word(2)?, CLASS)?;
        let (right, code) = (self.shaped(inst.word(3)?, shape)?, self.code);
        let wide = |&value: &nir::Value| widen(code.int(value), Element::BF16);
        let products = left.iter().zip(right).map(|(a, b)| wide(a) * wide(b));
        let sum = products.reduce(|a, b| a + b).ok_or_else(|| invalid!("a vector is empty"))?;
        self.result_from(inst, [narrow(sum, Element::BF16, Rounding::default()).value])
    }
}
