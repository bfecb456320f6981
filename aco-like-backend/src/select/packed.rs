//! Two 16-bit operations in one instruction, and the joining of two floats into a dword.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Fields, OperandType, Vop3p};
use nir::{Data, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::{Selector, Source};
use crate::ir::Operand;

const SIGNS: u32 = 0x8000_8000;

/// A packed instruction that is not yet emitted.
struct Packed {
    opcode: Opcode,
    sources: SmallVec<[Source; 3]>,
    clamp: bool,
}

impl<'a> Selector<'a> {
    /// Two 16-bit floats in one dword, if a float instruction can put them there.
    pub(super) fn packed_pair(&mut self, low: Value, high: Value) -> Option<Operand> {
        if !self.combine || self.bits(low) != 16 {
            return None;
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
        (self.program.target.has_packed_math && computed(low) && computed(high))
            .then(|| self.valu(v_pack_b32_f16, (low, high)))
    }

    /// What a `pairwise` does to each half.
    pub(super) fn pairwise_op(&self, value: Value) -> Option<Op> {
        if let Data::Operation(op) = self.shader[value].data { Some(op) } else { None }
    }

    fn pending_pairwise(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        self.pending(value, Op::Pairwise).filter(|_| self.pairwise_op(value) == Some(op))
    }

    pub(super) fn pairwise(&mut self, value: Value) -> Operand {
        let Some(Packed { opcode, sources, clamp }) = self.describe_packed(value) else {
            return self.valu(v_xor_b32, (SIGNS, self.args(value)[0]));
        };
        let mut fields = Vop3p { clamp, ..Vop3p::default() };
        let mut operands = SmallVec::<[Operand; 3]>::new();
        for (index, source) in sources.into_iter().enumerate() {
            let dword = source.value().expect("halves read values");
            let (operand, [low, high]) = self.read_halves(dword, opcode.info().srcs[index]);
            operands.push(operand);
            fields.op_sel |= u8::from(low) << index;
            fields.op_sel_hi |= u8::from(high) << index;
            fields.neg_lo |= u8::from(source.neg) << index;
        }
        fields.neg_hi = fields.neg_lo;
        self.push_valu(opcode, &mut operands, Fields::Vop3p(fields))[0]
    }

    /// `None` for a negation.
    fn describe_packed(&self, value: Value) -> Option<Packed> {
        let mut sources = SmallVec::<[Source; 3]>::from_iter(
            self.args(value).iter().map(|&arg| self.packed_source(arg)),
        );
        let opcode = match self.pairwise_op(value)? {
            Op::FSaturate => {
                let inner = sources[0].value().filter(|&it| !sources[0].neg && self.is_pending(it));
                let plain = || Packed {
                    opcode: v_pk_max_f16,
                    sources: smallvec![sources[0]; 2],
                    clamp: false,
                };
                let inner = inner
                    .and_then(|it| self.describe_packed(it))
                    .filter(|it| it.opcode.info().defs == [OperandType::PkF16]);
                return Some(Packed { clamp: true, ..inner.unwrap_or_else(plain) });
            }
            Op::FAdd => match self.packed_multiply_add(value, [sources[0], sources[1]]) {
                Some(fused) => return Some(fused),
                None => v_pk_add_f16,
            },
            Op::FMul => v_pk_mul_f16,
            Op::Fma => v_pk_fma_f16,
            Op::FMin => v_pk_min_f16,
            Op::FMax => v_pk_max_f16,
            Op::IAdd => v_pk_add_u16,
            Op::ISub => v_pk_sub_u16,
            Op::IMul => v_pk_mul_lo_u16,
            Op::SMin => v_pk_min_i16,
            Op::SMax => v_pk_max_i16,
            Op::UMin => v_pk_min_u16,
            Op::UMax => v_pk_max_u16,
            shift @ (Op::Shl | Op::UShr | Op::SShr) => {
                sources.reverse();
                match shift {
                    Op::Shl => v_pk_lshlrev_b16,
                    Op::UShr => v_pk_lshrrev_b16,
                    _ => v_pk_ashrrev_i16,
                }
            }
            _ => return None,
        };
        Some(Packed { opcode, sources, clamp: false })
    }

    fn packed_source(&self, mut value: Value) -> Source {
        let mut neg = false;
        while let Some(&[negated]) = self.pending_pairwise(value, Op::FNeg) {
            (value, neg) = (negated, !neg);
        }
        Source { neg, ..value.into() }
    }

    fn packed_multiply_add(&self, sum: Value, [a, b]: [Source; 2]) -> Option<Packed> {
        [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            let value = product.value()?;
            let &[x, y] = self.pending_pairwise(value, Op::FMul)? else { return None };
            let [x, y] = [x, y].map(|factor| self.packed_source(factor));
            let sources = smallvec![if product.neg { x.negated() } else { x }, y, addend];
            (!self.is_exact(sum) && !self.is_exact(value)).then_some(Packed {
                opcode: v_pk_fma_f16,
                sources,
                clamp: false,
            })
        })
    }

    /// A register or a constant, and for each half of a dword whether it is in the upper half of that.
    fn read_halves(&mut self, dword: Value, ty: OperandType) -> (Operand, [bool; 2]) {
        let half = if ty == OperandType::PkF16 { OperandType::F16 } else { OperandType::I16 };
        if let Some(bits) = self.shader.constant(dword) {
            return match bits >> 16 == bits & 0xffff {
                true => (self.constant(bits & 0xffff, half), [false; 2]),
                false => (self.constant(bits, ty), [false, true]),
            };
        }
        if let Some(&[x, y]) = self.pending(dword, Op::Pack)
            && (x == y || self.register_of(x).is_some_and(|it| self.register_of(y) == Some(it)))
        {
            let [low, high] = [x, y].map(|it| self.read(it.into(), half));
            return (low.operand, [low.field.byte == 2, high.field.byte == 2]);
        }
        (self.read_dword(dword.into()), [false, true])
    }
}
