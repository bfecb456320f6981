//! What limits occupancy, and what would raise it: in figures and in words.

use aco_like_backend::{Ceiling, Claim, Limits, Step};
use spirv_compile::Stage;
use spirv_compile::findings::Findings;

use crate::words::counted;

pub struct Occupancy {
    pub limits: Limits,
    pub waves: u32,
    pub chip_waves: u32,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    Vgprs,
    Sgprs,
    Lds,
}

impl Resource {
    pub const ALL: [Self; 3] = [Self::Vgprs, Self::Sgprs, Self::Lds];

    pub fn name(self) -> &'static str {
        ["VGPRs", "SGPRs", "LDS"][self as usize]
    }
}

impl Occupancy {
    pub fn new(findings: &Findings) -> Self {
        Self {
            limits: findings.usage.limits.clone(),
            waves: findings.statistics.waves_per_simd,
            chip_waves: findings.target.max_waves_per_simd,
            stage: findings.stage,
        }
    }

    pub fn claim(&self, resource: Resource) -> &Claim {
        [&self.limits.vgprs, &self.limits.sgprs, &self.limits.lds][resource as usize]
    }

    pub fn is_limit(&self, resource: Resource) -> bool {
        self.claim(resource).waves == self.waves && self.waves < self.limits.most_waves
    }

    fn limiting(&self) -> impl Iterator<Item = Resource> {
        Resource::ALL.into_iter().filter(|&resource| self.is_limit(resource))
    }

    /// What to stay within for more waves, if this resource stands in their way.
    pub fn goal(&self, resource: Resource) -> Option<Step> {
        self.claim(resource).next_step().filter(|_| self.is_limit(resource))
    }

    /// The least of it that must go for more waves, counted from before any spilling.
    pub fn saving(&self, resource: Resource) -> u32 {
        self.goal(resource).map_or(0, |goal| self.claim(resource).needed.saturating_sub(goal.up_to))
    }

    pub fn waves_after_saving(&self) -> u32 {
        let waves =
            |resource| self.goal(resource).map_or(self.claim(resource).waves, |it| it.waves);
        Resource::ALL.map(waves).into_iter().min().unwrap_or(self.waves)
    }

    /// In a word or two.
    pub fn limiter(&self) -> String {
        match (&Vec::from_iter(self.limiting().map(Resource::name))[..], self.limits.ceiling) {
            ([], Ceiling::Chip) => "the chip".into(),
            ([], Ceiling::GroupCount(_)) => "workgroup count".into(),
            ([], Ceiling::GroupSize) => "workgroup size".into(),
            (names, _) => names.join(" and "),
        }
    }

    /// The same for a table, as in `vgprs+lds` or `workgroup_size`.
    pub fn limiter_key(&self) -> String {
        self.limiter().replace("the ", "").replace(" and ", "+").replace(' ', "_").to_lowercase()
    }

    /// The chip keeps a pixel wave's attributes in LDS, though the shader asks for none.
    pub fn input_lds_bytes(&self) -> u32 {
        if self.stage == Stage::Fragment { self.limits.lds.used } else { 0 }
    }

    /// Whether its waves come and go in workgroups that could limit it.
    pub fn has_workgroups(&self) -> bool {
        matches!(self.stage, Stage::Compute | Stage::Task) || self.limits.group_waves > 1
    }

    pub fn advice(&self) -> String {
        let spilling = Resource::ALL.into_iter().filter_map(|resource| {
            let (claim, name) = (self.claim(resource), resource.name());
            let needed = format!("{}{}", bound(claim), claim.needed);
            (claim.needed > claim.used)
                .then(|| format!("Without spilling it needs {needed} {name}. "))
        });
        let savings = Vec::from_iter(Resource::ALL.into_iter().filter_map(|it| self.to_save(it)));
        let advice = match savings.join(" and ").split_at_checked(1) {
            Some((first, rest)) => {
                format!(
                    "{}{rest} would give {} waves.",
                    first.to_uppercase(),
                    self.waves_after_saving()
                )
            }
            None => self.at_ceiling(),
        };
        String::from_iter(spilling) + &advice
    }

    fn to_save(&self, resource: Resource) -> Option<String> {
        let (unit, of) = match (resource, self.stage) {
            (Resource::Vgprs, _) => ("VGPR", ""),
            (Resource::Sgprs, _) => ("SGPR", ""),
            (Resource::Lds, Stage::Fragment) => ("byte", " of LDS for interpolated inputs"),
            (Resource::Lds, Stage::Compute | Stage::Task) => ("byte", " of LDS"),
            (Resource::Lds, _) => ("byte", " of LDS for inputs and outputs"),
        };
        let (bound, fewer) = (bound(self.claim(resource)), counted(self.saving(resource), unit));
        Some(format!("{bound}{fewer} fewer{of} ({} or less)", self.goal(resource)?.up_to))
    }

    /// When no saving would help.
    fn at_ceiling(&self) -> String {
        let group = counted(self.limits.group_waves, "wave");
        match self.limits.ceiling {
            Ceiling::Chip => "A SIMD holds no more.".into(),
            Ceiling::GroupCount(groups) => format!(
                "Only {groups} workgroups of {group} are resident at once. Larger ones, or ones \
                 of a single wave, would raise this limit."
            ),
            Ceiling::GroupSize => format!(
                "Another workgroup of {group} does not fit whole. Smaller ones would raise this limit."
            ),
        }
    }
}

fn bound(claim: &Claim) -> &'static str {
    if claim.needs_more { "at least " } else { "" }
}
