//! Swapchains.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::Surface;
use super::claim::Claim;
use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, List, Released, handle};
use crate::gpu::{Memory, Placement};
use crate::image::Image;
use crate::monitor::FOREVER;
use crate::queue::{Job, Queue};
use crate::sync::{Fence, Semaphore};

/// Presenting waits until the image is shown, since programs such as vkQuake close their connection
/// to the X server without waiting for the queue. It gives up in the end, since the queue may be
/// held by a semaphore that the caller is yet to signal.
const PRESENT_PATIENCE_NS: u64 = 5_000_000_000;

/// FIFO shows no more than an image in this time. It is not tied to the vertical blank.
const FIFO_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);

pub struct Swapchain {
    surface: Arc<Surface>,
    size: vk::Extent2D,
    images: Vec<(Arc<Image>, Arc<dyn Memory>)>,
    state: Mutex<State>,
}

struct State {
    /// The images that can be acquired, the longest idle first.
    idle: VecDeque<u32>,
    queued: u32,
    /// The earliest time for the next image, in FIFO mode.
    next_turn: Option<Instant>,
    /// Once the window is resized or lost, it stays so.
    health: Result,
    /// Until the swapchain is retired.
    claim: Option<Claim>,
}

impl Swapchain {
    pub fn new(device: &Device, info: &Given<vk::SwapchainCreateInfoKHR>) -> Result<Self> {
        info.replaced().inspect(|old| old.retire());
        let surface = info.target();
        // This fails if the surface is lost.
        surface.size()?;
        let claim = Some(Claim::new(&surface)?);
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(info.image_format)
            .extent(info.image_extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::LINEAR)
            .usage(info.image_usage);
        let create = |_| {
            let image = Arc::new(Image::describe(device.target().tiling, &description)?);
            device.private_data.forget(handle(&*image).as_raw());
            let memory = device.gpu.allocate(image.needs().size, Placement::Host)?;
            image.bind(&memory, 0);
            Ok((image, memory))
        };
        let indices = 0..info.min_image_count;
        let next_turn = (info.present_mode == vk::PresentModeKHR::FIFO).then(Instant::now);
        Ok(Self {
            surface,
            size: info.image_extent,
            images: indices.clone().map(create).collect::<Result<_>>()?,
            state: Mutex::new(State {
                idle: indices.collect(),
                queued: 0,
                next_turn,
                health: Ok(()),
                claim,
            }),
        })
    }

    fn retire(&self) {
        self.state.lock().claim = None;
    }

    /// The application may close its window next, so the images on their way to it go first.
    pub fn destroy(device: &Device, swapchain: Released<Self>) {
        if let Some(swapchain) = swapchain.get() {
            // A lost device presents no more.
            let _ = device.monitor.wait(FOREVER, || swapchain.is_idle());
            // The queue may hold it a moment longer.
            swapchain.retire();
        }
        device.destroy(swapchain);
    }

    pub fn memory(&self, index: u32) -> &Arc<dyn Memory> {
        &self.images[index as usize].1
    }

    pub fn images(&self, list: List<vk::Image>) -> Result {
        list.fill(self.images.iter().map(|(image, _)| handle(&**image)))
    }

    pub fn acquire(
        device: &Device,
        swapchain: &Self,
        timeout: u64,
        semaphore: Option<Arc<Semaphore>>,
        fence: Option<&Fence>,
    ) -> Result<u32> {
        swapchain.state.lock().health?;
        if swapchain.surface.size()?.is_some_and(|size| size != swapchain.size) {
            swapchain.state.lock().health = Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
            return Err(vk::Result::ERROR_OUT_OF_DATE_KHR);
        }
        let mut index = None;
        let waited = device.monitor.wait(timeout, || {
            index = swapchain.state.lock().idle.pop_front();
            index.is_some()
        });
        if waited != Err(vk::Result::TIMEOUT) || timeout != 0 {
            waited?;
        }
        let index = index.ok_or(vk::Result::NOT_READY)?;
        if let Some(semaphore) = semaphore {
            semaphore.next_signal(0).reach();
        }
        fence.inspect(|fence| fence.signal());
        device.monitor.notify();
        Ok(index)
    }

    pub fn acquire2(device: &Device, info: &Given<vk::AcquireNextImageInfoKHR>) -> Result<u32> {
        Self::acquire(
            device,
            info.subject(),
            info.timeout,
            info.signalled_semaphore(),
            info.signalled_fence(),
        )
    }

    pub fn present(queue: &Queue, info: &Given<vk::PresentInfoKHR>) -> Result {
        let waits = info.waits().into_iter().map(|semaphore| semaphore.next_wait(0)).collect();
        queue.push(Job { waits, ..Job::default() })?;
        let swapchains = info.subjects();
        for (swapchain, &index) in swapchains.iter().cloned().zip(info.images()) {
            swapchain.state.lock().queued += 1;
            let show = Box::new(move || swapchain.show(index));
            queue.push(Job { on_host: Some(show), ..Job::default() })?;
        }
        let are_shown = || swapchains.iter().all(|swapchain| swapchain.is_idle());
        match queue.monitor().wait(PRESENT_PATIENCE_NS, are_shown) {
            Ok(()) | Err(vk::Result::TIMEOUT) => {}
            lost => return lost,
        }
        let health =
            |swapchain: &Arc<Self>| swapchain.state.lock().health.err().unwrap_or_default();
        let results: Vec<_> = swapchains.iter().map(health).collect();
        info.report(&results);
        results.into_iter().try_for_each(vk::Result::result)
    }

    fn is_idle(&self) -> bool {
        self.state.lock().queued == 0
    }

    fn wait_for_turn(&self) {
        let now = Instant::now();
        let turn = self.state.lock().next_turn.as_mut().map(|next| {
            let turn = now.max(*next);
            *next = turn + FIFO_PERIOD;
            turn
        });
        turn.inspect(|turn| std::thread::sleep(*turn - now));
    }

    fn show(&self, index: u32) {
        self.wait_for_turn();
        let (image, memory) = &self.images[index as usize];
        let read_row = |y: u32, row: &mut [u8]| memory.read(u64::from(y) * image.row_pitch(), row);
        let shown = self.surface.show(self.size, read_row);
        let mut state = self.state.lock();
        state.health = shown.and(state.health);
        state.queued -= 1;
        state.idle.push_back(index);
    }
}
