//! Packets that move data.

use amdgpu::pm4::{CopyDestination, CopySource, DmaSource};

use super::engine::Engine;
use crate::ordering::{Actions, Agent, Kind, Use};
use crate::{Fault, Result};

/// A fill is written in pieces of this many words.
const FILL_WORDS: usize = 1024;

impl Engine<'_> {
    /// Reads a packet's operand.
    pub(super) fn fetch<T: bytemuck::Pod>(&self, address: u64) -> Result<T> {
        let value = self.machine.memory.load(address)?;
        self.check_order(Agent::Packet.does(Kind::Read), address, size_of::<T>() as u64)?;
        Ok(value)
    }

    fn check_order(&self, used: Use, address: u64, size: u64) -> Result<()> {
        self.workers.ledger().map_or(Ok(()), |mut ledger| ledger.access(used, address, size))
    }

    pub(super) fn write(&mut self, address: u64, values: &[u32]) -> Result<()> {
        require_words(address)?;
        self.finish_draws()?;
        self.machine.memory.write(address, bytemuck::cast_slice(values))?;
        self.check_order(Agent::Packet.does(Kind::Write), address, size_of_val(values) as u64)
    }

    pub(super) fn copy(&mut self, from: CopySource, to: CopyDestination, wide: bool) -> Result<()> {
        let split = |value: u64| [value as u32, (value >> 32) as u32];
        let count = 1 + usize::from(wide);
        self.finish_draws()?;
        let words = match from {
            CopySource::Immediate(value) => split(value),
            CopySource::Timestamp => split(self.machine.queue.timestamp()),
            CopySource::Gds(offset) => {
                let word = |index: usize| self.read_gds(usize::from(offset) + 4 * index);
                [word(0)?, word(count - 1)?]
            }
            CopySource::Memory(address) if wide => self.fetch(address)?,
            CopySource::Memory(address) => [self.fetch(address)?, 0],
            CopySource::Register(first) => {
                [self.read_register(first)?, self.read_register(first.plus(wide.into()))?]
            }
        };
        match to {
            CopyDestination::Memory(address) => self.write(address, &words[..count]),
            CopyDestination::Register(first) => self.state.set_many(first, &words[..count]),
        }
    }

    /// A prefetch has no destination, or on gfx8 its own source.
    pub(super) fn dma(
        &mut self,
        source: DmaSource,
        destination: Option<u64>,
        bytes: u64,
        sync: bool,
    ) -> Result<()> {
        if let Some(destination) = destination {
            self.finish_draws()?;
            self.move_bytes(source, destination, bytes)?;
            if source != DmaSource::Memory(destination) {
                if let DmaSource::Memory(source) = source {
                    self.check_order(Agent::Dma.does(Kind::Read), source, bytes)?;
                }
                self.check_order(Agent::Dma.does(Kind::Write), destination, bytes)?;
            }
        }
        if sync { self.act(Actions::wait_for(&[Agent::Dma])) } else { Ok(()) }
    }

    fn move_bytes(&self, source: DmaSource, destination: u64, bytes: u64) -> Result<()> {
        let memory = self.machine.memory;
        match source {
            DmaSource::Memory(source) => {
                memory.for_each_piece(destination, bytes, |done, target| {
                    let source = source.wrapping_add(done);
                    memory.for_each_piece(source, target.size(), |at, piece| {
                        Ok(target.copy_from(at, piece)?)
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
