//! Image views.

use amdgpu::descriptor::{ImageDescriptor, ImageType};
use amdgpu::format::{Channel, Swizzle};
use ash::vk::{self, ComponentSwizzle, ImageAspectFlags as Aspect, ImageViewType as Type};

use super::Subimage;
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::format::Encoding;

pub struct ImageView {
    pub format: vk::Format,
    pub samples: u32,
    /// Every aspect of the image, since an attachment ignores the view's aspect mask.
    parts: Vec<(Aspect, Subimage)>,
    /// The descriptor of the view's own type.
    typed: [u32; 8],
    /// The descriptor as an array of layers, or as a volume.
    layered: [u32; 8],
    /// Those of the planes after the first, if it is sampled through a Y′CbCr conversion.
    chroma: Vec<[u32; 8]>,
}

impl ImageView {
    pub fn new(device: &Device, info: &Given<vk::ImageViewCreateInfo>) -> Result<Self> {
        const UNSUPPORTED: vk::Result = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
        let (image, range) = (info.subject(), &info.subresource_range);
        let [levels, layers] = image.ranges(range);
        let mut parts = Vec::new();
        let mut aspects = range.aspect_mask;
        for plane in &image.planes {
            let (aspect, is_reinterpreted) = match plane.aspect {
                Aspect::COLOR | Aspect::DEPTH | Aspect::STENCIL => {
                    (plane.aspect, plane.aspect == Aspect::COLOR)
                }
                _ if range.aspect_mask == Aspect::COLOR => (Aspect::COLOR, false),
                // A view of one plane is like one of a colour image.
                own if range.aspect_mask == own => {
                    aspects = Aspect::COLOR;
                    (Aspect::COLOR, true)
                }
                _ => continue,
            };
            let encoding = match is_reinterpreted {
                true => Encoding::of(info.format, Aspect::COLOR).ok_or(UNSUPPORTED)?,
                false => plane.encoding,
            };
            parts.push((aspect, image.subimage(plane, encoding, levels.clone(), layers.clone())));
        }
        let (_, seen) =
            parts.iter().find(|(aspect, _)| aspects.contains(*aspect)).ok_or(UNSUPPORTED)?;
        // RDNA's instructions say whether they have a layer, and only its array types have a first one.
        let keeps_layers = device.target().has_image_dim && seen.slices.start > 0;
        let has_1d = !device.target().stores_1d_as_2d;
        let image_type = match (info.view_type, seen.layered_type()) {
            (Type::CUBE | Type::CUBE_ARRAY, _) => ImageType::Cube,
            (Type::TYPE_1D, _) if has_1d && !keeps_layers => ImageType::D1,
            (Type::TYPE_1D | Type::TYPE_1D_ARRAY, _) if has_1d => ImageType::D1Array,
            (_, layered) if keeps_layers => layered,
            (Type::TYPE_1D | Type::TYPE_2D, ImageType::D2Array) => ImageType::D2,
            (Type::TYPE_2D, ImageType::D2MsaaArray) => ImageType::D2Msaa,
            (_, layered) => layered,
        };
        let words = |image_type| {
            let mut descriptor = seen.descriptor(image_type);
            descriptor.swizzle = rearranged(descriptor.swizzle, info.components);
            descriptor.to_words(device.generation())
        };
        let (typed, layered) = (words(image_type), words(seen.layered_type()));
        let chroma = parts[1..].iter().filter(|(aspect, _)| *aspect == Aspect::COLOR);
        let chroma = chroma
            .map(|(_, plane)| plane.descriptor(image_type).to_words(device.generation()))
            .collect();
        Ok(Self {
            format: info.format,
            samples: image.shape().samples,
            parts,
            typed,
            layered,
            chroma,
        })
    }

    /// One for each plane.
    pub fn descriptors(&self, kind: vk::DescriptorType) -> impl Iterator<Item = [u32; 8]> {
        std::iter::once(self.descriptor(kind)).chain(self.chroma.iter().copied())
    }

    /// Shaders address a storage cube by its faces, and an input attachment by the pixel's layer.
    fn descriptor(&self, kind: vk::DescriptorType) -> [u32; 8] {
        let is_cube = ImageDescriptor::TYPE.get(&self.typed) == ImageType::Cube.bits();
        match kind {
            vk::DescriptorType::STORAGE_IMAGE if is_cube => self.layered,
            vk::DescriptorType::INPUT_ATTACHMENT => self.layered,
            _ => self.typed,
        }
    }

    pub fn part(&self, aspect: Aspect) -> Option<&Subimage> {
        self.parts.iter().find(|(has, _)| *has == aspect).map(|(_, part)| part)
    }
}

/// A format's swizzle followed by a view's.
fn rearranged(
    format: Swizzle,
    vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping,
) -> Swizzle {
    std::array::from_fn(|component| match [r, g, b, a][component] {
        ComponentSwizzle::ZERO => Channel::Zero,
        ComponentSwizzle::ONE => Channel::One,
        ComponentSwizzle::R => format[0],
        ComponentSwizzle::G => format[1],
        ComponentSwizzle::B => format[2],
        ComponentSwizzle::A => format[3],
        _ => format[component],
    })
}
