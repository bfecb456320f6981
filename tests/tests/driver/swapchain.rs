//! Swapchains on headless surfaces, and on X windows that change their size.

use anyhow::Result;
use ash::{ext, khr, vk};
use vermilion_tests::screen::Screen;
use vermilion_tests::vulkan::{Driver, Gpu};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

use crate::on_ours;

pub struct Swapchain<'g> {
    gpu: &'g Gpu,
    api: khr::swapchain::Device,
    handle: vk::SwapchainKHR,
}

impl<'g> Swapchain<'g> {
    pub fn new(gpu: &'g Gpu, surface: vk::SurfaceKHR, edge: u32) -> Result<Self> {
        Self::replacing(gpu, surface, edge, vk::SwapchainKHR::null())
    }

    fn replacing(
        gpu: &'g Gpu,
        surface: vk::SurfaceKHR,
        edge: u32,
        old: vk::SwapchainKHR,
    ) -> Result<Self> {
        let api = khr::swapchain::Device::new(&gpu.instance, &gpu.device);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .old_swapchain(old)
            .min_image_count(3)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width: edge, height: edge })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO);
        // SAFETY: `info` outlives the call.
        Ok(Self { gpu, handle: unsafe { api.create_swapchain(&info, None)? }, api })
    }

    /// Presents an image of one colour, and gives its index.
    pub fn show(&self, float32: [f32; 4]) -> Result<u32> {
        use vk::ImageLayout as Layout;
        let (gpu, device) = (self.gpu, &self.gpu.device);
        let all = vk::ImageSubresourceRange::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .level_count(1)
            .layer_count(1);
        // SAFETY: each structure outlives the call that reads it, and the queue ends idle.
        unsafe {
            let images = self.api.get_swapchain_images(self.handle)?;
            let fence = gpu.own(device.create_fence(&Default::default(), None)?);
            let (index, _) =
                self.api.acquire_next_image(self.handle, u64::MAX, Default::default(), *fence)?;
            device.wait_for_fences(&[*fence], true, u64::MAX)?;
            let image = images[index as usize];
            gpu.submit(|_, commands| {
                let change = |old, new| {
                    let barriers = [vk::ImageMemoryBarrier2::default()
                        .image(image)
                        .subresource_range(all)
                        .old_layout(old)
                        .new_layout(new)];
                    device.cmd_pipeline_barrier2(
                        commands,
                        &vk::DependencyInfo::default().image_memory_barriers(&barriers),
                    );
                };
                change(Layout::UNDEFINED, Layout::GENERAL);
                device.cmd_clear_color_image(
                    commands,
                    image,
                    Layout::GENERAL,
                    &vk::ClearColorValue { float32 },
                    &[all],
                );
                change(Layout::GENERAL, Layout::PRESENT_SRC_KHR);
            })?;
            let (swapchains, indices) = ([self.handle], [index]);
            let info =
                vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
            self.api.queue_present(*gpu.queue.lock().unwrap(), &info)?;
            device.device_wait_idle()?;
            Ok(index)
        }
    }
}

impl Drop for Swapchain<'_> {
    fn drop(&mut self) {
        // SAFETY: the queue is idle.
        unsafe { self.api.destroy_swapchain(self.handle, None) };
    }
}

#[test]
fn headless_images_come_round_in_turn_at_the_pace_of_fifo() {
    on_ours(|gpu| {
        let headless = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
        // SAFETY: the surface outlives its swapchain.
        unsafe {
            let surface = headless.create_headless_surface(&Default::default(), None)?;
            let swapchain = Swapchain::new(gpu, surface, 16)?;
            let start = std::time::Instant::now();
            assert_eq!([(); 5].map(|()| swapchain.show([0.0; 4]).unwrap()), [0, 1, 2, 0, 1]);
            assert!(start.elapsed().as_millis() >= 4 * 1000 / 60);
            drop(swapchain);
            khr::surface::Instance::new(&gpu.entry, &gpu.instance).destroy_surface(surface, None);
        }
        Ok(())
    });
}

/// A connection, and a new window of 30 by 30 pixels.
fn open_window(screen: &Screen) -> Result<(XCBConnection, u32)> {
    let (server, _) = XCBConnection::connect(Some(&std::ffi::CString::new(&*screen.display)?))?;
    let (window, root) = (server.generate_id()?, server.setup().roots[0].root);
    let class = WindowClass::INPUT_OUTPUT;
    server.create_window(0, window, root, 0, 0, 30, 30, 0, class, 0, &Default::default())?;
    server.map_window(window)?.check()?;
    Ok((server, window))
}

