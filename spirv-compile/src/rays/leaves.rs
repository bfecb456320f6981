//! The kernels that turn an application's geometry into leaves, each with its bounds.
//!
//! What Vulkan calls inactive gets bounds of NaN. A minimum or a maximum ignores those, and no ray
//! hits them.

use std::array::from_fn;

use nir::rays::Vector;
use nir::rays::tree::{self, boxes, instance, primitive};
use nir::{AtomicOp, Code, Float, Int, Pointer, Type};

use super::job::{Thread, at, element};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Float,
    Unorm,
    Snorm,
}

/// The format of positions. Without a third channel z is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vertices {
    pub encoding: Encoding,
    pub bits: u8,
    pub channels: u8,
}

/// The least corner and the greatest.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'c>(pub [Vector<'c>; 2]);

impl<'c> Bounds<'c> {
    pub fn empty(code: &'c Code) -> Self {
        Self([[code.f32(f64::NAN); 3]; 2])
    }

    pub fn load(from: Pointer<'c>) -> Self {
        let words = from.load::<6>(0);
        Self(from_fn(|corner| from_fn(|axis| words[3 * corner + axis].as_float())))
    }

    /// Those of all the children of a box.
    pub fn of_box(node: Pointer<'c>) -> Self {
        let child = |index| Self::load(node.plus(boxes::BOUNDS + index * boxes::BOUNDS_BYTES));
        (1..4).map(child).fold(child(0), Self::union)
    }

    pub fn store(self, to: Pointer) {
        to.store(0, &Vec::from_iter(self.0.into_iter().flatten().map(Float::as_int)));
    }

    fn union(self, Self(other): Self) -> Self {
        let [least, greatest] = self.0;
        Self([
            from_fn(|at| least[at].min(other[0][at])),
            from_fn(|at| greatest[at].max(other[1][at])),
        ])
    }

    pub fn is_empty(self) -> Int<'c> {
        self.0[0][0].ne(self.0[0][0])
    }

    fn empty_if(self, condition: Int<'c>) -> Self {
        Self(self.0.map(|corner| corner.map(|it| it.unless(condition, f64::NAN))))
    }

    pub fn centre(self) -> Vector<'c> {
        from_fn(|axis| self.0[0][axis] * 0.5 + self.0[1][axis] * 0.5)
    }

    pub fn longest_side(self) -> Float<'c> {
        let [x, y, z] = from_fn(|axis| self.0[1][axis] - self.0[0][axis]);
        x.max(y).max(z)
    }
}

/// Turns a float into a signed integer that is ordered alike, and back.
pub(super) fn ordered(bits: Int<'_>) -> Int<'_> {
    bits.unless(bits.slt(0), bits ^ 0x7fff_ffff)
}

/// Notes the bounds of the thread's leaf, and gives its node.
fn add_leaf<'c>(thread: Thread<'c>, bounds: Bounds<'c>) -> Pointer<'c> {
    let leaf = thread.first_leaf() + thread.index;
    bounds.store(thread.leaf_bounds(leaf));
    thread.code.when(!bounds.is_empty(), || {
        for (offset, centre) in (0..).step_by(4).zip(bounds.centre()) {
            at(thread.scratch()).atomic(offset, AtomicOp::SMin, ordered(centre.as_int()));
            at(thread.scratch()).atomic(12 + offset, AtomicOp::SMax, ordered(centre.as_int()));
        }
    });
    thread.node(thread.id_of_leaf(leaf))
}

fn load_rows(matrix: Pointer<'_>) -> [[Float<'_>; 4]; 3] {
    [0, 16, 32].map(|row| matrix.load(row).map(Int::as_float))
}

fn position<'c>(thread: Thread<'c>, format: Vertices, index: Int<'c>) -> Vector<'c> {
    let (code, vertex) = (thread.code, element(thread.source(), index, thread.stride()));
    let channels = vertex.read(Type::vector(format.bits, format.channels.min(3)));
    let steps = |bits: u8| ((1u64 << bits) - 1) as f64;
    from_fn(|axis| {
        if axis >= format.channels.into() {
            return code.f32(0.0);
        }
        let channel = code.int(code.extract(channels, axis as u32));
        match format.encoding {
            Encoding::Float => channel.as_float().resize(32),
            Encoding::Unorm => channel.to_f32(false) * steps(format.bits).recip(),
            Encoding::Snorm => (channel.to_f32(true) * steps(format.bits - 1).recip()).max(-1.0),
        }
    })
}

