//! Carrying registers from block to block. This is the *resolution* of Wimmer and Franz ("Linear
//! Scan Register Allocation on SSA Form", 2010), which also takes the program out of SSA form.
//!
//! A block starts with the registers as one earlier predecessor left them. Each edge gets one
//! parallel move for what is elsewhere at its start than at its end.
//!
//! That takes [`Snapshots`] of the registers, which two things keep small. Edges are resolved after
//! each block that no edge passes over, such as one outside all control flow, and the
//! snapshots so far are then dropped. And none is taken until a temporary has moved.

use std::ops::Range;

use amdgpu::isa::Reg;
use smallvec::{SmallVec, smallvec};

use super::Allocator;
use super::choose::Hint;
use crate::Error;
use crate::ir::{Bank, Block, BlockId, Exit, Inst, Kind, Op, Temp};

/// Where the live temporaries are as each block starts and ends.
pub struct Snapshots {
    assignments: Vec<(Temp, Reg)>,
    entries: Vec<Range<usize>>,
    exits: Vec<Range<usize>>,
    /// The first block whose incoming edges have not got their moves.
    unresolved: BlockId,
    /// The last block that shares an edge with one that has been left.
    horizon: BlockId,
    /// The block being allocated.
    current: BlockId,
    /// Something has moved since edges were last resolved.
    are_needed: bool,
}

impl Snapshots {
    pub fn new(blocks: usize) -> Self {
        Self {
            assignments: Vec::new(),
            entries: vec![0..0; blocks],
            exits: vec![0..0; blocks],
            unresolved: 0,
            horizon: 0,
            current: 0,
            are_needed: false,
        }
    }
}

/// Whether the edges into a block can differ from it in where they have something.
fn may_need_moves(block: &Block, bank: Bank) -> bool {
    block.preds(bank).len() > 1 || !block.phis.is_empty()
}

