//! Integer arithmetic of up to 32 bits. Narrower values use the 32-bit opcodes, and are extended
//! only where their upper bits would show.

use amdgpu::isa::Opcode::{self, *};
use nir::{Op, Value};

use super::{Selector, Source};
use crate::ir::{Bank, Operand};

/// The scalar and the vector opcode.
pub fn binary_opcodes(op: Op) -> (Opcode, Opcode) {
    match op {
        Op::IAdd => (s_add_i32, v_add_u32),
        Op::ISub => (s_sub_i32, v_sub_u32),
        Op::IMul => (s_mul_i32, v_mul_lo_u32),
        Op::UMulHigh => (s_mul_hi_u32, v_mul_hi_u32),
        Op::SMulHigh => (s_mul_hi_i32, v_mul_hi_i32),
        Op::SMin => (s_min_i32, v_min_i32),
        Op::SMax => (s_max_i32, v_max_i32),
        Op::UMin => (s_min_u32, v_min_u32),
        Op::UMax => (s_max_u32, v_max_u32),
        Op::And => (s_and_b32, v_and_b32),
        Op::Or => (s_or_b32, v_or_b32),
        Op::Xor => (s_xor_b32, v_xor_b32),
        Op::Shl => (s_lshl_b32, v_lshlrev_b32),
        Op::UShr => (s_lshr_b32, v_lshrrev_b32),
        Op::SShr => (s_ashr_i32, v_ashrrev_i32),
        _ => unreachable!("{op:?} is no binary integer operation"),
    }
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Operand {
        let (op, bits, bank) = (self.op(value), self.bits(value), self.bank(value));
        if let Some(result) = self.combined_integer(value) {
            return result;
        }
        let args = self.args(value);
        let either = |this: &mut Self, scalar, vector, x: Source| match bank {
            Bank::Scalar => this.salu(scalar, (x,)),
            Bank::Vector => this.valu(vector, (x,)),
        };
        let x = self.integer_source(args[0]);
        match op {
            Op::Not => either(self, s_not_b32, v_not_b32, x),
            Op::BitReverse => either(self, s_brev_b32, v_bfrev_b32, x),
            Op::TrailingZeros => either(self, s_ff1_i32_b32, v_ffbl_b32, x),
            Op::LeadingZeros => either(self, s_flbit_i32_b32, v_ffbh_u32, x),
            Op::BitCount if bank == Bank::Scalar => self.salu(s_bcnt1_i32_b32, (x,)),
            Op::BitCount => self.valu(v_bcnt_u32_b32, (x, 0)),
            Op::IAbs => {
                let x = self.extended(args[0], true);
                if bank == Bank::Scalar {
                    return self.salu(s_abs_i32, (x,));
                }
                let negated = self.valu(v_sub_u32, (0, x));
                self.valu(v_max_i32, (x, negated))
            }
            Op::UBitField | Op::SBitField => self.variable_bit_field(value),
            Op::BitSelect if bank == Bank::Vector => self.valu(v_bfi_b32, (x, args[1], args[2])),
            Op::BitSelect => {
                let set = self.salu(s_and_b32, (args[1], x));
                let clear = self.salu(s_andn2_b32, (args[2], x));
                self.salu(s_or_b32, (set, clear))
            }
            Op::Shl | Op::UShr | Op::SShr => {
                let x = if op == Op::Shl { x } else { self.extended(args[0], op == Op::SShr) };
                let count = match bits {
                    32 => self.integer_source(args[1]),
                    _ => self.masked(args[1], u32::from(bits) - 1),
                };
                self.binary(op, bank, x, count)
            }
            Op::IMul if bank == Bank::Vector => self.multiply(value),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let signed = matches!(op, Op::SMin | Op::SMax);
                self.binary(
                    op,
                    bank,
                    self.extended(args[0], signed),
                    self.extended(args[1], signed),
                )
            }
            _ => self.binary(op, bank, x, self.integer_source(args[1])),
        }
    }

    /// A 32-bit operation. Halves of wide values are often zero or all ones, and then it may
    /// vanish.
    pub(super) fn binary(&mut self, op: Op, bank: Bank, a: Source, b: Source) -> Operand {
        const ONES: Option<u64> = Some(u32::MAX as u64);
        let (scalar, vector) = binary_opcodes(op);
        match (op, self.constant_of(a, 32), self.constant_of(b, 32)) {
            (Op::And | Op::IMul, Some(0), _) | (Op::And | Op::IMul, _, Some(0)) => Operand::ZERO,
            (Op::Or, _, ONES) => Operand::constant(u32::MAX),
            (Op::Or | Op::Xor | Op::IAdd, Some(0), _) => self.read_dword(b),
            (
                Op::Or | Op::Xor | Op::IAdd | Op::ISub | Op::Shl | Op::UShr | Op::SShr,
                _,
                Some(0),
            )
            | (Op::And, _, ONES)
            | (Op::IMul, _, Some(1)) => self.read_dword(a),
            // Subtracting 17 to 64 needs no literal.
            (Op::IAdd, _, Some(bits)) if (-64..-16).contains(&(bits as i32)) => {
                self.binary(Op::ISub, bank, a, (bits as u32).wrapping_neg().into())
            }
            _ if bank == Bank::Scalar => self.salu(scalar, (a, b)),
            (Op::Shl | Op::UShr | Op::SShr, ..) => self.valu(vector, (b, a)),
            _ => self.valu(vector, (a, b)),
        }
    }

    fn masked(&mut self, value: Value, mask: u32) -> Source {
        match self.shader.constant(value) {
            Some(bits) => (bits as u32 & mask).into(),
            None if self.fits(value, mask.count_ones()) => value.into(),
            None => self.binary(Op::And, self.bank(value), value.into(), mask.into()).into(),
        }
    }

    /// The 24-bit multiply that gives a product, if its factors are known to be that small.
    pub(super) fn short_multiply(&self, product: Value) -> Option<(Opcode, Opcode)> {
        let args = self.args(product);
        let is_signed_24 = |value: Value| {
            let field = self.field_of(value).map(|source| source.field);
            let constant = self.shader.constant(value).map(|bits| bits as i32);
            field.is_some() || constant.is_some_and(|it| it << 8 >> 8 == it) || self.fits(value, 23)
        };
        if self.bits(product) < 32 || args.iter().all(|&arg| self.fits(arg, 24)) {
            Some((v_mul_u32_u24, v_mad_u32_u24))
        } else if self.combine && args.iter().all(|&arg| is_signed_24(arg)) {
            Some((v_mul_i32_i24, v_mad_i32_i24))
        } else {
            None
        }
    }

    /// `v_mul_lo_u32` takes four times as long as other instructions, and holds no literal.
    fn multiply(&mut self, value: Value) -> Operand {
        let args = self.args(value);
        let (a, b) = (self.integer_source(args[0]), self.integer_source(args[1]));
        if let Some((opcode, _)) = self.short_multiply(value) {
            return self.valu(opcode, (a, b));
        }
        match self.shader.constant(args[1]).filter(|_| self.combine).map(|bits| bits as u32) {
            Some(factor) if factor.wrapping_sub(1).is_power_of_two() => {
                self.valu(v_lshl_add_u32, (a, (factor - 1).trailing_zeros(), a))
            }
            Some(factor) if factor.count_ones() == 2 => {
                let lower = self.valu(v_lshlrev_b32, (factor.trailing_zeros(), a));
                self.valu(v_lshl_add_u32, (a, factor.ilog2(), lower))
            }
            Some(factor @ 3..) if factor.wrapping_add(1).is_power_of_two() => {
                let shifted = self.valu(v_lshlrev_b32, (factor.trailing_ones(), a));
                self.valu(v_sub_u32, (shifted, a))
            }
            _ => self.valu(v_mul_lo_u32, (a, b)),
        }
    }

    /// `count` is from 1 to 31.
    pub(super) fn bit_field(
        &mut self,
        bank: Bank,
        x: Source,
        offset: u32,
        count: u32,
        signed: bool,
    ) -> Operand {
        match (bank, offset, count, signed) {
            _ if offset + count >= 32 => {
                self.binary(if signed { Op::SShr } else { Op::UShr }, bank, x, offset.into())
            }
            (_, 0, _, false) => self.binary(Op::And, bank, x, ((1 << count) - 1).into()),
            (Bank::Scalar, 0, 8, true) => self.salu(s_sext_i32_i8, (x,)),
            (Bank::Scalar, 0, 16, true) => self.salu(s_sext_i32_i16, (x,)),
            (Bank::Scalar, ..) => {
                let range = Operand::bit_range((offset, count));
                self.salu(if signed { s_bfe_i32 } else { s_bfe_u32 }, (x, range))
            }
            (Bank::Vector, ..) => {
                self.valu(if signed { v_bfe_i32 } else { v_bfe_u32 }, (x, offset, count))
            }
        }
    }

    fn variable_bit_field(&mut self, value: Value) -> Operand {
        let (args, bank) = (self.args(value), self.bank(value));
        let signed = self.op(value) == Op::SBitField;
        let constant =
            |index: usize| self.shader.constant(args[index]).map(|bits| bits as u32 % 32);
        match (constant(1), constant(2)) {
            (Some(offset), Some(count @ 1..)) => {
                self.bit_field(bank, args[0].into(), offset, count, signed)
            }
            _ if bank == Bank::Vector => {
                self.valu(if signed { v_bfe_i32 } else { v_bfe_u32 }, (args[0], args[1], args[2]))
            }
            _ => {
                let count = self.masked(args[2], 31);
                let control = self.salu(s_pack_ll_b32_b16, (args[1], count));
                self.salu(if signed { s_bfe_i32 } else { s_bfe_u32 }, (args[0], control))
            }
        }
    }
}
