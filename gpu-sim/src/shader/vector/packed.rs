//! VOP3P: an operation on each half of a dword, one on floats of mixed widths, or a dot product.

use amdgpu::Target;
use amdgpu::isa::{
    Fields, Inst, Opcode, OpcodeFlags, Operand, OperandType, OutputModifier, Select, Unused, Vop3p,
};

use super::modifiers::{extract, has_bit, insert, scale_and_clamp, with_sign};
use super::operation::Operation;
use super::{half, plain};
use crate::float::Precision;
use crate::shader::registers::{Row, Slot, Value};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

/// The opcode that does to one half what a packed one does to both.
fn for_one_half(opcode: Opcode) -> Option<Opcode> {
    use Opcode::*;
    Some(match opcode {
        v_pk_add_f16 => v_add_f16,
        v_pk_mul_f16 => v_mul_f16,
        v_pk_fma_f16 => v_fma_f16,
        v_pk_min_f16 => v_min_f16,
        v_pk_max_f16 => v_max_f16,
        v_pk_minimum_f16 => v_minimum_f16,
        v_pk_maximum_f16 => v_maximum_f16,
        v_pk_add_u16 => v_add_u16,
        v_pk_add_i16 => v_add_i16,
        v_pk_sub_u16 => v_sub_u16,
        v_pk_sub_i16 => v_sub_i16,
        v_pk_mul_lo_u16 => v_mul_lo_u16,
        v_pk_mad_u16 => v_mad_u16,
        v_pk_mad_i16 => v_mad_i16,
        v_pk_min_u16 => v_min_u16,
        v_pk_min_i16 => v_min_i16,
        v_pk_max_u16 => v_max_u16,
        v_pk_max_i16 => v_max_i16,
        v_pk_lshlrev_b16 => v_lshlrev_b16,
        v_pk_lshrrev_b16 => v_lshrrev_b16,
        v_pk_ashrrev_i16 => v_ashrrev_i16,
        _ => return None,
    })
}

/// For gfx10's accumulating VOP2 opcodes, the VOP3P instruction that does the same.
pub(super) fn long_form(inst: &Inst, target: &Target) -> Option<(Opcode, Vop3p)> {
    let opcode = match inst.opcode {
        Opcode::v_pk_fmac_f16 => Opcode::v_pk_fma_f16,
        Opcode::v_dot2c_f32_f16 => Opcode::v_dot2_f32_f16,
        Opcode::v_dot4c_i32_i8 => Opcode::v_dot4_i32_i8,
        _ => return None,
    };
    let modified = matches!(inst.fields, Fields::Dpp(fields) if fields.abs | fields.neg != 0);
    let repeats_constant = target.has_true16
        && opcode == Opcode::v_pk_fma_f16
        && matches!(inst.srcs[0], Operand::Inline(_));
    let op_sel_hi = 0b110 | u8::from(!repeats_constant);
    (!modified).then_some((opcode, Vop3p { op_sel_hi, ..Vop3p::default() }))
}

fn half_of(steps: &mut Steps, value: Value, upper: bool) -> Value {
    if upper { extract(steps, value, Select::Word1, false) } else { value }
}

pub(super) fn translate(steps: &mut Steps, packed: &Operation, fields: Vop3p) -> Result<()> {
    if packed.opcode.has(OpcodeFlags::MIX) {
        return mixed(steps, packed, fields);
    }
    if packed.opcode.has(OpcodeFlags::CHOOSES_SIGNS) {
        mixed_sign_dot_product(steps, packed, fields);
        return Ok(());
    }
    if packed.opcode.has(OpcodeFlags::NEEDS_DOT) {
        return dot_product(steps, packed, fields);
    }
    let opcode = for_one_half(packed.opcode).ok_or_else(|| Fault::unsupported(packed.opcode))?;
    let halves = steps.temporaries(2);
    let modifiers = [(fields.op_sel, fields.neg_lo), (fields.op_sel_hi, fields.neg_hi)];
    for (half, (op_sel, neg)) in modifiers.into_iter().enumerate() {
        let mut operation = Operation { opcode, dst: halves.plus(half), ..*packed };
        let ty = operation.result_type();
        for (slot, [source, _]) in operation.sources.iter_mut().enumerate() {
            let selected = half_of(steps, *source, has_bit(op_sel, slot));
            *source = with_sign(steps, selected, ty, false, has_bit(neg, slot));
        }
        operation.saturates = fields.clamp && !ty.is_float();
        plain::translate(steps, &operation)?;
        if ty.is_float() {
            scale_and_clamp(steps, operation.dst, ty, OutputModifier::None, fields.clamp);
        }
    }
    pack(steps, packed.dst, [halves.into(), halves.plus(1).into()]);
    Ok(())
}

