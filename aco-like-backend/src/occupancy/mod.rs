//! How many waves fit on a SIMD, and how many registers each may have.

mod limits;

use amdgpu::Target;

pub use self::limits::{Ceiling, Claim, Limits, Step, Unspilled};
use crate::ir::Bank;
use crate::liveness::Demand;
use crate::lower::Spare;
use crate::{HardwareStage, Launch};

/// The LDS that the interpolator takes for an attribute: three vertices of four channels.
const BYTES_PER_INTERPOLANT: u32 = 48;
/// Charged besides VCC when the wave uses scratch instructions: FLAT_SCRATCH, and XNACK_MASK below
/// it.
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
    fewest_waves: u32,
    /// What LDS and the number of workgroups allow.
    most_waves: u32,
    most_vgprs: u32,
    pub uses_scratch: bool,
}

impl Occupancy {
    pub fn new(info: &nir::Info, launch: &Launch) -> Self {
        let target = launch.target;
        let group_waves = info.workgroup_invocations().div_ceil(target.wave_size).max(1);
        let (units, group_lds) = match launch.stage {
            HardwareStage::Hull
            | HardwareStage::Geometry
            | HardwareStage::Vertex
            | HardwareStage::Primitive => (1, info.shared_bytes),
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
            most_vgprs: Spare::shared_vgprs_of_parts(launch).unwrap_or(target.addressable_vgprs),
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
            vgprs.next_multiple_of(self.target.vgpr_granule()),
        )
    }

    pub fn waves(&self, named: Demand) -> u32 {
        let (sgprs, vgprs) = self.allocated(named);
        let fitting = (self.target.sgpr_pool / sgprs).min(self.target.vgpr_pool() / vgprs);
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
        let vgprs = share(target.vgpr_pool(), target.vgpr_granule());
        Demand::new(sgprs.min(target.addressable_sgprs), vgprs.min(self.most_vgprs))
    }
}

/// What the registers of temporaries cost, beside those that are set aside.
#[derive(Clone, Copy)]
pub struct Budget {
    pub occupancy: Occupancy,
    pub set_aside: Demand,
}

impl Budget {
    pub fn waves(&self, demand: Demand) -> u32 {
        self.occupancy.waves(demand + self.set_aside)
    }

    pub fn registers(&self, waves: u32) -> Demand {
        self.occupancy.registers(waves) - self.set_aside
    }
}
