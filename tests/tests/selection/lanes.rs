//! Operations across lanes.

use nir::fold::{encode_float, evaluate};
use nir::{Data, Op, Reduction, Type, Value};
use rand::Rng;

use crate::program::{Kind, Lanes, Program};

impl Program {
    pub fn across_lanes(&mut self, kind: Kind, depth: u32) -> Value {
        let first = self.exec.trailing_zeros() as usize;
        if kind == Kind::Bool {
            let elected = std::array::from_fn(|lane| Some((lane == first).into()));
            return self.push(Op::Elect, Type::BOOL, Data::None, &[], elected);
        }
        if kind == Kind::Integer(64) && self.rng.random() {
            let condition = self.tree(Kind::Bool, depth);
            let votes = self.lanes(condition);
            let active = (0..64).filter(|&lane| self.is_active(lane));
            let mask = active.map(|lane| Some(votes[lane]? << lane)).sum();
            return self.push(Op::Ballot, Type::B64, Data::None, &[condition], [mask; 64]);
        }
        let x = self.tree(kind, depth);
        match self.rng.random_range(0..7) {
            0 => self.moved(Op::ReadFirst, Data::None, &[x], |_| Some(first)),
            1 => {
                let lane = self.constant(32, 24);
                self.moved(Op::ReadLane, Data::None, &[x, lane], |_| Some(24))
            }
            2 => {
                let args = [
                    self.tree(Kind::Integer(32), 0),
                    self.constant(32, (self.shader.info.subgroup_size - 1).into()),
                ];
                let index = self.alu(Op::And, 32, &args);
                let sources = self.lanes(index);
                self.moved(Op::Shuffle, Data::None, &[x, index], |lane| {
                    Some(sources[lane]? as usize)
                })
            }
            3 => {
                let pattern = self.rng.random::<u8>();
                let source =
                    |lane: usize| Some(lane & !3 | usize::from(pattern) >> (lane % 4 * 2) & 3);
                self.moved(Op::QuadSwizzle, Data::Index(pattern.into()), &[x], source)
            }
            _ => self.reduction(kind, x),
        }
    }

    fn moved(
        &mut self,
        op: Op,
        data: Data,
        args: &[Value],
        source: impl Fn(usize) -> Option<usize>,
    ) -> Value {
        let x = self.lanes(args[0]);
        let lanes = std::array::from_fn(|lane| x[source(lane).filter(|&it| self.is_active(it))?]);
        self.push(op, self.shader[args[0]].ty, data, args, lanes)
    }

    /// Floats are only compared, since the order of a sum is open.
    fn reduction(&mut self, kind: Kind, mut x: Value) -> Value {
        use Op::*;
        let (ty, ones) = (Type::scalar(kind.bits()), Type::scalar(kind.bits()).mask());
        let (op, identity) = match kind {
            Kind::Float(bits) => {
                let half = self.constant(bits, encode_float(0.5, bits));
                x = self.alu(FMax, bits, &[x, half]);
                let infinity = |sign: f64| encode_float(sign * f64::INFINITY, bits);
                self.pick(&[(FMin, infinity(1.0)), (FMax, infinity(-1.0))])
            }
            _ => self.pick(&[
                (IAdd, 0),
                (IMul, 1),
                (And, ones),
                (Or, 0),
                (Xor, 0),
                (UMin, ones),
                (UMax, 0),
                (SMin, ones >> 1),
                (SMax, ones ^ ones >> 1),
            ]),
        };
        let form = self.pick(&[Reduce, Reduce, InclusiveScan, ExclusiveScan]);
        let cluster = if form == Reduce { self.pick(&[1, 2, 4, 8, 16, 32, 64, 64]) } else { 64 };
        let cluster = cluster.min(self.shader.info.subgroup_size as usize);
        let values = self.lanes(x);
        let lanes: Lanes = std::array::from_fn(|lane| {
            let start = lane - lane % cluster;
            let end = if form == Reduce {
                start + cluster
            } else {
                lane + usize::from(form == InclusiveScan)
            };
            (start..end).filter(|&other| self.is_active(other)).try_fold(
                identity,
                |total, other| {
                    Some(evaluate(op, ty, ty, &[total, values[other]?], &self.shader.info))
                },
            )
        });
        self.push(form, ty, Data::Reduction(Reduction { op, cluster: cluster as u8 }), &[x], lanes)
    }
}
