//! Interpolation of a pixel shader's inputs, from parameters in LDS.
//!
//! The low half of M0 is their byte offset. In the high half, bit `q - 1` says that quad `q` starts
//! another primitive. For each attribute, and within it for each primitive, there are four channels
//! of P0, P10 and P20, and a lane's value is `P0 + i * P10 + j * P20`.
//!
//! From gfx11 `lds_param_load` puts the three in the first lanes of each quad, where the
//! interpolating instructions read them.

use amdgpu::isa::{
    Inst, Interp, LdsDirect, Opcode, OperandType, OutputModifier, Select, Unused, Vinterp,
};

use super::cross_lane::restore_exec;
use super::modifiers::{extract, has_bit, insert, scale_and_clamp, with_sign};
use super::operation::Operation;
use super::plain;
use crate::lanes::{LANES, Lanes, QUADS, fill, occupied_quads};
use crate::shader::mode::Mode;
use crate::shader::port::lds;
use crate::shader::registers::{Row, Slot, Value};
use crate::shader::steps::{Captured, Steps};
use crate::{Fault, Result};

const P0: usize = 0;
const P10: usize = 1;
const P20: usize = 2;
const CHANNEL_DWORDS: usize = 3;
const PRIMITIVE_DWORDS: usize = 4 * CHANNEL_DWORDS;

/// A channel's parameters, for each primitive in turn.
struct Parameters<'a> {
    lds: &'a [u32],
    new_primitives: u32,
}

impl Parameters<'_> {
    #[inline(always)]
    fn lanes(&self, parameter: usize) -> Lanes {
        if self.new_primitives == 0 {
            return [self.lds[parameter]; LANES];
        }
        let mut lanes = [0; LANES];
        let mut place = parameter;
        for (quad, lanes) in lanes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            *lanes = [self.lds[place]; 4];
            place += (self.new_primitives as usize >> quad & 1) * PRIMITIVE_DWORDS;
        }
        lanes
    }
}

/// Sets `dst` to `value(parameters, source, dst)`.
fn step(
    steps: &mut Steps,
    fields: Interp,
    [dst, src]: [Row; 2],
    value: impl Fn(&Parameters, &Lanes, &Lanes) -> Lanes + Captured,
) {
    let strict = steps.strict;
    steps.push_vectorized(
        #[inline(always)]
        move |machine| {
            let registers = &mut *machine.registers;
            let m0 = registers.m0();
            let new_primitives = m0 >> 16 & ((1 << (QUADS - 1)) - 1);
            let primitives = new_primitives.count_ones() as usize + 1;
            let first = (m0 & 0xffff) as usize / 4
                + usize::from(fields.attribute) * primitives * PRIMITIVE_DWORDS
                + usize::from(fields.channel) * CHANNEL_DWORDS;
            let end = first + (primitives - 1) * PRIMITIVE_DWORDS + CHANNEL_DWORDS;
            let parameters = match machine.lds.get(first..end) {
                Some(lds) => Parameters { lds, new_primitives },
                None if strict => return Err(lds::overrun(4 * end as u64, machine.lds)),
                None => Parameters { lds: &[0; CHANNEL_DWORDS], new_primitives: 0 },
            };
            let results = value(&parameters, &registers[src], &registers[dst]);
            registers.merge(dst, &results, registers.exec());
            Ok(())
        },
    );
}

#[inline(always)]
fn multiply_add(a: &Lanes, b: &Lanes, c: &Lanes) -> Lanes {
    let float = f32::from_bits;
    fill(|lane| float(a[lane]).mul_add(float(b[lane]), float(c[lane])).to_bits())
}

fn fetch(steps: &mut Steps, fields: Interp, dst: Row, parameter: usize) {
    step(
        steps,
        fields,
        [dst; 2],
        #[inline(always)]
        move |parameters, _, _| parameters.lanes(parameter),
    );
}

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Interp) -> Result<()> {
    let rows = [Row::of(inst.defs[0]), Row::of(inst.srcs[0])];
    match inst.opcode {
        Opcode::v_interp_p1_f32 => step(
            steps,
            fields,
            rows,
            #[inline(always)]
            |parameters, i, _| multiply_add(&parameters.lanes(P10), i, &parameters.lanes(P0)),
        ),
        Opcode::v_interp_p2_f32 => step(
            steps,
            fields,
            rows,
            #[inline(always)]
            |parameters, j, sum| multiply_add(&parameters.lanes(P20), j, sum),
        ),
        Opcode::v_interp_mov_f32 => {
            fetch(steps, fields, rows[0], [P10, P20, P0][usize::from(fields.parameter)]);
        }
        _ => return halves(steps, inst, fields),
    }
    Ok(())
}

fn half(is_upper: bool) -> Select {
    if is_upper { Select::Word1 } else { Select::Word0 }
}

