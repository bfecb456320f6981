//! Passes, most of them hooks of a rebuild. `pipeline.rs` puts them in order.

pub mod addresses;
pub mod conversions;
pub mod dead_code;
pub mod derivatives;
pub mod division;
pub mod halves;
pub mod hoist;
pub mod idioms;
pub mod indexed;
pub mod interpolation;
pub mod memory;
pub mod overtime;
pub mod resume;
pub mod shared_size;
pub mod sink;
pub mod subgroup;
pub mod trim;
mod variable_lives;
