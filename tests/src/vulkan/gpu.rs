//! An instance, a device with all its features on, and its queue.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, LazyLock, Mutex};

use amdgpu::Target;
use anyhow::{Context, Result, ensure};
use ash::{amd, ext, khr, vk};

use super::{Driver, Owned};
use crate::environment::required;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
const INSTANCE_EXTENSIONS: [&CStr; 4] = [
    ext::debug_utils::NAME,
    khr::surface::NAME,
    khr::xcb_surface::NAME,
    ext::headless_surface::NAME,
];
const DEVICE_EXTENSIONS: &[&CStr] = &[
    amd::shader_image_load_store_lod::NAME,
    amd::texture_gather_bias_lod::NAME,
    ext::border_color_swizzle::NAME,
    ext::conditional_rendering::NAME,
    ext::custom_border_color::NAME,
    ext::depth_clip_control::NAME,
    ext::depth_clip_enable::NAME,
    ext::host_image_copy::NAME,
    ext::index_type_uint8::NAME,
    ext::line_rasterization::NAME,
    ext::load_store_op_none::NAME,
    ext::mutable_descriptor_type::NAME,
    ext::non_seamless_cube_map::NAME,
    ext::primitive_topology_list_restart::NAME,
    ext::primitives_generated_query::NAME,
    ext::provoking_vertex::NAME,
    ext::robustness2::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_atomic_float2::NAME,
    ext::shader_image_atomic_int64::NAME,
    ext::shader_subgroup_ballot::NAME,
    ext::shader_subgroup_vote::NAME,
    ext::transform_feedback::NAME,
    ext::vertex_attribute_divisor::NAME,
    khr::pipeline_executable_properties::NAME,
    khr::push_descriptor::NAME,
    khr::swapchain::NAME,
    khr::workgroup_memory_explicit_layout::NAME,
];

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub driver: Driver,
    /// The chip and wave size that our driver compiles for and simulates.
    pub target: Target,
    /// Words for `VERMILION_DEBUG`, separated by commas.
    pub debug: &'a str,
    /// Whether [`Gpu::submit`] fails once the Khronos validation layer has found an error.
    pub validate: bool,
    /// Whether robust buffer and image access are on.
    pub robust: bool,
    /// Whether the features of `VK_EXT_robustness2` are on. It needs `robust`.
    pub robust2: bool,
    /// Whether to turn on what Debian 12's validation layer does not know.
    pub newer: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            driver: Driver::Vermilion,
            target: super::default_target(),
            debug: "strict",
            validate: false,
            robust: false,
            robust2: false,
            newer: false,
        }
    }
}

type Complaints = Mutex<Vec<String>>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue: Mutex<vk::Queue>,
    /// As in [`Options`].
    pub target: Target,
    messenger: vk::DebugUtilsMessengerEXT,
    complaints: Arc<Complaints>,
}

impl Gpu {
    /// Opens `driver` in strict mode. Gives nothing if the test is to be skipped.
    pub fn open(driver: Driver) -> Option<Self> {
        Self::open_with(Options { driver, ..Options::default() })
    }

    pub fn open_with(options: Options) -> Option<Self> {
        // SAFETY: the Khronos loader is sound to load, and stays loaded.
        static LOADER: LazyLock<Option<ash::Entry>> =
            LazyLock::new(|| unsafe { ash::Entry::load().ok() });
        let entry = required(LOADER.clone(), "the Vulkan loader")?;
        let opened = options.driver.select(&options.target, options.debug, || {
            if options.validate {
                // SAFETY: the call has no requirements.
                let layers = unsafe { entry.enumerate_instance_layer_properties() }.ok()?;
                let layer = layers.iter().find(|l| l.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
                required(layer, "the validation layer")?;
            }
            Some(Self::create(entry, options))
        })??;
        Some(opened.unwrap_or_else(|error| panic!("cannot open {:?}: {error:#}", options.driver)))
    }

    fn create(entry: ash::Entry, options: Options) -> Result<Self> {
        let complaints = Arc::new(Complaints::default());
        // SAFETY: each structure outlives the call that reads it, and `complaints` the messenger.
        unsafe {
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let offered = entry.enumerate_instance_extension_properties(None)?;
            let extensions = available(&INSTANCE_EXTENSIONS, &offered);
            let layers = Vec::from_iter(options.validate.then_some(VALIDATION_LAYER.as_ptr()));
            let info = vk::InstanceCreateInfo::default()
                .application_info(&application)
                .enabled_layer_names(&layers)
                .enabled_extension_names(&extensions);
            let instance = entry.create_instance(&info, None)?;
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
                .pfn_user_callback(Some(complain))
                .user_data(Arc::as_ptr(&complaints).cast_mut().cast());
            let messenger = ext::debug_utils::Instance::new(&entry, &instance)
                .create_debug_utils_messenger(&info, None)?;
            let physical = *instance.enumerate_physical_devices()?.first().context("no device")?;
            let device = create_device(&instance, physical, options)?;
            let queue = Mutex::new(device.get_device_queue(0, 0));
            let target = options.target;
            Ok(Self { entry, instance, physical, device, queue, target, messenger, complaints })
        }
    }

    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        // SAFETY: the physical device is the instance's.
        unsafe { self.instance.get_physical_device_properties(self.physical) }
    }

