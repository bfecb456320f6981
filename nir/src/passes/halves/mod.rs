//! Computes 16-bit values two to a dword, for a chip that has packed arithmetic.
//!
//! [`pairs`] chooses them. A pair of operations becomes one `pairwise`, or a plain 32-bit operation if
//! it only moves bits, where the first of the two stood. A pair of phis becomes one phi. Whatever else
//! reads either value takes a half of that dword.

mod pairs;

use self::pairs::{Pairs, is_packable};
use crate::analysis::{Construct, Structure};
use crate::{
    Data, Denormals, Flags, Inst, Numeric, Op, Rebuilder, Shader, Type, Value, Values, image_arg,
    rebuild,
};

const MAGNITUDES: u64 = 0x7fff_7fff;

pub fn run(shader: &mut Shader) {
    if !shader.body.iter().any(|&value| shader[value].ty.bits == 16) {
        return;
    }
    let pairs = Pairs::choose(shader);
    let narrows_stores = shader.body.iter().any(|&it| stored_halves(shader, it).is_some());
    if pairs.is_empty() && !narrows_stores {
        return;
    }
    join_phis(shader, &pairs);
    let mut dwords = vec![Value::NONE; shader.value_count()];
    *shader = rebuild(shader, |r, old| match pairs.of_operation(old) {
        Some([low, high]) if old == low => {
            let dword = pack_operations(r, &pairs, &dwords, [low, high]);
            dwords[low.index()] = dword;
            Some(r.resize(dword, Type::B16))
        }
        Some([low, _]) => Some(r.typed(Op::HighHalf, Type::B16, &[dwords[low.index()]])),
        None => narrow_store(r, old),
    });
    super::dead_code::run(shader);
}

fn pack_operations(
    r: &mut Rebuilder,
    pairs: &Pairs,
    dwords: &[Value],
    [low, high]: [Value; 2],
) -> Value {
    let (op, here) = (r.old[low].op, pairs.positions[low.index()]);
    let mut args = Values::new();
    for (index, halves) in pairs.arguments(r.old, low, high).into_iter().enumerate() {
        args.push(match pairs.of_operation(halves[0]) {
            Some(whole) if whole == halves => dwords[halves[0].index()],
            _ if op == Op::Select && index == 0 => r.get(halves[0]),
            _ => {
                // The count of a shift is wider.
                let halves = halves.map(|half| {
                    let new = early(r, pairs, dwords, half, here);
                    r.resize(new, Type::B16)
                });
                r.typed(Op::Pack, Type::B32, &halves)
            }
        });
    }
    match op {
        Op::And | Op::Or | Op::Xor | Op::Not | Op::Select => r.op(op, &args),
        Op::FAbs => r.op_imm(Op::And, args[0], MAGNITUDES),
        _ => {
            let flags = r.old[low].flags & Flags::EXACT;
            r.push(Inst::new(Op::Pairwise, Type::B32, Data::Operation(op)).with_flags(flags), &args)
        }
    }
}

/// What an old value is at a position that the walk has reached, which may be before its own.
fn early(r: &mut Rebuilder, pairs: &Pairs, dwords: &[Value], value: Value, here: u32) -> Value {
    match pairs.of_operation(value) {
        _ if pairs.positions[value.index()] < here => r.get(value),
        Some([low, _]) if pairs.positions[low.index()] < here => {
            r.typed(Op::HighHalf, Type::B16, &[dwords[low.index()]])
        }
        _ => {
            let old = r.old;
            let args: Values =
                old.args(value).iter().map(|&arg| early(r, pairs, dwords, arg, here)).collect();
            r.push(old[value], &args)
        }
    }
}

