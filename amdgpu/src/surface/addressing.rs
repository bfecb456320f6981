//! The offset of an element, as a sum with one term for each coordinate.
//!
//! Inside a tile, elements form squares of 8 by 8 in Morton order, so that a quad and a block of 64
//! pixels are each consecutive. The squares follow row by row, and then plane by plane for samples
//! and for the slices of a thick tile. The arithmetic has no branches and never overflows noisily,
//! so that it vectorises over lanes whatever they hold.

/// Where a level starts, and the shape of its part of a tile, in one word for quick look-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Level(u32);

impl Level {
    /// Log2 of the edge of the largest Morton square.
    pub const MAX_SQUARE_LOG2: u32 = 3;

    /// `offset` is a multiple of 256.
    pub(super) fn new(offset: u64, width_log2: u32, height_log2: u32) -> Self {
        Self(offset as u32 | width_log2 << 4 | height_log2)
    }

    #[inline(always)]
    pub fn offset(self) -> u32 {
        self.0 & !0xff
    }

    #[inline(always)]
    fn width_log2(self) -> u32 {
        self.0 >> 4 & 0xf
    }

    #[inline(always)]
    fn height_log2(self) -> u32 {
        self.0 & 0xf
    }

    /// Log2 of the edge of the aligned squares whose elements are consecutive.
    #[inline(always)]
    pub fn square_log2(self) -> u32 {
        self.width_log2().min(self.height_log2()).min(Self::MAX_SQUARE_LOG2)
    }
}

/// A surface's strides, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing {
    pub element_bytes: u32,
    pub(super) tile_log2: [u32; 3],
    pub(super) tile_bytes: u32,
    pub(super) row_bytes: u32,
    pub(super) slab_bytes: u32,
}

impl Addressing {
    /// The term of the x coordinate.
    #[inline(always)]
    pub fn column(self, level: Level, x: u32) -> u32 {
        let (tile, x) = split(x, self.tile_log2[0]);
        let (square, x) = split(x, level.square_log2());
        self.term(tile, self.tile_bytes, square << (2 * level.square_log2()) | spread(x))
    }

    /// The term of the y coordinate, with the level's own offset.
    #[inline(always)]
    pub fn row(self, level: Level, y: u32) -> u32 {
        let (tile, y) = split(y, self.tile_log2[1]);
        let (square, y) = split(y, level.square_log2());
        let elements = square << (level.width_log2() + level.square_log2()) | spread(y) << 1;
        self.term(tile, self.row_bytes, elements).wrapping_add(level.offset())
    }

    /// The term of the slice and the sample.
    #[inline(always)]
    pub fn plane(self, level: Level, slice: u32, sample: u32) -> u32 {
        let (slab, plane) = split(slice, self.tile_log2[2]);
        self.term(
            slab,
            self.slab_bytes,
            (plane | sample) << (level.width_log2() + level.height_log2()),
        )
    }

    #[inline(always)]
    pub fn offset(self, level: Level, [x, y, slice]: [u32; 3], sample: u32) -> u32 {
        self.column(level, x)
            .wrapping_add(self.row(level, y))
            .wrapping_add(self.plane(level, slice, sample))
    }

    #[inline(always)]
    fn term(self, tiles: u32, stride: u32, elements: u32) -> u32 {
        tiles.wrapping_mul(stride).wrapping_add(elements.wrapping_mul(self.element_bytes))
    }
}

/// The bits from `at` up, and those below.
#[inline(always)]
fn split(value: u32, at: u32) -> (u32, u32) {
    (value.wrapping_shr(at), value & !u32::MAX.wrapping_shl(at))
}

/// Moves three bits to the even places.
#[inline(always)]
fn spread(bits: u32) -> u32 {
    bits & 1 | (bits & 2) << 1 | (bits & 4) << 2
}
