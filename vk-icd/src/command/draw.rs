//! Draws.

use amdgpu::pm4::{DrawIndirect, Packet, ReleaseData};
use amdgpu::registers::VGT_DI_SOURCE_SELECT::{DI_SRC_SEL_AUTO_INDEX, DI_SRC_SEL_DMA};
use amdgpu::registers::*;
use ash::vk;

use super::Recorder;
use crate::buffer::Buffer;
use crate::ffi::{Given, Untyped};

/// Where indirect draws find their arguments.
struct Arguments<'a> {
    buffer: &'a Buffer,
    offset: u64,
    stride: u32,
    count: u32,
    count_address: Option<u64>,
}

fn initiator(is_indexed: bool) -> u32 {
    VGT_DRAW_INITIATOR::SOURCE_SELECT.of(if is_indexed {
        DI_SRC_SEL_DMA
    } else {
        DI_SRC_SEL_AUTO_INDEX
    })
}

impl Recorder {
    pub fn draw(&mut self, count: u32, instances: u32, first_vertex: u32, first_instance: u32) {
        self.draw_numbered(count, instances, [first_vertex, first_instance, 0]);
    }

    #[inline(always)]
    fn draw_numbered(&mut self, count: u32, instances: u32, arguments: [u32; 3]) {
        if count != 0 && self.prepare_direct_draw(instances, arguments).is_some() {
            self.graphics.input.forget_indices();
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
        let arguments = [base_vertex.cast_unsigned(), first_instance, 0];
        self.draw_indexed_numbered(count, instances, first_index, arguments);
    }

    #[inline(always)]
    fn draw_indexed_numbered(
        &mut self,
        count: u32,
        instances: u32,
        first_index: u32,
        arguments: [u32; 3],
    ) {
        if count != 0 && self.prepare_direct_draw(instances, arguments).is_some() {
            let (max_indices, initiator) = (self.prepare_indices(), initiator(true));
            self.draw_views(Packet::DrawIndexOffset2 {
                first_index,
                max_indices,
                count,
                initiator,
            });
        }
    }

    pub fn draw_many(
        &mut self,
        count: u32,
        draws: Untyped,
        instances: u32,
        first_instance: u32,
        stride: u32,
    ) {
        for index in 0..count {
            let draw = draws.at::<vk::MultiDrawInfoEXT>(index as usize * stride as usize);
            self.draw_numbered(
                draw.vertex_count,
                instances,
                [draw.first_vertex, first_instance, index],
            );
        }
    }

    pub fn draw_many_indexed(
        &mut self,
        count: u32,
        draws: Untyped,
        instances: u32,
        first_instance: u32,
        stride: u32,
        common_base: Option<&Given<i32>>,
    ) {
        for index in 0..count {
            // Without a base of its own, a draw may take only two words.
            let word = |word: usize| *draws.at::<u32>(index as usize * stride as usize + 4 * word);
            let base = common_base.map_or_else(|| word(2), |it| it.cast_unsigned());
            self.draw_indexed_numbered(word(1), instances, word(0), [base, first_instance, index]);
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
        if self.prepare_direct_draw(instances, [0, first_instance, 0]).is_some() {
            self.stream.set(VGT_STRMOUT_DRAW_OPAQUE_OFFSET, skipped);
            self.stream.set(VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE, stride);
            self.stream.load(VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE, counter.address(offset));
            let initiator = initiator(false) | VGT_DRAW_INITIATOR::USE_OPAQUE.of(true);
            self.graphics.input.forget_indices();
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
        if count == 0 || self.prepare_draw().is_none() {
            return;
        }
        let [base_vertex, start_instance, draw_index] = self.graphics.executable().arguments;
        self.graphics.arguments = None;
        if indexed {
            self.prepare_indices();
        } else {
            self.graphics.input.forget_indices();
        }
        self.stream.push(Packet::SetBase { address: buffer.address(0), for_dispatches: false });
        self.draw_views(Packet::DrawIndirect(DrawIndirect {
            indexed,
            offset: offset as u32,
            stride,
            count,
            count_address,
            base_vertex,
            start_instance,
            draw_index,
            initiator: initiator(indexed),
        }));
    }

    /// The arguments are the base vertex, the base instance and the draw's index. `None` if there is
    /// nothing to draw.
    #[inline(always)]
    fn prepare_direct_draw(&mut self, instances: u32, arguments: [u32; 3]) -> Option<()> {
        (instances != 0).then(|| self.prepare_draw())??;
        let (graphics, stream) = (&mut self.graphics, &mut self.stream);
        let [vertex, instance, index] = arguments;
        let new = [vertex, instance, index, instances];
        // Where nothing is known, every word differs.
        let old = graphics.arguments.replace(new).unwrap_or(new.map(|word| !word));
        let registers = &graphics.executable().arguments;
        for index in 0..arguments.len() {
            if old[index] != new[index]
                && let Some(register) = registers[index]
            {
                stream.set_many(register, &[new[index]]);
            }
        }
        if old[3] != instances {
            stream.push(Packet::NumInstances { count: instances });
        }
        Some(())
    }

    #[inline(always)]
    fn draw_views(&mut self, draw: Packet) {
        if self.graphics.targets.view_mask <= 1 && self.graphics.executable().has_plain_draws {
            self.stream.draw(draw);
        } else {
            self.draw_each_view(draw);
        }
    }

    #[inline(never)]
    fn draw_each_view(&mut self, draw: Packet) {
        for view in self.graphics.targets.views() {
            for &register in &self.graphics.executable().view_registers {
                self.stream.set_many(register, &[view]);
            }
            self.stream.draw(draw);
            // Gfx12 can hang after vertices have given shading rates, unless this follows.
            if self.stream.map() == RegisterMap::Gfx12
                && self.graphics.executable().front.exports_rates
            {
                let (event, data) = (VGT_EVENT_TYPE::BOTTOM_OF_PIPE_TS, ReleaseData::None);
                self.stream.follow_with(Packet::ReleaseMem {
                    event,
                    cache_actions: 0,
                    address: 0,
                    data,
                });
            }
        }
    }
}
