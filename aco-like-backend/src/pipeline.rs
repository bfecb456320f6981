//! The back end's passes, in order.

use crate::ir::{self, Bank, Program};
use crate::liveness::{Demand, Liveness};
use crate::lower::{self, Spare, SpillLayout};
use crate::occupancy::Occupancy;
use crate::pressure::Pressure;
use crate::schedule::{Budget as _, InFlight};
use crate::spill::{self, Spilled};
use crate::sync::{clauses, hazards, memory, waits};
use crate::{Binary, Error, HardwareStage, Keep, Launch, Resources, Switches};
use crate::{allocate, branches, emit, flow, prologue, schedule, select, tuples};

/// Registers that spilling leaves free, for alignment and for moving a value between slots.
const SPILL_MARGIN: i32 = 4;
/// SGPRs that are left free for the addresses of loads that are repeated.
const ADDRESS_MARGIN: i32 = 8;
/// With more SGPRs than this too many, repeating loads is slow to plan and unlikely to be enough.
const MOST_LOADED_AGAIN: i32 = 256;
/// The SGPRs and VGPRs that [`Switches::force_spills`] leaves.
const FORCED_LIMIT: (u32, u32) = (14, 6);

/// Compiles a shader whose inputs, outputs, descriptors and variables have been lowered.
pub fn compile(
    shader: &nir::Shader,
    launch: &Launch,
    switches: Switches,
    keep: Keep,
) -> Result<Binary, Error> {
    let mut watch = nir::Stopwatch::start();
    let mut job = Job {
        program: flow::select(shader, launch, switches)?,
        occupancy: Occupancy::new(&shader.info, launch),
        switches,
        waves: 0,
        spilled: Default::default(),
        layout: SpillLayout::default(),
    };
    job.checkpoint("selection")?;
    watch.lap("selection");
    tuples::split(&mut job.program);
    watch.lap("tuples");
    job.checkpoint("splitting tuples")?;
    let schedules = !switches.no_scheduling && !switches.force_spills;
    let in_flight = schedules.then(|| schedule::prepare(&mut job.program));
    let mut liveness = job.spill(shader.info.scratch_bytes)?;
    watch.lap("liveness, spilling");
    job.schedule(&mut liveness, in_flight)?;
    watch.lap("scheduling");
    let ir = if keep.ir { job.program.to_string() } else { String::new() };
    let cfg = if keep.cfg { job.program.to_graphviz() } else { String::new() };
    let pressure =
        keep.usage.then(|| Pressure::record(&mut job.program, &liveness, job.layout.row_vgprs));
    job.allocate(&liveness)?;
    drop(liveness);
    watch.lap("allocation");

    let Job { mut program, occupancy, spilled, layout, .. } = job;
    let spare = Spare::find(&program, launch, occupancy.uses_scratch);
    lower::run(&mut program, spare, layout);
    if occupancy.uses_scratch {
        prologue::set_up_scratch(&mut program, launch, spare);
    }
    let group_is_one_wave = launch.stage != HardwareStage::Compute
        || shader.info.workgroup_invocations() <= launch.target.wave_size;
    memory::legalize(&mut program, group_is_one_wave, !switches.omit_memory_legalizer);
    watch.lap("copies, barriers");
    branches::run(&mut program);
    if launch.stage == HardwareStage::Primitive {
        prologue::pass_primitives_on(&mut program);
    }
    watch.lap("branches");
    if !switches.omit_waits {
        waits::insert(&mut program, switches.force_waits);
    }
    if launch.target.needs_wait_states && !switches.omit_hazards {
        hazards::insert(&mut program);
    }
    if launch.target.has_clauses {
        clauses::form(&mut program);
    }
    watch.lap("waits, hazards");
    let emit::Code { mut words, code_words, instructions, mut named, mut listing } =
        emit::run(&program, spare, keep.listing || keep.usage)?;
    watch.lap("encoding");

    words.extend(shader.constant_data.chunks(4).map(little_endian_word));
    named = named.max(Demand::new(launch.initial_sgprs, launch.initial_vgprs));
    let shared_vgprs = if program.has_shared_vgprs { Spare::SHARED_VGPRS } else { 0 };
    if program.has_shared_vgprs {
        named[Bank::Vector] = spare.own_vgprs() as i32;
    }
    let (sgprs, vgprs) = occupancy.allocated(named);
    let charged = named + Demand::new(0, shared_vgprs);
    let resources = Resources {
        instructions,
        sgprs,
        vgprs,
        shared_vgprs,
        spilled_sgprs: spilled[Bank::Scalar as usize].registers,
        spilled_vgprs: spilled[Bank::Vector as usize].registers,
        scratch_bytes_per_lane: layout.first_byte + spilled[Bank::Vector as usize].slot_dwords * 4,
        waves_per_simd: occupancy.waves(charged),
    };
    let usage = pressure.map(|it| it.resolve(&mut listing, occupancy.limits(charged)));
    let float_mode = select::float_mode(&shader.info);
    Ok(Binary { words, code_words, resources, float_mode, listing, usage, ir, cfg })
}

