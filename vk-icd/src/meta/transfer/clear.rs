//! Clears of images outside rendering.

use amdgpu::format::DataFormat;
use ash::vk::{self, ImageAspectFlags as Aspect};

use super::shader::{Source, to_srgb};
use super::{Corner, Input};
use crate::command::Recorder;
use crate::ffi::Given;
use crate::format::Encoding;
use crate::image::Image;

impl Recorder {
    pub fn clear_color_image(
        &mut self,
        image: &Image,
        color: &Given<vk::ClearColorValue>,
        ranges: &[vk::ImageSubresourceRange],
    ) {
        self.clear_image(image, ranges, |_| color.words());
    }

    pub fn clear_depth_stencil_image(
        &mut self,
        image: &Image,
        value: &Given<vk::ClearDepthStencilValue>,
        ranges: &[vk::ImageSubresourceRange],
    ) {
        self.clear_image(image, ranges, |aspect| {
            [if aspect == Aspect::DEPTH { value.depth.to_bits() } else { value.stencil & 0xff }; 4]
        });
    }

    fn clear_image(
        &mut self,
        image: &Image,
        ranges: &[vk::ImageSubresourceRange],
        value: impl Fn(Aspect) -> [u32; 4],
    ) {
        for range in ranges {
            let [levels, layers] = image.ranges(range);
            for plane in image.planes(range.aspect_mask) {
                let (encoding, value) = storable(plane.encoding, value(plane.aspect));
                let input = Input { source: Source::Constant, descriptors: &[], arguments: &value };
                for level in levels.clone() {
                    let corner = Corner { image, plane, level, at: [0, 0, layers.start] };
                    let [width, height, depth] = image.level_extent(level);
                    let extent =
                        corner.extent(vk::Extent3D { width, height, depth }, layers.len() as u32);
                    self.transfer(&input, &corner.side(encoding, 0..extent[2]), false, extent);
                }
            }
        }
    }
}

/// Does the conversions that image stores cannot do.
fn storable(encoding: Encoding, value: [u32; 4]) -> (Encoding, [u32; 4]) {
    let [red, green, blue, alpha] = value.map(f32::from_bits);
    if encoding.is_srgb() {
        (
            encoding.without_curve(),
            [to_srgb(red), to_srgb(green), to_srgb(blue), alpha].map(f32::to_bits),
        )
    } else if encoding.data == DataFormat::D5_9_9_9 {
        (encoding.raw(), [amdgpu::format::shared_exponent::encode([red, green, blue]); 4])
    } else {
        (encoding, value)
    }
}
