//! What a pixel wave is made of.

use super::coarse::Coarse;
use super::multisample::Coverage;
use super::polygon::Polygon;
use crate::backend::Quads;
use crate::lanes::QUADS;

/// The quads of a wave.
pub(super) struct Packed<'a> {
    pub quads: Quads,
    pub polygons: [&'a Polygon; QUADS],
    /// The samples that are shaded.
    pub coverage: Coverage,
    /// The samples that the polygon covers, before any test and in every turn.
    pub rasterised: Coverage,
    /// Which turn of a pixel each quad is.
    pub turns: [u8; QUADS],
    pub back_facing: u64,
    /// Present if the lanes are fragments of several pixels.
    pub coarse: Option<Box<Coarse>>,
}
