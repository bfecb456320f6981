//! Reads a table of statistics, ours or another tool's.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use unicode_normalization::UnicodeNormalization;

use super::records::{self, Record};
use crate::files;
use crate::messages::escaped;
use crate::table::{self, Group, OCCUPANCY, OK};

/// In the order that they are shown.
static METRICS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let costs = table::COLUMNS.iter().filter(|column| column.group == Group::Cost);
    costs
        .map(|column| column.name)
        .chain(["executed_instructions", "executed_cycles", "memory_bytes"])
        .collect()
});

/// A column whose figures are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Metric(usize);

impl Metric {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..METRICS.len()).map(Self)
    }

    pub fn parser() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(&*METRICS).try_map(|name| name.parse::<Self>())
    }

    pub fn more_is_better(self) -> bool {
        METRICS[self.0] == OCCUPANCY
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let index = METRICS.iter().position(|&known| known == name);
        index.map(Self).ok_or_else(|| format!("the COLUMN must be one of {}", METRICS.join(", ")))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(METRICS[self.0])
    }
}

pub struct Row {
    pub line: usize,
    pub file: String,
    pub stage: String,
    /// `None` if the table does not name entry points.
    pub entry: Option<String>,
    /// With its wave size. Empty if the table does not name targets.
    pub target: String,
    pub status: String,
    figures: Vec<Option<f64>>,
    /// The figure in which the file ends, with no line break to show that it is whole.
    pub open_figure: Option<Metric>,
}

impl Row {
    pub fn is_ok(&self) -> bool {
        self.status == OK
    }

    pub fn figure(&self, metric: Metric) -> Option<f64> {
        self.figures[metric.0]
    }

    /// With its last slash.
    pub fn folder(&self) -> &str {
        folder(&self.file)
    }
}

pub fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

pub struct Table {
    /// Its file's.
    pub name: String,
    pub rows: Vec<Row>,
    columns: Columns,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        let name = files::name(path);
        let parse = || {
            let (header, records) = records::split(&files::read_text(path)?)?;
            let at = |record: &Record| format!("line {}", record.line);
            let columns = Columns::new(&header, &records).with_context(|| at(&header))?;
            let rows = records.iter().map(|it| columns.row(it).with_context(|| at(it)));
            anyhow::Ok((rows.collect::<Result<_>>()?, columns))
        };
        let (rows, columns) = parse().with_context(|| name.clone())?;
        Ok(Self { name, rows, columns })
    }

    /// Fails unless every shader that compiled has this figure for certain.
    pub fn require(&self, metric: Metric) -> Result<()> {
        let name = &self.name;
        ensure!(
            self.columns.places.contains_key(METRICS[metric.0]),
            "{name}: --fail-above needs the column `{metric}` in both tables"
        );
        for row in self.rows.iter().filter(|row| row.is_ok()) {
            ensure!(row.figure(metric).is_some(), "{name}: line {}: `{metric}` is empty", row.line);
            if row.open_figure == Some(metric) {
                return Err(self.may_be_cut(row));
            }
        }
        Ok(())
    }

    pub fn may_be_cut(&self, row: &Row) -> Error {
        anyhow!(
            "{}: line {}: the file ends in a figure, which may be cut short; if it is whole, end the line",
            self.name,
            row.line
        )
    }
}

/// Where a table has the columns that `--stats` writes. Any others are ignored.
struct Columns {
    places: BTreeMap<&'static str, usize>,
    /// Those that a row which is ok must fill. Another tool may leave one empty throughout.
    filled: Vec<&'static str>,
    count: usize,
}

impl Columns {
    fn new(header: &Record, records: &[Record]) -> Result<Self> {
        let mut places = BTreeMap::new();
        for name in table::names() {
            for place in header.find(name) {
                ensure!(places.insert(name, place).is_none(), "two columns are named `{name}`");
            }
        }
        let count = header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1);
        let mut columns = Self { places, filled: Vec::new(), count };
        let is_filled = |name: &&str| {
            let has_it = |record| columns.cell(record, name).is_some_and(|cell| !cell.is_empty());
            // An entry point's name may be empty, and a shader may have no vector instruction.
            *name == "stage"
                || !["entry", "lane_use_percent"].contains(name) && records.iter().any(has_it)
        };
        columns.filled = table::names().filter(is_filled).collect();
        Ok(columns)
    }

    /// `None` if the table has no such column.
    fn cell<'a>(&self, record: &'a Record, name: &str) -> Option<&'a str> {
        Some(record.cells.get(*self.places.get(name)?).map_or("", |cell| table::unguarded(cell)))
    }

    fn metric_at(&self, place: usize) -> Option<Metric> {
        Metric::all().find(|metric| self.places.get(METRICS[metric.0]) == Some(&place))
    }

    fn row(&self, record: &Record) -> Result<Row> {
        let text = |name| self.cell(record, name).unwrap_or("");
        let is_ok = text("status").eq_ignore_ascii_case(OK);
        let runs_on = self.places.keys().find(|name| text(name).contains('\n'));
        if let Some(name) = runs_on {
            bail!("the quote that opens `{name}` is not closed on its line");
        }
        let (has, needs) = (record.cells.len(), self.count);
        // Editors drop the tabs at the end of a failed row, which has no figures.
        let is_trimmed = !is_ok
            && !record.is_open
            && self.places.get("wave_size").or(self.places.get("status")) < Some(&has);
        ensure!(has >= needs || is_trimmed, "the row is cut short: it has {has} of {needs} cells");
        ensure!(
            record.cells.iter().skip(needs).all(String::is_empty),
            "the row has {has} cells, and the header only {needs}"
        );
        for name in ["file", "status"].iter().chain(self.filled.iter().filter(|_| is_ok)) {
            ensure!(!text(name).is_empty(), "`{name}` is empty");
        }

        let figures = METRICS.iter().map(|name| count(name, text(name))).collect::<Result<_>>()?;
        let chip = comparable(text("target")).to_ascii_lowercase();
        let target = match count("wave_size", text("wave_size"))? {
            Some(lanes) if lanes != 64.0 && !chip.is_empty() => format!("{chip} wave{lanes}"),
            _ => chip,
        };
        Ok(Row {
            line: record.line,
            file: comparable(text("file")),
            stage: comparable(text("stage")).to_ascii_lowercase(),
            entry: self.cell(record, "entry").map(comparable),
            target,
            status: if is_ok { OK } else { text("status") }.into(),
            figures,
            open_figure: self.metric_at(has - 1).filter(|_| record.is_open),
        })
    }
}

/// macOS spells an accented letter in a path as two characters, and other systems as one.
fn comparable(name: &str) -> String {
    escaped(name).nfc().collect()
}

fn count(column: &str, text: &str) -> Result<Option<f64>> {
    if text.is_empty() {
        return Ok(None);
    }
    // In much of the world, 1.234 is over a thousand.
    let may_be_grouped = text.split_once('.').is_some_and(|(whole, fraction)| {
        whole.len() <= 3 && !whole.starts_with('0') && fraction.len() == 3
    });
    let value =
        text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0 && !may_be_grouped);
    value.map(Some).with_context(|| {
        format!("{column} is {text:?}, not a count in plain digits, without separators")
    })
}
