//! SPIR-V's types, with what is needed to split their values into scalars and to lay them out.

use std::cell::Cell;

use nir::{Access, Numeric};
use spirv::StorageClass;

use super::interface::Placement;
use super::layout;
use super::resource::descriptor_words;
use crate::binary::Id;
use crate::error::{Result, invalid, require};

pub type Ty<'b> = &'b Type<'b>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Int,
    Float,
    /// A bfloat16 or a float of 8 bits, on which there is no arithmetic.
    Narrow(nir::Element),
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
            Class::Narrow(element) => write!(f, "{} x {element:?}", self.count),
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
    /// Some of its scalars are those of images or samplers, which no memory can hold.
    pub has_handles: bool,
    /// How many arrays, matrices and structures nest in it.
    pub depth: u32,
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
    /// A value is its address.
    AccelerationStructure,
    /// A value is the state of a [`Query`](nir::rays::Query).
    RayQuery,
    /// A value is a lane's `count` elements.
    Cooperative {
        component: Ty<'b>,
        count: u32,
        usage: spirv::CooperativeMatrixUse,
    },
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

/// Adds a part to a signature.
pub fn mix(signature: u64, part: u64) -> u64 {
    (signature.rotate_left(23) ^ part).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<'b> Type<'b> {
    pub fn opaque(id: Id, kind: Kind<'b>) -> Self {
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
            has_handles: false,
            depth: 0,
        }
    }

    pub fn leaf(id: Id, kind: Kind<'b>, leaf: nir::Type) -> Self {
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

    /// A type whose values are the descriptors of `held`. Opaque if that has none.
    pub fn handle(id: Id, kind: Kind<'b>, held: Kind) -> Self {
        match held.descriptors().into_iter().flatten().map(descriptor_words).sum() {
            0 => Self::opaque(id, kind),
            words => {
                Self { has_handles: true, ..Self::leaf(id, kind, nir::Type::vector(32, words)) }
            }
        }
    }

    pub fn numeric(id: Id, kind: Kind<'b>, shape: Shape, signed: bool) -> Self {
        let leaf = nir::Type::vector(shape.bits, shape.count);
        Self { shape: Some(shape), signed, ..Self::leaf(id, kind, leaf) }
    }

    pub fn repeated(id: Id, kind: Kind<'b>, element: Ty<'b>, count: u32) -> Self {
        Self {
            scalars: element.scalars.saturating_mul(count),
            weight: element.weight.saturating_mul(count).max(element.weight.saturating_add(1)),
            leaves: element.leaves,
            size: element.size.saturating_mul(count),
            align: element.align,
            signature: mix(element.signature, count.into()),
            depth: element.depth + 1,
            has_handles: element.has_handles,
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
            Some(Shape { class: Class::Float | Class::Narrow(_), .. }) => Numeric::Float,
            _ if self.signed => Numeric::Signed,
            _ => Numeric::Unsigned,
        }
    }

    /// With the pointee, which must be defined by now.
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
            | Kind::Cooperative { component: element, count: length, .. }
            | Kind::Matrix { column: element, count: length }
            | Kind::Array { element, length, .. } => Some((element, length)),
            _ => None,
        }
    }

    /// Itself, or what it is an array of, however deep.
    pub fn innermost(&'b self) -> Ty<'b> {
        match self.kind {
            Kind::Array { element, .. } => element.innermost(),
            _ => self,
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
        part.ok_or_else(|| invalid!("type %{} has no part {index}", self.id).about([self.id]))
    }

    /// Checks that a value of the other type can stand for one of this type.
    #[inline]
    pub fn accept(&self, other: &Type) -> Result<()> {
        let same = self.signature == other.signature && self.scalars == other.scalars;
        let (found, needed) = (other.id, self.id);
        require!(same, about [found, needed], "type %{found} stands where %{needed} is needed");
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
