//! Spill slots as lanes and as scratch memory.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Fields, Flat};

use super::Lowering;
use crate::ir::{Inst, Operand, Program};
use crate::select::scratch_limits;

const STORES: [Opcode; 4] =
    [scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4];
const LOADS: [Opcode; 4] =
    [scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4];

/// Where the slots of each bank are. Those of SGPRs are the lanes of a *row*: a wave VGPR, or, once
/// there are too many, a dword of scratch.
#[derive(Clone, Copy, Default)]
pub struct SpillLayout {
    /// Among the wave VGPRs.
    first_row_vgpr: u32,
    pub row_vgprs: u32,
    /// In each lane's scratch memory.
    first_row_byte: u32,
    /// Of the VGPRs' slots.
    pub first_byte: u32,
}

impl SpillLayout {
    /// With no slots yet, behind the shader's own bytes of scratch.
    pub fn after(private_bytes: u32) -> Self {
        Self { first_byte: private_bytes.next_multiple_of(4), ..Self::default() }
    }

    /// Makes room for this many slots of SGPRs, ahead of those of VGPRs.
    pub fn place_sgprs(&mut self, program: &mut Program, slots: u32, most_vgprs: u32) {
        let rows = slots.div_ceil(program.target.wave_size);
        (self.first_row_vgpr, self.row_vgprs) = (program.wave_vgprs, rows.min(most_vgprs));
        self.first_row_byte = self.first_byte;
        self.first_byte += (rows - self.row_vgprs) * 4;
        // A row in scratch is reached through two more.
        program.wave_vgprs += self.row_vgprs + if rows > self.row_vgprs { 2 } else { 0 };
    }
}

impl Lowering {
    pub(super) fn spill(&mut self, slot: u32, value: Operand) {
        if value.is_vgpr() {
            return self.in_scratch(slot, value, |part, base| {
                Inst::new(STORES[usize::from(part.dwords() - 1)], &[], &[Operand::NONE, base, part])
            });
        }
        for (slot, sgpr) in (slot..).zip((0..value.dwords()).map(|dword| value.part(dword, 1))) {
            match self.lane(slot) {
                Some((vgpr, lane)) => self.push(v_writelane_b32, &[vgpr], &[sgpr, lane]),
                None => self.in_scratch_row(slot, |this, address, data| {
                    this.push(v_mov_b32, &[data], &[sgpr]);
                    this.push_scratch(
                        Inst::new(STORES[0], &[], &[address, Operand::NONE, data]),
                        0,
                    );
                }),
            }
        }
    }

    pub(super) fn reload(&mut self, slot: u32, value: Operand) {
        if value.is_vgpr() {
            return self.in_scratch(slot, value, |part, base| {
                Inst::new(LOADS[usize::from(part.dwords() - 1)], &[part], &[Operand::NONE, base])
            });
        }
        for (slot, sgpr) in (slot..).zip((0..value.dwords()).map(|dword| value.part(dword, 1))) {
            match self.lane(slot) {
                Some((vgpr, lane)) => self.push(v_readlane_b32, &[sgpr], &[vgpr, lane]),
                None => self.in_scratch_row(slot, |this, address, data| {
                    this.push_scratch(Inst::new(LOADS[0], &[data], &[address, Operand::NONE]), 0);
                    this.push(v_readfirstlane_b32, &[sgpr], &[data]);
                }),
            }
        }
    }

    fn row_vgpr(&self, row: u32) -> Operand {
        Operand::fixed(self.spare.first_wave_vgpr.plus(self.layout.first_row_vgpr + row), 1)
    }

    /// The VGPR and the lane of an SGPR's slot, unless it is in scratch.
    fn lane(&self, slot: u32) -> Option<(Operand, Operand)> {
        let (row, lane) = (slot / self.target.wave_size, slot % self.target.wave_size);
        (row < self.layout.row_vgprs).then(|| (self.row_vgpr(row), Operand::constant(lane)))
    }

    /// Runs `access` on a slot's lane alone, given a VGPR with its address and a free one.
    fn in_scratch_row(&mut self, slot: u32, access: impl FnOnce(&mut Self, Operand, Operand)) {
        let (row, lane) = (slot / self.target.wave_size, slot % self.target.wave_size);
        let byte = self.layout.first_row_byte + (row - self.layout.row_vgprs) * 4;
        let [address, data] = [0, 1].map(|index| self.row_vgpr(self.layout.row_vgprs + index));
        let saved = self.spare.sgprs.part(0, self.exec.dwords());
        self.push_for_masks(s_mov_b64, saved, &[self.exec]);
        self.push_for_masks(s_bfm_b64, self.exec, &[1, lane].map(Operand::constant));
        self.push(v_mov_b32, &[address], &[Operand::constant(byte)]);
        access(self, address, data);
        self.push_for_masks(s_mov_b64, self.exec, &[saved]);
    }

    fn push_scratch(&mut self, inst: Inst, offset: u32) {
        let fields = Fields::Flat(Flat { offset: offset as i32, ..Flat::default() });
        self.encode(Inst { fields, line: self.line, ..inst });
    }

    /// `access` makes the instruction for up to four dwords, given the SGPR with their window.
    fn in_scratch(&mut self, slot: u32, value: Operand, access: impl Fn(Operand, Operand) -> Inst) {
        let (window, widest) = scratch_limits(&self.target);
        // A buffer's scalar offset is not interleaved, so it counts the bytes of all lanes.
        let scale = if self.target.has_global_memory { 1 } else { self.target.wave_size };
        for first in (0..value.dwords()).step_by(widest.into()) {
            let byte = self.layout.first_byte + (slot + u32::from(first)) * 4;
            let base = if byte < window && self.target.has_constant_scratch_address {
                Operand::NONE
            } else {
                self.set_spare(Operand::constant(byte / window * window * scale));
                self.spare.sgprs.part(0, 1)
            };
            let part = value.part(first, (value.dwords() - first).min(widest));
            self.push_scratch(access(part, base), byte % window);
        }
    }
}
