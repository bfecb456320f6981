//! Buffers, physical addresses, workgroup memory and push constants, as byte offsets.

use bumpalo::collections::Vec as BumpVec;
use nir::{Access, AtomicOp, Data, Flags, Inst, Memory, Op, Space, Value};
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::code::Code;
use super::pointer::{Offset, Operands, Place, Pointer};
use super::resource::DescriptorPlace;
use super::types::{BUFFER_POINTER_SCALARS, Class, Kind, MatrixLayout, Member, Ty};
use crate::binary::Instruction;
use crate::error::{Result, invalid, require};

/// No access gains from more.
pub const MAX_ALIGN: u32 = 16;
/// The least that a driver may demand of a buffer descriptor's offset.
pub const BUFFER_ALIGN: u32 = 4;
/// Added to a variable pointer into workgroup memory, so that offset 0 is not null.
const SHARED_POINTER_BIAS: u32 = 1 << 16;

/// A boolean takes a dword.
pub fn stored_bytes(bits: u8) -> u32 {
    if bits == 1 { 4 } else { u32::from(bits) / 8 }
}

pub fn decorated_access(decoration: Decoration) -> Access {
    match decoration {
        Decoration::NonWritable => Access::READ_ONLY,
        Decoration::Coherent => Access::COHERENT,
        Decoration::Volatile => Access::VOLATILE | Access::COHERENT,
        Decoration::Restrict => Access::RESTRICT,
        _ => Access::empty(),
    }
}

/// The largest power of two, up to the one given, that divides the number.
fn align_within(align: u32, number: u32) -> u32 {
    1 << (align | number).trailing_zeros()
}

#[derive(Clone, Copy)]
pub struct MemoryPlace {
    pub space: Space,
    /// The buffer, if it is known. Its descriptor is read at each access, when all that may mark
    /// it as non-uniform has been seen.
    pub buffer: Option<DescriptorPlace>,
    /// Otherwise the descriptor or address, if the space has one.
    pub base: Value,
    pub offset: Offset,
    /// The address is a multiple of `align` where the offset's constant part is `aligned_at`.
    align: u8,
    aligned_at: u8,
    /// `READ_ONLY` here means only that nothing is written through this pointer.
    pub access: Access,
    /// The memory may be written through other pointers.
    pub aliased: bool,
    pub explicit_layout: bool,
    pub matrix: MatrixLayout,
    /// The pointee is a column of a row-major matrix.
    strided: bool,
}

impl MemoryPlace {
    pub fn new(space: Space, offset: u32, align: u32, explicit_layout: bool) -> Self {
        Self {
            space,
            buffer: None,
            base: Value::NONE,
            offset: Offset::constant(offset),
            align: align as u8,
            aligned_at: 0,
            access: Access::empty(),
            aliased: false,
            explicit_layout,
            matrix: MatrixLayout::default(),
            strided: false,
        }
    }

    fn alignment(&self) -> u32 {
        align_within(self.align.into(), self.offset.constant.wrapping_sub(self.aligned_at.into()))
    }

    /// With the pointee known to be at a multiple of `align`.
    pub fn aligned_to(&self, align: u32) -> Self {
        match align_within(MAX_ALIGN, align) {
            align if align <= self.alignment() => *self,
            align => Self { align: align as u8, aligned_at: self.offset.constant as u8, ..*self },
        }
    }

    /// An access in range does not wrap, but under robust access one out of range is defined too.
    fn offset_flags(&self) -> Flags {
        if self.access.contains(Access::ROBUST) { Flags::empty() } else { Flags::NO_WRAP }
    }

    fn skip(mut self, bytes: u32) -> Self {
        self.offset.constant = self.offset.constant.saturating_add(bytes);
        self
    }

    pub fn enter_member(&mut self, member: &Member) -> Result<()> {
        let offset = if self.explicit_layout { member.offset } else { Some(member.natural_offset) };
        *self = self.skip(offset.ok_or_else(|| invalid!("a member of a block has no Offset"))?);
        self.access |= member.access;
        if self.explicit_layout {
            self.matrix = member.matrix;
        }
        Ok(())
    }

