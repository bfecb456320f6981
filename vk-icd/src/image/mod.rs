//! Images, their views, samplers and buffer views.
//!
//! An image is one surface for each aspect. None is compressed, so layouts mean nothing.

mod attachment;
mod border;
mod buffer_view;
mod conversion;
mod corner;
pub mod host_copy;
mod sampler;
mod subimage;
mod view;

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use amdgpu::surface::{MAX_BYTES, Surface, SurfaceError, SurfaceShape, SwizzleMode, Tiling, Usage};
use ash::vk::{self, ImageAspectFlags as Aspect};
pub use attachment::{color_registers, depth_stencil_registers};
pub use border::BorderColors;
pub use buffer_view::{BufferView, texel_descriptor};
pub use conversion::YcbcrConversion;
pub use corner::Corner;
pub use sampler::Sampler;
pub use subimage::Subimage;
pub use view::ImageView;

use crate::Result;
use crate::device::Device;
use crate::ffi::{Given, Wanted};
use crate::format::{Encoding, Planar};
use crate::gpu::Memory;
use crate::memory::{DeviceMemory, Needs};

pub struct Image {
    /// In texels; the depth is 1 unless it is a volume.
    extent: [u32; 3],
    /// Never empty.
    planes: Vec<Plane>,
    is_copied_by_host: bool,
}

/// One aspect of an image.
pub struct Plane {
    pub aspect: Aspect,
    pub encoding: Encoding,
    pub surface: Surface,
    /// From where the image is bound. Zero if each plane is bound by itself.
    offset: u64,
    /// Its address, and the memory that it is in.
    binding: OnceLock<(u64, Weak<dyn Memory>)>,
}

impl Plane {
    /// Zero until it is bound.
    pub fn address(&self) -> u64 {
        self.binding.get().map_or(0, |binding| binding.0)
    }

    fn memory(&self) -> Option<Arc<dyn Memory>> {
        self.binding.get()?.1.upgrade()
    }

    fn bind(&self, memory: &Arc<dyn Memory>, offset: u64) {
        self.binding
            .get_or_init(|| (memory.address() + offset + self.offset, Arc::downgrade(memory)));
    }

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
            let size = [width, height];
            let [width, height] = Planar::of(info.format).map_or(size, |it| it.size(aspect, size));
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
            let gives_rates =
                info.usage.contains(vk::ImageUsageFlags::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR);
            let usage = match aspect {
                Aspect::DEPTH | Aspect::STENCIL => Usage::DepthStencil,
                _ if encoding.data.is_compressed() => Usage::Compressed,
                _ if gives_rates
                    && shape.element_bytes == 1
                    && !shape.is_volume
                    && shape.samples == 1 =>
                {
                    Usage::ShadingRates
                }
                _ => Usage::Color,
            };
            let surface = match planes.first().filter(|first| first.aspect == Aspect::DEPTH) {
                // The depth back end needs both surfaces in one mode.
                Some(depth) => Surface::new(tiling, shape, depth.surface.mode),
                None if info.tiling == vk::ImageTiling::LINEAR => {
                    Surface::new(tiling, shape, SwizzleMode::Linear)
                }
                None => Surface::preferred(tiling, shape, usage),
            };
            let surface = surface.map_err(refuse)?;
            let before =
                planes.last().filter(|_| !info.flags.contains(vk::ImageCreateFlags::DISJOINT));
            let offset = before.map_or(0, Plane::end).next_multiple_of(surface.alignment());
            planes.push(Plane { aspect, encoding, surface, offset, binding: OnceLock::new() });
        }
        if planes.is_empty() {
            log::error!("images of format {:?} are not supported", info.format);
            return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
        }
        let is_copied_by_host = info.usage.contains(vk::ImageUsageFlags::HOST_TRANSFER_EXT);
        Ok(Self { extent: [width, height, depth], planes, is_copied_by_host })
    }

    pub fn needs(&self) -> Needs {
        self.needs_of(Aspect::NONE)
    }

    /// Of one plane of a disjoint image, or with no aspect of the whole.
    fn needs_of(&self, aspect: Aspect) -> Needs {
        let planes = self.planes_or_all(aspect);
        Needs {
            size: planes.clone().map(Plane::end).fold(0, u64::max),
            alignment: planes.map(|plane| plane.surface.alignment()).fold(1, u64::max),
            is_for_host: self.is_copied_by_host,
        }
    }

    fn planes_or_all(&self, aspect: Aspect) -> impl Iterator<Item = &Plane> + Clone {
        // An image of one plane may be disjoint too, so that it can alias a plane of another.
        self.planes
            .iter()
            .filter(move |plane| plane.aspect.contains(aspect) || self.planes.len() == 1)
    }

    /// The first, if the image has no such aspect.
    fn plane(&self, aspect: Aspect) -> &Plane {
        self.planes(aspect).next().unwrap_or(&self.planes[0])
    }

    pub fn requirements(device: &Device, image: &Self) -> vk::MemoryRequirements {
        image.needs().on(device)
    }

    pub fn bind(&self, memory: &Arc<dyn Memory>, offset: u64) {
        self.planes.iter().for_each(|plane| plane.bind(memory, offset));
    }

    pub fn bind_memory(&self, memory: &DeviceMemory, offset: u64) {
        self.bind(&memory.memory, offset);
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
        let plane = self.plane(subresource.aspect_mask);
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
        wanted.fill(|| {
            vk::SubresourceHostMemcpySizeEXT::default()
                .size(self.host_copy_bytes(&info.image_subresource))
        });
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
    let plane = info.next::<vk::ImagePlaneMemoryRequirementsInfo>().map(|it| it.plane_aspect);
    info.subject().needs_of(plane.unwrap_or_default()).report(device, wanted);
}

/// An image that cannot be laid out needs more memory than there is.
pub fn planned_requirements(
    device: &Device,
    info: &Given<vk::DeviceImageMemoryRequirements>,
    wanted: &mut Wanted<vk::MemoryRequirements2>,
) {
    let is_disjoint = info.info().flags.contains(vk::ImageCreateFlags::DISJOINT);
    let plane = if is_disjoint { info.plane_aspect } else { Aspect::NONE };
    let needs = Image::lay_out(device.target().tiling, info.info()).map(|it| it.needs_of(plane));
    needs
        .unwrap_or(Needs { size: u64::MAX, alignment: 1, is_for_host: false })
        .report(device, wanted);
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
        let (memory, offset) = match swapchain.and_then(|it| Some((it.subject()?, it.image_index)))
        {
            Some((swapchain, index)) => (swapchain.memory(index), 0),
            None => (&info.source().memory, info.memory_offset),
        };
        let plane = info.next::<vk::BindImagePlaneMemoryInfo>().map(|it| it.plane_aspect);
        let planes = info.target().planes_or_all(plane.unwrap_or_default());
        planes.for_each(|plane| plane.bind(memory, offset));
        info.next::<vk::BindMemoryStatusKHR>().inspect(|status| status.report_success());
    }
}
