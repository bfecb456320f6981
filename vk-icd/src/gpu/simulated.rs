//! `gpu-sim`, in this process.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use gpu_sim::{Buffer, Device, IndirectBuffer, Options, Window};

use super::{Chip, Commands, Gpu, Memory};
use crate::Result;

pub struct Simulated(Device);

impl Simulated {
    pub const CHIP: Chip = Chip {
        name: "simulated Vega10",
        pci_id: 0x687f,
        target: spirv_compile::Target::GFX900,
        render_backends: gpu_sim::RENDER_BACKENDS,
        timestamp_frequency: gpu_sim::TIMESTAMP_FREQUENCY,
    };

    /// Also gives the words of `VERMILION_DEBUG` that are not the simulator's.
    pub fn open() -> Result<(Self, Vec<String>)> {
        let (options, others) = Options::from_environment();
        let device = Device::new(options).map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)?;
        Ok((Self(device), others))
    }
}

// The simulator logs a fault before it reports it.
impl Gpu for Simulated {
    fn allocate(&self, size: u64) -> Result<Arc<dyn Memory>> {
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

    fn host_address(&self) -> *mut c_void {
        self.map().as_ptr().cast()
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) {
        self.map().read(offset, bytes).expect("the read is inside the allocation");
    }

    fn write(&self, offset: u64, bytes: &[u8]) {
        self.map().write(offset, bytes).expect("the write is inside the allocation");
    }
}
