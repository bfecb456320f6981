//! The maintenance extensions that Vulkan 1.4 absorbed.

use ash::khr;
use ash::vk::{self, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::{Draw, ImageInfo, Resource};

use super::{computed, covering, fragment, glsl};
use crate::on_newer;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[test]
fn indices_past_the_bound_size_are_zeros() {
    on_newer(|gpu| {
        let maintenance = khr::maintenance5::Device::new(&gpu.instance, &gpu.device);
        let (vertex, fragment) = (&covering("", ""), &fragment("", "colour = uvec4(1);"));
        let indices = gpu.buffer(&[0, 1, 2])?;
        for (size, samples) in [(12, 64), (8, 0)] {
            // SAFETY: the buffer outlives the submission, and access is robust.
            let frame = gpu.draw_with(
                &Draw { vertex, fragment, ..Draw::default() },
                |device, commands| unsafe {
                    maintenance.cmd_bind_index_buffer2(
                        commands,
                        *indices.handle,
                        0,
                        size,
                        vk::IndexType::UINT32,
                    );
                    device.cmd_draw_indexed(commands, 3, 1, 0, 0, 0);
                },
            )?;
            assert_eq!(frame.samples_passed, samples);
        }
        Ok(())
    });
}

#[test]
fn the_remaining_layers_of_an_alpha_image_are_copied_and_sampled() {
    on_newer(|gpu| {
        let info = ImageInfo::new(vk::Format::A8_UNORM_KHR, [4, 1], Usage::SAMPLED);
        let image = gpu.image(ImageInfo { layers: 3, ..info })?;
        let texels = gpu.buffer(&[0x0403_0201, 0x0807_0605])?;
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(info.aspects())
            .base_array_layer(1)
            .layer_count(vk::REMAINING_ARRAY_LAYERS);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layers)
            .image_extent(vk::Extent3D { width: 4, height: 1, depth: 1 });
        // SAFETY: both objects outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_copy_buffer_to_image(
                commands,
                *texels.handle,
                *image.handle,
                GENERAL,
                &[region],
            );
        })?;
        let shader = glsl(
            "comp",
            "layout(binding = 0) buffer B { uint words[]; };
            layout(binding = 1) uniform sampler2DArray image;
            void main() {
                for (int i = 0; i < 2; i++) words[i] = packUnorm4x8(texelFetch(image, ivec3(2, 0, i + 1), 0));
            }",
        );
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        assert_eq!(
            computed(gpu, &shader, 2, &[Resource::Sampled(&image, *sampler)])?,
            [3 << 24, 7 << 24]
        );
        Ok(())
    });
}

#[test]
fn a_stage_may_bring_its_code_and_the_wider_flags_replace_the_others() {
    on_newer(|gpu| {
        let (spirv, bindings) = (glsl("comp", "void main() {}"), gpu.bindings(&[])?);
        let create = |flags| {
            let mut code = vk::ShaderModuleCreateInfo::default().code(&spirv);
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .name(c"main")
                .push_next(&mut code);
            let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(flags);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(*bindings.layout)
                .push_next(&mut flags);
            // SAFETY: all that `info` points to outlives the call.
            let made =
                unsafe { gpu.device.create_compute_pipelines(Default::default(), &[info], None) };
            made.map(|made| drop(gpu.own(made[0]))).map_err(|(_, error)| error)
        };
        assert_eq!(create(vk::PipelineCreateFlags2KHR::empty()), Ok(()));
        let cached_only = vk::PipelineCreateFlags2KHR::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
        assert_eq!(create(cached_only), Err(vk::Result::PIPELINE_COMPILE_REQUIRED));
        Ok(())
    });
}

#[test]
fn a_target_takes_the_output_that_it_is_mapped_to_and_constants_come_in_a_structure() {
    on_newer(|gpu| {
        let maintenance = khr::maintenance6::Device::new(&gpu.instance, &gpu.device);
        let local_read = khr::dynamic_rendering_local_read::Device::new(&gpu.instance, &gpu.device);
        let declarations = "layout(location = 2) out uvec4 other; layout(push_constant) uniform P { uint value; };";
        let fragment = &fragment(declarations, "colour = uvec4(1); other = uvec4(value);");
        let draw = Draw { vertex: &covering("", ""), fragment, location: 2, ..Draw::default() };
        let (bindings, value) = (gpu.bindings(&[])?, 9u32.to_ne_bytes());
        let constants = vk::PushConstantsInfoKHR::default()
            .layout(*bindings.layout)
            .stage_flags(vk::ShaderStageFlags::ALL)
            .values(&value);
        let locations =
            vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(&[2]);
        // SAFETY: each structure outlives the call that reads it.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            (local_read.fp().cmd_set_rendering_attachment_locations_khr)(commands, &locations);
            (maintenance.fp().cmd_push_constants2_khr)(commands, &constants);
            device.cmd_draw(commands, 3, 1, 0, 0);
        })?;
        assert_eq!(frame.colours, [[9; 4]; 64]);
        Ok(())
    });
}
