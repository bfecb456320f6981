//! What encodings do to sources and results: selecting a part, `abs`, `neg`, scaling and clamping.

use amdgpu::Target;
use amdgpu::isa::{Fields, Inst, Opcode, OpcodeFlags, OperandType, OutputModifier, Select, Unused};

use super::operation::Operation;
use super::{half, plain, single};
use crate::shader::mode::Mode;
use crate::shader::registers::{Row, Slot, Value};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

/// What the encodings can ask for, in one form. Masks have a bit for each source.
#[derive(Default)]
pub(super) struct Modifiers {
    selects: [Select; 3],
    sext: u8,
    abs: u8,
    neg: u8,
    omod: OutputModifier,
    clamp: bool,
    dst_select: Select,
    dst_unused: Unused,
}

impl Modifiers {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        let halves = |op_sel| Self::of_halves(inst.opcode, op_sel, target);
        let mut modifiers = match inst.fields.unshuffled() {
            Fields::Vop3(fields) => Self {
                abs: fields.abs,
                neg: fields.neg,
                omod: fields.omod,
                clamp: fields.clamp,
                ..halves(fields.op_sel)
            },
            Fields::Halves(op_sel) => halves(op_sel),
            Fields::Dpp8(fields) => halves(fields.op_sel),
            Fields::Sdwa(fields) => Self {
                selects: [fields.src_sel[0], fields.src_sel[1], Select::Dword],
                sext: fields.sext,
                abs: fields.abs,
                neg: fields.neg,
                omod: fields.omod,
                clamp: fields.clamp,
                dst_select: fields.dst_sel,
                dst_unused: fields.dst_unused,
            },
            Fields::Dpp(fields) => {
                Self { abs: fields.abs, neg: fields.neg, ..halves(fields.op_sel) }
            }
            _ => Self::default(),
        };
        if inst.opcode.keeps_other_half(target) && modifiers.dst_select == Select::Dword {
            (modifiers.dst_select, modifiers.dst_unused) = (Select::Word0, Unused::Preserve);
        }
        modifiers
    }

    fn of_halves(opcode: Opcode, mut op_sel: u8, target: &Target) -> Self {
        let info = opcode.info();
        if target.has_true16 && opcode.has(OpcodeFlags::ACCUMULATES) {
            op_sel |= op_sel >> 1 & 0b100;
        }
        let aligns = matches!(opcode, Opcode::v_alignbit_b32 | Opcode::v_alignbyte_b32);
        let select = |bit: usize, ty: Option<&OperandType>| {
            let is_half =
                ty.is_some_and(|ty| ty.bits() == 16) || target.has_true16 && aligns && bit == 2;
            if has_bit(op_sel, bit) && is_half { Select::Word1 } else { Select::Dword }
        };
        Self {
            selects: std::array::from_fn(|slot| select(slot, info.srcs.get(slot))),
            dst_select: select(3, info.defs.first()),
            dst_unused: Unused::Preserve,
            ..Self::default()
        }
    }

    fn apply(&self, steps: &mut Steps, slot: usize, ty: OperandType, source: &mut [Value; 2]) {
        source[0] = extract(steps, source[0], self.selects[slot], has_bit(self.sext, slot));
        let signed = &mut source[usize::from(ty == OperandType::F64)];
        *signed = with_sign(steps, *signed, ty, has_bit(self.abs, slot), has_bit(self.neg, slot));
    }
}

pub(super) fn has_bit(mask: u8, bit: usize) -> bool {
    mask >> bit & 1 != 0
}

/// The lowest bit of a part of a dword, and its size.
fn part(select: Select) -> (u32, u32) {
    match select {
        Select::Dword => (0, 32),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
        byte => (8 * byte as u32, 8),
    }
}

pub(super) fn extract(steps: &mut Steps, value: Value, select: Select, signed: bool) -> Value {
    let (shift, bits) = part(select);
    let (above, others) = (32 - shift - bits, 32 - bits);
    match select {
        Select::Dword => value,
        _ if signed => steps.derive(value, move |value: i32| value << above >> others),
        _ => steps.derive(value, move |value: u32| value << above >> others),
    }
}

