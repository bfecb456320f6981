//! Assembly in colour.

use std::io::stdout;

use anstyle::{AnsiColor, Style};
use clap::ColorChoice;

const COMMENT: Style = AnsiColor::Green.on_default();
const LABEL: Style = Style::new().bold();
const VECTOR: Style = AnsiColor::Cyan.on_default();
const SCALAR: Style = AnsiColor::Blue.on_default();
const MEMORY: Style = AnsiColor::Yellow.on_default();
const CONTROL: Style = AnsiColor::Magenta.on_default();
const WAIT: Style = Style::new().dimmed();

/// By how a mnemonic starts. The first that fits counts, and what none fits is [`MEMORY`].
const MNEMONICS: [(&[&str], Style); 5] = [
    (&["s_wait", "s_nop", "s_barrier", "s_delay"], WAIT),
    (&["s_branch", "s_cbranch", "s_setpc", "s_endpgm"], CONTROL),
    (&["s_load", "s_buffer"], MEMORY),
    (&["s_"], SCALAR),
    (&["v_"], VECTOR),
];

/// Unless told, only a terminal gets colour, and only as `NO_COLOR`, `TERM` and the like allow.
pub fn is_wanted(choice: ColorChoice, to_standard_output: bool) -> bool {
    match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => {
            to_standard_output
                && anstream::AutoStream::choice(&stdout()) != anstream::ColorChoice::Never
        }
    }
}

pub fn paint(assembly: &str) -> String {
    assembly.lines().map(paint_line).collect()
}

fn paint_line(line: &str) -> String {
    let Some(instruction) = line.strip_prefix('\t') else {
        let style = match line {
            _ if line.starts_with(';') => COMMENT,
            _ if line.ends_with(':') => LABEL,
            _ => Style::new(),
        };
        return format!("{style}{line}{style:#}\n");
    };
    let (mnemonic, operands) =
        instruction.split_at(instruction.find(' ').unwrap_or(instruction.len()));
    let fitting =
        MNEMONICS.iter().find(|(starts, _)| starts.iter().any(|it| mnemonic.starts_with(it)));
    let style = fitting.map_or(MEMORY, |&(_, style)| style);
    format!("\t{style}{mnemonic}{style:#}{operands}\n")
}
