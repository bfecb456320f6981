//! The application's connection to its Wayland compositor. The library is loaded on first use.

use ash::vk;
use wayland_client::backend::{Backend, ObjectId};
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Proxy};

use super::Given;

/// `None` if the application has no connection, or no surface on it.
pub fn adopt(info: &Given<vk::WaylandSurfaceCreateInfoKHR>) -> Option<(Connection, WlSurface)> {
    if info.display.is_null() || info.surface.is_null() {
        return None;
    }
    // SAFETY: the application keeps both for as long as the Vulkan surface lives. Dropping the results
    // destroys neither.
    let (backend, id) = unsafe {
        (
            Backend::from_foreign_display(info.display.cast()),
            ObjectId::from_ptr(WlSurface::interface(), info.surface.cast()),
        )
    };
    let connection = Connection::from_backend(backend);
    let surface = WlSurface::from_id(&connection, id.ok()?).ok()?;
    Some((connection, surface))
}
