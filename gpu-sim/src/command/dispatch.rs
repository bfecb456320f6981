//! Dispatches: workgroups, their waves, and the registers that those start with.

use std::array;

use amdgpu::registers::*;
use amdgpu::{Generation, Target};

use super::engine::Engine;
use super::report;
use crate::lanes::{Lanes, first_lanes};
use crate::launch::{HardwareStage, Launch};
use crate::shader::{Shader, Wave};
use crate::statistics::Counter;
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

const MAX_GROUP_THREADS: u64 = 1024;
/// For each axis, where they share v0.
const LOCAL_ID_BITS: usize = 10;
/// A worker takes several groups at a time if that still leaves it this many turns.
const TURNS_PER_WORKER: u64 = 32;
const MAX_GROUPS_PER_TURN: u64 = 64;

/// The SGPR that `TG_SIZE_EN` asks for.
mod group_info {
    use amdgpu::registers::Bits;
    pub const WAVE_COUNT: Bits = Bits::new(0, 5);
    pub const WAVE_INDEX: Bits = Bits::new(6, 11);
    /// Gfx10.3 gives it here too.
    pub const WAVE_INDEX_GFX10: Bits = Bits::new(20, 24);
    pub const FIRST_WAVE: Bits = Bits::bit(31);
}

/// The threads of a workgroup.
struct Shape {
    size: [u32; 3],
    /// For each wave, its lanes and their local ids.
    waves: Vec<(u64, [Lanes; 3])>,
}

impl Shape {
    fn new(size: [u32; 3], lanes: usize) -> Self {
        let [width, height, depth] = size;
        let threads = (width * height * depth) as usize;
        let id = |thread: u32| [thread % width, thread / width % height, thread / (width * height)];
        let waves = (0..threads).step_by(lanes).map(|first| {
            let ids = array::from_fn(|axis| array::from_fn(|lane| id((first + lane) as u32)[axis]));
            (first_lanes((threads - first).min(lanes)), ids)
        });
        Self { size, waves: waves.collect() }
    }
}

pub(super) struct Dispatch {
    launch: Launch,
    /// `COMPUTE_PGM_RSRC2`.
    resources: u32,
    start: [u32; 3],
    groups: [u32; 3],
    shape: Shape,
    /// The size of the last group along each axis.
    last_size: [u32; 3],
}

impl Engine<'_> {
    pub(super) fn dispatch(&mut self, end: [u32; 3], initiator: u32) -> Result<()> {
        let dispatch = self.start_dispatch(end, initiator)?;
        let count = dispatch.groups.iter().try_fold(1_u64, |count, &n| count.checked_mul(n.into()));
        let count = count.ok_or_else(|| Fault::hang("a dispatch of over 2^64 workgroups"))?;
        self.run_groups(&dispatch, 0..count)?;
        self.workers.end_job()
    }

    pub(super) fn start_dispatch(&mut self, end: [u32; 3], initiator: u32) -> Result<Dispatch> {
        self.switch_statistics_for_dispatch()?;
        self.finish_draws()?;
        self.state.set(COMPUTE_DISPATCH_INITIATOR, initiator)?;
        if self.machine.queue.options.registers {
            report::registers(format_args!("a dispatch up to {end:?}"), self.state);
        }
        Dispatch::new(self.state.registers(), end, self.machine.target())
    }

    pub(super) fn run_groups(
        &mut self,
        dispatch: &Dispatch,
        groups: std::ops::Range<u64>,
    ) -> Result<()> {
        let count = groups.end - groups.start;
        let threads = dispatch.launch.concurrent_groups(dispatch.shape.waves.len() as u32)?;

        let machine = self.machine;
        let turns = TURNS_PER_WORKER * u64::from(self.workers.len());
        let step =
            if machine.is_strict() { 1 } else { (count / turns).clamp(1, MAX_GROUPS_PER_TURN) };
        self.workers.run(machine, count.div_ceil(step), threads, |worker, turn| {
            let mut own = (groups.start + turn * step..groups.end).take(step as usize);
            own.try_for_each(|group| dispatch.run_group(machine, worker, group))
        })
    }
}

impl Dispatch {
    fn new(registers: &RegisterFile, mut end: [u32; 3], chip: &Target) -> Result<Self> {
        use {COMPUTE_DISPATCH_INITIATOR as INITIATOR, COMPUTE_NUM_THREAD_X as THREADS};
        modelled::require(registers, modelled::DISPATCH)?;
        let per_axis =
            |field: MovingField| array::from_fn(|axis| registers.field(field.nth(axis as u32)));
        let size: [u32; 3] = per_axis(THREADS::NUM_THREAD_FULL);
        let launch = Launch::new(registers, HardwareStage::Compute, chip)?;
        let resources = registers.get(COMPUTE_PGM_RSRC2);
        check_fits(size, &launch.shader, lds_bytes(resources), &launch.target)?;

        let mut last_size = size;
        if registers.flag(INITIATOR::USE_THREAD_DIMENSIONS) {
            last_size = array::from_fn(|axis| end[axis].saturating_sub(1) % size[axis] + 1);
            end = array::from_fn(|axis| end[axis].div_ceil(size[axis]));
        } else if registers.flag(INITIATOR::PARTIAL_TG_EN) {
            last_size = per_axis(THREADS::NUM_THREAD_PARTIAL.moving());
            if (0..3).any(|axis| !(1..=size[axis]).contains(&last_size[axis])) {
                return Err(Fault::invalid(format_args!("a partial workgroup of {last_size:?}")));
            }
        }
        let mut start = array::from_fn(|axis| registers.get(COMPUTE_START_X.plus(axis as u32)));
        if registers.flag(INITIATOR::FORCE_START_AT_000) {
            start = [0; 3];
        }
        let groups = array::from_fn(|axis| end[axis].saturating_sub(start[axis]));
        let shape = Shape::new(size, launch.lanes());
        Ok(Self { launch, resources, start, groups, shape, last_size })
    }

