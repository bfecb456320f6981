//! Choosing the shortest encoding, now that the registers are known.

use amdgpu::Target;
use amdgpu::isa::{Fields, Format, Opcode, OpcodeFlags, OperandType, Reg, Shuffled, Vop3};

use super::{Lowering, scratch};
use crate::ir::{Inst, Kind, Op, Operand};

/// The two-source opcode that does the same when the third source is the result.
pub fn accumulating_form(opcode: Opcode, target: &Target) -> Option<Opcode> {
    match opcode {
        Opcode::v_mad_f32 => Some(Opcode::v_mac_f32),
        Opcode::v_fma_f32 => Some(Opcode::v_fmac_f32),
        Opcode::v_fma_f16 => Some(Opcode::v_fmac_f16),
        _ => None,
    }
    .filter(|short| short.available(target))
}

impl Lowering {
    #[inline(always)]
    pub(super) fn encode(&mut self, mut inst: Inst) {
        self.shorten(&mut inst);
        self.code.push(inst);
    }

    fn shorten(&mut self, inst: &mut Inst) {
        let Op::Machine(opcode) = inst.op else { return };
        match inst.fields {
            Fields::Vop3(modifiers) if modifiers == Vop3::default() => {
                inst.fields = Fields::None;
                self.shorten(inst);
            }
            Fields::None => {
                shorten_literal(inst, opcode, &self.target);
                if opcode.format().is_valu() {
                    self.choose_vector_encoding(inst);
                }
            }
            Fields::Vop3(modifiers) if self.target.has_true16 => {
                self.pick_halves(inst, opcode, modifiers)
            }
            Fields::Dpp(_) => {
                self.has_dpp = true;
                if let Some(shuffle) =
                    inst.fields.shuffle().filter(|_| !self.reaches_halves(inst, opcode))
                {
                    inst.fields = Fields::Vop3Dpp(Shuffled { modifiers: Vop3::default(), shuffle });
                }
            }
            Fields::LdsDirect(_) => self.parameters.push((inst.defs[0].temp(), inst.fields)),
            Fields::Buffer(_) | Fields::Image(_) | Fields::Flat(_) => self.access(inst, opcode),
            _ => {}
        }
    }

    /// From gfx11 a 32-bit encoding spends a bit of each 16-bit operand on its half.
    #[inline]
    fn reaches_halves(&self, inst: &Inst, opcode: Opcode) -> bool {
        let is_near = |it: &Operand| !it.is_vgpr() || it.reg() < Reg::vgpr(128);
        opcode.on(&self.target).halves == 0 || inst.defs.iter().chain(&inst.srcs).all(is_near)
    }

    /// So it can take the place of a VOP3 that is there only for its `op_sel`.
    fn pick_halves(&self, inst: &mut Inst, opcode: Opcode, modifiers: Vop3) {
        if modifiers == (Vop3 { op_sel: modifiers.op_sel, ..Vop3::default() })
            && opcode.on(&self.target).is_short()
            && inst.srcs.iter().all(|src| src.is_vgpr())
            && masks_are_vcc(inst, opcode)
            && self.reaches_halves(inst, opcode)
        {
            inst.fields = Fields::Halves(modifiers.op_sel);
        }
    }

    fn access(&mut self, inst: &mut Inst, opcode: Opcode) {
        inst.memory.scope = self.legalizer.scope(inst.memory.access);
        match (opcode.format(), self.spare.scratch_descriptor) {
            (Format::Mimg, _) => {
                join_address(inst);
                self.has_long_address |= inst.has_long_address();
            }
            (Format::Scratch, Some(descriptor)) => scratch::as_buffer_access(inst, descriptor),
            _ => {}
        }
    }

    fn choose_vector_encoding(&mut self, inst: &mut Inst) {
        let Op::Machine(long) = inst.op else { return };
        let accumulates =
            inst.srcs.get(2).is_some_and(|src| src.is_vgpr() && src.reg() == inst.defs[0].reg());
        let opcode = accumulating_form(long, &self.target).filter(|_| accumulates).unwrap_or(long);
        match opcode.on(&self.target).format {
            _ if !self.reaches_halves(inst, opcode) => {}
            Format::Vop1 => return,
            Format::Vop2 | Format::Vopc if opcode.has(OpcodeFlags::NO_VOP3) => return,
            Format::Vop2 | Format::Vopc if masks_are_vcc(inst, opcode) => {
                if inst.srcs[1].is_vgpr() {
                    inst.op = opcode.into();
                    return;
                }
                if let Some(swapped) = opcode.swapped().filter(|_| inst.srcs[0].is_vgpr()) {
                    inst.op = swapped.into();
                    return inst.srcs.swap(0, 1);
                }
            }
            _ => {}
        }
        inst.fields = Fields::Vop3(Vop3::default());
        if !self.target.has_vop3_literals
            && let Some(literal) = inst.srcs.iter_mut().find(|src| src.is_literal())
        {
            self.set_spare(*literal);
            *literal = self.spare.sgprs.part(0, 1);
        }
    }
}

