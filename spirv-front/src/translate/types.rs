//! SPIR-V's types, with what is needed to split their values into scalars and to lay them out.

use std::cell::Cell;

use nir::{Access, Numeric};
use spirv::{Decoration, Op, StorageClass};

use super::ids::Entry;
use super::interface::Placement;
use super::{Translator, layout};
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, limit, require, unsupported};
use crate::limits;

pub type Ty<'b> = &'b Type<'b>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Int,
    Float,
}

/// A scalar or vector type, without its signedness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub class: Class,
    pub bits: u8,
    pub count: u8,
}

impl Shape {
    pub const BOOL: Self = Self { class: Class::Bool, bits: 1, count: 1 };
    pub const I32: Self = Self { class: Class::Int, bits: 32, count: 1 };
    pub const F32: Self = Self { class: Class::Float, bits: 32, count: 1 };

    pub const fn times(self, count: u8) -> Self {
        Self { count, ..self }
    }
}

impl std::fmt::Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.class {
            Class::Bool => write!(f, "{} x bool", self.count),
            Class::Int => write!(f, "{} x int{}", self.count, self.bits),
            Class::Float => write!(f, "{} x float{}", self.count, self.bits),
        }
    }
}

pub struct Type<'b> {
    pub id: Id,
    pub kind: Kind<'b>,
    pub shape: Option<Shape>,
    pub signed: bool,
    /// For a type that is not split further, the scalars that stand for a value of it.
    pub leaf: Option<nir::Type>,
    /// The scalars of a value.
    pub scalars: u32,
    /// The cost of a walk over a value: its scalars, and one for each part that adds none.
    pub weight: u32,
    /// The leaves of the type, an array's elements counted once: its private variables.
    pub leaves: u32,
    /// In bytes, where no decorations give a layout.
    pub size: u32,
    pub align: u32,
    /// A hash of the structure, the same for types whose values split in the same way.
    pub signature: u64,
    pub has_only_read_only_members: bool,
    depth: u32,
}

#[derive(Clone, Copy)]
pub enum Kind<'b> {
    Void,
    Scalar,
    Vector {
        component: Ty<'b>,
        count: u32,
    },
    Matrix {
        column: Ty<'b>,
        count: u32,
    },
    /// The length of a run-time array is 0.
    Array {
        element: Ty<'b>,
        length: u32,
        stride: Option<u32>,
    },
    Struct(&'b [Member<'b>]),
    Pointer(&'b PointerType<'b>),
    Image(ImageType),
    SampledImage(ImageType),
    Sampler,
}

#[derive(Clone, Copy)]
pub struct Member<'b> {
    pub ty: Ty<'b>,
    pub first_scalar: u32,
    pub first_leaf: u32,
    pub natural_offset: u32,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
    pub access: Access,
    pub placement: Placement,
}

#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

pub struct PointerType<'b> {
    pub class: StorageClass,
    /// Absent between `OpTypeForwardPointer` and the definition.
    pub pointee: Cell<Option<Ty<'b>>>,
    pub stride: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub dim: nir::Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub numeric: Numeric,
    /// Those of its declared format, or all four.
    pub channels: u8,
}

/// The scalars that stand for a variable pointer into a buffer: a descriptor and an offset.
pub const BUFFER_POINTER_SCALARS: u8 = 5;

