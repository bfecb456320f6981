//! Scheduling: starts loads early, and fills the wait for them with other work.
//!
//! Each block is listed from the top against a clock. The *front* is the first instruction of the
//! old order that has not been placed. Anything within a window behind it may be hoisted ahead of
//! it: first what loads or leads to a load, and, when the front would stall, anything at all. A
//! table holds the register demand at each place of the old order, and a hoist is allowed only if
//! the rest of that order still fits the limit afterwards. So the limit is never exceeded, and no
//! decision is ever undone.

mod graph;

use self::graph::{Graph, NONE, Node, Role};
use crate::ir::{Block, Inst, Program};
use crate::liveness::{Demand, Liveness};

/// How far behind the front a node may be and still be hoisted.
const WINDOW: usize = 128;

/// Addresses are computed for this many loads ahead. More would take the registers for the results.
const LOOKAHEAD: u32 = 8;

/// Gives the share of the time that is spent waiting while a load is held back for want of VGPRs.
pub fn run(program: &mut Program, liveness: &mut Liveness, limit: Demand) -> f32 {
    let mut graph = Graph::new(program.temp_count());
    let mut order = Vec::new();
    let (mut changed, mut starved, mut total) = (false, 0.0, 1.0);
    for id in 0..program.blocks.len() {
        let block = &program.blocks[id];
        if block.insts.len() < 3 || !block.insts.iter().any(graph::is_load) {
            total += block.weight() * (block.insts.len() * 4) as f32;
            continue;
        }
        graph.build(program, block, liveness.entry_demand[id]);
        order.clear();
        let progress = Progress::default();
        let Progress { clock, starved_cycles, .. } =
            Lister { graph: &mut graph, block, program, limit, progress }.list(&mut order);
        starved += block.weight() * starved_cycles as f32;
        total += block.weight() * clock as f32;
        if !order.is_sorted() {
            permute(&mut program.blocks[id].insts, &mut order);
            changed = true;
        }
    }
    if changed {
        liveness.refresh(program);
    }
    starved / total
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

struct Lister<'a> {
    graph: &'a mut Graph,
    block: &'a Block,
    program: &'a Program,
    limit: Demand,
    progress: Progress,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    front: usize,
    /// Bit `n`: node `front + n` may be hoisted, and all that it depends on is placed.
    ready: u128,
    /// The first of the graph's loads that is not placed.
    next_load: u32,
    clock: u32,
    starved_cycles: u32,
}

impl Lister<'_> {
    fn list(mut self, order: &mut Vec<u32>) -> Progress {
        (0..WINDOW.min(self.graph.nodes.len())).for_each(|node| self.note_if_ready(node));
        while self.progress.front < self.graph.nodes.len() {
            let node = self.pick();
            order.extend(self.graph.nodes[node].insts.clone());
            self.place(node);
        }
        self.progress
    }

    fn note_if_ready(&mut self, index: usize) {
        let behind = index - self.progress.front;
        let Some(node) = self.graph.nodes.get(index).filter(|_| behind < WINDOW) else { return };
        if node.unplaced_inputs == 0 && !node.placed && node.role != Role::Fixed {
            self.progress.ready |= 1 << behind;
        }
    }

    /// The least goes first: by when it can start, then by the load that it serves.
    fn rank(&self, index: usize) -> (u32, u32, usize) {
        let node = &self.graph.nodes[index];
        let urgency = match node.role {
            Role::ScalarLoad => 0,
            Role::Load => node.serves,
            _ if node.serves < self.progress.next_load + LOOKAHEAD => node.serves,
            _ => NONE,
        };
        (node.earliest.max(self.progress.clock), urgency, index)
    }

    fn pick(&mut self) -> usize {
        let front = self.progress.front;
        loop {
            let mut best = self.rank(front);
            let mut rest = self.progress.ready & !1;
            while rest != 0 {
                let index = front + rest.trailing_zeros() as usize;
                rest &= rest - 1;
                if self.graph.nodes[index].blocked_until <= front {
                    best = best.min(self.rank(index));
                }
            }
            let (.., index) = best;
            if index == front || self.reserve_registers(index) {
                return index;
            }
        }
    }

    /// Accounts for hoisting a node, if the limit allows. If not, blocks it until the obstacle is
    /// past.
    fn reserve_registers(&mut self, index: usize) -> bool {
        let growth = self.graph.growth(index, self.block, self.program);
        let (front, limit) = (self.progress.front, self.limit);
        let nodes = &mut self.graph.nodes;
        let overflows = |demand: Demand| (demand + growth).exceeds(limit.max(demand));
        let obstacle =
            (front..index).rev().find(|&at| !nodes[at].placed && overflows(nodes[at].peak));
        let here = nodes[front].peak;
        let fits_here = !(here + nodes[index].extra).exceeds(limit.max(here).max(here + growth));
        if let Some(at) = obstacle.or((!fits_here).then_some(front)) {
            nodes[index].blocked_until = at + 1;
            return false;
        }
        nodes[front..index].iter_mut().for_each(|node| node.peak += growth);
        true
    }

    fn place(&mut self, index: usize) {
        let is_starved =
            self.next_load().is_some_and(|load| load.blocked_until > self.progress.front);
        let (progress, node) = (&mut self.progress, &mut self.graph.nodes[index]);
        let stall = node.earliest.saturating_sub(progress.clock);
        progress.starved_cycles += if is_starved { stall } else { 0 };
        progress.clock += stall + node.issue;
        progress.ready &= !(1 << (index - progress.front));
        node.placed = true;
        let (done, mut edge) = (progress.clock + node.latency, node.first_output);
        self.graph.retire_sources(index, self.block);
        while let Some(&(user, next)) = self.graph.edges.get(edge as usize) {
            let node = &mut self.graph.nodes[user as usize];
            node.unplaced_inputs -= 1;
            node.earliest = node.earliest.max(done);
            self.note_if_ready(user as usize);
            edge = next;
        }
        while self.next_load().is_some_and(|load| load.placed) {
            self.progress.next_load += 1;
        }
        while self.graph.nodes.get(self.progress.front).is_some_and(|node| node.placed) {
            self.progress.front += 1;
            self.progress.ready >>= 1;
            self.note_if_ready(self.progress.front + WINDOW - 1);
        }
    }

    fn next_load(&self) -> Option<&Node> {
        let index = self.graph.loads.get(self.progress.next_load as usize)?;
        Some(&self.graph.nodes[*index as usize])
    }
}
