//! Reductions and scans.
//!
//! The value is copied to a wave VGPR, EXEC is widened to every lane, and the lanes that were not
//! active take the operation's identity. Each step then combines every lane with one that DPP
//! brings from twice as far as in the step before. On gfx10 DPP stays within rows of 16 lanes, so
//! `v_permlanex16_b32` and lane reads take the last two steps.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{DppControl, Ds, Fields, Form, Format, OpcodeFlags};
use nir::{Op, Type, Value};

use super::dpp::{ALL_ROWS, ODD_ROWS, UPPER_ROWS, dpp, only_in, quad};
use super::float::{float_constant, sized};
use super::integer::binary_opcodes;
use super::tuples::Dwords;
use super::wide::first_wins;
use super::{Selector, Source, dwords};
use crate::Error;
use crate::ir::{Bank, Class, Operand};

const ROW_LANES: u32 = 16;

/// `ds_swizzle_b32` reads lane `lane & 0x1f ^ 0x10` of each 32.
const SWAP_ROWS: u16 = 0x1f | 0x10 << 10;

const WITHIN_ROW: [DppControl; 4] =
    [quad([1, 0, 3, 2]), quad([2, 3, 0, 1]), DppControl::RowHalfMirror, DppControl::RowMirror];

/// A reduction under way, in the wave VGPRs.
struct Reduction {
    op: Op,
    bits: u8,
    identity: Dwords,
    total: Operand,
    /// What a step brings from other lanes.
    incoming: Operand,
}

