//! `spirv-compile diff`: how the code of two shaders differs, or that of one on two chips.

mod align;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use askama::Template;
use clap::{ColorChoice, ValueEnum};
use serde_json::Value;
use spirv_compile::findings::Quotes;

use self::align::Hunk;
use crate::arguments::{Settings, refuse};
use crate::code::Code;
use crate::formats::{Emit, Format};
use crate::job::Job;
use crate::outcome::{Outcome, Product};
use crate::request::Request;
use crate::table::{self, Group};
use crate::words::{counted, quoted_place};
use crate::{colour, files, messages, output};

#[derive(clap::Args)]
pub struct Shaders {
    /// A module, a source file or a state file
    old: PathBuf,
    /// Another. Without it, give two targets or wave sizes
    new: Option<PathBuf>,
    /// Write to this file, which is a page if it ends in .html
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: text]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Form>,
    /// When to colour text. auto means on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// Changes with the instructions around them
    Text,
    /// A page with both listings side by side
    Html,
}

/// An entry point before and after.
struct Pair<'a> {
    sides: [Side<'a>; 2],
    changes: Vec<Change>,
    hunks: Vec<Hunk>,
}

struct Side<'a> {
    title: String,
    quotes: Quotes<'a>,
    code: Code,
}

/// A figure that differs.
struct Change {
    name: &'static str,
    values: [String; 2],
    /// By how much, and by what part.
    difference: String,
    /// `None` if neither is better.
    is_worse: Option<bool>,
}

#[derive(Template)]
#[template(path = "diff.html", whitespace = "minimize")]
struct Report<'a> {
    pairs: Vec<Pair<'a>>,
    /// A sentence for each entry point that only one side has.
    unpaired: Vec<String>,
}

