//! Carries the register demand at each instruction through to the listing.
//!
//! The finished code no longer shows what is live: a write under a partial EXEC may or may not end
//! a value, and an indexed move names one register of many. So the demand is taken from what the
//! allocator is given. Every later pass hands an instruction's line on to whatever it becomes, and
//! none looks at it, so for that time the line is replaced by an index into a table of both.

use std::collections::{BTreeMap, BTreeSet};

use nir::Line;

use crate::ir::{Bank, BlockId, Op, Operand, Program, Temp};
use crate::liveness::{Demand, Liveness, dying_sources};
use crate::{Limits, Listed, Live, RegisterUsage};

pub struct Pressure {
    /// Counted from 1, as lines are.
    table: Vec<(Line, Live)>,
    at_peak: Vec<(Line, u32)>,
}

impl Pressure {
    /// `spill_rows` counts the VGPRs whose lanes hold SGPRs.
    pub fn record(program: &mut Program, liveness: &Liveness, spill_rows: u32) -> Self {
        let throughout = Demand::new(0, spill_rows);
        let mut table: Vec<(Line, Live)> = Vec::new();
        let (mut peak, mut most) = (None, 0);
        for ((id, block), &at_entry) in (0..).zip(&program.blocks).zip(&liveness.entry_demand) {
            let mut demand = at_entry + throughout;
            for (index, inst) in block.insts.iter().enumerate() {
                let change = liveness.changes_from(id)[index];
                let [sgprs, vgprs] = [Bank::Scalar, Bank::Vector]
                    .map(|bank| (demand + change.peak)[bank].max(0) as u32);
                if inst.op == Op::Arguments {
                    // Scalar code may come first, but they are in their registers from the start.
                    let arrived = change.after[Bank::Vector] as u32;
                    table.iter_mut().for_each(|(_, earlier)| earlier.vgprs += arrived);
                } else if vgprs > most && matches!(inst.op, Op::Machine(_)) {
                    let grows = change.after[Bank::Vector] > 0;
                    (peak, most) = (Some((id, index + usize::from(grows))), vgprs);
                }
                table.push((inst.line, Live { sgprs, vgprs }));
                demand += change.after;
            }
        }
        let at_peak =
            peak.map(|(id, index)| by_line(program, live_vgprs(program, liveness, id, index)));
        let insts = program.blocks.iter_mut().flat_map(|block| &mut block.insts);
        insts.zip(1..).for_each(|(inst, index)| inst.line = Line(index));
        Self { table, at_peak: at_peak.unwrap_or_default() }
    }

    /// Gives the instructions their lines back. One that was added since, such as a wait, has the
    /// demand of the next.
    pub fn resolve(self, listing: &mut [Listed], limits: Limits) -> RegisterUsage {
        let mut live = vec![Live::default(); listing.len()];
        let mut demand = Live::default();
        for (listed, live) in listing.iter_mut().zip(&mut live).rev() {
            if let Some(index) = listed.line.0.checked_sub(1) {
                (listed.line, demand) = self.table[index as usize];
            }
            *live = demand;
        }
        RegisterUsage { live, at_peak: self.at_peak, limits }
    }
}

/// Before the instruction of this index.
fn live_vgprs(program: &Program, liveness: &Liveness, id: BlockId, index: usize) -> BTreeSet<Temp> {
    let kept = |def: &Operand| def.temp().filter(|_| def.bank() == Bank::Vector && !def.dies());
    let block = program.block(id);
    let mut live = BTreeSet::from_iter(liveness.live_in(id, Bank::Vector));
    live.extend(block.phis.iter().filter_map(|phi| kept(&phi.def)));
    for inst in &block.insts[..index] {
        dying_sources(inst).for_each(|temp| _ = live.remove(&temp));
        live.extend(inst.defs.iter().filter_map(kept));
    }
    live
}

/// Their registers, by the line that computed them. A value that is only passed on keeps its line.
fn by_line(program: &Program, temps: BTreeSet<Temp>) -> Vec<(Line, u32)> {
    let mut lines = vec![Line::UNKNOWN; program.temp_count()];
    let mut define = |def: &Operand, passed_on: &[Operand], own: Line| {
        let mut sources = passed_on.iter().filter_map(|src| Some(lines[src.temp()?.index()]));
        let line = sources.find(|&line| line != Line::UNKNOWN).unwrap_or(own);
        def.temp().into_iter().for_each(|temp| lines[temp.index()] = line);
    };
    for block in &program.blocks {
        block.phis.iter().for_each(|phi| define(&phi.def, &phi.srcs, Line::UNKNOWN));
        for inst in &block.insts {
            let passed_on = if inst.op == Op::Split { &inst.srcs[..] } else { &[] };
            inst.defs.iter().for_each(|def| define(def, passed_on, inst.line));
        }
    }
    let mut registers = BTreeMap::new();
    for temp in temps {
        *registers.entry(lines[temp.index()].0).or_default() +=
            u32::from(program.class(temp).dwords);
    }
    registers.into_iter().map(|(line, count)| (Line(line), count)).collect()
}
