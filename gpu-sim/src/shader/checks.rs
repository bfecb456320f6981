//! The steps that hold a running wave to [strict mode's rules](super::strict).

use std::ops::Range;

use amdgpu::Target;
use amdgpu::isa::{Format, Inst, Opcode, OpcodeFlags, Operand, Reg};

use super::declared::Stage;
use super::mode::Mode;
use super::registers::Row;
use super::steps::{Machine, Steps};
use super::strict::usage::{RegisterSet, Usage};
use super::strict::{hazards, limits, operands, rdna, waits};
use super::vector::{indexed_operands, is_indexed};
use super::wave::State;
use crate::lanes::{Lanes, lanes_of};
use crate::{Fault, Result};

/// Adds the step that checks an instruction. Fails if it breaks a rule wherever it runs.
pub fn check_before(steps: &mut Steps, inst: &Inst) -> Result<()> {
    let target = steps.target;
    if steps.mode.has(Mode::INDEXING) {
        check_in_indexing_region(inst)?;
    }
    operands::check(inst, target)?;
    let inst = &with_written_result(inst);
    if is_indexed(inst, steps.mode) {
        let inst = *inst;
        steps.push(move |machine| {
            Facts::of(&indexed_operands(&inst, machine.registers.m0()), target).check(machine)
        });
    } else {
        let facts = Facts::of(inst, target);
        steps.push_vectorized(
            #[inline(always)]
            move |machine| facts.check(machine),
        );
    }
    Ok(())
}

/// The GDS registers of 32 bits return one dword, though the instruction names two.
fn with_written_result(inst: &Inst) -> Inst {
    let mut inst = *inst;
    if matches!(inst.opcode, Opcode::ds_add_gs_reg_rtn | Opcode::ds_sub_gs_reg_rtn) {
        inst.defs[0] = Operand::vgprs(Row::of(inst.defs[0]).0.into(), 1);
    }
    inst
}

/// What the rules need to know of an instruction, worked out once however often it runs.
struct Facts {
    usage: Usage,
    waits: waits::Role,
    hazards: hazards::Role,
    rdna: Option<Box<rdna::Role>>,
}

impl Facts {
    fn of(inst: &Inst, target: &Target) -> Self {
        let usage = Usage::of(inst, target);
        Self {
            rdna: rdna::History::is_needed(target)
                .then(|| Box::new(rdna::Role::of(&usage, target))),
            usage,
            waits: waits::Role::of(inst, target),
            hazards: hazards::Role::of(inst, target),
        }
    }

    #[inline(always)]
    fn check(&self, machine: &mut Machine) -> Result<()> {
        let (registers, state) = (&*machine.registers, &mut *machine.state);
        let (checker, usage) = (&mut state.checker, &self.usage);
        limits::check_registers(&mut checker.limits, &state.shader, usage)?;
        checker.waits.check(&self.waits, usage, registers, &state.shader, state.entry.target)?;
        checker.hazards.check(&self.hazards, &usage.inst)?;
        if let Some(role) = &self.rdna {
            checker.rdna.check(role, state.shader.stage, state.entry.target.get())?;
        }
        if state.shader.stage == Stage::Geometry {
            checker.ring.check(&usage.inst, &self.waits, state.entry.target.get())?;
        }
        checker.exports.check(
            &usage.inst,
            &state.shader,
            state.entry.target,
            registers.exec(),
            state.initial_exec,
        )
    }
}

/// An indexing region is for moves alone. LLVM joins regions across scalar arithmetic, which is
/// harmless.
fn check_in_indexing_region(inst: &Inst) -> Result<()> {
    let writes_m0 = inst.defs[0].registers().contains(&Reg::M0.index());
    let belongs = match inst.opcode {
        Opcode::v_mov_b32 | Opcode::s_set_gpr_idx_off | Opcode::s_nop => true,
        opcode if opcode.format() == Format::Sopp => false,
        opcode => {
            let disturbs = OpcodeFlags::CONTROL | OpcodeFlags::BRANCH | OpcodeFlags::JUMP;
            opcode.format().is_salu() && !opcode.has(disturbs) && !writes_m0
        }
    };
    if belongs {
        Ok(())
    } else {
        Err(Fault::rule("indexing-region", "it is inside an indexing region"))
    }
}

/// For `s_movrels` and `s_movreld`, whose registers are known only as they run.
pub fn check_indexed_sgprs(
    machine: &mut Machine,
    sgprs: Range<usize>,
    written: bool,
) -> Result<()> {
    let state = &mut *machine.state;
    let target = state.target();
    if target.declares_sgprs {
        state.checker.limits.note(&state.shader, sgprs.end, 0)?;
    }
    let set = RegisterSet::of([Operand::sgprs(sgprs.start as u32, sgprs.len() as u32)]);
    state.checker.waits.check_late(&set, written, u64::MAX, 0, target)
}

/// Only the descriptor says how long an image's address is.
pub fn check_image_operands(machine: &mut Machine, address: Row, dwords: usize) -> Result<()> {
    limits::check_vgprs(&machine.state.shader, address.index() + dwords)?;
    let set = RegisterSet::of([Operand::vgprs(address.0.into(), dwords as u32)]);
    // The last event is the instruction's own.
    let (exec, target) = (machine.registers.exec(), machine.state.target());
    machine.state.checker.waits.check_late(&set, false, exec, 1, target)
}

/// Each lane reaches `further` bytes past its offset in its own scratch.
pub fn check_scratch(state: &State, offsets: &Lanes, exec: u64, further: u64) -> Result<()> {
    let declared = u64::from(state.shader.scratch_bytes / state.target().wave_size);
    match lanes_of(exec).map(|lane| u64::from(offsets[lane]) + further).max() {
        Some(end) if end > declared => {
            let detail = format_args!("a lane reaches byte {end} of {declared} declared");
            Err(Fault::rule("declared-scratch", detail))
        }
        _ => Ok(()),
    }
}
