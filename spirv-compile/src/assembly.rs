//! Finished code as text that `llvm-mc` assembles to the same bytes.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use aco_like_backend::{Binary, Listed};
use amdgpu::Target;
use amdgpu::isa::{Fields, OpcodeFlags};

const DATA_WORDS_PER_LINE: usize = 4;

pub(crate) fn write(
    symbol: &str,
    shader: &nir::Shader,
    binary: &Binary,
    target: &Target,
) -> String {
    let mut text = String::new();
    write_to(&mut text, symbol, shader, binary, target).expect("a string takes any text");
    text
}

fn write_to(
    out: &mut String,
    symbol: &str,
    shader: &nir::Shader,
    binary: &Binary,
    target: &Target,
) -> fmt::Result {
    let targets = BTreeSet::from_iter(binary.listing.iter().filter_map(branch_target));
    // Local labels carry the symbol, so that the listings of several entry points can be joined.
    let label = |word: u32| format!(".L{symbol}_{:x}", word * 4);
    writeln!(out, "{symbol}:")?;
    let mut line = nir::Line::UNKNOWN;
    for listed in &binary.listing {
        if targets.contains(&listed.word) {
            writeln!(out, "{}:", label(listed.word))?;
        }
        if listed.line != line && listed.line != nir::Line::UNKNOWN {
            line = listed.line;
            let location = shader.locations[line.0 as usize - 1];
            let file = shader.files.get(location.file as usize).map_or("", String::as_str);
            writeln!(out, "; {}:{}", file.escape_debug(), location.line)?;
        }
        match branch_target(listed).map(label) {
            Some(label) => writeln!(out, "\t{}", listed.inst.display(target).with_label(&label))?,
            None => writeln!(out, "\t{}", listed.inst.display(target))?,
        }
    }
    // Not indented, since tools count the indented lines as instructions.
    let data = binary.words.len() - shader.constant_data.len().div_ceil(4);
    if let padding @ 1.. = data - binary.code_words as usize {
        writeln!(out, ".rept {padding}\ns_code_end\n.endr")?;
    }
    for words in binary.words[data..].chunks(DATA_WORDS_PER_LINE) {
        let words: Vec<_> = words.iter().map(|word| format!("{word:#010x}")).collect();
        writeln!(out, ".long {}", words.join(", "))?;
    }
    Ok(())
}

/// The index of the word that a branch goes to.
fn branch_target(listed: &Listed) -> Option<u32> {
    match listed.inst.fields {
        Fields::Imm(offset) if listed.inst.opcode.has(OpcodeFlags::BRANCH) => {
            (listed.word + 1).checked_add_signed((offset as i16).into())
        }
        _ => None,
    }
}
