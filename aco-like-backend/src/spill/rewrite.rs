//! Adding the spills and reloads.
//!
//! Each definition and each use of an evicted temporary gets a short-lived stand-in. A later use in
//! the block shares the last stand-in if the demand at every instruction between leaves room for
//! it. Phis are rewritten last, as code at the ends of their predecessors.

use rustc_hash::FxHashSet;

use super::slots::Slots;
use super::victims::{Profile, extra_dwords};
use crate::ir::{BlockId, Class, Inst, Kind, Op, Operand, Program, Temp, refill};
use crate::liveness::{Liveness, dying_sources};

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
    let mut code = Vec::new();
    (0..blocks).for_each(|id| rewriter.block(id, liveness, &mut code));
    for id in 0..blocks {
        rewriter.phis(id);
    }
}

/// An evicted temporary's stand-in, and the block and instruction that last named it.
#[derive(Clone, Copy)]
struct Resident {
    copy: Operand,
    /// Where in the temporary the stand-in starts.
    offset: u8,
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

    /// `code` is an empty buffer, before and after.
    fn block(&mut self, id: BlockId, liveness: &Liveness, code: &mut Vec<Inst>) {
        let mut demands = self.demands(id, liveness);
        let mut insts = std::mem::take(&mut self.program.block_mut(id).insts);
        code.reserve(insts.len() * 2);
        for (index, mut inst) in insts.drain(..).enumerate() {
            let first_added = code.len();
            for src in &mut inst.srcs {
                let Some(temp) = self.evicted(*src) else { continue };
                let staying = self.staying(*src, id, index, &mut demands);
                let (copy, offset) = staying.unwrap_or_else(|| self.reload(*src, code));
                self.residents[temp.index()] = Some(Resident { copy, offset, block: id, index });
                *src = copy.part(src.offset - offset, src.dwords);
            }
            let mut spills = Vec::new();
            let mut is_remade = false;
            for def in &mut inst.defs {
                let Some(temp) = self.evicted(*def) else { continue };
                if self.profile.recipes[temp.index()].is_some() {
                    is_remade = inst.op != Op::Split;
                } else {
                    def.kind = self.program.temp(self.program.class(temp)).kind;
                    self.residents[temp.index()] =
                        Some(Resident { copy: *def, offset: 0, block: id, index });
                    spills.push(Inst::new(Op::Spill(self.slots.of(temp)), &[], &[*def]));
                }
            }
            let line = inst.line;
            code.extend((!is_remade).then_some(inst).into_iter().chain(spills));
            code[first_added..].iter_mut().for_each(|added| added.line = line);
        }
        refill(&mut insts, code, self.program.blocks.len());
        self.program.block_mut(id).insts = insts;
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
        let mut demand: i32 = liveness.live_in(id, bank).map(held).sum();
        demand += block.phis.iter().map(|phi| defined(&phi.def)).sum::<i32>();
        let at = |inst: &Inst| {
            let peak = demand + extra_dwords(inst, program, bank, self.evicted);
            demand += inst.defs.iter().map(defined).sum::<i32>();
            demand -= dying_sources(inst).map(held).sum::<i32>();
            peak
        };
        block.insts.iter().map(at).collect()
    }

    /// The stand-in from the temporary's last mention and its offset, if it holds this source and
    /// there is room to keep it until here.
    fn staying(
        &self,
        src: Operand,
        id: BlockId,
        index: usize,
        demands: &mut [i32],
    ) -> Option<(Operand, u8)> {
        let Resident { copy, offset, index: since, .. } =
            self.residents[src.temp()?.index()].filter(|resident| resident.block == id)?;
        let inside = src.offset.checked_sub(offset).filter(|at| at + src.dwords <= copy.dwords)?;
        let is_aligned = u32::from(inside) % Class::new(src.bank, src.dwords).alignment() == 0;
        let (dwords, stretch) = (i32::from(copy.dwords), &mut demands[since..=index]);
        // The demand here has counted the source itself.
        let last = stretch.len() - 1;
        let growth = |at: usize| dwords - if at == last { i32::from(src.dwords) } else { 0 };
        let fits =
            |(at, demand): (usize, &i32)| growth(at) == 0 || demand + growth(at) <= self.limit;
        if !is_aligned || last > LONGEST_STAY || !stretch.iter().enumerate().all(fits) {
            return None;
        }
        stretch.iter_mut().enumerate().for_each(|(at, demand)| *demand += growth(at));
        Some((copy, offset))
    }

    /// A stand-in that holds an evicted source, and where in the temporary it starts.
    fn reload(&mut self, src: Operand, code: &mut Vec<Inst>) -> (Operand, u8) {
        let temp = src.temp().expect("only temporaries are evicted");
        let class = Class { dwords: src.dwords, ..self.program.class(temp) };
        let Some(recipe) = &self.profile.recipes[temp.index()] else {
            let slot = self.slots.of(temp) + u32::from(src.offset);
            return (self.read_slot(slot, class, code), src.offset);
        };
        let copy = self.program.temp(self.program.class(temp));
        code.push_mut(Inst::clone(recipe)).defs[0] = copy;
        (copy, 0)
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
        let defs: FxHashSet<Temp> = phis.iter().filter_map(|phi| phi.def.temp()).collect();
        let preds =
            if phis.is_empty() { Vec::new() } else { self.program.block(id).preds(bank).to_vec() };
        for (edge, pred) in preds.into_iter().enumerate() {
            // Phis read all at once, so a slot that one reads and another writes is set aside.
            let (mut set_aside, mut spills, mut reloads) = (Vec::new(), Vec::new(), Vec::new());
            for phi in phis.iter_mut().filter(|phi| phi.def.bank == bank) {
                let (src, target) = (&mut phi.srcs[edge], self.evicted(phi.def));
                if src.kind == Kind::Undefined || src.kind == phi.def.kind && target.is_some() {
                    continue;
                }
                let code = if target.is_some() { &mut spills } else { &mut reloads };
                if let Some(temp) = self.evicted(*src) {
                    *src = if defs.contains(&temp) {
                        let (copy, _) = self.reload(*src, &mut set_aside);
                        let slot = self.slots.fresh(copy.dwords);
                        set_aside.push(Inst::new(Op::Spill(slot), &[], &[copy]));
                        self.read_slot(slot, Class::new(bank, copy.dwords), code)
                    } else {
                        let (copy, offset) = self.reload(*src, code);
                        copy.part(src.offset - offset, src.dwords)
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
