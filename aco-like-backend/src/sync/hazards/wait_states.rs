//! The hazards that time alone ends. Each recent cause is kept with its age. Every instruction
//! between counts as one wait state, and an `s_nop` makes up the rest.
//!
//! | First | Second | Wait states |
//! | --- | --- | --- |
//! | A vector instruction writes an SGPR | Vector memory reads it | 5 |
//! | | A lane read or write takes its lane from it | 4 |
//! | A vector instruction writes VCC | `v_div_fmas_*` | 4 |
//! | A vector instruction writes EXEC | DPP | 5 |
//! | A vector instruction writes a VGPR | DPP reads or writes it | 2 |
//! | A scalar instruction writes M0 | A message, or on gfx9 interpolation | 1 |
//! | A store of over 64 bits | A vector instruction overwrites its data | 1 |
//!
//! Gfx1030 has none of those, but can hang if an image instruction with a long non-sequential
//! address (NSA) directly follows a scalar write of EXEC.
use amdgpu::isa::{Fields, Format, Opcode, OpcodeFlags, Reg};

use crate::ir::{Inst, Lowered, Op, Operand, Span};
use crate::sync::dataflow::Analysis;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    VectorWritesSgpr,
    VectorWritesVgpr,
    ScalarWritesM0,
    ScalarWritesExec,
    /// A store of more than 64 bits reads its data a cycle late.
    WideStore,
}

impl Cause {
    /// The most wait states that anything needs after it.
    fn reach(self) -> u8 {
        match self {
            Self::VectorWritesSgpr => 5,
            Self::VectorWritesVgpr => 2,
            Self::ScalarWritesM0 | Self::ScalarWritesExec | Self::WideStore => 1,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Recent {
    cause: Cause,
    registers: Span,
    /// The wait states since.
    age: u8,
}

pub struct WaitStates {
    exec: Operand,
    /// Only DPP minds a recent write of a VGPR, so other programs need not track them.
    has_dpp: bool,
    interpolation_waits_for_m0: bool,
    long_addresses_wait_for_exec: bool,
}

impl WaitStates {
    pub fn new(program: &Lowered) -> Self {
        Self {
            exec: program.exec(),
            has_dpp: program.has_dpp,
            interpolation_waits_for_m0: program.target.interpolation_waits_for_m0,
            long_addresses_wait_for_exec: program.target.long_addresses_wait_for_exec,
        }
    }

    /// The wait states that must lie between the two.
    fn wait_states_between(&self, recent: &Recent, inst: &Inst) -> u8 {
        let reads = || inst.srcs.iter().any(|src| src.touches(recent.registers));
        let writes = || inst.defs.iter().any(|def| def.touches(recent.registers));
        let is_dpp = matches!(inst.fields, Fields::Dpp(_));
        match recent.cause {
            Cause::VectorWritesSgpr => match inst.opcode() {
                Some(opcode) if opcode.format().is_vmem() && reads() => 5,
                Some(Opcode::v_readlane_b32 | Opcode::v_writelane_b32)
                    if inst.srcs[1].touches(recent.registers) =>
                {
                    4
                }
                _ if is_dpp && self.exec.touches(recent.registers) => 5,
                _ if inst.has(OpcodeFlags::READS_VCC) && recent.registers.first == Reg::VCC => 4,
                _ => 0,
            },
            // Lanes that DPP does not write keep the destination's value, so it reads that too.
            Cause::VectorWritesVgpr if is_dpp && (reads() || writes()) => 2,
            Cause::ScalarWritesM0 if inst.has(OpcodeFlags::READS_M0) => {
                (self.interpolation_waits_for_m0 || inst.format() == Some(Format::Sopp)).into()
            }
            Cause::ScalarWritesExec if inst.has_long_address() => 1,
            Cause::WideStore if inst.is_valu() && writes() => 1,
            _ => 0,
        }
    }

    #[inline(always)]
    fn record(&self, recent: &mut Vec<Recent>, inst: &Inst) {
        let mut add = |cause, operand: &Operand| {
            recent.push(Recent { cause, registers: operand.span(), age: 0 })
        };
        if self.long_addresses_wait_for_exec {
            if inst.format().is_some_and(Format::is_salu) && inst.writes_exec() {
                add(Cause::ScalarWritesExec, &self.exec);
            }
        } else if inst.is_valu() {
            for def in &inst.defs {
                if def.is_sgpr() {
                    add(Cause::VectorWritesSgpr, def);
                } else if self.has_dpp {
                    add(Cause::VectorWritesVgpr, def);
                }
            }
            if inst.has(OpcodeFlags::WRITES_EXEC) {
                add(Cause::VectorWritesSgpr, &self.exec);
            }
        } else if inst.writes_m0() {
            add(Cause::ScalarWritesM0, &Operand::M0);
        } else if let Some(data) = stored_data(inst).filter(|data| data.dwords() > 2) {
            add(Cause::WideStore, data);
        }
    }
}

/// The data of a store or atomic of the kinds that read it late.
fn stored_data(inst: &Inst) -> Option<&Operand> {
    match inst.format().filter(|_| inst.has(OpcodeFlags::STORE | OpcodeFlags::ATOMIC))? {
        Format::Mubuf | Format::Mtbuf if !inst.srcs[2].is_sgpr() => inst.srcs.get(Inst::DATA),
        format if format.is_flat_like() => inst.srcs.get(2),
        _ => None,
    }
}

fn grow_older(recent: &mut Vec<Recent>, wait_states: u8) {
    recent.retain_mut(|event| {
        event.age += wait_states;
        event.age < event.cause.reach()
    });
}

impl Analysis for WaitStates {
    type State = Vec<Recent>;

    fn join(recent: &mut Vec<Recent>, others: &Vec<Recent>) -> bool {
        let known = recent.len();
        for other in others {
            if !recent.contains(other) {
                recent.push(*other);
            }
        }
        recent.len() > known
    }

    #[inline]
    fn step(&self, recent: &mut Vec<Recent>, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        if recent.is_empty() {
            return self.record(recent, inst);
        }
        let missing = recent
            .iter()
            .map(|event| self.wait_states_between(event, inst).saturating_sub(event.age));
        // Anything may follow a jump, and no pair needs more than five wait states.
        let nops = if inst.is(Opcode::s_setpc_b64) { 5 } else { missing.max().unwrap_or(0) };
        grow_older(recent, nops + u8::from(!matches!(inst.op, Op::Drain(_))));
        self.record(recent, inst);
        if let Some(imm) = nops.checked_sub(1) {
            insert(Inst::control(Opcode::s_nop, imm.into()));
        }
    }
}
