//! Internal to Vermilion: `nir` to AMD GPU machine code. Knows neither SPIR-V nor Vulkan.

mod dead_code;
mod interface;
mod ir;
mod select;

pub use interface::*;
