//! What is known about each opcode.

use bitflags::bitflags;

use super::table::TABLE;
use super::{Opcode, OperandType};

/// An opcode's native encoding. VOP1, VOP2 and VOPC opcodes also have VOP3, SDWA and DPP forms,
/// unless their flags say otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// The 16-bit opcodes take two dwords, and those with a second source have it in `srcs[1]`.
    Vintrp,
    /// Interpolation from parameters in VGPRs, from gfx11.
    Vinterp,
    /// Two vector operations as one: see [`Inst::dual`](super::Inst::dual).
    Vopd,
    /// Loads of parameters from LDS, from gfx11.
    Ldsdir,
    Ds,
    Mubuf,
    Mtbuf,
    Mimg,
    /// Only in a [`Form`](super::Form): gfx12's encoding of the image opcodes that sample.
    Vsample,
    Flat,
    Global,
    Scratch,
    Exp,
}

impl Format {
    pub(super) const COUNT: usize = Self::Exp as usize + 1;

    /// Scalar ALU, without the program control of SOPP.
    pub const fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc)
    }

    /// Vector ALU, interpolation included.
    pub const fn is_valu(self) -> bool {
        matches!(
            self,
            Self::Vop1
                | Self::Vop2
                | Self::Vopc
                | Self::Vop3
                | Self::Vop3p
                | Self::Vintrp
                | Self::Vinterp
                | Self::Vopd
        )
    }

    /// Vector memory: buffers, images, and flat, global and scratch addresses.
    pub const fn is_vmem(self) -> bool {
        matches!(self, Self::Mubuf | Self::Mtbuf | Self::Mimg | Self::Vsample)
            || self.is_flat_like()
    }

    pub const fn is_flat_like(self) -> bool {
        matches!(self, Self::Flat | Self::Global | Self::Scratch)
    }

    /// Whether it runs once for the wave, and not for each lane in EXEC.
    pub const fn is_scalar(self) -> bool {
        self.is_salu() || matches!(self, Self::Sopp | Self::Smem)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct OpcodeFlags: u64 {
        const WRITES_SCC = 1 << 0;
        const READS_SCC = 1 << 1;
        /// On scalar opcodes only: vector ones read EXEC unless they have `IGNORES_EXEC`.
        const READS_EXEC = 1 << 2;
        const WRITES_EXEC = 1 << 3;
        const IGNORES_EXEC = 1 << 4;
        const READS_M0 = 1 << 5;
        const WRITES_M0 = 1 << 6;
        const READS_VCC = 1 << 7;
        /// `src2` is the result's register.
        const ACCUMULATES = 1 << 8;
        /// The result depends on what its register held, which no source need name.
        const PRESERVES = 1 << 9;
        /// A vector opcode whose result is an SGPR, but no lane mask.
        const SCALAR_RESULT = 1 << 10;
        /// The first two sources may change places. Comparisons have [`Opcode::swapped`] alone.
        const COMMUTES = 1 << 11;
        const TRANSCENDENTAL = 1 << 12;
        /// Each source is a float of 32 bits, or of 16 where `op_sel_hi` says so.
        const MIX = 1 << 13;

        /// Its immediate is a branch offset.
        const BRANCH = 1 << 14;
        /// Goes to an address in registers.
        const JUMP = 1 << 15;
        /// Ends the wave.
        const ENDS = 1 << 16;
        /// Has some other effect that its operands do not show.
        const CONTROL = 1 << 17;

        const NO_VOP3 = 1 << 18;
        const NO_SDWA = 1 << 19;
        const NO_DPP = 1 << 20;
        /// Its 64-bit encoding takes `clamp`.
        const CLAMP = 1 << 21;
        /// Its VOP3 encoding takes an output modifier.
        const OMOD = 1 << 22;
        /// Its VOP3 encoding takes `op_sel`.
        const OP_SEL = 1 << 23;

        const NEEDS_DOT = 1 << 24;
        const NEEDS_FMA_MIX = 1 << 25;
        const NEEDS_MAD_MIX = 1 << 26;

        const LOAD = 1 << 27;
        const STORE = 1 << 28;
        /// Reads and writes memory. Outside DS, it has a result only with `glc`.
        const ATOMIC = 1 << 29;
        /// Values take half a register each.
        const D16 = 1 << 30;
        const HIGH_HALF = 1 << 31;
        const TWO_ADDRESSES = 1 << 32;
        /// Its two offsets count 64 elements each.
        const STRIDE_64 = 1 << 33;
        const GDS_ONLY = 1 << 34;

        const SAMPLER = 1 << 35;
        const GATHER = 1 << 36;
        /// Takes derivatives across each quad.
        const IMPLICIT_LOD = 1 << 37;
        const LOD_ZERO = 1 << 38;
        // What an image address holds, in this order, with the coordinates before `LOD`.
        const OFFSET = 1 << 39;
        const BIAS = 1 << 40;
        const COMPARE = 1 << 41;
        const GRADIENTS = 1 << 42;
        const LOD = 1 << 43;
        const LOD_CLAMP = 1 << 44;
        /// Its gradients are halves.
        const G16 = 1 << 45;

        /// Picks its first source's lanes by two scalars, or by a VGPR. `op_sel` holds `fi` and
        /// `bound_ctrl`.
        const PERMUTES = 1 << 46;
        /// Only in a [`Form`](super::Form): see [`Opcode::keeps_other_half`].
        const KEEPS_OTHER_HALF = 1 << 47;
        /// Only in a [`Form`](super::Form): its 64-bit encoding takes DPP.
        const LONG_DPP = 1 << 48;
        /// A vector opcode that works once, on an SGPR or a constant.
        const SCALAR_SOURCE = 1 << 49;
        /// `neg_lo` says which of the first two sources are signed.
        const CHOOSES_SIGNS = 1 << 50;
        /// WMMA: a product of matrices, which are spread over the wave.
                const MATRIX = 1 << 51;
        /// Tests a ray against a node, or keeps a stack of nodes. That one writes its address too.
        const RAY = 1 << 52;
    }
}

