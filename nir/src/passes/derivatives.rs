//! Lets derivatives survive where some lanes of a quad are off.
//!
//! Vulkan leaves them undefined in a divergent construct and after a divergent `terminate`, but
//! games count on what was known before. So what a derivative reads is computed before the lanes
//! part, at the outermost *fork* where that can be done. An explicit derivative moves there whole. A
//! sample stays, and its coordinates are kept from there on in registers of their own, which lanes
//! that are off leave alone: see [`Op::KeepForQuad`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    Access, Data, Divergence, Inst, Mobility, Op, Properties, Shader, Value, Values, image_arg,
};

/// The most instructions that move for one derivative. A cube's projection takes about a dozen.
const MAX_MOVED: usize = 32;
/// The most registers that hold kept coordinates at once.
const MAX_SLOTS: u32 = 64;

/// The arguments of a sample that take a register each before its coordinates.
const LEADING: [usize; 3] = [image_arg::OFFSET, image_arg::BIAS, image_arg::REFERENCE];

type Chain = SmallVec<[Value; MAX_MOVED]>;

pub fn run(shader: &mut Shader) {
    if !may_lose_derivatives(shader) {
        return;
    }
    let divergence = Divergence::within_quads(shader);
    let body = std::mem::take(&mut shader.body);
    let mut mover = Mover::new(shader, &body);
    // The starts of the constructs around the instruction, each with whether lanes part there.
    let mut open: Vec<(u32, bool)> = Vec::new();
    // Outside all control flow, the last position at which no lane has stopped.
    let mut before_terminate = None;
    for (position, &value) in (0..).zip(&body) {
        let (inst, args) = (&mover.shader[value], mover.shader.args(value));
        let forks = open.iter().filter(|(_, parts)| *parts).map(|&(start, _)| start);
        match inst.op {
            Op::If | Op::Loop => open.push((position, divergence.is_divergent(value))),
            Op::EndIf | Op::EndLoop => {
                open.pop();
                if before_terminate.is_none() && !open.iter().any(|&(_, parts)| parts) {
                    mover.release_slots();
                }
            }
            Op::Terminate if divergence.is_divergent(value) || forks.clone().next().is_some() => {
                if before_terminate.is_none() && !open.is_empty() {
                    // What is kept from now on lives beside all that was released in there.
                    mover.used_slots = mover.shader.info.quad_slots;
                }
                before_terminate.get_or_insert(open.first().map_or(position, |&(start, _)| start));
            }
            op if op.is_derivative() || inst.has_implicit_lod(args) => {
                mover.protect(value, before_terminate.into_iter().chain(forks));
            }
            _ => {}
        }
    }
    mover.finish(body);
}

fn may_lose_derivatives(shader: &Shader) -> bool {
    let (mut depth, mut has_terminated) = (0, false);
    shader.body.iter().any(|&value| {
        let inst = &shader[value];
        match inst.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth -= 1,
            Op::Terminate => has_terminated = true,
            _ => {}
        }
        (depth > 0 || has_terminated)
            && (inst.op.is_derivative() || inst.has_implicit_lod(shader.args(value)))
    })
}

/// An instruction's place in the new order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The old position that it stands at or before.
    position: u32,
    /// What moved comes before the fork itself.
    stays: bool,
    old_position: u32,
}

struct Mover<'a> {
    shader: &'a mut Shader,
    /// By value.
    ranks: Vec<Rank>,
    added: Vec<Value>,
    /// By the coordinates, and by how many registers their sample takes before and after them.
    kept: FxHashMap<(Values, u32, u32), Value>,
    used_slots: u32,
}

impl<'a> Mover<'a> {
    fn new(shader: &'a mut Shader, body: &[Value]) -> Self {
        let mut ranks = vec![Rank::default(); shader.value_count()];
        for (position, value) in (0..).zip(body) {
            ranks[value.index()] = Rank { position, stays: true, old_position: position };
        }
        Self { shader, ranks, added: Vec::new(), kept: FxHashMap::default(), used_slots: 0 }
    }

