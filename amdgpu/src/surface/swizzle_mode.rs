//! The ways in which gfx9 tiles a surface.

use crate::field::hardware_enum;

hardware_enum! {
    /// Named for the micro-tile order and the tile's bytes. The `Xor` modes also spread tiles over
    /// memory channels. The `Resident` modes do so in a way that suits sparse images. Rotated
    /// modes are left out.
    #[derive(Default)]
    pub enum SwizzleMode {
        #[default]
        Linear = 0,
        Standard256 = 1,
        Display256 = 2,
        Depth4K = 4,
        Standard4K = 5,
        Display4K = 6,
        Depth64K = 8,
        Standard64K = 9,
        Display64K = 10,
        Depth64KResident = 16,
        Standard64KResident = 17,
        Display64KResident = 18,
        Depth4KXor = 20,
        Standard4KXor = 21,
        Display4KXor = 22,
        Depth64KXor = 24,
        Standard64KXor = 25,
        Display64KXor = 26,
    }
}

impl SwizzleMode {
    /// Log2 of a tile's bytes. The rows of a linear surface are made of 256-byte tiles.
    pub const fn tile_bytes_log2(self) -> u32 {
        match self {
            Self::Linear | Self::Standard256 | Self::Display256 => 8,
            Self::Depth4K | Self::Standard4K | Self::Display4K => 12,
            Self::Depth4KXor | Self::Standard4KXor | Self::Display4KXor => 12,
            _ => 16,
        }
    }

    /// Whether the depth back end can use the mode.
    pub const fn is_depth(self) -> bool {
        self.bits().is_multiple_of(4) && !matches!(self, Self::Linear)
    }

    /// Whether a 3D surface gets tiles that are several slices deep.
    pub const fn is_thick_in_3d(self) -> bool {
        self.is_depth() || self.bits() % 4 == Self::Standard256.bits()
    }

    /// What a surface's address is a multiple of. In the XOR modes, a descriptor's address bits
    /// below this only permute the inside of each tile.
    pub const fn alignment(self) -> u64 {
        if self.bits() >= Self::Depth64KResident.bits() { 1 << self.tile_bytes_log2() } else { 256 }
    }
}
