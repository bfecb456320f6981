//! Descriptors that the application places in its own buffers.

use ash::ext::descriptor_buffer;
use ash::vk::{self, DescriptorType as Type};
use vermilion_tests::vulkan::{Compute, ImageInfo};

use super::{glsl, words_of};
use crate::on_newer;

#[test]
fn a_set_lies_at_an_offset_in_a_buffer() {
    const SET_START: usize = 64;
    on_newer(|gpu| {
        let buffers = descriptor_buffer::Device::new(&gpu.instance, &gpu.device);
        let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
        let output = gpu.buffer(&[0; 2])?;
        let image =
            gpu.image(ImageInfo::new(vk::Format::R32_UINT, [2, 1], vk::ImageUsageFlags::SAMPLED))?;
        image.write(&[5, 6])?;
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        let spirv = glsl(
            "comp",
            "layout(binding = 0) uniform usampler2D image;
            layout(binding = 1) buffer B { uint words[]; };
            void main() { words[0] = textureLod(image, vec2(1.75, 0), 0).x; words[1] = words.length(); }",
        );
        let bindings =
            [(0, Type::COMBINED_IMAGE_SAMPLER), (1, Type::STORAGE_BUFFER)].map(|(number, kind)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(number)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
        let set = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT)
            .bindings(&bindings);
        let sampled = vk::DescriptorImageInfo::default().image_view(*image.view).sampler(*sampler);
        let stored = vk::DescriptorAddressInfoEXT::default().address(output.address).range(8);

        // SAFETY: each structure outlives the call that reads it, and each object the submission.
        unsafe {
            gpu.instance.get_physical_device_properties2(
                gpu.physical,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut sizes),
            );
            let set = gpu.own(gpu.device.create_descriptor_set_layout(&set, None)?);
            let mut bytes =
                vec![0; SET_START + buffers.get_descriptor_set_layout_size(*set) as usize];
            let descriptors = [
                (
                    vk::DescriptorDataEXT { p_combined_image_sampler: &sampled },
                    sizes.combined_image_sampler_descriptor_size,
                ),
                (
                    vk::DescriptorDataEXT { p_storage_buffer: &stored },
                    sizes.robust_storage_buffer_descriptor_size,
                ),
            ];
            for (binding, (data, size)) in bindings.iter().zip(descriptors) {
                let offset =
                    buffers.get_descriptor_set_layout_binding_offset(*set, binding.binding);
                let info =
                    vk::DescriptorGetInfoEXT::default().ty(binding.descriptor_type).data(data);
                buffers.get_descriptor(&info, &mut bytes[SET_START + offset as usize..][..size]);
            }
            let usage = vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT
                | vk::BufferUsageFlags::SAMPLER_DESCRIPTOR_BUFFER_EXT;
            let table = gpu.buffer_for(usage, &words_of(&bytes))?;

            let sets = [*set];
            let layout = gpu.own(gpu.device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets),
                None,
            )?);
            let compute = Compute {
                flags: vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT,
                ..Compute::default()
            };
            let pipeline =
                gpu.compile_compute(&compute, *gpu.shader(&spirv)?, *layout, Default::default())?;
            gpu.submit(|device, commands| {
                let (point, bound) =
                    (vk::PipelineBindPoint::COMPUTE, vk::DescriptorBufferBindingInfoEXT::default());
                device.cmd_bind_pipeline(commands, point, *pipeline);
                buffers.cmd_bind_descriptor_buffers(
                    commands,
                    &[bound.address(table.address).usage(usage)],
                );
                buffers.cmd_set_descriptor_buffer_offsets(
                    commands,
                    point,
                    *layout,
                    0,
                    &[0],
                    &[SET_START as u64],
                );
                device.cmd_dispatch(commands, 1, 1, 1);
            })?;
        }
        assert_eq!(output.words(), [6, 2]);
        Ok(())
    });
}
