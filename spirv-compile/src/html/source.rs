//! The source files, with what each row costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{Findings, MOST_CHARACTERS};
use crate::quotes::{Place, printable};

/// Of a text with more rows than this, only those near code are shown.
const LONGEST_SHOWN_WHOLE: usize = 3000;
const CONTEXT_ROWS: usize = 10;
const MOST_HOLDERS: usize = 6;
/// The style has this many colours to tell neighbouring rows apart.
const COLOURS: usize = 6;

pub struct Sources {
    pub files: Vec<File>,
    /// Of any one row.
    pub most_instructions: u32,
    /// The rows whose results take the most VGPRs at the peak, each with a short name.
    pub holders: Vec<(String, Cost)>,
    links: HashMap<Place, Link>,
}

pub struct File {
    pub name: String,
    /// Without it, the rows are just the numbers of the lines that have code.
    pub has_text: bool,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub number: usize,
    pub text: String,
    pub follows_gap: bool,
    pub cost: Option<Cost>,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub link: Link,
    pub instructions: u32,
    /// The most that are live at one of them.
    pub vgprs: u32,
    /// The VGPRs that hold its results where the most are live.
    pub held: u32,
}

/// What a row and its instructions have in common.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub key: usize,
    pub row_number: usize,
}

impl Link {
    pub fn colour(&self) -> usize {
        self.key % COLOURS
    }
}

impl Sources {
    pub fn new(findings: &Findings) -> Self {
        let quotes = &findings.quotes;
        let mut costs: BTreeMap<Place, Cost> = BTreeMap::new();
        for (index, live) in findings.usage.live.iter().enumerate() {
            if let Some(cost) = quotes.place_of(index).map(|place| costs.entry(place).or_default())
            {
                cost.instructions += 1;
                cost.vgprs = cost.vgprs.max(live.vgprs);
            }
        }
        for &(line, vgprs) in &findings.usage.at_peak {
            if let Some(cost) = quotes.place_of_line(line).and_then(|place| costs.get_mut(&place)) {
                cost.held += vgprs;
            }
        }
        let mut quoted: BTreeMap<usize, BTreeMap<usize, Cost>> = BTreeMap::new();
        let mut unquoted: BTreeMap<&str, Vec<Row>> = BTreeMap::new();
        for (key, (&place, cost)) in costs.iter_mut().enumerate() {
            let row = quotes.row_at(place);
            let number = row.map_or(place.line as usize, |row| row.index + 1);
            cost.link = Link { key, row_number: number };
            match row {
                Some(row) => _ = quoted.entry(row.text).or_default().insert(row.index, *cost),
                None => unquoted.entry(quotes.file_name(place)).or_default().push(Row {
                    number,
                    text: String::new(),
                    follows_gap: false,
                    cost: Some(*cost),
                }),
            }
        }
        let file =
            |name, has_text, rows| File { name: printable(name, MOST_CHARACTERS), has_text, rows };
        let with_text = quoted.iter().map(|(&text, costs)| {
            let source = &quotes.texts[text];
            file(&source.file, true, rows(&source.text, costs))
        });
        let without = unquoted.into_iter().map(|(name, rows)| file(name, false, rows));
        let files = Vec::from_iter(with_text.chain(without));
        Self {
            holders: holders(&files),
            files,
            most_instructions: costs.values().map(|cost| cost.instructions).max().unwrap_or(1),
            links: costs.iter().map(|(&place, cost)| (place, cost.link)).collect(),
        }
    }

    /// The place is an instruction's.
    pub fn link(&self, place: Place) -> Link {
        self.links[&place]
    }
}

fn holders(files: &[File]) -> Vec<(String, Cost)> {
    let mut holders = Vec::new();
    for file in files {
        let name = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let prefix = if files.len() == 1 { "line ".into() } else { format!("{name}:") };
        let costs = file.rows.iter().filter_map(|row| row.cost).filter(|cost| cost.held > 0);
        holders.extend(costs.map(|cost| (format!("{prefix}{}", cost.link.row_number), cost)));
    }
    holders.sort_by_key(|(_, cost)| Reverse(cost.held));
    holders.truncate(MOST_HOLDERS);
    holders
}

/// `costs` is by the index of the row.
fn rows(text: &str, costs: &BTreeMap<usize, Cost>) -> Vec<Row> {
    let is_whole = text.lines().nth(LONGEST_SHOWN_WHOLE).is_none();
    let is_near_code = |index: usize| {
        costs.range(index.saturating_sub(CONTEXT_ROWS)..=index + CONTEXT_ROWS).next().is_some()
    };
    let mut next = 0;
    let shown = text.lines().enumerate().filter(|&(index, _)| is_whole || is_near_code(index));
    let row = |(index, text): (usize, &str)| Row {
        number: index + 1,
        text: printable(text.trim_end(), MOST_CHARACTERS),
        follows_gap: std::mem::replace(&mut next, index + 1) != index,
        cost: costs.get(&index).copied(),
    };
    shown.map(row).collect()
}
