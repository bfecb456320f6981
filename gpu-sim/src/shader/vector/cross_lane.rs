//! Instructions that move values between lanes, or between the register files.

use amdgpu::isa::{Dpp, Dpp8, DppControl, Fields, Inst, Opcode, OperandType, Select, Unused};

use super::modifiers::{extract, has_bit, insert};
use crate::lanes::{LANES, Lanes, fill, has_lane, mask_of, mask_where};
use crate::shader::registers::{Registers, Row, Scalar, Slot, Value, join, lane_fill};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

const ROW: usize = 16;

/// Whether the instruction was one of this file's.
pub fn translate(steps: &mut Steps, inst: &Inst) -> Result<bool> {
    let (dst, src) = (inst.defs[0], inst.srcs[0]);
    let selected = inst.srcs[1];
    let selected = (!selected.is_vgpr()).then(|| Scalar::of(selected));
    let last_lane = steps.target.wave_size - 1;
    let lane = move |selected: Scalar, registers: &Registers| {
        (selected.read(registers) & last_lane) as usize
    };
    match (inst.opcode, src.is_vgpr(), selected) {
        (Opcode::v_readfirstlane_b32, true, _) => {
            let (dst, src) = (Slot::of(dst), Row::of(src));
            steps.update(move |r| r[dst] = r[src][r.exec().trailing_zeros() as usize % LANES]);
        }
        (Opcode::v_readlane_b32, true, Some(selected)) => {
            let (dst, src) = (Slot::of(dst), Row::of(src));
            steps.update(move |registers| {
                registers[dst] = registers[src][lane(selected, registers)]
            });
        }
        (Opcode::v_writelane_b32, false, Some(selected)) => {
            let (dst, src) = (Row::of(dst), Scalar::of(src));
            steps.update(move |registers| {
                let lane = lane(selected, registers);
                registers[dst][lane] = src.read(registers);
            });
        }
        (Opcode::v_swap_b32, true, _) => {
            let (a, b, saved) = (Row::of(dst), Row::of(src), steps.temporaries(1));
            for (to, from) in [(saved, a), (a, b), (b, saved)] {
                steps.copy(to, from.into());
            }
        }
        (Opcode::v_swap_b16, true, _) => swap_halves(steps, inst),
        (Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32, true, Some(_))
            if !inst.srcs[2].is_vgpr() =>
        {
            permute_rows(steps, inst, |places, lane| places >> (4 * (lane % ROW)));
        }
        (Opcode::v_permlane16_var_b32 | Opcode::v_permlanex16_var_b32, true, None) => {
            permute_rows(steps, inst, |place, _| place);
        }
        (Opcode::v_permlane64_b32, true, _) if steps.target.wave_size == 32 => {}
        (Opcode::v_permlane64_b32, true, _) => {
            let (dst, src) = (Row::of(dst), Row::of(src));
            steps.update(move |registers| {
                let values = fill(|lane| registers[src][lane ^ (LANES / 2)]);
                registers.merge(dst, &values, registers.exec());
            });
        }
        (Opcode::v_readfirstlane_b32 | Opcode::v_readlane_b32 | Opcode::v_writelane_b32, ..)
        | (Opcode::v_swap_b32 | Opcode::v_swap_b16 | Opcode::v_permlane64_b32, ..)
        | (Opcode::v_permlane16_var_b32 | Opcode::v_permlanex16_var_b32, ..)
        | (Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32, ..) => {
            return Err(Fault::invalid("an operand in the wrong register file"));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn swap_halves(steps: &mut Steps, inst: &Inst) {
    let op_sel = if let Fields::Halves(op_sel) = inst.fields { op_sel } else { 0 };
    let half = |bit| if has_bit(op_sel, bit) { Select::Word1 } else { Select::Word0 };
    let places = [(Row::of(inst.defs[0]), half(3)), (Row::of(inst.srcs[0]), half(0))];
    let [first, second] = places.map(|(row, half)| extract(steps, row.into(), half, false));
    for ((row, half), value) in places.into_iter().zip([second, first]) {
        insert(steps, row, value, half, Unused::Preserve);
    }
}

/// Each lane reads from its lane in `sources`, and gets zero if that is not in `exec`.
#[inline(always)]
pub fn permute(values: &Lanes, sources: &Lanes, exec: u64) -> Lanes {
    let readable: Lanes = fill(|lane| values[lane] & lane_fill(exec, lane));
    fill(|lane| readable[sources[lane] as usize % LANES])
}

/// `v_permlane16_b32` picks within each row, and `v_permlanex16_b32` from its neighbour. From the
/// second and third sources and a lane's number, `pick` gives its place in its low four bits.
fn permute_rows(steps: &mut Steps, inst: &Inst, pick: fn(u64, usize) -> u64) {
    let (dst, src) = (Row::of(inst.defs[0]), Row::of(inst.srcs[0]));
    let [low, high] = [1, 2].map(|slot| Value::halves(inst.srcs[slot], OperandType::I32)[0]);
    let crosses = matches!(inst.opcode, Opcode::v_permlanex16_b32 | Opcode::v_permlanex16_var_b32);
    let across = if crosses { ROW } else { 0 };
    let op_sel = if let Fields::Vop3(fields) = inst.fields { fields.op_sel } else { 0 };
    let (fetch_inactive, bound_ctrl) = (op_sel & 1 != 0, op_sel & 2 != 0);
    steps.update(move |registers| {
        let exec = registers.exec();
        let places = |lane| join(low.lane(registers, lane), high.lane(registers, lane));
        let place = |lane: usize| pick(places(lane), lane) as usize % ROW;
        let sources: Lanes = fill(|lane| ((lane - lane % ROW) ^ across | place(lane)) as u32);
        let readable = if fetch_inactive { u64::MAX } else { exec };
        let sourced = mask_of(|lane| bound_ctrl || has_lane(readable, sources[lane] as usize));
        let values = permute(&registers[src], &sources, readable);
        registers.merge(dst, &values, exec & sourced);
    });
}

pub fn dpp8(steps: &mut Steps, value: Value, fields: Dpp8) -> Value {
    let (src, shuffled) = (steps.row(value), steps.temporaries(1));
    let sources: Lanes = fill(|lane| lane as u32 & !7 | u32::from(fields.lanes[lane % 8]));
    steps.update(move |registers| {
        let readable = if fields.fetch_inactive { u64::MAX } else { registers.exec() };
        registers[shuffled] = permute(&registers[src], &sources, readable);
    });
    shuffled.into()
}

/// A shared VGPR has 32 lanes, so what one half of a wave64 has written the other sees. The upper
/// half runs later.
pub fn share_halves(steps: &mut Steps, inst: &Inst, first_shared: u8) {
    const HALF: usize = LANES / 2;
    let enabled = if let Fields::Dpp(fields) = inst.fields { enabled_by(fields) } else { u64::MAX };
    let (dst, dwords) = (Row::of(inst.defs[0]), inst.defs[0].registers().len());
    let rows = (0..dwords).map(|dword| dst.plus(dword));
    for row in rows.filter(|row| inst.defs[0].is_vgpr() && row.0 >= first_shared.into()) {
        steps.update(move |registers| {
            let (exec, values) = (registers.exec() & enabled, &mut registers[row]);
            for lane in 0..HALF {
                let value = values[if has_lane(exec, lane + HALF) { lane + HALF } else { lane }];
                (values[lane], values[lane + HALF]) = (value, value);
            }
        });
    }
}

/// The lanes that the row and bank masks let write.
fn enabled_by(fields: Dpp) -> u64 {
    mask_of(|lane| {
        has_lane(fields.row_mask.into(), lane / ROW)
            && has_lane(fields.bank_mask.into(), lane % ROW / 4)
    })
}

fn dpp_source(control: DppControl, lane: usize) -> Option<usize> {
    let (row, place) = (lane - lane % ROW, lane % ROW);
    match control {
        DppControl::QuadPerm(lanes) => Some(lane & !3 | usize::from(lanes) >> (2 * (lane % 4)) & 3),
        DppControl::RowShl(by) => Some(lane + usize::from(by)).filter(|source| *source < row + ROW),
        DppControl::RowShr(by) => place.checked_sub(by.into()).map(|place| row + place),
        DppControl::RowRor(by) => Some(row + (place + ROW - usize::from(by)) % ROW),
        DppControl::WaveShl => Some(lane + 1).filter(|source| *source < LANES),
        DppControl::WaveRol => Some((lane + 1) % LANES),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + LANES - 1) % LANES),
        DppControl::RowMirror => Some(lane ^ (ROW - 1)),
        DppControl::RowHalfMirror => Some(lane ^ (ROW / 2 - 1)),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane >= 2 * ROW).then_some(2 * ROW - 1),
        DppControl::RowShare(place) => Some(row + usize::from(place)),
        DppControl::RowXmask(mask) => Some(lane ^ usize::from(mask)),
    }
}

