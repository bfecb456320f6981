//! Pages of host memory that the host and the GPU share.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use super::{PAGE_SIZE, Span};

/// Whole pages, zero at first, which take no room until they are touched.
pub struct Block {
    pointer: *mut u8,
    size: u64,
}

// SAFETY: the block owns its pages, and gives out no references to them, only spans.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    pub fn new(size: u64) -> io::Result<Self> {
        Self::map(size, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0)
    }

    /// Part of a file, which must reach that far, shared with its other mappings.
    pub fn of_file(file: BorrowedFd, offset: u64, size: u64) -> io::Result<Self> {
        let offset = offset.try_into().map_err(|_| io::ErrorKind::InvalidInput)?;
        Self::map(size, libc::MAP_SHARED, file.as_raw_fd(), offset)
    }

    fn map(size: u64, flags: i32, file: i32, offset: libc::off_t) -> io::Result<Self> {
        let size =
            size.max(1).checked_next_multiple_of(PAGE_SIZE).ok_or(io::ErrorKind::OutOfMemory)?;
        let length = usize::try_from(size).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: with no fixed address, the kernel picks pages that nothing else uses.
        let pointer =
            unsafe { libc::mmap(std::ptr::null_mut(), length, access, flags, file, offset) };
        if pointer == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { pointer: pointer.cast(), size })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    #[inline]
    pub fn span(&self) -> Span<'_> {
        // SAFETY: the pages stay mapped while the block is borrowed.
        unsafe { Span::new(self.pointer, self.size) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: these are the pages that `map` got, and no span outlives the block.
        unsafe { libc::munmap(self.pointer.cast(), self.size as usize) };
    }
}
