//! Words to instructions. This takes what the chip takes, which is a little more than LLVM does
//! (comparisons with DPP, for one) and than [`encode`](super::encode) writes.

use thiserror::Error;

use super::layout::{self, *};
use super::{
    Buffer, Dpp, DppControl, Ds, Export, Fields, Flat, Format, Image, Inst, Interp, Opcode,
    OpcodeFlags, OpcodeInfo, Operand, OperandType, Reg, Sdwa, Smem, Vop3, Vop3p,
};
use crate::Target;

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
    let (format, opcode) = identify(first, target).ok_or(DecodeError::UnknownOpcode(first))?;
    let mut decoder =
        Decoder { bits, info: opcode.info(), inst: Inst::new(opcode, &[], &[], Fields::None) };
    let invalid = |what| DecodeError::Invalid(opcode, what);
    decoder.inst.fields = decoder.fields(format).ok_or(invalid("modifier"))?;
    let inst = decoder.inst;
    if inst.dwords() > words.len() {
        return Err(DecodeError::Truncated);
    }
    let exists = |operand: &Operand| match *operand {
        Operand::Reg(reg, dwords) => reg.starts_tuple(dwords.into()),
        Operand::Literal(_) => matches!(inst.fields, Fields::None | Fields::Imm(_)),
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
fn identify(word: u32, target: &Target) -> Option<(Format, Opcode)> {
    let format = layout::format_of(word)?;
    let number = layout::signature(format).2.get(word.into());
    let opcode = Opcode::by_number(format, number, target).or_else(|| {
        let long = format == Format::Vop3;
        let interp = Opcode::by_number(Format::Vintrp, number, target);
        let (native, base) = VOP3_BASES.into_iter().find(|(_, base)| long && number >= *base)?;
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

struct Decoder {
    bits: u64,
    info: &'static OpcodeInfo,
    inst: Inst,
}

impl Decoder {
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
            Format::Mubuf | Format::Mtbuf => self.buffer(),
            Format::Mimg => self.image(),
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
            self.inst.defs[slot] = registers(number, ty.dwords());
        }
    }

    /// Sets a source from its 9-bit value, if the opcode has that source.
    fn src(&mut self, slot: usize, value: u32) {
        let Some(ty) = self.info.srcs.get(slot) else { return };
        let inline = Operand::Inline(value as u8);
        self.inst.srcs[slot] = match value {
            SOURCE_LITERAL => Operand::Literal(self.get(LITERAL)),
            ..VGPRS if inline.constant_bits(*ty).is_some() => inline,
            _ => registers(value, ty.dwords()),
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
            self.src(slot, self.get(src) + if self.flag(scalar) { 0 } else { VGPRS });
            fields.src_sel[slot] = *SELECTS.get(self.get(select) as usize)?;
        }
        if self.info.format != Format::Vopc {
            fields.dst_sel = *SELECTS.get(self.get(sdwa::DST_SEL) as usize)?;
            fields.dst_unused = *UNUSED.get(self.get(sdwa::DST_UNUSED) as usize)?;
            fields.clamp = self.flag(sdwa::CLAMP);
            fields.omod = OUTPUT_MODIFIERS[self.get(sdwa::OMOD) as usize];
        } else if self.flag(sdwa::HAS_SDST) {
            self.def(0, self.get(sdwa::SDST));
        }
        Some(fields)
    }

    fn dpp(&mut self) -> Option<Dpp> {
        self.src(0, VGPRS + self.get(dpp::SRC0));
        Some(Dpp {
            control: DppControl::from_bits(self.get(dpp::CONTROL))?,
            row_mask: self.byte(dpp::ROW_MASK),
            bank_mask: self.byte(dpp::BANK_MASK),
            bound_ctrl: self.flag(dpp::BOUND_CTRL),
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
            op_sel: unless_carry(vop3::OP_SEL),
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
        let (glc, immediate) = (self.flag(smem::GLC), self.flag(smem::IMM));
        if self.returns(glc) {
            self.def(0, self.get(smem::DATA));
        }
        self.src(0, self.get(smem::BASE) * 2);
        self.src(2, self.get(smem::DATA));
        if self.flag(smem::SOFFSET_ENABLE) {
            self.src(1, self.get(smem::SOFFSET));
        } else if !immediate {
            self.src(1, self.get(smem::OFFSET) & 0x7f);
        }
        Fields::Smem(Smem {
            offset: if immediate { smem::OFFSET.signed(self.bits) } else { 0 },
            glc,
        })
    }

    fn ds(&mut self) -> Fields {
        self.def(0, VGPRS + self.get(ds::DST));
        for (slot, field) in [ds::ADDRESS, ds::DATA0, ds::DATA1].into_iter().enumerate() {
            self.src(slot, VGPRS + self.get(field));
        }
        Fields::Ds(Ds { offset: self.get(ds::OFFSET) as u16, gds: self.flag(ds::GDS) })
    }

    fn buffer(&mut self) -> Fields {
        let typed = self.info.format == Format::Mtbuf;
        let if_typed = |field| if typed { self.byte(field) } else { 0 };
        let fields = Buffer {
            offset: self.get(buffer::OFFSET) as u16,
            offen: self.flag(buffer::OFFEN),
            idxen: self.flag(buffer::IDXEN),
            glc: self.flag(buffer::GLC),
            slc: self.flag(if typed { mtbuf::SLC } else { mubuf::SLC }),
            tfe: self.flag(buffer::TFE),
            lds: !typed && self.flag(mubuf::LDS),
            data_format: if_typed(mtbuf::DATA_FORMAT),
            number_format: if_typed(mtbuf::NUMBER_FORMAT),
        };
        let data = VGPRS + self.get(buffer::DATA);
        if let [result] = self.info.defs
            && self.returns(fields.glc)
            && !fields.lds
        {
            self.inst.defs[0] = registers(data, result.dwords() + u32::from(fields.tfe));
        }
        self.src(0, self.get(buffer::RESOURCE) * 4);
        self.inst.srcs[1] = registers(VGPRS + self.get(buffer::ADDRESS), fields.address_dwords());
        self.src(2, self.get(buffer::SOFFSET));
        self.src(3, data);
        Fields::Buffer(fields)
    }

    fn image(&mut self) -> Fields {
        let fields = Image {
            dmask: self.byte(mimg::DMASK),
            unorm: self.flag(mimg::UNORM),
            glc: self.flag(mimg::GLC),
            slc: self.flag(mimg::SLC),
            da: self.flag(mimg::DA),
            a16: self.flag(mimg::A16),
            d16: self.flag(mimg::D16),
            tfe: self.flag(mimg::TFE),
            lwe: self.flag(mimg::LWE),
        };
        let opcode = self.inst.opcode;
        let data = registers(VGPRS + self.get(mimg::DATA), fields.data_dwords(opcode));
        if !self.info.defs.is_empty() && self.returns(fields.glc) {
            self.inst.defs[0] = data;
        }
        if !self.has(OpcodeFlags::LOAD) {
            self.inst.srcs[3] = data;
        }
        self.src(0, self.get(mimg::RESOURCE) * 4);
        self.inst.srcs[1] =
            registers(VGPRS + self.get(mimg::ADDRESS), fields.least_address_dwords(opcode));
        self.src(2, self.get(mimg::SAMPLER) * 4);
        Fields::Image(fields)
    }

    fn flat(&mut self) -> Option<Fields> {
        let glc = self.flag(flat::GLC);
        if self.returns(glc) {
            self.def(0, VGPRS + self.get(flat::DST));
        }
        let segmented = self.info.format != Format::Flat;
        let mut address_dwords = if self.info.format == Format::Scratch { 1 } else { 2 };
        if segmented && self.get(flat::SADDR) != NO_SADDR {
            self.src(1, self.get(flat::SADDR));
            address_dwords -= 1;
        }
        self.inst.srcs[0] = registers(VGPRS + self.get(flat::ADDRESS), address_dwords);
        self.src(2, VGPRS + self.get(flat::DATA));
        let offset = flat::OFFSET.signed(self.bits) as i16;
        let offset = if segmented { offset } else { offset & 0xfff };
        let fields = Flat { offset, glc, slc: self.flag(flat::SLC) };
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
        fields.target_name().map(|_| Fields::Export(fields))
    }
}
