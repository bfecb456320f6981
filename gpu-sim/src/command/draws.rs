//! Draw packets.

use amdgpu::Generation;
use amdgpu::pm4::DrawIndirect;
use amdgpu::registers::*;

use super::engine::Engine;
use super::report;
use crate::draw::{IndexBuffer, Stages, Vertices, launches_grid};
use crate::{Fault, Result};

pub(super) fn is_modelled(generation: Generation) -> bool {
    match generation {
        Generation::Gfx8 | Generation::Gfx10_1 => false,
        Generation::Gfx9
        | Generation::Gfx10_3
        | Generation::Gfx11
        | Generation::Gfx11_5
        | Generation::Gfx12 => true,
    }
}

/// The count of a draw from what stream output has written.
fn captured_vertices(registers: &RegisterFile) -> Result<u32> {
    let bytes = (registers.get(VGT_STRMOUT_DRAW_OPAQUE_BUFFER_FILLED_SIZE))
        .saturating_sub(registers.get(VGT_STRMOUT_DRAW_OPAQUE_OFFSET));
    let stride = VGT_STRMOUT_DRAW_OPAQUE_VERTEX_STRIDE::VERTEX_STRIDE;
    let count = bytes.checked_div(registers.field(stride));
    count.ok_or_else(|| Fault::invalid(format_args!("{stride} = 0")))
}

impl Engine<'_> {
    pub(super) fn set_instances(&mut self, count: u32) -> Result<()> {
        self.state.set(VGT_NUM_INSTANCES, count)
    }

    /// Draws from the index buffer, starting at `first_index`, or else counts from zero.
    pub(super) fn draw(
        &mut self,
        first_index: Option<u32>,
        count: u32,
        initiator: u32,
    ) -> Result<()> {
        let registers = self.state.registers();
        if Stages::of(registers).is_mesh && (first_index.is_some() || launches_grid(registers)?) {
            return Err(Fault::hang("this packet cannot launch mesh workgroups in their mode"));
        }
        self.draw_checked(first_index, count, initiator)
    }

    pub(super) fn draw_checked(
        &mut self,
        first_index: Option<u32>,
        count: u32,
        initiator: u32,
    ) -> Result<()> {
        use {VGT_DI_SOURCE_SELECT::*, VGT_DRAW_INITIATOR::*};
        let source = if first_index.is_some() { DI_SRC_SEL_DMA } else { DI_SRC_SEL_AUTO_INDEX };
        let target = self.machine.target();
        if !is_modelled(target.generation) {
            return Err(Fault::unsupported(format_args!("a draw on {}", target.name)));
        }
        let is_opaque = USE_OPAQUE.is_set(initiator) && first_index.is_none();
        if initiator & !NOT_EOP.mask() != SOURCE_SELECT.of(source) | USE_OPAQUE.of(is_opaque) {
            return Err(Fault::unsupported(format_args!("{VGT_DRAW_INITIATOR} = {initiator:#x}")));
        }
        let count = if is_opaque { captured_vertices(self.state.registers())? } else { count };
        if self.machine.queue.options.registers {
            report::registers(format_args!("a draw of {count} vertices"), self.state);
        }
        if self.machine.is_strict() {
            self.history.check_draw(self.state, target, first_index.is_some())?;
            self.history.stages.check_draw(self.state.registers(), is_opaque)?;
        }
        self.load_counters()?;
        if self.state.start_draw() {
            self.batch.forget_context();
        }
        let (address, limit) = (self.state.index_base, self.state.index_limit);
        let registers = self.state.registers();
        let vertices = Vertices {
            indices: first_index.map(|first| IndexBuffer { address, limit, first }),
            count,
            // The chip takes zero for one.
            instances: registers.get(VGT_NUM_INSTANCES).max(1),
        };
        self.batch.add(registers, vertices, self.workers)
    }

    pub(super) fn draw_indirect(&mut self, draws: &DrawIndirect) -> Result<()> {
        let count = draws.count_address.map_or(Ok(draws.count), |address| self.fetch(address))?;
        for index in 0..count.min(draws.count) {
            self.machine.queue.check_open()?;
            let offset = u64::from(draws.offset) + u64::from(index) * u64::from(draws.stride);
            let address = self.state.argument_bases[0].wrapping_add(offset);
            let [count, instances, first_index, base_vertex, first_instance] = if draws.indexed {
                self.fetch(address)?
            } else {
                let [count, instances, first_vertex, first_instance] =
                    self.fetch::<[u32; 4]>(address)?;
                [count, instances, 0, first_vertex, first_instance]
            };
            for (register, value) in [
                (draws.base_vertex, base_vertex),
                (draws.start_instance, first_instance),
                (draws.draw_index, index),
            ] {
                register.map_or(Ok(()), |register| self.state.set(register, value))?;
            }
            self.set_instances(instances)?;
            if count != 0 && instances != 0 {
                self.draw(draws.indexed.then_some(first_index), count, draws.initiator)?;
            }
        }
        Ok(())
    }
}