impl Allocator<'_> {
    pub(super) fn enter_block(&mut self, id: BlockId) -> Result<(), Error> {
        self.snapshots.current = id;
        self.program.block_mut(id).phis.retain(|phi| !phi.def.dies());
        for bank in Bank::BOTH {
            let pred = self.model_predecessor(id, bank);
            if pred.is_some_and(|pred| self.is_left_as_wanted(id, bank, pred)) {
                continue;
            }
            self.file.clear(bank);
            let Some(pred) = pred else { continue };
            self.recall_exit(pred, bank);
            self.liveness
                .live_in(id, bank)
                .for_each(|it| self.occupy(it, self.assignments[it.index()]));
            if !self.program.block(id).phis.is_empty() {
                self.assign_phis(id, bank, pred)?;
            }
        }
        let mut phis = std::mem::take(&mut self.program.block_mut(id).phis);
        phis.iter_mut().for_each(|phi| self.locate(&mut phi.def));
        self.program.block_mut(id).phis = phis;
        if self.snapshots.are_needed {
            self.record_entry(id);
        }
        Ok(())
    }

    /// Whether the block before has left just what is live into this one. It has left all of that,
    /// so counting tells.
    fn is_left_as_wanted(&self, id: BlockId, bank: Bank, pred: BlockId) -> bool {
        pred + 1 == id
            && self.program.block(id).phis.iter().all(|phi| phi.def.bank() != bank)
            && self.file.taken_count(bank) as i32 == self.liveness.entry_demand[id as usize][bank]
    }

    /// Comes before a temporary moves, and makes up for the snapshots that were left out.
    pub(super) fn start_snapshots(&mut self) {
        if std::mem::replace(&mut self.snapshots.are_needed, true) {
            return;
        }
        let Snapshots { unresolved, current, .. } = self.snapshots;
        (unresolved..=current).for_each(|id| self.record_entry(id));
        for id in unresolved.saturating_sub(1)..current {
            let snapshot = &mut self.snapshots.assignments;
            let start = snapshot.len();
            self.liveness.for_each_live_out(self.program, id, |temp| {
                snapshot.push((temp, self.assignments[temp.index()]))
            });
            self.snapshots.exits[id as usize] = start..snapshot.len();
        }
    }

    /// First those that can be coalesced with their source on this edge, so that no other phi takes
    /// its registers.
    fn assign_phis(&mut self, id: BlockId, bank: Bank, pred: BlockId) -> Result<(), Error> {
        let phis: SmallVec<[_; 16]> = self.program.block(id).phi_sources(bank, pred).collect();
        let mut uncoalesced = Vec::new();
        for (def, mut src) in phis {
            let temp = def.temp().expect("a phi defines one");
            self.locate(&mut src);
            if src.temp().is_some() && self.file.fits(src.reg(), self.program.class(temp)) {
                let reg = self.choose_tied(temp, src.reg());
                self.occupy(temp, reg);
            } else {
                uncoalesced.push(temp);
            }
        }
        uncoalesced.into_iter().try_for_each(|temp| self.assign_phi_anywhere(temp))
    }

    fn record_entry(&mut self, id: BlockId) {
        let start = self.snapshots.assignments.len();
        for bank in
            Bank::BOTH.into_iter().filter(|&bank| may_need_moves(self.program.block(id), bank))
        {
            let live_in = self.liveness.live_in(id, bank);
            live_in.for_each(|temp| {
                self.snapshots.assignments.push((temp, self.assignments[temp.index()]))
            });
        }
        self.snapshots.entries[id as usize] = start..self.snapshots.assignments.len();
    }

    fn assign_phi_anywhere(&mut self, temp: Temp) -> Result<(), Error> {
        let reg = match self.choose_with_hint(temp, Hint::None) {
            Some(reg) => reg,
            None => {
                // The edges will do the moving.
                let (reg, moves) = self.find_room(self.program.class(temp), &[])?;
                self.reassign(&moves, &[]);
                reg
            }
        };
        self.occupy(temp, reg);
        Ok(())
    }

    /// The predecessor to take the registers from: the one on whose edge a move would cost most.
    /// That is a branch, which has no room for one, or else the emptiest, which may vanish.
    fn model_predecessor(&self, id: BlockId, bank: Bank) -> Option<BlockId> {
        let earlier = self.program.block(id).preds(bank).iter().copied().filter(|&pred| pred < id);
        earlier.min_by_key(|&pred| {
            let block = self.program.block(pred);
            (bank == Bank::Vector || matches!(block.exit, Exit::Jump(_)), block.insts.len())
        })
    }

    pub(super) fn leave_block(&mut self, id: BlockId) {
        if self.snapshots.are_needed {
            self.record_exit(id);
        }
        let block = self.program.block(id);
        let preds = block.linear_preds.iter().chain(&block.logical_preds).copied();
        let horizon = preds.fold(self.snapshots.horizon, BlockId::max);
        let succs = block.exit.targets().chain(block.logical_succs.iter().copied());
        self.snapshots.horizon = succs.fold(horizon, BlockId::max);
        // No edge reaches past this block from an earlier one, or back from a later one.
        if horizon <= id {
            self.resolve_edges_up_to(id);
        }
    }

    fn record_exit(&mut self, id: BlockId) {
        let start = self.snapshots.assignments.len();
        let (assignments, snapshot) = (&self.assignments, &mut self.snapshots.assignments);
        if self.program.block(id).exit != Exit::End {
            // VCC lies beyond the bound, so the contents leave it out.
            let in_vcc = self.file.owner(Reg::VCC).map(|temp| (temp, assignments[temp.index()]));
            for bank in Bank::BOTH {
                self.file.contents(bank).for_each(|assignment| snapshot.push(assignment));
            }
            snapshot.extend(in_vcc);
        }
        self.snapshots.exits[id as usize] = start..snapshot.len();
    }

    fn recall_exit(&mut self, block: BlockId, bank: Bank) {
        if !self.snapshots.are_needed {
            return;
        }
        for &(temp, reg) in
            &self.snapshots.assignments[self.snapshots.exits[block as usize].clone()]
        {
            if reg.is_vgpr() == (bank == Bank::Vector) {
                self.assignments[temp.index()] = reg;
            }
        }
    }

    fn resolve_edges_up_to(&mut self, last: BlockId) {
        for id in self.snapshots.unresolved..=last {
            for bank in Bank::BOTH {
                let block = self.program.block(id);
                if may_need_moves(block, bank) {
                    (0..block.preds(bank).len()).for_each(|edge| self.resolve(id, bank, edge));
                }
            }
        }
        // Only the last block's exit matters from here on, and that is where everything is now.
        self.recall_exit(last, Bank::Scalar);
        self.recall_exit(last, Bank::Vector);
        self.snapshots.assignments.clear();
        (self.snapshots.unresolved, self.snapshots.are_needed) = (last + 1, false);
    }

    fn resolve(&mut self, id: BlockId, bank: Bank, edge: usize) {
        let pred = self.program.block(id).preds(bank)[edge];
        self.recall_exit(pred, bank);
        let mut moves = Inst::new(Op::Move, &[], &[]);
        for &(temp, reg) in &self.snapshots.assignments[self.snapshots.entries[id as usize].clone()]
        {
            let at_exit = self.assignments[temp.index()];
            if reg.is_vgpr() == (bank == Bank::Vector) && at_exit != reg {
                moves.defs.push(self.operand(temp, reg));
                moves.srcs.push(self.operand(temp, at_exit));
            }
        }
        for phi in self.program.block(id).phis.iter().filter(|phi| phi.def.bank() == bank) {
            let mut src = phi.srcs[edge];
            self.locate(&mut src);
            if src.kind() != Kind::Undefined && (src.is_constant() || src.reg() != phi.def.reg()) {
                moves.defs.push(phi.def);
                moves.srcs.push(src);
            }
        }
        if moves.defs.is_empty() {
            return;
        }
        // The logical graph has no critical edges, but the linear one does.
        let is_critical =
            bank == Bank::Scalar && !matches!(self.program.block(pred).exit, Exit::Jump(_));
        let on_edge = if is_critical { self.split_edge(pred, id, edge) } else { pred };
        self.program.block_mut(on_edge).insts.push(moves);
    }

    /// Puts a new block, at the end of the code, on a linear edge.
    fn split_edge(&mut self, from: BlockId, to: BlockId, edge: usize) -> BlockId {
        let linear_preds = smallvec![from];
        self.program.blocks.push(Block { exit: Exit::Jump(to), linear_preds, ..Block::default() });
        let between = self.program.current();
        self.program.block_mut(from).exit.retarget(to, between);
        self.program.block_mut(to).linear_preds[edge] = between;
        between
    }
}
