//! Resolves of multisampled images: the first of the samples, their mean, or the least or the greatest.

use std::ops::Range;

use ash::vk::{self, ResolveModeFlags as Mode};

use super::shader::Source;
use super::{Corner, Input, Side, older_regions};
use crate::command::Recorder;
use crate::ffi::Given;
use crate::format::Encoding;
use crate::image::{Image, ImageView, Subimage};
use crate::meta::builder::Scalar;

/// The first level and slice of a subimage, from an x and a y on.
type Start = (Subimage, [u32; 2]);

impl Recorder {
    pub fn resolve_image(&mut self, source: &Image, target: &Image, regions: &[vk::ImageResolve]) {
        for region in regions {
            let sources = Corner::each(source, region.src_subresource, region.src_offset);
            for (from, to) in
                sources.zip(Corner::each(target, region.dst_subresource, region.dst_offset))
            {
                let extent = from.extent(region.extent, region.src_subresource.layer_count);
                let start = |corner: Corner| {
                    (corner.part(corner.plane.encoding, 0..extent[2]), [corner.at[0], corner.at[1]])
                };
                self.resolve(
                    start(from),
                    start(to),
                    if from.plane.encoding.number.is_integer() {
                        Mode::SAMPLE_ZERO
                    } else {
                        Mode::AVERAGE
                    },
                    extent,
                );
            }
        }
    }

    pub fn resolve_image2(&mut self, info: &Given<vk::ResolveImageInfo2>) {
        let regions = older_regions!(info.regions() => ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent });
        self.resolve_image(info.source(), info.target(), &regions);
    }

    pub fn resolve_view(
        &mut self,
        source: &ImageView,
        target: &ImageView,
        aspect: vk::ImageAspectFlags,
        mode: Mode,
        area: vk::Rect2D,
        layers: Range<u32>,
    ) {
        let start = |view: &ImageView| {
            let mut part = view.part(aspect)?.clone();
            part.slices.start += layers.start;
            Some((part, [area.offset.x as u32, area.offset.y as u32]))
        };
        if let (Some(source), Some(target)) = (start(source), start(target)) {
            let extent = [area.extent.width, area.extent.height, layers.len() as u32];
            self.resolve(source, target, mode, extent);
        }
    }

    fn resolve(&mut self, source: Start, target: Start, mode: Mode, extent: [u32; 3]) {
        let side = |(part, corner): Start, encoding: fn(Encoding) -> Encoding| {
            Side::image(&Subimage { encoding: encoding(part.encoding), ..part }, corner)
        };
        if mode == Mode::SAMPLE_ZERO {
            return self.copy_texels(
                &side(source, Encoding::raw),
                &side(target, Encoding::raw),
                extent,
            );
        }
        let (samples, is_srgb) = (source.0.surface.shape.samples, target.0.encoding.is_srgb());
        let scalar =
            if source.0.encoding.number.is_integer() { Scalar::Uint } else { Scalar::Float };
        let source = side(source, |encoding| encoding);
        let input = Input {
            source: match mode {
                Mode::AVERAGE => Source::Mean(samples),
                _ => Source::Extreme { samples, scalar, is_least: mode == Mode::MIN },
            },
            descriptors: &[&source.descriptor.words(&self.device)],
            arguments: &source.arguments,
        };
        self.transfer(&input, &side(target, Encoding::without_curve), is_srgb, extent);
    }
}
