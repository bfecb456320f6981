//! One machine instruction as a value.

use super::Opcode;
use crate::descriptor::ImageType;

/// A register, numbered as in a vector instruction's 9-bit source field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub const VCC: Self = Self(106);
    pub const M0: Self = Self(124);
    pub const EXEC: Self = Self(126);
    pub const VCCZ: Self = Self(251);
    pub const EXECZ: Self = Self(252);
    pub const SCC: Self = Self(253);
    /// One past the last register number.
    pub const COUNT: usize = 512;

    pub const fn sgpr(index: u32) -> Self {
        Self(index as u16)
    }

    pub const fn vgpr(index: u32) -> Self {
        Self(256 + index as u16)
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >= 256
    }

    /// The register `dwords` further on.
    pub const fn plus(self, dwords: u32) -> Self {
        Self(self.0 + dwords as u16)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An unused slot, or `off`.
    #[default]
    None,
    /// The first register and the number of dwords.
    Reg(Reg, u8),
    /// A constant that the source field holds, by that field's value (128 to 208, 240 to 248).
    Inline(u8),
    /// A constant in the dword after the instruction.
    Literal(u32),
}

/// An instruction. Each format has fixed slots:
///
/// | Format | `defs` | `srcs` |
/// | --- | --- | --- |
/// | SOP1, SOP2, SOPC | sdst | ssrc0, ssrc1 |
/// | SOPK | sdst, if written | sdst, if read |
/// | VOP1, VOP2, VOPC, VOP3, VOP3P | result, carry out | src0, src1, src2 |
/// | VINTRP | vdst | i or j (none for `v_interp_mov_f32`) |
/// | SMEM | loaded data | base, SGPR offset, stored data |
/// | DS | loaded data | address, data0, data1 |
/// | MUBUF, MTBUF | loaded data | descriptor, vaddr, soffset, stored data |
/// | MIMG | loaded data | descriptor, vaddr, sampler, stored data |
/// | FLAT, GLOBAL, SCRATCH | loaded data | vaddr, saddr, stored data |
/// | EXP | | the four sources; compressed, the first two |
///
/// VCC is always explicit: as a comparison's result, a carry, and the mask of `v_cndmask_b32`
/// (src2). So is the accumulator of `v_mac_*` (src2, equal to the result) and the constant of
/// `v_madak_*` and `v_madmk_*`, in the order of `src0 * src1 + src2`. Whatever else the assembly
/// does not name (SCC, EXEC, M0, the VCC of `v_div_fmas_*`) is a flag of the opcode. A lane
/// mask is as wide as the wave, and gfx10's `v_cmpx_*` have EXEC as their result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub opcode: Opcode,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub fields: Fields,
    pub scattered: Scattered,
}

/// The rest of a non-sequential image address (NSA), a VGPR for each dword. The instruction's
/// `srcs[1]` is then the first dword alone. Empty in every other instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scattered {
    vgprs: [u8; Self::MAX],
    count: u8,
}

impl Scattered {
    pub const MAX: usize = 12;

    /// `None` if there are too many, or one is no VGPR.
    pub fn new(registers: impl IntoIterator<Item = Reg>) -> Option<Self> {
        let mut scattered = Self::default();
        for reg in registers {
            let index = reg.0.checked_sub(Reg::vgpr(0).0)?;
            *scattered.vgprs.get_mut(usize::from(scattered.count))? = index.try_into().ok()?;
            scattered.count += 1;
        }
        Some(scattered)
    }

    pub fn registers(&self) -> impl ExactSizeIterator<Item = Reg> {
        self.bytes().iter().map(|&index| Reg::vgpr(index.into()))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// As the instruction holds them.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.vgprs[..self.count.into()]
    }

    /// What they add to the instruction's size.
    #[inline]
    pub(super) fn dwords(&self) -> usize {
        usize::from(self.count).div_ceil(4)
    }
}

