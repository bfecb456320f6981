//! The kernels that make a tree's boxes, as in Lauterbach et al., "Fast BVH Construction on GPUs" (2009).
//!
//! Leaves are sorted along a Morton curve, so that every box is a range of them. Level by level from
//! the root, a range is cut three times, always where its keys differ in the highest bit. One that
//! would then outgrow the levels that are left is cut evenly. Bounds are fitted from the last level
//! up, and an update does no more than that. No thread ever waits for another.

use std::array::from_fn;

use nir::rays::tree::{self, MAX_LEVELS, NO_NODE, boxes};
use nir::{AtomicOp, Int, Op, Pointer};

use super::job::{KEY_BYTES, Thread, at, element, header};
use super::leaves::{Bounds, ordered};

/// Where a box has the range of its leaves, in bytes that the chip does not read.
const RANGE: u32 = 120;

/// The bits of each axis in each half of a key.
const AXIS_BITS: u32 = 10;
/// A leaf that is this much of the scene would swell every box around it, so those go apart.
const LARGE: f64 = 0.25;

pub(super) fn start(thread: Thread) {
    let (code, index, tree) = (thread.code, thread.index, at(thread.tree()));
    code.when(index.ult(u64::from(MAX_LEVELS + 1)), || {
        tree.at(index * 4).store(header::LEVELS, &[index.eq(0).resize(32, false)]);
    });
    code.when(index.eq(0), || {
        let [greatest, least] = [i32::MAX, i32::MIN].map(|it| code.u32(it as u32));
        at(thread.scratch()).store(0, &[greatest, greatest, greatest, least, least, least]);
        tree.store(RANGE, &[code.u32(0), thread.count()]);
        let is_top = tree::has_type(thread.leaf_id(), tree::INSTANCE);
        tree.store(header::INSTANCES, &[code.u32(0).unless(is_top, thread.count()), code.u32(0)]);
    });
}

fn key<'c>(keys: Int<'c>, index: Int<'c>) -> Pointer<'c> {
    element(keys, index, keys.code.u32(KEY_BYTES))
}

