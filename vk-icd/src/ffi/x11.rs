//! The application's connection to its X server. The libraries are loaded on first use.

use std::ffi::c_void;
use std::sync::LazyLock;

use ash::vk;
use libloading::Library;
use x11rb::xcb_ffi::XCBConnection;

use super::Given;

pub struct Window {
    pub connection: XCBConnection,
    pub id: u32,
}

impl Window {
    pub fn of_xcb(info: &Given<vk::XcbSurfaceCreateInfoKHR>) -> Option<Self> {
        // SAFETY: the application keeps its connection open for as long as the surface lives.
        unsafe { Self::new(info.connection, info.window) }
    }

    pub fn of_xlib(info: &Given<vk::XlibSurfaceCreateInfoKHR>) -> Option<Self> {
        type GetConnection = unsafe extern "C" fn(*mut vk::Display) -> *mut c_void;
        // SAFETY: the library does nothing when it is loaded.
        static LIBRARY: LazyLock<Option<Library>> =
            LazyLock::new(|| unsafe { Library::new("libX11-xcb.so.1").ok() });
        // SAFETY: the function has this type, and the display outlives the surface.
        unsafe {
            let connection_of =
                LIBRARY.as_ref()?.get::<GetConnection>(b"XGetXCBConnection").ok()?;
            Self::new(connection_of(info.dpy), info.window as u32)
        }
    }

    /// # Safety
    /// `connection` is open, and outlives the result.
    unsafe fn new(connection: *mut c_void, id: u32) -> Option<Self> {
        x11rb::xcb_ffi::load_libxcb().ok()?;
        // SAFETY: the caller's promise. Dropping the result does not close the connection.
        let connection = unsafe { XCBConnection::from_raw_xcb_connection(connection, false) };
        Some(Self { connection: connection.ok()?, id })
    }
}
