//! The registers that allocation leaves for the passes after it.

use std::ops::Range;

use amdgpu::isa::Reg;

use crate::Launch;
use crate::ir::{Inst, Kind, Operand, Program};
use crate::liveness::Demand;

#[derive(Clone, Copy)]
pub struct Spare {
    /// An aligned pair, which holds nothing from one expansion to the next.
    pub sgprs: Operand,
    /// Where scratch is reached as a buffer, the four SGPRs that describe it throughout.
    pub scratch_descriptor: Option<Operand>,
    pub first_wave_vgpr: Reg,
    /// They follow those that the wave declares for itself.
    pub first_shared_vgpr: Reg,
}

impl Spare {
    /// A shared VGPR has half the lanes, so it takes twice as many to fill a granule.
    pub const SHARED_VGPRS: u32 = 16;
    /// The wave's own VGPRs that would take as much room.
    pub const SHARED_VGPR_COST: u32 = Self::SHARED_VGPRS / 2;

    /// Shared VGPRs follow those of all the code that a wave runs. Where that is compiled in
    /// parts, each leaves them the last place.
    pub fn shared_vgprs_of_parts(launch: &Launch) -> Option<u32> {
        let (target, seams) = (&launch.target, launch.seams);
        let may_share = target.has_shared_vgprs && target.runs_in_halves();
        (may_share && (seams.has_code_before || seams.has_code_after))
            .then_some(target.addressable_vgprs - Self::SHARED_VGPR_COST)
    }

    /// What must be kept from temporaries. Spilling may yet call for scratch, so its descriptor
    /// counts.
    pub fn demand(program: &Program) -> Demand {
        let descriptor = if program.target.has_global_memory { 0 } else { 4 };
        let shared = if program.has_shared_vgprs { Self::SHARED_VGPR_COST } else { 0 };
        Demand::new(2 + descriptor, program.wave_vgprs + shared)
    }

    pub fn find(program: &Program, launch: &Launch, uses_scratch: bool) -> Self {
        let (mut named_pairs, mut used_vgprs) = (0u64, Reg::vgpr(0).index());
        let mut note = |def: &Operand| match def.kind() {
            Kind::Temp(_) if def.reg().is_vgpr() => {
                used_vgprs = used_vgprs.max(def.registers().end)
            }
            Kind::Temp(_) => {
                let Range { start, end } = def.registers();
                named_pairs |= (1 << end.div_ceil(2)) - (1 << (start / 2));
            }
            _ => {}
        };
        for block in &program.blocks {
            block.phis.iter().for_each(|phi| note(&phi.def));
            block.insts.iter().for_each(|inst| inst.defs.iter().for_each(&mut note));
        }
        let mut take = |pairs: u32| {
            let (wanted, mut first) = ((1 << pairs) - 1, 0);
            while named_pairs >> first & wanted != 0 {
                first += pairs;
            }
            named_pairs |= wanted << first;
            Operand::fixed(Reg::sgpr(2 * first), 2 * pairs as u8)
        };
        let target = &program.target;
        let scratch_descriptor = (uses_scratch && !target.has_global_memory).then(|| take(2));
        let own_vgprs = (used_vgprs - Reg::vgpr(0).index()) as u32 + program.wave_vgprs;
        let own_vgprs = own_vgprs.max(launch.initial_vgprs).next_multiple_of(target.vgpr_granule());
        Self {
            sgprs: take(1),
            scratch_descriptor,
            first_wave_vgpr: Reg(used_vgprs as u16),
            first_shared_vgpr: Reg::vgpr(Self::shared_vgprs_of_parts(launch).unwrap_or(own_vgprs)),
        }
    }

    pub fn own_vgprs(&self) -> u32 {
        u32::from(self.first_shared_vgpr.0 - Reg::vgpr(0).0)
    }

    /// Gives registers to an instruction's wave VGPRs and shared VGPRs.
    pub(super) fn place_vgprs(&self, inst: &mut Inst) {
        for operand in inst.defs.iter_mut().chain(inst.srcs.iter_mut()) {
            *operand = operand.with_reg(match operand.kind() {
                Kind::WaveVgpr(index) => self.first_wave_vgpr.plus(index.into()),
                Kind::SharedVgpr(index) => self.first_shared_vgpr.plus(index.into()),
                _ => continue,
            });
        }
    }
}
