//! Instructions to words. Each operand is checked as it is turned into its field's value.

use thiserror::Error;

use super::layout::{self, *};
use super::{
    Buffer, Dpp, Dpp8, Ds, Export, Fields, Flat, Form, Format, Image, Inst, Interp, Opcode,
    OpcodeFlags, OpcodeInfo, Operand, OperandType, OutputModifier, Reg, Sdwa, Smem, Vop3, Vop3p,
};

use crate::{Generation, Target};

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[error("cannot encode {opcode}: {reason}")]
pub struct EncodeError {
    pub opcode: Opcode,
    pub reason: &'static str,
}

type Checked<T> = Result<T, &'static str>;

/// Appends the instruction's words, or nothing if its encoding cannot hold it.
pub fn encode(inst: &Inst, target: &Target, words: &mut Vec<u32>) -> Result<(), EncodeError> {
    let encoder = Encoder { inst, info: inst.opcode.info(), form: inst.opcode.on(target), target };
    let bits = encoder.bits().map_err(|reason| EncodeError { opcode: inst.opcode, reason })?;
    words.push(bits as u32);
    let dwords = inst.dwords();
    if dwords > 1 {
        words.push((bits >> 32) as u32);
    }
    if dwords > 2 {
        push_tail(inst, words);
    }
    Ok(())
}

/// What follows a 64-bit instruction on gfx10: a literal, or the rest of an image address.
fn push_tail(inst: &Inst, words: &mut Vec<u32>) {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    words.extend(inst.literal());
    words.extend(inst.scattered.bytes().chunks(4).map(word));
}

fn require(holds: bool, reason: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(reason) }
}

/// The value of a source field.
fn source(operand: Operand, dwords: u32, generation: Generation) -> Checked<u32> {
    match operand {
        Operand::None => Err("an operand is missing"),
        Operand::Reg(reg, size) => {
            require(u32::from(size) == dwords, "an operand has the wrong number of registers")?;
            require(
                reg.starts_tuple(dwords, generation),
                "registers are misaligned or do not exist",
            )?;
            Ok(reg.0.into())
        }
        Operand::Inline(field) => {
            require(operand.constant_bits(OperandType::I32).is_some(), "no such inline constant")?;
            Ok(field.into())
        }
        Operand::Literal(_) => Ok(SOURCE_LITERAL),
    }
}

fn scalar_source(operand: Operand, dwords: u32, generation: Generation) -> Checked<u32> {
    require(!operand.is_vgpr(), "a scalar operand is a VGPR")?;
    source(operand, dwords, generation)
}

fn sgpr(operand: Operand, dwords: u32, generation: Generation) -> Checked<u32> {
    let field = source(operand, dwords, generation)?;
    require(sop::DST.holds(field), "an operand must be an SGPR")?;
    Ok(field)
}

/// Zero for an operand of no dwords, which must be absent.
fn vgpr(operand: Operand, dwords: u32, generation: Generation) -> Checked<u32> {
    if dwords == 0 {
        return require(operand == Operand::None, "an operand has no place").map(|()| 0);
    }
    let field = source(operand, dwords, generation)?;
    field.checked_sub(Reg::vgpr(0).0.into()).ok_or("an operand must be a VGPR")
}

fn bit(mask: u8, index: usize) -> u8 {
    mask >> index & 1
}

struct Encoder<'a> {
    inst: &'a Inst,
    info: &'static OpcodeInfo,
    form: &'static Form,
    target: &'a Target,
}