/// The single as a half, in a temporary.
fn narrowed(steps: &mut Steps, value: Value, from: Precision, to: Precision) -> Value {
    let row = steps.temporaries(1);
    if half::narrow(steps, row, value, to).is_some() {
        return row.into();
    }
    let function = move |[bits, ..]: [u64; 3]| (to.round(from.read(bits)), false);
    steps.lane_by_lane((row, 1), Slot::DISCARDED, [[value, Value::ZERO]; 3], Box::new(function));
    row.into()
}

/// `v_fma_mix_*` follow the mode, but `v_mad_mix_*` flush halves as well as singles.
fn mixed(steps: &mut Steps, operation: &Operation, fields: Vop3p) -> Result<()> {
    let fused = operation.opcode.has(OpcodeFlags::NEEDS_FMA_MIX);
    let precisions = [OperandType::F16, OperandType::F32].map(|ty| steps.mode.precision(ty));
    let [half, single] = if fused { precisions } else { precisions.map(Precision::flushing) };
    let mut sources: [Value; 3] = operation.low();
    for (slot, source) in sources.iter_mut().enumerate() {
        if has_bit(fields.op_sel_hi, slot) {
            let selected = half_of(steps, *source, has_bit(fields.op_sel, slot));
            let row = steps.temporaries(1);
            half::widen(steps, row, selected, half);
            *source = row.into();
        }
        let (abs, neg) = (has_bit(fields.neg_hi, slot), has_bit(fields.neg_lo, slot));
        *source = with_sign(steps, *source, OperandType::F32, abs, neg);
    }
    let narrow = operation.result_type() == OperandType::F16;
    let sum = if narrow { steps.temporaries(1) } else { operation.dst };
    let opcode = if fused { Opcode::v_fma_f32 } else { Opcode::v_mad_f32 };
    plain::translate(steps, &Operation::new(opcode, sum, &sources))?;
    scale_and_clamp(steps, sum, OperandType::F32, OutputModifier::None, fields.clamp);
    if narrow {
        let upper = matches!(operation.opcode, Opcode::v_mad_mixhi_f16 | Opcode::v_fma_mixhi_f16);
        let result = narrowed(steps, sum.into(), single, half);
        let select = if upper { Select::Word1 } else { Select::Word0 };
        insert(steps, operation.dst, result, select, Unused::Preserve);
    }
    Ok(())
}

fn dot_product(steps: &mut Steps, packed: &Operation, fields: Vop3p) -> Result<()> {
    let mut operation = Operation { saturates: fields.clamp, ..*packed };
    let ty = packed.source_type(0);
    if ty != OperandType::I32 {
        for (slot, [source, _]) in operation.sources.iter_mut().enumerate().take(2) {
            let halves = [(fields.op_sel, fields.neg_lo), (fields.op_sel_hi, fields.neg_hi)];
            let halves = halves.map(|(op_sel, neg)| {
                let selected = half_of(steps, *source, has_bit(op_sel, slot));
                with_sign(steps, selected, OperandType::F16, false, has_bit(neg, slot))
            });
            let row = steps.temporaries(1);
            pack(steps, row, halves);
            *source = row.into();
        }
    }
    if ty != OperandType::PkF16 {
        return plain::translate(steps, &operation);
    }
    let addend = &mut operation.sources[2][0];
    *addend = with_sign(steps, *addend, OperandType::F32, false, has_bit(fields.neg_lo, 2));
    // It flushes singles in any mode.
    let (half, single) =
        (steps.mode.precision(ty), steps.mode.precision(OperandType::F32).flushing());
    let function = move |[a, b, c]: [u64; 3]| {
        let product = |shift: u32| half.read(a >> shift) * half.read(b >> shift);
        (single.round(single.add(product(0) + product(16), single.read(c))), false)
    };
    operation.lane_by_lane(steps, Box::new(function));
    scale_and_clamp(steps, operation.dst, OperandType::F32, OutputModifier::None, fields.clamp);
    Ok(())
}

fn mixed_sign_dot_product(steps: &mut Steps, operation: &Operation, fields: Vop3p) {
    let bits = if operation.opcode == Opcode::v_dot4_i32_iu8 { 8 } else { 4 };
    let signs = [0, 1].map(|slot| i32::from(has_bit(fields.neg_lo, slot)) << (bits - 1));
    let add = if fields.clamp { i32::saturating_add } else { i32::wrapping_add };
    let function = move |sources: [u64; 3]| {
        let part = |slot: usize, shift: usize| {
            ((sources[slot] >> shift) as i32 & ((1 << bits) - 1) ^ signs[slot]) - signs[slot]
        };
        let products = (0..32).step_by(bits).map(|shift| part(0, shift) * part(1, shift));
        (u64::from(add(products.sum(), sources[2] as i32) as u32), false)
    };
    operation.lane_by_lane(steps, Box::new(function));
}

fn pack(steps: &mut Steps, dst: Row, halves: [Value; 2]) {
    steps.binary(dst, halves, |low: u16, high: u32| u32::from(low) | high << 16);
}
