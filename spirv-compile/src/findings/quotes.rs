//! The line of source that each instruction came from.
//!
//! Debug information counts lines as `#line` directives say, so each text is read from the top to
//! learn which file and number each of its rows goes by. Two rows may go by the same. Then a row
//! of the file's own text is preferred to one in another, such as a preprocessed copy, and a row of
//! code to a blank, a comment or a directive. Where that leaves rows that differ, none is quoted.

use std::collections::HashMap;
use std::ops::Range;

use aco_like_backend::Listed;
use amdgpu::isa::Opcode;
use serde::{Deserialize, Serialize};
use spirv_front::SourceText;

use super::numbering::{Numbered, numbered, unescaped};

/// Before SPIR-V 1.1, glslang puts its options in such comments ahead of the text, and `#line 1`.
const OPTION_COMMENT: &str = "// OpModuleProcessed ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Equal names have equal numbers.
    file: usize,
    pub line: u32,
}

/// A row of one of the texts.
#[derive(Clone, Debug)]
pub struct Row {
    pub text: usize,
    /// From 0.
    pub index: usize,
    bytes: Range<usize>,
}

/// What the modules of a shader say of its source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DebugInfo {
    files: Vec<String>,
    /// For each [`nir::Line`] from 1: the index of its file, and its number there.
    lines: Vec<(u32, u32)>,
    texts: Vec<SourceText>,
}

impl DebugInfo {
    pub(crate) fn new(shader: &nir::Shader, mut texts: Vec<SourceText>) -> Self {
        texts.iter_mut().for_each(|source| remove_preamble(&mut source.text));
        let lines = shader.locations.iter().map(|it| (it.file, it.line)).collect();
        Self { files: shader.files.clone(), lines, texts }
    }

    pub fn has_line(&self, line: nir::Line) -> bool {
        line.0 as usize <= self.lines.len()
    }
}

#[derive(Clone, Debug)]
pub struct Quotes<'a> {
    pub texts: &'a [SourceText],
    files: &'a [String],
    /// For each [`nir::Line`].
    lines: Vec<Option<Place>>,
    /// For each instruction.
    places: Vec<Option<Place>>,
    best: HashMap<Place, Candidate>,
}

#[derive(Clone, Debug, Default)]
struct Candidate {
    /// Whether the row has code, and whether it is in the file's own text.
    rank: (bool, bool),
    row: Option<Row>,
    is_disputed: bool,
}

impl<'a> Quotes<'a> {
    pub(super) fn new(debug: &'a DebugInfo, listing: &[Listed]) -> Self {
        let texts = &debug.texts;
        let mut numbers = HashMap::new();
        let number =
            |(index, name): (usize, &String)| *numbers.entry(unescaped(name)).or_insert(index);
        let files = Vec::from_iter(debug.files.iter().enumerate().map(number));
        let place = |&(file, line): &(u32, u32)| {
            (line > 0).then_some(Place { file: *files.get(file as usize)?, line })
        };
        let lines = Vec::from_iter([None].into_iter().chain(debug.lines.iter().map(place)));
        let mut places = Vec::from_iter(listing.iter().map(|listed| lines[listed.line.0 as usize]));
        for index in (1..listing.len()).rev() {
            if serves_next(listing[index - 1].inst.opcode) {
                places[index - 1] = places[index].or(places[index - 1]);
            }
        }
        let mut best: HashMap<_, _> =
            places.iter().flatten().map(|&place| (place, Candidate::default())).collect();
        for index in 0..texts.len() {
            offer_rows(texts, index, &numbers, &mut best);
        }
        Self { texts, files: &debug.files, lines, places, best }
    }

    /// By the instruction's index in the listing.
    pub fn place_of(&self, instruction: usize) -> Option<Place> {
        self.places[instruction]
    }

    pub fn place_of_line(&self, line: nir::Line) -> Option<Place> {
        self.lines[line.0 as usize]
    }

    pub fn file_name(&self, place: Place) -> &'a str {
        &self.files[place.file]
    }

    pub fn row_at(&self, place: Place) -> Option<&Row> {
        self.best.get(&place).filter(|best| !best.is_disputed)?.row.as_ref()
    }

    /// Without its indentation, and never empty.
    pub fn text_at(&self, place: Place) -> Option<&'a str> {
        self.row_at(place).map(|row| row.trimmed(self.texts)).filter(|text| !text.is_empty())
    }
}

impl Row {
    fn trimmed<'a>(&self, texts: &'a [SourceText]) -> &'a str {
        &texts[self.text].text[self.bytes.clone()]
    }
}

/// A wait belongs to the instruction that needs it.
fn serves_next(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, s_nop | s_clause | s_delay_alu) || opcode.name().starts_with("s_wait")
}

fn remove_preamble(text: &mut String) {
    let mut rest = text.as_str();
    while let Some((_, next)) = rest.strip_prefix(OPTION_COMMENT).and_then(|it| it.split_once('\n'))
    {
        rest = next;
    }
    let rest = rest.strip_prefix("#line 1\n").filter(|_| rest.len() < text.len()).unwrap_or(text);
    let rest = rest.trim_start_matches('\u{feff}');
    text.drain(..text.len() - rest.len());
}

/// Makes each row of a text a candidate for the place that it goes by.
fn offer_rows(
    texts: &[SourceText],
    text: usize,
    numbers: &HashMap<String, usize>,
    best: &mut HashMap<Place, Candidate>,
) {
    let own_file = numbers.get(&unescaped(&texts[text].file)).copied();
    let (mut file, mut end) = (own_file, 0);
    for (index, Numbered { whole, line, has_code, next_file }) in
        numbered(&texts[text].text).enumerate()
    {
        end += whole.len();
        if let Some((file_number, line)) = file.zip(line)
            && let Some(candidate) = best.get_mut(&Place { file: file_number, line })
        {
            let start = end - whole.trim_start().len();
            let row = Row { text, index, bytes: start..start + whole.trim().len() };
            candidate.offer(row, (has_code, file == own_file), texts);
        }
        if let Some(name) = next_file {
            file = numbers.get(&name).copied();
        }
    }
}

impl Candidate {
    fn offer(&mut self, row: Row, rank: (bool, bool), texts: &[SourceText]) {
        match &self.row {
            Some(_) if rank < self.rank => {}
            Some(held) if rank == self.rank => {
                self.is_disputed |= held.trimmed(texts) != row.trimmed(texts);
            }
            _ => *self = Self { rank, row: Some(row), is_disputed: false },
        }
    }
}
