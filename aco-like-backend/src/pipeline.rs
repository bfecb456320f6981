//! The back end's passes, in order.

use crate::ir::{self, Bank, Lowered, Program};
use crate::liveness::{Demand, Liveness};
use crate::lower::{self, Spare, SpillLayout};
use crate::occupancy::{Budget, Occupancy, Unspilled};
use crate::pressure::Pressure;
use crate::schedule::InFlight;
use crate::spill::{self, Spilled};
use crate::sync::{self, Legalizer};
use crate::{Binary, Error, HardwareStage, Keep, Launch, Resources, Switches};
use crate::{allocate, branches, dual_issue, emit, flow, prologue, schedule, select, tuples};

/// Registers that spilling leaves free, for alignment and for moving a value between slots.
const SPILL_MARGIN: i32 = 4;
/// SGPRs that are left free for the addresses of loads that are rematerialised.
const ADDRESS_MARGIN: i32 = 8;
/// With more SGPRs than this too many, rematerialising is slow to plan and unlikely to be enough.
/// It is too few for [`Liveness::overflow`], whose temporaries need slots.
const MOST_REMATERIALIZED: i32 = 256;
/// The SGPRs and VGPRs that [`Switches::force_spills`] leaves.
const FORCED_LIMIT: (u32, u32) = (14, 6);

/// Compiles a shader whose inputs, outputs, descriptors and variables have been lowered.
pub fn compile(
    shader: &nir::Shader,
    launch: &Launch,
    switches: Switches,
    keep: Keep,
) -> Result<Binary, Error> {
    compile_observed(shader, launch, switches, keep, &Trace)
}

/// Is shown the program between passes.
pub trait Observer {
    fn program(&self, pass: &str, program: &mut Program);
    fn lowered(&self, pass: &str, lowered: &mut Lowered);
}

struct Trace;

impl Observer for Trace {
    fn program(&self, pass: &str, program: &mut Program) {
        log::trace!("after {pass}:\n{program}");
    }

    fn lowered(&self, pass: &str, lowered: &mut Lowered) {
        log::trace!("after {pass}:\n{lowered}");
    }
}

pub fn compile_observed(
    shader: &nir::Shader,
    launch: &Launch,
    switches: Switches,
    keep: Keep,
    observer: &dyn Observer,
) -> Result<Binary, Error> {
    let mut watch = nir::Stopwatch::start();
    let mut job = Job {
        program: flow::select(shader, launch, switches)?,
        occupancy: Occupancy::new(&shader.info, launch),
        switches,
        observer,
        waves: 0,
        spilled: Default::default(),
        unspilled: Default::default(),
        layout: SpillLayout::after(shader.info.scratch_bytes),
    };
    job.checkpoint("selection")?;
    watch.lap("selection");
    tuples::split(&mut job.program);
    watch.lap("tuples");
    job.checkpoint("splitting tuples")?;
    let schedules = !switches.no_scheduling && !switches.force_spills;
    let in_flight = schedules.then(|| schedule::prepare(&mut job.program));
    let mut liveness = job.spill()?;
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

    let spare = Spare::find(&job.program, launch, job.occupancy.uses_scratch);
    let mut lowered = job.lower(&shader.info, launch, spare);
    observer.lowered("lowering", &mut lowered);
    watch.lap("copies, barriers");
    branches::run(&mut lowered);
    observer.lowered("branch removal", &mut lowered);
    watch.lap("branches");
    if launch.target.has_dual_issue && launch.target.wave_size == 32 && schedules {
        dual_issue::run(&mut lowered);
        observer.lowered("dual issue", &mut lowered);
        watch.lap("dual issue");
    }
    sync::run(&mut lowered, switches);
    observer.lowered("waits and hazards", &mut lowered);
    watch.lap("waits, hazards");
    let code = emit::run(&lowered, spare, keep.listing || keep.usage)?;
    watch.lap("encoding");

    let (resources, charged) = job.resources(&code, launch, spare);
    let emit::Code { mut words, code_words, mut listing, .. } = code;
    words.extend(shader.constant_data.chunks(4).map(little_endian_word));
    let usage =
        pressure.map(|it| it.resolve(&mut listing, job.occupancy.limits(charged, job.unspilled)));
    let float_mode = select::float_mode(&shader.info);
    Ok(Binary { words, code_words, resources, float_mode, listing, usage, ir, cfg })
}

/// The program on its way through the passes.
struct Job<'a> {
    program: Program,
    occupancy: Occupancy,
    switches: Switches,
    observer: &'a dyn Observer,
    /// The occupancy aimed for.
    waves: u32,
    /// By bank.
    spilled: [Spilled; 2],
    unspilled: [Unspilled; 2],
    layout: SpillLayout,
}