impl Encoder<'_> {
    fn bits(&self) -> Checked<u64> {
        use Format::*;
        require(self.inst.opcode.available(self.target), "the chip lacks it")?;
        let format = self.form.format;
        require(
            self.inst.scattered.is_empty() || format == Mimg,
            "only an image address can be scattered",
        )?;
        if format.is_valu() {
            self.check_vector_sources()?;
        }
        let literal = self.literal()?;
        let operands = match (format, &self.inst.fields) {
            (Sop1 | Sop2 | Sopc, Fields::None) => self.scalar()?,
            (Sopp, Fields::None) => 0,
            (Sopp, Fields::Imm(imm)) => sop::IMM.put(*imm),
            (Sopk, Fields::Imm(imm)) => self.sopk()? | sop::IMM.put(*imm),
            (Vop1 | Vop2 | Vopc, Fields::None) => self.vop()?,
            (Vop1 | Vop2 | Vopc, Fields::Sdwa(fields)) => self.sdwa(fields)?,
            (Vop1 | Vop2 | Vopc, Fields::Dpp(fields)) => self.dpp(fields)?,
            (Vop1 | Vop2 | Vopc, Fields::Dpp8(fields)) => self.dpp8(fields)?,
            (Vop1 | Vop2 | Vopc | Vop3, Fields::Vop3(fields)) => return self.vop3(fields),
            (Vop3p, Fields::Vop3p(fields)) => return self.vop3p(fields),
            (Vintrp, Fields::Interp(fields)) => return self.interp(fields),
            (Smem, Fields::Smem(fields)) => self.smem(fields)?,
            (Ds, Fields::Ds(fields)) => self.ds(fields)?,
            (Mubuf | Mtbuf, Fields::Buffer(fields)) => self.buffer(fields)?,
            (Mimg, Fields::Image(fields)) => self.image(fields)?,
            (Flat | Global | Scratch, Fields::Flat(fields)) => self.flat(fields)?,
            (Exp, Fields::Export(fields)) => self.export(fields)?,
            _ => return Err("its fields are those of another format"),
        };
        Ok(self.head(format, 0) | operands | literal)
    }

    fn head(&self, format: Format, base: u32) -> u64 {
        let (mark, _, opcode) = layout::signature(format, self.target.generation);
        u64::from(mark) | opcode.put(base + u32::from(self.form.number))
    }

    fn high_opcode_bit(&self) -> u64 {
        let place = high_opcode_bit(self.form.format, self.target.generation);
        place.map_or(0, |(bit, below)| bit.put(self.form.number >> below))
    }

    fn has(&self, flags: OpcodeFlags) -> bool {
        self.form.has(flags)
    }

    fn is_rdna(&self) -> bool {
        self.target.generation >= Generation::Gfx10
    }

    fn vgprs(&self, operand: Operand, dwords: u32) -> Checked<u32> {
        vgpr(operand, dwords, self.target.generation)
    }

    fn dlc(&self, field: Field, dlc: bool) -> Checked<u64> {
        require(!dlc || self.target.has_gl1, "the chip has no dlc")?;
        require(!dlc || !self.has(OpcodeFlags::ATOMIC), "an atomic takes no dlc")?;
        Ok(field.put(dlc))
    }

    /// The operand in a result slot and the dwords that it should have.
    fn def(&self, slot: usize) -> (Operand, u32) {
        (self.inst.defs[slot], self.info.defs.get(slot).map_or(0, |ty| ty.dwords_on(self.target)))
    }

    fn src(&self, slot: usize) -> (Operand, u32) {
        (self.inst.srcs[slot], self.info.srcs.get(slot).map_or(0, |ty| ty.dwords_on(self.target)))
    }

    /// A source's field, by `kind`, or zero if the opcode has no such source.
    fn src_field(
        &self,
        slot: usize,
        kind: impl Fn(Operand, u32, Generation) -> Checked<u32>,
    ) -> Checked<u32> {
        match self.src(slot) {
            (_, 0) => Ok(0),
            (operand, dwords) => kind(operand, dwords, self.target.generation),
        }
    }

    fn def_field(
        &self,
        slot: usize,
        kind: impl Fn(Operand, u32, Generation) -> Checked<u32>,
    ) -> Checked<u32> {
        match self.def(slot) {
            (_, 0) => Ok(0),
            (operand, dwords) => kind(operand, dwords, self.target.generation),
        }
    }

    fn literal(&self) -> Checked<u64> {
        let Some(value) = self.inst.literal() else { return Ok(0) };
        require(self.inst.fields.take_literal(self.target), "this encoding takes no literal")?;
        let opcode = self.inst.opcode;
        for (slot, src) in self.inst.srcs.iter().enumerate() {
            if let Operand::Literal(other) = *src {
                let bits = self.info.srcs.get(slot).ok_or("an operand has no place")?.bits();
                let fits = match self.inst.fields {
                    Fields::Vop3(Vop3 { abs, neg, .. }) => {
                        opcode.takes_vop3_literal(slot, bit(abs | neg, slot) != 0, self.target)
                    }
                    Fields::Vop3p(_) => opcode.takes_vop3_literal(slot, false, self.target),
                    _ => true,
                };
                require(fits, "this source takes no literal")?;
                require(other == value, "it has two literals")?;
                require(bits > 16 || value >> 16 == 0, "a 16-bit literal has more bits")?;
            }
        }
        Ok(LITERAL.put(value))
    }

    fn scalar(&self) -> Checked<u64> {
        let src1 = if self.inst.opcode == Opcode::s_set_gpr_idx_on {
            let is_mode = |mode| Operand::inline(mode, OperandType::I32) == Some(self.inst.srcs[1]);
            let mode = (0..16).find(|&mode| is_mode(mode));
            mode.ok_or("the indexing mode must be an inline constant below 16")? as u32
        } else {
            self.src_field(1, scalar_source)?
        };
        Ok(sop::DST.put(self.def_field(0, sgpr)?)
            | sop::SRC0.put(self.src_field(0, scalar_source)?)
            | sop::SRC1.put(src1))
    }

    fn sopk(&self) -> Checked<u64> {
        if self.inst.opcode == Opcode::s_setreg_imm32_b32 {
            return require(self.inst.literal().is_some(), "it needs a literal").map(|()| 0);
        }
        if self.info.defs.is_empty() {
            return Ok(sop::DST.put(self.src_field(0, sgpr)?));
        }
        let src = self.inst.srcs[0];
        require(src == Operand::None || src == self.inst.defs[0], "it works in place")?;
        Ok(sop::DST.put(self.def_field(0, sgpr)?))
    }

    fn check_vector_sources(&self) -> Checked<()> {
        let Inst { opcode, defs, srcs, .. } = self.inst;
        let reads = self.inst.constant_bus_reads();
        require(
            reads <= opcode.constant_bus_limit(self.target),
            "it reads too many SGPRs and literals",
        )?;
        if self.has(OpcodeFlags::ACCUMULATES) {
            require(srcs[2] == defs[0], "the accumulator is not the result's register")?;
        }
        if opcode.needs_vgpr_source() {
            require(srcs[0].is_vgpr(), "an operand must be a VGPR")?;
        }
        if self.has(OpcodeFlags::PERMUTES) {
            require(!srcs[1].is_vgpr() && !srcs[2].is_vgpr(), "the lanes are in a VGPR")?;
        }
        if self.has(OpcodeFlags::IGNORES_EXEC) {
            require(!srcs[1].is_vgpr(), "the lane is a VGPR")?;
            require(defs[0].is_vgpr() != srcs[0].is_vgpr(), "it must cross the register files")?;
        }
        Ok(())
    }

    fn vector_result(&self) -> Checked<u32> {
        if self.inst.opcode.compares_into_exec_alone(self.target) {
            let is_exec = self.inst.defs[0] == Operand::mask(Reg::EXEC, self.target);
            require(is_exec, "its result must be EXEC").map(|()| Reg::EXEC.0.into())
        } else if self.has(OpcodeFlags::SCALAR_RESULT) || self.info.format == Format::Vopc {
            self.def_field(0, sgpr)
        } else {
            self.def_field(0, vgpr)
        }
    }

    /// The result field of a 32-bit encoding, where every lane mask must be VCC.
    fn short_result(&self) -> Checked<u64> {
        if self.inst.opcode.compares_into_exec_alone(self.target) {
            return self.vector_result().map(|_| 0);
        }
        let defs = self.info.defs.iter().zip(&self.inst.defs);
        let mut operands = defs.chain(self.info.srcs.iter().zip(&self.inst.srcs));
        let vcc = Operand::mask(Reg::VCC, self.target);
        let fits = operands.all(|(ty, operand)| *ty != OperandType::Mask || *operand == vcc);
        require(fits, "a lane mask must be VCC in this encoding")?;
        Ok(if self.info.format == Format::Vopc { 0 } else { vop::DST.put(self.vector_result()?) })
    }

    fn vop(&self) -> Checked<u64> {
        let literal_slot = self.inst.opcode.literal_slot();
        if let Some(slot) = literal_slot {
            require(matches!(self.inst.srcs[slot], Operand::Literal(_)), "it needs a literal")?;
        }
        let second = if literal_slot == Some(1) { 2 } else { 1 };
        Ok(self.short_result()?
            | vop::SRC0.put(self.src_field(0, source)?)
            | vop::SRC1.put(self.src_field(second, vgpr)?))
    }

    fn check_input_modifiers(&self, abs: u8, neg: u8) -> Checked<()> {
        let used = abs | neg;
        let fits = used == 0 || used & !self.inst.opcode.float_sources() == 0;
        require(fits, "a source that is no float has abs or neg")
    }

    fn sdwa(&self, fields: &Sdwa) -> Checked<u64> {
        require(!self.has(OpcodeFlags::NO_SDWA), "it has no SDWA form")?;
        self.check_input_modifiers(fields.abs, fields.neg)?;
        require(fields.sext & self.inst.opcode.float_sources() == 0, "a float source has sext")?;
        let scalar = self.target.has_scalar_sdwa;
        let result = if self.info.format == Format::Vopc {
            require(!fields.clamp && fields.omod == OutputModifier::None, "it takes no clamp")?;
            match self.vector_result()? {
                _ if !scalar || self.inst.opcode.compares_into_exec_alone(self.target) => {
                    self.short_result()?
                }
                sdst if sdst == Reg::VCC.0.into() => 0,
                sdst => sdwa::SDST.put(sdst) | sdwa::HAS_SDST.put(true),
            }
        } else {
            let scalable =
                fields.omod == OutputModifier::None || (scalar && self.info.defs[0].is_float());
            require(scalable, "it takes no output modifier")?;
            self.short_result()?
                | sdwa::DST_SEL.put(fields.dst_sel as u8)
                | sdwa::DST_UNUSED.put(fields.dst_unused as u8)
                | sdwa::CLAMP.put(fields.clamp)
                | sdwa::OMOD.put(fields.omod as u8)
        };
        let mut bits = result | vop::SRC0.put(SOURCE_SDWA);
        let places = [
            [sdwa::SRC0, sdwa::SCALAR0, sdwa::SEL0, sdwa::SEXT0, sdwa::NEG0, sdwa::ABS0],
            [vop::SRC1, sdwa::SCALAR1, sdwa::SEL1, sdwa::SEXT1, sdwa::NEG1, sdwa::ABS1],
        ];
        for (slot, place) in places.into_iter().enumerate().take(self.info.srcs.len()) {
            let [src, is_scalar, select, sext, neg, abs] = place;
            require(scalar || self.inst.srcs[slot].is_vgpr(), "an operand must be a VGPR")?;
            bits |= src.put(self.src_field(slot, source)?)
                | is_scalar.put(!self.inst.srcs[slot].is_vgpr())
                | select.put(fields.src_sel[slot] as u8)
                | sext.put(bit(fields.sext, slot))
                | neg.put(bit(fields.neg, slot))
                | abs.put(bit(fields.abs, slot));
        }
        Ok(bits)
    }

    fn dpp(&self, fields: &Dpp) -> Checked<u64> {
        require(!self.has(OpcodeFlags::NO_DPP), "it has no DPP form")?;
        self.check_input_modifiers(fields.abs, fields.neg)?;
        require(dpp::ROW_MASK.holds(fields.row_mask | fields.bank_mask), "a DPP mask is too wide")?;
        require(!fields.fetch_inactive || self.target.has_permlane, "the chip has no fi")?;
        Ok(self.short_result()?
            | vop::SRC0.put(SOURCE_DPP)
            | vop::SRC1.put(self.src_field(1, vgpr)?)
            | dpp::SRC0.put(self.src_field(0, vgpr)?)
            | dpp::CONTROL.put(fields.control.bits(self.target).ok_or("no such DPP control")?)
            | dpp::FETCH_INACTIVE.put(fields.fetch_inactive)
            | dpp::BOUND_CTRL.put(fields.bound_ctrl)
            | dpp::NEG0.put(bit(fields.neg, 0))
            | dpp::ABS0.put(bit(fields.abs, 0))
            | dpp::NEG1.put(bit(fields.neg, 1))
            | dpp::ABS1.put(bit(fields.abs, 1))
            | dpp::BANK_MASK.put(fields.bank_mask)
            | dpp::ROW_MASK.put(fields.row_mask))
    }

    fn dpp8(&self, fields: &Dpp8) -> Checked<u64> {
        require(self.target.has_permlane && !self.has(OpcodeFlags::NO_DPP), "it has no DPP8 form")?;
        require(fields.lanes.iter().all(|&lane| lane < 8), "DPP8 reaches eight lanes")?;
        let lanes = fields.lanes.iter().rfold(0, |bits, &lane| bits << 3 | u32::from(lane));
        Ok(self.short_result()?
            | vop::SRC0.put(if fields.fetch_inactive { SOURCE_DPP8_INACTIVE } else { SOURCE_DPP8 })
            | vop::SRC1.put(self.src_field(1, vgpr)?)
            | dpp::SRC0.put(self.src_field(0, vgpr)?)
            | dpp8::LANES.put(lanes))
    }

    fn long_operands(&self) -> Checked<u64> {
        let src2 = match self.info.srcs.get(2) {
            _ if self.has(OpcodeFlags::ACCUMULATES) => 0,
            Some(OperandType::Mask) => self.src_field(2, sgpr)?,
            _ => self.src_field(2, source)?,
        };
        Ok(vop3::DST.put(self.vector_result()?)
            | vop3::SRC0.put(self.src_field(0, source)?)
            | vop3::SRC1.put(self.src_field(1, source)?)
            | vop3::SRC2.put(src2))
    }

    fn vop3(&self, fields: &Vop3) -> Checked<u64> {
        require(!self.has(OpcodeFlags::NO_VOP3), "it has no VOP3 form")?;
        self.check_input_modifiers(fields.abs, fields.neg)?;
        require(!fields.clamp || self.has(OpcodeFlags::CLAMP), "it takes no clamp")?;
        let scalable = fields.omod == OutputModifier::None || self.has(OpcodeFlags::OMOD);
        require(scalable, "it takes no output modifier")?;
        let selectable = match self.has(OpcodeFlags::OP_SEL) {
            false => 0,
            true if self.has(OpcodeFlags::PERMUTES) => 0b11,
            true => 0b1000 | self.source_mask(),
        };
        require(fields.op_sel & !selectable == 0, "it takes no such op_sel")?;
        require(fields.abs == 0 || self.info.defs.len() < 2, "a carry out leaves no room for abs")?;
        let bases = vop3_bases(self.target.generation);
        let base = bases.iter().find(|(format, _)| *format == self.form.format);
        Ok(self.head(Format::Vop3, base.map_or(0, |(_, base)| *base))
            | self.long_operands()?
            | vop3::SDST.put(self.def_field(1, sgpr)?)
            | vop3::ABS.put(fields.abs)
            | vop3::OP_SEL.put(fields.op_sel)
            | vop3::CLAMP.put(fields.clamp)
            | vop3::OMOD.put(fields.omod as u8)
            | vop3::NEG.put(fields.neg))
    }

    fn source_mask(&self) -> u8 {
        (1 << self.info.srcs.len()) - 1
    }

    fn vop3p(&self, fields: &Vop3p) -> Checked<u64> {
        self.check_input_modifiers(fields.neg_hi, fields.neg_lo)?;
        require(fields.op_sel & !self.source_mask() == 0, "it takes no such op_sel")?;
        let in_order = fields.op_sel == 0 && fields.op_sel_hi == self.source_mask();
        require(in_order || self.info.srcs[0] != OperandType::I32, "its sources have no halves")?;
        // LLVM sets the bit of a source that is not there.
        let op_sel_hi = fields.op_sel_hi | !self.source_mask();
        Ok(self.head(Format::Vop3p, 0)
            | self.long_operands()?
            | vop3p::NEG_HI.put(fields.neg_hi)
            | vop3p::OP_SEL.put(fields.op_sel)
            | vop3p::OP_SEL_HI.put(op_sel_hi)
            | vop3p::OP_SEL_HI2.put(bit(op_sel_hi, 2))
            | vop3::CLAMP.put(fields.clamp)
            | vop3::NEG.put(fields.neg_lo))
    }

    fn interp(&self, fields: &Interp) -> Checked<u64> {
        let exists = vintrp::ATTRIBUTE.holds(fields.attribute) && fields.channel < 4;
        require(exists && fields.parameter < 3, "no such attribute")?;
        require(!fields.high_result || self.has(OpcodeFlags::OP_SEL), "it takes no op_sel")?;
        let dst = self.def_field(0, vgpr)?;
        let src = self.src_field(0, vgpr)?;
        if self.inst.opcode.is_interp16() {
            let other = (self.info.srcs.len() > 1).then(|| self.src_field(1, vgpr)).transpose()?;
            return Ok(self.head(Format::Vop3, 0)
                | vop3::DST.put(dst)
                | vintrp16::ATTRIBUTE.put(fields.attribute)
                | vintrp16::CHANNEL.put(fields.channel)
                | vintrp16::HIGH.put(fields.high)
                | vintrp16::HIGH_RESULT.put(fields.high_result)
                | vop3::SRC1.put(Reg::vgpr(src).0)
                | vop3::SRC2.put(other.map_or(0, |other| Reg::vgpr(other).0)));
        }
        require(!fields.high, "a 32-bit attribute has no upper half")?;
        Ok(self.head(Format::Vintrp, 0)
            | vintrp::DST.put(dst)
            | vintrp::ATTRIBUTE.put(fields.attribute)
            | vintrp::CHANNEL.put(fields.channel)
            | vintrp::SRC.put(if self.info.srcs.is_empty() {
                fields.parameter.into()
            } else {
                src
            }))
    }

    fn smem(&self, fields: &Smem) -> Checked<u64> {
        let data = if self.info.srcs.len() > 2 {
            self.check_atomic_in_place(2, fields.glc)?;
            self.src_field(2, sgpr)?
        } else {
            self.def_field(0, sgpr)?
        };
        require(data < Reg::M0.0.into(), "scalar memory cannot reach M0 or EXEC")?;
        let bits =
            smem::DATA.put(data) | smem::GLC.put(fields.glc) | self.dlc(smem10::DLC, fields.dlc)?;
        let Some(&base) = self.info.srcs.first() else { return Ok(bits) };
        let signed = base == OperandType::I64;
        require(
            self.target.scalar_offsets.contains(fields.offset) && (signed || fields.offset >= 0),
            OFFSET,
        )?;
        let immediate = smem::IMM.put(!self.is_rdna()) | smem::OFFSET.put(fields.offset);
        let offset = match self.inst.srcs[1] {
            Operand::None if self.is_rdna() => immediate | smem::SOFFSET.put(Reg::NULL.0),
            Operand::None => immediate,
            Operand::NULL => return Err("a missing offset is left empty"),
            _ if self.is_rdna() => immediate | smem::SOFFSET.put(self.src_field(1, sgpr)?),
            _ if fields.offset == 0 => smem::OFFSET.put(self.src_field(1, sgpr)?),
            _ => {
                require(self.target.has_scalar_offset_sum, "it adds an SGPR or a constant")?;
                immediate
                    | smem::SOFFSET_ENABLE.put(true)
                    | smem::SOFFSET.put(self.src_field(1, sgpr)?)
            }
        };
        Ok(bits | offset | smem::BASE.put(self.src_field(0, sgpr)? / 2))
    }

    /// These formats have one data field, so an atomic's result replaces the start of its data.
    fn check_atomic_in_place(&self, data_slot: usize, glc: bool) -> Checked<()> {
        let (result, data) = (self.inst.defs[0], self.inst.srcs[data_slot]);
        if glc && self.has(OpcodeFlags::ATOMIC) {
            let in_place = result != Operand::None
                && result.registers().start == data.registers().start
                && result.registers().len() <= data.registers().len();
            require(in_place, "an atomic with glc returns in its data's registers")
        } else {
            require(result == Operand::None, "it has no result")
        }
    }

    fn ds(&self, fields: &Ds) -> Checked<u64> {
        require(fields.gds || !self.has(OpcodeFlags::GDS_ONLY), "it works only on GDS")?;
        Ok(ds::OFFSET.put(fields.offset)
            | if self.is_rdna() { ds10::GDS } else { ds::GDS }.put(fields.gds)
            | ds::ADDRESS.put(self.src_field(0, vgpr)?)
            | ds::DATA0.put(self.src_field(1, vgpr)?)
            | ds::DATA1.put(self.src_field(2, vgpr)?)
            | ds::DST.put(self.def_field(0, vgpr)?))
    }

    fn buffer(&self, fields: &Buffer) -> Checked<u64> {
        if self.info.srcs.is_empty() {
            return Ok(0);
        }
        require(buffer::OFFSET.holds(fields.offset), OFFSET)?;
        let dwords = fields.data_dwords(self.inst.opcode, self.target);
        let data = if self.has(OpcodeFlags::LOAD) {
            self.vgprs(self.inst.defs[0], if fields.lds { 0 } else { dwords })?
        } else {
            require(!fields.lds && !fields.tfe, "only a load takes lds or tfe")?;
            self.check_atomic_in_place(3, fields.glc)?;
            self.vgprs(self.inst.srcs[3], dwords)?
        };
        let typed = self.info.format == Format::Mtbuf;
        Ok(if typed { self.typed_buffer(fields)? } else { mubuf::LDS.put(fields.lds) }
            | buffer_slc(typed, self.target.generation).put(fields.slc)
            | self.dlc(buffer10::DLC, fields.dlc)?
            | buffer::OFFSET.put(fields.offset)
            | buffer::OFFEN.put(fields.offen)
            | buffer::IDXEN.put(fields.idxen)
            | buffer::GLC.put(fields.glc)
            | buffer::TFE.put(fields.tfe)
            | buffer::ADDRESS.put(self.vgprs(self.inst.srcs[1], fields.address_dwords())?)
            | buffer::DATA.put(data)
            | buffer::RESOURCE.put(self.src_field(0, sgpr)? / 4)
            | buffer::SOFFSET.put(self.src_field(2, scalar_source)?))
    }

    fn typed_buffer(&self, fields: &Buffer) -> Checked<u64> {
        const UNKNOWN: &str = "no such buffer format";
        require(!fields.lds && !fields.tfe, "it takes neither lds nor tfe")?;
        let known = mtbuf::DATA_FORMAT.holds(fields.data_format)
            && mtbuf::NUMBER_FORMAT.holds(fields.number_format);
        require(known, UNKNOWN)?;
        if self.is_rdna() {
            let format = fields.unified_format().ok_or(UNKNOWN)?;
            return Ok(buffer10::FORMAT.put(format) | self.high_opcode_bit());
        }
        Ok(mtbuf::DATA_FORMAT.put(fields.data_format)
            | mtbuf::NUMBER_FORMAT.put(fields.number_format))
    }

    fn image(&self, fields: &Image) -> Checked<u64> {
        let Inst { opcode, defs, srcs, scattered, .. } = *self.inst;
        require(mimg::DMASK.holds(fields.dmask), "dmask is too wide")?;
        let one_channel = fields.dmask.count_ones() == 1;
        require(one_channel || !self.has(OpcodeFlags::GATHER), "a gather reads one channel")?;
        let data = if self.has(OpcodeFlags::LOAD) {
            defs[0]
        } else {
            self.check_atomic_in_place(3, fields.glc)?;
            srcs[3]
        };
        require(!fields.a16 || self.target.has_a16, "the chip has no a16")?;
        require(scattered.is_empty() || self.target.has_nsa, "the chip has no NSA")?;
        let address_dwords =
            if scattered.is_empty() { srcs[1].registers().len().max(1) } else { 1 };
        let by_generation = if self.is_rdna() {
            let given = address_dwords + scattered.registers().len();
            let needed = fields.address_dwords(opcode, self.target);
            require(given == needed as usize, "the address does not fit dim")?;
            mimg10::NSA.put(scattered.dwords() as u8)
                | mimg10::DIM.put(fields.dim.ok_or("it needs a dim")?.bits())
                | mimg10::A16.put(fields.a16)
                | self.high_opcode_bit()
        } else {
            mimg::DA.put(fields.da) | mimg::A16.put(fields.a16)
        };
        Ok(by_generation
            | self.dlc(mimg10::DLC, fields.dlc)?
            | mimg::DMASK.put(fields.dmask)
            | mimg::UNORM.put(fields.unorm)
            | mimg::GLC.put(fields.glc)
            | mimg::SLC.put(fields.slc)
            | mimg::D16.put(fields.d16)
            | mimg::TFE.put(fields.tfe)
            | mimg::LWE.put(fields.lwe)
            | mimg::ADDRESS.put(self.vgprs(srcs[1], address_dwords as u32)?)
            | mimg::DATA.put(self.vgprs(data, fields.data_dwords(opcode, self.target))?)
            | mimg::RESOURCE.put(self.src_field(0, sgpr)? / 4)
            | mimg::SAMPLER.put(self.src_field(2, sgpr)? / 4))
    }

    fn flat(&self, fields: &Flat) -> Checked<u64> {
        let format = self.info.format;
        let range = if format == Format::Flat {
            self.target.flat_offsets
        } else {
            self.target.global_offsets
        };
        require(range.contains(fields.offset), OFFSET)?;
        let rdna = self.is_rdna();
        let absent = if rdna { Reg::NULL.0.into() } else { NO_SADDR };
        let (saddr, address_dwords) = match (format, self.inst.srcs[1]) {
            (Format::Flat, Operand::None) => (if rdna { absent } else { 0 }, 2),
            (Format::Flat, _) => return Err("a flat address has no scalar part"),
            (_, Operand::Reg(reg, _)) if reg >= Reg::NULL => {
                return Err("an address cannot be in EXEC or null");
            }
            (Format::Scratch, Operand::None) if rdna && self.inst.srcs[0] == Operand::None => {
                (NO_SADDR, 0)
            }
            (_, Operand::None) => (absent, self.src(1).1),
            _ => (self.src_field(1, sgpr)?, self.src(1).1 - 1),
        };
        let returns = fields.glc || !self.has(OpcodeFlags::ATOMIC);
        Ok(if rdna { flat10::OFFSET } else { flat::OFFSET }.put(fields.offset)
            | self.dlc(flat10::DLC, fields.dlc)?
            | flat::GLC.put(fields.glc)
            | flat::SLC.put(fields.slc)
            | flat::ADDRESS.put(self.vgprs(self.inst.srcs[0], address_dwords)?)
            | flat::SADDR.put(saddr)
            | flat::DATA.put(self.src_field(2, vgpr)?)
            | flat::DST
                .put(self.vgprs(self.inst.defs[0], if returns { self.def(0).1 } else { 0 })?))
    }

    fn export(&self, fields: &Export) -> Checked<u64> {
        require(fields.target_name(self.target.generation).is_some(), "no such export target")?;
        let in_pairs = (fields.enable ^ fields.enable >> 1) & 0b0101 == 0;
        let fits = exp::ENABLE.holds(fields.enable) && (in_pairs || !fields.compressed);
        require(fits, "it cannot enable these channels")?;
        let mut sources = 0;
        for slot in (0..4).filter(|&slot| fields.reads(slot)) {
            sources |= self.src_field(slot, vgpr)? << (8 * slot);
        }
        Ok(exp::ENABLE.put(fields.enable)
            | exp::TARGET.put(fields.target)
            | exp::COMPRESSED.put(fields.compressed)
            | exp::DONE.put(fields.done)
            | exp::VALID_MASK.put(fields.valid_mask)
            | exp::SOURCES.put(sources))
    }
}

const OFFSET: &str = "the offset is out of range";
