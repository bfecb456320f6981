//! Conditional rendering.

use ash::ext::conditional_rendering;
use ash::vk::{self, ConditionalRenderingFlagsEXT as Flags};
use vermilion_tests::vulkan::{Buffer, Draw, Gpu, ImageInfo, Resource};

use super::{covering, each_pixel, fragment, on_drawing_chips};

/// Records `work` under the word at `offset`.
fn conditionally(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    (words, offset, flags): (&Buffer, u64, Flags),
    work: impl FnOnce(),
) {
    let extension = conditional_rendering::Device::new(&gpu.instance, &gpu.device);
    let info = vk::ConditionalRenderingBeginInfoEXT::default()
        .buffer(*words.handle)
        .offset(offset)
        .flags(flags);
    // SAFETY: the command buffer is being recorded, and the buffer outlives the submission.
    unsafe {
        (extension.fp().cmd_begin_conditional_rendering_ext)(commands, &info);
        work();
        (extension.fp().cmd_end_conditional_rendering_ext)(commands);
    }
}

#[test]
fn one_word_decides_on_draws_and_clears_of_attachments() {
    on_drawing_chips(|gpu| {
        // The zero has neighbours that a test of 64 bits would see.
        let words = gpu.buffer(&[0, 1 << 31])?;
        let (vertex, fragment) = (&covering("", ""), &fragment("", "colour = uvec4(1);"));
        let draw = Draw { vertex, fragment, ..Draw::default() };
        let value = vk::ClearValue { color: vk::ClearColorValue { uint32: [2; 4] } };
        let clear = vk::ClearAttachment::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .clear_value(value);
        let top = vk::ClearRect::default()
            .rect(vk::Extent2D { width: 8, height: 4 }.into())
            .layer_count(1);
        for (offset, flags, runs) in [
            (0, Flags::empty(), 0),
            (4, Flags::empty(), 1),
            (0, Flags::INVERTED, 1),
            (4, Flags::INVERTED, 0),
        ] {
            let frame = gpu.draw_with(&draw, |device, commands| {
                // SAFETY: a pipeline and its resources are bound.
                conditionally(gpu, commands, (&words, offset, flags), || unsafe {
                    device.cmd_draw(commands, 3, 1, 0, 0);
                    device.cmd_clear_attachments(commands, &[clear], &[top]);
                });
            })?;
            assert_eq!(
                frame.colours,
                each_pixel(|_, y| [runs * (2 - y / 4); 4]),
                "{offset} {flags:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_secondary_inherits_the_condition_for_its_dispatches_but_not_its_transfers() {
    on_drawing_chips(|gpu| {
        let (words, runs) = (gpu.buffer(&[0, 1])?, gpu.buffer(&[0])?);
        let spirv = crate::glsl(
            "comp",
            "layout(binding = 0) buffer Out { uint runs; }; void main() { atomicAdd(runs, 1); }",
        );
        let (shader, bindings) = (gpu.shader(&spirv)?, gpu.bindings(&[Resource::Storage(&runs)])?);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(*shader)
            .name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(*bindings.layout);
        let image =
            gpu.image(ImageInfo::new(vk::Format::R32_UINT, [1, 1], vk::ImageUsageFlags::SAMPLED))?;
        let (_pool, secondary) = gpu.command_buffer(vk::CommandBufferLevel::SECONDARY)?;
        let mut condition = vk::CommandBufferInheritanceConditionalRenderingInfoEXT::default()
            .conditional_rendering_enable(true);
        let inheritance = vk::CommandBufferInheritanceInfo::default().push_next(&mut condition);
        let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
        let (device, point) = (&gpu.device, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: each object outlives the submissions, and each structure the call that reads it.
        unsafe {
            let made = device.create_compute_pipelines(Default::default(), &[info], None);
            let pipeline = gpu.own(made.map_err(|(_, error)| error)?[0]);
            device.begin_command_buffer(secondary, &begin)?;
            let (layout, seven) =
                (vk::ImageLayout::GENERAL, vk::ClearColorValue { uint32: [7; 4] });
            device.cmd_clear_color_image(
                secondary,
                *image.handle,
                layout,
                &seven,
                &[image.info.range()],
            );
            device.cmd_bind_pipeline(secondary, point, *pipeline);
            bindings.bind(secondary, point, &[]);
            device.cmd_dispatch(secondary, 1, 1, 1);
            device.end_command_buffer(secondary)?;
            for (offset, total) in [(Some(0), 0), (None, 1), (Some(4), 2)] {
                gpu.submit(|device, commands| {
                    let execute = || device.cmd_execute_commands(commands, &[secondary]);
                    match offset {
                        Some(at) => {
                            conditionally(gpu, commands, (&words, at, Flags::empty()), execute)
                        }
                        None => execute(),
                    }
                })?;
                assert_eq!((runs.words(), image.read(1)?), (vec![total], vec![7]), "{offset:?}");
            }
        }
        Ok(())
    });
}
