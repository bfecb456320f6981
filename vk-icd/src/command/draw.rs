//! Draws.

use std::sync::Arc;

use amdgpu::pm4::{DrawIndirect, Packet};
use amdgpu::registers::VGT_DI_SOURCE_SELECT::{DI_SRC_SEL_AUTO_INDEX, DI_SRC_SEL_DMA};
use amdgpu::registers::*;
use spirv_compile::UserData;

use super::vertex_input::VertexInput;
use super::{Bindings, DrawState, Recorder};
use crate::buffer::Buffer;
use crate::pipeline::{GraphicsPipeline, TargetFormats};
use crate::registers;

#[derive(Clone, Default)]
pub struct GraphicsState {
    pub targets: TargetFormats,
    pipeline: Option<Arc<GraphicsPipeline>>,
    pipeline_is_written: bool,
    pub(super) draw: DrawState,
    counts_samples: bool,
    /// Covers `targets`, `draw` and `counts_samples`.
    draw_is_written: bool,
    pub(super) bindings: Bindings,
    pub(super) input: VertexInput,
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

    pub(super) fn pipeline(&self) -> &Arc<GraphicsPipeline> {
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

    /// Draws as many vertices as a counter of transform feedback has bytes for.
    pub fn draw_captured(
        &mut self,
        instances: u32,
        first_instance: u32,
        counter: &Buffer,
        offset: u64,
        skipped: u32,
        stride: u32,
    ) {
        if instances != 0 {
            self.prepare_direct_draw(instances, 0, first_instance);
            self.stream.set(VGT_STRMOUT_DRAW_OPAQUE_OFFSET, skipped);
            self.stream.set(VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE, stride);
            self.stream.load(VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE, counter.address(offset));
            let initiator = initiator(false) | VGT_DRAW_INITIATOR::USE_OPAQUE.of(true);
            self.draw_views(Packet::DrawIndexAuto { count: 0, initiator });
            // AMD requires these of gfx12 after such a draw, and gives no symptom.
            if self.stream.map() == RegisterMap::Gfx12 {
                let event =
                    Packet::EventWrite { event: VGT_EVENT_TYPE::SQ_NON_EVENT, address: None };
                (0..3).for_each(|_| self.stream.push(event));
            }
        }
    }

    fn draw_from(&mut self, indexed: bool, arguments: Arguments) {
        let Arguments { buffer, offset, stride, count, count_address } = arguments;
        if count == 0 {
            return;
        }
        let pipeline = self.prepare_draw();
        let first = pipeline.first_program();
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
            base_vertex: first.register_of(UserData::BaseVertex),
            start_instance: first.register_of(UserData::BaseInstance),
            draw_index: first.register_of(UserData::DrawIndex),
            initiator: initiator(indexed),
        }));
    }

    /// Writes the state that has changed.
    fn prepare_draw(&mut self) -> Arc<GraphicsPipeline> {
        let graphics = &mut self.graphics;
        let pipeline = graphics.pipeline().clone();
        if !std::mem::replace(&mut graphics.pipeline_is_written, true) {
            self.stream.set_ngg(pipeline.fixed.front.uses_ngg);
            self.stream.set_all(pipeline.registers.iter().copied());
            self.feedback.write_enables(&mut self.stream, &pipeline.fixed.front, self.queries);
        }
        if !std::mem::replace(&mut graphics.draw_is_written, true) {
            let (state, fixed, map) = (&graphics.draw, &pipeline.fixed, self.stream.map());
            self.stream.set_all(registers::draw_state(state, fixed, &graphics.targets, map));
            self.stream.set_all(registers::primitive_assembly(state, fixed, map));
            self.stream.set_restarts(state.primitive_restart);
            let (counts, samples) = (graphics.counts_samples, fixed.targets.samples);
            self.stream.set_all([registers::count_control(counts, samples, map)]);
        }
        if !std::mem::replace(&mut graphics.bindings.is_written, true) {
            pipeline.programs.iter().for_each(|program| self.write_user_data(program));
        }
        self.running.draws = true;
        pipeline
    }

    fn prepare_direct_draw(&mut self, instances: u32, base_vertex: u32, first_instance: u32) {
        let pipeline = self.prepare_draw();
        let first = pipeline.first_program();
        self.set_argument(first, UserData::BaseVertex, &[base_vertex]);
        self.set_argument(first, UserData::BaseInstance, &[first_instance]);
        self.set_argument(first, UserData::DrawIndex, &[0]);
        self.stream.push(Packet::NumInstances { count: instances });
    }

    fn draw_views(&mut self, draw: Packet) {
        let pipeline = self.graphics.pipeline().clone();
        for view in pipeline.fixed.targets.views() {
            for program in pipeline.programs.iter() {
                self.set_argument(program, UserData::ViewIndex, &[view]);
            }
            self.stream.push(draw);
        }
    }
}
