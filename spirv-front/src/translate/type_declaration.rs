//! Reads the `OpType` instructions.

use std::cell::Cell;

use nir::Access;
use spirv::{Decoration, Op, StorageClass};

use super::ids::Entry;
use super::interface::Placement;
use super::types::{
    BUFFER_POINTER_SCALARS, Class, ImageType, Kind, MatrixLayout, Member, PointerType, Shape, Type,
    mix,
};
use super::{Translator, layout};
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, limit, require, unsupported};
use crate::limits;

impl<'b> Translator<'b> {
    pub(super) fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(0)?;
        let decorations = self.decorations();
        let stride = || decorations.get(id, Decoration::ArrayStride);
        if matches!(inst.op, Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR)
            && let Some(Entry::Type(&Type { kind: Kind::Pointer(forward), .. })) = self.find(id)
        {
            if let pointee @ Some(_) = self.declared_pointee(inst)? {
                forward.pointee.set(pointee);
            }
            return Ok(());
        }
        self.require_new(id)?;
        let handle = |kind| Type::handle(id, kind, kind);
        let ty = match inst.op {
            Op::TypeVoid | Op::TypeFunction => Type::opaque(id, Kind::Void),
            Op::TypeBool => Type::numeric(id, Kind::Scalar, Shape::BOOL, false),
            Op::TypeInt | Op::TypeFloat => scalar_type(inst)?,
            Op::TypeVector => {
                let (component, count) = (self.ty(inst.word(1)?)?, inst.word(2)?);
                let shape = component.shape()?;
                require!(
                    shape.count == 1 && (2..=4).contains(&count),
                    "a vector has 2 to 4 scalars"
                );
                let kind = Kind::Vector { component, count };
                Type::numeric(id, kind, shape.times(count as u8), component.signed)
            }
            Op::TypeMatrix => {
                let (column, count) = (self.ty(inst.word(1)?)?, inst.word(2)?);
                let rows = column.shape_of(Class::Float)?.count;
                require!(rows > 1 && (2..=4).contains(&count), "a matrix has 2 to 4 vectors");
                Type::repeated(id, Kind::Matrix { column, count }, column, count)
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.ty(inst.word(1)?)?;
                let length = if inst.op == Op::TypeArray { self.array_length(inst)? } else { 0 };
                Type::repeated(
                    id,
                    Kind::Array { element, length, stride: stride() },
                    element,
                    length,
                )
            }
            Op::TypeStruct => self.struct_type(id, inst.rest(1))?,
            Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR => {
                let class = enumerant!(StorageClass, inst.word(1)?)?;
                let pointee = self.declared_pointee(inst)?;
                let pointer = PointerType { class, pointee: Cell::new(pointee), stride: stride() };
                pointer_type(id, self.arena.alloc(pointer))
            }
            Op::TypeAccelerationStructureKHR => {
                Type::leaf(id, Kind::AccelerationStructure, nir::Type::B64)
            }
            Op::TypeRayQueryKHR => {
                Type::leaf(id, Kind::RayQuery, nir::Type::vector(32, nir::rays::Query::COLUMNS))
            }
            Op::TypeCooperativeMatrixKHR => self.cooperative_type(inst)?,
            Op::TypeSampler => handle(Kind::Sampler),
            Op::TypeImage => handle(Kind::Image(self.image_type(inst)?)),
            _ => match self.ty(inst.word(1)?)?.kind {
                Kind::Image(image) => handle(Kind::SampledImage(image)),
                _ => return Err(invalid!("a sampled image needs an image type")),
            },
        };
        self.has_64_bit_integers |= inst.op == Op::TypeInt && ty.size == 8;
        self.has_narrow_floats |= inst.op == Op::TypeFloat && inst.operands.len() > 2;
        limit!(ty.depth, limits::TYPE_NESTING, "levels of arrays and structures");
        self.define(id, Entry::Type(self.arena.alloc(ty)))
    }

    fn declared_pointee(&self, pointer: Instruction) -> Result<Option<&'b Type<'b>>> {
        match pointer.op {
            Op::TypeUntypedPointerKHR => {
                Ok(Some(self.arena.alloc(Type::opaque(pointer.word(0)?, Kind::Void))))
            }
            _ => pointer.operands.get(2).map(|&pointee| self.ty(pointee)).transpose(),
        }
    }

    fn array_length(&mut self, inst: Instruction) -> Result<u32> {
        let id = inst.word(2)?;
        let length = self.literal(id)?;
        require!(length != 0, about[id], "an array has no elements");
        Ok(length)
    }

    fn struct_type(&self, id: Id, member_types: &[Id]) -> Result<Type<'b>> {
        self.charge_scalars(member_types.len())?;
        let mut ty = Type::opaque(id, Kind::Void);
        let members = self.arena.alloc_slice_try_fill_iter(member_types.iter().map(|&member| {
            let member = self.ty(member)?;
            let natural_offset = ty.size.checked_next_multiple_of(member.align).unwrap_or(u32::MAX);
            let (first_scalar, first_leaf) = (ty.scalars, ty.leaves);
            ty.scalars = ty.scalars.saturating_add(member.scalars);
            ty.weight = ty.weight.saturating_add(member.weight);
            ty.leaves = ty.leaves.saturating_add(member.leaves);
            ty.size = natural_offset.saturating_add(member.size);
            ty.align = ty.align.max(member.align);
            ty.signature = mix(ty.signature, member.signature);
            ty.depth = ty.depth.max(member.depth + 1);
            ty.has_handles |= member.has_handles;
            Result::Ok(Member {
                ty: member,
                first_scalar,
                first_leaf,
                natural_offset,
                offset: None,
                matrix: MatrixLayout::default(),
                access: Access::empty(),
                placement: Placement::default(),
            })
        }))?;
        for record in self.decorations().of(id) {
            let Some(member) = record.member.and_then(|index| members.get_mut(index as usize))
            else {
                continue;
            };
            match record.kind {
                Decoration::Offset => member.offset = Some(record.value),
                Decoration::MatrixStride => member.matrix.stride = Some(record.value),
                Decoration::RowMajor => member.matrix.row_major = true,
                kind => {
                    member.access |= layout::decorated_access(kind);
                    member.placement.decorate(kind, record.value);
                }
            }
        }
        ty.size = ty.size.checked_next_multiple_of(ty.align).unwrap_or(u32::MAX);
        ty.has_only_read_only_members =
            members.iter().all(|member| member.access.contains(Access::READ_ONLY));
        Ok(Type { kind: Kind::Struct(members), ..ty })
    }

    fn image_type(&self, inst: Instruction) -> Result<ImageType> {
        const WITHOUT_SAMPLER: u32 = 2;
        let [_, component, dim, _depth, arrayed, multisampled, sampled, format] = inst.words()?;
        let dim = match enumerant!(Dim, dim)? {
            spirv::Dim::Dim1D => nir::Dim::D1,
            spirv::Dim::Dim2D => nir::Dim::D2,
            spirv::Dim::Dim3D => nir::Dim::D3,
            spirv::Dim::DimCube => nir::Dim::Cube,
            spirv::Dim::DimBuffer => nir::Dim::Buffer,
            spirv::Dim::DimSubpassData => nir::Dim::Subpass,
            other => return Err(unsupported!("images of {other:?}")),
        };
        let (arrayed, multisampled) = (arrayed != 0, multisampled != 0);
        let flat = matches!(dim, nir::Dim::D2 | nir::Dim::Subpass);
        require!(!multisampled || flat, "only a 2D image can be multisampled");
        let layered = matches!(dim, nir::Dim::D1 | nir::Dim::D2 | nir::Dim::Cube);
        require!(!arrayed || layered, "only a 1D, 2D or cube image can be arrayed");
        let numeric = self.ty(component)?.numeric_kind();
        let channels = channels_of(enumerant!(ImageFormat, format)?);
        Ok(ImageType {
            dim,
            arrayed,
            multisampled,
            storage: sampled == WITHOUT_SAMPLER,
            numeric,
            channels,
        })
    }
}

