//! The buffers that feed a draw its indices and attributes.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::pm4::Packet;
use amdgpu::registers::{VGT_INDEX_TYPE, VGT_INDEX_TYPE_MODE};
use ash::vk;

use super::Recorder;
use crate::buffer::Buffer;
use crate::ffi::Given;
use crate::physical::limits::MAX_VERTEX_BUFFERS;
use crate::state::VertexSlot;

#[derive(Clone, Default)]
pub(super) struct VertexInput {
    vertex_buffers: [Span; MAX_VERTEX_BUFFERS],
    /// The address of their descriptors, until they or the layout change.
    pub table: Option<u64>,
    indices: Span,
    index_type: vk::IndexType,
    /// How many indices there are, while the chip has their type and their place.
    written_indices: Option<u32>,
}

impl VertexInput {
    /// A draw without indices overwrites their type.
    pub fn forget_indices(&mut self) {
        self.written_indices = None;
    }
}

#[derive(Clone, Copy, Default)]
struct Span {
    address: u64,
    bytes: u32,
}

impl Span {
    fn new(buffer: &Buffer, offset: u64, size: u64) -> Self {
        Self { address: buffer.address(offset), bytes: buffer.range(offset, size) as u32 }
    }
}

impl Recorder {
    pub fn bind_index_buffer(&mut self, buffer: Option<&Buffer>, offset: u64, kind: vk::IndexType) {
        self.bind_index_buffer2(buffer, offset, vk::WHOLE_SIZE, kind);
    }

    pub fn bind_index_buffer2(
        &mut self,
        buffer: Option<&Buffer>,
        offset: u64,
        size: u64,
        kind: vk::IndexType,
    ) {
        self.graphics.input.indices =
            buffer.map(|buffer| Span::new(buffer, offset, size)).unwrap_or_default();
        self.graphics.input.index_type = kind;
        self.graphics.input.forget_indices();
    }

    pub fn bind_vertex_buffers(
        &mut self,
        first: u32,
        buffers: &[Given<vk::Buffer>],
        offsets: &[u64],
    ) {
        self.bind_vertex_buffers2(first, buffers, offsets, &[], &[]);
    }

    pub fn bind_vertex_buffers2(
        &mut self,
        first: u32,
        buffers: &[Given<vk::Buffer>],
        offsets: &[u64],
        sizes: &[u64],
        strides: &[u64],
    ) {
        let graphics = &mut self.graphics;
        for (index, buffer) in buffers.iter().map(Given::object).enumerate() {
            let binding = first as usize + index;
            let size = sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE);
            graphics.input.vertex_buffers[binding] =
                buffer.map(|buffer| Span::new(buffer, offsets[index], size)).unwrap_or_default();
            if let Some(&stride) = strides.get(index) {
                graphics.state.strides[binding] = stride as u32;
            }
        }
        (graphics.bindings.is_written, graphics.input.table) = (false, None);
    }

    pub(super) fn vertex_table(&mut self) -> u64 {
        if let Some(address) = self.graphics.input.table {
            return address;
        }
        let slots = self.graphics.state.vertex_layout.as_ref().map_or(0, |it| it.slots.len());
        let descriptors = Vec::from_iter((0..slots).map(|slot| self.vertex_descriptor(slot)));
        let address = self.upload(&descriptors);
        *self.graphics.input.table.insert(address)
    }

    pub(super) fn vertex_descriptor(&self, slot: usize) -> [u32; 4] {
        let layout = self.graphics.state.vertex_layout.as_ref().expect("the shader has attributes");
        let VertexSlot { binding, element_bytes } = layout.slots[slot];
        let Span { address, bytes } = self.graphics.input.vertex_buffers[binding as usize];
        let stride = self.graphics.state.strides[binding as usize];
        // The chip checks only the index, so to be robust an element must lie wholly inside.
        let needed = if self.device.compiler.robust_buffers { element_bytes } else { 1 };
        let (stride, records) = match bytes.checked_sub(needed) {
            Some(slack) => (stride, slack.checked_div(stride).map_or(u32::MAX, |last| last + 1)),
            // On gfx9 no records with no stride would turn the check off.
            None => (1, 0),
        };
        BufferDescriptor { stride, ..BufferDescriptor::raw(address, records) }
            .to_words(self.device.generation())
    }

    /// Gives the number of indices in the buffer.
    #[inline]
    pub(super) fn prepare_indices(&mut self) -> u32 {
        self.graphics.input.written_indices.unwrap_or_else(|| self.write_indices())
    }

    fn write_indices(&mut self) -> u32 {
        let Span { address, bytes } = self.graphics.input.indices;
        let (kind, indices) = match self.graphics.input.index_type {
            vk::IndexType::UINT8_KHR => (VGT_INDEX_TYPE_MODE::VGT_INDEX_8, bytes),
            vk::IndexType::UINT16 => (VGT_INDEX_TYPE_MODE::VGT_INDEX_16, bytes / 2),
            _ => (VGT_INDEX_TYPE_MODE::VGT_INDEX_32, bytes / 4),
        };
        self.stream.set(VGT_INDEX_TYPE, kind);
        self.stream.push(Packet::IndexBase { address });
        self.stream.push(Packet::IndexBufferSize { indices });
        *self.graphics.input.written_indices.insert(indices)
    }
}
