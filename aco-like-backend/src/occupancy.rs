//! How many waves fit on a SIMD, and how many registers each may have.

use amdgpu::Target;

use crate::ir::Bank;
use crate::liveness::Demand;
use crate::{HardwareStage, Launch};

/// The LDS that the interpolator takes for an attribute: three vertices of four channels.
const BYTES_PER_INTERPOLANT: u32 = 48;
/// Charged besides VCC when the wave uses scratch instructions: FLAT_SCRATCH, and XNACK_MASK below it.
const SCRATCH_SGPRS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Occupancy {
    target: Target,
    /// The SIMDs that a workgroup spreads over, and its waves.
    simds: u32,
    group_waves: u32,
    /// The LDS that a workgroup asks for, and what those SIMDs have.
    group_lds: u32,
    lds_pool: u32,
    /// The workgroups that those SIMDs can keep track of.
    group_slots: u32,
    /// A workgroup's waves must all be resident, so no fewer will do.
    pub fewest_waves: u32,
    /// What LDS and the number of workgroups allow.
    pub most_waves: u32,
    pub uses_scratch: bool,
}

impl Occupancy {
    pub fn new(info: &nir::Info, launch: &Launch) -> Self {
        let target = launch.target;
        let group_waves = info.workgroup_invocations().div_ceil(target.wave_size).max(1);
        let (units, group_lds) = match launch.stage {
            HardwareStage::Vertex | HardwareStage::Primitive => (1, 0),
            HardwareStage::Pixel => (1, launch.interpolants * BYTES_PER_INTERPOLANT),
            HardwareStage::Compute => (target.cus_per_workgroup, info.shared_bytes),
        };
        let simds = units * target.simds_per_cu;
        let waves_in_all = simds * target.max_waves_per_simd;
        let without_lds = Self {
            target,
            simds,
            group_waves,
            group_lds: 0,
            lds_pool: units * target.lds_bytes_per_cu,
            // A workgroup of one wave needs no barrier, and so no slot.
            group_slots: if group_waves > 1 {
                units * target.workgroups_per_cu
            } else {
                waves_in_all
            },
            fewest_waves: group_waves.div_ceil(simds),
            most_waves: 0,
            uses_scratch: info.scratch_bytes > 0,
        };
        without_lds.with_lds(group_lds)
    }

    fn with_lds(self, group_lds: u32) -> Self {
        let allocated = group_lds.next_multiple_of(self.target.lds_granule);
        let groups = (self.lds_pool / allocated.max(1)).min(self.group_slots);
        let waves = (groups * self.group_waves).div_ceil(self.simds);
        Self { group_lds, most_waves: waves.min(self.target.max_waves_per_simd), ..self }
    }

    fn extra_sgprs(&self) -> u32 {
        let has_base = self.uses_scratch && self.target.has_global_memory;
        self.target.extra_sgprs + if has_base { SCRATCH_SGPRS } else { 0 }
    }

    /// The registers that a wave is charged if its code names this many.
    pub fn allocated(&self, named: Demand) -> (u32, u32) {
        let sgprs = named[Bank::Scalar] as u32 + self.extra_sgprs();
        let vgprs = named[Bank::Vector].max(1) as u32;
        (
            sgprs.next_multiple_of(self.target.sgpr_granule),
            vgprs.next_multiple_of(self.target.vgpr_granule),
        )
    }

    pub fn waves(&self, named: Demand) -> u32 {
        let (sgprs, vgprs) = self.allocated(named);
        let fitting = (self.target.sgpr_pool / sgprs).min(self.target.vgpr_pool / vgprs);
        // Only whole workgroups are started.
        let groups = (fitting.min(self.most_waves) * self.simds / self.group_waves).max(1);
        (groups * self.group_waves).div_ceil(self.simds).min(self.most_waves)
    }

    /// The most registers that code may name and still fit this many waves.
    pub fn registers(&self, waves: u32) -> Demand {
        let target = &self.target;
        let share =
            |pool: u32, granule: u32| pool / waves.max(self.fewest_waves) / granule * granule;
        let sgprs = share(target.sgpr_pool, target.sgpr_granule) - self.extra_sgprs();
        let vgprs = share(target.vgpr_pool, target.vgpr_granule);
        Demand::new(sgprs.min(target.addressable_sgprs), vgprs.min(target.addressable_vgprs))
    }

    /// What each resource allows by itself. The least of these is [`Self::waves`].
    pub fn limits(&self, named: Demand) -> Limits {
        let (free, none, target) = (self.with_lds(0), Demand::default(), &self.target);
        let most = self.registers(1);
        let claim = |bank: Bank| {
            let waves = |count| {
                let mut alone = none;
                alone[bank] = count as i32;
                free.waves(alone)
            };
            Claim::new(named[bank] as u32, most[bank] as u32, 1, waves)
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

/// Why a shader has the occupancy that it has.
#[derive(Clone, Debug)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ceiling {
    Chip,
    /// No more than this many workgroups are resident together.
    GroupCount(u32),
    /// There is room for more waves, but not for a whole workgroup.
    GroupSize,
}

/// How much of a resource a shader takes, and the waves that each amount would allow.
#[derive(Clone, Debug)]
pub struct Claim {
    pub used: u32,
    pub waves: u32,
    /// From the most waves down.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub up_to: u32,
    pub waves: u32,
}

impl Claim {
    fn new(used: u32, most: u32, unit: u32, waves: impl Fn(u32) -> u32) -> Self {
        let amounts = (1..=most / unit).rev().map(|units| units * unit);
        let mut steps = Vec::from_iter(amounts.map(|up_to| Step { up_to, waves: waves(up_to) }));
        steps.dedup_by_key(|step| step.waves);
        steps.reverse();
        Self { used, waves: waves(used), steps }
    }

    /// The nearest step that has more waves.
    pub fn next_step(&self) -> Option<Step> {
        self.steps.iter().rfind(|step| step.waves > self.waves).copied()
    }
}
