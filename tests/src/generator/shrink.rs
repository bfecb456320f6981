//! Cuts a failing case down: removes a part, or puts one of its own parts or a constant in its
//! place, for as long as some such edit keeps the failure.

use super::program::{Case, Expression, Form, Statement};

/// Counts down over the possible edits, in a fixed order, and makes the one at zero.
struct Editor(usize);

impl Editor {
    fn is_next(&mut self) -> bool {
        self.0 = self.0.wrapping_sub(1);
        self.0 == usize::MAX
    }

    fn statements(&mut self, list: &mut Vec<Statement>) -> bool {
        if list.len() > 1 && self.is_next() {
            list.clear();
            return true;
        }
        for position in 0..list.len() {
            // What replaces the statement: nothing, or one of its bodies.
            let bodies = [&Vec::new()]
                .into_iter()
                .chain(&list[position].bodies)
                .find(|_| self.is_next())
                .cloned();
            if let Some(body) = bodies {
                list.splice(position..=position, body);
                return true;
            }
        }
        list.iter_mut()
            .any(|statement| statement.bodies.iter_mut().any(|body| self.statements(body)))
    }

    fn operands(&mut self, list: &mut [Statement]) -> bool {
        list.iter_mut().any(|statement| {
            statement.operands.iter_mut().any(|operand| self.expression(operand))
                || statement.bodies.iter_mut().any(|body| self.operands(body))
        })
    }

    fn expression(&mut self, expression: &mut Expression) -> bool {
        if matches!(expression.form, Form::Constant(_)) {
            return false;
        }
        let constants = [0, 1].map(|value| Expression::leaf(expression.ty, Form::Constant(value)));
        let parts = expression.operands.iter().filter(|part| part.ty == expression.ty);
        match constants.iter().chain(parts).find(|_| self.is_next()).cloned() {
            Some(simpler) => {
                *expression = simpler;
                true
            }
            None => expression.operands.iter_mut().any(|operand| self.expression(operand)),
        }
    }
}

/// The case after its `edit`th possible edit, if it has so many.
fn edited(case: &Case, edit: usize) -> Option<Case> {
    let (mut case, mut editor) = (case.clone(), Editor(edit));
    let mut functions: Vec<_> =
        case.shaders.iter_mut().flat_map(|shader| &mut shader.functions).collect();
    let changed = functions.iter_mut().rev().any(|body| editor.statements(body))
        || functions.iter_mut().any(|body| editor.operands(body))
        || case.shaders.iter_mut().any(|shader| {
            shader.uses_address && editor.is_next() && std::mem::take(&mut shader.uses_address)
        });
    changed.then_some(case)
}

pub fn shrink(mut case: Case, mut fails: impl FnMut(&Case) -> bool) -> Case {
    loop {
        let (mut edit, mut shrank) = (0, false);
        while let Some(smaller) = edited(&case, edit) {
            if fails(&smaller) {
                (case, shrank) = (smaller, true);
            } else {
                edit += 1;
            }
        }
        if !shrank {
            return case;
        }
    }
}
