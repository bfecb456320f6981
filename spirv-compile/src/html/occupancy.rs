//! Puts into words what the back end says limits occupancy.

use aco_like_backend::{Ceiling, Claim, Limits};

use super::{Findings, counted};
use crate::{Shader, Stage};

pub struct Occupancy {
    pub chip_waves: u32,
    /// What limits it, in a word or two.
    pub limiter: String,
    pub advice: String,
    pub rows: Vec<Row>,
}

/// A resource, and what it allows by itself.
pub struct Row {
    pub name: &'static str,
    pub used: String,
    pub waves: u32,
    pub is_limit: bool,
    /// For each number of waves from 1 up, the most that gives just so many.
    pub most: Vec<String>,
}

struct Resource<'a> {
    name: &'static str,
    /// Its unit, and what follows that.
    noun: (&'static str, &'static str),
    claim: &'a Claim,
}

impl Occupancy {
    pub fn new(findings: &Findings, shader: &Shader) -> Self {
        let (limits, waves) = (&findings.usage.limits, shader.statistics.waves_per_simd);
        let chip_waves = findings.target.max_waves_per_simd;
        let lds = match shader.stage {
            Stage::Fragment => " of LDS for interpolated inputs",
            Stage::Compute | Stage::Task => " of LDS",
            _ => " of LDS for inputs and outputs",
        };
        let resources = [
            Resource { name: "VGPRs", noun: ("VGPR", ""), claim: &limits.vgprs },
            Resource { name: "SGPRs", noun: ("SGPR", ""), claim: &limits.sgprs },
            Resource { name: "LDS", noun: ("byte", lds), claim: &limits.lds },
        ];
        debug_assert_eq!(resources.iter().map(|it| it.claim.waves).min(), Some(waves));
        let is_limit =
            |resource: &Resource| resource.claim.waves == waves && waves < limits.most_waves;
        let limiting = Vec::from_iter(resources.iter().filter(|resource| is_limit(resource)));
        let (limiter, advice) = match limiting[..] {
            [] => at_ceiling(limits),
            _ => (
                Vec::from_iter(limiting.iter().map(|it| it.name)).join(" and "),
                saving(&resources, waves),
            ),
        };
        let advice = String::from_iter(resources.iter().filter_map(Resource::spilling)) + &advice;
        let used = resources.iter().filter(|resource| resource.claim.used > 0);
        let mut rows = Vec::from_iter(used.map(|it| it.row(is_limit(it), chip_waves)));
        if shader.stage == Stage::Compute || shader.workgroup_waves > 1 {
            rows.push(Row {
                name: "Workgroup",
                used: counted(limits.group_waves, "wave"),
                waves: limits.most_waves,
                is_limit: waves == limits.most_waves && limits.ceiling != Ceiling::Chip,
                most: vec![String::new(); chip_waves as usize],
            });
        }
        Self { chip_waves, limiter, advice, rows }
    }
}

impl Resource<'_> {
    /// A sentence on why a saving is more than the bars suggest.
    fn spilling(&self) -> Option<String> {
        let Claim { used, needed, needs_more, .. } = *self.claim;
        let bound = if needs_more { "at least " } else { "" };
        (needed > used)
            .then(|| format!("Without spilling it needs {bound}{needed} {}. ", self.name))
    }

    fn row(&self, is_limit: bool, chip_waves: u32) -> Row {
        const KIB: u32 = 1024;
        let amount = |amount: u32| match amount {
            ..KIB => amount.to_string(),
            _ => format!("{}K", (amount * 10 / KIB) as f32 / 10.0),
        };
        let most = |waves| {
            let step = self.claim.steps.iter().find(|step| step.waves == waves);
            step.map_or(String::new(), |step| amount(step.up_to))
        };
        Row {
            name: self.name,
            used: self.claim.used.to_string(),
            waves: self.claim.waves,
            is_limit,
            most: (1..=chip_waves).map(most).collect(),
        }
    }
}

/// The least that must go for more waves than these.
fn saving(resources: &[Resource], waves: u32) -> String {
    let (mut savings, mut reached) = (Vec::new(), u32::MAX);
    for Resource { noun: (unit, of), claim, .. } in resources {
        match claim.next_step().filter(|_| claim.waves == waves) {
            Some(step) => {
                let fewer = counted(claim.needed - step.up_to, unit);
                let bound = if claim.needs_more { "at least " } else { "" };
                savings.push(format!("{bound}{fewer} fewer{of} ({} or less)", step.up_to));
                reached = reached.min(step.waves);
            }
            None => reached = reached.min(claim.waves),
        }
    }
    let savings = savings.join(" and ");
    format!("{}{} would give {reached} waves.", savings[..1].to_uppercase(), &savings[1..])
}

/// The limiter and the advice when no saving would help.
fn at_ceiling(limits: &Limits) -> (String, String) {
    let group = counted(limits.group_waves, "wave");
    let (limiter, advice) = match limits.ceiling {
        Ceiling::Chip => ("the chip", "A SIMD holds no more.".into()),
        Ceiling::GroupCount(groups) => (
            "workgroup count",
            format!(
                "Only {groups} workgroups of {group} are resident at once. Larger ones, or ones \
                 of a single wave, would raise this limit."
            ),
        ),
        Ceiling::GroupSize => (
            "workgroup size",
            format!(
                "Another workgroup of {group} does not fit whole. Smaller ones would raise this limit."
            ),
        ),
    };
    (limiter.into(), advice)
}
