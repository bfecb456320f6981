//! `gpu-sim`, in this process.

use std::sync::Arc;
use std::time::Duration;

use amdgpu::Target;
use ash::vk;
use gpu_sim::memory::Span;
use gpu_sim::{Buffer, Device, IndirectBuffer, Options, Window};

use super::{Chip, Commands, Gpu, Memory, Placement};
use crate::Result;

/// For each target, a device's name and PCI id.
const PRODUCTS: [(&str, &str, u32); Target::ALL.len()] = [
    ("gfx803", "simulated Polaris10", 0x67df),
    ("gfx900", "simulated Vega10", 0x687f),
    ("gfx906", "simulated Vega20", 0x66af),
    ("gfx1030", "simulated Navi21", 0x73bf),
    ("gfx1031", "simulated Navi22", 0x73df),
    ("gfx1032", "simulated Navi23", 0x73ff),
    ("gfx1033", "simulated Van Gogh", 0x163f),
    ("gfx1034", "simulated Navi24", 0x743f),
    ("gfx1035", "simulated Rembrandt", 0x1681),
    ("gfx1036", "simulated Raphael", 0x164e),
];

pub struct Simulated(Device);

impl Simulated {
    pub fn chip(target: Target) -> Chip {
        let product = PRODUCTS.into_iter().find(|(name, ..)| *name == target.name);
        let (_, name, pci_id) = product.expect("every target has a product");
        Chip {
            name,
            // So that applications prefer a real GPU.
            kind: vk::PhysicalDeviceType::CPU,
            pci_id,
            target,
            render_backends: gpu_sim::RENDER_BACKENDS,
            timestamp_frequency: gpu_sim::TIMESTAMP_FREQUENCY,
            // As much as a Vega10 has. The host gives pages only as they are touched.
            device_bytes: 8 << 30,
            host_bytes: None,
        }
    }

    pub fn open(options: Options) -> Result<Self> {
        Device::new(options).map(Self).map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)
    }
}

// The simulator logs a fault before it reports it.
impl Gpu for Simulated {
    fn allocate(&self, size: u64, _: Placement) -> Result<Arc<dyn Memory>> {
        let buffer = self.0.allocate(size, Window::Anywhere);
        Ok(Arc::new(buffer.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?))
    }

    fn submit(&self, commands: &[Commands]) -> Result<u64> {
        let convert = |&Commands { address, dwords }| IndirectBuffer { address, dwords };
        let buffers: Vec<_> = commands.iter().map(convert).collect();
        self.0.submit(&buffers).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    fn wait(&self, submission: u64) -> Result {
        self.0.wait(submission, Duration::MAX).map(drop).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }
}

impl Memory for Buffer {
    fn address(&self) -> u64 {
        self.address()
    }

    fn host_view(&self) -> Option<Span<'_>> {
        Some(self.map())
    }
}
