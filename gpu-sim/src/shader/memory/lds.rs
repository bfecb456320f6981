//! LDS instructions. On gfx8 what lies beyond M0 is out of range too.

use amdgpu::isa::{Ds, Inst, Opcode, OpcodeFlags};

use super::shuffle::{shuffle, swizzle};
use super::transfer::{Direction, Space, Transfer};
use crate::atomic::Change;
use crate::lanes::{LANES, Lanes, fill, has_lane, mask_of};
use crate::shader::port::lds::{LIMIT_MASK, atomic};
use crate::shader::port::{Access, Bypass};
use crate::shader::registers::Row;
use crate::shader::steps::Steps;
use crate::shader::strict::check_alignment;
use crate::{Fault, Result};

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Ds) -> Result<()> {
    use Opcode::*;
    let offset = u32::from(fields.offset);
    let (dst, mut address, data) =
        (Row::of(inst.defs[0]), Row::of(inst.srcs[0]), Row::of(inst.srcs[1]));
    match inst.opcode {
        ds_nop => return Ok(()),
        ds_swizzle_b32 => return swizzle(steps, dst, address, offset),
        ds_permute_b32 | ds_bpermute_b32 | ds_bpermute_fi_b32 => {
            shuffle(steps, [dst, address, data], offset, inst.opcode);
            return Ok(());
        }
        ds_append | ds_consume => {
            count_lanes(steps, dst, offset, inst.opcode == ds_append);
            return Ok(());
        }
        ds_read_addtid_b32 | ds_write_addtid_b32 => address = lane_addresses(steps),
        _ => {}
    }
    Transfer::translate(steps, inst, inst.srcs[1], Bypass::default(), |steps, transfer| {
        let access = |steps: &mut Steps, transfer: Transfer, address: Row, offset| {
            if steps.strict && transfer.size.dwords > 1 {
                steps.push(move |machine| {
                    let (registers, bytes) = (&*machine.registers, transfer.size.total());
                    let (addresses, exec) = (&registers[address], registers.exec());
                    check_alignment("lds-alignment", addresses, offset, exec, bytes)
                });
            }
            let access = if steps.target.lds_needs_m0 { access_below_m0 } else { access };
            access(steps, transfer, address, offset)
        };
        if !inst.opcode.has(OpcodeFlags::TWO_ADDRESSES) {
            return access(steps, transfer, address, offset);
        }
        let size = transfer.size;
        let unit =
            size.total() as u32 * if inst.opcode.has(OpcodeFlags::STRIDE_64) { 64 } else { 1 };
        let [first, second] = fields.offset.to_le_bytes().map(|offset| u32::from(offset) * unit);
        // The first result must not overwrite what the second access needs.
        let needed = inst
            .srcs
            .iter()
            .any(|src| src.registers().any(|reg| inst.defs[0].registers().contains(&reg)));
        let results = if needed { steps.temporaries(2 * size.dwords) } else { dst };
        let data = [data, Row::of(inst.srcs[2])];
        for (which, offset) in [first, second].into_iter().enumerate() {
            let (result, data) = (results.plus(which * size.dwords), data[which]);
            let direction = match transfer.direction {
                Direction::Load(_) => Direction::Load(result),
                Direction::Store(_) => Direction::Store(data),
                Direction::Atomic(op, ..) => Direction::Atomic(op, [data; 2], Some(result)),
            };
            access(steps, Transfer { direction, ..transfer }, address, offset);
        }
        for dword in 0..if needed { 2 * size.dwords } else { 0 } {
            steps.copy(dst.plus(dword), results.plus(dword).into());
        }
    })
}

pub(super) fn access(steps: &mut Steps, transfer: Transfer, address: Row, offset: u32) {
    steps.push_vectorized(
        #[inline(always)]
        move |machine| {
            let registers = &*machine.registers;
            let offsets = fill(|lane| registers[address][lane].wrapping_add(offset));
            let access = Access::new(0, offsets, registers.exec());
            transfer.run(machine, Space::Lds, &access)
        },
    );
}

fn access_below_m0(steps: &mut Steps, transfer: Transfer, address: Row, offset: u32) {
    steps.push(move |machine| {
        let registers = &*machine.registers;
        let (limit, exec) = (registers.m0() & LIMIT_MASK, registers.exec());
        let size = transfer.size.total() as u32;
        let offsets: Lanes = fill(|lane| registers[address][lane].wrapping_add(offset));
        let beyond = mask_of(|lane| offsets[lane].saturating_add(size) > limit);
        if machine.port.is_strict() && beyond & exec != 0 {
            return Err(Fault::rule("lds-limit", format_args!("M0 limits LDS to {limit} bytes")));
        }
        // No allocation reaches this far.
        let offsets =
            fill(|lane| if has_lane(beyond, lane) { LIMIT_MASK + 1 } else { offsets[lane] });
        transfer.run(machine, Space::Lds, &Access::new(0, offsets, exec))
    });
}

/// A dword for each lane, from the low half of M0 on.
pub(super) fn lane_addresses(steps: &mut Steps) -> Row {
    let row = steps.temporaries(1);
    steps.update(move |registers| {
        registers[row] = fill(|lane| (registers.m0() & 0xffff) + 4 * lane as u32)
    });
    row
}

/// Adds or subtracts the number of active lanes, once, and gives them all the old value.
fn count_lanes(steps: &mut Steps, dst: Row, address: u32, adds: bool) {
    use amdgpu::isa::AtomicOp::{Add, Sub};
    steps.push(move |machine| {
        let exec = machine.registers.exec();
        let op = if adds { Add } else { Sub };
        let change = Change { op, wide: false, value: exec.count_ones().into(), other: 0 };
        let old = atomic(machine.lds, address.into(), change, machine.port.is_strict())?;
        machine.registers.merge(dst, &[old as u32; LANES], exec);
        Ok(())
    });
}
