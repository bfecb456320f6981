//! What the scheduler must know of one instruction: the state that it changes, and its time.

use amdgpu::isa::{Fields, Format, Opcode, OpcodeFlags, Reg};
use amdgpu::{Target, timing};
use nir::Storage;

use crate::ir::{Inst, Kind, Op, Operand, Program};

/// Whether a block gains by scheduling for this instruction.
pub fn may_stall(inst: &Inst, target: &Target) -> bool {
    let is_late =
        matches!(inst.op, Op::Machine(opcode) if timing::result_cycles(opcode, target) > 1);
    is_late || is_load(inst) || inst.writes_m0() || matches!(inst.fields, Fields::Dpp(_))
}

pub fn is_load(inst: &Inst) -> bool {
    inst.has(OpcodeFlags::LOAD) || matches!(inst.op, Op::Reload(_) if inst.defs[0].is_vgpr())
}

/// Whether it is a vector operation on temporaries and constants, as most are. It reads EXEC, and
/// touches no other state.
#[inline]
pub fn is_plain_arithmetic(inst: &Inst, program: &Program) -> bool {
    use OpcodeFlags as F;
    let special = F::IGNORES_EXEC | F::WRITES_EXEC | F::READS_M0 | F::WRITES_M0 | F::CONTROL;
    inst.opcode().is_some_and(|opcode| opcode.format().is_valu() && !opcode.has(special))
        && inst.defs.iter().all(|def| def.temp().is_some_and(|it| !program.is_accumulator(it)))
        && inst.srcs.iter().all(|src| src.temp().is_some() || src.is_constant())
}

/// The state that instructions read without naming it. None is hoisted over a change of what it
/// reads.
#[derive(Clone, Copy)]
pub enum ImplicitState {
    /// Every instruction reads this.
    Control,
    Exec,
    M0,
}

pub fn changed_state(inst: &Inst) -> Option<ImplicitState> {
    // A sample only reads its wave VGPRs, and what writes them next is never hoisted.
    let sources = if inst.format() == Some(Format::Mimg) { &[] } else { &inst.srcs[..] };
    let is_wave_vgpr = |operand: &Operand| matches!(operand.kind(), Kind::WaveVgpr(_));
    // What writes a VGPR reads EXEC, so it stays below the arguments in VGPRs.
    if matches!(inst.op, Op::Arguments) && inst.defs.iter().all(|def| def.is_vgpr()) {
        return Some(ImplicitState::Exec);
    }
    if matches!(
        inst.op,
        Op::Arguments | Op::ExitIfNoneLive | Op::AwaitOverlapped | Op::Jump | Op::Wait(_)
    ) || matches!(inst.fields, Fields::Ds(fields) if fields.gds)
        || inst.has(OpcodeFlags::CONTROL)
        || inst.defs.iter().any(is_wave_vgpr)
        || sources.iter().any(is_wave_vgpr)
    {
        return Some(ImplicitState::Control);
    }
    let fixed = inst.defs.iter().find(|def| def.temp().is_none());
    match (inst.writes_exec(), inst.writes_m0(), fixed.map(|def| def.reg())) {
        (false, false, None) => None,
        (true, false, None | Some(Reg::EXEC)) => Some(ImplicitState::Exec),
        (false, true, None | Some(Reg::M0)) => Some(ImplicitState::M0),
        _ => Some(ImplicitState::Control),
    }
}

/// Accesses of different kinds never touch the same bytes.
#[derive(Clone, Copy)]
pub enum MemoryKind {
    Scratch,
    Lds,
    Device,
}

/// `None` if it reads only what nothing writes.
pub fn memory_kind(inst: &Inst) -> Option<MemoryKind> {
    let storage = inst.memory.storage;
    if inst.format() == Some(Format::Scratch) || matches!(inst.op, Op::Spill(_) | Op::Reload(_)) {
        Some(MemoryKind::Scratch)
    } else if storage.contains(Storage::SHARED) {
        Some(MemoryKind::Lds)
    } else {
        (!storage.is_empty()).then_some(MemoryKind::Device)
    }
}

/// The cycles to issue it, and from then until its results are there.
pub fn cycles(inst: &Inst, target: &Target) -> (u32, u32) {
    let opcode = match inst.op {
        Op::Machine(opcode) => opcode,
        _ if is_load(inst) => Opcode::scratch_load_dword,
        _ => return (0, 0),
    };
    let latency = match inst.defs.is_empty() {
        true => 0,
        false => timing::completion_cycles(opcode) + timing::result_cycles(opcode, target),
    };
    (timing::issue_cycles(opcode, target), latency)
}
