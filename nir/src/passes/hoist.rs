//! Moves what a loop computes alike in every iteration to before the loop.
//!
//! One sweep gives each instruction a *level*, the construct that it will stand in. It leaves loop
//! after loop for as long as all its arguments stand further out. Only a loop's top level is
//! taken from, since code under an `if` may seldom run. What leaves holds registers throughout the
//! loop, so each loop has a budget, which starts as what the loops around it have left. Arithmetic
//! that is the last user of a hoisted value gets that value's dwords back.

use itertools::Itertools;

use crate::analysis::Structure;
use crate::{Access, Mobility, Op, Properties, Shader, Space, Type, Value};

/// The dwords that hoisted values may keep in registers.
#[derive(Clone, Copy)]
struct Budget {
    arithmetic: u32,
    /// For loads at constant offsets, which are descriptors and uniforms.
    scalar_loads: u32,
}

impl Budget {
    const FULL: Self = Self { arithmetic: 12, scalar_loads: 32 };

    /// What is left after a value takes `dwords` and its arguments give `freed` back.
    fn after(self, is_scalar_load: bool, dwords: u32, freed: u32) -> Option<Self> {
        Some(if is_scalar_load {
            Self { scalar_loads: self.scalar_loads.checked_sub(dwords)?, ..self }
        } else {
            let left = (self.arithmetic + freed).checked_sub(dwords)?;
            Self { arithmetic: left.min(Self::FULL.arithmetic), ..self }
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Standing {
    /// Of the constructs that it is visible in, it stands within those up to this.
    level: usize,
    staying_users: u32,
    /// What hoisting it took from the budget for arithmetic, until its last user follows it.
    charged: u32,
    /// For a descriptor: the position of a load through it, and the end of that load's scope.
    read_through: Option<(usize, usize)>,
}

pub fn run(shader: &mut Shader) {
    if !shader.body.iter().any(|&value| shader[value].op == Op::Continue) {
        return;
    }
    let structure = Structure::analyze(shader);
    let mut budgets = vec![Budget::FULL; structure.constructs.len()];
    let mut values = vec![Standing::default(); shader.value_count()];
    for &value in &shader.body {
        shader.for_each_arg(value, |arg| values[arg.index()].staying_users += 1);
    }
    // What leaves a loop, each with the position of the loop that it goes before.
    let (mut staying, mut hoisted) = (Vec::with_capacity(shader.body.len()), Vec::new());
    let mut lanes_changed = 0;
    for (mut position, &value) in shader.body.iter().enumerate() {
        let (inst, args) = (&shader[value], shader.args(value));
        let is_scalar_load = inst.op == Op::Load && shader.constant(args[1]).is_some();
        let mut level = structure.owner(value);
        if matches!(inst.op, Op::If | Op::Loop) {
            budgets[level] = budgets[structure[level].parent];
        }
        if inst.op.changes_lanes() {
            lanes_changed = position;
        }
        // Reads through a descriptor are range-checked, so none faults if one has not.
        let cannot_fault = |loop_start: usize| {
            let is_buffer = inst.data.memory().space == Space::Buffer;
            let read = values[args[0].index()].read_through;
            inst.data.access().contains(Access::SPECULATABLE)
                || lanes_changed == loop_start
                || is_buffer && read.is_some_and(|(at, end)| (at..end).contains(&loop_start))
        };
        let is_last_user = |arg: &&Value| values[arg.index()].staying_users == 1;
        let freed = || args.iter().filter(is_last_user).map(|it| values[it.index()].charged).sum();
        let mut charged = 0;
        while !structure[level].continues.is_empty()
            && args.iter().all(|arg| values[arg.index()].level < level)
            && let Some(dwords) = dwords_held(shader, value)
            && (inst.op != Op::Load || cannot_fault(structure[level].start))
            && let Some(left) = budgets[level].after(is_scalar_load, dwords, freed())
        {
            budgets[level] = left;
            charged = if is_scalar_load { 0 } else { dwords };
            (position, level) = (structure[level].start, structure[level].parent);
        }
        if level == structure.owner(value) {
            staying.push((position, value));
        } else {
            hoisted.push((position, value));
            args.iter().for_each(|arg| values[arg.index()].staying_users -= 1);
        }
        if inst.op == Op::Load && inst.data.memory().space == Space::Buffer {
            let known = &mut values[args[0].index()].read_through;
            if known.is_none_or(|(_, end)| end <= position) {
                *known = Some((position, structure[level].scope_end(position)));
            }
        }
        (values[value.index()].level, values[value.index()].charged) = (level, charged);
    }
    if hoisted.is_empty() {
        return;
    }
    hoisted.sort_by_key(|&(position, _)| position);
    let code = hoisted.into_iter().merge_by(staying, |early, own| early.0 <= own.0);
    shader.body.clear();
    shader.body.extend(code.map(|(_, value)| value));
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
