//! Subgroup and quad operations. Helper lanes take part only in those on quads.

use super::subgroup::Subgroup;
use super::{GARBAGE, Trap, lanes};
use crate::fold::{self, encode_float};
use crate::{Op, Type, Value};

impl Subgroup<'_> {
    pub fn cross_lane(&mut self, value: Value) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let members = if self.live() == 0 { self.active } else { self.live() };
        let first = members.trailing_zeros() as usize;
        match inst.op {
            Op::IsHelper => self.define(value, |this, lane| this.helpers >> lane & 1),
            Op::Ballot => {
                let ballot = self.holds(args[0]) & members;
                self.define(value, |_, _| ballot);
            }
            Op::InverseBallot => {
                self.define(value, |this, lane| this.get(args[0], lane) >> lane & 1)
            }
            Op::CountBelow => {
                self.define(value, |this, lane| {
                    (this.get(args[0], lane) & below(lane)).count_ones().into()
                });
            }
            Op::Elect => self.define(value, |_, lane| (lane == first).into()),
            Op::ReadFirst => self.define(value, |this, _| this.get(args[0], first)),
            Op::ReadLane | Op::Shuffle => {
                self.define(value, |this, lane| {
                    this.other_lane(args[0], 0, this.get(args[1], lane) as usize)
                });
            }
            Op::QuadSwizzle => self.define(value, |this, lane| {
                let source = inst.data.index() as usize >> (2 * (lane % 4)) & 3;
                this.other_lane(args[0], 0, lane & !3 | source)
            }),
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => self.reduce(value, members),
            Op::DdxFine | Op::DdyFine | Op::DdxCoarse | Op::DdyCoarse => {
                self.define(value, |this, lane| {
                    let axis = usize::from(matches!(inst.op, Op::DdyFine | Op::DdyCoarse));
                    let is_fine = matches!(inst.op, Op::DdxFine | Op::DdyFine);
                    this.derivative(args[0], 0, if is_fine { lane } else { lane & !3 }, axis)
                })
            }
            op => return Err(Trap::Unsupported(op)),
        }
        Ok(())
    }

    fn other_lane(&self, value: Value, component: usize, lane: usize) -> u64 {
        let register = self.register(value, component);
        register.get(lane).filter(|_| self.active >> lane & 1 != 0).copied().unwrap_or(GARBAGE)
    }

    /// The difference across this lane's row (axis 0) or column (axis 1) of its quad.
    pub fn derivative(&self, value: Value, component: usize, lane: usize, axis: usize) -> u64 {
        let ty = self.shader[value].ty.component();
        let at = |lane| self.other_lane(value, component, lane) & ty.mask();
        let negated = self.apply(Op::FNeg, ty, &[at(lane & !(1 << axis))]);
        self.apply(Op::FAdd, ty, &[at(lane | 1 << axis), negated])
    }

    pub fn apply(&self, op: Op, ty: Type, args: &[u64]) -> u64 {
        fold::evaluate(op, ty, ty, args, &self.shader.info)
    }

    fn reduce(&mut self, value: Value, members: u64) {
        let (inst, source) = (&self.shader[value], self.shader.args(value)[0]);
        let reduction = inst.data.reduction();
        let size = usize::from(reduction.cluster);
        self.define(value, |this, lane| {
            let cluster = u64::MAX >> (64 - size) << (lane / size * size);
            let included = match inst.op {
                Op::InclusiveScan => below(lane) | 1 << lane,
                Op::ExclusiveScan => below(lane),
                _ => u64::MAX,
            };
            let values = lanes(members & cluster & included).map(|other| this.get(source, other));
            let combined = values.reduce(|a, b| this.apply(reduction.op, inst.ty, &[a, b]));
            combined.unwrap_or_else(|| identity(reduction.op, inst.ty))
        });
    }
}

fn below(lane: usize) -> u64 {
    (1 << lane) - 1
}

fn identity(op: Op, ty: Type) -> u64 {
    match op {
        Op::IMul => 1,
        Op::And | Op::UMin => ty.mask(),
        Op::SMin => ty.mask() >> 1,
        Op::SMax => !(ty.mask() >> 1),
        Op::FMul => encode_float(1.0, ty.bits),
        Op::FMin => encode_float(f64::INFINITY, ty.bits),
        Op::FMax => encode_float(f64::NEG_INFINITY, ty.bits),
        _ => 0,
    }
}
