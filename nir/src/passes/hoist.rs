//! Moves what a loop computes alike in every iteration to before the loop, and interpolation out
//! of all control flow.

use crate::analysis::{Construct, Structure};
use crate::{Access, Mobility, Op, Properties, Rebuilder, Shader, Space, Type, Value, Values};

/// The most dwords that are kept in registers for this throughout a loop and those around it: of
/// arithmetic, and of loads at constant offsets, which are descriptors and uniforms.
const MAX_HOISTED_DWORDS: [u32; 2] = [12, 32];

/// Takes only from a loop's top level, since code under an `if` may seldom run.
pub fn run(mut shader: Shader) -> Shader {
    if !shader.body.iter().any(|&value| shader[value].op == Op::Continue) {
        return shader;
    }
    let structure = Structure::analyze(&shader);
    let mut budgets = vec![MAX_HOISTED_DWORDS; structure.constructs.len()];
    let mut values = vec![Standing::default(); shader.value_count()];
    for arg in shader.body.iter().flat_map(|&value| shader.args(value)) {
        values[arg.index()].staying_users += 1;
    }
    let mut placed = Vec::with_capacity(shader.body.len());
    let mut last_bracket = 0;
    for (mut position, &value) in shader.body.iter().enumerate() {
        let (inst, args) = (&shader[value], shader.args(value));
        let is_scalar_load = inst.op == Op::Load && shader.constant(args[1]).is_some();
        let (mut home, kind) = (structure.owner(value), usize::from(is_scalar_load));
        if matches!(inst.op, Op::If | Op::Loop) {
            budgets[home] = budgets[structure[home].parent];
        }
        if inst.op.is(Properties::CONTROL) || matches!(inst.op, Op::Terminate | Op::Demote) {
            last_bracket = position;
        }
        // Reads through a descriptor are range-checked, so none faults if one has not.
        let cannot_fault = |loop_start: usize| {
            let is_buffer = inst.data.memory().space == Space::Buffer;
            let read = values[args[0].index()].read_through.map(|(at, by)| (at, &structure[by]));
            inst.data.access().contains(Access::SPECULATABLE)
                || last_bracket == loop_start
                || is_buffer
                    && read.is_some_and(|(at, by)| {
                        at <= loop_start && is_in_same_scope(by, at, loop_start)
                    })
        };
        let is_last_user = |arg: &&Value| values[arg.index()].staying_users == 1;
        let freed: u32 =
            args.iter().filter(is_last_user).map(|arg| values[arg.index()].charged).sum();
        let mut charged = 0;
        while !structure[home].continues.is_empty()
            && args.iter().all(|arg| values[arg.index()].home < home)
            && let Some(dwords) = dwords_held(&shader, value)
            && (inst.op != Op::Load || cannot_fault(structure[home].start))
            && let Some(left) =
                (budgets[home][kind] + if kind == 0 { freed } else { 0 }).checked_sub(dwords)
        {
            budgets[home][kind] = left.min(MAX_HOISTED_DWORDS[kind]);
            charged = if kind == 0 { dwords } else { 0 };
            (position, home) = (structure[home].start, structure[home].parent);
        }
        if home != structure.owner(value) {
            args.iter().for_each(|arg| values[arg.index()].staying_users -= 1);
        }
        if inst.op == Op::Load && inst.data.memory().space == Space::Buffer {
            let known = &mut values[args[0].index()].read_through;
            if known.is_none_or(|(at, by)| !is_in_same_scope(&structure[by], at, position)) {
                *known = Some((position, home));
            }
        }
        (values[value.index()].home, values[value.index()].charged) = (home, charged);
        placed.push((position, inst.op == Op::Loop, value));
    }
    placed.sort_by_key(|&(position, is_loop, _)| (position, is_loop));
    shader.body = placed.into_iter().map(|(_, _, value)| value).collect();
    shader
}

#[derive(Clone, Copy, Default)]
struct Standing {
    /// Of the constructs that it is visible in, it stands within those up to this.
    home: usize,
    staying_users: u32,
    /// What hoisting it took from the budget for arithmetic, until its last user follows it.
    charged: u32,
    /// For a descriptor: the position of a load through it, and the construct around that.
    read_through: Option<(usize, usize)>,
}

/// Whether what stands directly in a construct at `earlier` has run whenever `later` is reached.
fn is_in_same_scope(construct: &Construct, earlier: usize, later: usize) -> bool {
    later < if earlier < construct.middle { construct.middle } else { construct.end }
}

/// `None` if the instruction must stay, or is as cheap to repeat as to keep.
fn dwords_held(shader: &Shader, value: Value) -> Option<u32> {
    let (inst, args) = (&shader[value], shader.args(value));
    let may_run_early = match inst.op {
        Op::UniformArgument | Op::LaneArgument | Op::Extract | Op::FNeg | Op::FAbs => {
            return Some(0);
        }
        Op::Vector if args.iter().all(|&arg| shader[arg].op == Op::Extract) => return Some(0),
        Op::Load => inst.mobility(args) == Mobility::Free,
        op => op.is(Properties::ALU) && inst.ty != Type::BOOL,
    };
    may_run_early.then(|| inst.ty.bytes().div_ceil(4))
}

/// Builds plain interpolation before the body, so that all arms share it and whole quads compute
/// it. Sinking takes it back down as far as it is good to.
pub fn interpolate_first(r: &mut Rebuilder<'_>) {
    let old = r.old;
    let is_argument = |&arg: &Value| matches!(old[arg].op, Op::LaneArgument | Op::UniformArgument);
    for &value in &old.body {
        if matches!(old[value].op, Op::Interpolate | Op::InterpolateFlat)
            && r.is_live(value)
            && old.args(value).iter().all(is_argument)
        {
            r.line = old[value].line;
            let args: Values = old.args(value).iter().map(|&arg| r.copy(arg)).collect();
            r.push(old[value], &args);
        }
    }
}
