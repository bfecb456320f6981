//! Variable pointers to whole arrays of buffers.
//!
//! As a value, such a pointer holds its variable's set and binding where a descriptor would be.
//! Indexing it reads that element's descriptor from each array of its type, and picks one.

use spirv::Decoration;

use super::Translator;
use super::pointer::{Place, Pointer};
use super::resource::DescriptorPlace;
use super::types::{BUFFER_POINTER_SCALARS, Class, Kind, Ty};
use crate::binary::Id;
use crate::error::Result;
use nir::Value;

impl<'b> Translator<'b> {
    pub(super) fn buffer_array_scalars(&self, array: &DescriptorPlace) -> &'b [Value] {
        let mut scalars = [self.zero; BUFFER_POINTER_SCALARS as usize];
        // The first is never zero, which is the null pointer.
        [scalars[0], scalars[1]] =
            [u32::from(array.set) + 1, array.binding].map(|part| self.code.u32(part).value);
        self.arena.alloc(scalars)
    }

    pub(super) fn is_buffer_array(&self, ty: Ty) -> bool {
        let is_block = |ty: Ty| self.decorations().get(ty.id, Decoration::Block).is_some();
        matches!(ty.kind, Kind::Array { element, .. } if is_block(element))
    }

    /// The buffer at an index of the array that `chosen` points to.
    pub(super) fn chosen_buffer(&mut self, chosen: Id, index: Id) -> Result<Pointer<'b>> {
        let (code, chosen) = (self.code, self.operand(chosen)?);
        let (index, (pointer, array)) = (self.scalar(index, Class::Int)?, chosen.ty.pointer()?);
        let mut scalars = [self.zero; BUFFER_POINTER_SCALARS as usize];
        for (variable, ty) in self.globals.buffer_arrays.clone() {
            if ty != array.id {
                continue;
            }
            let mut element = *self.pointer(variable)?;
            let own = self.pointer_scalars(chosen.ty, &element)?.iter().zip(chosen.scalars);
            let is_chosen =
                own.fold(code.bool(true), |all, (&a, &b)| all & code.int(a).eq(code.int(b)));
            // Another array may be shorter.
            self.step_dynamic(
                &mut element,
                is_chosen.choose(index, code.int(index).like(0).value),
            )?;
            for (scalar, &own) in scalars.iter_mut().zip(self.pointer_scalars(chosen.ty, &element)?)
            {
                *scalar = is_chosen.choose(own, *scalar);
            }
        }
        let place = Place::Memory(self.place_of_scalars(pointer.class, &scalars)?);
        Ok(Pointer { pointee: array.elements().map_or(array, |(buffer, _)| buffer), place })
    }
}
