//! `gpu-sim`, in this process.

use std::sync::Arc;
use std::time::Duration;

use amdgpu::Target;
use amdgpu::pm4::Ring;
use amdgpu::product::Product;
use ash::vk;
use gpu_memory::Span;
use gpu_sim::{Buffer, Device, IndirectBuffer, Options, Window};

use super::{Chip, Commands, Gpu, Memory, Placement};
use crate::Result;

pub struct Simulated(Device);

impl Simulated {
    pub fn chip(target: Target) -> Chip {
        let product = Product::of(&target);
        Chip {
            product,
            // So that applications prefer a real GPU.
            kind: vk::PhysicalDeviceType::CPU,
            pci_id: product.pci_id,
            target,
            shader_engines: product.shader_engines,
            render_backends: product.render_backends,
            tile_steering: 0,
            timestamp_frequency: gpu_sim::TIMESTAMP_FREQUENCY,
            // As much as a Vega10 has. The host gives pages only as they are touched.
            device_bytes: 8 << 30,
            host_bytes: None,
        }
    }

    pub fn open(options: Options) -> Self {
        Self(Device::new(options))
    }
}

// The simulator logs a fault before it reports it.
impl Gpu for Simulated {
    fn allocate(&self, size: u64, _: Placement) -> Result<Arc<dyn Memory>> {
        let buffer = self.0.allocate(size, Window::Anywhere);
        Ok(Arc::new(buffer.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?))
    }

    fn adopt(&self, pages: gpu_memory::Block) -> Result<Arc<dyn Memory>> {
        let buffer = self.0.adopt(pages, Window::Anywhere);
        Ok(Arc::new(buffer.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?))
    }

    fn profile(&self, profiler: gpu_sim::Profiler) -> bool {
        self.0.profile(profiler)
    }

    fn timestamp(&self) -> Result<u64> {
        Ok(self.0.timestamp())
    }

    fn submit(&self, ring: Ring, commands: &[Commands]) -> Result<u64> {
        let convert = |&Commands { address, dwords, .. }| IndirectBuffer { address, dwords };
        let buffers: Vec<_> = commands.iter().map(convert).collect();
        let tasks = commands.iter().filter_map(|it| it.tasks);
        let tasks =
            Vec::from_iter(tasks.map(|(address, dwords)| IndirectBuffer { address, dwords }));
        let submitted = if tasks.is_empty() {
            self.0.submit(ring, &buffers)
        } else {
            self.0.submit_gang(&buffers, &tasks)
        };
        submitted.map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }

    fn wait(&self, _: Ring, submission: u64) -> Result {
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
