//! Device memory. A GPU that shares the host's memory has one type of it. Another has two: its own,
//! which cannot be mapped, and the host's. Any resource may lie in either.

use std::ffi::c_void;
use std::os::fd::RawFd;
use std::sync::Arc;

use ash::vk;
use gpu_memory::PAGE_SIZE;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Wanted};
use crate::gpu::{Memory, Placement};
use crate::physical::PhysicalDevice;
use crate::physical::limits::MAX_ALLOCATION_BYTES;
use crate::shared_file::SharedFile;

/// Each type has the heap of the same index.
pub fn properties(physical: &PhysicalDevice) -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Is;
    let chip = &physical.chip;
    let mappable = Is::HOST_VISIBLE | Is::HOST_COHERENT | Is::HOST_CACHED;
    let local = Is::DEVICE_LOCAL | chip.host_bytes.map_or(mappable, |_| Is::empty());
    let types = [(local, 0), (mappable, 1)]
        .map(|(property_flags, heap_index)| vk::MemoryType { property_flags, heap_index });
    let heaps = [
        vk::MemoryHeap { size: chip.device_bytes, flags: vk::MemoryHeapFlags::DEVICE_LOCAL },
        vk::MemoryHeap { size: chip.host_bytes.unwrap_or(0), flags: vk::MemoryHeapFlags::empty() },
    ];
    let count = placements(physical).len();
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&types[..count])
        .memory_heaps(&heaps[..count])
}

/// By the index of the type.
fn placements(physical: &PhysicalDevice) -> &'static [Placement] {
    match physical.chip.host_bytes {
        Some(_) => &[Placement::Device, Placement::Host],
        None => &[Placement::Host],
    }
}

pub fn properties2(
    physical: &PhysicalDevice,
    wanted: &mut Wanted<vk::PhysicalDeviceMemoryProperties2>,
) {
    wanted.memory_properties = properties(physical);
}

/// What a resource needs of its memory.
#[derive(Clone, Copy)]
pub struct Needs {
    pub size: u64,
    pub alignment: u64,
    /// The host must be able to reach it, mapped or not.
    pub is_for_host: bool,
}

impl Needs {
    pub fn on(self, device: &Device) -> vk::MemoryRequirements {
        let suits = |&placement: &Placement| !self.is_for_host || placement != Placement::Device;
        let types = placements(&device.physical).iter().map(suits);
        vk::MemoryRequirements {
            size: self.size.next_multiple_of(self.alignment),
            alignment: self.alignment,
            memory_type_bits: types.rfold(0, |bits, suits| bits << 1 | u32::from(suits)),
        }
    }

    /// Nothing gains from an allocation of its own.
    pub fn report(self, device: &Device, wanted: &mut Wanted<vk::MemoryRequirements2>) {
        wanted.memory_requirements = self.on(device);
        wanted.fill(vk::MemoryDedicatedRequirements::default);
    }
}

pub struct DeviceMemory {
    pub memory: Arc<dyn Memory>,
    size: u64,
    /// If it is imported, or can be exported.
    file: Option<SharedFile>,
}

impl DeviceMemory {
    pub fn new(device: &Device, info: &Given<vk::MemoryAllocateInfo>) -> Result<Self> {
        let size = info.allocation_size;
        if size > MAX_ALLOCATION_BYTES {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let placement = placements(&device.physical)[info.memory_type_index as usize];
        // Vega10 hangs if a scalar load runs off the end of a buffer onto an unmapped page.
        let padding = if device.target().hangs_on_scalar_overshoot { PAGE_SIZE } else { 0 };
        let padded = size.max(1) + padding;
        let shared = |file: SharedFile| {
            Ok(Self { memory: device.gpu.adopt(file.map()?)?, size, file: Some(file) })
        };
        let import =
            info.next::<vk::ImportMemoryFdInfoKHR>().filter(|it| !it.handle_type.is_empty());
        let export =
            info.next::<vk::ExportMemoryAllocateInfo>().filter(|it| !it.handle_types.is_empty());
        match (import, export) {
            (Some(info), _) => info.import(|file| shared(SharedFile::import(file, padded)?)),
            (None, Some(_)) => shared(SharedFile::new(padded)?),
            (None, None) => {
                Ok(Self { memory: device.gpu.allocate(padded, placement)?, size, file: None })
            }
        }
    }

    pub fn export(info: &Given<vk::MemoryGetFdInfoKHR>) -> Result<RawFd> {
        SharedFile::export(info.subject().file.as_ref())
    }

    pub fn map2(info: &Given<vk::MemoryMapInfoKHR>) -> Result<*mut c_void> {
        info.subject().map(info.offset)
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn map(&self, offset: u64) -> Result<*mut c_void> {
        let view = self.memory.host_view().ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
        Ok(view.as_ptr().wrapping_add(offset as usize).cast())
    }
}
