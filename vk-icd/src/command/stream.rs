//! Packets on their way to GPU memory.

use amdgpu::Generation;
use amdgpu::pm4::{CommandStream, MAX_BUFFER_DWORDS, Packet, Ring, parse};
use amdgpu::registers::*;

use ash::vk;

use super::context::Context;
use crate::gpu::{Block, Commands, Heap};
use crate::registers::{Prebuilt, Setting};
use crate::{Result, host_memory};

/// An indirect buffer is ended at this length, far enough from its limit for any one packet.
const SEGMENT_DWORDS: usize = MAX_BUFFER_DWORDS as usize / 2;
/// The command processor fetches this many words at once.
const FETCH_DWORDS: usize = 8;
/// The length of the packet that chains one buffer to the next.
const CHAIN_DWORDS: usize = 4;
/// The lengths of a direct dispatch's packet and of the compute ring's indirect one.
const DISPATCH_DWORDS: [u32; 2] = [5, 4];
pub struct Stream {
    map: RegisterMap,
    /// Whether draws and dispatches obey the predicate. State is always written.
    pub is_conditional: bool,
    ring: Ring,
    /// A compute ring has no predicate, and skips a dispatch if the word here is zero. A secondary
    /// command buffer that inherits its condition has none, and only marks its dispatches.
    pub condition: Option<u64>,
    pub has_scratch_dispatch: bool,
    /// The segments that have reached their length, and the one that follows them.
    full: Vec<CommandStream>,
    current: CommandStream,
    context: Context,
    /// Whether primitive restart is on, if this stream has said.
    restarts: Option<bool>,
    /// Its last draw is known to have been without NGG.
    is_without_ngg: bool,
    /// The segments in GPU memory, from the last to the first, with their lengths.
    finished: Vec<(Block, u32)>,
    /// Why packets have been dropped.
    failure: Option<vk::Result>,
}

impl Stream {
    pub fn new(generation: Generation, ring: Ring) -> Self {
        let map = RegisterMap::of(generation);
        Self {
            map,
            is_conditional: false,
            ring,
            condition: None,
            has_scratch_dispatch: false,
            full: Vec::new(),
            current: CommandStream::new(map),
            context: Context::new(map),
            restarts: None,
            is_without_ngg: false,
            finished: Vec::new(),
            failure: None,
        }
    }

    pub fn map(&self) -> RegisterMap {
        self.map
    }

    pub fn ring(&self) -> Ring {
        self.ring
    }

    #[inline]
    fn segment(&mut self) -> &mut CommandStream {
        if self.current.words().len() >= SEGMENT_DWORDS {
            self.start_segment();
        }
        &mut self.current
    }

    #[cold]
    fn start_segment(&mut self) {
        self.full.push(std::mem::replace(&mut self.current, CommandStream::new(self.map)));
        // One command can make any number of packets.
        self.failure = self.failure.or_else(|| host_memory::check().err());
        if self.failure.is_some() {
            self.full.clear();
        }
    }

    /// Any packet but a draw or a dispatch.
    pub fn push(&mut self, packet: Packet) {
        match (self.ring, packet) {
            // There is no prefetcher to hold back.
            (Ring::Compute, Packet::PfpSyncMe) => {}
            (Ring::Compute, Packet::AcquireMem { .. }) => self.segment().push_for_compute(packet),
            _ => self.segment().push(packet),
        }
    }

    #[inline(always)]
    pub fn draw(&mut self, packet: Packet) {
        if self.context.has_unwritten() {
            self.context.write_arrays(&mut self.current);
        }
        self.launch(packet);
    }

    /// A draw whose context is written, or a dispatch.
    #[inline(always)]
    pub fn launch(&mut self, packet: Packet) {
        match self.is_conditional {
            true => self.launch_on_condition(packet),
            false => self.segment().push_inline(packet),
        }
    }

    #[inline(never)]
    fn launch_on_condition(&mut self, packet: Packet) {
        let condition = self.condition.filter(|_| self.ring == Ring::Compute);
        let segment = self.segment();
        let Some(address) = condition else { return segment.push_predicated(packet) };
        let is_indirect = matches!(packet, Packet::DispatchIndirectAt { .. });
        let dwords = DISPATCH_DWORDS[usize::from(is_indirect)];
        segment.push(Packet::ConditionalExecute { address, dwords });
        segment.push(packet);
    }

    /// A packet that the end of a buffer must not part from the last.
    pub fn follow_with(&mut self, packet: Packet) {
        self.current.push(packet);
    }

    /// Packets, none of them a draw, that the end of a buffer must not part.
    pub fn push_together(&mut self, packets: &[Packet]) {
        let segment = self.segment();
        packets.iter().for_each(|&packet| segment.push(packet));
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: u32) {
        self.set_at(self.current.address_of(register), value);
    }

    #[inline(always)]
    fn set_at(&mut self, address: u32, value: u32) {
        if !self.context.holds(address, value) {
            self.change(address, value);
        }
    }

    #[inline(never)]
    fn change(&mut self, address: u32, value: u32) {
        if self.context.change(address, value) {
            self.segment().set_at(address, &[value]);
        }
    }

    /// For what rolls the context unseen.
    pub fn note_new_context(&mut self) {
        self.context.note_new();
    }

    /// Sets a context register that nothing else sets to a word in memory.
    pub fn load(&mut self, register: Register, address: u64) {
        self.push(Packet::LoadRegisters { first: register, count: 1, address });
        self.note_new_context();
    }

    /// Navi21 can hang on a change from NGG to the older stages, unless its front end is flushed.
    pub fn set_ngg(&mut self, uses_ngg: bool) {
        let was_without = std::mem::replace(&mut self.is_without_ngg, !uses_ngg);
        if self.map == RegisterMap::Gfx10 && !uses_ngg && !was_without {
            self.push(Packet::EventWrite { event: VGT_EVENT_TYPE::VGT_FLUSH, address: None });
        }
    }

