//! Selection of control flow: blocks, phis and the EXEC mask.
//!
//! A uniform construct is scalar branches. In a divergent one the wave visits every path that some
//! lane takes, with EXEC narrowed to those lanes. A lane that jumps is simply left out of EXEC
//! until its target widens EXEC again: a loop's exit to the lanes that entered, and its latch to
//! those that continued. No code with a scalar load, a loop or an effect may run with EXEC empty,
//! so wherever it can become empty the wave skips to the *reconvergence point*, the next place at
//! which the innermost divergent construct sets EXEC.
//!
//! That is the linearisation of Karrenberg and Hack ("Whole-Function Vectorization", 2011), done on
//! structured code. A value leaves a divergent loop through a phi at its exit, as in loop-closed
//! SSA (LCSSA), so that each lane keeps the value of its own last iteration.

mod graph;
mod ifs;
mod join;
mod loops;
mod masks;
mod quads;
#[cfg(test)]
pub mod tests;

use nir::{Divergence, MAX_INSTRUCTIONS, Op, Properties, Shader, Structure, Value};
use rustc_hash::FxHashSet;

use self::graph::Label;
use self::ifs::IfFrame;
use self::loops::LoopFrame;
use self::masks::Logic;
use crate::ir::{Operand, Program};
use crate::select::Selector;
use crate::{Error, HardwareStage, Launch, Switches};

pub fn select(shader: &Shader, launch: &Launch, switches: Switches) -> Result<Program, Error> {
    let divergence = Divergence::analyze(shader);
    let structure = Structure::analyze(shader);
    let mut selector = Selector::new(shader, &divergence, launch, switches);
    selector.program.reserve_for(shader);
    let mut flow = Flow {
        shader,
        structure: &structure,
        divergence: &divergence,
        latched_loops: loops::with_divergent_continues(shader, &structure, &divergence),
        whole_quads_end: shader.end_of_helpers(),
        code_end: end_of_code(shader),
        selector,
        at: 0,
        reachable: true,
        frames: Vec::new(),
        loops: Vec::new(),
        reconvergences: Vec::new(),
        live: None,
        running: None,
        restored: None,
    };
    // Helper lanes have arguments too, and must be on by the time that those can be spilled.
    let lane_arguments = flow.selector.receive_arguments(launch);
    flow.set_starting_lanes(launch.stage);
    flow.program().push(lane_arguments);
    flow.walk()?;
    Ok(flow.selector.finish())
}

fn end_of_code(shader: &Shader) -> usize {
    let is_code = |&value: &Value| !matches!(shader[value].op, Op::Else | Op::EndIf);
    shader.body.iter().rposition(is_code).map_or(0, |last| last + 1)
}

struct Flow<'a> {
    shader: &'a Shader,
    structure: &'a Structure,
    divergence: &'a Divergence,
    /// The loops that some lanes may continue while others finish the iteration.
    latched_loops: FxHashSet<usize>,
    /// The position, outside all constructs, from which no helper lane is needed.
    whole_quads_end: usize,
    /// The position from which there are only `else` and `end_if`.
    code_end: usize,
    selector: Selector<'a>,
    /// The position in the body of the next instruction.
    at: usize,
    /// False from a jump or an endless loop to the end of its region.
    reachable: bool,
    frames: Vec<Frame<'a>>,
    loops: Vec<LoopFrame<'a>>,
    /// One for each divergent construct around this point.
    reconvergences: Vec<Reconvergence>,
    /// In whole-quad mode, the lanes that are no helpers.
    live: Option<Operand>,
    /// Inside a divergent construct that kills, the lanes that have not stopped, helpers included.
    running: Option<Operand>,
    /// The mask that the last construct restored EXEC from, as long as they are sure to be equal.
    restored: Option<Operand>,
}

enum Frame<'a> {
    If(Box<IfFrame<'a>>),
    /// The last of [`Flow::loops`].
    Loop,
}

#[derive(Default)]
struct Reconvergence {
    label: Label,
    /// The code there takes EXEC as the lanes that arrived.
    reads_exec: bool,
}

impl Flow<'_> {
    fn set_starting_lanes(&mut self, stage: HardwareStage) {
        match stage {
            HardwareStage::Vertex | HardwareStage::Compute => {}
            // The chip leaves EXEC unset, and the shader works out which lanes have what.
            HardwareStage::Hull | HardwareStage::Geometry | HardwareStage::Primitive => {
                self.set_exec(Logic::Move, &[self.all_lanes()])
            }
            HardwareStage::Pixel => self.enter_whole_quads(),
        }
    }

    fn walk(&mut self) -> Result<(), Error> {
        loop {
            // One operation of `nir` can take a hundred instructions.
            if self.program().pushed() > MAX_INSTRUCTIONS {
                let what = format!("more than {MAX_INSTRUCTIONS} instructions after selection");
                return Err(Error::Limit(what));
            }
            let end = match self.frames.last() {
                Some(Frame::If(frame)) => frame.code().end,
                Some(Frame::Loop) => self.loops[self.loops.len() - 1].construct.end,
                None => self.shader.body.len(),
            };
            if self.reachable && self.at < end {
                self.step()?;
                continue;
            }
            self.restored = None;
            match self.frames.pop() {
                Some(Frame::If(frame)) => self.close_arm(frame),
                Some(Frame::Loop) => self.close_loop(),
                None => return Ok(()),
            }
        }
    }

    fn step(&mut self) -> Result<(), Error> {
        if self.frames.is_empty() && self.at >= self.whole_quads_end {
            self.leave_whole_quads();
        }
        let at = self.at;
        let value = self.shader.body[at];
        let inst = &self.shader[value];
        self.at += 1;
        self.program().line = inst.line;
        self.selector.is_converged = self.reconvergences.is_empty();
        let restored = self.restored;
        if inst.op.is(Properties::CONTROL) || matches!(inst.op, Op::Terminate | Op::Demote) {
            self.restored = None;
        }
        match inst.op {
            Op::If => self.open_if(value, restored),
            Op::Loop => self.open_loop(value),
            Op::Break => self.break_loop(at),
            Op::Continue => self.continue_loop(at),
            // Its join has defined it.
            Op::Phi => {}
            Op::Terminate | Op::Demote => self.kill(value),
            Op::IsHelper => self.helper_lanes(value),
            _ if quads::needs_exact(inst) => self.exact_instruction(value)?,
            _ => self.selector.instruction(value)?,
        }
        Ok(())
    }

    fn program(&mut self) -> &mut Program {
        &mut self.selector.program
    }

    fn first_arg(&self, value: Value) -> Value {
        self.shader.args(value)[0]
    }
}
