//! What must come before what in a block.

use std::ops::Range;

use amdgpu::isa::{Format, Opcode, OpcodeFlags};
use amdgpu::timing;
use nir::Storage;

use crate::ir::{Block, Inst, Kind, Op, Program};
use crate::liveness::{Change, Demand, dying_sources};

pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    ScalarLoad,
    Load,
    Other,
    /// Never hoisted.
    Fixed,
}

/// An instruction, or several over which SCC is live.
pub struct Node {
    pub insts: Range<u32>,
    pub role: Role,
    /// How many vector loads come before the first that it is or leads to; [`NONE`] if there is none.
    pub serves: u32,
    pub issue: u32,
    pub latency: u32,
    /// The demand while it runs, and how far that is above the demand before it.
    pub peak: Demand,
    pub extra: Demand,
    pub first_output: u32,
    pub unplaced_inputs: u32,
    pub earliest: u32,
    /// It will not fit until the front has got here.
    pub blocked_until: usize,
    pub placed: bool,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The nodes that are vector loads.
    pub loads: Vec<u32>,
    /// Linked lists: a node that depends on the list's owner, and the next edge.
    pub edges: Vec<(u32, u32)>,
    /// By temporary: its node, counting on from the nodes of earlier blocks.
    producers: Vec<u32>,
    first_node: u32,
    /// By temporary: the reads in this block that are not placed yet.
    unplaced_reads: Vec<u32>,
}

pub fn is_load(inst: &Inst) -> bool {
    inst.has(OpcodeFlags::LOAD) || matches!(inst.op, Op::Reload(_) if inst.defs[0].is_vgpr())
}

/// Nothing is hoisted over it, since it changes state that others read without naming it.
fn is_fence(inst: &Inst, program: &Program) -> bool {
    let mut operands = inst.defs.iter().chain(&inst.srcs);
    matches!(inst.op, Op::Arguments | Op::Barrier(_) | Op::ExitIfNoneLive)
        || inst.has(OpcodeFlags::CONTROL | OpcodeFlags::WRITES_EXEC)
        || inst.writes_m0()
        || inst.defs.iter().any(|def| def.temp().is_none_or(|temp| program.is_accumulator(temp)))
        || operands.any(|operand| matches!(operand.kind, Kind::WaveVgpr(_)))
}

/// Accesses of different kinds never touch the same bytes.
fn memory_kind(inst: &Inst) -> Option<usize> {
    let storage = inst.memory.storage;
    if inst.format() == Some(Format::Scratch) || matches!(inst.op, Op::Spill(_) | Op::Reload(_)) {
        Some(0)
    } else if storage.contains(Storage::SHARED) {
        Some(1)
    } else {
        (!storage.is_empty()).then_some(2)
    }
}

/// The cycles to issue it, and from then until its results are there.
fn cycles(inst: &Inst, target: &amdgpu::Target) -> (u32, u32) {
    let opcode = match inst.op {
        Op::Machine(opcode) => opcode,
        _ if is_load(inst) => Opcode::scratch_load_dword,
        _ => return (0, 0),
    };
    let latency = if inst.defs.is_empty() { 0 } else { timing::completion_cycles(opcode) };
    (timing::issue_cycles(opcode, target), latency)
}

impl Graph {
    pub fn new(temps: usize) -> Self {
        Self {
            nodes: Vec::new(),
            loads: Vec::new(),
            edges: Vec::new(),
            producers: vec![0; temps],
            first_node: 1,
            unplaced_reads: vec![0; temps],
        }
    }

    pub fn build(&mut self, program: &Program, block: &Block, entry_demand: Demand) {
        self.first_node += self.nodes.len() as u32;
        self.nodes.clear();
        self.edges.clear();
        self.group(block);
        let (mut fence, mut last_write) = (NONE, [NONE; 3]);
        let mut demand = entry_demand;
        for index in 0..self.nodes.len() as u32 {
            let before = demand;
            self.depend(index, fence);
            for at in self.nodes[index as usize].insts.clone() {
                let inst = &block.insts[at as usize];
                self.link_values(index, inst);
                let has_effect = inst.has_effect();
                if let Some(kind) = memory_kind(inst) {
                    self.depend(index, last_write[kind]);
                    last_write[kind] = if has_effect { index } else { last_write[kind] };
                }
                let is_fence = is_fence(inst, program);
                fence = if is_fence { index } else { fence };
                let (change, node) = (Change::of(inst, program), &mut self.nodes[index as usize]);
                node.peak = node.peak.max(demand + change.peak);
                node.extra = node.peak - before;
                demand += change.after;
                let (issue, latency) = cycles(inst, &program.target);
                (node.issue, node.latency) = (node.issue + issue, node.latency.max(latency));
                node.role = match inst.format() {
                    _ if has_effect || is_fence || node.role == Role::Fixed => Role::Fixed,
                    Some(Format::Smem) => Role::ScalarLoad,
                    _ if is_load(inst) => Role::Load,
                    _ => node.role,
                };
            }
        }
        self.mark_feeders();
    }

