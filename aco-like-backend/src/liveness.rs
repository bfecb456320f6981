//! Which temporaries are live into each block, where they die, and how many registers that takes.
//!
//! Each temporary is followed from its uses back to its definition, SGPRs along the linear graph
//! and VGPRs along the logical one. That costs as much as the result is large, and needs no
//! iteration. One backward walk of each block then marks the deaths.

use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

use crate::ir::{Bank, BlockId, Class, Inst, Operand, Program, Temp};

/// A number of registers in each bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand([i32; 2]);

impl Demand {
    pub fn new(sgprs: u32, vgprs: u32) -> Self {
        Self([sgprs as i32, vgprs as i32])
    }

    pub fn of(class: Class) -> Self {
        let mut demand = Self::default();
        demand[class.bank] = class.dwords.into();
        demand
    }

    pub fn max(self, other: Self) -> Self {
        Self([self.0[0].max(other.0[0]), self.0[1].max(other.0[1])])
    }

    pub fn min(self, other: Self) -> Self {
        Self([self.0[0].min(other.0[0]), self.0[1].min(other.0[1])])
    }

    pub fn exceeds(self, limit: Self) -> bool {
        self.0[0] > limit.0[0] || self.0[1] > limit.0[1]
    }
}

impl Index<Bank> for Demand {
    type Output = i32;

    fn index(&self, bank: Bank) -> &i32 {
        &self.0[bank as usize]
    }
}

impl IndexMut<Bank> for Demand {
    fn index_mut(&mut self, bank: Bank) -> &mut i32 {
        &mut self.0[bank as usize]
    }
}

impl Add for Demand {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Sub for Demand {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self([self.0[0] - other.0[0], self.0[1] - other.0[1]])
    }
}

impl AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Demand {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// What an instruction does to the demand, relative to the demand before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Change {
    pub peak: Demand,
    pub after: Demand,
}

impl Change {
    /// Needs the instruction's deaths marked.
    pub fn of(inst: &Inst, program: &Program) -> Self {
        let (mut freed, mut defined, mut kept) = Default::default();
        let add = |sum: &mut Demand, temp: Temp| *sum += Demand::of(program.class(temp));
        dying_sources(inst).for_each(|temp| add(&mut freed, temp));
        for (def, temp) in inst.defs.iter().filter_map(|def| Some((def, def.temp()?))) {
            add(&mut defined, temp);
            if !def.dies {
                add(&mut kept, temp);
            }
        }
        let overlaps = inst.early_clobber || needs_tied_copy(inst, program);
        let peak = if overlaps { defined } else { (defined - freed).max(Demand::default()) };
        Self { peak, after: kept - freed }
    }
}

/// Each temporary that dies as a source, once.
pub fn dying_sources(inst: &Inst) -> impl Iterator<Item = Temp> {
    let srcs = inst.srcs.as_slice();
    srcs.iter().enumerate().filter(|(_, src)| src.dies).filter_map(move |(index, src)| {
        src.temp().filter(|_| srcs[..index].iter().all(|earlier| earlier.kind != src.kind))
    })
}

/// Whether the tied source must be copied, because its registers are not the instruction's to take.
pub fn needs_tied_copy(inst: &Inst, program: &Program) -> bool {
    let is_free = |src: Operand| match src.temp() {
        Some(temp) => src.dies && program.class(temp).dwords == src.dwords,
        None => false,
    };
    inst.tied
        .is_some_and(|tied| inst.defs[0].temp().is_some() && !is_free(inst.srcs[usize::from(tied)]))
}

