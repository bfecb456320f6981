//! Spilling: SGPRs to the lanes of VGPRs, and VGPRs to scratch memory.
//!
//! One forward walk finds each point that needs too many registers, and evicts the temporary live
//! there that is read least for the stretch that it occupies. An evicted temporary is written to
//! its slot where it is defined and read back where it is used, so the slot is good on every path
//! and no edge needs repair. A constant has no slot: it is made again. A second walk adds that
//! code, and lets a value that was read back stay for its next use in the block if there is room.
//!
//! Before SGPRs are given slots, the same is tried on descriptors and uniforms alone, which are
//! loaded again. That keeps their addresses live for longer, so liveness must be computed between.

mod recipes;
mod rewrite;
mod slots;
mod victims;

use self::victims::Profile;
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
    evict(program, liveness, &Profile::of(program, liveness, bank, recipes::moves(program)), limit)
}

/// Lowers the demand for SGPRs toward `limit` by loading what they hold again.
pub fn repeat_scalar_loads(program: &mut Program, liveness: &Liveness, limit: i32) {
    let mut profile = Profile::of(program, liveness, Bank::Scalar, recipes::scalar_loads(program));
    profile.has_slots = false;
    evict(program, liveness, &profile, limit);
    crate::dead_code::remove(program);
}

fn evict(program: &mut Program, liveness: &Liveness, profile: &Profile, limit: i32) -> Spilled {
    let evicted = victims::choose(program, liveness, profile, limit);
    let mut slots = slots::Slots::assign(program, profile, &evicted);
    rewrite::run(program, liveness, profile, &evicted, &mut slots, limit);
    slots.totals()
}
