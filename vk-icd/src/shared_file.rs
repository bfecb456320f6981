//! Pages that other devices and processes can map: what an opaque file descriptor names.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, RawFd};

use ash::vk;
use gpu_memory::{Block, PAGE_SIZE};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, memfd_create};

use crate::Result;

/// It cannot shrink, so no access to a mapping of it raises a signal.
pub struct SharedFile {
    file: File,
    size: u64,
}

impl AsFd for SharedFile {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl SharedFile {
    /// All zeros.
    pub fn new(size: u64) -> Result<Self> {
        let size = size.next_multiple_of(PAGE_SIZE);
        let create = || -> io::Result<File> {
            let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
            let file = File::from(memfd_create("vermilion", flags)?);
            file.set_len(size)?;
            fcntl_add_seals(&file, SealFlags::SHRINK)?;
            Ok(file)
        };
        Ok(Self { file: create().or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))?, size })
    }

    /// The first `size` bytes of a file that some device has exported.
    pub fn import(file: File, size: u64) -> Result<Self> {
        let size = size.next_multiple_of(PAGE_SIZE);
        let is_sealed = fcntl_get_seals(&file).is_ok_and(|seals| seals.contains(SealFlags::SHRINK));
        if !is_sealed || !file.metadata().is_ok_and(|found| found.len() >= size) {
            log::error!("the imported file was not exported by this driver, or is too small");
            return Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);
        }
        Ok(Self { file, size })
    }

    pub fn map(&self) -> Result<Block> {
        Block::of_file(self.file.as_fd(), 0, self.size)
            .or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))
    }

    /// A descriptor for the application to own. `None` stands for an object that has no file.
    pub fn export(shared: Option<&Self>) -> Result<RawFd> {
        let Some(shared) = shared else {
            log::error!("the object was not created for export as an opaque file descriptor");
            return Err(vk::Result::ERROR_UNKNOWN);
        };
        let copy = shared.file.try_clone();
        copy.map(File::into_raw_fd).or(Err(vk::Result::ERROR_TOO_MANY_OBJECTS))
    }
}
