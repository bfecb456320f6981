//! Untyped pointers. Each points to `void`, and takes its type from the instruction that uses it.

use nir::Value;
use spirv::Op;

use super::Translator;
use super::access::MemoryOperands;
use super::layout::{BUFFER_ALIGN, MemoryPlace};
use super::offset::Offset;
use super::pointer::{Place, Pointer};
use super::types::{Class, Kind, Ty, Type};
use crate::binary::Instruction;
use crate::error::Result;

impl Pointer<'_> {
    #[inline]
    pub fn is_untyped(&self) -> bool {
        matches!(self.pointee.kind, Kind::Void)
    }
}

impl<'b> Translator<'b> {
    /// The pointer as one to `pointee`.
    pub(super) fn retyped(&self, pointer: &Pointer<'b>, pointee: Ty<'b>) -> Pointer<'b> {
        let place = match pointer.place {
            // An array of buffers starts where its first does.
            Place::Descriptor(array) if array.is_buffer() && !self.is_buffer_array(pointee) => {
                self.place_in_binding(array, &Type::opaque(pointee.id, Kind::Struct(&[])))
            }
            place => place,
        };
        Pointer { pointee, place }
    }

    /// Gives an untyped pointer the type of what is accessed, and leaves any other as it is.
    #[inline]
    pub(super) fn seen_as(&self, pointer: &'b Pointer<'b>, accessed: Ty<'b>) -> &'b Pointer<'b> {
        if pointer.is_untyped() {
            self.arena.alloc(self.retyped(pointer, accessed))
        } else {
            pointer
        }
    }

    pub(super) fn untyped_access_chain(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, base_type, base] = inst.words()?;
        let has_element =
            matches!(inst.op, Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR);
        let (ty, start) = (self.ty(ty)?, self.pointer(base)?);
        let mut start = self.retyped(start, self.ty(base_type)?);
        if let Place::Memory(place) = &mut start.place {
            place.strided = false;
        }
        let end = self.follow(base, start, inst.rest(4), has_element)?;
        self.define_pointer(id, ty, Pointer { pointee: ty.pointer()?.1, ..end })
    }

    /// Copies dwords if the size and both places allow, and otherwise bytes.
    pub(super) fn copy_sized(&mut self, inst: Instruction) -> Result<()> {
        let [target, source, size] = inst.words()?;
        let mut place_of = |id| -> Result<MemoryPlace> {
            let pointer = self.pointer(id)?;
            let bytes = self.arena.alloc(Type::opaque(id, Kind::Void));
            self.retyped(pointer, bytes).memory_place().copied()
        };
        let (target, source) = (place_of(target)?, place_of(source)?);
        let size = self.code.int(self.scalar(size, Class::Int)?).resize(32, false).value;
        let [writing, reading] = self.copy_operands(inst.rest(3))?;

        let is_aligned = target.alignment().min(source.alignment()) >= BUFFER_ALIGN
            && self.code.known(size).is_some_and(|size| size % u64::from(BUFFER_ALIGN) == 0);
        let step = if is_aligned { BUFFER_ALIGN } else { 1 };
        self.counted_loop(self.zero, size, step, |this, offset: Value| {
            let [target, source] = [target, source]
                .map(|place| place.at(this.code, Offset { dynamic: offset, constant: 0 }, step));
            let mut unit = bumpalo::collections::Vec::new_in(this.arena);
            let unaligned = |operands| MemoryOperands { align: None, ..operands };
            this.read_memory(
                &source,
                nir::Type::scalar(8 * step as u8),
                unaligned(reading),
                &mut unit,
            );
            this.write_memory(&target, &unit, unaligned(writing))
        })
    }
}