fn mix(signature: u64, part: u64) -> u64 {
    (signature.rotate_left(23) ^ part).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<'b> Type<'b> {
    fn opaque(id: Id, kind: Kind<'b>) -> Self {
        Self {
            id,
            kind,
            shape: None,
            signed: false,
            leaf: None,
            scalars: 0,
            weight: 1,
            leaves: 0,
            size: 0,
            align: 1,
            signature: 0,
            has_only_read_only_members: false,
            depth: 0,
        }
    }

    fn leaf(id: Id, kind: Kind<'b>, leaf: nir::Type) -> Self {
        let align = layout::stored_bytes(leaf.bits);
        Self {
            leaf: Some(leaf),
            scalars: leaf.count.into(),
            weight: leaf.count.into(),
            leaves: 1,
            size: align * u32::from(leaf.count),
            align,
            signature: mix(leaf.bits.into(), u64::from(leaf.count) << 32),
            ..Self::opaque(id, kind)
        }
    }

    fn numeric(id: Id, kind: Kind<'b>, shape: Shape, signed: bool) -> Self {
        let leaf = nir::Type::vector(shape.bits, shape.count);
        Self { shape: Some(shape), signed, ..Self::leaf(id, kind, leaf) }
    }

    fn repeated(id: Id, kind: Kind<'b>, element: Ty<'b>, count: u32) -> Self {
        Self {
            scalars: element.scalars.saturating_mul(count),
            weight: element.weight.saturating_mul(count).max(element.weight.saturating_add(1)),
            leaves: element.leaves,
            size: element.size.saturating_mul(count),
            align: element.align,
            signature: mix(element.signature, count.into()),
            depth: element.depth + 1,
            ..Self::opaque(id, kind)
        }
    }

    #[inline]
    pub fn shape(&self) -> Result<Shape> {
        self.shape.ok_or_else(|| invalid!("%{} is not a scalar or vector type", self.id))
    }

    #[inline]
    pub fn shape_of(&self, class: Class) -> Result<Shape> {
        let shape = self.shape.filter(|shape| shape.class == class);
        shape.ok_or_else(|| invalid!("%{} is not a scalar or vector of {class:?}", self.id))
    }

    pub fn numeric_kind(&self) -> Numeric {
        match self.shape {
            Some(Shape { class: Class::Float, .. }) => Numeric::Float,
            _ if self.signed => Numeric::Signed,
            _ => Numeric::Unsigned,
        }
    }

    /// The storage class and the pointee.
    pub fn pointer(&self) -> Result<(&'b PointerType<'b>, Ty<'b>)> {
        match self.kind {
            Kind::Pointer(pointer) => pointer.pointee.get().map(|pointee| (pointer, pointee)),
            _ => None,
        }
        .ok_or_else(|| invalid!("%{} is not defined as a pointer type", self.id))
    }

    /// The element and the length of a vector, matrix or array.
    #[inline]
    pub fn elements(&self) -> Option<(Ty<'b>, u32)> {
        match self.kind {
            Kind::Vector { component: element, count: length }
            | Kind::Matrix { column: element, count: length }
            | Kind::Array { element, length, .. } => Some((element, length)),
            _ => None,
        }
    }

    /// How many parts a composite has.
    pub fn parts(&self) -> u32 {
        match self.kind {
            Kind::Struct(members) => members.len() as u32,
            _ => self.elements().map_or(0, |(_, length)| length),
        }
    }

    /// A part of a composite value, and the position of its first scalar.
    #[inline]
    pub fn part(&self, index: u32) -> Result<(Ty<'b>, u32)> {
        let part = match self.kind {
            Kind::Struct(members) => members.get(index as usize).map(|m| (m.ty, m.first_scalar)),
            _ => {
                let elements = self.elements().filter(|&(_, length)| index < length);
                elements.map(|(element, _)| (element, element.scalars.saturating_mul(index)))
            }
        };
        part.ok_or_else(|| invalid!("type %{} has no part {index}", self.id))
    }

    /// Checks that a value of the other type can stand for one of this type.
    #[inline]
    pub fn accept(&self, other: &Type) -> Result<()> {
        let same = self.signature == other.signature && self.scalars == other.scalars;
        require!(same, "type %{} stands where %{} is needed", other.id, self.id);
        Ok(())
    }

    /// Visits the leaves of a value, in order.
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(nir::Type)) {
        match (self.leaf, self.kind, self.elements()) {
            (Some(leaf), ..) => visit(leaf),
            (_, Kind::Struct(members), _) => members.iter().for_each(|m| m.ty.for_each_leaf(visit)),
            (.., Some((element, length))) => (0..length).for_each(|_| element.for_each_leaf(visit)),
            _ => {}
        }
    }
}

impl<'b> Translator<'b> {
    pub(super) fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(0)?;
        let decorations = self.decorations();
        let stride = || decorations.get(id, Decoration::ArrayStride);
        if matches!(inst.op, Op::TypePointer | Op::TypeForwardPointer)
            && let Some(Entry::Type(&Type { kind: Kind::Pointer(forward), .. })) = self.find(id)
        {
            if let Some(&pointee) = inst.operands.get(2) {
                forward.pointee.set(Some(self.ty(pointee)?));
            }
            return Ok(());
        }
        self.require_new(id)?;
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
            Op::TypePointer | Op::TypeForwardPointer => {
                let class = enumerant!(StorageClass, inst.word(1)?)?;
                let pointee = inst.operands.get(2).map(|&pointee| self.ty(pointee)).transpose()?;
                let pointer = PointerType { class, pointee: Cell::new(pointee), stride: stride() };
                pointer_type(id, self.arena.alloc(pointer))
            }
            Op::TypeSampler => Type::opaque(id, Kind::Sampler),
            Op::TypeImage => Type::opaque(id, Kind::Image(self.image_type(inst)?)),
            _ => match self.ty(inst.word(1)?)?.kind {
                Kind::Image(image) => Type::opaque(id, Kind::SampledImage(image)),
                _ => return Err(invalid!("a sampled image needs an image type")),
            },
        };
        self.has_64_bit_integers |= inst.op == Op::TypeInt && ty.size == 8;
        limit!(ty.depth, limits::TYPE_NESTING, "levels of arrays and structures");
        self.define(id, Entry::Type(self.arena.alloc(ty)))
    }

    fn array_length(&mut self, inst: Instruction) -> Result<u32> {
        let length = self.literal(inst.word(2)?)?;
        require!(length != 0, "an array has no elements");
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
        _ => return Type::opaque(id, Kind::Pointer(pointer)),
    };
    Type::leaf(id, Kind::Pointer(pointer), leaf)
}
