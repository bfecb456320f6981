//! Instruction selection for everything but control flow, which `flow` drives.

use nir::{Divergence, Shader, Value};

use crate::ir::{Class, Operand, Program};
use crate::{Error, Launch, Switches};

pub struct Selector<'a> {
    pub program: Program,
    shader: &'a Shader,
}

impl<'a> Selector<'a> {
    /// Starts the first block with `Op::Arguments`, and M0 if the shader interpolates.
    pub fn new(
        shader: &'a Shader,
        divergence: &'a Divergence,
        launch: &'a Launch,
        switches: Switches,
    ) -> Self {
        todo!()
    }

    /// Any instruction of the body but control flow, phis, `terminate`, `demote` and `is_helper`.
    pub fn instruction(&mut self, value: Value) -> Result<(), Error> {
        todo!()
    }

    /// The class for a phi, which may be asked before its arguments are selected. Where lanes
    /// arrive at different times (`divergent_join`), it is VGPRs or a lane mask.
    pub fn phi_class(&self, phi: Value, divergent_join: bool) -> Class {
        todo!()
    }

    /// A value as a constant, `Undefined`, or a temporary (or a part of one) of this class.
    pub fn operand_as(&mut self, value: Value, class: Class) -> Operand {
        todo!()
    }

    /// Says that a whole temporary holds a value, in the form that its class implies.
    pub fn define(&mut self, value: Value, temp: Operand) {
        todo!()
    }

    /// Puts a uniform boolean in SCC, last in the block. True if SCC is then set when it holds.
    pub fn condition_in_scc(&mut self, value: Value) -> bool {
        todo!()
    }

    /// What is emitted from here to the matching [`Selector::leave_scope`] is not visible after it.
    pub fn enter_scope(&mut self) {}

    pub fn leave_scope(&mut self) {}

    /// The active lanes have changed.
    pub fn exec_changed(&mut self) {}

    /// The finished program: combined, without dead code, and within the chip's operand limits.
    pub fn finish(self) -> Program {
        self.program
    }
}