    pub fn name(&self) -> String {
        self.properties().device_name_as_c_str().unwrap_or_default().to_string_lossy().into()
    }

    /// The name, and what tells two devices of one name apart.
    pub fn label(&self) -> String {
        format!("{} in waves of {}", self.name(), self.subgroup_size())
    }

    pub fn offers(&self, extension: &CStr) -> bool {
        // SAFETY: the physical device is the instance's.
        let all = unsafe { self.instance.enumerate_device_extension_properties(self.physical) };
        all.unwrap().iter().any(|it| it.extension_name_as_c_str() == Ok(extension))
    }

    pub fn draws(&self) -> bool {
        // SAFETY: the physical device is the instance's.
        let families =
            unsafe { self.instance.get_physical_device_queue_family_properties(self.physical) };
        families[0].queue_flags.contains(vk::QueueFlags::GRAPHICS)
    }

    pub fn subgroup_size(&self) -> u32 {
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the physical device is the instance's.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut all) };
        subgroups.subgroup_size
    }

    pub fn shader(&self, spirv: &[u32]) -> Result<Owned<'_, vk::ShaderModule>> {
        let info = vk::ShaderModuleCreateInfo::default().code(spirv);
        // SAFETY: `info` outlives the call.
        Ok(self.own(unsafe { self.device.create_shader_module(&info, None)? }))
    }

    /// A command buffer, which lives as long as the pool beside it.
    pub fn command_buffer(
        &self,
        level: vk::CommandBufferLevel,
    ) -> Result<(Owned<'_, vk::CommandPool>, vk::CommandBuffer)> {
        self.command_buffer_of(0, level)
    }

    pub fn command_buffer_of(
        &self,
        family: u32,
        level: vk::CommandBufferLevel,
    ) -> Result<(Owned<'_, vk::CommandPool>, vk::CommandBuffer)> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: each structure outlives the call that reads it.
        unsafe {
            let pool = self.own(self.device.create_command_pool(&info, None)?);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(*pool)
                .level(level)
                .command_buffer_count(1);
            let commands = self.device.allocate_command_buffers(&info)?[0];
            Ok((pool, commands))
        }
    }

    /// Records commands, runs them and waits. The host and later commands see what they wrote.
    pub fn submit(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        let (_pool, commands) = self.command_buffer(vk::CommandBufferLevel::PRIMARY)?;
        // SAFETY: each structure outlives the call that reads it, and the queue is locked.
        unsafe {
            self.device.begin_command_buffer(commands, &Default::default())?;
            record(&self.device, commands);
            self.barrier(commands);
            self.device.end_command_buffer(commands)?;
            let fence = self.own(self.device.create_fence(&Default::default(), None)?);
            let info = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&commands));
            self.device.queue_submit(*self.queue.lock().expect("not poisoned"), &[info], *fence)?;
            self.device.wait_for_fences(&[*fence], true, u64::MAX)?;
        }
        self.check_valid()
    }

    /// Fails if the validation layer has found an error.
    pub fn check_valid(&self) -> Result<()> {
        let complaints = self.complaints.lock().expect("not poisoned");
        ensure!(complaints.is_empty(), "the validation layer says:\n{}", complaints.join("\n"));
        Ok(())
    }

    /// Makes everything before it visible to everything after it.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        let (stages, access) =
            (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_WRITE);
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(stages)
            .src_access_mask(access)
            .dst_stage_mask(stages | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(access | vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::HOST_READ)];
        let info = vk::DependencyInfo::default().memory_barriers(&barriers);
        // SAFETY: the command buffer is being recorded.
        unsafe { self.device.cmd_pipeline_barrier2(commands, &info) };
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: every object made from the device borrows it, and so is gone.
        unsafe {
            self.device.destroy_device(None);
            ext::debug_utils::Instance::new(&self.entry, &self.instance)
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
    }
}

