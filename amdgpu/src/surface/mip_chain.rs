//! Places the levels of a surface in its grid of tiles.
//!
//! Level 0 takes the corner. Level 1 lies against its longer side, and the rest follow level 1
//! along that side, except that level 3 steps outwards once more. Each level has half as many
//! tiles each way as the one before, rounded up. From the first level that fits in half a tile,
//! all share one tile, the mip tail, at fixed offsets.

use super::{Level, Surface, SurfaceError, SurfaceShape};

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// A surface of its own that lies over part of another.
#[derive(Clone, Debug)]
pub struct Isolated {
    pub surface: Surface,
    /// From the start of the other surface.
    pub offset: u64,
    /// Its level and slice that are the wanted ones.
    pub level: u32,
    pub slice: u32,
}

impl Surface {
    /// Describes one slice of one level, with a size of exactly `size` elements.
    ///
    /// The chip finds a level's size by halving and rounding down. A compressed level's size in
    /// blocks rounds up, so a view of blocks as texels would lose its last row or column. The
    /// result is right only in a mode without XOR, where a tile's contents do not depend on its place.
    pub fn isolate(
        &self,
        level: u32,
        slice: u32,
        size: [u32; 2],
    ) -> Result<Isolated, SurfaceError> {
        let (slab, slice) = (slice >> self.tile_log2[Z], slice % (1 << self.tile_log2[Z]));
        let start =
            u64::from(self.levels[level as usize].offset()) + u64::from(slab) * self.slab_bytes();
        let shape = |[width, height, slices]: [u32; 3], levels| SurfaceShape {
            width,
            height,
            slices,
            levels,
            ..self.shape
        };
        let Some(index) = level.checked_sub(self.first_tail_level) else {
            let shape = shape([size[X], size[Y], slice + 1], 1);
            let surface = Self::with_pitch(shape, self.mode, self.grid[X] << self.tile_log2[X])?;
            return Ok(Isolated { surface, offset: start, level: 0, slice });
        };
        // A surface of several levels that is small enough is nothing but a tail.
        let tail_log2 = self.tail_log2();
        let size = [size[X], size[Y], slice + 1];
        let extent = [X, Y, Z].map(|axis| (size[axis] << index).min(1 << tail_log2[axis]));
        let surface = Self::new(shape(extent, (index + 1).max(2)), self.mode)?;
        let offset = start - u64::from(tail_offset(self.tile_bytes, index));
        Ok(Isolated { surface, offset, level: index, slice })
    }

    /// Log2 of the size of the largest level that the tail takes: half a tile.
    fn tail_log2(&self) -> [u32; 3] {
        let mut log2 = self.tile_log2;
        log2[if self.shape.is_thick(self.mode) && self.mode.tile_bytes_log2() == 12 {
            Y
        } else {
            X
        }] -= 1;
        log2
    }

    /// Linear levels lie one under another, all with the pitch of the first.
    pub(super) fn stack_linear_levels(&mut self) {
        let mut rows = 0;
        for level in 0..self.shape.levels {
            let offset = u64::from(rows) * self.row_bytes();
            self.levels[level as usize] = Level::new(offset, self.tile_log2[X], 0);
            rows += self.shape.height.div_ceil(1 << level);
        }
        self.grid[Y] = rows;
        self.grows_down = true;
    }

    pub(super) fn place_tiled_levels(&mut self) {
        let thick = self.shape.is_thick(self.mode);
        let extent =
            [self.shape.width, self.shape.height, if thick { self.shape.slices } else { 1 }];
        let first: [u32; 3] =
            std::array::from_fn(|axis| extent[axis].div_ceil(1 << self.tile_log2[axis]));
        let tiles = |level: u32| first.map(|count| count.div_ceil(1 << level));

        let tail_log2 = self.tail_log2();
        let fits_in_tail = |level: u32| {
            (X..=Z).all(|axis| {
                let edge = match level {
                    0 => extent[axis],
                    _ => (tiles(level - 1)[axis] << self.tile_log2[axis]) / 2,
                };
                edge <= 1 << tail_log2[axis]
            })
        };
        let tail = (0..self.shape.levels).find(|&level| fits_in_tail(level));
        self.first_tail_level = tail.unwrap_or(self.shape.levels);
        let last_placed = tail.unwrap_or(self.shape.levels - 1);

        let longest = if first[Z] > first[X].max(first[Y]) {
            Z
        } else if first[Y] > first[X] {
            Y
        } else {
            X
        };
        let outwards = if longest == Y { X } else { Y };
        self.grows_down = outwards == Y;
        if last_placed > 0 {
            // Levels 2 and 3 need a tile each, however thin level 1 is.
            self.grid[outwards] += tiles(1)[outwards].max(if last_placed > 2 { 2 } else { 1 });
        }

        let strides = [u64::from(self.tile_bytes), self.row_bytes(), self.slab_bytes()];
        let mut offset = 0;
        for level in 0..self.shape.levels {
            if (1..=last_placed).contains(&level) {
                let axis = if matches!(level, 1 | 3) { outwards } else { longest };
                offset += u64::from(tiles(level - 1)[axis]) * strides[axis];
            }
            self.levels[level as usize] = match level.checked_sub(self.first_tail_level) {
                None => Level::new(offset, self.tile_log2[X], self.tile_log2[Y]),
                Some(index) => Level::new(
                    offset + u64::from(tail_offset(self.tile_bytes, index)),
                    tail_log2[X].saturating_sub(index),
                    tail_log2[Y].saturating_sub(index),
                ),
            };
        }
    }
}

/// The levels of a tail take the upper half of what is left of the tile, down to the one at 2 KiB.
/// The next takes 512 bytes, and the rest 256 each.
fn tail_offset(tile_bytes: u32, index: u32) -> u32 {
    const SMALL_LEVELS_END: u32 = 2048;
    let halving_levels = (tile_bytes / SMALL_LEVELS_END).ilog2();
    match index.checked_sub(halving_levels) {
        None => tile_bytes >> (index + 1),
        Some(small) => (SMALL_LEVELS_END - 512).saturating_sub(256 * small),
    }
}
