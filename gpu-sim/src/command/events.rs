//! Events, fences and cache actions. Only the caches in the compute units hold data. For the others,
//! and for waits, strict mode's [ledger](crate::ordering) is told what has been done.

use std::sync::atomic::{Ordering, fence};

use amdgpu::pm4::statistics::{STREAM_EVENTS, WRITTEN};
use amdgpu::pm4::{self, PwsCounter, ReleaseData, gcr, release};
use amdgpu::product::Product;
use amdgpu::registers::{
    CP_COHER_CNTL, RegisterMap, VGT_EVENT_TYPE, VGT_EVENT_TYPE::*, VGT_STRMOUT_CONFIG,
};

use super::engine::Engine;
use crate::ordering::{Actions, Agent, Signal};
use crate::shader::ComputeUnit;
use crate::{Fault, Result};

const COUNTER_STRIDE: u64 = 16;

impl Engine<'_> {
    pub(super) fn event(&mut self, event: u32, address: Option<u64>) -> Result<()> {
        let has_zpass_done = self.state.registers().map() < RegisterMap::Gfx11;
        let has_streams = VGT_STRMOUT_CONFIG.exists(self.state.registers().map());
        let stream = STREAM_EVENTS.iter().position(|&it| it == event && has_streams);
        match (event, address) {
            (_, Some(address)) if let Some(stream) = stream => self.sample_stream(stream, address),
            (SO_VGTSTREAMOUT_FLUSH, None) if has_streams => self.flush_streamout(),
            (SAMPLE_PIPELINESTAT, Some(address)) => self.sample_pipeline(address),
            (PIPELINESTAT_START, None) => self.switch_statistics(true),
            (PIPELINESTAT_STOP, None) => self.switch_statistics(false),
            (ZPASS_DONE, Some(address)) if has_zpass_done => self.write_occlusion_counters(address),
            (PIXEL_PIPE_STAT_CONTROL, Some(layout)) => {
                self.state.occlusion_layout = Some(layout);
                Ok(())
            }
            (PIXEL_PIPE_STAT_DUMP, Some(address)) => self.dump_occlusion_counters(address),
            (CS_PARTIAL_FLUSH, None)
                if self.state.tasks.control.is_some() && self.state.ring == pm4::Ring::Compute =>
            {
                self.act(Actions::wait_for(&[Agent::Compute, Agent::Task]))
            }
            (CS_PARTIAL_FLUSH, None) => self.act(Actions::wait_for(&[Agent::Compute])),
            (VS_PARTIAL_FLUSH, None) => self.act(Actions::wait_for(&[Agent::Vertex])),
            (PS_PARTIAL_FLUSH, None) => self.act(Actions::wait_for(Agent::GRAPHICS)),
            (CACHE_FLUSH_AND_INV_EVENT, None) => {
                self.finish_draws()?;
                let flush =
                    Actions { flushes: Agent::BACK_ENDS, ..Actions::wait_for(Agent::GRAPHICS) };
                self.workers
                    .ledger()
                    .into_iter()
                    .for_each(|mut ledger| ledger.release(flush, None));
                Ok(())
            }
            (
                VGT_FLUSH
                | SQ_NON_EVENT
                | VGT_STREAMOUT_SYNC
                | BREAK_BATCH
                | FLUSH_DFSM
                | FLUSH_AND_INV_CB_META
                | FLUSH_AND_INV_DB_META,
                None,
            ) => Ok(()),
            _ => Err(unsupported_event(event)),
        }
    }

    /// This takes its layout from an earlier event.
    pub(super) fn dump_occlusion_counters(&mut self, address: u64) -> Result<()> {
        let usual = pm4::occlusion_layout(Product::of(self.machine.target()).render_backends);
        match self.state.occlusion_layout {
            Some(layout) if layout == usual => self.write_occlusion_counters(address),
            Some(layout) => {
                Err(Fault::unsupported(format_args!("PIXEL_PIPE_STAT_CONTROL {layout:#x}")))
            }
            None => Err(Fault::invalid("occlusion counters are dumped before their layout is set")),
        }
    }

    /// The first render back end has counted all samples.
    fn write_occlusion_counters(&mut self, address: u64) -> Result<()> {
        self.finish_draws()?;
        (0..u64::from(Product::of(self.machine.target()).render_backends)).try_for_each(|backend| {
            let count = if backend == 0 { self.workers.samples_passed() } else { 0 };
            self.signal(address.wrapping_add(backend * COUNTER_STRIDE), count | WRITTEN)
        })
    }

    pub(super) fn release(
        &mut self,
        event: u32,
        cache_actions: u32,
        address: u64,
        data: ReleaseData,
    ) -> Result<()> {
        let actions = self.start_release(event, cache_actions)?;
        let memory = self.machine.memory;
        let word = || memory.load(address).ok().filter(|_| data != ReleaseData::None);
        let old = word();
        self.write_release_data(address, data)?;
        if let Some(mut ledger) = self.workers.ledger() {
            let signal = old.zip(word()).map(|(old, new)| Signal::Word { address, old, new });
            ledger.release(actions, signal);
        }
        Ok(())
    }

    pub(super) fn release_pws(&mut self, event: u32, cache_actions: u32) -> Result<()> {
        let actions = self.start_release(event, cache_actions)?;
        if let Some(mut ledger) = self.workers.ledger() {
            ledger.release(actions, Some(Signal::Counter(PwsCounter::of_event(event))));
        }
        Ok(())
    }

    pub(super) fn acquire_pws(
        &mut self,
        counter: PwsCounter,
        skipped: u32,
        control: u32,
    ) -> Result<()> {
        if let Some(mut ledger) = self.workers.ledger() {
            ledger.wait_for_counter(counter, skipped as usize);
        }
        self.acquire_caches(control)
    }

    /// Ends the work before an event, acts on the caches that hold data, and gives all that it does.
    fn start_release(&mut self, event: u32, cache_actions: u32) -> Result<Actions> {
        let (waits_for, flushes): (&[_], &[_]) = match event {
            BOTTOM_OF_PIPE_TS => (Agent::PIPE, &[]),
            CACHE_FLUSH_TS | CACHE_FLUSH_AND_INV_TS_EVENT => (Agent::PIPE, Agent::BACK_ENDS),
            FLUSH_AND_INV_CB_DATA_TS => (Agent::PIPE, &[Agent::Color]),
            FLUSH_AND_INV_DB_DATA_TS => (Agent::PIPE, &[Agent::Depth]),
            CS_DONE => (&[Agent::Compute], &[]),
            PS_DONE => (Agent::GRAPHICS, &[]),
            _ => return Err(unsupported_event(event)),
        };
        self.finish_draws()?;
        let actions = Actions { waits_for, flushes, ..self.released_caches(cache_actions) };
        self.invalidate_vector_caches(actions);
        if self.state.registers().map() >= RegisterMap::Gfx11
            && cache_actions & gcr::release::GLK_INV != 0
        {
            self.workers.units().for_each(ComputeUnit::invalidate_scalar_cache);
        }
        Ok(actions)
    }

    fn released_caches(&self, bits: u32) -> Actions {
        let has = |action| bits & action != 0;
        if self.state.registers().map() != RegisterMap::Gfx9 {
            use gcr::release::*;
            let gl1 = if self.machine.target().has_gl1 { GL1_INV } else { GLV_INV };
            return cache_actions([GL2_WB, GL2_INV, gl1, GLV_INV].map(has));
        }
        use release::*;
        let l1 = has(TCL1_ACTION) || bits == TC_ACTION | TC_WB_ACTION;
        // Without the write-back, `TC_ACTION` is for metadata.
        cache_actions([has(TC_WB_ACTION), has(TC_WB_ACTION) && has(TC_ACTION), l1, l1])
    }

    fn write_release_data(&self, address: u64, data: ReleaseData) -> Result<()> {
        match data {
            ReleaseData::None => Ok(()),
            ReleaseData::Word(value) => self.signal(address, value),
            ReleaseData::DoubleWord(value) => self.signal(address, value),
            ReleaseData::Timestamp => self.signal(address, self.machine.queue.timestamp()),
        }
    }

    /// Writes a value that the host may be polling.
    pub(super) fn signal<T: bytemuck::Pod>(&self, address: u64, value: T) -> Result<()> {
        if !address.is_multiple_of(size_of::<T>() as u64) {
            return Err(Fault::invalid(format_args!("an event writes to misaligned {address:#x}")));
        }
        fence(Ordering::Release);
        Ok(self.machine.memory.span_from(address)?.store(0, value)?)
    }

    pub(super) fn acquire(&mut self, control: u32) -> Result<()> {
        use CP_COHER_CNTL::{TC_ACTION_ENA, TC_WB_ACTION_ENA, TCL1_ACTION_ENA};
        let fields = [TC_WB_ACTION_ENA, TC_ACTION_ENA, TCL1_ACTION_ENA, TCL1_ACTION_ENA];
        self.act(cache_actions(fields.map(|field| field.is_set(control))))?;
        if CP_COHER_CNTL::SH_KCACHE_ACTION_ENA.is_set(control) {
            self.workers.units().for_each(ComputeUnit::invalidate_scalar_cache);
        }
        if CP_COHER_CNTL::SH_ICACHE_ACTION_ENA.is_set(control) {
            self.machine.programs.invalidate();
        }
        Ok(())
    }

    pub(super) fn acquire_caches(&mut self, control: u32) -> Result<()> {
        use gcr::acquire::*;
        let has = |action| control & action != 0;
        let gl1 = if self.machine.target().has_gl1 { GL1_INV } else { GLV_INV };
        self.act(cache_actions([GL2_WB, GL2_INV, gl1, GLV_INV].map(has)))?;
        if has(GLK_INV) {
            self.workers.units().for_each(ComputeUnit::invalidate_scalar_cache);
        }
        if has(GLI_INV) {
            self.machine.programs.invalidate();
        }
        Ok(())
    }

    /// For a packet that is over when its actions are.
    pub(super) fn act(&mut self, actions: Actions) -> Result<()> {
        self.finish_draws()?;
        self.invalidate_vector_caches(actions);
        self.workers.ledger().into_iter().for_each(|mut ledger| ledger.act(actions));
        Ok(())
    }

    fn invalidate_vector_caches(&mut self, actions: Actions) {
        let Actions { invalidates_l1: gl0, invalidates_gl1: gl1, .. } = actions;
        self.workers.units().filter(|_| gl0).for_each(ComputeUnit::invalidate_gl0);
        self.workers.units().filter(|_| gl1).for_each(ComputeUnit::invalidate_gl1);
    }
}

fn cache_actions(
    [writes_l2_back, invalidates_l2, invalidates_gl1, invalidates_l1]: [bool; 4],
) -> Actions {
    Actions {
        writes_l2_back,
        invalidates_l2,
        invalidates_gl1,
        invalidates_l1,
        ..Actions::default()
    }
}

fn unsupported_event(event: u32) -> Fault {
    Fault::unsupported(format_args!("event {} in this packet", VGT_EVENT_TYPE::name(event)))
}
