//! How far compiled code may be from what the interpreter computes: a running error analysis.
//!
//! The compiler may contract and regroup floats, and the chip's functions are approximate. So each
//! float operation passes on the doubts of its arguments, as widely as its slope can spread them,
//! and adds its own rounding twice: once for the interpreter and once for the chip. An operation
//! that does not round adds nothing, so `max(x, 0)` of a negative `x` is exact again. A comparison
//! or a conversion that could go either way is wholly in doubt, as are NaNs and what is undefined.

use crate::fold::{self, decode_float, encode_float};
use crate::{Flags, Info, Inst, Op, Properties, Type};

/// The steps between floats by which the chip's functions and the interpreter's may differ.
const FUNCTION_STEPS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    None,
    /// A float zero, of either sign.
    Sign,
    /// A float, at most this far off.
    Within(f32),
    Total,
}

/// A scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Datum {
    pub bits: u64,
    pub doubt: Doubt,
}

impl Doubt {
    pub(super) fn within(spread: f64) -> Self {
        match spread as f32 {
            _ if spread == 0.0 => Self::None,
            rounded if rounded.is_finite() => Self::Within(rounded.next_up()),
            _ => Self::Total,
        }
    }

    #[inline]
    pub fn spread(self) -> f64 {
        match self {
            Self::None | Self::Sign => 0.0,
            Self::Within(spread) => spread.into(),
            Self::Total => f64::INFINITY,
        }
    }
}

impl Datum {
    pub const UNDEFINED: Self = Self { bits: super::GARBAGE, doubt: Doubt::Total };

