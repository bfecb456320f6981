//! `--stats`: a row for each entry point.

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};
use serde_json::{Map, Value};

use crate::formats::TableFormat;
use crate::kind::Kind;
use crate::messages::escaped;
use crate::occupancy::Resource::{Lds, Sgprs, Vgprs};
use crate::outcome::Outcome;

/// The status of an entry point that compiled.
pub const OK: &str = "ok";
/// The one cost of which more is better.
pub const OCCUPANCY: &str = "waves_per_simd";

pub struct Column {
    pub name: &'static str,
    pub group: Group,
    /// What is not known is null.
    pub cell: fn(&Outcome) -> Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Group {
    Text,
    /// A number that the compiler is given.
    Input,
    /// One that can get better or worse.
    Cost,
    Advice,
    /// Only a profile's table has it.
    Executed,
}

macro_rules! figure {
    ($name:literal, $group:ident, |$figures:ident| $value:expr) => {
        Column {
            name: $name,
            group: Group::$group,
            cell: |it| it.figures().map(|$figures| $value).into(),
        }
    };
}

macro_rules! executed {
    ($name:literal, |$executed:ident| $value:expr) => {
        Column {
            name: $name,
            group: Group::Executed,
            cell: |it| it.executed().map(|$executed| $value).into(),
        }
    };
}

/// New ones go after the old, which scripts may know by their places.
pub static COLUMNS: &[Column] = &[
    Column { name: "file", group: Group::Text, cell: |it| it.file.as_str().into() },
    Column { name: "entry", group: Group::Text, cell: |it| it.entry.as_deref().into() },
    Column { name: "target", group: Group::Text, cell: |it| it.target.name.into() },
    Column { name: "stage", group: Group::Text, cell: |it| it.stage.map(|it| it.name()).into() },
    Column { name: "status", group: Group::Text, cell: status },
    Column { name: "words", group: Group::Input, cell: |it| it.words.into() },
    Column { name: "time_us", group: Group::Cost, cell: microseconds },
    figure!("instructions", Cost, |it| it.statistics.instructions),
    figure!("code_bytes", Cost, |it| it.statistics.code_bytes),
    figure!("sgprs", Cost, |it| it.statistics.sgprs),
    figure!("vgprs", Cost, |it| it.statistics.vgprs),
    figure!("spilled_sgprs", Cost, |it| it.statistics.spilled_sgprs),
    figure!("spilled_vgprs", Cost, |it| it.statistics.spilled_vgprs),
    figure!("scratch_bytes", Cost, |it| it.statistics.scratch_bytes),
    figure!("lds_bytes", Cost, |it| it.statistics.lds_bytes),
    figure!("waves_per_simd", Cost, |it| it.statistics.waves_per_simd),
    Column { name: "wave_size", group: Group::Input, cell: |it| it.target.wave_size.into() },
    figure!("latency", Cost, |it| it.estimate.map(|it| it.latency)),
    figure!("inverse_throughput", Cost, |it| it.estimate.map(|it| it.inverse_throughput)),
    figure!("limited_by", Text, |it| it.occupancy.limiter_key()),
    figure!("save_sgprs", Advice, |it| it.occupancy.saving(Sgprs)),
    figure!("save_vgprs", Advice, |it| it.occupancy.saving(Vgprs)),
    figure!("save_lds_bytes", Advice, |it| it.occupancy.saving(Lds)),
    figure!("waves_after_saving", Advice, |it| it.occupancy.waves_after_saving()),
    figure!("used_sgprs", Cost, |it| it.occupancy.claim(Sgprs).used),
    figure!("used_vgprs", Cost, |it| it.occupancy.claim(Vgprs).used),
    figure!("live_sgprs", Cost, |it| it.live.sgprs),
    figure!("live_vgprs", Cost, |it| it.live.vgprs),
    figure!("shared_vgprs", Cost, |it| it.shared_vgprs()),
    figure!("input_lds_bytes", Cost, |it| it.occupancy.input_lds_bytes()),
    figure!("valu_instructions", Cost, |it| it.mix.count(Kind::Vector)),
    figure!("salu_instructions", Cost, |it| it.mix.count(Kind::Scalar)),
    figure!("vmem_instructions", Cost, |it| it.mix.count(Kind::VectorMemory)),
    figure!("smem_instructions", Cost, |it| it.mix.count(Kind::ScalarMemory)),
    figure!("lds_instructions", Cost, |it| it.mix.count(Kind::Lds)),
    figure!("export_instructions", Cost, |it| it.mix.count(Kind::Export)),
    figure!("wait_instructions", Cost, |it| it.mix.count(Kind::Wait)),
    figure!("control_instructions", Cost, |it| it.mix.count(Kind::Control)),
    figure!("stack_bytes", Cost, |it| it.statistics.stack_bytes),
    executed!("share_percent", |it| hundredths(it.share)),
    executed!("executed_waves", |it| it.waves as u64),
    executed!("executed_instructions", |it| it.work.instructions as u64),
    executed!("executed_cycles", |it| it.work.cycles as u64),
    executed!("lane_use_percent", |it| it.work.lane_use().map(hundredths)),
    executed!("memory_bytes", |it| it.work.bytes as u64),
];

fn status(outcome: &Outcome) -> Value {
    outcome.result.as_ref().map_or_else(|failure| &*failure.reason, |_| OK).into()
}

fn microseconds(outcome: &Outcome) -> Value {
    outcome
        .compiled()
        .and_then(|it| it.time)
        .map(|time| time.as_nanos().div_ceil(1000) as u64)
        .into()
}

/// As a percentage with two decimals.
fn hundredths(part: f64) -> f64 {
    (part * 10_000.0).round() / 100.0
}

/// What makes a spreadsheet take a cell for a formula, or for quoted text.
const ACTIVE_STARTS: [char; 6] = ['=', '+', '-', '@', '"', '\''];

pub fn names() -> impl Iterator<Item = &'static str> {
    COLUMNS.iter().map(|column| column.name)
}

