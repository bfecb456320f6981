//! Instructions that only move scalars around.

use nir::Value;

use super::Translator;
use super::ids::{Entry, Operand};
use super::types::{Class, Kind, Ty};
use crate::binary::Instruction;
use crate::error::{Result, invalid, require};

/// A component of a shuffle that has no source.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// The part that the indices lead to, and where its scalars are.
#[inline]
fn walk<'b>(mut ty: Ty<'b>, indices: &[u32]) -> Result<(Ty<'b>, std::ops::Range<usize>)> {
    let mut start = 0;
    for &index in indices {
        let (part, first) = ty.part(index)?;
        (ty, start) = (part, start + first as usize);
    }
    Ok((ty, start..start + ty.scalars as usize))
}

impl<'b> Translator<'b> {
    pub(super) fn extract(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, composite] = inst.words()?;
        let ty = self.ty(ty)?;
        if ty.has_handles
            && let Entry::Pointer(_, &(mut pointer)) = self.entry(composite)?
        {
            // An element of an array of images or samplers.
            for &index in inst.rest(3) {
                self.step_constant(&mut pointer, index)?;
            }
            return self.define_pointer(id, ty, pointer);
        }
        let composite = self.operand(composite)?;
        let (part, range) = walk(composite.ty, inst.rest(3))?;
        ty.accept(part)?;
        self.define(id, Entry::Value(Operand { ty, scalars: &composite.scalars[range] }))
    }

    pub(super) fn insert(&mut self, inst: Instruction) -> Result<()> {
        let [ty, _, object, composite] = inst.words()?;
        let ty = self.ty(ty)?;
        let mut scalars = self.scalars_for(ty)?;
        scalars.extend_from_slice_copy(self.typed(composite, ty)?);
        let (part, range) = walk(ty, inst.rest(4))?;
        scalars[range].copy_from_slice(self.typed(object, part)?);
        self.result(inst, scalars.into_bump_slice())
    }

    pub(super) fn construct(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        if let Kind::Cooperative { .. } = ty.kind {
            return self.replicate(inst);
        }
        let mut scalars = self.scalars_for(ty)?;
        for (&id, index) in inst.rest(2).iter().zip(0..) {
            let part = self.operand(id)?;
            match (ty.shape, part.ty.shape) {
                (Some(whole), Some(part)) if whole.bits == part.bits => {}
                _ => ty.part(index)?.0.accept(part.ty)?,
            }
            part.scalars.iter().for_each(|&scalar| scalars.push(scalar));
        }
        self.result(inst, scalars.into_bump_slice())
    }

    pub(super) fn replicate(&mut self, inst: Instruction) -> Result<()> {
        let ty = self.result_type(inst)?;
        let mut scalars = self.scalars_for(ty)?;
        for index in 0..ty.parts() {
            scalars.extend_from_slice_copy(self.typed(inst.word(2)?, ty.part(index)?.0)?);
        }
        self.result(inst, scalars.into_bump_slice())
    }

    pub(super) fn shuffle(&mut self, inst: Instruction) -> Result<()> {
        let [ty, _, first, second] = inst.words()?;
        let bits = self.ty(ty)?.shape()?.bits;
        let (first, second) = (self.operand(first)?, self.operand(second)?);
        let same = first.ty.shape()?.bits == bits && second.ty.shape()?.bits == bits;
        require!(same, "the vectors have other components than the result");
        let component = |&index: &u32| match index {
            UNDEFINED_COMPONENT => Ok(self.code.undef(nir::Type::scalar(bits))),
            _ => (first.scalars.iter().chain(second.scalars).nth(index as usize).copied())
                .ok_or_else(|| invalid!("there is no component {index}")),
        };
        self.result(inst, self.arena.alloc_slice_try_fill_iter(inst.rest(4).iter().map(component))?)
    }

    pub(super) fn extract_dynamic(&mut self, inst: Instruction) -> Result<()> {
        let vector = self.operand(inst.word(2)?)?;
        let same = self.result_type(inst)?.shape()?.bits == vector.ty.shape()?.bits;
        require!(same, "the vector has other components than the result");
        let index = self.index(inst.word(3)?)?;
        self.result_from(inst, [self.code.pick(index, vector.scalars)])
    }

    pub(super) fn insert_dynamic(&mut self, inst: Instruction) -> Result<()> {
        let [ty, _, vector, component, index] = inst.words()?;
        let shape = self.ty(ty)?.shape()?;
        let (vector, new) =
            (self.shaped(vector, shape)?, self.shaped(component, shape.times(1))?[0]);
        let index = self.code.int(self.index(index)?);
        let replace = |(at, &old): (usize, &Value)| index.eq(at as u64).choose(new, old);
        self.result_from(inst, vector.iter().enumerate().map(replace))
    }

    pub(super) fn copy(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, source] = inst.words()?;
        let ty = self.ty(ty)?;
        match self.entry(source)? {
            Entry::Pointer(_, &pointer) => self.define_pointer(id, ty, pointer),
            entry @ Entry::SampledImage { .. } => self.define_copy(id, entry),
            _ => {
                let scalars = self.typed(source, ty)?;
                self.define(id, Entry::Value(Operand { ty, scalars }))
            }
        }
    }

    pub(super) fn select(&mut self, inst: Instruction) -> Result<()> {
        let [ty, _, condition, if_true, if_false] = inst.words()?;
        let ty = self.ty(ty)?;
        self.charge(ty)?;
        let (_, conditions) = self.vector(condition, Class::Bool)?;
        let each =
            matches!(ty.kind, Kind::Vector { count, .. } if count as usize == conditions.len());
        require!(each || conditions.len() == 1, "the condition has another length than the result");
        let (if_true, if_false) = (self.typed(if_true, ty)?, self.typed(if_false, ty)?);
        let code = self.code;
        let choose = |at: usize| {
            code.int(conditions[if each { at } else { 0 }]).choose(if_true[at], if_false[at])
        };
        self.result_from(inst, (0..if_true.len()).map(choose))
    }
}
