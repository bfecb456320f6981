//! Splits a table into cells: as `--stats` wrote it, or as a spreadsheet saved it again.

use anyhow::{Context, Result, bail, ensure};
use csv::ReaderBuilder;
use serde_json::{Deserializer, Map, Value};

use crate::table::cell_text;

const REQUIRED_COLUMNS: [&str; 3] = ["file", "stage", "status"];
const DELIMITERS: [u8; 3] = *b"\t,;";
/// Of JSON. Each row gets a cell for every key, so a small file could otherwise fill the memory.
const MOST_KEYS: usize = 256;

pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
    /// Nothing ends it but the end of the file, so its last cell may have lost some digits.
    pub is_open: bool,
}

impl Record {
    /// The columns that it names, in whatever capitals and with whatever between the words.
    pub fn find(&self, name: &str) -> impl Iterator<Item = usize> {
        fn letters(text: &str) -> impl Iterator<Item = u8> {
            text.bytes().filter(|byte| !b" _-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        (0..self.cells.len()).filter(move |&at| letters(&self.cells[at]).eq(letters(name)))
    }

    fn missing_columns(&self) -> Vec<&'static str> {
        REQUIRED_COLUMNS.into_iter().filter(|name| self.find(name).next().is_none()).collect()
    }
}

/// The header and the rows.
pub fn split(text: &str) -> Result<(Record, Vec<Record>)> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    if text.trim().is_empty() {
        bail!("it is empty");
    }
    let readings = match text.trim_start().starts_with('[') {
        true => vec![from_json(text)],
        false => DELIMITERS.map(|delimiter| from_delimited(text, delimiter)).into(),
    };
    let mut missing = REQUIRED_COLUMNS.to_vec();
    for records in readings {
        let mut records =
            records?.into_iter().filter(|it| it.cells.iter().any(|it| !it.is_empty()));
        // A title may stand above the header, and tables that were joined repeat it.
        while let Some(header) = records.next() {
            match header.missing_columns() {
                none if none.is_empty() => {
                    let rows = records.filter(|row| row.cells != header.cells).collect();
                    return Ok((header, rows));
                }
                fewer if fewer.len() < missing.len() => missing = fewer,
                _ => {}
            }
        }
    }
    bail!("it has no column `{}`, so it is not a table that --stats wrote", missing[0])
}

fn from_delimited(text: &str, delimiter: u8) -> Result<Vec<Record>> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .quoting(delimiter != b'\t' || !has_literal_quotes(text))
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut records = Vec::new();
    for record in reader.into_records() {
        let record = record?;
        let position = record.position().context("a row has no position")?;
        // The position is that of any empty lines before it.
        let empty =
            text.as_bytes()[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n');
        records.push(Record {
            line: position.line() as usize + empty.count(),
            cells: record.iter().map(|cell| cell.trim().into()).collect(),
            is_open: false,
        });
    }
    if let Some(last) = records.last_mut() {
        last.is_open = !text.ends_with('\n');
    }
    Ok(records)
}

/// Plain TSV has a row on each line and no quoting, so a name in it may start with a quote.
fn has_literal_quotes(text: &str) -> bool {
    let is_literal = |cell: &str| {
        cell.strip_prefix('"').is_some_and(|rest| {
            rest.strip_suffix('"').is_none_or(|inside| inside.replace("\"\"", "").contains('"'))
        })
    };
    let widths = text.lines().filter(|line| !line.is_empty()).map(|it| it.split('\t').count());
    widths.clone().min() == widths.max() && text.split(['\t', '\n']).any(is_literal)
}

/// An array of objects, whose keys make the header.
fn from_json(text: &str) -> Result<Vec<Record>> {
    let objects: Vec<Map<String, Value>> =
        serde_json::from_str(text).context("it is not JSON that --stats wrote")?;
    let keys: Map<_, _> =
        objects.iter().flat_map(Map::keys).map(|key| (key.clone(), Value::Null)).collect();
    ensure!(keys.len() <= MOST_KEYS, "it has over {MOST_KEYS} columns");
    let header = Record { line: 1, cells: keys.keys().cloned().collect(), is_open: false };
    let rows = objects.iter().zip(object_lines(text)).map(|(object, line)| {
        let cell = |key| object.get(key).map(cell_text).unwrap_or_default().trim().into();
        Record { line, cells: keys.keys().map(cell).collect(), is_open: false }
    });
    Ok([header].into_iter().chain(rows).collect())
}

/// The line on which each object of a well-formed array starts.
fn object_lines(mut rest: &str) -> impl Iterator<Item = usize> {
    let (mut line, mut last_object) = (1, 0);
    std::iter::from_fn(move || {
        let start = last_object + rest[last_object..].find('{')?;
        line += rest[..start].matches('\n').count();
        rest = &rest[start..];
        let mut values = Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        values.next()?.ok()?;
        last_object = values.byte_offset();
        Some(line)
    })
}
