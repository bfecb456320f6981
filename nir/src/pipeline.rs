//! The passes, in order.

use crate::{Invalid, Rebuilder, Shader, rebuild, validate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// If not, only what the back end needs is done.
    pub optimize: bool,
    /// Validate the shader after every pass.
    pub validate: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, validate: false }
    }
}

impl Options {
    fn check(self, pass: &'static str, shader: Shader) -> Result<Shader, Invalid> {
        log::trace!("after {pass}:\n{shader}");
        if self.validate {
            validate(&shader).map_err(|error| Invalid { pass, ..error })?;
        }
        Ok(shader)
    }
}

/// Takes a shader from the front end to SSA form, without variables, nops or dead code.
pub fn optimize(shader: Shader, options: Options) -> Result<Shader, Invalid> {
    let shader = options.check("the front end", shader)?;
    let shader = options.check("ssa", rebuild(&shader, |_, _| None))?;
    let mut rebuilder = Rebuilder::new(&shader);
    rebuilder.unroll_loops();
    rebuilder.flatten_ifs();
    rebuilder.run(|_, _| None);
    let shader = options.check("reshape", rebuilder.finish())?;
    options.check("ssa", rebuild(&shader, |_, _| None))
}

/// Readies a shader for the back end, once its inputs, outputs and descriptors are lowered.
pub fn finalize(shader: Shader, options: Options) -> Result<Shader, Invalid> {
    let shader = options.check("lowering", shader)?;
    options.check("ssa", rebuild(&shader, |_, _| None))
}