    pub fn set_restarts(&mut self, restarts: bool) {
        use VGT_MULTI_PRIM_IB_RESET_EN::*;
        if self.restarts.replace(restarts) == Some(restarts) {
            return;
        }
        // Gfx10 can give a draw the restarts of its neighbour, unless something comes between.
        if self.map == RegisterMap::Gfx10 {
            self.push(Packet::EventWrite { event: VGT_EVENT_TYPE::SQ_NON_EVENT, address: None });
        }
        let word = RESET_EN.of(restarts) | DISABLE_FOR_AUTO_INDEX.mask(self.map);
        self.set(VGT_MULTI_PRIM_IB_RESET_EN, word);
    }

    pub fn set_all(&mut self, settings: impl IntoIterator<Item = Setting>) {
        settings.into_iter().for_each(|(register, value)| self.set(register, value));
    }

    pub fn set_prebuilt(&mut self, prebuilt: &Prebuilt) {
        self.segment().append(prebuilt.packets.words());
        prebuilt.context.iter().for_each(|&(address, value)| self.set_at(address, value));
    }

    /// Sets consecutive shader registers.
    #[inline]
    pub fn set_many(&mut self, first: Register, values: &[u32]) {
        self.segment().set_many(first, values);
    }

    /// Runs the packets of a secondary command buffer.
    pub fn execute(&mut self, secondary: &Self) {
        self.has_scratch_dispatch |= secondary.has_scratch_dispatch;
        match self.ring {
            Ring::Graphics => secondary.commands().into_iter().for_each(|it| self.call(it)),
            Ring::Compute => secondary
                .full
                .iter()
                .chain([&secondary.current])
                .for_each(|it| self.copy(it.words())),
        }
    }

    /// A compute ring cannot call a buffer.
    fn copy(&mut self, mut words: &[u32]) {
        while let Ok(parsed) = parse(words) {
            let (whole, rest) = words.split_at(parsed.dwords);
            // A skip stays in one segment with what it skips.
            let skipped = match parsed.packet {
                Packet::ConditionalExecute { dwords, .. } => dwords as usize,
                _ => 0,
            };
            match parsed.predicated {
                true => self.launch(parsed.packet),
                false => self.segment().append(&words[..whole.len() + skipped]),
            }
            words = &rest[skipped..];
        }
    }

    fn call(&mut self, Commands { address, dwords, .. }: Commands) {
        self.push(Packet::IndirectBuffer { address, dwords, chain: false });
        (self.context, self.restarts, self.is_without_ngg) = (Context::new(self.map), None, false);
    }

    /// Fails if packets have been dropped.
    pub fn check(&self) -> Result {
        self.failure.map_or(Ok(()), Err)
    }

    /// Moves the packets to GPU memory, as a chain of buffers.
    pub fn finish(&mut self, heap: &Heap) -> Result {
        self.check()?;
        let last = std::mem::replace(&mut self.current, CommandStream::new(self.map));
        self.full.extend(Some(last).filter(|it| !it.words().is_empty()));
        while let Some(mut segment) = self.full.pop() {
            if let Some(Commands { address, dwords, .. }) = self.commands() {
                while !(segment.words().len() + CHAIN_DWORDS).is_multiple_of(FETCH_DWORDS) {
                    segment.push(Packet::Nop);
                }
                segment.push(Packet::IndirectBuffer { address, dwords, chain: true });
            }
            segment.align(FETCH_DWORDS);
            self.finished.push((heap.upload(segment.words())?, segment.words().len() as u32));
        }
        Ok(())
    }

    /// The start of the chain, unless there are no packets.
    pub fn commands(&self) -> Option<Commands> {
        self.finished.last().map(|(block, dwords)| Commands {
            address: block.address(),
            dwords: *dwords,
            has_scratch_dispatch: self.has_scratch_dispatch,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Placement;

    #[test]
    fn a_long_stream_runs_as_one_chain() {
        let gpu = crate::gpu::for_tests();
        let heap = Heap::new(gpu.clone(), Placement::Host);
        let words = heap.upload(&[0u32; 3]).unwrap();
        let mut stream = Stream::new(Generation::Gfx9, Ring::Graphics);
        for index in 0..3 {
            stream.push(Packet::WriteData { address: words.address() + 4 * index, values: &[7] });
            (0..SEGMENT_DWORDS).for_each(|_| stream.push(Packet::Nop));
        }
        stream.finish(&heap).unwrap();
        assert!(stream.finished.iter().all(|(_, dwords)| dwords.is_multiple_of(8)));
        gpu.wait(Ring::Graphics, gpu.submit(Ring::Graphics, stream.commands().as_slice()).unwrap())
            .unwrap();
        assert_eq!(words.read::<u32>(0, 3), [7; 3]);
    }

    #[test]
    fn only_context_registers_that_are_known_are_skipped() {
        let mut stream = Stream::new(Generation::Gfx9, Ring::Graphics);
        let mut is_written = |step: &dyn Fn(&mut Stream)| {
            let before = stream.segment().words().len();
            step(&mut stream);
            stream.segment().words().len() > before
        };
        assert!(is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(!is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(is_written(&|s| s.call(Commands {
            address: 256,
            dwords: 8,
            has_scratch_dispatch: false
        })));
        assert!(is_written(&|s| s.set(CB_TARGET_MASK, 1)));
        assert!(is_written(&|s| s.set(COMPUTE_START_X, 1)));
        assert!(is_written(&|s| s.set(COMPUTE_START_X, 1)));
    }
}
