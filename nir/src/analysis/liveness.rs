//! Which instructions matter.
//!
//! Effects are live, and so is a loop that never ends. What is live keeps its arguments and the
//! construct around it alive, and a live loop keeps its jumps. So cycles of phis, and ifs and
//! loops that yield nothing, are dead.

use super::Structure;
use crate::{Access, Op, Properties, Shader, Value};

pub(crate) struct Liveness {
    live: Vec<bool>,
}

impl Liveness {
    pub fn analyze(shader: &Shader, structure: &Structure) -> Self {
        let mut live = vec![false; shader.value_count()];
        let mut live_constructs = vec![false; structure.constructs.len()];
        live_constructs[Structure::ROOT] = true;
        // The sweep runs backwards, so only what a loop carries around is found too late for it.
        let mut passed = vec![false; shader.value_count()];
        let mut pending = Vec::new();
        for &next in shader.body.iter().rev() {
            passed[next.index()] = true;
            if !live[next.index()] && !is_root(shader, structure, next) {
                continue;
            }
            live[next.index()] = true;
            let mut value = next;
            loop {
                let mut mark = |value: Value| {
                    if !std::mem::replace(&mut live[value.index()], true) && passed[value.index()] {
                        pending.push(value);
                    }
                };
                shader.args(value).iter().copied().for_each(&mut mark);
                let mut owner = structure.owner(value);
                while !std::mem::replace(&mut live_constructs[owner], true) {
                    let construct = &structure[owner];
                    let middle = (!construct.is_loop).then_some(&construct.middle);
                    let brackets = [&construct.start, &construct.end].into_iter().chain(middle);
                    let jumps = construct.breaks.iter().chain(&construct.continues);
                    brackets.chain(jumps).for_each(|&position| mark(shader.body[position]));
                    owner = construct.parent;
                }
                let Some(late) = pending.pop() else { break };
                value = late;
            }
        }
        Self { live }
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.live[value.index()]
    }
}

#[inline]
fn is_root(shader: &Shader, structure: &Structure, value: Value) -> bool {
    let inst = &shader[value];
    if inst.op.is(Properties::CONTROL) {
        inst.op == Op::EndLoop && structure[structure.owner(value)].breaks.is_empty()
    } else {
        inst.op.is(Properties::EFFECT) || inst.data.access().contains(Access::VOLATILE)
    }
}
