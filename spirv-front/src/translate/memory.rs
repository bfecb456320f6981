//! Loads, stores and atomics on a [`MemoryPlace`].

use bumpalo::collections::Vec as BumpVec;
use nir::{Access, AtomicOp, Data, Flags, Inst, Memory, Op, Space, Value};
use smallvec::SmallVec;

use super::Translator;
use super::access::MemoryOperands;
use super::layout::{BUFFER_ALIGN, MAX_ALIGN, MemoryPlace, stored_bytes};
use super::types::{Class, Ty};
use crate::binary::Instruction;
use crate::error::{Result, require};

impl<'b> Translator<'b> {
    /// The descriptor or address, and whether it may differ between lanes.
    pub(super) fn base(&self, place: &MemoryPlace) -> (Value, Flags) {
        match (&place.buffer, place.space) {
            (Some(buffer), _) => (self.descriptor(buffer, buffer.buffer_kind()), buffer.flags()),
            (None, Space::Buffer) => (place.base, Flags::NON_UNIFORM),
            (None, _) => (place.base, Flags::empty()),
        }
    }

    /// Builds a load, store or atomic of this type. `data` are its arguments after the address.
    pub(super) fn access_memory(
        &mut self,
        (op, atomic): (Op, AtomicOp),
        place: &MemoryPlace,
        ty: nir::Type,
        operands: MemoryOperands,
        data: &[Value],
    ) -> Value {
        let (base, flags) = self.base(place);
        let (dynamic, offset) = match place.offset.known() {
            Some(offset) => (self.zero, offset),
            None if place.offset_flags().is_empty() => {
                (place.offset.value(self.code, Flags::empty()), 0)
            }
            None => (place.offset.dynamic, place.offset.constant),
        };
        let mut access = place.access | operands.access;
        let aliased = place.aliased && !access.contains(Access::RESTRICT);
        if op != Op::Load || aliased || operands.non_private || access.contains(Access::COHERENT) {
            access.remove(Access::READ_ONLY);
        }

        // Every layout puts a scalar at a multiple of its size.
        let natural =
            stored_bytes(ty.bits).min(if op == Op::Atomic { MAX_ALIGN } else { BUFFER_ALIGN });
        let align = place.alignment().max(natural) as u8;

        let memory = Memory { space: place.space, access, align, atomic, offset };
        let result = if op == Op::Store { nir::Type::VOID } else { ty };
        let datum = |index: usize| data.get(index).copied().unwrap_or(Value::NONE);
        let args = [base, dynamic, datum(0), datum(1)];
        let value = self.code.push(
            Inst::new(op, result, Data::Memory(memory)).with_flags(flags),
            &args[..2 + data.len()],
        );
        if matches!(place.space, Space::Buffer | Space::Global) && base != self.payload {
            self.resources.note_buffer_access(op, place, access, operands.non_private, value);
        }
        value
    }

    pub(super) fn read_memory(
        &mut self,
        place: &MemoryPlace,
        leaf: nir::Type,
        operands: MemoryOperands,
        scalars: &mut BumpVec<Value>,
    ) {
        if let (true, Some(stride)) = (place.strided, place.matrix.stride) {
            for component in 0..u32::from(leaf.count) {
                let place = place.component(stride, component);
                self.read_memory(&place, leaf.component(), operands, scalars);
            }
            return;
        }
        let stored = nir::Type { bits: stored_bytes(leaf.bits) as u8 * 8, ..leaf };
        let vector =
            self.access_memory((Op::Load, AtomicOp::Exchange), place, stored, operands, &[]);
        let code = self.code;
        scalars.extend(
            code.components(vector)
                .map(|value| if leaf.bits == 1 { code.int(value).ne(0).value } else { value }),
        );
    }

    /// Reads a row-major matrix with one load for each row.
    pub(super) fn read_rows(
        &mut self,
        place: &MemoryPlace,
        matrix: Ty,
        operands: MemoryOperands,
        scalars: &mut BumpVec<Value>,
    ) -> Result<()> {
        let (column, columns) = (matrix.part(0)?.0.shape()?, matrix.parts());
        let (row_type, stride) =
            (nir::Type::vector(column.bits, columns as u8), place.matrix_stride()?);
        let load = |row: u32| {
            let place = place.skip(stride.saturating_mul(row));
            self.access_memory((Op::Load, AtomicOp::Exchange), &place, row_type, operands, &[])
        };
        let rows: SmallVec<[Value; 4]> = (0..column.count.into()).map(load).collect();
        for column in 0..columns {
            scalars.extend(rows.iter().map(|&row| self.code.extract(row, column)));
        }
        Ok(())
    }

    pub(super) fn write_memory(
        &mut self,
        place: &MemoryPlace,
        scalars: &[Value],
        operands: MemoryOperands,
    ) -> Result<()> {
        // A table holds what is stored to it already.
        if place.space == Space::Constant {
            return Ok(());
        }
        require!(place.space != Space::Push, "push constants cannot be written");
        if place.strided {
            for (component, &scalar) in (0..).zip(scalars) {
                let place = place.component(place.matrix_stride()?, component);
                self.write_memory(&place, &[scalar], operands)?;
            }
            return Ok(());
        }
        let code = self.code;
        let stored = |&value| {
            code.int(value).resize(stored_bytes(code.ty(value).bits) as u8 * 8, false).value
        };
        let vector = code.vector(&scalars.iter().map(stored).collect::<SmallVec<[Value; 4]>>());
        self.access_memory(
            (Op::Store, AtomicOp::Exchange),
            place,
            code.ty(vector),
            operands,
            &[vector],
        );
        Ok(())
    }

    pub(super) fn runtime_array_length(&mut self, inst: Instruction) -> Result<()> {
        let (ty, member, mut pointer) = if inst.op == spirv::Op::ArrayLength {
            let [ty, _, block, member] = inst.words()?;
            (ty, member, *self.pointer(block)?)
        } else {
            let [ty, _, structure, block, member] = inst.words()?;
            let block = self.pointer(block)?;
            (ty, member, self.retyped(block, self.ty(structure)?))
        };
        self.step_constant(&mut pointer, member)?;
        let array = pointer.pointee;
        let place = pointer.memory_place()?;
        let stride = place.stride(array)?;
        require!(place.space == Space::Buffer && stride != 0, "this is no array in a buffer");
        let (descriptor, flags) = self.base(place);
        let size = Inst::new(Op::BufferSize, nir::Type::B32, Data::None).with_flags(flags);
        let size = self.code.int(self.code.push(size, &[descriptor]));
        let start = self.code.int(place.offset.value(self.code, Flags::empty()));
        let length = (size.umax(start) - start).udiv(u64::from(stride));
        self.result_from(
            inst,
            [length.resize(self.ty(ty)?.shape_of(Class::Int)?.bits, false).value],
        )
    }

    pub(super) fn buffer_robustness(&self) -> Access {
        if self.options.robust_buffers { Access::ROBUST } else { Access::empty() }
    }
}
