//! Events.

use ash::vk;

use crate::Result;
use crate::device::Device;
use crate::gpu::Block;

/// A word that is 1 when the event is set.
pub struct Event(Block);

impl Event {
    pub fn new(device: &Device) -> Result<Self> {
        device.uncached_heap.upload(&[0u32]).map(Self)
    }

    pub fn address(&self) -> u64 {
        self.0.address()
    }

    pub fn status(device: &Device, event: &Self) -> Result {
        device.monitor.check()?;
        let is_set = event.0.read::<u32>(0, 1) == [1];
        Err(if is_set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
    }

    pub fn set(&self) {
        self.0.write(0, &[1u32]);
    }

    pub fn reset(&self) {
        self.0.write(0, &[0u32]);
    }
}
