//! From gfx11, hazards end with a wait on a dependency counter. Many instructions make such a wait
//! by themselves, and only the rest takes `s_waitcnt_depctr`.

use amdgpu::Target;
use amdgpu::isa::{DependencyWait, Fields, Format, Opcode, OpcodeFlags, OperandType, Reg};

use super::forwarding::{Forwarding, Transcendentals, VgprUses};
use super::sgprs::{SgprWrites, implied_by_scalar};
use super::{EXEC, Named, VCC, dependency_wait, include, permutes};
use crate::ir::{Inst, Lowered, Op, Operand};
use crate::sync::dataflow::{Analysis, Leaving};

const NONE: DependencyWait = DependencyWait::NONE;
const SCALAR_WRITES: DependencyWait = DependencyWait { sa_sdst: 0, ..NONE };
const SGPR_WRITES: DependencyWait = DependencyWait { va_sdst: 0, va_vcc: 0, ..SCALAR_WRITES };
const VGPR_WRITES: DependencyWait = DependencyWait { va_vdst: 0, ..NONE };

pub struct Rdna3 {
    target: Target,
    forwards_halves: bool,
    loads_parameters: bool,
    /// Earlier code may have read any SGPR, which on gfx12 nothing undoes.
    inherits_reads: bool,
}

#[derive(Clone, Default)]
pub struct Unfinished {
    sgprs: SgprWrites,
    transcendentals: Transcendentals,
    forwarding: Forwarding,
    uses: VgprUses,
    follows_cmpx: bool,
    /// The footprint of the last vector instruction's result, if that was a WMMA.
    product: u64,
}

impl Unfinished {
    #[inline]
    fn wait(&mut self, wait: DependencyWait) {
        self.sgprs.wait(wait);
        self.uses.wait(wait);
        if wait.va_vdst == 0 {
            (self.transcendentals, self.forwarding) = Default::default();
        }
    }

    #[inline]
    fn insert_wait(&mut self, wait: DependencyWait, insert: &mut impl FnMut(Inst)) {
        if wait != NONE {
            insert(dependency_wait(wait));
            self.wait(wait);
        }
    }
}

impl Rdna3 {
    pub fn new(program: &Lowered) -> Self {
        let target = program.target;
        let forwards_halves = target.has_wave64_forwarding_hazards && target.runs_in_halves();
        let inherits_reads = program.has_code_before && target.has_sgpr_read_hazard;
        Self { target, forwards_halves, loads_parameters: program.loads_parameters, inherits_reads }
    }

    /// Ends every hazard, since the code after a jump knows of none.
    fn jump(&self, state: &mut Unfinished, insert: &mut impl FnMut(Inst)) {
        let everything = DependencyWait::from_imm(0);
        if self.forwards_halves && state.sgprs.has_exposed() {
            // A vector read of an SGPR, done twice to leave v0 as it was.
            let [v0, s0] = [Reg::vgpr(0), Reg::sgpr(0)].map(|reg| Operand::fixed(reg, 1));
            state.insert_wait(everything, insert);
            (0..2).for_each(|_| insert(Inst::new(Opcode::v_xor_b32, &[v0], &[s0, v0])));
        } else if state.follows_cmpx || state.product != 0 {
            insert(Inst::new(Opcode::v_nop, &[], &[]));
        }
        state.insert_wait(everything, insert);
    }

    #[inline]
    fn vector(
        &self,
        state: &mut Unfinished,
        inst: &Inst,
        opcode: Opcode,
        insert: &mut impl FnMut(Inst),
    ) {
        let (mut read, written) = (Named::by(&inst.srcs), Named::by(&inst.defs));
        let reads_vcc = opcode.has(OpcodeFlags::READS_VCC);
        read.sgprs |= if reads_vcc { VCC } else { 0 };
        // Lanes that these leave alone keep the destination's value.
        if opcode.has(OpcodeFlags::PRESERVES) || matches!(inst.fields, Fields::Dpp(_)) {
            read.vgprs |= written.vgprs;
        }
        if std::mem::replace(&mut state.follows_cmpx, opcode.has(OpcodeFlags::WRITES_EXEC))
            && permutes(inst)
        {
            insert(Inst::new(Opcode::v_nop, &[], &[]));
        }

        // A WMMA would read its A or B before the one before it has written them.
        let is_product = opcode.has(OpcodeFlags::MATRIX);
        if is_product && Named::by(&inst.srcs[..2]).vgprs & state.product != 0 {
            insert(Inst::new(Opcode::v_nop, &[], &[]));
        }
        state.product = if is_product { written.vgprs } else { 0 };
        let mut wait = NONE;
        state.sgprs.guard(read.sgprs, NONE, &mut wait);
        if state.transcendentals.endanger(read.vgprs) || state.forwarding.endangers(read.vgprs) {
            wait.va_vdst = 0;
        }
        state.insert_wait(wait, insert);
        if written.sgprs != 0 {
            state.sgprs.wait(SCALAR_WRITES);
        }

        let is_transcendental = opcode.has(OpcodeFlags::TRANSCENDENTAL);
        if self.target.has_transcendental_hazard {
            state.transcendentals.issue(written.vgprs, is_transcendental);
        }
        if self.forwards_halves {
            state.forwarding.issue(written.vgprs);
            let mask = match opcode.info().srcs {
                [_, _, OperandType::Mask] => Named::by(&inst.srcs[2..3]).sgprs,
                _ if reads_vcc => VCC,
                _ => 0,
            };
            state.sgprs.expose_mask(read.sgprs, mask, written.sgprs);
        } else if self.target.has_sgpr_read_hazard {
            state.sgprs.expose_pairs(read.sgprs, written.sgprs);
        }
        if self.loads_parameters {
            state.uses.vector(read.vgprs | written.vgprs, is_transcendental);
        }
    }

