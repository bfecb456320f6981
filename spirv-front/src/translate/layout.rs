//! Places in buffers, at physical addresses, in workgroup memory and in push constants: their byte
//! offsets and alignments.

use nir::{Access, Code, Flags, Space, Value};
use spirv::Decoration;

use super::offset::Offset;
use super::resource::DescriptorPlace;
use super::types::{Kind, MatrixLayout, Member, Ty};
use crate::error::{Result, invalid};

/// No access gains from more.
pub const MAX_ALIGN: u32 = 16;

/// The least that a driver may demand of a buffer descriptor's offset.
pub const BUFFER_ALIGN: u32 = 4;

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
    pub strided: bool,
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

    pub fn alignment(&self) -> u32 {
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
    pub fn offset_flags(&self) -> Flags {
        if self.access.contains(Access::ROBUST) { Flags::empty() } else { Flags::NO_WRAP }
    }

    pub fn skip(mut self, bytes: u32) -> Self {
        self.offset.constant = self.offset.constant.saturating_add(bytes);
        self
    }

    /// Further on by a multiple of `unit` bytes.
    pub fn at(mut self, code: &Code, bytes: Offset, unit: u32) -> Self {
        self.offset = self.offset.plus(code, bytes, self.offset_flags());
        Self { align: align_within(self.align.into(), unit) as u8, strided: false, ..self }
    }

    /// One component of a column of a row-major matrix.
    pub fn component(&self, stride: u32, index: u32) -> Self {
        Self { strided: false, ..self.skip(stride.saturating_mul(index)) }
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

    pub fn matrix_stride(&self) -> Result<u32> {
        self.matrix.stride.ok_or_else(|| invalid!("a matrix in a block has no MatrixStride"))
    }

    /// The bytes from one element of a vector, matrix or array to the next.
    pub fn stride(&self, whole: Ty) -> Result<u32> {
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
