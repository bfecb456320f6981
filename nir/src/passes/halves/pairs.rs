//! Which 16-bit values share a dword.
//!
//! This is superword-level parallelism (Larsen and Amarasinghe, 2000), grown from definitions to uses.
//! Two like operations that lie close together are paired if each pair of their arguments is one value,
//! two constants, the halves of a dword, or an earlier pair. Failing that, the arguments become a
//! pair of *leaves*, which costs an instruction to join. Pairs that feed each other form a group, and
//! a group is packed only if it saves more than its leaves cost.

use smallvec::SmallVec;

use crate::analysis::ValueUsage;
use crate::{Divergence, Op, Properties, Shader, Type, Value};

/// How many unpaired operations a new one is tried against.
const WINDOW: usize = 16;
/// The longest chain of operations that moves up for a pair.
const MOST_MOVED: u32 = 3;
const UNPAIRED: u32 = u32::MAX;

struct Pair {
    halves: [Value; 2],
    kind: Kind,
    /// Another of its group, on the way to the one that stands for it.
    parent: u32,
    /// The instructions saved by it, and then by its group.
    gain: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Operations,
    Phis,
    Leaves,
}

/// How two arguments get into one dword.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    /// They are one value, or constants.
    Trivial,
    /// They are there already, or will be.
    Together,
    New,
}

pub(super) struct Pairs {
    all: Vec<Pair>,
    /// These three are indexed by value.
    pair_of: Vec<u32>,
    pub positions: Vec<u32>,
    /// The first two arguments of the second of a pair go the other way round.
    is_swapped: Vec<bool>,
}

pub(super) fn is_packable(shader: &Shader, value: Value) -> bool {
    use Op::*;
    shader[value].ty == Type::B16
        && match shader[value].op {
            FAdd | FMul | Fma | FMin | FMax | FSaturate | FNeg | FAbs => true,
            IAdd | ISub | IMul | SMin | SMax | UMin | UMax | And | Or | Xor | Not | Select => true,
            Shl | UShr | SShr => shader.constant(shader.args(value)[1]).is_some(),
            _ => false,
        }
}

/// The value that holds a half already, and which of its dwords does.
fn dword_of(shader: &Shader, half: Value) -> Option<(Value, u32)> {
    let source = *shader.args(half).first()?;
    let of_vector = |extract: Value| (shader.args(extract)[0], shader[extract].data.index() / 2);
    match shader[half].op {
        Op::Extract => Some(of_vector(half)),
        Op::UResize | Op::HighHalf if shader[source].ty == Type::B32 => Some((source, 0)),
        // The texture unit gives halves, if asked.
        Op::FResize if shader[source].op == Op::Extract => {
            Some(of_vector(source)).filter(|it| shader[it.0].op.is(Properties::IMAGE))
        }
        _ => None,
    }
}

struct Search<'a> {
    shader: &'a Shader,
    pairs: Pairs,
    usage: ValueUsage,
    /// By value: how many 16-bit values stand before it.
    ranks: Vec<u32>,
    /// By phi: the position of its bracket.
    brackets: Vec<u32>,
}

impl Pairs {
    pub fn choose(shader: &Shader) -> Self {
        let table = || vec![0; shader.value_count()];
        let pairs = Self {
            all: Vec::new(),
            pair_of: vec![UNPAIRED; shader.value_count()],
            positions: table(),
            is_swapped: vec![false; shader.value_count()],
        };
        let usage = ValueUsage::analyze(shader, shader.body.iter().copied());
        let mut search = Search { shader, pairs, usage, ranks: table(), brackets: table() };
        search.number_values();
        search.pair_operations();
        search.follow_phis();
        search.pairs.sum_groups();
        search.pairs
    }

    pub fn is_empty(&self) -> bool {
        self.chosen().next().is_none()
    }

    /// Of operations and of phis, each with its low half first.
    pub fn chosen(&self) -> impl Iterator<Item = [Value; 2]> {
        self.all.iter().filter(|it| it.gain > 0 && it.kind != Kind::Leaves).map(|it| it.halves)
    }

    /// The chosen pair of operations that a value is in.
    pub fn of_operation(&self, value: Value) -> Option<[Value; 2]> {
        let pair = self.all.get(*self.pair_of.get(value.index())? as usize)?;
        (pair.gain > 0 && pair.kind == Kind::Operations).then_some(pair.halves)
    }

    pub fn arguments(&self, shader: &Shader, low: Value, high: Value) -> SmallVec<[[Value; 2]; 3]> {
        side_by_side(shader, low, high, self.is_swapped[high.index()])
    }

    fn add(&mut self, halves: [Value; 2], kind: Kind, gain: i32) -> u32 {
        let index = self.all.len() as u32;
        halves.iter().for_each(|half| self.pair_of[half.index()] = index);
        self.all.push(Pair { halves, kind, parent: index, gain });
        index
    }