    fn run_group(&self, machine: Machine, worker: &mut Worker, index: u64) -> Result<()> {
        use COMPUTE_PGM_RSRC2::*;
        let [width, height, _] = self.groups.map(u64::from);
        let place = [index % width, index / width % height, index / (width * height)];
        let id: [u32; 3] = array::from_fn(|axis| self.start[axis] + place[axis] as u32);
        let size = array::from_fn(|axis| {
            let is_last = place[axis] as u32 + 1 == self.groups[axis];
            if is_last { self.last_size[axis] } else { self.shape.size[axis] }
        });
        let partial = (size != self.shape.size).then(|| Shape::new(size, self.launch.lanes()));
        let shape = partial.as_ref().unwrap_or(&self.shape);

        worker.statistics.count(Counter::ComputeInvocations, size.iter().product::<u32>() as usize);
        let count = shape.waves.len();
        if worker.waves.len() < count {
            worker.waves.resize_with(count, Wave::default);
        }
        let (unit, waves) = (&mut worker.units[0], &mut worker.waves[..count]);
        let first_slot = worker.index * self.shape.waves.len() as u32;
        for ((wave, (exec, ids)), wave_index) in waves.iter_mut().zip(&shape.waves).zip(0..) {
            let own_index = match self.launch.target.generation {
                Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10_1 | Generation::Gfx12 => 0,
                Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx11_5 => {
                    group_info::WAVE_INDEX_GFX10.of(wave_index)
                }
            };
            let info = group_info::WAVE_COUNT.of(count as u32)
                | group_info::WAVE_INDEX.of(wave_index)
                | own_index
                | group_info::FIRST_WAVE.of(wave_index == 0);
            let (mut system, mut used) = ([0; 4], 0);
            for (enable, value) in
                [(TGID_X_EN, id[0]), (TGID_Y_EN, id[1]), (TGID_Z_EN, id[2]), (TG_SIZE_EN, info)]
            {
                system[used] = value;
                used += usize::from(enable.is_set(self.resources));
            }
            self.launch.start(unit, wave, &system[..used], first_slot + wave_index, *exec);
            for (axis, ids) in (0..=TIDIG_COMP_CNT.get(self.resources) as usize).zip(ids) {
                match axis {
                    1.. if self.launch.target.packs_local_ids => {
                        let packed = wave.vgpr_mut(0).iter_mut().zip(ids);
                        packed.for_each(|(packed, id)| *packed |= id << (LOCAL_ID_BITS * axis));
                    }
                    _ => *wave.vgpr_mut(axis) = *ids,
                }
            }
            if self.launch.target.has_ids_in_trap_registers {
                wave.set_workgroup(id, wave_index);
            }
        }
        worker.lds.resize(lds_bytes(self.resources) as usize / 4, 0);
        unit.clear_lds(&mut worker.lds);
        unit.run_group(waves, machine.memory, machine.programs, &mut worker.lds)
            .map_err(|fault| fault.at(format_args!("workgroup {id:?}")))
    }
}

fn lds_bytes(resources: u32) -> u32 {
    COMPUTE_PGM_RSRC2::LDS_SIZE.get(resources) * Target::LDS_ENCODING_GRANULE
}

/// A workgroup that no compute unit has room for never starts.
fn check_fits(size: [u32; 3], shader: &Shader, lds_bytes: u32, target: &Target) -> Result<()> {
    let vgprs = (shader.vgprs + shader.shared_vgprs / 2).next_multiple_of(target.vgpr_granule());
    let simds = target.simds_per_cu * if shader.wgp_mode { target.cus_per_workgroup } else { 1 };
    let threads: u64 = size.into_iter().map(u64::from).product();
    if !(1..=MAX_GROUP_THREADS).contains(&threads) {
        return Err(Fault::invalid(format_args!("a workgroup of {size:?} threads")));
    }
    let waves_per_simd = (threads as u32).div_ceil(target.wave_size * simds);
    if waves_per_simd * vgprs > target.vgpr_pool() || lds_bytes > target.lds_bytes_per_cu {
        return Err(Fault::hang(format_args!(
            "no compute unit holds {threads} threads with {vgprs} VGPRs and {lds_bytes} bytes of LDS"
        )));
    }
    Ok(())
}
