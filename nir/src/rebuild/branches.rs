//! Where the walk goes at an `if`.
//!
//! A constant condition just picks an arm. Otherwise the walk forks: it follows one arm until the
//! path ends, undoes its assignments, and follows the other. An arm that jumps goes first, so that
//! the `if` can be closed at once and the other arm follow it.

use super::{Frame, LoopMode, Rebuilder, Step};
use crate::{Data, Flags, Inst, Op, Type, Value};

/// How many instructions are searched for the test of a flag and the `break` that it guards.
const THREADING_REACH: usize = 24;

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

        let leaves_inlined_loop =
            construct.has_break && self.modes[construct.nearest_loop] == LoopMode::Inlined;
        let merge =
            self.structure[if leaves_inlined_loop { construct.nearest_loop } else { index }].end;
        let flattened = self.flattened.get(index) == Some(&true);
        let first_arm = usize::from(!flattened && self.prefers_second_arm(index));
        if first_arm == 1 {
            condition = self.builder.op(Op::Not, &[condition]);
        }
        if !flattened {
            let flags = self.old[value].flags & (Flags::FLATTEN | Flags::KEEP_BRANCH);
            self.builder
                .push(Inst::new(Op::If, Type::VOID, Data::None).with_flags(flags), &[condition]);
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
        let known = self.builder.bool(arm == 0);
        self.slots.assign(condition.0, known, 0);
        if self.old[condition].op == Op::Not {
            let inverse = self.builder.bool(arm != 0);
            self.slots.assign(self.old.args(condition)[0].0, inverse, 0);
        }
        Step::At(construct.arm(arm).start)
    }

    /// The path falls out of an old arm at this `else` or `end_if`.
    pub(super) fn leave_arm(&mut self, bracket: Value) -> Step {
        let construct = &self.structure[self.structure.owner(bracket)];
        let edge = usize::from(self.old[bracket].op == Op::EndIf && construct.falls[0]);
        let end = construct.end;
        self.assign_phis(end, edge, end + 1);
        Step::Arrive(end)
    }

    pub(super) fn arrive(&mut self, end: usize) -> Step {
        let ends_here = matches!(self.frames.last(), Some(Frame::Fork(fork))
            if fork.merge == end && (fork.flattened || !self.is_bound_to_break(end)));
        match self.frames.pop_if(|_| ends_here) {
            Some(Frame::Fork(fork)) => self.close_arm(fork, true),
            _ => Step::At(end + 1),
        }
    }

    /// Whether the code after the bracket at `end` does no more than test a flag that this path
    /// has set, and leave a loop. If so, the path may as well walk on and take the `break` itself.
    fn is_bound_to_break(&self, end: usize) -> bool {
        let old = self.old;
        let constant = |slot| self.builder.shader().constant(self.slots.get(slot));
        let mut flag: Option<(Value, u64)> = None;
        let mut tested = false;
        let mut position = end + 1;
        for _ in 0..THREADING_REACH {
            let Some(&value) = old.body.get(position) else { break };
            position += 1;
            let known = |value| match flag {
                Some((flag, bit)) if flag == value => Some(bit),
                _ => old.phis_after(end).contains(&value).then(|| constant(value.0))?,
            };
            match (old[value].op, self.promotion.cell(value)) {
                _ if !self.liveness.is_live(value) => {}
                (Op::Phi, _) => {}
                (Op::LoadVariable, Some(cell)) => flag = constant(cell).map(|bit| (value, bit)),
                (Op::StoreVariable, Some(_)) if tested => {}
                (Op::Not, _) => flag = known(old.args(value)[0]).map(|bit| (value, bit ^ 1)),
                (Op::If, _) if !tested => {
                    let Some(bit) = known(old.args(value)[0]) else { break };
                    let construct = &self.structure[self.structure.owner(value)];
                    position = construct.arm(usize::from(bit == 0)).start;
                    tested = true;
                }
                (Op::Break, _) if tested => {
                    let target = self.structure[self.structure.owner(value)].nearest_loop;
                    return self.modes[target] != LoopMode::Inlined;
                }
                _ => break,
            }
        }
        false
    }

    /// Whether this `terminate` stops every lane of a first arm, whose path may then end as if it
    /// had jumped. A real `break` after it stays, lest its loop become endless.
    pub(super) fn ends_arm(&mut self, terminate: Value) -> bool {
        let Some(Frame::Fork(fork)) = self.frames.last() else { return false };
        let construct = &self.structure[fork.construct];
        !fork.in_second
            && !fork.flattened
            && (!construct.has_break || self.modes[construct.nearest_loop] == LoopMode::Inlined)
            && self.old.constant(self.old.args(terminate)[0]) == Some(1)
    }

    /// Ends the path through an arm, which either has arrived at the merge or has jumped.
    pub(super) fn close_arm(&mut self, mut fork: Fork, arrived: bool) -> Step {
        if arrived {
            self.slots.save_outcomes(fork.mark, fork.merge, usize::from(fork.in_second));
        }
        self.slots.undo(fork.mark);
        if fork.in_second {
            if !fork.flattened {
                self.control(Op::EndIf);
            }
            self.merge_outcomes(&fork, arrived);
            return Step::Arrive(fork.merge);
        }

        if !fork.flattened {
            self.control(Op::Else);
        }
        let step = self.enter_arm(fork.construct, 1 - fork.first_arm);
        if arrived {
            fork.in_second = true;
            self.frames.push(Frame::Fork(fork));
        } else {
            self.control(Op::EndIf);
        }
        step
    }

    fn merge_outcomes(&mut self, fork: &Fork, second_arrived: bool) {
        let mut outcomes = std::mem::take(&mut self.slots.outcomes);
        let ours = &mut outcomes[fork.first_outcome..];
        ours.sort_unstable_by_key(|(outcome, _)| outcome.slot);
        for of_slot in ours.chunk_by(|(a, _), (b, _)| a.slot == b.slot) {
            let (first, _) = of_slot[0];
            let mut values = [self.slots.get(first.slot); 2];
            for (outcome, arm) in of_slot {
                values[*arm] = outcome.value;
            }
            let merged =
                if second_arrived { self.choose(fork, values) } else { self.phi(&mut values[..1]) };
            self.slots.assign(first.slot, merged, first.until);
        }
        outcomes.truncate(fork.first_outcome);
        self.slots.outcomes = outcomes;
    }

    fn choose(&mut self, fork: &Fork, mut values: [Value; 2]) -> Value {
        if let Some(agreed) = self.agreed(&values) {
            return agreed;
        }
        // A boolean costs more as a phi than as logic on the condition.
        let is_logic = |&value: &Value| self.ty(value) == Type::BOOL && self.is_visible(value);
        if fork.flattened || values.iter().all(is_logic) {
            let (mut first, second) = (self.components(values[0]), self.components(values[1]));
            for (first, second) in first.iter_mut().zip(second) {
                *first = self.builder.select(fork.condition, *first, second);
            }
            return self.builder.vector(&first);
        }
        self.phi(&mut values)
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
