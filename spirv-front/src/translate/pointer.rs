//! Pointers, which are followed while translating, and the access chains that move them.

use nir::{Flags, Space, Value};

use super::Translator;
use super::arrayed::ArrayedPlace;
use super::handle::Handle;
use super::ids::{Entry, Operand};
use super::input::InputPlace;
use super::layout::MemoryPlace;
use super::offset::Offset;
use super::private::PrivatePlace;
use super::resource::DescriptorPlace;
use super::texel::TexelPlace;
use super::types::{Class, Kind, Ty};
use crate::binary::{Id, Instruction, missing_operand};
use crate::decorations::Marks;
use crate::error::{Result, invalid, unsupported};

#[derive(Clone, Copy)]
pub struct Pointer<'b> {
    pub pointee: Ty<'b>,
    pub place: Place<'b>,
}

#[derive(Clone, Copy)]
pub enum Place<'b> {
    /// A function, private or output variable.
    Private(PrivatePlace),
    Memory(MemoryPlace),
    /// An image, a sampler, or an array of those or of buffers.
    Descriptor(DescriptorPlace),
    /// An image or a sampler that was chosen at run time: the words of its descriptors.
    Chosen(&'b [Value]),
    Input(InputPlace<'b>),
    /// A varying of a patch or a primitive, or of one of its vertices.
    Arrayed(ArrayedPlace<'b>),
    Texel(TexelPlace<'b>),
}

impl Pointer<'_> {
    pub fn memory_place(&mut self) -> Result<&mut MemoryPlace> {
        match &mut self.place {
            Place::Memory(place) => Ok(place),
            _ => Err(invalid!("the pointer is not into a buffer or workgroup memory")),
        }
    }

    /// The same, with the alignment that an access states. `None` if that changes nothing.
    #[inline]
    pub fn aligned_to(&self, align: Option<u32>) -> Option<Self> {
        let (Place::Memory(place), Some(align)) = (&self.place, align) else { return None };
        Some(Self { place: Place::Memory(place.aligned_to(align)), ..*self })
    }
}

impl<'b> Translator<'b> {
    #[inline]
    pub(super) fn pointer(&mut self, id: Id) -> Result<&'b Pointer<'b>> {
        match self.entry(id)? {
            Entry::Pointer(_, pointer) => Ok(pointer),
            _ => self.chosen_pointer(id),
        }
    }

    /// Defines the id, which may add `NonUniform`.
    #[inline]
    pub(super) fn define_pointer(
        &mut self,
        id: Id,
        ty: Ty<'b>,
        mut pointer: Pointer<'b>,
    ) -> Result<()> {
        self.inherit_non_uniform(id, &mut pointer);
        self.define(id, Entry::Pointer(ty, self.arena.alloc(pointer)))
    }

    /// Defines the id as another name for the entry, to which it may add `NonUniform`.
    #[inline]
    pub(super) fn define_copy(&mut self, id: Id, entry: Entry<'b>) -> Result<()> {
        match entry {
            _ if !self.decorations().marks(id).contains(Marks::NON_UNIFORM) => {
                self.define(id, entry)
            }
            Entry::Pointer(ty, &pointer) => self.define_pointer(id, ty, pointer),
            Entry::SampledImage { ty, image, sampler } => {
                self.define_sampled_image(id, ty, image, sampler)
            }
            _ => self.define(id, entry),
        }
    }

    #[inline]
    pub(super) fn inherit_non_uniform(&self, id: Id, pointer: &mut Pointer) {
        if self.decorations().marks(id).contains(Marks::NON_UNIFORM) {
            match &mut pointer.place {
                Place::Descriptor(descriptor)
                | Place::Memory(MemoryPlace { buffer: Some(descriptor), .. })
                | Place::Texel(TexelPlace { image: Handle::Bound(descriptor), .. }) => {
                    descriptor.non_uniform = true
                }
                _ => {}
            }
        }
    }

    /// The pointer, made of values that are visible here.
    pub(super) fn carry_pointer(&mut self, &(mut pointer): &Pointer<'b>) -> &'b Pointer<'b> {
        let arena = self.arena;
        let mut carry = |value: &mut Value| *value = self.carry_value(*value);
        if let Place::Chosen(words)
        | Place::Texel(TexelPlace { image: Handle::Chosen(words), .. }) = &mut pointer.place
        {
            let carried = arena.alloc_slice_copy(words);
            carried.iter_mut().for_each(&mut carry);
            *words = carried;
        }
        match &mut pointer.place {
            Place::Private(place) => {
                [&mut place.row.dynamic, &mut place.component].into_iter().for_each(carry)
            }
            Place::Memory(place) => {
                place.buffer.iter_mut().for_each(|buffer| carry(&mut buffer.index.dynamic));
                [&mut place.base, &mut place.offset.dynamic].into_iter().for_each(carry);
            }
            Place::Descriptor(place) => carry(&mut place.index.dynamic),
            Place::Input(place) => carry(&mut place.scalar.dynamic),
            Place::Arrayed(place) => {
                [&mut place.vertex, &mut place.offset].into_iter().for_each(carry)
            }
            Place::Chosen(_) => {}
            Place::Texel(place) => {
                if let Handle::Bound(image) = &mut place.image {
                    carry(&mut image.index.dynamic);
                }
                place.coordinates.iter_mut().chain([&mut place.sample]).for_each(carry);
            }
        }
        self.arena.alloc(pointer)
    }

    pub(super) fn access_chain(&mut self, inst: Instruction, has_element: bool) -> Result<()> {
        let [ty, id, base] = inst.words()?;
        let start = *self.pointer(base)?;
        let end = self.follow(base, start, inst.rest(3), has_element)?;
        self.define_pointer(id, self.ty(ty)?, end)
    }

    /// Where the indices of a chain lead from `pointer`, which is what `base` names.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        base: Id,
        mut pointer: Pointer<'b>,
        mut indices: &[Id],
        has_element: bool,
    ) -> Result<Pointer<'b>> {
        let element = if has_element {
            Some(*indices.split_off_first().ok_or_else(missing_operand)?)
        } else {
            None
        };
        if let Place::Memory(MemoryPlace { space: Space::Buffer, buffer: None, .. }) = pointer.place
            && self.is_buffer_array(pointer.pointee)
            && let Some(&index) = indices.split_off_first()
        {
            pointer = self.chosen_buffer(base, pointer.pointee, index)?;
        } else if let Some(element) = element {
            let element = self.scalar(element, Class::Int)?;
            if self.code.known(element) != Some(0) {
                let stride = self.pointer_stride(base, &pointer)?;
                pointer.memory_place()?.advance(self.code, element, stride);
            }
        }
        for &index_id in indices {
            let index = self.scalar(index_id, Class::Int)?;
            let chooses_descriptor = matches!(pointer.place, Place::Descriptor(_));
            match self.code.known(index).map(u32::try_from) {
                Some(Ok(index)) => self.step_constant(&mut pointer, index)?,
                _ => self.step_dynamic(&mut pointer, index)?,
            }
            if chooses_descriptor {
                self.inherit_non_uniform(index_id, &mut pointer);
            }
        }
        Ok(pointer)
    }

    /// The bytes between the pointee and its neighbours.
    pub(super) fn pointer_stride(&mut self, id: Id, pointer: &Pointer) -> Result<u32> {
        let ty = match self.entry(id)? {
            Entry::Pointer(ty, _) | Entry::Filled(ty, _) | Entry::Value(Operand { ty, .. }) => ty,
            _ => return Err(invalid!("%{id} is not a pointer")),
        };
        match pointer.place {
            Place::Memory(MemoryPlace { explicit_layout: false, .. }) => Ok(pointer.pointee.size),
            _ => {
                ty.pointer()?.0.stride.ok_or_else(|| invalid!("type %{} has no ArrayStride", ty.id))
            }
        }
    }

    #[inline]
    pub(super) fn step_constant(&self, pointer: &mut Pointer<'b>, index: u32) -> Result<()> {
        let Kind::Struct(members) = pointer.pointee.kind else {
            return self.step_element(pointer, Offset::constant(index));
        };
        let member = members.get(index as usize);
        let member =
            member.ok_or_else(|| invalid!("type %{} has no member {index}", pointer.pointee.id))?;
        match &mut pointer.place {
            Place::Private(place) => place.variable += member.first_leaf,
            Place::Memory(place) => place.enter_member(member)?,
            Place::Input(place) => {
                place.scalar.constant = place.scalar.constant.saturating_add(member.first_scalar)
            }
            Place::Arrayed(place) => place.skip(member.first_scalar),
            _ => return Err(unsupported!("images and samplers in structures")),
        }
        pointer.pointee = member.ty;
        Ok(())
    }

    pub(super) fn step_dynamic(&self, pointer: &mut Pointer<'b>, index: Value) -> Result<()> {
        if let (Place::Memory(place), Kind::Array { element, .. }) =
            (&mut pointer.place, pointer.pointee.kind)
            && place.enter_far_element(self.code, pointer.pointee, index)?
        {
            pointer.pointee = element;
            return Ok(());
        }
        let dynamic = self.code.int(index).resize(32, true).value;
        self.step_element(pointer, Offset { dynamic, constant: 0 })
    }

    fn step_element(&self, pointer: &mut Pointer<'b>, index: Offset) -> Result<()> {
        let (code, whole) = (self.code, pointer.pointee);
        let (element, length) =
            whole.elements().ok_or_else(|| invalid!("type %{} has no elements", whole.id))?;
        pointer.pointee = element;
        match &mut pointer.place {
            Place::Private(place) if whole.leaf.is_some() => {
                place.component = index.value(code, Flags::empty())
            }
            Place::Private(place) => place.row = place.row.element(code, length, index),
            Place::Memory(place) => place.enter_element(code, whole, index)?,
            Place::Input(place) => {
                *place = self.input_element(*place, element.scalars, length, index)?
            }
            Place::Arrayed(place) => place.enter_element(code, element.scalars, length, index),
            Place::Descriptor(place) => {
                place.index = place.index.element(code, length, index);
                pointer.place = self.place_in_binding(*place, element);
            }
            Place::Texel(_) | Place::Chosen(_) => {
                return Err(invalid!("a texel, an image or a sampler has no parts"));
            }
        }
        Ok(())
    }
}
