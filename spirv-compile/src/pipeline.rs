//! The passes, in order.

use crate::error::Result;
use crate::{Error, ErrorKind, Options, Shader, Source};

/// Compiles one entry point.
pub fn compile(source: &Source, _options: &Options) -> Result<Shader> {
    spirv_front::Module::from_bytes(source.spirv)?;
    Err(Error::new(ErrorKind::Unsupported, "lowering is not written yet"))
}

/// Compiles a vertex and a fragment shader that will only run together. Either way they give
/// equal `Invariant` outputs. Without a fragment shader, the second result does nothing.
pub fn compile_pair(
    vertex: &Source,
    fragment: Option<&Source>,
    options: &Options,
) -> Result<[Shader; 2]> {
    Ok([compile(vertex, options)?, compile(fragment.unwrap_or(vertex), options)?])
}
