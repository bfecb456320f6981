//! Ray tracing: the [`tree`] of an acceleration structure, a ray's [`Walk`] through it, a [`Query`],
//! and how the shaders of a pipeline [`call`] each other.

pub mod call;
mod instance;
mod query;
pub mod tree;
mod walk;

pub use instance::Instance;
pub use query::{Found, Hit, Query};
pub use walk::{Leaf, TriangleHit, Walk};

use crate::{Float, Int};

pub type Vector<'c> = [Float<'c>; 3];

/// What a shader asks to have traced.
#[derive(Clone, Copy)]
pub struct Ray<'c> {
    /// The address of the top tree, or zero.
    pub tree: Int<'c>,
    pub flags: Int<'c>,
    pub mask: Int<'c>,
    pub origin: Vector<'c>,
    pub t_min: Float<'c>,
    pub direction: Vector<'c>,
    pub t_max: Float<'c>,
}

/// A ray's flags, as SPIR-V numbers them.
pub mod flag {
    pub const OPAQUE: u64 = 1;
    pub const NOT_OPAQUE: u64 = 2;
    pub const TERMINATE_ON_FIRST_HIT: u64 = 4;
    pub const SKIP_CLOSEST_HIT: u64 = 8;
    pub const CULL_BACK: u64 = 0x10;
    pub const CULL_FRONT: u64 = 0x20;
    pub const CULL_OPAQUE: u64 = 0x40;
    pub const CULL_NOT_OPAQUE: u64 = 0x80;
    pub const SKIP_TRIANGLES: u64 = 0x100;
    pub const SKIP_BOXES: u64 = 0x200;
}

/// Whether any of these bits is set.
pub fn has(word: Int<'_>, bits: u64) -> Int<'_> {
    (word & bits).ne(0)
}
