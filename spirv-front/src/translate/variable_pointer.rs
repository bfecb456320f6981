//! Pointers that are chosen at run time, and so are values.
//!
//! One to a whole array of buffers holds its variable's set and binding where a descriptor would
//! be. Indexing it reads that element's descriptor from each array of its type, and picks one.

use bumpalo::collections::Vec as BumpVec;
use nir::{Access, Flags, Op, Space, Value};
use spirv::StorageClass;

use super::Translator;
use super::ids::Operand;
use super::layout::{MemoryPlace, explicit_size};
use super::offset::Offset;
use super::pointer::{Place, Pointer};
use super::resource::DescriptorPlace;
use super::types::{BUFFER_POINTER_SCALARS, Class, Kind, MatrixLayout, Ty};
use crate::binary::{Id, Instruction, missing_operand};
use crate::decorations::Marks;
use crate::error::{Result, invalid, require};

/// Added to a variable pointer into workgroup memory, so that offset 0 is not null.
const SHARED_POINTER_BIAS: u32 = 1 << 16;

impl<'b> Translator<'b> {
    /// A pointer as a value, which can be stored or chosen at run time.
    pub(super) fn pointer_scalars(&self, ty: Ty, pointer: &Pointer) -> Result<&'b [Value]> {
        let (code, class) = (self.code, ty.pointer()?.0.class);
        let mut place = match &pointer.place {
            Place::Memory(place) => *place,
            Place::Descriptor(array) => return Ok(self.buffer_array_scalars(array)),
            _ => return Err(invalid!("the pointer is not of storage class {class:?}")),
        };
        place.buffer = place.buffer.map(DescriptorPlace::varying);
        let offset = |place: MemoryPlace| place.offset.value(code, Flags::empty());
        Ok(match (class, place.space) {
            (StorageClass::PhysicalStorageBuffer, Space::Global) => {
                let address = match place.offset.known() {
                    Some(0) => code.int(place.base),
                    Some(offset) => code.int(place.base) + u64::from(offset),
                    None => code.int(place.base) + code.int(offset(place)).resize(64, false),
                };
                self.arena.alloc([address.value])
            }
            (StorageClass::Workgroup, Space::Shared) => {
                self.arena.alloc([offset(place.skip(SHARED_POINTER_BIAS))])
            }
            (StorageClass::StorageBuffer, Space::Buffer) => {
                let mut scalars =
                    BumpVec::from_iter_in(code.components(self.base(&place).0), self.arena);
                scalars.push(offset(place));
                scalars.into_bump_slice()
            }
            _ => return Err(invalid!("the pointer is not of storage class {class:?}")),
        })
    }

    fn place_of_scalars(&self, class: StorageClass, scalars: &[Value]) -> Result<MemoryPlace> {
        let dynamic = |dynamic| Offset { dynamic, constant: 0 };
        let mut place;
        match (class, scalars) {
            (StorageClass::PhysicalStorageBuffer, &[base]) => {
                place = MemoryPlace::new(Space::Global, 0, 1, true);
                (place.base, place.aliased) = (base, true);
            }
            (StorageClass::Workgroup, &[biased]) => {
                place = MemoryPlace::new(Space::Shared, 0, 1, self.globals.has_shared_blocks);
                place.offset =
                    dynamic((self.code.int(biased) - u64::from(SHARED_POINTER_BIAS)).value);
            }
            (StorageClass::StorageBuffer, [descriptor @ .., offset])
                if scalars.len() == BUFFER_POINTER_SCALARS.into() =>
            {
                place = MemoryPlace::new(Space::Buffer, 0, 1, true);
                (place.base, place.offset) = (self.code.vector(descriptor), dynamic(*offset));
                place.access = self.buffer_robustness() | self.access_of_any_variable();
                place.aliased = true;
            }
            _ => {
                return Err(invalid!("a pointer of storage class {class:?} is chosen at run time"));
            }
        }
        Ok(place)
    }

    /// For memory whose variable is not known: what any may need.
    pub(super) fn access_of_any_variable(&self) -> Access {
        match self.decorations().has_coherent_memory() {
            true => Access::COHERENT | Access::VOLATILE,
            false => Access::empty(),
        }
    }

    /// A pointer that was loaded, selected or converted, so that it is a value.
    #[inline(never)]
    pub(super) fn chosen_pointer(&mut self, id: Id) -> Result<&'b Pointer<'b>> {
        let Operand { ty, scalars } = self.operand(id)?;
        let (pointer, pointee) = ty.pointer()?;
        if ty.has_handles {
            ty.accept(pointee)?;
            return Ok(self.chosen_handle(pointee, scalars));
        }
        let place = Place::Memory(self.place_of_scalars(pointer.class, scalars)?);
        Ok(self.arena.alloc(Pointer { pointee, place }))
    }

    pub(super) fn compare_pointers(&mut self, inst: Instruction) -> Result<()> {
        let [ty, _, left_id, right_id] = inst.words()?;
        let code = self.code;
        let left = self.operand(left_id)?;
        left.ty.pointer()?;
        let right = self.typed(right_id, left.ty)?;
        let mut pairs = left.scalars.iter().zip(right).map(|(&a, &b)| (code.int(a), code.int(b)));
        let result = if inst.op == spirv::Op::PtrDiff {
            let pointer = self.pointer(left_id)?;
            // Unlike a step, a difference needs no `ArrayStride` on the pointer's type.
            let stride = match self.pointer_stride(left_id, pointer) {
                // Untyped pointers differ by bytes.
                _ if matches!(pointer.pointee.kind, Kind::Void) => 1,
                Ok(stride) => stride,
                Err(_) => {
                    self.charge(pointer.pointee)?;
                    explicit_size(pointer.pointee, MatrixLayout::default())
                }
            };
            require!(stride != 0, "the stride is 0");
            let (a, b) = pairs.next_back().ok_or_else(missing_operand)?;
            let elements = code.op(Op::SDiv, &[(a - b).value, a.like(u64::from(stride)).value]);
            code.int(elements).resize(self.ty(ty)?.shape_of(Class::Int)?.bits, true)
        } else {
            let equal = pairs.fold(code.bool(true), |all, (a, b)| all & a.eq(b));
            if inst.op == spirv::Op::PtrEqual { equal } else { !equal }
        };
        self.result_from(inst, [result.value])
    }

    fn buffer_array_scalars(&self, array: &DescriptorPlace) -> &'b [Value] {
        let mut scalars = [self.zero; BUFFER_POINTER_SCALARS as usize];
        // The first is never zero, which is the null pointer.
        [scalars[0], scalars[1]] =
            [u32::from(array.set) + 1, array.binding].map(|part| self.code.u32(part).value);
        self.arena.alloc(scalars)
    }

    pub(super) fn is_buffer_array(&self, ty: Ty) -> bool {
        let is_block = |ty: Ty| self.decorations().marks(ty.id).contains(Marks::BLOCK);
        matches!(ty.kind, Kind::Array { element, .. } if is_block(element))
    }

    /// The buffer at an index of the array that `chosen` points to.
    pub(super) fn chosen_buffer(
        &mut self,
        chosen: Id,
        array: Ty<'b>,
        index: Id,
    ) -> Result<Pointer<'b>> {
        let (code, chosen) = (self.code, self.operand(chosen)?);
        let (index, (pointer, declared)) = (self.scalar(index, Class::Int)?, chosen.ty.pointer()?);
        let mut scalars = [self.zero; BUFFER_POINTER_SCALARS as usize];
        self.charge_scalars(self.globals.buffer_arrays.len() * scalars.len())?;
        for (variable, ty) in self.globals.buffer_arrays.clone() {
            if ty != declared.id && !matches!(declared.kind, Kind::Void) {
                continue;
            }
            let mut element = Pointer { pointee: self.ty(ty)?, ..*self.pointer(variable)? };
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
