//! The finished instructions as blocks and loops.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aco_like_backend::{Listed, Live};
use amdgpu::isa::{Opcode, OpcodeFlags, Operand};
use amdgpu::timing::{self, Stall};
use spirv_compile::findings::{Findings, Place, Quotes, branch_target};

use crate::kind::Kind;
use crate::profile::Work;

pub struct Code {
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
    /// Each from the target of a backward branch to the last block that goes there.
    pub loops: Vec<Range<usize>>,
}

pub struct Instruction {
    pub byte: u32,
    pub opcode: Opcode,
    pub mnemonic: String,
    pub operands: String,
    pub kind: Kind,
    /// The block that it branches to.
    pub target: Option<usize>,
    pub cycles: u32,
    pub live: Live,
    pub place: Option<Place>,
    pub stall: Option<Stall>,
    /// Nothing, without a profile.
    pub work: Work,
}

pub struct Block {
    pub instructions: Range<usize>,
    pub target: Option<usize>,
    pub falls_through: bool,
    pub loop_depth: usize,
}

impl Code {
    /// `work` is empty, or has that of each instruction.
    pub fn new(findings: &Findings, quotes: &Quotes, work: &[Work]) -> Self {
        let listing = &findings.listing;
        let stalls = timing::stalls(listing.iter().map(|listed| &listed.inst), &findings.target);
        let targets = Vec::from_iter((0..listing.len()).map(|index| destination(listing, index)));
        let leaves = OpcodeFlags::BRANCH | OpcodeFlags::JUMP | OpcodeFlags::ENDS;
        let after_exits =
            (1..listing.len()).filter(|&next| listing[next - 1].inst.opcode.has(leaves));
        let bounds = targets.iter().flatten().copied().chain(after_exits).chain([0, listing.len()]);
        let bounds = Vec::from_iter(BTreeSet::from_iter(bounds));
        let block_at = |start: usize| bounds.partition_point(|&bound| bound < start);

        let instruction = |(index, listed): (usize, &Listed)| {
            let text = listed.inst.display(&findings.target).to_string();
            let (mnemonic, operands) = text.split_once(' ').unwrap_or((&text, ""));
            let opcode = listed.inst.opcode;
            Instruction {
                byte: listed.word * 4,
                opcode,
                mnemonic: mnemonic.into(),
                operands: if opcode.has(OpcodeFlags::BRANCH) { "" } else { operands }.into(),
                kind: Kind::of(opcode),
                target: targets[index].map(block_at),
                cycles: timing::issue_cycles(opcode, &findings.target),
                live: findings.usage.live[index],
                place: quotes.place_of(index),
                stall: stalls[index],
                work: work.get(index).copied().unwrap_or_default(),
            }
        };
        let instructions = Vec::from_iter(listing.iter().enumerate().map(instruction));
        let mut blocks = Vec::from_iter(bounds.windows(2).map(|bounds| {
            let last = listing[bounds[1] - 1].inst.opcode;
            Block {
                instructions: bounds[0]..bounds[1],
                target: instructions[bounds[1] - 1].target,
                falls_through: last != Opcode::s_branch
                    && !last.has(OpcodeFlags::JUMP | OpcodeFlags::ENDS),
                loop_depth: 0,
            }
        }));
        let loops = find_loops(&blocks);
        loops.iter().flat_map(Range::clone).for_each(|block| blocks[block].loop_depth += 1);
        Self { instructions, blocks, loops }
    }

    pub fn of_block(&self, block: &Block) -> &[Instruction] {
        &self.instructions[block.instructions.clone()]
    }

    /// The instructions of each loop.
    pub fn loop_spans(&self) -> impl Iterator<Item = Range<usize>> {
        let of = |block: usize| &self.blocks[block].instructions;
        self.loops.iter().map(move |blocks| of(blocks.start).start..of(blocks.end - 1).end)
    }

    /// That of an instruction which waits for memory or an export, and not just for arithmetic.
    pub fn long_stall(&self, instruction: &Instruction) -> Option<Stall> {
        let is_arithmetic =
            |index: usize| matches!(self.instructions[index].kind, Kind::Vector | Kind::Scalar);
        instruction.stall.filter(|stall| !is_arithmetic(stall.cause))
    }
}

/// The index of the instruction that this one may go to, other than the next.
fn destination(listing: &[Listed], index: usize) -> Option<usize> {
    let word = match &listing[..=index] {
        // A long jump adds a distance to the address of that addition.
        [.., addition, _carry, jump] if jump.inst.opcode.has(OpcodeFlags::JUMP) => {
            let Operand::Literal(bytes) = addition.inst.srcs[1] else { return None };
            addition.word.checked_add_signed(bytes as i32 / 4)?
        }
        _ => branch_target(&listing[index])?,
    };
    listing.binary_search_by_key(&word, |listed| listed.word).ok()
}

/// Outer loops come first.
fn find_loops(blocks: &[Block]) -> Vec<Range<usize>> {
    let backward = |(index, block): (usize, &Block)| {
        block.target.filter(|&target| target <= index).map(|target| (target, index + 1))
    };
    let ends = BTreeMap::from_iter(blocks.iter().enumerate().filter_map(backward));
    ends.into_iter().map(|(start, end)| start..end).collect()
}
