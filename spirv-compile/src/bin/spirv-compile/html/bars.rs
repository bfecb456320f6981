//! The bars that show how many waves each resource allows by itself.

use aco_like_backend::Ceiling;

use crate::occupancy::{Occupancy, Resource};
use crate::words::counted;

pub struct Bar {
    pub name: &'static str,
    pub used: String,
    pub waves: u32,
    pub is_limit: bool,
    /// For each number of waves from 1 up, the most that gives just so many.
    pub most: Vec<String>,
}

pub fn of(occupancy: &Occupancy) -> Vec<Bar> {
    let bar = |resource: Resource| {
        let claim = occupancy.claim(resource);
        let most = |waves| {
            let step = claim.steps.iter().find(|step| step.waves == waves);
            step.map_or(String::new(), |step| amount(step.up_to))
        };
        let is_for_inputs = resource == Resource::Lds && occupancy.input_lds_bytes() > 0;
        (claim.used > 0).then(|| Bar {
            name: if is_for_inputs { "Inputs' LDS" } else { resource.name() },
            used: claim.used.to_string(),
            waves: claim.waves,
            is_limit: occupancy.is_limit(resource),
            most: (1..=occupancy.chip_waves).map(most).collect(),
        })
    };
    let limits = &occupancy.limits;
    let workgroup = occupancy.has_workgroups().then(|| Bar {
        name: "Workgroup",
        used: counted(limits.group_waves, "wave"),
        waves: limits.most_waves,
        is_limit: occupancy.waves == limits.most_waves && limits.ceiling != Ceiling::Chip,
        most: vec![String::new(); occupancy.chip_waves as usize],
    });
    Resource::ALL.into_iter().filter_map(bar).chain(workgroup).collect()
}

fn amount(amount: u32) -> String {
    const KIB: u32 = 1024;
    match amount {
        ..KIB => amount.to_string(),
        _ => format!("{}K", (f64::from(amount) * 10.0 / f64::from(KIB)).floor() / 10.0),
    }
}
