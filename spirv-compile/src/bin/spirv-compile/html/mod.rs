//! One self-contained page that explains compiled shaders.
//!
//! These modules work out what is shown, and the files in `templates` lay it out. A small page is
//! complete without its script, which links the parts. Users' text reaches it through the
//! template's escaping alone, and never as part of the script or the style.

mod bars;
mod graph;
mod packed;
mod plot;
mod section;
mod source;

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use spirv_compile::findings::printable;

pub use self::packed::{Packed, Sections};
use crate::figures::Figures;
use crate::messages;
use crate::outcome::{Outcome, Product};
use crate::words::{MOST_CHARACTERS, abbreviated, counted, percent};

pub const STYLE: &str = include_str!("../../../../templates/page.css");
const SCRIPT: &str = concat!(
    include_str!("../../../../templates/section.js"),
    include_str!("../../../../templates/page.js")
);
/// If the sections have more text than this, all but the first are packed.
const MOST_PLAIN_BYTES: usize = 1 << 20;
/// Chromium opens so much in a second or two. Past it, the cheapest shaders have only their rows.
const MOST_PACKED_BYTES: usize = 48 << 20;

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page<'a> {
    rows: Vec<Row<'a>>,
    /// The first so many rows have their sections as text.
    plain: usize,
    packs: Vec<&'a Packed>,
    /// Each with its reason.
    skipped: Vec<(String, &'a str)>,
    is_profile: bool,
}

struct Row<'a> {
    file: String,
    entry: String,
    stage: &'static str,
    target: &'static str,
    figures: &'a Figures,
    section: &'a Packed,
    /// Its section's place among the packs.
    pack: Option<usize>,
}

pub fn page(outcomes: &[Outcome]) -> Result<String> {
    let mut rows = Vec::from_iter(outcomes.iter().filter_map(Row::of));
    let is_small = rows.iter().map(|row| row.section.text_bytes).sum::<usize>() <= MOST_PLAIN_BYTES;
    let plain = if is_small { rows.len() } else { 1 };
    let packs = pack(&mut rows[plain..]);
    if let left_out @ 1.. = rows[plain..].iter().filter(|row| row.pack.is_none()).count() {
        let shaders = counted(left_out, "shader");
        messages::complain(format_args!(
            "warning: so that the page opens quickly, it has only the figures of the cheapest {shaders}"
        ));
    }
    let skipped = outcomes
        .iter()
        .filter_map(|it| Some((it.full_title(), &*it.result.as_ref().err()?.reason)));
    let is_profile = rows.iter().any(|row| row.figures.executed.is_some());
    Ok(Page { rows, plain, packs, skipped: skipped.collect(), is_profile }.render()?)
}

/// Gives the rows their packs, from the dearest on, while there is room.
fn pack<'a>(rows: &mut [Row<'a>]) -> Vec<&'a Packed> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| b.cost().total_cmp(&a.cost()));
    let (mut packs, mut places, mut room) = (Vec::new(), HashMap::new(), MOST_PACKED_BYTES);
    for row in rows {
        row.pack = *places.entry(row.section.hash).or_insert_with(|| {
            room = room.checked_sub(row.section.deflated.len())?;
            packs.push(row.section);
            Some(packs.len() - 1)
        });
    }
    packs
}

impl<'a> Row<'a> {
    fn of(outcome: &'a Outcome) -> Option<Self> {
        let Product::Section(section) = &outcome.compiled()?.product else { return None };
        Some(Self {
            file: printable(&outcome.file, MOST_CHARACTERS),
            entry: printable(outcome.entry.as_ref()?, MOST_CHARACTERS),
            stage: outcome.stage?.name(),
            target: outcome.target.name,
            figures: outcome.figures()?,
            section,
            pack: None,
        })
    }

    fn cycles_per_wave(&self) -> u64 {
        self.figures.estimate.map_or(0, |estimate| estimate.inverse_throughput)
    }

    fn cost(&self) -> f64 {
        self.figures.executed.as_ref().map_or(self.cycles_per_wave() as f64, |it| it.work.cycles)
    }

    /// The file's folder, and the rest.
    fn split_file(&self) -> (&str, &str) {
        self.file.split_at(self.file.rfind('/').map_or(0, |slash| slash + 1))
    }
}

impl Packed {
    fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.deflated)
    }
}
