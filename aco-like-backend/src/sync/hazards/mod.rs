//! Hazards: pairs of instructions that the chip does not keep in order by itself. Without something
//! between them the second silently reads, or overwrites, what the first is still working on.
//!
//! Each family is a forward analysis that keeps what may be unfinished. The chips have more hazards
//! than these, between instructions that are never selected.

mod forwarding;
mod rdna1;
mod rdna3;
mod sgprs;
mod wait_states;

use amdgpu::Generation;
use amdgpu::isa::{DependencyWait, Fields, Opcode, OpcodeFlags, Reg};

use self::rdna1::Rdna1;
use self::rdna3::Rdna3;
use self::wait_states::WaitStates;
use super::dataflow::{Inserter, Pass};
use crate::ir::{Inst, Lowered, Operand};

/// The pass for this program's chip, unless it has nothing to do.
pub fn pass(program: &Lowered) -> Option<Box<dyn Pass>> {
    let blocks = program.blocks.len();
    Some(match program.target.generation {
        Generation::Gfx10_3 if !program.has_long_address => return None,
        Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10_3 => {
            Box::new(Inserter::new(WaitStates::new(program), blocks))
        }
        Generation::Gfx10_1 => Box::new(Inserter::new(Rdna1, blocks)),
        Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => {
            Box::new(Inserter::new(Rdna3::new(program), blocks))
        }
    })
}

/// A bit for each SGPR, special ones included.
type Sgprs = u128;

const VCC: Sgprs = 0b11 << Reg::VCC.0;
const EXEC: Sgprs = 0b11 << Reg::EXEC.0;

/// The registers that some operands name.
#[derive(Clone, Copy, Default)]
struct Named {
    sgprs: Sgprs,
    /// Their [footprints](Operand::footprint).
    vgprs: u64,
}

impl Named {
    #[inline]
    fn by(operands: &[Operand]) -> Self {
        let mut named = Self::default();
        for operand in operands.iter().filter(|operand| operand.is_register()) {
            match operand.reg().is_vgpr() {
                true => named.vgprs |= operand.footprint(),
                false => named.sgprs |= ((1 << operand.dwords()) - 1) << operand.reg().0,
            }
        }
        named
    }
}

fn permutes(inst: &Inst) -> bool {
    inst.has(OpcodeFlags::PERMUTES) || inst.is(Opcode::v_permlane64_b32)
}

fn dependency_wait(wait: DependencyWait) -> Inst {
    Inst::new(Opcode::s_waitcnt_depctr, &[], &[]).with_fields(Fields::Imm(wait.to_imm()))
}

/// Adds to a set, and gives whether it grew.
fn include<T: Copy + PartialEq + std::ops::BitOrAssign>(set: &mut T, other: T) -> bool {
    let before = *set;
    *set |= other;
    *set != before
}
