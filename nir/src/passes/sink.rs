//! Moves cheap values down to their first use, so that they hold a register only briefly.
//!
//! The sweep runs backwards, so a value is placed after all its users are. It goes right before
//! the first of them, or before the outermost construct that holds only some of them, or a loop.
//! Only what needs no more registers than it frees is moved.

use std::iter::once;

use crate::analysis::Structure;
use crate::{Mobility, Op, Properties, Shader, Value, image_arg};

/// How many levels of nesting a value may sink through.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy)]
struct Uses {
    /// The positions before which the first and the last user will stand.
    first: u32,
    last: u32,
    /// Other lanes of the quad read it, so all should compute it, not just those in an arm.
    for_quad: bool,
}

impl Uses {
    const NONE: Self = Self { first: u32::MAX, last: 0, for_quad: false };

    #[inline]
    fn note(&mut self, position: usize, for_quad: bool) {
        (self.first, self.last) = (self.first.min(position as u32), self.last.max(position as u32));
        self.for_quad |= for_quad;
    }
}

pub fn run(shader: &mut Shader) {
    let structure = Structure::analyze(shader);
    let mut uses = uses_by_phis(shader, &structure);
    // By position: a list, through `next`, of the positions of what will stand there.
    let mut links = vec![u32::MAX; 2 * shader.body.len()];
    let (heads, next) = links.split_at_mut(shader.body.len());
    for (position, &value) in shader.body.iter().enumerate().rev() {
        let inst = &shader[value];
        let own = uses[value.index()];
        let moves = own.first != u32::MAX && is_worth_sinking(shader, value);
        let target = moves
            .then(|| destination(shader, &structure, position, own))
            .flatten()
            .unwrap_or(position);
        next[position] = std::mem::replace(&mut heads[target], position as u32);
        if inst.op.is(Properties::IMAGE) {
            let args = shader.args(value);
            let (descriptors, address) = args.split_at(image_arg::COORDINATES);
            let for_quad = own.for_quad || inst.reads_quad(args);
            descriptors.iter().for_each(|arg| uses[arg.index()].note(target, false));
            address.iter().for_each(|arg| uses[arg.index()].note(target, for_quad));
        } else if inst.op != Op::Phi {
            let for_quad = own.for_quad | inst.reads_quad(shader.args(value));
            shader.for_each_arg(value, |arg| uses[arg.index()].note(target, for_quad));
        }
    }

    let mut body = Vec::with_capacity(heads.len());
    for mut at in heads.iter().map(|&head| head as usize) {
        while let Some(&value) = shader.body.get(at) {
            body.push(value);
            at = next[at] as usize;
        }
    }
    shader.body = body;
}

/// A phi uses each argument on its edge, and not where the phi stands.
fn uses_by_phis(shader: &Shader, structure: &Structure) -> Vec<Uses> {
    fn note(uses: &mut [Uses], args: &[Value], edges: impl Iterator<Item = usize>) {
        args.iter().zip(edges).for_each(|(arg, edge)| uses[arg.index()].note(edge, false));
    }
    let mut uses = vec![Uses::NONE; shader.value_count()];
    for construct in &structure.constructs[1..] {
        for &phi in shader.phis_after(construct.end) {
            if construct.is_loop {
                note(&mut uses, shader.args(phi), construct.breaks.iter().copied());
            } else {
                let falling = (0..2).filter(|&arm| construct.falls[arm]);
                note(&mut uses, shader.args(phi), falling.map(|arm| construct.arm(arm).end));
            }
        }
        for &phi in shader.phis_after(construct.start) {
            let edges = once(construct.start).chain(construct.continues.iter().copied());
            note(&mut uses, shader.args(phi), edges);
        }
    }
    uses
}

fn is_worth_sinking(shader: &Shader, value: Value) -> bool {
    let (inst, args) = (&shader[value], shader.args(value));
    let is_free = |arg: Value| {
        matches!(shader[arg].op, Op::None | Op::Const | Op::Undef | Op::UniformArgument)
    };
    match inst.op {
        Op::Vector | Op::Extract | Op::Interpolate | Op::InterpolateFlat => true,
        Op::Load => inst.mobility(args) == Mobility::Free && is_free(args[1]),
        Op::IEq | Op::INe | Op::SLt | Op::SGe | Op::ULt | Op::UGe => true,
        Op::FEq | Op::FNe | Op::FLt | Op::FGe => true,
        op => {
            let mut held = 0;
            shader.for_each_arg(value, |arg| held += u32::from(!is_free(arg)));
            op.is(Properties::ALU) & (held <= 1)
        }
    }
}

/// The position before which a value can stand and still be seen by all its users.
fn destination(
    shader: &Shader,
    structure: &Structure,
    position: usize,
    uses: Uses,
) -> Option<usize> {
    let mut target = uses.first as usize;
    let user = shader.body[target];
    let mut around = structure.owner(user);
    if matches!(shader[user].op, Op::If | Op::Loop) {
        around = structure[around].parent;
    }
    for _ in 0..MAX_DEPTH {
        let construct = &structure[around];
        if around == Structure::ROOT || construct.start < position {
            return Some(target);
        }
        let scope_end = construct.scope_end(target - 1);
        if !construct.continues.is_empty() || uses.last as usize > scope_end || uses.for_quad {
            target = construct.start;
        }
        around = construct.parent;
    }
    None
}
