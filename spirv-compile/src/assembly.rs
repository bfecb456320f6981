//! Finished code as text that `llvm-mc` assembles to the same bytes.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use aco_like_backend::Listed;
use amdgpu::isa::{Fields, OpcodeFlags};

use crate::findings::{Findings, printable};

const DATA_WORDS_PER_LINE: usize = 4;
/// Of a file's name or a line's text. A line may be quoted for every instruction.
const MOST_QUOTED_CHARACTERS: usize = 200;

pub(crate) fn write(findings: &Findings) -> String {
    let mut text = String::new();
    write_to(&mut text, findings).expect("a string takes any text");
    text
}

fn write_to(out: &mut String, findings: &Findings) -> fmt::Result {
    let Findings { target, symbol, statistics, code, listing, .. } = findings;
    let quotes = findings.quotes();
    let targets = BTreeSet::from_iter(listing.iter().filter_map(branch_target));
    // Local labels carry the symbol, so that the listings of several entry points can be joined.
    let label = |word: u32| format!(".L{symbol}_{:x}", word * 4);
    writeln!(out, "{symbol}:")?;
    let mut last_place = None;
    for (index, listed) in listing.iter().enumerate() {
        if targets.contains(&listed.word) {
            writeln!(out, "{}:", label(listed.word))?;
        }
        if let Some(place) = quotes.place_of(index)
            && last_place.replace(place) != Some(place)
        {
            let quoted = |text| printable(text, MOST_QUOTED_CHARACTERS);
            write!(out, "; {}:{}", quoted(quotes.file_name(place)), place.line)?;
            match quotes.text_at(place) {
                Some(text) => writeln!(out, "  {}", quoted(text))?,
                None => writeln!(out)?,
            }
        }
        match branch_target(listed).map(label) {
            Some(label) => writeln!(out, "\t{}", listed.inst.display(target).with_label(&label))?,
            None => writeln!(out, "\t{}", listed.inst.display(target))?,
        }
    }
    // Not indented, since tools count the indented lines as instructions.
    let data = code.len() - statistics.constant_bytes as usize / 4;
    if let padding @ 1.. = data - statistics.code_bytes as usize / 4 {
        writeln!(out, ".rept {padding}\ns_code_end\n.endr")?;
    }
    for words in code[data..].chunks(DATA_WORDS_PER_LINE) {
        let words: Vec<_> = words.iter().map(|word| format!("{word:#010x}")).collect();
        writeln!(out, ".long {}", words.join(", "))?;
    }
    Ok(())
}

/// The index of the word that a branch goes to.
pub fn branch_target(listed: &Listed) -> Option<u32> {
    match listed.inst.fields {
        Fields::Imm(offset) if listed.inst.opcode.has(OpcodeFlags::BRANCH) => {
            (listed.word + 1).checked_add_signed((offset as i16).into())
        }
        _ => None,
    }
}
