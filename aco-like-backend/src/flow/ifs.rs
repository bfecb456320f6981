//! `if` and `else`.
//!
//! A uniform one branches on SCC. A divergent one saves EXEC and narrows it for the first arm,
//! takes the rest of the saved lanes for the second, and restores them all. If lanes can jump out
//! of an arm, EXEC afterwards is only those that got through.

use std::mem::take;
use std::ops::Range;

use nir::{Construct, Value};
use smallvec::smallvec;

use super::graph::Label;
use super::join::{Arrival, Join};
use super::masks::Logic;
use super::{Flow, Frame, Reconvergence};
use crate::ir::{BlockId, Condition, Operand};

pub struct IfFrame<'a> {
    construct: &'a Construct,
    /// The arms in the order of the code.
    order: [usize; 2],
    in_second_arm: bool,
    /// The block that chooses between the arms.
    fork: BlockId,
    join: Join,
    masks: Option<Masks>,
}

/// What a divergent `if` keeps.
#[derive(Clone, Copy)]
struct Masks {
    entry: Operand,
    /// The lanes of the second arm, if the first may end with fewer lanes than it began.
    waiting: Option<Operand>,
    /// The lanes that got through the first arm, if some may have jumped out of either.
    survivors: Option<Operand>,
}

impl IfFrame<'_> {
    /// The arm that is being selected.
    fn arm(&self) -> usize {
        self.order[usize::from(self.in_second_arm)]
    }

    /// Its positions in the body.
    pub fn code(&self) -> Range<usize> {
        self.construct.arm(self.arm())
    }

    /// Lanes may jump out, and others get through each arm, so EXEC afterwards is a union.
    fn unites_arms(&self) -> bool {
        self.construct.jumps_out() && self.construct.falls == [true; 2]
    }
}

impl<'a> Flow<'a> {
    pub(super) fn open_if(&mut self, bracket: Value, restored: Option<Operand>) {
        let construct = &self.structure[self.structure.owner(bracket)];
        let is_divergent = self.divergence.is_divergent(bracket);
        // An arm that jumps goes first and an empty one last, which takes the fewest masks.
        let inverted = construct.arm(0).is_empty() || construct.falls == [true, false];
        let order @ [first, second] = if inverted { [1, 0] } else { [0, 1] };
        let arrival = match (is_divergent, construct.jumps_out() || construct.kills()) {
            (false, _) => Arrival::Together,
            (true, false) => Arrival::AllApart,
            (true, true) => Arrival::Apart,
        };
        let empty_path = (construct.falls == [true; 2] && construct.arm(second).is_empty())
            .then(|| construct.arm_edge(second));
        let join = self.join(construct.end + 1, arrival, empty_path);
        let mut frame = Box::new(IfFrame {
            construct,
            order,
            in_second_arm: false,
            fork: 0,
            join,
            masks: None,
        });

        let condition = self.first_arg(bracket);
        if is_divergent {
            let entry = self.narrow_exec(&frame, condition, restored);
            let waiting = (construct.has_kill[first] || construct.has_nested_jump[first])
                .then(|| self.compute(Logic::AndNot, &[entry, self.exec()]));
            frame.masks = Some(Masks { entry, waiting, survivors: None });
            frame.fork = self.current();
            self.reconvergences.push(Reconvergence {
                reads_exec: frame.unites_arms(),
                ..Reconvergence::default()
            });
            self.skip_if_empty();
        } else {
            let set_for_first = self.selector.condition_in_scc(condition) != inverted;
            frame.fork =
                self.branch(if set_for_first { Condition::SccClear } else { Condition::SccSet });
        }
        self.enter_arm(frame);
    }

    /// Leaves the lanes of the first arm in EXEC, and gives those that entered.
    fn narrow_exec(
        &mut self,
        frame: &IfFrame,
        condition: Value,
        restored: Option<Operand>,
    ) -> Operand {
        let (known, inverted) = (self.known_entry(frame, restored), frame.order[0] == 1);
        if let Some(entry) = known
            && !inverted
            && self.selector.try_counting_into_exec(condition)
        {
            return entry;
        }
        let (mask, opposite) = self.selector.mask_or_opposite(condition);
        if let Some(entry) = known {
            let narrow = if inverted == opposite { Logic::And } else { Logic::AndNot };
            self.set_exec(narrow, &[self.exec(), mask]);
            return entry;
        }
        let narrow = if inverted == opposite { Logic::SaveAnd } else { Logic::SaveAndNot };
        let entry = self.entry_mask(frame.construct.kills());
        self.assign(entry, narrow, &[mask]);
        entry
    }

