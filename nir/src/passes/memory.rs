//! Merges neighbouring loads and stores, forwards stores to loads, and drops overwritten stores
//! and unread components.
//!
//! One sweep gives each access an *epoch*: a run of straight-line code within which loads may
//! move up and stores down without passing anything that may alias them. Accesses are then taken
//! apart into their components, and sorted by epoch, address and constant offset. Each run of
//! neighbours becomes one access, where its first load or its last store stood.

use std::ops::Range;

use crate::analysis::ValueUsage;
use crate::{
    Access, Data, Divergence, Inst, Memory, Op, Properties, Rebuilder, Shader, Space, Type, Value,
    Values,
};

/// The widest access of each lane, and the widest load of values that all lanes share.
const MAX_BYTES: u32 = 16;
const MAX_UNIFORM_BYTES: u32 = 64;
const MAX_COMPONENTS: u32 = 16;
/// The most unread bytes between two pieces of one load.
const MAX_GAP: u32 = 8;
const MAX_UNIFORM_GAP: u32 = 16;
/// How many stores are remembered for the loads after them.
const MAX_OPEN_STORES: usize = 64;

/// All of an address but its constant offset.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Address {
    base: Value,
    offset: Value,
    space: u8,
}

/// Pieces with the same key may be merged. It is one number, to be quick to sort by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u128);

impl Key {
    fn new(epoch: u32, Address { base, offset, space }: Address, access: Access, bits: u8) -> Self {
        let kind = u32::from(access.bits()) << 16 | u32::from(space) << 8 | u32::from(bits);
        Self([epoch, base.0, offset.0, kind].iter().fold(0, |key, &it| key << 32 | u128::from(it)))
    }
}

/// One component of a load or store.
#[derive(Clone, Copy)]
struct Piece {
    key: Key,
    offset: u32,
    position: u32,
    component: u8,
}

/// The pieces that become one access.
struct Run {
    pieces: Range<usize>,
    /// The load that has been built for them.
    loaded: Value,
}

/// Where a piece of an old access went: indices into the runs and the pieces.
#[derive(Clone, Copy)]
struct Member {
    access: Value,
    run: u32,
    piece: u32,
}

/// What the sweep knows of one kind of memory.
#[derive(Default)]
struct Stream {
    load_epoch: u32,
    store_epoch: u32,
    /// The stores since the load epoch began, which are all to one address.
    stores: Vec<Value>,
}

/// The streams. Nothing in one aliases anything in another.
const DEVICE: usize = 0;
const SHARED: usize = 1;
const SCRATCH: usize = 2;
const NEVER_WRITTEN: usize = 3;

#[derive(Default)]
pub struct Merger {
    pieces: Vec<Piece>,
    runs: Vec<Run>,
    /// Sorted.
    members: Vec<Member>,
    /// Loads, each with the store that wrote all it reads. Sorted.
    forwarded: Vec<(Value, Value)>,
}

fn address_of(shader: &Shader, access: Value) -> Address {
    let args = shader.args(access);
    Address { base: args[0], offset: args[1], space: shader[access].data.memory().space as u8 }
}

fn moved_type(shader: &Shader, access: Value) -> Type {
    shader[shader.args(access).get(2).copied().unwrap_or(access)].ty
}

