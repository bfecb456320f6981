//! All that the page shows of one shader, but for its name.

use std::cmp::Reverse;

use amdgpu::timing::Stall;
use askama::Template;
use spirv_compile::findings::{Findings, Place};

use super::bars::{self, Bar};
use super::graph::{self, Graph};
use super::plot::Plot;
use super::source::{Line, Sources};
use crate::code::{Code, Instruction};
use crate::figures::Figures;
use crate::profile::{self, Work};
use crate::words::{abbreviated, counted, percent};

const MOST_HOLDERS: usize = 5;
const MOST_STALLS: usize = 3;

#[derive(Template)]
#[template(path = "section.html", whitespace = "minimize")]
pub struct Section<'a> {
    figures: &'a Figures,
    bars: Vec<Bar>,
    plot: Plot,
    sources: Sources,
    code: Code,
    graph: Graph,
}

/// A button that leads to what matters most.
struct Shortcut<'a> {
    figure: String,
    text: String,
    instruction: usize,
    line: Option<&'a Line>,
}

impl<'a> Section<'a> {
    pub fn new(findings: &Findings, figures: &'a Figures, work: &[Work]) -> Self {
        let quotes = findings.quotes();
        let code = Code::new(findings, &quotes, work);
        Self {
            figures,
            bars: bars::of(&figures.occupancy),
            plot: Plot::new(&findings.usage.live, &figures.occupancy),
            sources: Sources::new(findings, &quotes, &code),
            graph: Graph::new(&code),
            code,
        }
    }

    /// Each list with its class and its heading.
    fn shortcuts(&self) -> Vec<(&'static str, &'static str, Vec<Shortcut<'_>>)> {
        let all = [
            ("dearest", "Most cycles:", self.dearest()),
            ("holders", "VGPRs at the peak:", self.holders()),
            ("stalls", "Longest stalls:", self.stalls()),
        ];
        all.into_iter().filter(|list| !list.2.is_empty()).collect()
    }

    fn shortcut(&self, figure: String, text: String, instruction: usize) -> Shortcut<'_> {
        let line = self.sources.line(&self.code.instructions[instruction].place);
        Shortcut { figure, text, instruction, line }
    }

    /// The lines, or without any the blocks, each at its dearest instruction.
    fn dearest(&self) -> Vec<Shortcut<'_>> {
        let (Some(executed), all) = (&self.figures.executed, &self.code.instructions) else {
            return Vec::new();
        };
        let shortcut = |name: String, work: Work, members: &mut dyn Iterator<Item = usize>| {
            let at = members.min_by(|&a, &b| all[b].work.cycles.total_cmp(&all[a].work.cycles));
            self.shortcut(percent(work.share_of(executed.work.cycles)), name, at.unwrap_or(0))
        };
        if self.sources.lines.is_empty() {
            let blocks = self.code.blocks.iter().enumerate();
            let blocks =
                blocks.map(|it| (it, self.code.of_block(it.1).iter().map(|it| it.work).sum()));
            let dearest = profile::dearest(blocks).map(|((number, block), work)| {
                shortcut(format!("in B{number}"), work, &mut block.instructions.clone())
            });
            return dearest.collect();
        }
        let lines = self.sources.lines.iter().map(|it| (it, it.1.work));
        let dearest = profile::dearest(lines).map(|((&place, line), work)| {
            let mut members = (0..all.len()).filter(|&index| all[index].place == Some(place));
            shortcut(format!("in {}", line.name()), work, &mut members)
        });
        dearest.collect()
    }

    /// The lines whose results take the most VGPRs at the peak.
    fn holders(&self) -> Vec<Shortcut<'_>> {
        let mut lines = Vec::from_iter(self.sources.lines.iter().filter(|(_, line)| line.held > 0));
        lines.sort_by_key(|(_, line)| Reverse(line.held));
        let shortcut = |(&place, line): (&Place, &Line)| {
            let text = format!("from {}", line.name());
            self.shortcut(line.held.to_string(), text, self.run_before_peak(place))
        };
        lines.into_iter().take(MOST_HOLDERS).map(shortcut).collect()
    }

    /// The start of the line's last run of instructions before the peak. In a loop, values may
    /// come from after it.
    fn run_before_peak(&self, place: Place) -> usize {
        let (all, peak) = (&self.code.instructions, self.plot.banks[0].peak_at);
        let is_own = |instruction: &Instruction| instruction.place == Some(place);
        match all[..=peak].iter().rposition(is_own) {
            Some(last) => {
                all[..last].iter().rposition(|it| !is_own(it)).map_or(0, |other| other + 1)
            }
            None => all.iter().position(is_own).unwrap_or(peak),
        }
    }

    fn long_stalls(&self) -> impl Iterator<Item = (usize, Stall)> {
        let all = self.code.instructions.iter().enumerate();
        all.filter_map(|(index, instruction)| Some((index, self.code.long_stall(instruction)?)))
    }

    /// With a profile, those count most that were met most often.
    fn stalls(&self) -> Vec<Shortcut<'_>> {
        let weight = |&(index, stall): &(usize, Stall)| {
            let runs = self.code.instructions[index].work.instructions;
            f64::from(stall.cycles) * if self.figures.executed.is_some() { runs } else { 1.0 }
        };
        let mut stalls = Vec::from_iter(self.long_stalls().filter(|it| weight(it) > 0.0));
        stalls.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        let shortcut = |(index, stall): (usize, Stall)| {
            let text = format!("for {}", self.code.instructions[stall.cause].mnemonic);
            self.shortcut(stall.cycles.to_string(), text, index)
        };
        stalls.into_iter().take(MOST_STALLS).map(shortcut).collect()
    }

    /// What a stall waits for, and where that is.
    fn cause(&self, stall: &Stall) -> String {
        let cause = &self.code.instructions[stall.cause];
        match self.sources.line(&cause.place) {
            Some(line) => format!("{} of {}", cause.mnemonic, line.name()),
            None => format!("{} at {:x}", cause.mnemonic, cause.byte),
        }
    }

    fn lanes(work: &Work) -> String {
        work.lane_use().map_or(String::new(), |part| format!("{:.0}%", part * 100.0))
    }

    /// Nothing for zero, so that a column shows only what matters.
    fn amount(number: &f64) -> String {
        if *number > 0.0 { abbreviated(*number) } else { String::new() }
    }
}
