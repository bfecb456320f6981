//! Lines two listings up.
//!
//! One changed line of source renumbers the registers and moves the labels of all that follows. So
//! instructions are equal if they have the same opcode, modifiers and constants, and registers of the
//! same banks.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

use crate::code::Instruction;

/// Rows that are shown before and after a change.
const CONTEXT: usize = 3;
/// The search is quadratic where listings have little in common. After this it settles for more changes.
const PATIENCE: Duration = Duration::from_secs(5);

/// Instructions of the old listing, and those of the new one that take their place.
pub struct Stretch {
    pub is_equal: bool,
    pub sides: [Range<usize>; 2],
}

/// Changes with the instructions around them, or what lies between those.
pub struct Hunk {
    pub stretches: Vec<Stretch>,
}

impl Hunk {
    pub fn has_change(&self) -> bool {
        self.stretches.iter().any(|stretch| !stretch.is_equal)
    }

    /// Whether each is equal and starts a stretch, and its instruction on each side.
    pub fn rows(&self) -> impl Iterator<Item = (bool, bool, [Option<usize>; 2])> {
        self.stretches.iter().flat_map(|Stretch { is_equal, sides }| {
            let row = move |row| (*is_equal, row == 0, sides.clone().map(|mut side| side.nth(row)));
            (0..sides[0].len().max(sides[1].len())).map(row)
        })
    }
}

pub fn hunks(listings: [&[Instruction]; 2]) -> Vec<Hunk> {
    let steps = edit_script(listings);
    let (mut hunks, mut open, mut at) = (Vec::new(), Vec::new(), [0, 0]);
    for (index, step) in steps.iter().enumerate() {
        let mut take = |is_equal, lengths: [usize; 2]| {
            let sides = [0, 1].map(|side| at[side]..at[side] + lengths[side]);
            at = sides.clone().map(|side| side.end);
            (lengths != [0, 0]).then_some(Stretch { is_equal, sides })
        };
        let (tag, lengths) = (step.tag(), [step.old_range().len(), step.new_range().len()]);
        // Of equal rows, the first go with the change above them and the last with that below.
        let [head, tail] = [index > 0, index + 1 < steps.len()].map(|it| CONTEXT * usize::from(it));
        let is_too_short_to_fold = lengths[0] <= head + tail + 1 && steps.len() > 1;
        if tag != DiffTag::Equal || is_too_short_to_fold {
            open.extend(take(tag == DiffTag::Equal, lengths));
            continue;
        }
        open.extend(take(true, [head; 2]));
        hunks.push(std::mem::take(&mut open));
        hunks.push(Vec::from_iter(take(true, [lengths[0] - head - tail; 2])));
        open.extend(take(true, [tail; 2]));
    }
    let all = hunks.into_iter().chain([open]).filter(|stretches| !stretches.is_empty());
    all.map(|stretches| Hunk { stretches }).collect()
}

/// By Myers' algorithm ("An O(ND) Difference Algorithm and Its Variations", 1986).
fn edit_script(listings: [&[Instruction]; 2]) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let [old, new] = listings.map(|listing| {
        Vec::from_iter(listing.iter().map(|it| {
            let next = numbers.len();
            *numbers.entry((it.opcode, shape(&it.operands))).or_insert(next)
        }))
    });
    capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE))
}

/// The operands, with each register's bank in place of its name.
fn shape(mut operands: &str) -> String {
    let mut shape = String::new();
    while !operands.is_empty() {
        let end = operands.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let word;
        (word, operands) = operands.split_at(end.unwrap_or(operands.len()).max(1));
        let is_numbered =
            word.starts_with(['s', 'v']) && word[1..].bytes().all(|it| it.is_ascii_digit());
        if is_numbered && word.len() == 1 && operands.starts_with('[') {
            operands = operands.split_once(']').map_or("", |(_, rest)| rest);
        }
        shape += match word {
            "vcc" | "vcc_lo" | "vcc_hi" => "s",
            "exec_lo" => "exec",
            _ if is_numbered => &word[..1],
            _ => word,
        };
    }
    shape
}
