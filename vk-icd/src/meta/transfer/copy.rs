//! Copies between images, and between images and buffers. They move elements as integers.

use std::ops::Range;

use ash::vk;

use super::shader::Access;
use super::{Corner, Descriptor, Side, older_regions};
use crate::buffer::Buffer;
use crate::command::Recorder;
use crate::ffi::Given;
use crate::image::{Image, Subimage};

impl Corner<'_> {
    fn raw(&self, slices: Range<u32>) -> Side {
        self.side(self.plane.encoding.raw(), slices)
    }
}

/// The runs of slices that one descriptor of each image reaches, and each run's extent.
fn runs(
    corners: &[Corner],
    [width, height, slices]: [u32; 3],
) -> impl Iterator<Item = (Range<u32>, [u32; 3])> + use<> {
    let whole = corners.iter().all(|corner| corner.plane.surface.halves_exactly(corner.level));
    let run = if whole { slices.max(1) } else { 1 };
    (0..slices).step_by(run as usize).map(move |first| (first..first + run, [width, height, run]))
}

/// For each part of a region: the buffer, the image, and the extent.
fn buffer_and_image(
    buffer: &Buffer,
    image: &Image,
    region: &vk::BufferImageCopy,
) -> Vec<(Side, Side, [u32; 3])> {
    let mut parts = Vec::new();
    for corner in Corner::each(image, region.image_subresource, region.image_offset) {
        let extent = corner.extent(region.image_extent, region.image_subresource.layer_count);
        let encoding = corner.plane.encoding;
        let [row, rows] =
            [(region.buffer_row_length, extent[0]), (region.buffer_image_height, extent[1])]
                .map(|(texels, tight)| texels.div_ceil(encoding.data.block_edge()).max(tight));
        // It can only overflow if there is no second slice.
        let slice = row.wrapping_mul(rows);
        for (slices, extent) in runs(&[corner], extent) {
            let offset = region.buffer_offset
                + u64::from(slices.start * slice) * u64::from(encoding.data.bytes());
            let descriptor = Descriptor::Texels {
                address: buffer.address(offset),
                bytes: buffer.range(offset, vk::WHOLE_SIZE),
                encoding: encoding.raw(),
            };
            let side = Side { access: Access::Buffer, descriptor, arguments: [1, row, slice] };
            parts.push((side, corner.raw(slices), extent));
        }
    }
    parts
}

impl Recorder {
    pub fn copy_buffer_to_image(
        &mut self,
        buffer: &Buffer,
        image: &Image,
        regions: &[vk::BufferImageCopy],
    ) {
        for (buffer, image, extent) in
            regions.iter().flat_map(|region| buffer_and_image(buffer, image, region))
        {
            self.copy_texels(&buffer, &image, extent);
        }
    }

    pub fn copy_image_to_buffer(
        &mut self,
        image: &Image,
        buffer: &Buffer,
        regions: &[vk::BufferImageCopy],
    ) {
        for (buffer, image, extent) in
            regions.iter().flat_map(|region| buffer_and_image(buffer, image, region))
        {
            self.copy_texels(&image, &buffer, extent);
        }
    }

    pub fn copy_image(&mut self, source: &Image, target: &Image, regions: &[vk::ImageCopy]) {
        for region in regions {
            let sources = Corner::each(source, region.src_subresource, region.src_offset);
            for (from, to) in
                sources.zip(Corner::each(target, region.dst_subresource, region.dst_offset))
            {
                let extent = from.extent(region.extent, region.src_subresource.layer_count);
                for (slices, extent) in runs(&[from, to], extent) {
                    self.copy_texels(&from.raw(slices.clone()), &to.raw(slices), extent);
                }
            }
        }
    }

    /// Fills the first slice of `target` from that of `source`.
    pub fn copy_subimage(&mut self, source: &Subimage, target: &Subimage) {
        let [from, to] = [source, target].map(|part| Side::image(part, [0, 0]));
        self.copy_texels(&from, &to, [target.size[0], target.size[1], 1]);
    }

    pub fn copy_buffer_to_image2(&mut self, info: &Given<vk::CopyBufferToImageInfo2>) {
        self.copy_buffer_to_image(
            info.source(),
            info.target(),
            &older_buffer_regions(info.regions()),
        );
    }

    pub fn copy_image_to_buffer2(&mut self, info: &Given<vk::CopyImageToBufferInfo2>) {
        self.copy_image_to_buffer(
            info.source(),
            info.target(),
            &older_buffer_regions(info.regions()),
        );
    }

    pub fn copy_image2(&mut self, info: &Given<vk::CopyImageInfo2>) {
        let regions = older_regions!(info.regions() => ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent });
        self.copy_image(info.source(), info.target(), &regions);
    }
}

fn older_buffer_regions(regions: &[vk::BufferImageCopy2]) -> Vec<vk::BufferImageCopy> {
    older_regions!(regions => BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    })
}
