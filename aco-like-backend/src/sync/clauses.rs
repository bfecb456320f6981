//! Makes loads that stand in a row a clause, from gfx10. No other wave's accesses then come between
//! them, to evict the cache lines that they share.

use amdgpu::Target;
use amdgpu::isa::{Format, Opcode, OpcodeFlags};

use crate::ir::{Inst, insert_all};

pub fn form(insts: &mut Vec<Inst>, target: &Target) {
    // Gfx10.1 can hang on a non-sequential address in a clause.
    let kind = |inst: &Inst| {
        kind(inst).filter(|_| !(target.has_rdna1_hazards && inst.has_scattered_address()))
    };
    let (mut clauses, mut start) = (Vec::new(), 0);
    let runs = insts.chunk_by(|a, b| kind(a).is_some() && kind(a) == kind(b));
    for run in runs.flat_map(|run| run.chunks(target.longest_clause)) {
        if let [first, _, ..] = run {
            let clause = Inst::control(Opcode::s_clause, run.len() as u16 - 1);
            clauses.push((start, Inst { line: first.line, ..clause }));
        }
        start += run.len();
    }
    insert_all(insts, &mut clauses);
}

/// Of a vector load: its format, and whether it samples.
fn kind(inst: &Inst) -> Option<(Format, bool)> {
    let format = inst.format().filter(|format| format.is_vmem() && inst.has(OpcodeFlags::LOAD))?;
    (!inst.has(OpcodeFlags::RAY)).then_some((format, inst.has(OpcodeFlags::SAMPLER)))
}
