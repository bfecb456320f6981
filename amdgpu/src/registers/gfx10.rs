//! What gfx10 adds to the registers and packets of compute work.

use super::{COMPUTE_DISPATCH_INITIATOR, COMPUTE_PGM_RSRC1, Field, Register};

/// The dispatch runs in wave32.
pub const CS_W32_EN: Field = COMPUTE_DISPATCH_INITIATOR.field("CS_W32_EN", 15, 15);
/// A workgroup spreads over both compute units of a workgroup processor.
pub const WGP_MODE: Field = COMPUTE_PGM_RSRC1.field("WGP_MODE", 29, 29);
/// Samples and other loads return in one order. Without it each kind keeps only its own.
pub const MEM_ORDERED: Field = COMPUTE_PGM_RSRC1.field("MEM_ORDERED", 30, 30);

pub const COMPUTE_PGM_RSRC3: Register = Register::at(0xb8a0);
/// In wave64, the VGPRs after the wave's own that its two halves share, in eights.
pub const SHARED_VGPR_CNT: Field = COMPUTE_PGM_RSRC3.field("SHARED_VGPR_CNT", 0, 3);

/// The cache actions of [`Packet::AcquireCaches`](crate::pm4::Packet::AcquireCaches): `GCR_CNTL`.
pub mod acquire {
    /// Instructions.
    pub const GLI_INV: u32 = 1 << 0;
    /// Scalar data.
    pub const GLK_INV: u32 = 1 << 7;
    /// The compute units' vector caches.
    pub const GLV_INV: u32 = 1 << 8;
    /// The cache between those three and L2.
    pub const GL1_INV: u32 = 1 << 9;
    pub const GL2_INV: u32 = 1 << 14;
    pub const GL2_WB: u32 = 1 << 15;
}

/// The cache actions of [`Packet::ReleaseMem`](crate::pm4::Packet::ReleaseMem).
pub mod release {
    pub const GLV_INV: u32 = 1 << 14;
    pub const GL1_INV: u32 = 1 << 15;
    pub const GL2_INV: u32 = 1 << 20;
    pub const GL2_WB: u32 = 1 << 21;
}