impl Selector<'_> {
    pub(super) fn reduction(&mut self, value: Value) -> Result<Operand, Error> {
        let (kind, x) = (self.op(value), self.args(value)[0]);
        let nir::Reduction { op, cluster } = self.shader[value].data.reduction();
        let wave_size = self.program.target.wave_size;
        let cluster = u32::from(cluster).min(wave_size);
        if self.ty(x) == Type::BOOL || (kind != Op::Reduce && cluster != wave_size) {
            return Err(self.unsupported(value, "of booleans, or as a scan of clusters"));
        }
        if cluster == 1 {
            return Ok(self.operand(x));
        }

        let mut lanes = self.start_reduction(op, x);
        let saved = (!self.all_lanes_active()).then(|| self.fill_inactive_lanes(&lanes));
        if kind == Op::Reduce {
            for control in WITHIN_ROW.into_iter().take(cluster.ilog2() as usize) {
                self.step(&lanes, control, ALL_ROWS);
            }
        } else {
            if kind == Op::ExclusiveScan {
                self.bring_previous(&lanes);
                std::mem::swap(&mut lanes.total, &mut lanes.incoming);
            }
            for distance in [1, 2, 4, 8] {
                self.step(&lanes, DppControl::RowShr(distance), ALL_ROWS);
            }
        }
        if !self.program.target.has_wave_dpp {
            self.join_rows(&lanes, kind, cluster);
        } else if cluster == wave_size {
            self.step(&lanes, DppControl::RowBcast15, ODD_ROWS);
            if wave_size > 2 * ROW_LANES {
                self.step(&lanes, DppControl::RowBcast31, UPPER_ROWS);
            }
        } else if cluster > ROW_LANES {
            let fields = Fields::Ds(Ds { offset: SWAP_ROWS, gds: false });
            self.move_dwords(ds_swizzle_b32, lanes.incoming, lanes.total, fields);
            self.combine_incoming(&lanes);
        }
        if let Some(saved) = saved {
            self.restore_lanes(saved);
        }
        let in_last_lane = kind == Op::Reduce && cluster == wave_size;

        let result: Dwords = (0..lanes.total.dwords())
            .map(|index| match in_last_lane {
                true => self.read_lane(lanes.total.part(index, 1), wave_size - 1),
                false => self.program.emit(v_mov_b32, Class::V1, &[lanes.total.part(index, 1)]),
            })
            .collect();
        Ok(self.tuple(&result, if in_last_lane { Bank::Scalar } else { Bank::Vector }))
    }

    /// Integers under 32 bits are extended, and so is their identity.
    fn identity(&self, op: Op, bits: u8) -> u64 {
        let float = |number| self.constant_of(float_constant(bits, number), bits.into());
        let ones = Type::scalar(bits).mask();
        match op {
            Op::IMul => Some(1),
            Op::And | Op::UMin => Some(ones),
            Op::SMin => Some(ones >> 1),
            Op::SMax => Some(!(ones >> 1)),
            // Adding a positive zero would lose the sign of a negative one.
            Op::FAdd if self.shader.info.float_mode(bits).preserve_specials => float(-0.0),
            Op::FMul => float(1.0),
            Op::FMin => float(f64::INFINITY),
            Op::FMax => float(f64::NEG_INFINITY),
            _ => None,
        }
        .unwrap_or(0)
    }

    /// Copies a value to the wave VGPRs.
    fn start_reduction(&mut self, op: Op, x: Value) -> Reduction {
        let (bits, size) = (self.bits(x), dwords(self.ty(x)));
        let identity = self.identity(op, bits);
        let [total, incoming] = self.working_vgprs(size);
        let lanes = Reduction {
            op,
            bits,
            identity: (0..size)
                .map(|index| Operand::constant((identity >> (32 * index)) as u32))
                .collect(),
            total,
            incoming,
        };
        let sources: &[Source] = match op {
            _ if size == 2 => &self.halves(x),
            Op::SMin | Op::SMax => &[self.extended(x, true)],
            Op::UMin | Op::UMax => &[self.extended(x, false)],
            _ => &[x.into()],
        };
        for (index, &source) in (0..).zip(sources) {
            let operand = self.read_dword(source);
            self.write(v_mov_b32, lanes.total.part(index, 1), &[operand]);
        }
        lanes
    }

    /// Starts the code that runs on every lane, and gives the EXEC to go back to.
    fn fill_inactive_lanes(&mut self, lanes: &Reduction) -> Operand {
        let saved = self.enable_all_lanes();
        for (index, &(mut identity)) in (0..).zip(&lanes.identity) {
            if identity.is_literal() && !self.program.target.has_vop3_literals {
                self.write(v_mov_b32, lanes.incoming.part(index, 1), &[identity]);
                identity = lanes.incoming.part(index, 1);
            }
            let total = lanes.total.part(index, 1);
            self.write(v_cndmask_b32, total, &[identity, total, saved]);
        }
        saved
    }

    fn read_lane(&mut self, vgpr: Operand, lane: u32) -> Operand {
        self.program.emit(v_readlane_b32, Class::S1, &[vgpr, Operand::constant(lane)])
    }

    /// Each lane gets the one before it, and the first the identity.
    fn bring_previous(&mut self, lanes: &Reduction) {
        if self.program.target.has_wave_dpp {
            return self.bring(lanes, DppControl::WaveShr, ALL_ROWS);
        }
        self.bring(lanes, DppControl::RowShr(1), ALL_ROWS);
        for first in (ROW_LANES..self.program.target.wave_size).step_by(ROW_LANES as usize) {
            for (total, incoming) in lanes.dwords() {
                let previous = self.read_lane(total, first - 1);
                self.write(v_writelane_b32, incoming, &[previous, Operand::constant(first)]);
            }
        }
    }

    /// The steps across rows, without DPP. In a reduction every lane may take them.
    fn join_rows(&mut self, lanes: &Reduction, kind: Op, cluster: u32) {
        let in_scan = |rows| if kind == Op::Reduce { ALL_ROWS } else { rows };
        if cluster > ROW_LANES {
            let last_of_row = Operand::integer(-1, 1);
            for (total, incoming) in lanes.dwords() {
                self.write(v_permlanex16_b32, incoming, &[total, last_of_row, last_of_row]);
            }
            self.combine_in(lanes, in_scan(ODD_ROWS));
        }
        if cluster > 2 * ROW_LANES {
            for (total, incoming) in lanes.dwords() {
                let lower_half = self.read_lane(total, 2 * ROW_LANES - 1);
                self.write(v_mov_b32, incoming, &[lower_half]);
            }
            self.combine_in(lanes, in_scan(UPPER_ROWS));
        }
    }

    fn combine_in(&mut self, lanes: &Reduction, rows: u8) {
        if rows == ALL_ROWS {
            return self.combine_incoming(lanes);
        }
        if let Some(opcode) = self.opcode_with_dpp(lanes) {
            return lanes.dwords().for_each(|(total, incoming)| {
                self.write(opcode, total, &[incoming, total]).fields = only_in(rows);
            });
        }
        let row_lanes =
            |row: u32| (u64::from(rows >> row & 1) * u64::from(u16::MAX)) << (row * ROW_LANES);
        let chosen = self.lanes_of((0..4).map(row_lanes).sum());
        for ((_, incoming), &identity) in lanes.dwords().zip(&lanes.identity) {
            self.write(v_cndmask_b32, incoming, &[identity, incoming, chosen]);
        }
        self.combine_incoming(lanes);
    }

    fn opcode_with_dpp(&self, lanes: &Reduction) -> Option<Opcode> {
        let target = &self.program.target;
        let takes_dpp = |form: &Form| form.format == Format::Vop2 && !form.has(OpcodeFlags::NO_DPP);
        lanes.opcode().filter(|opcode| opcode.available(target) && takes_dpp(opcode.on(target)))
    }

    fn move_dwords(&mut self, opcode: Opcode, to: Operand, from: Operand, fields: Fields) {
        for index in 0..to.dwords() {
            self.write(opcode, to.part(index, 1), &[from.part(index, 1)]).fields = fields;
        }
    }

    /// Lanes that have no source get the identity.
    fn bring(&mut self, lanes: &Reduction, control: DppControl, rows: u8) {
        if !WITHIN_ROW.contains(&control) {
            for (index, &identity) in (0..).zip(&lanes.identity) {
                self.write(v_mov_b32, lanes.incoming.part(index, 1), &[identity]);
            }
        }
        self.move_dwords(v_mov_b32, lanes.incoming, lanes.total, dpp(control, rows, false));
    }

    fn step(&mut self, lanes: &Reduction, control: DppControl, rows: u8) {
        match self.opcode_with_dpp(lanes) {
            // A lane that has no source is not written, and so keeps its total.
            Some(opcode) => {
                for (total, _) in lanes.dwords() {
                    self.write(opcode, total, &[total, total]).fields = dpp(control, rows, false);
                }
            }
            None => {
                self.bring(lanes, control, rows);
                self.combine_incoming(lanes);
            }
        }
    }

    fn combine_incoming(&mut self, lanes: &Reduction) {
        let Reduction { total, incoming, .. } = *lanes;
        if let Some(opcode) = lanes.opcode() {
            let size = opcode.info().defs[0].dwords() as u8;
            for index in (0..total.dwords()).step_by(size.into()) {
                let [total, incoming] = [total, incoming].map(|whole| whole.part(index, size));
                self.write(opcode, total, &[incoming, total]);
            }
            return;
        }
        let ([low, high], [other_low, other_high]) =
            [total, incoming].map(|it| [it.part(0, 1), it.part(1, 1)]).into();
        let masks = self.program.lane_mask_class();
        let compare = match lanes.op {
            Op::IAdd => {
                let [carry, unused] = [masks; 2].map(|class| self.program.temp(class));
                self.write(v_add_co_u32, low, &[other_low, low]).defs.push(carry);
                self.write(v_addc_co_u32, high, &[other_high, high, carry]).defs.push(unused);
                return;
            }
            Op::IMul => {
                self.write(v_mul_lo_u32, high, &[high, other_low]);
                self.write(v_mul_lo_u32, other_high, &[other_high, low]);
                self.write(v_add_u32, high, &[high, other_high]);
                self.write(v_mul_hi_u32, other_high, &[low, other_low]);
                self.write(v_add_u32, high, &[high, other_high]);
                self.write(v_mul_lo_u32, low, &[low, other_low]);
                return;
            }
            min_or_max => first_wins(min_or_max),
        };
        let keep = self.program.emit(compare, masks, &[total, incoming]);
        self.write(v_cndmask_b32, low, &[other_low, low, keep]);
        self.write(v_cndmask_b32, high, &[other_high, high, keep]);
    }
}

impl Reduction {
    /// Each dword of the total, with that of what comes in.
    fn dwords(&self) -> impl Iterator<Item = (Operand, Operand)> {
        (0..self.total.dwords())
            .map(|index| (self.total.part(index, 1), self.incoming.part(index, 1)))
    }

    /// The opcode that does the operation, whole or a dword at a time.
    fn opcode(&self) -> Option<Opcode> {
        Some(match self.op {
            Op::FAdd => sized(self.bits, [v_add_f16, v_add_f32, v_add_f64]),
            Op::FMul => sized(self.bits, [v_mul_f16, v_mul_f32, v_mul_f64]),
            Op::FMin => sized(self.bits, [v_min_f16, v_min_f32, v_min_f64]),
            Op::FMax => sized(self.bits, [v_max_f16, v_max_f32, v_max_f64]),
            Op::IMul if self.bits < 32 => v_mul_u32_u24,
            Op::And | Op::Or | Op::Xor => binary_opcodes(self.op).1,
            _ if self.bits == 64 => return None,
            op => binary_opcodes(op).1,
        })
    }
}
