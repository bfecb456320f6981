//! Scheduling: starts loads early, and fills the wait for them with other work. On RDNA it fills
//! the wait for arithmetic results too.
//!
//! Each block is listed within the registers of the occupancy that the code allows as it stands.
//! If loads were held back for want of VGPRs, their blocks are listed again with more, and the wave
//! gives occupancy up if it then ends sooner by enough. No instruction moves until that is settled.

mod effects;
mod graph;
mod in_flight;
mod list;
mod speculate;

use self::graph::Graph;
pub use self::in_flight::InFlight;
use self::list::{Limits, Schedule};
use crate::ir::{Bank, BlockId, Inst, Program};
use crate::liveness::{Demand, Liveness};
use crate::occupancy::Budget;

/// Occupancy is not given up below this.
const FEWEST_CHOSEN_WAVES: u32 = 4;
/// How many lower occupancies are tried.
const TRIALS: usize = 2;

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
    let mut waves = budget.waves(liveness.max_demand);
    let usual = with_room_for_tuples(budget.registers(waves));
    let mut graph = Graph::new(program, in_flight);
    let mut list = |id: usize, for_loads| {
        graph.build(program, id, liveness.entry_demand[id]);
        list::run(&mut graph, program, &program.blocks[id], Limits { for_loads, usual })
    };

    let (mut schedules, mut cycles) = (Vec::new(), 0.0);
    for (id, block) in program.blocks.iter().enumerate() {
        if block.insts.len() > 2
            && block.insts.iter().any(|inst| effects::may_stall(inst, &program.target))
        {
            cycles += block.weight() * schedules.push_mut((id, list(id, usual))).1.cycles as f32;
        } else {
            cycles += block.weight() * (block.insts.len() * 4) as f32;
        }
    }

    let weight = |id: usize| program.blocks[id].weight();
    let mut fewer = waves;
    for _ in 0..TRIALS {
        fewer = fewer * 4 / 5;
        let starved = || schedules.iter().enumerate().filter(|(_, (_, it))| it.is_starved);
        let stalls: f32 = starved().map(|(_, (id, it))| weight(*id) * it.stalls as f32).sum();
        if fewer < FEWEST_CHOSEN_WAVES || !pays(stalls / cycles, waves, waves - 1) {
            break;
        }
        let mut for_loads = with_room_for_tuples(budget.registers(fewer));
        for_loads[Bank::Scalar] = usual[Bank::Scalar];
        let (mut saved, mut peak, mut again) = (0.0, Demand::default(), Vec::new());
        for (index, (id, old)) in starved() {
            let new = list(*id, for_loads);
            saved += weight(*id) * (old.cycles as f32 - new.cycles as f32);
            peak = peak.max(new.peak);
            again.push((index, new));
        }
        let fits = |waves: &u32| {
            peak[Bank::Vector] <= with_room_for_tuples(budget.registers(*waves))[Bank::Vector]
        };
        let needed = (fewer..=waves).rev().find(fits).unwrap_or(fewer);
        if saved > 0.0 && pays(saved / cycles, waves, needed) {
            again.into_iter().for_each(|(index, new)| schedules[index].1 = new);
            (waves, cycles) = (needed, cycles - saved);
        }
    }

    schedules.retain(|(_, schedule)| !schedule.order.is_sorted());
    for (id, Schedule { order, .. }) in &mut schedules {
        permute(&mut program.blocks[*id].insts, order);
    }
    if !schedules.is_empty() {
        liveness.refresh(program, schedules.iter().map(|&(id, _)| id as BlockId));
    }
    waves
}

/// Whether saving this share of a wave's time makes up for the waves that it costs.
fn pays(saved: f32, waves: u32, fewer: u32) -> bool {
    saved >= (waves - fewer) as f32 / waves as f32
}

/// A full register file has no adjacent free registers, and a tuple in it costs moves.
fn with_room_for_tuples(bound: Demand) -> Demand {
    let [sgprs, vgprs] = Bank::BOTH.map(|bank| (bound[bank] - bound[bank] / 12) as u32);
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
