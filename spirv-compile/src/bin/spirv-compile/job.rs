//! The inputs, cut into what one thread takes at a time.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::arguments::Settings;
use crate::files::{self, Input, InputKind};
use crate::fossilize::{Databases, PipelineId};
use crate::outcome::Outcome;
use crate::profile::{Profile, Profiled};
use crate::{messages, output, plan};

/// As much as the main thread has, so that `-j` changes nothing for deeply nested source.
const STACK_BYTES: usize = 8 << 20;

pub enum Job {
    /// Each entry point by itself.
    Module(Input),
    /// The stages of a graphics pipeline, from several modules or from one.
    Linked(Vec<Input>),
    /// A state file that names its modules.
    Pipeline(Input),
    /// A pipeline in the Fossilize database at this path.
    Recorded(Arc<Databases<File>>, PathBuf, PipelineId),
    Profiled(Profiled),
}

impl Job {
    /// In the order of the inputs, but for the shaders of profiles, which come last.
    pub fn all(paths: &[PathBuf], settings: &Settings) -> Vec<Self> {
        let inputs = files::find_inputs(paths);
        if settings.link {
            return vec![Self::Linked(inputs)];
        }
        let (mut databases, mut profile) = (Databases::default(), Profile::default());
        let opened = Vec::from_iter(inputs.iter().map(|input| match InputKind::of(&input.path) {
            _ if input.problem.is_some() => Ok(Vec::new()),
            InputKind::Database => open_database(&mut databases, input),
            InputKind::Counts => profile.add(&input.path).map(|()| Vec::new()),
            InputKind::Module | InputKind::State => Ok(Vec::new()),
        }));
        let (databases, mut jobs) = (Arc::new(databases), Vec::new());
        let is_wanted =
            |id: &PipelineId| settings.pipeline.as_ref().is_none_or(|it| id.hash().starts_with(it));
        for (mut input, opened) in inputs.into_iter().zip(opened) {
            let pipelines = opened.map_err(|error| input.problem = Some(format!("{error:#}")));
            let recorded = |id| Self::Recorded(databases.clone(), input.path.clone(), id);
            jobs.extend(pipelines.into_iter().flatten().filter(is_wanted).map(recorded));
            match InputKind::of(&input.path) {
                _ if input.problem.is_some() => jobs.push(Self::Module(input)),
                InputKind::Module => jobs.push(Self::Module(input)),
                InputKind::State => jobs.push(Self::Pipeline(input)),
                InputKind::Database | InputKind::Counts => {}
            }
        }
        jobs.into_iter().chain(profile.into_shaders().map(Self::Profiled)).collect()
    }

    pub fn name(&self) -> String {
        match self {
            Self::Module(input) | Self::Pipeline(input) => input.name(),
            Self::Linked(inputs) => Vec::from_iter(inputs.iter().map(Input::name)).join(" + "),
            Self::Recorded(_, path, id) => format!("{}:{}", files::name(path), id.hash()),
            Self::Profiled(shader) => files::name(&shader.path),
        }
    }

    /// The files that it reads.
    pub fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Module(Input { path, .. })
            | Self::Recorded(_, path, _)
            | Self::Profiled(Profiled { path, .. }) => vec![path.clone()],
            Self::Linked(inputs) => inputs.iter().map(|input| input.path.clone()).collect(),
            Self::Pipeline(Input { path, .. }) => {
                // A pipe can be read only once.
                let state = path.is_file().then(|| plan::read_state(path).ok()).flatten();
                let mut paths = state.map_or(Vec::new(), |state| plan::named_modules(path, &state));
                paths.push(path.clone());
                paths
            }
        }
    }
}

fn open_database(databases: &mut Databases<File>, input: &Input) -> Result<Vec<PipelineId>> {
    ensure!(!input.path.exists() || input.path.is_file(), "a database must be a regular file");
    let (pipelines, is_cut) = databases.add(File::open(&input.path).context("cannot open it")?)?;
    if is_cut {
        messages::warn(&input.path, "it ends within an entry, which is left out");
    }
    Ok(pipelines)
}

/// The outcomes in the order of the jobs, whichever thread ran each.
pub fn run_all(
    jobs: &[Job],
    threads: usize,
    run: impl Fn(&Job) -> Vec<Outcome> + Sync,
) -> Result<Vec<Outcome>> {
    if let [only] = jobs {
        return Ok(run(only));
    }
    // It is drawn only if standard error is a terminal.
    let progress = ProgressBar::new(jobs.len() as u64)
        .with_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")?)
        .with_finish(ProgressFinish::AndClear);
    let run = |job| {
        let outcomes = run(job);
        progress.inc(1);
        outcomes
    };
    Ok(match threads.min(jobs.len()) {
        0 | 1 => jobs.iter().flat_map(run).collect(),
        threads => {
            let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
            builder.build_scoped(work, |pool| {
                pool.install(|| jobs.par_iter().with_max_len(1).flat_map_iter(run).collect())
            })?
        }
    })
}

/// A thread may linger while the output is written, so it must then block interruptions. It may not
/// before, since the tools that it starts would inherit that, and outlive a Ctrl-C.
fn work(thread: ThreadBuilder) {
    thread.run();
    _ = output::interruptions().thread_block();
}
