//! The modifiers, offsets and flags of each encoding.

use super::{CacheBits, Opcode};
use crate::descriptor::ImageType;

/// What an instruction holds besides its operands. For vector ALU opcodes it picks the encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Fields {
    /// SOP1, SOP2, SOPC, and the 32-bit encodings of VOP1, VOP2 and VOPC.
    #[default]
    None,
    /// SOPK, SOPP and `s_sendmsg_rtn`. A branch holds its offset in dwords from the next instruction.
    Imm(u16),
    /// A 32-bit encoding in which some VGPRs are upper halves, from gfx11. The mask is as `op_sel`.
    Halves(u8),
    Vop3(Vop3),
    Vop3p(Vop3p),
    Sdwa(Sdwa),
    Dpp(Dpp),
    Dpp8(Dpp8),
    Vop3Dpp(Shuffled<Vop3>),
    Vop3pDpp(Shuffled<Vop3p>),
    Dual(Dual),
    Interp(Interp),
    Vinterp(Vinterp),
    LdsDirect(LdsDirect),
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
    /// As in [`Fields::Halves`].
    pub op_sel: u8,
}

/// Any shuffle within each eight lanes, on gfx10. It takes no modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// The lane that each reads.
    pub lanes: [u8; 8],
    /// Lanes outside EXEC can be read, where otherwise they give zero.
    pub fetch_inactive: bool,
    /// As in [`Fields::Halves`].
    pub op_sel: u8,
}

/// A 64-bit encoding with DPP on its first source, from gfx11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shuffled<M> {
    pub modifiers: M,
    pub shuffle: Shuffle,
}

/// What [`Dpp`] or [`Dpp8`] does to lanes, packed so that modifiers fit beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Rows {
        control: DppControl,
        row_mask: u8,
        bank_mask: u8,
        bound_ctrl: bool,
        fetch_inactive: bool,
    },
    /// Four bits for each lane.
    Eights { lanes: [u8; 4], fetch_inactive: bool },
}

impl Fields {
    /// The lane shuffle of any encoding that has DPP.
    #[inline]
    pub fn shuffle(self) -> Option<Shuffle> {
        Some(match self {
            Self::Dpp(Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive, .. }) => {
                Shuffle::Rows { control, row_mask, bank_mask, bound_ctrl, fetch_inactive }
            }
            Self::Dpp8(Dpp8 { lanes, fetch_inactive, .. }) => {
                let lanes = std::array::from_fn(|pair| lanes[2 * pair] | lanes[2 * pair + 1] << 4);
                Shuffle::Eights { lanes, fetch_inactive }
            }
            Self::Vop3Dpp(Shuffled { shuffle, .. }) | Self::Vop3pDpp(Shuffled { shuffle, .. }) => {
                shuffle
            }
            _ => return None,
        })
    }

    /// A 64-bit encoding without its DPP. Others stay as they are.
    #[inline]
    pub fn unshuffled(self) -> Self {
        match self {
            Self::Vop3Dpp(fields) => Self::Vop3(fields.modifiers),
            Self::Vop3pDpp(fields) => Self::Vop3p(fields.modifiers),
            _ => self,
        }
    }
}

impl Shuffle {
    /// The 32-bit encoding that shuffles so, and has no modifiers.
    pub fn short(self) -> Fields {
        match self {
            Self::Rows { control, row_mask, bank_mask, bound_ctrl, fetch_inactive } => {
                let (abs, neg, op_sel) = (0, 0, 0);
                Fields::Dpp(Dpp {
                    control,
                    row_mask,
                    bank_mask,
                    bound_ctrl,
                    fetch_inactive,
                    abs,
                    neg,
                    op_sel,
                })
            }
            Self::Eights { lanes, fetch_inactive } => {
                let lanes = std::array::from_fn(|lane| lanes[lane / 2] >> (4 * (lane % 2)) & 0xf);
                Fields::Dpp8(Dpp8 { lanes, fetch_inactive, op_sel: 0 })
            }
        }
    }
}

/// The two operations of VOPD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dual {
    pub x: Opcode,
    pub y: Opcode,
    /// That of `v_fmaak_f32` and `v_fmamk_f32`, or else zero.
    pub constant: u32,
}

/// Masks are as in [`Vop3`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Vinterp {
    pub neg: u8,
    pub op_sel: u8,
    pub clamp: bool,
    /// It first waits until `expcnt` is at most this. Seven does not wait.
    pub wait_exp: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LdsDirect {
    pub attribute: u8,
    pub channel: u8,
    /// It first waits until at most this many vector instructions have yet to write their results.
    /// Fifteen does not wait.
    pub wait_vdst: u8,
    /// It does not wait for memory instructions to read their VGPRs. Gfx11 never does.
    pub overtakes_memory: bool,
}

impl Default for LdsDirect {
    /// It waits for nothing.
    fn default() -> Self {
        Self { attribute: 0, channel: 0, wait_vdst: 15, overtakes_memory: true }
    }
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
    pub cache: CacheBits,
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
    pub offset: u32,
    pub offen: bool,
    pub idxen: bool,
    pub cache: CacheBits,
    pub tfe: bool,
    pub lds: bool,
    /// MTBUF only. These are gfx9's numbers, which the encoder unifies from gfx10.
    pub data_format: u8,
    /// MTBUF only.
    pub number_format: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    pub dmask: u8,
    /// On gfx12 only samples hold this, and the others always have it.
    pub unorm: bool,
    pub cache: CacheBits,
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
    pub offset: i32,
    pub cache: CacheBits,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// A bit for each channel.
    pub enable: u8,
    /// Before gfx11, as is `valid_mask`.
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
    /// From gfx11: it stands for the wave of a mesh workgroup that M0 names.
    pub row: bool,
}

impl Export {
    pub const MRT0: u8 = 0;
    pub const MRTZ: u8 = 8;
    pub const NULL: u8 = 9;
    pub const POS0: u8 = 12;
    /// A primitive shader's vertex indices, from gfx10.
    pub const PRIMITIVE: u8 = 20;
    /// The two colours of dual-source blending, from gfx11.
    pub const DUAL_SOURCE0: u8 = 21;
    pub const PARAM0: u8 = 32;
}
