//! How often each instruction ran, and with how many lanes.
//!
//! A block is cut into stretches after each write of EXEC, so one count serves all the instructions of
//! a stretch.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use amdgpu::isa::{Inst, OpcodeFlags, Reg};
use rustc_hash::FxHashMap;

use super::program::{Block, Located, Program};
use super::steps::{Machine, Step};
use crate::Result;

/// Instructions that run one after another, with the same lanes.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// Each of them starts in this range.
    pub addresses: Range<u64>,
    /// By waves.
    pub runs: u64,
    /// Those in EXEC, summed over the runs.
    pub lanes: u64,
    steps: usize,
}

/// Of one compute unit.
#[derive(Default)]
pub(super) struct Profile {
    /// By the program's place in the host's memory, which it keeps while it is held here.
    programs: FxHashMap<usize, (Arc<Program>, Tally)>,
}

/// The stretches of each of a program's blocks, from when that first runs.
pub(super) struct Tally(Vec<Vec<Stretch>>);

impl Profile {
    pub fn of(&mut self, program: &Arc<Program>) -> &mut Tally {
        let new = || (program.clone(), Tally(vec![Vec::new(); program.blocks.len()]));
        &mut self.programs.entry(Arc::as_ptr(program).addr()).or_insert_with(new).1
    }

    pub fn take(&mut self) -> impl Iterator<Item = Stretch> {
        self.programs.drain().flat_map(|(_, (_, Tally(blocks)))| blocks).flatten()
    }
}

impl Tally {
    /// Runs the wave's next block, whose steps these are.
    pub fn run(
        &mut self,
        machine: &mut Machine,
        block: &Block,
        steps: &mut slice::Iter<Step>,
    ) -> Result<()> {
        let stretches = &mut self.0[machine.state.block];
        if stretches.is_empty() {
            *stretches = cut(block);
        }
        stretches.iter_mut().try_for_each(|stretch| {
            stretch.runs += 1;
            stretch.lanes += u64::from(machine.registers.exec().count_ones());
            steps.take(stretch.steps).try_for_each(|step| step(machine))
        })
    }
}

fn cut(block: &Block) -> Vec<Stretch> {
    let mut passed = 0;
    let stretch = |instructions: &[Located]| {
        passed += instructions.len();
        let end = block.instructions.get(passed).map_or(block.steps.len(), |next| next.first_step);
        let (first, last) = (&instructions[0], &instructions[instructions.len() - 1]);
        let addresses = first.address..last.address + 1;
        Stretch { addresses, runs: 0, lanes: 0, steps: end - first.first_step }
    };
    block.instructions.split_inclusive(|located| writes_exec(&located.inst)).map(stretch).collect()
}

fn writes_exec(inst: &Inst) -> bool {
    let halves = [Reg::EXEC, Reg::EXEC.plus(1)].map(Reg::index);
    inst.opcode.has(OpcodeFlags::WRITES_EXEC)
        || inst.defs.iter().flat_map(|def| def.registers()).any(|index| halves.contains(&index))
}
