//! What `image_bvh64_intersect_ray` is given: a descriptor, and pointers to nodes.

/// A pointer counts steps of 8 bytes from the descriptor's base. Nodes lie at multiples of 64, so its
/// low bits are free for the type.
pub const TYPE_BITS: u32 = 3;
pub const NODE_ALIGNMENT: u64 = 64;

/// Each of the first four types is one of a node's triangles.
pub const FIRST_TRIANGLE: u64 = 0;
pub const BOX_OF_HALVES: u64 = 4;
pub const BOX_OF_FLOATS: u64 = 5;

pub const NO_NODE: u32 = u32::MAX;

/// From gfx11, in a pointer's upper bits.
pub mod pointer_flag {
    pub const FIRST_BIT: u32 = 54;
    pub const NEVER_CULLED: u64 = 1 << 56;
    pub const FLIPS_FACING: u64 = 1 << 57;
    pub const CULL_BACK: u64 = 1 << 58;
    pub const CULL_FRONT: u64 = 1 << 59;
    pub const SKIP_TRIANGLES: u64 = 1 << 62;
}

/// The fields of the descriptor's 128 bits.
pub mod descriptor {
    /// In steps of 256 bytes.
    pub const BASE: u128 = (1 << 40) - 1;
    /// From gfx11. Zero puts the nearest child first, and one that which the ray is longest in.
    pub const SORT_ORDER: u128 = 3 << 53;
    pub const SORTS: u128 = 1 << 63;
    /// The last node, in steps of 64 bytes.
    pub const LAST_NODE: u128 = ((1 << 42) - 1) << 64;
    pub const HAS_POINTER_FLAGS: u128 = 1 << 119;
    /// A triangle gives the weights of its vertices, in place of its id and whether it is hit.
    pub const GIVES_WEIGHTS: u128 = 1 << 120;
    pub const TYPE: u128 = 8 << 124;

    /// One descriptor serves all trees, so that lanes need not agree on theirs.
    pub const ALL_MEMORY: u128 = TYPE | GIVES_WEIGHTS | LAST_NODE | SORTS;
}
