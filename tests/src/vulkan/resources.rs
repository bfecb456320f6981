//! Buffers that the host can see, images and samplers.

use anyhow::{Context, Result};
use ash::vk::{self, Handle};

use super::{Gpu, Owned};

/// A mapped buffer of 32-bit words, fit for every use.
pub struct Buffer<'g> {
    pub handle: Owned<'g, vk::Buffer>,
    pub address: vk::DeviceAddress,
    mapped: *mut u32,
    len: usize,
    _memory: Owned<'g, vk::DeviceMemory>,
}

impl Buffer<'_> {
    pub fn words(&self) -> Vec<u32> {
        // SAFETY: the mapping holds `len` words, and the GPU is idle between submissions.
        unsafe { std::slice::from_raw_parts(self.mapped, self.len) }.to_vec()
    }

    /// Overwrites the start of the buffer.
    pub fn write(&self, words: &[u32]) {
        assert!(words.len() <= self.len);
        // SAFETY: as in `words`.
        unsafe { self.mapped.copy_from_nonoverlapping(words.as_ptr(), words.len()) };
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ImageInfo {
    pub format: vk::Format,
    pub size: [u32; 2],
    pub layers: u32,
    /// More than 1 only with a 3D view.
    pub depth: u32,
    /// Whether a volume's slices can be viewed as layers, which can change its layout.
    pub is_sliceable: bool,
    pub levels: u32,
    /// It also decides the image's type. A 2D view of several layers becomes an array.
    pub view_type: vk::ImageViewType,
    pub components: vk::ComponentMapping,
    /// The view's, or null.
    pub conversion: vk::SamplerYcbcrConversion,
    pub tiling: vk::ImageTiling,
    pub samples: vk::SampleCountFlags,
    /// Transfers are always allowed.
    pub usage: vk::ImageUsageFlags,
}

impl ImageInfo {
    pub fn new(format: vk::Format, size: [u32; 2], usage: vk::ImageUsageFlags) -> Self {
        Self {
            format,
            size,
            layers: 1,
            depth: 1,
            is_sliceable: true,
            levels: 1,
            view_type: vk::ImageViewType::TYPE_2D,
            components: Default::default(),
            conversion: Default::default(),
            tiling: vk::ImageTiling::OPTIMAL,
            samples: vk::SampleCountFlags::TYPE_1,
            usage,
        }
    }

    pub fn create_info(&self) -> vk::ImageCreateInfo<'static> {
        use vk::{ImageCreateFlags as Flags, ImageType as Type, ImageViewType as View};
        let (image_type, flags) = match self.view_type {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (Type::TYPE_1D, Flags::empty()),
            View::TYPE_3D if self.is_sliceable => (Type::TYPE_3D, Flags::TYPE_2D_ARRAY_COMPATIBLE),
            View::TYPE_3D => (Type::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (Type::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (Type::TYPE_2D, Flags::empty()),
        };
        let transfers = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(self.format)
            .extent(extent(self))
            .mip_levels(self.levels)
            .array_layers(self.layers)
            .samples(self.samples)
            .tiling(self.tiling)
            .usage(self.usage | transfers)
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        use vk::{Format, ImageAspectFlags as Aspect};
        match self.format {
            Format::D16_UNORM | Format::D32_SFLOAT => Aspect::DEPTH,
            Format::S8_UINT => Aspect::STENCIL,
            Format::D16_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
                Aspect::DEPTH | Aspect::STENCIL
            }
            _ => Aspect::COLOR,
        }
    }

    pub fn range(&self) -> vk::ImageSubresourceRange {
        let range = vk::ImageSubresourceRange::default();
        range.aspect_mask(self.aspects()).level_count(self.levels).layer_count(self.layers)
    }
}

/// An image that is always in the general layout, with a view of all of it.
pub struct Image<'g> {
    pub view: Owned<'g, vk::ImageView>,
    pub handle: Owned<'g, vk::Image>,
    pub info: ImageInfo,
    gpu: &'g Gpu,
    _memory: Owned<'g, vk::DeviceMemory>,
}

