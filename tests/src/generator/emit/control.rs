//! Constructs and jumps, with phis for the variables that are not in memory.

use spirv::{Op, SelectionControl};

use super::Emitter;
use super::assembler::{Id, literal};
use crate::generator::program::*;

/// A loop runs at most this often, which is also a mask.
const MAX_TRIPS: u64 = 3;
/// A switch has at most this many cases, and its selector this many values.
const SELECTOR_VALUES: u64 = 8;

/// Some constructs ask to be flattened or unrolled, and some ask not to be. The bits are the same.
fn hint(label: Label) -> u32 {
    match label % 8 {
        3 => SelectionControl::FLATTEN.bits(),
        5 => SelectionControl::DONT_FLATTEN.bits(),
        _ => 0,
    }
}

#[derive(Default)]
pub struct Flow {
    /// Absent after a jump.
    pub block: Option<Id>,
    /// By variable: its current value, or 0 for one in memory.
    pub values: Vec<Id>,
    open: Vec<Construct>,
    /// The branches to blocks that have not started.
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Construct {
    label: Label,
    kind: Kind,
    merge: Id,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Selection,
    Switch,
    Loop { continue_target: Id, counter: Id },
}

struct Edge {
    from: Id,
    to: Id,
    values: Vec<Id>,
}

impl Flow {
    pub fn counter(&self, label: Label) -> Option<Id> {
        self.open.iter().find_map(|construct| match construct.kind {
            Kind::Loop { counter, .. } if construct.label == label => Some(counter),
            _ => None,
        })
    }

    /// Nothing if shrinking took the construct away.
    fn target(&self, jump: Jump) -> Option<Id> {
        self.open.iter().find_map(|construct| match (jump, construct.kind) {
            (Jump::Break(label), _) if label == construct.label => Some(construct.merge),
            (Jump::Continue(label), Kind::Loop { continue_target, .. })
                if label == construct.label =>
            {
                Some(continue_target)
            }
            _ => None,
        })
    }
}

impl Emitter<'_> {
    pub(super) fn start_block(&mut self, label: Id) {
        self.asm.effect(Op::Label, &[label]);
        self.flow.block = Some(label);
    }

    fn terminate(&mut self, op: Op, operands: &[u32], targets: &[Id]) {
        let Some(from) = self.flow.block.take() else { return };
        self.asm.effect(op, operands);
        for &to in targets {
            if !self.flow.edges.iter().any(|edge| (edge.from, edge.to) == (from, to)) {
                self.flow.edges.push(Edge { from, to, values: self.flow.values.clone() });
            }
        }
    }

    fn branch(&mut self, to: Id) {
        self.terminate(Op::Branch, &[to], &[to]);
    }

    fn branch_on(&mut self, condition: Id, [on_true, on_false]: [Id; 2]) {
        self.terminate(
            Op::BranchConditional,
            &[condition, on_true, on_false],
            &[on_true, on_false],
        );
    }

    /// Starts a block with a phi for each variable in which its edges differ. Says if it has any edge.
    fn join(&mut self, label: Id) -> bool {
        let edges: Vec<_> = self.flow.edges.extract_if(.., |edge| edge.to == label).collect();
        self.start_block(label);
        let Some(first) = edges.first() else { return false };
        for (index, variable) in self.program.variables.iter().enumerate() {
            let sources: Vec<_> =
                edges.iter().flat_map(|edge| [edge.values[index], edge.from]).collect();
            self.flow.values[index] =
                match edges.iter().all(|edge| edge.values[index] == first.values[index]) {
                    true => first.values[index],
                    false => self.asm.op(Op::Phi, variable.ty, &sources),
                };
        }
        true
    }

    fn close(&mut self) {
        let construct = self.flow.open.pop().expect("a construct is open");
        if !self.join(construct.merge) {
            self.terminate(Op::Unreachable, &[], &[]);
        }
    }

    fn open(&mut self, label: Label, kind: Kind) -> Id {
        let merge = self.asm.id();
        self.flow.open.push(Construct { label, kind, merge });
        merge
    }

    fn two_way(
        &mut self,
        label: Label,
        condition: Id,
        has_arm: [bool; 2],
        mut arm: impl FnMut(&mut Self, usize),
    ) {
        let merge = self.open(label, Kind::Selection);
        let targets = has_arm.map(|has_arm| if has_arm { self.asm.id() } else { merge });
        self.asm.effect(Op::SelectionMerge, &[merge, hint(label)]);
        self.branch_on(condition, targets);
        for (position, target) in
            targets.into_iter().enumerate().filter(|&(_, target)| target != merge)
        {
            self.join(target);
            arm(self, position);
            self.branch(merge);
        }
        self.close();
    }

    pub(super) fn selection(&mut self, label: Label, condition: Id, bodies: &[Vec<Statement>]) {
        let has_arm = [true, !bodies[1].is_empty()];
        self.two_way(label, condition, has_arm, |this, arm| this.statements(&bodies[arm]));
    }

