//! The export instruction.

use amdgpu::isa::{Export, Inst};

use super::declared::Stage;
use super::registers::Row;
use super::steps::Steps;
use crate::Fault;
use crate::lanes::vectorized;

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Export) {
    let rows = inst.srcs.map(|src| src.is_vgpr().then(|| Row::of(src)));
    let stage = if fields.is_for_pixels() { Stage::Pixel } else { Stage::Vertex };
    let has_valid_mask = fields.gives_valid_mask(steps.target);
    steps.push(move |machine| {
        let actual = machine.state.shader.stage;
        if actual != stage {
            return Err(Fault::invalid(format_args!("a {stage:?} export from a {actual:?} wave")));
        }
        let (registers, exports) = (&*machine.registers, &mut machine.state.exports);
        if has_valid_mask {
            exports.valid_mask = Some(registers.exec());
        }
        if fields.enable != 0 {
            let exports = if fields.row { exports.row_mut(registers.m0())? } else { exports };
            let sources = rows.map(|row| row.map(|row| &registers[row]));
            vectorized(
                #[inline(always)]
                || exports.record(fields, sources, registers.exec()),
            );
        }
        Ok(())
    });
}
