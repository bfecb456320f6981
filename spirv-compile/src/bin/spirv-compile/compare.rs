//! `spirv-compile compare`: how two tables of statistics differ.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::files;
use crate::table::OK;

/// In the order that they are shown. Less is better, but for [`OCCUPANCY`].
const METRICS: [&str; 12] = [
    "time_us",
    "instructions",
    "code_bytes",
    "sgprs",
    "vgprs",
    "spilled_sgprs",
    "spilled_vgprs",
    "scratch_bytes",
    "lds_bytes",
    OCCUPANCY,
    "latency",
    "inverse_throughput",
];
const OCCUPANCY: &str = "waves_per_simd";

#[derive(clap::Args)]
pub struct Tables {
    #[arg(value_name = "OLD.tsv")]
    old: PathBuf,
    #[arg(value_name = "NEW.tsv")]
    new: PathBuf,
    /// The column that ranks shaders and folders
    #[arg(long, value_name = "COLUMN", default_value = "instructions", value_parser = METRICS)]
    by: String,
    /// How many of the most helped and the most hurt to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

/// A file, a stage, and which of the file's entry points of that stage it is. Other tools' tables
/// do not name the entry point.
type Key = (String, String, usize);

struct Row {
    name: String,
    is_ok: bool,
    figures: [Option<f64>; METRICS.len()],
}

type Table = BTreeMap<Key, Row>;

pub fn run(tables: &Tables) -> Result<ExitCode> {
    let load = |path: &Path| read_table(path).with_context(|| path.display().to_string());
    let (mut old, mut new) = (load(&tables.old)?, load(&tables.new)?);
    if !old.keys().any(|key| new.contains_key(key)) {
        (old, new) = (without_common_folder(old), without_common_folder(new));
    }
    let comparison = Comparison::new(&old, &new);
    ensure!(!comparison.pairs.is_empty(), "no shader is ok in both tables");
    let mut report = String::new();
    comparison.write(&mut report, tables)?;
    files::write(None, report.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn read_table(path: &Path) -> Result<Table> {
    let text = String::from_utf8(files::read(path)?).ok().context("it is not text")?;
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty());
    let header: Vec<_> = lines.next().context("it is empty")?.1.split('\t').collect();
    let column = |name: &str| header.iter().position(|&heading| heading == name);
    let required = |name: &str| column(name).with_context(|| format!("it has no column `{name}`"));
    let (file, stage, status) = (required("file")?, required("stage")?, required("status")?);

    let (mut table, mut seen) = (Table::new(), BTreeMap::new());
    for (number, line) in lines {
        let cells: Vec<_> = line.split('\t').collect();
        let cell = |column: usize| cells.get(column).copied().unwrap_or("");
        let mut figures = [None; METRICS.len()];
        for (figure, metric) in figures.iter_mut().zip(METRICS) {
            if let Some(text) = column(metric).map(cell).filter(|text| !text.is_empty()) {
                let value =
                    text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
                *figure = Some(value.with_context(|| {
                    format!("line {number}: {metric} is {text:?}, not a count")
                })?);
            }
        }
        let name = match column("entry").map(cell) {
            None | Some("" | "main") => cell(file).to_owned(),
            Some(entry) => format!("{} {entry}", cell(file)),
        };
        let count = seen.entry((cell(file), cell(stage))).or_insert(0);
        *count += 1;
        table.insert(
            (cell(file).into(), cell(stage).into(), *count),
            Row { name, is_ok: cell(status) == OK, figures },
        );
    }
    Ok(table)
}

fn folder(file: &str) -> &str {
    &file[..file.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Lets tables match that were made from different working directories.
fn without_common_folder(table: Table) -> Table {
    let mut common = table.keys().next().map_or("", |key| folder(&key.0));
    while !table.keys().all(|key| key.0.starts_with(common)) {
        common = folder(&common[..common.len() - 1]);
    }
    let length = common.len();
    table
        .into_iter()
        .map(|((file, stage, count), row)| ((file[length..].into(), stage, count), row))
        .collect()
}

/// One metric of one shader, old and new.
#[derive(Clone, Copy)]
struct Change<'a> {
    file: &'a str,
    name: &'a str,
    old: f64,
    new: f64,
}

struct Comparison<'a> {
    /// The shaders that are ok in both.
    pairs: Vec<(&'a Key, &'a Row, &'a Row)>,
    lost: Vec<&'a str>,
    gained: Vec<&'a str>,
}

impl<'a> Comparison<'a> {
    fn new(old: &'a Table, new: &'a Table) -> Self {
        let ok = |table: &'a Table| table.iter().filter(|(_, row)| row.is_ok);
        let partner = |table: &'a Table, key: &Key| table.get(key).filter(|row| row.is_ok);
        let only_in = |one, other| {
            ok(one)
                .filter(|(key, _)| partner(other, key).is_none())
                .map(|(_, row)| &*row.name)
                .collect()
        };
        Self {
            pairs: ok(old).filter_map(|(key, row)| Some((key, row, partner(new, key)?))).collect(),
            lost: only_in(old, new),
            gained: only_in(new, old),
        }
    }

    fn changes(&self, metric: &str) -> Vec<Change<'a>> {
        let index = METRICS.iter().position(|&known| known == metric).expect("a known metric");
        let change = |&(key, old, new): &(&'a Key, &'a Row, &'a Row)| {
            Some(Change {
                file: &key.0,
                name: &new.name,
                old: old.figures[index]?,
                new: new.figures[index]?,
            })
        };
        self.pairs.iter().filter_map(change).collect()
    }

    fn write(&self, out: &mut String, tables: &Tables) -> fmt::Result {
        let (both, lost, gained) = (self.pairs.len(), self.lost.len(), self.gained.len());
        writeln!(
            out,
            "{both} shaders are ok in both tables, {lost} only in the old, {gained} only in the new."
        )?;
        write_heading(out, "")?;
        for metric in METRICS {
            write_summary(out, metric, metric, &self.changes(metric))?;
        }

        let mut changes = self.changes(&tables.by);
        let mut folders: BTreeMap<&str, Vec<Change>> = BTreeMap::new();
        changes
            .iter()
            .for_each(|&change| folders.entry(folder(change.file)).or_default().push(change));
        if folders.len() > 1 {
            write_heading(out, &format!("{} by folder", tables.by))?;
            for (folder, changes) in &folders {
                write_summary(
                    out,
                    Path::new(folder).file_name().and_then(|name| name.to_str()).unwrap_or("."),
                    &tables.by,
                    changes,
                )?;
            }
        }

        changes.sort_by(|a, b| a.harm(&tables.by).total_cmp(&b.harm(&tables.by)));
        let helped = changes.iter().take_while(|change| change.harm(&tables.by) < 1.0);
        let hurt = changes.iter().rev().take_while(|change| change.harm(&tables.by) > 1.0);
        write_list(out, &format!("Most helped ({})", tables.by), helped.take(tables.top))?;
        write_list(out, &format!("Most hurt ({})", tables.by), hurt.take(tables.top))?;
        write_list(out, "Ok only in the old", self.lost.iter().take(tables.top))
    }
}

impl Change<'_> {
    /// Above 1 if it got worse.
    fn harm(&self, metric: &str) -> f64 {
        match metric {
            _ if self.old == self.new => 1.0,
            OCCUPANCY => self.old / self.new,
            _ => self.new / self.old,
        }
    }
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:>7} {:>8} -> {:<8} {}",
            ratio(self.new / self.old),
            self.old,
            self.new,
            self.name
        )
    }
}

