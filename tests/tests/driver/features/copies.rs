//! The copy commands of Vulkan 1.3, which take structures.

use ash::vk::{self, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::ImageInfo;

use crate::on_both;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[test]
fn texels_pass_through_every_extensible_copy_command() {
    on_both(|gpu| {
        let info = ImageInfo::new(vk::Format::R8G8B8A8_UNORM, [4, 1], Usage::COLOR_ATTACHMENT);
        let (a, b, c) = (gpu.image(info)?, gpu.image(info)?, gpu.image(info)?);
        let multisampled =
            gpu.image(ImageInfo { samples: vk::SampleCountFlags::TYPE_4, ..info })?;
        let (source, staging) = (gpu.buffer(&[9, 1, 2, 3, 4])?, gpu.buffer(&[0; 5])?);
        let layer =
            vk::ImageSubresourceLayers::default().aspect_mask(info.aspects()).layer_count(1);
        let wide = |width| vk::Extent3D { width, height: 1, depth: 1 };
        let at = |x| vk::Offset3D { x, y: 0, z: 0 };
        let end = |x| vk::Offset3D { x, y: 1, z: 1 };

        let words = [vk::BufferCopy2::default().src_offset(4).size(16)];
        let stage = vk::CopyBufferInfo2::default()
            .src_buffer(*source.handle)
            .dst_buffer(*staging.handle)
            .regions(&words);
        let row = [vk::BufferImageCopy2::default().image_subresource(layer).image_extent(wide(4))];
        let upload = vk::CopyBufferToImageInfo2::default()
            .src_buffer(*staging.handle)
            .dst_image(*a.handle)
            .dst_image_layout(GENERAL)
            .regions(&row);
        let mirror = [vk::ImageBlit2::default()
            .src_subresource(layer)
            .src_offsets([at(4), end(0)])
            .dst_subresource(layer)
            .dst_offsets([at(0), end(4)])];
        let blit = vk::BlitImageInfo2::default()
            .src_image(*a.handle)
            .src_image_layout(GENERAL)
            .dst_image(*b.handle)
            .dst_image_layout(GENERAL)
            .regions(&mirror);
        let shift = [vk::ImageCopy2::default()
            .src_subresource(layer)
            .dst_subresource(layer)
            .dst_offset(at(1))
            .extent(wide(3))];
        let copy = vk::CopyImageInfo2::default()
            .src_image(*b.handle)
            .src_image_layout(GENERAL)
            .dst_image(*c.handle)
            .dst_image_layout(GENERAL)
            .regions(&shift);
        let first = [vk::ImageResolve2::default()
            .src_subresource(layer)
            .dst_subresource(layer)
            .extent(wide(1))];
        let resolve = vk::ResolveImageInfo2::default()
            .src_image(*multisampled.handle)
            .src_image_layout(GENERAL)
            .dst_image(*c.handle)
            .dst_image_layout(GENERAL)
            .regions(&first);
        let later = [row[0].buffer_offset(4)];
        let download = vk::CopyImageToBufferInfo2::default()
            .src_image(*c.handle)
            .src_image_layout(GENERAL)
            .dst_buffer(*staging.handle)
            .regions(&later);
        let red = vk::ClearColorValue { float32: [1.0, 0.0, 0.0, 0.0] };
        // SAFETY: the objects outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_clear_color_image(
                commands,
                *multisampled.handle,
                GENERAL,
                &red,
                &[info.range()],
            );
            device.cmd_copy_buffer2(commands, &stage);
            gpu.barrier(commands);
            device.cmd_copy_buffer_to_image2(commands, &upload);
            gpu.barrier(commands);
            device.cmd_blit_image2(commands, &blit);
            gpu.barrier(commands);
            device.cmd_copy_image2(commands, &copy);
            device.cmd_resolve_image2(commands, &resolve);
            gpu.barrier(commands);
            device.cmd_copy_image_to_buffer2(commands, &download);
        })?;
        assert_eq!(staging.words(), [1, 255, 4, 3, 2]);
        Ok(())
    });
}