/// Leaves each of the old phis as a half of the new one.
fn join_phis(shader: &mut Shader, pairs: &Pairs) {
    let joined = Vec::from_iter(pairs.chosen().filter(|it| !is_packable(shader, it[0])));
    if joined.is_empty() {
        return;
    }
    let structure = Structure::analyze(shader);
    let plain = |op, ty| Inst::new(op, ty, Data::None);
    // Each goes before a position: first the phis, then their halves, then what an edge passes on.
    let mut inserted: Vec<(usize, u8, Value)> = Vec::new();
    let mut replaced = Vec::new();
    for [low, high] in joined {
        let (bracket, edges) =
            edges_of(&structure[structure.owner(low)], pairs.positions[low.index()] as usize - 1);
        let mut args = Values::new();
        for (edge, position) in edges.into_iter().enumerate() {
            let both = [low, high].map(|phi| shader.args(phi)[edge]);
            args.push(shader.create(plain(Op::Pack, Type::B32), &both));
            inserted.push((position, 2, args[edge]));
        }
        let phi = shader.create(plain(Op::Phi, Type::B32), &args);
        let after_phis = bracket + 1 + shader.phis_after(bracket).len();
        inserted.extend([(after_phis, 0, phi), (after_phis, 1, low), (after_phis, 1, high)]);
        replaced.extend([(low, Op::UResize, phi), (high, Op::HighHalf, phi)]);
    }
    let mut is_moved = vec![false; shader.value_count()];
    for (half, op, phi) in replaced {
        shader.replace(half, plain(op, Type::B16), &[phi]);
        is_moved[half.index()] = true;
    }
    let kept = shader.body.iter().enumerate().filter(|it| !is_moved[it.1.index()]);
    inserted.extend(kept.map(|(position, &value)| (position, 3, value)));
    inserted.sort_by_key(|&(position, rank, _)| (position, rank));
    shader.body = inserted.into_iter().map(|(.., value)| value).collect();
    shader.tables = None;
}

/// For a phi at a position: its bracket, and where each edge to it leaves.
fn edges_of(construct: &Construct, position: usize) -> (usize, Vec<usize>) {
    let Construct { start, middle, end, .. } = *construct;
    match construct.is_loop {
        true if position < end => (start, [&[start], &construct.continues[..]].concat()),
        true => (end, construct.breaks.to_vec()),
        false => {
            let ends = [middle, end].into_iter().zip(construct.falls);
            (end, ends.filter_map(|(end, falls)| falls.then_some(end)).collect())
        }
    }
}

/// The channels of a store to a float image, if each is a widened half or a constant that is one.
fn stored_halves(shader: &Shader, store: Value) -> Option<&[Value]> {
    let (Op::ImageStore, Data::Image(image)) = (shader[store].op, shader[store].data) else {
        return None;
    };
    let texel = shader.args(store)[image_arg::DATA];
    let channels = shader.args(texel);
    let is_widened =
        |&it: &Value| shader[it].op == Op::FResize && shader[shader.args(it)[0]].ty == Type::B16;
    let fits = |it: &Value| is_widened(it) || shader.constant(*it).and_then(exact_half).is_some();
    (image.numeric == Numeric::Float
        && (shader[texel].op, shader[texel].ty.bits) == (Op::Vector, 32)
        && shader.info.float_mode(16).denormals != Denormals::Flush
        && channels.iter().any(is_widened)
        && channels.iter().all(fits))
    .then_some(channels)
}

fn exact_half(single: u64) -> Option<u64> {
    let half = half::f16::from_f32(f32::from_bits(single as u32));
    (u64::from(half.to_f32().to_bits()) == single).then_some(half.to_bits().into())
}

fn narrow_store(r: &mut Rebuilder, old: Value) -> Option<Value> {
    let shader = r.old;
    let narrow = |&channel: &Value| match shader.constant(channel).and_then(exact_half) {
        Some(bits) => r.constant(Type::B16, bits),
        None => r.arg(channel, 0),
    };
    let halves: Values = stored_halves(shader, old)?.iter().map(narrow).collect();
    let mut args = r.args(old);
    args[image_arg::DATA] = r.vector(&halves);
    Some(r.push(shader[old], &args))
}