pub fn write(format: TableFormat, outcomes: &[Outcome]) -> Result<Vec<u8>> {
    let is_profile = outcomes.iter().any(|outcome| outcome.executed().is_some());
    let columns = || COLUMNS.iter().filter(|it| is_profile || it.group != Group::Executed);
    let (delimiter, quoting) = match format {
        // No cell holds a tab or starts with a quote, so `cut` and `awk` can read it too.
        TableFormat::Tsv => (b'\t', QuoteStyle::Never),
        TableFormat::Csv => (b',', QuoteStyle::Necessary),
        TableFormat::Json => {
            let object =
                |outcome| columns().map(|it| (it.name.into(), (it.cell)(outcome))).collect();
            let objects: Vec<Map<_, _>> = outcomes.iter().map(object).collect();
            return Ok((serde_json::to_string_pretty(&objects)? + "\n").into());
        }
    };
    let mut writer =
        WriterBuilder::new().delimiter(delimiter).quote_style(quoting).from_writer(Vec::new());
    writer.write_record(columns().map(|column| column.name))?;
    for outcome in outcomes {
        writer.write_record(columns().map(|it| guarded(cell_text(&(it.cell)(outcome)))))?;
    }
    Ok(writer.into_inner()?)
}

pub fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => escaped(text),
        number => number.to_string(),
    }
}

fn is_active(text: &str) -> bool {
    text.trim_start().starts_with(ACTIVE_STARTS)
}

/// An apostrophe in front keeps a cell text in a spreadsheet.
fn guarded(text: String) -> String {
    if is_active(&text) { format!("'{text}") } else { text }
}

/// The same for a name with its guard and without, though it may itself look like a guarded one.
pub fn unguarded(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix('\'').filter(|rest| is_active(rest)) {
        text = rest.trim_start();
    }
    text
}
