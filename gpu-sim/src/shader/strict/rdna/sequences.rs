//! Instructions that may not follow each other closely, or that must.

use amdgpu::Target;
use amdgpu::isa::{
    AtomicOp, Buffer, Data, Export, Fields, Format, Opcode, OpcodeFlags, WaitCount, message,
};

use super::forbid;
use super::role::Role;
use crate::shader::declared::Stage;
use crate::shader::strict::usage::RegisterSet;
use crate::{Fault, Result};

/// The least priority at which gfx11.5 may export.
const EXPORT_PRIORITY: u16 = 2;
const FLOAT_ATOMIC_WAIT_STATES: u16 = 3;

#[derive(Default)]
pub struct Previous {
    opcode: Option<Opcode>,
    /// The last vector ALU instruction was a `v_cmpx_*`.
    is_cmpx: bool,
    /// What it wrote, if it was a WMMA.
    matrix: RegisterSet,
    /// The wait states that `s_denorm_mode` still needs.
    after_float_atomic: u16,
    priority: u16,
    has_signalled: bool,
    scratch_store: PendingStore,
    has_freed_vgprs: bool,
    attribute_store: PendingStore,
    has_ended_positions: bool,
}

/// How many stores have followed the last of some kind, until that has landed.
#[derive(Default)]
struct PendingStore(Option<u8>);

impl PendingStore {
    /// Gives whether one may still be under way after this instruction.
    fn follow(&mut self, role: &Role, is_of_kind: bool) -> bool {
        let is_store = role.format.is_vmem() && role.has(OpcodeFlags::STORE);
        self.0 = match self.0 {
            _ if is_store && is_of_kind => Some(0),
            Some(later) if later >= role.counters.vs => None,
            since => since.map(|later| later + u8::from(is_store)),
        };
        self.0.is_some()
    }
}

impl Previous {
    pub fn check(&mut self, role: &Role, stage: Stage, target: &Target) -> Result<()> {
        let previous = self.opcode.replace(role.inst.opcode);
        if role.format.is_valu() {
            self.check_arithmetic(role, target)?;
        }
        if target.has_rdna1_hazards {
            let is_early =
                previous == Some(Opcode::v_writelane_b32) && !role.inst.scattered.is_empty();
            forbid(is_early, "v_writelane_b32, then a scattered address: 0 of 1 wait states")?;
            return self.check_denorm_mode(role);
        }
        if target.needs_export_priority && stage.exports() {
            self.check_priority(role, previous)?;
        }
        if target.attributes_precede_exports && stage == Stage::Vertex {
            self.check_attributes(role)?;
        }
        self.check_barrier(role)?;
        self.check_freeing(role, previous)
    }

    fn check_arithmetic(&mut self, role: &Role, target: &Target) -> Result<()> {
        let opcode = role.inst.opcode;
        let permutes = role.has(OpcodeFlags::PERMUTES) || opcode == Opcode::v_permlane64_b32;
        forbid(self.is_cmpx && permutes, "v_cmpx, then v_permlane: put a VALU between")?;
        // Gfx10.1 drops a `v_nop` before it issues.
        if !(opcode == Opcode::v_nop && target.has_rdna1_hazards) {
            self.is_cmpx = role.format == Format::Vopc && role.has(OpcodeFlags::WRITES_EXEC);
        }
        let last_matrix = std::mem::take(&mut self.matrix);
        if role.has(OpcodeFlags::MATRIX) {
            let factors = RegisterSet::of(role.inst.srcs[..2].iter().copied());
            forbid(
                last_matrix.meets(&factors),
                "a WMMA's result is the next one's A or B: put a VALU between",
            )?;
            self.matrix = role.vgprs_written;
        }
        Ok(())
    }

    fn check_denorm_mode(&mut self, role: &Role) -> Result<()> {
        use AtomicOp::*;
        let (opcode, needed) = (role.inst.opcode, self.after_float_atomic);
        let hazard = "a float atomic, then s_denorm_mode: it needs 3 wait states";
        forbid(opcode == Opcode::s_denorm_mode && needed > 0, hazard)?;
        self.after_float_atomic = match (opcode.info().data, opcode, role.inst.fields) {
            (Data::Atomic(FMin | FMax | FCompareSwap), ..) if role.format.is_vmem() => {
                FLOAT_ATOMIC_WAIT_STATES
            }
            (_, Opcode::s_nop, Fields::Imm(count)) => needed.saturating_sub((count & 0xf) + 1),
            _ if role.format.is_valu() || role.counters != WaitCount::NONE => 0,
            _ => needed.saturating_sub(1),
        };
        Ok(())
    }

    fn check_priority(&mut self, role: &Role, previous: Option<Opcode>) -> Result<()> {
        let problem = match (role.inst.opcode, role.inst.fields) {
            (Opcode::exp, _) if self.priority < EXPORT_PRIORITY => "its priority is below 2",
            (Opcode::exp, _) => return Ok(()),
            (Opcode::s_setprio, Fields::Imm(imm)) if imm == 0 || previous != Some(Opcode::exp) => {
                self.priority = imm & 3;
                return Ok(());
            }
            _ if previous == Some(Opcode::exp) => {
                "the last export is not followed by `s_setprio 0`"
            }
            _ => return Ok(()),
        };
        Err(Fault::rule("export-priority", problem))
    }

    /// Pixel waves may start as soon as the positions are there. The ring is the one buffer that takes
    /// indexed stores without a format.
    fn check_attributes(&mut self, role: &Role) -> Result<()> {
        let is_to_ring = role.inst.opcode == Opcode::buffer_store_dwordx4
            && matches!(role.inst.fields, Fields::Buffer(Buffer { idxen: true, .. }));
        if let Fields::Export(Export { target, done: true, .. }) = role.inst.fields {
            self.has_ended_positions |= target != Export::PRIMITIVE;
        }
        if self.attribute_store.follow(role, is_to_ring) && self.has_ended_positions {
            let problem = "a store to the ring may land after the last position is exported";
            return Err(Fault::rule("late-attribute", problem));
        }
        Ok(())
    }

    fn check_barrier(&mut self, role: &Role) -> Result<()> {
        let problem = match (role.inst.opcode, self.has_signalled) {
            (Opcode::s_barrier_signal, false) | (Opcode::s_barrier_wait, true) => {
                self.has_signalled ^= true;
                return Ok(());
            }
            (Opcode::s_barrier_wait, false) => "the wave has not signalled",
            (Opcode::s_barrier_signal, true) => "the wave has not waited since its last signal",
            (_, true) if role.format == Format::Ds => "it comes between a signal and its wait",
            _ => return Ok(()),
        };
        Err(Fault::rule("barrier", problem))
    }

    /// A wave that frees its VGPRs frees its scratch too, and does not wait for its stores.
    fn check_freeing(&mut self, role: &Role, previous: Option<Opcode>) -> Result<()> {
        let stores_scratch = self.scratch_store.follow(role, role.format == Format::Scratch);
        let opcode = role.inst.opcode;
        let frees =
            (opcode, role.inst.fields) == (Opcode::s_sendmsg, Fields::Imm(message::DEALLOC_VGPRS));
        let problem = match std::mem::replace(&mut self.has_freed_vgprs, frees) {
            true if opcode != Opcode::s_endpgm => "the wave has freed its VGPRs",
            _ if frees && previous != Some(Opcode::s_nop) => "it needs an s_nop before it",
            _ if frees && stores_scratch => "a store to scratch may not have landed",
            _ => return Ok(()),
        };
        Err(Fault::rule("free-vgprs", problem))
    }
}
