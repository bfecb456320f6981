//! Instructions to words. Each operand is checked as it is turned into its field's value.

mod dpp;
mod image;
mod interpolation;
mod memory;
mod scalar;
mod vector;

use thiserror::Error;

use super::layout::{Layout, SOURCE_LITERAL, sop, third};
use super::register::ScalarFile;
use super::{
    Fields, Form, Format, Inst, Opcode, OpcodeFlags, OpcodeInfo, Operand, OperandType, Reg, Vop3,
};
use crate::Target;

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[error("cannot encode {opcode}: {reason}")]
pub struct EncodeError {
    pub opcode: Opcode,
    pub reason: &'static str,
}

type Checked<T> = Result<T, &'static str>;

/// Appends the instruction's words, or nothing if its encoding cannot hold it.
pub fn encode(inst: &Inst, target: &Target, words: &mut Vec<u32>) -> Result<(), EncodeError> {
    let (opcode, literal) = (inst.opcode, inst.literal());
    let (info, form, layout) = (opcode.info(), opcode.on(target), Layout::of(target));
    let encoder = Encoder { inst, info, form, layout, target };
    let bits = encoder.bits(literal).map_err(|reason| EncodeError { opcode, reason })?;
    let dwords = inst.dwords_before_literal(target);
    words.push(bits as u32);
    if dwords > 1 {
        words.push((bits >> 32) as u32);
    }
    if dwords > 2 {
        encoder.push_rest(dwords - 2, words);
    }
    if let Some(literal) = literal {
        words.push(literal);
    }
    Ok(())
}

fn require(holds: bool, reason: &'static str) -> Checked<()> {
    if holds { Ok(()) } else { Err(reason) }
}

/// The value of a source field.
#[inline(always)]
fn source(operand: Operand, dwords: u32, file: &ScalarFile) -> Checked<u32> {
    match operand {
        Operand::None => Err("an operand is missing"),
        Operand::Reg(reg, size) => {
            require(u32::from(size) == dwords, "an operand has the wrong number of registers")?;
            file.number(reg, dwords).ok_or("registers are misaligned or do not exist")
        }
        Operand::Inline(field) => {
            require(operand.constant_bits(OperandType::I32).is_some(), "no such inline constant")?;
            Ok(field.into())
        }
        Operand::Literal(_) => Ok(SOURCE_LITERAL),
    }
}

fn scalar_source(operand: Operand, dwords: u32, file: &ScalarFile) -> Checked<u32> {
    require(!operand.is_vgpr(), "a scalar operand is a VGPR")?;
    source(operand, dwords, file)
}

fn sgpr(operand: Operand, dwords: u32, file: &ScalarFile) -> Checked<u32> {
    let field = source(operand, dwords, file)?;
    require(sop::DST.holds(field), "an operand must be an SGPR")?;
    Ok(field)
}

/// Zero for an operand of no dwords, which must be absent.
#[inline(always)]
fn vgpr(operand: Operand, dwords: u32, file: &ScalarFile) -> Checked<u32> {
    if dwords == 0 {
        return require(operand == Operand::None, "an operand has no place").map(|()| 0);
    }
    let field = source(operand, dwords, file)?;
    field.checked_sub(Reg::vgpr(0).0.into()).ok_or("an operand must be a VGPR")
}

/// The field of a VGPR operand that has been checked. Zero for an absent one.
fn vgpr_number(operand: Operand) -> u32 {
    operand.registers().start as u32 & 0xff
}

fn bit(mask: u8, index: usize) -> u8 {
    mask >> index & 1
}

struct Encoder<'a> {
    inst: &'a Inst,
    info: &'static OpcodeInfo,
    form: &'static Form,
    layout: &'static Layout,
    target: &'a Target,
}

