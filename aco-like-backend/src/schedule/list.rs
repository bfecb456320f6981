//! Orders one block.
//!
//! The block is listed from the top against a clock. The *front* is the first instruction of the
//! old order that has not been placed. Anything within a window behind it may be hoisted ahead of
//! it: first what loads or leads to a load, and, when the front would stall, anything at all. A
//! table holds the register demand at each place of the old order, and a hoist is allowed only if
//! the rest of that order still fits the limit afterwards. So the limit is never exceeded, and no
//! decision is ever undone.

use std::num::NonZero;

use super::graph::{Graph, NONE, Role};
use crate::ir::{Bank, Block, Program};
use crate::liveness::Demand;

/// How far behind the front a node may be and still be hoisted.
const WINDOW: usize = 128;

/// Addresses are computed for this many loads ahead. More would take the registers for the results.
const LOOKAHEAD: u32 = 8;

/// Of the nodes that can start at once, the least goes first. Vector loads and what leads to them
/// follow these, in the order of the loads.
const ENDS_SCALAR_WAIT: u32 = 0;
const LOADS_SCALARS: u32 = 1;
const SERVES_FIRST_LOAD: u32 = 2;

/// When a node can start, its urgency, and its index.
type Rank = (u32, u32, usize);

#[derive(Clone, Copy)]
pub struct Limits {
    /// For loads and what leads to them.
    pub for_loads: Demand,
    /// For work that only fills a wait.
    pub usual: Demand,
}

#[derive(Default)]
pub struct Schedule {
    /// The block's instructions, by their old index.
    pub order: Vec<u32>,
    pub cycles: u32,
    pub stalls: u32,
    /// The most registers that hoisting has called for.
    pub peak: Demand,
    /// A load, or its address, was held back for want of VGPRs.
    pub is_starved: bool,
}

pub fn run(graph: &mut Graph, program: &Program, block: &Block, limits: Limits) -> Schedule {
    let schedule = Schedule { order: Vec::with_capacity(block.insts.len()), ..Schedule::default() };
    let mut lister =
        Lister { graph, block, program, limits, schedule, progress: Progress::default() };
    (0..WINDOW.min(lister.graph.nodes.len())).for_each(|node| lister.note_if_ready(node));
    while lister.progress.front < lister.graph.nodes.len() {
        let node = lister.pick();
        lister.place(node);
    }
    lister.schedule
}

struct Lister<'a> {
    graph: &'a mut Graph,
    block: &'a Block,
    program: &'a Program,
    limits: Limits,
    schedule: Schedule,
    progress: Progress,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    front: usize,
    /// Bit `n`: node `front + n` may be hoisted, and all that it depends on is placed.
    ready: u128,
    /// Those of them that are loads, or lead to one.
    urgent: u128,
    /// The first of the graph's loads that is not placed.
    next_load: u32,
    /// Scalar loads return in any order, so a wait is for all of them: when the last will be
    /// done, and when the last that has been waited for was.
    scalars_done: u32,
    scalars_awaited: u32,
}

