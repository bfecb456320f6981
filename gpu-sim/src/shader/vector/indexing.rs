//! VGPR indexing: between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`, M0 moves operands along the
//! register file. The operation runs on temporaries, which are filled before it and emptied after.

use amdgpu::isa::{Inst, Operand, OperandType};

use super::Operation;
use crate::shader::registers::{Row, VGPRS, Value};
use crate::shader::steps::Steps;

/// The sources are operands 0 to 2.
const RESULT: usize = 3;

/// How far M0 moves an operand.
fn index(m0: u32, operand: usize) -> usize {
    if m0 >> (12 + operand) & 1 != 0 { m0 as usize & 0xff } else { 0 }
}

/// The instruction with the registers that it really names.
pub fn indexed_operands(inst: &Inst, m0: u32) -> Inst {
    let mut indexed = *inst;
    let operands = indexed.srcs.iter_mut().take(RESULT).chain(&mut indexed.defs[..1]);
    for (number, operand) in operands.enumerate() {
        if let Operand::Reg(reg, _) = operand
            && reg.is_vgpr()
        {
            *reg = reg.plus(index(m0, number) as u32);
        }
    }
    indexed
}

/// Out of range, the chip reads v0.
fn fetch(steps: &mut Steps, operand: Operand, number: usize) -> Row {
    let (base, dwords) = (Row::of(operand), operand.registers().len());
    let copy = steps.temporaries(dwords);
    steps.update(move |registers| {
        let first = base.index() + index(registers.m0(), number);
        let first = if first + dwords <= VGPRS { first } else { 0 };
        registers.rows.copy_within(first..first + dwords, copy.index());
    });
    copy
}

pub(super) fn gather(steps: &mut Steps, inst: &Inst, operation: &mut Operation) {
    for (slot, src) in inst.srcs.into_iter().enumerate().filter(|(_, src)| src.is_vgpr()) {
        let copy = fetch(steps, src, slot);
        let copy = Operand::vgprs(copy.0.into(), src.registers().len() as u32);
        operation.sources[slot] = Value::halves(copy, OperandType::I32);
    }
    if inst.defs[0].is_vgpr() {
        operation.dst = fetch(steps, inst.defs[0], RESULT);
    }
}

/// Out of range, the chip writes nothing.
pub(super) fn scatter(steps: &mut Steps, inst: &Inst, operation: &Operation) {
    let (result, copy) = (inst.defs[0], operation.dst.index());
    let (base, dwords) = (Row::of(result), result.registers().len());
    if result.is_vgpr() {
        steps.update(move |registers| {
            let first = base.index() + index(registers.m0(), RESULT);
            if first + dwords <= VGPRS {
                registers.rows.copy_within(copy..copy + dwords, first);
            }
        });
    }
}
