//! Stores to the GSVS ring that `GS_DONE` overtakes, so that the copy shader may miss them.

use amdgpu::Target;
use amdgpu::isa::{Fields, Inst, Opcode, OpcodeFlags, message};

use super::waits::Role;
use crate::shader::messages::KIND;
use crate::{Fault, Result};

/// Until a wave's last buffer store has landed: how many accesses its counter has counted since.
#[derive(Default)]
pub struct Stores(Option<u8>);

impl Stores {
    /// For each instruction of a geometry wave.
    pub fn check(&mut self, inst: &Inst, role: &Role, target: &Target) -> Result<()> {
        let counts_apart = target.has_store_counter;
        let is_counted = match counts_apart {
            true => inst.counts_as_store(target),
            false => inst.opcode.format().is_vmem() && !inst.opcode.has(OpcodeFlags::CONTROL),
        };
        match (inst.fields, role) {
            (Fields::Buffer(_), _) if inst.opcode.has(OpcodeFlags::STORE) => self.0 = Some(0),
            (_, Role::Waits(wait)) => {
                let allowed = if counts_apart { wait.vs } else { wait.vm };
                self.0 = self.0.filter(|&later| later < allowed);
            }
            (Fields::Imm(imm), _)
                if inst.opcode == Opcode::s_sendmsg
                    && imm & KIND == message::GS_DONE
                    && self.0.is_some() =>
            {
                return Err(Fault::rule("early-done", "a store may not have landed: wait for it"));
            }
            _ => self.0 = self.0.map(|later| later.saturating_add(is_counted.into())),
        }
        Ok(())
    }
}
