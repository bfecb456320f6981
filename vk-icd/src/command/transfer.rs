//! Copies and fills of buffers, by the command processor's DMA.

use amdgpu::pm4::{DmaSource, Packet, Ring};
use ash::vk;

use super::Recorder;
use crate::buffer::Buffer;
use crate::ffi::Given;

impl Recorder {
    pub fn copy_memory(&mut self, to: u64, from: u64, bytes: u64) {
        self.dma(to, bytes, |offset| DmaSource::Memory(from + offset));
    }

    pub fn fill_memory(&mut self, to: u64, word: u32, bytes: u64) {
        self.dma(to, bytes, |_| DmaSource::Fill(word));
    }

    fn dma(&mut self, to: u64, bytes: u64, source: impl Fn(u64) -> DmaSource) {
        // The most bytes for one packet that keep the next one aligned.
        let step = u64::from(self.device.target().max_dma_bytes).div_ceil(2);
        for offset in (0..bytes).step_by(step as usize) {
            self.stream.push(Packet::DmaData {
                source: source(offset),
                destination: Some(to + offset),
                bytes: (bytes - offset).min(step) as u32,
                // A compute ring always waits, and has no bit for it.
                sync: self.stream.ring() == Ring::Graphics,
            });
        }
    }

    pub fn copy_buffer(&mut self, source: &Buffer, target: &Buffer, regions: &[vk::BufferCopy]) {
        for region in regions {
            self.copy_memory(
                target.address(region.dst_offset),
                source.address(region.src_offset),
                region.size,
            );
        }
    }

    pub fn copy_buffer2(&mut self, info: &Given<vk::CopyBufferInfo2>) {
        for &vk::BufferCopy2 { src_offset, dst_offset, size, .. } in info.regions() {
            self.copy_buffer(
                info.source(),
                info.target(),
                &[vk::BufferCopy { src_offset, dst_offset, size }],
            );
        }
    }

    pub fn fill_buffer(&mut self, buffer: &Buffer, offset: u64, size: u64, word: u32) {
        self.fill_memory(buffer.address(offset), word, buffer.range(offset, size) / 4 * 4);
    }

    pub fn update_buffer(&mut self, buffer: &Buffer, offset: u64, bytes: &[u8]) {
        let source = self.upload(bytes);
        self.copy_memory(buffer.address(offset), source, bytes.len() as u64);
    }
}
