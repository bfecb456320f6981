//! What the chip leaves to the compiler to keep in order: caches, counters and wait states.

pub mod clauses;
mod dataflow;
pub mod hazards;
pub mod memory;
#[cfg(test)]
mod tests;
pub mod waits;
