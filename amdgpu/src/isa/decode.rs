//! Words to instructions. This takes what the chip takes, which is a little more than LLVM does
//! (comparisons with DPP, for one) and than [`encode`](super::encode) writes.

use thiserror::Error;

use super::layout::{self, *};
use super::{
    Buffer, Dpp, Dpp8, DppControl, Ds, Export, Fields, Flat, Format, Image, Inst, Interp, Opcode,
    OpcodeFlags, OpcodeInfo, Operand, OperandType, Reg, Scattered, Sdwa, Smem, Vop3, Vop3p,
};
use crate::descriptor::ImageType;
use crate::format::from_unified;
use crate::{Generation, Offsets, Target};

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum DecodeError {
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("{0:#010x} starts no instruction of this chip")]
    UnknownOpcode(u32),
    #[error("{0} has an invalid {1}")]
    Invalid(Opcode, &'static str),
}

/// The instruction at the start of `words`, and how many of them it takes.
pub fn decode(words: &[u32], target: &Target) -> Result<(Inst, usize), DecodeError> {
    let &first = words.first().ok_or(DecodeError::Truncated)?;
    let bits = u64::from(first) | LITERAL.put(words.get(1).copied().unwrap_or(0));
    let (format, opcode) = identify(bits, target).ok_or(DecodeError::UnknownOpcode(first))?;
    let inst = Inst::new(opcode, &[], &[], Fields::None);
    let long = matches!(format, Format::Vop3 | Format::Vop3p);
    let literal = words.get(1 + usize::from(long)).copied().unwrap_or(0);
    let tail = words.get(2..).unwrap_or_default();
    let mut decoder = Decoder { bits, literal, tail, target, info: opcode.info(), inst };
    // Without their second dword these might seem invalid, where they are only cut short.
    if words.len() < 2 && matches!(format, Format::Mtbuf | Format::Mimg) {
        return Err(DecodeError::Truncated);
    }
    let invalid = |what| DecodeError::Invalid(opcode, what);
    decoder.inst.fields = decoder.fields(format).ok_or(invalid("modifier"))?;
    let inst = decoder.inst;
    if inst.dwords() > words.len() {
        return Err(DecodeError::Truncated);
    }
    let exists = |operand: &Operand| match *operand {
        Operand::Reg(reg, dwords) => reg.starts_tuple(dwords.into(), target.generation),
        Operand::Literal(_) => inst.fields.take_literal(target),
        Operand::None | Operand::Inline(_) => true,
    };
    let writable = |def: &Operand| match *def {
        Operand::Reg(reg, _) => reg.is_vgpr() || sop::DST.holds(reg.0),
        other => other == Operand::None,
    };
    if !inst.defs.iter().chain(&inst.srcs).all(exists) || !inst.defs.iter().all(writable) {
        return Err(invalid("operand"));
    }
    Ok((inst, inst.dwords()))
}

/// The format that the instruction is encoded in, and its opcode.
fn identify(bits: u64, target: &Target) -> Option<(Format, Opcode)> {
    let generation = target.generation;
    let format = layout::format_of(bits as u32, generation)?;
    let high = high_opcode_bit(format, generation).map_or(0, |(bit, below)| bit.get(bits) << below);
    let number = layout::signature(format, generation).2.get(bits) | high;
    let opcode = Opcode::by_number(format, number, target).or_else(|| {
        let long = format == Format::Vop3;
        let interp = Opcode::by_number(Format::Vintrp, number, target);
        let (native, base) =
            vop3_bases(generation).into_iter().find(|(_, base)| long && number >= *base)?;
        let promoted = Opcode::by_number(native, number - base, target);
        let promoted = promoted.filter(|opcode| opcode.literal_slot().is_none());
        promoted.or(interp.filter(|opcode| opcode.is_interp16()))
    })?;
    Some((format, opcode))
}

const VGPRS: u32 = Reg::vgpr(0).0 as u32;

fn registers(number: u32, dwords: u32) -> Operand {
    if dwords == 0 { Operand::None } else { Operand::Reg(Reg(number as u16), dwords as u8) }
}

/// An offset that was read as signed, without the bits that an unsigned range lacks.
fn within(range: Offsets, offset: i32) -> i32 {
    if range.min < 0 { offset } else { offset & range.max }
}

struct Decoder<'a> {
    bits: u64,
    /// The dword where a literal would be.
    literal: u32,
    /// The words after the first two.
    tail: &'a [u32],
    target: &'a Target,
    info: &'static OpcodeInfo,
    inst: Inst,
}

