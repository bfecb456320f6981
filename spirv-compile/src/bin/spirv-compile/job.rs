//! Compiles what one job asks for, for each target.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rustix::time::{ClockId, clock_gettime};
use spirv_compile::state_file::StateFile;
use spirv_compile::{Estimate, Layout, Options, Shader, Stage, Target};

use crate::arguments::Compile;
use crate::messages::escaped;
use crate::plan::{Job, Part, Unit};
use crate::specialization;

/// What became of an entry point, or of a file in which none was found.
pub struct Outcome {
    pub file: String,
    pub entry: Option<String>,
    pub stage: Option<Stage>,
    pub target: Target,
    pub words: Option<usize>,
    /// The error is one line.
    pub result: Result<Compiled, String>,
}

pub struct Compiled {
    pub shader: Shader,
    /// `None` if it is the shader's own, by reflection.
    pub layout: Option<Layout>,
    /// If it was asked for. A pipeline's time is split evenly.
    pub time: Option<Duration>,
    /// Only for a table.
    pub estimate: Option<Estimate>,
}

impl Outcome {
    pub fn title(&self) -> String {
        escaped(&match &self.entry {
            Some(entry) => format!("{}: {entry}", self.file),
            None => self.file.clone(),
        })
    }

    fn holds(&self, stage: Stage) -> bool {
        self.stage == Some(stage)
            || self.result.as_ref().is_ok_and(|it| it.shader.stages.contains(&stage))
    }

    /// A hardware shader goes by its last stage, and by the files of all. `None` for the pixel shader of
    /// a pipeline that has no fragment stage.
    fn of_shader(unit: &Unit, target: Target, compiled: Compiled) -> Option<Self> {
        let shader = &compiled.shader;
        let is_held =
            |part: &&Part| part.entry.stage.is_some_and(|stage| shader.stages.contains(&stage));
        let parts = Vec::from_iter(unit.parts.iter().filter(is_held));
        let mut files = Vec::from_iter(parts.iter().map(|part| part.file.as_str()));
        files.dedup();
        let last = parts.last()?;
        let entry =
            format!("{}{}", last.entry.name, if shader.is_copy_shader() { " (copy)" } else { "" });
        let words = parts.iter().map(|part| part.spirv.len() / 4).sum();
        Some(Self {
            file: files.join(" + "),
            entry: Some(entry),
            words: Some(words),
            ..Self::new(last, target, Ok(compiled))
        })
    }

    fn new(part: &Part, target: Target, result: Result<Compiled, String>) -> Self {
        Self {
            file: part.file.clone(),
            entry: Some(part.entry.name.clone()),
            stage: part.entry.stage,
            target,
            words: Some(part.spirv.len() / 4),
            result,
        }
    }
}

/// The outcomes of one entry point stand together, in the order of the targets.
pub fn run(job: &Job, state: Option<&StateFile>, arguments: &Compile) -> Vec<Outcome> {
    let planned = contain(|| {
        let plan = job.plan(state, arguments)?;
        Ok((arguments.targets.resolve(plan.state.as_deref())?, plan))
    });
    let (targets, plan) = match planned {
        Ok(planned) => planned,
        Err(reason) => return failed(job, &reason, arguments.targets.resolve(state).ok()),
    };
    let mut outcomes = Vec::new();
    for unit in &plan.units {
        let first = outcomes.len();
        for &target in &targets {
            match contain(|| compile(unit, target, plan.state.as_deref(), arguments)) {
                Ok(shaders) => outcomes.extend(
                    shaders.into_iter().filter_map(|it| Outcome::of_shader(unit, target, it)),
                ),
                Err(reason) => outcomes.extend(
                    unit.parts.iter().map(|part| Outcome::new(part, target, Err(reason.clone()))),
                ),
            }
        }
        outcomes[first..].sort_by_key(|it| {
            (Stage::ALL.iter().position(|&stage| Some(stage) == it.stage), it.entry.clone())
        });
    }
    // A pipeline is compiled whole, even if one stage is asked for.
    outcomes.retain(|outcome| arguments.stage.is_none_or(|stage| outcome.holds(stage)));
    outcomes
}

fn failed(job: &Job, reason: &str, targets: Option<Vec<Target>>) -> Vec<Outcome> {
    let outcome = |target| {
        let result = Err(reason.into());
        Outcome { file: job.name(), entry: None, stage: None, target, words: None, result }
    };
    targets.unwrap_or(vec![Options::default().target]).into_iter().map(outcome).collect()
}

/// A fault in the compiler should cost one row, and not the whole folder.
fn contain<T>(run: impl FnOnce() -> Result<T>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| Err(anyhow!("internal error: the compiler panicked")))
        .map_err(|error| escaped(&format!("{error:#}")))
}

fn compile(
    unit: &Unit,
    target: Target,
    file: Option<&StateFile>,
    arguments: &Compile,
) -> Result<Vec<Compiled>> {
    let mut sources = Vec::from_iter(unit.parts.iter().map(Part::source));
    let constants = sources.iter().map(|it| specialization::resolve(&arguments.spec, file, it));
    let constants = constants.collect::<Result<Vec<_>>>()?;
    for (source, constants) in sources.iter_mut().zip(&constants) {
        source.specialization = constants;
    }

    let mut options = arguments.options();
    options.target = target;
    if let Some(file) = file {
        options.robust_buffers = file.robust_buffers;
        options.null_descriptors = file.null_descriptors;
    }
    // Linked stages' default pipeline is worked out here too, where it is not timed.
    let pipeline = match (file, unit.is_linked) {
        (Some(file), _) => Some(file.pipeline(&sources, &options)?),
        (None, true) => Some(StateFile::default().pipeline(&sources, &options)?),
        (None, false) => None,
    };
    (options.layout, options.state) =
        pipeline.as_ref().map(|(layout, state)| (layout, state)).unzip();

    let (shaders, time) = measure(&options, arguments, |options| match &sources[..] {
        [only] if !unit.is_linked => spirv_compile::compile(only, options).map(|it| vec![it]),
        linked => spirv_compile::compile_pipeline(linked, options),
    })?;
    let rows = shaders
        .iter()
        .filter(|it| sources.iter().any(|source| source.stage == Some(it.stage)))
        .count();
    let compiled = |mut shader: Shader| {
        let mut estimate = None;
        if arguments.wants_table() {
            estimate = shader.estimate(&target);
            shader.code = Vec::new();
        }
        let time = time.map(|time| time / rows as u32);
        Compiled { shader, layout: options.layout.cloned(), time, estimate }
    };
    Ok(shaders.into_iter().map(compiled).collect())
}

/// The shaders, and the least time of the rounds that were asked for, which write no listing.
fn measure(
    options: &Options,
    arguments: &Compile,
    compile: impl Fn(&Options) -> Result<Vec<Shader>, spirv_compile::Error>,
) -> Result<(Vec<Shader>, Option<Duration>)> {
    let (mut shaders, mut least) = (Vec::new(), None::<Duration>);
    for _ in 0..arguments.repeat.map_or(arguments.wants_table().into(), u32::from) {
        let start = thread_time();
        let compiled = compile(options)?;
        let time = thread_time() - start;
        (shaders, least) = (compiled, Some(least.map_or(time, |least| least.min(time))));
    }
    if !arguments.wants_table() {
        let mut options = *options;
        options.keep = arguments.keep();
        shaders = compile(&options)?;
    }
    Ok((shaders, least))
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
