//! Pointers, which are followed while translating, and the loads and stores through them.

use bumpalo::collections::Vec as BumpVec;
use nir::{Access, Flags, Op, Space, Value};
use spirv::MemoryAccess;

use super::Translator;
use super::code::Code;
use super::ids::{Entry, Operand};
use super::input::InputPlace;
use super::layout::MemoryPlace;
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
    Input(InputPlace<'b>),
    Texel(TexelPlace),
}

/// A 32-bit sum, of which the constant part is kept apart.
#[derive(Clone, Copy)]
pub struct Offset {
    /// May be absent.
    pub dynamic: Value,
    pub constant: u32,
}

impl Offset {
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(constant: u32) -> Self {
        Self { dynamic: Value::NONE, constant }
    }

    pub fn known(self) -> Option<u32> {
        (self.dynamic == Value::NONE).then_some(self.constant)
    }

    #[inline]
    pub fn times(self, code: &Code, factor: u32, flags: Flags) -> Self {
        let scale = |dynamic| code.flagged(Op::IMul, flags, [dynamic, code.u32(factor).value]);
        let dynamic = self.dynamic.present().map_or(Value::NONE, scale);
        Self { dynamic, constant: self.constant.saturating_mul(factor) }
    }

    #[inline]
    pub fn plus(self, code: &Code, other: Self, flags: Flags) -> Self {
        let dynamic = match (self.dynamic, other.dynamic) {
            (Value::NONE, only) | (only, Value::NONE) => only,
            (left, right) => code.flagged(Op::IAdd, flags, [left, right]),
        };
        Self { dynamic, constant: self.constant.saturating_add(other.constant) }
    }

    /// The position of an element, where `self` is that of its array among arrays of this length.
    #[inline]
    pub fn element(self, code: &Code, length: u32, index: Self) -> Self {
        self.times(code, length, Flags::NO_WRAP).plus(code, index, Flags::NO_WRAP)
    }

    #[inline]
    pub fn value(self, code: &Code, flags: Flags) -> Value {
        match (self.dynamic, self.constant) {
            (Value::NONE, constant) => code.u32(constant).value,
            (dynamic, 0) => dynamic,
            (dynamic, constant) => {
                code.flagged(Op::IAdd, flags, [dynamic, code.u32(constant).value])
            }
        }
    }
}

/// What the operands of a load or store add to the pointer's own properties.
#[derive(Clone, Copy, Default)]
pub struct Operands {
    pub access: Access,
    /// Others may write the memory, whatever the pointer says.
    pub non_private: bool,
    pub align: Option<u32>,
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

    #[inline]
    pub(super) fn inherit_non_uniform(&self, id: Id, pointer: &mut Pointer) {
        if self.decorations().marks(id).contains(Marks::NON_UNIFORM) {
            match &mut pointer.place {
                Place::Descriptor(descriptor)
                | Place::Memory(MemoryPlace { buffer: Some(descriptor), .. })
                | Place::Texel(TexelPlace { image: descriptor, .. }) => {
                    descriptor.non_uniform = true
                }
                _ => {}
            }
        }
    }

