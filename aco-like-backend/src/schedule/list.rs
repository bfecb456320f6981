//! List scheduling of one block, which minds the register demand as it goes (Goodman and Hsu, "Code
//! Scheduling and Register Allocation in Large Basic Blocks", 1988).
//!
//! The block is listed from the top against a clock. The *front* is the first instruction of the
//! old order that has not been placed. Anything within a window below it may be hoisted above
//! it: first what loads or leads to a load, and, when the front would stall, anything at all. A
//! table holds the register demand at each point of the old order, and a hoist is allowed only if
//! the rest of that order still fits the limit afterwards. So the limit is never exceeded, and no
//! decision is ever undone.
//!
//! A node is not hoisted if it is [`Role::Immovable`], lies beyond the window, depends on a node
//! that is not placed, or meets a [`Refusal`].

use std::hint::select_unpredictable;
use std::num::NonZero;

use super::graph::{Edge, Graph, NONE, ResultTimes, Role};
use crate::ir::{Bank, Block, Program};
use crate::liveness::Demand;

/// How far below the front a node may be and still be hoisted: the bits of [`Progress::ready`].
const WINDOW: usize = 128;

/// Each of those bits. Shifting two words takes longer than this load.
static BITS: [u128; WINDOW] = {
    let (mut bits, mut index) = ([0; WINDOW], 0);
    while index < WINDOW {
        bits[index] = 1 << index;
        index += 1;
    }
    bits
};
/// Addresses are computed for this many loads ahead. More would take the registers for the results.
const LOOKAHEAD: u32 = 8;

/// Why a node is worth hoisting. The least is the most urgent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority(u32);

impl Priority {
    /// It leads to a load and needs a scalar one. Starting more of those would prolong its wait.
    const ENDS_SCALAR_WAIT: Self = Self(0);
    /// It takes no time, and lets the parts of a tuple die one by one.
    const SPLIT: Self = Self(0);
    const SCALAR_LOAD: Self = Self(1);
    /// It only fills a stall.
    const FILLER: Self = Self(u32::MAX);

    /// Vector loads and what leads to them go in the order of the loads.
    fn for_load(load: u32) -> Self {
        Self(2 + load)
    }
}

/// The least goes next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// The cycle at which the node can start.
    start: u32,
    priority: Priority,
    index: usize,
}

/// Why the register limit forbids a hoist.
#[derive(Clone, Copy)]
enum Refusal {
    /// The node's results would be live across this node, where there is no room for them.
    NoRoomAcross(usize),
    /// There is no room to run it at the front.
    NoRoomToRun,
}

