//! What the host tells a kernel, and the sizes that the two agree on.

use nir::rays::tree::{self, boxes, instance, primitive};
use nir::{Access, Code, Int, Pointer, Space, SystemValue};

use super::GROUP_THREADS;

/// Of a tree, in bytes from its start.
pub mod header {
    use nir::rays::tree::{HEADER, LEAVES, MAX_LEVELS};

    /// These three have 64 bits.
    pub const COMPACT_BYTES: u32 = HEADER;
    pub const SERIALIZED_BYTES: u32 = HEADER + 8;
    pub const INSTANCES: u32 = HEADER + 16;
    /// How many boxes each level has.
    pub(in crate::rays) const LEVELS: u32 = HEADER + 24;
    const _: () = assert!(LEVELS + 4 * (MAX_LEVELS + 1) <= LEAVES);
}

/// A build's scratch memory has the bounds of the leaves' centres, then each leaf's own, and then
/// two arrays of keys.
pub(super) const LEAF_BOUNDS: u32 = 32;
pub(super) const KEY_BYTES: u32 = 8;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Job {
    /// What is written.
    pub tree: u64,
    pub scratch: u64,
    /// Vertices, boxes, instances, keys, or what is copied.
    pub source: u64,
    pub indices: u64,
    /// Or zero.
    pub transform: u64,
    /// Where keys are written.
    pub keys: u64,
    /// Of the threads that have work.
    pub count: u32,
    /// Of the source's elements. In a merge, the length of the runs that are sorted.
    pub stride: u32,
    /// The index of the first leaf that is written, and the word of its geometry.
    pub first_leaf: u32,
    pub geometry: u32,
    pub level: u32,
    /// The most leaves that a child of that level may hold.
    pub capacity: u32,
    /// The id of leaf 0 and the logarithm of the step to the next, and the id that box 0 would have
    /// if it lay with the others.
    leaf_id: u32,
    leaf_shift: u32,
    box_id: u32,

    /// What a serialised tree starts with.
    pub version: [u32; 8],
}

impl Job {
    /// As the fields lie in memory.
    pub fn to_words(self) -> Vec<u32> {
        let Self { tree, scratch, source, indices, transform, keys, count, stride, .. } = self;
        let Self { first_leaf, geometry, level, capacity, leaf_id, leaf_shift, box_id, .. } = self;
        let addresses = [tree, scratch, source, indices, transform, keys];
        let words =
            [count, stride, first_leaf, geometry, level, capacity, leaf_id, leaf_shift, box_id];
        let halves = addresses.into_iter().flat_map(|it| [it as u32, (it >> 32) as u32]);
        halves.chain(words).chain(self.version).collect()
    }

    pub fn set_geometry(&mut self, index: u32, is_opaque: bool) {
        self.geometry = index | if is_opaque { primitive::OPAQUE } else { 0 };
    }
}

/// All that decides a tree's layout.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub leaves: u32,
    leaf_type: u32,
}

impl Shape {
    pub fn of_triangles(leaves: u32) -> Self {
        Self { leaves, leaf_type: tree::TRIANGLE }
    }

    pub fn of_boxes(leaves: u32) -> Self {
        Self { leaves, leaf_type: tree::PROCEDURAL }
    }

    pub fn of_instances(leaves: u32) -> Self {
        Self { leaves, leaf_type: tree::INSTANCE }
    }

    fn leaf_bytes(self) -> u32 {
        if self.leaf_type == tree::INSTANCE { instance::BYTES } else { primitive::BYTES }
    }

    /// Where box 0 would lie.
    fn boxes_start(self) -> u64 {
        let end = u64::from(tree::LEAVES) + u64::from(self.leaves) * u64::from(self.leaf_bytes());
        end.next_multiple_of(boxes::BYTES.into()) - u64::from(boxes::BYTES)
    }

    /// A box has four children unless they are all leaves, and then at least two.
    fn max_boxes(self) -> u32 {
        self.leaves / 3 * 2 + 2
    }

    pub fn max_boxes_in(self, level: u32) -> u32 {
        4u32.saturating_pow(level).min(self.leaves / 2).max(1)
    }

