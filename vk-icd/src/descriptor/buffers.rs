//! Descriptor buffers: the application places the descriptors, in the same layouts that sets have.

use std::mem::MaybeUninit;

use amdgpu::descriptor::BufferDescriptor;
use ash::vk::{self, DescriptorType as Type};
use spirv_compile::Conversion;

use super::SetLayout;
use super::layout::{ALIGNMENT, resource_bytes, shape};
use crate::device::Device;
use crate::ffi::Given;
use crate::format::Encoding;
use crate::image::{ImageView, Sampler, texel_descriptor};
use crate::physical::limits::{MAX_ALLOCATION_BYTES, MAX_DESCRIPTORS, MAX_SETS};

/// What a descriptor is made from. `None` gives a null one.
pub enum Described<'a> {
    Sampler(Option<&'a Sampler>),
    Image(Option<&'a Given<vk::DescriptorImageInfo>>),
    Memory(Option<&'a Given<vk::DescriptorAddressInfoEXT<'a>>>),
    Tree(u64),
}

pub fn properties() -> vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static> {
    let bytes = |kind| shape(kind, None, 0).stride as usize;
    // Sets have 64-bit addresses.
    let anywhere = 1 << 47;
    vk::PhysicalDeviceDescriptorBufferPropertiesEXT {
        combined_image_sampler_descriptor_single_array: vk::TRUE,
        bufferless_push_descriptors: vk::TRUE,
        descriptor_buffer_offset_alignment: ALIGNMENT,
        max_descriptor_buffer_bindings: MAX_SETS as u32,
        max_resource_descriptor_buffer_bindings: MAX_SETS as u32,
        max_sampler_descriptor_buffer_bindings: MAX_SETS as u32,
        max_embedded_immutable_sampler_bindings: MAX_SETS as u32,
        max_embedded_immutable_samplers: MAX_DESCRIPTORS,
        sampler_descriptor_size: bytes(Type::SAMPLER),
        combined_image_sampler_descriptor_size: bytes(Type::COMBINED_IMAGE_SAMPLER),
        sampled_image_descriptor_size: bytes(Type::SAMPLED_IMAGE),
        storage_image_descriptor_size: bytes(Type::STORAGE_IMAGE),
        uniform_texel_buffer_descriptor_size: bytes(Type::UNIFORM_TEXEL_BUFFER),
        robust_uniform_texel_buffer_descriptor_size: bytes(Type::UNIFORM_TEXEL_BUFFER),
        storage_texel_buffer_descriptor_size: bytes(Type::STORAGE_TEXEL_BUFFER),
        robust_storage_texel_buffer_descriptor_size: bytes(Type::STORAGE_TEXEL_BUFFER),
        uniform_buffer_descriptor_size: bytes(Type::UNIFORM_BUFFER),
        robust_uniform_buffer_descriptor_size: bytes(Type::UNIFORM_BUFFER),
        storage_buffer_descriptor_size: bytes(Type::STORAGE_BUFFER),
        robust_storage_buffer_descriptor_size: bytes(Type::STORAGE_BUFFER),
        input_attachment_descriptor_size: bytes(Type::INPUT_ATTACHMENT),
        acceleration_structure_descriptor_size: bytes(Type::ACCELERATION_STRUCTURE_KHR),
        max_sampler_descriptor_buffer_range: MAX_ALLOCATION_BYTES,
        max_resource_descriptor_buffer_range: MAX_ALLOCATION_BYTES,
        sampler_descriptor_buffer_address_space_size: anywhere,
        resource_descriptor_buffer_address_space_size: anywhere,
        descriptor_buffer_address_space_size: anywhere,
        ..Default::default()
    }
}

pub fn binding_offset(layout: &SetLayout, number: u32) -> u64 {
    let binding = layout.bindings.iter().find(|binding| binding.number == number);
    binding.map_or(0, |binding| binding.offset(0))
}

pub fn describe(
    device: &Device,
    info: &Given<vk::DescriptorGetInfoEXT>,
    out: &mut [MaybeUninit<u8>],
) {
    out.fill(MaybeUninit::new(0));
    let mut put = |offset: u32, words: &[u32]| {
        let places = out.iter_mut().skip(offset as usize);
        places.zip(bytemuck::cast_slice(words)).for_each(|(place, &byte)| _ = place.write(byte));
    };
    match info.described() {
        Described::Sampler(Some(sampler)) => put(0, &sampler.words),
        Described::Tree(address) => put(0, &[address as u32, (address >> 32) as u32]),
        Described::Image(Some(image)) => {
            let planes =
                image.view().into_iter().flat_map(|view: &ImageView| view.descriptors(info.ty));
            (0..)
                .zip(planes)
                .for_each(|(plane, words)| put(plane * Conversion::PLANE_STRIDE, &words));
            if info.ty == Type::COMBINED_IMAGE_SAMPLER
                && let Some(sampler) = image.filter()
            {
                put(resource_bytes(info.ty), &sampler.words);
            }
        }
        Described::Memory(Some(memory)) if memory.address != 0 => {
            let (address, bytes) = (memory.address, memory.range);
            if matches!(info.ty, Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER) {
                put(
                    0,
                    &BufferDescriptor::padded(address, bytes as u32).to_words(device.generation()),
                );
            } else if let Some(encoding) = Encoding::of(memory.format, vk::ImageAspectFlags::COLOR)
            {
                put(0, &texel_descriptor(address, bytes, encoding, device.target()));
            }
        }
        _ => {}
    }
}