impl Lister<'_> {
    fn note_if_ready(&mut self, index: usize) {
        let behind = index - self.progress.front;
        let Some(node) = self.graph.nodes.get(index).filter(|_| behind < WINDOW) else { return };
        if node.unplaced_inputs == 0 && !node.placed && node.role != Role::Fixed {
            self.progress.ready |= 1 << behind;
            self.progress.urgent |= u128::from(node.serves != NONE || node.is_split) << behind;
        }
    }

    #[inline]
    fn rank(&self, index: usize) -> Rank {
        let (node, progress) = (&self.graph.nodes[index], &self.progress);
        let mut start = node.earliest.max(self.schedule.cycles);
        let mut urgency = match node.role {
            _ if node.is_split => ENDS_SCALAR_WAIT,
            Role::ScalarLoad => LOADS_SCALARS,
            Role::Load => SERVES_FIRST_LOAD + node.serves,
            _ if node.serves < progress.next_load + LOOKAHEAD => SERVES_FIRST_LOAD + node.serves,
            _ => NONE,
        };
        if node.scalars_done > progress.scalars_awaited {
            start = start.max(progress.scalars_done);
            urgency = if urgency == NONE { NONE } else { ENDS_SCALAR_WAIT };
        }
        (start, urgency, index)
    }

    /// Those of the nodes in a set that lie behind the front and are not blocked, in order.
    fn ranks(&self, set: u128) -> impl Iterator<Item = Rank> {
        let (front, mut rest) = (self.progress.front, set & !1);
        let members = std::iter::from_fn(move || {
            let behind = NonZero::new(rest)?.trailing_zeros();
            rest &= rest - 1;
            Some(front + behind as usize)
        });
        members
            .filter(move |&it| self.graph.nodes[it].blocked_until <= front)
            .map(|it| self.rank(it))
    }

    fn pick(&mut self) -> usize {
        let front = self.progress.front;
        loop {
            let mut best = self.rank(front);
            let stalls = best.0 > self.schedule.cycles;
            let Progress { ready, urgent, .. } = self.progress;
            best = self.ranks(urgent).fold(best, Rank::min);
            // Among the rest, none goes before an earlier one that can start at once.
            for rank in self.ranks(if stalls { ready & !urgent } else { 0 }) {
                if best < (self.schedule.cycles, NONE, rank.2) {
                    break;
                }
                best = best.min(rank);
            }
            let (_, urgency, index) = best;
            if index == front || self.reserve_registers(index, urgency != NONE) {
                return index;
            }
        }
    }

    /// Accounts for hoisting a node, if the limit allows. If not, blocks it until the obstacle is
    /// past.
    fn reserve_registers(&mut self, index: usize, is_urgent: bool) -> bool {
        let growth = self.graph.growth(index, self.block, self.program);
        let mut limit = if is_urgent { self.limits.for_loads } else { self.limits.usual };
        let (front, nodes) = (self.progress.front, &mut self.graph.nodes);
        let overflows =
            |demand: Demand, limit: Demand| (demand + growth).exceeds(limit.max(demand));
        let obstacle = (front..index).rev().filter(|&at| !nodes[at].placed).find(|&at| {
            let is_full = overflows(nodes[at].peak, limit);
            // Above an earlier load, its result needs room too, or it could not be hoisted itself.
            if nodes[at].role == Role::Load && !is_full {
                limit[Bank::Vector] -= i32::from(nodes[at].loaded_dwords);
            }
            is_full
        });
        let here = nodes[front].peak;
        let running = here + nodes[index].extra;
        let fits_here = !running.exceeds(limit.max(here).max(here + growth));
        if let Some(at) = obstacle.or((!fits_here).then_some(front)) {
            let wanted = (nodes[at].peak + growth).max(running)[Bank::Vector];
            self.schedule.is_starved |= is_urgent && wanted > limit[Bank::Vector];
            nodes[index].blocked_until = at + 1;
            return false;
        }
        let mut peak = running;
        for node in nodes[front..index].iter_mut().filter(|node| !node.placed) {
            node.peak += growth;
            peak = peak.max(node.peak);
        }
        self.schedule.peak = self.schedule.peak.max(peak);
        true
    }

    fn place(&mut self, index: usize) {
        let (start, ..) = self.rank(index);
        let (progress, schedule) = (&mut self.progress, &mut self.schedule);
        let node = &mut self.graph.nodes[index];
        node.insts.clone().for_each(|inst| schedule.order.push(inst));
        schedule.stalls += start - schedule.cycles;
        schedule.cycles = start + node.issue;
        progress.ready &= !(1 << (index - progress.front));
        progress.urgent &= progress.ready;
        node.placed = true;
        if node.scalars_done > progress.scalars_awaited {
            progress.scalars_awaited = progress.scalars_done;
        }
        let (done, mut edge) = (schedule.cycles + node.latency, node.first_output);
        let scalars_done = if node.role == Role::ScalarLoad { done } else { 0 };
        progress.scalars_done = progress.scalars_done.max(scalars_done);
        // A split is no instruction, so its readers are the ones that wait.
        let scalars_done = scalars_done.max(node.forwarded_scalars);
        let done = done.max(node.forwarded);
        self.graph.retire_sources(index, self.block);
        while let Some(&(user, next)) = self.graph.edges.get(edge as usize) {
            let node = &mut self.graph.nodes[user as usize];
            node.unplaced_inputs -= 1;
            if node.is_split {
                (node.forwarded, node.forwarded_scalars) = (done, scalars_done);
            } else {
                node.earliest = node.earliest.max(done + node.wait_states);
                node.scalars_done = node.scalars_done.max(scalars_done);
            }
            self.note_if_ready(user as usize);
            edge = next;
        }
        let Graph { nodes, loads, .. } = &*self.graph;
        while loads
            .get(self.progress.next_load as usize)
            .is_some_and(|&it| nodes[it as usize].placed)
        {
            self.progress.next_load += 1;
        }
        while self.graph.nodes.get(self.progress.front).is_some_and(|node| node.placed) {
            self.progress.front += 1;
            self.progress.ready >>= 1;
            self.progress.urgent >>= 1;
            self.note_if_ready(self.progress.front + WINDOW - 1);
        }
    }
}
