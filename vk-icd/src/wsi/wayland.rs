//! Wayland surfaces, whose pixels go to the compositor in shared memory.

use std::error::Error;
use std::os::fd::AsFd;

use ash::vk;
use parking_lot::Mutex;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::{self, WlBuffer};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

use super::surface::PIXEL_BYTES;
use crate::ffi::{self, Given};
use crate::shared_file::SharedFile;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub struct Window {
    surface: WlSurface,
    memory: WlShm,
    /// The driver's own, so that the application's events stay the application's.
    events: Mutex<(EventQueue<Lent>, Lent)>,
}

/// The buffers that the compositor has yet to release.
#[derive(Default)]
struct Lent(Vec<WlBuffer>);

impl Window {
    pub fn new(info: &Given<vk::WaylandSurfaceCreateInfoKHR>) -> Outcome<Self> {
        let (connection, surface) = ffi::wayland::adopt(info).ok_or("there is no surface")?;
        let (globals, events) = registry_queue_init(&connection)?;
        let memory = globals.bind(&events.handle(), 1..=1, ())?;
        Ok(Self { surface, memory, events: Mutex::new((events, Lent::default())) })
    }

    /// The same for every Vulkan surface on this window.
    pub fn identity(&self) -> usize {
        self.surface.id().as_ptr().addr()
    }

    pub fn show(&self, size: vk::Extent2D, read_row: impl Fn(u32, &mut [u8])) -> Outcome<()> {
        let mut row = vec![0; size.width as usize * PIXEL_BYTES];
        let bytes = row.len() as u64 * u64::from(size.height);
        let file = SharedFile::new(bytes)?;
        let pages = file.map()?;
        for y in 0..size.height {
            read_row(y, &mut row);
            pages.span().write(u64::from(y) * row.len() as u64, &row)?;
        }

        let (events, lent) = &mut *self.events.lock();
        let (width, height) = (size.width.cast_signed(), size.height.cast_signed());
        let pool = self.memory.create_pool(file.as_fd(), bytes.try_into()?, &events.handle(), ());
        let buffer = pool.create_buffer(
            0,
            width,
            height,
            row.len() as i32,
            Format::Xrgb8888,
            &events.handle(),
            (),
        );
        pool.destroy();
        self.surface.attach(Some(&buffer), 0, 0);
        self.surface.damage(0, 0, i32::MAX, i32::MAX);
        self.surface.commit();
        lent.0.push(buffer);
        events.roundtrip(lent)?;
        Ok(())
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.events.get_mut().1.0.iter().for_each(WlBuffer::destroy);
    }
}

impl Dispatch<WlBuffer, ()> for Lent {
    /// A buffer's only event is its release.
    fn event(
        lent: &mut Self,
        buffer: &WlBuffer,
        _: wl_buffer::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        lent.0.retain(|other| other != buffer);
        buffer.destroy();
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Lent {
    /// Globals that come later are of no use.
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Lent: ignore WlShm);
delegate_noop!(Lent: WlShmPool);
