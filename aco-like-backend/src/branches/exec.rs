//! Shortens the EXEC arithmetic around arms that hold no code, and lets comparisons write EXEC.

use amdgpu::Target;
use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Format, OpcodeFlags, Reg};

use crate::ir::{Condition, Exit, Inst, LinearBlock, Lowered, Operand, remove_all};

/// Gives whether any instruction went.
pub fn simplify(program: &mut Lowered) -> bool {
    let (exec, target) = (program.exec(), &program.target);
    // Whether each block reads the EXEC that it is entered with. Unknown counts as yes.
    let mut reads_exec = vec![true; program.blocks.len()];
    let (mut dropped, mut has_shrunk) = (Vec::new(), false);
    for (id, block) in program.blocks.iter_mut().enumerate().rev() {
        let by_branch = matches!(
            block.exit,
            Exit::Branch { when: Condition::ExecEmpty | Condition::ExecNotEmpty, .. }
        );
        let read_after = by_branch || block.exit.targets().any(|next| reads_exec[next as usize]);
        let length = block.insts.len();
        if !block.insts.iter().any(|inst| sets_exec(inst, exec)) {
            reads_exec[id] = read_after || block.insts.iter().any(Inst::reads_exec);
            continue;
        }
        reads_exec[id] = remove_dead_writes(block, exec, read_after, &mut dropped);
        shorten(&mut block.insts, exec, target, &mut dropped);
        has_shrunk |= block.insts.len() < length;
    }
    has_shrunk
}

/// Whether all of EXEC is its result. In wave32, a mask of 64 bits may be written over it.
#[inline(always)]
fn sets_exec(inst: &Inst, exec: Operand) -> bool {
    inst.defs.first().is_some_and(|def| def.reg() == Reg::EXEC && def.dwords() >= exec.dwords())
}

/// Gives whether EXEC is read before it is written.
fn remove_dead_writes(
    block: &mut LinearBlock,
    exec: Operand,
    mut is_read: bool,
    dropped: &mut Vec<usize>,
) -> bool {
    let mut scc_is_read = block.exit.reads_scc();
    for (at, inst) in block.insts.iter().enumerate().rev() {
        let sets_exec = sets_exec(inst, exec);
        if sets_exec && !is_read && !(scc_is_read && inst.writes_scc()) {
            dropped.push(at);
            continue;
        }
        is_read = (is_read && !sets_exec) || inst.reads_exec();
        scc_is_read = inst.scc_is_live_before(scc_is_read);
    }
    remove_all(&mut block.insts, dropped);
    is_read
}

fn shorten(insts: &mut Vec<Inst>, exec: Operand, target: &Target, dropped: &mut Vec<usize>) {
    let mut at = 0;
    while at < insts.len() {
        let Some((length, short)) = shorter_form(&insts[at..], exec, target) else {
            at += 1;
            continue;
        };
        insts[at] = Inst { line: insts[at].line, ..short };
        dropped.extend(at + 1..at + length);
        at += length;
    }
    dropped.reverse();
    remove_all(insts, dropped);
}

/// One instruction that does what the first few do, and how many those are.
fn shorter_form(insts: &[Inst], exec: Operand, target: &Target) -> Option<(usize, Inst)> {
    let [first, second, rest @ ..] = insts else { return None };
    let saved = *first.defs.first().filter(|_| sets_exec(second, exec))?;
    let is_last_use = |src: Operand| src.dies() && src.is_sgpr() && src.reg() == saved.reg();
    let sized = |wide: Opcode| wide.for_lane_masks(target);
    let makes_exec = |inst: &Inst, wide| inst.is(sized(wide)) && inst.defs[0] == exec;
    let narrows = first.is(sized(s_and_saveexec_b64));
    if narrows || first.is(sized(s_andn1_saveexec_b64)) {
        // Into an arm, and straight on to the other.
        let other_arm = sized(if narrows { s_andn2_b64 } else { s_and_b64 });
        (makes_exec(second, s_andn2_b64) && is_last_use(second.srcs[0]) && second.srcs[1] == exec)
            .then(|| (2, Inst::new(other_arm, &[exec], &[exec, first.srcs[0]])))
    } else if first.is(sized(s_mov_b64)) && first.srcs[0] == exec && makes_exec(second, s_mov_b64) {
        // Into the second arm, and straight on to the union of both.
        let third = rest.first().filter(|third| makes_exec(third, s_or_b64))?;
        (third.srcs[0] == exec && is_last_use(third.srcs[1]) && second.srcs[0].reg() != saved.reg())
            .then(|| (3, Inst::new(sized(s_or_b64), &[exec], &[exec, second.srcs[0]])))
    } else {
        None
    }
}

/// Where a mask only narrows EXEC, the comparison that makes it can do that by itself.
pub fn narrow_by_comparing(block: &mut LinearBlock, exec: Operand, target: &Target) {
    const REACH: usize = 4;
    let (insts, mut dropped) = (&mut block.insts, Vec::new());
    let mut scc_is_read = block.exit.reads_scc();
    let narrowings = [s_and_b64, s_andn2_b64].map(|it| it.for_lane_masks(target));
    for at in (0..insts.len()).rev() {
        let (earlier, inst) = (&insts[..at], &insts[at]);
        let [keeps, removes] = narrowings.map(|it| inst.is(it));
        // `exec = exec & mask` or `exec & !mask`, which is the last use of the mask and leaves no
        // SCC that is read.
        if (keeps || removes)
            && !scc_is_read
            && let ([def], &[all, mask]) = (&inst.defs[..], &inst.srcs[..])
            && (*def, all, mask.dies()) == (exec, exec, true)
            // The nearest instruction that has to do with either defines the mask.
            && let Some(source) =
                (at.saturating_sub(REACH)..at).rfind(|&it| !is_bystander(&earlier[it], mask))
            && earlier[source]
                .defs
                .first()
                .is_some_and(|def| def.has_kind_of(mask) && def.reg() == mask.reg())
            // It is a comparison that has a `v_cmpx`.
            && let Some(test) = earlier[source].opcode()
            && let Some(test) = if keeps { Some(test) } else { test.inverted() }
            && let Some(narrowing) = writing_exec(test)
        {
            insts[source].op = narrowing.into();
            if narrowing.compares_into_exec_alone(target) {
                insts[source].defs[0] = exec;
            }
            dropped.push(at);
            continue;
        }
        scc_is_read = inst.scc_is_live_before(scc_is_read);
    }
    remove_all(insts, &mut dropped);
}

/// Whether an instruction has nothing to do with EXEC or this mask.
fn is_bystander(inst: &Inst, mask: Operand) -> bool {
    let (mask, mut operands) = (mask.registers(), inst.defs.iter().chain(&inst.srcs));
    inst.format().is_some_and(|format| format.is_salu() || format == Format::Smem)
        && !inst.has(OpcodeFlags::CONTROL)
        && !inst.reads_exec()
        && !inst.writes_exec()
        && operands.all(|operand| operand.registers().all(|register| !mask.contains(&register)))
}

/// The `v_cmpx` of a `v_cmp`, which follows it in the table by at most the 16 relations of a type.
fn writing_exec(test: Opcode) -> Option<Opcode> {
    let relation = test.name().strip_prefix("v_cmp_")?;
    let mut following = Opcode::ALL[test as usize..].iter().copied().take(17);
    following.find(|other| other.name().strip_prefix("v_cmpx_") == Some(relation))
}
