//! The temporaries that need no slot, since one instruction makes them again (Briggs, Cooper and
//! Torczon, "Rematerialization", 1992).

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Fields, Smem};
use nir::Access;

use crate::ir::{Inst, Op, Operand, Program};

/// By temporary: the instruction that rematerialises it.
pub type Remats = Vec<Option<Box<Inst>>>;

pub fn constants(program: &Program) -> Remats {
    let mut remats = vec![None; program.temp_count()];
    for inst in program.blocks.iter().flat_map(|block| &block.insts) {
        if let (Op::Copy | Op::Vector | Op::Machine(s_mov_b32 | s_mov_b64 | v_mov_b32), [def]) =
            (inst.op, &inst.defs[..])
            && let Some(temp) = def.temp().filter(|&temp| !program.is_accumulator(temp))
            && inst.srcs.iter().all(|src| !src.is_register())
        {
            remats[temp.index()] = Some(Box::new(inst.clone()));
        }
    }
    remats
}

/// Descriptors and uniforms, and their parts. The base of such a load must stay in its registers,
/// and a load with an SGPR offset would keep that live too.
pub fn scalar_loads(program: &Program) -> Remats {
    let mut remats: Remats = vec![None; program.temp_count()];
    let mut bases = Vec::new();
    for inst in program.blocks.iter().flat_map(|block| &block.insts) {
        if matches!(inst.fields, Fields::Smem(_)) && inst.memory.access.contains(Access::READ_ONLY)
        {
            bases.extend(inst.srcs[0].temp());
            if let Some(temp) = inst.defs[0].temp().filter(|_| inst.srcs[1] == Operand::NONE) {
                remats[temp.index()] = Some(Box::new(inst.clone()));
            }
        } else if inst.op == Op::Split
            && let Some(load) = inst.srcs[0].temp().and_then(|whole| remats[whole.index()].take())
        {
            let mut start = 0;
            for (part, temp) in inst.defs.iter().filter_map(|def| Some((def, def.temp()?))) {
                remats[temp.index()] = part_of(&load, start, part.dwords()).map(Box::new);
                start += part.dwords();
            }
        }
    }
    bases.into_iter().for_each(|base| remats[base.index()] = None);
    remats
}

fn part_of(load: &Inst, start: u8, dwords: u8) -> Option<Inst> {
    let Fields::Smem(fields) = load.fields else { return None };
    let opcode = crate::select::scalar_load_opcode(load.is_scalar_buffer_load(), dwords)?;
    let fields = Fields::Smem(Smem { offset: fields.offset + i32::from(start) * 4, ..fields });
    Some(Inst { op: opcode.into(), fields, ..load.clone() })
}
