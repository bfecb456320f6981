//! Starts the scalar loads at the top of an arm before the branch into it, so that they share a
//! wait with the loads that decide the branch.

use amdgpu::isa::Format;
use amdgpu::isa::Opcode::{s_bfm_b64, s_cselect_b64};
use nir::Access;

use smallvec::SmallVec;

use crate::ir::{Block, Exit, Inst, Op, Operand, Program};

/// The most SGPRs that are loaded ahead of one branch.
const MOST_DWORDS: u8 = 24;
/// How far from the branch a load may stand.
const REACH: usize = 64;

/// Goes backwards, so that a load can cross several branches.
pub fn load_ahead_of_branches(program: &mut Program) {
    if program.blocks.len() == 1 {
        return;
    }
    let receiving = program.blocks[0].insts.iter().filter(|inst| matches!(inst.op, Op::Arguments));
    let scalars = receiving.flat_map(|inst| &inst.defs).filter(|def| def.is_sgpr());
    let arguments: SmallVec<[Operand; 16]> = scalars.copied().collect();
    for id in (1..program.blocks.len()).rev() {
        if let ([.., fork], [arm, ..]) = program.blocks.split_at_mut(id)
            && matches!(fork.exit, Exit::Branch { otherwise, .. } if otherwise as usize == id)
            && arm.linear_preds.len() == 1
            // Between two arms there is nothing to wait beside.
            && (fork.linear_preds.len() < 2 || fork.insts.len() > 2)
            && !counts_lanes(fork)
        {
            move_loads(fork, arm, &arguments);
        }
    }
}

/// Whether EXEC is made from a count that the wave started with, so that no load decides the branch.
fn counts_lanes(fork: &Block) -> bool {
    let makes_mask = |inst: &Inst| inst.is(s_bfm_b64) || inst.is(s_cselect_b64);
    fork.insts.last().is_some_and(|last| makes_mask(last) && last.writes_exec())
}

fn move_loads(fork: &mut Block, arm: &mut Block, arguments: &[Operand]) {
    // Reads through a descriptor are range-checked, so none faults if one has not.
    let has_been_read = |descriptor: Operand| {
        let mut earlier = fork.insts.iter().rev().take(REACH);
        earlier.any(|inst| inst.is_scalar_buffer_load() && inst.srcs[0] == descriptor)
    };
    let is_harmless = |inst: &Inst| {
        inst.format() == Some(Format::Smem)
            && inst.srcs[1] == Operand::NONE
            && match inst.is_scalar_buffer_load() {
                true => has_been_read(inst.srcs[0]),
                false => {
                    inst.memory.access.contains(Access::SPECULATABLE)
                        && arguments.iter().any(|it| it.has_kind_of(inst.srcs[0]))
                }
            }
    };
    let (mut room, mut last_moved) = (MOST_DWORDS, Operand::NONE);
    let moves = |inst: &mut Inst| {
        if is_harmless(inst)
            && let Some(left) = room.checked_sub(inst.defs[0].dwords())
        {
            (room, last_moved) = (left, inst.defs[0]);
            return true;
        }
        matches!(inst.op, Op::Split) && inst.srcs[0].has_kind_of(last_moved)
    };
    let loads: Vec<Inst> = arm.insts.extract_if(..arm.insts.len().min(REACH), moves).collect();
    // They touch neither SCC nor EXEC, but go before the test so that it stays beside its branch.
    let is_test = |inst: &Inst| inst.writes_scc() || inst.writes_exec();
    let at = fork.insts.len() - usize::from(fork.insts.last().is_some_and(is_test));
    fork.insts.splice(at..at, loads);
}