/// The bits of a key that hold its leaf's index, which also make it unique.
fn index_mask(thread: Thread<'_>) -> Int<'_> {
    thread.code.u32(u32::MAX).shifted(Op::UShr, (thread.count() | 1).leading_zeros())
}

pub(super) fn make_key(thread: Thread) {
    let bounds = Bounds::load(thread.leaf_bounds(thread.index));
    let scene = Bounds::load(at(thread.scratch())).0;
    let scene = Bounds(scene.map(|corner| corner.map(|it| ordered(it.as_int()).as_float())));
    // The cells are cubes, so that a flat scene is not cut into slivers.
    let cells: [Int; 3] = from_fn(|axis| {
        let place = ((bounds.centre()[axis] - scene.0[0][axis]) / scene.longest_side()).saturate();
        let cell = place * f64::from((1 << (2 * AXIS_BITS)) - 1);
        thread.code.int(thread.code.typed(Op::FToU, nir::Type::B32, &[cell.value]))
    });
    let [low, high] = [0, AXIS_BITS].map(|shift| {
        let [x, y, z] =
            cells.map(|cell| every_third_bit(cell.bit_field(u64::from(shift), AXIS_BITS)));
        x << 2 | y << 1 | z
    });
    let is_large = (scene.longest_side() * LARGE).lt(bounds.longest_side());
    let high = high | is_large.resize(32, false) << 30 | bounds.is_empty().resize(32, false) << 31;
    key(thread.keys(), thread.index)
        .store(0, &[low << 2 & !index_mask(thread) | thread.index, high]);
}

fn every_third_bit(bits: Int<'_>) -> Int<'_> {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    steps.into_iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

/// The first index of a range whose key is not below this one.
fn search<'c>(keys: Int<'c>, [start, end]: [Int<'c>; 2], wanted: Int<'c>) -> Int<'c> {
    let code = keys.code;
    let (start, end) = (code.local(start), code.local(end));
    code.repeat(|| {
        code.break_if(!start.get().ult(end.get()));
        let middle = (start.get() + end.get()) >> 1;
        let is_below = key(keys, middle).qword(0).ult(wanted);
        start.set(start.get().unless(is_below, middle + 1));
        end.set(middle.unless(is_below, end.get()));
    });
    start.get()
}

/// One pass of a merge sort: a key's new place is its rank in its own run plus that in the run beside.
pub(super) fn merge(thread: Thread) {
    let (index, length) = (thread.index, thread.stride());
    let (own, own_start) = (key(thread.source(), index).qword(0), index & !(length - 1));
    let [start, end] =
        [own_start ^ length, (own_start ^ length) + length].map(|it| it.umin(thread.count()));
    let place = (index & !length) + (search(thread.source(), [start, end], own) - start);
    key(thread.keys(), place).store(0, &own.halves());
}

/// How many boxes the levels above this one have.
fn boxes_above<'c>(thread: Thread<'c>, level: Int<'c>) -> Int<'c> {
    let code = thread.code;
    let (sum, counted) = (code.local(code.u32(0)), code.local(code.u32(0)));
    code.repeat(|| {
        code.break_if(counted.get().eq(level));
        sum.set(sum.get() + level_size(thread, counted.get()).dword(0));
        counted.set(counted.get() + 1);
    });
    sum.get()
}

fn level_size<'c>(thread: Thread<'c>, level: Int<'c>) -> Pointer<'c> {
    at(thread.tree()).at(level * 4).plus(header::LEVELS)
}

pub(super) fn split(thread: Thread) {
    let (code, level) = (thread.code, thread.level());
    let (first, size) = (boxes_above(thread, level), level_size(thread, level).dword(0));
    code.when(thread.index.ult(size), || {
        let node = thread.node(thread.id_of_box(first + thread.index));
        let [start, end] = node.load(RANGE);
        let ranges = (0..3).fold(vec![[start, end]], |ranges, _| cut(thread, ranges));
        let lengths = ranges.iter().map(|[start, end]| *end - *start);
        let is_uneven = thread.capacity().ult(lengths.fold(code.u32(0), Int::umax));
        let children: [Int; 4] = from_fn(|index| {
            let even = |quarter: usize| start + (((end - start) * quarter as u64) >> 2);
            let [start, end] =
                from_fn(|side| ranges[index][side].unless(is_uneven, even(index + side)));
            let child = code.local(code.u32(NO_NODE));
            code.when((end - start).eq(1), || {
                let leaf = key(thread.source(), start).dword(0) & index_mask(thread);
                child.set(thread.id_of_leaf(leaf));
            });
            code.when((start + 1).ult(end), || {
                let place = level_size(thread, level + 1).atomic(0, AtomicOp::Add, code.u32(1));
                child.set(thread.id_of_box(first + size + place));
                thread.node(child.get()).store(RANGE, &[start, end]);
            });
            child.get()
        });
        node.store(boxes::CHILDREN, &children);
    });
}

/// Cuts the range whose keys differ most. If none can be cut, the new one is empty.
fn cut<'c>(thread: Thread<'c>, mut ranges: Vec<[Int<'c>; 2]>) -> Vec<[Int<'c>; 2]> {
    let (code, keys) = (thread.code, thread.source());
    // Each with its number, its last key, and the bits in which its first differs from that.
    let described = (0..).zip(&ranges).map(|(number, &[start, end])| {
        let last = key(keys, end.umax(start + 1) - 1).qword(0);
        [code.u32(number), start, end, last, key(keys, start).qword(0) ^ last]
    });
    let widest = described.reduce(|a, b| from_fn(|at| a[at].unless(a[4].ult(b[4]), b[at])));
    let [chosen, start, end, last, difference] = widest.expect("there is a range");
    let below = last.like(u64::MAX >> 1).shifted(Op::UShr, (difference | 1).leading_zeros());
    let middle = search(keys, [start, end], last & !below).unless(difference.eq(0), end);
    for (number, range) in (0..).zip(&mut ranges) {
        range[1] = range[1].unless(chosen.eq(number), middle);
    }
    ranges.push([middle, end]);
    ranges
}

pub(super) fn fit(thread: Thread) {
    let (code, level) = (thread.code, thread.level());
    let (first, size) = (boxes_above(thread, level), level_size(thread, level).dword(0));
    let (index, slot) = (thread.index >> 2, thread.index & 3);
    code.when(index.ult(size), || {
        let node = thread.node(thread.id_of_box(first + index));
        let child = node.at(slot * 4).dword(boxes::CHILDREN);
        let bounds = node.at(slot * u64::from(boxes::BOUNDS_BYTES)).plus(boxes::BOUNDS);
        let of_leaf = || {
            let leaf = (child - thread.leaf_id()).shifted(Op::UShr, thread.leaf_shift());
            Bounds::load(thread.leaf_bounds(leaf)).store(bounds);
        };
        let is_box = tree::has_type(child, tree::BOX);
        code.either(
            child.eq(u64::from(NO_NODE)),
            || Bounds::empty(code).store(bounds),
            || code.either(is_box, || Bounds::of_box(thread.node(child)).store(bounds), of_leaf),
        );
    });
    code.when((level | thread.index).eq(0), || {
        let end = thread.box_id() - u64::from(tree::BOX)
            + boxes_above(thread, code.u32(MAX_LEVELS))
                * u64::from(boxes::BYTES >> tree::TYPE_BITS);
        let (tree, bytes) = (at(thread.tree()), end.resize(64, false) << tree::TYPE_BITS);
        let serialized = super::copy::preamble_bytes(tree.qword(header::INSTANCES)) + bytes;
        tree.store(header::COMPACT_BYTES, &[bytes.halves(), serialized.halves()].concat());
    });
}