    #[inline]
    pub const fn exact(bits: u64) -> Self {
        Self { bits, doubt: Doubt::None }
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Self {
        Self::exact(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    #[inline]
    pub fn is_exact(self) -> bool {
        matches!(self.doubt, Doubt::None)
    }

    /// The same bits, wholly in doubt unless they are sure to be the ones that were meant.
    #[inline]
    pub fn only_if(self, is_sure: bool) -> Self {
        if is_sure { self } else { Self { doubt: Doubt::Total, ..self } }
    }

    /// Whether compiled code may give `found`. Both have `size` bits.
    pub fn admits(self, found: u64, size: u8) -> bool {
        let distance = || (decode_float(found, size) - decode_float(self.bits, size)).abs();
        match self.doubt {
            _ if found == self.bits => true,
            Doubt::None => false,
            Doubt::Total => true,
            doubt => distance() <= doubt.spread(),
        }
    }

    /// The bits of the least and the greatest float that it may be.
    fn ends(self, ty: Type) -> [u64; 2] {
        let (middle, spread) = (decode_float(self.bits, ty.bits), self.doubt.spread());
        [middle - spread, middle + spread].map(|end| encode_float(end, ty.bits))
    }

    /// A mask of the bits that may be otherwise.
    fn doubtful_bits(self, ty: Type) -> u64 {
        match self.doubt {
            Doubt::None => 0,
            Doubt::Sign => 1 << (ty.bits - 1),
            Doubt::Within(_) => {
                let [low, high] = self.ends(ty);
                u64::MAX.unbounded_shr((low ^ high).leading_zeros())
            }
            Doubt::Total => ty.mask(),
        }
    }
}

/// An ALU instruction, ready to be applied in each lane.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub inst: &'a Inst,
    /// The type of the first argument.
    pub source: Type,
    pub info: &'a Info,
}

/// The relative step between floats of a size, and the least that is sure not to be flushed.
pub(super) fn precision(bits: u8) -> (f64, f64) {
    match bits {
        16 => (half::f16::EPSILON.to_f64(), half::f16::MIN_POSITIVE_SUBNORMAL.to_f64()),
        32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::EPSILON, f32::MIN_POSITIVE.into()),
    }
}

/// Whether a number leaves a third of a float's digits zero. Only such numbers are trusted to stay
/// exact when terms are regrouped: a longer one that comes out exact does so by chance.
fn is_short(number: f64, bits: u8) -> bool {
    let digits = match bits {
        16 => half::f16::MANTISSA_DIGITS,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - digits * 2 / 3
}

impl Operation<'_> {
    #[inline]
    pub fn bits(self, args: [u64; 3]) -> u64 {
        fold::evaluate(self.inst.op, self.inst.ty, self.source, &args, self.info)
    }

    /// Absent arguments are exact zeros.
    pub fn apply(self, args: [Datum; 3]) -> Datum {
        let bits = self.bits([args[0].bits, args[1].bits, args[2].bits]);
        let doubt = match self.inst.op.is(Properties::FLOAT) {
            true => self.float_doubt(args, bits),
            false => self.integer_doubt(args, bits),
        };
        Datum { bits, doubt }
    }

    fn integer_doubt(self, args: [Datum; 3], result: u64) -> Doubt {
        let ([a, b, c], op) = (args, self.inst.op);
        let is_exact = a.is_exact() && b.is_exact() && c.is_exact();
        match op {
            Op::Select if a.is_exact() || b == c => args[if a.bits != 0 { 1 } else { 2 }].doubt,
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem if b.bits == 0 => Doubt::Total,
            _ if is_exact && !self.breaks_its_promise(a.bits, b.bits) => Doubt::None,
            Op::IMul if a == Datum::exact(0) || b == Datum::exact(0) => Doubt::None,
            Op::IAdd if b.is_exact() => self.sum_doubt(a, b.bits),
            Op::IAdd if a.is_exact() => self.sum_doubt(b, a.bits),
            Op::And | Op::Or | Op::Xor | Op::UResize | Op::HighHalf => self.bit_doubt(a, b, result),
            Op::UShr | Op::SShr if b.is_exact() => self.bit_doubt(a, b, result),
            _ => Doubt::Total,
        }
    }

    fn breaks_its_promise(self, a: u64, b: u64) -> bool {
        let (a, b) = (u128::from(a), u128::from(b));
        let whole = match self.inst.op {
            _ if !self.inst.flags.contains(Flags::NO_WRAP) => return false,
            Op::IAdd => a + b,
            Op::IMul => a * b,
            Op::Shl => a << (b % u128::from(self.source.bits)),
            _ => return false,
        };
        whole > self.inst.ty.mask().into()
    }

    /// Shaders round a float by adding to its bits.
    fn sum_doubt(self, float: Datum, addend: u64) -> Doubt {
        let Doubt::Within(_) = float.doubt else { return Doubt::Total };
        let (ty, [low, high]) = (self.source, float.ends(self.source));
        let moved = |bits: u64| bits.wrapping_add(addend) & ty.mask();
        let distance = |end: u64| {
            (decode_float(moved(end), ty.bits) - decode_float(moved(float.bits), ty.bits)).abs()
        };
        match ((low ^ high) | (moved(low) ^ moved(high))) >> (ty.bits - 1) {
            0 => Doubt::within(distance(low) + distance(high)),
            _ => Doubt::Total,
        }
    }

    /// Shaders take floats apart: they copy signs, and cut off low bits.
    fn bit_doubt(self, a: Datum, b: Datum, result: u64) -> Doubt {
        let [in_a, in_b] = [a, b].map(|arg| arg.doubtful_bits(self.source));
        let doubtful = match self.inst.op {
            Op::Xor => in_a | in_b,
            _ => {
                self.bits([a.bits | in_a, b.bits | in_b, 0])
                    ^ self.bits([a.bits & !in_a, b.bits & !in_b, 0])
            }
        };
        let keeps_magnitude = |arg: Datum, mask: u64| {
            let is_same = (arg.bits ^ result) & self.source.mask() >> 1 == 0;
            is_same && mask == doubtful && self.inst.ty == self.source
        };
        match (in_a, in_b) {
            _ if doubtful == 0 => Doubt::None,
            (_, 0) if keeps_magnitude(a, in_a) => a.doubt,
            (0, _) if keeps_magnitude(b, in_b) => b.doubt,
            _ => Doubt::Total,
        }
    }

    fn float_doubt(self, args: [Datum; 3], result: u64) -> Doubt {
        let op = self.inst.op;
        let read = |arg: Datum| decode_float(arg.bits, self.source.bits);
        let mut numbers = [read(args[0]), read(args[1]), read(args[2])];
        let spreads = [args[0].doubt.spread(), args[1].doubt.spread(), args[2].doubt.spread()];
        if op == Op::FLdexp {
            numbers[1] = f64::from_bits(args[1].bits);
        }
        let [a, b, c] = numbers;
        if a.is_nan() || b.is_nan() || c.is_nan() || spreads.iter().sum::<f64>().is_infinite() {
            return Doubt::Total;
        }
        // The operation in doubles, with each argument moved to one end of its range.
        let at = |ty: Type, sides: [f64; 2]| {
            let moved = |index: usize| match spreads[index] {
                0.0 => numbers[index].to_bits(),
                spread => (numbers[index] + sides[index] * spread).to_bits(),
            };
            fold::evaluate(op, ty, Type::B64, &[moved(0), moved(1)], self.info)
        };
        let sure_if = |is_sure| if is_sure { Doubt::None } else { Doubt::Total };
        let (ty, spread) = (self.inst.ty, spreads[0] + spreads[1]);
        match op {
            Op::FEq | Op::FNe => sure_if(spread == 0.0 || (a - b).abs() > spread),
            Op::FLt | Op::FGe => sure_if(at(ty, [-1.0, 1.0]) == at(ty, [1.0, -1.0])),
            Op::FToU | Op::FToS => {
                let limit = f64::from(ty.bits - u8::from(op == Op::FToS)).exp2();
                let least = if op == Op::FToS { -limit } else { 0.0 };
                let fits = a - spread > least - 1.0 && a + spread < limit;
                sure_if(fits && at(ty, [-1.0; 2]) == at(ty, [1.0; 2]))
            }
            Op::FExponent | Op::PackHalfTowardZero | Op::PackUnorm | Op::PackSnorm => {
                sure_if(at(ty, [-1.0; 2]) == at(ty, [1.0; 2]))
            }
            Op::FRcp | Op::FRsq if args[0].doubt != Doubt::None && a.abs() <= spread => {
                Doubt::Total
            }
            _ => {
                let number = decode_float(result, ty.bits);
                let spread = self.spread(numbers, spreads, number, at);
                let cancels = matches!(op, Op::FAdd | Op::Fma) && a != 0.0;
                let has_any_sign = args.iter().any(|arg| arg.doubt == Doubt::Sign);
                match Doubt::within(spread) {
                    _ if number.is_nan() => Doubt::Total,
                    Doubt::None if number == 0.0 && (result != 0 || cancels || has_any_sign) => {
                        Doubt::Sign
                    }
                    doubt => doubt,
                }
            }
        }
    }

    /// For the operations that give floats. It is not finite where there is no bound.
    fn spread(
        self,
        [a, b, c]: [f64; 3],
        [in_a, in_b, in_c]: [f64; 3],
        result: f64,
        at: impl Fn(Type, [f64; 2]) -> u64,
    ) -> f64 {
        let (op, ty) = (self.inst.op, self.inst.ty);
        let (step, least) = precision(ty.bits);
        let rounding = |size: f64, is_exact| if is_exact { 0.0 } else { step * size.abs() + least };
        let distance = |end: f64| if end == result { 0.0 } else { (end - result).abs() };
        // For an operation that only rises, or only falls. A NaN at either end stays.
        let to_ends = |ty: Type| {
            let [low, high] =
                [-1.0, 1.0].map(|side| distance(decode_float(at(ty, [side; 2]), ty.bits)));
            if low > high || low.is_nan() { low } else { high }
        };
        let is_pinned = self.inst.flags.contains(Flags::EXACT) && in_a + in_b == 0.0;
        let is_short = |x: f64| is_short(x, ty.bits);
        let is_unit = |x: f64, in_x: f64| in_x == 0.0 && x.to_bits() << 12 == 0;
        let product = || {
            let carried = a.abs() * in_b + b.abs() * in_a + in_a * in_b;
            let fits = decode_float(encode_float(a * b, ty.bits), ty.bits) == a * b;
            let is_exact = (carried == 0.0 && is_short(a * b) && a.mul_add(b, -(a * b)) == 0.0)
                || is_unit(a, in_a)
                || is_unit(b, in_b);
            carried + rounding(a * b, is_exact && fits && (a * b == 0.0 || (a * b).abs() >= least))
        };
        // Regrouping can round where this order cancels, so the terms count and not the sum.
        let sum = |a: f64, in_a: f64, b: f64, in_b: f64| {
            let is_exact = (in_a + in_b == 0.0
                && (result == 0.0 || is_short(a) && is_short(b))
                && result - a == b
                && result - b == a)
                || (a == 0.0 && in_a == 0.0)
                || (b == 0.0 && in_b == 0.0);
            in_a + in_b + rounding(a.abs() + b.abs(), is_exact)
        };
        match op {
            Op::FAdd | Op::FMul if is_pinned => 0.0,
            Op::FAdd | Op::Fma if result.is_infinite() && (b.is_infinite() || c.is_infinite()) => {
                0.0
            }
            Op::FAdd if a.is_infinite() => 0.0,
            Op::FMul | Op::Fma if (a * b).is_infinite() && a.abs() > in_a && b.abs() > in_b => 0.0,
            Op::FAdd | Op::FMul | Op::Fma if result.is_infinite() => f64::INFINITY,
            Op::FAdd => sum(a, in_a, b, in_b),
            Op::FMul => product(),
            Op::Fma => sum(a * b, product(), c, in_c),
            Op::FNeg | Op::FAbs => in_a,
            Op::FFract if (a - in_a).floor() == (a + in_a).floor() => {
                in_a + rounding(1.0, a >= 0.0)
            }
            Op::FSinTurns | Op::FCosTurns => {
                std::f64::consts::TAU * in_a + rounding(FUNCTION_STEPS, a == 0.0 && in_a == 0.0)
            }
            Op::FExp2 if ty.bits == 32 && (a + in_a).exp2() < least * step => 0.0,
            Op::FRcp | Op::FRsq | Op::FSqrt | Op::FExp2 | Op::FLog2 => {
                let carried = to_ends(Type::B64);
                // Doubles cannot be checked against anything wider.
                let is_plain = if ty.bits < 64 { is_short(result) } else { is_unit(result, 0.0) };
                let is_exact = in_a + carried == 0.0 && is_plain;
                carried + rounding(FUNCTION_STEPS * (result.abs() + carried), is_exact)
            }
            Op::FMantissa if to_ends(Type::B64) < 0.25 => to_ends(Type::B64),
            Op::FResize if ty.bits > self.source.bits => in_a,
            Op::FMin | Op::FMax | Op::FSaturate | Op::FSign | Op::FLdexp => to_ends(Type::B64),
            Op::FFloor | Op::FCeil | Op::FTrunc | Op::FRoundEven => to_ends(Type::B64),
            Op::FResize | Op::FResizeNearestEven | Op::FResizeTowardZero => to_ends(ty),
            _ => f64::INFINITY,
        }
    }
}
