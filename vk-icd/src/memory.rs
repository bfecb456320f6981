//! Device memory. All of it is the same: local to the device, and coherent with the host.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Wanted};
use crate::gpu::Memory;
use crate::physical::limits::MAX_ALLOCATION_BYTES;

/// As much as a Vega10 has. The host gives pages only as they are touched.
const HEAP_BYTES: u64 = 8 << 30;

pub fn properties() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Is;
    let all = Is::DEVICE_LOCAL | Is::HOST_VISIBLE | Is::HOST_COHERENT | Is::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags: all, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap {
            size: HEAP_BYTES,
            flags: vk::MemoryHeapFlags::DEVICE_LOCAL,
        }])
}

pub fn properties2(wanted: &mut Wanted<vk::PhysicalDeviceMemoryProperties2>) {
    wanted.memory_properties = properties();
}

pub fn requirements(size: u64, alignment: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size: size.next_multiple_of(alignment),
        alignment,
        memory_type_bits: 1,
    }
}

/// Nothing gains from an allocation of its own.
pub fn report(needs: vk::MemoryRequirements, wanted: &mut Wanted<vk::MemoryRequirements2>) {
    wanted.memory_requirements = needs;
    wanted.fill(vk::MemoryDedicatedRequirements::default);
}

pub struct DeviceMemory {
    memory: Arc<dyn Memory>,
    size: u64,
}

impl DeviceMemory {
    pub fn new(device: &Device, info: &Given<vk::MemoryAllocateInfo>) -> Result<Self> {
        let size = info.allocation_size;
        if size > MAX_ALLOCATION_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        Ok(Self { memory: device.gpu.allocate(size.max(1))?, size })
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn map(&self, offset: u64) -> Result<*mut c_void> {
        Ok(self.memory.host_address().wrapping_byte_add(offset as usize))
    }
}
