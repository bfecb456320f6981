//! The physical device, and what it says of itself.

mod extensions;
pub mod external;
mod features;
pub mod limits;
mod properties;
mod queue_family;
mod shader_core;
pub mod shading_rate;
mod vulkan14;

use std::sync::LazyLock;
use std::time::SystemTime;

use amdgpu::isa::Opcode;
use ash::amd::texture_gather_bias_lod;
use ash::ext::border_color_swizzle;
use ash::khr::{external_memory_fd, incremental_present, swapchain, swapchain_mutable_format};
use ash::vk;
pub use extensions::Extension;
pub(crate) use extensions::extension;
pub use features::{check_features, features, features2};
pub use properties::{properties, properties2};
pub use queue_family::{check_priority, queue_families, queue_families2, ring_of_family};

use crate::Result;
use crate::digest::digest;
use crate::ffi::{self, Callbacks, List, LoaderData, Wanted};
use crate::gpu::{Adapter, Chip};

/// The first revision of Vulkan 1.4.
pub const API_VERSION: u32 = vk::make_api_version(0, 1, 4, 303);
pub const VENDOR_ID: u32 = 0x1002;

#[repr(C)]
pub struct PhysicalDevice {
    pub loader: LoaderData,
    /// The Vulkan that the instance asked for, without its patch number.
    pub application_version: u32,
    /// The instance's.
    pub callbacks: Callbacks,
    pub adapter: Adapter,
    pub chip: Chip,
    /// Differs between builds of the driver, since any change to the compiler may change its code.
    pub cache_uuid: [u8; vk::UUID_SIZE],
}

impl PhysicalDevice {
    pub fn new(application_version: u32, callbacks: Callbacks) -> Result<Self> {
        let adapter = Adapter::from_environment()?;
        // If the id has been stripped off, no cache from another run can be trusted.
        static FIRST_USE: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);
        let build = ffi::build_id().ok_or_else(|| *FIRST_USE);
        let chip = *adapter.chip();
        let cache_uuid = digest(&(build, chip.target)).to_le_bytes();
        Ok(Self {
            loader: LoaderData::default(),
            application_version,
            callbacks,
            chip,
            adapter,
            cache_uuid,
        })
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static Extension> + Clone {
        let target = &self.chip.target;
        let conditions = [
            (ash::khr::fragment_shader_barycentric::NAME, target.has_barycentrics),
            (
                ash::ext::fragment_shader_interlock::NAME,
                target.has_pixel_packers || target.has_export_ready_event,
            ),
            (ash::khr::fragment_shading_rate::NAME, target.has_shading_rates),
            (ash::ext::post_depth_coverage::NAME, target.has_post_depth_coverage),
            (swapchain::NAME, self.chip.draws()),
            (swapchain_mutable_format::NAME, self.chip.draws()),
            (incremental_present::NAME, self.chip.draws()),
            (external_memory_fd::NAME, self.adapter.shares_memory()),
            // As in RADV, gfx9 and earlier are not trusted to swizzle a border colour.
            (border_color_swizzle::NAME, self.chip.target.generation.major() >= 10),
            // From gfx11 such a gather cannot have an offset too.
            (texture_gather_bias_lod::NAME, Opcode::image_gather4_l_o.available(&self.chip.target)),
        ];
        let all = extensions::DEVICE_EXTENSIONS.iter();
        all.filter(move |extension| !conditions.contains(&(extension.name, false)))
    }
}

pub fn extensions(
    physical: &PhysicalDevice,
    layer: &str,
    list: List<vk::ExtensionProperties>,
) -> Result {
    Extension::enumerate(physical.extensions(), layer, list)
}

/// Every pixel has its samples in the same places.
pub fn sample_grid(
    samples: vk::SampleCountFlags,
    wanted: &mut Wanted<vk::MultisamplePropertiesEXT>,
) {
    let edge = limits::MOVABLE_SAMPLE_COUNTS.contains(samples).into();
    wanted.max_sample_location_grid_size = vk::Extent2D { width: edge, height: edge };
}
