//! Packets that move data.

use amdgpu::pm4::{CopyDestination, CopySource, DmaSource};
use amdgpu::registers::RegisterFile;

use super::Engine;
use crate::{Fault, Result};

/// A fill is written in pieces of this many words.
const FILL_WORDS: usize = 1024;

impl Engine<'_> {
    pub(super) fn write(&mut self, address: u64, values: &[u32]) -> Result<()> {
        require_words(address)?;
        self.finish_draws()?;
        self.machine.memory.write(address, bytemuck::cast_slice(values))
    }

    pub(super) fn copy(&mut self, from: CopySource, to: CopyDestination, wide: bool) -> Result<()> {
        let split = |value: u64| [value as u32, (value >> 32) as u32];
        let count = 1 + usize::from(wide);
        self.finish_draws()?;
        let words = match from {
            CopySource::Immediate(value) => split(value),
            CopySource::Timestamp => split(self.machine.queue.timestamp()),
            CopySource::Memory(address) if wide => self.machine.memory.load(address)?,
            CopySource::Memory(address) => [self.machine.memory.load(address)?, 0],
            CopySource::Register(register) if RegisterFile::index(register).is_none() => {
                return Err(Fault::unsupported(format_args!("a read of {register}")));
            }
            CopySource::Register(first) => {
                [0, 1].map(|n| self.state.registers().get(first.plus(n)))
            }
        };
        match to {
            CopyDestination::Memory(address) => self.write(address, &words[..count]),
            CopyDestination::Register(first) => self.state.set_many(first, &words[..count]),
        }
    }

    pub(super) fn dma(&mut self, source: DmaSource, destination: u64, bytes: u64) -> Result<()> {
        self.finish_draws()?;
        let memory = self.machine.memory;
        match source {
            DmaSource::Memory(source) => {
                memory.for_each_piece(destination, bytes, |done, target| {
                    let source = source.wrapping_add(done);
                    memory.for_each_piece(source, target.size(), |at, piece| {
                        target.copy_from(at, piece)
                    })
                })
            }
            DmaSource::Fill(word) => {
                require_words(destination | bytes)?;
                let pattern = [word; FILL_WORDS];
                let pattern: &[u8] = bytemuck::cast_slice(&pattern);
                (0..bytes).step_by(pattern.len()).try_for_each(|done| {
                    let length = pattern.len().min((bytes - done) as usize);
                    memory.write(destination.wrapping_add(done), &pattern[..length])
                })
            }
        }
    }
}

fn require_words(bytes: u64) -> Result<()> {
    bytes.is_multiple_of(4).then_some(()).ok_or_else(|| Fault::invalid("a write of part of a word"))
}
