//! The `spirv-compile` command, which `docs/command.md` describes.

mod arguments;
mod colour;
mod compare;
mod emit;
mod files;
mod job;
mod manual;
mod messages;
mod reflection;
mod specialization;
mod table;
mod targets;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use spirv_compile::Options;

use crate::arguments::{Arguments, Command, Compile};
use crate::job::Outcome;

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
    let targets = arguments.targets.resolve(Options::default().target);
    let targets = targets.unwrap_or_else(|error| arguments::refuse(error));
    let inputs = files::find_inputs(&arguments.inputs);
    let outcomes = run_all(&inputs, arguments, |input| job::run(input, &targets, arguments))?;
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
fn run_all<Job: Sync>(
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
