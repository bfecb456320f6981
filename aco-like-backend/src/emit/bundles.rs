//! Sequences that every earlier pass saw as one instruction, so that nothing came between them.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{self, Export, Fields, Reg, WaitCount, hwreg, message};

use super::{Emitter, Encoded};
use crate::ir::{Condition, Inst, Op, Operand};
use crate::sync::after_exports;

/// The operand that `s_set_gpr_idx_on` adds the index to.
const INDEX_SOURCE: i8 = 1;
const INDEX_RESULT: i8 = 8;

/// Fields of the collision word of primitive-ordered pixel shading (POPS). The wave's own number is
/// in the low bits, and the top bit says that it overlaps another. These are the first bit and the
/// width of its packer, and of the newest wave that it overlaps.
const PACKER: (u32, u32) = (28, 2);
const NEWEST_OVERLAPPED: (u32, u32) = (16, WAVE_NUMBER_BITS);
const WAVE_NUMBER_BITS: u32 = 10;

impl Emitter<'_> {
    pub(super) fn bundle(&mut self, inst: &Inst) -> Encoded {
        match inst.op {
            Op::ExtractIndexed => {
                self.count_registers(inst.srcs[0].registers().end);
                self.indexed_move(INDEX_SOURCE, inst.srcs[1], inst.defs[0], inst.srcs[0].part(0, 1))
            }
            Op::InsertIndexed => {
                self.count_registers(inst.defs[0].registers().end);
                self.indexed_move(INDEX_RESULT, inst.srcs[1], inst.defs[0].part(0, 1), inst.srcs[2])
            }
            Op::ConstantAddress => {
                let address = self.relative_address(inst.defs[0], isa::Operand::ZERO)?;
                self.constant_addresses.push(address);
                Ok(())
            }
            Op::ExitIfNoneLive => self.jump(Some(Condition::SccClear), self.early_exit()),
            Op::AwaitOverlapped => self.await_overlapped(inst),
            Op::Wait(counts) => self.wait(counts),
            Op::Drain(_) => Ok(()),
            other => unreachable!("{other:?} has been lowered"),
        }
    }

    fn wait(&mut self, counts: WaitCount) -> Encoded {
        counts.instructions(&self.program.target).try_for_each(|wait| self.put(&wait))
    }

    fn indexed_move(&mut self, mode: i8, index: Operand, to: Operand, from: Operand) -> Encoded {
        self.push(s_set_gpr_idx_on, &[], &[index.to_isa(), Operand::integer(mode, 1).to_isa()])?;
        self.push(v_mov_b32, &[to.to_isa()], &[from.to_isa()])?;
        self.push(s_set_gpr_idx_off, &[], &[])
    }

    /// Wave numbers wrap, so waves are compared by how far behind this one they are.
    fn await_overlapped(&mut self, inst: &Inst) -> Encoded {
        let [collision, newest, exiting] =
            [inst.srcs[0], inst.defs[0], inst.defs[1]].map(Operand::to_isa);
        let constant = |bits| Operand::constant(bits).to_isa();
        let field = |bits| Operand::bit_range(bits).to_isa();
        let distance = |this: &mut Self, to, number| {
            this.push(s_sub_u32, &[to], &[collision, number])?;
            this.push(s_and_b32, &[to], &[to, constant((1 << WAVE_NUMBER_BITS) - 1)])
        };
        // Without an overlap the wait would never end.
        self.push(s_bitcmp1_b32, &[], &[collision, constant(31)])?;
        let alone = self.site();
        self.control(s_cbranch_scc0, 0)?;
        self.push(s_bfe_u32, &[newest], &[collision, field(PACKER)])?;
        self.push(s_lshl1_add_u32, &[newest], &[newest, constant(1)])?;
        let packer = Fields::Imm(hwreg::low_bits(hwreg::POPS_PACKER, 3));
        self.put(&isa::Inst::new(s_setreg_b32, &[], &[newest], packer))?;
        self.push(s_bfe_u32, &[newest], &[collision, field(NEWEST_OVERLAPPED)])?;
        distance(self, newest, newest)?;

        let poll = self.site();
        distance(self, exiting, isa::Operand::Reg(Reg::EXITING_WAVE, 1))?;
        self.push(s_cmp_lt_u32, &[], &[exiting, newest])?;
        let done = self.site();
        self.control(s_cbranch_scc1, 0)?;
        // The packer wakes it when a wave leaves.
        self.control(s_sleep, u16::MAX)?;
        self.control(s_branch, poll.word.wrapping_sub(self.site().word + 1) as u16)?;
        [alone, done].into_iter().for_each(|branch| self.land_here(branch));
        Ok(())
    }

    /// Where a pixel wave goes once its last live lane is killed. A wave that has export memory
    /// hangs every chip if it ends without a `done` export.
    pub(super) fn early_exit_block(&mut self) -> Encoded {
        let export =
            Export { target: Export::NULL, done: true, valid_mask: true, ..Export::default() };
        let target = self.program.target;
        if self.program.is_ordered {
            self.wait(WaitCount::ALL)?;
        }
        if self.program.is_ordered && target.has_pixel_packers {
            self.control(s_sendmsg, message::ORDERED_PS_DONE)?;
        }
        self.await_sgpr_reads()?;
        let exec = self.program.exec().to_isa();
        self.push(s_mov_b64.for_lane_masks(&target), &[exec], &[isa::Operand::ZERO])?;
        self.instruction(&Inst::new(exp, &[], &[]).with_fields(Fields::Export(export)))?;
        if target.needs_export_priority {
            after_exports(true).try_for_each(|inst| self.instruction(&inst))?;
        }
        self.push(s_endpgm, &[], &[])
    }
}
