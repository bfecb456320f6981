//! Sets of the components that pass between stages, and their layout in memory.

use std::ops::Range;

use nir::{Bounds, Location, Op, Shader, Value, Varying};
use spirv_front::limits::{CLIP_CULL_DISTANCES, VARYING_SCALARS};

/// Each kind's first location and its components, in the order that memory holds them. Vectors come
/// first, so that they stay aligned.
const KINDS: [(Location, u32); 12] = [
    (Location::Position, 4),
    (Location::Generic(0), VARYING_SCALARS),
    (Location::ClipDistance(0), CLIP_CULL_DISTANCES),
    (Location::CullDistance(0), CLIP_CULL_DISTANCES),
    (Location::PointSize, 1),
    (Location::Layer, 1),
    (Location::ViewportIndex, 1),
    (Location::PrimitiveId, 1),
    // It has one, and keeps the next aligned.
    (Location::ShadingRate, 4),
    (Location::OuterLevel, 4),
    (Location::Patch(0), VARYING_SCALARS),
    (Location::InnerLevel, 2),
];

/// The first number of each kind, and one past the last.
const STARTS: [usize; KINDS.len() + 1] = {
    let (mut starts, mut kind) = ([0; KINDS.len() + 1], 0);
    while kind < KINDS.len() {
        starts[kind + 1] = starts[kind] + KINDS[kind].1 as usize;
        kind += 1;
    }
    starts
};

pub(super) const COMPONENTS: usize = STARTS[KINDS.len()];

/// The numbers from a component's own to the end of its kind. None for what no stage passes on.
pub(super) fn numbers_from(varying: Varying) -> Range<usize> {
    let is_kind = |(first, _): &(Location, u32)| {
        std::mem::discriminant(first) == std::mem::discriminant(&varying.location)
    };
    let kind = KINDS.iter().position(is_kind);
    kind.map_or(0..0, |kind| STARTS[kind] + varying.position() as usize..STARTS[kind + 1])
}

/// Stages that are compiled apart pass four components at a time.
pub(crate) const SLOT_BYTES: u32 = 16;

/// Vulkan's limits keep to these locations, though linked stages may have more.
const SLOTTED_SCALARS: usize = 4 * 32;

/// A component's slot, and its place in that.
pub(crate) fn slot_of(varying: Varying) -> Option<(u32, u32)> {
    let number = numbers_from(varying).next()?;
    let [generic, _] = unslotted();
    let number = if number < generic.start {
        number
    } else {
        number.checked_sub(generic.end)? + generic.start
    };
    Some((number as u32 / 4, number as u32 % 4))
}

/// The numbers of the other locations, of a vertex and of a patch.
fn unslotted() -> [Range<usize>; 2] {
    [Location::Generic(0), Location::Patch(0)].map(|first| {
        let numbers = numbers_from(Varying::new(first, 0));
        numbers.start + SLOTTED_SCALARS..numbers.end
    })
}

/// The numbers of the components that an input or an output may reach.
pub(super) fn reach(shader: &Shader, bounds: &Bounds, access: Value) -> Range<usize> {
    let Range { start, end } = numbers_from(shader[access].data.varying());
    let (least, most) = match shader[access].op {
        Op::LoadInput | Op::LoadOutput | Op::StoreOutput => {
            let offset = shader.args(access)[1];
            (shader.constant(offset).unwrap_or(0) as usize, bounds.of(offset).max as usize)
        }
        _ => (0, 0),
    };
    end.min(start + least)..end.min(start + most + 1)
}

/// What the accesses that pass a test reach, one by one.
pub(super) fn reaches<'a>(
    shader: &'a Shader,
    test: impl Fn(Value) -> bool + 'a,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let bounds = Bounds::analyze(shader);
    shader.body.iter().filter(move |&&it| test(it)).map(move |&it| reach(shader, &bounds, it))
}

#[derive(Clone)]
pub(crate) struct Components([bool; COMPONENTS]);

