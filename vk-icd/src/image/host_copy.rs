//! Copies that the host makes, through the same equations that place texels for the chip.

use std::ops::Range;
use std::sync::Arc;

use amdgpu::surface::SwizzleMode;
use ash::vk;

use super::{Corner, Image};
use crate::Result;
use crate::ffi::Given;
use crate::gpu::Memory;

/// A box in an image, whose rows the host reads and writes.
struct Rows<'a> {
    corner: Corner<'a>,
    memory: Arc<dyn Memory>,
    /// Of the plane, in the memory.
    start: u64,
}

impl<'a> Rows<'a> {
    fn new(corner: Corner<'a>) -> Result<Self> {
        let memory = corner.plane.memory().filter(|memory| memory.host_view().is_some());
        let memory = memory.ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
        Ok(Self { corner, start: corner.plane.address() - memory.address(), memory })
    }

    /// For each stretch of a row that lies together: its offset in memory, and its place in the row.
    fn stretches(
        &self,
        [y, z, sample]: [u32; 3],
        bytes: usize,
    ) -> impl Iterator<Item = (u64, Range<usize>)> {
        let Corner { plane, level, at: [left, top, front], .. } = self.corner;
        let element = plane.surface.shape.element_bytes as usize;
        let stretch = if plane.surface.mode == SwizzleMode::Linear { bytes } else { element };
        (0..bytes).step_by(stretch).map(move |first| {
            let place = [left + (first / element) as u32, top + y, front + z];
            (self.start + plane.surface.offset(level, place, sample), first..first + stretch)
        })
    }

    fn read(&self, row: [u32; 3], bytes: &mut [u8]) {
        self.stretches(row, bytes.len())
            .for_each(|(offset, part)| self.memory.read(offset, &mut bytes[part]));
    }

    fn write(&self, row: [u32; 3], bytes: &[u8]) {
        self.stretches(row, bytes.len())
            .for_each(|(offset, part)| self.memory.write(offset, &bytes[part]));
    }
}

/// How a box lies in the application's memory.
struct Packing {
    /// In elements.
    extent: [u32; 3],
    row_bytes: usize,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Packing {
    /// `lengths` are the texels in a row and the rows in a slice, or zeros.
    fn new(
        corner: &Corner,
        extent: [u32; 3],
        lengths: [u32; 2],
        flags: vk::HostImageCopyFlagsEXT,
    ) -> Self {
        let (surface, level) = (&corner.plane.surface, corner.level as usize);
        let element = surface.shape.element_bytes as usize;
        let [row, rows] = [0, 1].map(|axis| {
            lengths[axis].div_ceil(surface.shape.block_edge).max(extent[axis]) as usize
        });
        let row_pitch = match flags.contains(vk::HostImageCopyFlagsEXT::MEMCPY) {
            // Levels share tiles, so only a linear one has a form of its own to keep.
            true if surface.mode == SwizzleMode::Linear => {
                surface.levels[level].row_bytes() as usize
            }
            _ => row * element,
        };
        Self {
            extent,
            row_bytes: extent[0] as usize * element,
            row_pitch,
            slice_pitch: rows * row_pitch,
        }
    }

    /// Each row, with its bytes in the application's memory.
    fn rows(&self) -> impl DoubleEndedIterator<Item = ([u32; 3], Range<usize>)> {
        let [_, rows, slices] = self.extent;
        (0..slices).flat_map(move |z| {
            (0..rows).map(move |y| {
                let start = z as usize * self.slice_pitch + y as usize * self.row_pitch;
                ([y, z, 0], start..start + self.row_bytes)
            })
        })
    }

    fn bytes(&self) -> usize {
        self.rows().next_back().map_or(0, |(_, last)| last.end)
    }
}

/// The rows and the packing of each aspect of a region, whichever way it is copied.
macro_rules! parts {
    ($info:ident, $region:ident) => {
        Corner::each($info.subject(), $region.image_subresource, $region.image_offset).map(
            |corner| {
                let extent =
                    corner.extent($region.image_extent, $region.image_subresource.layer_count);
                let lengths = [$region.memory_row_length, $region.memory_image_height];
                (Rows::new(corner), Packing::new(&corner, extent, lengths, $info.flags))
            },
        )
    };
}

pub fn upload(info: &Given<vk::CopyMemoryToImageInfoEXT>) -> Result {
    for region in info.regions() {
        for (target, packing) in parts!(info, region) {
            let (target, source) = (target?, region.bytes(packing.bytes()));
            packing.rows().for_each(|(row, place)| target.write(row, &source[place]));
        }
    }
    Ok(())
}

pub fn download(info: &Given<vk::CopyImageToMemoryInfoEXT>) -> Result {
    for region in info.regions() {
        for (source, packing) in parts!(info, region) {
            let (source, mut bytes) = (source?, vec![0; packing.row_bytes]);
            for (row, place) in packing.rows() {
                source.read(row, &mut bytes);
                region.store(place.start, &bytes);
            }
        }
    }
    Ok(())
}

pub fn between_images(info: &Given<vk::CopyImageToImageInfoEXT>) -> Result {
    for region in info.regions() {
        let sources = Corner::each(info.source(), region.src_subresource, region.src_offset);
        for (from, to) in
            sources.zip(Corner::each(info.target(), region.dst_subresource, region.dst_offset))
        {
            let (source, target, shape) =
                (Rows::new(from)?, Rows::new(to)?, from.plane.surface.shape);
            let [width, rows, slices] =
                from.extent(region.extent, region.src_subresource.layer_count);
            let mut bytes = vec![0; (width * shape.element_bytes) as usize];
            for (y, z) in (0..slices).flat_map(|z| (0..rows).map(move |y| (y, z))) {
                for sample in 0..shape.samples {
                    source.read([y, z, sample], &mut bytes);
                    target.write([y, z, sample], &bytes);
                }
            }
        }
    }
    Ok(())
}

impl Image {
    /// What a copy of one layer with the flag `MEMCPY` takes.
    pub(super) fn host_copy_bytes(&self, subresource: &vk::ImageSubresource) -> u64 {
        let (plane, level) = (self.plane(subresource.aspect_mask), subresource.mip_level);
        let [width, height, slices] = plane.surface.shape.elements(level);
        let extent = [width, height, if self.shape().is_volume { slices } else { 1 }];
        let corner = Corner { image: self, plane, level, at: [0; 3] };
        let packing = Packing::new(&corner, extent, [0; 2], vk::HostImageCopyFlagsEXT::MEMCPY);
        packing.slice_pitch as u64 * u64::from(extent[2])
    }
}
