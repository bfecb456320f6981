//! Spilling: SGPRs to the lanes of VGPRs, and VGPRs to scratch memory.
//!
//! One forward walk finds each point that needs too many registers, and evicts the temporary live
//! there that is read least for the stretch that it occupies. An evicted temporary is written to its
//! slot where it is defined and read back where it is used, so the slot is good on every path and no
//! edge needs repair. A constant has no slot: it is made again. A second walk adds that code, and
//! lets a value that was read back stay for its next use in the block if there is room.

mod rewrite;
mod slots;
mod victims;

use crate::ir::{Bank, Program};
use crate::liveness::Liveness;

#[derive(Clone, Copy, Default)]
pub struct Spilled {
    /// The dwords of all evicted temporaries.
    pub registers: u32,
    /// The dwords that their slots take.
    pub slot_dwords: u32,
}

/// Brings one bank's demand within `limit`, or as near as single instructions allow.
pub fn run(program: &mut Program, liveness: &Liveness, bank: Bank, limit: i32) -> Spilled {
    let profile = victims::Profile::of(program, liveness, bank);
    let evicted = victims::choose(program, liveness, &profile, limit);
    let mut slots = slots::Slots::assign(program, &profile, &evicted);
    rewrite::run(program, liveness, &profile, &evicted, &mut slots, limit);
    slots.totals()
}
