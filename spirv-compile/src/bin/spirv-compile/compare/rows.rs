//! Reads a table of statistics, ours or another tool's.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::files;
use crate::table::OK;

/// In the order that they are shown.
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

/// A column whose figures are compared.
#[derive(Clone, Copy)]
pub struct Metric(usize);

impl Metric {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..METRICS.len()).map(Self)
    }

    pub fn parser() -> impl TypedValueParser<Value = Self> {
        PossibleValuesParser::new(METRICS).try_map(|name| name.parse::<Self>())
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
    pub file: String,
    pub stage: String,
    /// `None` if the table does not name entry points.
    pub entry: Option<String>,
    /// With its wave size. Empty if the table does not name targets.
    pub target: String,
    pub status: String,
    figures: [Option<f64>; METRICS.len()],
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

pub fn read(path: &Path) -> Result<Vec<Row>> {
    let text = files::read_text(path)?;
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty());
    let header: Vec<_> = lines.next().context("it is empty")?.1.split('\t').collect();
    for name in ["file", "stage", "status"] {
        ensure!(
            header.contains(&name),
            "it has no column `{name}`, so it is not a table that --stats tsv wrote"
        );
    }
    lines
        .map(|(number, line)| row(&header, line).with_context(|| format!("line {number}")))
        .collect()
}

fn row(header: &[&str], line: &str) -> Result<Row> {
    let cells: Vec<_> = line.split('\t').collect();
    let cell = |name: &str| {
        let column = header.iter().position(|&heading| heading == name)?;
        Some(cells.get(column).copied().unwrap_or(""))
    };
    let mut figures = [None; METRICS.len()];
    for (figure, metric) in figures.iter_mut().zip(METRICS) {
        if let Some(text) = cell(metric).filter(|text| !text.is_empty()) {
            let value = text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
            *figure = Some(value.with_context(|| format!("{metric} is {text:?}, not a count"))?);
        }
    }
    let target = cell("target").map(|chip| match cell("wave_size") {
        None | Some("" | "64") => chip.into(),
        Some(lanes) => format!("{chip} wave{lanes}"),
    });
    let [file, stage, status] = ["file", "stage", "status"].map(|name| cell(name).unwrap_or(""));
    Ok(Row {
        file: file.into(),
        stage: stage.into(),
        entry: cell("entry").map(String::from),
        target: target.unwrap_or_default(),
        status: status.into(),
        figures,
    })
}