impl Job<'_> {
    fn checkpoint(&mut self, pass: &'static str) -> Result<(), Error> {
        self.observer.program(pass, &mut self.program);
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

    /// The demand above which a bank is spilled.
    fn spill_limit(&self, bank: Bank) -> i32 {
        let forced = Demand::new(FORCED_LIMIT.0, FORCED_LIMIT.1)[bank];
        let limit = self.register_limit()[bank] - SPILL_MARGIN;
        if self.switches.force_spills { forced.min(limit) } else { limit }
    }

    /// SGPRs go first, since their slots take VGPRs.
    fn spill(&mut self) -> Result<Liveness, Error> {
        let mut liveness = Liveness::compute(&mut self.program);
        for bank in Bank::BOTH {
            let limit = self.spill_limit(bank);
            let excess = liveness.max_demand[bank] - limit;
            if excess <= 0 {
                continue;
            }
            self.unspilled[bank as usize] = Unspilled {
                registers: (liveness.max_demand + self.budget().set_aside)[bank] as u32,
                is_lower_bound: !liveness.overflow(bank).is_empty(),
            };
            if bank == Bank::Scalar && excess <= MOST_REMATERIALIZED {
                let limit_for_loads = limit - ADDRESS_MARGIN;
                spill::rematerialize_scalar_loads(&mut self.program, &liveness, limit_for_loads);
                liveness = Liveness::compute(&mut self.program);
                if liveness.max_demand[bank] <= limit {
                    continue;
                }
            }
            let spilled = spill::run(&mut self.program, &liveness, bank, limit);
            self.make_room_for_slots(bank, spilled);
            self.checkpoint("spilling")?;
            liveness = Liveness::compute(&mut self.program);
        }
        Ok(liveness)
    }

    /// The slots of SGPRs are the lanes of up to half the VGPRs. All others are in scratch.
    fn make_room_for_slots(&mut self, bank: Bank, spilled: Spilled) {
        self.spilled[bank as usize] = spilled;
        self.occupancy.uses_scratch |= match bank {
            Bank::Scalar => {
                let half = self.register_limit()[Bank::Vector] as u32 / 2;
                let most_vgprs = if self.switches.force_spills { 1 } else { half };
                let bytes_before = self.layout.first_byte;
                self.layout.place_sgprs(&mut self.program, spilled.slot_dwords, most_vgprs);
                self.layout.first_byte > bytes_before
            }
            Bank::Vector => spilled.slot_dwords > 0,
        };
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

    fn allocate(&mut self, liveness: &Liveness) -> Result<(), Error> {
        let bound = if self.switches.force_spills {
            liveness.max_demand
        } else {
            self.budget().registers(self.waves)
        };
        let limit = self.register_limit();
        allocate::run(&mut self.program, liveness, bound, limit)?;
        self.observer.program("allocation", &mut self.program);
        if self.switches.validate {
            allocate::check(&self.program).map_err(|faults| Error::Internal {
                pass: "register allocation",
                message: format!("{faults}\n{}", self.program),
            })?;
        }
        Ok(())
    }

    fn lower(&mut self, info: &nir::Info, launch: &Launch, spare: Spare) -> Lowered {
        let legalizer = Legalizer {
            group_is_one_wave: launch.stage != HardwareStage::Primitive
                && info.workgroup_invocations() <= launch.target.wave_size,
            orders_memory: !self.switches.omit_memory_legalizer,
        };
        let mut lowered = lower::run(&mut self.program, spare, self.layout, legalizer);
        if self.occupancy.uses_scratch && !launch.target.starts_with_scratch_base {
            prologue::set_up_scratch(&mut lowered, launch, spare);
        }
        if launch.seams.sets_float_mode {
            prologue::set_float_mode(&mut lowered, select::float_mode(info));
        }
        lowered.has_code_before = launch.seams.has_code_before;
        lowered
    }

    /// What a wave takes, and the registers that count toward its occupancy.
    fn resources(&self, code: &emit::Code, launch: &Launch, spare: Spare) -> (Resources, Demand) {
        let mut named = code.named.max(Demand::new(launch.initial_sgprs, launch.initial_vgprs));
        let (mut shared_vgprs, mut shared_cost) = (0, 0);
        if self.program.has_shared_vgprs {
            named[Bank::Vector] = spare.own_vgprs() as i32;
            (shared_vgprs, shared_cost) = (Spare::SHARED_VGPRS, Spare::SHARED_VGPR_COST);
        }
        let (sgprs, vgprs) = self.occupancy.allocated(named);
        let charged = named + Demand::new(0, shared_cost);
        let [scalars, vectors] = self.spilled;
        let resources = Resources {
            instructions: code.instructions,
            sgprs,
            // A granule of 12 would round past what a wave can declare.
            vgprs: vgprs.min(self.program.target.addressable_vgprs),
            shared_vgprs,
            spilled_sgprs: scalars.registers,
            spilled_vgprs: vectors.registers,
            scratch_bytes_per_lane: self.layout.first_byte + vectors.slot_dwords * 4,
            waves_per_simd: self.occupancy.waves(charged),
        };
        (resources, charged)
    }
}

fn little_endian_word(bytes: &[u8]) -> u32 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}