fn channels_of(format: spirv::ImageFormat) -> u8 {
    use spirv::ImageFormat::*;
    match format {
        R32f | R16f | R16 | R8 | R16Snorm | R8Snorm => 1,
        R64i | R32i | R16i | R8i | R64ui | R32ui | R16ui | R8ui => 1,
        Rg32f | Rg16f | Rg16 | Rg8 | Rg16Snorm | Rg8Snorm => 2,
        Rg32i | Rg16i | Rg8i | Rg32ui | Rg16ui | Rg8ui => 2,
        R11fG11fB10f => 3,
        _ => 4,
    }
}

fn scalar_type<'b>(inst: Instruction) -> Result<Type<'b>> {
    let [id, bits] = inst.words()?;
    let (class, signed) = match (inst.op, bits, inst.rest(2)) {
        (Op::TypeInt, 8 | 16 | 32 | 64, &[signedness]) => (Class::Int, signedness != 0),
        (Op::TypeFloat, 16 | 32 | 64, []) => (Class::Float, false),
        (Op::TypeFloat, _, &[encoding]) => {
            let element = match enumerant!(FPEncoding, encoding)? {
                spirv::FPEncoding::BFloat16KHR => nir::Element::BF16,
                spirv::FPEncoding::Float8E4M3EXT => nir::Element::E4M3,
                spirv::FPEncoding::Float8E5M2EXT => nir::Element::E5M2,
            };
            require!(bits == element.bits().into(), "that encoding does not have {bits} bits");
            (Class::Narrow(element), false)
        }
        _ => return Err(unsupported!("this type of {bits} bits")),
    };
    Ok(Type::numeric(id, Kind::Scalar, Shape { class, bits: bits as u8, count: 1 }, signed))
}

/// Pointers that can be chosen at run time have scalars; the others are only ever known statically.
fn pointer_type<'b>(id: Id, pointer: &'b PointerType<'b>) -> Type<'b> {
    let leaf = match pointer.class {
        StorageClass::PhysicalStorageBuffer => nir::Type::B64,
        StorageClass::StorageBuffer => nir::Type::vector(32, BUFFER_POINTER_SCALARS),
        StorageClass::Workgroup => nir::Type::B32,
        StorageClass::UniformConstant => {
            let held = pointer.pointee.get().map_or(Kind::Void, |pointee| pointee.kind);
            return Type::handle(id, Kind::Pointer(pointer), held);
        }
        _ => return Type::opaque(id, Kind::Pointer(pointer)),
    };
    Type::leaf(id, Kind::Pointer(pointer), leaf)
}