    fn matrix_stride(&self) -> Result<u32> {
        self.matrix.stride.ok_or_else(|| invalid!("a matrix in a block has no MatrixStride"))
    }

    /// The bytes from one element of a vector, matrix or array to the next.
    fn stride(&self, whole: Ty) -> Result<u32> {
        match whole.kind {
            Kind::Vector { .. } if self.strided => self.matrix_stride(),
            Kind::Matrix { column, .. } if self.matrix.row_major => Ok(column.align),
            Kind::Matrix { .. } if self.explicit_layout => self.matrix_stride(),
            Kind::Array { stride, .. } if self.explicit_layout => {
                stride.ok_or_else(|| invalid!("array type %{} has no ArrayStride", whole.id))
            }
            _ => Ok(whole.elements().map_or(0, |(element, _)| element.size)),
        }
    }

    pub fn enter_element(&mut self, code: &Code, whole: Ty, index: Offset) -> Result<()> {
        let (stride, flags) = (self.stride(whole)?, self.offset_flags());
        self.strided = self.matrix.row_major && matches!(whole.kind, Kind::Matrix { .. });
        match index.known() {
            Some(index)
                if self.space == Space::Global
                    && index.checked_mul(stride).is_none_or(|bytes| bytes > i32::MAX as u32) =>
            {
                self.base = (code.int(self.base) + u64::from(index) * u64::from(stride)).value;
            }
            Some(_) => {
                *self = self.skip(index.constant.saturating_mul(stride));
                return Ok(());
            }
            None => self.offset = self.offset.plus(code, index.times(code, stride, flags), flags),
        }
        self.align = align_within(self.align.into(), stride) as u8;
        Ok(())
    }

    /// Enters an element that may be 4 GiB or more from a physical address, if this is one.
    pub fn enter_far_element(&mut self, code: &Code, array: Ty, index: Value) -> Result<bool> {
        if self.space != Space::Global {
            return Ok(false);
        }
        let (stride, length) = (self.stride(array)?, array.parts());
        let far = length == 0 || length.checked_mul(stride).is_none();
        if far {
            self.advance(code, code.int(index).resize(64, false).value, stride);
        }
        Ok(far)
    }

    /// Moves by a signed number of elements.
    pub fn advance(&mut self, code: &Code, elements: Value, stride: u32) {
        self.align = align_within(self.align.into(), stride) as u8;
        if self.space == Space::Global {
            let bytes = code.int(elements).resize(64, true) * u64::from(stride);
            self.base = (code.int(self.base) + bytes).value;
            return;
        }
        // Only the whole sum is sure not to be negative, so no part of it stays apart.
        let bytes = code.int(elements).resize(32, true) * u64::from(stride);
        let sum = code.int(self.offset.value(code, self.offset_flags())) + bytes;
        (self.align, self.aligned_at) = (self.alignment() as u8, 0);
        self.offset = Offset { dynamic: sum.value, constant: 0 };
    }
}

impl<'b> Translator<'b> {
    /// The descriptor or address, and whether it may differ between lanes.
    fn base(&self, place: &MemoryPlace) -> (Value, Flags) {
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
        operands: Operands,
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
        access.set(Access::SPECULATABLE, place.space == Space::Push && dynamic == self.zero);
        // Every layout puts a scalar at a multiple of its size.
        let natural =
            stored_bytes(ty.bits).min(if op == Op::Atomic { MAX_ALIGN } else { BUFFER_ALIGN });
        let align = place.alignment().max(natural) as u8;

        let memory = Memory { space: place.space, access, align, atomic, offset };
        let result = if op == Op::Store { nir::Type::VOID } else { ty };
        let mut args = [base, dynamic, Value::NONE, Value::NONE];
        args[2..][..data.len()].copy_from_slice(data);
        let value = self.code.push(
            Inst::new(op, result, Data::Memory(memory)).with_flags(flags),
            &args[..2 + data.len()],
        );
        if matches!(place.space, Space::Buffer | Space::Global) {
            self.resources.note_buffer_access(op, place, access, operands.non_private, value);
        }
        value
    }

