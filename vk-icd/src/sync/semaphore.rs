//! Semaphores.

use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use ash::vk;

use super::enough;
use super::payload::{Counter, Payload, Payloads};
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;

/// A timeline. A binary semaphore is one whose nth wait is for its nth signal.
pub struct Semaphore {
    payloads: Payloads,
    is_binary: bool,
}

/// A value of a semaphore, to wait for or to signal.
pub struct Point(Arc<Payload>, u64);

impl Semaphore {
    pub fn new(device: &Device, info: &Given<vk::SemaphoreCreateInfo>) -> Result<Self> {
        let kind = info.next::<vk::SemaphoreTypeCreateInfo>();
        let timeline = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
        let export = info.next::<vk::ExportSemaphoreCreateInfo>();
        let payloads = Payloads::new(device, export.is_some_and(|it| !it.handle_types.is_empty()))?;
        Point(payloads.current(), timeline.map_or(0, |it| it.initial_value)).reach();
        Ok(Self { payloads, is_binary: timeline.is_none() })
    }

    /// A binary semaphore ignores `value`, here and in [`Self::next_signal`].
    pub fn next_wait(self: Arc<Self>, value: u64) -> Point {
        self.next(self.payloads.consume(), Counter::Waits, value)
    }

    pub fn next_signal(self: Arc<Self>, value: u64) -> Point {
        self.next(self.payloads.current(), Counter::Signals, value)
    }

    fn next(&self, payload: Arc<Payload>, turns: Counter, value: u64) -> Point {
        let turn = self.is_binary.then(|| payload.counter(turns).fetch_add(1, SeqCst) + 1);
        Point(payload, turn.unwrap_or(value))
    }

    fn value(&self) -> u64 {
        self.payloads.current().counter(Counter::Value).load(SeqCst)
    }

    pub fn counter(device: &Device, semaphore: &Self) -> Result<u64> {
        device.monitor.check().map(|()| semaphore.value())
    }

    pub fn signal(device: &Device, info: &Given<vk::SemaphoreSignalInfo>) {
        Point(info.subject().payloads.current(), info.value).reach();
        device.monitor.notify();
    }

    pub fn wait(device: &Device, info: &Given<vk::SemaphoreWaitInfo>, timeout: u64) -> Result {
        let (semaphores, all) =
            (info.subjects(), !info.flags.contains(vk::SemaphoreWaitFlags::ANY));
        device.monitor.wait(timeout, || {
            let pairs = semaphores.iter().zip(info.targets());
            enough(all, pairs.map(|(semaphore, &value)| semaphore.value() >= value))
        })
    }

    pub fn import(device: &Device, info: &Given<vk::ImportSemaphoreFdInfoKHR>) -> Result {
        let is_temporary = info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY);
        info.import(|file| info.subject().payloads.import(device, file, is_temporary))
    }

    pub fn export(info: &Given<vk::SemaphoreGetFdInfoKHR>) -> Result<RawFd> {
        info.subject().payloads.export()
    }
}

impl Point {
    pub fn is_reached(&self) -> bool {
        self.0.counter(Counter::Value).load(SeqCst) >= self.1
    }

    /// The caller notifies the monitor.
    pub fn reach(&self) {
        self.0.counter(Counter::Value).fetch_max(self.1, SeqCst);
    }
}
