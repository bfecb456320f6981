//! Adding the spills and reloads.
//!
//! Each definition and each use of a spilled temporary is renamed to a new, short-lived one, which
//! keeps the program in SSA form. A later use in the block takes the last such copy instead of a
//! reload, if the demand at every instruction between leaves room for it. Phis are rewritten last,
//! as code at the ends of their predecessors.

use rustc_hash::FxHashSet;

use super::slots::Slots;
use super::victims::{Candidates, extra_dwords};
use crate::ir::{BlockId, Class, Inst, Kind, Op, Operand, Phi, Program, Temp, refill};
use crate::liveness::{Liveness, dying_sources};

/// How many instructions a reloaded value may wait for its next use.
const LONGEST_REUSE: usize = 256;

pub fn run(
    program: &mut Program,
    liveness: &Liveness,
    candidates: &Candidates,
    spilled: &[bool],
    slots: &mut Slots,
    limit: i32,
) {
    let blocks = program.blocks.len() as BlockId;
    let last_copies = vec![None; spilled.len()];
    let mut rewriter = Rewriter { program, candidates, spilled, slots, limit, last_copies };
    let mut code = Vec::new();
    (0..blocks).for_each(|id| rewriter.block(id, liveness, &mut code));
    for id in 0..blocks {
        rewriter.phis(id);
    }
}

/// A short-lived temporary that holds a spilled one, or a part of it.
#[derive(Clone, Copy)]
struct Renamed {
    copy: Operand,
    /// Where in the spilled temporary the copy starts.
    offset: u8,
}

impl Renamed {
    /// What takes the place of a source that it holds.
    fn part_for(self, src: Operand) -> Operand {
        self.copy.part(src.offset() - self.offset, src.dwords())
    }

    fn holds(self, src: Operand) -> bool {
        let alignment = Class::new(src.bank(), src.dwords()).alignment();
        src.offset().checked_sub(self.offset).is_some_and(|start| {
            start + src.dwords() <= self.copy.dwords() && u32::from(start) % alignment == 0
        })
    }
}

/// An instruction, by its index before rewriting.
#[derive(Clone, Copy)]
struct Point {
    block: BlockId,
    index: usize,
}

/// What goes at the end of one predecessor for a block's phis, in this order.
#[derive(Default)]
struct EdgeCode {
    /// Phis read all at once, so a slot that one reads and another writes is saved first.
    saves: Vec<Inst>,
    spills: Vec<Inst>,
    /// Last, since their results hold registers until the edge.
    reloads: Vec<Inst>,
}

struct Rewriter<'a> {
    program: &'a mut Program,
    candidates: &'a Candidates,
    spilled: &'a [bool],
    slots: &'a mut Slots,
    limit: i32,
    /// By spilled temporary: its last copy, and the instruction that last named that.
    last_copies: Vec<Option<(Renamed, Point)>>,
}