pub fn run(arguments: &Shaders) -> Result<ExitCode> {
    let path = output::file(arguments.output.as_deref());
    let form = arguments.emit.unwrap_or_else(|| match path.map(|it| (it, Format::for_file(it))) {
        Some((_, Some(Format::Code(Emit::Html)))) => Form::Html,
        Some((path, None)) if !["diff", "patch"].contains(&&*files::extension(path)) => {
            refuse(format_args!(
                "{} is named as text of another kind; pick a format with --emit",
                files::name(path)
            ))
        }
        _ => Form::Text,
    });
    let sides = compile(arguments)?;
    let report = Report::new(&sides)?;
    let text = match form {
        Form::Html => report.render()?,
        Form::Text => text::write(&report, colour::is_wanted(arguments.color, path.is_none()))?,
    };
    output::write(path, text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn compile(arguments: &Shaders) -> Result<[Vec<Outcome>; 2]> {
    let Shaders { old, new, settings, .. } = arguments;
    let inputs = [old, new.as_ref().unwrap_or(old)].map(PathBuf::clone);
    settings.check_usage(&inputs);
    let state = settings.read_state(&inputs)?;
    let targets = match settings.targets.each(state.as_ref())[..] {
        [ref first, ref last] => [first.clone(), last.clone()],
        [] | [_] if new.is_some() => [settings.targets.clone(), settings.targets.clone()],
        _ => refuse("diff takes two inputs, or two targets or wave sizes, or both"),
    };
    let side = |number: usize| {
        let input = &inputs[number..=number];
        let jobs = Job::all(input, settings);
        settings.check_output(
            output::file(arguments.output.as_deref()),
            input,
            &jobs,
            state.as_ref(),
        );
        if jobs.len() > 1 {
            refuse(
                "diff takes one shader or pipeline on each side; for more, use --stats and compare",
            );
        }
        let request =
            Request { targets: &targets[number], ..Request::new(settings, state.as_ref(), None) };
        let outcomes = Vec::from_iter(jobs.iter().flat_map(|job| request.run(job)));
        ensure!(!outcomes.is_empty(), settings.nothing_found(input));
        Ok(outcomes)
    };
    let mut both = side(0)?;
    let count = both.len();
    both.extend(side(1)?);
    messages::report(&both, settings, false);
    ensure!(
        both.iter().all(|it| it.result.is_ok()),
        "there is no diff, since a side did not compile"
    );
    let new = both.split_off(count);
    Ok([both, new])
}

impl<'a> Report<'a> {
    /// Entry points pair up by stage and name, or else by stage, or else as the only ones.
    fn new([old, new]: &'a [Vec<Outcome>; 2]) -> Result<Self> {
        let are_single = old.len() == 1 && new.len() == 1;
        let mut left = [old, new].map(|side| Vec::from_iter(side.iter().enumerate()));
        let mut pairs = Vec::new();
        for by_name in [true, false] {
            let [old, new] = &mut left;
            old.retain(|&(order, before)| {
                let fits = |after: &Outcome| {
                    are_single
                        || before.stage == after.stage && (!by_name || before.entry == after.entry)
                };
                let found = new.iter().position(|(_, after)| fits(after));
                pairs.extend(found.map(|at| (order, [before, new.remove(at).1])));
                found.is_none()
            });
        }
        if pairs.is_empty() {
            bail!("the two sides have no stage in common");
        }
        pairs.sort_by_key(|pair| pair.0);
        let unpaired = ["old", "new"].into_iter().zip(left).flat_map(|(side, left)| {
            left.into_iter().map(move |(_, it)| format!("Only in the {side}: {}", it.full_title()))
        });
        let pairs = pairs.into_iter().map(|(_, sides)| Pair::new(sides)).collect::<Option<_>>();
        Ok(Self {
            pairs: pairs.context("internal error: no findings were kept")?,
            unpaired: unpaired.collect(),
        })
    }
}

impl<'a> Pair<'a> {
    fn new([old, new]: [&'a Outcome; 2]) -> Option<Self> {
        let sides = [Side::new(old)?, Side::new(new)?];
        let is_shown = |it: &&table::Column| it.group == Group::Cost || it.name == "limited_by";
        let columns = table::COLUMNS.iter().filter(is_shown);
        let changes =
            columns.filter_map(|it| Change::new(it.name, [old, new].map(it.cell))).collect();
        let hunks = align::hunks(sides.each_ref().map(|side| &side.code.instructions[..]));
        Some(Self { sides, changes, hunks })
    }

    fn summary(&self) -> String {
        let (mut changed, mut renamed) = ([0, 0], 0);
        for (is_equal, _, row) in self.hunks.iter().flat_map(Hunk::rows) {
            let operands = [0, 1]
                .map(|side| row[side].map(|at| &self.sides[side].code.instructions[at].operands));
            renamed += usize::from(is_equal && operands[0] != operands[1]);
            (0..2).for_each(|side| changed[side] += usize::from(!is_equal && row[side].is_some()));
        }
        let (removed, added) = (counted(changed[0], "instruction"), changed[1]);
        format!("{removed} removed, {added} added, {renamed} with other registers only.")
    }
}

impl<'a> Side<'a> {
    fn new(outcome: &'a Outcome) -> Option<Self> {
        let Product::Findings(findings) = &outcome.compiled()?.product else { return None };
        let quotes = findings.quotes();
        Some(Self { title: outcome.full_title(), code: Code::new(findings, &quotes, &[]), quotes })
    }

    /// With the block that it branches to.
    fn operands(&self, index: usize) -> String {
        let instruction = &self.code.instructions[index];
        let target = instruction.target.map_or(String::new(), |block| format!(" B{block}"));
        format!("{}{target}", instruction.operands).trim().into()
    }

    /// The number of the block that starts here, if one does.
    fn block_at(&self, index: usize) -> Option<usize> {
        self.code.blocks.binary_search_by_key(&index, |block| block.instructions.start).ok()
    }

    fn starts_line(&self, index: usize) -> bool {
        let all = &self.code.instructions;
        index == 0 || all[index].place != all[index - 1].place
    }

    fn source(&self, index: usize) -> Option<String> {
        Some(quoted_place(&self.quotes, self.code.instructions[index].place?))
    }
}

impl Change {
    fn new(name: &'static str, values: [Value; 2]) -> Option<Self> {
        let numbers = values[0].as_f64().zip(values[1].as_f64());
        let difference = match numbers {
            _ if values[0] == values[1] => return None,
            Some((0.0, new)) => format!("{new:+}"),
            Some((old, new)) => format!("{:+} ({:+.1}%)", new - old, (new / old - 1.0) * 100.0),
            None => String::new(),
        };
        let is_worse = numbers.map(|(old, new)| (new > old) != (name == table::OCCUPANCY));
        Some(Self { name, values: values.each_ref().map(table::cell_text), difference, is_worse })
    }
}
