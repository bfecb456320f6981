//! Strict mode: traps for what the chip would silently get wrong.
//!
//! Each instruction gets a step before it that checks it against what the wave has done so far. The
//! rules follow the path and the lanes that really ran, and share no code with the compiler.

mod addresses;
pub mod exports;
pub mod hazards;
pub mod limits;
pub mod operands;
pub mod rdna;
pub mod ring;
mod stream;
pub mod usage;
pub mod waits;

use amdgpu::Target;

use crate::lanes::vectorized;

pub use addresses::{check_alignment, check_scratch_carry, check_scratch_sum};
pub use stream::{Clause, check_prefetch};

/// What a wave has done so far.
#[derive(Default)]
pub struct Checker {
    pub waits: waits::Outstanding,
    pub hazards: hazards::History,
    pub rdna: rdna::History,
    pub limits: limits::SgprUse,
    pub exports: exports::Progress,
    pub ring: ring::Stores,
}

impl Checker {
    pub fn reset(&mut self, target: &Target) {
        if rdna::History::is_needed(target) {
            self.rdna.reset();
        }
        self.waits.reset();
        self.hazards.reset();
        self.limits = limits::SgprUse::default();
        self.exports = exports::Progress::default();
        self.ring = ring::Stores::default();
    }
}

/// Values that are unlikely to be right by chance: huge as integers, addresses and floats.
pub fn fill_with_garbage(dwords: &mut [u32]) {
    vectorized(
        #[inline(always)]
        || {
            for (index, dword) in dwords.iter_mut().enumerate() {
                *dword = (index as u32 + 1).wrapping_mul(0x9e37_79b1) | 0x6000_0001;
            }
        },
    );
}
