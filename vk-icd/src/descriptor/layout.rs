//! Where each binding lies in a set.

use ash::vk::{self, DescriptorType as Type};
use spirv_compile::Conversion;
use spirv_compile::reflection::DescriptorType;
use spirv_compile::set_layout::{self, Contents, Element, SAMPLER_BYTES, SetPacker};

use crate::ffi::{Given, Wanted};
use crate::image::Sampler;
use crate::physical::limits::{MAX_DESCRIPTORS, MAX_INLINE_BLOCK_BYTES};
use crate::{Result, host_memory};

pub const ALIGNMENT: u64 = set_layout::ALIGNMENT as u64;
/// The elements of an inline uniform block are dwords here, where Vulkan counts bytes.
const INLINE_ELEMENT_BYTES: u32 = 4;

pub struct SetLayout {
    /// In order of their numbers.
    pub bindings: Vec<Binding>,
    pub dynamic_buffers: u32,
}

pub struct Binding {
    pub number: u32,
    pub kind: Type,
    pub shape: Element,
    pub elements: u32,
    /// In the set's memory, or for dynamic buffers the index of the first among the set's.
    pub start: u32,
    pub immutable_samplers: Vec<[u32; 4]>,
    /// Those of its immutable samplers, each with its element.
    pub conversions: Vec<(u32, Conversion)>,
    /// Each set chooses how many elements it has.
    is_variable: bool,
}

/// An element of entry `index` of a layout or a pool, to which `lists` may give the types that a
/// mutable descriptor can take.
pub fn shape(
    kind: Type,
    lists: Option<&Given<vk::MutableDescriptorTypeCreateInfoEXT>>,
    index: usize,
) -> Element {
    let own = [kind];
    let kinds = match (kind, lists.and_then(|lists| lists.lists().get(index))) {
        (Type::INLINE_UNIFORM_BLOCK, _) => {
            return Element { stride: INLINE_ELEMENT_BYTES, sampler_offset: 0 };
        }
        (Type::MUTABLE_EXT, Some(list)) => list.kinds(),
        (Type::MUTABLE_EXT, None) => &[Type::COMBINED_IMAGE_SAMPLER],
        _ => &own,
    };
    Element::of(kinds.iter().filter_map(|&kind| descriptor_in_set(kind)))
}

/// In a descriptor buffer every type that a mutable descriptor takes starts where its element does.
fn shape_in_buffer(kinds: &[Type]) -> Result<Element> {
    if kinds.contains(&Type::SAMPLER) && kinds.contains(&Type::COMBINED_IMAGE_SAMPLER) {
        log::info!("in a descriptor buffer no mutable descriptor takes both kinds of sampler");
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    Ok(kinds.iter().map(|&kind| shape(kind, None, 0)).max().unwrap_or_default())
}

/// `None` if the set's memory holds no descriptor for it. Dynamic buffers stay on the host.
fn descriptor_in_set(kind: Type) -> Option<DescriptorType> {
    Some(match kind {
        Type::SAMPLER => DescriptorType::Sampler,
        Type::COMBINED_IMAGE_SAMPLER => DescriptorType::CombinedImageSampler,
        Type::SAMPLED_IMAGE => DescriptorType::SampledImage,
        Type::STORAGE_IMAGE => DescriptorType::StorageImage,
        Type::UNIFORM_TEXEL_BUFFER => DescriptorType::UniformTexelBuffer,
        Type::STORAGE_TEXEL_BUFFER => DescriptorType::StorageTexelBuffer,
        Type::UNIFORM_BUFFER => DescriptorType::UniformBuffer,
        Type::STORAGE_BUFFER => DescriptorType::StorageBuffer,
        Type::INPUT_ATTACHMENT => DescriptorType::InputAttachment,
        _ => return None,
    })
}

pub fn sampler_bytes(kind: Type) -> u32 {
    if matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) { SAMPLER_BYTES } else { 0 }
}

/// What a descriptor takes in a set's memory, without its sampler.
pub fn resource_bytes(kind: Type) -> u32 {
    shape(kind, None, 0).stride - sampler_bytes(kind)
}

/// The elements in what Vulkan gives as a count of descriptors, or as an index.
pub fn elements(kind: Type, count: u32) -> u32 {
    if kind == Type::INLINE_UNIFORM_BLOCK { count / INLINE_ELEMENT_BYTES } else { count }
}

