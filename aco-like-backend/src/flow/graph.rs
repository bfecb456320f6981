//! Building the two graphs, block by block in the order of the code.

use smallvec::smallvec;

use super::Flow;
use super::masks::Logic;
use crate::ir::{BlockId, Condition, Edges, Exit, Operand};

/// The target of a jump to a block that does not exist yet.
const AHEAD: BlockId = BlockId::MAX;

/// The edges into a block that does not exist yet.
#[derive(Default)]
pub struct Label {
    pub linear: Edges,
    pub logical: Edges,
}

impl Flow<'_> {
    pub(super) fn current(&self) -> BlockId {
        self.selector.program.current()
    }

    /// Starts a block with these predecessors.
    pub(super) fn bind(&mut self, label: Label) -> BlockId {
        let loop_depth = self.loops.len() as u32;
        let block = self.program().start_block(loop_depth);
        self.connect(label, block);
        block
    }

    pub(super) fn connect(&mut self, label: Label, block: BlockId) {
        let program = self.program();
        for &pred in &label.linear {
            match &mut program.block_mut(pred).exit {
                Exit::Jump(target) | Exit::Branch { taken: target, .. } => *target = block,
                Exit::End => unreachable!("a linear predecessor ends in a jump"),
            }
        }
        for &pred in &label.logical {
            program.block_mut(pred).logical_succs.push(block);
        }
        program.block_mut(block).linear_preds.extend(label.linear);
        program.block_mut(block).logical_preds.extend(label.logical);
    }

    /// Ends the current block with a jump. The caller adds it to the target's label.
    pub(super) fn jump(&mut self) -> BlockId {
        let block = self.current();
        self.program().block_mut(block).exit = Exit::Jump(AHEAD);
        self.reachable = false;
        block
    }

    /// Ends the current block with a branch, and starts the block for when it is not taken. The
    /// caller adds the ended block to the target's label.
    pub(super) fn branch(&mut self, when: Condition) -> BlockId {
        let block = self.current();
        let next = self.bind(Label { logical: smallvec![block], ..Label::default() });
        let program = self.program();
        program.block_mut(block).exit = Exit::Branch { when, taken: AHEAD, otherwise: next };
        program.block_mut(next).linear_preds.push(block);
        block
    }

    /// Skips to the reconvergence point if no lane is active. Outside divergent constructs only a
    /// kill empties EXEC, and that has taken the early exit.
    pub(super) fn skip_if_empty(&mut self) {
        if !self.reconvergences.is_empty() {
            let block = self.branch(Condition::ExecEmpty);
            self.add_reconvergence_edge(block);
        }
    }

    /// No active lane goes on from here, so the wave moves to the reconvergence point.
    pub(super) fn jump_to_reconvergence(&mut self) {
        let Some(point) = self.reconvergences.last() else {
            self.reachable = false;
            return;
        };
        if point.reads_exec {
            // In a block of its own, since copies for a jump's target still need the lanes.
            let block = self.jump();
            self.bind(Label { linear: smallvec![block], ..Label::default() });
            let none = Operand::integer(0, self.program().exec().dwords());
            self.set_exec(Logic::Move, &[none]);
        }
        let block = self.jump();
        self.add_reconvergence_edge(block);
    }

    pub(super) fn add_reconvergence_edge(&mut self, block: BlockId) {
        self.reconvergences
            .last_mut()
            .expect("inside a divergent construct")
            .label
            .linear
            .push(block);
    }
}
