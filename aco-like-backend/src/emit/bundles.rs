//! Sequences that every earlier pass saw as one instruction, so that nothing came between them.

use amdgpu::isa::{self, Export, Fields, Opcode};

use super::{Emitter, Encoded};
use crate::ir::{Condition, Inst, Op, Operand};

/// The operand that `s_set_gpr_idx_on` adds the index to.
const INDEX_SOURCE: i8 = 1;
const INDEX_RESULT: i8 = 8;

impl Emitter<'_> {
    pub(super) fn bundle(&mut self, inst: &Inst) -> Encoded {
        match inst.op {
            Op::ExtractIndexed => {
                self.count_registers(inst.srcs[0].to_isa());
                self.indexed_move(INDEX_SOURCE, inst.srcs[1], inst.defs[0], inst.srcs[0].part(0, 1))
            }
            Op::InsertIndexed => {
                self.count_registers(inst.defs[0].to_isa());
                self.indexed_move(INDEX_RESULT, inst.srcs[1], inst.defs[0].part(0, 1), inst.srcs[2])
            }
            Op::ConstantAddress => {
                let site = self.relative_address(inst.defs[0], isa::Operand::ZERO)?;
                self.constant_addresses.push(site);
                Ok(())
            }
            Op::ExitIfNoneLive => self.jump(Some(Condition::SccClear), self.early_exit()),
            Op::Drain(_) => Ok(()),
            other => unreachable!("{other:?} has been lowered"),
        }
    }

    fn indexed_move(&mut self, mode: i8, index: Operand, to: Operand, from: Operand) -> Encoded {
        self.push(
            Opcode::s_set_gpr_idx_on,
            &[],
            &[index.to_isa(), Operand::integer(mode, 1).to_isa()],
        )?;
        self.push(Opcode::v_mov_b32, &[to.to_isa()], &[from.to_isa()])?;
        self.push(Opcode::s_set_gpr_idx_off, &[], &[])
    }

    /// Where a pixel wave goes once its last live lane is killed. Without a `done` export it would hang.
    pub(super) fn early_exit_block(&mut self) -> Encoded {
        let export =
            Export { target: Export::NULL, done: true, valid_mask: true, ..Export::default() };
        self.push(Opcode::s_mov_b64, &[self.program.exec().to_isa()], &[isa::Operand::ZERO])?;
        self.put(isa::Inst::new(Opcode::exp, &[], &[], Fields::Export(export)))?;
        self.push(Opcode::s_endpgm, &[], &[])
    }
}
