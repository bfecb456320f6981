//! Rules of gfx10 on how code is laid out.

use amdgpu::Target;
use amdgpu::isa::{Fields, Format, Inst, Opcode};

use crate::memory::Memory;
use crate::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    VectorMemory,
    Flat,
    ScalarMemory,
    Lds,
    VectorAlu,
}

/// The instructions that an `s_clause` keeps together, which must all be for one unit.
#[derive(Default)]
pub struct Clause {
    left: u16,
    unit: Option<Unit>,
}

impl Clause {
    pub fn check(&mut self, inst: &Inst) -> Result<()> {
        if self.left == 0 {
            if let (Opcode::s_clause, Fields::Imm(imm)) = (inst.opcode, inst.fields) {
                *self = Self { left: (imm & 63) + 1, unit: None };
            }
            return Ok(());
        }
        self.left -= 1;
        let unit = match inst.opcode.format() {
            _ if inst.opcode == Opcode::s_nop && self.unit.is_some() => return Ok(()),
            Format::Flat => Unit::Flat,
            Format::Smem => Unit::ScalarMemory,
            Format::Ds => Unit::Lds,
            format if format.is_vmem() => Unit::VectorMemory,
            format if format.is_valu() => Unit::VectorAlu,
            _ => return Err(Fault::rule("clause", "no clause can hold it")),
        };
        if *self.unit.get_or_insert(unit) != unit {
            return Err(Fault::rule("clause", "its clause began with another kind of instruction"));
        }
        Ok(())
    }
}

/// Instruction fetch runs on past `end`, and faults where nothing is mapped.
pub fn check_prefetch(memory: &Memory, end: u64, target: &Target) -> Result<()> {
    let line = u64::from(Target::CODE_LINE_BYTES);
    let ahead = end.wrapping_neg() % line + line * u64::from(target.prefetched_code_lines);
    if target.prefetched_code_lines > 0 && memory.for_each_piece(end, ahead, |_, _| Ok(())).is_err()
    {
        let detail =
            format_args!("the {ahead} bytes after it may be fetched, and are not all mapped");
        return Err(Fault::rule("code-padding", detail));
    }
    Ok(())
}