fn byte_range(shader: &Shader, access: Value) -> Range<u64> {
    let start = u64::from(shader[access].data.memory().offset);
    start..start + u64::from(moved_type(shader, access).bytes())
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Merger {
    pub fn plan(r: &Rebuilder<'_>, usage: &ValueUsage, divergence: &Divergence) -> Self {
        let mut merger =
            Self { pieces: Vec::with_capacity(r.old.body.len() / 2), ..Self::default() };
        merger.sweep(r, usage);
        merger.pieces.sort_unstable_by_key(|it| {
            let within = u64::from(it.position) << 8 | u64::from(it.component);
            (it.key, u64::from(it.offset) << 32 | within)
        });
        merger.members.reserve(merger.pieces.len());
        merger.runs.reserve(merger.pieces.len() / 2);
        let mut start = 0;
        while start < merger.pieces.len() {
            let end = start + run_length(r.old, &merger.pieces[start..], divergence);
            let members = merger.pieces[start..end].iter().zip(start as u32..);
            let run = merger.runs.len() as u32;
            merger.members.extend(members.map(|(piece, index)| Member {
                access: r.old.body[piece.position as usize],
                run,
                piece: index,
            }));
            merger.runs.push(Run { pieces: start..end, loaded: Value::NONE });
            start = end;
        }
        merger
            .members
            .sort_unstable_by_key(|it| u64::from(it.access.0) << 32 | u64::from(it.piece));
        merger.forwarded.sort_unstable();
        merger
    }

    fn sweep(&mut self, r: &Rebuilder<'_>, usage: &ValueUsage) {
        let old = r.old;
        let mut epochs = 0;
        let mut restart = |stream: &mut Stream| {
            epochs += 2;
            (stream.load_epoch, stream.store_epoch) = (epochs, epochs + 1);
            stream.stores.clear();
        };
        let mut streams: [Stream; NEVER_WRITTEN + 1] = Default::default();
        streams.iter_mut().for_each(&mut restart);
        for (position, &value) in (0..).zip(&old.body).filter(|it| r.is_live(*it.1)) {
            let inst = &old[value];
            let Data::Memory(memory) = inst.data else {
                if inst.op.changes_lanes() {
                    streams.iter_mut().for_each(&mut restart);
                } else if inst.op == Op::Barrier {
                    restart(&mut streams[DEVICE]);
                    restart(&mut streams[SHARED]);
                } else if inst.op.is(Properties::IMAGE)
                    && !inst.data.access().contains(Access::READ_ONLY)
                {
                    restart(&mut streams[DEVICE]);
                }
                continue;
            };
            let stream = &mut streams[match memory.space {
                _ if inst.op == Op::Load && memory.access.is_invariant() => NEVER_WRITTEN,
                Space::Shared => SHARED,
                Space::Scratch => SCRATCH,
                _ => DEVICE,
            }];
            // Ranges are checked dword by dword, but a store out of range must not reach a load.
            let is_robust_apart = memory.access.contains(Access::ROBUST)
                && !(memory.access.contains(Access::READ_ONLY)
                    && inst.ty.bits >= 32
                    && memory.align >= 4);
            if inst.op == Op::Atomic || memory.access.contains(Access::VOLATILE) || is_robust_apart
            {
                if !memory.access.contains(Access::READ_ONLY) {
                    restart(stream);
                }
                continue;
            }

            let (address, ty, bytes) =
                (address_of(old, value), moved_type(old, value), byte_range(old, value));
            let elsewhere =
                stream.stores.first().is_some_and(|&store| address_of(old, store) != address);
            let mut overlapped = stream
                .stores
                .iter()
                .rev()
                .filter(|&&store| overlap(&byte_range(old, store), &bytes));
            let lines_up = |&store: &Value| {
                let distance = byte_range(old, store).start.abs_diff(bytes.start);
                moved_type(old, store).bits == ty.bits
                    && old[store].data.access() == memory.access
                    && distance.is_multiple_of(ty.component().bytes().into())
            };
            if elsewhere || stream.stores.len() == MAX_OPEN_STORES {
                restart(stream);
            } else if inst.op == Op::Store {
                if !overlapped.all(lines_up) {
                    restart(stream);
                }
            } else if let Some(&store) = overlapped.next() {
                let written = byte_range(old, store);
                if lines_up(&store) && written.start <= bytes.start && bytes.end <= written.end {
                    self.forwarded.push((value, store));
                    continue;
                }
                restart(stream);
            }

            let (epoch, components) = if inst.op == Op::Load {
                (stream.load_epoch, usage.components(value, ty))
            } else {
                stream.stores.push(value);
                (stream.store_epoch, u32::MAX)
            };
            let key = Key::new(epoch, address, memory.access, ty.bits);
            if bytes.end <= u32::MAX.into() {
                let piece = |component: u8| {
                    let offset = memory.offset + u32::from(component) * ty.component().bytes();
                    Piece { key, offset, position, component }
                };
                self.pieces
                    .extend((0..ty.count).filter(|index| components >> index & 1 != 0).map(piece));
            } else {
                restart(stream);
            }
        }
    }

    #[inline]
    pub fn rewrite(&mut self, r: &mut Rebuilder<'_>, old: Value) -> Option<Value> {
        match r.old[old].op {
            Op::Load => self.forward(r, old).or_else(|| self.load(r, old)),
            Op::Store => self.store(r, old),
            _ => None,
        }
    }

    /// Where in `members` the pieces of an old access are, unless it is left alone.
    fn members_of(&self, old: Value) -> Option<Range<usize>> {
        let start = self.members.partition_point(|member| member.access < old);
        let count = self.members[start..].iter().take_while(|member| member.access == old).count();
        (count > 0).then_some(start..start + count)
    }

    fn forward(&self, r: &mut Rebuilder<'_>, load: Value) -> Option<Value> {
        let found = self.forwarded.binary_search_by_key(&load, |it| it.0).ok()?;
        let (old, store) = (r.old, self.forwarded[found].1);
        let ty = old[load].ty;
        let first = (old[load].data.memory().offset - old[store].data.memory().offset)
            / ty.component().bytes();
        let stored = r.arg(store, 2);
        let components = r.components(stored);
        Some(r.vector(&components[first as usize..][..ty.count.into()]))
    }

    #[inline(never)]
    fn load(&mut self, r: &mut Rebuilder<'_>, old: Value) -> Option<Value> {
        let ty = r.old[old].ty;
        let members = self.members_of(old)?;
        let mut components = Values::from_elem(Value::NONE, ty.count.into());
        for &Member { run, piece, .. } in &self.members[members] {
            let (run, piece) = (&mut self.runs[run as usize], self.pieces[piece as usize]);
            let pieces = &self.pieces[run.pieces.clone()];
            let index = |piece: &Piece| (piece.offset - pieces[0].offset) / ty.component().bytes();
            if run.loaded == Value::NONE {
                let merged = Type::vector(ty.bits, index(&pieces[pieces.len() - 1]) as u8 + 1);
                let args = r.args(old);
                let inst = Inst::new(Op::Load, merged, Data::Memory(memory_at(r.old, &pieces[0])));
                run.loaded = r.push(inst, &args);
            }
            components[usize::from(piece.component)] = r.extract(run.loaded, index(&piece));
        }
        for unread in components.iter_mut().filter(|it| **it == Value::NONE) {
            *unread = r.undef(ty.component());
        }
        Some(r.vector(&components))
    }

    #[inline(never)]
    fn store(&self, r: &mut Rebuilder<'_>, old: Value) -> Option<Value> {
        let body = &r.old.body;
        for of_run in self.members[self.members_of(old)?].chunk_by(|a, b| a.run == b.run) {
            let Member { run, piece, .. } = of_run[0];
            let pieces = &self.pieces[self.runs[run as usize].pieces.clone()];
            let own_position = self.pieces[piece as usize].position;
            if pieces.iter().any(|piece| piece.position > own_position) {
                continue;
            }
            let mut components = Values::new();
            for last in pieces.chunk_by(|a, b| a.offset == b.offset).filter_map(<[Piece]>::last) {
                let stored = r.arg(body[last.position as usize], 2);
                components.push(r.extract(stored, last.component.into()));
            }
            let args = [r.arg(old, 0), r.arg(old, 1), r.vector(&components)];
            let inst = Inst::new(Op::Store, Type::VOID, Data::Memory(memory_at(r.old, &pieces[0])));
            r.push(inst, &args);
        }
        Some(Value::NONE)
    }
}

/// The data of an access that starts with this piece.
fn memory_at(shader: &Shader, piece: &Piece) -> Memory {
    let memory = shader[shader.body[piece.position as usize]].data.memory();
    let zeros = (piece.offset - memory.offset).trailing_zeros().min(memory.align.trailing_zeros());
    Memory { offset: piece.offset, align: 1 << zeros, ..memory }
}

/// How many of these pieces go into one access with the first.
fn run_length(shader: &Shader, pieces: &[Piece], divergence: &Divergence) -> usize {
    let first = &pieces[0];
    let (access, memory) = (shader.body[first.position as usize], memory_at(shader, first));
    let (address, size) =
        (address_of(shader, access), u32::from(moved_type(shader, access).bits / 8));
    let is_load = shader[access].op == Op::Load;
    let is_uniform = memory.access.contains(Access::READ_ONLY)
        && !divergence.is_divergent(address.base)
        && !divergence.is_divergent(address.offset);
    let (max_bytes, max_gap) = match memory.space {
        _ if !is_load => (MAX_BYTES, 0),
        Space::Shared => (MAX_BYTES, 0),
        _ if is_uniform => (MAX_UNIFORM_BYTES, MAX_UNIFORM_GAP),
        _ => (MAX_BYTES, MAX_GAP),
    };
    let max_bytes =
        if memory.align < 4 { memory.align.into() } else { max_bytes.min(MAX_COMPONENTS * size) };
    let joins = |(previous, piece): (&Piece, &Piece)| {
        let distance = piece.offset.wrapping_sub(first.offset);
        piece.key == first.key
            && (distance == 0 || (distance.is_multiple_of(size) && distance + size <= max_bytes))
            && piece.offset - previous.offset <= size + max_gap
    };
    1 + pieces.iter().zip(&pieces[1..]).take_while(|&pair| joins(pair)).count()
}
