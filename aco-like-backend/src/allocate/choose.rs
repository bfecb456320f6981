//! Picking free registers for a result: VCC or an accumulator's own, a source's if that saves a
//! copy, its place in its group's plan, or else the place that leaves most room for tuples.

use amdgpu::isa::Reg;

use super::Allocator;
use super::affinity::{Place, preferred_source};
use super::file::{RegSet, number};
use crate::ir::{Class, Inst, Op, Temp};

impl Allocator<'_> {
    /// A free place for the result in this slot, if there is one.
    pub(super) fn choose(&mut self, temp: Temp, inst: &Inst, slot: usize) -> Option<Reg> {
        let class = self.program.class(temp);
        let fitting = |reg: Option<Reg>| reg.filter(|&reg| self.file.fits(reg, class));
        let updates_in_place = self.program.is_accumulator(temp)
            && inst.srcs.iter().any(|src| src.temp() == Some(temp));
        let fixed = match updates_in_place {
            true => Some(self.homes[temp.index()]),
            false => self.affinities.wants_vcc(temp).then_some(Reg::VCC),
        };
        if let Some(reg) = fitting(fixed) {
            return Some(reg);
        }
        let hint = match inst.op {
            Op::Vector => self.best_overlap(inst, class),
            _ if slot == 0 => preferred_source(inst, self.program).map(|src| src.reg),
            _ => None,
        };
        // VCC stays with the masks that were chosen for it.
        let hint = fitting(hint).filter(|&reg| reg != Reg::VCC);
        self.choose_with_hint(temp, hint, matches!(inst.op, Op::Vector | Op::Copy))
    }

    /// A `firm` hint saves a copy for certain, so it outweighs the plan.
    pub(super) fn choose_with_hint(
        &mut self,
        temp: Temp,
        hint: Option<Reg>,
        firm: bool,
    ) -> Option<Reg> {
        let class = self.program.class(temp);
        let Some(place) = self.affinities.place(self.plans.stand_in.unwrap_or(temp)) else {
            return hint.or_else(|| self.first_free(class));
        };
        let planned = self.plans.start_of(place.group);
        let in_plan = planned.map(|reg| reg.plus(place.offset.into()));
        let in_plan = in_plan.filter(|&reg| self.file.fits(reg, class));
        if in_plan.is_some() && (!firm || hint.is_none()) {
            return in_plan;
        }
        let group = self.program.class(place.group);
        let is_whole_group = group.dwords == class.dwords;
        if planned.is_some() && !is_whole_group {
            return hint.or_else(|| self.first_free(class));
        }
        let hinted = hint.and_then(|reg| group_start(reg, place));
        let start = (hinted.filter(|&reg| self.file.fits(reg, group)))
            .or_else(|| if firm && hint.is_some() { None } else { self.first_free(group) })
            .filter(|start| self.file.fits(start.plus(place.offset.into()), class));
        let Some(start) = start else { return hint.or_else(|| self.first_free(class)) };
        self.plans.plan(place.group, start, group, self.affinities.end(place.group));
        Some(start.plus(place.offset.into()))
    }

    /// A tied result has no choice, but the rest of its web can follow it.
    pub(super) fn choose_tied(&mut self, temp: Temp, reg: Reg) -> Reg {
        self.choose_with_hint(temp, Some(reg), true);
        reg
    }

    fn first_free(&self, class: Class) -> Option<Reg> {
        let free = self.file.free(class.bank);
        let unreserved = free.without(self.plans.reserved(class.bank));
        // What is left over below the bound would look like a hole worth filling, and raise the
        // count.
        let in_whole_groups = unreserved.within(RegSet::below(self.file.bound(class.bank) / 4 * 4));
        [in_whole_groups, unreserved, free].into_iter().find_map(|set| set.best_fit(class))
    }

    /// The free place for a tuple at which the most of its parts already are.
    fn best_overlap(&self, inst: &Inst, class: Class) -> Option<Reg> {
        let starts = || {
            let mut offset = 0;
            inst.srcs.iter().filter_map(move |src| {
                let at = offset;
                offset += u16::from(src.dwords);
                let stays = src.dies && src.bank == class.bank && number(src.reg) >= at.into();
                stays.then(|| (Reg(src.reg.0 - at), src.dwords))
            })
        };
        let in_place = |start: Reg| -> u8 {
            starts().filter(|&(other, _)| other == start).map(|(_, dwords)| dwords).sum()
        };
        let candidates = starts().map(|(start, _)| start);
        candidates
            .filter(|&start| self.file.fits(start, class))
            .max_by_key(|&start| in_place(start))
    }
}

fn group_start(member: Reg, place: Place) -> Option<Reg> {
    (number(member) >= place.offset.into()).then(|| Reg(member.0 - u16::from(place.offset)))
}
