//! Adding the spills and reloads.

use super::slots::Slots;
use super::victims::{Profile, evicted_sources, reloaded_dwords};
use crate::ir::{BlockId, Class, Inst, Kind, Op, Operand, Program, Temp};
use crate::liveness::{Change, Liveness, dying_sources};

/// How many instructions a value that was read back may wait for its next use.
const LONGEST_STAY: usize = 256;

pub fn run(
    program: &mut Program,
    liveness: &Liveness,
    profile: &Profile,
    evicted: &[bool],
    slots: &mut Slots,
    limit: i32,
) {
    let blocks = program.blocks.len() as BlockId;
    let residents = vec![None; evicted.len()];
    let mut rewriter = Rewriter { program, profile, evicted, slots, limit, residents };
    (0..blocks).for_each(|id| rewriter.block(id, liveness));
    for id in 0..blocks {
        rewriter.phis(id);
    }
}

/// An evicted temporary's stand-in, and the block and instruction that last named it.
#[derive(Clone, Copy)]
struct Resident {
    copy: Operand,
    block: BlockId,
    index: usize,
}

struct Rewriter<'a> {
    program: &'a mut Program,
    profile: &'a Profile,
    evicted: &'a [bool],
    slots: &'a mut Slots,
    limit: i32,
    residents: Vec<Option<Resident>>,
}

