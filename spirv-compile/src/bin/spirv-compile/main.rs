//! The `spirv-compile` command, which `docs/command.md` describes.

mod arguments;
mod colour;
mod compare;
mod emit;
mod files;
mod job;
mod manual;
mod messages;
mod plan;
mod reflection;
mod specialization;
mod table;
mod targets;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::arguments::{Arguments, Command, Compile};
use crate::job::Outcome;
use crate::plan::Job;

fn main() -> ExitCode {
    env_logger::init();
    run(&Arguments::parse()).unwrap_or_else(|error| {
        messages::complain(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    let text = match &arguments.command {
        Some(Command::Compare(tables)) => return compare::run(tables),
        Some(Command::Man) => manual::page()?,
        Some(Command::Completions { shell }) => manual::completions(*shell),
        None if arguments.list_targets => targets::list().into(),
        None => return compile(&arguments.compile),
    };
    files::write(None, &text).map(|()| ExitCode::SUCCESS)
}

fn compile(arguments: &Compile) -> Result<ExitCode> {
    arguments.check_usage();
    let read_state = |path| plan::read_state(path).with_context(|| files::name(path));
    let state = arguments.state.as_deref().map(read_state).transpose()?;
    // An input that is a state file may bring its own target.
    if !arguments.has_state_inputs()
        && let Err(problem) = arguments.targets.resolve(state.as_ref())
    {
        arguments::refuse(problem);
    }
    let jobs = Job::all(arguments);
    let outcomes = run_all(&jobs, arguments, |job| job::run(job, state.as_ref(), arguments))?;
    if let (Some(stage), []) = (arguments.stage, &outcomes[..]) {
        bail!("no input has a {} entry point", stage.name());
    }
    messages::report(&outcomes, arguments);

    let failed = outcomes.iter().any(|outcome| outcome.result.is_err());
    let output = arguments.output_file();
    match arguments.stats {
        Some(format) => files::write(output, table::write(format, &outcomes)?.as_bytes())?,
        // A file that lacks some of what was asked for would pass for a good one.
        None if failed && (output.is_some() || arguments.emit().is_binary()) => {}
        None => files::write(output, &emit::write(&outcomes, arguments)?)?,
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The outcomes in the order of the jobs, whichever thread ran each.
fn run_all(
    jobs: &[Job],
    arguments: &Compile,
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
    let threads =
        arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    Ok(match threads.min(jobs.len()) {
        1 => jobs.iter().flat_map(run).collect(),
        threads => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            pool.install(|| jobs.par_iter().with_max_len(1).flat_map_iter(run).collect())
        }
    })
}
