//! Shortcuts for subgroup operations on uniform values, and one atomic for a whole subgroup.

use crate::{
    AtomicOp, Builder, Data, Divergence, Inst, Op, Rebuilder, Reduction, Stage, Type, Value,
};

#[inline]
pub fn simplify(r: &mut Rebuilder<'_>, old: Value, divergence: &Divergence) -> Option<Value> {
    let inst = &r.old[old];
    let args = r.old.args(old);
    let is_uniform = |index: usize| !divergence.is_divergent(args[index]);
    match (inst.op, inst.data) {
        (Op::ReadFirst | Op::ReadLane | Op::Shuffle | Op::QuadSwizzle, _) if is_uniform(0) => {
            Some(r.arg(old, 0))
        }
        (Op::Shuffle, _) if is_uniform(1) => {
            let args = r.args(old);
            Some(r.op(Op::ReadLane, &args))
        }
        (_, Data::Reduction(reduction)) if is_uniform(0) => {
            let value = r.arg(old, 0);
            combine_uniform(r, inst.op, reduction, value)
        }
        (Op::Atomic, _) if is_uniform(0) && is_uniform(1) => combine_atomics(r, old, divergence),
        _ => None,
    }
}

/// A reduction or scan of a value that every lane has.
fn combine_uniform(b: &mut Builder, kind: Op, reduction: Reduction, value: Value) -> Option<Value> {
    let ty = b.ty(value);
    match reduction.op {
        Op::IMul | Op::FMul | Op::FAdd => None,
        Op::IAdd | Op::Xor if u32::from(reduction.cluster) < b.shader().info.subgroup_size => None,
        Op::IAdd | Op::Xor => {
            let all = b.bool(true);
            let active = b.typed(Op::Ballot, Type::B64, &[all]);
            let lanes =
                b.op(if kind == Op::Reduce { Op::BitCount } else { Op::CountBelow }, &[active]);
            let lanes = b.op_imm(Op::IAdd, lanes, (kind == Op::InclusiveScan).into());
            let times = if reduction.op == Op::Xor { b.op_imm(Op::And, lanes, 1) } else { lanes };
            let times = b.resize(times, ty);
            Some(b.op(Op::IMul, &[value, times]))
        }
        _ => (kind != Op::ExclusiveScan).then_some(value),
    }
}

/// Lanes that update one address combine their operands, and the first of them does it for all.
fn combine_atomics(r: &mut Rebuilder<'_>, old: Value, divergence: &Divergence) -> Option<Value> {
    let (inst, info) = (r.old[old], &r.old.info);
    let op = match inst.data.memory().atomic {
        AtomicOp::Add | AtomicOp::Sub => Op::IAdd,
        AtomicOp::SMin => Op::SMin,
        AtomicOp::UMin => Op::UMin,
        AtomicOp::SMax => Op::SMax,
        AtomicOp::UMax => Op::UMax,
        AtomicOp::And => Op::And,
        AtomicOp::Or => Op::Or,
        AtomicOp::Xor => Op::Xor,
        _ => return None,
    };
    // A helper lane of a fragment shader would be counted, or even elected.
    let is_single = info.stage == Stage::Compute && info.workgroup_invocations() == 1;
    if info.stage == Stage::Fragment
        || inst.ty != Type::B32
        || is_single
        || runs_in_one_lane(r, old, divergence)
    {
        return None;
    }
    let reduction = Reduction { op, cluster: info.subgroup_size as u8 };
    let is_uniform = !divergence.is_divergent(r.old.args(old)[2]);
    let mut args = r.args(old);
    let operand = args[2];
    let combine = |b: &mut Builder, kind| {
        let shortcut = if is_uniform { combine_uniform(b, kind, reduction, operand) } else { None };
        shortcut.unwrap_or_else(|| {
            b.push(Inst::new(kind, inst.ty, Data::Reduction(reduction)), &[operand])
        })
    };

    args[2] = combine(r, Op::Reduce);
    let elected = r.op(Op::Elect, &[]);
    r.op(Op::If, &[elected]);
    let fetched = r.push(inst, &args);
    r.op(Op::Else, &[]);
    r.op(Op::EndIf, &[]);
    let undefined = r.undef(inst.ty);
    let fetched = r.typed(Op::Phi, inst.ty, &[fetched, undefined]);
    let first = r.op(Op::ReadFirst, &[fetched]);
    let earlier = combine(r, Op::ExclusiveScan);
    let apply = if inst.data.memory().atomic == AtomicOp::Sub { Op::ISub } else { op };
    Some(r.op(apply, &[first, earlier]))
}

/// A guess, on which only speed depends: the shader has picked a lane already.
fn runs_in_one_lane(r: &Rebuilder<'_>, atomic: Value, divergence: &Divergence) -> bool {
    const DEPTH: usize = 4;
    let old = r.old;
    let picks_lane = |condition: Value| match old[condition].op {
        Op::Elect => true,
        Op::IEq => old.args(condition).iter().any(|&arg| {
            matches!(
                old[arg].op,
                Op::LaneArgument | Op::CountBelow | Op::System | Op::IAdd | Op::Or
            ) && divergence.is_divergent(arg)
        }),
        _ => false,
    };
    r.conditions_around(atomic).take(DEPTH).any(|condition| {
        picks_lane(condition)
            || (old[condition].op == Op::And
                && old.args(condition).iter().any(|&it| picks_lane(it)))
    })
}
