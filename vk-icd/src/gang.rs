//! What lets task shaders run on the compute ring, in one submission with the graphics ring's packets.

use std::sync::Arc;

use amdgpu::mesh::{DRAW_ENTRY_BYTES, control};
use amdgpu::pm4::{Compare, DmaSource, Packet, Ring};
use amdgpu::registers::VGT_EVENT_TYPE::CS_PARTIAL_FLUSH;
use spirv_compile::TaskRing;

use crate::Result;
use crate::command::Stream;
use crate::gpu::{Block, Chip, Commands, Gpu, Heap, Memory, Placement};

pub struct Gang {
    pub ring: Arc<dyn Memory>,
    /// A word for each ring to signal the other by.
    signals: Block,
    /// What starts and what ends a submission: the graphics ring's packets, and the compute ring's.
    bounds: Vec<[Stream; 2]>,
}

impl Gang {
    /// `preamble` is the compute ring's.
    pub fn new(gpu: &dyn Gpu, chip: &Chip, heaps: [&Heap; 2], preamble: Stream) -> Result<Self> {
        let [heap, uncached] = heaps;
        let ring = gpu.allocate(TaskRing::BYTES.into(), Placement::Device)?;
        let mut gang = Self { ring, signals: uncached.upload(&[0u32; 2])?, bounds: Vec::new() };
        let stream = |ring| Stream::new(chip.target.generation, ring);
        let (mut start, mut end) =
            ([stream(Ring::Graphics), preamble], [Ring::Graphics, Ring::Compute].map(stream));
        gang.empty_ring(&mut start[0]);
        let [graphics, compute] = &mut start;
        gang.order(graphics, compute);
        start.iter_mut().for_each(|it| it.push(Packet::TaskRing { address: gang.ring.address() }));
        // The kernel's fence is the graphics ring's alone.
        let [graphics, compute] = &mut end;
        compute.push(Packet::EventWrite { event: CS_PARTIAL_FLUSH, address: None });
        gang.order(compute, graphics);
        start.iter_mut().chain(&mut end).try_for_each(|it| it.finish(heap))?;
        gang.bounds = vec![start, end];
        Ok(gang)
    }

    /// The counts start at the second lap, on which an entry of zeros is not ready.
    fn empty_ring(&self, stream: &mut Stream) {
        let (address, entries) = (self.ring.address(), TaskRing::ENTRIES);
        let draws = address + u64::from(TaskRing::DRAWS);
        for count in [control::WRITTEN, control::READ, control::RELEASED] {
            stream.push(Packet::WriteData { address: address + count, values: &[entries, 0] });
        }
        stream.push(Packet::WriteData { address: address + control::ENTRIES, values: &[entries] });
        let values = &[draws as u32, (draws >> 32) as u32];
        stream.push(Packet::WriteData { address: address + control::DRAW_RING, values });
        let (source, bytes) = (DmaSource::Fill(0), entries * DRAW_ENTRY_BYTES);
        stream.push(Packet::DmaData { source, destination: Some(draws), bytes, sync: true });
    }

    /// Holds one ring until the other has got this far. The first also waits until its last signal has
    /// been taken, so that one word serves all command buffers.
    pub fn order(&self, first: &mut Stream, second: &mut Stream) {
        let address = self.signals.address() + 4 * u64::from(first.ring() == Ring::Compute);
        for (stream, reference) in [(first, 0), (second, 1)] {
            stream.push(Packet::WaitMemory {
                address,
                compare: Compare::Equal,
                reference,
                mask: u32::MAX,
            });
            stream.push(Packet::WriteData { address, values: &[1 - reference] });
        }
    }

    pub fn around(&self, commands: &[Commands]) -> Vec<Commands> {
        let bound =
            |index: usize| self.bounds[index][0].commands_with(Some(&self.bounds[index][1]));
        [bound(0).as_slice(), commands, bound(1).as_slice()].concat()
    }
}
