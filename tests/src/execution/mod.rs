//! Runs any shader on the strict simulator, and compares all that it does with the interpreter.
//!
//! Nothing is known about what a shader expects, so the interpreter goes first, in a [`world`]
//! that makes up each input as it is first read, to suit the [`uses`] that it is put to. The
//! simulator then starts from the same memory. The interpreter says of each result how far from it
//! compiled code may be. Where it meets what is undefined or endless, other inputs are tried.

mod compare;
mod fragments;
mod launch;
mod memory;
mod positions;
mod report;
mod search;
mod style;
mod subject;
mod uses;
mod work;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use spirv_compile::{Shader, Source, Stage, Target};

pub use self::positions::positions;
pub use self::report::{Excuse, Finding, Report, Verdict};
use self::subject::Subject;

#[derive(Clone)]
pub struct Settings {
    pub target: Target,
    pub seed: u64,
    /// For each way to compile, its switches with commas between.
    pub builds: Vec<String>,
    /// Prints what comes of each set of inputs.
    pub verbose: bool,
    /// Changes the code before it runs, and says whether it did. If not, the shader is left out.
    pub tamper: fn(&mut Shader) -> bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            target: Target::GFX900,
            seed: 0,
            builds: vec!["".into(), "no-opt".into()],
            verbose: false,
            tamper: |_| true,
        }
    }
}

/// Checks each entry point of these named modules, but those that are refused as unsupported and
/// those that cannot run without their neighbours.
pub fn check(modules: &[(String, Vec<u8>)], settings: &Settings) -> Report {
    let check_module = |(name, spirv): &(String, Vec<u8>)| {
        let entries = match Source::new(spirv).entry_points() {
            Ok(entries) => entries,
            Err(error) => return Vec::from_iter(Finding::of_error(name, error)),
        };
        let check_entry = |index: usize| {
            let name = match entries.len() {
                1 => name.clone(),
                _ => format!("{name} {}", entries[index].name),
            };
            let run = || match Subject::new(spirv, index, settings.target) {
                Ok(subject) => search::check(&name, &subject, settings),
                Err(error) => Finding::of_error(&name, error),
            };
            catch_unwind(AssertUnwindSafe(run))
                .unwrap_or_else(|_| Some(Finding::failure(&name, "something panicked")))
        };
        let runs_alone = |&index: &usize| {
            matches!(
                entries[index].stage,
                None | Some(Stage::Vertex | Stage::Fragment | Stage::Compute)
            )
        };
        (0..entries.len()).filter(runs_alone).filter_map(check_entry).collect()
    };
    Report { findings: modules.par_iter().with_max_len(1).flat_map_iter(check_module).collect() }
}
