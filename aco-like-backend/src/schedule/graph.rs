//! The dependence graph of a block.
//!
//! A node depends on those that make its sources, on the last change of the state that it reads,
//! and on the last write to its kind of memory. Nodes only ever move up, and those with an effect
//! do not move at all, so no edge is needed to keep a write below the reads before it.

use std::ops::Range;

use amdgpu::Target;
use amdgpu::isa::{Fields, Format};

use super::effects::{
    ImplicitState, changed_state, cycles, is_load, is_plain_arithmetic, memory_kind,
};
use super::in_flight::InFlight;
use crate::ir::{Block, Inst, Op, Program};
use crate::liveness::{Demand, Liveness, dying_sources};

pub const NONE: u32 = u32::MAX;

/// The cycles of one wait state.
const WAIT_STATE_CYCLES: u32 = 4;
/// A guess at the cycles that a load from an earlier block still takes.
const REST_OF_LOAD: u32 = 200;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    ScalarLoad,
    Load,
    #[default]
    Other,
    /// Never hoisted.
    Immovable,
}

/// The cycles at which a node's results are there.
#[derive(Clone, Copy, Default)]
pub struct ResultTimes {
    pub done: u32,
    /// The same for those of a scalar load, and otherwise zero.
    pub scalars_done: u32,
}

/// A link in the list of the nodes that depend on one.
#[derive(Clone, Copy)]
pub struct Edge {
    pub user: u32,
    pub next: u32,
}

/// The last node so far that changed each [`ImplicitState`], and that wrote each kind of memory.
struct LastWriters {
    state: [u32; 3],
    memory: [u32; 3],
}

/// An instruction, or several over which SCC is live.
#[derive(Default)]
pub struct Node {
    /// Indices in the block.
    pub insts: Range<u32>,
    pub role: Role,
    /// The first of [`Graph::loads`] that it is or leads to, or [`NONE`].
    pub feeds_load: u32,
    /// In cycles, as is the latency that follows.
    pub issue: u32,
    pub latency: u32,
    /// The cycles that must pass between its inputs and it, which would otherwise be an `s_nop`.
    pub hazard_cycles: u32,
    pub loaded_dwords: u8,
    /// The demand while it runs, and how far that is above the demand before it.
    pub peak: Demand,
    pub extra: Demand,
    /// Its list in [`Graph::edges`].
    pub first_edge: u32,
    pub unplaced_inputs: u32,
    /// The cycle at which its placed inputs allow it to start.
    pub earliest: u32,
    /// When the last of the scalar loads that it reads is done.
    pub scalars_done: u32,
    pub is_split: bool,
    /// A split takes no time, and hands the arrival of its source on to its readers.
    pub forwarded: ResultTimes,
    /// It will not fit until the front has got here.
    pub blocked_until: usize,
    pub placed: bool,
}

impl Node {
    #[inline]
    fn add_time(&mut self, inst: &Inst, target: &Target) {
        let (issue, latency) = cycles(inst, target);
        (self.issue, self.latency) = (self.issue + issue, self.latency.max(latency));
        if let Fields::Dpp(_) = inst.fields {
            self.hazard_cycles = 2 * WAIT_STATE_CYCLES;
        }
    }

    #[inline]
    fn add_role(&mut self, inst: &Inst, must_stay: bool, program: &Program) {
        self.is_split = matches!(inst.op, Op::Split) && self.insts.len() == 1;
        if is_load(inst) {
            self.loaded_dwords = inst.defs.first().map_or(0, |def| def.dwords());
        }
        let mut results = inst.defs.iter().filter_map(|def| def.temp());
        let accumulates = results.any(|temp| program.is_accumulator(temp));
        self.role = match inst.format() {
            _ if must_stay || accumulates || self.role == Role::Immovable => Role::Immovable,
            Some(Format::Smem) => Role::ScalarLoad,
            _ if is_load(inst) => Role::Load,
            _ => self.role,
        };
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The nodes that are vector loads.
    pub loads: Vec<u32>,
    pub edges: Vec<Edge>,
    /// By temporary: its node, counting on from the nodes of earlier blocks.
    producers: Vec<u32>,
    first_node: u32,
    /// By temporary: the reads in this block that are not placed yet.
    unplaced_reads: Vec<u32>,
    in_flight: InFlight,
}

impl Graph {
    pub fn new(program: &Program, in_flight: InFlight) -> Self {
        let temps = program.temp_count();
        Self {
            nodes: Vec::new(),
            loads: Vec::new(),
            edges: Vec::new(),
            producers: vec![0; temps],
            first_node: 1,
            unplaced_reads: vec![0; temps],
            in_flight,
        }
    }

    pub fn build(&mut self, program: &Program, id: usize, liveness: &Liveness) {
        let block = &program.blocks[id];
        self.first_node += self.nodes.len() as u32;
        self.nodes.clear();
        self.edges.clear();
        self.nodes.reserve(block.insts.len());
        self.edges.reserve(block.insts.len() * 4);
        self.make_nodes(block);
        let mut last = LastWriters { state: [NONE; 3], memory: [NONE; 3] };
        let (mut demand, changes) = (liveness.entry_demand[id], liveness.changes_from(id as u32));
        for index in 0..self.nodes.len() as u32 {
            let before = demand;
            let (control, mut inputs_end) = (last.state[ImplicitState::Control as usize], 0);
            for at in self.nodes[index as usize].insts.clone() {
                let inst = &block.insts[at as usize];
                inputs_end = inputs_end.max(self.link_values(index, inst, id as u32));
                let node = &mut self.nodes[index as usize];
                let change = changes[at as usize];
                node.peak = node.peak.max(demand + change.peak);
                node.extra = node.peak - before;
                demand += change.after;
                node.add_time(inst, &program.target);
                if is_plain_arithmetic(inst, program) {
                    self.depend(index, last.state[ImplicitState::Exec as usize]);
                } else {
                    self.link_effects(index, inst, program, &mut last);
                }
            }
            // An input that follows the last change of control depends on that already.
            if inputs_end <= control {
                self.depend(index, control);
            }
        }
        self.mark_feeders();
    }

