//! Words to instructions. This takes what the chip takes, which is a little more than LLVM does
//! (comparisons with DPP, for one) and than [`encode`](super::encode()) writes.

mod image;
mod memory;
mod vector;

use thiserror::Error;

use super::layout::{Field, LITERAL, Layout, SOURCE_LITERAL, sop};
use super::{Fields, Format, Inst, Opcode, OpcodeFlags, OpcodeInfo, Operand, OperandType, Reg};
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
    let (format, opcode) = identify(bits, target).ok_or(DecodeError::UnknownOpcode(first))?;
    let inst = Inst::new(opcode, &[], &[], Fields::None);
    let long = matches!(format, Format::Vop3 | Format::Vop3p | Format::Vopd);
    let literal = words.get(1 + usize::from(long)).copied().unwrap_or(0);
    let tail = words.get(2..).unwrap_or_default();
    let layout = Layout::of(target);
    let mut decoder = Decoder { bits, literal, tail, target, layout, info: opcode.info(), inst };
    // Without their second dword these might seem invalid, where they are only cut short.
    if words.len() < 2 && (format.is_vmem() || format == Format::Vopd) {
        return Err(DecodeError::Truncated);
    }
    let invalid = |what| DecodeError::Invalid(opcode, what);
    decoder.inst.fields = decoder.fields(format).ok_or(invalid("modifier"))?;
    let inst = decoder.inst;
    let dwords = inst.dwords(target);
    if dwords > words.len() {
        return Err(DecodeError::Truncated);
    }
    let exists = |operand: &Operand| match *operand {
        Operand::Reg(reg, dwords) => {
            layout.registers.number(reg, dwords.into()).is_some()
                || layout.registers.ends_in_vcc(reg, dwords.into())
        }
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
    Ok((inst, dwords))
}

/// The format that the instruction is encoded in, and its opcode.
fn identify(bits: u64, target: &Target) -> Option<(Format, Opcode)> {
    let layout = Layout::of(target);
    let format = layout.format_of(bits as u32)?;
    let number = layout.signature(format).number(bits);
    let opcode = Opcode::by_number(format, number, target).or_else(|| {
        let long = format == Format::Vop3;
        let interp = Opcode::by_number(Format::Vintrp, number, target);
        let (native, base) =
            layout.vop3_bases().into_iter().find(|(_, base)| long && number >= *base)?;
        let promoted = Opcode::by_number(native, number - base, target);
        let promoted = promoted.filter(|opcode| opcode.literal_slot().is_none());
        promoted.or(interp.filter(|opcode| opcode.is_interp16()))
    })?;
    Some((format, opcode))
}

const VGPRS: u32 = Reg::vgpr(0).0 as u32;

struct Decoder<'a> {
    bits: u64,
    /// The dword where a literal would be.
    literal: u32,
    /// The words after the first two.
    tail: &'a [u32],
    target: &'a Target,
    layout: &'static Layout,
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
            Format::Vop3 => self.vop3()?,
            Format::Vop3p => self.vop3p()?,
            Format::Vopd => self.dual()?,
            Format::Vinterp => self.vinterp(),
            Format::Ldsdir => self.lds_direct(),
            Format::Vintrp => self.interp()?,
            Format::Smem => self.smem(),
            Format::Ds => self.ds(),
            Format::Mubuf | Format::Mtbuf => self.buffer()?,
            Format::Mimg | Format::Vsample => self.image(format)?,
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

    /// The third dword, or zero where the code ends before it.
    fn third(&self) -> u64 {
        self.tail.first().map_or(0, |&word| word.into())
    }

    fn registers(&self, number: u32, dwords: u32) -> Operand {
        match dwords {
            0 => Operand::None,
            _ => Operand::Reg(self.layout.registers.register(number), dwords as u8),
        }
    }

    fn has(&self, flags: OpcodeFlags) -> bool {
        self.info.flags.intersects(flags)
    }

    /// Sets a result from its register number, if the opcode has that result.
    fn def(&mut self, slot: usize, number: u32) {
        if let Some(ty) = self.info.defs.get(slot) {
            self.inst.defs[slot] = self.registers(number, ty.dwords_on(self.target));
        }
    }

    /// Sets a source from its 9-bit value, if the opcode has that source.
    fn src(&mut self, slot: usize, value: u32) {
        let Some(ty) = self.info.srcs.get(slot) else { return };
        let inline = Operand::Inline(value as u8);
        self.inst.srcs[slot] = match value {
            SOURCE_LITERAL => Operand::Literal(self.literal),
            ..VGPRS if inline.constant_bits(*ty).is_some() => inline,
            _ => self.registers(value, ty.dwords_on(self.target)),
        };
    }

    fn scalar(&mut self) -> Option<Fields> {
        self.def(0, self.get(sop::DST));
        self.src(0, self.get(sop::SRC0));
        self.src(self.inst.opcode.second_slot(), self.get(sop::SRC1));
        self.implied_source();
        if self.inst.opcode.asks_by_message() {
            return Some(Fields::Imm(self.get(sop::SRC0) as u16));
        }
        if self.inst.opcode == Opcode::s_set_gpr_idx_on {
            let mode = self.get(sop::SRC1) & 0xf;
            self.inst.srcs[1] = Operand::inline(mode.into(), OperandType::I32)?;
        }
        Some(Fields::None)
    }

    /// Sets the accumulator from the result, or the source that is always a literal.
    fn implied_source(&mut self) {
        if self.has(OpcodeFlags::ACCUMULATES) {
            self.inst.srcs[2] = self.inst.defs[0];
        } else if let Some(slot) = self.inst.opcode.literal_slot() {
            self.src(slot, SOURCE_LITERAL);
        }
    }

    fn immediate(&mut self) -> Fields {
        let literal = self.inst.opcode == Opcode::s_setreg_imm32_b32;
        self.def(0, self.get(sop::DST));
        self.src(0, if literal { SOURCE_LITERAL } else { self.get(sop::DST) });
        Fields::Imm(self.get(sop::IMM) as u16)
    }
}
