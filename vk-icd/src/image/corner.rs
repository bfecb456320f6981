//! The boxes that transfers read and write.

use ash::vk;

use super::{Image, Plane};

/// The corner of a box in one level of one aspect.
#[derive(Clone, Copy)]
pub struct Corner<'a> {
    pub image: &'a Image,
    pub plane: &'a Plane,
    pub level: u32,
    /// In elements, and the layer or slice.
    pub at: [u32; 3],
}

impl<'a> Corner<'a> {
    /// One for each aspect of `layers`.
    pub fn each(
        image: &'a Image,
        layers: vk::ImageSubresourceLayers,
        offset: vk::Offset3D,
    ) -> impl Iterator<Item = Self> {
        image.planes(layers.aspect_mask).map(move |plane| {
            let [x, y] =
                [offset.x, offset.y].map(|texels| texels as u32 / plane.encoding.data.block_edge());
            Self {
                image,
                plane,
                level: layers.mip_level,
                at: [x, y, offset.z as u32 + layers.base_array_layer],
            }
        })
    }

    /// The size in elements and slices of a box that starts here. `layers` may be `REMAINING`.
    pub fn extent(&self, texels: vk::Extent3D, layers: u32) -> [u32; 3] {
        let (shape, edge) = (self.image.shape(), self.plane.encoding.data.block_edge());
        let slices =
            if shape.is_volume { texels.depth } else { layers.min(shape.slices - self.at[2]) };
        [texels.width.div_ceil(edge), texels.height.div_ceil(edge), slices]
    }
}
