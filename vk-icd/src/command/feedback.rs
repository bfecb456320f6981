//! Transform feedback.
//!
//! Shaders write the buffers. Before gfx11 fixed function keeps their offsets and tells each wave what
//! fits. Later the shaders do that too, with the offsets in registers on gfx11 and in memory on gfx12.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::pm4::{Compare, CopyDestination, CopySource, Packet, StreamoutOffset};
use amdgpu::registers::*;
use ash::vk;
use spirv_compile::UserData;

use super::{Recorder, Stream};
use crate::buffer::Buffer;
use crate::physical::limits::MAX_FEEDBACK_BUFFERS;
use crate::pipeline::FrontEnd;
use crate::query::ActiveQueries;

/// The words from one buffer's registers to the next one's.
const REGISTER_STRIDE: u32 = 4;

/// Gfx12's ordered id and offset of each buffer, before anything is written.
const FIRST_OFFSETS: [u32; 2 * MAX_FEEDBACK_BUFFERS] = [0; _];

#[derive(Default)]
pub(super) struct FeedbackState {
    /// The address and the bytes of each that is bound.
    buffers: [Option<(u64, u32)>; MAX_FEEDBACK_BUFFERS],
    /// The address of their descriptors, while they are written.
    table: Option<u64>,
}

impl FeedbackState {
    /// Fixed function also counts the primitives that are generated, but only while it is on.
    pub fn write_enables(&self, stream: &mut Stream, front: &FrontEnd, queries: ActiveQueries) {
        use VGT_STRMOUT_CONFIG::*;
        if !VGT_STRMOUT_CONFIG.exists(stream.map()) {
            return;
        }
        let captures = self.table.is_some() && front.feedback.iter().any(|it| it.stride != 0);
        let is_on = !front.uses_ngg && (captures || queries.generated > 0);
        let mut written = 0;
        for (index, (buffer, bound)) in (0..).zip(front.feedback.iter().zip(self.buffers)) {
            if is_on && buffer.stride != 0 && bound.is_some() {
                stream
                    .set(VGT_STRMOUT_VTX_STRIDE_0.plus(index * REGISTER_STRIDE), buffer.stride / 4);
                written |= 1 << (buffer.stream * MAX_FEEDBACK_BUFFERS as u32 + index);
            }
        }
        let streams = [STREAMOUT_0_EN, STREAMOUT_1_EN, STREAMOUT_2_EN, STREAMOUT_3_EN];
        stream.set(VGT_STRMOUT_CONFIG, streams.iter().map(|enable| enable.of(is_on)).sum());
        stream.set(VGT_STRMOUT_BUFFER_CONFIG, written);
    }
}

/// For each buffer, where the application keeps its offset.
fn counter_addresses(
    first: u32,
    counters: &[Option<&Buffer>],
    offsets: &[u64],
) -> [Option<u64>; MAX_FEEDBACK_BUFFERS] {
    std::array::from_fn(|buffer| {
        let index = buffer.checked_sub(first as usize)?;
        Some((*counters.get(index)?)?.address(offsets.get(index).copied().unwrap_or(0)))
    })
}