/// What a memory opcode moves for each address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Data {
    None,
    U8,
    I8,
    U16,
    I16,
    /// As many as its data operand has.
    Dwords,
    /// This many channels, converted by a format.
    Channels(u8),
    Atomic(AtomicOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    /// DS takes the value to compare with first; the others take the new value first. From gfx11
    /// DS's words and text have them the other way round.
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    /// Stops at zero.
    ClampedSub,
    SMin,
    UMin,
    SMax,
    UMax,
    And,
    Or,
    Xor,
    MaskOr,
    /// If the low dwords are equal, counts that one up in 12 bits and adds the high ones.
    OrderedAdd,
    Inc,
    Dec,
    Wrap,
    FAdd,
    FMin,
    FMax,
    FCompareSwap,
}

#[derive(Debug)]
pub struct OpcodeInfo {
    pub name: &'static str,
    /// On gfx9, if gfx9 has it. A few vector ALU opcodes differ elsewhere: see [`Opcode::on`].
    pub format: Format,
    /// A type for each slot of [`Inst::defs`](super::Inst) up to the last that it uses.
    pub defs: &'static [OperandType],
    /// Likewise for the sources.
    pub srcs: &'static [OperandType],
    /// A bit for each type among those two.
    pub(super) types: u32,
    pub data: Data,
    pub flags: OpcodeFlags,
}

impl OpcodeInfo {
    /// Whether any result or source has this type.
    #[inline]
    pub const fn takes(&self, ty: OperandType) -> bool {
        self.types & 1 << ty as u32 != 0
    }
}

impl Opcode {
    #[inline]
    pub const fn info(self) -> &'static OpcodeInfo {
        &TABLE[self as usize]
    }

    #[inline]
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    #[inline]
    pub const fn format(self) -> Format {
        self.info().format
    }

    /// Whether it has any of these flags.
    #[inline]
    pub const fn has(self, flags: OpcodeFlags) -> bool {
        self.info().flags.intersects(flags)
    }

    /// Whether it takes integers as signed, which the `i` in its name says.
    pub fn is_signed(self) -> bool {
        self.name().rsplit('_').next().is_some_and(|ty| ty.starts_with('i'))
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.name())
    }
}
