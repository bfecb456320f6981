//! Arithmetic on lane masks.

use amdgpu::isa::Opcode;
use nir::Value;

use super::Flow;
use crate::ir::{Inst, Op, Operand};

#[derive(Clone, Copy)]
pub enum Logic {
    Move,
    Not,
    And,
    AndNot,
    Or,
    OrNot,
    WholeQuads,
    /// Saves EXEC, and narrows it to the source.
    SaveAnd,
    /// Saves EXEC, and takes the source out of it.
    SaveAndNot,
}

impl Logic {
    /// In wave64.
    fn opcode(self) -> Opcode {
        use Opcode::*;
        match self {
            Self::Move => s_mov_b64,
            Self::Not => s_not_b64,
            Self::And => s_and_b64,
            Self::AndNot => s_andn2_b64,
            Self::Or => s_or_b64,
            Self::OrNot => s_orn2_b64,
            Self::WholeQuads => s_wqm_b64,
            Self::SaveAnd => s_and_saveexec_b64,
            Self::SaveAndNot => s_andn1_saveexec_b64,
        }
    }
}

impl Flow<'_> {
    pub(super) fn exec(&self) -> Operand {
        self.selector.program.exec()
    }

    pub(super) fn lane_mask(&mut self, value: Value) -> Operand {
        let class = self.program().lane_mask_class();
        let mask = self.selector.operand_as(value, class);
        if mask.is_register() || mask.is_constant() { mask } else { self.no_lanes() }
    }

    pub(super) fn no_lanes(&self) -> Operand {
        Operand::integer(0, self.exec().dwords())
    }

    pub(super) fn all_lanes(&self) -> Operand {
        Operand::integer(-1, self.exec().dwords())
    }

    pub(super) fn assign(&mut self, def: Operand, logic: Logic, srcs: &[Operand]) {
        let opcode = self.program().for_masks(logic.opcode());
        // Gfx8 lacks `s_andn1_saveexec_b64`.
        if matches!(logic, Logic::SaveAndNot) && !opcode.available(&self.program().target) {
            self.assign(def, Logic::Move, &[self.exec()]);
            return self.set_exec(Logic::AndNot, &[self.exec(), srcs[0]]);
        }
        let inst = Inst::new(opcode, &[def], srcs);
        let changes_exec = inst.writes_exec();
        self.program().push(inst);
        if changes_exec {
            self.restored = None;
            self.selector.exec_changed();
        }
    }

    pub(super) fn compute(&mut self, logic: Logic, srcs: &[Operand]) -> Operand {
        let class = self.program().lane_mask_class();
        let def = self.program().temp(class);
        self.assign(def, logic, srcs);
        def
    }

    pub(super) fn set_exec(&mut self, logic: Logic, srcs: &[Operand]) {
        self.assign(self.exec(), logic, srcs);
    }

    pub(super) fn accumulator(&mut self, initial: Operand) -> Operand {
        let accumulator = self.program().accumulator();
        self.program().push(Inst::new(Op::Copy, &[accumulator], &[initial]));
        accumulator
    }

    pub(super) fn update(&mut self, accumulator: Operand, logic: Logic, with: Operand) {
        self.assign(accumulator, logic, &[accumulator, with]);
    }

    /// Where a divergent construct keeps the lanes that enter it. The outermost one that kills
    /// keeps them in `running`, so that the kills update them.
    pub(super) fn entry_mask(&mut self, kills: bool) -> Operand {
        if kills && self.reconvergences.is_empty() {
            let running = self.program().accumulator();
            return *self.running.insert(running);
        }
        let class = self.program().lane_mask_class();
        self.program().temp(class)
    }

    /// Widens EXEC to the lanes of a saved mask that have not been killed since.
    pub(super) fn restore_exec(&mut self, saved: Operand, kills: bool) {
        match self.running {
            Some(running) if kills && running != saved => {
                self.set_exec(Logic::And, &[saved, running]);
            }
            _ => self.set_exec(Logic::Move, &[saved]),
        }
    }

    /// Ends a divergent construct, whose reconvergence point has been popped.
    pub(super) fn leave_divergent(&mut self) {
        if self.reconvergences.is_empty() {
            self.running = None;
        }
    }
}
