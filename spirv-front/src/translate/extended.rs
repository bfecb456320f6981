//! Extended instruction sets.

use nir::Op;
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, SpvAmdShaderTrinaryMinmaxOp as Trinary};

use super::Translator;
use super::ids::Entry;
use super::types::Class;
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, unsupported};
use crate::source_text::DEBUG_INFO_SET;

/// Where an extended instruction's own operands start: after its type, id, set and number.
pub const OPERANDS: usize = 4;

#[derive(Clone, Copy)]
pub enum InstructionSet {
    Glsl,
    TrinaryMinMax,
    DebugInfo,
    /// Its instructions mean nothing to the program.
    Ignored,
}

impl<'b> Translator<'b> {
    pub(super) fn import(&mut self, inst: Instruction) -> Result<()> {
        let set = match inst.string(1)?.0.as_str() {
            "GLSL.std.450" => InstructionSet::Glsl,
            "SPV_AMD_shader_trinary_minmax" => InstructionSet::TrinaryMinMax,
            name if name.starts_with(DEBUG_INFO_SET) => InstructionSet::DebugInfo,
            "OpenCL.DebugInfo.100" | "DebugInfo" => InstructionSet::Ignored,
            name if name.starts_with("NonSemantic.") => InstructionSet::Ignored,
            name => return Err(unsupported!("the instruction set {name:?}")),
        };
        self.define(inst.word(0)?, Entry::InstructionSet(set))
    }

    fn instruction_set(&self, id: Id) -> Result<InstructionSet> {
        match self.definition(id)?.entry {
            Entry::InstructionSet(set) => Ok(set),
            _ => Err(invalid!("%{id} is not an instruction set")),
        }
    }

    pub(super) fn extended_declaration(&mut self, inst: Instruction) -> Result<()> {
        let [_, id, set, number] = inst.words()?;
        match self.instruction_set(set)? {
            InstructionSet::DebugInfo if number == Debug::DebugSource as u32 => {
                self.require_new(id)?;
                match self.find(inst.word(OPERANDS)?) {
                    Some(name @ Entry::String(_)) => self.define(id, name),
                    _ => Ok(()),
                }
            }
            InstructionSet::DebugInfo | InstructionSet::Ignored => Ok(()),
            _ => Err(invalid!("the instruction is outside a function")),
        }
    }

    pub(super) fn extended(&mut self, inst: Instruction) -> Result<()> {
        let [_, _, set, number] = inst.words()?;
        match self.instruction_set(set)? {
            InstructionSet::Glsl => self.glsl(inst, enumerant!(GlslStd450Op, number)?),
            InstructionSet::TrinaryMinMax => {
                self.trinary(inst, enumerant!(SpvAmdShaderTrinaryMinmaxOp, number)?)
            }
            InstructionSet::DebugInfo if number == Debug::DebugLine as u32 => {
                let line = self.literal(inst.word(OPERANDS + 1)?)?;
                self.set_line(inst.word(OPERANDS)?, line)
            }
            InstructionSet::DebugInfo if number == Debug::DebugNoLine as u32 => {
                self.clear_line();
                Ok(())
            }
            InstructionSet::DebugInfo | InstructionSet::Ignored => Ok(()),
        }
    }

    fn trinary(&mut self, inst: Instruction, op: Trinary) -> Result<()> {
        use Trinary::*;
        let (class, min, max) = match op {
            FMin3AMD | FMax3AMD | FMid3AMD => (Class::Float, Op::FMin, Op::FMax),
            UMin3AMD | UMax3AMD | UMid3AMD => (Class::Int, Op::UMin, Op::UMax),
            SMin3AMD | SMax3AMD | SMid3AMD => (Class::Int, Op::SMin, Op::SMax),
        };
        let code = self.code;
        let (min, max) = (|a, b| code.op(min, &[a, b]), |a, b| code.op(max, &[a, b]));
        self.map(inst, OPERANDS, class, |[a, b, c]| match op {
            FMin3AMD | UMin3AMD | SMin3AMD => min(min(a, b), c),
            FMax3AMD | UMax3AMD | SMax3AMD => max(max(a, b), c),
            // Between two constants it is a clamp, which the optimiser knows.
            FMid3AMD | UMid3AMD | SMid3AMD => match [a, b, c].map(|x| code.known(x).is_some()) {
                [_, true, true] => min(max(a, min(b, c)), max(b, c)),
                [true, _, true] => min(max(b, min(a, c)), max(a, c)),
                [true, true, _] => min(max(c, min(a, b)), max(a, b)),
                _ => max(min(a, b), min(max(a, b), c)),
            },
        })
    }
}