    /// Makes the nodes. SCC is dead between them.
    fn group(&mut self, block: &Block) {
        let mut scc_is_live = block.exit.reads_scc();
        let mut role = if scc_is_live { Role::Fixed } else { Role::Other };
        let mut end = block.insts.len() as u32;
        for (at, inst) in (0..end).zip(&block.insts).rev() {
            scc_is_live = inst.reads_scc() || (scc_is_live && !inst.writes_scc());
            if !scc_is_live || at == 0 {
                self.nodes.push(Node {
                    insts: at..std::mem::replace(&mut end, at),
                    role: std::mem::replace(&mut role, Role::Other),
                    serves: NONE,
                    issue: 0,
                    latency: 0,
                    peak: Demand::default(),
                    extra: Demand::default(),
                    first_output: NONE,
                    unplaced_inputs: 0,
                    earliest: 0,
                    blocked_until: 0,
                    placed: false,
                });
            }
        }
        self.nodes.reverse();
    }

    fn link_values(&mut self, index: u32, inst: &Inst) {
        for temp in inst.srcs.iter().filter_map(|src| src.temp()) {
            self.unplaced_reads[temp.index()] += 1;
            if let Some(producer) = self.producers[temp.index()].checked_sub(self.first_node) {
                self.depend(index, producer);
            }
        }
        for temp in inst.defs.iter().filter_map(|def| def.temp()) {
            self.producers[temp.index()] = self.first_node + index;
        }
    }

    fn depend(&mut self, user: u32, on: u32) {
        if on != NONE && on != user {
            let next = std::mem::replace(
                &mut self.nodes[on as usize].first_output,
                self.edges.len() as u32,
            );
            self.edges.push((user, next));
            self.nodes[user as usize].unplaced_inputs += 1;
        }
    }

    fn mark_feeders(&mut self) {
        self.loads.clear();
        for (index, node) in (0..).zip(&mut self.nodes).filter(|(_, node)| node.role == Role::Load)
        {
            node.serves = self.loads.len() as u32;
            self.loads.push(index);
        }
        for index in (0..self.nodes.len()).rev() {
            let mut edge = self.nodes[index].first_output;
            while let Some(&(user, next)) = self.edges.get(edge as usize) {
                let user = &self.nodes[user as usize];
                // A scalar load is always worth starting, so what leads to one is too.
                let serves = if user.role == Role::ScalarLoad { 0 } else { user.serves };
                self.nodes[index].serves = self.nodes[index].serves.min(serves);
                edge = next;
            }
        }
    }

    /// How much the demand rises over the stretch that a node is hoisted across.
    pub fn growth(&self, index: usize, block: &Block, program: &Program) -> Demand {
        let mut growth = Demand::default();
        for inst in self.insts(index, block) {
            for temp in inst.defs.iter().filter(|def| !def.dies).filter_map(|def| def.temp()) {
                growth += Demand::of(program.class(temp));
            }
            for temp in dying_sources(inst) {
                let own_reads = inst.srcs.iter().filter(|src| src.temp() == Some(temp)).count();
                if self.unplaced_reads[temp.index()] as usize == own_reads {
                    growth -= Demand::of(program.class(temp));
                }
            }
        }
        growth
    }

    pub fn retire_sources(&mut self, index: usize, block: &Block) {
        for src in self.insts(index, block).iter().flat_map(|inst| &inst.srcs) {
            if let Some(temp) = src.temp() {
                self.unplaced_reads[temp.index()] -= 1;
            }
        }
    }

    fn insts<'a>(&self, index: usize, block: &'a Block) -> &'a [Inst] {
        let range = &self.nodes[index].insts;
        &block.insts[range.start as usize..range.end as usize]
    }
}
