//! Choosing the temporaries to spill.
//!
//! A first walk gives each temporary its live interval and a spill weight, which is its reads and
//! writes, counted more often in loops. A second holds the live ones, and wherever they do not fit
//! spills those whose interval reaches furthest ahead for their weight. That is the rule of Poletto
//! and Sarkar ("Linear Scan Register Allocation", 1999), with weights.

use amdgpu::isa::Opcode;

use super::rematerialize::Remats;
use crate::ir::{Bank, BlockId, Inst, Operand, Program, Temp};
use crate::liveness::{Demand, Liveness, Overflow, dying_sources};

/// Keeps the score of a temporary with no weight finite.
const LEAST_WEIGHT: f32 = 0.25;

/// What is known of each temporary of one bank.
pub struct Candidates {
    pub bank: Bank,
    /// The first and last position at which it is live on any path.
    pub intervals: Vec<(u32, u32)>,
    pub remats: Remats,
    /// If not, only what can be rematerialised can be spilled.
    pub has_slots: bool,
    /// How often it is read and written.
    weights: Vec<f32>,
}

impl Candidates {
    pub fn of(program: &Program, liveness: &Liveness, bank: Bank, remats: Remats) -> Self {
        let temps = program.temp_count();
        let mut candidates = Self {
            bank,
            intervals: vec![(u32::MAX, 0); temps],
            remats,
            has_slots: true,
            weights: vec![0.0; temps],
        };
        let (mut position, mut block_ends) = (0, Vec::new());
        for (id, block) in (0..).zip(&program.blocks) {
            let weight = block.weight();
            liveness.live_in(id, bank).for_each(|temp| candidates.touch(temp, position, 0.0));
            candidates.touch_all(block.phis.iter().map(|phi| &phi.def), position, 0.0);
            for inst in &block.insts {
                position += 1;
                candidates.touch_all(inst.srcs.iter().chain(&inst.defs), position, weight);
                // A store would lose the lanes of its quads that are not active.
                if inst.is(Opcode::lds_param_load) {
                    candidates.touch_all(inst.defs.iter(), position, f32::INFINITY);
                }
                // What is rematerialised is never stored, so its definition costs nothing.
                if let [def] = inst.defs[..]
                    && let Some(temp) =
                        def.temp().filter(|it| candidates.remats[it.index()].is_some())
                {
                    candidates.weights[temp.index()] = 0.0;
                }
            }
            position += 1;
            liveness.for_each_live_out(program, id, |temp| candidates.touch(temp, position, 0.0));
            // A phi is read and written at the end of each predecessor.
            for succ in block.succs(bank) {
                for (def, src) in program.block(succ).phi_sources(bank, id) {
                    candidates.touch_all([&def, &src].into_iter(), position, weight);
                }
            }
            block_ends.push(position);
        }
        for &Overflow { temp, until } in liveness.overflow(bank) {
            candidates.touch(temp, block_ends[until as usize], 0.0);
        }
        candidates
    }

    fn touch_all<'a>(&mut self, operands: impl Iterator<Item = &'a Operand>, at: u32, weight: f32) {
        operands.filter_map(|operand| operand.temp()).for_each(|temp| self.touch(temp, at, weight));
    }

    fn touch(&mut self, temp: Temp, position: u32, weight: f32) {
        let (first, last) = &mut self.intervals[temp.index()];
        (*first, *last) = ((*first).min(position), (*last).max(position));
        self.weights[temp.index()] += weight;
    }

    /// What spilling a temporary here gains for what it costs.
    fn score(&self, temp: Temp, position: u32) -> f32 {
        let ahead = self.intervals[temp.index()].1.saturating_sub(position) + 1;
        ahead as f32 / (self.weights[temp.index()] + LEAST_WEIGHT)
    }
}

