//! Emitting vector ALU instructions within the limits of their encodings.
//!
//! Before gfx10 an instruction may read one SGPR or literal, and only the 32-bit encodings hold a
//! literal, as their first source. From gfx10 it may read two, of which one may be a literal in any
//! place. SDWA and `op_sel` read fields of registers where the opcode has them. Whatever does not
//! fit is moved or extracted first.

use amdgpu::Target;
use amdgpu::isa::{
    self, Fields, Format, Opcode, OpcodeFlags, OperandType, OutputModifier, Sdwa, Vop3, Vop3p,
};

use super::copies::Key;
use super::source::{Read, Sources};
use super::{Field, Input, Selector, Source};
use crate::ir::{Bank, Class, Inst, Operand};

/// An instruction that a pattern proposes. Making one emits nothing.
#[derive(Clone, Copy)]
pub struct Valu {
    pub opcode: Opcode,
    pub sources: [Source; 3],
    pub clamp: bool,
    pub omod: OutputModifier,
}

impl Valu {
    pub fn new(opcode: Opcode, sources: impl Sources) -> Self {
        Self { opcode, sources: sources.padded(), clamp: false, omod: OutputModifier::None }
    }
}

/// Carries and `v_cndmask_b32` have SDWA too, but only with their masks in VCC. Gfx8 asks that of
/// comparisons too, and takes only VGPRs and no output modifier.
fn fits_sdwa(valu: &Valu, reads: &[Read], target: &Target) -> bool {
    let (form, info) = (valu.opcode.on(target), valu.opcode.info());
    let is_plain = || {
        form.format != Format::Vopc
            && valu.omod == OutputModifier::None
            && reads.iter().all(|read| read.operand.is_vgpr())
    };
    !form.has(OpcodeFlags::NO_SDWA)
        && info.defs.len() == 1
        && info.srcs.len() <= 2
        && info.defs[0] != OperandType::F64
        && !reads.iter().any(|read| read.operand.is_literal())
        && (target.has_scalar_sdwa || is_plain())
}

/// The forms of a multiply-add whose addend, and whose second factor, is a literal.
fn literal_forms(opcode: Opcode, target: &Target) -> Option<(Opcode, Opcode)> {
    use Opcode::*;
    let forms = match opcode {
        v_mad_f32 => (v_madak_f32, v_madmk_f32),
        v_fma_f32 => (v_fmaak_f32, v_fmamk_f32),
        _ => return None,
    };
    forms.0.available(target).then_some(forms)
}

fn bit_mask(reads: &[Read], test: impl Fn(&Read) -> bool) -> u8 {
    reads.iter().rev().fold(0, |mask, read| mask << 1 | u8::from(test(read)))
}

