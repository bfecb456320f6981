//! The scalar ALU's formats.

use super::{Checked, Encoder, require, scalar_source, sgpr};
use crate::isa::layout::sop;
use crate::isa::{Opcode, Operand, OperandType};

impl Encoder<'_> {
    pub(super) fn scalar(&self) -> Checked<u64> {
        let src1 = if self.inst.opcode == Opcode::s_set_gpr_idx_on {
            let is_mode = |mode| Operand::inline(mode, OperandType::I32) == Some(self.inst.srcs[1]);
            let mode = (0..16).find(|&mode| is_mode(mode));
            mode.ok_or("the indexing mode must be an inline constant below 16")? as u32
        } else {
            self.src_field(1, scalar_source)?
        };
        Ok(sop::DST.put(self.def_field(0, sgpr)?)
            | sop::SRC0.put(self.src_field(0, scalar_source)?)
            | sop::SRC1.put(src1))
    }

    pub(super) fn sopk(&self) -> Checked<u64> {
        if self.inst.opcode == Opcode::s_setreg_imm32_b32 {
            return require(self.inst.literal().is_some(), "it needs a literal").map(|()| 0);
        }
        if self.info.defs.is_empty() {
            return Ok(sop::DST.put(self.src_field(0, sgpr)?));
        }
        let src = self.inst.srcs[0];
        require(src == Operand::None || src == self.inst.defs[0], "it works in place")?;
        Ok(sop::DST.put(self.def_field(0, sgpr)?))
    }
}
