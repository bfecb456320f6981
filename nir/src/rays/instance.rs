//! What a shader reads of an instance.

use super::Vector;
use super::tree::{self, INDEX_MASK, instance::*, primitive};
use crate::{Access, Float, Int, Op, Pointer};

#[derive(Clone, Copy)]
pub struct Instance<'c>(pub(super) Pointer<'c>);

impl<'c> Instance<'c> {
    /// The one with this id, in the top tree at an address.
    pub fn new(top: Int<'c>, id: Int<'c>) -> Self {
        let offset = (id - u64::from(tree::INSTANCE)) << tree::TYPE_BITS;
        Self(Pointer::global(top, Access::READ_ONLY).at(offset))
    }

    pub fn index(self) -> Int<'c> {
        self.0.dword(INDEX)
    }

    pub fn custom_index(self) -> Int<'c> {
        self.0.dword(CUSTOM_INDEX_AND_MASK) & INDEX_MASK
    }

    pub fn table_offset(self) -> Int<'c> {
        self.0.dword(TABLE_OFFSET_AND_FLAGS) & INDEX_MASK
    }

    /// An element of either matrix, counted column by column.
    pub fn transform(self, to_object: bool, element: u32) -> Int<'c> {
        let matrix = if to_object { WORLD_TO_OBJECT } else { OBJECT_TO_WORLD };
        self.0.dword(matrix + 16 * (element % 3) + 4 * (element / 3))
    }

    /// A coordinate of the triangle with this id, counted vertex by vertex.
    pub fn position(self, leaf: Int<'c>, coordinate: u32) -> Int<'c> {
        tree::node(self.0.qword(BASE), leaf).dword(primitive::VERTICES + 4 * coordinate)
    }

    /// A ray's origin and direction, from the world's space.
    pub fn to_object(self, [origin, direction]: [Vector<'c>; 2]) -> [Vector<'c>; 2] {
        let code = origin[0].code;
        let rows =
            [0, 16, 32].map(|row| self.0.load::<4>(WORLD_TO_OBJECT + row).map(Int::as_float));
        let fused = |sum: Float, (a, b): (&Float, &Float)| {
            code.float(code.op(Op::Fma, &[a.value, b.value, sum.value]))
        };
        [
            rows.map(|row| row.iter().zip(&origin).fold(row[3], fused)),
            rows.map(|row| row[1..].iter().zip(&direction[1..]).fold(row[0] * direction[0], fused)),
        ]
    }
}
