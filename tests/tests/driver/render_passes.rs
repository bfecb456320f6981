//! Subpasses, input attachments, resolves and secondary command buffers.

use anyhow::Result;
use ash::vk::{self, ImageUsageFlags as Usage, SampleCountFlags as Samples};
use vermilion_tests::vulkan::{Draw, Gpu, Image, ImageInfo, Resource};

use crate::{FULL_SCREEN, glsl, on_both};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Draws into attachment 0, which has four samples and is resolved into 1. The second subpass reads
/// that, and writes 2.
fn two_subpasses(gpu: &Gpu) -> Result<vk::RenderPass> {
    let attachment = vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(Samples::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .initial_layout(GENERAL)
        .final_layout(GENERAL);
    let overwritten = attachment.load_op(vk::AttachmentLoadOp::DONT_CARE);
    let attachments = [attachment.samples(Samples::TYPE_4), overwritten, attachment];
    let [drawn, resolved, last] =
        [0, 1, 2].map(|attachment| [vk::AttachmentReference { attachment, layout: GENERAL }]);
    let subpass = vk::SubpassDescription::default();
    let subpasses = [
        subpass.color_attachments(&drawn).resolve_attachments(&resolved),
        subpass.input_attachments(&resolved).color_attachments(&last),
    ];
    let dependencies = [vk::SubpassDependency::default()
        .dst_subpass(1)
        .src_stage_mask(vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(vk::AccessFlags::COLOR_ATTACHMENT_WRITE)
        .dst_stage_mask(vk::PipelineStageFlags::FRAGMENT_SHADER)
        .dst_access_mask(vk::AccessFlags::INPUT_ATTACHMENT_READ)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: `info` outlives the call.
    Ok(unsafe { gpu.device.create_render_pass(&info, None)? })
}

fn target(gpu: &Gpu, samples: Samples) -> Result<Image<'_>> {
    let usage = Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT;
    gpu.image(ImageInfo { samples, ..ImageInfo::new(FORMAT, [8, 8], usage) })
}

#[test]
fn a_secondary_reads_what_the_subpass_before_resolved_inside_the_render_area() {
    on_both(|gpu| {
        let (device, pass) = (&gpu.device, gpu.own(two_subpasses(gpu)?));
        let images = [
            target(gpu, Samples::TYPE_4)?,
            target(gpu, Samples::TYPE_1)?,
            target(gpu, Samples::TYPE_1)?,
        ];
        images[2].write(&[7; 64])?;
        let bindings = gpu.bindings(&[Resource::InputAttachment(&images[1])])?;
        let vertex = &glsl("vert", FULL_SCREEN);
        let pipeline = |subpass, samples, fragment| {
            let fragment =
                &glsl("frag", &format!("layout(location = 0) out vec4 colour; {fragment}"));
            let draw =
                Draw { vertex, fragment, samples, subpass: (*pass, subpass), ..Draw::default() };
            gpu.graphics_pipeline(&draw, *bindings.layout)
        };
        let one_sample = pipeline(
            0,
            Samples::TYPE_4,
            "void main() { colour = vec4(0.8, 0, 0, 0); gl_SampleMask[0] = 2; }",
        )?;
        let swap = pipeline(
            1,
            Samples::TYPE_1,
            "layout(input_attachment_index = 0, binding = 0) uniform subpassInput given;
            void main() { colour = subpassLoad(given).abgr; }",
        )?;

        let views = images.each_ref().map(|image| *image.view);
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(*pass)
            .attachments(&views)
            .width(8)
            .height(8)
            .layers(1);
        let clears =
            [vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.8, 0.0, 0.0] } }; 3];
        let (_pool, secondary) = gpu.command_buffer(vk::CommandBufferLevel::SECONDARY)?;
        let inheritance = vk::CommandBufferInheritanceInfo::default().render_pass(*pass).subpass(1);
        let continues = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
            .inheritance_info(&inheritance);
        // SAFETY: the objects outlive the submission.
        unsafe {
            device.begin_command_buffer(secondary, &continues)?;
            device.cmd_bind_pipeline(secondary, GRAPHICS, *swap);
            bindings.bind(secondary, GRAPHICS, &[]);
            device.cmd_draw(secondary, 3, 1, 0, 0);
            device.end_command_buffer(secondary)?;

            let framebuffer = gpu.own(device.create_framebuffer(&info, None)?);
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(*pass)
                .framebuffer(*framebuffer)
                .render_area(vk::Extent2D { width: 8, height: 4 }.into())
                .clear_values(&clears);
            gpu.submit(|_, commands| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_bind_pipeline(commands, GRAPHICS, *one_sample);
                device.cmd_draw(commands, 3, 1, 0, 0);
                device.cmd_next_subpass(commands, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS);
                device.cmd_execute_commands(commands, &[secondary]);
                device.cmd_end_render_pass(commands);
            })?;
        }
        assert_eq!(
            images[2].read(1)?,
            [[u32::from_le_bytes([0, 0, 153, 51]); 32], [7; 32]].concat()
        );
        Ok(())
    });
}
