//! The `spirv-compile` command, which `docs/command.md` describes.

mod arguments;
mod compare;
mod emit;
mod files;
mod job;
mod reflection;
mod specialization;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use rayon::prelude::*;

use crate::arguments::{Arguments, Command, Compile};
use crate::job::Outcome;

fn main() -> ExitCode {
    env_logger::init();
    let arguments = Arguments::parse();
    let result = match &arguments.command {
        Some(Command::Compare(tables)) => compare::run(tables),
        None => compile(&arguments.compile),
    };
    result.unwrap_or_else(|error| {
        complain(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

fn compile(arguments: &Compile) -> Result<ExitCode> {
    arguments.check_usage();
    let inputs = files::find_inputs(&arguments.inputs);
    let threads =
        arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let run = |input| job::run(input, arguments);
    let outcomes: Vec<Outcome> = match threads.min(inputs.len()) {
        1 => inputs.iter().flat_map(run).collect(),
        threads => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
            pool.install(|| inputs.par_iter().with_max_len(1).flat_map_iter(run).collect())
        }
    };

    let mut failed = false;
    for outcome in &outcomes {
        if let Err(reason) = &outcome.result {
            complain(format_args!("{}: {reason}", outcome.title()));
            failed = true;
        }
    }
    let output = arguments.output_file();
    match arguments.stats {
        Some(format) => {
            files::write(output, table::write(format, &outcomes, arguments)?.as_bytes())?
        }
        // A file that lacks some of what was asked for would pass for a good one.
        None if failed && (output.is_some() || arguments.emit().is_binary()) => {}
        None => files::write(output, &emit::write(&outcomes, arguments)?)?,
    }
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Unlike `eprintln`, it does not panic if nobody listens.
fn complain(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "spirv-compile: {message}");
}

/// Text from users, made safe for one line or one cell.
fn escaped(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}
