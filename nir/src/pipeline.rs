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
pub fn optimize(shader: &mut Shader, options: Options) -> Result<(), Error> {
    options.check("the front end", shader)?;
    if is_plain(shader) {
        shader.variables.clear();
        return Pass::DEAD_CODE.run(shader, options);
    }
    Pass::SSA.run(shader, options)?;
    refine(shader, options)
}

/// The rest of [`optimize`], for a shader that has just been rebuilt.
pub fn refine(shader: &mut Shader, options: Options) -> Result<(), Error> {
    let longest = longest_unrolled(shader);
    for _ in 0..MAX_RESHAPES {
        if !options.optimize || !shader.has_control_flow() {
            break;
        }
        let loops = count(shader, Op::Continue);
        options.step(Pass::RESHAPE.name, shader, |shader| reshape(shader, longest))?;
        if loops == 0 || shader.is_pruned || count(shader, Op::Continue) == loops {
            break;
        }
    }
    if !shader.variables.is_empty() {
        Pass::INDEXED.run(shader, options)?;
        Pass::SSA.run(shader, options)?;
    }
    Pass::DEAD_CODE.run(shader, options)
}

/// For an optimised shader of any stage but the fragment's: turns its calls and terminations into plain
/// control flow. One that is called then ends in `yield`, and has its frame's size as scratch bytes.
pub fn remove_calls(shader: &mut Shader, options: Options) -> Result<(), Error> {
    if !shader.info.stage.is_called() && count(shader, Op::Terminate) == 0 {
        return Ok(());
    }
    Pass::RESUME.run(shader, options)?;
    Pass::SSA.run(shader, options)
}

/// Readies a shader for the back end, once its inputs, outputs and descriptors are lowered.
pub fn finalize(shader: &mut Shader, options: Options) -> Result<(), Error> {
    options.check("lowering", shader)?;
    if !shader.variables.is_empty() {
        Pass::SSA.run(shader, options)?;
    }
    Pass::LEGALIZE.run(shader, options)?;
    Pass::DEAD_CODE.run(shader, options)?;
    if shader.info.stage == Stage::Fragment {
        Pass::DERIVATIVES.run(shader, options)?;
    }
    if options.optimize {
        if options.packs_halves {
            Pass::HALVES.run(shader, options)?;
        }
        if shader.info.shared_bytes > 0 {
            Pass::SHARED_SIZE.run(shader, options)?;
        }
        if shader.has_control_flow() {
            Pass::HOIST.run(shader, options)?;
        }
        Pass::SINK.run(shader, options)?;
    }
    if shader.info.demotes_kills {
        Pass::OVERTIME.run(shader, options)?;
    }
    Ok(())
}

/// A step of [`optimize`] or [`finalize`].
pub struct Pass {
    pub name: &'static str,
    apply: fn(&mut Shader, Options),
}

impl Pass {
    const SSA: Self = Self { name: "ssa", apply: build_ssa };
    const RESHAPE: Self = Self {
        name: "reshape",
        apply: |shader, _| {
            let longest = longest_unrolled(shader);
            reshape(shader, longest)
        },
    };
    const INDEXED: Self =
        Self { name: "indexed", apply: |shader, _| *shader = indexed::run(shader) };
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

    const RESUME: Self = Self { name: "resume", apply: |shader, _| *shader = resume::run(shader) };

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

    pub fn run(&self, shader: &mut Shader, options: Options) -> Result<(), Error> {
        options.step(self.name, shader, |shader| (self.apply)(shader, options))
    }
}

impl Options {
    fn step(
        self,
        pass: &'static str,
        shader: &mut Shader,
        apply: impl FnOnce(&mut Shader),
    ) -> Result<(), Error> {
        let mut watch = Stopwatch::start();
        apply(shader);
        watch.lap(pass);
        self.check(pass, shader)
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

fn build_ssa(shader: &mut Shader, options: Options) {
    let mut addresses = Addresses::default();
    *shader =
        rebuild(shader, |r, old| if options.optimize { addresses.fold(r, old) } else { None });
}

/// If there is nothing to flatten or to unroll, this only drops the dead code.
fn reshape(shader: &mut Shader, longest: usize) {
    let structure = Structure::analyze(shader);
    let liveness = Liveness::analyze(shader, &structure);
    let flattened = flatten::choose_ifs(shader, &structure, &liveness);
    let mut loops = structure.constructs.iter().filter(|construct| construct.is_loop);
    if !flattened.contains(&true) && !loops.any(|it| may_unroll(shader, &structure, it)) {
        return liveness.prune(shader);
    }
    let mut addresses = Addresses::default();
    let mut rebuilder = Rebuilder::with_analyses(shader, structure, liveness);
    rebuilder.reshape(flattened, longest);
    rebuilder.run(|r, old| addresses.fold(r, old));
    *shader = rebuilder.finish();
}

/// Lowers what the back end does not take, and in the same walk makes the last optimisations.
fn legalize(shader: &mut Shader, options: Options) {
    let lower = |r: &mut Rebuilder<'_>, old: Value| {
        division::lower(r, old).or_else(|| conversions::lower(r, old))
    };
    if !options.optimize {
        *shader = rebuild(shader, lower);
        return;
    }
    let mut rebuilder = Rebuilder::new(shader);
    let divergence = Divergence::analyze(rebuilder.old);
    let usage = ValueUsage::analyze(rebuilder.old, rebuilder.live_body());
    let mut merger = Merger::plan(&rebuilder, &usage, &divergence);
    if rebuilder.old.info.stage == Stage::Fragment {
        interpolation::build_first(&mut rebuilder);
    }
    rebuilder.run(|r, old| {
        lower(r, old)
            .or_else(|| merger.rewrite(r, old))
            .or_else(|| trim::rewrite(r, old, &usage))
            .or_else(|| idioms::rewrite(r, old, &usage, &divergence))
            .or_else(|| subgroup::simplify(r, old, &divergence))
    });
    *shader = rebuilder.finish();
}
