//! Looks past the end of a construct for an `if` that a path has already decided.
//!
//! Such a path need not merge with the others first: it can walk on through its arm of that `if`.
//! This removes the flags that a front end uses for early returns and exits through several levels.

use super::{LoopMode, Rebuilder};
use crate::{Op, Value};

/// How many instructions are searched each time.
const REACH: usize = 24;

/// An `if` that follows a bracket with nothing to run between them.
struct Test {
    construct: usize,
    /// The slot that it tests: a variable's cell, or an old value.
    slot: u32,
    negated: bool,
}

impl Test {
    fn arm(&self, flag: u64) -> usize {
        usize::from((flag != 0) == self.negated)
    }
}

impl Rebuilder<'_> {
    fn live_from(&self, position: usize) -> impl Iterator<Item = Value> {
        self.old.body[position..].iter().take(REACH).copied().filter(|&value| self.is_live(value))
    }

    fn test_after(&self, end: usize) -> Option<Test> {
        let old = self.old;
        let is_silent = |value| match old[value].op {
            Op::Phi | Op::Not => true,
            op => op == Op::LoadVariable && self.promotion.slot_of(value).is_some(),
        };
        let branch = self.live_from(end + 1).find(|&value| !is_silent(value))?;
        let (&condition, Op::If) = (old.args(branch).first()?, old[branch].op) else { return None };
        let is_between =
            |value| self.live_from(end + 1).take_while(|&it| it != branch).any(|it| it == value);
        let negated = old[condition].op == Op::Not && is_between(condition);
        let flag = if negated { old.args(condition)[0] } else { condition };
        let slot = match self.promotion.slot_of(flag) {
            _ if !is_between(flag) || old[flag].op == Op::Phi => flag.0,
            stored => stored?,
        };
        Some(Test { construct: self.structure.owner(branch), slot, negated })
    }

    /// Whether a path that has come to the bracket at `end` will go straight on to a real `break`.
    pub(super) fn is_bound_to_break(&self, end: usize) -> bool {
        let Some(test) = self.test_after(end) else { return false };
        let Some(flag) = self.builder.shader().constant(self.slots.get(test.slot)) else {
            return false;
        };
        let construct = &self.structure[test.construct];
        let mut arm = self.live_from(construct.arm(test.arm(flag)).start);
        self.modes[construct.nearest_loop] != LoopMode::Inlined
            && arm
                .find(|&value| self.promotion.slot_of(value).is_none())
                .is_some_and(|value| self.old[value].op == Op::Break)
    }

    /// Where the two paths through an `if` should meet: past the ifs after it that share no code
    /// between them, because they test its condition again or because one path skips them.
    pub(super) fn furthest_merge(&self, index: usize) -> usize {
        let first = &self.structure[index];
        let condition = self.old.args(self.old.body[first.start])[0];
        let mut merge = first.end;
        let mut skipping = [true; 2];
        for _ in 0..REACH {
            let Some(test) = self.test_after(merge).filter(|_| !self.is_merge(merge)) else {
                break;
            };
            let next = &self.structure[test.construct];
            if first.falls != [true; 2]
                || next.falls != [true; 2]
                || self.leaves_inlined_loop(test.construct)
                || self.is_flattened(test.construct)
            {
                break;
            }
            for (arm, skips) in skipping.iter_mut().enumerate() {
                let flag = if test.slot == condition.0 {
                    Some(1 - arm as u64)
                } else {
                    self.last_stored(index, arm, test.slot)
                };
                *skips &= flag.is_some_and(|flag| next.arm(test.arm(flag)).is_empty());
            }
            if skipping == [false; 2] && test.slot != condition.0 {
                break;
            }
            merge = next.end;
        }
        merge
    }

    /// The values between joined ifs are computed on both paths, so they must merge as phis do.
    pub(super) fn keep_values_between(&mut self, index: usize, merge: usize) {
        let mut position = self.structure[index].end;
        while position < merge {
            position += 1;
            let value = self.old.body[position];
            match self.old[value].op {
                _ if !self.is_live(value) => {}
                Op::If => position = self.structure[self.structure.owner(value)].end,
                _ => self.slots.assign(value.0, self.slots.get(value.0), merge + 1),
            }
        }
    }

    /// The constant that an arm stores in a cell as one of its last acts.
    fn last_stored(&self, index: usize, arm: usize, slot: u32) -> Option<u64> {
        let code = self.old.body[self.structure[index].arm(arm)].iter().rev().take(REACH);
        let mut tail =
            code.take_while(|&&value| !matches!(self.old[value].op, Op::EndIf | Op::EndLoop));
        let store = tail.find(|&&value| {
            self.old[value].op == Op::StoreVariable && self.promotion.slot_of(value) == Some(slot)
        })?;
        self.old.constant(self.old.args(*store)[1])
    }
}
