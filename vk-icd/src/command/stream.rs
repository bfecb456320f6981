//! Packets on their way to GPU memory.

use amdgpu::pm4::{CommandStream, MAX_BUFFER_DWORDS, Packet};
use amdgpu::registers::{Register, Space};

use crate::Result;
use crate::gpu::{Block, Commands, Heap};
use crate::registers::Setting;

/// An indirect buffer is ended at this length, far enough from its limit for any one packet.
const SEGMENT_DWORDS: usize = MAX_BUFFER_DWORDS as usize / 2;
/// The command processor fetches this many words at once.
const FETCH_DWORDS: usize = 8;
const CONTEXT_DWORDS: usize = (Space::Context.end() - Space::Context.start()) as usize / 4;

#[derive(Default)]
pub struct Stream {
    segments: Vec<CommandStream>,
    /// The context registers that this stream has set. Each change makes the chip start a new
    /// context, of which it has few, so values that are already there are not written again.
    context: Vec<Option<u32>>,
    finished: Vec<(Block, u32)>,
}

impl Stream {
    fn segment(&mut self) -> &mut CommandStream {
        if self.segments.last().is_none_or(|last| last.words().len() >= SEGMENT_DWORDS) {
            self.segments.push(CommandStream::default());
        }
        self.segments.last_mut().expect("there is a segment")
    }

    pub fn push(&mut self, packet: Packet) {
        self.segment().push(packet);
    }

    pub fn set(&mut self, register: Register, value: u32) {
        if register.space() == Some(Space::Context) {
            self.context.resize(CONTEXT_DWORDS, None);
            let index = (register.address() - Space::Context.start()) as usize / 4;
            if self.context[index].replace(value) == Some(value) {
                return;
            }
        }
        self.segment().set(register, value);
    }

    pub fn set_all(&mut self, settings: impl IntoIterator<Item = Setting>) {
        settings.into_iter().for_each(|(register, value)| self.set(register, value));
    }

    /// Sets consecutive shader registers.
    pub fn set_many(&mut self, first: Register, values: &[u32]) {
        self.segment().set_many(first, values);
    }

    /// Runs packets that are already in GPU memory.
    pub fn call(&mut self, Commands { address, dwords }: Commands) {
        self.push(Packet::IndirectBuffer { address, dwords, chain: false });
        self.context.clear();
    }

    /// Moves the packets to GPU memory.
    pub fn finish(&mut self, heap: &Heap) -> Result {
        for mut segment in self.segments.drain(..) {
            segment.align(FETCH_DWORDS);
            self.finished.push((heap.upload(segment.words())?, segment.words().len() as u32));
        }
        Ok(())
    }

    pub fn commands(&self) -> impl Iterator<Item = Commands> {
        self.finished
            .iter()
            .map(|(block, dwords)| Commands { address: block.address(), dwords: *dwords })
    }
}

#[cfg(test)]
mod tests {
    use amdgpu::registers::{CB_TARGET_MASK, COMPUTE_START_X};

    use super::*;

    #[test]
    fn only_context_registers_that_are_known_are_skipped() {
        let mut stream = Stream::default();
        let mut is_written = |step: &dyn Fn(&mut Stream)| {
            let before = stream.segment().words().len();
            step(&mut stream);
            stream.segment().words().len() > before
        };
        assert!(is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(!is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(is_written(&|s| s.call(Commands { address: 256, dwords: 8 })));
        assert!(is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(is_written(&|s| s.set(COMPUTE_START_X, 1)));
        assert!(is_written(&|s| s.set(COMPUTE_START_X, 1)));
    }
}