    fn scalar(&self, state: &mut Unfinished, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        let (read, written) = (Named::by(&inst.srcs).sgprs, Named::by(&inst.defs).sgprs);
        let (implied, mut wait) = (implied_by_scalar(read | written), NONE);
        state.sgprs.guard(read, implied, &mut wait);
        state.insert_wait(wait, insert);
        state.sgprs.wait(implied);
        state.sgprs.scalar_write(written);
        if self.forwards_halves && (written & EXEC != 0 || inst.has(OpcodeFlags::WRITES_EXEC)) {
            state.forwarding.write_exec();
        }
    }

    fn access(&self, state: &mut Unfinished, inst: &Inst, implied: DependencyWait) {
        state.wait(implied);
        if self.loads_parameters {
            state.uses.access(Named::by(&inst.defs).vgprs | Named::by(&inst.srcs).vgprs);
        }
    }
}

impl Analysis for Rdna3 {
    type State = Unfinished;

    fn join(state: &mut Unfinished, other: &Unfinished) -> bool {
        state.sgprs.join(&other.sgprs)
            | state.transcendentals.join(&other.transcendentals)
            | state.forwarding.join(&other.forwarding)
            | state.uses.join(&other.uses)
            | include(&mut state.follows_cmpx, other.follows_cmpx)
            | include(&mut state.product, other.product)
    }

    #[inline]
    fn step(&self, state: &mut Unfinished, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        if self.inherits_reads {
            state.sgprs.expose_all();
        }
        match inst.op {
            Op::Machine(Opcode::s_setpc_b64) => self.jump(state, insert),
            Op::Machine(opcode) => match opcode.format() {
                format if format.is_valu() => self.vector(state, inst, opcode, insert),
                format if format.is_salu() => self.scalar(state, inst, insert),
                format if format.is_vmem() => {
                    self.access(state, inst, SGPR_WRITES.min(VGPR_WRITES))
                }
                Format::Ds => self.access(state, inst, VGPR_WRITES),
                Format::Smem => state.sgprs.wait(SGPR_WRITES),
                Format::Exp => state.wait(DependencyWait { vm_vsrc: 0, ..VGPR_WRITES }),
                Format::Ldsdir => {
                    let mut wait = NONE;
                    state.uses.guard(inst.defs[0].footprint(), &mut wait);
                    state.insert_wait(wait, insert);
                }
                _ => {}
            },
            Op::ConstantAddress => self.scalar(state, inst, insert),
            Op::ExitIfNoneLive => state.sgprs.wait(SCALAR_WRITES),
            _ => {}
        }
    }

    fn leave(&self, state: &mut Unfinished, way: Leaving) {
        if way == Leaving::TestsScc {
            state.sgprs.wait(SCALAR_WRITES);
        }
    }

    /// A parameter load has fields for its own waits, though on gfx11 only for one of the two.
    fn finish(&self, insts: &mut [Inst], insertions: &mut Vec<(usize, Inst)>) {
        insertions.retain_mut(|(at, added)| {
            let (Fields::LdsDirect(fields), Fields::Imm(imm)) =
                (&mut insts[*at].fields, added.fields)
            else {
                return true;
            };
            let wait = DependencyWait::from_imm(imm);
            let waits_for_memory = wait.vm_vsrc == 0;
            fields.wait_vdst = wait.va_vdst;
            fields.overtakes_memory = !(waits_for_memory && self.target.has_split_counters);
            waits_for_memory && fields.overtakes_memory
        });
    }
}
