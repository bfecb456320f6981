//! The ways in which gfx9 tiles a surface.

use crate::field::hardware_enum;

hardware_enum! {
    /// Named for the micro-tile order and the tile's bytes. The `Xor` modes also spread tiles over
    /// memory channels. Rotated and partially resident modes are left out.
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
        Depth4KXor = 20,
        Standard4KXor = 21,
        Display4KXor = 22,
        Depth64KXor = 24,
        Standard64KXor = 25,
        Display64KXor = 26,
    }
}