/// One half of a dword, as a single.
fn widen(steps: &mut Steps, dword: Value, is_upper: bool) -> Result<Value> {
    let (selected, wide) = (extract(steps, dword, half(is_upper), false), steps.temporaries(1));
    plain::translate(steps, &Operation::new(Opcode::v_cvt_f32_f16, wide, &[selected]))?;
    Ok(wide.into())
}

/// The 16-bit opcodes, for which each parameter's dword holds two halves. The first step of the
/// two gives a single.
fn halves(steps: &mut Steps, inst: &Inst, fields: Interp) -> Result<()> {
    let dst = Row::of(inst.defs[0]);
    let [coordinate, other] =
        [0, 1].map(|slot| Value::halves(inst.srcs[slot], OperandType::F32)[0]);
    let parameter = |steps: &mut Steps, parameter| {
        let row = steps.temporaries(1);
        fetch(steps, fields, row, parameter);
        widen(steps, row.into(), fields.high)
    };
    let (slope, start) = match inst.opcode {
        Opcode::v_interp_p1ll_f16 => (parameter(steps, P10)?, parameter(steps, P0)?),
        Opcode::v_interp_p1lv_f16 => (parameter(steps, P10)?, widen(steps, other, fields.high)?),
        _ => (parameter(steps, P20)?, other),
    };
    let narrow = inst.opcode.info().defs[0] == OperandType::F16;
    let sum = if narrow { steps.temporaries(1) } else { dst };
    plain::translate(steps, &Operation::new(Opcode::v_fma_f32, sum, &[slope, coordinate, start]))?;
    if narrow {
        plain::translate(steps, &Operation::new(Opcode::v_cvt_f16_f32, sum, &[sum.into()]))?;
        let unused =
            if inst.opcode.keeps_other_half(steps.target) { Unused::Preserve } else { Unused::Pad };
        insert(steps, dst, sum.into(), half(fields.high_result), unused);
    }
    Ok(())
}

/// It writes all of each quad that has an active lane.
pub fn load_parameters(steps: &mut Steps, inst: &Inst, fields: LdsDirect) -> Result<()> {
    if inst.opcode != Opcode::lds_param_load {
        return Err(Fault::unsupported(inst.opcode));
    }
    steps.update(|registers| {
        registers.set_pair(Slot::SAVED_EXEC, registers.exec());
        registers.set_pair(Slot::EXEC, occupied_quads(registers.exec()) * 0xf);
    });
    let LdsDirect { attribute, channel, .. } = fields;
    step(
        steps,
        Interp { attribute, channel, ..Interp::default() },
        [Row::of(inst.defs[0]); 2],
        #[inline(always)]
        |parameters, _, _| {
            let [p0, p10, p20] = [P0, P10, P20].map(|parameter| parameters.lanes(parameter));
            fill(|lane| [p0[lane], p10[lane], p20[lane], 0][lane % 4])
        },
    );
    restore_exec(steps);
    Ok(())
}

/// What one lane of each quad holds, whether it is active or not.
fn quad_lane(steps: &mut Steps, vgpr: Row, place: usize) -> Value {
    let row = steps.temporaries(1);
    steps.kernel(
        #[inline(always)]
        move |registers| registers[row] = fill(|lane| registers[vgpr][lane & !3 | place]),
    );
    row.into()
}

/// VINTERP. The first step adds P0, and the second the first's sum.
pub fn across_quads(steps: &mut Steps, inst: &Inst, fields: Vinterp) -> Result<()> {
    use Opcode::*;
    let (info, dst, vgprs) = (inst.opcode.info(), Row::of(inst.defs[0]), inst.srcs.map(Row::of));
    let places = match inst.opcode {
        v_interp_p10_f32 | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32 => {
            [Some(P10), None, Some(P0)]
        }
        _ => [Some(P20), None, None],
    };
    let mut sources = [Value::ZERO; 3];
    for (slot, source) in sources.iter_mut().enumerate() {
        *source = places[slot].map_or(vgprs[slot].into(), |at| quad_lane(steps, vgprs[slot], at));
        if info.srcs[slot] == OperandType::F16 {
            *source = widen(steps, *source, has_bit(fields.op_sel, slot))?;
        }
        *source = with_sign(steps, *source, OperandType::F32, false, has_bit(fields.neg, slot));
    }
    let (mode, narrow) = (steps.mode, info.defs[0] == OperandType::F16);
    if let v_interp_p10_rtz_f16_f32 | v_interp_p2_rtz_f16_f32 = inst.opcode {
        steps.mode = mode.with(Mode::TOWARD_ZERO, true);
    }
    let sum = if narrow { steps.temporaries(1) } else { dst };
    plain::translate(steps, &Operation::new(v_fma_f32, sum, &sources))?;
    scale_and_clamp(steps, sum, OperandType::F32, OutputModifier::None, fields.clamp);
    if narrow {
        plain::translate(steps, &Operation::new(v_cvt_f16_f32, sum, &[sum.into()]))?;
        insert(steps, dst, sum.into(), half(has_bit(fields.op_sel, 3)), Unused::Preserve);
    }
    steps.mode = mode;
    Ok(())
}
