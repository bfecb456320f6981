//! A compute unit: runs waves, and holds the caches that they share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use amdgpu::Target;

use super::code_cache::{InstructionCache, Programs};
use super::counts::{Counts, CountsByShader};
use super::declared::{Shader, Stage, TargetKind};
use super::mode::Mode;
use super::port::{Caches, Port, Texturing};
use super::profile::{Profile, Stretch, Tally};
use super::program::{Block, Exit, Program};
use super::registers::Slot;
use super::steps::Machine;
use super::strict::fill_with_garbage;
use super::translate::locate;
use super::watchdog::TIME_SLICE;
use super::wave::Wave;
use crate::memory::Memory;
use crate::ordering::{Agent, Journal};
use crate::share::GlobalShare;
use crate::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The chip, and the size of its waves unless a shader says.
    pub target: Target,
    pub strict: bool,
    /// Keeps [`Counts`].
    pub count: bool,
    /// How much processor time one wave may use.
    pub hang_timeout: Duration,
}

impl From<&crate::Options> for Options {
    fn from(device: &crate::Options) -> Self {
        Self {
            target: device.target,
            strict: device.strict,
            count: device.counts,
            hang_timeout: device.hang_timeout,
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        (&crate::Options::default()).into()
    }
}

/// Why a wave stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Barrier,
    End,
}

/// Why a wave left its program.
enum Pause {
    Stopped(Stop),
    Jumped,
    SliceOver,
}

pub struct ComputeUnit {
    options: Options,
    target: TargetKind,
    code: InstructionCache,
    /// Only strict mode has them.
    caches: Option<Caches>,
    texturing: Box<Texturing>,
    share: Arc<Mutex<GlobalShare>>,
    counts: CountsByShader,
    profile: Option<Profile>,
    /// By all waves.
    blocks_run: u64,
    /// That of the thread, while it runs this unit.
    pub(crate) journal: Journal,
}

impl ComputeUnit {
    pub fn new(options: Options) -> Self {
        Self::sharing(options, Arc::default())
    }

    /// One of several, which have one global data share.
    pub(crate) fn sharing(options: Options, share: Arc<Mutex<GlobalShare>>) -> Self {
        Self {
            options,
            target: TargetKind::of(&options.target),
            code: InstructionCache::default(),
            caches: options.strict.then(|| Caches::new(&options.target)),
            texturing: Box::default(),
            share,
            counts: CountsByShader::new(),
            profile: None,
            blocks_run: 0,
            journal: Journal::default(),
        }
    }

    /// All vector caches.
    pub fn invalidate_l1(&mut self) {
        self.invalidate_gl0();
        self.invalidate_gl1();
    }

    /// The vector caches nearest to the waves.
    pub fn invalidate_gl0(&mut self) {
        self.caches.iter_mut().for_each(Caches::invalidate_both_vector_caches);
    }

    pub fn invalidate_gl1(&mut self) {
        self.caches.iter_mut().for_each(Caches::invalidate_gl1);
    }

    pub fn invalidate_scalar_cache(&mut self) {
        if let Some(caches) = &mut self.caches {
            caches.scalar.invalidate();
        }
    }

    pub fn take_counts(&mut self) -> CountsByShader {
        std::mem::take(&mut self.counts)
    }

    pub(crate) fn start_profile(&mut self) {
        self.profile = Some(Profile::default());
    }

    /// What has run since the last call.
    pub(crate) fn take_profile(&mut self) -> impl Iterator<Item = Stretch> {
        self.profile.iter_mut().flat_map(Profile::take)
    }

    /// Puts a wave at the start of a shader. Its registers hold anything until they are set.
    pub fn start(&self, wave: &mut Wave, shader: &Shader) {
        let resized = shader.wave_size.and_then(|size| self.options.target.with_wave_size(size));
        let target = resized.map_or(self.target, |target| TargetKind::of(&target));
        wave.reset(shader, self.options.strict, target);
    }

    /// Readies LDS for a new workgroup.
    pub fn clear_lds(&self, lds: &mut [u32]) {
        if self.options.strict {
            fill_with_garbage(lds);
        }
    }

    /// Runs a wave to its next barrier or its end. `lds` is all that was allocated for it.
    pub fn run(
        &mut self,
        wave: &mut Wave,
        memory: &Memory,
        programs: &Programs,
        lds: &mut [u32],
    ) -> Result<Stop> {
        loop {
            if let Some(stop) = self.run_slice(wave, memory, programs, lds)? {
                return Ok(stop);
            }
        }
    }

    /// Runs a workgroup to its end. A barrier does not wait for waves that have ended.
    pub fn run_group(
        &mut self,
        waves: &mut [Wave],
        memory: &Memory,
        programs: &Programs,
        lds: &mut [u32],
    ) -> Result<()> {
        let is_spread = waves.len() > 1 && waves[0].state.shader.wgp_mode;
        self.caches.iter_mut().for_each(|caches| caches.start_group(is_spread));
        while waves.iter().any(|wave| !wave.state.ended) {
            for (index, wave) in waves.iter_mut().enumerate() {
                if wave.state.ended || wave.state.waiting {
                    continue;
                }
                self.caches.iter_mut().for_each(|caches| caches.enter_wave(index));
                let stop = self.run_slice(wave, memory, programs, lds);
                self.caches.iter_mut().for_each(|caches| caches.leave_wave(wave.state.ended));
                wave.state.waiting = stop? == Some(Stop::Barrier);
            }
            if waves.iter().all(|wave| wave.state.ended || wave.state.waiting) {
                waves.iter_mut().for_each(|wave| wave.state.waiting = false);
                self.caches.iter_mut().for_each(Caches::pass_barrier);
            }
        }
        Ok(())
    }

