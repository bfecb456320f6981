//! Scheduling: starts loads early, and fills the wait for them with other work.
//!
//! Each block is listed from the top against a clock. The *front* is the first instruction of the
//! old order that has not been placed. Anything within a window behind it may be hoisted ahead of
//! it: first what loads or leads to a load, and, when the front would stall, anything at all. A
//! table holds the register demand at each place of the old order, and a hoist is allowed only if
//! the rest of that order still fits the limit afterwards. So the limit is never exceeded, and no
//! decision is ever undone.

mod graph;

use self::graph::{Graph, Role};
use crate::ir::{Block, Inst, Program};
use crate::liveness::{Demand, Liveness};

/// How far behind the front a node may be and still be hoisted.
const WINDOW: usize = 128;

pub fn run(program: &mut Program, liveness: &mut Liveness, limit: Demand) {
    let mut graph = Graph::new(program.temp_count());
    let mut order = Vec::new();
    let mut changed = false;
    for id in 0..program.blocks.len() {
        let block = &program.blocks[id];
        if block.insts.len() < 3 || !block.insts.iter().any(graph::is_load) {
            continue;
        }
        graph.build(program, block, liveness.entry_demand[id]);
        order.clear();
        Lister { graph: &mut graph, block, program, limit, front: 0, clock: 0, ready: 0 }
            .list(&mut order);
        if !order.is_sorted() {
            permute(&mut program.blocks[id].insts, &mut order);
            changed = true;
        }
    }
    if changed {
        liveness.refresh(program);
    }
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
    front: usize,
    clock: u32,
    /// Bit `n`: node `front + n` may be hoisted, and all that it depends on is placed.
    ready: u128,
}

impl Lister<'_> {
    fn list(&mut self, order: &mut Vec<u32>) {
        (0..WINDOW).for_each(|node| self.note_if_ready(node));
        while self.front < self.graph.nodes.len() {
            let node = self.pick();
            order.extend(self.graph.nodes[node].insts.clone());
            self.place(node);
        }
    }

    fn note_if_ready(&mut self, index: usize) {
        let in_window = |_: &&graph::Node| index < self.front + WINDOW;
        let Some(node) = self.graph.nodes.get(index).filter(in_window) else { return };
        if node.unplaced_inputs == 0 && !node.placed && node.role != Role::Fixed {
            self.ready |= 1 << (index - self.front);
        }
    }

    fn pick(&mut self) -> usize {
        loop {
            // By when it can start, then by how much it matters, then in the old order.
            let rank = |index: usize| {
                let node = &self.graph.nodes[index];
                (node.earliest.max(self.clock), node.role.min(Role::Other), index)
            };
            let mut best = rank(self.front);
            let mut rest = self.ready & !1;
            while rest != 0 {
                let index = self.front + rest.trailing_zeros() as usize;
                rest &= rest - 1;
                if self.graph.nodes[index].blocked_until <= self.front {
                    best = best.min(rank(index));
                }
            }
            if best.2 == self.front || self.reserve_registers(best.2) {
                return best.2;
            }
        }
    }

    /// Accounts for hoisting a node, if the limit allows. If not, blocks it until the obstacle is past.
    fn reserve_registers(&mut self, index: usize) -> bool {
        let growth = self.graph.growth(index, self.block, self.program);
        let (front, limit) = (self.front, self.limit);
        let nodes = &mut self.graph.nodes;
        let overflows = |demand: Demand| (demand + growth).exceeds(limit.max(demand));
        let obstacle =
            (front..index).rev().find(|&at| !nodes[at].placed && overflows(nodes[at].peak));
        let fits_here = !(nodes[front].peak + nodes[index].extra)
            .exceeds(limit.max(nodes[front].peak + growth));
        if let Some(at) = obstacle.or((!fits_here).then_some(front)) {
            nodes[index].blocked_until = at + 1;
            return false;
        }
        nodes[front..index].iter_mut().for_each(|node| node.peak += growth);
        true
    }

    fn place(&mut self, index: usize) {
        let node = &mut self.graph.nodes[index];
        node.placed = true;
        self.clock = self.clock.max(node.earliest) + node.issue;
        let done = self.clock + node.latency;
        self.ready &= !(1 << (index - self.front));
        self.graph.retire_sources(index, self.block);
        let mut edge = self.graph.nodes[index].first_output;
        while let Some(&(user, next)) = self.graph.edges.get(edge as usize) {
            let node = &mut self.graph.nodes[user as usize];
            node.unplaced_inputs -= 1;
            node.earliest = node.earliest.max(done);
            self.note_if_ready(user as usize);
            edge = next;
        }
        while self.graph.nodes.get(self.front).is_some_and(|node| node.placed) {
            self.front += 1;
            self.ready >>= 1;
            self.note_if_ready(self.front + WINDOW - 1);
        }
    }
}
