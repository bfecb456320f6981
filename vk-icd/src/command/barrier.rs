//! Barriers and events.
//!
//! Every barrier is a full one: it waits for whatever may be running, and invalidates the caches
//! above L2, which all clients share. Images are never compressed, so layouts mean nothing.

use amdgpu::pm4::{Compare, Packet, ReleaseData};
use amdgpu::registers::CP_COHER_CNTL::{SH_KCACHE_ACTION_ENA, TCL1_ACTION_ENA};
use amdgpu::registers::VGT_EVENT_TYPE::*;

use super::Recorder;
use crate::sync::Event;

/// The work that may have started since the last barrier. DMA is done before the next packet.
#[derive(Clone, Copy, Default)]
pub(super) struct Running {
    pub draws: bool,
    pub dispatches: bool,
}

impl Running {
    pub const ANYTHING: Self = Self { draws: true, dispatches: true };
}

impl Recorder {
    pub fn barrier(&mut self) {
        let running = std::mem::take(&mut self.running);
        if running.dispatches {
            self.stream.push(Packet::EventWrite { event: CS_PARTIAL_FLUSH, address: None });
        }
        if running.draws {
            // Only an event at the end of the pipe tells that the colour and depth caches are clean.
            let address = self.upload(&[0u32]);
            self.stream.push(Packet::WriteData { address, values: &[0] });
            let (event, data) = (CACHE_FLUSH_AND_INV_TS_EVENT, ReleaseData::Word(1));
            self.stream.push(Packet::ReleaseMem { event, cache_actions: 0, address, data });
            self.wait_until_set(address);
        }
        let control = TCL1_ACTION_ENA.of(true) | SH_KCACHE_ACTION_ENA.of(true);
        self.stream.push(Packet::AcquireMem { control });
        // The prefetcher reads indices and indirect arguments.
        self.stream.push(Packet::PfpSyncMe);
    }

    /// Writes to memory when all earlier work is done, without holding later work back.
    pub fn write_when_done(&mut self, address: u64, data: ReleaseData) {
        let event = BOTTOM_OF_PIPE_TS;
        self.stream.push(Packet::ReleaseMem { event, cache_actions: 0, address, data });
        // Such a write is still on its way when the next packet runs.
        self.running.draws = true;
    }

    /// Waits until a word is 1.
    pub fn wait_until_set(&mut self, address: u64) {
        self.stream.push(Packet::WaitMemory {
            address,
            compare: Compare::Equal,
            reference: 1,
            mask: u32::MAX,
        });
    }

    pub fn set_event(&mut self, event: &Event) {
        self.write_when_done(event.address(), ReleaseData::Word(1));
    }

    pub fn reset_event(&mut self, event: &Event) {
        self.write_when_done(event.address(), ReleaseData::Word(0));
    }

    pub fn wait_events(&mut self, events: Vec<&Event>) {
        events.iter().for_each(|event| self.wait_until_set(event.address()));
        self.barrier();
    }
}