fn ratio(value: f64) -> String {
    if value.is_finite() { format!("{value:.3}") } else { "-".into() }
}

fn write_heading(out: &mut String, title: &str) -> fmt::Result {
    writeln!(
        out,
        "\n{title:<26}{:>12}{:>12}{:>9}{:>9}{:>8}{:>8}",
        "old total", "new total", "ratio", "geomean", "helped", "hurt"
    )
}

/// The geometric mean leaves out the shaders for which either figure is zero.
fn write_summary(out: &mut String, title: &str, metric: &str, changes: &[Change]) -> fmt::Result {
    if changes.is_empty() {
        return Ok(());
    }
    let (old, new) =
        changes.iter().fold((0.0, 0.0), |(old, new), change| (old + change.old, new + change.new));
    let logs: Vec<f64> = changes
        .iter()
        .map(|change| (change.new / change.old).ln())
        .filter(|log| log.is_finite())
        .collect();
    let mean = ratio((logs.iter().sum::<f64>() / logs.len() as f64).exp());
    let helped = changes.iter().filter(|change| change.harm(metric) < 1.0).count();
    let hurt = changes.iter().filter(|change| change.harm(metric) > 1.0).count();
    writeln!(
        out,
        "{title:<26}{old:>12.0}{new:>12.0}{:>9}{mean:>9}{helped:>8}{hurt:>8}",
        ratio(new / old)
    )
}

fn write_list(
    out: &mut String,
    title: &str,
    items: impl Iterator<Item = impl fmt::Display>,
) -> fmt::Result {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "  {item}")?;
    }
    Ok(())
}