    pub(super) fn jump(&mut self, jump: Jump, condition: Option<Id>) {
        match (jump, self.flow.target(jump), condition) {
            (_, Some(target), Some(condition)) => {
                let next = self.asm.id();
                // Both orders of the targets occur.
                self.branch_on(
                    condition,
                    if next.is_multiple_of(2) { [target, next] } else { [next, target] },
                );
                self.join(next);
            }
            (_, Some(target), None) => self.branch(target),
            (Jump::Break(_) | Jump::Continue(_), None, _) => {}
            (_, None, Some(condition)) => {
                self.two_way(0, condition, [true, false], |this, _| this.jump(jump, None))
            }
            (Jump::Return, None, None) => self.leave_function(),
            (Jump::Stop(op), None, None) => self.terminate(op, &[], &[]),
        }
    }

    pub(super) fn switch(
        &mut self,
        label: Label,
        (selector, ty): (Id, Ty),
        default: usize,
        falls: u8,
        bodies: &[Vec<Statement>],
    ) {
        let Ty::Int(bits) = ty else { unreachable!("a selector is an integer") };
        // The highest bit is set, so that all words of a literal matter.
        let high = 1 << (bits - 1);
        let selector = self.asm.with(Op::BitwiseAnd, ty, selector, SELECTOR_VALUES - 1);
        let selector = self.asm.with(Op::BitwiseOr, ty, selector, high);
        let merge = self.open(label, Kind::Switch);
        let mut targets: Vec<_> = bodies.iter().map(|_| self.asm.id()).collect();
        targets.push(merge);

        let mut operands = vec![selector, targets[default]];
        let values_each = if bodies.len() > 3 { 1 } else { 2 };
        for (case, &target) in
            targets[..bodies.len()].iter().enumerate().filter(|&(case, _)| case != default)
        {
            for value in case * values_each..(case + 1) * values_each {
                operands.extend(literal(bits, high | value as u64).into_iter().chain([target]));
            }
        }
        self.asm.effect(Op::SelectionMerge, &[merge, 0]);
        self.terminate(Op::Switch, &operands, &targets[..bodies.len().max(default + 1)]);
        for (case, body) in bodies.iter().enumerate() {
            self.join(targets[case]);
            self.statements(body);
            self.branch(if falls >> case & 1 == 1 { targets[case + 1] } else { merge });
        }
        self.close();
    }

    /// A phi in a loop's header. Gives it, and the position of its value from the back edge.
    fn header_phi(&mut self, ty: Ty, initial: Id, entry: Id) -> (Id, usize) {
        let phi = self.asm.op(Op::Phi, ty, &[initial, entry, initial, 0]);
        (phi, self.asm.code.len() - 2)
    }

    pub(super) fn counted_loop(
        &mut self,
        label: Label,
        test: LoopTest,
        trips: Id,
        bodies: &[Vec<Statement>],
    ) {
        let trips = self.asm.with(Op::BitwiseAnd, WORD, trips, MAX_TRIPS);
        let (zero, entry) = (self.asm.word(0), self.flow.block.expect("the loop can be reached"));
        let [header, first, body, continue_target] = [(); 4].map(|()| self.asm.id());
        self.terminate(Op::Branch, &[header], &[]);
        self.start_block(header);
        let (counter, counter_source) = self.header_phi(WORD, zero, entry);
        let mut sources = Vec::new();
        for (index, variable) in
            self.program.variables.iter().enumerate().filter(|(_, it)| !it.in_memory)
        {
            let (phi, source) = self.header_phi(variable.ty, self.flow.values[index], entry);
            self.flow.values[index] = phi;
            sources.push((index, source));
        }

        let merge = self.open(label, Kind::Loop { continue_target, counter });
        let goes_on = self.asm.op(Op::ULessThan, Ty::Bool, &[counter, trips]);
        self.asm.effect(Op::LoopMerge, &[merge, continue_target, hint(label)]);
        if test == LoopTest::AfterHeader {
            self.branch(first);
            self.join(first);
        }
        if test == LoopTest::AtEnd {
            self.branch(body)
        } else {
            self.branch_on(goes_on, [body, merge])
        }
        self.join(body);
        self.statements(&bodies[0]);
        self.branch(continue_target);

        let continues = self.join(continue_target);
        if continues {
            self.statements(&bodies[1]);
            let next = self.asm.with(Op::IAdd, WORD, counter, 1);
            self.asm.code[counter_source] = next;
            sources
                .iter()
                .for_each(|&(index, source)| self.asm.code[source] = self.flow.values[index]);
        }
        let last = self.flow.block.expect("no jump leaves a continue construct");
        sources
            .iter()
            .map(|source| source.1)
            .chain([counter_source])
            .for_each(|source| self.asm.code[source + 1] = last);
        match test {
            LoopTest::AtEnd if continues => {
                self.terminate(Op::BranchConditional, &[goes_on, header, merge], &[merge])
            }
            _ => self.terminate(Op::Branch, &[header], &[]),
        }
        self.close();
    }
}
