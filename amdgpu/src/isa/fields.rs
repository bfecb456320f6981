//! The modifiers, offsets and flags of each encoding.

use crate::descriptor::ImageType;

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
