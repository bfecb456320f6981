//! Presents the simulated GPU as a render node of the amdgpu kernel driver.
//!
//! Preloaded, this library stands between libdrm and the C library. It shows libdrm one device in
//! `/dev/dri` and `/sys` ([`files`]), and serves the ioctls on it ([`node`]). All who open the node
//! in a process share one address space and one set of handles.

mod buffers;
mod files;
mod hooks;
mod info;
mod node;
mod submit;
mod sync;
mod system;

use amdgpu_drm as abi;

/// An `errno`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Errno(i32);

type Result<T> = std::result::Result<T, Errno>;

impl Errno {
    const INVALID: Self = Self(libc::EINVAL);
    const NO_SUCH_HANDLE: Self = Self(libc::ENOENT);

    /// Refuses something that the kernel would do, and says so.
    fn unsupported(what: impl std::fmt::Display) -> Self {
        log::error!("not modelled: {what}");
        Self::INVALID
    }
}

impl From<std::io::Error> for Errno {
    fn from(error: std::io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(libc::ENOMEM))
    }
}
