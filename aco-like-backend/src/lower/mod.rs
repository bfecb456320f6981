//! After allocation: turns copies, spills and exact instructions into the chip's own.

mod copies;
mod encodings;
mod spills;

use amdgpu::Target;
use amdgpu::isa::{Opcode, Reg};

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
        let mut named = [false; Reg::COUNT];
        for block in &program.blocks {
            let defs = block.insts.iter().flat_map(|inst| &inst.defs);
            for def in defs.chain(block.phis.iter().map(|phi| &phi.def)) {
                if def.temp().is_some() {
                    named[def.registers()].fill(true);
                }
            }
        }
        let (sgprs, vgprs) = named.split_at(Reg::vgpr(0).index());
        let pair = sgprs.chunks(2).position(|pair| pair == [false; 2]);
        let pair = pair.expect("allocation leaves a pair") as u32;
        let used_vgprs = vgprs.iter().rposition(|&named| named).map_or(0, |last| last + 1);
        Self {
            sgprs: Operand::fixed(Reg::sgpr(pair * 2), 2),
            first_wave_vgpr: Reg::vgpr(used_vgprs as u32),
        }
    }
}

pub fn run(program: &mut Program, spare: Spare, layout: SpillLayout) {
    let (target, exec) = (program.target, program.exec());
    let mut lowering = Lowering { target, exec, spare, layout, code: Vec::new() };
    for block in &mut program.blocks {
        block.phis.clear();
        lowering.code.reserve(block.insts.len());
        for inst in block.insts.drain(..) {
            let (first, line) = (lowering.code.len(), inst.line);
            lowering.instruction(inst);
            lowering.code[first..].iter_mut().for_each(|inst| inst.line = line);
        }
        std::mem::swap(&mut block.insts, &mut lowering.code);
    }
}

struct Lowering {
    target: Target,
    exec: Operand,
    spare: Spare,
    layout: SpillLayout,
    code: Vec<Inst>,
}

impl Lowering {
    fn instruction(&mut self, mut inst: Inst) {
        for operand in inst.defs.iter_mut().chain(inst.srcs.iter_mut()) {
            if let Kind::WaveVgpr(index) = operand.kind {
                operand.reg = self.spare.first_wave_vgpr.plus(index.into());
            }
        }
        match inst.op {
            Op::Arguments | Op::Split => {}
            Op::Copy | Op::Move => self.copy(inst.defs.into_iter().zip(inst.srcs)),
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
        self.encode(Inst::new(opcode, defs, srcs));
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
        self.code.extend([inst, restore]);
    }
}
