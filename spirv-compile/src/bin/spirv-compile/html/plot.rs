//! Live registers along the code. An instruction is one unit wide, and a register one unit high.

use std::fmt::Write;

use aco_like_backend::{Live, Step};

use crate::occupancy::{Occupancy, Resource};

pub struct Plot {
    pub banks: [Curve; 2],
}

pub struct Curve {
    pub name: &'static str,
    /// In SVG's path syntax, with `height` at the bottom.
    pub path: String,
    pub height: u32,
    pub peak: u32,
    /// The first instruction that has so many.
    pub peak_at: usize,
    /// What to stay within for more waves, if this bank stands in their way.
    pub goal: Option<Step>,
    /// The instructions that need more than that.
    pub over_goal: usize,
    /// More would be live without spilling.
    pub is_spilled: bool,
}

impl Plot {
    pub fn new(live: &[Live], occupancy: &Occupancy) -> Self {
        let curve = |name, bank, count: fn(&Live) -> u32| {
            let (claim, counts) = (occupancy.claim(bank), Vec::from_iter(live.iter().map(count)));
            Curve::new(name, &counts, occupancy.goal(bank), claim.needed > claim.used)
        };
        let vgprs = curve("VGPR", Resource::Vgprs, |live| live.vgprs);
        Self { banks: [vgprs, curve("SGPR", Resource::Sgprs, |live| live.sgprs)] }
    }
}

impl Curve {
    fn new(name: &'static str, counts: &[u32], goal: Option<Step>, is_spilled: bool) -> Self {
        let peak = counts.iter().copied().max().unwrap_or(0);
        let highest = peak.max(goal.map_or(0, |goal| goal.up_to));
        let height = highest.saturating_add(highest / 8 + 1);
        let (mut path, mut end) = (format!("M0 {height}"), 0);
        for run in counts.chunk_by(u32::eq) {
            end += run.len();
            write!(path, "V{}H{end}", height - run[0]).expect("a string takes any text");
        }
        let is_over = |count: &&u32| goal.is_some_and(|goal| **count > goal.up_to);
        Self {
            name,
            path: format!("{path}V{height}"),
            height,
            peak,
            peak_at: counts.iter().position(|&count| count == peak).unwrap_or(0),
            goal,
            over_goal: counts.iter().filter(is_over).count(),
            is_spilled,
        }
    }
}