    fn run_slice(
        &mut self,
        wave: &mut Wave,
        memory: &Memory,
        programs: &Programs,
        lds: &mut [u32],
    ) -> Result<Option<Stop>> {
        self.journal.agent = match wave.state.shader.stage {
            Stage::Compute => Agent::Compute,
            Stage::Hull | Stage::Geometry | Stage::Vertex => Agent::Vertex,
            Stage::Pixel => Agent::Pixel,
        };
        let port = Port::new(memory, self.caches.as_mut(), &mut self.texturing, &mut self.journal);
        let mut machine = Machine {
            registers: &mut wave.registers,
            state: &mut wave.state,
            lds,
            share: &self.share,
            port,
        };
        let shader = (machine.state.shader.stage, machine.state.shader.address);
        let mut counts = self.options.count.then(|| self.counts.entry(shader).or_default());
        loop {
            let program = self.code.get(machine.state.entry, memory, programs)?;
            let before = machine.state.blocks_run;
            let pause = match (&mut counts, &mut self.profile) {
                (None, None) => run_program::<false>(&mut machine, program, None, None)?,
                (counts, profile) => {
                    let tally = profile.as_mut().map(|profile| profile.of(program));
                    run_program::<true>(&mut machine, program, counts.as_deref_mut(), tally)?
                }
            };
            self.blocks_run += machine.state.blocks_run - before;
            match pause {
                Pause::Stopped(stop) => return Ok(Some(stop)),
                Pause::SliceOver => {
                    let state = machine.state;
                    let in_time =
                        state.watchdog.end_slice(self.blocks_run, self.options.hang_timeout);
                    return in_time.map(|()| None).map_err(|fault| {
                        locate_step(fault, &program.blocks[state.block], 0, state.target())
                    });
                }
                Pause::Jumped => machine.state.block = 0,
            }
        }
    }
}

fn run_program<const COUNTS: bool>(
    machine: &mut Machine,
    program: &Program,
    mut counts: Option<&mut Counts>,
    mut tally: Option<&mut Tally>,
) -> Result<Pause> {
    if std::mem::take(&mut machine.state.halfway)
        && let Some(block) = program.blocks.get(machine.state.block)
        && let Exit::Halfway { rest, next } = &block.exit
    {
        let finished = rest.iter().try_for_each(|step| step(machine));
        finished.map_err(|fault| locate_step(fault, block, usize::MAX, machine.state.target()))?;
        machine.state.block = *next;
    }
    loop {
        let state = &mut *machine.state;
        let block = program.blocks.get(state.block);
        let block = block.ok_or_else(|| Fault::invalid("code changed under a running wave"))?;
        state.blocks_run += 1;
        if state.blocks_run.is_multiple_of(TIME_SLICE) {
            return Ok(Pause::SliceOver);
        }
        if COUNTS && let Some(counts) = &mut counts {
            **counts += block.counts;
        }
        let mut steps = block.steps.iter();
        let ran = match &mut tally {
            Some(tally) if COUNTS => tally.run(machine, block, &mut steps),
            _ => steps.try_for_each(|step| step(machine)),
        };
        if let Err(fault) = ran {
            let index = block.steps.len() - steps.len() - 1;
            return Err(locate_step(fault, block, index, machine.state.target()));
        }
        let Machine { registers, state, .. } = machine;
        match block.exit {
            Exit::Goto(next) => state.block = next,
            Exit::Branch { tested, dwords, zero, nonzero } => {
                let bits = registers[tested] | registers[tested.plus(usize::from(dwords) - 1)];
                state.block = if bits == 0 { zero } else { nonzero };
            }
            Exit::Barrier(next) => {
                state.block = next;
                return Ok(Pause::Stopped(Stop::Barrier));
            }
            Exit::Halfway { .. } => {
                state.halfway = true;
                return Ok(Pause::SliceOver);
            }
            Exit::Jump(mode) => {
                state.entry.address = registers.pair(Slot::JUMP_TARGET) & !3;
                state.entry.mode = mode;
                return Ok(Pause::Jumped);
            }
            Exit::SetMode { field, value, mode, next } => {
                state.entry.address = next;
                state.entry.mode = Mode(field.set(mode.0, value.read(registers)));
                return Ok(Pause::Jumped);
            }
            Exit::End => {
                state.ended = true;
                return Ok(Pause::Stopped(Stop::End));
            }
            Exit::Fault(ref fault) => return Err(fault.clone()),
        }
    }
}

#[cold]
fn locate_step(fault: Fault, block: &Block, step: usize, target: &Target) -> Fault {
    match block.instructions.iter().rfind(|located| located.first_step <= step) {
        Some(located) => locate(fault, &located.inst, located.address, target),
        None => fault,
    }
}
