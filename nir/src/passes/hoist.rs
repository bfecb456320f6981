//! Moves what a loop computes alike in every iteration to before the loop, and interpolation out
//! of all control flow.

use crate::analysis::Structure;
use crate::{Access, Mobility, Op, Properties, Rebuilder, Shader, Type, Value, Values};

/// The most dwords that are kept in registers throughout one loop for this: of arithmetic, and
/// of loads, which are mostly descriptors.
const MAX_HOISTED_DWORDS: [u32; 2] = [8, 32];

/// Takes only from a loop's top level, since code under an `if` may seldom run.
pub fn run(mut shader: Shader) -> Shader {
    if !shader.body.iter().any(|&value| shader[value].op == Op::Continue) {
        return shader;
    }
    let structure = Structure::analyze(&shader);
    let mut budgets = vec![MAX_HOISTED_DWORDS; structure.constructs.len()];
    // Of the constructs that a value is visible in, it stands within those up to its home.
    let mut homes = vec![Structure::ROOT; shader.value_count()];
    let mut placed = Vec::with_capacity(shader.body.len());
    for (mut position, &value) in shader.body.iter().enumerate() {
        let (mut home, kind) = (structure.owner(value), usize::from(shader[value].op == Op::Load));
        while !structure[home].continues.is_empty()
            && shader.args(value).iter().all(|arg| homes[arg.index()] < home)
            && let Some(left) =
                dwords_held(&shader, value).and_then(|it| budgets[home][kind].checked_sub(it))
        {
            budgets[home][kind] = left;
            (position, home) = (structure[home].start, structure[home].parent);
        }
        homes[value.index()] = home;
        placed.push((position, shader[value].op == Op::Loop, value));
    }
    placed.sort_by_key(|&(position, is_loop, _)| (position, is_loop));
    shader.body = placed.into_iter().map(|(_, _, value)| value).collect();
    shader
}

/// `None` if the instruction must stay, or is as cheap to repeat as to keep.
fn dwords_held(shader: &Shader, value: Value) -> Option<u32> {
    let inst = &shader[value];
    let may_run_early = match inst.op {
        Op::UniformArgument | Op::LaneArgument | Op::Extract | Op::FNeg | Op::FAbs => {
            return Some(0);
        }
        Op::Load => {
            inst.mobility(shader.args(value)) == Mobility::Free
                && inst.data.access().contains(Access::SPECULATABLE)
        }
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
