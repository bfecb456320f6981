//! Two 32-bit integer operations in one instruction.

use amdgpu::isa::Opcode::*;
use nir::{Op, Properties, Type, Value};

use super::{Selector, Valu};
use crate::ir::{Bank, Operand};

impl Selector<'_> {
    pub(super) fn combined_integer(&mut self, value: Value) -> Option<Operand> {
        if !self.combine || self.bits(value) != 32 {
            return None;
        }
        if let Some(result) = self.shifted_mask(value) {
            return Some(result);
        }
        if self.bank(value) == Bank::Scalar {
            return self.fused_scalar(value);
        }
        if let Some([a, b, c]) = self.median_of_three(value) {
            let opcode = if self.op(value) == Op::SMax { v_med3_i32 } else { v_med3_u32 };
            return Some(self.valu(opcode, (a, b, c)));
        }
        let wide_pattern = self.dot_product(value).or_else(|| self.byte_permute(value));
        let valu = wide_pattern.or_else(|| self.fused_integer(value))?;
        Some(self.emit(valu))
    }

    /// Each pending argument of a binary operation, with the other argument.
    fn pending_sides(&self, value: Value) -> impl Iterator<Item = (Value, Value)> {
        let sides = match *self.args(value) {
            [a, b] if self.op(value).is(Properties::COMMUTATIVE) => [Some((a, b)), Some((b, a))],
            [a, b] if self.op(value) == Op::ISub => [Some((b, a)), None],
            [a, b] => [Some((a, b)), None],
            _ => [None; 2],
        };
        sides.into_iter().flatten().filter(|&(inner, _)| self.is_pending(inner))
    }

    pub(super) fn fused_integer(&self, value: Value) -> Option<Valu> {
        self.pending_sides(value).find_map(|(inner, other)| {
            self.fused_pair(self.op(value), inner, other)
                .filter(|valu| self.extra_instructions(valu) == 0)
        })
    }

    fn fused_pair(&self, outer: Op, inner: Value, other: Value) -> Option<Valu> {
        let args = self.args(inner);
        let opcode = match (outer, self.op(inner)) {
            (Op::IAdd, Op::IAdd) => v_add3_u32,
            (Op::IAdd, Op::Shl) => v_lshl_add_u32,
            (Op::IAdd, Op::Xor) => v_xad_u32,
            (Op::IAdd, Op::IMul) => self.short_multiply(inner)?.1,
            (Op::Shl, Op::IAdd) => v_add_lshl_u32,
            (Op::Or, Op::Or) => v_or3_b32,
            (Op::Xor, Op::Xor) => v_xor3_b32,
            (Op::Or, Op::And) => v_and_or_b32,
            (Op::Or, Op::Shl) => v_lshl_or_b32,
            (Op::SMin, Op::SMin) => v_min3_i32,
            (Op::SMax, Op::SMax) => v_max3_i32,
            (Op::UMin, Op::UMin) => v_min3_u32,
            (Op::UMax, Op::UMax) => v_max3_u32,
            (Op::SMin, Op::SMax) if self.are_ordered(args[1], other, true) => v_med3_i32,
            (Op::SMax, Op::SMin) if self.are_ordered(other, args[1], true) => v_med3_i32,
            (Op::UMin, Op::UMax) if self.are_ordered(args[1], other, false) => v_med3_u32,
            (Op::UMax, Op::UMin) if self.are_ordered(other, args[1], false) => v_med3_u32,
            (Op::SMin, Op::SMax) => v_maxmin_i32,
            (Op::SMax, Op::SMin) => v_minmax_i32,
            (Op::UMin, Op::UMax) => v_maxmin_u32,
            (Op::UMax, Op::UMin) => v_minmax_u32,
            (Op::IAdd, Op::BitCount) if self.bits(args[0]) == 32 => {
                return Some(Valu::new(v_bcnt_u32_b32, (args[0], other)));
            }
            (Op::And, Op::Not) => return Some(Valu::new(v_bfi_b32, (args[0], 0, other))),
            (Op::Or, Op::Not) => return Some(Valu::new(v_bfi_b32, (args[0], other, u32::MAX))),
            (Op::IAdd | Op::ISub, Op::UResize)
                if self.ty(args[0]) == Type::BOOL && self.bank(other) == Bank::Vector =>
            {
                let opcode = if outer == Op::IAdd { v_addc_co_u32 } else { v_subbrev_co_u32 };
                return Some(Valu::new(opcode, (0, other, args[0])));
            }
            _ => return None,
        };
        Some(Valu::new(opcode, (args[0], args[1], other)))
    }

    fn are_ordered(&self, low: Value, high: Value, signed: bool) -> bool {
        match (self.shader.constant(low), self.shader.constant(high)) {
            (Some(low), Some(high)) if signed => low as i32 <= high as i32,
            (Some(low), Some(high)) => low <= high,
            _ => false,
        }
    }

    fn fused_scalar(&mut self, value: Value) -> Option<Operand> {
        let (opcode, a, b) = self.pending_sides(value).find_map(|(inner, other)| {
            let args = self.args(inner);
            Some(match (self.op(value), self.op(inner)) {
                (Op::IAdd, Op::Shl) => {
                    let opcodes =
                        [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                    let count = self.shader.constant(args[1])?.checked_sub(1)?;
                    (*opcodes.get(count as usize)?, args[0], other)
                }
                (Op::And, Op::Not) => (s_andn2_b32, other, args[0]),
                (Op::Or, Op::Not) => (s_orn2_b32, other, args[0]),
                (Op::Xor, Op::Not) => (s_xnor_b32, other, args[0]),
                _ => return None,
            })
            .filter(|(opcode, ..)| opcode.available(&self.program.target))
        })?;
        Some(self.salu(opcode, (a, b)))
    }

    /// `(x >> offset) & ones` is a bit field.
    fn shifted_mask(&mut self, value: Value) -> Option<Operand> {
        let (&[shifted, mask], Op::And) = (self.args(value), self.op(value)) else {
            return None;
        };
        let args = self.pending(shifted, Op::UShr)?;
        let mask = self.shader.constant(mask)? as u32;
        if mask == 0 || !mask.wrapping_add(1).is_power_of_two() {
            return None;
        }
        let (bank, count) = (self.bank(value), mask.count_ones());
        match self.shader.constant(args[1]) {
            Some(offset) => {
                Some(self.bit_field(bank, args[0].into(), offset as u32 % 32, count, false))
            }
            None => (bank == Bank::Vector).then(|| self.valu(v_bfe_u32, (args[0], args[1], count))),
        }
    }
}
