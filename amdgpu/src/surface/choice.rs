//! Picks a swizzle mode, by the same trade of padding against tile size that RADV makes.

use super::{Surface, SurfaceError, SurfaceShape, SwizzleMode};

/// What restricts a surface's swizzle mode, besides its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Color,
    Compressed,
    DepthStencil,
}

impl Surface {
    /// The layout with the largest tiles that cost at most half as much again as the next smaller.
    pub fn preferred(shape: SurfaceShape, usage: Usage) -> Result<Self, SurfaceError> {
        let mut best: Result<Self, _> = Err(SurfaceError::OutOfRange);
        for mode in candidates(&shape, usage) {
            best = match (best, Self::new(shape, mode)) {
                (Ok(best), Ok(larger)) if larger.size() * 2 > best.size() * 3 => Ok(best),
                (Ok(best), Err(_)) => Ok(best),
                (_, larger) => larger,
            };
        }
        best
    }
}

/// The usable modes, from the smallest tile to the largest.
fn candidates(shape: &SurfaceShape, usage: Usage) -> impl Iterator<Item = SwizzleMode> {
    use SwizzleMode::*;
    let (thin, thick) = match usage {
        Usage::Color => ([Display4KXor, Display64KXor], [Depth4KXor, Depth64KXor]),
        // Without XOR, so that a level can be addressed as a surface by itself.
        Usage::Compressed => ([Display4K, Display64K], [Standard4K, Standard64K]),
        Usage::DepthStencil => ([Depth4KXor, Depth64KXor], [Depth4KXor, Depth64KXor]),
    };
    let tiled = shape.element_bytes != 12;
    let linear = !tiled || (usage == Usage::Color && shape.height == 1 && shape.samples == 1);
    // Thin tiles cannot hold the levels of a volume whose longest side is its depth.
    let deep = shape.is_volume && shape.levels > 1 && shape.slices >= shape.width.max(shape.height);
    let (use_thin, use_thick) = (tiled && !deep, tiled && shape.is_volume);
    [
        (Linear, linear),
        (thin[0], use_thin),
        (thick[0], use_thick),
        (thin[1], use_thin),
        (thick[1], use_thick),
    ]
    .into_iter()
    .filter_map(|(mode, usable)| usable.then_some(mode))
}
