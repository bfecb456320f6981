//! Packets on their way to GPU memory.

use std::ops::Range;

use amdgpu::Generation;
use amdgpu::pm4::{CommandStream, MAX_BUFFER_DWORDS, Packet, Ring, parse};
use amdgpu::registers::*;
use arrayvec::ArrayVec;
use ash::vk;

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
const CONTEXT_DWORDS: usize = (Space::Context.end() - Space::Context.start()) as usize / 4;

/// Context registers of which the chip must be given all that are in use if any changes, so they
/// are written at the draw. The scissors go last.
const fn arrays(map: RegisterMap) -> [Range<usize>; ARRAYS] {
    // Gfx12 has a viewport's range of depth beside its transform.
    let (viewport, depth_range) = if matches!(map, RegisterMap::Gfx12) { (8, 0) } else { (6, 2) };
    [
        array(PA_CL_GB_VERT_CLIP_ADJ, 4, map),
        array(PA_CL_VPORT_XSCALE, viewport * 16, map),
        array(PA_SC_VPORT_ZMIN_0, depth_range * 16, map),
        array(PA_SC_VPORT_SCISSOR_0_TL, 2 * 16, map),
    ]
}
const ARRAYS: usize = 4;
static ARRAYS_BY_MAP: [[Range<usize>; ARRAYS]; RegisterMap::ALL.len()] = {
    let [a, b, c, d] = RegisterMap::ALL;
    [arrays(a), arrays(b), arrays(c), arrays(d)]
};
const SCISSORS: usize = ARRAYS - 1;

const fn context_index(register: Register, map: RegisterMap) -> usize {
    (register.address(map).expect("the chip has the register") - Space::Context.start()) as usize
        / 4
}

const fn array(first: Register, dwords: usize, map: RegisterMap) -> Range<usize> {
    context_index(first, map)..context_index(first, map) + dwords
}

fn push_conditional(segment: &mut CommandStream, dispatch: Packet, condition: Option<u64>) {
    let Some(address) = condition else { return segment.push_predicated(dispatch) };
    let is_indirect = matches!(dispatch, Packet::DispatchIndirectAt { .. });
    segment.push(Packet::ConditionalExecute {
        address,
        dwords: DISPATCH_DWORDS[usize::from(is_indirect)],
    });
    segment.push(dispatch);
}

pub struct Stream {
    map: RegisterMap,
    /// Whether draws and dispatches obey the predicate. State is always written.
    pub is_conditional: bool,
    ring: Ring,
    /// A compute ring has no predicate, and skips a dispatch if the word here is zero. A secondary
    /// command buffer that inherits its condition has none, and only marks its dispatches.
    pub condition: Option<u64>,
    pub has_scratch_dispatch: bool,
    segments: Vec<CommandStream>,
    /// The context registers that this stream has set. Each change makes the chip start a new
    /// context, of which it has few, so values that are already there are not written again.
    context: Vec<Option<u32>>,
    /// Which of the [`arrays`] the next draw must write.
    unwritten: [bool; ARRAYS],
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
        Self {
            map: RegisterMap::of(generation),
            is_conditional: false,
            ring,
            condition: None,
            has_scratch_dispatch: false,
            segments: Vec::new(),
            context: Vec::new(),
            unwritten: [false; _],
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
        if self.segments.last().is_none_or(|last| last.words().len() >= SEGMENT_DWORDS) {
            self.start_segment();
        }
        self.segments.last_mut().expect("there is a segment")
    }

    #[cold]
    fn start_segment(&mut self) {
        // One command can make any number of packets.
        self.failure = self.failure.or_else(|| host_memory::check().err());
        if self.failure.is_some() {
            self.segments.clear();
        }
        self.segments.push(CommandStream::new(self.map));
    }

    fn push_to_compute_ring(&mut self, packet: Packet) {
        match packet {
            // There is no prefetcher to hold back.
            Packet::PfpSyncMe => {}
            Packet::AcquireMem { .. } => self.segment().push_for_compute(packet),
            Packet::DispatchDirect { .. } | Packet::DispatchIndirectAt { .. }
                if self.is_conditional =>
            {
                let condition = self.condition;
                push_conditional(self.segment(), packet, condition);
            }
            _ => self.segment().push(packet),
        }
    }

