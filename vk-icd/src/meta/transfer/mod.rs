//! Copies, clears, blits and resolves of images.
//!
//! All are dispatches that store to the target, which works for depth, stencil and multisampled
//! surfaces too, since none is compressed.

mod blit;
mod clear;
mod copy;
mod resolve;
mod shader;

use std::ops::Range;

use amdgpu::descriptor::{ImageDescriptor, ImageType};

use shader::{Access, GROUP_SIZE, Source, Transfer};

use super::Internal;
use crate::command::Recorder;
use crate::device::Device;
use crate::format::Encoding;
use crate::image::{Corner, Subimage, texel_descriptor};

/// The source or the target of a transfer, from the corner of its box on.
struct Side {
    access: Access,
    descriptor: Descriptor,
    /// As [`Access`] describes.
    arguments: [u32; 3],
}

enum Descriptor {
    Image(ImageDescriptor),
    Texels { address: u64, bytes: u64, encoding: Encoding },
}

impl Descriptor {
    fn words(&self, device: &Device) -> Vec<u32> {
        match self {
            Self::Image(image) => image.to_words(device.generation()).into(),
            &Self::Texels { address, bytes, encoding } => {
                texel_descriptor(address, bytes, encoding, device.target()).into()
            }
        }
    }
}

impl Side {
    /// The first level of `part`, from (x, y) in its first slice.
    fn image(part: &Subimage, [x, y]: [u32; 2]) -> Self {
        let image_type = part.layered_type();
        let (access, z) = match image_type {
            ImageType::D3 => (Access::Volume, part.slices.start),
            ImageType::D2MsaaArray => (Access::Multisampled(part.surface.shape.samples), 0),
            _ => (Access::Array, 0),
        };
        Self {
            access,
            descriptor: Descriptor::Image(part.descriptor(image_type)),
            arguments: [x, y, z],
        }
    }
}

impl Corner<'_> {
    /// Slices of the box, counted from this corner's.
    fn part(&self, encoding: Encoding, slices: Range<u32>) -> Subimage {
        let slices = self.at[2] + slices.start..self.at[2] + slices.end;
        self.image.subimage(self.plane, encoding, self.level..self.level + 1, slices)
    }

    fn side(&self, encoding: Encoding, slices: Range<u32>) -> Side {
        Side::image(&self.part(encoding, slices), [self.at[0], self.at[1]])
    }
}

/// What a transfer reads, with the descriptors and arguments that its [`Source`] takes.
struct Input<'a> {
    source: Source,
    descriptors: &'a [&'a [u32]],
    arguments: &'a [u32],
}

impl Recorder {
    fn transfer(&mut self, input: &Input, target: &Side, encodes_srgb: bool, extent: [u32; 3]) {
        let words = target.descriptor.words(&self.device);
        let internal = Internal {
            shader: Transfer { source: input.source, target: target.access, encodes_srgb },
            descriptors: &[&[&words[..]], input.descriptors].concat(),
            push: &[&extent, &target.arguments, input.arguments].concat(),
        };
        self.dispatch_internal(
            &internal,
            [0, 1, 2].map(|axis| extent[axis].div_ceil(GROUP_SIZE[axis])),
        );
    }

    fn copy_texels(&mut self, source: &Side, target: &Side, extent: [u32; 3]) {
        let input = Input {
            source: Source::Texels(source.access),
            descriptors: &[&source.descriptor.words(&self.device)],
            arguments: &source.arguments,
        };
        self.transfer(&input, target, false, extent);
    }
}

/// Turns the regions of a `*2` command into the older structures, which have the same members.
macro_rules! older_regions {
    ($regions:expr => $older:ident { $($member:ident),* }) => {
        Vec::from_iter($regions.iter().map(|region| vk::$older { $($member: region.$member),* }))
    };
}
use older_regions;
