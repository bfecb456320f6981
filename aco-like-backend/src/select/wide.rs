//! 64-bit integer arithmetic, mostly on halves.

use amdgpu::isa::Opcode::{self, *};
use nir::{Op, Value};

use super::{Selector, Source, Valu};
use crate::ir::{Bank, Operand};

/// The low dword, and the high one.
pub type Halves = [Source; 2];

/// The comparison that holds if a 64-bit minimum or maximum is its first argument.
pub fn first_wins(op: Op) -> Opcode {
    match op {
        Op::SMin => v_cmp_lt_i64,
        Op::SMax => v_cmp_gt_i64,
        Op::UMin => v_cmp_lt_u64,
        _ => v_cmp_gt_u64,
    }
}

impl Selector<'_> {
    pub(super) fn wide_integer(&mut self, value: Value) -> Operand {
        let (op, args, bank) = (self.op(value), self.args(value), self.bank(value));
        let scalar = bank == Bank::Scalar;
        let halves = match op {
            Op::BitCount | Op::TrailingZeros | Op::LeadingZeros => return self.wide_count(value),
            Op::Shl | Op::UShr | Op::SShr => return self.wide_shift(value),
            Op::Not if scalar => return self.salu(s_not_b64, (args[0],)),
            Op::Not => self.halves(args[0]).map(|half| self.valu(v_not_b32, (half,))),
            Op::And | Op::Or | Op::Xor => {
                if scalar && self.shader.constant(args[1]).is_none() {
                    let opcode = match op {
                        Op::And => s_and_b64,
                        Op::Or => s_or_b64,
                        _ => s_xor_b64,
                    };
                    return self.salu(opcode, (args[0], args[1]));
                }
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                [0, 1].map(|half| self.binary(op, bank, a[half], b[half]))
            }
            Op::IAdd | Op::ISub => {
                if let Some(fused) = self.wide_multiply_add(value) {
                    return self.emit(fused);
                }
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                self.add_wide(op, bank, a, b)
            }
            Op::IMul => {
                if let Some(product) = self.widening_product(value, 0.into()) {
                    return self.emit(product);
                }
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                self.multiply_wide(bank, a, b)
            }
            Op::IAbs => {
                let x = self.halves(args[0]);
                let sign = Source::from(self.binary(Op::SShr, bank, x[1], 31.into()));
                let flipped = x.map(|half| self.binary(Op::Xor, bank, half, sign).into());
                self.add_wide(Op::ISub, bank, flipped, [sign; 2])
            }
            _ => {
                let takes_first = self.valu(first_wins(op), (args[0], args[1]));
                let (a, b) = (self.halves(args[0]), self.halves(args[1]));
                [0, 1].map(|half| self.valu(v_cndmask_b32, (b[half], a[half], takes_first)))
            }
        };
        self.tuple(&halves, bank)
    }

    /// `iadd` or `isub`.
    pub(super) fn add_wide(&mut self, op: Op, bank: Bank, a: Halves, b: Halves) -> [Operand; 2] {
        if self.constant_of(b[0], 32) == Some(0) {
            return [self.read_dword(a[0]), self.binary(op, bank, a[1], b[1])];
        }
        if bank == Bank::Scalar {
            let (first, second) =
                if op == Op::IAdd { (s_add_u32, s_addc_u32) } else { (s_sub_u32, s_subb_u32) };
            let upper = self.scalar_operands(second, (a[1], b[1]));
            return [self.salu(first, (a[0], b[0])), self.push_salu(second, &upper)];
        }
        let (first, second) = if op == Op::IAdd {
            (v_add_co_u32, v_addc_co_u32)
        } else {
            (v_sub_co_u32, v_subb_co_u32)
        };
        let [low, carry] = self.emit_with_carry(Valu::new(first, (a[0], b[0])));
        [low, self.valu(second, (a[1], b[1], carry))]
    }

    /// The whole product of two unsigned dwords.
    fn multiply_dwords(&mut self, bank: Bank, a: Source, b: Source) -> [Operand; 2] {
        if bank == Bank::Scalar {
            return [Op::IMul, Op::UMulHigh].map(|op| self.binary(op, bank, a, b));
        }
        let product = self.valu(v_mad_u64_u32, (a, b, 0));
        [product.part(0, 1), product.part(1, 1)]
    }

    fn multiply_wide(&mut self, bank: Bank, a: Halves, b: Halves) -> [Operand; 2] {
        let [low, mut high] = self.multiply_dwords(bank, a[0], b[0]);
        for (x, y) in [(a[0], b[1]), (a[1], b[0])] {
            let cross = self.binary(Op::IMul, bank, x, y);
            high = self.binary(Op::IAdd, bank, high.into(), cross.into());
        }
        [low, high]
    }

    /// A product of two extended dwords, plus an addend.
    fn widening_product(&self, product: Value, addend: Source) -> Option<Valu> {
        if !self.combine || self.bank(product) == Bank::Scalar {
            return None;
        }
        [(Op::UResize, v_mad_u64_u32), (Op::SResize, v_mad_i64_i32)].into_iter().find_map(
            |(extension, opcode)| {
                let narrow = |factor: Value| match self.shader.constant(factor) {
                    Some(bits) if extension == Op::UResize => {
                        u32::try_from(bits).ok().map(Source::from)
                    }
                    Some(bits) => i32::try_from(bits as i64).ok().map(|it| Source::from(it as u32)),
                    None => match *self.args(factor) {
                        [inner] if self.op(factor) == extension && self.bits(inner) == 32 => {
                            Some(inner.into())
                        }
                        _ => None,
                    },
                };
                let args = self.args(product);
                Some(Valu::new(opcode, (narrow(args[0])?, narrow(args[1])?, addend)))
            },
        )
    }

    fn wide_multiply_add(&self, sum: Value) -> Option<Valu> {
        let (&[a, b], Op::IAdd) = (self.args(sum), self.op(sum)) else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(product, addend)| {
            self.pending(product, Op::IMul)?;
            self.widening_product(product, addend.into())
        })
    }

    fn wide_shift(&mut self, value: Value) -> Operand {
        let (op, args, bank) = (self.op(value), self.args(value), self.bank(value));
        if let Some(count @ 32..) = self.shader.constant(args[1]).map(|count| count as u32 % 64) {
            let [low, high] = self.halves(args[0]);
            let moved =
                self.binary(op, bank, if op == Op::Shl { low } else { high }, (count - 32).into());
            let halves = match op {
                Op::Shl => [Operand::ZERO, moved],
                Op::UShr => [moved, Operand::ZERO],
                _ => [moved, self.binary(op, bank, high, 31.into())],
            };
            return self.tuple(&halves, bank);
        }
        let (scalar, vector) = match op {
            Op::Shl => (s_lshl_b64, v_lshlrev_b64),
            Op::UShr => (s_lshr_b64, v_lshrrev_b64),
            _ => (s_ashr_i64, v_ashrrev_i64),
        };
        match bank {
            Bank::Scalar => self.salu(scalar, (args[0], args[1])),
            Bank::Vector => self.valu(vector, (args[1], args[0])),
        }
    }

    fn wide_count(&mut self, value: Value) -> Operand {
        let (op, x) = (self.op(value), self.args(value)[0]);
        if self.bank(value) == Bank::Scalar {
            let opcode = match op {
                Op::BitCount => s_bcnt1_i32_b64,
                Op::TrailingZeros => s_ff1_i32_b64,
                _ => s_flbit_i32_b64,
            };
            return self.salu(opcode, (x,));
        }
        let [low, high] = self.halves(x);
        let (opcode, near, far) = match op {
            Op::BitCount => {
                let lower = self.valu(v_bcnt_u32_b32, (low, 0));
                return self.valu(v_bcnt_u32_b32, (high, lower));
            }
            Op::TrailingZeros => (v_ffbl_b32, low, high),
            _ => (v_ffbh_u32, high, low),
        };
        // A zero half counts all ones, which stays so and loses to any real count.
        let [near, far] = [near, far].map(|half| self.valu(opcode, (half,)));
        let beyond = self.valu(v_or_b32, (32, far));
        self.valu(v_min_u32, (near, beyond))
    }
}
