//! Descriptors, and what is known about who writes the memory behind them.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use nir::{Access, Binding, Data, DescriptorKind, Flags, Inst, Op, Space, Value};
use spirv::{Decoration, StorageClass};

use super::Translator;
use super::layout::{BUFFER_ALIGN, MemoryPlace, decorated_access};
use super::offset::Offset;
use super::pointer::Place;
use super::types::{ImageType, Kind, Ty};
use crate::binary::Id;
use crate::decorations::Marks;
use crate::error::{Result, limit, unsupported};
use crate::{Descriptor, DescriptorType, limits};

#[derive(Clone, Copy)]
pub struct DescriptorPlace {
    pub set: u8,
    pub binding: u32,
    ty: DescriptorType,
    pub index: Offset,
    pub non_uniform: bool,
    pub access: Access,
    pub aliased: bool,
}

impl DescriptorPlace {
    pub fn flags(&self) -> Flags {
        let varies = self.non_uniform && self.index.known().is_none();
        if varies { Flags::NON_UNIFORM } else { Flags::empty() }
    }

    /// For a descriptor that becomes a value, and so cannot be marked by what it passes through.
    pub fn varying(self) -> Self {
        Self { non_uniform: true, ..self }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.ty, DescriptorType::UniformBuffer | DescriptorType::StorageBuffer)
    }

    pub fn is_tree(&self) -> bool {
        self.ty == DescriptorType::AccelerationStructure
    }

    pub fn buffer_kind(&self) -> DescriptorKind {
        match self.ty {
            DescriptorType::UniformBuffer => DescriptorKind::UniformBuffer,
            _ => DescriptorKind::StorageBuffer,
        }
    }
}

pub fn descriptor_words(kind: DescriptorKind) -> u8 {
    match kind {
        DescriptorKind::Image => 8,
        DescriptorKind::AccelerationStructure => 2,
        _ => 4,
    }
}

/// A set, a binding and a type. Variables that share all three may be views of one descriptor.
type View = (u32, u32, u8);

#[derive(Default)]
pub struct Resources {
    /// Of each buffer or image that is not declared read-only, in order.
    writable_bindings: Vec<View>,
    /// Loads that are read-only if the shader turns out not to write their buffer, each with its
    /// binding if no other reaches that.
    buffer_loads: Vec<(Value, Option<(u8, u32)>)>,
    /// `None` stands for any buffer.
    written_buffers: BTreeSet<Option<(u8, u32)>>,
    writes_images: bool,
    /// The shader may be meant to see what others write while it runs.
    synchronizes: bool,
}

impl Resources {
    pub fn finish_declarations(&mut self) {
        self.writable_bindings.sort_unstable();
    }

    fn writers(&self, binding: View) -> usize {
        let bindings = &self.writable_bindings;
        bindings.partition_point(|&other| other <= binding)
            - bindings.partition_point(|&other| other < binding)
    }

    #[inline]
    pub fn note_buffer_access(
        &mut self,
        op: Op,
        place: &MemoryPlace,
        access: Access,
        non_private: bool,
        value: Value,
    ) {
        let binding = place.buffer.map(|buffer| (buffer.set, buffer.binding));
        if op != Op::Load {
            self.written_buffers.insert(binding);
        } else if access.contains(Access::COHERENT) || non_private {
            self.synchronizes = true;
        } else if !access.contains(Access::READ_ONLY) {
            self.buffer_loads.push((value, binding.filter(|_| !place.aliased)));
        }
    }

    pub fn note_image_write(&mut self, image: ImageType) {
        self.writes_images = true;
        self.written_buffers.extend((image.dim == nir::Dim::Buffer).then_some(None));
    }
}

/// The type without the arrays around it, and how many there are of it.
fn strip_arrays(mut ty: Ty) -> (Ty, Option<u32>) {
    let mut count = Some(1u32);
    while let Kind::Array { element, length, .. } = ty.kind {
        count = count.filter(|_| length != 0).map(|count| count.saturating_mul(length));
        ty = element;
    }
    (ty, count)
}

/// The one type that serves both. HLSL and Slang put an image and its sampler on one binding.
fn merge(a: DescriptorType, b: DescriptorType) -> Option<DescriptorType> {
    use DescriptorType::{CombinedImageSampler, SampledImage, Sampler};
    let is_part = |ty| matches!(ty, Sampler | SampledImage | CombinedImageSampler);
    if a == b { Some(a) } else { (is_part(a) && is_part(b)).then_some(CombinedImageSampler) }
}

impl<'b> Translator<'b> {
    fn descriptor_type(&self, class: StorageClass, element: Ty) -> Result<DescriptorType> {
        use DescriptorType::*;
        Ok(match (element.kind, class) {
            (Kind::Sampler, StorageClass::UniformConstant) => Sampler,
            (Kind::AccelerationStructure, StorageClass::UniformConstant) => AccelerationStructure,
            (Kind::Image(image) | Kind::SampledImage(image), StorageClass::UniformConstant) => {
                match image.dim {
                    nir::Dim::Subpass => InputAttachment,
                    nir::Dim::Buffer if image.storage => StorageTexelBuffer,
                    nir::Dim::Buffer => UniformTexelBuffer,
                    _ if matches!(element.kind, Kind::SampledImage(_)) => CombinedImageSampler,
                    _ if image.storage => StorageImage,
                    _ => SampledImage,
                }
            }
            (Kind::Struct(_), StorageClass::StorageBuffer) => StorageBuffer,
            (Kind::Struct(_), StorageClass::Uniform) => {
                match self.decorations().marks(element.id).contains(Marks::BUFFER_BLOCK) {
                    true => StorageBuffer,
                    false => UniformBuffer,
                }
            }
            _ => {
                return Err(unsupported!(
                    "a {class:?} variable that is no block, image or sampler"
                ));
            }
        })
    }

