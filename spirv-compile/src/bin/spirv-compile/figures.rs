//! The figures of one shader. Listings, tables and pages all take theirs from here, and so agree.

use aco_like_backend::Live;
use spirv_compile::findings::Findings;
use spirv_compile::{Estimate, Statistics};

use crate::kind::{Kind, Mix};
use crate::occupancy::Occupancy;
use crate::profile::Executed;

pub struct Figures {
    pub statistics: Statistics,
    pub estimate: Option<Estimate>,
    pub occupancy: Occupancy,
    /// The most of each bank.
    pub live: Live,
    pub mix: Mix,
    /// Only from a profile.
    pub executed: Option<Executed>,
}

impl Figures {
    pub fn new(findings: &Findings, executed: Option<Executed>) -> Self {
        let most =
            |count: fn(&Live) -> u32| findings.usage.live.iter().map(count).max().unwrap_or(0);
        Self {
            statistics: findings.statistics,
            estimate: findings.estimate(),
            occupancy: Occupancy::new(findings),
            live: Live { sgprs: most(|it| it.sgprs), vgprs: most(|it| it.vgprs) },
            mix: Mix::of(findings.listing.iter().map(|it| Kind::of(it.inst.opcode))),
            executed,
        }
    }

    /// What the VGPRs cost through which the halves of a gfx10 wave64 exchange values. They count
    /// as used, but come on top of those that are allocated.
    pub fn shared_vgprs(&self) -> u32 {
        self.occupancy.limits.vgprs.used.saturating_sub(self.statistics.vgprs)
    }
}