/// A non-sequential address whose registers turned out to be in a row takes no extra dwords.
fn join_address(inst: &mut Inst) {
    let first = inst.srcs[1].reg();
    if let Some(rest @ [.., last]) = inst.srcs.get(Inst::DATA + 1..)
        && (1..).zip(rest).all(|(place, src)| src.reg() == first.plus(place))
    {
        inst.srcs[1] = Operand::fixed(first, rest.len() as u8 + last.dwords());
        inst.srcs.truncate(Inst::DATA + 1);
    }
}

fn masks_are_vcc(inst: &Inst, opcode: Opcode) -> bool {
    let info = opcode.info();
    let fits = |(&ty, operand): (&OperandType, &Operand)| {
        ty != OperandType::Mask || (operand.is_sgpr() && operand.reg() == Reg::VCC)
    };
    !info.takes(OperandType::Mask)
        || info.defs.iter().zip(&inst.defs).all(fits) && info.srcs.iter().zip(&inst.srcs).all(fits)
}

/// Does without the extra dword where a 16-bit immediate or a reversed inline constant serves.
fn shorten_literal(inst: &mut Inst, opcode: Opcode, target: &Target) {
    use Opcode::*;
    let Some(slot) = inst.srcs.iter().position(|src| src.is_literal()) else { return };
    let Kind::Literal(bits) = inst.srcs[slot].kind() else { return };
    let is_short = i16::try_from(bits as i32).is_ok();
    let reversed = Operand::constant(bits.reverse_bits());
    let other = inst.srcs.get(slot ^ 1).copied().filter(|other| other.is_sgpr());
    let in_place =
        other.is_some_and(|other| inst.defs.first().is_some_and(|def| def.reg() == other.reg()));
    let short = match opcode {
        s_mov_b32 if is_short => s_movk_i32,
        s_mov_b32 | v_mov_b32 if !reversed.is_literal() => {
            inst.op = if opcode == s_mov_b32 { s_brev_b32 } else { v_bfrev_b32 }.into();
            inst.srcs[0] = reversed;
            return;
        }
        s_add_i32 if is_short && in_place => s_addk_i32,
        s_mul_i32 if is_short && in_place => s_mulk_i32,
        _ if other.is_some() && opcode.format() == Format::Sopc => {
            let ordered = if slot == 0 { opcode.swapped() } else { Some(opcode) };
            match ordered.and_then(|opcode| immediate_comparison(opcode, bits)) {
                Some(short) if short.available(target) => short,
                _ => return,
            }
        }
        _ => return,
    };
    inst.op = short.into();
    inst.fields = Fields::Imm(bits as u16);
    inst.srcs = other.into_iter().collect();
}

fn immediate_comparison(opcode: Opcode, bits: u32) -> Option<Opcode> {
    use Opcode::*;
    let (signed, unsigned) = (i16::try_from(bits as i32).is_ok(), u16::try_from(bits).is_ok());
    Some(match opcode {
        s_cmp_eq_i32 | s_cmp_eq_u32 if signed => s_cmpk_eq_i32,
        s_cmp_lg_i32 | s_cmp_lg_u32 if signed => s_cmpk_lg_i32,
        s_cmp_eq_i32 | s_cmp_eq_u32 if unsigned => s_cmpk_eq_u32,
        s_cmp_lg_i32 | s_cmp_lg_u32 if unsigned => s_cmpk_lg_u32,
        s_cmp_lt_i32 if signed => s_cmpk_lt_i32,
        s_cmp_le_i32 if signed => s_cmpk_le_i32,
        s_cmp_gt_i32 if signed => s_cmpk_gt_i32,
        s_cmp_ge_i32 if signed => s_cmpk_ge_i32,
        s_cmp_lt_u32 if unsigned => s_cmpk_lt_u32,
        s_cmp_le_u32 if unsigned => s_cmpk_le_u32,
        s_cmp_gt_u32 if unsigned => s_cmpk_gt_u32,
        s_cmp_ge_u32 if unsigned => s_cmpk_ge_u32,
        _ => return None,
    })
}
