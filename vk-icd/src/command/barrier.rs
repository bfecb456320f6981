//! Barriers and events.
//!
//! A full barrier waits for whatever may be running, and writes back and invalidates
//! every cache of data. That includes L2, which the host does not see, and in which gfx9 keeps the
//! back ends' lines of stencil and multisampled images apart from the shaders'. Images are never
//! compressed, so layouts mean nothing.

use amdgpu::Generation;
use amdgpu::pm4::gcr::acquire::*;
use amdgpu::pm4::{Compare, Packet, ReleaseData, Ring};
use amdgpu::registers::CP_COHER_CNTL::*;
use amdgpu::registers::VGT_EVENT_TYPE::*;

use super::{Recorder, Stream};
use crate::sync::Event;

/// The work that may have started since the last barrier. DMA is done before the next packet.
#[derive(Clone, Copy, Default)]
pub(super) struct Running {
    pub draws: bool,
    pub dispatches: bool,
    /// There has been a barrier that the ring of task shaders has not waited for.
    pub holds_tasks: bool,
}

impl Running {
    pub const ANYTHING: Self = Self { draws: true, dispatches: true, holds_tasks: true };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caches {
    /// The shaders' own, of data.
    AboveL2,
    Data,
    DataAndCode,
}

impl Stream {
    /// All but the colour and depth caches. L2 is written back first.
    pub fn invalidate_caches(&mut self, caches: Caches, generation: Generation) {
        // The prefetcher runs ahead, and it is what acts on caches and reads indices and arguments.
        self.push(Packet::PfpSyncMe);
        let (has_l2, has_code) = (caches != Caches::AboveL2, caches == Caches::DataAndCode);
        self.push(match generation {
            Generation::Gfx8 | Generation::Gfx9 => Packet::AcquireMem {
                control: TC_WB_ACTION_ENA.of(has_l2)
                    | TC_ACTION_ENA.of(has_l2)
                    | TCL1_ACTION_ENA.of(true)
                    | SH_KCACHE_ACTION_ENA.of(true)
                    | SH_ICACHE_ACTION_ENA.of(has_code),
            },
            Generation::Gfx10_1
            | Generation::Gfx10_3
            | Generation::Gfx11
            | Generation::Gfx11_5
            | Generation::Gfx12 => {
                // Gfx12's GL1 keeps nothing.
                let gl1 = if generation.major() < 12 { GL1_INV } else { 0 };
                let l2 = if has_l2 { GL2_WB | GL2_INV } else { 0 };
                let data = l2 | gl1 | GLV_INV | GLK_INV;
                Packet::AcquireCaches { control: data | if has_code { GLI_INV } else { 0 } }
            }
        });
    }
}

impl Recorder {
    /// Between the driver's own.
    pub fn order_dispatches(&mut self) {
        self.wait_for_dispatches();
        self.stream.invalidate_caches(Caches::AboveL2, self.device.generation());
    }

    pub fn barrier(&mut self) {
        self.running.holds_tasks = true;
        self.wait_for_dispatches();
        self.flush_draws();
        self.stream.invalidate_caches(Caches::Data, self.device.generation());
    }

    pub(super) fn wait_for_dispatches(&mut self) {
        if std::mem::take(&mut self.running.dispatches) {
            self.stream.push(Packet::EventWrite { event: CS_PARTIAL_FLUSH, address: None });
        }
    }

    /// Waits for them, and empties the colour and depth caches.
    pub(super) fn flush_draws(&mut self) {
        if std::mem::take(&mut self.running.draws) {
            // Only an event at the end of the pipe tells that the colour and depth caches are clean.
            let address = self.upload(&[0u32]);
            self.stream.push(Packet::WriteData { address, values: &[0] });
            let event = match self.stream.ring() {
                Ring::Graphics => CACHE_FLUSH_AND_INV_TS_EVENT,
                // All that can be on its way there is the write of an earlier event.
                Ring::Compute => BOTTOM_OF_PIPE_TS,
            };
            self.release(event, address, ReleaseData::Word(1));
            self.wait_until_set(address);
        }
    }

    fn release(&mut self, event: u32, address: u64, data: ReleaseData) {
        let release = Packet::ReleaseMem { event, cache_actions: 0, address, data };
        match self.device.generation() {
            _ if self.stream.ring() == Ring::Compute => self.stream.push(release),
            // On gfx8 it takes two such events for every engine to be idle.
            Generation::Gfx8 => {
                let end = |data| Packet::EndOfPipe { event, cache_actions: 0, address, data };
                self.stream.push_together(&[ReleaseData::None, data].map(end));
            }
            // Gfx9 can hang on one unless it directly follows a dump of the occlusion counters.
            Generation::Gfx9 => {
                let dump = Some(self.device.counter_dump.address());
                self.stream.push_together(&[
                    Packet::EventWrite { event: ZPASS_DONE, address: dump },
                    release,
                ]);
            }
            Generation::Gfx10_1
            | Generation::Gfx10_3
            | Generation::Gfx11
            | Generation::Gfx11_5
            | Generation::Gfx12 => self.stream.push(release),
        }
    }

    /// Writes to memory when all earlier work is done, without holding later work back.
    pub fn write_when_done(&mut self, address: u64, data: ReleaseData) {
        self.release(BOTTOM_OF_PIPE_TS, address, data);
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
