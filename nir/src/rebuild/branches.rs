//! Where the walk goes at an `if`.
//!
//! A constant condition just picks an arm. Otherwise the walk forks: it follows one arm until the
//! path ends, undoes its assignments, and follows the other. An arm that jumps goes first, so that
//! the `if` can be closed at once and the other arm follow it.

use smallvec::SmallVec;

use super::slots::Assignment;
use super::{Frame, LoopMode, Rebuilder, Step};
use crate::analysis::Construct;
use crate::{Flags, Op, Type, Value};

pub(super) struct Fork {
    construct: usize,
    /// The old arm that is written first.
    first_arm: usize,
    /// Holds in the arm that is written first.
    condition: Value,
    /// The old closing bracket where the two paths meet.
    merge: usize,
    /// Both arms run, and selects choose between their results.
    flattened: bool,
    in_second: bool,
    mark: usize,
    first_outcome: usize,
}

impl Rebuilder<'_> {
    pub(super) fn enter_if(&mut self, value: Value) -> Step {
        let index = self.structure.owner(value);
        let mut condition = self.arg(value, 0);
        let construct = &self.structure[index];
        let shader = self.builder.shader();
        if matches!(shader[condition].op, Op::Const | Op::Undef) {
            let arm = usize::from(shader.constant(condition) != Some(1));
            return Step::At(construct.arm(arm).start);
        }

        let flattened = self.is_flattened(index);
        let merge = if self.leaves_inlined_loop(index) {
            self.structure[construct.nearest_loop].end
        } else if flattened {
            construct.end
        } else {
            self.furthest_merge(index)
        };
        let first_arm = usize::from(!flattened && self.prefers_second_arm(index));
        if first_arm == 1 {
            condition = self.builder.op(Op::Not, &[condition]);
        }
        if !flattened {
            let flags = self.old[value].flags & (Flags::FLATTEN | Flags::KEEP_BRANCH);
            self.offer_number(value);
            self.builder.control(Op::If, flags, &[condition]);
        }
        self.frames.push(Frame::Fork(Fork {
            construct: index,
            first_arm,
            condition,
            merge,
            flattened,
            in_second: false,
            mark: self.slots.mark(),
            first_outcome: self.slots.outcomes.len(),
        }));
        self.enter_arm(index, first_arm)
    }

    pub(super) fn leaves_inlined_loop(&self, index: usize) -> bool {
        let construct = &self.structure[index];
        construct.has_break && self.modes[construct.nearest_loop] == LoopMode::Inlined
    }

    pub(super) fn is_flattened(&self, index: usize) -> bool {
        self.flattened.get(index) == Some(&true)
    }

    /// First comes an arm that leaves, for good if possible; failing that, one that is not empty.
    fn prefers_second_arm(&self, index: usize) -> bool {
        let construct = &self.structure[index];
        let urgency = |arm: usize| {
            let jumps = !construct.falls[arm];
            let mut code = self.old.body[construct.arm(arm)].iter();
            (
                jumps,
                jumps && !construct.has_continue[arm],
                construct.terminates[arm],
                code.any(|&value| self.liveness.is_live(value)),
            )
        };
        urgency(1) > urgency(0)
    }

    /// Within an arm, the condition is known.
    fn enter_arm(&mut self, index: usize, arm: usize) -> Step {
        let construct = &self.structure[index];
        let condition = self.old.args(self.old.body[construct.start])[0];
        let [known, inverse] = [self.booleans[1 - arm], self.booleans[arm]];
        self.slots.assign(condition.0, known, 0);
        if self.old[condition].op == Op::Not {
            self.slots.assign(self.old.args(condition)[0].0, inverse, 0);
        }
        Step::At(construct.arm(arm).start)
    }

    /// The path falls out of an old arm at this `else` or `end_if`.
    pub(super) fn leave_arm(&mut self, bracket: Value) -> Step {
        let construct = &self.structure[self.structure.owner(bracket)];
        let edge = construct.arm_edge(usize::from(self.old[bracket].op == Op::EndIf));
        let end = construct.end;
        self.assign_phis(end, edge, end + 1);
        Step::Arrive(end)
    }

    /// Whether the path is to meet another at the bracket at `end`.
    pub(super) fn is_merge(&self, end: usize) -> bool {
        matches!(self.frames.last(), Some(Frame::Fork(fork)) if fork.merge == end)
    }

    pub(super) fn arrive(&mut self, end: usize) -> Step {
        let ends_here = matches!(self.frames.last(), Some(Frame::Fork(fork))
            if fork.merge == end && (fork.flattened || !self.is_bound_to_break(end)));
        match self.frames.pop_if(|_| ends_here) {
            Some(Frame::Fork(fork)) => self.close_arm(fork, true),
            _ => Step::At(end + 1),
        }
    }

    /// Whether this `terminate` stops every lane of a first arm, whose path may then end as if it
    /// had jumped. A real `break` after it stays, lest its loop become endless.
    pub(super) fn ends_arm(&mut self, terminate: Value) -> bool {
        let Some(Frame::Fork(fork)) = self.frames.last() else { return false };
        !fork.in_second
            && !fork.flattened
            && (!self.structure[fork.construct].has_break
                || self.leaves_inlined_loop(fork.construct))
            && self.old.constant(self.old.args(terminate)[0]) == Some(1)
    }

    /// Ends the path through an arm, which either has arrived at the merge or has jumped.
    pub(super) fn close_arm(&mut self, mut fork: Fork, arrived: bool) -> Step {
        if arrived {
            if !self.leaves_inlined_loop(fork.construct) {
                self.keep_values_between(fork.construct, fork.merge);
            }
            self.slots.save_outcomes(fork.mark, fork.merge, usize::from(fork.in_second));
        }
        self.slots.undo(fork.mark);
        let Construct { middle, end, .. } = self.structure[fork.construct];
        if fork.in_second {
            if !fork.flattened {
                self.copy_control(end);
            }
            self.merge_outcomes(&fork, arrived);
            return Step::Arrive(fork.merge);
        }

        if !fork.flattened {
            self.copy_control(middle);
        }
        let step = self.enter_arm(fork.construct, 1 - fork.first_arm);
        if arrived {
            fork.in_second = true;
            self.frames.push(Frame::Fork(fork));
        } else {
            self.copy_control(end);
        }
        step
    }

    fn merge_outcomes(&mut self, fork: &Fork, second_arrived: bool) {
        if self.slots.outcomes.len() == fork.first_outcome {
            return;
        }
        let mut outcomes = std::mem::take(&mut self.slots.outcomes);
        let ours = &mut outcomes[fork.first_outcome..];
        self.charge_edge(ours.len());
        ours.sort_unstable_by_key(|(outcome, _)| outcome.slot);
        // Selects wait until all the phis are written.
        let mut selects = SmallVec::<[(Assignment, [Value; 2]); 16]>::new();
        for of_slot in ours.chunk_by(|(a, _), (b, _)| a.slot == b.slot) {
            let (first, _) = of_slot[0];
            let mut values = [self.slots.get(first.slot); 2];
            for (outcome, arm) in of_slot {
                values[*arm] = outcome.value;
            }
            // A boolean costs more as a phi than as logic on the condition.
            let is_logic = |&value: &Value| self.ty(value) == Type::BOOL && self.is_visible(value);
            if second_arrived && (fork.flattened || values.iter().all(is_logic)) {
                selects.push((first, values));
            } else {
                let phi = self.phi(first.slot, &mut values[..1 + usize::from(second_arrived)]);
                self.slots.assign(first.slot, phi, first.until);
            }
        }
        for &(Assignment { slot, until, .. }, values) in &selects {
            let chosen = self.choose(fork.condition, values);
            self.slots.assign(slot, chosen, until);
        }
        outcomes.truncate(fork.first_outcome);
        self.slots.outcomes = outcomes;
    }

    fn choose(&mut self, condition: Value, mut values: [Value; 2]) -> Value {
        if self.ty(values[0]) == Type::BOOL {
            let opposite = self.builder.op(Op::Not, &[condition]);
            for (value, holds) in
                values.iter_mut().zip([false, true]).filter(|it| *it.0 == opposite)
            {
                *value = self.builder.bool(holds);
            }
        }
        self.agreed(&values).unwrap_or_else(|| {
            let [mut first, second] = values.map(|value| self.components(value));
            for (first, second) in first.iter_mut().zip(second) {
                *first = self.builder.select(condition, *first, second);
            }
            self.builder.vector(&first)
        })
    }

    /// Narrows a condition to the lanes that would have entered the flattened arms around it.
    pub(super) fn under_flattened_ifs(&mut self, mut condition: Value) -> Value {
        for frame in self.frames.iter().rev() {
            let Frame::Fork(fork @ Fork { flattened: true, .. }) = frame else { break };
            let entered = self.builder.op_imm(Op::Xor, fork.condition, fork.in_second.into());
            condition = self.builder.op(Op::And, &[condition, entered]);
        }
        condition
    }
}
