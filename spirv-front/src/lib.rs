//! Internal to Vermilion: SPIR-V to nir, and reflection.

mod error;
mod reflection;

use std::borrow::Cow;

pub use error::{Error, ErrorKind, Result};
pub use reflection::*;

/// What the pipeline decides about a translation.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Specialization ids and their bits. Any value but 0 is a true boolean.
    pub specialization: &'a [(u32, u64)],
    pub subgroup_size: u32,
    /// Buffer accesses may be out of range, so their offsets may wrap and their checks are exact.
    pub robust_buffers: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { specialization: &[], subgroup_size: 64, robust_buffers: false }
    }
}

#[derive(Clone, Debug)]
pub struct Translation {
    pub shader: nir::Shader,
    pub reflection: Reflection,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub model: spirv::ExecutionModel,
}

impl EntryPoint {
    /// `None` for a stage that is not supported. Translating it gives an error that names it.
    pub fn stage(&self) -> Option<nir::Stage> {
        None
    }
}

pub struct Module<'a> {
    words: Cow<'a, [u32]>,
    entry_points: Vec<EntryPoint>,
}

impl<'a> Module<'a> {
    pub fn from_bytes(_bytes: &'a [u8]) -> Result<Self> {
        Self::from_words(&[])
    }

    pub fn from_words(words: &'a [u32]) -> Result<Self> {
        Ok(Self { words: words.into(), entry_points: Vec::new() })
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.entry_points
    }

    pub fn translate(&self, _entry: &EntryPoint, _options: &Options) -> Result<Translation> {
        Err(Error::new(ErrorKind::Unsupported, format_args!("translation is not written yet")))
    }
}
