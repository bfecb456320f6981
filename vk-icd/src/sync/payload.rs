//! The state of a fence or a semaphore, which several may share through a file.

use std::fs::File;
use std::os::fd::RawFd;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use gpu_memory::Block;
use parking_lot::Mutex;

use crate::Result;
use crate::device::Device;
use crate::shared_file::SharedFile;

#[derive(Clone, Copy)]
pub enum Counter {
    Value,
    /// These two count what has been submitted for a binary semaphore.
    Waits,
    Signals,
}

type Counters = [AtomicU64; 3];

pub enum Payload {
    Own(Counters),
    Shared(SharedFile, Block),
}

impl Payload {
    fn shared(device: &Device, file: SharedFile) -> Result<Self> {
        device.monitor.poll_from_now_on();
        let pages = file.map()?;
        Ok(Self::Shared(file, pages))
    }

    pub fn counter(&self, counter: Counter) -> &AtomicU64 {
        match self {
            Self::Own(counters) => &counters[counter as usize],
            Self::Shared(_, pages) => {
                let offset = (counter as usize * size_of::<AtomicU64>()) as u64;
                pages.span().atomic_u64(offset).expect("a page holds the counters")
            }
        }
    }
}

/// An object's own payload, and one that an import may have put in its place for a while.
pub struct Payloads(Mutex<(Arc<Payload>, Option<Arc<Payload>>)>);

impl Payloads {
    pub fn new(device: &Device, is_exported: bool) -> Result<Self> {
        let payload = match is_exported {
            true => Payload::shared(device, SharedFile::new(size_of::<Counters>() as u64)?)?,
            false => Payload::Own(Counters::default()),
        };
        Ok(Self(Mutex::new((Arc::new(payload), None))))
    }

    pub fn current(&self) -> Arc<Payload> {
        let (permanent, temporary) = &*self.0.lock();
        temporary.as_ref().unwrap_or(permanent).clone()
    }

    /// Gives the current one, and goes back to the permanent one.
    pub fn consume(&self) -> Arc<Payload> {
        let (permanent, temporary) = &mut *self.0.lock();
        temporary.take().unwrap_or_else(|| permanent.clone())
    }

    pub fn import(&self, device: &Device, file: File, is_temporary: bool) -> Result {
        let file = SharedFile::import(file, size_of::<Counters>() as u64)?;
        let imported = Arc::new(Payload::shared(device, file)?);
        let mut payloads = self.0.lock();
        match is_temporary {
            true => payloads.1 = Some(imported),
            false => *payloads = (imported, None),
        }
        Ok(())
    }

    pub fn export(&self) -> Result<RawFd> {
        match &*self.current() {
            Payload::Own(_) => SharedFile::export(None),
            Payload::Shared(file, _) => SharedFile::export(Some(file)),
        }
    }
}
