//! The vector ALU. This file turns an instruction's encoding into steps before and after a plain
//! [`Operation`]; the others hold the operations.

mod compare;
mod cross_lane;
mod double;
mod general_float;
mod half;
mod indexing;
mod integer;
mod interpolate;
mod matrix;
mod modifiers;
mod operation;
mod packed;
mod plain;
mod single;
mod uniform;

use amdgpu::isa::{Fields, Inst, OpcodeFlags, Operand, OperandType, Shuffle};

use super::registers::{Row, Slot, Value};
use super::steps::Steps;
use crate::Result;
use modifiers::{Modifiers, has_bit, with_modifiers};
use operation::Operation;

pub use cross_lane::{permute, restore_exec, share_halves};
pub use indexing::{indexed_operands, is_indexed};
pub use interpolate::load_parameters;
pub use uniform::{for_each_lane, translate_uniform};

pub fn translate(steps: &mut Steps, inst: &Inst) -> Result<()> {
    let (info, unshuffled) = (inst.opcode.info(), inst.fields.unshuffled());
    match inst.fields {
        Fields::Interp(fields) => return interpolate::translate(steps, inst, fields),
        Fields::Vinterp(fields) => return interpolate::across_quads(steps, inst, fields),
        Fields::Vop3p(fields) if inst.opcode.has(OpcodeFlags::MATRIX) => {
            return matrix::translate(steps, inst, fields);
        }
        _ if let Some(parts) = inst.dual_parts() => return both(steps, parts),
        _ if info.defs.is_empty() => return Ok(()),
        _ if cross_lane::translate(steps, inst)? => return Ok(()),
        _ => {}
    }
    let ty = |slot: usize| match unshuffled {
        Fields::Vop3p(mix)
            if info.flags.contains(OpcodeFlags::MIX) && has_bit(mix.op_sel_hi, slot) =>
        {
            OperandType::F16
        }
        _ => *info.srcs.get(slot).unwrap_or(&OperandType::I32),
    };
    let mask_def = info.defs.iter().position(|ty| *ty == OperandType::Mask);
    let mut operation = Operation {
        opcode: inst.opcode,
        sources: std::array::from_fn(|slot| Value::source(inst, slot, ty(slot))),
        dst: Row::of(inst.defs[0]),
        mask_dst: mask_def.map_or(Slot::DISCARDED, |slot| Slot::of(inst.defs[slot])),
        saturates: false,
    };
    let mask_dst = operation.mask_dst;
    let narrows_mask = steps.target.wave_size == 32 && mask_def.is_some();
    let shuffle = inst.fields.shuffle();
    let narrows_exec = matches!(shuffle, Some(Shuffle::Rows { .. }));
    let restores_result = narrows_exec && mask_dst == Slot::EXEC;
    if narrows_mask || restores_result {
        operation.mask_dst = Slot::WIDE_MASK;
    }
    let indexed = indexing::is_indexed(inst, steps.mode);
    if indexed {
        indexing::gather(steps, inst, &mut operation)?;
    }
    let first = &mut operation.sources[0][0];
    match shuffle.map(Shuffle::short) {
        Some(Fields::Dpp(fields)) => *first = cross_lane::begin_dpp(steps, *first, fields),
        Some(Fields::Dpp8(fields)) => *first = cross_lane::dpp8(steps, *first, fields),
        _ => {}
    }
    match unshuffled {
        Fields::Vop3p(fields) => packed::translate(steps, &operation, fields)?,
        _ if let Some((opcode, fields)) = packed::long_form(inst, steps.target) => {
            packed::translate(steps, &Operation { opcode, ..operation }, fields)?
        }
        _ => with_modifiers(steps, operation, &Modifiers::of(inst, steps.target))?,
    }
    if narrows_exec {
        cross_lane::restore_exec(steps);
    }
    if indexed {
        indexing::scatter(steps, inst, &operation);
    }
    if narrows_mask {
        steps.update(move |registers| registers[mask_dst] = registers[Slot::WIDE_MASK]);
    }
    if inst.opcode.has(OpcodeFlags::WRITES_EXEC) || restores_result {
        let mask = operation.mask_dst;
        steps.update(move |registers| registers.set_pair(Slot::EXEC, registers.pair(mask)));
    }
    Ok(())
}

/// The two parts of VOPD, of which neither sees the other's result.
fn both(steps: &mut Steps, [x, mut y]: [Inst; 2]) -> Result<()> {
    for source in y.srcs.iter_mut().filter(|source| **source == x.defs[0]) {
        let before = steps.temporaries(1);
        steps.copy(before, Row::of(*source).into());
        *source = Operand::vgprs(before.0.into(), 1);
    }
    translate(steps, &x)?;
    translate(steps, &y)
}
