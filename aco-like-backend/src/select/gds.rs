//! Gfx11's ordered turns and transform feedback offsets, which GDS instructions reach.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Ds, Fields, WaitCount, ordered_count};
use nir::{Access, Op, Storage, Value};

use super::Selector;
use super::address::memory_use;
use crate::ir::{self, Bank, Class, Inst, Operand};

const OFFSET_BYTES: u16 = 4;

impl Selector<'_> {
    pub(super) fn take_turn(&mut self, value: Value) -> Operand {
        let id = self.sgprs(self.args(value)[0]);
        let nothing = self.copy_to(Operand::ZERO, Bank::Vector);
        let ends = ordered_count::RELEASE | ordered_count::DONE;
        let count = self.program.temp(Class::V1);
        self.write(s_mov_b32, Operand::M0, &[id]);
        let offset = if self.op(value) == Op::EndTurn { ends } else { 0 };
        self.push_gds(Inst::new(ds_ordered_count, &[count], &[nothing]), offset);
        self.set_m0();
        Operand::NONE
    }

    pub(super) fn move_feedback_offset(&mut self, value: Value) -> Operand {
        let advances = self.op(value) == Op::AdvanceFeedback;
        let opcode = if advances { ds_add_gs_reg_rtn } else { ds_sub_gs_reg_rtn };
        let bytes = self.vgprs(self.args(value)[0]);
        let old = self.program.temp(Class::new(Bank::Vector, 2));
        let offset = self.shader[value].data.index() as u16 * OFFSET_BYTES;
        self.push_gds(Inst::new(opcode, &[old], &[Operand::NONE, bytes]), offset);
        old.part(0, 1)
    }

    /// GDS reads its registers late, as an export does, and each step of a turn must end before the
    /// next begins. So the wave waits for both at once.
    fn push_gds(&mut self, inst: Inst, offset: u16) {
        let inst = self.program.push(inst.with_fields(Fields::Ds(Ds { offset, gds: true })));
        inst.memory = memory_use(Storage::SHARED, Access::VOLATILE);
        let done = WaitCount { lgkm: 0, exp: 0, ..WaitCount::NONE };
        self.program.push(Inst::new(ir::Op::Wait(done), &[], &[]));
    }
}
