//! Which instructions wait for their users.

use amdgpu::isa::Opcode;
use nir::{Op, Properties, Type, Value};

use super::Selector;
use super::users::{Absorbs, Users};
use crate::ir::Bank;

/// The longest chain of pending values, which bounds the recursion that emits them.
const DEEPEST: u8 = 6;

/// How far a comparison moves to its first reader, so that its mask can be in VCC.
const COMPARISON_REACH: u32 = 24;

impl Selector<'_> {
    /// Leaves a pure operation pending, if that is likely to pay.
    pub(super) fn defer(&mut self, value: Value) -> bool {
        let users = self.users[value.index()];
        if !(self.is_scalar_comparison(value) || self.combine && self.is_absorbed(value, users)) {
            return false;
        }
        let mut depth = 1;
        for &arg in self.args(value) {
            if self.is_pending(arg) && !self.is_scalar_comparison(arg) {
                if users.is_local {
                    depth = depth.max(self.states[arg.index()].depth + 1);
                } else {
                    // The users may be in a loop, where the argument must not follow.
                    self.value_regs(arg);
                }
            }
        }
        self.states[value.index()].depth = depth;
        depth <= DEEPEST
    }

    /// A guess, from what all its users have in common.
    fn is_absorbed(&self, value: Value, users: Users) -> bool {
        let inst = &self.shader[value];
        match inst.op {
            Op::FNeg | Op::FAbs if users.absorbs.contains(Absorbs::MODIFIERS) => true,
            Op::Not if inst.ty == Type::BOOL && users.absorbs.contains(Absorbs::INVERSION) => {
                users.is_local || users.count == 1
            }
            _ if !users.is_local => false,
            Op::Vector => true,
            Op::Pack if self.op(users.first_user) == Op::Pairwise => true,
            Op::Pairwise if self.pairwise_op(value) == Some(Op::FNeg) => true,
            Op::FMul if users.absorbs.contains(Absorbs::PRODUCT) => true,
            _ if inst.ty == Type::BOOL => users.distance <= COMPARISON_REACH,
            _ if users.absorbs.contains(Absorbs::FIELD) && self.field_of(value).is_some() => true,
            Op::FResize if inst.ty == Type::B32 && self.program.target.has_fma_mix => true,
            _ => users.count == 1 && self.is_absorbed_by(value, users.first_user),
        }
    }

    fn is_absorbed_by(&self, value: Value, user: Value) -> bool {
        use Op::*;
        let (op, bits) = (self.op(value), self.bits(value));
        match (op, self.op(user)) {
            // The clamp bit, `v_min3` and `v_med3`, negated sources, and `v_cvt_flr_i32_f32`.
            (_, FSaturate) | (FMin | FMax, FMin | FMax) | (FAdd | FMul, FNeg) | (FFloor, FToS) => {
                true
            }
            // Half of a packed conversion.
            (FResizeTowardZero, _) if bits == 16 => true,
            (Pairwise, Pairwise) => matches!(
                (self.pairwise_op(value), self.pairwise_op(user)),
                (Some(FMul), Some(FAdd | FNeg)) | (_, Some(FSaturate))
            ),
            (_, FMul) => op.is(Properties::ALU) && self.output_modifier(user).is_some(),
            // A boolean as a carry or a choice of constants, and an integer multiply-add.
            (UResize, IAdd | ISub | UToF | SToF) | (IMul, IAdd) => true,
            _ if bits != 32 => false,
            // The rest are the pairs of `fuse`. A value that is a pair itself takes no third.
            (UShr, And | UResize) | (Not, And | Or | Xor) => true,
            (SMin | SMax, SMin | SMax) | (UMin | UMax, UMin | UMax) => {
                self.fused_integer(value).is_none()
            }
            (Shl, IAdd) => true,
            (Xor, Xor) if !Opcode::v_xor3_b32.available(&self.program.target) => false,
            (IAdd, IAdd | Shl) | (Xor | BitCount, IAdd) | (Shl | And | Or, Or) | (Xor, Xor) => {
                self.bank(user) == Bank::Vector && self.fused_integer(value).is_none()
            }
            _ => false,
        }
    }
}