/// What an instruction holds besides its operands. For vector ALU opcodes it picks the encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Fields {
    /// SOP1, SOP2, SOPC, and the 32-bit encodings of VOP1, VOP2 and VOPC.
    #[default]
    None,
    /// SOPK and SOPP. A branch holds its offset in dwords from the next instruction.
    Imm(u16),
    Vop3(Vop3),
    Vop3p(Vop3p),
    Sdwa(Sdwa),
    Dpp(Dpp),
    Dpp8(Dpp8),
    Interp(Interp),
    Smem(Smem),
    Ds(Ds),
    /// MUBUF and MTBUF.
    Buffer(Buffer),
    Image(Image),
    /// FLAT, GLOBAL and SCRATCH.
    Flat(Flat),
    Export(Export),
}

// The back end keeps one in each of its instructions.
const _: () = assert!(size_of::<Fields>() <= 12);

/// Masks have a bit for each source; bit 3 of `op_sel` is the result's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Vop3 {
    pub abs: u8,
    pub neg: u8,
    pub op_sel: u8,
    pub clamp: bool,
    pub omod: OutputModifier,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum OutputModifier {
    #[default]
    None,
    Times2,
    Times4,
    Half,
}

/// Masks have a bit for each source. In the mix opcodes `neg_hi` means absolute value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Vop3p {
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub neg_lo: u8,
    pub neg_hi: u8,
    pub clamp: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub src_sel: [Select; 2],
    pub sext: u8,
    pub abs: u8,
    pub neg: u8,
    pub dst_sel: Select,
    pub dst_unused: Unused,
    pub clamp: bool,
    pub omod: OutputModifier,
}

/// The part of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

/// What SDWA does with the rest of the result's register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unused {
    #[default]
    Pad,
    SignExtend,
    Preserve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    pub control: DppControl,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no source reads zero, where otherwise it would not be written.
    pub bound_ctrl: bool,
    /// On gfx10, lanes outside EXEC can be read.
    pub fetch_inactive: bool,
    pub abs: u8,
    pub neg: u8,
}

/// Any shuffle within each eight lanes, on gfx10. It takes no modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// The lane that each reads.
    pub lanes: [u8; 8],
    /// Lanes outside EXEC can be read, where otherwise they give zero.
    pub fetch_inactive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DppControl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    /// Every lane of a row reads this one. From gfx10, which lacks `Wave*` and `RowBcast*`.
    RowShare(u8),
    /// A lane reads the one whose number differs in these bits. From gfx10.
    RowXmask(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interp {
    pub attribute: u8,
    pub channel: u8,
    /// For `v_interp_mov_f32`: 0 is P10, 1 is P20 and 2 is P0.
    pub parameter: u8,
    /// The 16-bit opcodes read the attribute's upper half.
    pub high: bool,
    /// `v_interp_p2_f16` writes its register's upper half.
    pub high_result: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Smem {
    /// Bytes, added to the SGPR offset if there is one.
    pub offset: i32,
    pub glc: bool,
    pub dlc: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ds {
    /// Opcodes with two addresses take an offset from each byte, the first from the low one.
    pub offset: u16,
    pub gds: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
// Without padding it leaves [`Fields`] room for its tag.
#[repr(Rust, packed)]
pub struct Buffer {
    pub offset: u16,
    pub offen: bool,
    pub idxen: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    pub tfe: bool,
    pub lds: bool,
    /// MTBUF only. These are gfx9's numbers, which the encoder unifies for gfx10.
    pub data_format: u8,
    /// MTBUF only.
    pub number_format: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    pub dmask: u8,
    pub unorm: bool,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
    /// Before gfx10: the address has a layer or a face. See [`Image::with_type`].
    pub da: bool,
    /// From gfx10.
    pub dim: Option<ImageType>,
    pub a16: bool,
    pub d16: bool,
    pub tfe: bool,
    pub lwe: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flat {
    pub offset: i16,
    pub glc: bool,
    pub slc: bool,
    pub dlc: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// A bit for each channel.
    pub enable: u8,
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
}

impl Export {
    pub const MRT0: u8 = 0;
    pub const MRTZ: u8 = 8;
    pub const NULL: u8 = 9;
    pub const POS0: u8 = 12;
    /// A primitive shader's vertex indices, from gfx10.
    pub const PRIMITIVE: u8 = 20;
    pub const PARAM0: u8 = 32;
}
