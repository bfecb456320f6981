//! Window systems. A swapchain's images are linear, and the host sends them to the X server or
//! the Wayland compositor.

mod claim;
mod surface;
mod swapchain;
mod wayland;

use ash::vk;
pub use surface::Surface;
pub use swapchain::Swapchain;

use crate::Result;
use crate::ffi::{Given, List, Wanted};
use crate::physical::PhysicalDevice;

/// The layout of a pixel in X's 24- and 32-bit true colour visuals, and in Wayland's `XRGB8888`.
const FORMATS: [vk::Format; 2] = [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB];

fn surface_formats() -> [vk::SurfaceFormatKHR; 2] {
    FORMATS.map(|format| vk::SurfaceFormatKHR {
        format,
        color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
    })
}

pub fn can_present(physical: &PhysicalDevice) -> vk::Bool32 {
    physical.chip.draws().into()
}

pub fn capabilities2(
    info: &Given<vk::PhysicalDeviceSurfaceInfo2KHR>,
    wanted: &mut Wanted<vk::SurfaceCapabilities2KHR>,
) -> Result {
    wanted.surface_capabilities = info.subject().capabilities()?;
    Ok(())
}

pub fn formats(list: List<vk::SurfaceFormatKHR>) -> Result {
    list.fill(surface_formats())
}

pub fn formats2(list: List<vk::SurfaceFormat2KHR>) -> Result {
    list.fill_with(surface_formats(), |wanted, format| wanted.surface_format = format)
}

/// Images are shown in order as soon as they are ready, and so a mailbox never holds one back.
pub fn present_modes(list: List<vk::PresentModeKHR>) -> Result {
    use vk::PresentModeKHR as Mode;
    list.fill([Mode::IMMEDIATE, Mode::MAILBOX, Mode::FIFO])
}

pub fn group_capabilities(wanted: &mut Wanted<vk::DeviceGroupPresentCapabilitiesKHR>) {
    wanted.present_mask = std::array::from_fn(|device| u32::from(device == 0));
    wanted.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
}

pub fn group_modes() -> Result<vk::DeviceGroupPresentModeFlagsKHR> {
    Ok(vk::DeviceGroupPresentModeFlagsKHR::LOCAL)
}
