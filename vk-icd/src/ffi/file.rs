//! File descriptors that the application hands over.

use std::fs::File;
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};

use ash::vk;

use super::Given;
use crate::Result;

/// A structure that imports a file.
pub trait Import {
    fn descriptor(&self) -> RawFd;
}

macro_rules! imports {
    ($($structure:ident)*) => {$(
        impl Import for vk::$structure<'_> {
            fn descriptor(&self) -> RawFd {
                self.fd
            }
        }
    )*};
}
imports!(ImportMemoryFdInfoKHR ImportSemaphoreFdInfoKHR ImportFenceFdInfoKHR);

impl<T: Import> Given<T> {
    /// Gives `import` a copy of the file. Vulkan has the driver close the application's only if
    /// that succeeds.
    pub fn import<R>(&self, import: impl FnOnce(File) -> Result<R>) -> Result<R> {
        let raw = self.descriptor();
        if raw < 0 {
            return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
        }
        // SAFETY: the application keeps the file open during the call.
        let copy = unsafe { BorrowedFd::borrow_raw(raw) }.try_clone_to_owned();
        let imported = import(copy.or(Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE))?.into())?;
        // SAFETY: the descriptor is now the driver's.
        drop(unsafe { File::from_raw_fd(raw) });
        Ok(imported)
    }
}
