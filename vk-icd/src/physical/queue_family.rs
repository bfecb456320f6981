//! The one family of queues.

use ash::vk;

use super::PhysicalDevice;
use crate::Result;
use crate::ffi::List;
use crate::gpu::Chip;

fn queue_family(chip: &Chip) -> vk::QueueFamilyProperties {
    let graphics = if chip.draws() { vk::QueueFlags::GRAPHICS } else { vk::QueueFlags::empty() };
    vk::QueueFamilyProperties {
        queue_flags: graphics | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub fn queue_families(physical: &PhysicalDevice, list: List<vk::QueueFamilyProperties>) -> Result {
    list.fill([queue_family(&physical.chip)])
}

pub fn queue_families2(
    physical: &PhysicalDevice,
    list: List<vk::QueueFamilyProperties2>,
) -> Result {
    list.fill_with([queue_family(&physical.chip)], |wanted, family| {
        wanted.queue_family_properties = family
    })
}
