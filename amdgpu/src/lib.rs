//! Internal to Vermilion: facts about AMD GPUs, as tables. Knows no IR.

pub mod isa;
mod target;

pub use target::{Generation, Target};
