//! Internal to Vermilion: `nir` to AMD GPU machine code. Knows neither SPIR-V nor Vulkan.
//!
//! `pipeline.rs` lists the passes, and `docs/internals/back-end.md` gives ACO's words for ours.

mod allocate;
mod branches;
mod dead_code;
mod dual_issue;
mod emit;
mod flow;
mod interface;
mod ir;
mod liveness;
mod lower;
mod occupancy;
mod pipeline;
mod pressure;
mod prologue;
mod schedule;
mod select;
mod spill;
mod sync;
#[cfg(test)]
mod tests;
mod tuples;

pub use interface::*;
pub use ir::{ParseError, reprint};
pub use occupancy::{Ceiling, Claim, Limits, Step};
pub use pipeline::compile;
