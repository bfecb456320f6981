//! Which temporaries are live into each block, where they die, and how many registers that takes.
//!
//! Once the live sets are known, one backward walk of each block marks the deaths.

mod demand;
mod live_in;
mod overflow;

use std::hint::select_unpredictable;

pub use self::demand::Demand;
use self::live_in::LiveIn;
pub use self::overflow::Overflow;
use crate::ir::{Bank, Block, BlockId, Class, Inst, Operand, Program, Temp};

/// What an instruction does to the demand, relative to the demand before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct DemandChange {
    /// While it runs: its results, less the dying sources that they may overwrite.
    pub peak: Demand,
    pub after: Demand,
}

impl DemandChange {
    /// Needs the instruction's deaths marked. `freed` is what its sources give back.
    #[inline(always)]
    fn of(freed: Demand, inst: &Inst, program: &Program) -> Self {
        let (mut defined, mut kept) = (Demand::default(), Demand::default());
        for def in inst.defs.iter().filter(|def| def.temp().is_some()) {
            let size = Demand::of(Class::new(def.bank(), def.dwords()));
            defined += size;
            kept += size.only_if(!def.dies());
        }
        let mut reusable = if needs_tied_copy(inst, program) { Demand::default() } else { freed };
        if inst.late_sources != 0 && reusable != Demand::default() {
            let late = dying_sources(inst).filter(|&temp| inst.reads_late(temp));
            late.for_each(|temp| reusable -= Demand::of(program.class(temp)));
        }
        let peak = (defined - reusable).max(Demand::default());
        Self { peak, after: kept - freed }
    }
}

/// Each temporary that dies as a source, once.
#[inline]
pub fn dying_sources(inst: &Inst) -> impl Iterator<Item = Temp> {
    let srcs = inst.srcs.as_slice();
    srcs.iter().enumerate().filter(|(_, src)| src.dies()).filter_map(move |(index, src)| {
        src.temp().filter(|_| !srcs[..index].iter().any(|earlier| earlier.has_kind_of(*src)))
    })
}

/// Whether the tied source must be copied, because its registers are not the instruction's to take.
#[inline]
pub fn needs_tied_copy(inst: &Inst, program: &Program) -> bool {
    let is_free = |src: Operand| src.dies() && program.whole_temp(src).is_some();
    inst.tied
        .is_some_and(|tied| inst.defs[0].temp().is_some() && !is_free(inst.srcs[usize::from(tied)]))
}

pub struct Liveness {
    live_in: LiveIn,
    /// At the start of each block, its phis included.
    pub entry_demand: Vec<Demand>,
    pub max_demand: Demand,
    /// Of each instruction, one block after another.
    changes: Vec<DemandChange>,
    block_starts: Vec<usize>,
}

impl Liveness {
    /// Also sets [`Operand::dies`] throughout.
    pub fn compute(program: &mut Program) -> Self {
        let mut count = 0;
        let start = |block: &Block| {
            count += block.insts.len();
            count - block.insts.len()
        };
        let mut liveness = Self {
            block_starts: program.blocks.iter().map(start).collect(),
            changes: vec![DemandChange::default(); count],
            live_in: LiveIn::of(program),
            entry_demand: vec![Demand::default(); program.blocks.len()],
            max_demand: Demand::default(),
        };
        liveness.refresh(program, 0..program.blocks.len() as BlockId);
        for bank in Bank::BOTH {
            if !liveness.overflow(bank).is_empty() {
                let most = &mut liveness.max_demand[bank];
                *most = (*most).max(overflow::MOST_FOLLOWED as i32);
            }
        }
        liveness
    }

    /// Marks the deaths in blocks whose instructions have been reordered. `max_demand` only rises.
    pub fn refresh(&mut self, program: &mut Program, blocks: impl Iterator<Item = BlockId>) {
        let mut sweep = Sweep { found: vec![0; program.temp_count()], step: 0, block_end: 0 };
        blocks.for_each(|block| self.mark_deaths(program, block, &mut sweep));
    }

    /// Those of a block's instructions, and then of the blocks after it.
    pub fn changes_from(&self, block: BlockId) -> &[DemandChange] {
        &self.changes[self.block_starts[block as usize]..]
    }

    /// Without the block's own phis.
    pub fn live_in(&self, block: BlockId, bank: Bank) -> impl Iterator<Item = Temp> {
        self.live_in.get(block, bank)
    }

    /// The temporaries that must be spilled, since the live sets and the deaths leave them out.
    pub fn overflow(&self, bank: Bank) -> &[Overflow] {
        &self.live_in.overflow[bank as usize]
    }

    /// Calls `visit` on each temporary that is live at a block's end, perhaps more than once.
    pub fn for_each_live_out(
        &self,
        program: &Program,
        block: BlockId,
        mut visit: impl FnMut(Temp),
    ) {
        let mut edge = |bank, succ| {
            self.live_in(succ, bank).for_each(&mut visit);
            let sources = program.block(succ).phi_sources(bank, block);
            sources.filter_map(|(_, src)| src.temp()).for_each(&mut visit);
        };
        program.block(block).exit.targets().for_each(|succ| edge(Bank::Scalar, succ));
        program.block(block).logical_succs.iter().for_each(|&succ| edge(Bank::Vector, succ));
    }

    fn mark_deaths(&mut self, program: &mut Program, id: BlockId, sweep: &mut Sweep) {
        sweep.step += 1;
        sweep.block_end = sweep.step;
        let mut demand = Demand::default();
        self.for_each_live_out(program, id, |temp| {
            demand += Demand::of(program.class(temp)).only_if(sweep.read(temp) == Found::Now);
        });
        let mut insts = std::mem::take(&mut program.block_mut(id).insts);
        let changes = &mut self.changes[self.block_starts[id as usize]..][..insts.len()];
        for (inst, change) in insts.iter_mut().zip(changes).rev() {
            sweep.step += 1;
            inst.defs.iter_mut().for_each(|def| sweep.define(def));
            let mut freed = Demand::default();
            for src in inst.srcs.iter_mut() {
                let Some(temp) = src.temp() else { continue };
                let found = sweep.read(temp);
                freed += Demand::of(program.class(temp)).only_if(found == Found::Now);
                *src = src.with_death(found != Found::Before);
            }
            *change = DemandChange::of(freed, inst, program);
            demand -= change.after;
            self.max_demand = self.max_demand.max(demand + change.peak);
        }
        self.entry_demand[id as usize] = demand;
        self.max_demand = self.max_demand.max(demand);
        let block = program.block_mut(id);
        block.insts = insts;
        block.phis.iter_mut().for_each(|phi| sweep.define(&mut phi.def));
    }
}

/// What is live as blocks are walked backwards.
struct Sweep {
    /// By temporary: the step at which it was found live. It is dead if that was in another block.
    found: Vec<u32>,
    step: u32,
    block_end: u32,
}

/// When a temporary that is read was found to be live.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Now,
    /// By another read in this step.
    InThisStep,
    Before,
}

impl Sweep {
    #[inline]
    fn read(&mut self, temp: Temp) -> Found {
        let found = &mut self.found[temp.index()];
        let was_dead = *found < self.block_end;
        let known = if *found == self.step { Found::InThisStep } else { Found::Before };
        *found = select_unpredictable(was_dead, self.step, *found);
        select_unpredictable(was_dead, Found::Now, known)
    }

    #[inline]
    fn define(&mut self, def: &mut Operand) {
        if let Some(temp) = def.temp() {
            *def = def.with_death(std::mem::take(&mut self.found[temp.index()]) < self.block_end);
        }
    }
}
