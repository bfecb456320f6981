//! The `spirv-compile` command, which `docs/command.md` describes.

mod arguments;
mod code;
mod colour;
mod compare;
mod diff;
mod emit;
mod figures;
mod files;
mod formats;
mod fossilize;
mod html;
mod job;
mod kind;
mod listing;
mod manual;
mod messages;
mod occupancy;
mod outcome;
mod output;
mod plan;
mod profile;
mod reflection;
mod request;
mod require;
mod sources;
mod specialization;
mod table;
mod targets;
mod words;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;

use crate::arguments::{Arguments, Command, Compile};
use crate::formats::Format;
use crate::job::Job;
use crate::request::Request;

fn main() -> ExitCode {
    env_logger::init();
    let start = || sources::wgsl::run_as_child().unwrap_or_else(|| run(&Arguments::parse()));
    // A preloaded library may have changed the mode. The threads that are started inherit this one.
    host_floats::with_default_mode(start).unwrap_or_else(|error| {
        messages::complain(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn run(arguments: &Arguments) -> Result<ExitCode> {
    let text = match &arguments.command {
        Some(Command::Compare(tables)) => return compare::run(tables),
        Some(Command::Diff(shaders)) => return diff::run(shaders),
        Some(Command::Man) => manual::page()?,
        Some(Command::Completions { shell }) => manual::completions(*shell),
        None if arguments.list_targets => targets::list().into(),
        None => return compile(&arguments.compile),
    };
    output::write(None, &text).map(|()| ExitCode::SUCCESS)
}

fn compile(arguments: &Compile) -> Result<ExitCode> {
    arguments.check_usage();
    let path = arguments.output_file();
    let (bytes, is_success) = produce(arguments).unwrap_or_else(|error| {
        messages::complain(format_args!("{error:#}"));
        (None, false)
    });
    match (bytes, path) {
        (Some(bytes), _) => output::write(path, &bytes)?,
        (None, Some(path)) if path.is_file() => {
            bail!("{} was not written, and keeps its old contents", files::name(path))
        }
        (None, Some(path)) => bail!("{} was not written", files::name(path)),
        (None, None) => {}
    }
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// What to write, if anything, and whether every entry point compiled and met the requirements.
fn produce(arguments: &Compile) -> Result<(Option<Vec<u8>>, bool)> {
    let (settings, inputs) = (&arguments.settings, &arguments.inputs);
    let state = settings.read_state(inputs)?;
    let jobs = Job::all(inputs, settings);
    settings.check_output(arguments.output_file(), inputs, &jobs, state.as_ref());
    let Some(format) = arguments.format() else {
        let name = arguments.output_file().map(files::name).unwrap_or_default();
        arguments::refuse(format_args!(
            "{name} is named as text of another kind; pick a format with --emit or --stats"
        ));
    };

    let request = Request {
        wants_figures: !arguments.require.is_empty(),
        rounds: arguments.rounds(),
        ..Request::new(settings, state.as_ref(), Some(format))
    };
    let mut outcomes = job::run_all(&jobs, arguments.threads(), |job| request.run(job))?;
    if outcomes.is_empty() {
        bail!(settings.nothing_found(inputs));
    }
    outcome::rank(&mut outcomes);
    messages::report(&outcomes, settings, arguments.skip_unsupported);
    let breaches = outcomes
        .iter()
        .flat_map(|outcome| arguments.require.iter().filter_map(|it| it.breach(outcome)));
    let is_met = breaches.map(|breach| messages::complain(format_args!("{breach}"))).count() == 0;

    let mut failures = outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err());
    let all_compiled = failures.all(|failure| arguments.skip_unsupported && failure.is_unsupported);
    let bytes = match format {
        Format::Table(format) => Some(table::write(format, &outcomes)?),
        // A file that lacks some of what was asked for would pass for a good one.
        _ if !all_compiled && arguments.output_file().is_some() => None,
        _ if !(all_compiled && is_met) && format.is_binary() => None,
        Format::Code(emit) => Some(emit::write(emit, &outcomes, arguments)?),
    };
    Ok((bytes, all_compiled && is_met))
}