fn available(
    wanted: &[&CStr],
    offered: &[vk::ExtensionProperties],
) -> Vec<*const std::ffi::c_char> {
    let has = |name: &CStr| offered.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
    wanted.iter().filter(|name| has(name)).map(|name| name.as_ptr()).collect()
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    Options { robust, robust2, newer, validate, .. }: Options,
) -> Result<ash::Device> {
    let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut executables = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
    let mut floats = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
    let mut floats2 = vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT::default();
    let mut wide_images = vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT::default();
    let mut divisors = vk::PhysicalDeviceVertexAttributeDivisorFeaturesEXT::default();
    let mut layouts = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR::default();
    let mut mutable = vk::PhysicalDeviceMutableDescriptorTypeFeaturesEXT::default();
    let mut host_copy = vk::PhysicalDeviceHostImageCopyFeaturesEXT::default().host_image_copy(true);
    let mut borders = vk::PhysicalDeviceCustomBorderColorFeaturesEXT::default();
    let mut swizzles = vk::PhysicalDeviceBorderColorSwizzleFeaturesEXT::default();
    let mut conditions = vk::PhysicalDeviceConditionalRenderingFeaturesEXT::default();
    let mut clip_control = vk::PhysicalDeviceDepthClipControlFeaturesEXT::default();
    let mut clip_enable = vk::PhysicalDeviceDepthClipEnableFeaturesEXT::default();
    let mut byte_indices = vk::PhysicalDeviceIndexTypeUint8FeaturesEXT::default();
    let mut lines = vk::PhysicalDeviceLineRasterizationFeaturesEXT::default();
    let mut seams = vk::PhysicalDeviceNonSeamlessCubeMapFeaturesEXT::default();
    let mut restarts = vk::PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT::default();
    let mut feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default();
    let mut generated = vk::PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT::default();
    let mut provoking = vk::PhysicalDeviceProvokingVertexFeaturesEXT::default();
    let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default()
        .robust_buffer_access2(robust2)
        .robust_image_access2(robust2)
        .null_descriptor(robust2);
    let mut all = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut v11)
        .push_next(&mut v12)
        .push_next(&mut executables)
        .push_next(&mut floats)
        .push_next(&mut floats2)
        .push_next(&mut wide_images)
        .push_next(&mut divisors)
        .push_next(&mut layouts)
        .push_next(&mut mutable)
        .push_next(&mut borders)
        .push_next(&mut swizzles)
        .push_next(&mut conditions)
        .push_next(&mut clip_control)
        .push_next(&mut clip_enable)
        .push_next(&mut byte_indices)
        .push_next(&mut lines)
        .push_next(&mut seams)
        .push_next(&mut restarts)
        .push_next(&mut feedback)
        .push_next(&mut generated)
        .push_next(&mut provoking);
    let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default();
    let mut objects = vk::PhysicalDeviceShaderObjectFeaturesEXT::default();
    let mut rates = vk::PhysicalDeviceFragmentShadingRateFeaturesKHR::default();
    if newer {
        all = all.push_next(&mut libraries).push_next(&mut objects).push_next(&mut rates);
    }
    let mut all = all.push_next(&mut v13);
    // SAFETY: each structure outlives the call that reads it, and `v13` heads the chain.
    unsafe {
        instance.get_physical_device_features2(physical, &mut all);
        all.features.robust_buffer_access = robust.into();
        (*all.p_next.cast::<vk::PhysicalDeviceVulkan13Features>()).robust_image_access =
            robust.into();
        let offered = instance.enumerate_device_extension_properties(physical)?;
        let mut extensions = available(DEVICE_EXTENSIONS, &offered);
        if newer {
            extensions = offered.iter().map(|it| it.extension_name.as_ptr()).collect();
        }
        let families = instance.get_physical_device_queue_family_properties(physical).len();
        let queue = vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0]);
        let queues = Vec::from_iter((0..families as u32).map(|it| queue.queue_family_index(it)));
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut all);
        if robust2 {
            info = info.push_next(&mut robustness);
        }
        let mut maintenance5 =
            vk::PhysicalDeviceMaintenance5FeaturesKHR::default().maintenance5(true);
        let mut maintenance6 =
            vk::PhysicalDeviceMaintenance6FeaturesKHR::default().maintenance6(true);
        let mut local_read = vk::PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR::default()
            .dynamic_rendering_local_read(true);
        let mut descriptor_buffers =
            vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default().descriptor_buffer(true);
        if newer {
            info = info
                .push_next(&mut maintenance5)
                .push_next(&mut maintenance6)
                .push_next(&mut local_read)
                .push_next(&mut descriptor_buffers);
        }
        // Older validation layers do not know this structure.
        if !validate && !available(&[ext::host_image_copy::NAME], &offered).is_empty() {
            info = info.push_next(&mut host_copy);
        }
        Ok(instance.create_device(physical, &info, None)?)
    }
}

unsafe extern "system" fn complain(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    complaints: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the pointer that `Gpu::create` gave it.
    let (message, complaints) =
        unsafe { ((*data).message_as_c_str(), &*complaints.cast::<Complaints>()) };
    if let (Some(message), Ok(mut complaints)) = (message, complaints.lock()) {
        complaints.push(message.to_string_lossy().into());
    }
    vk::FALSE
}