#[derive(Clone, Copy)]
pub struct HoistLimits {
    /// For loads and what leads to them.
    pub for_loads: Demand,
    /// For work that only fills a stall.
    pub for_fillers: Demand,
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

pub fn run(graph: &mut Graph, program: &Program, block: &Block, limits: HoistLimits) -> Schedule {
    let schedule = Schedule { order: Vec::with_capacity(block.insts.len()), ..Schedule::default() };
    let mut lister =
        Lister { graph, block, program, limits, schedule, progress: Progress::default() };
    (0..WINDOW.min(lister.graph.nodes.len())).for_each(|node| lister.note_if_ready(node));
    while lister.progress.front < lister.graph.nodes.len() {
        let next = lister.pick();
        lister.place(next);
    }
    lister.schedule
}

struct Lister<'a> {
    graph: &'a mut Graph,
    block: &'a Block,
    program: &'a Program,
    limits: HoistLimits,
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
        let below = index - self.progress.front;
        let Some(node) = self.graph.nodes.get(index).filter(|_| below < WINDOW) else { return };
        let is_ready = (node.unplaced_inputs == 0) & !node.placed & (node.role != Role::Immovable);
        let is_urgent = (node.feeds_load != NONE) | node.is_split;
        self.progress.ready |= select_unpredictable(is_ready, BITS[below], 0);
        self.progress.urgent |= select_unpredictable(is_ready & is_urgent, BITS[below], 0);
    }

    #[inline]
    fn rank(&self, index: usize) -> Rank {
        let (node, progress) = (&self.graph.nodes[index], &self.progress);
        let mut start = node.earliest.max(self.schedule.cycles);
        let mut priority = match node.role {
            _ if node.is_split => Priority::SPLIT,
            Role::ScalarLoad => Priority::SCALAR_LOAD,
            Role::Load => Priority::for_load(node.feeds_load),
            _ if node.feeds_load < progress.next_load + LOOKAHEAD => {
                Priority::for_load(node.feeds_load)
            }
            _ => Priority::FILLER,
        };
        // To wait for one scalar load is to wait for all that have been started.
        if node.scalars_done > progress.scalars_awaited {
            start = start.max(progress.scalars_done);
            if priority != Priority::FILLER {
                priority = Priority::ENDS_SCALAR_WAIT;
            }
        }
        Rank { start, priority, index }
    }

    /// Those of the nodes in a set that lie below the front and are not blocked, in order.
    fn ranks(&self, set: u128) -> impl Iterator<Item = Rank> {
        let (front, mut rest) = (self.progress.front, set & !1);
        let members = std::iter::from_fn(move || {
            let below = NonZero::new(rest)?.trailing_zeros();
            rest &= rest - 1;
            Some(front + below as usize)
        });
        members
            .filter(move |&it| self.graph.nodes[it].blocked_until <= front)
            .map(|it| self.rank(it))
    }

    /// The front always fits, and each refusal blocks a node, so this ends.
    fn pick(&mut self) -> Rank {
        loop {
            let best @ Rank { priority, index, .. } = self.best_candidate();
            if index == self.progress.front || self.try_hoist(index, priority != Priority::FILLER) {
                return best;
            }
        }
    }

    #[inline(always)]
    fn best_candidate(&self) -> Rank {
        let (Progress { front, ready, urgent, .. }, now) = (self.progress, self.schedule.cycles);
        let of_front = self.rank(front);
        let mut best = self.ranks(urgent).fold(of_front, Rank::min);
        let fillers = if of_front.start > now { ready & !urgent } else { 0 };
        for rank in self.ranks(fillers) {
            // No filler goes before an earlier node that can start at once.
            if best.start == now && (best.priority != Priority::FILLER || best.index < rank.index) {
                break;
            }
            best = best.min(rank);
        }
        best
    }

    /// Accounts for hoisting a node, if the limit allows. If not, blocks it until the obstacle is
    /// past.
    fn try_hoist(&mut self, index: usize, is_urgent: bool) -> bool {
        let front = self.progress.front;
        let growth = self.graph.growth(index, self.block, self.program);
        let running = self.graph.nodes[front].peak + self.graph.nodes[index].extra;
        let mut limit = if is_urgent { self.limits.for_loads } else { self.limits.for_fillers };
        let obstacle = match self.check_room(index, growth, running, &mut limit) {
            Ok(()) => {
                self.raise_demand(index, growth, running);
                return true;
            }
            Err(Refusal::NoRoomAcross(node)) => node,
            Err(Refusal::NoRoomToRun) => front,
        };
        let wanted = (self.graph.nodes[obstacle].peak + growth).max(running)[Bank::Vector];
        self.schedule.is_starved |= is_urgent && wanted > limit[Bank::Vector];
        self.graph.nodes[index].blocked_until = obstacle + 1;
        false
    }

    /// Goes up from the node to the front. `running` is the demand while it runs there, and `limit`
    /// is left as it stood where the walk ended. Demand that is over it already may stay so.
    #[inline(always)]
    fn check_room(
        &self,
        index: usize,
        growth: Demand,
        running: Demand,
        limit: &mut Demand,
    ) -> Result<(), Refusal> {
        let (front, nodes) = (self.progress.front, &self.graph.nodes);
        for at in (front..index).rev() {
            let crossed = &nodes[at];
            if crossed.placed {
                continue;
            }
            if (crossed.peak + growth).exceeds(limit.max(crossed.peak)) {
                return Err(Refusal::NoRoomAcross(at));
            }
            // Above an earlier load, its result needs room too, or it could not be hoisted itself.
            if crossed.role == Role::Load {
                limit[Bank::Vector] -= i32::from(crossed.loaded_dwords);
            }
        }
        let here = nodes[front].peak;
        match running.exceeds(limit.max(here).max(here + growth)) {
            true => Err(Refusal::NoRoomToRun),
            false => Ok(()),
        }
    }

    /// At every node that the hoisted one crosses.
    #[inline(always)]
    fn raise_demand(&mut self, index: usize, growth: Demand, running: Demand) {
        let mut peak = self.schedule.peak.max(running);
        for crossed in
            self.graph.nodes[self.progress.front..index].iter_mut().filter(|it| !it.placed)
        {
            crossed.peak += growth;
            peak = peak.max(crossed.peak);
        }
        self.schedule.peak = peak;
    }

    fn place(&mut self, Rank { start, index, .. }: Rank) {
        let results = self.issue(index, start);
        self.graph.retire_sources(index, self.block);
        self.release_users(index, results);
        self.advance();
    }

    /// Appends a node to the schedule, and runs the clock on.
    #[inline(always)]
    fn issue(&mut self, index: usize, start: u32) -> ResultTimes {
        let (progress, schedule) = (&mut self.progress, &mut self.schedule);
        let node = &mut self.graph.nodes[index];
        node.insts.clone().for_each(|inst| schedule.order.push(inst));
        schedule.stalls += start - schedule.cycles;
        schedule.cycles = start + node.issue;
        let others = !BITS[index - progress.front];
        (progress.ready, progress.urgent) = (progress.ready & others, progress.urgent & others);
        node.placed = true;
        if node.scalars_done > progress.scalars_awaited {
            progress.scalars_awaited = progress.scalars_done;
        }
        let done = schedule.cycles + node.latency;
        let scalars_done = if node.role == Role::ScalarLoad { done } else { 0 };
        progress.scalars_done = progress.scalars_done.max(scalars_done);
        ResultTimes {
            done: done.max(node.forwarded.done),
            scalars_done: scalars_done.max(node.forwarded.scalars_done),
        }
    }

    #[inline(always)]
    fn release_users(&mut self, index: usize, results: ResultTimes) {
        let mut edge = self.graph.nodes[index].first_edge;
        while let Some(&Edge { user, next }) = self.graph.edges.get(edge as usize) {
            let node = &mut self.graph.nodes[user as usize];
            node.unplaced_inputs -= 1;
            if node.is_split {
                // A split is no instruction, so its readers are the ones that wait.
                node.forwarded = results;
            } else {
                node.earliest = node.earliest.max(results.done + node.hazard_cycles);
                node.scalars_done = node.scalars_done.max(results.scalars_done);
            }
            self.note_if_ready(user as usize);
            edge = next;
        }
    }

    /// Moves the next load, the front and the window past what is placed.
    #[inline(always)]
    fn advance(&mut self) {
        let Graph { nodes, loads, .. } = &*self.graph;
        let is_placed = |&load: &u32| nodes[load as usize].placed;
        while loads.get(self.progress.next_load as usize).is_some_and(is_placed) {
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
