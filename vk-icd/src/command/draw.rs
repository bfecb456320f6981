//! Draws, and the buffers that feed them.

use std::sync::Arc;

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::pm4::{DrawIndirect, Packet};
use amdgpu::registers::VGT_DI_SOURCE_SELECT::{DI_SRC_SEL_AUTO_INDEX, DI_SRC_SEL_DMA};
use amdgpu::registers::{VGT_DRAW_INITIATOR, VGT_INDEX_TYPE, VGT_INDEX_TYPE_MODE};
use ash::vk;
use spirv_compile::UserData;

use super::{Bindings, DrawState, Recorder};
use crate::buffer::Buffer;
use crate::physical::limits::MAX_VERTEX_BUFFERS;
use crate::pipeline::{GraphicsPipeline, TargetFormats};
use crate::registers;

#[derive(Clone, Default)]
pub struct GraphicsState {
    pub targets: TargetFormats,
    pipeline: Option<Arc<GraphicsPipeline>>,
    pipeline_is_written: bool,
    draw: DrawState,
    counts_samples: bool,
    /// Covers `targets`, `draw` and `counts_samples`.
    draw_is_written: bool,
    pub(super) bindings: Bindings,
    vertex_buffers: [Span; MAX_VERTEX_BUFFERS],
    indices: Span,
    index_type: vk::IndexType,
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

/// Where indirect draws find their arguments.
struct Arguments<'a> {
    buffer: &'a Buffer,
    offset: u64,
    stride: u32,
    count: u32,
    count_address: Option<u64>,
}

impl GraphicsState {
    pub(super) fn bind(&mut self, pipeline: &Arc<GraphicsPipeline>) {
        self.draw.adopt(&pipeline.fixed.draw, &pipeline.fixed.dynamic);
        self.pipeline = Some(pipeline.clone());
        self.mark_changed();
    }

    pub(super) fn mark_changed(&mut self) {
        self.pipeline_is_written = false;
        self.draw_is_written = false;
        self.bindings.is_written = false;
    }

    pub fn change(&mut self) -> &mut DrawState {
        self.draw_is_written = false;
        &mut self.draw
    }

    fn pipeline(&self) -> &Arc<GraphicsPipeline> {
        self.pipeline.as_ref().expect("no graphics pipeline is bound")
    }
}

fn initiator(is_indexed: bool) -> u32 {
    VGT_DRAW_INITIATOR::SOURCE_SELECT.of(if is_indexed {
        DI_SRC_SEL_DMA
    } else {
        DI_SRC_SEL_AUTO_INDEX
    })
}

impl Recorder {
    pub fn count_samples(&mut self, counts: bool) {
        self.graphics.counts_samples = counts;
        self.graphics.draw_is_written = false;
    }

    pub fn bind_index_buffer(&mut self, buffer: &Buffer, offset: u64, kind: vk::IndexType) {
        self.graphics.indices = Span::new(buffer, offset, vk::WHOLE_SIZE);
        self.graphics.index_type = kind;
    }

    pub fn bind_vertex_buffers(&mut self, first: u32, buffers: Vec<&Buffer>, offsets: &[u64]) {
        self.bind_vertex_buffers2(first, buffers, offsets, &[], &[]);
    }