    /// Orders an instruction by the state and the memory that it reads and writes.
    #[inline(always)]
    fn link_effects(&mut self, index: u32, inst: &Inst, program: &Program, last: &mut LastWriters) {
        if last.state[ImplicitState::Exec as usize] != NONE && inst.reads_exec() {
            self.depend(index, last.state[ImplicitState::Exec as usize]);
        }
        if inst.reads_m0(&program.target) {
            self.depend(index, last.state[ImplicitState::M0 as usize]);
        }
        let has_effect = inst.has_effect();
        if let Some(kind) = memory_kind(inst).map(|kind| kind as usize) {
            self.depend(index, last.memory[kind]);
            last.memory[kind] = if has_effect { index } else { last.memory[kind] };
        }
        if let Op::Barrier(_) = inst.op {
            last.memory.fill(index);
        }
        let changed = changed_state(inst);
        changed.into_iter().for_each(|state| last.state[state as usize] = index);
        let node = &mut self.nodes[index as usize];
        // Other work can take the place of the `s_nop` that a reader of M0 may need.
        if let Some(ImplicitState::M0) = changed {
            node.latency = node.latency.max(WAIT_STATE_CYCLES);
        }
        node.add_role(inst, has_effect || changed.is_some(), program);
    }

    /// SCC is dead between nodes, so no edge is needed for it.
    fn make_nodes(&mut self, block: &Block) {
        let mut scc_is_live = block.exit.reads_scc();
        let mut role = if scc_is_live { Role::Immovable } else { Role::Other };
        let mut end = block.insts.len() as u32;
        for (at, inst) in (0..end).zip(&block.insts).rev() {
            scc_is_live = inst.scc_is_live_before(scc_is_live);
            if !scc_is_live || at == 0 {
                self.nodes.push(Node {
                    insts: at..std::mem::replace(&mut end, at),
                    role: std::mem::replace(&mut role, Role::Other),
                    feeds_load: NONE,
                    first_edge: NONE,
                    ..Node::default()
                });
            }
        }
        self.nodes.reverse();
    }

    /// Gives one past the last of the other nodes that it reads.
    fn link_values(&mut self, index: u32, inst: &Inst, block: u32) -> u32 {
        let mut end = 0;
        for src in &inst.srcs {
            let Some(temp) = src.temp() else { continue };
            self.unplaced_reads[temp.index()] += 1;
            if let Some(producer) = self.producers[temp.index()].checked_sub(self.first_node) {
                self.depend(index, producer);
                end = end.max(if producer == index { 0 } else { producer + 1 });
            } else if self.in_flight.is_awaited_in(temp, block) {
                self.nodes[index as usize].earliest = REST_OF_LOAD;
            }
        }
        for def in &inst.defs {
            let Some(temp) = def.temp() else { continue };
            self.producers[temp.index()] = self.first_node + index;
        }
        end
    }

    fn depend(&mut self, user: u32, on: u32) {
        if on != NONE && on != user {
            let next =
                std::mem::replace(&mut self.nodes[on as usize].first_edge, self.edges.len() as u32);
            self.edges.push(Edge { user, next });
            self.nodes[user as usize].unplaced_inputs += 1;
        }
    }

    /// Fills in [`Node::feeds_load`].
    fn mark_feeders(&mut self) {
        self.loads.clear();
        for (index, node) in (0..).zip(&mut self.nodes).filter(|(_, node)| node.role == Role::Load)
        {
            node.feeds_load = self.loads.len() as u32;
            self.loads.push(index);
        }
        for index in (0..self.nodes.len()).rev() {
            // A scalar load is always worth starting, so what leads to one is too.
            if self.nodes[index].role == Role::ScalarLoad {
                self.nodes[index].feeds_load = 0;
            }
            let mut edge = self.nodes[index].first_edge;
            while let Some(&Edge { user, next }) = self.edges.get(edge as usize) {
                let feeds_load = self.nodes[user as usize].feeds_load;
                self.nodes[index].feeds_load = self.nodes[index].feeds_load.min(feeds_load);
                edge = next;
            }
        }
    }

    /// How much the demand rises at the nodes that this one is hoisted across.
    pub fn growth(&self, index: usize, block: &Block, program: &Program) -> Demand {
        let mut growth = Demand::default();
        for inst in self.insts(index, block) {
            for temp in inst.defs.iter().filter(|def| !def.dies()).filter_map(|def| def.temp()) {
                growth += Demand::of(program.class(temp));
            }
            for temp in dying_sources(inst) {
                // A source dies any sooner only if no other reader is left below.
                let own_reads = inst.srcs.iter().filter(|src| src.temp() == Some(temp)).count();
                if self.unplaced_reads[temp.index()] as usize == own_reads {
                    growth -= Demand::of(program.class(temp));
                }
            }
        }
        growth
    }

    pub fn retire_sources(&mut self, index: usize, block: &Block) {
        for inst in self.insts(index, block) {
            for src in &inst.srcs {
                let Some(temp) = src.temp() else { continue };
                self.unplaced_reads[temp.index()] -= 1;
            }
        }
    }

    fn insts<'a>(&self, index: usize, block: &'a Block) -> &'a [Inst] {
        let range = &self.nodes[index].insts;
        &block.insts[range.start as usize..range.end as usize]
    }
}
