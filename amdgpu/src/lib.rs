//! Internal to Vermilion: facts about AMD GPUs, as tables. Knows no IR.

pub mod bvh;
pub mod descriptor;
mod facts;
mod field;
pub mod format;
pub mod isa;
pub mod mesh;
pub mod pm4;
pub mod product;
pub mod registers;
pub mod samples;
pub mod surface;
mod target;
pub mod timing;

pub use facts::{Facts, Offsets};
pub use target::{Generation, Target};