/// Writes the low bits of `value` to a part of `dst`.
pub(super) fn insert(steps: &mut Steps, dst: Row, value: Value, select: Select, unused: Unused) {
    let (shift, bits) = part(select);
    let (above, others) = (32 - shift - bits, 32 - bits);
    if unused == Unused::SignExtend {
        return steps.unary(dst, value, move |value: i32| value << others >> others << shift);
    }
    let kept = if unused == Unused::Preserve { !(u32::MAX << others >> above) } else { 0 };
    steps.binary(dst, [value, dst.into()], move |new: u32, old: u32| {
        new << others >> above | old & kept
    });
}

/// `abs` and `neg`, on the dword that has the sign.
pub(super) fn with_sign(
    steps: &mut Steps,
    value: Value,
    ty: OperandType,
    abs: bool,
    neg: bool,
) -> Value {
    let sign: u32 = if ty.bits() == 16 { 1 << 15 } else { 1 << 31 };
    let (and, xor) = (if abs { !sign } else { u32::MAX }, if neg { sign } else { 0 });
    match value {
        _ if !abs && !neg => value,
        Value::Scalar(scalar) => Value::Scalar(scalar.masked(and, xor)),
        Value::Row(_) => steps.derive(value, move |value: u32| value & and ^ xor),
    }
}

/// Applies the output modifier and `clamp` to a float result, in place.
pub(super) fn scale_and_clamp(
    steps: &mut Steps,
    dst: Row,
    ty: OperandType,
    omod: OutputModifier,
    clamp: bool,
) {
    let (mode, precision) = (steps.mode, steps.mode.precision(ty));
    let ignored = precision.denormal_results || mode.has(Mode::IEEE);
    let scale = [None, Some(1), Some(2), Some(-1)][omod as usize].filter(|_| !ignored);
    if scale.is_none() && !clamp {
        return;
    }
    let nan_stays = !mode.has(Mode::DX10_CLAMP);
    if ty == OperandType::F32 {
        return single::scale_and_clamp(steps, dst, scale, clamp.then_some(nan_stays));
    }
    if ty == OperandType::F16 && scale.is_none() {
        return half::clamp(steps, dst, precision, nan_stays);
    }
    let factor = scale.map(|scale| 2_f64.powi(scale));
    let source =
        [dst.into(), if ty == OperandType::F64 { dst.plus(1).into() } else { Value::ZERO }];
    let function = move |[bits, ..]: [u64; 3]| {
        let value = precision.read(bits);
        // An output modifier loses the sign of zero.
        let value = factor.map_or(value, |factor| value * factor + 0.0);
        let stays = !clamp || value.is_nan() && nan_stays;
        let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
        (precision.round(if stays { value } else { clamped }), false)
    };
    steps.lane_by_lane(
        (dst, ty.dwords() as usize),
        Slot::DISCARDED,
        [source; 3],
        Box::new(function),
    );
}

pub(super) fn with_modifiers(
    steps: &mut Steps,
    mut operation: Operation,
    modifiers: &Modifiers,
) -> Result<()> {
    for (slot, &ty) in operation.opcode.info().srcs.iter().enumerate() {
        if ty == OperandType::PkF16 && has_bit(modifiers.abs | modifiers.neg, slot) {
            return Err(Fault::unsupported("abs or neg on a pair of halves"));
        }
        modifiers.apply(steps, slot, ty, &mut operation.sources[slot]);
    }
    let (dst, ty) = (operation.dst, operation.result_type());
    let partial = modifiers.dst_select != Select::Dword;
    if partial {
        operation.dst = steps.temporaries(1);
    }
    operation.saturates = modifiers.clamp && !ty.is_float();
    plain::translate(steps, &operation)?;
    if ty.is_float() {
        scale_and_clamp(steps, operation.dst, ty, modifiers.omod, modifiers.clamp);
    } else if operation.opcode == Opcode::v_cvt_pkrtz_f16_f32 && modifiers.clamp {
        return Err(Fault::unsupported("clamp on a packing conversion"));
    }
    if partial {
        insert(steps, dst, operation.dst.into(), modifiers.dst_select, modifiers.dst_unused);
    }
    Ok(())
}