impl Image<'_> {
    /// Fills the image with tightly packed texels.
    pub fn write(&self, words: &[u32]) -> Result<()> {
        let staging = self.gpu.buffer(words)?;
        let (layout, region) = (vk::ImageLayout::GENERAL, self.whole());
        // SAFETY: both objects outlive the submission.
        self.gpu.submit(|device, commands| unsafe {
            device.cmd_copy_buffer_to_image(
                commands,
                *staging.handle,
                *self.handle,
                layout,
                &region,
            )
        })
    }

    /// The texels (of a depth and stencil image, the depths), which have `texel_words` words each.
    pub fn read(&self, texel_words: usize) -> Result<Vec<u32>> {
        let texels = self.info.size[0] * self.info.size[1] * self.info.layers;
        let staging = self.gpu.buffer(&vec![0; texels as usize * texel_words])?;
        let (layout, region) = (vk::ImageLayout::GENERAL, self.whole());
        // SAFETY: both objects outlive the submission.
        self.gpu.submit(|device, commands| unsafe {
            device.cmd_copy_image_to_buffer(
                commands,
                *self.handle,
                layout,
                *staging.handle,
                &region,
            )
        })?;
        Ok(staging.words())
    }

    fn whole(&self) -> [vk::BufferImageCopy; 1] {
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(self.info.aspects() & !vk::ImageAspectFlags::STENCIL)
            .layer_count(self.info.layers);
        [vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent(&self.info))]
    }
}

fn extent(info: &ImageInfo) -> vk::Extent3D {
    vk::Extent3D { width: info.size[0], height: info.size[1], depth: info.depth }
}

impl Gpu {
    pub fn buffer(&self, words: &[u32]) -> Result<Buffer<'_>> {
        self.buffer_for(vk::BufferUsageFlags::empty(), words)
    }

    /// With a usage beyond the usual ones.
    pub fn buffer_for(&self, usage: vk::BufferUsageFlags, words: &[u32]) -> Result<Buffer<'_>> {
        use vk::BufferUsageFlags as Usage;
        let usage = usage
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::CONDITIONAL_RENDERING_EXT
            | Usage::TRANSFORM_FEEDBACK_BUFFER_EXT
            | Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT
            | Usage::INDEX_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage);
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let device = &self.device;
        // SAFETY: each structure outlives the call that reads it, and the memory suits the buffer.
        let buffer = unsafe {
            let handle = self.own(device.create_buffer(&info, None)?);
            let memory = self.allocate(device.get_buffer_memory_requirements(*handle), visible)?;
            device.bind_buffer_memory(*handle, *memory, 0)?;
            let mapped = device.map_memory(*memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            let info = vk::BufferDeviceAddressInfo::default().buffer(*handle);
            let address = device.get_buffer_device_address(&info);
            Buffer { handle, address, mapped, len: words.len(), _memory: memory }
        };
        buffer.write(words);
        Ok(buffer)
    }

    pub fn image(&self, info: ImageInfo) -> Result<Image<'_>> {
        let device = &self.device;
        // SAFETY: each structure outlives the call that reads it, and the memory suits the image.
        unsafe {
            let handle = self.own(device.create_image(&info.create_info(), None)?);
            let needs = device.get_image_memory_requirements(*handle);
            let memory = self.allocate(needs, vk::MemoryPropertyFlags::empty())?;
            device.bind_image_memory(*handle, *memory, 0)?;
            let kind = match info.view_type {
                vk::ImageViewType::TYPE_2D if info.layers > 1 => vk::ImageViewType::TYPE_2D_ARRAY,
                kind => kind,
            };
            let view = vk::ImageViewCreateInfo::default()
                .image(*handle)
                .view_type(kind)
                .components(info.components)
                .format(info.format)
                .subresource_range(info.range());
            let mut converts =
                vk::SamplerYcbcrConversionInfo::default().conversion(info.conversion);
            let view = if info.conversion.is_null() { view } else { view.push_next(&mut converts) };
            let view = self.own(device.create_image_view(&view, None)?);
            let barriers = [vk::ImageMemoryBarrier2::default()
                .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
                .new_layout(vk::ImageLayout::GENERAL)
                .image(*handle)
                .subresource_range(info.range())];
            let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
            self.submit(|device, commands| device.cmd_pipeline_barrier2(commands, &dependency))?;
            Ok(Image { view, handle, info, gpu: self, _memory: memory })
        }
    }

    /// A sampler that repeats, with one filter for magnifying and minifying.
    pub fn sampler(&self, filter: vk::Filter) -> Result<Owned<'_, vk::Sampler>> {
        let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
        // SAFETY: `info` outlives the call.
        Ok(self.own(unsafe { self.device.create_sampler(&info, None)? }))
    }

    /// Memory that meets `needs` and has the `wanted` properties.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        wanted: vk::MemoryPropertyFlags,
    ) -> Result<Owned<'_, vk::DeviceMemory>> {
        // SAFETY: the physical device is the instance's.
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.physical) };
        let suits = |index: &u32| {
            needs.memory_type_bits >> index & 1 != 0
                && memory.memory_types[*index as usize].property_flags.contains(wanted)
        };
        let index = (0..memory.memory_type_count).find(suits).context("no memory type suits")?;
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut flags);
        // SAFETY: `info` outlives the call.
        Ok(self.own(unsafe { self.device.allocate_memory(&info, None)? }))
    }
}
