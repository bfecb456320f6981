//! Subgroup and quad operations. Helper lanes take part only in those on quads.

use super::doubt::precision;
use super::subgroup::Subgroup;
use super::{Datum, Doubt, Trap, lanes};
use crate::fold::{decode_float, encode_float};
use crate::{Op, Type, Value};

impl Subgroup<'_> {
    pub fn cross_lane(&mut self, value: Value) -> Result<(), Trap> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let members = if self.live() == 0 { self.active } else { self.live() };
        let first = members.trailing_zeros() as usize;
        // A lane that is adrift may or may not be a member. What helpers get is undefined.
        let (has_sure_members, helpers) = (self.adrift == 0, self.helpers);
        let among_members =
            move |lane: usize, it: Datum| it.only_if(has_sure_members && helpers >> lane & 1 == 0);
        let from_mask = |this: &Self, lane, read: fn(u64, usize) -> u64| {
            let mask = this.datum(args[0], lane);
            Datum::exact(read(mask.bits, lane)).only_if(mask.is_exact())
        };
        match inst.op {
            Op::IsHelper => self.define(value, |this, lane| Datum::exact(this.helpers >> lane & 1)),
            Op::Ballot => {
                let is_sure = lanes(members).all(|lane| self.datum(args[0], lane).is_exact());
                let ballot = Datum::exact(self.holds(args[0]) & members).only_if(is_sure);
                self.define(value, |_, lane| among_members(lane, ballot));
            }
            Op::InverseBallot => {
                self.define(value, |this, lane| from_mask(this, lane, |mask, lane| mask >> lane))
            }
            Op::CountBelow => self.define(value, |this, lane| {
                from_mask(this, lane, |mask, lane| (mask & below(lane)).count_ones().into())
            }),
            Op::Elect => self
                .define(value, |_, lane| among_members(lane, Datum::exact((lane == first).into()))),
            Op::ReadFirst => {
                self.define(value, |this, lane| among_members(lane, this.datum(args[0], first)))
            }
            Op::ReadLane | Op::Shuffle => self.define(value, |this, lane| {
                let source = this.datum(args[1], lane);
                let is_sure = source.is_exact()
                    && (inst.op == Op::Shuffle || source == this.datum(args[1], first))
                    && members.unbounded_shr(source.bits as u32) & 1 != 0;
                this.other_lane(args[0], source.bits as usize).only_if(is_sure)
            }),
            Op::QuadSwizzle => self.define(value, |this, lane| {
                let source = inst.data.index() as usize >> (2 * (lane % 4)) & 3;
                this.other_lane(args[0], lane & !3 | source)
            }),
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => {
                let mut last = None;
                self.define(value, |this, lane| {
                    let included = members & this.reduced_lanes(value, lane);
                    last = last.filter(|&(same, _)| same == included);
                    let (_, result) =
                        last.get_or_insert_with(|| (included, this.reduce(value, included)));
                    among_members(lane, *result)
                })
            }
            Op::DdxFine | Op::DdyFine | Op::DdxCoarse | Op::DdyCoarse => {
                self.define(value, |this, lane| {
                    let axis = usize::from(matches!(inst.op, Op::DdyFine | Op::DdyCoarse));
                    let is_fine = matches!(inst.op, Op::DdxFine | Op::DdyFine);
                    this.derivative(args[0], if is_fine { lane } else { lane & !3 }, axis)
                })
            }
            op => return Err(Trap::Unsupported(op)),
        }
        Ok(())
    }

    /// Whether a lane is sure to be running this instruction.
    pub fn is_present(&self, lane: usize) -> bool {
        (self.active & !self.adrift).unbounded_shr(lane as u32) & 1 != 0
    }

    fn other_lane(&self, value: Value, lane: usize) -> Datum {
        match self.is_present(lane) {
            true => self.datum(value, lane),
            false => self.program.settled(Datum::UNDEFINED, self.shader[value].ty),
        }
    }

    /// The difference across this lane's row (axis 0) or column (axis 1) of its quad.
    fn derivative(&self, value: Value, lane: usize, axis: usize) -> Datum {
        let (ty, at) = (self.shader[value].ty, |lane| self.other_lane(value, lane));
        let negated = self.apply(Op::FNeg, ty, at(lane & !(1 << axis)), Datum::exact(0));
        self.apply(Op::FAdd, ty, at(lane | 1 << axis), negated)
    }

    fn reduced_lanes(&self, value: Value, lane: usize) -> u64 {
        let inst = &self.shader[value];
        let size = usize::from(inst.data.reduction().cluster);
        let cluster = u64::MAX >> (64 - size) << (lane / size * size);
        match inst.op {
            Op::InclusiveScan => cluster & (below(lane) | 1 << lane),
            Op::ExclusiveScan => cluster & below(lane),
            _ => cluster,
        }
    }

    fn reduce(&self, value: Value, included: u64) -> Datum {
        let (ty, op) = (self.shader[value].ty, self.shader[value].data.reduction().op);
        let terms = || lanes(included).map(|lane| self.datum(self.shader.args(value)[0], lane));
        let combined = terms().reduce(|a, b| self.apply(op, ty, a, b));
        let mut result = combined.unwrap_or(Datum::exact(identity(op, ty)));
        // The chip adds in another order, so terms that cancel here may be rounded there.
        if op == Op::FAdd && included.count_ones() > 2 {
            let size: f64 = terms().map(|term| decode_float(term.bits, ty.bits).abs()).sum();
            let rounding = precision(ty.bits).0 * size;
            let depth = f64::from(included.count_ones().ilog2() + 1);
            result.doubt = Doubt::within(result.doubt.spread() + rounding * depth);
        }
        result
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
