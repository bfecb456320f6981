//! Moves cheap values down to their first use, so that they hold a register only briefly.
//!
//! The sweep runs backwards, so a value is placed after all its users are. It goes right before
//! the first of them, or before the outermost construct that holds only some of them, or a loop.
//! Only what needs no more registers than it frees is moved.

use crate::analysis::Structure;
use crate::{Mobility, Op, Properties, Shader, Value};

/// How many levels of nesting a value may sink through.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy)]
struct Uses {
    /// The positions before which the first and the last user will stand.
    first: u32,
    last: u32,
    /// It goes into a derivative, so the whole quad should compute it, not just those in an arm.
    for_quad: bool,
}

pub fn run(mut shader: Shader) -> Shader {
    let structure = Structure::analyze(&shader);
    let mut uses = vec![Uses { first: u32::MAX, last: 0, for_quad: false }; shader.value_count()];
    let note_use = |uses: &mut [Uses], value: Value, position: usize, for_quad: bool| {
        let uses = &mut uses[value.index()];
        (uses.first, uses.last) = (uses.first.min(position as u32), uses.last.max(position as u32));
        uses.for_quad |= for_quad;
    };
    for construct in &structure.constructs[1..] {
        let arm_ends = [construct.middle, construct.end].into_iter().zip(construct.falls);
        let exits: smallvec::SmallVec<[usize; 2]> = if construct.is_loop {
            construct.breaks.clone()
        } else {
            arm_ends.filter(|it| it.1).map(|it| it.0).collect()
        };
        for &phi in shader.phis_after(construct.end) {
            shader
                .args(phi)
                .iter()
                .zip(&exits)
                .for_each(|(&arg, &edge)| note_use(&mut uses, arg, edge, false));
        }
        for &phi in shader.phis_after(construct.start) {
            let edges = std::iter::once(&construct.start).chain(&construct.continues);
            shader
                .args(phi)
                .iter()
                .zip(edges)
                .for_each(|(&arg, &edge)| note_use(&mut uses, arg, edge, false));
        }
    }

    // By position: a list, through `next`, of the positions of what will stand there.
    let mut heads = vec![u32::MAX; shader.body.len()];
    let mut next = heads.clone();
    for (position, &value) in shader.body.iter().enumerate().rev() {
        let (inst, args) = (&shader[value], shader.args(value));
        let own = uses[value.index()];
        let moves = own.first != u32::MAX && is_worth_sinking(&shader, value);
        let target = moves
            .then(|| destination(&shader, &structure, position, own))
            .flatten()
            .unwrap_or(position);
        next[position] = std::mem::replace(&mut heads[target], position as u32);
        if inst.op != Op::Phi {
            let takes_derivatives = inst.has_implicit_lod(args)
                || inst.op == Op::ImageLod
                || inst.op.is(Properties::CONVERGENT | Properties::FLOAT);
            for (index, &arg) in args.iter().enumerate() {
                let is_descriptor =
                    inst.op.is(Properties::IMAGE) && index < crate::image_arg::COORDINATES;
                note_use(
                    &mut uses,
                    arg,
                    target,
                    (own.for_quad || takes_derivatives) && !is_descriptor,
                );
            }
        }
    }

    let listed =
        |head: u32| std::iter::successors(Some(head), |&at| next.get(at as usize).copied());
    let order =
        heads.iter().flat_map(|&head| listed(head).map_while(|at| shader.body.get(at as usize)));
    let mut body = Vec::with_capacity(heads.len());
    body.extend(order);
    shader.body = body;
    shader
}

fn is_worth_sinking(shader: &Shader, value: Value) -> bool {
    let (inst, args) = (&shader[value], shader.args(value));
    let is_free = |arg: &&Value| {
        matches!(shader[**arg].op, Op::None | Op::Const | Op::Undef | Op::UniformArgument)
    };
    match inst.op {
        Op::Vector | Op::Extract | Op::Interpolate | Op::InterpolateFlat => true,
        Op::Load => inst.mobility(args) == Mobility::Free && is_free(&&args[1]),
        Op::IEq | Op::INe | Op::SLt | Op::SGe | Op::ULt | Op::UGe => true,
        Op::FEq | Op::FNe | Op::FLt | Op::FGe => true,
        op => op.is(Properties::ALU) && args.iter().filter(|arg| !is_free(arg)).count() <= 1,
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
        let scope_end = if target <= construct.middle { construct.middle } else { construct.end };
        if !construct.continues.is_empty() || uses.last as usize > scope_end || uses.for_quad {
            target = construct.start;
        }
        around = construct.parent;
    }
    None
}
