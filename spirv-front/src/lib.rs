//! Internal to Vermilion: SPIR-V to nir, and reflection.
//!
//! A [`Module`] indexes the words once. [`Module::translate`] then reads in place what one entry
//! point uses, inlining each call and splitting each composite into scalars.

mod binary;
mod call_graph;
mod capabilities;
mod decorations;
mod defaults;
mod error;
mod index;
pub mod limits;
mod module;
mod reflection;
mod source_text;
mod structure;
mod translate;

pub use error::{Error, ErrorKind, Result};
pub use module::{EntryPoint, Module};
pub use reflection::*;
pub use source_text::SourceText;

/// What the pipeline decides about a translation.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Specialization ids and their bits. Any value but 0 is a true boolean.
    pub specialization: &'a [(u32, u64)],
    pub subgroup_size: u32,
    /// Buffer accesses may be out of range, so their offsets may wrap and their checks are exact.
    pub robust_buffers: bool,
    /// The chip has a 32-bit multiply-add that rounds twice, so nothing is gained by fusing.
    pub has_unfused_multiply_add: bool,
    /// How the chip [spreads](nir::Spread) cooperative matrices.
    pub repeats_matrix_factors: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            specialization: &[],
            subgroup_size: 64,
            robust_buffers: false,
            has_unfused_multiply_add: false,
            repeats_matrix_factors: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Translation {
    pub shader: nir::Shader,
    pub reflection: Reflection,
}
