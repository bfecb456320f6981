//! Buffers.

use std::sync::atomic::{AtomicU64, Ordering};

use amdgpu::descriptor::BufferDescriptor;
use ash::vk;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Wanted};
use crate::memory::{DeviceMemory, Needs};
use crate::physical::limits::MAX_ALLOCATION_BYTES;

/// The size of the largest texel.
const ALIGNMENT: u64 = 16;

const TREE_ALIGNMENT: u64 = 256;

pub struct Buffer {
    size: u64,
    alignment: u64,
    /// Zero until it is bound.
    address: AtomicU64,
}

impl Buffer {
    pub fn new(info: &Given<vk::BufferCreateInfo>) -> Result<Self> {
        if info.size > MAX_ALLOCATION_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        Ok(Self { size: info.size, alignment: alignment(info), address: AtomicU64::new(0) })
    }

    pub fn requirements(device: &Device, buffer: &Self) -> vk::MemoryRequirements {
        needs(buffer.size, buffer.alignment).on(device)
    }

    pub fn bind(&self, memory: &DeviceMemory, offset: u64) {
        self.address.store(memory.address() + offset, Ordering::Relaxed);
    }

    pub fn address(&self, offset: u64) -> u64 {
        self.address.load(Ordering::Relaxed) + offset
    }

    /// The bytes in a range whose size may be `WHOLE_SIZE`.
    pub fn range(&self, offset: u64, size: u64) -> u64 {
        size.min(self.size.saturating_sub(offset))
    }

    pub fn descriptor(&self, offset: u64, size: u64) -> BufferDescriptor {
        BufferDescriptor::padded(self.address(offset), self.range(offset, size) as u32)
    }
}

fn alignment(info: &Given<vk::BufferCreateInfo>) -> u64 {
    let wider = info.next::<vk::BufferUsageFlags2CreateInfoKHR>();
    let usage =
        wider.map_or(info.usage, |it| vk::BufferUsageFlags::from_raw(it.usage.as_raw() as u32));
    if usage.contains(vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR) {
        TREE_ALIGNMENT
    } else {
        ALIGNMENT
    }
}

fn needs(size: u64, alignment: u64) -> Needs {
    Needs { size, alignment, is_for_host: false }
}

pub fn requirements2(
    device: &Device,
    info: &Given<vk::BufferMemoryRequirementsInfo2>,
    wanted: &mut Wanted<vk::MemoryRequirements2>,
) {
    needs(info.subject().size, info.subject().alignment).report(device, wanted);
}

pub fn planned_requirements(
    device: &Device,
    info: &Given<vk::DeviceBufferMemoryRequirements>,
    wanted: &mut Wanted<vk::MemoryRequirements2>,
) {
    needs(info.info().size, alignment(info.info())).report(device, wanted);
}

pub fn bind2(infos: &[Given<vk::BindBufferMemoryInfo>]) {
    for info in infos {
        info.target().bind(info.source(), info.memory_offset);
        info.next::<vk::BindMemoryStatusKHR>().inspect(|status| status.report_success());
    }
}

pub fn device_address(info: &Given<vk::BufferDeviceAddressInfo>) -> u64 {
    info.subject().address(0)
}
