//! Images, their views, samplers and buffer views.
//!
//! An image is one surface for each aspect. None is compressed, so layouts mean nothing.

mod attachment;
mod border;
mod buffer_view;
mod sampler;
mod subimage;
mod view;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use amdgpu::surface::{MAX_BYTES, Surface, SurfaceError, SurfaceShape, SwizzleMode, Tiling, Usage};
use ash::vk::{self, ImageAspectFlags as Aspect};
pub use attachment::{color_registers, depth_stencil_registers};
pub use border::BorderColors;
pub use buffer_view::{BufferView, texel_descriptor};
pub use sampler::Sampler;
pub use subimage::Subimage;
pub use view::ImageView;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Wanted};
use crate::format::Encoding;
use crate::memory::{DeviceMemory, Needs};

pub struct Image {
    /// In texels; the depth is 1 unless it is a volume.
    extent: [u32; 3],
    /// Never empty.
    planes: Vec<Plane>,
    /// Zero until it is bound.
    address: AtomicU64,
}

/// One aspect of an image.
pub struct Plane {
    pub aspect: Aspect,
    pub encoding: Encoding,
    pub surface: Surface,
    offset: u64,
}

impl Plane {
    fn end(&self) -> u64 {
        self.offset + self.surface.size()
    }
}

impl Image {
    pub fn new(device: &Device, info: &Given<vk::ImageCreateInfo>) -> Result<Self> {
        Self::describe(device.target().tiling, info)
    }

    /// Reads only the scalar members.
    pub fn describe(tiling: Tiling, info: &vk::ImageCreateInfo) -> Result<Self> {
        let image = Self::lay_out(tiling, info)?;
        let is_addressable = image.planes.iter().all(|plane| plane.surface.size() <= MAX_BYTES);
        if !is_addressable || image.needs().size > Self::max_bytes(info.format) {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        Ok(image)
    }

    /// The size of an image whose first surface is as large as one can be.
    pub fn max_bytes(format: vk::Format) -> u64 {
        let mut texel_bytes = Encoding::all(format).map(|(_, plane)| u64::from(plane.data.bytes()));
        let first = texel_bytes.next().unwrap_or(1);
        MAX_BYTES + MAX_BYTES * texel_bytes.sum::<u64>() / first
    }

    fn lay_out(tiling: Tiling, info: &vk::ImageCreateInfo) -> Result<Self> {
        let vk::Extent3D { width, height, depth } = info.extent;
        let mut planes: Vec<Plane> = Vec::new();
        for (aspect, encoding) in Encoding::all(info.format) {
            let shape = SurfaceShape {
                width,
                height,
                slices: depth.max(info.array_layers),
                levels: info.mip_levels,
                samples: info.samples.as_raw(),
                element_bytes: encoding.data.bytes(),
                block_edge: encoding.data.block_edge(),
                is_volume: info.image_type == vk::ImageType::TYPE_3D,
            };
            let usage = match aspect {
                Aspect::COLOR if encoding.data.is_compressed() => Usage::Compressed,
                Aspect::COLOR => Usage::Color,
                _ => Usage::DepthStencil,
            };
            let surface = match planes.first() {
                // The depth back end needs both surfaces in one mode.
                Some(depth) => Surface::new(tiling, shape, depth.surface.mode),
                None if info.tiling == vk::ImageTiling::LINEAR => {
                    Surface::new(tiling, shape, SwizzleMode::Linear)
                }
                None => Surface::preferred(tiling, shape, usage),
            };
            let surface = surface.map_err(refuse)?;
            let offset = planes.last().map_or(0, Plane::end).next_multiple_of(surface.alignment());
            planes.push(Plane { aspect, encoding, surface, offset });
        }
        if planes.is_empty() {
            log::error!("images of format {:?} are not supported", info.format);
            return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
        }
        Ok(Self { extent: [width, height, depth], planes, address: AtomicU64::new(0) })
    }

    pub fn needs(&self) -> Needs {
        let size = self.planes.last().map_or(0, Plane::end);
        Needs { size, alignment: self.planes[0].surface.alignment() }
    }

    pub fn requirements(device: &Device, image: &Self) -> vk::MemoryRequirements {
        image.needs().on(device)
    }

    pub fn bind(&self, address: u64) {
        self.address.store(address, Ordering::Relaxed);
    }

    pub fn bind_memory(&self, memory: &DeviceMemory, offset: u64) {
        self.bind(memory.address() + offset);
    }

    pub fn address(&self) -> u64 {
        self.address.load(Ordering::Relaxed)
    }

    /// Of a linear image.
    pub fn row_pitch(&self) -> u64 {
        self.planes[0].surface.levels[0].row_bytes().into()
    }

    /// Only a linear image's means anything to the application.
    pub fn layout(&self, subresource: &Given<vk::ImageSubresource>) -> vk::SubresourceLayout {
        self.layout_of(subresource)
    }

    fn layout_of(&self, subresource: &vk::ImageSubresource) -> vk::SubresourceLayout {
        let plane = self.planes(subresource.aspect_mask).next().unwrap_or(&self.planes[0]);
        let (surface, level) = (&plane.surface, subresource.mip_level);
        let [_, rows, depth] = surface.shape.elements(level);
        let row_pitch = u64::from(surface.levels[level as usize].row_bytes());
        let slice_pitch = u64::from(surface.addressing[level as usize].slab_bytes);
        let earlier_slices = if surface.shape.is_volume { depth - 1 } else { 0 };
        vk::SubresourceLayout {
            offset: plane.offset + surface.offset(level, [0, 0, subresource.array_layer], 0),
            size: u64::from(earlier_slices) * slice_pitch + u64::from(rows) * row_pitch,
            row_pitch,
            array_pitch: slice_pitch,
            depth_pitch: slice_pitch,
        }
    }

    pub fn layout2(
        &self,
        info: &Given<vk::ImageSubresource2KHR>,
        wanted: &mut Wanted<vk::SubresourceLayout2KHR>,
    ) {
        wanted.subresource_layout = self.layout_of(&info.image_subresource);
    }

    pub fn planes(&self, aspects: Aspect) -> impl Iterator<Item = &Plane> {
        self.planes.iter().filter(move |plane| aspects.contains(plane.aspect))
    }

    pub fn shape(&self) -> &SurfaceShape {
        &self.planes[0].surface.shape
    }

    /// In texels.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|edge| (edge >> level).max(1))
    }

