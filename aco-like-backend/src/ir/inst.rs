//! Instructions: the chip's own, and those that later passes expand.

use amdgpu::isa::{CacheScope, Fields, Opcode, WaitCount};
use nir::{Access, Barrier, Line, Storage};
use smallvec::SmallVec;

use super::Operand;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Operands take the slots of [`amdgpu::isa::Inst`]. A vector ALU instruction with
    /// `Fields::None` has no modifiers, and gets its shortest encoding after allocation.
    Machine(Opcode),
    /// Defines the arguments of one bank, each in the register that it already names. It comes
    /// before all else that writes to that bank.
    Arguments,
    /// Copies every source to its destination at once. A VGPR is never copied to an SGPR.
    Copy,
    /// The sources one after another, as one tuple.
    Vector,
    /// The destinations are the source's consecutive parts.
    Split,
    /// The memory legalizer turns this into waits, `s_barrier` and cache invalidation.
    Barrier(Barrier),
    /// Asks the wait pass to wait here for the loads of its sources, and for all that is
    /// outstanding on each counter that it gives as zero. It takes no code if nothing is.
    Drain(WaitCount),
    /// Waits until no counter is above its count. The wait pass inserts these.
    Wait(WaitCount),
    /// `v1 = tuple[index]`, from a VGPR tuple and an SGPR index in range. Clobbers M0. On gfx9 it is
    /// a bundle, as is the next.
    ExtractIndexed,
    /// `tuple, index, value`, tied to the tuple. Clobbers M0.
    InsertIndexed,
    /// A bundle: `s2 =` the address of the constant data. Clobbers SCC.
    ConstantAddress,
    /// A bundle: waits until the pixel waves that the source names have left their ordered
    /// sections. It works in its two destinations, and clobbers SCC.
    AwaitOverlapped,
    /// Leaves through the early-exit block if SCC is clear.
    ExitIfNoneLive,
    /// Copies every source to its fixed register at once, and jumps to the address in the last of
    /// them. EXEC is an extra source.
    Jump,
    /// Writes the source to a spill slot of its bank.
    Spill(u32),
    Reload(u32),
    /// A copy that the allocator added. Unlike [`Op::Copy`], it defines no new value.
    Move,
}

/// What the scheduler and the memory legalizer must know of an access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryUse {
    /// Empty for scratch and for memory that nothing writes.
    pub storage: Storage,
    pub access: Access,
    /// Set by the memory legalizer. It becomes cache bits when the instruction is encoded.
    pub scope: CacheScope,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub defs: SmallVec<[Operand; 2]>,
    /// After an image instruction's own slots come the rest of a non-sequential address, of which
    /// the last may be a tuple.
    pub srcs: SmallVec<[Operand; 4]>,
    pub fields: Fields,
    pub memory: MemoryUse,
    /// The source, as large as the first destination, whose registers that destination must take.
    pub tied: Option<u8>,
    /// A bit for each source that is still read once a destination has been written, and so may
    /// share a register with none.
    pub late_sources: u8,
    /// Helper lanes must not run this. The mask of live lanes is an extra source, the last.
    pub exact: bool,
    pub line: Line,
}

// Up to this size it is moved without a call.
const _: () = assert!(size_of::<Inst>() <= 128);

impl Inst {
    /// The source with what a buffer or image instruction stores, the last that has a slot.
    pub const DATA: usize = 3;

    #[inline]
    pub fn new(op: impl Into<Op>, defs: &[Operand], srcs: &[Operand]) -> Self {
        Self {
            op: op.into(),
            defs: operand_list(defs),
            srcs: operand_list(srcs),
            fields: Fields::None,
            memory: MemoryUse::default(),
            tied: None,
            late_sources: 0,
            exact: false,
            line: Line::UNKNOWN,
        }
    }

    /// One that has an immediate and no operands.
    #[inline]
    pub fn control(opcode: Opcode, imm: u16) -> Self {
        Self::new(opcode, &[], &[]).with_fields(Fields::Imm(imm))
    }

    pub fn with_fields(self, fields: Fields) -> Self {
        Self { fields, ..self }
    }

    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Machine(opcode) => Some(opcode),
            _ => None,
        }
    }

    #[inline]
    pub fn is(&self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }
}

/// A copy of unknown length is a call, and the move that follows has to wait for its stores.
#[inline(always)]
fn operand_list<const N: usize>(operands: &[Operand]) -> SmallVec<[Operand; N]> {
    if operands.len() > N {
        return SmallVec::from_slice(operands);
    }
    let padded = std::array::from_fn(|slot| *operands.get(slot).unwrap_or(&Operand::NONE));
    SmallVec::from_buf_and_len(padded, operands.len())
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Self::Machine(opcode)
    }
}
