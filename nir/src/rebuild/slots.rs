//! The new value of each old value and of each cell of a promoted variable, with an undo log.

use crate::Value;

/// A slot and a value of it.
#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub slot: u32,
    pub value: Value,
    /// The slot matters only to merges before this position.
    pub until: usize,
}

/// Old values are the first slots. `Value::NONE` stands for undefined.
pub(super) struct Slots {
    values: Vec<Value>,
    /// What each assignment overwrote.
    log: Vec<Assignment>,
    /// A stack of what finished arms left, each with its arm's number.
    pub outcomes: Vec<(Assignment, usize)>,
}

impl Slots {
    pub fn new(count: usize, has_control_flow: bool) -> Self {
        let log = Vec::with_capacity(if has_control_flow { 64 } else { 0 });
        Self { values: vec![Value::NONE; count], log, outcomes: Vec::new() }
    }

    #[inline]
    pub fn get(&self, slot: u32) -> Value {
        self.values[slot as usize]
    }

    /// For an SSA value, which needs no undoing: it is never read outside its scope.
    #[inline]
    pub fn define(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    #[inline]
    pub fn assign(&mut self, slot: u32, value: Value, until: usize) {
        let value = std::mem::replace(&mut self.values[slot as usize], value);
        self.log.push(Assignment { slot, value, until });
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Saves the slots that were assigned since `mark` and matter to the merge at `position`.
    pub fn save_outcomes(&mut self, mark: usize, position: usize, arm: usize) {
        let changed = self.log[mark..].iter().filter(|entry| position < entry.until);
        self.outcomes.extend(
            changed.map(|&entry| {
                (Assignment { value: self.values[entry.slot as usize], ..entry }, arm)
            }),
        );
    }

    pub fn undo(&mut self, mark: usize) {
        for entry in self.log.drain(mark..).rev() {
            self.values[entry.slot as usize] = entry.value;
        }
    }
}
