//! `[[bindings]]`: a layout, by the types of its descriptors or by their very places.

use serde::{Deserialize, Serialize};
use spirv_front::DescriptorType;

use super::repeated;
use crate::layout::Packer;
use crate::{Binding, Layout, Place};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<Keys>", into = "Vec<Keys>")]
pub struct Bindings(pub Layout);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(default)]
    set: u32,
    binding: u32,
    r#type: Option<Type>,
    count: Option<u32>,
    offset: Option<u32>,
    stride: Option<u32>,
    sampler_offset: Option<u32>,
    inline_bytes: Option<u32>,
    dynamic_index: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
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
    InlineUniformBlock,
}

impl Type {
    fn pack(self, set: u32, count: u32, packer: &mut Packer) -> Place {
        let of_the_same_size = match self {
            Self::UniformBufferDynamic | Self::StorageBufferDynamic => {
                return packer.dynamic(count);
            }
            Self::InlineUniformBlock => return packer.inline(set, count),
            Self::Sampler => DescriptorType::Sampler,
            Self::CombinedImageSampler => DescriptorType::CombinedImageSampler,
            Self::SampledImage | Self::StorageImage | Self::InputAttachment => {
                DescriptorType::SampledImage
            }
            Self::UniformTexelBuffer
            | Self::StorageTexelBuffer
            | Self::UniformBuffer
            | Self::StorageBuffer => DescriptorType::StorageBuffer,
        };
        packer.descriptors(set, of_the_same_size, count)
    }
}

impl Keys {
    fn place(self, packer: &mut Packer) -> Result<Place, &'static str> {
        let bytes = [self.offset, self.stride, self.sampler_offset, self.inline_bytes];
        if bytes.iter().flatten().any(|bytes| bytes % 4 != 0) {
            return Err("offsets and sizes must be multiples of 4");
        }
        Ok(match (self.r#type, self.count, bytes, self.dynamic_index) {
            (Some(Type::InlineUniformBlock), count, ..) if count.is_none_or(|it| it % 4 != 0) => {
                return Err("the `count` of an inline block is its bytes, a multiple of 4");
            }
            (Some(ty), count, [None, None, None, None], None) => {
                ty.pack(self.set, count.unwrap_or(1), packer)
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
        let mut packer = Packer::default();
        let bindings = all.into_iter().map(|keys| match keys.place(&mut packer) {
            Ok(place) => Ok(Binding::new(keys.set, keys.binding, place)),
            Err(problem) => Err(format!("binding {} of set {}: {problem}", keys.binding, keys.set)),
        });
        Ok(Self(Layout::new(bindings.collect::<Result<Vec<_>, _>>()?)))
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
        bindings.0.bindings().iter().map(keys).collect()
    }
}
