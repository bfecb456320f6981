//! A recorded pipeline's layout, packed as the driver packs it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek};

use anyhow::{Result, ensure};
use ash::vk::{DescriptorType as Type, StructureType};
use spirv_compile::reflection::DescriptorType;
use spirv_compile::set_layout::{Contents, Element, Packer};
use spirv_compile::{Binding, Layout};

use super::Databases;
use super::archive::tag;
use super::schema::{Hash, PipelineLayout, SetBinding, SetLayout};

/// No device binds more.
const MOST_SETS: usize = 64;

impl<R: Read + Seek> Databases<R> {
    /// A library may leave out the sets that its stages do not use, so each set comes from the
    /// layout that has most in it.
    pub(super) fn layout(&self, layouts: impl Iterator<Item = Hash>) -> Result<Layout> {
        let mut sets: BTreeMap<u32, SetLayout> = BTreeMap::new();
        for hash in BTreeSet::from_iter(layouts.filter(|&hash| hash != Hash(0))) {
            let layout: PipelineLayout =
                self.object(tag::PIPELINE_LAYOUT, hash, "pipeline layout")?;
            ensure!(layout.set_layouts.len() <= MOST_SETS, "its layout has over {MOST_SETS} sets");
            for (number, hash) in (0..).zip(layout.set_layouts).filter(|it| it.1 != Hash(0)) {
                let set: SetLayout = self.object(tag::SET_LAYOUT, hash, "set layout")?;
                let known = sets.entry(number).or_default();
                if set.bindings.len() > known.bindings.len() {
                    *known = set;
                }
            }
        }
        let (mut packer, mut bindings) = (Packer::default(), Vec::new());
        for (&number, set) in &sets {
            let mutable = set.p_next.find(StructureType::MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
            let lists = mutable.map_or(&[][..], |it| &it.mutable_descriptor_type_lists);
            let described = set.bindings.iter().enumerate().map(|(index, binding)| {
                (binding.binding, contents(binding, lists.get(index).map_or(&[], Vec::as_slice)))
            });
            for (binding, contents) in BTreeMap::from_iter(described) {
                bindings.push(Binding::new(number, binding, packer.place(number, contents)));
            }
        }
        Ok(Layout::new(bindings))
    }
}

fn contents(binding: &SetBinding, mutable_types: &[i32]) -> Contents {
    let count = binding.descriptor_count;
    let types = match Type::from_raw(binding.descriptor_type) {
        Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => {
            return Contents::Dynamic { count };
        }
        Type::INLINE_UNIFORM_BLOCK => return Contents::Inline { bytes: count },
        Type::MUTABLE_EXT => mutable_types,
        _ => &[binding.descriptor_type],
    };
    Contents::Descriptors { element: Element::of(types.iter().map(|&it| same_size(it))), count }
}

/// A type whose descriptors take the same room.
fn same_size(ty: i32) -> DescriptorType {
    match Type::from_raw(ty) {
        Type::SAMPLER => DescriptorType::Sampler,
        Type::COMBINED_IMAGE_SAMPLER => DescriptorType::CombinedImageSampler,
        Type::SAMPLED_IMAGE => DescriptorType::SampledImage,
        Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => DescriptorType::StorageImage,
        _ => DescriptorType::StorageBuffer,
    }
}