    /// What will restore EXEC after an `if`, if that needs no saving.
    fn known_entry(&self, frame: &IfFrame, restored: Option<Operand>) -> Option<Operand> {
        let construct = frame.construct;
        // Nothing but closing brackets follows, so it does not matter which lanes come back.
        let is_last = construct.arm(frame.order[1]).is_empty()
            && construct.end + 1 >= self.code_end
            && self.loops.is_empty();
        match restored {
            _ if construct.kills() || construct.jumps_out() => None,
            _ if is_last || self.selector.all_lanes_active() => Some(self.all_lanes()),
            restored => restored,
        }
    }

    fn enter_arm(&mut self, frame: Box<IfFrame<'a>>) {
        self.at = frame.code().start;
        self.reachable = true;
        self.selector.enter_scope();
        self.frames.push(Frame::If(frame));
    }

    pub(super) fn close_arm(&mut self, mut frame: Box<IfFrame<'a>>) {
        if self.reachable {
            let edge = frame.construct.arm_edge(frame.arm());
            self.arrive(&mut frame.join, edge);
            let block = self.jump();
            if frame.masks.is_some() {
                self.add_reconvergence_edge(block);
            }
        }
        self.selector.leave_scope();
        if frame.in_second_arm {
            self.merge(*frame);
        } else {
            frame.in_second_arm = true;
            self.start_second_arm(&mut frame);
            self.enter_arm(frame);
        }
    }

    /// A lane comes here from the fork. In a divergent `if` the wave comes from the first arm.
    fn start_second_arm(&mut self, frame: &mut IfFrame) {
        let logical = smallvec![frame.fork];
        let (unites_arms, arm) = (frame.unites_arms(), frame.arm());
        let Some(masks) = &mut frame.masks else {
            self.bind(Label { linear: smallvec![frame.fork], logical });
            return;
        };
        let point = self.reconvergences.last_mut().expect("the `if` has one");
        // If the first arm has jumped, the lanes that get through this one are all that go on.
        point.reads_exec = frame.construct.jumps_out() && frame.construct.falls[arm];
        let linear = take(&mut point.label).linear;
        self.bind(Label { linear, logical });
        self.settle_short_circuits(&mut frame.join);
        if unites_arms {
            masks.survivors = Some(self.compute(Logic::Move, &[self.exec()]));
        }
        match masks.waiting {
            Some(waiting) => self.set_exec(Logic::Move, &[waiting]),
            None => self.set_exec(Logic::AndNot, &[masks.entry, self.exec()]),
        }
        if !frame.code().is_empty() {
            self.skip_if_empty();
        }
    }

    fn merge(&mut self, frame: IfFrame) {
        let IfFrame { construct, join, masks, .. } = frame;
        let logical = join.arrivals.clone();
        self.at = construct.end + 1;
        self.reachable = !logical.is_empty();
        let Some(masks) = masks else {
            if self.reachable {
                self.bind(Label { linear: logical.clone(), logical });
                self.finish_join(join);
            }
            return;
        };
        let linear = self.reconvergences.pop().expect("the `if` has one").label.linear;
        self.bind(Label { linear, logical });
        if !self.reachable {
            self.leave_divergent();
            return self.jump_to_reconvergence();
        }
        match masks.survivors {
            Some(survivors) => self.set_exec(Logic::Or, &[self.exec(), survivors]),
            // The first arm has jumped, so EXEC already holds all the lanes that go on.
            None if construct.jumps_out() => {}
            None => self.restore_exec(masks.entry, construct.kills()),
        }
        self.leave_divergent();
        self.finish_join(join);
        if construct.jumps_out() || construct.kills() {
            self.skip_if_empty();
        } else {
            self.restored = Some(masks.entry);
        }
    }
}