    pub fn bind_vertex_buffers2(
        &mut self,
        first: u32,
        buffers: Vec<&Buffer>,
        offsets: &[u64],
        sizes: &[u64],
        strides: &[u64],
    ) {
        let graphics = &mut self.graphics;
        for (index, buffer) in buffers.into_iter().enumerate() {
            let binding = first as usize + index;
            let size = sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE);
            graphics.vertex_buffers[binding] = Span::new(buffer, offsets[index], size);
            if let Some(&stride) = strides.get(index) {
                graphics.draw.strides[binding] = stride as u32;
            }
        }
        graphics.bindings.is_written = false;
    }

    pub(super) fn vertex_descriptors(&self) -> Vec<[u32; 4]> {
        let attributes = &self.graphics.pipeline().fixed.attributes;
        let bindings = attributes.iter().map(|attribute| attribute.binding + 1).max();
        (0..bindings.unwrap_or(0)).map(|binding| self.vertex_descriptor(binding)).collect()
    }

    pub(super) fn vertex_descriptor(&self, binding: u32) -> [u32; 4] {
        let Span { address, bytes } = self.graphics.vertex_buffers[binding as usize];
        let stride = self.graphics.draw.strides[binding as usize];
        // The chip checks only the index, so to be robust an element must lie wholly inside.
        let needed = match self.device.compiler.robust_buffers {
            true => self.graphics.pipeline().fixed.element_bytes(binding),
            false => 1,
        };
        let Some(slack) = bytes.checked_sub(needed) else {
            // On gfx9 no records with no stride would turn the check off.
            return BufferDescriptor { stride: 1, ..BufferDescriptor::raw(address, 0) }
                .to_words(self.device.generation());
        };
        let records = slack.checked_div(stride).map_or(u32::MAX, |last| last + 1);
        BufferDescriptor { stride, ..BufferDescriptor::raw(address, records) }
            .to_words(self.device.generation())
    }

    pub fn draw(&mut self, count: u32, instances: u32, first_vertex: u32, first_instance: u32) {
        if count != 0 && instances != 0 {
            self.prepare_direct_draw(instances, first_vertex, first_instance);
            self.draw_views(Packet::DrawIndexAuto { count, initiator: initiator(false) });
        }
    }

    pub fn draw_indexed(
        &mut self,
        count: u32,
        instances: u32,
        first_index: u32,
        base_vertex: i32,
        first_instance: u32,
    ) {
        if count != 0 && instances != 0 {
            self.prepare_direct_draw(instances, base_vertex.cast_unsigned(), first_instance);
            let max_indices = self.prepare_indices();
            self.draw_views(Packet::DrawIndexOffset2 {
                first_index,
                max_indices,
                count,
                initiator: initiator(true),
            });
        }
    }

    pub fn draw_indirect(&mut self, buffer: &Buffer, offset: u64, count: u32, stride: u32) {
        self.draw_from(false, Arguments { buffer, offset, stride, count, count_address: None });
    }

    pub fn draw_indexed_indirect(&mut self, buffer: &Buffer, offset: u64, count: u32, stride: u32) {
        self.draw_from(true, Arguments { buffer, offset, stride, count, count_address: None });
    }

    pub fn draw_indirect_count(
        &mut self,
        buffer: &Buffer,
        offset: u64,
        counter: &Buffer,
        counter_offset: u64,
        count: u32,
        stride: u32,
    ) {
        let count_address = Some(counter.address(counter_offset));
        self.draw_from(false, Arguments { buffer, offset, stride, count, count_address });
    }

    pub fn draw_indexed_indirect_count(
        &mut self,
        buffer: &Buffer,
        offset: u64,
        counter: &Buffer,
        counter_offset: u64,
        count: u32,
        stride: u32,
    ) {
        let count_address = Some(counter.address(counter_offset));
        self.draw_from(true, Arguments { buffer, offset, stride, count, count_address });
    }

    fn draw_from(&mut self, indexed: bool, arguments: Arguments) {
        let Arguments { buffer, offset, stride, count, count_address } = arguments;
        if count == 0 {
            return;
        }
        let pipeline = self.prepare_draw();
        let [vertex, _] = &pipeline.programs;
        if indexed {
            self.prepare_indices();
        }
        self.stream.push(Packet::SetBase { address: buffer.address(0), for_dispatches: false });
        self.draw_views(Packet::DrawIndirect(DrawIndirect {
            indexed,
            offset: offset as u32,
            stride,
            count,
            count_address,
            base_vertex: vertex.register_of(UserData::BaseVertex),
            start_instance: vertex.register_of(UserData::BaseInstance),
            draw_index: vertex.register_of(UserData::DrawIndex),
            initiator: initiator(indexed),
        }));
    }

    /// Writes the state that has changed.
    fn prepare_draw(&mut self) -> Arc<GraphicsPipeline> {
        let graphics = &mut self.graphics;
        let pipeline = graphics.pipeline().clone();
        if !std::mem::replace(&mut graphics.pipeline_is_written, true) {
            self.stream.set_all(pipeline.registers.iter().copied());
        }
        if !std::mem::replace(&mut graphics.draw_is_written, true) {
            let (state, fixed) = (&graphics.draw, &pipeline.fixed);
            self.stream.set_all(registers::draw_state(state, fixed, &graphics.targets));
            self.stream.set_all(registers::primitive_assembly(state));
            self.stream.set_all([registers::count_control(
                graphics.counts_samples,
                fixed.targets.samples,
            )]);
        }
        if !std::mem::replace(&mut graphics.bindings.is_written, true) {
            pipeline.programs.iter().for_each(|program| self.write_user_data(program));
        }
        self.running.draws = true;
        pipeline
    }

    fn prepare_direct_draw(&mut self, instances: u32, base_vertex: u32, first_instance: u32) {
        let pipeline = self.prepare_draw();
        let [vertex, _] = &pipeline.programs;
        self.set_argument(vertex, UserData::BaseVertex, &[base_vertex]);
        self.set_argument(vertex, UserData::BaseInstance, &[first_instance]);
        self.set_argument(vertex, UserData::DrawIndex, &[0]);
        self.stream.push(Packet::NumInstances { count: instances });
    }

    /// Gives the number of indices in the buffer.
    fn prepare_indices(&mut self) -> u32 {
        let Span { address, bytes } = self.graphics.indices;
        let (kind, indices) = match self.graphics.index_type {
            vk::IndexType::UINT16 => (VGT_INDEX_TYPE_MODE::VGT_INDEX_16, bytes / 2),
            _ => (VGT_INDEX_TYPE_MODE::VGT_INDEX_32, bytes / 4),
        };
        self.stream.set(VGT_INDEX_TYPE, kind);
        self.stream.push(Packet::IndexBase { address });
        self.stream.push(Packet::IndexBufferSize { indices });
        indices
    }

    fn draw_views(&mut self, draw: Packet) {
        let pipeline = self.graphics.pipeline().clone();
        for view in pipeline.fixed.targets.views() {
            for program in &pipeline.programs {
                self.set_argument(program, UserData::ViewIndex, &[view]);
            }
            self.stream.push(draw);
        }
    }
}
