//! Compiles the entry points of one file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow};
use rustix::time::{ClockId, clock_gettime};
use spirv_compile::{EntryPoint, Shader, Source, Stage, Target};

use crate::arguments::Compile;
use crate::files::Input;
use crate::messages::escaped;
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
    /// If it was asked for.
    pub time: Option<Duration>,
    /// Only for a table.
    pub estimate: Option<spirv_compile::Estimate>,
}

impl Outcome {
    pub fn title(&self) -> String {
        escaped(&match &self.entry {
            Some(entry) => format!("{}: {entry}", self.file),
            None => self.file.clone(),
        })
    }
}

pub fn run(input: &Input, targets: &[Target], arguments: &Compile) -> Vec<Outcome> {
    let bytes = input.read();
    let words = bytes.as_ref().ok().map(|bytes| bytes.len() / 4);
    let outcome = |entry: Option<&EntryPoint>, target: Target, result: Result<Compiled>| Outcome {
        file: input.name(),
        stage: entry.and_then(|entry| entry.stage),
        entry: entry.map(|entry| entry.name.clone()),
        target,
        words,
        result: result.map_err(|error| escaped(&format!("{error:#}"))),
    };
    let found =
        bytes.and_then(|bytes| Ok((contain(|| chosen_entry_points(&bytes, arguments))?, bytes)));
    let (entries, bytes) = match found {
        Ok(found) => found,
        Err(error) => {
            return targets
                .iter()
                .map(|&target| outcome(None, target, Err(anyhow!("{error:#}"))))
                .collect();
        }
    };
    let compile_entry = |entry: &EntryPoint, target: Target| {
        let mut source = Source::new(&bytes);
        (source.entry, source.stage) = (Some(entry.name.as_str()), entry.stage);
        let result = contain(|| compile(source, target, arguments));
        outcome(Some(entry), target, result)
    };
    entries
        .iter()
        .flat_map(|entry| targets.iter().map(|&target| compile_entry(entry, target)))
        .collect()
}

/// A fault in the compiler should cost one row, and not the whole folder.
fn contain<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| Err(anyhow!("internal error: the compiler panicked")))
}

fn chosen_entry_points(bytes: &[u8], arguments: &Compile) -> Result<Vec<EntryPoint>> {
    let mut source = Source::new(bytes);
    (source.entry, source.stage) = (arguments.entry.as_deref(), arguments.stage);
    Ok(source.entry_points()?)
}

fn compile(source: Source, target: Target, arguments: &Compile) -> Result<Compiled> {
    let constants = specialization::resolve(&arguments.spec, &source)?;
    let mut source = source;
    source.specialization = &constants;

    let mut fastest: Option<Compiled> = None;
    let rounds = arguments.repeat.map_or(arguments.stats.is_some().into(), u32::from);
    let (mut options, mut listing) = (arguments.timed_options(), arguments.listing_options());
    (options.target, listing.target) = (target, target);
    for _ in 0..rounds {
        let start = thread_time();
        let shader = spirv_compile::compile(&source, &options)?;
        let time = Some(thread_time() - start);
        if fastest.as_ref().is_none_or(|fastest| time < fastest.time) {
            fastest = Some(Compiled { shader, time, estimate: None });
        }
    }
    match fastest {
        Some(mut compiled) if arguments.stats.is_some() => {
            compiled.estimate = compiled.shader.estimate(&target);
            compiled.shader.code = Vec::new();
            Ok(compiled)
        }
        timed => Ok(Compiled {
            shader: spirv_compile::compile(&source, &listing)?,
            time: timed.and_then(|timed| timed.time),
            estimate: None,
        }),
    }
}

fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
