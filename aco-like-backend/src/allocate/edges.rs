//! Carrying registers from block to block.
//!
//! A block starts with the registers as one earlier predecessor left them. Each edge gets one
//! parallel move for what is elsewhere at its start than at its end. That is done wherever all open
//! edges leave the last block, so that what is kept of the earlier ones can go.

use std::ops::Range;

use amdgpu::isa::Reg;
use smallvec::smallvec;

use super::Allocator;
use crate::Error;
use crate::ir::{Bank, Block, BlockId, Exit, Inst, Kind, Op, Temp};

/// Where the live temporaries are as each block starts and ends.
pub struct Snapshots {
    homes: Vec<(Temp, Reg)>,
    entries: Vec<Range<usize>>,
    exits: Vec<Range<usize>>,
    /// The first block whose incoming edges have not got their moves.
    unresolved: BlockId,
    /// The last block that shares an edge with one that has been left.
    horizon: BlockId,
}

impl Snapshots {
    pub fn new(blocks: usize) -> Self {
        Self {
            homes: Vec::new(),
            entries: vec![0..0; blocks],
            exits: vec![0..0; blocks],
            unresolved: 0,
            horizon: 0,
        }
    }
}

/// Whether the edges into a block can differ from it in where they have something.
fn may_need_moves(block: &Block, bank: Bank) -> bool {
    block.preds(bank).len() > 1 || !block.phis.is_empty()
}

impl Allocator<'_> {
    pub(super) fn enter_block(&mut self, id: BlockId) -> Result<(), Error> {
        self.file.clear();
        let mut phis = std::mem::take(&mut self.program.block_mut(id).phis);
        phis.retain(|phi| !phi.def.dies);
        for bank in Bank::BOTH {
            let Some(pred) = self.model_predecessor(id, bank) else { continue };
            self.recall_exit(pred, bank);
            self.liveness.live_in(id, bank).for_each(|it| self.occupy(it, self.homes[it.index()]));
            // First the phis that can stay where their source is, so that no other takes the place.
            let edge = self.program.block(id).edge(bank, pred);
            let mut homeless = Vec::new();
            for phi in phis.iter().filter(|phi| phi.def.bank == bank) {
                let (temp, mut src) = (phi.def.temp().expect("a phi defines one"), phi.srcs[edge]);
                self.locate(&mut src);
                if src.temp().is_some() && self.file.fits(src.reg, self.program.class(temp)) {
                    let reg = self.choose_tied(temp, src.reg);
                    self.occupy(temp, reg);
                } else {
                    homeless.push(temp);
                }
            }
            homeless.into_iter().try_for_each(|temp| self.place_phi(temp))?;
        }
        phis.iter_mut().for_each(|phi| self.locate(&mut phi.def));
        self.program.block_mut(id).phis = phis;
        let start = self.snapshots.homes.len();
        for bank in
            Bank::BOTH.into_iter().filter(|&bank| may_need_moves(self.program.block(id), bank))
        {
            let live_in = self.liveness.live_in(id, bank);
            live_in.for_each(|temp| self.snapshots.homes.push((temp, self.homes[temp.index()])));
        }
        self.snapshots.entries[id as usize] = start..self.snapshots.homes.len();
        Ok(())
    }

    fn place_phi(&mut self, temp: Temp) -> Result<(), Error> {
        let reg = match self.choose_with_hint(temp, None, false) {
            Some(reg) => reg,
            None => {
                // The edges will do the moving.
                let (reg, moves) = self.find_room(self.program.class(temp), &[])?;
                self.rehouse(&moves, &[]);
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
        let start = self.snapshots.homes.len();
        let (homes, snapshot) = (&self.homes, &mut self.snapshots.homes);
        if self.program.block(id).exit != Exit::End {
            let in_vcc = self.file.owner(Reg::VCC.index()).map(|temp| (temp, homes[temp.index()]));
            for bank in Bank::BOTH {
                self.file.contents(bank).for_each(|home| snapshot.push(home));
            }
            snapshot.extend(in_vcc);
        }
        self.snapshots.exits[id as usize] = start..snapshot.len();

        let block = self.program.block(id);
        let preds = block.linear_preds.iter().chain(&block.logical_preds).copied();
        let horizon = preds.fold(self.snapshots.horizon, BlockId::max);
        let succs = block.exit.targets().chain(block.logical_succs.iter().copied());
        self.snapshots.horizon = succs.fold(horizon, BlockId::max);
        if horizon <= id {
            self.resolve_edges_up_to(id);
        }
    }

    fn recall_exit(&mut self, block: BlockId, bank: Bank) {
        for &(temp, reg) in &self.snapshots.homes[self.snapshots.exits[block as usize].clone()] {
            if reg.is_vgpr() == (bank == Bank::Vector) {
                self.homes[temp.index()] = reg;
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
        let Snapshots { homes, exits, unresolved, .. } = &mut self.snapshots;
        homes.drain(..exits[last as usize].start);
        (exits[last as usize], *unresolved) = (0..homes.len(), last + 1);
    }

    fn resolve(&mut self, id: BlockId, bank: Bank, edge: usize) {
        let pred = self.program.block(id).preds(bank)[edge];
        self.recall_exit(pred, bank);
        let mut moves = Inst::new(Op::Move, &[], &[]);
        for &(temp, reg) in &self.snapshots.homes[self.snapshots.entries[id as usize].clone()] {
            let home = self.homes[temp.index()];
            if reg.is_vgpr() == (bank == Bank::Vector) && home != reg {
                moves.defs.push(self.operand(temp, reg));
                moves.srcs.push(self.operand(temp, home));
            }
        }
        for phi in self.program.block(id).phis.iter().filter(|phi| phi.def.bank == bank) {
            let mut src = phi.srcs[edge];
            self.locate(&mut src);
            if src.kind != Kind::Undefined && (src.is_constant() || src.reg != phi.def.reg) {
                moves.defs.push(phi.def);
                moves.srcs.push(src);
            }
        }
        if moves.defs.is_empty() {
            return;
        }
        let on_branch =
            bank == Bank::Scalar && !matches!(self.program.block(pred).exit, Exit::Jump(_));
        let place = if on_branch { self.split_edge(pred, id, edge) } else { pred };
        self.program.block_mut(place).insts.push(moves);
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