    /// The pointer, made of values that are visible here.
    pub(super) fn carry_pointer(&mut self, &(mut pointer): &Pointer<'b>) -> &'b Pointer<'b> {
        let mut carry = |value: &mut Value| *value = self.carry_value(*value);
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
            Place::Texel(place) => {
                [&mut place.image.index.dynamic, &mut place.sample]
                    .into_iter()
                    .chain(&mut place.coordinates)
                    .for_each(carry);
            }
        }
        self.arena.alloc(pointer)
    }

    pub(super) fn access_chain(&mut self, inst: Instruction, has_element: bool) -> Result<()> {
        let [ty, id, base] = inst.words()?;
        let mut pointer = *self.pointer(base)?;
        let mut indices = inst.rest(3 + usize::from(has_element));
        if let Place::Memory(MemoryPlace { space: Space::Buffer, buffer: None, .. }) = pointer.place
            && self.is_buffer_array(pointer.pointee)
            && let Some(&index) = indices.split_off_first()
        {
            pointer = self.chosen_buffer(base, index)?;
        } else if has_element {
            let element = self.scalar(inst.word(3)?, Class::Int)?;
            if self.code.known(element) != Some(0) {
                let stride = self.pointer_stride(base, &pointer)?;
                self.memory_place(&mut pointer)?.advance(self.code, element, stride);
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
        self.define_pointer(id, self.ty(ty)?, pointer)
    }

    pub(super) fn memory_place<'p>(
        &self,
        pointer: &'p mut Pointer<'b>,
    ) -> Result<&'p mut MemoryPlace> {
        match &mut pointer.place {
            Place::Memory(place) => Ok(place),
            _ => Err(invalid!("the pointer is not into a buffer or workgroup memory")),
        }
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
            Place::Descriptor(place) => {
                place.index = place.index.element(code, length, index);
                pointer.place = self.place_in_binding(*place, element);
            }
            Place::Texel(_) => return Err(invalid!("a texel pointer has no parts")),
        }
        Ok(())
    }

    /// Visits the scalars, vectors and pointers that make up the pointee, in order.
    pub(super) fn for_each_leaf(
        &mut self,
        pointer: &Pointer<'b>,
        visit: &mut impl FnMut(&mut Self, &Place<'b>, nir::Type) -> Result<()>,
    ) -> Result<()> {
        if let Some(leaf) = pointer.pointee.leaf {
            return visit(self, &pointer.place, leaf);
        }
        for index in 0..pointer.pointee.parts() {
            let mut part = *pointer;
            self.step_constant(&mut part, index)?;
            self.for_each_leaf(&part, visit)?;
        }
        Ok(())
    }

    /// Reads one set of memory operands from the front of `words`.
    #[inline]
    fn memory_operands(&mut self, words: &mut &[u32]) -> Result<Operands> {
        let Some(&mask) = words.split_off_first() else { return Ok(Operands::default()) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let mut operands = Operands::default();
        let mut next = || words.split_off_first().copied().ok_or_else(missing_operand);
        if mask.contains(MemoryAccess::ALIGNED) {
            operands.align = Some(next()?);
        }
        for scoped in [MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::MAKE_POINTER_VISIBLE] {
            if mask.contains(scoped) {
                operands.access |= self.access_at_scope(next()?)?;
            }
        }
        if mask.contains(MemoryAccess::VOLATILE) {
            operands.access |= Access::VOLATILE | Access::COHERENT;
        }
        operands.access.set(Access::NON_TEMPORAL, mask.contains(MemoryAccess::NONTEMPORAL));
        operands.non_private = mask.contains(MemoryAccess::NON_PRIVATE_POINTER);
        Ok(operands)
    }

    pub(super) fn load(&mut self, inst: Instruction) -> Result<()> {
        let [ty, id, pointer] = inst.words()?;
        let (ty, pointer) = (self.ty(ty)?, self.pointer(pointer)?);
        if let Place::Descriptor(_) = pointer.place {
            return self.define_pointer(id, ty, *pointer);
        }
        ty.accept(pointer.pointee)?;
        let operands = self.memory_operands(&mut inst.rest(3))?;
        let scalars = self.read(pointer, operands)?;
        self.define(id, Entry::Value(Operand { ty, scalars }))
    }

    pub(super) fn store(&mut self, inst: Instruction) -> Result<()> {
        let [pointer, value] = inst.words()?;
        let pointer = self.pointer(pointer)?;
        let scalars = self.typed(value, pointer.pointee)?;
        let operands = self.memory_operands(&mut inst.rest(2))?;
        self.write(pointer, scalars, operands)
    }

    pub(super) fn copy_memory(&mut self, inst: Instruction) -> Result<()> {
        let (target, source) = (self.pointer(inst.word(0)?)?, self.pointer(inst.word(1)?)?);
        target.pointee.accept(source.pointee)?;
        let mut words = inst.rest(2);
        let writing = self.memory_operands(&mut words)?;
        let reading = if words.is_empty() { writing } else { self.memory_operands(&mut words)? };
        let scalars = self.read(source, reading)?;
        self.write(target, scalars, writing)
    }

    pub(super) fn read(
        &mut self,
        pointer: &Pointer<'b>,
        operands: Operands,
    ) -> Result<&'b [Value]> {
        let mut scalars: BumpVec<Value> = self.scalars_for(pointer.pointee)?;
        if let (Place::Memory(place), Kind::Matrix { .. }) = (&pointer.place, pointer.pointee.kind)
            && place.matrix.row_major
        {
            self.read_rows(place, pointer.pointee, operands, &mut scalars)?;
            return Ok(scalars.into_bump_slice());
        }
        let first = self.rebased(pointer, operands);
        self.for_each_leaf(first.as_ref().unwrap_or(pointer), &mut |this, place, leaf| {
            match place {
                Place::Private(place) => this.read_private(place, leaf, &mut scalars),
                Place::Memory(place) => this.read_memory(place, leaf, operands, &mut scalars),
                Place::Input(place) => return this.read_input(place, leaf, None, &mut scalars),
                _ => return Err(invalid!("the pointer cannot be loaded from")),
            }
            Ok(())
        })?;
        Ok(scalars.into_bump_slice())
    }

    pub(super) fn write(
        &mut self,
        pointer: &Pointer<'b>,
        mut scalars: &[Value],
        operands: Operands,
    ) -> Result<()> {
        self.charge(pointer.pointee)?;
        let first = self.rebased(pointer, operands);
        self.for_each_leaf(first.as_ref().unwrap_or(pointer), &mut |this, place, leaf| {
            let leaf = scalars.split_off(..usize::from(leaf.count)).ok_or_else(missing_operand)?;
            match place {
                Place::Private(place) => {
                    this.write_private(place, leaf);
                    Ok(())
                }
                Place::Memory(place) => this.write_memory(place, leaf, operands),
                _ => Err(invalid!("the pointer cannot be stored to")),
            }
        })
    }

    /// The pointer with the alignment that the operands state, if they do.
    #[inline]
    fn rebased(&self, pointer: &Pointer<'b>, operands: Operands) -> Option<Pointer<'b>> {
        let (Place::Memory(place), Some(align)) = (&pointer.place, operands.align) else {
            return None;
        };
        Some(Pointer { place: Place::Memory(place.aligned_to(align)), ..*pointer })
    }
}
