//! Random programs that are valid and well defined, so that all correct ways to run one agree.
//!
//! A seed gives a [`Program`], a tree that [`shrink`] can cut down. [`emit`] writes it as SPIR-V,
//! and a [`Judge`] runs that in the interpreter and on a driver.

mod emit;
mod generate;
mod judge;
mod points;
mod positions;
mod program;
mod run;
mod shrink;

pub use emit::emit;
pub use judge::{Disagreement, Judge, Party, SWITCHES};
pub use positions::{PUSH_FLOATS, sharing_a_position};
pub use program::{Case, Pipeline, Program};
pub use shrink::shrink;
