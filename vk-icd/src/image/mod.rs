//! Images, views and samplers. None can be made yet.

use ash::vk;

use crate::Result;
use crate::registers::Setting;

pub enum Image {}

impl Image {
    pub fn describe(_: &vk::ImageCreateInfo) -> Result<Self> {
        Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
    }

    pub fn requirements(&self) -> vk::MemoryRequirements {
        match *self {}
    }

    pub fn bind(&self, _address: u64) {
        match *self {}
    }

    pub fn row_pitch(&self) -> u64 {
        match *self {}
    }
}

pub struct ImageView {
    image: Image,
    pub format: vk::Format,
    pub samples: u32,
}

impl ImageView {
    pub fn descriptor(&self, _: vk::DescriptorType) -> [u32; 8] {
        match self.image {}
    }

    pub fn color_registers(&self, _slot: u32) -> Vec<Setting> {
        match self.image {}
    }

    pub fn depth_stencil_registers(&self) -> Vec<Setting> {
        match self.image {}
    }
}

pub struct Sampler {
    pub words: [u32; 4],
}

pub struct BufferView {
    pub words: [u32; 4],
}
