//! How an acceleration structure lies in memory. Offsets are in bytes.
//!
//! A tree is its root box, a header, its leaves in the order that they were given, and its other
//! boxes, level by level. A node's *id* is its offset divided by 8, plus its type. The chip reads boxes
//! and the vertices of triangles, and all else is ours.

use crate::{Access, Int, Op, Pointer};

/// The types of node, in the low bits of an id.
pub const TRIANGLE: u32 = 0;
pub const BOX: u32 = 5;
pub const INSTANCE: u32 = 6;
pub const PROCEDURAL: u32 = 7;
pub const TYPE_BITS: u32 = 3;

pub const ROOT: u32 = BOX;
pub const NO_NODE: u32 = u32::MAX;

/// No tree has more levels of boxes, which bounds the stack of a traversal.
pub const MAX_LEVELS: u32 = 20;

pub const HEADER: u32 = 128;
pub const LEAVES: u32 = 256;

pub mod boxes {
    pub const BYTES: u32 = 128;
    pub const CHILDREN: u32 = 0;
    /// For each child its least corner and its greatest. They are NaN if it has nothing to hit.
    pub const BOUNDS: u32 = 16;
    pub const BOUNDS_BYTES: u32 = 24;
}

/// A triangle, or a procedural box. That has no bounds but those in its parent.
pub mod primitive {
    pub const BYTES: u32 = 64;
    pub const VERTICES: u32 = 0;
    /// Its index in its geometry, and then the geometry's index with [`OPAQUE`].
    pub const IDS: u32 = 48;
    pub const OPAQUE: u32 = super::instance::FORCE_OPAQUE;
    /// Two bits each say which vertices the chip gives the weights of.
    pub const WEIGHT_ORDER: u32 = 60;
    pub const SECOND_AND_THIRD: u32 = 1 | 2 << 2;
}

pub mod instance {
    pub const BYTES: u32 = 128;
    /// The [base](super::base_of) of its tree.
    pub const BASE: u32 = 0;
    /// These two words are the API's, with 24 bits and then 8.
    pub const CUSTOM_INDEX_AND_MASK: u32 = 8;
    pub const TABLE_OFFSET_AND_FLAGS: u32 = 12;
    /// Three rows of four.
    pub const WORLD_TO_OBJECT: u32 = 16;
    pub const INDEX: u32 = 64;
    pub const OBJECT_TO_WORLD: u32 = 80;

    pub const NEVER_CULLED: u32 = 1 << 24;
    pub const FLIPS_FACING: u32 = 1 << 25;
    pub const FORCE_OPAQUE: u32 = 1 << 26;
    pub const FORCE_NOT_OPAQUE: u32 = 1 << 27;
}

/// The bits of an index, in a word that has flags above it.
pub const INDEX_MASK: u64 = (1 << 24) - 1;

/// An address has copies of its highest bit in this many more.
const SIGN_BITS: u32 = 16;

pub fn type_of(id: Int<'_>) -> Int<'_> {
    id & ((1 << TYPE_BITS) - 1)
}

pub fn has_type(id: Int<'_>, wanted: u32) -> Int<'_> {
    type_of(id).eq(u64::from(wanted))
}

/// What ids are added to, to name the nodes of the tree at an address.
pub fn base_of(address: Int<'_>) -> Int<'_> {
    address << SIGN_BITS >> (SIGN_BITS + TYPE_BITS)
}

/// The reverse.
pub fn address_of(base: Int<'_>) -> Int<'_> {
    (base << (SIGN_BITS + TYPE_BITS)).shifted(Op::SShr, base.code.u32(SIGN_BITS))
}

/// A node of the tree with this base.
pub fn node<'c>(base: Int<'c>, id: Int<'c>) -> Pointer<'c> {
    let start = id & u64::from(u32::MAX << TYPE_BITS);
    Pointer::global(address_of(base + start.resize(64, false)), Access::READ_ONLY)
}
