//! The passes, in order. Each is linear, and runs a fixed number of times at most.

use crate::passes::addresses::Addresses;
use crate::passes::memory::Merger;
use crate::passes::trim::UsedComponents;
use crate::passes::{conversions, dead_code, division, indexed, sink, subgroup};
use crate::{Divergence, Invalid, Op, Rebuilder, Shader, rebuild, validate};

/// How often control flow is reshaped. One round's unrolling frees variables for the next one's
/// SSA, whose values may give the third its trip counts.
const MAX_RESHAPES: usize = 3;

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

/// Takes a shader from the front end to SSA form, without variables, nops or dead code.
pub fn optimize(shader: Shader, options: Options) -> Result<Shader, Invalid> {
    let mut shader = options.check("the front end", shader)?;
    shader = options.check("ssa", build_ssa(&shader, options))?;
    for _ in 0..MAX_RESHAPES {
        if !options.optimize
            || !shader.body.iter().any(|&it| matches!(shader[it].op, Op::If | Op::Loop))
        {
            break;
        }
        let (reshaped, unrolled) = reshape(&shader);
        shader = options.check("reshape", reshaped)?;
        if !unrolled {
            break;
        }
    }
    if !shader.variables.is_empty() {
        shader = options.check("indexed variables", indexed::run(&shader))?;
        shader = options.check("ssa", build_ssa(&shader, options))?;
    }
    options.check("dead code", dead_code::run(shader))
}

/// Readies a shader for the back end, once its inputs, outputs and descriptors are lowered.
pub fn finalize(shader: Shader, options: Options) -> Result<Shader, Invalid> {
    let mut shader = options.check("lowering", shader)?;
    if !shader.variables.is_empty() {
        shader = options.check("ssa", build_ssa(&shader, options))?;
    }
    let legal =
        if options.optimize { legalize_and_merge(&shader) } else { rebuild(&shader, legalize) };
    shader = options.check("legalize", legal)?;
    shader = options.check("dead code", dead_code::run(shader))?;
    if options.optimize { options.check("sink", sink::run(shader)) } else { Ok(shader) }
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

fn build_ssa(shader: &Shader, options: Options) -> Shader {
    let mut addresses = Addresses::default();
    rebuild(shader, |r, old| if options.optimize { addresses.fold(r, old) } else { None })
}

/// Unrolls loops and flattens ifs, and tells whether it did the former.
fn reshape(shader: &Shader) -> (Shader, bool) {
    let mut addresses = Addresses::default();
    let mut rebuilder = Rebuilder::new(shader);
    rebuilder.unroll_loops();
    rebuilder.flatten_ifs();
    rebuilder.run(|r, old| addresses.fold(r, old));
    let unrolled = rebuilder.has_unrolled();
    (rebuilder.finish(), unrolled)
}

fn legalize(r: &mut Rebuilder<'_>, old: crate::Value) -> Option<crate::Value> {
    division::lower(r, old).or_else(|| conversions::lower(r, old))
}

fn legalize_and_merge(shader: &Shader) -> Shader {
    let mut rebuilder = Rebuilder::new(shader);
    let divergence = Divergence::analyze(shader);
    let used = UsedComponents::analyze(&rebuilder);
    let mut merger = Merger::plan(&rebuilder, &used, &divergence);
    rebuilder.run(|r, old| {
        legalize(r, old)
            .or_else(|| merger.rewrite(r, old))
            .or_else(|| used.trim(r, old))
            .or_else(|| subgroup::simplify(r, old, &divergence))
    });
    rebuilder.finish()
}
