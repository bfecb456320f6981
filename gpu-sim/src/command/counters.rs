//! Packets that read and set the counters of the geometry stages: statistics and stream output.

use amdgpu::pm4::statistics::{self, WRITTEN};
use amdgpu::pm4::{Compare, Ring, StreamoutOffset};
use amdgpu::registers::*;

use super::engine::Engine;
use crate::queue::lock;
use crate::share::GEOMETRY_REGISTERS;
use crate::{Fault, Result};

fn geometry_register(index: usize) -> Register {
    GDS_STRMOUT_DWORDS_WRITTEN_0.plus(index as u32)
}

impl Engine<'_> {
    /// The threads always count. What they have counted is kept if statistics were on meanwhile.
    fn gather_statistics(&mut self) -> Result<()> {
        self.finish_draws()?;
        self.state.keep_statistics(self.workers.take_statistics());
        Ok(())
    }

    pub(super) fn switch_statistics(&mut self, on: bool) -> Result<()> {
        if self.state.keeps_statistics != on {
            self.gather_statistics()?;
            self.state.keeps_statistics = on;
        }
        Ok(())
    }

    /// A compute ring has a register in place of the events.
    pub(super) fn switch_statistics_for_dispatch(&mut self) -> Result<()> {
        match self.state.ring {
            Ring::Graphics => Ok(()),
            Ring::Compute => self.switch_statistics(
                self.state.registers().flag(COMPUTE_PIPELINESTAT_ENABLE::PIPELINESTAT_ENABLE),
            ),
        }
    }

    pub(super) fn sample_pipeline(&mut self, address: u64) -> Result<()> {
        self.gather_statistics()?;
        if self.state.ring == Ring::Compute {
            let invocations = statistics::Counter::ComputeInvocations as usize;
            return self.signal(address, self.state.statistics.pipeline[invocations]);
        }
        (0..statistics::counters(self.state.registers().map())).try_for_each(|index| {
            let count = self.state.statistics.pipeline.get(index).copied().unwrap_or(0);
            self.signal(address.wrapping_add(8 * index as u64), count)
        })
    }

    pub(super) fn sample_stream(&mut self, stream: usize, address: u64) -> Result<()> {
        self.gather_statistics()?;
        let [needed, written] = self.state.statistics.streams[stream];
        self.signal(address, needed | WRITTEN)?;
        self.signal(address.wrapping_add(8), written | WRITTEN)
    }

    pub(super) fn flush_streamout(&mut self) -> Result<()> {
        self.finish_draws()?;
        self.state.set(CP_STRMOUT_CNTL, CP_STRMOUT_CNTL::OFFSET_UPDATE_DONE.mask())
    }

    pub(super) fn update_streamout(
        &mut self,
        buffer: usize,
        store: Option<u64>,
        offset: Option<StreamoutOffset>,
    ) -> Result<()> {
        self.finish_draws()?;
        if let Some(address) = store {
            let dwords = lock(self.machine.share).stream_offsets[buffer];
            self.write(address, &[dwords.wrapping_mul(4)])?;
        }
        let bytes = match offset {
            None => return Ok(()),
            Some(StreamoutOffset::Bytes(bytes)) => bytes,
            Some(StreamoutOffset::Memory(address)) => self.fetch(address)?,
        };
        lock(self.machine.share).stream_offsets[buffer] = bytes / 4;
        Ok(())
    }

    /// Once the draws have ended, nothing but a later packet could change a register.
    pub(super) fn wait_for_register(
        &mut self,
        register: Register,
        compare: Compare,
        reference: u32,
        mask: u32,
    ) -> Result<()> {
        self.finish_draws()?;
        match compare.holds(self.read_register(register)? & mask, reference) {
            true => Ok(()),
            false => Err(Fault::hang(format_args!("WAIT_REG_MEM for {register} cannot end"))),
        }
    }

    pub(super) fn read_register(&self, register: Register) -> Result<u32> {
        let registers = self.state.registers();
        let Some(place) = registers.index(register) else {
            return Err(Fault::unsupported(format_args!("a read of {register}")));
        };
        let is_it = |&index: &usize| registers.index(geometry_register(index)) == Some(place);
        Ok(match (0..GEOMETRY_REGISTERS).find(is_it) {
            Some(index) if !self.state.is_fresh(register) => {
                lock(self.machine.share).registers[index]
            }
            _ => registers.get(register),
        })
    }

    pub(super) fn read_gds(&self, offset: usize) -> Result<u32> {
        let word = lock(self.machine.share).memory.get(offset / 4).copied();
        word.ok_or_else(|| Fault::invalid(format_args!("a read of byte {offset} of GDS")))
    }

    /// Hands the shaders the counters that packets have set since the last draw.
    pub(super) fn load_counters(&mut self) -> Result<()> {
        match self.state.registers().map() {
            RegisterMap::Gfx9 | RegisterMap::Gfx10 => {}
            RegisterMap::Gfx11 => {
                for index in 0..GEOMETRY_REGISTERS {
                    if self.state.is_fresh(geometry_register(index)) {
                        self.finish_draws()?;
                        let value = self.state.registers().get(geometry_register(index));
                        lock(self.machine.share).registers[index] = value;
                    }
                }
            }
            RegisterMap::Gfx12 => {
                if self.state.is_fresh(GE_GS_ORDERED_ID_BASE) {
                    self.finish_draws()?;
                    let first = self.state.registers().field(GE_GS_ORDERED_ID_BASE::BASE);
                    lock(self.machine.share).restart_ids(first);
                }
            }
        }
        Ok(())
    }
}
