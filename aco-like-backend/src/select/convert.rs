//! Conversions between sizes, and between floats and integers.

use amdgpu::isa::Opcode::*;
use nir::{Op, Type, Value};

use super::float::float_constant;
use super::{Field, Place, Selector, Source, Valu, mode};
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
                    (32, 16) => return Some(Valu::new(v_cvt_pkrtz_f16_f32, (arg(0), 0))),
                    (64, 32) if self.rounds_as_mode(value) => v_cvt_f32_f64,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Valu::new(opcode, (arg(0),)))
    }

    fn rounds_as_mode(&self, resize: Value) -> bool {
        self.op(resize) != Op::FResizeTowardZero
            || mode::rounds_toward_zero(&self.shader.info, self.bits(resize))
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

    /// The conversions that go through a 32-bit float.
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
            _ => self.narrow_double(value, x),
        }
    }

    /// Rounds toward zero by stepping back from a result that overshot. For 16 bits it then marks
    /// an inexact result as odd, after which rounding again is as good as rounding once.
    fn narrow_double(&mut self, value: Value, x: Source) -> Operand {
        let rounded = self.valu(v_cvt_f32_f64, (x,));
        let back = Source::from(self.valu(v_cvt_f64_f32, (rounded,)));
        let overshot = self.valu(v_cmp_gt_f64, (back.absolute(), x.absolute()));
        let truncated = self.valu(v_subb_co_u32, (rounded, 0, overshot));
        if self.bits(value) == 32 {
            return truncated;
        }
        if !self.rounds_as_mode(value) {
            return self.valu(v_cvt_pkrtz_f16_f32, (truncated, 0));
        }
        let inexact = self.valu(v_cmp_lg_f64, (back, x));
        let sticky = self.valu(v_cndmask_b32, (0, 1, inexact));
        let odd = self.valu(v_or_b32, (truncated, sticky));
        self.valu(v_cvt_f16_f32, (odd,))
    }

    /// `uresize`, `sresize`, `pack` and `high_half`.
    pub(super) fn resize(&mut self, value: Value) -> Place {
        let (op, args, bank) = (self.op(value), self.args(value), self.bank(value));
        let (from, to, signed) = (self.bits(args[0]), self.bits(value), op == Op::SResize);
        match op {
            Op::Pack if to == 64 => {
                let halves = [self.operand(args[0]), self.operand(args[1])];
                self.tuple(&halves, bank).into()
            }
            Op::Pack => self.join_values(args, bank).into(),
            Op::HighHalf if from == 64 => self.dwords_of(args[0])[1].into(),
            Op::HighHalf => {
                let whole = self.place(args[0]);
                Place { byte: whole.byte + to / 8, ..whole.operand.into() }
            }
            _ if from == to => self.place(args[0]),
            _ if from > to => self.truncate(args[0], to),
            _ => {
                let low = match from {
                    1 => self.choose(
                        args[0],
                        if signed { u32::MAX } else { 1 }.into(),
                        0.into(),
                        bank,
                    ),
                    32 => self.operand(args[0]),
                    _ => self.read_dword(self.extended(args[0], signed)),
                };
                if to < 64 {
                    return Place { is_zero_extended: !signed, ..low.into() };
                }
                let high = match signed {
                    true => self.binary(Op::SShr, bank, low.into(), 31.into()),
                    false => Operand::ZERO,
                };
                self.tuple(&[low, high], bank).into()
            }
        }
    }

    fn truncate(&mut self, value: Value, bits: u8) -> Place {
        if self.bits(value) == 64 {
            return self.dwords_of(value)[0].into();
        }
        let (mut whole, mut byte) = (value, 0);
        if let Some(&[shifted, count]) = self.pending(value, Op::UShr)
            && let Some(count) = self.shader.constant(count)
            && self.bits(value) == 32
            && count < 32
            && count.is_multiple_of(bits.into())
        {
            (whole, byte) = (shifted, count as u8 / 8);
        } else if let Source { field, .. } = self.integer_source(value)
            && field.bits() >= bits.into()
            && let Some(inner) = self.integer_source(value).value()
        {
            (whole, byte) = (inner, field.byte);
        }
        let place = self.place(whole);
        Place { byte: place.byte + byte, ..place.operand.into() }
    }
}
