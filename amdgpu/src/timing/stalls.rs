//! The model's view of single instructions: where a wave stalls, and for what.

use std::collections::BTreeMap;

use super::cycles::occupation;
use super::{Wave, completion_cycles, issue_cycles, result_cycles};
use crate::Target;
use crate::isa::{Format, Inst, Opcode, WaitCount};

/// Time for which a wave that runs alone issues nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    pub cycles: u32,
    /// The index of the instruction whose end it waits for.
    pub cause: usize,
}

/// For each instruction, on one pass from top to bottom.
pub fn stalls<'a>(
    insts: impl IntoIterator<Item = &'a Inst>,
    target: &Target,
) -> Vec<Option<Stall>> {
    let mut wave = Wave::default();
    // A stall ends just when its cause does, so the clock tells which that is.
    let (mut completions, mut results) = (BTreeMap::new(), BTreeMap::new());
    let stall = |(index, inst): (usize, &Inst)| {
        let (opcode, issue) = (inst.opcode, u64::from(issue_cycles(inst.opcode, target)));
        let cycles = (wave.run(inst, target) - issue) as u32;
        let waits = opcode.format() == Format::Vinterp || WaitCount::of(inst, target).is_some();
        let access = completions.get(&wave.clock).filter(|_| waits);
        let cause = access.or(results.get(&(wave.clock - issue))).copied();
        match (completion_cycles(opcode), result_cycles(opcode, target)) {
            (0, 0) => None,
            (0, later) => results.insert(wave.clock + u64::from(later), index),
            (later, _) => completions.insert(wave.clock + u64::from(later), index),
        };
        cause.filter(|_| cycles > 0 && opcode != Opcode::s_nop).map(|cause| Stall { cycles, cause })
    };
    insts.into_iter().enumerate().map(stall).collect()
}

/// The cycles that an instruction takes of its wave or of the unit that runs it, whichever is more.
/// Other waves can hide a stall, but not these.
pub fn busy_cycles(opcode: Opcode, target: &Target) -> u32 {
    issue_cycles(opcode, target).max(occupation(opcode, target).map_or(0, |(_, cycles)| cycles))
}
