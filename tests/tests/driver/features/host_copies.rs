//! Images that the host fills and reads without a queue.

use ash::ext::host_image_copy;
use ash::vk::{self, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::ImageInfo;

use crate::{OTHER_CHIPS, on_newer_chip};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[test]
fn the_host_and_the_chip_agree_on_where_texels_lie() {
    const EXTENT: vk::Extent3D = vk::Extent3D { width: 150, height: 70, depth: 1 };
    let texels = Vec::from_iter(0..2 * EXTENT.width * EXTENT.height);
    for target in OTHER_CHIPS.into_iter().chain([amdgpu::Target::GFX900]) {
        on_newer_chip(target, |gpu| {
            let host = host_image_copy::Device::new(&gpu.instance, &gpu.device);
            let info = ImageInfo::new(
                vk::Format::R32_UINT,
                [EXTENT.width, EXTENT.height],
                Usage::HOST_TRANSFER_EXT,
            );
            let info = ImageInfo { layers: 2, ..info };
            let (tiled, linear) = (
                gpu.image(info)?,
                gpu.image(ImageInfo { tiling: vk::ImageTiling::LINEAR, ..info })?,
            );
            let layers =
                vk::ImageSubresourceLayers::default().aspect_mask(info.aspects()).layer_count(2);

            let up = [vk::MemoryToImageCopyEXT::default()
                .host_pointer(texels.as_ptr().cast())
                .image_subresource(layers)
                .image_extent(EXTENT)];
            let up = vk::CopyMemoryToImageInfoEXT::default()
                .dst_image(*tiled.handle)
                .dst_image_layout(GENERAL)
                .regions(&up);
            let across = [vk::ImageCopy2::default()
                .src_subresource(layers)
                .dst_subresource(layers)
                .extent(EXTENT)];
            let across = vk::CopyImageToImageInfoEXT::default()
                .src_image(*tiled.handle)
                .src_image_layout(GENERAL)
                .dst_image(*linear.handle)
                .dst_image_layout(GENERAL)
                .regions(&across);
            // SAFETY: `texels` holds the whole region.
            unsafe {
                host.copy_memory_to_image(&up)?;
                host.copy_image_to_image(&across)?;
            }
            assert!(tiled.read(1)? == texels && linear.read(1)? == texels);

            // Two texels from each of two rows, into rows of three.
            let mut part = [u32::MAX; 5];
            let down = [vk::ImageToMemoryCopyEXT::default()
                .host_pointer(part.as_mut_ptr().cast())
                .memory_row_length(3)
                .image_subresource(layers.layer_count(1))
                .image_offset(vk::Offset3D { x: 127, y: 1, z: 0 })
                .image_extent(vk::Extent3D { width: 2, height: 2, depth: 1 })];
            let down = vk::CopyImageToMemoryInfoEXT::default()
                .src_image(*tiled.handle)
                .src_image_layout(GENERAL)
                .regions(&down);
            // SAFETY: `part` has room for the region.
            unsafe { host.copy_image_to_memory(&down)? };
            assert_eq!(part, [277, 278, u32::MAX, 427, 428]);
            Ok(())
        });
    }
}
