//! Two 16-bit float operations in one instruction.
//!
//! The search starts where two halves are joined into a dword, and goes up through pending
//! operations of the same kind for as long as each pair of sources shares a register.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Fields, OperandType, Vop3p};
use nir::{Op, Value};
use smallvec::{SmallVec, smallvec};

use super::{Selector, Source};
use crate::ir::Operand;

/// One half's share of a packed instruction.
struct Half {
    opcode: Opcode,
    sources: SmallVec<[Source; 3]>,
    clamp: bool,
}

impl Selector<'_> {
    /// Two 16-bit floats in one dword, if a float instruction can put them there.
    pub(super) fn packed_pair(&mut self, low: Value, high: Value) -> Option<Operand> {
        let has_packed_math = self.program.target.has_packed_math;
        if !self.combine || self.bits(low) != 16 {
            return None;
        }
        if has_packed_math && let Some(halves) = self.packable(low, high) {
            return Some(self.emit_packed(halves));
        }
        let truncated = |half| {
            self.pending(half, Op::FResizeTowardZero).filter(|args| self.bits(args[0]) == 32)
        };
        if let (Some(&[a]), Some(&[b])) = (truncated(low), truncated(high)) {
            return Some(
                self.valu(v_cvt_pkrtz_f16_f32, (self.float_source(a), self.float_source(b))),
            );
        }
        // As a float instruction, this may change bits that are no well-formed float.
        let computed = |half| self.is_float_result(half) && !self.is_narrowed(half);
        (has_packed_math && computed(low) && computed(high))
            .then(|| self.valu(v_pack_b32_f16, (low, high)))
    }

    fn half(&self, value: Value) -> Option<Half> {
        if !self.is_pending(value) || self.uses(value) > 1 {
            return None;
        }
        let args = self.args(value);
        let sources = || args.iter().map(|&arg| self.float_source(arg)).collect();
        let (opcode, sources): (_, SmallVec<_>) = match self.op(value) {
            Op::FSaturate => return Some(Half { clamp: true, ..self.half(args[0])? }),
            Op::FAdd => self.half_multiply_add(value).unwrap_or_else(|| (v_pk_add_f16, sources())),
            Op::FMul => (v_pk_mul_f16, sources()),
            Op::Fma => (v_pk_fma_f16, sources()),
            Op::FMin => (v_pk_min_f16, sources()),
            Op::FMax => (v_pk_max_f16, sources()),
            _ => return None,
        };
        sources.iter().all(|source| !source.abs).then_some(Half { opcode, sources, clamp: false })
    }

    fn half_multiply_add(&self, sum: Value) -> Option<(Opcode, SmallVec<[Source; 3]>)> {
        let [a, b] = [0, 1].map(|index| self.float_source(self.args(sum)[index]));
        [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            let (x, y) = self.pending_factors(product)?;
            (!self.is_exact(sum) && !self.is_exact(product.value()?))
                .then(|| (v_pk_fma_f16, smallvec![x, y, addend]))
        })
    }

    fn packable(&self, low: Value, high: Value) -> Option<[Half; 2]> {
        let (a, mut b) = (self.half(low)?, self.half(high)?);
        if (a.opcode, a.clamp) != (b.opcode, b.clamp) {
            return None;
        }
        let pairs_up =
            |b: &Half| a.sources.iter().zip(&b.sources).all(|(x, y)| self.share_register(*x, *y));
        if !pairs_up(&b) {
            b.sources.swap(0, 1);
            if !pairs_up(&b) {
                return None;
            }
        }
        Some([a, b])
    }

    fn share_register(&self, low: Source, high: Source) -> bool {
        let (Some(low), Some(high)) = (low.value(), high.value()) else {
            return false;
        };
        let constant = |half| self.shader.constant(half).is_some();
        low == high
            || (constant(low) && constant(high))
            || self
                .register_of(low)
                .is_some_and(|register| self.register_of(high) == Some(register))
            || self.packable(low, high).is_some()
    }

    fn emit_packed(&mut self, [low, high]: [Half; 2]) -> Operand {
        let mut fields = Vop3p { clamp: low.clamp, ..Vop3p::default() };
        let mut operands = SmallVec::<[Operand; 3]>::new();
        for (index, (&a, &b)) in low.sources.iter().zip(&high.sources).enumerate() {
            let [x, y] = [a, b].map(|source| source.value().expect("halves read values"));
            let (operand, upper) = match (self.shader.constant(x), self.shader.constant(y)) {
                (Some(first), Some(second)) if first != second => {
                    (self.constant(second << 16 | first, OperandType::PkF16), [false, true])
                }
                (Some(_), _) => (self.read(x.into(), OperandType::F16).operand, [false; 2]),
                _ => match self.packable(x, y).filter(|_| x != y) {
                    Some(halves) => (self.emit_packed(halves), [false, true]),
                    None => {
                        let [first, second] =
                            [x, y].map(|half| self.read(half.into(), OperandType::F16));
                        (first.operand, [first.field.byte == 2, second.field.byte == 2])
                    }
                },
            };
            operands.push(operand);
            fields.op_sel |= u8::from(upper[0]) << index;
            fields.op_sel_hi |= u8::from(upper[1]) << index;
            fields.neg_lo |= u8::from(a.neg) << index;
            fields.neg_hi |= u8::from(b.neg) << index;
        }
        self.push_valu(low.opcode, &mut operands, Fields::Vop3p(fields))[0]
    }
}
