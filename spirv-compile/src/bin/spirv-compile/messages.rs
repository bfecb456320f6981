//! Errors and warnings, on standard error.

use std::io::{self, Write};
use std::path::Path;

use spirv_compile::findings::needs_escape;

use crate::arguments::Settings;
use crate::files;
use crate::outcome::{Failure, Outcome};

/// Unlike `eprintln`, it does not panic if nobody listens.
pub fn complain(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "spirv-compile: {}", escaped(&message.to_string()));
}

pub fn warn(path: &Path, problem: &str) {
    complain(format_args!("warning: {}: {problem}", files::name(path)));
}

/// Another program's messages, line for line.
pub fn pass_on(text: &str) {
    let lines = text.lines().map(|line| escaped(&line.replace('\t', "    ")) + "\n");
    let _ = io::stderr().write_all(String::from_iter(lines).as_bytes());
}

/// Text from users, made safe for one line or one cell.
pub fn escaped(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        if needs_escape(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// Says what failed, and what was asked for but had no effect.
pub fn report(outcomes: &[Outcome], settings: &Settings, skips_unsupported: bool) {
    for alike in outcomes.chunk_by(|a, b| (&a.file, &a.entry) == (&b.file, &b.entry)) {
        report_failures(alike, skips_unsupported);
    }

    for chip in settings.targets.without_the_wave_size() {
        complain(format_args!("warning: {} runs only wave64, which is used for it", chip.name));
    }
    if settings.targets.are_given() && outcomes.iter().any(|it| it.executed().is_some()) {
        complain(format_args!(
            "warning: a profile is of the chip that VERMILION_TARGET chose for its run"
        ));
    }
    let compiled = Vec::from_iter(outcomes.iter().filter_map(Outcome::compiled));
    for id in settings.spec.iter().map(|given| given.id) {
        if !compiled.is_empty() && !compiled.iter().any(|it| it.constants.contains(&id)) {
            complain(format_args!("warning: no specialization constant has the id {id}"));
        }
    }
}

/// A failure that all targets and stages of one name share is told once.
fn report_failures(alike: &[Outcome], skips_unsupported: bool) {
    let tell = |title: String, failure: &Failure| {
        let skipped = if skips_unsupported && failure.is_unsupported { "skipped " } else { "" };
        complain(format_args!("{skipped}{title}: {}", failure.reason));
        if failure.diagnostics.contains('\n') {
            pass_on(failure.diagnostics.trim_end());
        }
    };
    let first = &alike[0];
    if let Err(failure) = &first.result
        && alike.iter().all(|other| other.result.as_ref().err() == Some(failure))
    {
        return tell(first.title(), failure);
    }
    for outcome in alike {
        if let Err(failure) = &outcome.result {
            tell(outcome.full_title(), failure);
        }
    }
}
