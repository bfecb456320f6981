//! `--stats`: a row for each entry point.

use anyhow::Result;
use serde_json::{Map, Value};
use spirv_compile::Statistics;

use crate::arguments::TableFormat;
use crate::job::Outcome;
use crate::messages::escaped;

/// The status of an entry point that compiled.
pub const OK: &str = "ok";

const LEADING_COLUMNS: [&str; 7] =
    ["file", "entry", "target", "stage", "status", "words", "time_us"];

type Figure = fn(&Statistics) -> u32;

const STATISTICS: [(&str, Figure); 9] = [
    ("instructions", |statistics| statistics.instructions),
    ("code_bytes", |statistics| statistics.code_bytes),
    ("sgprs", |statistics| statistics.sgprs),
    ("vgprs", |statistics| statistics.vgprs),
    ("spilled_sgprs", |statistics| statistics.spilled_sgprs),
    ("spilled_vgprs", |statistics| statistics.spilled_vgprs),
    ("scratch_bytes", |statistics| statistics.scratch_bytes),
    ("lds_bytes", |statistics| statistics.lds_bytes),
    ("waves_per_simd", |statistics| statistics.waves_per_simd),
];

const TRAILING_COLUMNS: [&str; 3] = ["wave_size", "latency", "inverse_throughput"];

pub fn write(format: TableFormat, outcomes: &[Outcome]) -> Result<String> {
    let names =
        [&LEADING_COLUMNS[..], &STATISTICS.map(|(name, _)| name), &TRAILING_COLUMNS].concat();
    let columns = || names.iter().copied().map(String::from);
    let rows = outcomes.iter().map(cells);
    Ok(match format {
        TableFormat::Tsv => {
            let mut text = line(columns());
            text.extend(rows.map(|cells| line(cells.iter().map(tsv_cell))));
            text
        }
        TableFormat::Json => {
            let objects: Vec<Map<_, _>> =
                rows.map(|cells| columns().zip(cells).collect()).collect();
            serde_json::to_string_pretty(&objects)? + "\n"
        }
    })
}

/// What is not known is null.
fn cells(outcome: &Outcome) -> Vec<Value> {
    let compiled = outcome.result.as_ref().ok();
    let microseconds =
        compiled.and_then(|it| it.time).map(|time| time.as_nanos().div_ceil(1000) as u64);
    let leading: [Value; LEADING_COLUMNS.len()] = [
        outcome.file.as_str().into(),
        outcome.entry.as_deref().into(),
        outcome.target.name.into(),
        outcome.stage.map(|stage| stage.name()).into(),
        outcome.result.as_ref().map_or_else(String::as_str, |_| OK).into(),
        outcome.words.into(),
        microseconds.into(),
    ];
    let figures =
        STATISTICS.map(|(_, figure)| compiled.map(|it| figure(&it.shader.statistics)).into());
    let estimate = compiled.and_then(|it| it.estimate);
    let trailing = [
        Some(outcome.target.wave_size.into()),
        estimate.map(|it| it.latency),
        estimate.map(|it| it.inverse_throughput),
    ];
    leading.into_iter().chain(figures).chain(trailing.map(Value::from)).collect()
}

fn tsv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => escaped(text),
        number => number.to_string(),
    }
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join("\t") + "\n"
}