/// Whether each temporary is spilled.
pub fn choose(
    program: &Program,
    liveness: &Liveness,
    candidates: &Candidates,
    limit: i32,
) -> Vec<bool> {
    let mut spilled = vec![false; program.temp_count()];
    // Liveness has not followed these, so they cannot stay in registers.
    liveness.overflow(candidates.bank).iter().for_each(|it| spilled[it.temp.index()] = true);
    let mut walk = Walk { program, candidates, limit, spilled, held: Vec::new(), position: 0 };
    (0..program.blocks.len() as BlockId).for_each(|id| walk.block(id, liveness));
    walk.spilled
}

struct Walk<'a> {
    program: &'a Program,
    candidates: &'a Candidates,
    limit: i32,
    spilled: Vec<bool>,
    /// The live temporaries that are not spilled. With slots, never many more than the limit.
    held: Vec<Temp>,
    position: u32,
}

impl Walk<'_> {
    fn block(&mut self, id: BlockId, liveness: &Liveness) {
        let (block, bank) = (self.program.block(id), self.candidates.bank);
        self.held.clear();
        liveness.live_in(id, bank).for_each(|temp| self.hold(temp));
        block.phis.iter().for_each(|phi| self.define(phi.def));
        self.relieve(0, &[]);
        for inst in &block.insts {
            self.position += 1;
            // Room to run the instruction, and then for what is live after it.
            self.relieve(extra_dwords(inst, self.program, bank, &self.spilled), &inst.srcs);
            dying_sources(inst).for_each(|temp| self.held.retain(|&other| other != temp));
            inst.defs.iter().for_each(|&def| self.define(def));
            self.relieve(0, &[]);
        }
        self.position += 1;
    }

    fn define(&mut self, def: Operand) {
        def.temp().filter(|_| !def.dies()).into_iter().for_each(|temp| self.hold(temp));
    }

    fn hold(&mut self, temp: Temp) {
        if self.program.class(temp).bank == self.candidates.bank && !self.spilled[temp.index()] {
            self.held.push(temp);
        }
    }

    /// Spills temporaries other than `needed` until there is room for `extra` dwords.
    fn relieve(&mut self, extra: i32, needed: &[Operand]) {
        let dwords = |temp: Temp| i32::from(self.program.class(temp).dwords);
        let mut excess =
            self.held.iter().map(|&temp| dwords(temp)).sum::<i32>() + extra - self.limit;
        if excess <= 0 {
            return;
        }
        let score = |temp: &Temp| self.candidates.score(*temp, self.position);
        self.held.sort_by(|a, b| score(b).total_cmp(&score(a)));
        self.held.retain(|&temp| {
            let may_go =
                self.candidates.has_slots || self.candidates.remats[temp.index()].is_some();
            let goes = excess > 0 && may_go && needed.iter().all(|src| src.temp() != Some(temp));
            if goes {
                self.spilled[temp.index()] = true;
                excess -= dwords(temp);
            }
            !goes
        });
    }
}

/// The registers that an instruction needs beyond those of the temporaries held before it.
pub fn extra_dwords(inst: &Inst, program: &Program, bank: Bank, spilled: &[bool]) -> i32 {
    let is_spilled = |temp: Temp| spilled[temp.index()];
    let dwords = |operand: &Operand| match operand.temp() {
        Some(_) if operand.bank() == bank => i32::from(operand.dwords()),
        _ => 0,
    };
    let reloaded = (inst.srcs.iter().enumerate())
        .filter(|&(index, src)| {
            src.temp().is_some_and(is_spilled) && !inst.srcs[..index].contains(src)
        })
        .map(|(_, src)| dwords(src));
    let reusable =
        |&temp: &Temp| !is_spilled(temp) && !inst.reads_late(temp) && inst.tied.is_none();
    let freed =
        dying_sources(inst).filter(reusable).map(|temp| Demand::of(program.class(temp))[bank]);
    reloaded.sum::<i32>() + (inst.defs.iter().map(dwords).sum::<i32>() - freed.sum::<i32>()).max(0)
}
