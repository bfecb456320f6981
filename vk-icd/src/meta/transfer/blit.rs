//! Blits, which sample the source at the centre of each texel of the target.

use amdgpu::descriptor::{AddressMode, Filter, SamplerDescriptor};
use ash::vk;

use super::shader::{Access, Source};
use super::{Corner, Input, Side, older_regions};
use crate::command::Recorder;
use crate::ffi::Given;
use crate::image::Image;

/// One axis of a blit, in the order in which the target's coordinates rise.
#[derive(Clone, Copy)]
struct Stretch {
    start: i32,
    length: u32,
    /// The source's coordinate for the first texel, and its step; in texels.
    source: [f64; 2],
}

impl Stretch {
    fn new(source: [i32; 2], target: [i32; 2]) -> Self {
        let step = f64::from(source[1] - source[0]) / f64::from(target[1] - target[0]);
        let start = target[0].min(target[1]);
        let first = f64::from(source[0]) + (f64::from(start - target[0]) + 0.5) * step;
        Self { start, length: target[0].abs_diff(target[1]), source: [first, step] }
    }
}

impl Recorder {
    pub fn blit_image(
        &mut self,
        source: &Image,
        target: &Image,
        regions: &[vk::ImageBlit],
        filter: vk::Filter,
    ) {
        let filter = if filter == vk::Filter::LINEAR { Filter::Bilinear } else { Filter::Point };
        let sampler = SamplerDescriptor {
            address_modes: [AddressMode::ClampToEdge; 3],
            mag_filter: filter,
            min_filter: filter,
            truncate_coordinates: filter == Filter::Point,
            ..SamplerDescriptor::default()
        };
        for region in regions {
            let [from, to] = [region.src_offsets, region.dst_offsets]
                .map(|ends| ends.map(|end| [end.x, end.y, end.z]));
            let axes = [0, 1, 2]
                .map(|axis| Stretch::new(from.map(|end| end[axis]), to.map(|end| end[axis])));
            let [x, y, z] = axes.map(|axis| axis.start);
            let sources = Corner::each(source, region.src_subresource, vk::Offset3D::default());
            for (from, to) in
                sources.zip(Corner::each(target, region.dst_subresource, vk::Offset3D { x, y, z }))
            {
                self.blit(from, to, axes, region.dst_subresource.layer_count, &sampler);
            }
        }
    }

    fn blit(
        &mut self,
        from: Corner,
        to: Corner,
        axes: [Stretch; 3],
        layers: u32,
        sampler: &SamplerDescriptor,
    ) {
        let [width, height, depth] = axes.map(|axis| axis.length);
        let extent = to.extent(vk::Extent3D { width, height, depth }, layers);
        if extent.contains(&0) {
            return;
        }
        let Side { access, descriptor, .. } = from
            .side(from.plane.encoding, 0..layers.min(from.image.slices(from.level) - from.at[2]));
        let size = from.image.level_extent(from.level);
        let mut mapping = [0, 1, 2]
            .map(|axis| axes[axis].source.map(|texels| (texels / f64::from(size[axis])) as f32));
        if access == Access::Array {
            // Layers go one to one; a single one fills every slice of a volume.
            mapping[2] = [0.0, 1.0];
        }
        let input = Input {
            source: Source::Filtered(access),
            descriptors: &[
                &descriptor.words(&self.device),
                &sampler.to_words(self.device.generation()),
            ],
            arguments: &[0, 1].map(|which| mapping.map(|axis| axis[which].to_bits())).concat(),
        };
        let encoding = to.plane.encoding;
        self.transfer(
            &input,
            &to.side(encoding.without_curve(), 0..extent[2]),
            encoding.is_srgb(),
            extent,
        );
    }

    pub fn blit_image2(&mut self, info: &Given<vk::BlitImageInfo2>) {
        let regions = older_regions!(info.regions() => ImageBlit { src_subresource, src_offsets, dst_subresource, dst_offsets });
        self.blit_image(info.source(), info.target(), &regions, info.filter);
    }
}
