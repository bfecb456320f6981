//! Fences.

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::SeqCst;

use ash::vk;

use super::enough;
use super::payload::{Counter, Payloads};
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;

pub struct Fence(Payloads);

impl Fence {
    pub fn new(device: &Device, info: &Given<vk::FenceCreateInfo>) -> Result<Self> {
        let export = info.next::<vk::ExportFenceCreateInfo>();
        let fence =
            Self(Payloads::new(device, export.is_some_and(|it| !it.handle_types.is_empty()))?);
        fence.set(info.flags.contains(vk::FenceCreateFlags::SIGNALED));
        Ok(fence)
    }

    fn set(&self, is_signalled: bool) {
        self.0.current().counter(Counter::Value).store(is_signalled.into(), SeqCst);
    }

    fn is_signalled(&self) -> bool {
        self.0.current().counter(Counter::Value).load(SeqCst) != 0
    }

    /// The caller notifies the monitor.
    pub fn signal(&self) {
        self.set(true);
    }

    pub fn reset_all(fences: Vec<&Self>) {
        for fence in fences {
            fence.0.consume();
            fence.set(false);
        }
    }

    pub fn status(device: &Device, fence: &Self) -> Result {
        device.monitor.check()?;
        if fence.is_signalled() { Ok(()) } else { Err(vk::Result::NOT_READY) }
    }

    pub fn wait(device: &Device, fences: Vec<&Self>, all: bool, timeout: u64) -> Result {
        device.monitor.wait(timeout, || enough(all, fences.iter().map(|it| it.is_signalled())))
    }

    pub fn import(device: &Device, info: &Given<vk::ImportFenceFdInfoKHR>) -> Result {
        let is_temporary = info.flags.contains(vk::FenceImportFlags::TEMPORARY);
        info.import(|file| info.subject().0.import(device, file, is_temporary))
    }

    pub fn export(info: &Given<vk::FenceGetFdInfoKHR>) -> Result<RawFd> {
        info.subject().0.export()
    }
}
