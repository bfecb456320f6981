//! The accesses of a submission that later ones could still overtake.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use amdgpu::Generation;
use amdgpu::pm4::PwsCounter;

use super::footprint::{Bytes, Footprint};
use super::progress::Time;
use super::{Actions, Agent, Kind, Progress, Use};
use crate::memory::{PAGE_SIZE, Span};
use crate::{Fault, Result};

/// A page keeps this many times apart for each use. Beyond that the oldest two both count as the
/// older, which can miss a fault but makes none up.
const MAX_TIMES: usize = 4;
const MIN_PAGES_TO_SWEEP: usize = 1024;

#[derive(Clone)]
pub(crate) struct SharedLedger(Arc<Mutex<Ledger>>);

impl SharedLedger {
    pub fn new(generation: Generation) -> Self {
        Self(Arc::new(Mutex::new(Ledger::new(generation))))
    }

    /// A panic loses the device, so a poisoned ledger decides nothing.
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Ledger {
    progress: Progress,
    /// Of the job that is running, as far as journals have handed it over.
    pub(super) running: Footprint,
    /// By the number of their page, and the oldest first.
    records: BTreeMap<u64, Vec<Record>>,
    /// Settled records are dropped when this many pages have any.
    sweep_at: usize,
    /// Events on their way down the pipe, the oldest first.
    releases: Vec<Release>,
}

struct Record {
    used: Use,
    time: Time,
    bytes: Bytes,
}

struct Release {
    actions: Actions,
    time: Time,
    signal: Option<Signal>,
}

/// How an event tells that it is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Signal {
    Word { address: u64, old: u32, new: u32 },
    Counter(PwsCounter),
}

impl Ledger {
    fn new(generation: Generation) -> Self {
        Self {
            progress: Progress::new(generation),
            running: Footprint::default(),
            records: BTreeMap::new(),
            sweep_at: MIN_PAGES_TO_SWEEP,
            releases: Vec::new(),
        }
    }

    /// To be called after each journal's own.
    pub fn end_job(&mut self) -> Result<()> {
        let footprint = std::mem::take(&mut self.running);
        self.file(footprint)
    }

    /// Its waves have run as those of a dispatch.
    pub fn count_as_tasks(&mut self) {
        let relabel = |((page, used), bytes): ((u64, Use), Bytes)| {
            ((page, Agent::Task.does(used.kind)), bytes)
        };
        self.running.0 = self.running.0.drain().map(relabel).collect();
    }

    /// An access that is a job of its own. The range is mapped, which bounds its size.
    pub fn access(&mut self, used: Use, address: u64, size: u64) -> Result<()> {
        self.file(Footprint::of_range(used, address, size))?;
        self.act(Actions::wait_for(&[Agent::Packet]));
        Ok(())
    }

    /// For a packet that is over when its actions are.
    pub fn act(&mut self, actions: Actions) {
        let time = self.progress.tick();
        self.progress.advance(actions, time);
    }

    /// For an event, whose actions nothing can count on until it has been waited for.
    pub fn release(&mut self, actions: Actions, signal: Option<Signal>) {
        self.releases.push(Release { actions, time: self.progress.tick(), signal });
    }

    /// A wait on a word proves an event done if the word would not have ended the wait without it.
    pub fn wait(&mut self, address: u64, ends_wait: impl Fn(u32) -> bool) {
        let proves = |release: &Release| match release.signal {
            Some(Signal::Word { address: written, old, new }) => {
                written == address && !ends_wait(old) && ends_wait(new)
            }
            _ => false,
        };
        self.complete(self.releases.iter().rposition(proves));
    }

    /// A wait on a counter proves its events done, all but the latest `skipped`.
    pub fn wait_for_counter(&mut self, counter: PwsCounter, skipped: usize) {
        let counts = |&index: &usize| self.releases[index].signal == Some(Signal::Counter(counter));
        self.complete((0..self.releases.len()).rev().filter(counts).nth(skipped));
    }

    fn complete(&mut self, release: Option<usize>) {
        let Some(last) = release else { return };
        // Nothing overtakes an event that goes down the whole pipe.
        let first = if self.releases[last].actions.waits_for == Agent::PIPE { 0 } else { last };
        for Release { actions, time, .. } in self.releases.drain(first..=last) {
            self.progress.advance(actions, time);
        }
    }

    /// The kernel's fence waits for the pipe and acts on every cache of data, but knows nothing of DMA.
    pub fn end_submission(&mut self) -> Result<()> {
        let ended = std::mem::replace(self, Self::new(self.progress.generation));
        let is_running = |record: &Record| {
            record.used == Agent::Dma.does(Kind::Write)
                && !ended.progress.is_done(Agent::Dma, record.time)
        };
        if ended.records.values().flatten().any(is_running) {
            return Err(Fault::rule("missing-wait", "the submission ends before its DMA does"));
        }
        Ok(())
    }

    /// Whether this use would be a fault for some byte of these pages.
    pub(super) fn is_risky(&self, used: Use, span: Span) -> bool {
        let pages = span.address() / PAGE_SIZE..(span.address() + span.size()).div_ceil(PAGE_SIZE);
        let mut records = self.records.range(pages).flat_map(|(_, records)| records);
        records.any(|record| self.progress.hazard(record.used, record.time, used).is_some())
    }

    fn file(&mut self, footprint: Footprint) -> Result<()> {
        for (&(page, used), bytes) in &footprint.0 {
            self.check(page, used, bytes)?;
        }
        for ((page, used), bytes) in footprint.0 {
            self.record(page, used, bytes);
        }
        if self.records.len() >= self.sweep_at {
            self.records.retain(|_, records| {
                records.retain(|record| !self.progress.is_settled(record.used, record.time));
                !records.is_empty()
            });
            self.sweep_at = MIN_PAGES_TO_SWEEP.max(2 * self.records.len());
        }
        Ok(())
    }

    fn check(&self, page: u64, later: Use, bytes: &Bytes) -> Result<()> {
        for record in self.records.get(&page).into_iter().flatten() {
            if let Some(hazard) = self.progress.hazard(record.used, record.time, later)
                && let Some(place) = record.bytes.first_shared(bytes)
            {
                let detail = format_args!(
                    "{} {} {:#x}, which {} has {}, and {}",
                    later.agent.name(),
                    if later.kind.writes() { "writes" } else { "reads" },
                    page * PAGE_SIZE + place,
                    record.used.agent.name(),
                    if record.used.kind.writes() { "written" } else { "read" },
                    hazard.lack,
                );
                return Err(Fault::rule(hazard.rule, detail));
            }
        }
        Ok(())
    }

    fn record(&mut self, page: u64, used: Use, bytes: Bytes) {
        let time = self.progress.now();
        let records = self.records.entry(page).or_default();
        records.retain(|record| !self.progress.is_settled(record.used, record.time));
        if let Some(same) = records.iter_mut().find(|it| (it.used, it.time) == (used, time)) {
            return same.bytes.add(bytes.bitmap());
        }
        let mut alike = (0..records.len()).filter(|&index| records[index].used == used);
        if let (Some(oldest), Some(second), Some(_)) =
            (alike.next(), alike.next(), alike.nth(MAX_TIMES - 3))
        {
            let merged = records.remove(second);
            records[oldest].bytes.add(merged.bytes.bitmap());
        }
        records.reserve_exact(1);
        records.push(Record { used, time, bytes });
    }
}
