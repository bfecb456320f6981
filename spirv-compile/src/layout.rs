//! Where a shader finds its descriptors.

use spirv_front::{Descriptor, Reflection};

use crate::conversion::{Conversion, ConvertingSampler};
use crate::set_layout::{Contents, Element, Packer};

/// Descriptors given to an array whose length the module leaves open.
const OPEN_ARRAY_LENGTH: u32 = 1024;

/// Where shaders find their descriptors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// In order of set, and then of binding.
    bindings: Vec<Binding>,
    pub(crate) converting_samplers: Vec<ConvertingSampler>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub place: Place,
}

impl Binding {
    pub const fn new(set: u32, binding: u32, place: Place) -> Self {
        Self { set, binding, place }
    }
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
        Self { bindings, converting_samplers: Vec::new() }
    }

    /// Makes samples of an element of a binding go through a conversion. The descriptors of the image's
    /// planes lie [`Conversion::PLANE_STRIDE`] apart in the element.
    pub fn add_conversion(&mut self, set: u32, binding: u32, element: u32, conversion: Conversion) {
        self.converting_samplers.push(ConvertingSampler { set, binding, element, conversion });
    }

    pub(crate) fn conversion(&self, set: u32, binding: u32, element: u32) -> Option<&Conversion> {
        let mut all = self.converting_samplers.iter();
        all.find(|it| (it.set, it.binding, it.element) == (set, binding, element))
            .map(|it| &it.conversion)
    }

    /// Packs the descriptors that a shader uses into each set, in order of binding. Where it uses
    /// one binding as several types, each element has room for any one of them.
    pub fn reflected(reflection: &Reflection) -> Self {
        Self::packed(&reflection.descriptors)
    }

    /// The same for two stages that share their sets.
    pub fn reflected_pair(vertex: &Reflection, fragment: &Reflection) -> Self {
        Self::shared([&vertex.descriptors[..], &fragment.descriptors].concat())
    }

    /// A binding that several stages use has room for what each declares.
    pub(crate) fn shared(mut descriptors: Vec<Descriptor>) -> Self {
        descriptors.sort_by_key(|descriptor| (descriptor.set, descriptor.binding));
        Self::packed(&descriptors)
    }

    fn packed(descriptors: &[Descriptor]) -> Self {
        let mut packer = Packer::default();
        let bindings = descriptors.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding));
        Self::new(bindings.map(|uses| {
            let Descriptor { set, binding, .. } = uses[0];
            let counts = uses.iter().map(|it| it.count.unwrap_or(OPEN_ARRAY_LENGTH));
            let element = Element::of(uses.iter().map(|it| it.ty));
            let contents = Contents::Descriptors { element, count: counts.fold(0, u32::max) };
            Binding { set, binding, place: packer.place(set, contents) }
        }))
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// Where a set's dynamic buffers start in their table.
    pub(crate) fn first_dynamic_buffer(&self, set: u32) -> Option<u32> {
        self.bindings.iter().filter(|it| it.set == set).find_map(|it| match it.place {
            Place::Dynamic { first } => Some(first),
            _ => None,
        })
    }

    pub fn place(&self, set: u32, binding: u32) -> Option<Place> {
        let found = self.bindings.binary_search_by_key(&(set, binding), |b| (b.set, b.binding));
        found.ok().map(|index| self.bindings[index].place)
    }
}
