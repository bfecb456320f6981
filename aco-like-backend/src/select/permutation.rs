//! Shuffles in which each lane's choice follows from its own number.
//!
//! The choice is evaluated for every lane. The table that results is then held against what DPP,
//! the permlane instructions and `ds_swizzle_b32` can do, from the cheapest up.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{DppControl, Ds, Fields, Vop3};
use nir::{Op, Properties, Value, fold};
use smallvec::SmallVec;

use super::Selector;
use super::dpp::{ALL_ROWS, dpp, quad};
use crate::ir::{Bank, Operand};

/// The deepest expression that is evaluated.
const DEEPEST: u32 = 4;
const ROW_LANES: u32 = 16;
/// With this `op_sel`, a permlane reads zero from a lane that is off.
const ZERO_FILL: u8 = 0b10;

/// The lane that each reads.
type Table = SmallVec<[u32; 64]>;

enum Permutation {
    Dpp(DppControl),
    /// With four bits for each lane of a row.
    InRows(Opcode, u64),
    /// The halves of a wave64 change places.
    Halves,
    Swizzle(u16),
}

impl Selector<'_> {
    pub(super) fn lanes_chosen(&self, lane: Value) -> Option<Table> {
        let lanes = self.program.target.wave_size;
        (0..lanes).map(|own| Some(self.lane_chosen(lane, own, DEEPEST)? as u32 % lanes)).collect()
    }

    pub(super) fn permute_by_pattern(&mut self, value: Value, table: &[u32]) -> Option<Operand> {
        let permutation = self.permutation(table)?;
        Some(self.each_dword(value, Bank::Vector, |this, dword| match permutation {
            Permutation::Dpp(control) => {
                this.moved_by(v_mov_b32, &[dword], dpp(control, ALL_ROWS, true))
            }
            Permutation::InRows(opcode, sources) => {
                let [low, high] = [sources as u32, (sources >> 32) as u32]
                    .map(|word| this.copy_to(Operand::constant(word), Bank::Scalar));
                let fields = Fields::Vop3(Vop3 { op_sel: ZERO_FILL, ..Vop3::default() });
                this.moved_by(opcode, &[dword, low, high], fields)
            }
            Permutation::Halves => this.moved_by(v_permlane64_b32, &[dword], Fields::None),
            Permutation::Swizzle(offset) => {
                this.moved_by(ds_swizzle_b32, &[dword], Fields::Ds(Ds { offset, gds: false }))
            }
        }))
    }

    fn lane_chosen(&self, value: Value, own: u32, depth: u32) -> Option<u64> {
        let (inst, args) = (&self.shader[value], self.args(value));
        match inst.op {
            Op::Const => self.shader.constant(value),
            Op::CountBelow => {
                Some((self.shader.constant(args[0])? & ((1 << own) - 1)).count_ones().into())
            }
            op if op.is(Properties::ALU) && !op.is(Properties::FLOAT) => {
                let arg = |&arg: &Value| self.lane_chosen(arg, own, depth.checked_sub(1)?);
                let bits = args.iter().map(arg).collect::<Option<SmallVec<[u64; 3]>>>()?;
                Some(fold::evaluate(op, inst.ty, self.ty(args[0]), &bits, &self.shader.info))
            }
            _ => None,
        }
    }

    fn permutation(&self, table: &[u32]) -> Option<Permutation> {
        use DppControl::*;
        let (target, lanes) = (&self.program.target, table.len() as u32);
        let is = |source: &dyn Fn(u32) -> u32| (0..).zip(table).all(|(own, &it)| source(own) == it);
        let in_row =
            |source: &dyn Fn(u32) -> u32| is(&|own| own & !15 | source(own % ROW_LANES) & 15);
        let first = table[0];
        let turn = (ROW_LANES - first % ROW_LANES) % ROW_LANES;
        let controls = [
            (
                is(&|own| own & !3 | table[own as usize % 4] & 3),
                quad([0, 1, 2, 3].map(|it| table[it] as u8 & 3)),
            ),
            (in_row(&|own| own ^ 15), RowMirror),
            (in_row(&|own| own ^ 7), RowHalfMirror),
            (in_row(&|own| own + first), RowRor(turn as u8)),
            (target.has_permlane && in_row(&|own| own ^ first), RowXmask(first as u8)),
            (target.has_permlane && in_row(&|_| first), RowShare(first as u8)),
            (target.has_wave_dpp && is(&|own| (own + 1) % lanes), WaveRol),
            (target.has_wave_dpp && is(&|own| (own + lanes - 1) % lanes), WaveRor),
        ];
        if let Some((_, control)) = controls.into_iter().find(|it| it.0) {
            return Some(Permutation::Dpp(control));
        }
        let of_row =
            table[..ROW_LANES as usize].iter().rfold(0, |word, &it| word << 4 | u64::from(it & 15));
        for (opcode, flip) in [(v_permlane16_b32, 0), (v_permlanex16_b32, ROW_LANES)] {
            if target.has_permlane && is(&|own| (own & !15 ^ flip) | table[own as usize % 16] & 15)
            {
                return Some(Permutation::InRows(opcode, of_row));
            }
        }
        if v_permlane64_b32.available(target) && is(&|own| own ^ 32) {
            return Some(Permutation::Halves);
        }
        // Each of the low five bits is the lane's own, its opposite, or a constant.
        let (flipped, kept) = (first & 31, (first ^ table[31]) & 31);
        is(&|own| own & 32 | (own & kept ^ flipped))
            .then_some(Permutation::Swizzle((kept | flipped << 10) as u16))
    }
}