impl Selector<'_> {
    pub(super) fn valu(&mut self, opcode: Opcode, sources: impl Sources) -> Operand {
        self.emit(Valu::new(opcode, sources))
    }

    pub(super) fn emit(&mut self, valu: Valu) -> Operand {
        self.emit_with_carry(valu)[0]
    }

    /// The result, and the carry if the opcode has one.
    pub(super) fn emit_with_carry(&mut self, valu: Valu) -> [Operand; 2] {
        if !valu.opcode.available(&self.program.target) {
            return self.substitute_vector(valu);
        }
        let info = valu.opcode.info();
        let mut reads = [Read::plain(Operand::NONE); 3];
        let reads = &mut reads[..info.srcs.len()];
        for ((read, &source), &ty) in reads.iter_mut().zip(&valu.sources).zip(info.srcs) {
            *read = self.read(source, ty);
        }
        let fields = self.encode_modifiers(&valu, reads);
        let mut operands = [Operand::NONE; 3];
        let operands = &mut operands[..reads.len()];
        for (operand, read) in operands.iter_mut().zip(reads) {
            *operand = read.operand;
        }
        self.push_valu(valu.opcode, operands, fields)
    }

    #[inline]
    pub(super) fn push_valu(
        &mut self,
        mut opcode: Opcode,
        operands: &mut [Operand],
        fields: Fields,
    ) -> [Operand; 2] {
        if operands.iter().any(|operand| operand.bank() == Bank::Scalar) {
            self.fit_constant_bus(opcode, operands);
            opcode = self.fit_literal(opcode, operands, fields);
        }
        let types = opcode.info().defs;
        let mut defs = [Operand::NONE; 2];
        for (def, &ty) in defs.iter_mut().zip(types) {
            *def = self.program.temp(match ty {
                OperandType::Mask => self.program.lane_mask_class(),

                _ => Class::new(Bank::Vector, ty.dwords() as u8),
            });
        }
        self.program.push(Inst::new(opcode, &defs[..types.len()], operands).with_fields(fields));
        if opcode.format() == Format::Vopc {
            self.note_only_active(defs[0]);
        }
        defs
    }

    /// Puts modifiers and fields in the encoding that has them, and extracts the other fields.
    fn encode_modifiers(&mut self, valu: &Valu, reads: &mut [Read]) -> Fields {
        let Valu { opcode, clamp, omod, .. } = *valu;
        let is_plain = |read: &Read| !read.neg & !read.abs & read.field.is_whole();
        if reads.iter().all(is_plain)
            && (clamp, omod) == (false, OutputModifier::None)
            && opcode.format() != Format::Vop3p
        {
            return Fields::None;
        }
        let (neg, abs) = (bit_mask(reads, |read| read.neg), bit_mask(reads, |read| read.abs));
        let upper_halves = bit_mask(reads, |read| read.field.byte == 2 && read.field.bytes == 2);
        if opcode.has(OpcodeFlags::MIX) {
            let is_half = |source: &Source| source.value().is_some_and(|it| self.bits(it) == 16);
            let op_sel_hi = valu
                .sources
                .iter()
                .rev()
                .fold(0, |mask, source| mask << 1 | u8::from(is_half(source)));
            let op_sel = upper_halves;
            return Fields::Vop3p(Vop3p { op_sel, op_sel_hi, neg_lo: neg, neg_hi: abs, clamp });
        }
        let mut op_sel = 0;
        if reads.iter().any(|read| !read.field.is_whole()) {
            if fits_sdwa(valu, reads, &self.program.target) {
                let select =
                    |index: usize| reads.get(index).map_or(Field::WHOLE, |it| it.field).select();
                let sext = bit_mask(reads, |read| read.field.signed);
                let src_sel = [select(0), select(1)];
                return Fields::Sdwa(Sdwa {
                    src_sel,
                    sext,
                    abs,
                    neg,
                    clamp,
                    omod,
                    ..Sdwa::default()
                });
            }
            for (index, (read, ty)) in reads.iter_mut().zip(opcode.info().srcs).enumerate() {
                let bit = 1 << index;
                if opcode.on(&self.program.target).has(OpcodeFlags::OP_SEL)
                    && ty.bits() == 16
                    && upper_halves & bit != 0
                {
                    op_sel |= bit;
                } else {
                    read.operand = self.extract_field(read.operand, read.field);
                }
            }
        }
        match (Vop3 { abs, neg, op_sel, clamp, omod }) {
            _ if opcode.format() == Format::Vop3p => Fields::Vop3p(Vop3p {
                op_sel_hi: 0b111,
                neg_lo: neg,
                neg_hi: neg,
                clamp,
                ..Vop3p::default()
            }),
            plain if plain == Vop3::default() => Fields::None,
            modifiers => Fields::Vop3(modifiers),
        }
    }

    /// Moves SGPRs and literals to VGPRs until few enough are left. A mask must stay, and after it
    /// whichever would need a new move.
    fn fit_constant_bus(&mut self, opcode: Opcode, operands: &mut [Operand]) {
        let on_bus = |operand: Operand| operand.is_sgpr() || operand.is_literal();
        if operands.iter().filter(|&&operand| on_bus(operand)).count() <= 1 {
            return;
        }
        let (mut room, mut data) =
            (opcode.constant_bus_limit(&self.program.target) as usize, operands);
        if opcode.info().srcs.last() == Some(&OperandType::Mask) {
            room -= 1;
            data = &mut data[..2];
        }
        let is_crowded = data.iter().filter(|&&operand| on_bus(operand)).count() > room;
        let mut kept = [Operand::NONE; 3];
        let mut count = 0;
        // The first round leaves the bus to those that have no copy in a VGPR yet.
        for skips_copied in [true, false] {
            for &operand in data.iter() {
                if count < room
                    && on_bus(operand)
                    && !kept.contains(&operand)
                    && !(operand.is_literal() && kept.iter().any(|other| other.is_literal()))
                    && !(skips_copied
                        && is_crowded
                        && self.is_reusable(Key::Copy(operand, Bank::Vector)))
                {
                    kept[count] = operand;
                    count += 1;
                }
            }
        }
        for operand in data.iter_mut().filter(|it| on_bus(**it) && !kept.contains(it)) {
            *operand = self.copy_to(*operand, Bank::Vector);
        }
    }

    /// Puts a literal where the encoding holds one, or else in an SGPR.
    fn fit_literal(&mut self, opcode: Opcode, operands: &mut [Operand], fields: Fields) -> Opcode {
        let Some(index) = operands.iter().position(|operand| operand.is_literal()) else {
            return opcode;
        };
        let vgprs = operands.iter().filter(|operand| operand.is_vgpr()).count();
        let target = &self.program.target;
        if fields == Fields::None
            && let Some((with_addend, with_factor)) = literal_forms(opcode, target)
        {
            if index == 2 && vgprs > 0 {
                if !operands[1].is_vgpr() {
                    operands.swap(0, 1);
                }
                return with_addend;
            }
            if index < 2 && operands[2].is_vgpr() && !operands[1 - index].is_literal() {
                operands.swap(index, 1);
                return with_factor;
            }
        } else if fields == Fields::None && opcode.on(target).is_short() {
            if index == 0 && operands.get(1).is_none_or(|second| second.is_vgpr()) {
                return opcode;
            }
            if let Some(swapped) = opcode.swapped().filter(|_| operands[0].is_vgpr()) {
                operands.swap(0, 1);
                return swapped;
            }
        }
        if opcode.takes_vop3_literal(index, false, target) {
            return opcode;
        }
        for operand in operands.iter_mut().filter(|operand| operand.is_literal()) {
            *operand = self.copy_to(*operand, Bank::Scalar);
        }
        opcode
    }

    /// How many more instructions than one this would take in a 64-bit encoding.
    pub(super) fn extra_instructions(&self, valu: &Valu) -> u32 {
        let target = &self.program.target;
        let (mut moves, mut on_bus, mut held) =
            (u32::from(!valu.opcode.available(target)), 0, None);
        let types = valu.opcode.info().srcs;
        for (index, (&source, &ty)) in valu.sources.iter().zip(types).enumerate() {
            if let Some(bits) = self.constant_of(source, ty.bits()) {
                let literal = Operand::literal(bits as u32);
                if isa::Operand::inline(bits, ty).is_some()
                    || self.is_reusable(Key::Copy(literal, Bank::Vector))
                {
                    continue;
                }
                if valu.opcode.takes_vop3_literal(index, false, target)
                    && held.is_none_or(|other| other == bits)
                {
                    on_bus += u32::from(held.replace(bits).is_none());
                } else if self.is_reusable(Key::Copy(literal, Bank::Scalar)) {
                    on_bus += 1;
                } else {
                    moves += 1;
                }
                continue;
            }
            let bank = match source.input {
                Input::Value(value) => self.bank(value),
                Input::Operand(operand) => operand.bank(),
                Input::Constant(_) => Bank::Scalar,
            };
            let repeated = valu.sources[..index].iter().any(|other| other.input == source.input);
            on_bus += u32::from(bank == Bank::Scalar && !repeated);
        }
        moves + on_bus.saturating_sub(valu.opcode.constant_bus_limit(target))
    }
}
