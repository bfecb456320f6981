//! Conversions between sizes of floats, and between floats and integers.

use amdgpu::isa::Opcode::*;
use nir::{Op, Type, Value};

use super::float::float_constant;
use super::{Field, Selector, Source, Valu, mode};
use crate::ir::Operand;

impl Selector<'_> {
    /// A conversion to or from a float that takes one instruction.
    pub(super) fn conversion(&self, value: Value) -> Option<Valu> {
        let (op, args) = (self.op(value), self.args(value));
        let (from, to) = (self.bits(args[0]), self.bits(value));
        let arg = |index: usize| self.float_source(args[index]);
        let opcode = match (op, from, to) {
            (Op::UToF | Op::SToF, ..) => return self.integer_to_float(value, to),
            (Op::PackHalfTowardZero, ..) => {
                return Some(Valu::new(v_cvt_pkrtz_f16_f32, (arg(0), arg(1))));
            }
            (Op::PackUnorm, ..) => return Some(Valu::new(v_cvt_pknorm_u16_f32, (arg(0), arg(1)))),
            (Op::PackSnorm, ..) => return Some(Valu::new(v_cvt_pknorm_i16_f32, (arg(0), arg(1)))),
            (Op::PackUint, ..) => return Some(Valu::new(v_cvt_pk_u16_u32, (args[0], args[1]))),
            (Op::PackSint, ..) => return Some(Valu::new(v_cvt_pk_i16_i32, (args[0], args[1]))),
            (Op::FExponent, 32, _) => v_frexp_exp_i32_f32,
            (Op::FExponent, 64, _) => v_frexp_exp_i32_f64,
            (Op::FToU, 16, ..=16) => v_cvt_u16_f16,
            (Op::FToS, 16, ..=16) => v_cvt_i16_f16,
            (Op::FToU, 32, _) => v_cvt_u32_f32,
            (Op::FToS, 32, _) => match self.pending(args[0], Op::FFloor) {
                Some(&[x]) => return Some(Valu::new(v_cvt_flr_i32_f32, (self.float_source(x),))),
                _ => v_cvt_i32_f32,
            },
            (Op::FToU, 64, _) => v_cvt_u32_f64,
            (Op::FToS, 64, _) => v_cvt_i32_f64,
            (Op::FResize | Op::FResizeNearestEven | Op::FResizeTowardZero, ..) => {
                match (from, to) {
                    (16, 32) => v_cvt_f32_f16,
                    (32, 64) => v_cvt_f64_f32,
                    (32, 16) if self.rounds_as_mode(value) => v_cvt_f16_f32,
                    (32, 16) if op == Op::FResizeTowardZero => {
                        return Some(Valu::new(v_cvt_pkrtz_f16_f32, (arg(0), 0)));
                    }
                    (64, 32) if self.rounds_as_mode(value) => v_cvt_f32_f64,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Valu::new(opcode, (arg(0),)))
    }

    fn rounds_as_mode(&self, resize: Value) -> bool {
        let toward_zero = mode::rounds_toward_zero(&self.shader.info, self.bits(resize));
        self.op(resize) == Op::FResize || (self.op(resize) == Op::FResizeTowardZero) == toward_zero
    }

    fn integer_to_float(&self, value: Value, to: u8) -> Option<Valu> {
        let (integer, signed) = (self.args(value)[0], self.op(value) == Op::SToF);
        let boolean = match self.pending(integer, Op::UResize) {
            Some(&[inner]) if self.ty(inner) == Type::BOOL => Some((inner, 1.0)),
            _ if self.ty(integer) == Type::BOOL => Some((integer, if signed { -1.0 } else { 1.0 })),
            _ => None,
        };
        if let Some((condition, one)) = boolean {
            return (to < 64)
                .then(|| self.conditional_move(condition, float_constant(to, one), 0.into()));
        }
        let source = self.extended(integer, signed);
        let is_byte = source.field.bytes == 1 && !source.field.signed;
        let of_dword = source.value().is_some_and(|whole| self.bits(whole) == 32);
        Some(match (to, signed) {
            (16, _) if self.bits(integer) == 16 => {
                Valu::new(if signed { v_cvt_f16_i16 } else { v_cvt_f16_u16 }, (integer,))
            }
            (16, _) => return None,
            (32, _) if is_byte && (of_dword || source.field.byte == 0) => {
                let opcodes =
                    [v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3];
                Valu::new(
                    opcodes[usize::from(source.field.byte)],
                    (source.with_field(Field::WHOLE),),
                )
            }
            (32, false) => Valu::new(v_cvt_f32_u32, (source,)),
            (32, true) => Valu::new(v_cvt_f32_i32, (source,)),
            (_, false) => Valu::new(v_cvt_f64_u32, (source,)),
            (_, true) => Valu::new(v_cvt_f64_i32, (source,)),
        })
    }

    /// The conversions that take several instructions.
    pub(super) fn convert(&mut self, value: Value) -> Operand {
        let (op, arg, to) = (self.op(value), self.args(value)[0], self.bits(value));
        let x = self.float_source(arg);
        if matches!(op, Op::UToF | Op::SToF) {
            // An integer that the first step rounds is beyond every 16-bit float.
            let first = self.integer_to_float(value, 32).expect("any integer converts to 32 bits");
            let float = self.emit(first);
            return self.valu(if to == 16 { v_cvt_f16_f32 } else { v_cvt_f64_f32 }, (float,));
        }
        match (op, self.bits(arg)) {
            (Op::FExponent, _) => {
                let exponent = self.valu(v_frexp_exp_i16_f16, (x,));
                self.extract_field(exponent, Field { byte: 0, bytes: 2, signed: true })
            }
            (_, from) if from == to && !matches!(op, Op::FToU | Op::FToS) => self.operand(arg),
            (_, 16) => {
                let float = self.valu(v_cvt_f32_f16, (x,));
                let opcode = match op {
                    Op::FToU => v_cvt_u32_f32,
                    Op::FToS => v_cvt_i32_f32,
                    _ => v_cvt_f64_f32,
                };
                self.valu(opcode, (float,))
            }
            (_, 64) if to == 32 => {
                let truncated = self.truncate_double(x).0;
                if op == Op::FResizeTowardZero { truncated } else { self.nearest(x, truncated, 32) }
            }
            (_, from) => {
                let x = if from == 64 { self.round_to_odd(x).into() } else { x };
                if self.rounds_as_mode(value) {
                    return self.valu(v_cvt_f16_f32, (x,));
                }
                let truncated = self.valu(v_cvt_pkrtz_f16_f32, (x, 0));
                if op == Op::FResizeTowardZero { truncated } else { self.nearest(x, truncated, 16) }
            }
        }
    }

    /// Rounds to 32 bits toward zero, by stepping back from a result that overshot. Also gives that
    /// result, widened.
    fn truncate_double(&mut self, x: Source) -> (Operand, Source) {
        let rounded = self.valu(v_cvt_f32_f64, (x,));
        let back = Source::from(self.valu(v_cvt_f64_f32, (rounded,)));
        let overshot = self.valu(v_cmp_gt_f64, (back.absolute(), x.absolute()));
        (self.valu(v_subb_co_u32, (rounded, 0, overshot)), back)
    }

    /// Narrows a double and marks an inexact result as odd, after which rounding again is as good
    /// as rounding once.
    fn round_to_odd(&mut self, x: Source) -> Operand {
        let (truncated, back) = self.truncate_double(x);
        let inexact = self.valu(v_cmp_lg_f64, (back, x));
        let sticky = self.valu(v_cndmask_b32, (0, 1, inexact));
        self.valu(v_or_b32, (truncated, sticky))
    }

    /// Rounds to nearest even in a wave that rounds toward zero: takes the float after the
    /// truncated one if `x` is past their midpoint.
    fn nearest(&mut self, x: Source, truncated: Operand, bits: u8) -> Operand {
        const F16_OVERFLOW: f64 = 65520.0;
        const F32_OVERFLOW: f64 = (u128::MAX - (1 << 103) + 1) as f64;
        let ([widen, add, multiply, min, less, at_most], overflow) = match bits {
            16 => (
                [v_cvt_f32_f16, v_add_f32, v_mul_f32, v_min_f32, v_cmp_lt_f32, v_cmp_le_f32],
                F16_OVERFLOW,
            ),
            _ => (
                [v_cvt_f64_f32, v_add_f64, v_mul_f64, v_min_f64, v_cmp_lt_f64, v_cmp_le_f64],
                F32_OVERFLOW,
            ),
        };
        let next = self.valu(v_add_u32, (1, truncated));
        let [below, above] =
            [truncated, next].map(|float| self.valu(widen, (Source::from(float).absolute(),)));
        let sum = self.valu(add, (below, above));
        let midpoint = self.valu(multiply, (sum, float_constant(2 * bits, 0.5)));
        let midpoint = self.valu(min, (midpoint, float_constant(2 * bits, overflow)));
        let past = self.valu(less, (midpoint, x.absolute()));
        let reached = self.valu(at_most, (midpoint, x.absolute()));
        // No float follows an infinity or a NaN.
        let has_next = self.valu(less, (below, above));
        let odd = self.valu(v_and_b32, (1, truncated));
        let even = self.valu(v_add_u32, (odd, truncated));
        let tied = self.valu(v_cndmask_b32, (truncated, even, reached));
        let rounded = self.valu(v_cndmask_b32, (tied, next, past));
        self.valu(v_cndmask_b32, (truncated, rounded, has_next))
    }
}
