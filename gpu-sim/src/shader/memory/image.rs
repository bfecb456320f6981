//! Image instructions, which the texture unit runs.

use amdgpu::isa::{Image, Inst};

use super::Texturing;
use crate::Fault;
use crate::shader::registers::{Row, Slot, VGPRS};
use crate::shader::steps::Steps;
use crate::shader::strict::check_image_operands;
use crate::texture::Request;

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Image) {
    let (opcode, [resource, address, sampler, data]) = (inst.opcode, inst.srcs);
    let (resource, sampler) = (Slot::of(resource), sampler.registers());
    let (dst, address, data) = (Row::of(inst.defs[0]), Row::of(address), Row::of(data));
    steps.push(move |machine| {
        let registers = &mut *machine.registers;
        if registers.exec() == 0 {
            return Ok(());
        }
        let request = Request {
            opcode,
            fields,
            resource: registers.tuple(resource),
            sampler: registers.scalars[sampler.clone()].try_into().unwrap_or_default(),
            exec: registers.exec(),
            address: &registers.rows[address.index()..VGPRS],
            data: &registers.rows[data.index()..VGPRS],
            border_table: machine.state.shader.border_table,
        };
        let Texturing { unit, results } = &mut *machine.port.texturing;
        let used = unit.execute(machine.port.memory, &request, results)?;
        if dst.index() + used.result_dwords > VGPRS {
            return Err(Fault::invalid("the result runs past the last VGPR"));
        }
        registers.merge_all(dst, &results[..used.result_dwords]);
        if machine.port.is_strict() {
            check_image_operands(machine, address, used.address_dwords)?;
        }
        Ok(())
    });
}
