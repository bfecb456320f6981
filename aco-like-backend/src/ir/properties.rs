//! What an instruction does besides writing its destinations.

use amdgpu::Target;
use amdgpu::isa::{Format, OpcodeFlags, OperandType, Reg};
use nir::Access;

use super::{Inst, Kind, Op, Operand, Temp};

impl Inst {
    /// Whether it is a machine instruction with any of these flags.
    #[inline]
    pub fn has(&self, flags: OpcodeFlags) -> bool {
        self.opcode().is_some_and(|opcode| opcode.has(flags))
    }

    #[inline]
    pub fn format(&self) -> Option<Format> {
        self.opcode().map(|opcode| opcode.format())
    }

    #[inline]
    pub fn is_valu(&self) -> bool {
        self.format().is_some_and(Format::is_valu) || self.is_indexed()
    }

    fn is_indexed(&self) -> bool {
        matches!(self.op, Op::ExtractIndexed | Op::InsertIndexed)
    }

    /// Whether it is an image instruction with a non-sequential address (NSA).
    pub fn has_scattered_address(&self) -> bool {
        self.srcs.len() > Self::DATA + 1 && self.format() == Some(Format::Mimg)
    }

    /// Whether such an address takes more than one extra dword, which holds four registers.
    #[inline]
    pub fn has_long_address(&self) -> bool {
        self.srcs.len() > Self::DATA + 1 + 4 && self.format() == Some(Format::Mimg)
    }

    pub fn accesses_memory(&self) -> bool {
        self.has(OpcodeFlags::LOAD | OpcodeFlags::STORE | OpcodeFlags::ATOMIC)
    }

    /// Whether it is a scalar load through a descriptor, and not from an address.
    pub fn is_scalar_buffer_load(&self) -> bool {
        self.format() == Some(Format::Smem) && self.srcs[0].dwords() == 4
    }

    /// Whether a temporary is among the [`late_sources`](Self::late_sources).
    #[inline]
    pub fn reads_late(&self, temp: Temp) -> bool {
        let is_late = |(slot, src): (u8, &Operand)| {
            self.late_sources >> slot & 1 != 0 && src.temp() == Some(temp)
        };
        self.late_sources != 0 && (0..u8::BITS as u8).zip(&self.srcs).any(is_late)
    }

    /// On gfx10 a wave64 runs a vector instruction half by half, and the second pass would read the
    /// mask that the first wrote. Only a carry is read half by half too.
    pub(super) fn protect_scalar_sources(&mut self) {
        let Some(info) = self.opcode().map(|opcode| opcode.info()) else { return };
        if info.format.is_valu() && info.defs.contains(&OperandType::Mask) {
            for (slot, (src, &ty)) in self.srcs.iter().zip(info.srcs).enumerate() {
                self.late_sources |= u8::from(src.is_sgpr() && ty != OperandType::Mask) << slot;
            }
        }
    }

    #[inline]
    pub fn reads_scc(&self) -> bool {
        match self.op {
            Op::Machine(opcode) => opcode.has(OpcodeFlags::READS_SCC),
            op => matches!(op, Op::ExitIfNoneLive),
        }
    }

    #[inline]
    pub fn writes_scc(&self) -> bool {
        let by_kind = match self.op {
            Op::Machine(opcode) => opcode.has(OpcodeFlags::WRITES_SCC),
            op => matches!(op, Op::ConstantAddress | Op::AwaitOverlapped),
        };
        by_kind || self.exact
    }

    /// Whether SCC is live before it, given whether it is after.
    #[inline]
    pub fn scc_is_live_before(&self, is_live_after: bool) -> bool {
        self.reads_scc() || (is_live_after && !self.writes_scc())
    }

    pub fn reads_exec(&self) -> bool {
        let by_kind = match self.op {
            Op::Machine(opcode) if opcode.format().is_scalar() => {
                opcode.has(OpcodeFlags::READS_EXEC)
            }
            Op::Machine(opcode) => !opcode.has(OpcodeFlags::IGNORES_EXEC),
            _ => self.defs.iter().chain(&self.srcs).any(|operand| operand.is_vgpr()),
        };
        by_kind || names(&self.srcs, Reg::EXEC)
    }

    pub fn writes_exec(&self) -> bool {
        self.has(OpcodeFlags::WRITES_EXEC) || names(&self.defs, Reg::EXEC)
    }

    pub fn reads_m0(&self, target: &Target) -> bool {
        self.has(OpcodeFlags::READS_M0)
            || names(&self.srcs, Reg::M0)
            || (target.lds_needs_m0 && self.format() == Some(Format::Ds))
    }

    pub fn writes_m0(&self) -> bool {
        self.has(OpcodeFlags::WRITES_M0) || self.is_indexed() || names(&self.defs, Reg::M0)
    }

    /// Whether it must stay even if no temporary that it defines is read, SCC aside.
    pub fn has_effect(&self) -> bool {
        let by_kind = match self.op {
            Op::Machine(opcode) => {
                use OpcodeFlags as F;
                opcode.has(F::STORE | F::ATOMIC | F::CONTROL | F::WRITES_EXEC | F::WRITES_M0)
                    || opcode.format() == Format::Exp
                    || self.memory.access.contains(Access::VOLATILE)
            }
            Op::Arguments
            | Op::Barrier(_)
            | Op::Drain(_)
            | Op::Wait(_)
            | Op::ExitIfNoneLive
            | Op::AwaitOverlapped
            | Op::Spill(_) => true,
            _ => false,
        };
        by_kind || self.defs.iter().any(|def| def.is_register() && def.temp().is_none())
    }
}

/// Whether an operand is the fixed lane mask or register that starts at `reg`, or a half of it.
fn names(operands: &[Operand], reg: Reg) -> bool {
    operands.iter().any(|operand| operand.kind() == Kind::Fixed && operand.reg().0 & !1 == reg.0)
}
