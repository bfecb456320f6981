//! Picks a swizzle mode, by the trade of padding against tile size that RADV makes up to gfx11.

use super::{Surface, SurfaceError, SurfaceShape, SwizzleMode, Tiling};

/// What restricts a surface's swizzle mode, besides its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Color,
    /// In modes without XOR, so that a level can be [a surface by itself](Surface::isolate).
    Compressed,
    DepthStencil,
    /// The rasteriser reads it.
    ShadingRates,
}

impl Surface {
    /// The layout with the largest tiles that cost at most half as much again as the next smaller.
    pub fn preferred(
        tiling: Tiling,
        shape: SurfaceShape,
        usage: Usage,
    ) -> Result<Self, SurfaceError> {
        let is_row = usage == Usage::Color && shape.height == 1 && shape.samples == 1;
        let linear = (is_row || shape.element_bytes == 12).then_some(SwizzleMode::Linear);
        let mut best: Result<Self, _> = Err(SurfaceError::OutOfRange);
        for mode in linear.into_iter().chain(tiled_modes(tiling, &shape, usage).iter().copied()) {
            best = match (best, Self::new(tiling, shape, mode)) {
                (Ok(best), Ok(larger)) if larger.size() * 2 > best.size() * 3 => Ok(best),
                (Ok(best), Err(_)) => Ok(best),
                (_, larger) => larger,
            };
        }
        best
    }
}

/// The modes to try, from the smallest tile to the largest.
fn tiled_modes(tiling: Tiling, shape: &SurfaceShape, usage: Usage) -> &'static [SwizzleMode] {
    use {SwizzleMode::*, Tiling::*, Usage::*};
    let (is_volume, is_multisampled) = (shape.is_volume, shape.samples > 1);
    // Gfx9's thin tiles cannot hold the levels of a volume whose longest side is its depth.
    let [width, height, depth] = shape.elements(0);
    let is_deep = is_volume && shape.levels > 1 && depth >= width.max(height);
    match (tiling, usage) {
        (Navi48, ShadingRates) => &[Thin4K],
        (Polaris10 | Vega10, ShadingRates) => &[],
        (Polaris10, Color) if is_multisampled => &[MacroThin],
        (Polaris10, Color) if is_volume => &[MicroThin, MicroThick, MacroThick],
        (Polaris10, Color) => &[MicroThin, MacroThin],
        (Polaris10, Compressed) => &[MicroThin],
        (Polaris10, DepthStencil) if is_multisampled => &[MacroDepth2K],
        (Polaris10, DepthStencil) => &[MicroDepth, MacroDepth2K],

        (Vega10, Color) if is_deep => &[Depth4KXor, Depth64KXor],
        (Vega10, Color) if is_volume => &[Display4KXor, Depth4KXor, Display64KXor, Depth64KXor],
        (Vega10, Color) => &[Display4KXor, Display64KXor],
        (Vega10, Compressed) if is_deep => &[Standard4K, Standard64K],
        (Vega10, Compressed) if is_volume => &[Display4K, Standard4K, Display64K, Standard64K],
        (Vega10, Compressed) => &[Display4K, Display64K],
        (Vega10, DepthStencil) => &[Depth4KXor, Depth64KXor],

        (Navi10 | Navi12 | Navi21 | Navi31, _) => match usage {
            Color if is_volume => &[Standard4KXor, Standard64KXor],
            Color => &[Display4KXor, Render64KXor],
            Compressed if is_volume => &[Standard4K, Standard64K],
            Compressed => &[Display4K, Display64K],
            DepthStencil => &[Depth64KXor],
            ShadingRates => &[Render64KXor],
        },

        (Navi48, Color) if is_volume => &[Thin4K, Thick4K, Thick64K],
        (Navi48, Color | Compressed) => &[Thin4K, Thin64K],
        (Navi48, DepthStencil) => &[Thin64K],
    }
}