impl Rewriter<'_> {
    fn evicted(&self, operand: Operand) -> Option<Temp> {
        operand.temp().filter(|temp| self.evicted.get(temp.index()) == Some(&true))
    }

    fn block(&mut self, id: BlockId, liveness: &Liveness) {
        let mut demands = self.demands(id, liveness);
        let old = std::mem::take(&mut self.program.block_mut(id).insts);
        let mut code = Vec::with_capacity(old.len() * 2);
        for (index, mut inst) in old.into_iter().enumerate() {
            let first_added = code.len();
            for temp in evicted_sources(&inst, self.evicted) {
                let staying = self.staying(temp, id, index, &mut demands);
                let copy = staying.unwrap_or_else(|| self.reload(temp, &mut code));
                self.residents[temp.index()] = Some(Resident { copy, block: id, index });
            }
            for src in &mut inst.srcs {
                if let Some(resident) = self.evicted(*src).and_then(|t| self.residents[t.index()]) {
                    src.kind = resident.copy.kind;
                }
            }
            let mut spills = Vec::new();
            let mut is_remade = false;
            for def in &mut inst.defs {
                let Some(temp) = self.evicted(*def) else { continue };
                is_remade = self.profile.recipes[temp.index()].is_some();
                if !is_remade {
                    def.kind = self.program.temp(self.program.class(temp)).kind;
                    self.residents[temp.index()] = Some(Resident { copy: *def, block: id, index });
                    spills.push(Inst::new(Op::Spill(self.slots.of(temp)), &[], &[*def]));
                }
            }
            let line = inst.line;
            code.extend((!is_remade).then_some(inst).into_iter().chain(spills));
            code[first_added..].iter_mut().for_each(|added| added.line = line);
        }
        self.program.block_mut(id).insts = code;
    }

    /// The registers needed at each instruction if nothing evicted stays beyond its use.
    fn demands(&self, id: BlockId, liveness: &Liveness) -> Vec<i32> {
        let (program, bank) = (&*self.program, self.profile.bank);
        let held = |temp: Temp| match program.class(temp) {
            class if class.bank == bank && !self.evicted[temp.index()] => i32::from(class.dwords),
            _ => 0,
        };
        let defined = |def: &Operand| def.temp().filter(|_| !def.dies).map_or(0, held);
        let block = program.block(id);
        let mut demand: i32 = liveness.live_in(id, bank).iter().map(|&temp| held(temp)).sum();
        demand += block.phis.iter().map(|phi| defined(&phi.def)).sum::<i32>();
        let at = |inst: &Inst| {
            let reloaded = reloaded_dwords(inst, program, bank, self.evicted);
            let peak = demand + reloaded + Change::of(inst, program).peak[bank];
            demand += inst.defs.iter().map(defined).sum::<i32>();
            demand -= dying_sources(inst).map(held).sum::<i32>();
            peak
        };
        block.insts.iter().map(at).collect()
    }

    /// The stand-in from the temporary's last mention, if there is room to keep it until here.
    fn staying(
        &self,
        temp: Temp,
        id: BlockId,
        index: usize,
        demands: &mut [i32],
    ) -> Option<Operand> {
        let resident = self.residents[temp.index()].filter(|resident| resident.block == id)?;
        let (dwords, between) =
            (i32::from(resident.copy.dwords), &mut demands[resident.index..index]);
        if between.len() > LONGEST_STAY || between.iter().any(|demand| demand + dwords > self.limit)
        {
            return None;
        }
        between.iter_mut().for_each(|demand| *demand += dwords);
        Some(resident.copy)
    }

    fn reload(&mut self, temp: Temp, code: &mut Vec<Inst>) -> Operand {
        let class = self.program.class(temp);
        let Some(recipe) = &self.profile.recipes[temp.index()] else {
            return self.read_slot(self.slots.of(temp), class, code);
        };
        let copy = self.program.temp(class);
        code.push_mut(Inst::clone(recipe)).defs[0] = copy;
        copy
    }

    fn read_slot(&mut self, slot: u32, class: Class, code: &mut Vec<Inst>) -> Operand {
        let copy = self.program.temp(class);
        code.push(Inst::new(Op::Reload(slot), &[copy], &[]));
        copy
    }

    /// An evicted phi becomes a spill in each predecessor, and an evicted source a reload there.
    fn phis(&mut self, id: BlockId) {
        let bank = self.profile.bank;
        let mut phis = std::mem::take(&mut self.program.block_mut(id).phis);
        let is_phi_here = |temp: Temp, defs: &[Kind]| defs.contains(&Kind::Temp(temp));
        let defs: Vec<Kind> = phis.iter().map(|phi| phi.def.kind).collect();
        let preds =
            if phis.is_empty() { Vec::new() } else { self.program.block(id).preds(bank).to_vec() };
        for (edge, pred) in preds.into_iter().enumerate() {
            // Phis read all at once, so a slot that one reads and another writes is set aside first.
            let (mut set_aside, mut spills, mut reloads) = (Vec::new(), Vec::new(), Vec::new());
            for phi in phis.iter_mut().filter(|phi| phi.def.bank == bank) {
                let (src, target) = (&mut phi.srcs[edge], self.evicted(phi.def));
                if src.kind == Kind::Undefined || src.kind == phi.def.kind && target.is_some() {
                    continue;
                }
                let code = if target.is_some() { &mut spills } else { &mut reloads };
                if let Some(temp) = self.evicted(*src) {
                    src.kind = if is_phi_here(temp, &defs) {
                        let copy = self.reload(temp, &mut set_aside);
                        let slot = self.slots.fresh(copy.dwords);
                        set_aside.push(Inst::new(Op::Spill(slot), &[], &[copy]));
                        self.read_slot(slot, self.program.class(temp), code).kind
                    } else {
                        self.reload(temp, code).kind
                    };
                }
                if let Some(target) = target {
                    if src.is_constant() {
                        let copy = self.program.temp(self.program.class(target));
                        code.push(Inst::new(Op::Copy, &[copy], &[std::mem::replace(src, copy)]));
                    }
                    code.push(Inst::new(Op::Spill(self.slots.of(target)), &[], &[*src]));
                }
            }
            self.program
                .block_mut(pred)
                .insts
                .extend([set_aside, spills, reloads].into_iter().flatten());
        }
        phis.retain(|phi| self.evicted(phi.def).is_none());
        self.program.block_mut(id).phis = phis;
    }
}