impl Decoder<'_> {
    /// Fills in the operands too.
    fn fields(&mut self, format: Format) -> Option<Fields> {
        Some(match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc => self.scalar()?,
            Format::Sopk | Format::Sopp => self.immediate(),
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.vop()?,
            Format::Vop3 if self.inst.opcode.is_interp16() => self.interp16()?,
            Format::Vop3 => self.vop3(),
            Format::Vop3p => self.vop3p(),
            Format::Vintrp => self.interp()?,
            Format::Smem => self.smem(),
            Format::Ds => self.ds(),
            Format::Mubuf | Format::Mtbuf => self.buffer()?,
            Format::Mimg => self.image()?,
            Format::Flat | Format::Global | Format::Scratch => self.flat()?,
            Format::Exp => self.export()?,
        })
    }

    fn get(&self, field: Field) -> u32 {
        field.get(self.bits)
    }

    fn flag(&self, field: Field) -> bool {
        field.flag(self.bits)
    }

    fn byte(&self, field: Field) -> u8 {
        field.byte(self.bits)
    }

    fn is_rdna(&self) -> bool {
        self.target.generation >= Generation::Gfx10
    }

    /// A bit that only gfx10 has.
    fn rdna_flag(&self, field: Field) -> bool {
        self.is_rdna() && self.flag(field)
    }

    /// One-bit fields as a mask.
    fn pair(&self, first: Field, second: Field) -> u8 {
        self.byte(first) | self.byte(second) << 1
    }

    fn has(&self, flags: OpcodeFlags) -> bool {
        self.info.flags.intersects(flags)
    }

    /// Sets a result from its register number, if the opcode has that result.
    fn def(&mut self, slot: usize, number: u32) {
        if let Some(ty) = self.info.defs.get(slot) {
            self.inst.defs[slot] = registers(number, ty.dwords_on(self.target));
        }
    }

    /// Sets a source from its 9-bit value, if the opcode has that source.
    fn src(&mut self, slot: usize, value: u32) {
        let Some(ty) = self.info.srcs.get(slot) else { return };
        let inline = Operand::Inline(value as u8);
        self.inst.srcs[slot] = match value {
            SOURCE_LITERAL => Operand::Literal(self.literal),
            ..VGPRS if inline.constant_bits(*ty).is_some() => inline,
            _ => registers(value, ty.dwords_on(self.target)),
        };
    }

    fn scalar(&mut self) -> Option<Fields> {
        self.def(0, self.get(sop::DST));
        self.src(0, self.get(sop::SRC0));
        self.src(1, self.get(sop::SRC1));
        if self.inst.opcode == Opcode::s_set_gpr_idx_on {
            let mode = self.get(sop::SRC1) & 0xf;
            self.inst.srcs[1] = Operand::inline(mode.into(), OperandType::I32)?;
        }
        Some(Fields::None)
    }

    fn immediate(&mut self) -> Fields {
        let literal = self.inst.opcode == Opcode::s_setreg_imm32_b32;
        self.def(0, self.get(sop::DST));
        self.src(0, if literal { SOURCE_LITERAL } else { self.get(sop::DST) });
        Fields::Imm(self.get(sop::IMM) as u16)
    }

    fn vector_result(&mut self, field: u32) {
        let scalar = self.has(OpcodeFlags::SCALAR_RESULT) || self.info.format == Format::Vopc;
        self.def(0, if scalar { field } else { VGPRS + field });
        if self.inst.opcode.compares_into_exec_alone(self.target) {
            self.def(0, Reg::EXEC.0.into());
        }
        if self.has(OpcodeFlags::ACCUMULATES) {
            self.inst.srcs[2] = self.inst.defs[0];
        }
    }

    fn vop(&mut self) -> Option<Fields> {
        let vcc = Reg::VCC.0.into();
        let second = VGPRS + self.get(vop::SRC1);
        let (src1, src2) = match self.inst.opcode.literal_slot() {
            Some(1) => (SOURCE_LITERAL, second),
            Some(_) => (second, SOURCE_LITERAL),
            None => (second, vcc),
        };
        self.src(0, self.get(vop::SRC0));
        self.src(1, src1);
        self.src(2, src2);
        self.def(1, vcc);
        self.vector_result(if self.info.format == Format::Vopc { vcc } else { self.get(vop::DST) });
        match self.get(vop::SRC0) {
            SOURCE_SDWA => self.sdwa().map(Fields::Sdwa),
            SOURCE_DPP => self.dpp().map(Fields::Dpp),
            source @ (SOURCE_DPP8 | SOURCE_DPP8_INACTIVE) if self.target.has_permlane => {
                self.src(0, VGPRS + self.get(dpp::SRC0));
                let lanes =
                    std::array::from_fn(|lane| (self.get(dpp8::LANES) >> (3 * lane) & 7) as u8);
                Some(Fields::Dpp8(Dpp8 { lanes, fetch_inactive: source == SOURCE_DPP8_INACTIVE }))
            }
            _ => Some(Fields::None),
        }
    }

    fn sdwa(&mut self) -> Option<Sdwa> {
        let mut fields = Sdwa {
            sext: self.pair(sdwa::SEXT0, sdwa::SEXT1),
            abs: self.pair(sdwa::ABS0, sdwa::ABS1),
            neg: self.pair(sdwa::NEG0, sdwa::NEG1),
            ..Sdwa::default()
        };
        let places =
            [(sdwa::SRC0, sdwa::SCALAR0, sdwa::SEL0), (vop::SRC1, sdwa::SCALAR1, sdwa::SEL1)];
        for (slot, (src, scalar, select)) in
            places.into_iter().enumerate().take(self.info.srcs.len())
        {
            let is_scalar = self.target.has_scalar_sdwa && self.flag(scalar);
            self.src(slot, self.get(src) + if is_scalar { 0 } else { VGPRS });
            fields.src_sel[slot] = *SELECTS.get(self.get(select) as usize)?;
        }
        if self.info.format != Format::Vopc {
            fields.dst_sel = *SELECTS.get(self.get(sdwa::DST_SEL) as usize)?;
            fields.dst_unused = *UNUSED.get(self.get(sdwa::DST_UNUSED) as usize)?;
            fields.clamp = self.flag(sdwa::CLAMP);
            if self.target.has_scalar_sdwa {
                fields.omod = OUTPUT_MODIFIERS[self.get(sdwa::OMOD) as usize];
            }
        } else if self.target.has_scalar_sdwa && self.flag(sdwa::HAS_SDST) {
            self.vector_result(self.get(sdwa::SDST));
        }
        Some(fields)
    }

    fn dpp(&mut self) -> Option<Dpp> {
        self.src(0, VGPRS + self.get(dpp::SRC0));
        Some(Dpp {
            control: DppControl::from_bits(self.get(dpp::CONTROL), self.target)?,
            row_mask: self.byte(dpp::ROW_MASK),
            bank_mask: self.byte(dpp::BANK_MASK),
            bound_ctrl: self.flag(dpp::BOUND_CTRL),
            fetch_inactive: self.rdna_flag(dpp::FETCH_INACTIVE),
            abs: self.pair(dpp::ABS0, dpp::ABS1),
            neg: self.pair(dpp::NEG0, dpp::NEG1),
        })
    }

    fn long_operands(&mut self) {
        for (slot, field) in [vop3::SRC0, vop3::SRC1, vop3::SRC2].into_iter().enumerate() {
            self.src(slot, self.get(field));
        }
        self.def(1, self.get(vop3::SDST));
        self.vector_result(self.get(vop3::DST));
    }

    fn vop3(&mut self) -> Fields {
        self.long_operands();
        let unless_carry = |field| if self.info.defs.len() < 2 { self.byte(field) } else { 0 };
        Fields::Vop3(Vop3 {
            abs: unless_carry(vop3::ABS),
            op_sel: if self.target.has_packed_math { unless_carry(vop3::OP_SEL) } else { 0 },
            neg: self.byte(vop3::NEG),
            clamp: self.flag(vop3::CLAMP),
            omod: OUTPUT_MODIFIERS[self.get(vop3::OMOD) as usize],
        })
    }

    fn vop3p(&mut self) -> Fields {
        self.long_operands();
        let op_sel_hi = self.byte(vop3p::OP_SEL_HI) | self.byte(vop3p::OP_SEL_HI2) << 2;
        Fields::Vop3p(Vop3p {
            op_sel: self.byte(vop3p::OP_SEL),
            op_sel_hi: op_sel_hi & ((1 << self.info.srcs.len()) - 1),
            neg_lo: self.byte(vop3::NEG),
            neg_hi: self.byte(vop3p::NEG_HI),
            clamp: self.flag(vop3::CLAMP),
        })
    }

    fn interp(&mut self) -> Option<Fields> {
        self.def(0, VGPRS + self.get(vintrp::DST));
        self.src(0, VGPRS + self.get(vintrp::SRC));
        let parameter = if self.info.srcs.is_empty() { self.byte(vintrp::SRC) } else { 0 };
        (parameter < 3).then_some(Fields::Interp(Interp {
            attribute: self.byte(vintrp::ATTRIBUTE),
            channel: self.byte(vintrp::CHANNEL),
            parameter,
            high: false,
            high_result: false,
        }))
    }

    fn interp16(&mut self) -> Option<Fields> {
        self.def(0, VGPRS + self.get(vop3::DST));
        self.src(0, self.get(vop3::SRC1));
        self.src(1, self.get(vop3::SRC2));
        let modifiers = [vop3::ABS, vintrp16::SOURCE_SEL, vop3::CLAMP, vop3::OMOD, vop3::NEG];
        (!modifiers.into_iter().any(|field| self.flag(field))).then_some(Fields::Interp(Interp {
            attribute: self.byte(vintrp16::ATTRIBUTE),
            channel: self.byte(vintrp16::CHANNEL),
            parameter: 0,
            high: self.flag(vintrp16::HIGH),
            high_result: self.flag(vintrp16::HIGH_RESULT),
        }))
    }

    fn returns(&self, glc: bool) -> bool {
        glc || !self.has(OpcodeFlags::ATOMIC)
    }

    fn smem(&mut self) -> Fields {
        let (glc, immediate) = (self.flag(smem::GLC), self.is_rdna() || self.flag(smem::IMM));
        if self.returns(glc) {
            self.def(0, self.get(smem::DATA));
        }
        self.src(0, self.get(smem::BASE) * 2);
        self.src(2, self.get(smem::DATA));
        let adds_sgpr = match self.target.generation {
            Generation::Gfx8 => false,
            Generation::Gfx9 => self.flag(smem::SOFFSET_ENABLE),
            Generation::Gfx10 => self.get(smem::SOFFSET) != Reg::NULL.0.into(),
        };
        if adds_sgpr {
            self.src(1, self.get(smem::SOFFSET));
        } else if !immediate {
            self.src(1, self.get(smem::OFFSET) & 0x7f);
        }
        let offset = if immediate { smem::OFFSET.signed(self.bits) } else { 0 };
        let offset = within(self.target.scalar_offsets, offset);
        Fields::Smem(Smem { offset, glc, dlc: self.rdna_flag(smem10::DLC) })
    }

    fn ds(&mut self) -> Fields {
        self.def(0, VGPRS + self.get(ds::DST));
        for (slot, field) in [ds::ADDRESS, ds::DATA0, ds::DATA1].into_iter().enumerate() {
            self.src(slot, VGPRS + self.get(field));
        }
        let gds = self.flag(if self.is_rdna() { ds10::GDS } else { ds::GDS });
        Fields::Ds(Ds { offset: self.get(ds::OFFSET) as u16, gds })
    }

    fn buffer(&mut self) -> Option<Fields> {
        let typed = self.info.format == Format::Mtbuf;
        let (data_format, number_format) = match (typed, self.is_rdna()) {
            (false, _) => (0, 0),
            (true, false) => (self.byte(mtbuf::DATA_FORMAT), self.byte(mtbuf::NUMBER_FORMAT)),
            (true, true) => {
                let (data, number) = from_unified(self.get(buffer10::FORMAT))?;
                (data as u8, number as u8)
            }
        };
        let fields = Buffer {
            offset: self.get(buffer::OFFSET) as u16,
            offen: self.flag(buffer::OFFEN),
            idxen: self.flag(buffer::IDXEN),
            glc: self.flag(buffer::GLC),
            slc: self.flag(buffer_slc(typed, self.target.generation)),
            dlc: self.rdna_flag(buffer10::DLC),
            tfe: self.flag(buffer::TFE),
            lds: !typed && self.flag(mubuf::LDS),
            data_format,
            number_format,
        };
        let data = VGPRS + self.get(buffer::DATA);
        let dwords = |fields: Buffer| fields.data_dwords(self.inst.opcode, self.target);
        let (loaded, stored) = (dwords(fields), dwords(Buffer { tfe: false, ..fields }));
        if !self.info.defs.is_empty() && self.returns(fields.glc) && !fields.lds {
            self.inst.defs[0] = registers(data, loaded);
        }
        self.src(0, self.get(buffer::RESOURCE) * 4);
        self.inst.srcs[1] = registers(VGPRS + self.get(buffer::ADDRESS), fields.address_dwords());
        self.src(2, self.get(buffer::SOFFSET));
        if self.info.srcs.len() > 3 {
            self.inst.srcs[3] = registers(data, stored);
        }
        Some(Fields::Buffer(fields))
    }

    fn image(&mut self) -> Option<Fields> {
        // Where gfx9 has `a16`, the others have a bit for short descriptors.
        if self.target.generation != Generation::Gfx9 && self.flag(mimg10::R128) {
            return None;
        }
        let rdna = self.is_rdna();
        let fields = Image {
            dmask: self.byte(mimg::DMASK),
            unorm: self.flag(mimg::UNORM),
            glc: self.flag(mimg::GLC),
            slc: self.flag(mimg::SLC),
            dlc: self.rdna_flag(mimg10::DLC),
            da: !rdna && self.flag(mimg::DA),
            dim: rdna.then(|| ImageType::ALL[self.get(mimg10::DIM) as usize]),
            a16: self.flag(if rdna { mimg10::A16 } else { mimg::A16 }),
            d16: self.flag(mimg::D16),
            tfe: self.flag(mimg::TFE),
            lwe: self.flag(mimg::LWE),
        };
        let opcode = self.inst.opcode;
        let data = registers(VGPRS + self.get(mimg::DATA), fields.data_dwords(opcode, self.target));
        if !self.info.defs.is_empty() && self.returns(fields.glc) {
            self.inst.defs[0] = data;
        }
        if !self.has(OpcodeFlags::LOAD) {
            self.inst.srcs[3] = data;
        }
        self.src(0, self.get(mimg::RESOURCE) * 4);
        let mut address_dwords = fields.address_dwords(opcode, self.target);
        if self.rdna_flag(mimg10::NSA) {
            let words = self.tail.iter().chain(std::iter::repeat(&0));
            let bytes = words.flat_map(|word| word.to_le_bytes()).take(address_dwords as usize - 1);
            self.inst.scattered = Scattered::new(bytes.map(|index| Reg::vgpr(index.into())))?;
            address_dwords = 1;
        }
        self.inst.srcs[1] = registers(VGPRS + self.get(mimg::ADDRESS), address_dwords);
        self.src(2, self.get(mimg::SAMPLER) * 4);
        let fits = !rdna || self.inst.scattered.dwords() == self.get(mimg10::NSA) as usize;
        fits.then_some(Fields::Image(fields))
    }

    fn flat(&mut self) -> Option<Fields> {
        let glc = self.flag(flat::GLC);
        if self.returns(glc) {
            self.def(0, VGPRS + self.get(flat::DST));
        }
        let segmented = self.info.format != Format::Flat;
        let mut address_dwords = if self.info.format == Format::Scratch { 1 } else { 2 };
        match self.get(flat::SADDR) {
            _ if !segmented => {}
            NO_SADDR if self.is_rdna() && self.info.format == Format::Scratch => address_dwords = 0,
            NO_SADDR => {}
            saddr if self.is_rdna() && saddr == Reg::NULL.0.into() => {}
            saddr => {
                self.src(1, saddr);
                address_dwords -= 1;
            }
        }
        self.inst.srcs[0] = registers(VGPRS + self.get(flat::ADDRESS), address_dwords);
        self.src(2, VGPRS + self.get(flat::DATA));
        let offset = if self.is_rdna() { flat10::OFFSET } else { flat::OFFSET }.signed(self.bits);
        let range = if segmented { self.target.global_offsets } else { self.target.flat_offsets };
        let (slc, dlc) = (self.flag(flat::SLC), self.rdna_flag(flat10::DLC));
        let fields = Flat { offset: within(range, offset) as i16, glc, slc, dlc };
        (!self.flag(flat::LDS)).then_some(Fields::Flat(fields))
    }

    fn export(&mut self) -> Option<Fields> {
        let fields = Export {
            target: self.byte(exp::TARGET),
            enable: self.byte(exp::ENABLE),
            compressed: self.flag(exp::COMPRESSED),
            done: self.flag(exp::DONE),
            valid_mask: self.flag(exp::VALID_MASK),
        };
        for (slot, vgpr) in self.get(exp::SOURCES).to_le_bytes().into_iter().enumerate() {
            if fields.reads(slot) {
                self.src(slot, VGPRS + u32::from(vgpr));
            }
        }
        fields.target_name(self.target.generation).map(|_| Fields::Export(fields))
    }
}
