//! A descriptor set made from a list of resources.

use anyhow::Result;
use ash::vk;

use super::{Buffer, Gpu, Image, Owned};

/// Every pipeline here has the push constants that Vulkan guarantees.
const PUSH_CONSTANT_BYTES: u32 = 128;

/// Each may take a descriptor from the pool.
const MAX_PLANES: u32 = 3;

/// What is bound in set 0. Its place in the list is its binding number.
#[derive(Clone, Copy)]
pub enum Resource<'a> {
    Storage(&'a Buffer<'a>),
    Uniform(&'a Buffer<'a>),
    Sampled(&'a Image<'a>, vk::Sampler),
    /// With an immutable sampler, as a Y′CbCr conversion needs.
    Converted(&'a Image<'a>, vk::Sampler),
    StorageImage(&'a Image<'a>),
    InputAttachment(&'a Image<'a>),
    UniformTexels(vk::BufferView),
    StorageTexels(vk::BufferView),
    /// A null descriptor, of a type that has no sampler.
    Null(vk::DescriptorType),
    /// An array of descriptors of one kind.
    Array(&'a [Resource<'a>]),
}

impl Resource<'_> {
    fn kind(self) -> vk::DescriptorType {
        match self {
            Self::Storage(_) => vk::DescriptorType::STORAGE_BUFFER,
            Self::Uniform(_) => vk::DescriptorType::UNIFORM_BUFFER,
            Self::Sampled(..) | Self::Converted(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Self::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
            Self::InputAttachment(_) => vk::DescriptorType::INPUT_ATTACHMENT,
            Self::UniformTexels(_) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            Self::StorageTexels(_) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            Self::Null(kind) => kind,
            Self::Array(elements) => elements[0].kind(),
        }
    }

    fn count(self) -> u32 {
        if let Self::Array(elements) = self { elements.len() as u32 } else { 1 }
    }

    fn stages(self) -> vk::ShaderStageFlags {
        match self {
            Self::InputAttachment(_) => vk::ShaderStageFlags::FRAGMENT,
            _ => vk::ShaderStageFlags::ALL,
        }
    }

    fn write(self, device: &ash::Device, set: vk::DescriptorSet, binding: u32, element: u32) {
        let mut buffer = [vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)];
        let mut image = [vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL)];
        let mut texels = [vk::BufferView::null()];
        match self {
            Self::UniformTexels(view) | Self::StorageTexels(view) => texels[0] = view,
            Self::Storage(b) | Self::Uniform(b) => buffer[0].buffer = *b.handle,
            Self::Sampled(i, sampler) => image[0] = image[0].image_view(*i.view).sampler(sampler),
            Self::Converted(i, _) | Self::StorageImage(i) | Self::InputAttachment(i) => {
                image[0].image_view = *i.view
            }
            Self::Null(_) => {}
            Self::Array(all) => {
                return (0..).zip(all).for_each(|(at, r)| r.write(device, set, binding, at));
            }
        }
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .dst_array_element(element)
            .descriptor_type(self.kind())
            .texel_buffer_view(&texels)
            .buffer_info(&buffer)
            .image_info(&image);
        // SAFETY: the set has this binding, and the array that its type reads is filled.
        unsafe { device.update_descriptor_sets(&[write], &[]) };
    }
}

/// One filled descriptor set, and the pipeline layout that takes it.
pub struct Bindings<'g> {
    pub layout: Owned<'g, vk::PipelineLayout>,
    pub set: vk::DescriptorSet,
    gpu: &'g Gpu,
    _pool: Owned<'g, vk::DescriptorPool>,
    pub set_layout: Owned<'g, vk::DescriptorSetLayout>,
}

impl Gpu {
    pub fn bindings(&self, resources: &[Resource]) -> Result<Bindings<'_>> {
        let describe = |(binding, resource): (u32, &Resource)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(resource.kind())
                .descriptor_count(resource.count())
                .stage_flags(resource.stages())
        };
        let mut bindings: Vec<_> = (0..).zip(resources).map(describe).collect();
        for (binding, resource) in bindings.iter_mut().zip(resources) {
            if let Resource::Converted(_, sampler) = resource {
                binding.p_immutable_samplers = sampler;
            }
        }
        // A pool may not be empty.
        let kinds = resources
            .iter()
            .map(|r| {
                (r.kind(), if let Resource::Converted(..) = r { MAX_PLANES } else { r.count() })
            })
            .chain([(vk::DescriptorType::SAMPLER, 1)]);
        let sizes: Vec<_> = kinds
            .map(|(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count })
            .collect();
        let push = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(PUSH_CONSTANT_BYTES)];
        let device = &self.device;
        // SAFETY: each structure outlives the call that reads it.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = self.own(device.create_descriptor_set_layout(&info, None)?);
            let set_layouts = [*set_layout];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&set_layouts)
                .push_constant_ranges(&push);
            let layout = self.own(device.create_pipeline_layout(&info, None)?);
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.own(device.create_descriptor_pool(&info, None)?);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&set_layouts);
            let set = device.allocate_descriptor_sets(&info)?[0];
            (0..).zip(resources).for_each(|(binding, r)| r.write(device, set, binding, 0));
            Ok(Bindings { layout, set, gpu: self, _pool: pool, set_layout })
        }
    }
}

impl Bindings<'_> {
    /// Binds the set, and sets the first push constants.
    pub fn bind(&self, commands: vk::CommandBuffer, point: vk::PipelineBindPoint, push: &[u32]) {
        let (device, layout) = (&self.gpu.device, *self.layout);
        // SAFETY: the command buffer is being recorded, and the set was made for the layout.
        unsafe {
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[self.set], &[]);
            if !push.is_empty() {
                let bytes = bytemuck::cast_slice(push);
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::ALL, 0, bytes);
            }
        }
    }
}
