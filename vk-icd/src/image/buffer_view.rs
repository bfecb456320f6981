//! Buffer views.

use amdgpu::Target;
use amdgpu::descriptor::BufferDescriptor;
use ash::vk;

use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::format::Encoding;

pub struct BufferView {
    pub words: [u32; 4],
}

impl BufferView {
    pub fn new(device: &Device, info: &Given<vk::BufferViewCreateInfo>) -> Result<Self> {
        let encoding = Encoding::of(info.format, vk::ImageAspectFlags::COLOR);
        let encoding = encoding.ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
        let (address, bytes) =
            (info.subject().address(info.offset), info.subject().range(info.offset, info.range));
        Ok(Self { words: texel_descriptor(address, bytes, encoding, device.target()) })
    }
}

/// The descriptor of an array of texels, which shaders index.
pub fn texel_descriptor(address: u64, bytes: u64, encoding: Encoding, target: &Target) -> [u32; 4] {
    let stride = encoding.data.bytes();
    BufferDescriptor {
        address,
        stride,
        swizzle: encoding.swizzle,
        data_format: encoding.data,
        number_format: encoding.number,
        ..BufferDescriptor::default()
    }
    .with_elements((bytes / u64::from(stride)) as u32, target)
    .to_words(target.generation)
}
