//! Spill slots as lanes and as scratch memory.

use amdgpu::isa::{Fields, Flat, Opcode};

use super::Lowering;
use crate::ir::{Inst, Operand};

/// What a scratch instruction's own offset reaches.
const SCRATCH_WINDOW: u32 = 4096;

/// Where slot 0 of each bank is.
#[derive(Clone, Copy, Default)]
pub struct SpillLayout {
    /// Among the wave VGPRs.
    pub first_vgpr: u32,
    /// In each lane's scratch memory.
    pub first_byte: u32,
}

impl Lowering {
    pub(super) fn spill(&mut self, slot: u32, value: Operand) {
        use Opcode::*;
        if value.is_vgpr() {
            let opcodes = [
                scratch_store_dword,
                scratch_store_dwordx2,
                scratch_store_dwordx3,
                scratch_store_dwordx4,
            ];
            return self.scratch(slot, value, |part, base| {
                Inst::new(opcodes[usize::from(part.dwords - 1)], &[], &[Operand::NONE, base, part])
            });
        }
        for dword in 0..value.dwords {
            let (vgpr, lane) = self.lane(slot + u32::from(dword));
            self.push(v_writelane_b32, &[vgpr], &[value.part(dword, 1), lane]);
        }
    }

    pub(super) fn reload(&mut self, slot: u32, value: Operand) {
        use Opcode::*;
        if value.is_vgpr() {
            let opcodes = [
                scratch_load_dword,
                scratch_load_dwordx2,
                scratch_load_dwordx3,
                scratch_load_dwordx4,
            ];
            return self.scratch(slot, value, |part, base| {
                Inst::new(opcodes[usize::from(part.dwords - 1)], &[part], &[Operand::NONE, base])
            });
        }
        for dword in 0..value.dwords {
            let (vgpr, lane) = self.lane(slot + u32::from(dword));
            self.push(v_readlane_b32, &[value.part(dword, 1)], &[vgpr, lane]);
        }
    }

    fn lane(&self, slot: u32) -> (Operand, Operand) {
        let vgpr =
            self.spare.first_wave_vgpr.plus(self.layout.first_vgpr + slot / self.target.wave_size);
        (Operand::fixed(vgpr, 1), Operand::constant(slot % self.target.wave_size))
    }

    /// `access` makes the instruction for up to four dwords, given the SGPR with their window.
    fn scratch(&mut self, slot: u32, value: Operand, access: impl Fn(Operand, Operand) -> Inst) {
        for first in (0..value.dwords).step_by(4) {
            let byte = self.layout.first_byte + (slot + u32::from(first)) * 4;
            let base = self.spare.sgprs.part(0, 1);
            self.set_spare(Operand::constant(byte / SCRATCH_WINDOW * SCRATCH_WINDOW));
            let fields = Flat { offset: (byte % SCRATCH_WINDOW) as i16, ..Flat::default() };
            let part = value.part(first, (value.dwords - first).min(4));
            self.code.push(Inst {
                fields: Fields::Flat(fields),
                line: self.line,
                ..access(part, base)
            });
        }
    }

    /// Puts a constant in the first spare SGPR, unless it has been there since a little before.
    pub(super) fn set_spare(&mut self, constant: Operand) {
        const LOOK_BACK: usize = 64;
        let spare = self.spare.sgprs.part(0, 1);
        let writes_spare =
            |inst: &&Inst| inst.defs.iter().any(|def| def.is_sgpr() && def.reg == spare.reg);
        let last = self.code.iter().rev().take(LOOK_BACK).find(writes_spare);
        if !last.is_some_and(|inst| inst.is(Opcode::s_mov_b32) && inst.srcs[0] == constant) {
            self.push(Opcode::s_mov_b32, &[spare], &[constant]);
        }
    }
}
