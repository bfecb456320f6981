//! Ends the loops that only killed lanes still run.
//!
//! A lane that `OpKill` should have stopped goes on as a helper if derivatives follow. It may then
//! meet a loop that the kill was to end or to guard, and never leave. Helpers cannot be stopped as
//! soon as the last live lane has left, since a derivative after the loop may need their results.
//! So each loop counts the iterations that it runs for helpers alone, and has a limit for them.
//! There they leave an outermost loop, so that they can still serve their quad. In an inner loop
//! they stop for good, or the limits would multiply.

use crate::analysis::Structure;
use crate::{Data, Divergence, Editor, Inst, Op, Shader, Type, Value};

const MAX_ITERATIONS_OF_HELPERS: u64 = 1024;

pub fn run(shader: &mut Shader) {
    let repeats = |&value: &Value| shader[value].op == Op::Continue;
    if !shader.body.iter().any(repeats) {
        return;
    }
    let demotes = (0..shader.body.len()).filter(|&at| shader[shader.body[at]].op == Op::Demote);
    let demotes = Vec::from_iter(demotes);
    let demotes_before = |position: usize| demotes.partition_point(|&at| at < position);
    let (structure, divergence) = (Structure::analyze(shader), Divergence::analyze(shader));
    let end_of_helpers = shader.end_of_helpers();
    let (mut editor, mut end_of_outer_loop) = (Editor::default(), 0);
    for construct in structure.constructs.iter().filter(|it| !it.continues.is_empty()) {
        let header = shader.body[construct.start];
        // Without a kill inside, a uniform loop takes no longer for helpers than for live lanes.
        let harmless =
            if divergence.is_divergent(header) { 0 } else { demotes_before(construct.start) };
        if construct.start < end_of_helpers && demotes_before(construct.end) > harmless {
            let last_phi = shader.phis_after(construct.start).last().copied();
            let is_outermost = construct.start >= end_of_outer_loop;
            let code = count_and_leave(shader, construct.continues.len(), is_outermost);
            editor.insert_after(last_phi.unwrap_or(header), code);
            if is_outermost {
                add_first_exit(shader, construct.end);
                end_of_outer_loop = construct.end;
            }
        }
    }
    editor.apply(shader);
}

/// Gives the phis after a loop an undefined value for a new `break`, ahead of the others.
fn add_first_exit(shader: &mut Shader, end: usize) {
    for phi in shader.phis_after(end).to_vec() {
        let undefined = shader.create(Inst::new(Op::Undef, shader[phi].ty, Data::None), &[]);
        let args = [&[undefined], shader.args(phi)].concat();
        shader.set_args(phi, &args);
    }
}

/// The code for the top of a loop with this many `continue`s. It starts with a header phi.
fn count_and_leave(shader: &mut Shader, continues: usize, by_break: bool) -> Vec<Value> {
    let mut constant =
        |ty, bits| shader.create(Inst::new(Op::Const, ty, Data::Constant(bits)), &[]);
    let [zero, one, limit] = [0, 1, MAX_ITERATIONS_OF_HELPERS].map(|it| constant(Type::B32, it));
    let no_lanes = constant(Type::B64, 0);

    let mut code = Vec::new();
    let mut emit = |op, ty, args: &[Value]| {
        let value = shader.create(Inst::new(op, ty, Data::None), args);
        code.push(value);
        value
    };
    let count = emit(Op::Phi, Type::B32, &[]);
    let is_helper = emit(Op::IsHelper, Type::BOOL, &[]);
    let is_live = emit(Op::Not, Type::BOOL, &[is_helper]);
    let live_lanes = emit(Op::Ballot, Type::B64, &[is_live]);
    let only_helpers = emit(Op::IEq, Type::BOOL, &[live_lanes, no_lanes]);
    emit(Op::If, Type::VOID, &[only_helpers]);
    let raised = emit(Op::IAdd, Type::B32, &[count, one]);
    let is_over = emit(Op::UGe, Type::BOOL, &[raised, limit]);
    if by_break {
        emit(Op::If, Type::VOID, &[is_over]);
        for op in [Op::Break, Op::Else, Op::EndIf] {
            emit(op, Type::VOID, &[]);
        }
    } else {
        emit(Op::Terminate, Type::VOID, &[is_over]);
    }
    emit(Op::Else, Type::VOID, &[]);
    emit(Op::EndIf, Type::VOID, &[]);
    let next = emit(Op::Phi, Type::B32, &[raised, count]);

    let mut edges = vec![next; 1 + continues];
    edges[0] = zero;
    shader.set_args(count, &edges);
    code
}
