//! How the live instructions use each value.

use crate::{Op, Shader, Type, Value};

#[derive(Clone, Copy, Default)]
struct Uses {
    components: u32,
    count: u32,
}

pub(crate) struct Usage(Vec<Uses>);

impl Usage {
    pub fn analyze(shader: &Shader, live: impl Iterator<Item = Value>) -> Self {
        let mut table = vec![Uses::default(); shader.value_count()];
        for value in live {
            let inst = &shader[value];
            let components = if inst.op == Op::Extract { 1 << inst.data.index() } else { u32::MAX };
            for arg in shader.args(value) {
                let uses = &mut table[arg.index()];
                uses.components |= components;
                uses.count += 1;
            }
        }
        Self(table)
    }

    /// A bit for each component that is read.
    pub fn components(&self, value: Value, ty: Type) -> u32 {
        self.0[value.index()].components & u32::MAX >> (32 - ty.count)
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.0[value.index()].count == 1
    }
}