    pub(super) fn read_memory(
        &mut self,
        place: &MemoryPlace,
        leaf: nir::Type,
        operands: Operands,
        scalars: &mut BumpVec<Value>,
    ) {
        if let (true, Some(stride)) = (place.strided, place.matrix.stride) {
            for component in 0..u32::from(leaf.count) {
                let place =
                    MemoryPlace { strided: false, ..place.skip(stride.saturating_mul(component)) };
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
        operands: Operands,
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
        operands: Operands,
    ) -> Result<()> {
        // A table holds what is stored to it already.
        if place.space == Space::Constant {
            return Ok(());
        }
        require!(place.space != Space::Push, "push constants cannot be written");
        if place.strided {
            for (component, &scalar) in (0..).zip(scalars) {
                let place = place.skip(place.matrix_stride()?.saturating_mul(component));
                self.write_memory(&MemoryPlace { strided: false, ..place }, &[scalar], operands)?;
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
        let [ty, _, block, member] = inst.words()?;
        let mut pointer = *self.pointer(block)?;
        self.step_constant(&mut pointer, member)?;
        let array = pointer.pointee;
        let place = self.memory_place(&mut pointer)?;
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

    /// A pointer as a value, which can be stored or chosen at run time.
    pub(super) fn pointer_scalars(&self, ty: Ty, pointer: &Pointer) -> Result<&'b [Value]> {
        let (code, class) = (self.code, ty.pointer()?.0.class);
        let place = match &pointer.place {
            Place::Memory(place) => *place,
            Place::Descriptor(array) => return Ok(self.buffer_array_scalars(array)),
            _ => return Err(invalid!("the pointer is not of storage class {class:?}")),
        };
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

    pub(super) fn place_of_scalars(
        &self,
        class: StorageClass,
        scalars: &[Value],
    ) -> Result<MemoryPlace> {
        let dynamic = |dynamic| Offset { dynamic, constant: 0 };
        match (class, scalars) {
            (StorageClass::PhysicalStorageBuffer, &[base]) => Ok(MemoryPlace {
                base,
                aliased: true,
                ..MemoryPlace::new(Space::Global, 0, 1, true)
            }),
            (StorageClass::Workgroup, &[biased]) => {
                let offset =
                    dynamic((self.code.int(biased) - u64::from(SHARED_POINTER_BIAS)).value);
                Ok(MemoryPlace {
                    offset,
                    ..MemoryPlace::new(Space::Shared, 0, 1, self.globals.has_shared_blocks)
                })
            }
            (StorageClass::StorageBuffer, [descriptor @ .., offset])
                if scalars.len() == BUFFER_POINTER_SCALARS.into() =>
            {
                // Which variable it points into is not known, so it gets what any may need.
                let mut access = self.buffer_robustness();
                access.set(
                    Access::COHERENT | Access::VOLATILE,
                    self.decorations().has_coherent_memory(),
                );
                let (base, offset) = (self.code.vector(descriptor), dynamic(*offset));
                Ok(MemoryPlace {
                    base,
                    offset,
                    access,
                    aliased: true,
                    ..MemoryPlace::new(Space::Buffer, 0, 1, true)
                })
            }
            _ => Err(invalid!("a pointer of storage class {class:?} is chosen at run time")),
        }
    }

    pub(super) fn buffer_robustness(&self) -> Access {
        if self.options.robust_buffers { Access::ROBUST } else { Access::empty() }
    }
}

/// Where a block with an explicit layout ends.
pub fn explicit_size(ty: Ty, matrix: MatrixLayout) -> u32 {
    let span = |count: u32, stride: Option<u32>, last: u32| {
        count.saturating_sub(1).saturating_mul(stride.unwrap_or(last)).saturating_add(last)
    };
    match ty.kind {
        Kind::Struct(members) => {
            let end = |member: &Member| {
                member.offset.unwrap_or(0).saturating_add(explicit_size(member.ty, member.matrix))
            };
            members.iter().map(end).max().unwrap_or(0)
        }
        Kind::Array { element, length, stride } => {
            span(length, stride, explicit_size(element, matrix))
        }
        Kind::Matrix { column, count } if matrix.row_major => {
            span(column.scalars, matrix.stride, count * column.align)
        }
        Kind::Matrix { column, count } => span(count, matrix.stride, column.size),
        _ => ty.size,
    }
}
