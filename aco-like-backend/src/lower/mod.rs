//! After allocation: turns copies, spills and exact instructions into the chip's own.

mod copies;
mod encodings;
mod scratch;
mod spare;
mod spills;

use amdgpu::Target;
use amdgpu::isa::Opcode;
use nir::Line;

pub use self::encodings::accumulating_form;
pub use self::spare::Spare;
pub use self::spills::SpillLayout;
use crate::ir::{Inst, Op, Operand, Program};

pub fn run(program: &mut Program, spare: Spare, layout: SpillLayout) {
    let mut lowering = Lowering::new(program, spare, layout);
    let has_wave_vgprs = program.wave_vgprs > 0;
    let is_one_block = program.blocks.len() == 1;
    for block in &mut program.blocks {
        block.phis.clear();
        lowering.code.reserve(block.insts.len());
        lowering.after_exact = None;
        if has_wave_vgprs {
            block.insts.iter_mut().for_each(|inst| spare.place_vgprs(inst));
        }
        block.insts.drain(..).for_each(|inst| lowering.instruction(inst));
        // Several blocks each keep their own memory, which lies in the order of the code.
        match is_one_block {
            true => std::mem::swap(&mut block.insts, &mut lowering.code),
            false => block.insts.append(&mut lowering.code),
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
    /// Where the code ended after the last exact instruction of this block.
    after_exact: Option<usize>,
}

impl Lowering {
    fn new(program: &Program, spare: Spare, layout: SpillLayout) -> Self {
        let (target, exec) = (program.target, program.exec());
        Self {
            target,
            exec,
            spare,
            layout,
            line: Line::UNKNOWN,
            code: Vec::new(),
            after_exact: None,
        }
    }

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

    fn push_for_masks(&mut self, wide: Opcode, def: Operand, srcs: &[Operand]) {
        self.push(wide.for_lane_masks(&self.target), &[def], srcs);
    }

    /// Puts a constant in the first spare SGPR, unless it has been there since a little before.
    fn set_spare(&mut self, constant: Operand) {
        const LOOK_BACK: usize = 64;
        let spare = self.spare.sgprs.part(0, 1);
        let writes_spare =
            |inst: &&Inst| inst.defs.iter().any(|def| def.is_sgpr() && def.reg == spare.reg);
        let last = self.code.iter().rev().take(LOOK_BACK).find(writes_spare);
        if !last.is_some_and(|inst| inst.is(Opcode::s_mov_b32) && inst.srcs[0] == constant) {
            self.push(Opcode::s_mov_b32, &[spare], &[constant]);
        }
    }

    fn without_helpers(&mut self, mut inst: Inst) {
        let live = inst.srcs.pop().expect("an exact instruction names the live lanes");
        inst.exact = false;
        let saved = self.spare.sgprs.part(0, self.exec.dwords);
        // After another exact instruction, its narrowed EXEC serves this one too.
        if self.after_exact == Some(self.code.len()) {
            self.code.pop();
        } else {
            self.push_for_masks(Opcode::s_and_saveexec_b64, saved, &[live]);
        }
        self.encode(inst);
        self.push_for_masks(Opcode::s_mov_b64, self.exec, &[saved]);
        self.after_exact = Some(self.code.len());
    }
}
