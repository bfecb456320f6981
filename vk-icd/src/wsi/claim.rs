//! A window has at most one swapchain that is not retired, whatever the surfaces and devices.

use std::collections::BTreeSet;

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::Surface;
use crate::Result;
use crate::ffi::handle;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Window {
    X11 {
        server: Vec<u8>,
        id: u32,
    },
    Wayland(usize),
    /// A surface without a window stands for one.
    Surface(u64),
}

static CLAIMED: Mutex<BTreeSet<Window>> = Mutex::new(BTreeSet::new());

/// Keeps other swapchains off a window until it is dropped.
pub struct Claim(Window);

impl Claim {
    pub fn new(surface: &Surface) -> Result<Self> {
        let window = match surface {
            Surface::X11(window) => Window::X11 { server: window.server.clone(), id: window.id },
            Surface::Wayland(window) => Window::Wayland(window.identity()),
            _ => Window::Surface(handle(surface).as_raw()),
        };
        if !CLAIMED.lock().insert(window.clone()) {
            log::warn!("the window has a swapchain: destroy it, or pass it as `oldSwapchain`");
            return Err(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR);
        }
        Ok(Self(window))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        CLAIMED.lock().remove(&self.0);
    }
}
