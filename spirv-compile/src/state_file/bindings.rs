//! `[[bindings]]`: a layout, by the types of its descriptors or by their very places.

use serde::{Deserialize, Serialize};
use spirv_front::DescriptorType;

use super::repeated;
use crate::set_layout::{Contents, Element, Packer};
use crate::{Binding, Layout, Place};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<Keys>", into = "Vec<Keys>")]
pub struct Bindings {
    pub layout: Layout,
    /// In the layout's order. Empty if the file gives places.
    pub typed: Vec<Typed>,
}

#[derive(Clone, Debug)]
pub struct Typed {
    pub set: u32,
    pub binding: u32,
    /// Several if it is mutable.
    pub types: Vec<Type>,
    pub count: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(default)]
    set: u32,
    binding: u32,
    r#type: Option<Type>,
    types: Option<Vec<Type>>,
    count: Option<u32>,
    offset: Option<u32>,
    stride: Option<u32>,
    sampler_offset: Option<u32>,
    inline_bytes: Option<u32>,
    dynamic_index: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    UniformBufferDynamic,
    StorageBufferDynamic,
    InputAttachment,
    AccelerationStructure,
    InlineUniformBlock,
    Mutable,
}

impl Type {
    /// What a shader declares to use it.
    pub fn declared(self) -> Option<DescriptorType> {
        Some(match self {
            Self::Sampler => DescriptorType::Sampler,
            Self::CombinedImageSampler => DescriptorType::CombinedImageSampler,
            Self::SampledImage => DescriptorType::SampledImage,
            Self::StorageImage => DescriptorType::StorageImage,
            Self::UniformTexelBuffer => DescriptorType::UniformTexelBuffer,
            Self::StorageTexelBuffer => DescriptorType::StorageTexelBuffer,
            Self::UniformBuffer | Self::UniformBufferDynamic | Self::InlineUniformBlock => {
                DescriptorType::UniformBuffer
            }
            Self::StorageBuffer | Self::StorageBufferDynamic => DescriptorType::StorageBuffer,
            Self::InputAttachment => DescriptorType::InputAttachment,
            Self::AccelerationStructure => DescriptorType::AccelerationStructure,
            Self::Mutable => return None,
        })
    }

    fn may_be_mutable(self) -> bool {
        use Type::*;
        !matches!(self, UniformBufferDynamic | StorageBufferDynamic | InlineUniformBlock | Mutable)
    }
}

impl Typed {
    fn contents(&self) -> Contents {
        let count = self.count;
        match self.types[..] {
            [Type::UniformBufferDynamic | Type::StorageBufferDynamic] => {
                Contents::Dynamic { count }
            }
            [Type::InlineUniformBlock] => Contents::Inline { bytes: count },
            _ => {
                let element = Element::of(self.types.iter().filter_map(|ty| ty.declared()));
                Contents::Descriptors { element, count }
            }
        }
    }
}

impl Keys {
    fn typed(&self) -> Result<Option<Typed>, &'static str> {
        let types = match (self.r#type, &self.types) {
            (Some(Type::Mutable), Some(types)) if !types.is_empty() => {
                if !types.iter().all(|ty| ty.may_be_mutable()) {
                    return Err("`types` takes none that is dynamic, inline or mutable");
                }
                types.clone()
            }
            (Some(Type::Mutable), _) | (_, Some(_)) => {
                return Err("the type `mutable` and a list of `types` go together");
            }
            (Some(ty), None) => vec![ty],
            (None, None) => return Ok(None),
        };
        let (set, binding, count) = (self.set, self.binding, self.count.unwrap_or(1));
        Ok(Some(Typed { set, binding, types, count }))
    }

    fn place(&self, typed: Option<&Typed>, packer: &mut Packer) -> Result<Place, &'static str> {
        let bytes = [self.offset, self.stride, self.sampler_offset, self.inline_bytes];
        if bytes.iter().flatten().any(|bytes| bytes % 4 != 0) {
            return Err("offsets and sizes must be multiples of 4");
        }
        let is_inline = self.r#type == Some(Type::InlineUniformBlock);
        if is_inline && self.count.is_none_or(|bytes| bytes % 4 != 0) {
            return Err("the `count` of an inline block is its bytes, a multiple of 4");
        }
        Ok(match (typed, self.count, bytes, self.dynamic_index) {
            (Some(typed), _, [None, None, None, None], None) => {
                packer.place(typed.set, typed.contents())
            }
            (None, None, [Some(offset), Some(stride), sampler, None], None) => {
                Place::Set { offset, stride, sampler_offset: sampler.unwrap_or(0) }
            }
            (None, None, [Some(offset), None, None, Some(bytes)], None) => {
                Place::Inline { offset, bytes }
            }
            (None, None, [None, None, None, None], Some(first)) => Place::Dynamic { first },
            _ => {
                return Err("it takes either `type`, or `offset` and `stride`, or `offset` and \
                     `inline_bytes`, or `dynamic_index`");
            }
        })
    }
}

impl TryFrom<Vec<Keys>> for Bindings {
    type Error = String;

    fn try_from(mut all: Vec<Keys>) -> Result<Self, String> {
        if let Some((set, binding)) = repeated(all.iter().map(|keys| (keys.set, keys.binding))) {
            return Err(format!("binding {binding} of set {set} is given twice"));
        }
        if all.windows(2).any(|two| two[0].r#type.is_some() != two[1].r#type.is_some()) {
            return Err("either every binding has a `type` or none has".into());
        }
        all.sort_by_key(|keys| (keys.set, keys.binding));
        let (mut packer, mut bindings, mut all_typed) = (Packer::default(), Vec::new(), Vec::new());
        for keys in all {
            let locate =
                |problem| format!("binding {} of set {}: {problem}", keys.binding, keys.set);
            let typed = keys.typed().map_err(locate)?;
            let place = keys.place(typed.as_ref(), &mut packer).map_err(locate)?;
            bindings.push(Binding::new(keys.set, keys.binding, place));
            all_typed.extend(typed);
        }
        Ok(Self { layout: Layout::new(bindings), typed: all_typed })
    }
}

impl From<Bindings> for Vec<Keys> {
    fn from(bindings: Bindings) -> Self {
        let keys = |&Binding { set, binding, place }| {
            let keys = Keys { set, binding, ..Keys::default() };
            match place {
                Place::Set { offset, stride, sampler_offset } => Keys {
                    offset: Some(offset),
                    stride: Some(stride),
                    sampler_offset: (sampler_offset != 0).then_some(sampler_offset),
                    ..keys
                },
                Place::Dynamic { first } => Keys { dynamic_index: Some(first), ..keys },
                Place::Inline { offset, bytes } => {
                    Keys { offset: Some(offset), inline_bytes: Some(bytes), ..keys }
                }
            }
        };
        bindings.layout.bindings().iter().map(keys).collect()
    }
}
