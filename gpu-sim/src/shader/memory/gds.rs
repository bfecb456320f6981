//! Instructions on the global data share: atomics of 32 bits, and gfx11's ordered counters.

use amdgpu::isa::{AtomicOp, Data, Ds, Inst, Opcode, OpcodeFlags, ordered_count};

use crate::atomic::Change;
use crate::lanes::{LANES, lanes_of};
use crate::queue::lock;
use crate::shader::registers::Row;
use crate::shader::steps::Steps;
use crate::share::GEOMETRY_REGISTERS;
use crate::{Fault, Result};

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Ds) -> Result<()> {
    use Opcode::*;
    let (dst, address, data) =
        (Row::of(inst.defs[0]), Row::of(inst.srcs[0]), Row::of(inst.srcs[1]));
    let is_one_dword = inst.srcs[1].registers().len() == 1
        && !inst.srcs[2].is_vgpr()
        && !inst.opcode.has(OpcodeFlags::TWO_ADDRESSES);
    match (inst.opcode, inst.opcode.info().data) {
        (ds_ordered_count, _) => take_turn(steps, dst, address, fields.offset),
        (ds_add_gs_reg_rtn, _) => change_register(steps, AtomicOp::Add, dst, data, fields.offset)?,
        (ds_sub_gs_reg_rtn, _) => change_register(steps, AtomicOp::Sub, dst, data, fields.offset)?,
        (_, Data::Atomic(op)) if is_one_dword => {
            let dst = inst.defs[0].is_vgpr().then_some(dst);
            atomic(steps, op, dst, [address, data], fields.offset);
        }
        (opcode, _) => return Err(Fault::unsupported(format_args!("{opcode} on GDS"))),
    }
    Ok(())
}

fn apply(op: AtomicOp, word: &mut u32, value: u32) -> u32 {
    let change = Change { op, wide: false, value: value.into(), other: 0 };
    std::mem::replace(word, change.apply((*word).into()) as u32)
}

/// M0 has the base of the wave's part of GDS in its high half, and the size in its low half.
fn atomic(
    steps: &mut Steps,
    op: AtomicOp,
    dst: Option<Row>,
    [address, data]: [Row; 2],
    offset: u16,
) {
    steps.push(move |machine| {
        let (registers, memory) = (&mut *machine.registers, &mut lock(machine.share).memory);
        let (base, size) = (registers.m0() >> 16, registers.m0() & 0xffff);
        for lane in lanes_of(registers.exec()) {
            let place = registers[address][lane].wrapping_add(offset.into());
            let word = (place < size).then(|| (base + place) as usize / 4);
            let old = match word.and_then(|word| memory.get_mut(word)) {
                Some(word) => apply(op, word, registers[data][lane]),
                None if machine.port.is_strict() => {
                    let detail = format_args!("byte {place} is beyond the {size} that M0 gives");
                    return Err(Fault::rule("gds-range", detail));
                }
                None => 0,
            };
            dst.inspect(|&dst| registers[dst][lane] = old);
        }
        Ok(())
    });
}

/// Only its use as a lock is modelled, which adds nothing to the counter.
fn take_turn(steps: &mut Steps, dst: Row, amount: Row, offset: u16) {
    steps.push(move |machine| {
        let (exec, registers) = (machine.registers.exec(), &mut *machine.registers);
        if lanes_of(exec).next().is_some_and(|lane| registers[amount][lane] != 0) {
            return Err(Fault::unsupported("an ordered count of more than zero"));
        }
        lock(machine.share).take_turn(registers.m0(), offset & ordered_count::RELEASE != 0)?;
        registers.merge(dst, &[0; LANES], exec);
        Ok(())
    });
}

/// The first active lane gives the operand. The 64-bit registers are not modelled.
fn change_register(
    steps: &mut Steps,
    op: AtomicOp,
    dst: Row,
    data: Row,
    offset: u16,
) -> Result<()> {
    let index = usize::from(offset / 4);
    if index >= GEOMETRY_REGISTERS {
        return Err(Fault::unsupported(format_args!("the GDS register at offset {offset}")));
    }
    steps.push(move |machine| {
        let exec = machine.registers.exec();
        if let Some(lane) = lanes_of(exec).next() {
            let value = machine.registers[data][lane];
            let old = apply(op, &mut lock(machine.share).registers[index], value);
            machine.registers.merge(dst, &[old; LANES], exec);
        }
        Ok(())
    });
    Ok(())
}
