//! Constants, and their specialization.

use spirv::{Decoration, Op};

use super::Translator;
use super::types::Class;
use crate::SpecializationConstant;
use crate::binary::{Instruction, enumerant, wide_literal};
use crate::error::{Result, require};

impl<'b> Translator<'b> {
    pub(super) fn scalar_constant(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        let (shape, id) = (ty.shape()?, inst.word(1)?);
        let scalar = nir::Type::scalar(shape.bits);
        let mut bits = match inst.op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            _ => wide_literal(inst.rest(2)) & scalar.mask(),
        };
        let specializable = !matches!(inst.op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
        self.require_new(id)?;
        if specializable && let Some(id) = self.decorations().get(id, Decoration::SpecId) {
            let (numeric, default) = (ty.numeric_kind(), bits);
            let constant = SpecializationConstant { id, numeric, bits: shape.bits, default };
            self.reflection.specialization_constants.push(constant);
            if let Some(&(_, given)) = self.options.specialization.iter().rfind(|pair| pair.0 == id)
            {
                bits = if shape.class == Class::Bool { (given != 0).into() } else { given };
            }
        }
        self.result_from(inst, [self.code.constant(scalar, bits)])
    }

    pub(super) fn constant_composite(&mut self, inst: Instruction) -> Result<()> {
        self.construct(inst)?;
        self.tables.note_constant(inst.word(1)?, self.result_type(inst)?);
        Ok(())
    }

    /// Translates the operation as any other: the builder folds it.
    pub(super) fn specialization_operation(&mut self, inst: Instruction<'b>) -> Result<()> {
        use Op::*;
        let [ty, id, opcode] = inst.words()?;
        let op = enumerant!(Op, opcode)?;
        let between = |first: Op, last: Op| (first as u32..=last as u32).contains(&opcode);
        let allowed = between(ConvertFToU, QuantizeToF16)
            || between(Bitcast, FMod)
            || between(LogicalEqual, Not)
            || matches!(op, VectorShuffle | CompositeExtract | CompositeInsert);
        require!(allowed, "Op{op:?} cannot make a constant");
        let operands = self.arena.alloc_slice_copy(&inst.operands[1..]);
        operands[..2].copy_from_slice(&[ty, id]);
        self.instruction(Instruction { op, operands, ..inst })
    }
}
