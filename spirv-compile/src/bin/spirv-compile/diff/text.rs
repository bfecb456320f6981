//! A diff as text.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};

use super::align::{Hunk, Stretch};
use super::{Change, Pair, Report};

const SIGNS: [(char, AnsiColor); 2] = [('-', AnsiColor::Red), ('+', AnsiColor::Green)];
const FAINT: Style = Style::new().dimmed();

struct Writer {
    out: String,
    has_colour: bool,
}

pub fn write(report: &Report, has_colour: bool) -> Result<String, fmt::Error> {
    let mut writer = Writer { out: String::new(), has_colour };
    for pair in &report.pairs {
        writer.pair(pair)?;
    }
    report.unpaired.iter().try_for_each(|line| writeln!(writer.out, "{line}"))?;
    Ok(writer.out)
}

impl Writer {
    fn line(&mut self, style: Style, text: fmt::Arguments) -> fmt::Result {
        let style = if self.has_colour { style } else { Style::new() };
        writeln!(self.out, "{style}{}{style:#}", text.to_string().trim_end())
    }

    fn pair(&mut self, pair: &Pair) -> fmt::Result {
        if !self.out.is_empty() {
            writeln!(self.out)?;
        }
        for (marks, side) in ["---", "+++"].iter().zip(&pair.sides) {
            self.line(Style::new().bold(), format_args!("{marks} {}", side.title))?;
        }
        for Change { name, values: [old, new], difference, is_worse } in &pair.changes {
            let style = is_worse.map_or(Style::new(), |it| SIGNS[usize::from(!it)].1.on_default());
            self.line(style, format_args!("{name:<22}{old:>8} -> {new:<8} {difference}"))?;
        }
        if pair.changes.is_empty() {
            writeln!(self.out, "No figure changed.")?;
        }
        writeln!(self.out, "{}", pair.summary())?;
        pair.hunks
            .iter()
            .filter(|hunk| hunk.has_change())
            .try_for_each(|hunk| self.hunk(pair, hunk))
    }

    /// What both sides have is shown as the new one has it.
    fn hunk(&mut self, pair: &Pair, hunk: &Hunk) -> fmt::Result {
        let [old, new] = hunk.stretches[0].sides.each_ref().map(|side| side.start + 1);
        self.line(
            AnsiColor::Cyan.on_default(),
            format_args!("\n@@ instruction {old} -> {new} @@"),
        )?;
        let mut quoted = None;
        for Stretch { is_equal, sides } in &hunk.stretches {
            for number in usize::from(*is_equal)..2 {
                let (side, (sign, colour)) = (&pair.sides[number], SIGNS[number]);
                let (sign, style) =
                    if *is_equal { (' ', Style::new()) } else { (sign, colour.on_default()) };
                for index in sides[number].clone() {
                    if let Some(block) = side.block_at(index).filter(|_| number == 1) {
                        self.line(FAINT, format_args!(" B{block}:"))?;
                    }
                    if let Some(source) =
                        side.source(index).filter(|it| Some(it) != quoted.as_ref())
                    {
                        self.line(FAINT, format_args!(" ; {}", quoted.insert(source)))?;
                    }
                    let mnemonic = &side.code.instructions[index].mnemonic;
                    self.line(style, format_args!("{sign}\t{mnemonic} {}", side.operands(index)))?;
                }
            }
        }
        Ok(())
    }
}
