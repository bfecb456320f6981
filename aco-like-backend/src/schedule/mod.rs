//! Scheduling: starts loads early, and fills the wait for them with other work. On RDNA it fills
//! the wait for arithmetic results too.
//!
//! Each block is listed within the registers of the occupancy that the code allows as it stands.
//! If loads were held back for want of VGPRs, their blocks are listed again with more, and the wave
//! gives occupancy up if the SIMD then finishes more waves in a given time. No instruction moves until that is settled.

mod effects;
mod graph;
mod in_flight;
mod list;
mod speculate;

use self::graph::Graph;
pub use self::in_flight::InFlight;
use self::list::{HoistLimits, Schedule};
use crate::ir::{Bank, BlockId, Inst, Program};
use crate::liveness::{Demand, Liveness};
use crate::occupancy::Budget;

/// Occupancy is not given up below this.
const FEWEST_CHOSEN_WAVES: u32 = 4;
/// How many lower occupancies are tried.
const TRIALS: usize = 2;
/// A guess for each instruction of a block that is not listed.
const USUAL_ISSUE_CYCLES: u32 = 4;
/// A guess at the share of issue time that the waves of a SIMD cannot overlap, on its several units.
const SERIAL_SHARE: f32 = 0.5;

/// The part that works across blocks, and so comes before liveness.
pub fn prepare(program: &mut Program) -> InFlight {
    speculate::load_ahead_of_branches(program);
    InFlight::follow(program)
}

/// Gives the occupancy to allocate for.
pub fn run(
    program: &mut Program,
    liveness: &mut Liveness,
    in_flight: InFlight,
    budget: &Budget,
) -> u32 {
    let waves = budget.waves(liveness.max_demand);
    let mut scheduler = Scheduler {
        graph: Graph::new(program, in_flight),
        program,
        liveness,
        budget,
        usual: room_at(budget, waves),
    };
    let mut plan = scheduler.list_all(waves);
    scheduler.trade_occupancy(&mut plan);

    let Plan { mut schedules, waves, .. } = plan;
    schedules.retain(|(_, schedule)| !schedule.order.is_sorted());
    for (id, Schedule { order, .. }) in &mut schedules {
        permute(&mut program.blocks[*id].insts, order);
    }
    if !schedules.is_empty() {
        liveness.refresh(program, schedules.iter().map(|&(id, _)| id as BlockId));
    }
    waves
}

/// An order for the blocks that gain by one, and what it gives.
struct Plan {
    /// Each with its block.
    schedules: Vec<(usize, Schedule)>,
    waves: u32,
    /// A guess at the wave's whole time.
    cycles: f32,
    /// The part of that in which it issues instructions, which no order changes.
    busy: f32,
}

impl Plan {
    /// Whether saving these cycles of each wave makes up for having fewer. Waves fill each other's
    /// stalls, so once they keep the SIMD busy a shorter one gains nothing.
    fn pays(&self, saved: f32, fewer: u32) -> bool {
        let interval =
            |cycles: f32, waves: u32| (cycles / waves as f32).max(self.busy * SERIAL_SHARE);
        fewer == self.waves
            || interval(self.cycles - saved, fewer) < interval(self.cycles, self.waves)
    }
}

struct Scheduler<'a> {
    program: &'a Program,
    liveness: &'a Liveness,
    budget: &'a Budget,
    graph: Graph,
    /// The registers that cost no occupancy.
    usual: Demand,
}

impl Scheduler<'_> {
    fn list(&mut self, id: usize, for_loads: Demand) -> Schedule {
        self.graph.build(self.program, id, self.liveness);
        let limits = HoistLimits { for_loads, for_fillers: self.usual };
        list::run(&mut self.graph, self.program, &self.program.blocks[id], limits)
    }

    fn list_all(&mut self, waves: u32) -> Plan {
        let mut plan = Plan { schedules: Vec::new(), waves, cycles: 0.0, busy: 0.0 };
        let Program { blocks, target, .. } = self.program;
        for (id, block) in blocks.iter().enumerate() {
            let may_gain = block.insts.len() > 2
                && block.insts.iter().any(|it| effects::may_stall(it, target));
            let (cycles, stalls) = match may_gain {
                true => {
                    let (_, schedule) = plan.schedules.push_mut((id, self.list(id, self.usual)));
                    (schedule.cycles, schedule.stalls)
                }
                false => (block.insts.len() as u32 * USUAL_ISSUE_CYCLES, 0),
            };
            plan.cycles += block.weight() * cycles as f32;
            plan.busy += block.weight() * (cycles - stalls) as f32;
        }
        plan
    }

    /// Lists the starved blocks again with the VGPRs of fewer waves, and keeps what pays.
    fn trade_occupancy(&mut self, plan: &mut Plan) {
        let mut fewer = plan.waves;
        for _ in 0..TRIALS {
            // A fifth fewer waves leave each a quarter more VGPRs.
            fewer = fewer * 4 / 5;
            if fewer < FEWEST_CHOSEN_WAVES || !self.could_pay(plan) {
                break;
            }
            self.try_occupancy(plan, fewer);
        }
    }

    /// Whether the starved blocks would make up for one wave if they never stalled.
    fn could_pay(&self, plan: &Plan) -> bool {
        let starved = plan.schedules.iter().filter(|(_, it)| it.is_starved);
        let stalls: f32 =
            starved.map(|(id, it)| self.program.blocks[*id].weight() * it.stalls as f32).sum();
        plan.pays(stalls, plan.waves - 1)
    }

    fn try_occupancy(&mut self, plan: &mut Plan, fewer: u32) {
        let mut for_loads = room_at(self.budget, fewer);
        for_loads[Bank::Scalar] = self.usual[Bank::Scalar];
        let (mut saved, mut peak, mut relisted) = (0.0, Demand::default(), Vec::new());
        for (at, (id, old)) in plan.schedules.iter().enumerate().filter(|(_, it)| it.1.is_starved) {
            let new = self.list(*id, for_loads);
            saved += self.program.blocks[*id].weight() * (old.cycles as f32 - new.cycles as f32);
            peak = peak.max(new.peak);
            relisted.push((at, new));
        }
        // The new orders may not have taken all the VGPRs that they were offered.
        let fits = |&waves: &u32| peak[Bank::Vector] <= room_at(self.budget, waves)[Bank::Vector];
        let left = (fewer..=plan.waves).rev().find(fits).unwrap_or(fewer);
        if saved > 0.0 && plan.pays(saved, left) {
            relisted.into_iter().for_each(|(at, new)| plan.schedules[at].1 = new);
            (plan.waves, plan.cycles) = (left, plan.cycles - saved);
        }
    }
}

/// The registers that hoisting may fill at an occupancy. It is not all of them, since a full
/// register file has no adjacent free registers, and a tuple in it costs moves.
fn room_at(budget: &Budget, waves: u32) -> Demand {
    const LEAVES_ONE_IN: i32 = 12;
    let bound = budget.registers(waves);
    let [sgprs, vgprs] = Bank::BOTH.map(|bank| (bound[bank] - bound[bank] / LEAVES_ONE_IN) as u32);
    Demand::new(sgprs, vgprs)
}

/// Puts `insts[order[n]]` at `n`, following each cycle of the permutation.
fn permute(insts: &mut [Inst], order: &mut [u32]) {
    for start in 0..order.len() {
        let mut at = start;
        loop {
            let from = std::mem::replace(&mut order[at], at as u32) as usize;
            if from == start || from == at {
                break;
            }
            insts.swap(at, from);
            at = from;
        }
    }
}