/// Shuffles the first source, and narrows EXEC to the lanes that DPP lets write, until [`restore_exec`].
/// A lane that is not active is no source, unless `fi` says so.
pub fn begin_dpp(steps: &mut Steps, value: Value, fields: Dpp) -> Value {
    let (src, shuffled) = (steps.row(value), steps.temporaries(1));
    let sources: Lanes = fill(|lane| dpp_source(fields.control, lane).unwrap_or(0) as u32);
    let sourced = mask_of(|lane| dpp_source(fields.control, lane).is_some());
    let enabled = enabled_by(fields);
    steps.kernel(
        #[inline(always)]
        move |registers| {
            let exec = registers.exec();
            let readable = if fields.fetch_inactive { u64::MAX } else { exec };
            let values = permute(&registers[src], &sources, readable);
            registers[shuffled] = fill(|lane| values[lane] & lane_fill(sourced, lane));
            let mut written = exec & enabled;
            if !fields.bound_ctrl {
                written &=
                    sourced & mask_where(|lane| has_lane(readable, sources[lane] as usize % LANES));
            }
            registers.set_pair(Slot::SAVED_EXEC, exec);
            registers.set_pair(Slot::EXEC, written);
        },
    );
    shuffled.into()
}

pub fn restore_exec(steps: &mut Steps) {
    steps.update(|registers| registers.set_pair(Slot::EXEC, registers.pair(Slot::SAVED_EXEC)));
}
