//! Fences, semaphores and events.
//!
//! Fences and semaphores live on the host, where the queue's thread waits for and signals them.
//! Events are words of GPU memory, since packets set and wait for them.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use ash::vk;

use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::gpu::Block;

pub struct Fence(AtomicBool);

impl Fence {
    pub fn new(info: &Given<vk::FenceCreateInfo>) -> Result<Self> {
        Ok(Self(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into()))
    }

    /// The caller notifies the monitor.
    pub fn signal(&self) {
        self.0.store(true, SeqCst);
    }

    pub fn reset_all(fences: Vec<&Self>) {
        fences.iter().for_each(|fence| fence.0.store(false, SeqCst));
    }

    pub fn status(device: &Device, fence: &Self) -> Result {
        device.monitor.check()?;
        if fence.0.load(SeqCst) { Ok(()) } else { Err(vk::Result::NOT_READY) }
    }

    pub fn wait(device: &Device, fences: Vec<&Self>, all: bool, timeout: u64) -> Result {
        device.monitor.wait(timeout, || enough(all, fences.iter().map(|f| f.0.load(SeqCst))))
    }
}

fn enough(all: bool, mut signalled: impl Iterator<Item = bool>) -> bool {
    if all { signalled.all(|is| is) } else { signalled.any(|is| is) }
}

/// A timeline. A binary semaphore is one whose nth wait is for its nth signal.
pub struct Semaphore {
    value: AtomicU64,
    binary: Option<Turns>,
}

#[derive(Default)]
struct Turns {
    waits: AtomicU64,
    signals: AtomicU64,
}

/// A value of a semaphore, to wait for or to signal.
pub struct Point(Arc<Semaphore>, u64);

impl Semaphore {
    pub fn new(info: &Given<vk::SemaphoreCreateInfo>) -> Result<Self> {
        let kind = info.next::<vk::SemaphoreTypeCreateInfo>();
        Ok(match kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE) {
            Some(timeline) => Self { value: timeline.initial_value.into(), binary: None },
            None => Self { value: 0.into(), binary: Some(Turns::default()) },
        })
    }

    /// A binary semaphore ignores `value`, here and in [`Self::next_signal`].
    pub fn next_wait(self: Arc<Self>, value: u64) -> Point {
        let value = self.binary.as_ref().map_or(value, |b| b.waits.fetch_add(1, SeqCst) + 1);
        Point(self, value)
    }

    pub fn next_signal(self: Arc<Self>, value: u64) -> Point {
        let value = self.binary.as_ref().map_or(value, |b| b.signals.fetch_add(1, SeqCst) + 1);
        Point(self, value)
    }

    pub fn counter(device: &Device, semaphore: &Self) -> Result<u64> {
        device.monitor.check().map(|()| semaphore.value.load(SeqCst))
    }

    pub fn signal(device: &Device, info: &Given<vk::SemaphoreSignalInfo>) {
        info.subject().value.fetch_max(info.value, SeqCst);
        device.monitor.notify();
    }

    pub fn wait(device: &Device, info: &Given<vk::SemaphoreWaitInfo>, timeout: u64) -> Result {
        let (semaphores, all) =
            (info.subjects(), !info.flags.contains(vk::SemaphoreWaitFlags::ANY));
        device.monitor.wait(timeout, || {
            let pairs = semaphores.iter().zip(info.targets());
            enough(all, pairs.map(|(semaphore, &value)| semaphore.value.load(SeqCst) >= value))
        })
    }
}

impl Point {
    pub fn is_reached(&self) -> bool {
        self.0.value.load(SeqCst) >= self.1
    }

    /// The caller notifies the monitor.
    pub fn reach(&self) {
        self.0.value.fetch_max(self.1, SeqCst);
    }
}

/// A word that is 1 when the event is set.
pub struct Event(Block);

impl Event {
    pub fn new(device: &Device) -> Result<Self> {
        device.uncached_heap.upload(&[0u32]).map(Self)
    }

    pub fn address(&self) -> u64 {
        self.0.address()
    }

    pub fn status(device: &Device, event: &Self) -> Result {
        device.monitor.check()?;
        let is_set = event.0.read::<u32>(0, 1) == [1];
        Err(if is_set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
    }

    pub fn set(&self) {
        self.0.write(0, &[1u32]);
    }

    pub fn reset(&self) {
        self.0.write(0, &[0u32]);
    }
}
