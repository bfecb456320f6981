//! The families of queues.

use amdgpu::pm4::Ring;
use ash::vk::{self, QueueFlags as Flags, QueueGlobalPriorityKHR as Priority};

use super::PhysicalDevice;
use crate::Result;
use crate::ffi::{Given, List, newer};
use crate::gpu::Chip;

/// No queue goes before another program's, or after it.
const PRIORITY: Priority = Priority::MEDIUM;

fn families(chip: &Chip) -> impl Iterator<Item = vk::QueueFamilyProperties> {
    let compute = Flags::COMPUTE | Flags::TRANSFER;
    let graphics = chip.draws().then_some((Flags::GRAPHICS | compute, 1));
    let all = graphics.into_iter().chain([(compute, 4), (Flags::TRANSFER, 1)]);
    all.map(|(queue_flags, queue_count)| vk::QueueFamilyProperties {
        queue_flags,
        queue_count,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    })
}

/// A chip that does not draw has all its queues on the graphics ring.
pub fn ring_of_family(chip: &Chip, family: u32) -> Ring {
    if family == 0 || !chip.draws() { Ring::Graphics } else { Ring::Compute }
}

pub fn queue_families(physical: &PhysicalDevice, list: List<vk::QueueFamilyProperties>) -> Result {
    list.fill(families(&physical.chip))
}

pub fn queue_families2(
    physical: &PhysicalDevice,
    list: List<vk::QueueFamilyProperties2>,
) -> Result {
    list.fill_with(families(&physical.chip), |wanted, family| {
        wanted.queue_family_properties = family;
        // Images are never compressed, so none needs handing over.
        wanted.fill(|| newer::QueueFamilyOwnershipTransferPropertiesKHR {
            optimal_image_transfer_to_queue_families: (1 << families(&physical.chip).count()) - 1,
            ..Default::default()
        });
        wanted
            .fill(|| vk::QueueFamilyGlobalPriorityPropertiesKHR::default().priorities(&[PRIORITY]));
    })
}

/// An application that can ask for the priorities must keep to them. Another may also take a lower one.
pub fn check_priority(queues: &Given<vk::DeviceQueueCreateInfo>, can_ask: bool) -> Result {
    let asked = queues.next::<vk::DeviceQueueGlobalPriorityCreateInfoKHR>();
    match asked.map_or(PRIORITY, |it| it.global_priority) {
        PRIORITY => Ok(()),
        _ if can_ask => Err(vk::Result::ERROR_INITIALIZATION_FAILED),
        Priority::LOW => Ok(()),
        _ => Err(vk::Result::ERROR_NOT_PERMITTED_KHR),
    }
}
