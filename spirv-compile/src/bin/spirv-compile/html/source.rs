//! The source files, with what each row costs.

use std::collections::BTreeMap;

use spirv_compile::findings::{Findings, Place, Quotes, line_numbers, printable};

use crate::code::Code;
use crate::profile::Work;
use crate::words::{MOST_CHARACTERS, short_place};

/// Of a text with more rows than this, only those near code are shown.
const LONGEST_SHOWN_WHOLE: usize = 3000;
const CONTEXT_ROWS: usize = 10;
/// The style has this many colours to tell neighbouring rows apart.
const COLOURS: usize = 6;

pub struct Sources {
    pub files: Vec<File>,
    pub lines: BTreeMap<Place, Line>,
}

pub struct File {
    pub name: String,
    /// Why text is missing. Without any, the rows are just the numbers of the lines that have code.
    pub gap: Option<&'static str>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub number: Option<u32>,
    pub text: String,
    pub follows_gap: bool,
    /// If it has code.
    pub place: Option<Place>,
}

/// One that has code.
#[derive(Default)]
pub struct Line {
    /// What its row and its instructions have in common.
    pub key: usize,
    /// Its number, after its file's name if that is included.
    pub label: String,
    pub instructions: u32,
    /// The most that are live at one of them.
    pub vgprs: u32,
    /// The VGPRs that hold its results where the most are live.
    pub held: u32,
    /// For memory and exports.
    pub stall_cycles: u32,
    pub work: Work,
}

impl Line {
    pub fn colour(&self) -> usize {
        self.key % COLOURS
    }

    /// Its label, as it stands in a sentence.
    pub fn name(&self) -> String {
        match self.label.bytes().all(|byte| byte.is_ascii_digit()) {
            true => format!("line {}", self.label),
            false => self.label.clone(),
        }
    }
}

impl Sources {
    pub fn new(findings: &Findings, quotes: &Quotes, code: &Code) -> Self {
        let mut lines = costs(findings, quotes, code);
        // A shader ends in its entry point, and so in the file that includes the others.
        let main =
            code.instructions.iter().rev().find_map(|it| it.place).map(|it| quotes.file_name(it));
        let mut quoted: BTreeMap<usize, BTreeMap<usize, Place>> = BTreeMap::new();
        let mut unquoted: BTreeMap<&str, Vec<Row>> = BTreeMap::new();
        for (key, (&place, line)) in lines.iter_mut().enumerate() {
            let (row, file) = (quotes.row_at(place), quotes.file_name(place));
            line.key = key;
            line.label = if Some(file) == main {
                place.line.to_string()
            } else {
                short_place(quotes, place)
            };
            match row {
                Some(row) => _ = quoted.entry(row.text).or_default().insert(row.index, place),
                None => unquoted.entry(file).or_default().push(Row {
                    number: Some(place.line),
                    text: String::new(),
                    follows_gap: false,
                    place: Some(place),
                }),
            }
        }
        let file = |name, gap, rows| File { name: printable(name, MOST_CHARACTERS), gap, rows };
        let with_text = quoted.iter().map(|(&text, places)| {
            let source = &quotes.texts[text];
            file(&source.file, None, rows(&source.text, places))
        });
        let without = unquoted.into_iter().map(|(name, rows)| {
            let gap = match quotes.texts.iter().any(|it| it.is_damaged && it.file == name) {
                true => "glslang 12 damaged the text of these lines, at a character beyond ASCII. A newer one keeps it.",
                false => "The module has no text for these lines.",
            };
            file(name, Some(gap), rows)
        });
        Self { files: with_text.chain(without).collect(), lines }
    }

    pub fn line(&self, place: &Option<Place>) -> Option<&Line> {
        self.lines.get(place.as_ref()?)
    }

    pub fn most_instructions(&self) -> u32 {
        self.lines.values().map(|line| line.instructions).max().unwrap_or(1)
    }

    pub fn most_cycles(&self) -> f64 {
        self.lines.values().map(|line| line.work.cycles).fold(1.0, f64::max)
    }

    /// In characters.
    pub fn label_width(&self) -> usize {
        const WIDTHS: (usize, usize) = (4, 18);
        let widest = self.lines.values().map(|line| line.label.chars().count()).max();
        widest.unwrap_or(0).clamp(WIDTHS.0, WIDTHS.1)
    }
}

fn costs(findings: &Findings, quotes: &Quotes, code: &Code) -> BTreeMap<Place, Line> {
    let mut lines: BTreeMap<Place, Line> = BTreeMap::new();
    for instruction in &code.instructions {
        if let Some(line) = instruction.place.map(|place| lines.entry(place).or_default()) {
            line.instructions += 1;
            line.vgprs = line.vgprs.max(instruction.live.vgprs);
            line.stall_cycles += code.long_stall(instruction).map_or(0, |stall| stall.cycles);
            line.work += instruction.work;
        }
    }
    for &(line, vgprs) in &findings.usage.at_peak {
        if let Some(line) = quotes.place_of_line(line).and_then(|place| lines.get_mut(&place)) {
            line.held = line.held.saturating_add(vgprs);
        }
    }
    lines
}

/// `places` is by the index of the row.
fn rows(text: &str, places: &BTreeMap<usize, Place>) -> Vec<Row> {
    let is_whole = text.lines().nth(LONGEST_SHOWN_WHOLE).is_none();
    let is_near_code = |index: usize| {
        places.range(index.saturating_sub(CONTEXT_ROWS)..=index + CONTEXT_ROWS).next().is_some()
    };
    let mut next = 0;
    let shown =
        line_numbers(text).enumerate().filter(|&(index, _)| is_whole || is_near_code(index));
    let row = |(index, (text, number)): (usize, (&str, _))| Row {
        number,
        text: printable(text.trim_end(), MOST_CHARACTERS),
        follows_gap: std::mem::replace(&mut next, index + 1) != index,
        place: places.get(&index).copied(),
    };
    shown.map(row).collect()
}
