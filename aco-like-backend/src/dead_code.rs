//! Removes instructions and phis whose results nothing reads, in one backward sweep.

use crate::ir::{Block, Inst, Operand, Program, remove_all};

pub fn remove(program: &mut Program) {
    let mut used = vec![false; program.temp_count()];
    // Keeping every header phi makes one sweep enough; nir has removed the dead ones.
    for (id, block) in (0..).zip(&program.blocks) {
        if block.linear_preds.iter().chain(&block.logical_preds).any(|&pred| pred >= id) {
            block.phis.iter().for_each(|phi| mark(&mut used, &[phi.def]));
            block.phis.iter().for_each(|phi| mark(&mut used, &phi.srcs));
        }
    }
    // An accumulator may be read above its definition, in the next iteration.
    for temp in program.accumulators() {
        used[temp.index()] = true;
    }
    let mut dead = Vec::new();
    for block in program.blocks.iter_mut().rev() {
        sweep(block, &mut used, &mut dead);
    }
}

fn sweep(block: &mut Block, used: &mut [bool], dead: &mut Vec<usize>) {
    let mut scc_is_read = block.exit.reads_scc();
    for (at, inst) in block.insts.iter().enumerate().rev() {
        if is_needed(inst, used) || (scc_is_read && inst.writes_scc()) {
            mark(used, &inst.srcs);
            scc_is_read = inst.scc_is_live_before(scc_is_read);
        } else {
            dead.push(at);
        }
    }
    remove_all(&mut block.insts, dead);
    block.phis.retain(|phi| is_used(phi.def, used));
    block.phis.iter().for_each(|phi| mark(used, &phi.srcs));
}

fn is_needed(inst: &Inst, used: &[bool]) -> bool {
    inst.defs.iter().any(|&def| is_used(def, used)) || inst.has_effect()
}

fn is_used(def: Operand, used: &[bool]) -> bool {
    def.temp().is_some_and(|temp| used[temp.index()])
}

fn mark(used: &mut [bool], operands: &[Operand]) {
    operands.iter().filter_map(|operand| operand.temp()).for_each(|temp| used[temp.index()] = true);
}
