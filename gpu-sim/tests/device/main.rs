//! The device, driven by packets alone.

mod compute_ring;
mod draws;
mod meshes;
mod ngg;
mod packets;
mod stages;

use std::time::Duration;

use amdgpu::pm4::{CommandStream, Ring};
use amdgpu::registers::{Register, RegisterMap};
use gpu_sim::{Buffer, Device, IndirectBuffer, Options, Result, Window};

struct Rig {
    device: Device,
    ring: Ring,
    stream: CommandStream,
    /// What the stream refers to.
    kept: Vec<Buffer>,
}

impl Rig {
    fn new() -> Self {
        Self::with(Options::strict())
    }

    fn with(options: Options) -> Self {
        let stream = CommandStream::new(RegisterMap::of(options.target.generation));
        Self { device: Device::new(options), ring: Ring::Graphics, stream, kept: Vec::new() }
    }

    fn buffer(&self, words: &[u32]) -> Buffer {
        let buffer = self.device.allocate(size_of_val(words) as u64, Window::Anywhere).unwrap();
        buffer.map().write(0, bytemuck::cast_slice(words)).unwrap();
        buffer
    }

    fn keep(&mut self, words: &[u32]) -> u64 {
        let buffer = self.buffer(words);
        self.kept.push_mut(buffer).address()
    }

    /// Points a stage's `PGM_LO` and `PGM_HI` at this code.
    fn program(&mut self, register: Register, code: &[u32]) {
        let address = self.keep(code);
        self.stream.set_many(register, &[(address >> 8) as u32, (address >> 40) as u32]);
    }

    fn take_stream(&mut self) -> CommandStream {
        let empty = CommandStream::new(self.stream.map());
        std::mem::replace(&mut self.stream, empty)
    }

    fn submit(&mut self) -> Result<u64> {
        let stream = self.take_stream();
        let address = self.keep(stream.words());
        self.device
            .submit(self.ring, &[IndirectBuffer { address, dwords: stream.words().len() as u32 }])
    }

    fn run(&mut self) -> Result<()> {
        let submission = self.submit()?;
        assert!(self.device.wait(submission, Duration::MAX)?);
        Ok(())
    }

    #[track_caller]
    fn assert_fault(&mut self, text: &str) {
        let fault = self.run().unwrap_err().to_string();
        assert!(fault.contains(text), "{fault}");
    }
}

fn words<const N: usize>(buffer: &Buffer) -> [u32; N] {
    std::array::from_fn(|index| buffer.map().load(4 * index as u64).unwrap())
}