impl Rewriter<'_> {
    fn spilled(&self, operand: Operand) -> Option<Temp> {
        operand.temp().filter(|temp| self.spilled.get(temp.index()) == Some(&true))
    }

    /// `code` is an empty buffer, before and after.
    fn block(&mut self, id: BlockId, liveness: &Liveness, code: &mut Vec<Inst>) {
        let mut demands = self.demands(id, liveness);
        let mut insts = std::mem::take(&mut self.program.block_mut(id).insts);
        code.reserve(insts.len() * 2);
        for (index, mut inst) in insts.drain(..).enumerate() {
            let (here, line, first_added) = (Point { block: id, index }, inst.line, code.len());
            self.reload_sources(&mut inst, here, &mut demands, code);
            self.spill_results(inst, here, code);
            code[first_added..].iter_mut().for_each(|added| added.line = line);
        }
        refill(&mut insts, code, self.program.blocks.len());
        self.program.block_mut(id).insts = insts;
    }

    fn reload_sources(
        &mut self,
        inst: &mut Inst,
        here: Point,
        demands: &mut [i32],
        code: &mut Vec<Inst>,
    ) {
        for src in &mut inst.srcs {
            let Some(temp) = self.spilled(*src) else { continue };
            let renamed =
                self.reuse(*src, here, demands).unwrap_or_else(|| self.reload(*src, code));
            self.last_copies[temp.index()] = Some((renamed, here));
            *src = renamed.part_for(*src);
        }
    }

    /// Adds the instruction and its spills, or nothing if its uses rematerialise it.
    #[inline]
    fn spill_results(&mut self, mut inst: Inst, here: Point, code: &mut Vec<Inst>) {
        let (mut spills, mut is_rematerialized) = (Vec::new(), false);
        for def in &mut inst.defs {
            let Some(temp) = self.spilled(*def) else { continue };
            if self.candidates.remats[temp.index()].is_some() {
                // The other parts of a split may still be needed.
                is_rematerialized = inst.op != Op::Split;
            } else {
                *def = def.with_kind(self.program.temp(self.program.class(temp)).kind());
                self.last_copies[temp.index()] = Some((Renamed { copy: *def, offset: 0 }, here));
                spills.push(Inst::new(Op::Spill(self.slots.of(temp)), &[], &[*def]));
            }
        }
        code.extend((!is_rematerialized).then_some(inst).into_iter().chain(spills));
    }

    /// The registers needed at each instruction if nothing spilled stays beyond its use.
    fn demands(&self, id: BlockId, liveness: &Liveness) -> Vec<i32> {
        let (program, bank) = (&*self.program, self.candidates.bank);
        let held = |temp: Temp| match program.class(temp) {
            class if class.bank == bank && !self.spilled[temp.index()] => i32::from(class.dwords),
            _ => 0,
        };
        let defined = |def: &Operand| def.temp().filter(|_| !def.dies()).map_or(0, held);
        let block = program.block(id);
        let mut demand: i32 = liveness.live_in(id, bank).map(held).sum();
        demand += block.phis.iter().map(|phi| defined(&phi.def)).sum::<i32>();
        let at = |inst: &Inst| {
            let peak = demand + extra_dwords(inst, program, bank, self.spilled);
            demand += inst.defs.iter().map(defined).sum::<i32>();
            demand -= dying_sources(inst).map(held).sum::<i32>();
            peak
        };
        block.insts.iter().map(at).collect()
    }

    /// The temporary's last copy, if it can serve this source. `demands` then counts it until here.
    fn reuse(&self, src: Operand, here: Point, demands: &mut [i32]) -> Option<Renamed> {
        let (renamed, since) = self.last_copies[src.temp()?.index()]?;
        let is_near = since.block == here.block && here.index - since.index <= LONGEST_REUSE;
        if !is_near || !renamed.holds(src) {
            return None;
        }
        let (dwords, between) =
            (i32::from(renamed.copy.dwords()), &mut demands[since.index..=here.index]);
        // The demand here has counted the source itself.
        let last = between.len() - 1;
        let growth = |at: usize| dwords - if at == last { i32::from(src.dwords()) } else { 0 };
        let fits =
            |(at, demand): (usize, &i32)| growth(at) == 0 || demand + growth(at) <= self.limit;
        if !between.iter().enumerate().all(fits) {
            return None;
        }
        between.iter_mut().enumerate().for_each(|(at, demand)| *demand += growth(at));
        Some(renamed)
    }

    /// Reloads just the part that is read, or rematerialises the whole.
    fn reload(&mut self, src: Operand, code: &mut Vec<Inst>) -> Renamed {
        let temp = src.temp().expect("only temporaries are spilled");
        let class = Class { dwords: src.dwords(), ..self.program.class(temp) };
        let Some(remat) = &self.candidates.remats[temp.index()] else {
            let slot = self.slots.of(temp) + u32::from(src.offset());
            return Renamed { copy: self.read_slot(slot, class, code), offset: src.offset() };
        };
        let copy = self.program.temp(self.program.class(temp));
        code.push_mut(Inst::clone(remat)).defs[0] = copy;
        Renamed { copy, offset: 0 }
    }

    fn read_slot(&mut self, slot: u32, class: Class, code: &mut Vec<Inst>) -> Operand {
        let copy = self.program.temp(class);
        code.push(Inst::new(Op::Reload(slot), &[copy], &[]));
        copy
    }

    /// A spilled phi becomes a spill in each predecessor, and a spilled source a reload there.
    fn phis(&mut self, id: BlockId) {
        let bank = self.candidates.bank;
        let mut phis = std::mem::take(&mut self.program.block_mut(id).phis);
        let defs: FxHashSet<Temp> = phis.iter().filter_map(|phi| phi.def.temp()).collect();
        let preds =
            if phis.is_empty() { Vec::new() } else { self.program.block(id).preds(bank).to_vec() };
        for (edge, pred) in preds.into_iter().enumerate() {
            let mut code = EdgeCode::default();
            for phi in phis.iter_mut().filter(|phi| phi.def.bank() == bank) {
                self.phi_source(phi, edge, &defs, &mut code);
            }
            let in_order = [code.saves, code.spills, code.reloads].into_iter().flatten();
            self.program.block_mut(pred).insts.extend(in_order);
        }
        phis.retain(|phi| self.spilled(phi.def).is_none());
        self.program.block_mut(id).phis = phis;
    }

    /// `phi_defs` holds what all the phis of the block define.
    fn phi_source(
        &mut self,
        phi: &mut Phi,
        edge: usize,
        phi_defs: &FxHashSet<Temp>,
        code: &mut EdgeCode,
    ) {
        let (src, spilled_phi) = (&mut phi.srcs[edge], self.spilled(phi.def));
        let is_in_its_slot = spilled_phi.is_some() && src.has_kind_of(phi.def);
        if src.kind() == Kind::Undefined || is_in_its_slot {
            return;
        }
        let EdgeCode { saves, spills, reloads } = code;
        let code = if spilled_phi.is_some() { spills } else { reloads };
        match self.spilled(*src) {
            Some(temp) if phi_defs.contains(&temp) => {
                let Renamed { copy, .. } = self.reload(*src, saves);
                let slot = self.slots.fresh(copy.dwords());
                saves.push(Inst::new(Op::Spill(slot), &[], &[copy]));
                *src = self.read_slot(slot, Class::new(copy.bank(), copy.dwords()), code);
            }
            Some(_) => *src = self.reload(*src, code).part_for(*src),
            None => {}
        }
        let Some(spilled_phi) = spilled_phi else { return };
        // Only a register can be stored.
        if src.is_constant() {
            let copy = self.program.temp(self.program.class(spilled_phi));
            code.push(Inst::new(Op::Copy, &[copy], &[std::mem::replace(src, copy)]));
        }
        code.push(Inst::new(Op::Spill(self.slots.of(spilled_phi)), &[], &[*src]));
    }
}