    /// The layers of a level; of a volume, its slices.
    pub fn slices(&self, level: u32) -> u32 {
        if self.shape().is_volume { self.level_extent(level)[2] } else { self.shape().slices }
    }

    /// The levels and the layers of a range, whose counts may be `REMAINING`.
    pub fn ranges(&self, range: &vk::ImageSubresourceRange) -> [Range<u32>; 2] {
        let within = |first: u32, count: u32, all: u32| first..first.saturating_add(count).min(all);
        [
            within(range.base_mip_level, range.level_count, self.shape().levels),
            within(range.base_array_layer, range.layer_count, self.slices(range.base_mip_level)),
        ]
    }
}

fn refuse(error: SurfaceError) -> vk::Result {
    log::error!("cannot lay out an image: {error}");
    vk::Result::ERROR_FORMAT_NOT_SUPPORTED
}

pub fn requirements2(
    device: &Device,
    info: &Given<vk::ImageMemoryRequirementsInfo2>,
    wanted: &mut Wanted<vk::MemoryRequirements2>,
) {
    info.subject().needs().report(device, wanted);
}

/// An image that cannot be laid out needs more memory than there is.
pub fn planned_requirements(
    device: &Device,
    info: &Given<vk::DeviceImageMemoryRequirements>,
    wanted: &mut Wanted<vk::MemoryRequirements2>,
) {
    let needs = Image::lay_out(device.target().tiling, info.info()).map(|image| image.needs());
    needs.unwrap_or(Needs { size: u64::MAX, alignment: 1 }).report(device, wanted);
}

pub fn planned_layout(
    device: &Device,
    info: &Given<vk::DeviceImageSubresourceInfoKHR>,
    wanted: &mut Wanted<vk::SubresourceLayout2KHR>,
) {
    match Image::lay_out(device.target().tiling, info.info()) {
        Ok(image) => image.layout2(info.part(), wanted),
        Err(_) => wanted.subresource_layout = vk::SubresourceLayout::default(),
    }
}

pub fn bind2(infos: &[Given<vk::BindImageMemoryInfo>]) {
    for info in infos {
        let swapchain = info.next::<vk::BindImageMemorySwapchainInfoKHR>();
        match swapchain.and_then(|given| Some((given.subject()?, given.image_index))) {
            Some((swapchain, index)) => info.target().bind(swapchain.image(index).address()),
            None => info.target().bind_memory(info.source(), info.memory_offset),
        }
    }
}
