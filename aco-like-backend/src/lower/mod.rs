//! After allocation: turns copies, spills and exact instructions into the chip's own.

mod copies;
mod encodings;
mod spills;

use amdgpu::Target;
use amdgpu::isa::{Opcode, Reg};
use nir::Line;

pub use self::encodings::accumulating_form;
pub use self::spills::SpillLayout;
use crate::ir::{Inst, Kind, Op, Operand, Program};

/// The registers that allocation left for the passes after it.
#[derive(Clone, Copy)]
pub struct Spare {
    /// An aligned pair, which holds nothing from one expansion to the next.
    pub sgprs: Operand,
    pub first_wave_vgpr: Reg,
}

impl Spare {
    pub const SGPRS: u32 = 2;

    pub fn find(program: &Program) -> Self {
        let (mut named_pairs, mut used_vgprs) = (0u128, Reg::vgpr(0).index());
        let mut note = |def: &Operand| match def.kind {
            Kind::Temp(_) if def.reg.is_vgpr() => used_vgprs = used_vgprs.max(def.registers().end),
            Kind::Temp(_) => def.registers().for_each(|number| named_pairs |= 1 << (number / 2)),
            _ => {}
        };
        for block in &program.blocks {
            block.phis.iter().for_each(|phi| note(&phi.def));
            block.insts.iter().for_each(|inst| inst.defs.iter().for_each(&mut note));
        }
        Self {
            sgprs: Operand::fixed(Reg::sgpr(named_pairs.trailing_ones() * 2), 2),
            first_wave_vgpr: Reg(used_vgprs as u16),
        }
    }
}

pub fn run(program: &mut Program, spare: Spare, layout: SpillLayout) {
    let (target, exec) = (program.target, program.exec());
    let mut lowering =
        Lowering { target, exec, spare, layout, line: Line::UNKNOWN, code: Vec::new() };
    let has_wave_vgprs = program.wave_vgprs > 0;
    for block in &mut program.blocks {
        block.phis.clear();
        lowering.code.reserve(block.insts.len());
        if has_wave_vgprs {
            block.insts.iter_mut().for_each(|inst| place_wave_vgprs(inst, spare));
        }
        block.insts.drain(..).for_each(|inst| lowering.instruction(inst));
        std::mem::swap(&mut block.insts, &mut lowering.code);
    }
}

fn place_wave_vgprs(inst: &mut Inst, spare: Spare) {
    for operand in inst.defs.iter_mut().chain(inst.srcs.iter_mut()) {
        if let Kind::WaveVgpr(index) = operand.kind {
            operand.reg = spare.first_wave_vgpr.plus(index.into());
        }
    }
}

struct Lowering {
    target: Target,
    exec: Operand,
    spare: Spare,
    layout: SpillLayout,
    /// That of the instruction being lowered.
    line: Line,
    code: Vec<Inst>,
}

impl Lowering {
    #[inline]
    fn instruction(&mut self, inst: Inst) {
        self.line = inst.line;
        match inst.op {
            Op::Arguments | Op::Split => {}
            Op::Copy | Op::Move => {
                self.copy(inst.defs.iter().copied().zip(inst.srcs.iter().copied()))
            }
            Op::Vector => {
                let mut offset = 0;
                self.copy(inst.srcs.iter().map(|&src| {
                    offset += src.dwords;
                    (inst.defs[0].part(offset - src.dwords, src.dwords), src)
                }));
            }
            Op::Spill(slot) => self.spill(slot, inst.srcs[0]),
            Op::Reload(slot) => self.reload(slot, inst.defs[0]),
            _ if inst.exact => self.without_helpers(inst),
            _ => self.encode(inst),
        }
    }

    fn push(&mut self, opcode: Opcode, defs: &[Operand], srcs: &[Operand]) {
        self.encode(Inst { line: self.line, ..Inst::new(opcode, defs, srcs) });
    }

    fn without_helpers(&mut self, mut inst: Inst) {
        let live = inst.srcs.pop().expect("an exact instruction names the live lanes");
        inst.exact = false;
        let restore = Inst::new(Opcode::s_mov_b64, &[self.exec], &[self.spare.sgprs]);
        // After another exact instruction, its narrowed EXEC serves this one too.
        let follows_another = self.code.last().is_some_and(|last| {
            (last.op, &last.defs, &last.srcs) == (restore.op, &restore.defs, &restore.srcs)
        });
        if follows_another {
            self.code.pop();
        } else {
            self.push(Opcode::s_and_saveexec_b64, &[self.spare.sgprs], &[live]);
        }
        self.code.extend([inst, Inst { line: self.line, ..restore }]);
    }
}
