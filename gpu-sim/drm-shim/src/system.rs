//! Safe forms of the system calls that the node needs, and access to its caller's memory.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::ptr::with_exposed_provenance_mut;
use std::time::Duration;

use bytemuck::Pod;

use crate::{Errno, Result};

/// An ioctl's argument, and the right to follow the pointers in it.
#[derive(Clone, Copy)]
pub struct Caller {
    argument: u64,
    /// As the request's number states it.
    size: usize,
}

impl Caller {
    /// # Safety
    /// The argument and each address in it must be null, or valid for what the kernel does with it.
    pub unsafe fn new(argument: u64, size: usize) -> Self {
        Self { argument, size }
    }

    fn pointer<T>(address: u64) -> Result<*mut T> {
        let pointer = with_exposed_provenance_mut::<T>(address as usize);
        if pointer.is_null() { Err(Errno(libc::EFAULT)) } else { Ok(pointer) }
    }

    pub fn read<T: Pod>(self, address: u64) -> Result<T> {
        // SAFETY: promised to `new`.
        Ok(unsafe { Self::pointer::<T>(address)?.read_unaligned() })
    }

    pub fn read_array<T: Pod>(self, address: u64, count: u32) -> Result<Vec<T>> {
        (0..u64::from(count)).map(|i| self.read(address + i * size_of::<T>() as u64)).collect()
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> Result<()> {
        if !bytes.is_empty() {
            // SAFETY: promised to `new`.
            unsafe { Self::pointer::<u8>(address)?.copy_from(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    /// The argument's address, if the header that the caller was built with gives it room for a `T`.
    fn argument_for<T>(self) -> Result<u64> {
        (size_of::<T>() <= self.size).then_some(self.argument).ok_or_else(|| {
            Errno::unsupported(format_args!(
                "{} in {} bytes",
                std::any::type_name::<T>(),
                self.size
            ))
        })
    }

    pub fn argument<T: Pod>(self) -> Result<T> {
        self.read(self.argument_for::<T>()?)
    }

    /// Serves an ioctl whose argument is a union of an input and an output.
    pub fn exchange<In: Pod, Out: Pod>(self, serve: impl FnOnce(In) -> Result<Out>) -> Result<()> {
        self.write(self.argument_for::<Out>()?, bytemuck::bytes_of(&serve(self.argument()?)?))
    }

    /// Serves an ioctl that changes its argument.
    pub fn update<T: Pod>(self, change: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        self.exchange(|mut value: T| change(&mut value).map(|()| value))
    }
}

/// What tells one open file from another, whatever its descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity(libc::dev_t, libc::ino64_t);

impl Identity {
    pub fn of(fd: RawFd) -> Option<Self> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: there is room for a status, and it is read only once the call has filled it.
        unsafe {
            (libc::fstat64(fd, status.as_mut_ptr()) == 0).then(|| status.assume_init_ref().into())
        }
    }
}

impl From<&libc::stat64> for Identity {
    fn from(status: &libc::stat64) -> Self {
        Self(status.st_dev, status.st_ino)
    }
}

pub fn memory_file(name: &CStr) -> io::Result<File> {
    // SAFETY: the name is a string.
    let fd = unsafe { libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC) };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

/// Gives the memory behind part of a file back to the system.
pub fn release_pages(file: &File, offset: u64, size: u64) {
    let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
    // SAFETY: the call takes no pointers. If it fails, the pages merely stay.
    unsafe { libc::fallocate(file.as_raw_fd(), mode, offset as i64, size as i64) };
}

/// The start of a file whose descriptor belongs to the caller.
pub fn read_start<T: Pod>(fd: RawFd) -> Option<T> {
    let mut value = T::zeroed();
    // SAFETY: `value` has room for this many bytes, and any bytes make a `T`.
    let read = unsafe { libc::pread(fd, (&raw mut value).cast(), size_of::<T>(), 0) };
    (read == size_of::<T>() as isize).then_some(value)
}

/// The time left until a reading of the monotonic clock, in nanoseconds.
pub fn time_until(deadline: u64) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a place for a time.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    Duration::from_nanos(deadline)
        .saturating_sub(Duration::new(now.tv_sec as u64, now.tv_nsec as u32))
}
