//! Forward analysis on the linear graph, for passes that insert instructions as they go.

use crate::ir::{Inst, Program, insert_all};

pub trait Analysis {
    type State: Clone + Default;

    /// Makes `state` cover `other` too. Gives whether it changed.
    fn join(state: &mut Self::State, other: &Self::State) -> bool;

    /// Takes the state over an instruction. Gives what must be inserted before it.
    fn step(&self, state: &mut Self::State, inst: &Inst) -> Option<Inst>;
}

/// Visits blocks in order, going back to a loop's header whenever its state grows. Each block
/// keeps the insertions of its last visit.
pub fn insert<A: Analysis>(program: &mut Program, analysis: &A) {
    let count = program.blocks.len();
    let mut entries = vec![A::State::default(); count];
    let mut insertions = vec![Vec::new(); count];
    let mut stale = vec![true; count];
    let (mut id, mut state) = (0, A::State::default());
    while id < count {
        let mut next = id + 1;
        if std::mem::take(&mut stale[id]) {
            let block = &program.blocks[id];
            state.clone_from(&entries[id]);
            insertions[id].clear();
            for (at, inst) in block.insts.iter().enumerate() {
                if let Some(added) = analysis.step(&mut state, inst) {
                    insertions[id].push((at, Inst { line: inst.line, ..added }));
                }
            }
            for target in block.exit.targets().map(|target| target as usize) {
                if A::join(&mut entries[target], &state) {
                    stale[target] = true;
                    next = next.min(target);
                }
            }
        }
        id = next;
    }
    for (block, additions) in program.blocks.iter_mut().zip(&mut insertions) {
        insert_all(&mut block.insts, additions);
    }
}
