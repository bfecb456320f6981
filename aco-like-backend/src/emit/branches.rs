//! Jumps, short and long, and the offsets that are known only at the end.

use amdgpu::isa::{self, Fields, Opcode, Operand};

use super::{Emitter, Encoded, Site};
use crate::ir::{BlockId, Condition, Exit};

/// `s_getpc_b64`, two additions with a literal each, and `s_setpc_b64`.
const LONG_JUMP_WORDS: u16 = 6;

pub struct Jump {
    pub target: BlockId,
    /// The branch, or the first addition of a long jump.
    pub site: Site,
    is_long: bool,
}

fn branch_opcode(when: Condition) -> Opcode {
    match when {
        Condition::SccClear => Opcode::s_cbranch_scc0,
        Condition::SccSet => Opcode::s_cbranch_scc1,
        Condition::ExecEmpty => Opcode::s_cbranch_execz,
        Condition::ExecNotEmpty => Opcode::s_cbranch_execnz,
    }
}

impl Emitter<'_> {
    pub(super) fn exit(&mut self, exit: Exit, next: BlockId) -> Encoded {
        match exit {
            Exit::End => self.push(Opcode::s_endpgm, &[], &[]),
            Exit::Jump(target) if target == next => Ok(()),
            Exit::Jump(target) => self.jump(None, target),
            Exit::Branch { when, taken, otherwise } => {
                // What is likely is the way back into a loop, so that takes the one branch.
                let inverts = taken == next || (otherwise < next && taken > next);
                let (when, taken, otherwise) = if inverts {
                    (when.inverted(), otherwise, taken)
                } else {
                    (when, taken, otherwise)
                };
                self.jump(Some(when), taken)?;
                self.exit(Exit::Jump(otherwise), next)
            }
        }
    }

    pub(super) fn jump(&mut self, when: Option<Condition>, target: BlockId) -> Encoded {
        if self.long_jumps.binary_search(&self.jumps.len()).is_err() {
            self.jumps.push(Jump { target, site: self.site(), is_long: false });
            return self.control(when.map_or(Opcode::s_branch, branch_opcode), 0);
        }
        if let Some(when) = when {
            self.control(branch_opcode(when.inverted()), LONG_JUMP_WORDS)?;
        }
        // This clobbers SCC, but only on the way to another block, into which SCC is never live.
        let site = self.relative_address(self.spare.sgprs, Operand::Literal(0))?;
        self.jumps.push(Jump { target, site, is_long: true });
        self.push(Opcode::s_setpc_b64, &[], &[self.spare.sgprs.to_isa()])
    }

    /// Puts an address in an SGPR pair. Gives the addition whose literal is its distance.
    pub(super) fn relative_address(
        &mut self,
        pair: crate::ir::Operand,
        high_distance: Operand,
    ) -> Result<Site, isa::EncodeError> {
        let [low, high] = [0, 1].map(|dword| pair.part(dword, 1).to_isa());
        self.push(Opcode::s_getpc_b64, &[pair.to_isa()], &[])?;
        let site = self.site();
        self.push(Opcode::s_add_u32, &[low], &[low, Operand::Literal(0)])?;
        self.push(Opcode::s_addc_u32, &[high], &[high, high_distance])?;
        Ok(site)
    }

    /// Fills in the offsets. Gives the short jumps that do not reach.
    pub(super) fn link(&mut self) -> Vec<usize> {
        let mut too_far = Vec::new();
        for (index, Jump { target, site, is_long }) in
            std::mem::take(&mut self.jumps).into_iter().enumerate()
        {
            let distance = self.block_starts[target as usize] as i64 - site.word as i64;
            if is_long {
                self.set_literal(site, (distance * 4) as u32);
                let carry = Site { word: site.word + 2, number: site.number + 1 };
                self.set_literal(carry, (distance >> 32) as u32);
            } else if let Ok(offset) = i16::try_from(distance - 1) {
                self.set_offset(site, offset);
            } else {
                too_far.push(index);
            }
        }
        for site in std::mem::take(&mut self.constant_addresses) {
            self.set_literal(site, (self.code.words.len() - site.word) as u32 * 4);
        }
        too_far
    }

    pub(super) fn set_offset(&mut self, branch: Site, offset: i16) {
        self.code.words[branch.word] |= u32::from(offset as u16);
        if let Some(listed) = self.code.listing.get_mut(branch.number) {
            listed.inst.fields = Fields::Imm(offset as u16);
        }
    }

    fn set_literal(&mut self, site: Site, value: u32) {
        self.code.words[site.word + 1] = value;
        if let Some(listed) = self.code.listing.get_mut(site.number) {
            listed.inst.srcs[1] = Operand::Literal(value);
        }
    }
}
