//! What mesh and task shaders share with fixed function.

/// The most LDS that a mesh workgroup can address.
pub const LDS_BYTES: u32 = 32 << 10;

/// Mesh workgroups that run at once have different ordered ids, below this.
pub const ORDERED_IDS: u32 = 2048;

/// The second word of an exported primitive.
pub mod routing {
    use crate::Target;
    use crate::registers::Bits;

    pub const VIEWPORT: Bits = Bits::new(20, 23);
    pub const SHADING_RATE: Bits = Bits::new(28, 31);

    pub fn layer(target: &Target) -> Bits {
        if target.launches_mesh_grids { Bits::new(0, 12) } else { Bits::new(17, 19) }
    }
}

/// The buffer by which the two command processors hand tasks over. Offsets are in bytes.
pub mod control {
    /// Three counts of 64 bits, which start at the number of entries.
    pub const WRITTEN: u64 = 0;
    pub const READ: u64 = 8;
    pub const RELEASED: u64 = 16;
    /// A power of two.
    pub const ENTRIES: u64 = 24;
    pub const DRAW_RING: u64 = 28;
    /// Of it, and of the draw ring.
    pub const ALIGNMENT: u64 = 256;
}

/// A task workgroup's entry in the draw ring: three counts of mesh workgroups, and then a word whose
/// low bit says that they are there. That is 1 on odd laps of the ring.
pub const DRAW_ENTRY_BYTES: u32 = 16;
pub const READY_OFFSET: u32 = 12;
