//! Kills and derivatives, which together decide whether killed lanes go on as helpers.
//!
//! `OpKill` is built as `terminate`, and is turned into `demote` once something follows that reads
//! the other lanes of its quad: later in the code, or anywhere in a loop around it.

use nir::{Op, Stage, Value};
use spirv::Op as Spv;

use super::Translator;
use super::alu::ARGUMENTS;
use super::code::Float;
use crate::binary::Instruction;
use crate::error::{Result, require};

/// The kills that become demotes if a derivative can follow them.
#[derive(Default)]
pub struct Kills {
    pending: Vec<Value>,
    /// How many operations have needed helpers so far.
    pub derivatives: u32,
}

impl<'b> Translator<'b> {
    pub(super) fn kill(&mut self, op: Spv) -> Result<()> {
        let kill = self.stop_lanes(Op::Terminate)?;
        if op == Spv::Kill {
            self.kills.pending.push(kill);
        }
        Ok(())
    }

    pub(super) fn stop_lanes(&self, op: Op) -> Result<Value> {
        self.require_fragment_stage()?;
        Ok(self.code.op(op, &[self.code.bool(true).value]))
    }

    /// Notes an operation that reads the other lanes of its quad, which earlier kills must spare.
    pub(super) fn needs_helpers(&mut self) {
        self.kills.derivatives += 1;
        for kill in self.kills.pending.drain(..) {
            self.code.shader_mut().inst_mut(kill).op = Op::Demote;
        }
    }

    pub(super) fn has_derivatives(&self) -> bool {
        self.stage == Stage::Fragment || self.reflection.derivative_group.is_some()
    }

    pub(super) fn derivative(&mut self, inst: Instruction) -> Result<()> {
        require!(self.has_derivatives(), "this stage has no derivatives");
        self.needs_helpers();
        let fine = matches!(inst.op, Spv::DPdxFine | Spv::DPdyFine | Spv::FwidthFine);
        let (ddx, ddy) =
            if fine { (Op::DdxFine, Op::DdyFine) } else { (Op::DdxCoarse, Op::DdyCoarse) };
        let code = self.code;
        let along = |op, x: Float| code.float(code.op(op, &[x.value]));
        self.map_floats(inst, ARGUMENTS, |[x]| match inst.op {
            Spv::DPdx | Spv::DPdxFine | Spv::DPdxCoarse => along(ddx, x),
            Spv::DPdy | Spv::DPdyFine | Spv::DPdyCoarse => along(ddy, x),
            _ => along(ddx, x).abs() + along(ddy, x).abs(),
        })
    }
}
