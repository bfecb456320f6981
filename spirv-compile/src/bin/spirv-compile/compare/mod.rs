//! `spirv-compile compare`: how two tables of statistics differ.

mod matching;
mod report;
mod rows;
mod threshold;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use self::matching::Comparison;
use self::rows::Metric;
use self::threshold::Threshold;
use crate::{files, messages};

#[derive(clap::Args)]
pub struct Tables {
    /// The table from before a change
    #[arg(value_name = "OLD.tsv")]
    old: PathBuf,
    /// The table from after it
    #[arg(value_name = "NEW.tsv")]
    new: PathBuf,
    /// The column that ranks shaders and folders
    #[arg(long, value_name = "COLUMN", default_value = "instructions", value_parser = Metric::parser())]
    by: Metric,
    /// How many of the most helped and the most hurt to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Exit with 1 if a shader no longer compiles, or is worse by more than this in COLUMN
    /// [default: that of --by]
    #[arg(long, value_name = "[COLUMN=]PERCENT", value_delimiter = ',')]
    fail_above: Vec<Threshold>,
}

pub fn run(tables: &Tables) -> Result<ExitCode> {
    let load = |path: &Path| rows::read(path).with_context(|| files::name(path));
    let (old, new) = (load(&tables.old)?, load(&tables.new)?);
    let comparison = Comparison::new(&old, &new);
    ensure!(!comparison.pairs.is_empty(), "no shader is ok in both tables");
    let regressions = threshold::regressions(&comparison, &tables.fail_above, tables.by)?;

    let mut text = String::new();
    report::write(&mut text, &comparison, tables.by, tables.top)?;
    files::write(None, text.as_bytes())?;
    for regression in &regressions {
        messages::complain(format_args!("regression: {regression}"));
    }
    Ok(if regressions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
