//! Subpasses, input attachments, resolves and secondary command buffers.

use anyhow::Result;
use ash::vk::{self, ImageUsageFlags as Usage, SampleCountFlags as Samples};
use vermilion_tests::vulkan::{Draw, Gpu, Image, ImageInfo, Owned, Resource};

use crate::{FULL_SCREEN, glsl, on_both, on_ours};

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

fn framebuffer<'g>(
    gpu: &'g Gpu,
    pass: vk::RenderPass,
    images: &[Image],
) -> Result<Owned<'g, vk::Framebuffer>> {
    let views = Vec::from_iter(images.iter().map(|image| *image.view));
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
    // SAFETY: `info` outlives the call.
    Ok(gpu.own(unsafe { gpu.device.create_framebuffer(&info.width(8).height(8).layers(1), None)? }))
}

fn upper_half<'a>(
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
) -> vk::RenderPassBeginInfo<'a> {
    let area = vk::Extent2D { width: 8, height: 4 }.into();
    vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(area)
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

            let framebuffer = framebuffer(gpu, *pass, &images)?;
            let begin = upper_half(*pass, *framebuffer).clear_values(&clears);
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

#[test]
fn a_resolve_target_is_cleared_in_the_aspect_that_is_not_resolved() {
    on_ours(|gpu| {
        let (format, usage) = (vk::Format::D32_SFLOAT_S8_UINT, Usage::DEPTH_STENCIL_ATTACHMENT);
        let image =
            |samples| gpu.image(ImageInfo { samples, ..ImageInfo::new(format, [8, 8], usage) });
        let images = [image(Samples::TYPE_4)?, image(Samples::TYPE_1)?];
        images[1].write(&[0; 64])?;
        let attachments = images.each_ref().map(|image| {
            vk::AttachmentDescription2::default()
                .format(format)
                .samples(image.info.samples)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .initial_layout(GENERAL)
                .final_layout(GENERAL)
        });
        let drawn = vk::AttachmentReference2::default().layout(GENERAL);
        let resolved = drawn.attachment(1);
        let mut resolve = vk::SubpassDescriptionDepthStencilResolve::default()
            .stencil_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO)
            .depth_stencil_resolve_attachment(&resolved);
        let subpass = vk::SubpassDescription2::default().depth_stencil_attachment(&drawn);
        let subpasses = [subpass.push_next(&mut resolve)];
        let info =
            vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
        let clears = [0.25, 0.75].map(|depth| vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 },
        });
        // SAFETY: the objects outlive the submission.
        unsafe {
            let pass = gpu.own(gpu.device.create_render_pass2(&info, None)?);
            let framebuffer = framebuffer(gpu, *pass, &images)?;
            let begin = upper_half(*pass, *framebuffer).clear_values(&clears);
            gpu.submit(|device, commands| {
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_end_render_pass(commands);
            })?;
        }
        assert_eq!(images[1].read(1)?, [[0.75f32.to_bits(); 32], [0; 32]].concat());
        Ok(())
    });
}
