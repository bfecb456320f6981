//! Surfaces: windows of X and of Wayland, and headless ones that show nothing.

use ash::vk;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::ReplyOrIdError;
use x11rb::protocol::xproto::{ConnectionExt, CreateGCAux, GcontextWrapper, ImageFormat};

use super::wayland;
use crate::Result;
use crate::ffi::x11::{Unreachable, Window};
use crate::ffi::{Given, List};
use crate::physical::PhysicalDevice;
use crate::physical::limits::MAX_IMAGE_EDGE;

pub const PIXEL_BYTES: usize = 4;
/// Of a `PutImage` request that is a big one.
const REQUEST_HEADER_BYTES: usize = 28;
/// What a surface gives as its size if it takes the swapchain's.
const ANY_SIZE: vk::Extent2D = vk::Extent2D { width: u32::MAX, height: u32::MAX };

pub enum Surface {
    X11(Box<Window>),
    Wayland(Box<wayland::Window>),
    Headless,
    /// Vulkan has no error for making a surface on a failed connection, only for using it.
    Lost,
}

fn lost(error: impl std::fmt::Display) -> vk::Result {
    log::warn!("the window is lost: {error}");
    vk::Result::ERROR_SURFACE_LOST_KHR
}

impl Surface {
    pub fn xcb(info: &Given<vk::XcbSurfaceCreateInfoKHR>) -> Result<Self> {
        Self::x11(Window::of_xcb(info))
    }

    pub fn xlib(info: &Given<vk::XlibSurfaceCreateInfoKHR>) -> Result<Self> {
        Self::x11(Window::of_xlib(info))
    }

    fn x11(window: std::result::Result<Window, Unreachable>) -> Result<Self> {
        match window {
            Ok(window) => Ok(Self::X11(window.into())),
            Err(Unreachable::FailedConnection) => {
                log::error!("the application's connection to the X server has failed");
                Ok(Self::Lost)
            }
            Err(Unreachable::MissingLibrary(name)) => {
                log::error!("cannot make a surface: {name} is missing");
                Err(vk::Result::ERROR_INITIALIZATION_FAILED)
            }
        }
    }

    pub fn wayland(info: &Given<vk::WaylandSurfaceCreateInfoKHR>) -> Result<Self> {
        Ok(match wayland::Window::new(info) {
            Ok(window) => Self::Wayland(window.into()),
            Err(error) => {
                log::error!("cannot use the application's Wayland connection: {error}");
                Self::Lost
            }
        })
    }

    pub fn headless() -> Result<Self> {
        Ok(Self::Headless)
    }

    /// The size and the depth, if the surface has them.
    fn geometry(&self) -> Result<Option<(vk::Extent2D, u8)>> {
        let window = match self {
            Self::X11(window) => window,
            Self::Wayland(_) | Self::Headless => return Ok(None),
            Self::Lost => return Err(vk::Result::ERROR_SURFACE_LOST_KHR),
        };
        let found =
            window.connection.get_geometry(window.id).map_err(lost)?.reply().map_err(lost)?;
        let size = vk::Extent2D { width: found.width.into(), height: found.height.into() };
        Ok(Some((size, found.depth)))
    }

    pub fn is_supported(physical: &PhysicalDevice, surface: &Self) -> Result<vk::Bool32> {
        let has_true_color = surface.geometry()?.is_none_or(|(_, depth)| matches!(depth, 24 | 32));
        Ok((has_true_color && physical.chip.draws()).into())
    }

    pub fn size(&self) -> Result<Option<vk::Extent2D>> {
        Ok(self.geometry()?.map(|(size, _)| size))
    }

    pub fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        use vk::ImageUsageFlags as Usage;
        let size = self.size()?;
        let square = |edge| vk::Extent2D { width: edge, height: edge };
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: 2,
            max_image_count: 0,
            current_extent: size.unwrap_or(ANY_SIZE),
            min_image_extent: size.unwrap_or(square(1)),
            max_image_extent: size.unwrap_or(square(MAX_IMAGE_EDGE)),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE
                | vk::CompositeAlphaFlagsKHR::INHERIT,
            supported_usage_flags: Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST
                | Usage::SAMPLED
                | Usage::STORAGE
                | Usage::COLOR_ATTACHMENT
                | Usage::INPUT_ATTACHMENT,
        })
    }

    pub fn rectangles(&self, list: List<vk::Rect2D>) -> Result {
        list.fill([self.capabilities()?.max_image_extent.into()])
    }

    /// Shows an image of `size`. `read_row` fills in the pixels of the row that it is given.
    pub fn show(&self, size: vk::Extent2D, read_row: impl Fn(u32, &mut [u8])) -> Result {
        match (self, self.geometry()?) {
            (Self::X11(window), Some((_, depth))) => {
                put_image(window, size, depth, read_row).map_err(lost)
            }
            (Self::Wayland(window), _) => window.show(size, read_row).map_err(lost),
            _ => Ok(()),
        }
    }
}

fn put_image(
    Window { connection, id, .. }: &Window,
    size: vk::Extent2D,
    depth: u8,
    read_row: impl Fn(u32, &mut [u8]),
) -> std::result::Result<(), ReplyOrIdError> {
    let context = GcontextWrapper::create_gc(connection, *id, &CreateGCAux::new())?;
    let row_bytes = size.width as usize * PIXEL_BYTES;
    let band_rows = (connection.maximum_request_bytes() - REQUEST_HEADER_BYTES) / row_bytes;
    for top in (0..size.height).step_by(band_rows) {
        let rows = band_rows.min((size.height - top) as usize);
        let mut pixels = vec![0; rows * row_bytes];
        (top..).zip(pixels.chunks_mut(row_bytes)).for_each(|(y, row)| read_row(y, row));
        let (format, context) = (ImageFormat::Z_PIXMAP, context.gcontext());
        let (width, height) = (size.width as u16, rows as u16);
        // An error must not reach the application's queue of events.
        connection
            .put_image(format, *id, context, width, height, 0, top as i16, 0, depth, &pixels)?
            .check()?;
    }
    drop(context);
    Ok(connection.flush()?)
}
