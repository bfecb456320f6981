//! Each lane reads a lane of its own choice.
//!
//! On gfx10 and gfx11 `ds_bpermute_b32` stays within each half of a wave64. So the halves exchange
//! the value, both it and its mirror are permuted, and each lane picks one.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Ds, Fields};
use nir::{Flags, Op, Value};

use super::Selector;
use super::dpp::{LOWER_ROWS, UPPER_ROWS, only_in};
use crate::ir::{Bank, Operand};

const PERMUTE: Fields = Fields::Ds(Ds { offset: 0, gds: false });

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, shuffle: Value) -> Operand {
        let (value, lane) = (self.args(shuffle)[0], self.args(shuffle)[1]);
        let table = self.combine.then(|| self.lanes_chosen(lane)).flatten();
        if let Some(permuted) = table.as_ref().and_then(|it| self.permute_by_pattern(value, it)) {
            return permuted;
        }
        let address = self.valu(v_lshlrev_b32, (2, lane));
        let reach = self.program.target.permute_lanes;
        let crossing = table.map(|it| {
            (0..).zip(it).fold(0, |lanes, (own, it)| lanes | u64::from(own ^ it >= reach) << own)
        });
        let crosses = (reach < self.program.target.wave_size
            && crossing != Some(0)
            && !self.stays_in_half(shuffle))
        .then(|| {
            if let Some(lanes) = crossing {
                return self.lanes_of(lanes);
            }
            let half = self.valu(v_and_b32, (reach, lane));
            let sides = [self.valu(v_cmp_ne_u32, (0, half)), self.lanes_of(u64::MAX << reach)];
            self.program.emit(s_xor_b64, self.program.lane_mask_class(), &sides)
        });
        self.each_dword(value, Bank::Vector, |this, dword| {
            let near = this.moved_by(ds_bpermute_b32, &[address, dword], PERMUTE);
            crosses.map_or(near, |crosses| {
                let far = this.permute_other_half(address, dword);
                this.valu(v_cndmask_b32, (near, far, crosses))
            })
        })
    }

    /// Whether each lane reads its own quad, or its own number with only low bits flipped.
    fn stays_in_half(&self, shuffle: Value) -> bool {
        if self.shader[shuffle].flags.contains(Flags::ON_QUADS) {
            return true;
        }
        let lane = self.args(shuffle)[1];
        let (&[own, flipped], Op::Xor) = (self.args(lane), self.op(lane)) else { return false };
        self.op(own) == Op::CountBelow
            && self.shader.constant(self.args(own)[0]) == Some(u64::MAX)
            && self.fits(flipped, self.program.target.permute_lanes.ilog2())
    }

    /// Gives a wave VGPR.
    fn permute_other_half(&mut self, address: Operand, dword: Operand) -> Operand {
        let [data, source] = self.working_vgprs(1);
        self.write(v_mov_b32, data, &[dword]);
        self.write(v_mov_b32, source, &[address]);
        let saved = (!self.all_lanes_active()).then(|| self.enable_all_lanes());
        self.exchange_halves(data);
        self.write(ds_bpermute_b32, data, &[source, data]).fields = PERMUTE;
        saved.into_iter().for_each(|saved| self.restore_lanes(saved));
        data
    }

    fn exchange_halves(&mut self, data: Operand) {
        if !self.program.target.has_shared_vgprs {
            self.write(v_permlane64_b32, data, &[data]);
            return;
        }
        let [from_lower, from_upper] = [0, 1].map(Operand::shared_vgpr);
        self.program.has_shared_vgprs = true;
        for (to, from, rows) in [
            (from_lower, data, LOWER_ROWS),
            (from_upper, data, UPPER_ROWS),
            (data, from_upper, LOWER_ROWS),
            (data, from_lower, UPPER_ROWS),
        ] {
            self.write(v_mov_b32, to, &[from]).fields = only_in(rows);
        }
    }
}
