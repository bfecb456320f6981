//! Picking free registers for a result. The first of these strategies that finds any wins:
//!
//! 1. *Pinned*: an accumulator's own registers, or VCC for a mask that was chosen for it.
//! 2. *Merge set*: its offset in the registers that its merge set prefers. The first member to be
//!    defined picks those, around its hint if it can.
//! 3. *Hint*: the registers of a source that dies here. One that coalesces a copy outweighs 2.
//! 4. *Best fit*: the registers that leave most room for tuples.
//!
//! If none does, the free registers are not adjacent, and live ranges are [split](super::split).

use amdgpu::isa::Reg;

use super::Allocator;
use super::affinity::{Affinity, preferred_source};
use super::file::number;
use crate::ir::{Class, Inst, Op, Temp};

/// The registers that an instruction's sources suggest for its result.
#[derive(Clone, Copy)]
pub enum Hint {
    None,
    /// Taking them allows a shorter encoding.
    Shortens(Reg),
    /// Taking them saves a copy for certain, where a merge set's preference only may.
    Coalesces(Reg),
}

impl Hint {
    fn reg(self) -> Option<Reg> {
        match self {
            Self::None => None,
            Self::Shortens(reg) | Self::Coalesces(reg) => Some(reg),
        }
    }
}

impl Allocator<'_> {
    /// Free registers for the result in this slot, if there are any.
    pub(super) fn choose(&mut self, temp: Temp, inst: &Inst, slot: usize) -> Option<Reg> {
        let class = self.program.class(temp);
        if let Some(reg) = self.pinned(temp, inst).filter(|&reg| self.file.fits(reg, class)) {
            return Some(reg);
        }
        let hint = self.hint(inst, slot, class);
        self.choose_with_hint(temp, hint)
    }

    pub(super) fn choose_with_hint(&mut self, temp: Temp, hint: Hint) -> Option<Reg> {
        let class = self.program.class(temp);
        if let Some(affinity) = self.affinities.get(self.tied_result.unwrap_or(temp))
            && let Some(reg) = self.in_merge_set(affinity, class, hint)
        {
            return Some(reg);
        }
        hint.reg().or_else(|| self.best_fit(class))
    }

    /// For a result that has no choice. The rest of its merge set can still follow it.
    pub(super) fn choose_tied(&mut self, temp: Temp, reg: Reg) -> Reg {
        self.choose_with_hint(temp, Hint::Coalesces(reg));
        reg
    }

    #[inline]
    fn pinned(&self, temp: Temp, inst: &Inst) -> Option<Reg> {
        let updates_in_place = self.program.is_accumulator(temp)
            && inst.srcs.iter().any(|src| src.temp() == Some(temp));
        match updates_in_place {
            true => Some(self.assignments[temp.index()]),
            false => self.affinities.wants_vcc(temp).then_some(Reg::VCC),
        }
    }

    #[inline]
    fn hint(&self, inst: &Inst, slot: usize, class: Class) -> Hint {
        let suggested = match inst.op {
            Op::Vector => self.best_overlap(inst, class),
            _ if slot == 0 => preferred_source(inst, self.program).map(|src| src.reg()),
            _ => None,
        };
        // VCC stays with the masks that were chosen for it.
        match suggested.filter(|&reg| reg != Reg::VCC && self.file.fits(reg, class)) {
            Some(reg) if matches!(inst.op, Op::Vector | Op::Copy) => Hint::Coalesces(reg),
            Some(reg) => Hint::Shortens(reg),
            None => Hint::None,
        }
    }

    fn in_merge_set(&mut self, affinity: Affinity, class: Class, hint: Hint) -> Option<Reg> {
        if let Some(start) = self.preferences.start_of(affinity.merge_set) {
            let preferred = start.plus(affinity.offset.into());
            if !matches!(hint, Hint::Coalesces(_)) && self.file.fits(preferred, class) {
                return Some(preferred);
            }
            // Other parts may be in place already, so only the whole can take the set elsewhere.
            if self.program.class(affinity.merge_set).dwords != class.dwords {
                return None;
            }
        }
        self.settle_merge_set(affinity, class, hint)
    }

    /// Finds room for a whole merge set, and gives this member's registers in it.
    fn settle_merge_set(&mut self, affinity: Affinity, class: Class, hint: Hint) -> Option<Reg> {
        let Affinity { merge_set, offset } = affinity;
        let whole = self.program.class(merge_set);
        let around_hint = hint.reg().and_then(|reg| tuple_start(reg, offset));
        let start = match around_hint.filter(|&start| self.file.fits(start, whole)) {
            Some(start) => start,
            None if matches!(hint, Hint::Coalesces(_)) => return None,
            None => self.best_fit(whole)?,
        };
        let reg = Some(start.plus(offset.into())).filter(|&reg| self.file.fits(reg, class))?;
        self.preferences.prefer(merge_set, start, whole, self.affinities.end(merge_set));
        Some(reg)
    }

    fn best_fit(&self, class: Class) -> Option<Reg> {
        let free = self.file.free(class.bank);
        let unreserved = free.without(self.preferences.reserved(class.bank));
        // If the bound is no multiple of four, the last few registers look like a hole worth
        // filling. Taking one would raise the shader's count, so they are tried later.
        let in_whole_groups = unreserved.within(self.file.whole_groups(class.bank));
        let elsewhere = || [unreserved, free].into_iter().find_map(|set| set.best_fit(class));
        in_whole_groups.best_fit(class).or_else(elsewhere)
    }

    /// The free registers for a tuple in which the most of its parts already are.
    fn best_overlap(&self, inst: &Inst, class: Class) -> Option<Reg> {
        // For each part that dies: where the tuple must start to leave it in place, and its size.
        let starts = || {
            let mut offset = 0;
            inst.srcs.iter().filter_map(move |src| {
                let start = tuple_start(src.reg(), offset);
                offset += src.dwords();
                Some((start.filter(|_| src.dies() && src.bank() == class.bank)?, src.dwords()))
            })
        };
        let dwords_in_place = |start: Reg| -> u8 {
            starts().filter(|&(other, _)| other == start).map(|(_, dwords)| dwords).sum()
        };
        let candidates = starts().map(|(start, _)| start);
        candidates
            .filter(|&start| self.file.fits(start, class))
            .max_by_key(|&start| dwords_in_place(start))
    }
}

/// Where a tuple starts if its part at `offset` is in `part`.
fn tuple_start(part: Reg, offset: u8) -> Option<Reg> {
    (number(part) >= offset.into()).then(|| Reg(part.0 - u16::from(offset)))
}
