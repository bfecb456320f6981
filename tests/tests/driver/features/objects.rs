//! Framebuffers without images, and queries that the host resets.

use ash::vk;
use vermilion_tests::vulkan::{Draw, ImageInfo};

use super::{covering, fragment};
use crate::on_both;

#[test]
fn an_imageless_framebuffer_is_drawn_to_in_a_query_that_the_host_resets() {
    on_both(|gpu| {
        let (vertex, fragment) = (&covering("", ""), &fragment("", "colour = uvec4(7);"));
        let draw = Draw { vertex, fragment, ..Draw::default() };
        let info = ImageInfo::new(draw.format, draw.size, vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let (device, layout, formats) = (&gpu.device, vk::ImageLayout::GENERAL, [draw.format]);
        let attachments = [vk::AttachmentDescription::default()
            .format(draw.format)
            .samples(draw.samples)
            .initial_layout(layout)
            .final_layout(layout)];
        let colours = [vk::AttachmentReference { attachment: 0, layout }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
        let pass =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let images = [vk::FramebufferAttachmentImageInfo::default()
            .usage(info.create_info().usage)
            .width(8)
            .height(8)
            .layer_count(1)
            .view_formats(&formats)];
        let mut images =
            vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&images);
        let framebuffer = vk::FramebufferCreateInfo::default()
            .flags(vk::FramebufferCreateFlags::IMAGELESS)
            .attachment_count(1)
            .width(8)
            .height(8)
            .layers(1)
            .push_next(&mut images);
        let queries =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(1);
        // SAFETY: each structure outlives the call that reads it, and each object the submission.
        unsafe {
            let pass = gpu.own(device.create_render_pass(&pass, None)?);
            let framebuffer =
                gpu.own(device.create_framebuffer(&framebuffer.render_pass(*pass), None)?);
            let queries = gpu.own(device.create_query_pool(&queries, None)?);
            let bindings = gpu.bindings(&[])?;
            let pipeline =
                gpu.graphics_pipeline(&Draw { subpass: (*pass, 0), ..draw }, *bindings.layout)?;
            for image in [gpu.image(info)?, gpu.image(info)?] {
                let views = [*image.view];
                let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
                let begin = vk::RenderPassBeginInfo::default()
                    .render_pass(*pass)
                    .framebuffer(*framebuffer)
                    .render_area(draw.area())
                    .push_next(&mut views);
                device.reset_query_pool(*queries, 0, 1);
                gpu.submit(|device, commands| {
                    device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                    device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
                    device.cmd_begin_query(commands, *queries, 0, vk::QueryControlFlags::PRECISE);
                    device.cmd_draw(commands, 3, 1, 0, 0);
                    device.cmd_end_query(commands, *queries, 0);
                    device.cmd_end_render_pass(commands);
                })?;
                let mut passed = [0u32];
                device.get_query_pool_results(
                    *queries,
                    0,
                    &mut passed,
                    vk::QueryResultFlags::WAIT,
                )?;
                assert_eq!((passed, image.read(4)?), ([64], vec![7; 4 * 64]));
            }
        }
        Ok(())
    });
}
