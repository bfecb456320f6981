//! Where a shader finds its descriptors.

use amdgpu::descriptor::{BufferDescriptor, ImageDescriptor};
use spirv_front::{DescriptorType, Reflection};

/// Descriptors given to an array whose length the module leaves open.
const OPEN_ARRAY_LENGTH: u32 = 1024;
const SAMPLER_BYTES: u32 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// In order of set, and then of binding.
    bindings: Vec<Binding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub place: Place,
}

/// Offsets and strides are in bytes from the set's address, and are multiples of 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// An array of descriptors in the set's memory. A sampler lies `sampler_offset` into its
    /// element, and any other descriptor at the start.
    Set { offset: u32, stride: u32, sampler_offset: u32 },
    /// An array of buffers in the table at [`UserData::DynamicBuffers`](crate::UserData), from
    /// this index on.
    Dynamic { first: u32 },
    /// An inline uniform block: the data itself is in the set's memory.
    Inline { offset: u32, bytes: u32 },
}

impl Layout {
    pub fn new(bindings: impl IntoIterator<Item = Binding>) -> Self {
        let mut bindings = Vec::from_iter(bindings);
        bindings.sort_by_key(|binding| (binding.set, binding.binding));
        Self { bindings }
    }

    /// Packs the descriptors that a shader uses into each set, in order of binding.
    pub fn reflected(reflection: &Reflection) -> Self {
        let (mut set, mut end) = (0, 0u32);
        Self::new(reflection.descriptors.iter().map(|descriptor| {
            let offset = if descriptor.set == set { end } else { 0 };
            let (stride, sampler_offset) = element(descriptor.ty);
            let count = descriptor.count.unwrap_or(OPEN_ARRAY_LENGTH);
            (set, end) = (descriptor.set, offset.saturating_add(stride.saturating_mul(count)));
            let place = Place::Set { offset, stride, sampler_offset };
            Binding { set, binding: descriptor.binding, place }
        }))
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    pub fn place(&self, set: u32, binding: u32) -> Option<Place> {
        let found = self.bindings.binary_search_by_key(&(set, binding), |b| (b.set, b.binding));
        found.ok().map(|index| self.bindings[index].place)
    }
}

/// The size of an element, and the offset of its sampler.
fn element(ty: DescriptorType) -> (u32, u32) {
    use DescriptorType::*;
    const IMAGE_BYTES: u32 = ImageDescriptor::BYTES as u32;
    match ty {
        Sampler => (SAMPLER_BYTES, 0),
        CombinedImageSampler => (IMAGE_BYTES + SAMPLER_BYTES, IMAGE_BYTES),
        SampledImage | StorageImage | InputAttachment => (IMAGE_BYTES, 0),
        UniformTexelBuffer | StorageTexelBuffer | UniformBuffer | StorageBuffer => {
            (BufferDescriptor::BYTES as u32, 0)
        }
    }
}
