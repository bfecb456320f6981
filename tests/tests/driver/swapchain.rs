//! Swapchains on headless surfaces, and on X windows that change their size.

use anyhow::Result;
use ash::{ext, khr, vk};
use vermilion_tests::screen::Screen;
use vermilion_tests::vulkan::Gpu;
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
        let api = khr::swapchain::Device::new(&gpu.instance, &gpu.device);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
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
fn headless_images_come_round_in_turn() {
    on_ours(|gpu| {
        let headless = ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance);
        // SAFETY: the surface outlives its swapchain.
        unsafe {
            let surface = headless.create_headless_surface(&Default::default(), None)?;
            let swapchain = Swapchain::new(gpu, surface, 16)?;
            assert_eq!([(); 5].map(|()| swapchain.show([0.0; 4]).unwrap()), [0, 1, 2, 0, 1]);
            drop(swapchain);
            khr::surface::Instance::new(&gpu.entry, &gpu.instance).destroy_surface(surface, None);
        }
        Ok(())
    });
}

#[test]
fn a_resized_window_needs_a_new_swapchain() {
    let Some(screen) = Screen::start() else { return };
    let count = |colour| screen.pixels().into_iter().filter(|&pixel| pixel == colour).count();
    on_ours(|gpu| {
        let (server, _) = XCBConnection::connect(Some(&std::ffi::CString::new(&*screen.display)?))?;
        let (window, root) = (server.generate_id()?, server.setup().roots[0].root);
        server.create_window(
            0,
            window,
            root,
            0,
            0,
            30,
            30,
            0,
            WindowClass::INPUT_OUTPUT,
            0,
            &Default::default(),
        )?;
        server.map_window(window)?.check()?;
        let info = vk::XcbSurfaceCreateInfoKHR::default()
            .connection(server.get_raw_xcb_connection())
            .window(window);
        let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
        // SAFETY: the connection outlives the surface, and that its swapchains.
        unsafe {
            let surface = khr::xcb_surface::Instance::new(&gpu.entry, &gpu.instance)
                .create_xcb_surface(&info, None)?;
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
