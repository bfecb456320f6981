//! What a wave sets before its own code.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Fields, Reg, hwreg};

use crate::Launch;
use crate::ir::{Inst, Lowered, Operand};
use crate::lower::Spare;

pub fn set_float_mode(program: &mut Lowered, mode: u8) {
    let field = Fields::Imm(hwreg::low_bits(hwreg::MODE, 8));
    let set = Inst::new(s_setreg_imm32_b32, &[], &[Operand::literal(mode.into())]);
    program.blocks[0].insts.insert(0, set.with_fields(field));
}

/// Tells scratch accesses where this wave's part of the ring is: on gfx8 in a buffer descriptor, on
/// gfx9 in the `FLAT_SCRATCH` pair, and on gfx10 in two hardware registers.
pub fn set_up_scratch(program: &mut Lowered, launch: &Launch, spare: Spare) {
    let target = &program.target;
    let ring = Operand::fixed(launch.scratch_base, 2);
    let base = match spare.scratch_descriptor {
        Some(descriptor) => descriptor,
        None if target.has_flat_scratch_sgprs => Operand::fixed(Reg::FLAT_SCRATCH, 2),
        None => ring,
    };
    let [low, high] = [0, 1].map(|dword| base.part(dword, 1));
    let offset = Operand::fixed(launch.scratch_wave_offset, 1);
    let mut code = vec![
        Inst::new(s_add_u32, &[low], &[ring.part(0, 1), offset]),
        Inst::new(s_addc_u32, &[high], &[ring.part(1, 1), Operand::ZERO]),
    ];
    if spare.scratch_descriptor.is_some() {
        let [_, swizzle, records, format] =
            BufferDescriptor::scratch(target).to_words(target.generation).map(Operand::constant);
        code.extend([
            Inst::new(s_or_b32, &[high], &[high, swizzle]),
            Inst::new(s_mov_b32, &[base.part(2, 1)], &[records]),
            Inst::new(s_mov_b32, &[base.part(3, 1)], &[format]),
        ]);
    } else if !target.has_flat_scratch_sgprs {
        for (half, register) in [(low, hwreg::FLAT_SCRATCH_LO), (high, hwreg::FLAT_SCRATCH_HI)] {
            let whole = Fields::Imm(hwreg::whole(register));
            code.push(Inst::new(s_setreg_b32, &[], &[half]).with_fields(whole));
        }
        // The next code starts from the ring's address too.
        if launch.seams.has_code_after {
            code.push(Inst::new(s_sub_u32, &[low], &[low, offset]));
            code.push(Inst::new(s_subb_u32, &[high], &[high, Operand::ZERO]));
        }
    }
    program.blocks[0].insts.splice(..0, code);
}
