//! Inserts code into a body that is already built.
//!
//! An insertion is anchored to an instruction, never to a position or a block. Any earlier
//! insertion moves positions, and one that holds control flow splits a block, so that its end is
//! then in another block than its start. An instruction keeps its place through both.

use std::ops::Range;

use crate::{Shader, Value};

/// Collects insertions, and makes them all in one pass.
#[derive(Default)]
pub struct Editor {
    /// Each anchor with its part of `code`.
    insertions: Vec<(Value, Range<usize>)>,
    code: Vec<Value>,
}

impl Editor {
    /// Puts instructions that are in no body right after `anchor`, and after what was put there
    /// before. Their control flow must be balanced. The anchor may itself be an inserted one.
    pub fn insert_after(&mut self, anchor: Value, code: impl IntoIterator<Item = Value>) {
        let start = self.code.len();
        self.code.extend(code);
        self.insertions.push((anchor, start..self.code.len()));
    }

    pub fn apply(self, shader: &mut Shader) {
        if self.insertions.is_empty() {
            return;
        }
        // Linked lists of insertions, counted from 1, the latest first.
        let mut latest = vec![0u32; shader.value_count()];
        let links = self.insertions.iter().zip(1..);
        let earlier: Vec<u32> = links
            .map(|((anchor, _), link)| std::mem::replace(&mut latest[anchor.index()], link))
            .collect();

        let mut body = Vec::with_capacity(shader.body.len() + self.code.len());
        let mut pending: Vec<&[Value]> = vec![&shader.body];
        while let Some(code) = pending.pop() {
            let anchor = code.iter().position(|value| latest[value.index()] != 0);
            let Some(anchor) = anchor else {
                body.extend_from_slice(code);
                continue;
            };
            body.extend_from_slice(&code[..=anchor]);
            pending.push(&code[anchor + 1..]);
            let mut link = latest[code[anchor].index()] as usize;
            while link != 0 {
                pending.push(&self.code[self.insertions[link - 1].1.clone()]);
                link = earlier[link - 1] as usize;
            }
        }
        shader.body = body;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Data, Info, Inst, Op, Stage, Type};

    fn create<const N: usize>(shader: &mut Shader, ops: [Op; N]) -> [Value; N] {
        ops.map(|op| shader.create(Inst::new(op, Type::VOID, Data::None), &[]))
    }

    #[test]
    fn a_store_follows_its_marker_when_the_block_is_split() {
        let mut shader = Shader::new(Info::new(Stage::Compute));
        let [first, last, marker] = create(&mut shader, [Op::Barrier, Op::Barrier, Op::Nop]);
        shader.body = vec![first, last, marker];
        let [open, other, close] = create(&mut shader, [Op::If, Op::Else, Op::EndIf]);
        let mut split = Editor::default();
        split.insert_after(first, [open, other, close]);
        split.apply(&mut shader);

        // The block that `first` starts now ends at the `if`, before `last` has run.
        let [store] = create(&mut shader, [Op::StoreVariable]);
        let mut editor = Editor::default();
        editor.insert_after(marker, [store]);
        editor.apply(&mut shader);
        assert_eq!(shader.body, [first, open, other, close, last, marker, store]);
    }

    #[test]
    fn insertions_keep_their_order_and_may_nest() {
        let mut shader = Shader::new(Info::new(Stage::Compute));
        let [a, b, c, d, e] = create(&mut shader, [Op::Nop; 5]);
        shader.body = vec![a, e];
        let mut editor = Editor::default();
        editor.insert_after(a, [b]);
        editor.insert_after(a, [d]);
        editor.insert_after(b, [c]);
        editor.apply(&mut shader);
        assert_eq!(shader.body, [a, b, c, d, e]);
    }
}