/// Lists by a dense key, in one allocation.
struct Buckets<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Buckets<T> {
    fn new(keys: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0u32; keys + 2];
        pairs.iter().for_each(|&(key, _)| starts[key as usize + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs {
            items[starts[key as usize + 1] as usize] = item;
            starts[key as usize + 1] += 1;
        }
        Self { starts, items }
    }

    fn get(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

pub struct Liveness {
    live_in: Buckets<Temp>,
    /// At the start of each block, its phis included.
    pub entry_demand: Vec<Demand>,
    pub max_demand: Demand,
}

impl Liveness {
    /// Also sets [`Operand::dies`] throughout.
    pub fn compute(program: &mut Program) -> Self {
        let mut liveness = Self {
            live_in: live_in_sets(program),
            entry_demand: vec![Demand::default(); program.blocks.len()],
            max_demand: Demand::default(),
        };
        liveness.refresh(program);
        liveness
    }

    /// Brings the deaths and demands up to date after instructions have moved within their blocks.
    pub fn refresh(&mut self, program: &mut Program) {
        self.max_demand = Demand::default();
        let mut live_in_block = vec![BlockId::MAX; program.temp_count()];
        for block in 0..program.blocks.len() as BlockId {
            self.mark_deaths(program, block, &mut live_in_block);
        }
    }

    /// Without the block's own phis.
    pub fn live_in(&self, block: BlockId, bank: Bank) -> &[Temp] {
        self.live_in.get(block as usize * 2 + bank as usize)
    }

    /// Calls `visit` on each temporary that is live at a block's end, perhaps more than once.
    pub fn for_each_live_out(
        &self,
        program: &Program,
        block: BlockId,
        mut visit: impl FnMut(Temp),
    ) {
        for bank in Bank::BOTH {
            for succ in program.block(block).succs(bank) {
                self.live_in(succ, bank).iter().copied().for_each(&mut visit);
                let sources = program.block(succ).phi_sources(bank, block);
                sources.filter_map(|(_, src)| src.temp()).for_each(&mut visit);
            }
        }
    }

    /// `live` holds, for each temporary, the last block in which it was found live.
    fn mark_deaths(&mut self, program: &mut Program, id: BlockId, live: &mut [BlockId]) {
        let mut demand = Demand::default();
        self.for_each_live_out(program, id, |temp| {
            if std::mem::replace(&mut live[temp.index()], id) != id {
                demand += Demand::of(program.class(temp));
            }
        });
        let mut block = std::mem::take(program.block_mut(id));
        for inst in block.insts.iter_mut().rev() {
            for def in inst.defs.iter_mut() {
                if let Some(temp) = def.temp() {
                    def.dies = std::mem::replace(&mut live[temp.index()], BlockId::MAX) != id;
                }
            }
            let srcs = inst.srcs.as_mut_slice();
            for src in srcs.iter_mut() {
                src.dies = src.temp().is_some_and(|temp| live[temp.index()] != id);
            }
            srcs.iter().filter_map(|src| src.temp()).for_each(|temp| live[temp.index()] = id);
            let change = Change::of(inst, program);
            demand -= change.after;
            self.max_demand = self.max_demand.max(demand + change.peak);
        }
        self.entry_demand[id as usize] = demand;
        for phi in &mut block.phis {
            let temp = phi.def.temp().expect("a phi defines a temporary");
            phi.def.dies = live[temp.index()] != id;
        }
        self.max_demand = self.max_demand.max(demand);
        *program.block_mut(id) = block;
    }
}

fn live_in_sets(program: &Program) -> Buckets<Temp> {
    let keys = program.blocks.len() * 2;
    if program.blocks.len() == 1 {
        return Buckets::new(keys, &[]);
    }
    let mut home = vec![BlockId::MAX; program.temp_count()];
    let mut uses = Vec::new();
    let mut last_use = vec![BlockId::MAX; program.temp_count()];
    let mut note_use = |src: &Operand, block: BlockId, home: &[BlockId]| {
        if let Some(temp) = src.temp().filter(|temp| home[temp.index()] != block)
            && std::mem::replace(&mut last_use[temp.index()], block) != block
        {
            uses.push((temp.0, block));
        }
    };
    for (id, block) in (0..).zip(&program.blocks) {
        let define = |def: &Operand, home: &mut [BlockId]| {
            if let Some(temp) = def.temp() {
                home[temp.index()] = home[temp.index()].min(id);
            }
        };
        block.phis.iter().for_each(|phi| define(&phi.def, &mut home));
        for inst in &block.insts {
            inst.srcs.iter().for_each(|src| note_use(src, id, &home));
            inst.defs.iter().for_each(|def| define(def, &mut home));
        }
    }
    for block in &program.blocks {
        for phi in &block.phis {
            let edges = phi.srcs.iter().zip(block.preds(phi.def.bank));
            edges.for_each(|(src, &pred)| note_use(src, pred, &home));
        }
    }

    let uses = Buckets::new(program.temp_count(), &uses);
    let mut live_in = Vec::new();
    let mut visited = vec![u32::MAX; program.blocks.len()];
    let mut pending = Vec::new();
    for temp in (0..program.temp_count() as u32).map(Temp) {
        let bank = program.class(temp).bank;
        pending.extend_from_slice(uses.get(temp.index()));
        while let Some(block) = pending.pop() {
            if block != home[temp.index()]
                && std::mem::replace(&mut visited[block as usize], temp.0) != temp.0
            {
                live_in.push((block * 2 + bank as u32, temp));
                pending.extend_from_slice(program.block(block).preds(bank));
            }
        }
    }
    Buckets::new(keys, &live_in)
}
