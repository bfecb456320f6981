//! Events, fences and cache actions. Only the caches in the compute units are modelled: every
//! other unit reads and writes memory directly.

use std::sync::atomic::{Ordering, fence};

use amdgpu::pm4::{ReleaseData, release};
use amdgpu::registers::{CP_COHER_CNTL, VGT_EVENT_TYPE, VGT_EVENT_TYPE::*, gfx10};

use super::Engine;
use crate::shader::ComputeUnit;
use crate::{Fault, RENDER_BACKENDS, Result};

/// Set in each occlusion counter that has been written.
const COUNTER_WRITTEN: u64 = 1 << 63;
const COUNTER_STRIDE: u64 = 16;

impl Engine<'_> {
    pub(super) fn event(&mut self, event: u32, address: Option<u64>) -> Result<()> {
        match (event, address) {
            (ZPASS_DONE, Some(address)) => self.write_occlusion_counters(address),
            (VS_PARTIAL_FLUSH | PS_PARTIAL_FLUSH | CACHE_FLUSH_AND_INV_EVENT, None) => {
                self.finish_draws()
            }
            (
                CS_PARTIAL_FLUSH
                | VGT_FLUSH
                | VGT_STREAMOUT_SYNC
                | BREAK_BATCH
                | FLUSH_DFSM
                | FLUSH_AND_INV_CB_META
                | FLUSH_AND_INV_DB_META
                | PIPELINESTAT_START
                | PIPELINESTAT_STOP,
                None,
            ) => Ok(()),
            _ => Err(unsupported_event(event)),
        }
    }

    /// The first render back end has counted all samples.
    fn write_occlusion_counters(&mut self, address: u64) -> Result<()> {
        self.finish_draws()?;
        (0..u64::from(RENDER_BACKENDS)).try_for_each(|backend| {
            let count = if backend == 0 { self.workers.samples_passed() } else { 0 };
            self.signal(address.wrapping_add(backend * COUNTER_STRIDE), count | COUNTER_WRITTEN)
        })
    }

    pub(super) fn release(
        &mut self,
        event: u32,
        cache_actions: u32,
        address: u64,
        data: ReleaseData,
    ) -> Result<()> {
        if !matches!(
            event,
            BOTTOM_OF_PIPE_TS
                | CACHE_FLUSH_TS
                | CACHE_FLUSH_AND_INV_TS_EVENT
                | FLUSH_AND_INV_CB_DATA_TS
                | FLUSH_AND_INV_DB_DATA_TS
                | CS_DONE
                | PS_DONE
        ) {
            return Err(unsupported_event(event));
        }
        self.finish_draws()?;
        if self.machine.target().has_gl1 {
            let has = |action| cache_actions & action != 0;
            self.invalidate_vector_caches(
                has(gfx10::release::GLV_INV),
                has(gfx10::release::GL1_INV),
            );
        } else if cache_actions & release::TCL1_ACTION != 0
            || cache_actions == release::TC_ACTION | release::TC_WB_ACTION
        {
            self.workers.units().for_each(ComputeUnit::invalidate_l1);
        }
        match data {
            ReleaseData::None => Ok(()),
            ReleaseData::Word(value) => self.signal(address, value),
            ReleaseData::DoubleWord(value) => self.signal(address, value),
            ReleaseData::Timestamp => self.signal(address, self.machine.queue.timestamp()),
        }
    }

    /// Writes a value that the host may be polling.
    fn signal<T: bytemuck::Pod>(&self, address: u64, value: T) -> Result<()> {
        if !address.is_multiple_of(size_of::<T>() as u64) {
            return Err(Fault::invalid(format_args!("an event writes to misaligned {address:#x}")));
        }
        fence(Ordering::Release);
        self.machine.memory.span_from(address)?.store(0, value)
    }

    pub(super) fn acquire(&mut self, control: u32) -> Result<()> {
        self.finish_draws()?;
        if CP_COHER_CNTL::TCL1_ACTION_ENA.is_set(control) {
            self.workers.units().for_each(ComputeUnit::invalidate_l1);
        }
        if CP_COHER_CNTL::SH_KCACHE_ACTION_ENA.is_set(control) {
            self.workers.units().for_each(ComputeUnit::invalidate_scalar_cache);
        }
        if CP_COHER_CNTL::SH_ICACHE_ACTION_ENA.is_set(control) {
            self.machine.programs.invalidate();
        }
        Ok(())
    }

    pub(super) fn acquire_caches(&mut self, control: u32) {
        use gfx10::acquire::*;
        let has = |action| control & action != 0;
        self.invalidate_vector_caches(has(GLV_INV), has(GL1_INV));
        if has(GLK_INV) {
            self.workers.units().for_each(ComputeUnit::invalidate_scalar_cache);
        }
        if has(GLI_INV) {
            self.machine.programs.invalidate();
        }
    }

    fn invalidate_vector_caches(&mut self, gl0: bool, gl1: bool) {
        self.workers.units().filter(|_| gl0).for_each(ComputeUnit::invalidate_gl0);
        self.workers.units().filter(|_| gl1).for_each(ComputeUnit::invalidate_gl1);
    }
}

fn unsupported_event(event: u32) -> Fault {
    Fault::unsupported(format_args!("event {} in this packet", VGT_EVENT_TYPE::name(event)))
}
