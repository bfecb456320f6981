//! Where a surface's elements lie in memory.
//!
//! A slice is a grid of tiles, row after row, that holds every level. Tile shapes, the places of
//! levels in the grid and in the mip tail, and so all sizes, are gfx9's. The order inside a tile is
//! our own, and [`Addressing`] describes it.

mod addressing;
mod choice;
mod mip_chain;
mod swizzle_mode;

pub use addressing::{Addressing, Level};
pub use choice::Usage;
pub use mip_chain::Isolated;
pub use swizzle_mode::SwizzleMode;

pub const MAX_LEVELS: usize = 16;
/// The largest surface whose offsets, which have 32 bits, can be used. Of others only the size can.
pub const MAX_BYTES: u64 = 1 << 31;

/// What a layout depends on. Sizes are in elements: texels, or blocks of a compressed format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SurfaceShape {
    pub width: u32,
    pub height: u32,
    /// Layers, or the depth of a volume.
    pub slices: u32,
    pub levels: u32,
    pub samples: u32,
    pub element_bytes: u32,
    pub is_volume: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SurfaceError {
    #[error("a surface's size, level count, sample count or element size is out of range")]
    OutOfRange,
    #[error("a surface of {0} bytes is larger than 2 GiB")]
    TooLarge(u64),
    #[error("a multisampled surface cannot be linear, a volume or mipmapped")]
    Multisampled,
    #[error("a surface of 12-byte elements must be linear")]
    TiledTriples,
    #[error("256-byte tiles hold neither levels, samples nor volumes")]
    SmallTiles,
    #[error("the surface's pitch is {given}, but its shape needs {needed}")]
    Pitch { given: u32, needed: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surface {
    pub shape: SurfaceShape,
    pub mode: SwizzleMode,
    /// Log2 of a tile's width, height and depth in elements.
    pub tile_log2: [u32; 3],
    pub tile_bytes: u32,
    /// The width and height of the grid, in tiles.
    pub grid: [u32; 2],
    pub levels: [Level; MAX_LEVELS],
    /// The first level that shares a tile with all later ones; the level count if none does.
    pub first_tail_level: u32,
    /// Whether the levels after the first make the grid taller, rather than wider.
    grows_down: bool,
}

impl Surface {
    pub fn new(shape: SurfaceShape, mode: SwizzleMode) -> Result<Self, SurfaceError> {
        shape.check(mode)?;
        let tile_log2 = shape.tile_log2(mode);
        let [width, height, _] = tile_log2;
        let mut surface = Self {
            shape,
            mode,
            tile_log2,
            tile_bytes: (shape.element_bytes * shape.samples) << tile_log2.iter().sum::<u32>(),
            grid: [shape.width.div_ceil(1 << width), shape.height.div_ceil(1 << height)],
            levels: [Level::new(0, width, height); MAX_LEVELS],
            first_tail_level: shape.levels,
            grows_down: false,
        };
        match (shape.levels, mode) {
            (1, _) => {}
            (_, SwizzleMode::Linear) => surface.stack_linear_levels(),
            _ => surface.place_tiled_levels(),
        }
        Ok(surface)
    }

    /// The layout as the chip finds it from a descriptor or registers, which also give the
    /// [effective pitch](Self::effective_pitch). A surface of one level may have longer rows than
    /// it needs.
    pub fn with_pitch(
        shape: SurfaceShape,
        mode: SwizzleMode,
        pitch: u32,
    ) -> Result<Self, SurfaceError> {
        let mut surface = Self::new(shape, mode)?;
        let needed = surface.effective_pitch();
        if shape.levels == 1 && pitch > needed && pitch.trailing_zeros() >= surface.tile_log2[0] {
            surface.grid[0] = pitch >> surface.tile_log2[0];
        } else if pitch != needed {
            return Err(SurfaceError::Pitch { given: pitch, needed });
        }
        match surface.size() {
            ..=MAX_BYTES => Ok(surface),
            size => Err(SurfaceError::TooLarge(size)),
        }
    }

    /// What the `PITCH` and `EPITCH` fields count: the grid's extent in elements, in the direction
    /// in which the levels enlarge it.
    pub fn effective_pitch(&self) -> u32 {
        let axis = usize::from(self.grows_down);
        self.grid[axis] << self.tile_log2[axis]
    }

    /// The bytes in a row of tiles; for a linear surface, in a row.
    pub fn row_bytes(&self) -> u64 {
        u64::from(self.grid[0]) * u64::from(self.tile_bytes)
    }

    /// The bytes in a grid of tiles: one slice, or as many as a thick tile holds.
    pub fn slab_bytes(&self) -> u64 {
        self.row_bytes() * u64::from(self.grid[1])
    }

    pub fn size(&self) -> u64 {
        self.slab_bytes() * u64::from(self.shape.slices.div_ceil(1 << self.tile_log2[2]))
    }

    /// The alignment that keeps every tile aligned to its size.
    pub fn alignment(&self) -> u64 {
        1 << self.mode.tile_bytes_log2()
    }

    pub fn addressing(&self) -> Addressing {
        Addressing {
            element_bytes: self.shape.element_bytes,
            tile_log2: self.tile_log2,
            tile_bytes: self.tile_bytes,
            row_bytes: self.row_bytes() as u32,
            slab_bytes: self.slab_bytes() as u32,
        }
    }

    /// The offset in bytes of one sample of the element at (x, y, slice).
    pub fn offset(&self, level: u32, position: [u32; 3], sample: u32) -> u64 {
        self.addressing().offset(self.levels[level as usize], position, sample).into()
    }
}

impl SurfaceShape {
    const MAX_EDGE: u32 = 1 << 16;

    fn check(&self, mode: SwizzleMode) -> Result<(), SurfaceError> {
        let edges = [self.width, self.height, self.slices];
        if edges.iter().any(|edge| !(1..=Self::MAX_EDGE).contains(edge))
            || !(1..=MAX_LEVELS as u32).contains(&self.levels)
            || !matches!(self.samples, 1 | 2 | 4 | 8)
            || !matches!(self.element_bytes, 1 | 2 | 4 | 8 | 12 | 16)
        {
            return Err(SurfaceError::OutOfRange);
        }
        let linear = mode == SwizzleMode::Linear;
        if self.samples > 1 && (linear || self.is_volume || self.levels > 1) {
            return Err(SurfaceError::Multisampled);
        }
        if self.element_bytes == 12 && !linear {
            return Err(SurfaceError::TiledTriples);
        }
        let simple = self.levels == 1 && self.samples == 1 && !self.is_volume;
        if !linear && mode.tile_bytes_log2() == 8 && !simple {
            return Err(SurfaceError::SmallTiles);
        }
        Ok(())
    }

    fn is_thick(&self, mode: SwizzleMode) -> bool {
        self.is_volume && mode.is_thick_in_3d()
    }

    /// Tiles are as near to squares or cubes as their element count allows.
    fn tile_log2(&self, mode: SwizzleMode) -> [u32; 3] {
        let elements = mode.tile_bytes_log2() - self.element_bytes.trailing_zeros();
        if mode == SwizzleMode::Linear {
            [elements, 0, 0]
        } else if self.is_thick(mode) {
            // A 1 KiB brick, of which 4 KiB stack two by two and 64 KiB four by four by four.
            let brick = 10 - self.element_bytes.ilog2();
            let [x, y, z] = [brick.div_ceil(3), (brick + 1) / 3, brick / 3];
            if mode.tile_bytes_log2() == 12 { [x, y + 1, z + 1] } else { [x + 2, y + 2, z + 2] }
        } else {
            let samples = self.samples.ilog2();
            [elements.div_ceil(2) - samples.div_ceil(2), elements / 2 - samples / 2, 0]
        }
    }
}

#[cfg(test)]
mod tests;
