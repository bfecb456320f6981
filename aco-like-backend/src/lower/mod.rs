//! After allocation: turns copies, spills and exact instructions into the chip's own.

mod copies;
mod encodings;
mod scratch;
mod spare;
mod spills;

use amdgpu::Target;
use amdgpu::isa::{Fields, Opcode};
use nir::Line;

pub use self::encodings::accumulating_form;
pub use self::spare::Spare;
pub use self::spills::SpillLayout;
use crate::ir::{Block, Inst, LinearBlock, Lowered, Op, Operand, Program, Temp, refill};
use crate::sync::Legalizer;

/// Takes the program's blocks, and legalizes their accesses and barriers on the way.
pub fn run(
    program: &mut Program,
    spare: Spare,
    layout: SpillLayout,
    legalizer: Legalizer,
) -> Lowered {
    let mut lowering = Lowering::new(program, spare, layout, legalizer);
    let Program { target, wave_vgprs, is_ordered, .. } = *program;
    let count = program.blocks.len();
    let lower = |Block { mut insts, exit, .. }| {
        lowering.code.reserve(insts.len());
        lowering.after_exact = None;
        if wave_vgprs > 0 {
            insts.iter_mut().for_each(|inst| spare.place_vgprs(inst));
        }
        insts.drain(..).for_each(|inst| lowering.instruction(inst));
        refill(&mut insts, &mut lowering.code, count);
        if std::mem::take(&mut lowering.has_barrier) {
            legalizer.expand_barriers(&mut insts, &target);
        }
        LinearBlock { insts, exit }
    };
    let blocks = std::mem::take(&mut program.blocks).into_iter().map(lower).collect();
    let Lowering { has_dpp, has_long_address, .. } = lowering;
    let loads_parameters = !lowering.parameters.is_empty();
    Lowered {
        target,
        blocks,
        is_ordered,
        has_dpp,
        has_long_address,
        loads_parameters,
        has_code_before: false,
    }
}

struct Lowering {
    target: Target,
    exec: Operand,
    spare: Spare,
    layout: SpillLayout,
    legalizer: Legalizer,
    /// That of the instruction being lowered.
    line: Line,
    code: Vec<Inst>,
    /// Where the code ended after the last exact instruction of this block.
    after_exact: Option<usize>,
    /// In this block.
    has_barrier: bool,
    has_dpp: bool,
    has_long_address: bool,
    /// What each `lds_param_load` so far defines, and its fields.
    parameters: Vec<(Option<Temp>, Fields)>,
}

impl Lowering {
    fn new(program: &Program, spare: Spare, layout: SpillLayout, legalizer: Legalizer) -> Self {
        let (target, exec) = (program.target, program.exec());
        Self {
            target,
            exec,
            spare,
            layout,
            legalizer,
            line: Line::UNKNOWN,
            code: Vec::new(),
            after_exact: None,
            has_barrier: false,
            has_dpp: false,
            has_long_address: false,
            parameters: Vec::new(),
        }
    }

    #[inline(always)]
    fn instruction(&mut self, inst: Inst) {
        self.line = inst.line;
        match inst.op {
            Op::Arguments | Op::Split => {}
            Op::Move if !self.parameters.is_empty() => self.move_with_parameters(&inst),
            Op::ExtractIndexed | Op::InsertIndexed if self.target.has_movrel => {
                self.indexed_move(&inst)
            }
            Op::Copy | Op::Move => {
                self.copy(inst.defs.iter().copied().zip(inst.srcs.iter().copied()))
            }
            Op::Vector => {
                let mut offset = 0;
                self.copy(inst.srcs.iter().map(|&src| {
                    offset += src.dwords();
                    (inst.defs[0].part(offset - src.dwords(), src.dwords()), src)
                }));
            }
            Op::Jump => {
                self.copy(inst.defs.iter().copied().zip(inst.srcs.iter().copied()));
                let address = *inst.defs.last().expect("a jump has an address");
                self.push(Opcode::s_setpc_b64, &[], &[address, self.exec]);
            }
            Op::Spill(slot) => self.spill(slot, inst.srcs[0]),
            Op::Reload(slot) => self.reload(slot, inst.defs[0]),
            Op::Barrier(_) => {
                self.has_barrier = true;
                self.code.push(inst);
            }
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
            |inst: &&Inst| inst.defs.iter().any(|def| def.is_sgpr() && def.reg() == spare.reg());
        let last = self.code.iter().rev().take(LOOK_BACK).find(writes_spare);
        if !last.is_some_and(|inst| inst.is(Opcode::s_mov_b32) && inst.srcs[0] == constant) {
            self.push(Opcode::s_mov_b32, &[spare], &[constant]);
        }
    }

    /// A parameter is loaded again where it is to be, since a move would leave the inactive lanes of
    /// its quads behind. It never lives across a change of M0.
    fn move_with_parameters(&mut self, inst: &Inst) {
        let loaded = |def: &Operand| {
            let (_, fields) = self.parameters.iter().rfind(|(temp, _)| *temp == def.temp())?;
            Some(Inst::new(Opcode::lds_param_load, &[*def], &[]).with_fields(*fields))
        };
        let loads = Vec::from_iter(inst.defs.iter().map(loaded));
        let pairs = inst.defs.iter().copied().zip(inst.srcs.iter().copied());
        self.copy(pairs.zip(&loads).filter_map(|(pair, load)| load.is_none().then_some(pair)));
        self.code.extend(loads.into_iter().flatten().map(|load| Inst { line: inst.line, ..load }));
    }

    /// The whole tuple follows the opcode's own operands, since any of it may be touched.
    fn indexed_move(&mut self, inst: &Inst) {
        let (result, tuple) = (inst.defs[0], inst.srcs[0]);
        self.push(Opcode::s_mov_b32, &[Operand::M0], &[inst.srcs[1]]);
        match inst.op {
            Op::ExtractIndexed => {
                self.push(Opcode::v_movrels_b32, &[result], &[tuple.part(0, 1), tuple])
            }
            _ => self.push(
                Opcode::v_movreld_b32,
                &[result.part(0, 1), result],
                &[inst.srcs[2], tuple],
            ),
        }
    }

    /// Leaves whole-quad mode for one instruction.
    fn without_helpers(&mut self, mut inst: Inst) {
        let live = inst.srcs.pop().expect("an exact instruction names the live lanes");
        inst.exact = false;
        let saved = self.spare.sgprs.part(0, self.exec.dwords());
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
