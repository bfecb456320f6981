//! Image instructions, which the texture unit runs.

use amdgpu::isa::{Image, Inst, Opcode, OpcodeFlags, Operand};

use crate::shader::checks::check_image_operands;
use crate::shader::port::{Bypass, Texturing, texels};
use crate::shader::registers::{Row, Slot, VGPRS};
use crate::shader::steps::Steps;
use crate::texture::Request;
use crate::{Fault, Result};

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Image) -> Result<()> {
    let (target, bypass) = (steps.target, Bypass::of(inst, steps.target));
    if inst.opcode == Opcode::image_msaa_load {
        return Err(Fault::unsupported(inst.opcode));
    }
    if fields.d16 && !target.has_d16 {
        return Err(Fault::unsupported("unpacked 16-bit data"));
    }
    let (opcode, [resource, _, sampler, data]) = (inst.opcode, inst.srcs);
    let (resource, sampler) = (Slot::of(resource), sampler.registers());
    let (dst, (address, address_end), data) =
        (Row::of(inst.defs[0]), address_rows(steps, inst), Row::of(data));
    steps.push(move |machine| {
        let registers = &mut *machine.registers;
        if registers.exec() == 0 {
            return Ok(());
        }
        let request = Request {
            target,
            opcode,
            fields,
            resource: registers.tuple(resource),
            sampler: registers.scalars[sampler.clone()].try_into().unwrap_or_default(),
            exec: registers.exec(),
            address: &registers.rows[address.index()..address_end],
            data: &registers.rows[data.index()..VGPRS],
            border_table: machine.state.shader.border_table,
        };
        let is_strict = machine.port.is_strict();
        let Texturing { unit, results } = &mut *machine.port.texturing;
        let used = unit.execute(machine.port.memory, &request, results, |surface| {
            is_strict
                && (!opcode.has(OpcodeFlags::SAMPLER)
                    || machine.port.journal.follows_samples(surface))
        })?;
        if dst.index() + used.result_dwords > VGPRS {
            return Err(Fault::invalid("the result runs past the last VGPR"));
        }
        let old_texels = texels::follow(&mut machine.port, opcode, bypass)?;
        let Texturing { unit, results } = &mut *machine.port.texturing;
        if !old_texels.is_empty() {
            unit.load_again(machine.port.memory, &request, &old_texels, results)?;
        }
        registers.merge_all(dst, &results[..used.result_dwords]);
        if is_strict && !target.has_image_dim {
            check_image_operands(machine, address, used.address_dwords)?;
        }
        Ok(())
    });
    Ok(())
}

/// The first of consecutive rows that hold the address, and the index that it cannot reach.
pub(super) fn address_rows(steps: &mut Steps, inst: &Inst) -> (Row, usize) {
    if inst.scattered.is_empty() {
        return (Row::of(inst.srcs[1]), VGPRS);
    }
    let sources: Vec<_> = inst.image_address().map(|reg| Row::of(Operand::Reg(reg, 1))).collect();
    let first = steps.temporaries(sources.len());
    let end = first.index() + sources.len();
    // All lanes, since derivatives come from those outside EXEC too.
    steps.update(move |registers| {
        for (index, source) in sources.iter().enumerate() {
            registers[first.plus(index)] = registers[*source];
        }
    });
    (first, end)
}