/// # Safety
/// The connection outlives the surface.
unsafe fn surface_of(gpu: &Gpu, server: &XCBConnection, window: u32) -> Result<vk::SurfaceKHR> {
    let connection = server.get_raw_xcb_connection();
    let info = vk::XcbSurfaceCreateInfoKHR::default().connection(connection).window(window);
    let api = khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance);
    // SAFETY: the caller's promise.
    Ok(unsafe { api.create_xcb_surface(&info, None)? })
}

fn refusal(made: Result<Swapchain>) -> Option<vk::Result> {
    made.err()?.downcast().ok()
}

#[test]
fn a_window_has_one_swapchain_until_that_is_retired() -> Result<()> {
    let (Some(screen), Some(other_screen)) = (Screen::start(), Screen::start()) else {
        return Ok(());
    };
    let Some(gpu) = &Gpu::open(Driver::Vermilion) else { return Ok(()) };
    let (server, window) = open_window(&screen)?;
    let (second_connection, _) = open_window(&screen)?;
    let (other_server, same_id) = open_window(&other_screen)?;
    assert_eq!(window, same_id);
    let in_use = Some(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR);
    // SAFETY: the connections outlive the surfaces, and those their swapchains.
    unsafe {
        let headless = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance)
            .create_headless_surface(&Default::default(), None)?;
        let surface = surface_of(gpu, &server, window)?;
        let twin = surface_of(gpu, &second_connection, window)?;
        let elsewhere = surface_of(gpu, &other_server, same_id)?;
        let unrelated = Swapchain::new(gpu, elsewhere, 30)?;
        for (surface, twin) in [(surface, twin), (headless, headless)] {
            let first = Swapchain::new(gpu, surface, 30)?;
            assert_eq!(refusal(Swapchain::new(gpu, surface, 30)), in_use);
            let second = Swapchain::replacing(gpu, surface, 30, first.handle)?;
            drop(first);
            assert_eq!(refusal(Swapchain::new(gpu, twin, 30)), in_use);
            second.show([0.0; 4])?;
            drop(second);
            Swapchain::new(gpu, twin, 30)?;
        }
        drop(unrelated);
        for surface in [headless, surface, twin, elsewhere] {
            khr::surface::Instance::new(&gpu.entry, &gpu.instance).destroy_surface(surface, None);
        }
    }
    Ok(())
}

#[test]
fn a_failed_connection_gives_a_lost_surface() -> Result<()> {
    let (Some(screen), Some(gpu)) = (Screen::start(), &Gpu::open(Driver::Vermilion)) else {
        return Ok(());
    };
    let (server, window) = open_window(&screen)?;
    drop(screen);
    assert!(server.get_input_focus().map_or(true, |cookie| cookie.reply().is_err()));
    let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
    let lost = Some(vk::Result::ERROR_SURFACE_LOST_KHR);
    // SAFETY: the connection outlives the surface.
    unsafe {
        let surface = surface_of(gpu, &server, window)?;
        let capabilities = surfaces.get_physical_device_surface_capabilities(gpu.physical, surface);
        assert_eq!((capabilities.err(), refusal(Swapchain::new(gpu, surface, 30))), (lost, lost));
        surfaces.destroy_surface(surface, None);
    }
    Ok(())
}

#[test]
fn a_resized_window_needs_a_new_swapchain() {
    let Some(screen) = Screen::start() else { return };
    let count = |colour| screen.pixels().into_iter().filter(|&pixel| pixel == colour).count();
    on_ours(|gpu| {
        let (server, window) = open_window(&screen)?;
        let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
        // SAFETY: the connection outlives the surface, and that its swapchains.
        unsafe {
            let surface = surface_of(gpu, &server, window)?;
            let small = Swapchain::new(gpu, surface, 30)?;
            small.show([1.0, 0.2, 0.0, 1.0])?;
            assert_eq!(count([255, 51, 0]), 30 * 30);

            server
                .configure_window(window, &ConfigureWindowAux::new().width(70).height(70))?
                .check()?;
            let error = small.show([0.0; 4]).unwrap_err();
            assert_eq!(error.downcast_ref(), Some(&vk::Result::ERROR_OUT_OF_DATE_KHR));
            drop(small);
            let edge = surfaces
                .get_physical_device_surface_capabilities(gpu.physical, surface)?
                .current_extent
                .width;
            Swapchain::new(gpu, surface, edge)?.show([0.0, 0.2, 1.0, 1.0])?;
            assert_eq!(count([0, 51, 255]), 70 * 70);
            surfaces.destroy_surface(surface, None);
        }
        Ok(())
    });
}