/// The program on its way to registers.
struct Job {
    program: Program,
    occupancy: Occupancy,
    switches: Switches,
    /// The occupancy aimed for.
    waves: u32,
    /// By bank.
    spilled: [Spilled; 2],
    layout: SpillLayout,
}

impl Job {
    fn checkpoint(&self, pass: &'static str) -> Result<(), Error> {
        log::trace!("after {pass}:\n{}", self.program);
        match self.switches.validate {
            true => {
                ir::validate(&self.program).map_err(|message| Error::Internal { pass, message })
            }
            false => Ok(()),
        }
    }

    fn budget(&self) -> Budget {
        Budget { occupancy: self.occupancy, set_aside: Spare::demand(&self.program) }
    }

    /// The most that temporaries can ever have.
    fn register_limit(&self) -> Demand {
        self.budget().registers(1)
    }

    fn schedule(
        &mut self,
        liveness: &mut Liveness,
        in_flight: Option<InFlight>,
    ) -> Result<(), Error> {
        let budget = self.budget();
        self.waves = match in_flight {
            Some(in_flight) => schedule::run(&mut self.program, liveness, in_flight, &budget),
            None => budget.waves(liveness.max_demand),
        };
        self.checkpoint("scheduling")
    }

    /// SGPRs go first, since their slots take VGPRs.
    fn spill(&mut self, private_bytes: u32) -> Result<Liveness, Error> {
        let mut liveness = Liveness::compute(&mut self.program);
        let first_byte = private_bytes.next_multiple_of(4);
        self.layout = SpillLayout { first_byte, ..SpillLayout::default() };
        for bank in Bank::BOTH {
            let forced = Demand::new(FORCED_LIMIT.0, FORCED_LIMIT.1)[bank];
            let limit = self.register_limit()[bank] - SPILL_MARGIN;
            let limit = if self.switches.force_spills { forced.min(limit) } else { limit };
            let excess = liveness.max_demand[bank] - limit;
            if bank == Bank::Scalar && (1..=MOST_LOADED_AGAIN).contains(&excess) {
                spill::repeat_scalar_loads(&mut self.program, &liveness, limit - ADDRESS_MARGIN);
                liveness = Liveness::compute(&mut self.program);
            }
            if liveness.max_demand[bank] <= limit {
                continue;
            }
            let spilled = spill::run(&mut self.program, &liveness, bank, limit);
            self.spilled[bank as usize] = spilled;
            match bank {
                Bank::Scalar => {
                    let half = self.register_limit()[Bank::Vector] as u32 / 2;
                    let most_vgprs = if self.switches.force_spills { 1 } else { half };
                    self.layout.place_sgprs(&mut self.program, spilled.slot_dwords, most_vgprs);
                    self.occupancy.uses_scratch |= self.layout.first_byte > first_byte;
                }
                Bank::Vector => self.occupancy.uses_scratch |= spilled.slot_dwords > 0,
            }
            self.checkpoint("spilling")?;
            liveness = Liveness::compute(&mut self.program);
        }
        Ok(liveness)
    }

    fn allocate(&mut self, liveness: &Liveness) -> Result<(), Error> {
        let bound = if self.switches.force_spills {
            liveness.max_demand
        } else {
            self.budget().registers(self.waves)
        };
        let limit = self.register_limit();
        allocate::run(&mut self.program, liveness, bound, limit)?;
        log::trace!("after allocation:\n{:#}", self.program);
        if self.switches.validate {
            allocate::check::check(&self.program).map_err(|faults| Error::Internal {
                pass: "register allocation",
                message: format!("{faults}\n{:#}", self.program),
            })?;
        }
        Ok(())
    }
}

/// The registers of temporaries, beside those that are set aside.
#[derive(Clone, Copy)]
struct Budget {
    occupancy: Occupancy,
    set_aside: Demand,
}

impl schedule::Budget for Budget {
    fn waves(&self, demand: Demand) -> u32 {
        self.occupancy.waves(demand + self.set_aside)
    }

    fn registers(&self, waves: u32) -> Demand {
        self.occupancy.registers(waves) - self.set_aside
    }
}

fn little_endian_word(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}
