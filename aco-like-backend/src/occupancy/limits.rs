//! Explains an occupancy: what each resource allows, and what less of it would.

use serde::{Deserialize, Serialize};

use super::Occupancy;
use crate::ir::Bank;
use crate::liveness::Demand;

/// Why a shader has the occupancy that it has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// Registers count up to the last that the code names, without rounding or VCC.
    pub vgprs: Claim,
    pub sgprs: Claim,
    /// In bytes for a workgroup, or for a pixel wave's attributes.
    pub lds: Claim,
    /// The waves on a SIMD if the shader took none of those, and why there would be no more.
    pub most_waves: u32,
    pub ceiling: Ceiling,
    pub group_waves: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ceiling {
    Chip,
    /// No more than this many workgroups are resident together.
    GroupCount(u32),
    /// There is room for more waves, but not for a whole workgroup.
    GroupSize,
}

/// How much of a resource a shader takes, and the waves that each amount would allow.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub used: u32,
    /// What it would use if nothing were spilled. A saving counts from here.
    pub needed: u32,
    /// So much is live that counting stopped at `needed`.
    pub needs_more: bool,
    pub waves: u32,
    /// From the most waves down.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    pub up_to: u32,
    pub waves: u32,
}

/// The registers of one bank that the code asked for before it was spilled.
#[derive(Clone, Copy, Default)]
pub struct Unspilled {
    pub registers: u32,
    pub is_lower_bound: bool,
}

impl Claim {
    fn new(used: u32, most: u32, unit: u32, waves: impl Fn(u32) -> u32) -> Self {
        let amounts = (1..=most / unit).rev().map(|units| units * unit);
        let mut steps = Vec::from_iter(amounts.map(|up_to| Step { up_to, waves: waves(up_to) }));
        steps.dedup_by_key(|step| step.waves);
        steps.reverse();
        Self { used, needed: used, needs_more: false, waves: waves(used), steps }
    }

    /// The nearest step that has more waves.
    pub fn next_step(&self) -> Option<Step> {
        self.steps.iter().rfind(|step| step.waves > self.waves).copied()
    }
}

impl Occupancy {
    /// What each resource allows by itself. The least of these is [`Self::waves`].
    pub fn limits(&self, named: Demand, unspilled: [Unspilled; 2]) -> Limits {
        let (free, none, target) = (self.with_lds(0), Demand::default(), &self.target);
        let most = self.registers(1);
        let claim = |bank: Bank| {
            let waves = |count| {
                let mut alone = none;
                alone[bank] = count as i32;
                free.waves(alone)
            };
            let claim = Claim::new(named[bank] as u32, most[bank] as u32, 1, waves);
            let Unspilled { registers, is_lower_bound } = unspilled[bank as usize];
            Claim { needed: registers.max(claim.used), needs_more: is_lower_bound, ..claim }
        };
        let lds_waves = |bytes| self.with_lds(bytes).waves(none);
        let ceiling = match free.waves(none) {
            waves if waves == target.max_waves_per_simd => Ceiling::Chip,
            waves if waves == free.most_waves => Ceiling::GroupCount(self.group_slots),
            _ => Ceiling::GroupSize,
        };
        Limits {
            vgprs: claim(Bank::Vector),
            sgprs: claim(Bank::Scalar),
            lds: Claim::new(self.group_lds, target.lds_bytes_per_cu, target.lds_granule, lds_waves),
            most_waves: free.waves(none),
            ceiling,
            group_waves: self.group_waves,
        }
    }
}