    /// Half as many again as a balanced tree has, for the sake of scenes that are not even.
    pub fn levels(self) -> u32 {
        let balanced = (self.leaves.max(2) - 1).ilog(4) + 1;
        if balanced == 1 { 1 } else { (balanced * 3 / 2 + 1).min(tree::MAX_LEVELS) }
    }

    pub fn tree_bytes(self) -> u64 {
        self.boxes_start() + u64::from(self.max_boxes()) * u64::from(boxes::BYTES)
    }

    /// What an update needs of the scratch memory.
    pub fn update_bytes(self) -> u64 {
        (1 + u64::from(self.leaves)) * u64::from(LEAF_BOUNDS)
    }

    /// Where either array of keys starts. There is one key more, which an empty range reads.
    pub fn keys_start(self, array: u32) -> u64 {
        self.update_bytes() + u64::from(array * KEY_BYTES) * (1 + u64::from(self.leaves))
    }

    pub fn scratch_bytes(self) -> u64 {
        self.keys_start(2)
    }

    /// What all the kernels of a build share.
    pub fn job(self, tree: u64, scratch: u64) -> Job {
        Job {
            tree,
            scratch,
            count: self.leaves,
            leaf_id: (tree::LEAVES >> tree::TYPE_BITS) + self.leaf_type,
            leaf_shift: self.leaf_bytes().ilog2() - tree::TYPE_BITS,
            box_id: (self.boxes_start() >> tree::TYPE_BITS) as u32 + tree::BOX,
            ..Job::default()
        }
    }
}

/// One thread of a kernel.
#[derive(Clone, Copy)]
pub(super) struct Thread<'c> {
    pub code: &'c Code,
    pub index: Int<'c>,
    job: Pointer<'c>,
}

macro_rules! fields {
    ($($read:ident: $($name:ident)*;)*) => {$($(
        pub fn $name(self) -> Int<'c> {
            self.job.$read(std::mem::offset_of!(Job, $name) as u32)
        }
    )*)*};
}

impl<'c> Thread<'c> {
    fields! {
        qword: tree scratch source indices transform keys;
        dword: count stride first_leaf geometry level capacity leaf_id leaf_shift box_id;
    }

    pub fn new(code: &'c Code) -> Self {
        let index = code.system(SystemValue::WorkgroupId, 0) * u64::from(GROUP_THREADS)
            + code.system(SystemValue::LocalInvocationId, 0);
        Self { code, index, job: Pointer::within(Space::Push, code.u32(0)) }
    }

    pub fn version(self) -> [Int<'c>; 8] {
        self.job.load(std::mem::offset_of!(Job, version) as u32)
    }

    /// Builds code for the threads that have work.
    pub fn for_each(self, body: impl FnOnce()) {
        self.code.when(self.index.ult(self.count()), body);
    }

    /// The node with this id.
    pub fn node(self, id: Int<'c>) -> Pointer<'c> {
        element(self.tree(), id >> tree::TYPE_BITS, self.code.u32(1 << (2 * tree::TYPE_BITS)))
    }

    pub fn id_of_leaf(self, leaf: Int<'c>) -> Int<'c> {
        self.leaf_id() + leaf.shifted(nir::Op::Shl, self.leaf_shift())
    }

    pub fn id_of_box(self, index: Int<'c>) -> Int<'c> {
        let id = self.box_id() + index * u64::from(boxes::BYTES >> tree::TYPE_BITS);
        id.unless(index.eq(0), u64::from(tree::ROOT))
    }

    pub fn leaf_bounds(self, leaf: Int<'c>) -> Pointer<'c> {
        element(self.scratch(), leaf, self.code.u32(LEAF_BOUNDS)).plus(LEAF_BOUNDS)
    }
}

pub(super) fn at(address: Int<'_>) -> Pointer<'_> {
    Pointer::global(address, Access::empty())
}

/// An array may be larger than 4 GiB.
pub(super) fn element<'c>(array: Int<'c>, index: Int<'c>, stride: Int<'c>) -> Pointer<'c> {
    at(array + index.resize(64, false) * stride.resize(64, false))
}