impl Binding {
    pub fn is_dynamic(&self) -> bool {
        matches!(self.kind, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }

    pub fn offset(&self, element: u32) -> u64 {
        u64::from(self.start) + u64::from(element) * u64::from(self.shape.stride)
    }

    pub fn sampler_offset(&self, element: u32) -> u64 {
        self.offset(element) + u64::from(self.shape.sampler_offset)
    }

    pub fn contents(&self) -> Contents {
        let (element, count) = (self.shape, self.elements);
        if self.is_dynamic() {
            Contents::Dynamic { count }
        } else if self.kind == Type::INLINE_UNIFORM_BLOCK {
            Contents::Inline { bytes: count * element.stride }
        } else {
            Contents::Descriptors { element, count }
        }
    }
}

impl SetLayout {
    pub fn new(info: &Given<vk::DescriptorSetLayoutCreateInfo>) -> Result<Self> {
        let flags = info.next::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>();
        let flags = flags.map_or(&[][..], |flags| flags.flags());
        let variable = vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT;
        let mut bindings = Vec::new();
        host_memory::try_reserve(|| bindings.try_reserve_exact(info.bindings().len()))?;
        for (index, given) in info.bindings().iter().enumerate() {
            let mut binding = Binding {
                number: given.binding,
                kind: given.descriptor_type,
                shape: shape(given.descriptor_type, info.next(), index),
                elements: elements(given.descriptor_type, given.descriptor_count),
                start: 0,
                immutable_samplers: Vec::new(),
                conversions: Vec::new(),
                is_variable: flags.get(index).is_some_and(|flags| flags.contains(variable)),
            };
            if sampler_bytes(binding.kind) != 0 {
                let samplers = given.samplers().iter().map(|handle| handle.object::<Sampler>());
                let conversions =
                    (0..).zip(samplers.clone()).filter_map(|(at, it)| Some((at, it?.conversion?)));
                binding.conversions = conversions.collect();
                binding.shape.stride *=
                    binding.conversions.iter().map(|(_, it)| it.planes).fold(1, u32::max);
                let words = samplers.map(|sampler| sampler.map_or([0; 4], |found| found.words));
                binding.immutable_samplers = host_memory::collect(words)?;
            }
            if binding.kind == Type::MUTABLE_EXT
                && info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT)
                && let Some(lists) = info.next::<vk::MutableDescriptorTypeCreateInfoEXT>()
                && let Some(list) = lists.lists().get(index)
            {
                binding.shape = shape_in_buffer(list.kinds())?;
            }
            bindings.push(binding);
        }
        bindings.sort_unstable_by_key(|binding| binding.number);
        if bindings.iter().map(|b| u64::from(b.elements)).sum::<u64>() > MAX_DESCRIPTORS.into() {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }

        let mut packer = SetPacker::default();
        for binding in &mut bindings {
            binding.start = packer.add(binding.contents());
        }
        Ok(Self { bindings, dynamic_buffers: packer.dynamic_buffers })
    }

    pub fn support(
        info: &Given<vk::DescriptorSetLayoutCreateInfo>,
        wanted: &mut Wanted<vk::DescriptorSetLayoutSupport>,
    ) {
        let layout = Self::new(info);
        wanted.supported = layout.is_ok().into();
        let most = layout.map_or(0, |layout| layout.max_variable_count());
        wanted.fill(|| {
            vk::DescriptorSetVariableDescriptorCountLayoutSupport::default()
                .max_variable_descriptor_count(most)
        });
    }

    fn max_variable_count(&self) -> u32 {
        match self.bindings.split_last().filter(|(last, _)| last.is_variable) {
            Some((last, _)) if last.kind == Type::INLINE_UNIFORM_BLOCK => MAX_INLINE_BLOCK_BYTES,
            Some((_, others)) => MAX_DESCRIPTORS - others.iter().map(|b| b.elements).sum::<u32>(),
            None => 0,
        }
    }

    /// The bytes of a set, whose last binding has `variable_count` descriptors if it may choose.
    pub fn size(&self, variable_count: u32) -> u64 {
        let last = self.bindings.iter().rfind(|binding| !binding.is_dynamic());
        let end = last.map_or(0, |last| match last.is_variable {
            true => last.offset(elements(last.kind, variable_count)),
            false => last.offset(last.elements),
        });
        end.next_multiple_of(ALIGNMENT)
    }

    /// The bytes of a set that has all the descriptors that it may.
    pub fn full_size(&self) -> u64 {
        let last = self.bindings.iter().rfind(|binding| !binding.is_dynamic());
        last.map_or(0, |last| last.offset(last.elements)).next_multiple_of(ALIGNMENT)
    }

    /// The elements from Vulkan's array element `first` on, running over into later bindings.
    #[inline]
    pub fn elements_from(&self, binding: u32, first: u32) -> impl Iterator<Item = (&Binding, u32)> {
        let index = match self.bindings.get(binding as usize) {
            // Most layouts leave no number out.
            Some(found) if found.number == binding => binding as usize,
            _ => self.bindings.partition_point(|it| it.number < binding),
        };
        let mut bindings = &self.bindings[index..];
        let mut next = bindings.first().map_or(0, |binding| elements(binding.kind, first));
        std::iter::from_fn(move || {
            while next >= bindings.first()?.elements {
                next -= bindings.split_off_first()?.elements;
            }
            next += 1;
            Some((&bindings[0], next - 1))
        })
    }
}