impl Recorder {
    pub fn bind_feedback_buffers(
        &mut self,
        first: u32,
        buffers: Vec<&Buffer>,
        offsets: &[u64],
        sizes: &[u64],
    ) {
        for (index, buffer) in buffers.into_iter().enumerate() {
            let bytes =
                buffer.range(offsets[index], sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE));
            self.feedback.buffers[first as usize + index] =
                Some((buffer.address(offsets[index]), bytes as u32 & !3));
        }
    }

    /// While nothing is captured, the buffers have no size.
    pub(super) fn feedback_table(&mut self) -> u64 {
        self.feedback.table.unwrap_or_else(|| self.upload_feedback_table([None; _]))
    }

    fn upload_feedback_table(
        &mut self,
        buffers: [Option<(u64, u32)>; MAX_FEEDBACK_BUFFERS],
    ) -> u64 {
        let descriptors = buffers.map(Option::unwrap_or_default).map(|(address, bytes)| {
            BufferDescriptor::raw(address, bytes).to_words(self.device.generation())
        });
        self.upload(&[descriptors.as_flattened(), &FIRST_OFFSETS].concat())
    }

    pub fn begin_feedback(&mut self, first: u32, counters: Vec<Option<&Buffer>>, offsets: &[u64]) {
        let (buffers, target) = (self.feedback.buffers, *self.device.target());
        let table = self.upload_feedback_table(buffers);
        self.feedback.table = Some(table);
        self.graphics.mark_changed();
        self.wait_for_feedback();
        let is_in_memory = target.has_ngg_feedback && !target.has_feedback_registers;
        if is_in_memory {
            // The command buffer may have run before.
            let address = table + u64::from(UserData::FEEDBACK_OFFSETS);
            self.stream.push(Packet::WriteData { address, values: &FIRST_OFFSETS });
            self.stream.set(GE_GS_ORDERED_ID_BASE, 0);
        }
        for (buffer, (bound, counter)) in
            (0..).zip(buffers.into_iter().zip(counter_addresses(first, &counters, offsets)))
        {
            let Some((_, bytes)) = bound else { continue };
            if target.has_ngg_feedback {
                let source = counter.map_or(CopySource::Immediate(0), CopySource::Memory);
                let (_, destination) = self.offset_of(table, buffer);
                self.stream.push(Packet::CopyData { source, destination, wide: false });
            } else {
                self.stream
                    .set(VGT_STRMOUT_BUFFER_SIZE_0.plus(buffer * REGISTER_STRIDE), bytes / 4);
                let offset =
                    Some(counter.map_or(StreamoutOffset::Bytes(0), StreamoutOffset::Memory));
                self.stream.push(Packet::StreamoutUpdate { buffer, store: None, offset });
                self.stream.note_new_context();
            }
        }
        if is_in_memory {
            self.barrier();
        }
    }

    pub fn end_feedback(&mut self, first: u32, counters: Vec<Option<&Buffer>>, offsets: &[u64]) {
        let Some(table) = self.feedback.table.take() else { return };
        self.graphics.mark_changed();
        self.wait_for_feedback();
        let (buffers, by_shaders) = (self.feedback.buffers, self.device.target().has_ngg_feedback);
        for (buffer, (bound, store)) in
            (0..).zip(buffers.into_iter().zip(counter_addresses(first, &counters, offsets)))
        {
            match store.filter(|_| bound.is_some()) {
                Some(address) if by_shaders => {
                    let ((source, _), destination) =
                        (self.offset_of(table, buffer), CopyDestination::Memory(address));
                    self.stream.push(Packet::CopyData { source, destination, wide: false });
                }
                Some(_) => {
                    self.stream.push(Packet::StreamoutUpdate { buffer, store, offset: None })
                }
                None => {}
            }
            // A query may turn fixed function on again, and nothing must then be written.
            if !by_shaders {
                self.stream.set(VGT_STRMOUT_BUFFER_SIZE_0.plus(buffer * REGISTER_STRIDE), 0);
            }
        }
    }

    /// Where shaders keep a buffer's offset, as either end of a copy.
    fn offset_of(&self, table: u64, buffer: u32) -> (CopySource, CopyDestination) {
        if self.device.target().has_feedback_registers {
            let register = GDS_STRMOUT_DWORDS_WRITTEN_0.plus(buffer);
            return (CopySource::Register(register), CopyDestination::Register(register));
        }
        let address = table + u64::from(UserData::FEEDBACK_OFFSETS + 8 * buffer + 4);
        (CopySource::Memory(address), CopyDestination::Memory(address))
    }

    /// Waits until earlier draws have moved the offsets.
    fn wait_for_feedback(&mut self) {
        if self.device.target().has_ngg_feedback {
            return self.barrier();
        }
        let (register, done) = (CP_STRMOUT_CNTL, CP_STRMOUT_CNTL::OFFSET_UPDATE_DONE.mask());
        self.stream.push(Packet::WriteRegisters { first: register, values: &[0] });
        self.stream.push(Packet::EventWrite {
            event: VGT_EVENT_TYPE::SO_VGTSTREAMOUT_FLUSH,
            address: None,
        });
        self.stream.push(Packet::WaitRegister {
            register,
            compare: Compare::Equal,
            reference: done,
            mask: done,
        });
    }
}
