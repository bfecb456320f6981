//! The vector ALU's formats.

use super::{Checked, Encoder, bit, require, sgpr, source, vgpr, vgpr_number};
use crate::isa::layout::*;
use crate::isa::operand::FIRST_FLOAT;
use crate::isa::{
    Dual, Format, Inst, Opcode, OpcodeFlags, Operand, OperandType, OutputModifier, Reg, Sdwa, Vop3,
    Vop3p,
};

impl Encoder<'_> {
    pub(super) fn check_vector_sources(&self) -> Checked<()> {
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
        let are_bound = OpcodeFlags::PERMUTES
            | OpcodeFlags::IGNORES_EXEC
            | OpcodeFlags::SCALAR_SOURCE
            | OpcodeFlags::MATRIX;
        if self.has(are_bound) { self.check_register_files() } else { Ok(()) }
    }

    fn check_register_files(&self) -> Checked<()> {
        let Inst { defs, srcs, .. } = self.inst;
        if self.has(OpcodeFlags::IGNORES_EXEC) {
            require(!srcs[1].is_vgpr(), "the lane is a VGPR")?;
            require(defs[0].is_vgpr() != srcs[0].is_vgpr(), "it must cross the register files")
        } else if self.has(OpcodeFlags::SCALAR_SOURCE) {
            require(!srcs[0].is_vgpr(), "a scalar operand is a VGPR")?;
            let is_numbered = matches!(defs[0], Operand::Reg(reg, _) if reg < Reg::VCC);
            require(is_numbered, "a scalar transcendental writes only numbered SGPRs")
        } else if self.has(OpcodeFlags::MATRIX) {
            let has_sums = srcs[2].is_vgpr() || matches!(srcs[2], Operand::Inline(_));
            require(srcs[1].is_vgpr() && has_sums, "an operand must be a VGPR")
        } else if self.info.srcs.len() == 2 {
            require(srcs[1].is_vgpr(), "an operand must be a VGPR")
        } else {
            require(!srcs[1].is_vgpr() && !srcs[2].is_vgpr(), "the lanes are in a VGPR")
        }
    }

    #[inline(always)]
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
    #[inline(always)]
    pub(super) fn short_result(&self) -> Checked<u64> {
        if self.inst.opcode.compares_into_exec_alone(self.target) {
            return self.vector_result().map(|_| 0);
        }
        let is_vcc = |(ty, operand): (&OperandType, &Operand)| {
            *ty != OperandType::Mask || *operand == Operand::mask(Reg::VCC, self.target)
        };
        let fits = !self.info.takes(OperandType::Mask)
            || self.info.defs.iter().zip(&self.inst.defs).all(is_vcc)
                && self.info.srcs.iter().zip(&self.inst.srcs).all(is_vcc);
        require(fits, "a lane mask must be VCC in this encoding")?;
        Ok(if self.info.format == Format::Vopc { 0 } else { vop::DST.put(self.vector_result()?) })
    }

    #[inline]
    pub(super) fn vop(&self, op_sel: u8) -> Checked<u64> {
        if self.inst.opcode.literal_slot().is_some() {
            self.check_implied_source()?;
        }
        if self.inst.opcode == Opcode::v_pk_fmac_f16 && self.target.has_true16 {
            let is_float = matches!(self.inst.srcs[0], Operand::Inline(FIRST_FLOAT..));
            require(!is_float, "an inline float would fill both halves")?;
        }
        Ok(self.short_result()?
            | vop::SRC0.put(self.src_field(0, source)?)
            | vop::SRC1.put(self.src_field(self.inst.opcode.second_slot(), vgpr)?)
            | self.upper_halves(op_sel, vop::SRC0)?)
    }

    /// What picks halves in a 32-bit encoding, whose first source is in `first`.
    #[inline]
    pub(super) fn upper_halves(&self, op_sel: u8, first: Field) -> Checked<u64> {
        if op_sel | self.form.halves == 0 { Ok(0) } else { self.pick_halves(op_sel, first) }
    }

    fn pick_halves(&self, op_sel: u8, first: Field) -> Checked<u64> {
        let Inst { opcode, defs, srcs, .. } = *self.inst;
        let second = opcode.second_slot();
        let places =
            [(0, srcs[0], first), (second, srcs[second], vop::SRC1), (3, defs[0], vop::DST)];
        let (mut bits, mut picked) = (0, 0);
        for (slot, operand, field) in places {
            if bit(self.form.halves, slot) != 0 && operand.is_vgpr() {
                let is_low = vgpr_number(operand) < UPPER_HALF;
                require(is_low, "a 16-bit operand beyond v127 needs VOP3")?;
                bits |= field.put(UPPER_HALF * u32::from(bit(op_sel, slot)));
                picked |= 1 << slot;
            }
        }
        require(op_sel & !picked == 0, "it takes no such op_sel").map(|()| bits)
    }

    pub(super) fn dual(&self, fields: &Dual) -> Checked<u64> {
        self.inst.check_dual(self.target)?;
        require(fields.has_constant() || fields.constant == 0, "it takes no constant")?;
        let number = |opcode: Opcode| opcode.dual_number().unwrap_or_default();
        let Inst { defs, srcs, .. } = self.inst;
        let second =
            |slot| if srcs[slot] == Operand::None { Ok(0) } else { self.src_field(slot, vgpr) };
        vgpr(defs[1], 1, self.layout.registers)?;
        Ok(vopd::X.put(number(fields.x))
            | vopd::Y.put(number(fields.y))
            | vopd::X_DST.put(self.def_field(0, vgpr)?)
            | vopd::Y_DST_HALVED.put(vgpr_number(defs[1]) / 2)
            | vopd::X_SRC0.put(self.src_field(0, source)?)
            | vopd::X_SRC1.put(second(1)?)
            | vopd::Y_SRC0.put(self.src_field(2, source)?)
            | vopd::Y_SRC1.put(second(3)?))
    }

    pub(super) fn check_input_modifiers(&self, abs: u8, neg: u8) -> Checked<()> {
        let used = abs | neg;
        let fits = used == 0 || used & !self.inst.opcode.float_sources() == 0;
        require(fits, "a source that is no float has abs or neg")
    }

    pub(super) fn sdwa(&self, fields: &Sdwa) -> Checked<u64> {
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

    pub(super) fn long_operands(&self) -> Checked<u64> {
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

    pub(super) fn vop3(&self, fields: &Vop3) -> Checked<u64> {
        require(!self.has(OpcodeFlags::NO_VOP3), "it has no VOP3 form")?;
        self.check_input_modifiers(fields.abs, fields.neg)?;
        require(!fields.clamp || self.has(OpcodeFlags::CLAMP), "it takes no clamp")?;
        let scalable = fields.omod == OutputModifier::None || self.has(OpcodeFlags::OMOD);
        require(scalable, "it takes no output modifier")?;
        let selectable = match self.has(OpcodeFlags::OP_SEL) {
            false => 0,
            true if self.has(OpcodeFlags::PERMUTES) => 0b11,
            true if self.target.has_true16 => self.form.halves & !self.unselectable(),
            true => 0b1000 | self.source_mask(),
        };
        require(fields.op_sel & !selectable == 0, "it takes no such op_sel")?;
        if self.target.has_true16 {
            self.check_narrow_shift()?;
        }
        require(fields.abs == 0 || self.info.defs.len() < 2, "a carry out leaves no room for abs")?;
        let bases = self.layout.vop3_bases();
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

    /// LLVM cannot spell the upper half of a scalar source of `v_cndmask_b16`.
    fn unselectable(&self) -> u8 {
        let is_scalar = |slot: usize| u8::from(!self.inst.srcs[slot].is_vgpr()) << slot;
        if self.inst.opcode == Opcode::v_cndmask_b16 { is_scalar(0) | is_scalar(1) } else { 0 }
    }

    /// From gfx11 the amount of `v_alignbit_b32` and `v_alignbyte_b32` has 16 bits.
    fn check_narrow_shift(&self) -> Checked<()> {
        let aligns = matches!(self.inst.opcode, Opcode::v_alignbit_b32 | Opcode::v_alignbyte_b32);
        let amount = self.inst.srcs[2].constant_bits(OperandType::I32).filter(|_| aligns);
        require(amount.is_none_or(|amount| amount <= 0xffff), "its amount has over 16 bits")
    }

    fn source_mask(&self) -> u8 {
        (1 << self.info.srcs.len()) - 1
    }

    pub(super) fn vop3p(&self, fields: &Vop3p) -> Checked<u64> {
        if self.has(OpcodeFlags::MATRIX | OpcodeFlags::CHOOSES_SIGNS) {
            self.check_product_modifiers(fields)?;
        } else {
            self.check_input_modifiers(fields.neg_hi, fields.neg_lo)?;
        }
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

    /// In a matrix product `neg_hi` of the third source is `abs`, and its `op_sel` puts 16-bit sums
    /// in upper halves.
    fn check_product_modifiers(&self, fields: &Vop3p) -> Checked<()> {
        let (neg_lo, neg_hi) = match self.info.srcs[0] {
            _ if self.has(OpcodeFlags::CHOOSES_SIGNS) => (0b011, 0),
            OperandType::Factors16 => (0b111, 0b111),
            _ => (0b100, 0b100),
        };
        let is_spaced =
            self.info.defs[0] == OperandType::Sums16 && self.target.repeats_matrix_factors;
        let fits = fields.neg_lo & !neg_lo == 0
            && fields.neg_hi & !neg_hi == 0
            && fields.op_sel & !(u8::from(is_spaced) << 2) == 0
            && fields.op_sel_hi == 0b111
            && (!fields.clamp || self.has(OpcodeFlags::CLAMP));
        require(fits, "it takes no such modifier")
    }
}
