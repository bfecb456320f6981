//! The passes, in order. Each is linear, and runs a fixed number of times at most.

use crate::analysis::{Liveness, Structure, ValueUsage};
use crate::passes::addresses::Addresses;
use crate::passes::memory::Merger;
use crate::passes::{
    conversions, dead_code, derivatives, division, halves, hoist, idioms, indexed, interpolation,
    overtime, resume, shared_size, sink, subgroup, trim,
};
use crate::rebuild::flatten;
use crate::rebuild::unroll::{longest_unrolled, may_unroll};
use crate::{
    Data, Divergence, Invalid, MAX_INSTRUCTIONS, Op, Rebuilder, Shader, Space, Stage, Stopwatch,
    Value, rebuild, validate,
};

/// How often control flow is reshaped. One round's unrolling frees variables for the next one's
/// SSA, whose values may give the third its trip counts.
const MAX_RESHAPES: usize = 3;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("more than {MAX_INSTRUCTIONS} instructions after {pass}")]
    TooLarge { pass: &'static str },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// If not, only what the back end needs is done.
    pub optimize: bool,
    /// Validate the shader after every pass.
    pub validate: bool,
    /// The chip computes two 16-bit values at once, and stores such texels.
    pub packs_halves: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, validate: false, packs_halves: false }
    }
}

/// Takes a shader from the front end to SSA form, without variables, nops or dead code.
pub fn optimize(mut shader: Shader, options: Options) -> Result<Shader, Error> {
    options.check("the front end", &shader)?;
    if is_plain(&shader) {
        shader.variables.clear();
        return Pass::DEAD_CODE.run(shader, options);
    }
    refine(Pass::SSA.run(shader, options)?, options)
}

/// The rest of [`optimize`], for a shader that has just been rebuilt.
pub fn refine(mut shader: Shader, options: Options) -> Result<Shader, Error> {
    let longest = longest_unrolled(&shader);
    for _ in 0..MAX_RESHAPES {
        if !options.optimize || !shader.has_control_flow() {
            break;
        }
        let loops = count(&shader, Op::Continue);
        shader = options.step(Pass::RESHAPE.name, move || reshape(shader, longest))?;
        if loops == 0 || shader.is_pruned || count(&shader, Op::Continue) == loops {
            break;
        }
    }
    if !shader.variables.is_empty() {
        shader = Pass::INDEXED.run(shader, options)?;
        shader = Pass::SSA.run(shader, options)?;
    }
    Pass::DEAD_CODE.run(shader, options)
}

/// For an optimised shader of any stage but the fragment's: turns its calls and terminations into plain
/// control flow. One that is called then ends in `yield`, and has its frame's size as scratch bytes.
pub fn remove_calls(shader: Shader, options: Options) -> Result<Shader, Error> {
    if !shader.info.stage.is_called() && count(&shader, Op::Terminate) == 0 {
        return Ok(shader);
    }
    Pass::SSA.run(Pass::RESUME.run(shader, options)?, options)
}

/// Readies a shader for the back end, once its inputs, outputs and descriptors are lowered.
pub fn finalize(mut shader: Shader, options: Options) -> Result<Shader, Error> {
    options.check("lowering", &shader)?;
    if !shader.variables.is_empty() {
        shader = Pass::SSA.run(shader, options)?;
    }
    shader = Pass::LEGALIZE.run(shader, options)?;
    shader = Pass::DEAD_CODE.run(shader, options)?;
    if shader.info.stage == Stage::Fragment {
        shader = Pass::DERIVATIVES.run(shader, options)?;
    }
    if options.optimize {
        if options.packs_halves {
            shader = Pass::HALVES.run(shader, options)?;
        }
        if shader.info.shared_bytes > 0 {
            shader = Pass::SHARED_SIZE.run(shader, options)?;
        }
        if shader.has_control_flow() {
            shader = Pass::HOIST.run(shader, options)?;
        }
        shader = Pass::SINK.run(shader, options)?;
    }
    if shader.info.demotes_kills {
        shader = Pass::OVERTIME.run(shader, options)?;
    }
    Ok(shader)
}

/// A step of [`optimize`] or [`finalize`].
pub struct Pass {
    pub name: &'static str,
    apply: fn(Shader, Options) -> Shader,
}