    fn release_slots(&mut self) {
        self.kept.clear();
        self.used_slots = 0;
    }

    /// `forks` are the positions at which lanes have parted, the outermost first.
    fn protect(&mut self, reader: Value, mut forks: impl Iterator<Item = u32>) {
        let is_explicit = self.shader[reader].op.is_derivative();
        let root =
            if is_explicit { reader } else { self.shader.args(reader)[image_arg::COORDINATES] };
        let Some((fork, chain)) = forks.find_map(|fork| Some((fork, self.chain(root, fork)?)))
        else {
            return;
        };
        if is_explicit || self.keep_coordinates(reader, fork) {
            for value in chain {
                let rank = &mut self.ranks[value.index()];
                (rank.position, rank.stays) = (fork, false);
            }
        }
    }

    /// What must move for a value to be computed before a fork, if all of that can.
    fn chain(&self, root: Value, fork: u32) -> Option<Chain> {
        let is_ready = |value: Value| {
            let rank = self.ranks[value.index()];
            (rank.position, rank.stays) < (fork, true)
        };
        let mut chain = Chain::from_iter((!is_ready(root)).then_some(root));
        let mut next = 0;
        while let Some(&value) = chain.get(next) {
            next += 1;
            if next > MAX_MOVED || !may_run_early(self.shader, value) {
                return None;
            }
            for &arg in self.shader.args(value) {
                if !is_ready(arg) && !chain.contains(&arg) {
                    chain.push(arg);
                }
            }
        }
        Some(chain)
    }

    /// False if there is no room for them.
    fn keep_coordinates(&mut self, sample: Value, fork: u32) -> bool {
        let args = self.shader.args(sample);
        let count = |slots: &[usize]| slots.iter().filter_map(|&it| args[it].present()).count();
        let coordinates = args[image_arg::COORDINATES];
        let (before, after) = (count(&LEADING) as u32, count(&[image_arg::MIN_LOD]) as u32);
        // Each arm has a vector of its own.
        let is_vector = self.shader[coordinates].op == Op::Vector;
        let components = if is_vector { self.shader.args(coordinates) } else { &[coordinates] };
        let key = (Values::from_slice(components), before, after);
        // One that was kept within an inner construct may be out of scope by now.
        let is_usable = |kept: &&Value| self.ranks[kept.index()].position == fork;
        let kept = match self.kept.get(&key).filter(is_usable) {
            Some(&kept) => kept,
            None => {
                let ty = self.shader[coordinates].ty;
                let first = self.used_slots + before;
                let end = first + u32::from(ty.count) + after;
                if end > MAX_SLOTS {
                    return false;
                }
                self.used_slots = end;
                self.shader.info.quad_slots = self.shader.info.quad_slots.max(end);
                let mut keep = Inst::new(Op::KeepForQuad, ty, Data::Index(first));
                keep.line = self.shader[sample].line;
                let kept = self.shader.create(keep, &[coordinates]);
                self.ranks.push(Rank {
                    position: fork,
                    stays: false,
                    ..self.ranks[sample.index()]
                });
                self.added.push(kept);
                self.kept.insert(key, kept);
                kept
            }
        };
        self.shader.args_mut(sample)[image_arg::COORDINATES] = kept;
        true
    }

    fn finish(mut self, mut body: Vec<Value>) {
        body.append(&mut self.added);
        body.sort_by_key(|value| self.ranks[value.index()]);
        self.shader.body = body;
    }
}

fn may_run_early(shader: &Shader, value: Value) -> bool {
    let inst = &shader[value];
    match inst.op {
        Op::Load => {
            inst.mobility(shader.args(value)) == Mobility::Free
                && inst.data.access().contains(Access::SPECULATABLE)
        }
        Op::Vector | Op::Extract | Op::UniformArgument | Op::LaneArgument => true,
        Op::Interpolate | Op::InterpolateFlat | Op::InterpolateVertex => true,
        op => op.is(Properties::ALU) || op.is_derivative(),
    }
}
