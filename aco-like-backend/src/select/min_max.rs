//! Float minima and maxima of two and of three, and medians.

use amdgpu::isa::Opcode::{self, *};
use nir::{Op, Value};

use super::float::sized;
use super::{Selector, Valu};

impl Selector<'_> {
    /// Doubles have none, nor have halves on gfx8.
    pub(super) fn median_opcode(&self, bits: u8) -> Option<Opcode> {
        sized(bits, [Some(v_med3_f16), Some(v_med3_f32), None])
            .filter(|opcode| opcode.available(&self.program.target))
    }

    pub(super) fn min_max(&self, value: Value) -> Valu {
        let (op, bits, args) = (self.op(value), self.bits(value), self.args(value));
        let (of_two, of_three, (opposite, of_both)) = match op {
            Op::FMin => (
                [v_min_f16, v_min_f32, v_min_f64],
                [v_min3_f16, v_min3_f32],
                (Op::FMax, [v_maxmin_f16, v_maxmin_f32]),
            ),
            _ => (
                [v_max_f16, v_max_f32, v_max_f64],
                [v_max3_f16, v_max3_f32],
                (Op::FMin, [v_minmax_f16, v_minmax_f32]),
            ),
        };
        if let Some(clamp) = self.clamp(value) {
            return clamp;
        }
        let source = |value| self.float_source(value);
        if let Some([a, b, c]) = self.median_of_three(value)
            && let Some(opcode) = self.median_opcode(bits)
            && self.combine
            && self.may_lose_nans(value)
        {
            return Valu::new(opcode, (source(a), source(b), source(c)));
        }
        for (inner, other) in [(args[0], args[1]), (args[1], args[0])] {
            let (inner_op, fused) =
                if self.op(inner) == opposite { (opposite, of_both) } else { (op, of_three) };
            if let Some(&[a, b]) = self.pending(inner, inner_op).filter(|_| bits < 64) {
                let opcode = fused[usize::from(bits / 32)];
                let valu = Valu::new(opcode, (source(a), source(b), source(other)));
                if self.extra_instructions(&valu) == 0 {
                    return valu;
                }
            }
        }
        Valu::new(sized(bits, of_two), (source(args[0]), source(args[1])))
    }

    /// Whether a maximum, and each minimum that it takes, leave open what becomes of a NaN.
    fn may_lose_nans(&self, maximum: Value) -> bool {
        let mut minima = self.args(maximum).iter().filter(|&&arg| self.op(arg) == Op::FMin);
        self.ignores_specials(maximum) && minima.all(|&minimum| self.ignores_specials(minimum))
    }

    /// A minimum and a maximum with constants. The median turns a NaN into the
    /// lower bound, as the two do only if the maximum comes first.
    fn clamp(&self, value: Value) -> Option<Valu> {
        let (&[inner, outer_bound], bits) = (self.args(value), self.bits(value)) else {
            return None;
        };
        let (x, low, high) = if self.op(value) == Op::FMin {
            let args = self.pending(inner, Op::FMax)?;
            (args[0], args[1], outer_bound)
        } else {
            let args = self.pending(inner, Op::FMin).filter(|_| self.may_lose_nans(value))?;
            (args[0], outer_bound, args[1])
        };
        let bounds = (self.float_value(low)?, self.float_value(high)?);
        let median = Valu::new(self.median_opcode(bits)?, (self.float_source(x), low, high));
        let shared = u32::from(self.uses(low) > 1 || self.uses(high) > 1);
        (bounds.0 < bounds.1 && self.extra_instructions(&median) <= shared).then_some(median)
    }

    /// The three operands of `max(min(a, b), min(max(a, b), c))`.
    pub(super) fn median_of_three(&self, value: Value) -> Option<[Value; 3]> {
        let max = self.op(value);
        let min = match max {
            Op::FMax => Op::FMin,
            Op::SMax => Op::SMin,
            Op::UMax => Op::UMin,
            _ => return None,
        };
        let both_ways = |value: Value, op: Op| {
            let args = self.args(value);
            (self.op(value) == op)
                .then(|| [(args[0], args[1]), (args[1], args[0])])
                .into_iter()
                .flatten()
        };
        both_ways(value, max).find_map(|(lower, rest)| {
            let (a, b) = both_ways(lower, min).next()?;
            both_ways(rest, min)
                .find(|&(upper, _)| both_ways(upper, max).any(|pair| pair == (a, b)))
                .map(|(_, c)| [a, b, c])
        })
    }
}
