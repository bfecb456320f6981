//! The workgroups of a merged stage, whose waves run two shaders, each with lanes of its own.

use amdgpu::Target;
use amdgpu::registers::*;

use crate::launch::{HardwareStage, Launch};
use crate::shader::Wave;
use crate::workers::{Machine, Worker};
use crate::{Fault, Result};

pub(super) const MAX_THREADS: usize = 256;
/// Each thread has this many waves of scratch, whichever stage before the rasteriser it runs.
pub(super) const SCRATCH_SLOTS: u32 = MAX_THREADS as u32 / 32;
/// EXEC is not defined when a merged stage starts.
const INITIAL_EXEC: u64 = 1;

/// The fourth SGPR.
pub(super) mod wave_info {
    use amdgpu::registers::Bits;
    pub const FIRST_LANES: Bits = Bits::new(0, 7);
    pub const SECOND_LANES: Bits = Bits::new(8, 15);
    /// What a legacy geometry wave names itself by in its messages.
    pub const ID: Bits = Bits::new(16, 23);
    pub const INDEX: Bits = Bits::new(24, 27);
    pub const WAVES: Bits = Bits::new(28, 31);
}

/// One wave's part of a workgroup.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub lanes: usize,
    pub wave: usize,
    pub waves: usize,
}

impl Share {
    pub fn of<T>(self, all: &[T]) -> &[T] {
        all.chunks(self.lanes).nth(self.wave).unwrap_or_default()
    }

    /// The lanes that it has of each shader's threads.
    pub fn lane_counts<A, B>(self, first: &[A], second: &[B]) -> u32 {
        wave_info::FIRST_LANES.of(self.of(first).len() as u32)
            | wave_info::SECOND_LANES.of(self.of(second).len() as u32)
    }

    pub fn place(self) -> u32 {
        wave_info::INDEX.of(self.wave as u32) | wave_info::WAVES.of(self.waves as u32)
    }
}

pub(super) struct Workgroups {
    pub launch: Launch,
    /// The first two SGPRs.
    pointer: [u32; 2],
    pub lds_dwords: usize,
    max_waves: u32,
}

impl Workgroups {
    /// None has more than `threads`.
    pub fn new(
        registers: &RegisterFile,
        stage: HardwareStage,
        chip: &Target,
        threads: usize,
    ) -> Result<Self> {
        if threads > MAX_THREADS {
            return Err(Fault::hang(format_args!("a {stage:?} workgroup of {threads} threads")));
        }
        let (lds, [before_gfx11, from_gfx11]) = match stage == HardwareStage::Hull {
            true => (
                SPI_SHADER_PGM_RSRC2_HS::LDS_SIZE,
                [SPI_SHADER_USER_DATA_ADDR_LO_HS, SPI_SHADER_PGM_LO_HS],
            ),
            false => (
                SPI_SHADER_PGM_RSRC2_GS::LDS_SIZE.moving(),
                [SPI_SHADER_USER_DATA_ADDR_LO_GS, SPI_SHADER_PGM_LO_GS],
            ),
        };
        let pointer = if registers.map() < RegisterMap::Gfx11 { before_gfx11 } else { from_gfx11 };
        let lds_bytes = registers.field(lds) * Target::LDS_ENCODING_GRANULE;
        if lds_bytes > chip.lds_bytes_per_cu {
            return Err(Fault::hang(format_args!("no compute unit has {lds_bytes} bytes of LDS")));
        }
        let launch = Launch::new(registers, stage, chip)?;
        Ok(Self {
            pointer: [0, 1].map(|word| registers.get(pointer.plus(word))),
            lds_dwords: lds_bytes as usize / 4,
            max_waves: threads.div_ceil(launch.lanes()).max(1) as u32,
            launch,
        })
    }

    /// How many can run at once, as scratch allows.
    pub fn concurrent(&self) -> Result<u32> {
        self.launch.concurrent_strided(self.max_waves, SCRATCH_SLOTS)
    }

    /// Runs one, and gives its waves. `sgprs` gives each those from s2 to s5 that the chip sets.
    pub fn run<'w>(
        &self,
        machine: Machine,
        worker: &'w mut Worker,
        threads: usize,
        sgprs: impl Fn(Share) -> [Option<u32>; 4],
        load_vgprs: impl Fn(Share, &mut Wave),
    ) -> Result<&'w [Wave]> {
        let lanes = self.launch.lanes();
        let count = threads.div_ceil(lanes);
        if worker.waves.len() < count {
            worker.waves.resize_with(count, Wave::default);
        }
        let (unit, waves) = (&mut worker.units[0], &mut worker.waves[..count]);
        for (index, wave) in waves.iter_mut().enumerate() {
            let share = Share { lanes, wave: index, waves: count };
            let scratch_slot = worker.index * SCRATCH_SLOTS + index as u32;
            self.launch.start(unit, wave, &self.pointer, scratch_slot, INITIAL_EXEC);
            for (sgpr, value) in wave.sgprs_mut()[2..].iter_mut().zip(sgprs(share)) {
                *sgpr = value.unwrap_or(*sgpr);
            }
            load_vgprs(share, wave);
        }
        worker.lds.resize(self.lds_dwords, 0);
        unit.clear_lds(&mut worker.lds);
        unit.run_group(waves, machine.memory, machine.programs, &mut worker.lds)?;
        Ok(waves)
    }
}