impl Encoder<'_> {
    /// The first two dwords, but for a literal.
    fn bits(&self, literal: Option<u32>) -> Checked<u64> {
        use Format::*;
        require(self.inst.opcode.available(self.target), "the chip lacks it")?;
        let format = self.form.format;
        require(
            self.inst.scattered.is_empty() || self.info.format == Mimg,
            "only an image address can be scattered",
        )?;
        if format.is_valu() {
            self.check_vector_sources()?;
        }
        if let Some(value) = literal {
            self.check_literal(value)?;
        }
        let operands = match (format, &self.inst.fields) {
            (Sop1 | Sop2 | Sopc, Fields::None) => self.scalar()?,
            (Sop1, Fields::Imm(imm)) if self.inst.opcode.asks_by_message() => self.message(*imm)?,
            (Sopp, Fields::None) => 0,
            (Sopp, Fields::Imm(imm)) => sop::IMM.put(*imm),
            (Sopk, Fields::Imm(imm)) => self.sopk()? | sop::IMM.put(*imm),
            (Vop1 | Vop2 | Vopc, Fields::None) => self.vop(0)?,
            (Vop1 | Vop2 | Vopc, Fields::Halves(op_sel @ 1..)) => self.vop(*op_sel)?,
            (Vop1 | Vop2 | Vopc, Fields::Sdwa(fields)) => self.sdwa(fields)?,
            (Vop1 | Vop2 | Vopc, Fields::Dpp(fields)) => self.dpp(fields)?,
            (Vop1 | Vop2 | Vopc, Fields::Dpp8(fields)) => self.dpp8(fields)?,
            (Vop1 | Vop2 | Vopc | Vop3, Fields::Vop3(fields)) => return self.vop3(fields),
            (Vop3p, Fields::Vop3p(fields)) => return self.vop3p(fields),
            (Vop1 | Vop2 | Vopc | Vop3, Fields::Vop3Dpp(fields)) => {
                return self.long_dpp(self.vop3(&fields.modifiers)?, fields.shuffle);
            }
            (Vop3p, Fields::Vop3pDpp(fields)) => {
                return self.long_dpp(self.vop3p(&fields.modifiers)?, fields.shuffle);
            }
            (Vopd, Fields::Dual(fields)) => self.dual(fields)?,
            (Vintrp, Fields::Interp(fields)) => return self.interp(fields),
            (Vinterp, Fields::Vinterp(fields)) => self.vinterp(fields)?,
            (Ldsdir, Fields::LdsDirect(fields)) => self.lds_direct(fields)?,
            (Smem, Fields::Smem(fields)) => self.smem(fields)?,
            (Ds, Fields::Ds(fields)) => self.ds(fields)?,
            (Mubuf | Mtbuf, Fields::Buffer(fields)) => self.buffer(fields)?,
            (Mimg | Vsample, Fields::Image(fields)) => self.image(fields)?,
            (Flat | Global | Scratch, Fields::Flat(fields)) => self.flat(fields)?,
            (Exp, Fields::Export(fields)) => self.export(fields)?,
            _ => return Err("its fields are those of another format"),
        };
        Ok(self.head(format, 0) | operands)
    }

    /// The dwords after the first two, of an instruction that has been checked.
    #[cold]
    fn push_rest(&self, dwords: usize, words: &mut Vec<u32>) {
        let address = |slot: usize, offset: i32| {
            let address = third::ADDRESS.put(vgpr_number(self.inst.srcs[slot]));
            (address | third::OFFSET.put(offset)) as u32
        };
        match self.inst.fields {
            Fields::Image(_) => self.push_image_address(dwords, words),
            Fields::Buffer(fields) => words.push(address(1, fields.offset as i32)),
            Fields::Flat(fields) => words.push(address(0, fields.offset)),
            Fields::Dual(fields) => words.push(fields.constant),
            fields => words.extend(fields.shuffle().map(|shuffle| self.dpp_dword(shuffle))),
        }
    }

    fn head(&self, format: Format, base: u32) -> u64 {
        self.layout.signature(format).head(base + u32::from(self.form.number))
    }

    fn has(&self, flags: OpcodeFlags) -> bool {
        self.form.has(flags)
    }

    /// The operand in a result slot and the dwords that it should have.
    #[inline(always)]
    fn def(&self, slot: usize) -> (Operand, u32) {
        (self.inst.defs[slot], self.info.defs.get(slot).map_or(0, |ty| ty.dwords_on(self.target)))
    }

    #[inline(always)]
    fn src(&self, slot: usize) -> (Operand, u32) {
        (self.inst.srcs[slot], self.info.srcs.get(slot).map_or(0, |ty| ty.dwords_on(self.target)))
    }

    /// A source's field, by `kind`, or zero if the opcode has no such source.
    #[inline(always)]
    fn src_field(
        &self,
        slot: usize,
        kind: impl Fn(Operand, u32, &ScalarFile) -> Checked<u32>,
    ) -> Checked<u32> {
        match self.src(slot) {
            (_, 0) => Ok(0),
            (operand, dwords) => kind(operand, dwords, self.layout.registers),
        }
    }

    #[inline(always)]
    fn def_field(
        &self,
        slot: usize,
        kind: impl Fn(Operand, u32, &ScalarFile) -> Checked<u32>,
    ) -> Checked<u32> {
        match self.def(slot) {
            (_, 0) => Ok(0),
            (operand, dwords) => kind(operand, dwords, self.layout.registers),
        }
    }

    fn check_literal(&self, value: u32) -> Checked<()> {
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
        Ok(())
    }
}