impl Components {
    /// All that the accesses which pass a test may reach.
    pub(crate) fn reached(shader: &Shader, test: impl Fn(Value) -> bool) -> Self {
        let mut all = Self([false; COMPONENTS]);
        reaches(shader, test).for_each(|numbers| all.0[numbers].fill(true));
        all
    }

    pub(crate) const ALL: Self = Self([true; COMPONENTS]);

    pub(crate) fn in_whole_slots(mut self) -> Self {
        self.0.chunks_mut(4).for_each(|slot| slot.fill(slot.contains(&true)));
        unslotted().into_iter().for_each(|numbers| self.0[numbers].fill(false));
        self
    }

    pub(super) fn has_any(&self, numbers: Range<usize>) -> bool {
        self.0[numbers].contains(&true)
    }

    pub(crate) fn has(&self, varying: Varying) -> bool {
        numbers_from(varying).next().is_some_and(|number| self.0[number])
    }

    pub(super) fn insert(&mut self, varying: Varying) {
        numbers_from(varying).take(1).for_each(|number| self.0[number] = true);
    }

    /// Adds what it takes for each of a control shader's stores to lie wholly inside or outside.
    pub(crate) fn with_whole_stores(mut self, control: &Shader) -> Self {
        let is_store = |value| control[value].op == Op::StoreOutput;
        let mut indexed = Vec::from_iter(reaches(control, is_store).filter(|it| it.len() > 1));
        indexed.sort_unstable_by_key(|numbers| numbers.start);
        // Stores that overlap stand or fall together.
        indexed.dedup_by(|next, run| {
            let overlaps = next.start < run.end;
            run.end = if overlaps { run.end.max(next.end) } else { run.end };
            overlaps
        });
        for run in indexed {
            if self.has_any(run.clone()) {
                self.0[run].fill(true);
            }
        }
        self
    }

    pub(crate) fn record(&self) -> Record {
        let kinds = KINDS.iter().zip(STARTS).flat_map(|(&(first, count), start)| {
            let present = (0..count).filter(move |&at| self.0[start + at as usize]);
            present.map(move |at| Varying::new(first, 0).plus(at))
        });
        Record::new(kinds)
    }
}

/// Components in memory, a dword each and without gaps: those of a vertex, and apart from them those
/// of a patch.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub of_vertex: Vec<Varying>,
    pub of_patch: Vec<Varying>,
}

impl Record {
    pub(crate) fn new(varyings: impl IntoIterator<Item = Varying>) -> Self {
        let mut all = Vec::from_iter(varyings);
        all.sort_unstable_by_key(|&varying| numbers_from(varying).start);
        all.dedup();
        let (of_patch, of_vertex) = all.into_iter().partition(|varying| varying.is_per_patch());
        Self { of_vertex, of_patch }
    }

    /// In bytes, from the start of the vertex or of the patch's own part.
    pub(crate) fn offset(&self, varying: Varying) -> Option<u32> {
        let part = if varying.is_per_patch() { &self.of_patch } else { &self.of_vertex };
        let found =
            part.binary_search_by_key(&numbers_from(varying).start, |&it| numbers_from(it).start);
        found.ok().map(|index| index as u32 * 4)
    }

    /// Each component of a vertex, with its offset.
    pub(crate) fn offsets(&self) -> impl Iterator<Item = (Varying, u32)> {
        self.of_vertex.iter().copied().zip((0..).step_by(4))
    }

    /// A bit for each slot of a vertex.
    pub(crate) fn slots(&self) -> u64 {
        self.of_vertex
            .iter()
            .filter_map(|&it| slot_of(it))
            .fold(0, |all, (slot, _)| all | 1 << slot)
    }

    pub(crate) fn vertex_bytes(&self) -> u32 {
        self.of_vertex.len() as u32 * 4
    }

    pub(crate) fn patch_bytes(&self) -> u32 {
        self.of_patch.len() as u32 * 4
    }
}