    #[inline]
    pub fn push(&mut self, packet: Packet) {
        if self.ring == Ring::Compute {
            return self.push_to_compute_ring(packet);
        }
        use Packet::{DrawIndex2, DrawIndexAuto, DrawIndexOffset2, DrawIndirect};
        let is_draw = matches!(
            packet,
            DrawIndexAuto { .. } | DrawIndex2 { .. } | DrawIndexOffset2 { .. } | DrawIndirect(_)
        );
        let is_dispatch =
            matches!(packet, Packet::DispatchDirect { .. } | Packet::DispatchIndirect { .. });
        if is_draw && self.unwritten != [false; _] {
            self.write_arrays();
        }
        match self.is_conditional && (is_draw || is_dispatch) {
            true => self.segment().push_predicated(packet),
            false => self.segment().push(packet),
        }
    }

    /// Packets, none of them a draw, that the end of a buffer must not part.
    pub fn push_together(&mut self, packets: &[Packet]) {
        let segment = self.segment();
        packets.iter().for_each(|&packet| segment.push(packet));
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: u32) {
        let offset = register.address(self.map).unwrap_or(0).wrapping_sub(Space::Context.start());
        if self.context.get(offset as usize / 4) != Some(&Some(value)) {
            self.change(register, value);
        }
    }

    fn change(&mut self, register: Register, value: u32) {
        if register.space(self.map) == Some(Space::Context) {
            self.context.resize(CONTEXT_DWORDS, None);
            let index = context_index(register, self.map);
            self.context[index] = Some(value);
            self.note_new_context();
            if let Some(array) =
                ARRAYS_BY_MAP[self.map as usize].iter().position(|array| array.contains(&index))
            {
                self.unwritten[array] = true;
                return;
            }
        }
        self.segment().set(register, value);
    }

    /// Vega10 can lose the viewport scissors when it starts a new context.
    pub fn note_new_context(&mut self) {
        self.context.resize(CONTEXT_DWORDS, None);
        self.unwritten[SCISSORS] |= self.map == RegisterMap::Gfx9;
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

    #[inline(never)]
    fn write_arrays(&mut self) {
        let unwritten = std::mem::take(&mut self.unwritten);
        for (array, is_unwritten) in ARRAYS_BY_MAP[self.map as usize].iter().cloned().zip(unwritten)
        {
            if is_unwritten {
                let first = Register::at(Space::Context.start()).plus(array.start as u32);
                let values: ArrayVec<_, { 8 * 16 }> =
                    self.context[array].iter().map_while(|known| *known).collect();
                self.segment().set_many(first, &values);
            }
        }
    }

    pub fn set_all(&mut self, settings: impl IntoIterator<Item = Setting>) {
        settings.into_iter().for_each(|(register, value)| self.set(register, value));
    }

    pub fn set_prebuilt(&mut self, prebuilt: &Prebuilt) {
        self.segment().append(prebuilt.packets.words());
        self.set_all(prebuilt.context.iter().copied());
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
            Ring::Compute => secondary.segments.iter().for_each(|it| self.copy(it.words())),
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
                true => self.push(parsed.packet),
                false => self.segment().append(&words[..whole.len() + skipped]),
            }
            words = &rest[skipped..];
        }
    }

    fn call(&mut self, Commands { address, dwords, .. }: Commands) {
        self.push(Packet::IndirectBuffer { address, dwords, chain: false });
        self.context.clear();
        (self.unwritten, self.restarts, self.is_without_ngg) = ([false; _], None, false);
    }

    /// Fails if packets have been dropped.
    pub fn check(&self) -> Result {
        self.failure.map_or(Ok(()), Err)
    }

    /// Moves the packets to GPU memory, as a chain of buffers.
    pub fn finish(&mut self, heap: &Heap) -> Result {
        self.check()?;
        while let Some(mut segment) = self.segments.pop() {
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
