//! Carries the register demand at each instruction through to the listing.
//!
//! The finished code no longer shows what is live: a write under a partial EXEC may or may not end
//! a value, and an indexed move names one register of many. So the demand is taken from what the
//! allocator is given. Every later pass hands an instruction's line on to whatever it becomes, and
//! none looks at it, so for that time the line is replaced by an index into a table of both.

use nir::Line;

use crate::ir::{Bank, Program};
use crate::liveness::{Change, Demand, Liveness};
use crate::{Listed, Live};

/// Counted from 1, as lines are.
pub struct Pressure(Vec<(Line, Live)>);

impl Pressure {
    pub fn record(program: &mut Program, liveness: &Liveness) -> Self {
        let throughout = Demand::new(0, program.wave_vgprs);
        let mut table = Vec::new();
        for (block, &at_entry) in program.blocks.iter().zip(&liveness.entry_demand) {
            let mut demand = at_entry + throughout;
            for inst in &block.insts {
                let change = Change::of(inst, program);
                let [sgprs, vgprs] = [Bank::Scalar, Bank::Vector]
                    .map(|bank| (demand + change.peak)[bank].max(0) as u32);
                table.push((inst.line, Live { sgprs, vgprs }));
                demand += change.after;
            }
        }
        let insts = program.blocks.iter_mut().flat_map(|block| &mut block.insts);
        insts.zip(1..).for_each(|(inst, index)| inst.line = Line(index));
        Self(table)
    }

    /// Gives the instructions their lines back. One that was added since, such as a wait, has the
    /// demand of the next.
    pub fn resolve(&self, listing: &mut [Listed]) -> Vec<Live> {
        let mut live = vec![Live::default(); listing.len()];
        let mut demand = Live::default();
        for (listed, live) in listing.iter_mut().zip(&mut live).rev() {
            if let Some(index) = listed.line.0.checked_sub(1) {
                (listed.line, demand) = self.0[index as usize];
            }
            *live = demand;
        }
        live
    }
}