    /// The variable's place, and its set and binding.
    fn read_binding(
        &self,
        id: Id,
        class: StorageClass,
        pointee: Ty,
    ) -> Result<(DescriptorPlace, u32)> {
        let element = strip_arrays(pointee).0;
        let ty = self.descriptor_type(class, element)?;
        let (mut set, mut binding, mut access, mut aliased) = (0, 0, Access::empty(), false);
        for record in self.decorations().of(id) {
            match record.kind {
                Decoration::DescriptorSet => set = record.value,
                Decoration::Binding => binding = record.value,
                Decoration::Aliased => aliased = true,
                kind => access |= decorated_access(kind),
            }
        }
        let read_only = match ty {
            DescriptorType::StorageBuffer => element.has_only_read_only_members,
            _ => !matches!(ty, DescriptorType::StorageImage | DescriptorType::StorageTexelBuffer),
        };
        if read_only {
            access |= Access::READ_ONLY;
        }
        let place = DescriptorPlace {
            set: set as u8,
            binding,
            ty,
            index: Offset::ZERO,
            // A wave's lanes may have hit anything, or be back from different calls.
            non_uniform: self.stage.is_called(),
            access,
            aliased,
        };
        Ok((place, set))
    }

    /// Notes a variable that the entry point may not even use, since it can share a binding.
    pub(super) fn note_resource(&mut self, id: Id, class: StorageClass, pointee: Ty) {
        if let Ok((place, set)) = self.read_binding(id, class, pointee)
            && !place.access.contains(Access::READ_ONLY)
        {
            self.resources.writable_bindings.push((set, place.binding, place.ty as u8));
        }
    }

    pub(super) fn declare_resource(
        &mut self,
        id: Id,
        class: StorageClass,
        pointee: Ty<'b>,
    ) -> Result<Place<'b>> {
        let (mut place, set) = self.read_binding(id, class, pointee)?;
        limit!(set.saturating_add(1), limits::DESCRIPTOR_SETS, "descriptor sets");
        let (binding, count) = (place.binding, strip_arrays(pointee).1);
        // SPIR-V lets variables be taken as distinct memory, but views of one binding are not.
        let own = usize::from(!place.access.contains(Access::READ_ONLY));
        place.aliased |= self.resources.writers((set, binding, place.ty as u8)) > own;

        let input_attachment_index = self.decorations().get(id, Decoration::InputAttachmentIndex);
        let descriptors = &mut self.reflection.descriptors;
        let [start, end] = [Ordering::is_lt, Ordering::is_le].map(|is_before| {
            descriptors.partition_point(|it| is_before((it.set, it.binding).cmp(&(set, binding))))
        });
        let mut alike = descriptors[start..end].iter_mut();
        match alike.find_map(|known| Some((merge(known.ty, place.ty)?, known))) {
            Some((merged, known)) => {
                known.ty = merged;
                known.count = known.count.zip(count).map(|(a, b)| a.max(b));
            }
            None => descriptors.insert(
                end,
                Descriptor { set, binding, ty: place.ty, count, input_attachment_index },
            ),
        }
        limit!(descriptors.len(), limits::BINDINGS, "bindings");
        Ok(self.place_in_binding(place, pointee))
    }

    /// A pointer to one buffer is a pointer into its memory.
    pub(super) fn place_in_binding(&self, descriptor: DescriptorPlace, pointee: Ty) -> Place<'b> {
        if !matches!(pointee.kind, Kind::Struct(_)) {
            return Place::Descriptor(descriptor);
        }
        let mut place = MemoryPlace::new(Space::Buffer, 0, BUFFER_ALIGN, true);
        place.buffer = Some(descriptor);
        place.access = descriptor.access | self.buffer_robustness();
        place.aliased = descriptor.aliased;
        Place::Memory(place)
    }

    pub(super) fn descriptor(&self, place: &DescriptorPlace, kind: DescriptorKind) -> Value {
        let ty = nir::Type::vector(32, descriptor_words(kind));
        let binding = Data::Binding(Binding { set: place.set, kind, binding: place.binding });
        let index = if place.index.known() == Some(0) {
            self.zero
        } else {
            place.index.value(self.code, Flags::NO_WRAP)
        };
        self.code.push(Inst::new(Op::Descriptor, ty, binding).with_flags(place.flags()), &[index])
    }

    /// Each lane may read its own, at no cost.
    pub(super) fn tree_address(&self, place: &DescriptorPlace) -> Value {
        let words = self.descriptor(&place.varying(), DescriptorKind::AccelerationStructure);
        let [low, high] = [0, 1].map(|half| self.code.int(self.code.extract(words, half)));
        low.pack(high).value
    }

    pub(super) fn finish_resources(&mut self) {
        let Resources { ref written_buffers, writes_images, synchronizes, .. } = self.resources;
        self.reflection.writes_memory = !written_buffers.is_empty() || writes_images;
        if written_buffers.contains(&None) || synchronizes {
            return;
        }
        let is_unwritten = |binding: &Option<_>| {
            written_buffers.is_empty() || binding.is_some() && !written_buffers.contains(binding)
        };
        let mut shader = self.code.shader_mut();
        for &(load, _) in self.resources.buffer_loads.iter().filter(|it| is_unwritten(&it.1)) {
            if let Data::Memory(memory) = &mut shader.inst_mut(load).data {
                memory.access |= Access::READ_ONLY;
            }
        }
    }
}