pub(super) fn triangle(thread: Thread, format: Vertices, index_bytes: u8) {
    let code = thread.code;
    let given = [0, 1, 2].map(|corner| {
        let mut index = thread.index * 3 + corner;
        if index_bytes != 0 {
            let place = element(thread.indices(), index, code.u32(index_bytes.into()));
            index = code.int(place.read(Type::scalar(8 * index_bytes))).resize(32, false);
        }
        position(thread, format, index)
    });
    let moved = given.map(|vertex| vertex.map(|it| code.local(it.as_int())));
    code.when(thread.transform().ne(0), || {
        let rows = load_rows(at(thread.transform()));
        for (vertex, [x, y, z]) in moved.iter().zip(given) {
            for (coordinate, row) in vertex.iter().zip(rows) {
                coordinate.set((row[0] * x + row[1] * y + row[2] * z + row[3]).as_int());
            }
        }
    });
    let vertices = moved.map(|vertex| vertex.map(|it| it.get().as_float()));
    let [a, b, c] = vertices.map(|vertex| Bounds([vertex; 2]));
    let bounds = a.union(b).union(c).empty_if(a.is_empty() | b.is_empty() | c.is_empty());

    let node = add_leaf(thread, bounds);
    let words = vertices.into_iter().flatten().map(Float::as_int);
    node.store(primitive::VERTICES, &Vec::from_iter(words.chain([code.u32(0); 3])));
    const _: () = assert!(primitive::IDS + 12 == primitive::WEIGHT_ORDER);
    let order = code.u32(primitive::SECOND_AND_THIRD);
    node.store(primitive::IDS, &[thread.index, thread.geometry(), code.u32(0), order]);
}

pub(super) fn procedural(thread: Thread) {
    let bounds = Bounds::load(element(thread.source(), thread.index, thread.stride()));
    let node = add_leaf(thread, bounds.empty_if(bounds.is_empty()));
    node.store(primitive::IDS, &[thread.index, thread.geometry()]);
}

/// From a `VkAccelerationStructureInstanceKHR`.
pub(super) fn instance(thread: Thread, are_pointers: bool) {
    const WORDS: u32 = 48;
    let (code, mut given) = (thread.code, element(thread.source(), thread.index, thread.stride()));
    if are_pointers {
        given = at(given.qword(0));
    }
    let (rows, [index_and_mask, offset_and_flags, low, high]) =
        (load_rows(given), given.load(WORDS));
    let (address, corners) = (low.pack(high), Bounds::empty(code).0);
    let corners = corners.map(|corner| corner.map(|it| code.local(it.as_int())));
    code.when(address.ne(0), || {
        let Bounds([least, greatest]) = Bounds::of_box(at(address));
        // Arvo, "Transforming Axis-Aligned Bounding Boxes" (1990).
        for (axis, row) in rows.into_iter().enumerate() {
            let ends = [0, 1, 2].map(|at| (row[at] * least[at], row[at] * greatest[at]));
            corners[0][axis].set(ends.iter().fold(row[3], |sum, it| sum + it.0.min(it.1)).as_int());
            corners[1][axis].set(ends.iter().fold(row[3], |sum, it| sum + it.0.max(it.1)).as_int());
        }
    });
    let node = add_leaf(thread, Bounds(corners.map(|it| it.map(|it| it.get().as_float()))));
    let [low, high] = tree::base_of(address).halves();
    node.store(instance::BASE, &[low, high, index_and_mask, offset_and_flags]);
    node.store(instance::INDEX, &[thread.index]);
    for (at, matrix) in
        [(instance::WORLD_TO_OBJECT, inverse(rows)), (instance::OBJECT_TO_WORLD, rows)]
    {
        node.store(at, &Vec::from_iter(matrix.into_iter().flatten().map(Float::as_int)));
    }
}

/// Of an affine transform, by cofactors.
fn inverse(rows: [[Float<'_>; 4]; 3]) -> [[Float<'_>; 4]; 3] {
    let at = |row: usize, column: usize| rows[row % 3][column % 3];
    let cofactor = |r: usize, c: usize| {
        at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1)
    };
    let determinant =
        at(0, 0) * cofactor(0, 0) + at(0, 1) * cofactor(0, 1) + at(0, 2) * cofactor(0, 2);
    from_fn(|row| {
        let [x, y, z] = from_fn(|column| cofactor(column, row) / determinant);
        [x, y, z, -(x * rows[0][3] + y * rows[1][3] + z * rows[2][3])]
    })
}
