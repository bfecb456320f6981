//! One pass over a module that finds its entry points, decorations, functions and blocks.

use std::ops::Range;

use spirv::{Capability, Op};

use crate::binary::{HEADER_WORDS, Id, Instruction, enumerant};
use crate::decorations::Decorations;
use crate::error::{Result, invalid, limit, require};
use crate::{EntryPoint, limits};

/// Its fields are word offsets, and ranges in the module's other lists.
pub struct Function {
    pub id: Id,
    pub words: Range<u32>,
    pub blocks: Range<u32>,
    pub calls: Range<usize>,
    pub has_phis: bool,
    pub value_returns: u32,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub label: Id,
    /// The offset of the instruction after the label.
    pub start: u32,
    /// The offset of the merge instruction, or 0.
    pub merge: u32,
    pub terminator: u32,
}

/// Where things are, by word offset.
pub struct Index {
    pub entry_points: Vec<EntryPoint>,
    pub capabilities: Vec<u32>,
    pub has_explicit_shared_layout: bool,
    pub execution_modes: Vec<u32>,
    pub decorations: Decorations,
    /// Types, constants, variables, strings and instruction sets.
    pub declarations: Vec<u32>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    pub calls: Vec<u32>,
    /// By id: the position of a function or a block in its list.
    pub positions: Vec<u32>,
    pub memory_model: Option<u32>,
}

impl Index {
    pub fn new(words: &[u32], bound: usize) -> Result<Self> {
        let mut index = Self {
            entry_points: Vec::new(),
            capabilities: Vec::new(),
            has_explicit_shared_layout: false,
            execution_modes: Vec::new(),
            decorations: Decorations::new(bound),
            declarations: Vec::with_capacity(128),
            functions: Vec::new(),
            blocks: Vec::with_capacity(words.len() / 32),
            calls: Vec::new(),
            positions: vec![0; bound],
            memory_model: None,
        };
        let mut offset = HEADER_WORDS as u32;
        // Tools that store modules pad them with zeros.
        let end = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        while (offset as usize) < end {
            let inst = Instruction::read(words, offset)?;
            offset = match inst.op {
                Op::Function => index.read_function(words, inst)?,
                _ => index.read_global(inst).map(|()| inst.end()).map_err(|e| e.within(inst))?,
            };
        }
        Ok(index)
    }

    fn read_global(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::Name | Op::MemberName | Op::Line | Op::NoLine | Op::Nop | Op::Extension => {}
            Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => {}
            Op::DecorationGroup
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString => {}
            Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate => {
                self.decorations.read(inst)?;
            }
            Op::Capability => {
                let capability = inst.word(0)?;
                self.capabilities.push(capability);
                self.has_explicit_shared_layout |=
                    capability == Capability::WorkgroupMemoryExplicitLayoutKHR as u32;
            }
            Op::MemoryModel => self.memory_model = Some(inst.word(0)?),
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(inst.offset),
            Op::EntryPoint => {
                let [model, function] = inst.words()?;
                let (name, interface) = inst.string(2)?;
                let end = inst.end() as usize;
                self.entry_points.push(EntryPoint {
                    name,
                    model: enumerant!(ExecutionModel, model)?,
                    function,
                    interface: end - interface.len()..end,
                });
                limit!(self.entry_points.len(), limits::ENTRY_POINTS, "entry points");
            }
            _ => self.declarations.push(inst.offset),
        }
        Ok(())
    }

    fn place(&mut self, inst: Instruction, operand: usize, position: usize) -> Result<Id> {
        let id = inst.word(operand).map_err(|error| error.within(inst))?;
        match self.positions.get_mut(id as usize) {
            Some(slot) => *slot = position as u32,
            None => return Err(invalid!("%{id} is past the id bound").within(inst)),
        }
        Ok(id)
    }

    /// Gives the offset after the function's end.
    fn read_function(&mut self, words: &[u32], header: Instruction) -> Result<u32> {
        let id = self.place(header, 1, self.functions.len())?;
        let (first_block, first_call) = (self.blocks.len() as u32, self.calls.len());
        let (mut has_phis, mut value_returns) = (false, 0);
        let mut open: Option<Block> = None;
        let mut offset = header.end();
        loop {
            require!((offset as usize) < words.len(), "the module is cut short in function %{id}");
            let inst = Instruction::read(words, offset)?;
            offset = inst.end();
            match (inst.op, &mut open) {
                (Op::FunctionEnd, None) => break,
                (Op::Label, None) => {
                    let label = self.place(inst, 0, self.blocks.len())?;
                    open = Some(Block { label, start: offset, merge: 0, terminator: 0 });
                }
                (Op::FunctionParameter | Op::Line | Op::NoLine | Op::ExtInst, None) => {}
                (_, None) => return Err(invalid!("an instruction is in no block").within(inst)),
                (Op::Label | Op::FunctionEnd | Op::Function, Some(block)) => {
                    return Err(invalid!("block %{} has no terminator", block.label).within(inst));
                }
                (Op::SelectionMerge | Op::LoopMerge, Some(block)) => block.merge = inst.offset,
                (Op::FunctionCall, _) => self.calls.push(inst.offset),
                (Op::Phi, _) => has_phis = true,
                (op, Some(block)) if is_terminator(op) => {
                    value_returns += u32::from(op == Op::ReturnValue);
                    self.blocks.push(Block { terminator: inst.offset, ..*block });
                    open = None;
                }
                _ => {}
            }
        }
        self.functions.push(Function {
            id,
            words: header.offset..offset,
            blocks: first_block..self.blocks.len() as u32,
            calls: first_call..self.calls.len(),
            has_phis,
            value_returns,
        });
        Ok(offset)
    }
}

#[inline]
fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable)
        || matches!(op, Kill | TerminateInvocation | EmitMeshTasksEXT)
        || matches!(op, TerminateRayKHR | IgnoreIntersectionKHR)
}
