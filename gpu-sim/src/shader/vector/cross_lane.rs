//! Instructions that move values between lanes, or between the register files.

use amdgpu::isa::{Dpp, DppControl, Inst, Opcode};

use crate::lanes::{LANES, Lanes, fill, has_lane, lanes_of, mask_of};
use crate::shader::registers::{Registers, Row, Scalar, Slot, Value, lane_fill};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

const ROW: usize = 16;

/// Whether the instruction was one of this file's.
pub fn translate(steps: &mut Steps, inst: &Inst) -> Result<bool> {
    let (dst, src) = (inst.defs[0], inst.srcs[0]);
    let selected = inst.srcs[1];
    let selected = (!selected.is_vgpr()).then(|| Scalar::of(selected));
    let lane = |selected: Scalar, registers: &Registers| selected.read(registers) as usize % LANES;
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
        (Opcode::v_readfirstlane_b32 | Opcode::v_readlane_b32, ..)
        | (Opcode::v_writelane_b32 | Opcode::v_swap_b32, ..) => {
            return Err(Fault::invalid("an operand in the wrong register file"));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Each lane reads from its lane in `sources`, and gets zero if that is not in `exec`.
#[inline(always)]
pub fn permute(values: &Lanes, sources: &Lanes, exec: u64) -> Lanes {
    let readable: Lanes = fill(|lane| values[lane] & lane_fill(exec, lane));
    fill(|lane| readable[sources[lane] as usize % LANES])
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
/// A lane that is not active is no source.
pub fn begin_dpp(steps: &mut Steps, value: Value, fields: Dpp) -> Value {
    let (src, shuffled) = (steps.row(value), steps.temporaries(1));
    let sources: Lanes = fill(|lane| dpp_source(fields.control, lane).unwrap_or(0) as u32);
    let sourced = mask_of(|lane| dpp_source(fields.control, lane).is_some());
    let enabled = mask_of(|lane| {
        has_lane(fields.row_mask.into(), lane / ROW)
            && has_lane(fields.bank_mask.into(), lane % ROW / 4)
    });
    steps.kernel(
        #[inline(always)]
        move |registers| {
            let exec = registers.exec();
            let values = permute(&registers[src], &sources, exec);
            registers[shuffled] = fill(|lane| values[lane] & lane_fill(sourced, lane));
            let mut written = exec & enabled;
            if !fields.bound_ctrl {
                written &= sourced;
                for lane in lanes_of(if exec == u64::MAX { 0 } else { written }) {
                    written ^= u64::from(!has_lane(exec, sources[lane] as usize)) << lane;
                }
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
