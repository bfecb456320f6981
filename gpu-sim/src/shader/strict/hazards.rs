//! Pairs of instructions that gfx9 needs wait states between, having no interlock for them.
//!
//! Each instruction is one wait state, and `s_nop n` is `n + 1`. The wave remembers when each first
//! half of a pair last ran.

use amdgpu::isa::{Fields, Inst, Opcode, OpcodeFlags, Operand, Reg};

use super::usage::{EXEC, Usage, VCC};
use crate::shader::mode::{HardwareField, Mode};
use crate::{Fault, Result};

/// No hazard lasts this long.
const LONG_AGO: u64 = 16;

pub struct History {
    /// The wait states so far. An instruction's time is this just after it.
    now: u64,
    vector_writes: Box<[u64; Reg::COUNT]>,
    scalar_write_of_m0: u64,
    /// The time of the last, and the hardware register that it set.
    setreg: (u64, u32),
    vskip: u64,
    /// The time of the last store of over 64 bits, and its data.
    wide_store: (u64, Operand),
}

impl Default for History {
    fn default() -> Self {
        Self {
            now: LONG_AGO,
            vector_writes: Box::new([0; Reg::COUNT]),
            scalar_write_of_m0: 0,
            setreg: (0, 0),
            vskip: 0,
            wide_store: (0, Operand::None),
        }
    }
}

impl History {
    pub fn reset(&mut self) {
        self.now += LONG_AGO;
    }

    pub fn check(&mut self, usage: &Usage) -> Result<()> {
        self.check_second(&usage.inst)?;
        self.record_first(&usage.inst);
        Ok(())
    }

    #[inline]
    fn need(&self, states: u64, since: u64, first: &str, second: &str) -> Result<()> {
        let passed = self.now - since;
        if passed >= states {
            return Ok(());
        }
        let detail = format_args!("{first}, then {second}: {passed} of {states} wait states");
        Err(Fault::rule("hazard", detail))
    }

    fn after_vector_write(&self, states: u64, operand: Operand, second: &str) -> Result<()> {
        let latest = operand.registers().map(|reg| self.vector_writes[reg]).max().unwrap_or(0);
        let first = if operand.is_vgpr() { "VALU writes a VGPR" } else { "VALU writes an SGPR" };
        self.need(states, latest, first, second)
    }

    fn check_second(&self, inst: &Inst) -> Result<()> {
        let (opcode, format) = (inst.opcode, inst.opcode.format());
        if !format.is_scalar() {
            self.need(2, self.vskip, "VSKIP is set", "a vector instruction runs")?;
        }
        if format.is_vmem() {
            for src in inst.srcs.into_iter().filter(|src| !src.is_vgpr()) {
                self.after_vector_write(5, src, "vector memory reads it")?;
            }
        }
        if format.is_valu() {
            self.check_vector_alu(inst)?;
        }
        if let Some(field) = hardware_field(inst)
            && field.register == self.setreg.1
        {
            self.need(2, self.setreg.0, "s_setreg", "the register is read or set")?;
        }
        let uses_m0 = match inst.fields {
            Fields::Buffer(fields) => fields.lds,
            Fields::Ds(fields) if fields.gds => true,
            _ if matches!(opcode, Opcode::ds_append | Opcode::ds_consume) => false,
            _ => opcode.has(OpcodeFlags::READS_M0) && !opcode.has(OpcodeFlags::WRITES_M0),
        };
        if uses_m0 {
            self.need(1, self.scalar_write_of_m0, "SALU writes M0", "it is used unnamed")?;
        }
        Ok(())
    }

    fn check_vector_alu(&self, inst: &Inst) -> Result<()> {
        if inst.opcode.has(OpcodeFlags::IGNORES_EXEC) {
            self.after_vector_write(4, inst.srcs[1], "it selects a lane")?;
        }
        if inst.opcode.has(OpcodeFlags::READS_VCC) {
            self.after_vector_write(4, VCC, "v_div_fmas reads it")?;
        }
        if let Fields::Dpp(_) = inst.fields {
            self.after_vector_write(5, EXEC, "DPP reads it as EXEC")?;
            self.after_vector_write(2, inst.srcs[0], "DPP reads it")?;
        }
        for src in inst.srcs {
            match src {
                Operand::Reg(Reg::VCCZ, _) => self.after_vector_write(5, VCC, "VALU reads VCCZ")?,
                Operand::Reg(Reg::EXECZ, _) => {
                    self.after_vector_write(5, EXEC, "VALU reads EXECZ")?
                }
                _ => {}
            }
        }
        let (stored, data) = self.wide_store;
        if stored == self.now && written(inst).any(|reg| data.registers().contains(&reg)) {
            self.need(1, stored, "a store of over 64 bits", "VALU overwrites its data")?;
        }
        Ok(())
    }

    fn record_first(&mut self, inst: &Inst) {
        let (opcode, format) = (inst.opcode, inst.opcode.format());
        self.now += match (opcode, inst.fields) {
            (Opcode::s_nop, Fields::Imm(count)) => u64::from(count & 0xf) + 1,
            _ => 1,
        };
        if format.is_valu() {
            written(inst).for_each(|reg| self.vector_writes[reg] = self.now);
        } else if format.is_salu() {
            if written(inst).any(|reg| reg == Reg::M0.index()) {
                self.scalar_write_of_m0 = self.now;
            }
            let set = hardware_field(inst).filter(|_| opcode != Opcode::s_getreg_b32);
            if let Some(field) = set {
                self.setreg = (self.now, field.register);
            }
            let sets_vskip = |field: HardwareField| {
                field.register == Mode::HARDWARE_REGISTER && field.get(Mode::VSKIP) != 0
            };
            if opcode == Opcode::s_setvskip || set.is_some_and(sets_vskip) {
                self.vskip = self.now;
            }
        } else {
            let data = match (inst.fields, inst.srcs) {
                (Fields::Flat(_), [_, _, data, _]) => data,
                (Fields::Buffer(_), [_, _, Operand::Inline(_), data]) => data,
                _ => Operand::None,
            };
            if data.registers().len() > 2 {
                self.wide_store = (self.now, data);
            }
        }
    }
}

fn written(inst: &Inst) -> impl Iterator<Item = usize> {
    let unnamed = match inst.opcode {
        Opcode::v_swap_b32 => inst.srcs[0],
        opcode if opcode.has(OpcodeFlags::WRITES_EXEC) => EXEC,
        _ => Operand::None,
    };
    inst.defs[0].registers().chain(inst.defs[1].registers()).chain(unnamed.registers())
}

fn hardware_field(inst: &Inst) -> Option<HardwareField> {
    match (inst.opcode, inst.fields) {
        (
            Opcode::s_getreg_b32 | Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32,
            Fields::Imm(imm),
        ) => Some(HardwareField::new(imm)),
        _ => None,
    }
}