    fn root(&mut self, mut pair: u32) -> u32 {
        while self.all[pair as usize].parent != pair {
            let parent = self.all[pair as usize].parent;
            self.all[pair as usize].parent = self.all[parent as usize].parent;
            pair = parent;
        }
        pair
    }

    fn unite(&mut self, a: u32, b: u32) {
        let [a, b] = [a, b].map(|pair| self.root(pair));
        self.all[a as usize].parent = b;
    }

    fn sum_groups(&mut self) {
        let roots = Vec::from_iter((0..self.all.len() as u32).map(|pair| self.root(pair) as usize));
        let mut gains = vec![0; roots.len()];
        self.all.iter().zip(&roots).for_each(|(pair, &root)| gains[root] += pair.gain);
        self.all.iter_mut().zip(roots).for_each(|(pair, root)| pair.gain = gains[root]);
    }
}

fn side_by_side(
    shader: &Shader,
    low: Value,
    high: Value,
    is_swapped: bool,
) -> SmallVec<[[Value; 2]; 3]> {
    let (first, second) = (shader.args(low), shader.args(high));
    let other = |index: usize| if is_swapped && index < 2 { 1 - index } else { index };
    (0..first.len()).map(|index| [first[index], second[other(index)]]).collect()
}

impl Search<'_> {
    fn number_values(&mut self) {
        let (mut rank, mut bracket) = (0, 0);
        for (position, &value) in (1..).zip(&self.shader.body) {
            let inst = &self.shader[value];
            if inst.op.is(Properties::CONTROL) {
                bracket = position;
            }
            rank += u32::from(inst.ty == Type::B16);
            self.pairs.positions[value.index()] = position;
            self.ranks[value.index()] = rank;
            self.brackets[value.index()] = bracket;
        }
    }

    fn pair_operations(&mut self) {
        let (shader, divergence) = (self.shader, Divergence::analyze(self.shader));
        let mut open: Vec<Value> = Vec::new();
        for &value in &shader.body {
            let inst = &shader[value];
            // The scalar unit does uniform integers.
            if is_packable(shader, value)
                && (inst.op.is(Properties::FLOAT) || divergence.is_divergent(value))
            {
                match self.best_partner(&open, value) {
                    Some((index, is_swapped)) => self.pair(open.remove(index), value, is_swapped),
                    None => open.push(value),
                }
                open.drain(..open.len().saturating_sub(WINDOW));
            } else if inst.op.is(Properties::CONTROL) {
                open.clear();
            } else if let Some(channels) = super::stored_halves(shader, value) {
                let halves = channels.iter().map(|&it| *shader.args(it).first().unwrap_or(&it));
                self.note_joined(&SmallVec::<[Value; 4]>::from_iter(halves));
            } else if (inst.op, inst.ty.bits) == (Op::Vector, 16)
                || (inst.op, inst.ty) == (Op::Pack, Type::B32)
            {
                self.note_joined(shader.args(value));
            }
        }
    }

    /// The one that needs the fewest new leaves, and the nearest of those.
    fn best_partner(&self, open: &[Value], high: Value) -> Option<(usize, bool)> {
        let inst = &self.shader[high];
        let orders: &[bool] =
            if inst.op.is(Properties::COMMUTATIVE) { &[false, true] } else { &[false] };
        let alike = open.iter().enumerate().rev().filter(|(_, low)| {
            let other = &self.shader[**low];
            (other.op, other.flags) == (inst.op, inst.flags)
                && self.pairs.pair_of[low.index()] == UNPAIRED
        });
        let ways =
            alike.flat_map(|(index, &low)| orders.iter().map(move |&order| (index, low, order)));
        let costs = ways.filter_map(|(index, low, order)| {
            Some((self.new_leaves(low, high, order)?, index, order))
        });
        costs.min_by_key(|it| it.0).map(|(_, index, order)| (index, order))
    }

    fn new_leaves(&self, low: Value, high: Value, is_swapped: bool) -> Option<usize> {
        let (mut new, mut has_anchor, mut are_neighbours) = (0, false, true);
        for [x, y] in side_by_side(self.shader, low, high, is_swapped) {
            if x != y && self.shader[x].ty == Type::BOOL || !self.is_available(y, low, MOST_MOVED) {
                return None;
            }
            match self.fit([x, y])? {
                Fit::Trivial => {}
                Fit::Together => has_anchor = true,
                Fit::New => {
                    new += 1;
                    are_neighbours &= self.ranks[x.index()] + 1 == self.ranks[y.index()];
                }
            }
        }
        // A vector's components are made one after another.
        (has_anchor || are_neighbours).then_some(new)
    }

    /// Whether a value is known before `place`, or can be computed there.
    fn is_available(&self, value: Value, place: Value, depth: u32) -> bool {
        let positions = &self.pairs.positions;
        let is_before = |value: Value| positions[value.index()] < positions[place.index()];
        let pair = self.pairs.all.get(self.pairs.pair_of[value.index()] as usize);
        is_before(value)
            || pair.is_some_and(|it| it.kind == Kind::Operations && is_before(it.halves[0]))
            || value != place
                && depth > 0
                && (self.shader[value].op.is(Properties::ALU)
                    || self.shader[value].op == Op::Extract)
                && self
                    .shader
                    .args(value)
                    .iter()
                    .all(|&arg| self.is_available(arg, place, depth - 1))
    }

    fn fit(&self, halves: [Value; 2]) -> Option<Fit> {
        let shader = self.shader;
        let constants = halves.map(|half| matches!(shader[half].op, Op::Const | Op::Undef));
        let (pairs, dwords) = (
            halves.map(|it| self.pairs.pair_of[it.index()]),
            halves.map(|it| dword_of(shader, it)),
        );
        if halves[0] == halves[1] || constants == [true; 2] {
            Some(Fit::Trivial)
        } else if dwords[0].is_some() && dwords[0] == dwords[1]
            || pairs[0] != UNPAIRED && pairs[0] == pairs[1]
        {
            Some(Fit::Together)
        } else {
            (pairs == [UNPAIRED; 2] && constants == [false; 2] && dwords == [None; 2])
                .then_some(Fit::New)
        }
    }

    fn pair(&mut self, low: Value, high: Value, is_swapped: bool) {
        let gain = match self.shader[low].op {
            // These cost nothing either way, and a product is mostly part of its sum.
            Op::FNeg | Op::FSaturate => 0,
            Op::FMul if self.usage.is_used_once(low) && self.feeds_sum(low) => 0,
            _ => 1,
        };
        let pair = self.pairs.add([low, high], Kind::Operations, gain);
        self.pairs.is_swapped[high.index()] = is_swapped;
        for halves in side_by_side(self.shader, low, high, is_swapped) {
            self.feed(pair, halves);
        }
    }

    fn feeds_sum(&self, product: Value) -> bool {
        let later = self.shader.body.iter().skip(self.pairs.positions[product.index()] as usize);
        let user = later.take(WINDOW).find(|&&it| self.shader.args(it).contains(&product));
        user.is_some_and(|&it| matches!(self.shader[it].op, Op::FAdd | Op::FNeg))
    }

    /// Makes two values the argument of a pair.
    fn feed(&mut self, user: u32, halves: [Value; 2]) {
        let source = match self.fit(halves) {
            Some(Fit::New) => self.add_leaves(halves),
            Some(Fit::Together) => self.pairs.pair_of[halves[0].index()],
            Some(Fit::Trivial) => UNPAIRED,
            None => return self.pairs.all[user as usize].gain -= 1,
        };
        if source != UNPAIRED {
            self.pairs.unite(user, source);
        }
    }

    fn are_sibling_phis(&self, halves: [Value; 2]) -> bool {
        halves.iter().all(|&it| self.shader[it].op == Op::Phi)
            && self.brackets[halves[0].index()] == self.brackets[halves[1].index()]
    }

    fn add_leaves(&mut self, halves: [Value; 2]) -> u32 {
        if self.are_sibling_phis(halves) {
            return self.pairs.add(halves, Kind::Phis, 0);
        }
        // One instruction converts both.
        let is_converted = halves.iter().all(|&it| self.shader[it].op == Op::FResizeTowardZero);
        self.pairs.add(halves, Kind::Leaves, if is_converted { 1 } else { -1 })
    }

    /// Values that the shader wants side by side need no joining if they are a pair.
    fn note_joined(&mut self, values: &[Value]) {
        for &halves in values.as_chunks::<2>().0 {
            if self.fit(halves) == Some(Fit::New) && self.are_sibling_phis(halves) {
                self.add_leaves(halves);
            }
            let pair = self.pairs.all.get_mut(self.pairs.pair_of[halves[0].index()] as usize);
            if let Some(pair) = pair.filter(|it| it.halves == halves) {
                pair.gain += 1;
            }
        }
    }

    /// What comes round a loop is paired only now. More phis may be found on the way.
    fn follow_phis(&mut self) {
        let mut index = 0;
        while let Some(&Pair { halves: [low, high], kind, .. }) = self.pairs.all.get(index) {
            if kind == Kind::Phis {
                for halves in side_by_side(self.shader, low, high, false) {
                    self.feed(index as u32, halves);
                }
            }
            index += 1;
        }
    }
}
