//! Loads, stores and copies through any pointer, taken apart into its scalars and vectors.

use bumpalo::collections::Vec as BumpVec;
use nir::{Access, Value};
use spirv::MemoryAccess;

use super::Translator;
use super::ids::{Entry, Operand};
use super::pointer::{Place, Pointer};
use super::types::Kind;
use crate::binary::{Instruction, missing_operand};
use crate::error::{Result, invalid, require};

/// What the operands of a load or store add to the pointer's own properties.
#[derive(Clone, Copy, Default)]
pub struct MemoryOperands {
    pub access: Access,
    /// Others may write the memory, whatever the pointer says.
    pub non_private: bool,
    pub align: Option<u32>,
}

impl<'b> Translator<'b> {
    pub(super) fn load(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, pointer] = inst.words()?;
        let (ty, pointer) = (self.ty(ty)?, self.pointer(pointer)?);
        let pointer = self.seen_as(pointer, ty);
        if let Place::Descriptor(_) | Place::Chosen(_) = pointer.place
            && !matches!(ty.innermost().kind, Kind::AccelerationStructure)
        {
            return self.define_pointer(id, ty, *pointer);
        }
        ty.accept(pointer.pointee)?;
        let operands = self.memory_operands(&mut inst.rest(3))?;
        let scalars = self.read(pointer, operands)?;
        self.define(id, Entry::Value(Operand { ty, scalars }))
    }

    pub(super) fn store(&mut self, inst: Instruction) -> Result<()> {
        let [pointer, value] = inst.words()?;
        let (pointer, Operand { ty, scalars }) = (self.pointer(pointer)?, self.operand(value)?);
        let pointer = self.seen_as(pointer, ty);
        pointer.pointee.accept(ty)?;
        let operands = self.memory_operands(&mut inst.rest(2))?;
        self.write(pointer, scalars, operands)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let (target, source) = (self.pointer(inst.word(0)?)?, self.pointer(inst.word(1)?)?);
        let (target, source) =
            (self.seen_as(target, source.pointee), self.seen_as(source, target.pointee));
        target.pointee.accept(source.pointee)?;
        let [writing, reading] = self.copy_operands(inst.rest(2))?;
        let scalars = self.read(source, reading)?;
        self.write(target, scalars, writing)
    }

    /// For the target and for the source.
    pub(super) fn copy_operands(&mut self, mut words: &[u32]) -> Result<[MemoryOperands; 2]> {
        let writing = self.memory_operands(&mut words)?;
        Ok([writing, if words.is_empty() { writing } else { self.memory_operands(&mut words)? }])
    }

    pub(super) fn read(
        &mut self,
        pointer: &Pointer<'b>,
        operands: MemoryOperands,
    ) -> Result<&'b [Value]> {
        if pointer.pointee.has_handles && !matches!(pointer.place, Place::Private(_)) {
            return Ok(self.handle_operand(pointer.pointee, pointer, pointer)?.scalars);
        }
        let mut scalars: BumpVec<Value> = self.scalars_for(pointer.pointee)?;
        if let (Place::Memory(place), Kind::Matrix { .. }) = (&pointer.place, pointer.pointee.kind)
            && place.matrix.row_major
        {
            self.read_rows(place, pointer.pointee, operands, &mut scalars)?;
            return Ok(scalars.into_bump_slice());
        }
        let aligned = pointer.aligned_to(operands.align);
        self.for_each_leaf(aligned.as_ref().unwrap_or(pointer), &mut |this, place, leaf| {
            match place {
                Place::Private(place) => this.read_private(place, leaf, &mut scalars),
                Place::Memory(place) => this.read_memory(place, leaf, operands, &mut scalars),
                Place::Input(place) => return this.read_input(place, leaf, None, &mut scalars),
                Place::Arrayed(place) => return this.read_arrayed(place, leaf, &mut scalars),
                Place::Descriptor(place) if leaf == nir::Type::B64 && place.is_tree() => {
                    scalars.push(this.tree_address(place))
                }
                _ => return Err(invalid!("the pointer cannot be loaded from")),
            }
            Ok(())
        })?;
        Ok(scalars.into_bump_slice())
    }

    pub(super) fn write(
        &mut self,
        pointer: &Pointer<'b>,
        mut scalars: &[Value],
        operands: MemoryOperands,
    ) -> Result<()> {
        self.charge(pointer.pointee)?;
        require!(
            !pointer.pointee.has_handles || matches!(pointer.place, Place::Private(_)),
            "only a function or private variable can be given an image or a sampler"
        );
        let aligned = pointer.aligned_to(operands.align);
        self.for_each_leaf(aligned.as_ref().unwrap_or(pointer), &mut |this, place, leaf| {
            let leaf = scalars.split_off(..usize::from(leaf.count)).ok_or_else(missing_operand)?;
            match place {
                Place::Private(place) => {
                    this.write_private(place, leaf);
                    Ok(())
                }
                Place::Memory(place) => this.write_memory(place, leaf, operands),
                Place::Arrayed(place) if place.is_output => this.write_arrayed(place, leaf),
                _ => Err(invalid!("the pointer cannot be stored to")),
            }
        })
    }

    /// Visits the scalars, vectors and pointers that make up the pointee, in order.
    pub(super) fn for_each_leaf(
        &mut self,
        pointer: &Pointer<'b>,
        visit: &mut impl FnMut(&mut Self, &Place<'b>, nir::Type) -> Result<()>,
    ) -> Result<()> {
        if let Some(leaf) = pointer.pointee.leaf {
            return visit(self, &pointer.place, leaf);
        }
        for index in 0..pointer.pointee.parts() {
            let mut part = *pointer;
            self.step_constant(&mut part, index)?;
            self.for_each_leaf(&part, visit)?;
        }
        Ok(())
    }

    /// Reads one set of memory operands from the front of `words`.
    #[inline]
    pub(super) fn memory_operands(&mut self, words: &mut &[u32]) -> Result<MemoryOperands> {
        let Some(&mask) = words.split_off_first() else { return Ok(MemoryOperands::default()) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let mut operands = MemoryOperands::default();
        let mut next = || words.split_off_first().copied().ok_or_else(missing_operand);
        if mask.contains(MemoryAccess::ALIGNED) {
            operands.align = Some(next()?);
        }
        for scoped in [MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::MAKE_POINTER_VISIBLE] {
            if mask.contains(scoped) {
                operands.access |= self.access_at_scope(next()?)?;
            }
        }
        if mask.contains(MemoryAccess::VOLATILE) {
            operands.access |= Access::VOLATILE | Access::COHERENT;
        }
        operands.access.set(Access::NON_TEMPORAL, mask.contains(MemoryAccess::NONTEMPORAL));
        operands.non_private = mask.contains(MemoryAccess::NON_PRIVATE_POINTER);
        Ok(operands)
    }
}
