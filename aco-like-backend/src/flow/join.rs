//! Phis. Where lanes arrive at different times, a boolean cannot be a phi of SGPRs, since each
//! path owns only its own lanes' bits. Each path merges its bits into an accumulator instead. The
//! `&&` and `||` of the source need less: all lanes that skip their one arm get the same constant.

use nir::Value;
use smallvec::SmallVec;

use super::Flow;
use super::masks::Logic;
use crate::ir::{BlockId, Class, Edges, Kind, Op, Operand, Phi};

/// The phis of one block, and the paths that have reached it so far.
#[derive(Default)]
pub struct Join {
    phis: Vec<JoinPhi>,
    pub arrivals: Edges,
}

struct JoinPhi {
    value: Value,
    class: Class,
    srcs: SmallVec<[Operand; 2]>,
    form: Form,
    /// The argument that was dealt with ahead of the construct, and its operand.
    prepared: Option<(usize, Operand)>,
}

#[derive(Clone, Copy)]
enum Form {
    Phi,
    Accumulated(MaskPhi),
    /// This operation, on the arm's value and its lanes, gives the result.
    ShortCircuit(Logic),
    /// The result of that.
    Settled(Operand),
}

/// What takes the place of a divergent boolean phi.
#[derive(Clone, Copy)]
struct MaskPhi {
    accumulator: Operand,
    /// The bits of lanes that have not arrived are clear.
    starts_clear: bool,
}

/// How lanes reach a join.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    Together,
    /// Each once, at different times.
    Apart,
    /// The same, and no lane that enters the construct leaves it otherwise.
    AllApart,
    /// At different times, and again in each iteration.
    Repeatedly,
}

impl Flow<'_> {
    /// The join of the phis from this position on. It is made ahead of its construct.
    ///
    /// `empty_path` names an argument whose path holds no code. That argument is put in place now,
    /// so that the path needs no EXEC of its own.
    pub(super) fn join(&mut self, at: usize, arrival: Arrival, empty_path: Option<usize>) -> Join {
        let shader = self.shader;
        let values =
            shader.body[at..].iter().take_while(|&&value| shader[value].op == nir::Op::Phi);
        let phis = values.map(|&value| self.join_phi(value, arrival, empty_path)).collect();
        Join { phis, arrivals: Edges::new() }
    }

    fn join_phi(&mut self, value: Value, arrival: Arrival, empty_path: Option<usize>) -> JoinPhi {
        let class = self.selector.phi_class(value, arrival != Arrival::Together);
        let skipped =
            empty_path.and_then(|index| self.shader.constant(self.shader.args(value)[index]));
        if let (true, Arrival::AllApart, Some(skipped)) = (class.is_lane_mask, arrival, skipped) {
            let form = Form::ShortCircuit(if skipped == 0 { Logic::And } else { Logic::OrNot });
            return JoinPhi { value, class, srcs: SmallVec::new(), form, prepared: None };
        }
        let prepared = empty_path.map(|index| {
            let operand = self.selector.operand_as(self.shader.args(value)[index], class);
            match operand.is_constant() && !class.is_lane_mask {
                true => (index, self.program().emit(Op::Copy, class, &[operand])),
                false => (index, operand),
            }
        });
        let mask_phi = (class.is_lane_mask && arrival != Arrival::Together).then(|| {
            let initial =
                prepared.map(|(_, mask)| mask).filter(|mask| mask.kind() != Kind::Undefined);
            let initial = initial.unwrap_or(self.no_lanes());
            let starts_clear = arrival != Arrival::Repeatedly && initial == self.no_lanes();
            MaskPhi { accumulator: self.accumulator(initial), starts_clear }
        });
        let form = mask_phi.map_or(Form::Phi, Form::Accumulated);
        JoinPhi { value, class, srcs: SmallVec::new(), form, prepared }
    }

    /// The active lanes go to a join from the current block, with this argument of each phi.
    pub(super) fn arrive(&mut self, join: &mut Join, argument: usize) {
        for phi in &mut join.phis {
            let value = self.shader.args(phi.value)[argument];
            let prepared = phi.prepared.filter(|&(index, _)| index == argument);
            match (phi.form, prepared) {
                (Form::Accumulated(_), Some(_)) | (Form::Settled(_), _) => {}
                (Form::Accumulated(mask_phi), None) => self.merge_active_lanes(mask_phi, value),
                (_, Some((_, operand))) => phi.srcs.push(operand),
                (_, None) => phi.srcs.push(self.selector.operand_as(value, phi.class)),
            }
        }
        join.arrivals.push(self.current());
    }

    /// Right after the first arm of an `if`, while EXEC holds its lanes. If the wave has skipped it
    /// there are none, and its value does not matter.
    pub(super) fn settle_short_circuits(&mut self, join: &mut Join) {
        let (block, end_of_arm) = (self.current(), join.arrivals.first().copied());
        for phi in &mut join.phis {
            let Form::ShortCircuit(logic) = phi.form else { continue };
            let def = self.program().temp(phi.class);
            let block = self.program().block_mut(block);
            let from = |&pred| match end_of_arm == Some(pred) {
                true => phi.srcs[0],
                false => Operand::undefined(phi.class),
            };
            block.phis.push(Phi { def, srcs: block.linear_preds.iter().map(from).collect() });
            phi.form = Form::Settled(self.compute(logic, &[def, self.exec()]));
        }
    }

    /// `accumulator = accumulator & !exec | value & exec`, without the steps that change nothing.
    fn merge_active_lanes(&mut self, MaskPhi { accumulator, starts_clear }: MaskPhi, value: Value) {
        if self.shader[value].op == nir::Op::Undef {
            return;
        }
        let constant = self.shader.constant(value);
        if !starts_clear && constant != Some(1) {
            self.update(accumulator, Logic::AndNot, self.exec());
        }
        let set = match constant {
            Some(0) => return,
            Some(_) => self.exec(),
            None => self.selector.active_mask(value),
        };
        self.update(accumulator, Logic::Or, set);
    }

    /// Defines a join's values in the current block. [`Flow::fill_phis`] gives them their sources.
    pub(super) fn define_phis(&mut self, join: &Join) {
        for phi in &join.phis {
            let (block, program) = (self.current(), self.program());
            let def = match phi.form {
                Form::Accumulated(it) => program.emit(Op::Copy, phi.class, &[it.accumulator]),
                Form::Settled(result) => result,
                Form::ShortCircuit(_) => unreachable!("its first arm has ended"),
                Form::Phi => {
                    let def = program.temp(phi.class);
                    program.block_mut(block).phis.push(Phi { def, srcs: SmallVec::new() });
                    def
                }
            };
            self.selector.define(phi.value, def);
        }
    }

    pub(super) fn fill_phis(&mut self, join: Join, block: BlockId) {
        let sources = join.phis.into_iter().filter(|phi| matches!(phi.form, Form::Phi));
        for (phi, source) in self.program().block_mut(block).phis.iter_mut().zip(sources) {
            phi.srcs = source.srcs;
        }
    }

    /// Defines the values of a join that all its paths have reached, in the current block.
    pub(super) fn finish_join(&mut self, join: Join) {
        self.define_phis(&join);
        self.fill_phis(join, self.current());
    }
}
