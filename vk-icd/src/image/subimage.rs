//! Part of one aspect of an image, in some format: what views and transfers describe to the chip.

use std::ops::Range;

use amdgpu::descriptor::{BorderSwizzle, ImageDescriptor, ImageType};
use amdgpu::format::Channel;
use amdgpu::surface::Surface;

use super::{Image, Plane};
use crate::format::Encoding;

#[derive(Clone)]
pub struct Subimage {
    pub address: u64,
    pub surface: Surface,
    pub encoding: Encoding,
    /// Of the surface's level 0, in texels of this encoding.
    pub size: [u32; 2],
    pub levels: Range<u32>,
    /// Layers, or a volume's slices.
    pub slices: Range<u32>,
}

impl Image {
    /// Where [`Surface::halves_exactly`] fails, blocks seen as texels get only the first level and slice.
    pub fn subimage(
        &self,
        plane: &Plane,
        encoding: Encoding,
        levels: Range<u32>,
        slices: Range<u32>,
    ) -> Subimage {
        let (address, surface) = (plane.address(), plane.surface.clone());
        if encoding.data.is_compressed() {
            return Subimage {
                address,
                surface,
                encoding,
                size: [self.extent[0], self.extent[1]],
                levels,
                slices,
            };
        }
        let size = |surface: &Surface| {
            let [width, height, _] = surface.shape.elements(0);
            [width, height]
        };
        if !surface.halves_exactly(levels.start)
            && let Ok(part) = surface.isolate(levels.start, slices.start)
        {
            return Subimage {
                address: address + part.offset,
                size: size(&part.surface),
                surface: part.surface,
                encoding,
                levels: part.level..part.level + 1,
                slices: part.slice..part.slice + 1,
            };
        }
        Subimage { address, size: size(&surface), surface, encoding, levels, slices }
    }
}

impl Subimage {
    /// The type through which every slice is reached. A 1D image is a 2D one of a single row.
    pub fn layered_type(&self) -> ImageType {
        match self.surface.shape {
            shape if shape.is_volume => ImageType::D3,
            shape if shape.samples > 1 => ImageType::D2MsaaArray,
            _ => ImageType::D2Array,
        }
    }

    /// A volume is always described whole.
    pub fn descriptor(&self, image_type: ImageType) -> ImageDescriptor {
        let shape = &self.surface.shape;
        let [last_level, max_level] = match shape.samples {
            1 => [self.levels.end - 1, shape.levels - 1],
            samples => [samples.ilog2(); 2],
        };
        ImageDescriptor {
            address: self.address,
            image_type,
            data_format: self.encoding.data,
            number_format: self.encoding.number,
            swizzle: self.encoding.swizzle,
            border_swizzle: match self.encoding.swizzle[0] {
                Channel::Y => BorderSwizzle::Wxyz,
                Channel::Z => BorderSwizzle::Zyxw,
                Channel::W => BorderSwizzle::Wzyx,
                // Alpha alone, in the first channel.
                Channel::Zero => BorderSwizzle::Wxyz,
                _ => BorderSwizzle::Xyzw,
            },
            swizzle_mode: self.surface.mode,
            width: self.size[0],
            height: self.size[1],
            depth: if shape.is_volume { shape.slices } else { self.slices.end },
            surface_layers: shape.slices,
            pitch: self.surface.effective_pitch(),
            base_layer: if shape.is_volume { 0 } else { self.slices.start },
            base_level: self.levels.start,
            last_level,
            max_level,
            min_lod: 0.0,
        }
    }
}
