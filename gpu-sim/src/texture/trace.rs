//! The texels that an instruction has touched, for strict mode.

use crate::lanes::Lanes;

#[derive(Default)]
pub struct Trace {
    /// Of the surface.
    pub address: u64,
    pub element_bytes: u32,
    /// One for each tap of a filter. Empty if the instruction is not traced.
    pub touched: Vec<Touched>,
}

/// What a cache holds of the texel that a lane loads, where memory has moved on.
pub struct OldTexel {
    pub lane: usize,
    pub dwords: [u32; 4],
}

pub struct Touched {
    pub offsets: Lanes,
    pub lanes: u64,
    /// For a write, the lanes that may have changed their texel.
    pub changed: Option<u64>,
}