impl Pass {
    const SSA: Self = Self { name: "ssa", apply: build_ssa };
    const RESHAPE: Self = Self {
        name: "reshape",
        apply: |shader, _| {
            let longest = longest_unrolled(&shader);
            reshape(shader, longest)
        },
    };
    const INDEXED: Self = Self { name: "indexed", apply: |shader, _| indexed::run(shader) };
    const LEGALIZE: Self = Self { name: "legalize", apply: legalize };
    const DEAD_CODE: Self = Self { name: "dead_code", apply: |shader, _| dead_code::run(shader) };
    const SHARED_SIZE: Self =
        Self { name: "shared_size", apply: |shader, _| shared_size::run(shader) };
    const HALVES: Self = Self { name: "halves", apply: |shader, _| halves::run(shader) };
    const HOIST: Self = Self { name: "hoist", apply: |shader, _| hoist::run(shader) };
    const SINK: Self = Self { name: "sink", apply: |shader, _| sink::run(shader) };
    const DERIVATIVES: Self =
        Self { name: "derivatives", apply: |shader, _| derivatives::run(shader) };
    const OVERTIME: Self = Self { name: "overtime", apply: |shader, _| overtime::run(shader) };

    const RESUME: Self = Self { name: "resume", apply: |shader, _| resume::run(shader) };

    pub const ALL: [Self; 12] = [
        Self::RESUME,
        Self::SSA,
        Self::RESHAPE,
        Self::INDEXED,
        Self::LEGALIZE,
        Self::DEAD_CODE,
        Self::DERIVATIVES,
        Self::HALVES,
        Self::SHARED_SIZE,
        Self::HOIST,
        Self::SINK,
        Self::OVERTIME,
    ];

    pub fn run(&self, shader: Shader, options: Options) -> Result<Shader, Error> {
        options.step(self.name, || (self.apply)(shader, options))
    }
}

impl Options {
    fn step(self, pass: &'static str, apply: impl FnOnce() -> Shader) -> Result<Shader, Error> {
        let mut watch = Stopwatch::start();
        let shader = apply();
        watch.lap(pass);
        self.check(pass, &shader).map(|()| shader)
    }

    fn check(self, pass: &'static str, shader: &Shader) -> Result<(), Error> {
        if shader.is_too_large() {
            return Err(Error::TooLarge { pass });
        }
        log::trace!("after {pass}:\n{shader}");
        if self.validate {
            validate(shader).map_err(|error| Invalid { pass, ..error })?;
        }
        Ok(())
    }
}

/// Whether there is no branch, variable or address for a rebuild to work on, as in most shaders.
fn is_plain(shader: &Shader) -> bool {
    let is_plain = |&value: &Value| match shader[value].data {
        Data::Slot(_) => false,
        Data::Memory(memory) => {
            matches!(memory.space, Space::Buffer | Space::Push)
                && shader.constant(shader.args(value)[1]) == Some(0)
        }
        _ => true,
    };
    !shader.has_control_flow() && shader.body.iter().all(is_plain)
}

fn count(shader: &Shader, op: Op) -> usize {
    shader.body.iter().filter(|&&value| shader[value].op == op).count()
}

fn build_ssa(mut shader: Shader, options: Options) -> Shader {
    let mut addresses = Addresses::default();
    rebuild(&mut shader, |r, old| if options.optimize { addresses.fold(r, old) } else { None })
}

/// If there is nothing to flatten or to unroll, this only drops the dead code.
fn reshape(mut shader: Shader, longest: usize) -> Shader {
    let structure = Structure::analyze(&shader);
    let liveness = Liveness::analyze(&shader, &structure);
    let flattened = flatten::choose_ifs(&shader, &structure, &liveness);
    let mut loops = structure.constructs.iter().filter(|construct| construct.is_loop);
    if !flattened.contains(&true) && !loops.any(|it| may_unroll(&shader, &structure, it)) {
        liveness.prune(&mut shader);
        return shader;
    }
    let mut addresses = Addresses::default();
    let mut rebuilder = Rebuilder::with_analyses(&mut shader, structure, liveness);
    rebuilder.reshape(flattened, longest);
    rebuilder.run(|r, old| addresses.fold(r, old));
    rebuilder.finish()
}

/// Lowers what the back end does not take, and in the same walk makes the last optimisations.
fn legalize(mut shader: Shader, options: Options) -> Shader {
    let lower = |r: &mut Rebuilder<'_>, old: Value| {
        division::lower(r, old).or_else(|| conversions::lower(r, old))
    };
    if !options.optimize {
        return rebuild(&mut shader, lower);
    }
    let mut rebuilder = Rebuilder::new(&mut shader);
    let shader = rebuilder.old;
    let divergence = Divergence::analyze(shader);
    let usage = ValueUsage::analyze(shader, rebuilder.live_body());
    let mut merger = Merger::plan(&rebuilder, &usage, &divergence);
    if shader.info.stage == Stage::Fragment {
        interpolation::build_first(&mut rebuilder);
    }
    rebuilder.run(|r, old| {
        lower(r, old)
            .or_else(|| merger.rewrite(r, old))
            .or_else(|| trim::rewrite(r, old, &usage))
            .or_else(|| idioms::rewrite(r, old, &usage, &divergence))
            .or_else(|| subgroup::simplify(r, old, &divergence))
    });
    rebuilder.finish()
}
