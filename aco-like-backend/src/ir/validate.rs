//! Checks the IR before allocation: the graphs, SSA form, operand classes and SCC.

use amdgpu::isa::{Fields, Format, OpcodeFlags};
use petgraph::graph::NodeIndex;
use petgraph::visit::{Dfs, Walker};
use rustc_hash::FxHashSet;

use super::{Bank, Block, BlockId, Inst, Kind, Op, Operand, Program};
use crate::liveness::Liveness;

/// Gives every fault found, and the program.
pub fn validate(program: &Program) -> Result<(), String> {
    let mut validator = Validator { program, faults: Vec::new() };
    validator.graphs();
    program.blocks.iter().for_each(|block| validator.block(block));
    if validator.faults.is_empty() {
        validator.definitions();
    }
    match validator.faults.is_empty() {
        true => Ok(()),
        false => Err(format!("{}\n{program}", validator.faults.join("\n"))),
    }
}

struct Validator<'a> {
    program: &'a Program,
    faults: Vec<String>,
}

impl Validator<'_> {
    fn require(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.faults.push(fault());
        }
    }

    fn graphs(&mut self) {
        let program = self.program;
        for bank in Bank::BOTH {
            let graph = program.graph(&[bank]);
            for (node, block) in graph.node_indices().zip(&program.blocks) {
                let incoming = graph.neighbors_directed(node, petgraph::Incoming);
                let mut from_edges: Vec<_> = incoming.map(|pred| pred.index() as BlockId).collect();
                let mut listed = block.preds(bank).to_vec();
                from_edges.sort_unstable();
                listed.sort_unstable();
                let id = node.index();
                self.require(listed == from_edges, || {
                    format!("block{id} lists the wrong {bank:?} edges")
                });
                // A VGPR copy needs its edge's EXEC, which only a block on that edge alone has.
                let is_join = bank == Bank::Vector && listed.len() > 1;
                let forks = listed.iter().any(|&pred| program.block(pred).logical_succs.len() > 1);
                self.require(!(is_join && forks), || format!("a critical edge enters block{id}"));
            }
            if bank == Bank::Scalar {
                let reached = Dfs::new(&graph, NodeIndex::new(0)).iter(&graph).count();
                self.require(reached == program.blocks.len(), || "a block is unreachable".into());
            }
        }
    }

    fn block(&mut self, block: &Block) {
        for phi in &block.phis {
            let suits = |src: &Operand| {
                src.dwords() == phi.def.dwords()
                    && (!src.is_register() || src.bank() == phi.def.bank())
            };
            let fits =
                phi.srcs.len() == block.preds(phi.def.bank()).len() && phi.srcs.iter().all(suits);
            self.require(fits, || format!("the phi {} has the wrong sources", phi.def));
        }
        let mut scc_is_set = false;
        for inst in &block.insts {
            if let Err(fault) = self.instruction(inst) {
                self.faults.push(format!("`{inst}`: {fault}"));
            }
            self.require(scc_is_set || !inst.reads_scc(), || format!("`{inst}`: nothing set SCC"));
            scc_is_set |= inst.writes_scc();
        }
        self.require(scc_is_set || !block.exit.reads_scc(), || {
            "nothing set SCC for a branch".into()
        });
    }

    fn instruction(&self, inst: &Inst) -> Result<(), &'static str> {
        let check = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        for operand in inst.defs.iter().chain(&inst.srcs) {
            let Some(class) = operand.temp().map(|temp| self.program.class(temp)) else { continue };
            let inside = operand.offset() + operand.dwords() <= class.dwords;
            check(
                inside && operand.bank() == class.bank,
                "an operand is no part of its temporary",
            )?;
        }
        let is_whole = |def: &Operand| def.temp() == self.program.whole_temp(*def);
        check(inst.defs.iter().all(is_whole), "it defines a part")?;
        if let Some(tied) = inst.tied {
            check(
                inst.srcs[usize::from(tied)].dwords() == inst.defs[0].dwords(),
                "tied sizes differ",
            )?;
        }
        let dwords =
            |operands: &[Operand]| operands.iter().map(|o| u32::from(o.dwords())).sum::<u32>();
        match inst.op {
            Op::Copy | Op::Vector | Op::Split => {
                check(dwords(&inst.defs) == dwords(&inst.srcs), "the sizes differ")?;
                let to_sgpr = inst.defs.first().ok_or("it has no destination")?.is_sgpr();
                let narrows = to_sgpr && inst.srcs.iter().any(|src| src.is_vgpr());
                check(!narrows, "it copies a VGPR to an SGPR")
            }
            Op::Machine(opcode) => {
                let target = &self.program.target;
                // Lowering makes buffer accesses of those that it lacks for scratch.
                check(
                    opcode.available(target) || opcode.format() == Format::Scratch,
                    "the chip lacks it",
                )?;
                check(
                    inst.srcs.iter().all(|src| src.kind() != Kind::Undefined),
                    "a source is undefined",
                )?;
                let has_vgpr = inst.defs.iter().chain(&inst.srcs).any(|operand| operand.is_vgpr());
                check(
                    !(opcode.format().is_scalar() && has_vgpr),
                    "a scalar instruction names a VGPR",
                )?;
                let over_bus = opcode.format().is_valu()
                    && constant_bus_reads(inst) > opcode.constant_bus_limit(target) as usize;
                check(!over_bus, "it reads too many SGPRs and literals")?;
                let is_export = matches!(inst.fields, Fields::Export(_));
                check(is_export == (opcode.format() == Format::Exp), "it has the wrong fields")
            }
            _ => Ok(()),
        }
    }

    /// A use that its definition does not dominate is live into the first block, or read too soon.
    fn definitions(&mut self) {
        let mut program = self.program.clone();
        let liveness = Liveness::compute(&mut program);
        for bank in Bank::BOTH {
            for temp in liveness.live_in(0, bank) {
                self.faults.push(format!("%{} is not defined on every path", temp.index()));
            }
        }
        let mut defined = vec![false; program.temp_count()];
        for block in &program.blocks {
            let phis = block.phis.iter().map(|phi| (std::slice::from_ref(&phi.def), &[][..]));
            for (defs, srcs) in phis.chain(block.insts.iter().map(|i| (&i.defs[..], &i.srcs[..]))) {
                for temp in srcs.iter().filter_map(|src| src.temp()) {
                    self.require(defined[temp.index()], || {
                        format!("%{} is read too soon", temp.index())
                    });
                }
                for temp in defs.iter().filter_map(|def| def.temp()) {
                    let again = std::mem::replace(&mut defined[temp.index()], true);
                    let allowed = !again || program.is_accumulator(temp);
                    self.require(allowed, || format!("%{} is defined twice", temp.index()));
                }
            }
        }
    }
}

fn constant_bus_reads(inst: &Inst) -> usize {
    let scalars = inst.srcs.iter().filter(|src| src.is_sgpr() || src.is_literal());
    let distinct: FxHashSet<_> =
        scalars.map(|src| (src.kind(), src.offset(), src.dwords())).collect();
    distinct.len() + usize::from(inst.has(OpcodeFlags::READS_VCC))
}
