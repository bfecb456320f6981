//! Live-range splitting: making room for a result by moving other temporaries.
//!
//! 1. *Eviction*: each aligned window of the result's size is priced by what is in it. The cheapest
//!    whose occupants all fit elsewhere is cleared.
//! 2. *Compaction*: if there is none, the whole bank is packed anew, beyond the bound if need be.
//!
//! Nothing is spilled here. If compaction fails, one instruction needs more than the wave can have.

use std::cmp::Reverse;

use amdgpu::isa::Reg;
use smallvec::SmallVec;

use super::Allocator;
use super::file::{RegSet, nth, number};
use crate::Error;
use crate::ir::{Bank, Class, Inst, Op, Temp};
use crate::liveness::dying_sources;

/// What waiting for a load costs, in moves.
const WAIT_COST: u32 = 16;

/// Temporaries, and where each goes.
type Moves = Vec<(Temp, Reg)>;

impl Allocator<'_> {
    /// Adds moves ahead of the instruction, after which its result in this slot has a place.
    pub(super) fn make_room(
        &mut self,
        temp: Temp,
        inst: &mut Inst,
        slot: usize,
    ) -> Result<Reg, Error> {
        let class = self.program.class(temp);
        // These have been released, but hold their values until the instruction has read them.
        let dying: SmallVec<[Temp; 4]> = dying_sources(inst)
            .filter(|&src| !inst.reads_late(src) && self.program.class(src).bank == class.bank)
            .collect();
        let (reg, moves) = self.find_room(class, &dying)?;
        let mut copy = Inst { line: inst.line, ..Inst::new(Op::Move, &[], &[]) };
        for &(moved, to) in &moves {
            match inst.defs[..slot].iter_mut().find(|def| def.temp() == Some(moved)) {
                // It holds nothing yet, so it needs no move.
                Some(earlier_result) => *earlier_result = earlier_result.with_reg(to),
                None => {
                    copy.defs.push(self.operand(moved, to));
                    copy.srcs.push(self.operand(moved, self.assignments[moved.index()]));
                }
            }
        }
        self.reassign(&moves, &dying);
        self.locate_sources(inst);
        self.added.push((self.index, copy));
        Ok(reg)
    }

    /// A place for a temporary of this class, and the moves that clear it.
    pub(super) fn find_room(
        &mut self,
        class: Class,
        dying: &[Temp],
    ) -> Result<(Reg, Moves), Error> {
        match self.cheapest_eviction(class, dying) {
            Some(room) => Ok(room),
            None => self.compact(class, dying),
        }
    }

    pub(super) fn reassign(&mut self, moves: &Moves, dying: &[Temp]) {
        self.start_snapshots();
        let stays_live = |&&(temp, _): &&(Temp, Reg)| !dying.contains(&temp);
        moves.iter().filter(stays_live).for_each(|&(temp, _)| self.release(temp));
        moves.iter().filter(stays_live).for_each(|&(temp, reg)| self.occupy(temp, reg));
        moves.iter().for_each(|&(temp, reg)| self.assignments[temp.index()] = reg);
    }

    fn cheapest_eviction(&self, class: Class, dying: &[Temp]) -> Option<(Reg, Moves)> {
        // The result may overwrite the dying sources, but the moves come before they are read.
        let mut free = self.file.free(class.bank);
        for &temp in dying {
            free.set(self.assignments[temp.index()], self.program.class(temp).dwords.into(), false);
        }
        let last = self.file.bound(class.bank).checked_sub(class.dwords.into())?;
        let starts = (0..=last).step_by(class.alignment() as usize);
        let mut windows: Vec<(u32, Reg)> = starts
            .map(|start| nth(class.bank, start))
            .map(|reg| {
                let costs =
                    self.occupants(reg, class).into_iter().map(|temp| self.moving_cost(temp));
                (costs.sum(), reg)
            })
            .collect();
        windows.sort_unstable();
        windows.into_iter().find_map(|(_, reg)| Some((reg, self.clear_window(reg, class, free)?)))
    }

    fn moving_cost(&self, temp: Temp) -> u32 {
        self.dwords(temp) + if self.is_loading[temp.index()] { WAIT_COST } else { 0 }
    }

    fn occupants(&self, reg: Reg, class: Class) -> SmallVec<[Temp; 8]> {
        let mut temps: SmallVec<_> =
            (0..class.dwords).filter_map(|at| self.file.owner(reg.plus(at.into()))).collect();
        temps.dedup();
        temps
    }

    /// Gives up if an occupant fits nowhere else. The largest go first, as the hardest to fit.
    fn clear_window(&self, reg: Reg, class: Class, mut free: RegSet) -> Option<Moves> {
        let mut occupants = self.occupants(reg, class);
        for &temp in &occupants {
            free.set(self.assignments[temp.index()], self.dwords(temp), true);
        }
        free.set(reg, class.dwords.into(), false);
        occupants.sort_by_key(|&temp| Reverse(self.dwords(temp)));
        let moves = occupants.into_iter().map(|temp| Some((temp, self.take(&mut free, temp)?)));
        moves.collect()
    }

    /// The last resort: packs the whole bank, largest first, with the dying sources at the end,
    /// where the result can overwrite them.
    fn compact(&mut self, class: Class, dying: &[Temp]) -> Result<(Reg, Moves), Error> {
        let mut lasting: Vec<Temp> = self.file.contents(class.bank).map(|(temp, _)| temp).collect();
        // VCC lies beyond the bound, and is in nobody's way.
        let mut dying = dying.to_vec();
        dying.retain(|temp| self.assignments[temp.index()] != Reg::VCC);
        let mut free = RegSet::below(self.limit[class.bank] as u32);
        let mut moves = Moves::new();
        let mut pack = |temps: &mut Vec<Temp>, free: &mut RegSet| {
            temps.sort_by_key(|&temp| Reverse(self.dwords(temp)));
            for &temp in temps.iter() {
                moves.push((temp, self.take(free, temp)?));
            }
            Some(())
        };
        // The result's registers are not taken out of `free`, so the dying sources go there too.
        let reg = (pack(&mut lasting, &mut free))
            .and_then(|()| free.first_fit(class))
            .filter(|_| pack(&mut dying, &mut free).is_some())
            .ok_or_else(|| too_few_registers(class.bank))?;
        let ends = moves.iter().map(|&(temp, reg)| (reg, self.dwords(temp)));
        let end = ends.chain([(reg, class.dwords.into())]).map(|(reg, size)| number(reg) + size);
        self.file.raise_bound(class.bank, end.max().unwrap_or(0));
        moves.retain(|&(temp, reg)| self.assignments[temp.index()] != reg);
        Ok((reg, moves))
    }

    fn take(&self, free: &mut RegSet, temp: Temp) -> Option<Reg> {
        let reg = free.first_fit(self.program.class(temp))?;
        free.set(reg, self.dwords(temp), false);
        Some(reg)
    }

    fn dwords(&self, temp: Temp) -> u32 {
        self.program.class(temp).dwords.into()
    }
}

fn too_few_registers(bank: Bank) -> Error {
    let name = if bank == Bank::Scalar { "SGPRs" } else { "VGPRs" };
    Error::Limit(format!("one instruction needs more {name} than a wave of this shader can have"))
}
