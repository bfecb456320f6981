//! The temporaries that are live into each block.
//!
//! They are followed from their uses back to their definitions, SGPRs along the linear graph and
//! VGPRs along the logical one, a *batch* of 64 at a time as the bits of a word. That costs no more
//! than the result is large, and needs no iteration. The result keeps those words. This is the
//! *path exploration* of Brandner et al. ("Computing Liveness Sets for SSA-Form Programs", 2011).

use std::collections::BinaryHeap;
use std::num::NonZero;

use super::overflow::{self, Overflow};
use crate::ir::{Bank, BlockId, Operand, Program, Temp};

/// A temporary is read in a block, or by a phi at its end, that does not define it.
#[derive(Clone, Copy)]
pub struct Use {
    pub temp: Temp,
    pub block: BlockId,
    /// The first block that defines it.
    pub defined_in: BlockId,
}

#[derive(Default)]
pub struct LiveIn {
    /// By [`list`]: where it starts in `rows`. Empty if all lists are.
    starts: Vec<u32>,
    rows: Vec<Row>,
    /// The members of each batch, one batch after another.
    followed: Vec<Temp>,
    /// By bank: what is left out of the lists.
    pub overflow: [Vec<Overflow>; 2],
}

/// The number of a block's live-in list for one bank.
fn list(block: BlockId, bank: Bank) -> usize {
    block as usize * 2 + bank as usize
}

/// The members of a batch that are in one list.
#[derive(Clone, Copy, Default)]
struct Row {
    list: u32,
    /// Where the batch starts among all that were followed.
    batch: u32,
    members: u64,
}

impl LiveIn {
    pub fn of(program: &Program) -> Self {
        let mut live_in = Self::default();
        if program.blocks.len() == 1 {
            return live_in;
        }
        let mut walk =
            Walk { blocks: vec![BlockState::default(); program.blocks.len()], ..Walk::default() };
        for (bank, mut uses) in Bank::BOTH.into_iter().zip(uses(program)) {
            uses.sort_unstable_by_key(|used| u64::from(used.temp.0) << 32 | u64::from(used.block));
            live_in.overflow[bank as usize] = overflow::take(program, &mut uses);
            let mut by_temp = uses.chunk_by(|a, b| a.temp == b.temp).peekable();
            while by_temp.peek().is_some() {
                walk.follow(program, bank, by_temp.by_ref().take(u64::BITS as usize));
            }
        }
        live_in.sort_in(program.blocks.len() * 2, &walk.rows);
        live_in.followed = walk.followed;
        live_in
    }

    /// A counting sort by list.
    fn sort_in(&mut self, lists: usize, rows: &[Row]) {
        // The counts go two places up. Summed, `starts[n + 1]` is where list `n` starts, and once
        // that list is filled, where the next does.
        self.starts = vec![0; lists + 2];
        rows.iter().for_each(|row| self.starts[row.list as usize + 2] += 1);
        (2..lists + 2).for_each(|list| self.starts[list] += self.starts[list - 1]);
        self.rows = vec![Row::default(); rows.len()];
        for &row in rows {
            let end = &mut self.starts[row.list as usize + 1];
            self.rows[*end as usize] = row;
            *end += 1;
        }
    }

    #[inline]
    pub fn get(&self, block: BlockId, bank: Bank) -> impl Iterator<Item = Temp> {
        let rows = match self.starts.get(list(block, bank)..) {
            Some(&[start, end, ..]) => &self.rows[start as usize..end as usize],
            _ => &[],
        };
        rows.iter().flat_map(|&Row { batch, mut members, .. }| {
            let batch = &self.followed[batch as usize..];
            std::iter::from_fn(move || {
                let member = NonZero::new(members)?.trailing_zeros();
                members &= members - 1;
                Some(batch[member as usize])
            })
        })
    }
}

/// By bank.
fn uses(program: &Program) -> [Vec<Use>; 2] {
    let mut defining_blocks = vec![BlockId::MAX; program.temp_count()];
    let mut noted_in = defining_blocks.clone();
    let mut uses = [(); 2].map(|()| Vec::with_capacity(program.temp_count() / 2));
    let mut note = |src: &Operand, block: BlockId, defining_blocks: &[BlockId]| {
        if let Some(temp) = src.temp().filter(|temp| defining_blocks[temp.index()] != block)
            && std::mem::replace(&mut noted_in[temp.index()], block) != block
        {
            uses[src.bank() as usize].push(Use {
                temp,
                block,
                defined_in: defining_blocks[temp.index()],
            });
        }
    };
    for (id, block) in (0..).zip(&program.blocks) {
        let define = |def: &Operand, defining_blocks: &mut [BlockId]| {
            if let Some(temp) = def.temp() {
                defining_blocks[temp.index()] = defining_blocks[temp.index()].min(id);
            }
        };
        block.phis.iter().for_each(|phi| define(&phi.def, &mut defining_blocks));
        for inst in &block.insts {
            inst.srcs.iter().for_each(|src| note(src, id, &defining_blocks));
            inst.defs.iter().for_each(|def| define(def, &mut defining_blocks));
        }
    }
    for block in &program.blocks {
        for phi in &block.phis {
            let edges = phi.srcs.iter().zip(block.preds(phi.def.bank()));
            edges.for_each(|(src, &pred)| note(src, pred, &defining_blocks));
        }
    }
    uses
}

/// What a block has to do with the members of a batch.
#[derive(Clone, Copy, Default)]
struct BlockState {
    defines: u64,
    live_in: u64,
    /// Live in too, but its predecessors do not know yet.
    unpropagated: u64,
}

#[derive(Default)]
struct Walk {
    blocks: Vec<BlockState>,
    /// The blocks that have something to propagate. The last goes first, so that outside loops each
    /// is visited once.
    pending: BinaryHeap<BlockId>,
    touched: Vec<BlockId>,
    followed: Vec<Temp>,
    rows: Vec<Row>,
}

impl Walk {
    /// `batch` gives the uses of each member.
    fn follow<'a>(
        &mut self,
        program: &Program,
        bank: Bank,
        batch: impl Iterator<Item = &'a [Use]>,
    ) {
        let first = self.followed.len() as u32;
        for (member, uses) in batch.enumerate() {
            self.followed.push(uses[0].temp);
            if let Some(defining) = self.blocks.get_mut(uses[0].defined_in as usize) {
                defining.defines |= 1 << member;
                self.touched.push(uses[0].defined_in);
            }
            uses.iter().for_each(|used| self.reach(used.block, 1 << member));
        }
        while let Some(block) = self.pending.pop() {
            let unpropagated = std::mem::take(&mut self.blocks[block as usize].unpropagated);
            self.touched.push(block);
            program
                .block(block)
                .preds(bank)
                .iter()
                .for_each(|&pred| self.reach(pred, unpropagated));
        }
        for block in self.touched.drain(..) {
            let members = std::mem::take(&mut self.blocks[block as usize]).live_in;
            if members != 0 {
                self.rows.push(Row { list: list(block, bank) as u32, batch: first, members });
            }
        }
    }

    #[inline]
    fn reach(&mut self, block: BlockId, members: u64) {
        let bits = &mut self.blocks[block as usize];
        let unpropagated = members & !(bits.defines | bits.live_in);
        if unpropagated != 0 && bits.unpropagated == 0 {
            self.pending.push(block);
        }
        bits.unpropagated |= unpropagated;
        bits.live_in |= unpropagated;
    }
}
