//! Damaged modules, and what the compiler must do with them. The `spirv` fuzz target shares this
//! folder, which therefore uses nothing else of this crate.

mod mutate;
mod trial;

pub use mutate::mutate;
pub use trial::{Outcome, try_module};
