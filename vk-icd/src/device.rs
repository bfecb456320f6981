//! The logical device.

use std::sync::Arc;

use ash::vk::{self, Handle};
use spirv_compile::PrimitiveCounter;

use crate::command::FineRates;
use crate::ffi::{Callbacks, Given, LoaderData, Object, Released, handle};
use crate::gang::Gang;
use crate::gpu::{Block, Gpu, Heap, Placement};
use crate::image::BorderColors;
use crate::meta::InternalPipelines;
use crate::monitor::Monitor;
use crate::physical::{
    Extension, PhysicalDevice, check_features, check_priority, ring_of_family, shading_rate,
};
use crate::pipeline::{Glue, ScratchRings};
use crate::private_data::PrivateData;
use crate::profile::Profile;
use crate::query::PAIR_BYTES;
use crate::queue::Queue;
use crate::rings::{GeometryRings, StageRings};
use crate::{Result, registers};

/// Whether a feature of Vulkan 1.4 is turned on, in that version's structure or in its extension's.
macro_rules! asks_for {
    ($info:ident, $structure:ident.$feature:ident) => {
        $info.next::<vk::$structure>().is_some_and(|it| it.$feature != vk::FALSE)
            || $info
                .next::<crate::ffi::newer::PhysicalDeviceVulkan14Features>()
                .is_some_and(|it| it.$feature != vk::FALSE)
    };
}

#[repr(C)]
pub struct Device {
    pub loader: LoaderData,
    pub physical: Arc<PhysicalDevice>,
    pub callbacks: Callbacks,
    /// By family and index. They go first: each finishes its work when it is dropped.
    queues: Vec<([u32; 2], Arc<Queue>)>,
    pub gpu: Arc<dyn Gpu>,
    pub heap: Heap,
    /// For events and queries.
    pub uncached_heap: Heap,
    /// Takes the occlusion counters when nothing wants them.
    pub counter_dump: Block,
    pub monitor: Arc<Monitor>,
    /// What every shader is compiled with.
    pub compiler: spirv_compile::Options<'static>,
    /// `robustBufferAccess2`: a vertex attribute is in bounds even if the next one is not.
    pub checks_each_attribute: bool,
    /// `VK_EXT_depth_range_unrestricted` is on.
    pub has_any_depth: bool,
    pub has_shading_rates: bool,
    /// If `attachmentFragmentShadingRate` is on.
    pub fine_rates: Option<FineRates>,
    pub border_colors: Option<Arc<BorderColors>>,
    pub scratch: ScratchRings,
    pub rings: Option<GeometryRings>,
    pub stage_rings: StageRings,
    /// If `taskShader` is on.
    pub gang: Option<Arc<Gang>>,
    /// `meshShaderQueries`.
    pub counts_meshes: bool,
    /// What primitive shaders add to, and queries sample.
    pub primitive_counters: Block,
    pub features: vk::PhysicalDeviceFeatures,
    /// `primitivesGeneratedQuery`.
    pub counts_primitives: bool,
    pub internal_pipelines: InternalPipelines,
    pub glue: Glue,
    pub profile: Option<Arc<parking_lot::Mutex<Profile>>>,
    pub private_data: PrivateData,
    extensions: Vec<&'static Extension>,
}

impl Device {
    pub fn new(
        physical: Arc<PhysicalDevice>,
        info: &Given<vk::DeviceCreateInfo>,
        callbacks: Callbacks,
    ) -> Result<Self> {
        let mut extensions = Extension::select(physical.extensions(), &info.extensions())?;
        // Shader objects come with the commands of every extension of dynamic state.
        if extensions.iter().any(|it| it.name == ash::ext::shader_object::NAME) {
            extensions.extend(physical.extensions().filter(|it| it.is_dynamic_state()));
        }
        let features = check_features(info)?;
        let (gpu, debug_words) = physical.adapter.open()?;

        let mut compiler = spirv_compile::Options::default();
        compiler.target = physical.chip.target;
        let profile = Profile::start(&*gpu);
        compiler.keep.findings = profile.is_some();
        let robustness = info.next::<vk::PhysicalDeviceRobustness2FeaturesEXT>();
        let robustness = robustness.map(|given| **given).unwrap_or_default();
        // Any pipeline may then ask for robustness, and all get it.
        let is_all_robust =
            asks_for!(info, PhysicalDevicePipelineRobustnessFeaturesEXT.pipeline_robustness);
        compiler.robust_buffers = features.robust_buffer_access != vk::FALSE || is_all_robust;
        compiler.null_descriptors = robustness.null_descriptor != vk::FALSE;
        for word in debug_words {
            if !compiler.debug.enable(&word) {
                log::warn!("VERMILION_DEBUG has no switch {word:?}");
            }
        }

        let rates = info.next::<vk::PhysicalDeviceFragmentShadingRateFeaturesKHR>();
        let has_rate_images =
            rates.is_some_and(|it| it.attachment_fragment_shading_rate != vk::FALSE);
        if has_rate_images && !shading_rate::has_rate_images(&compiler.target) {
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        let fine_rates =
            has_rate_images.then(|| FineRates::new(&*gpu, &compiler.target)).transpose()?;
        let rings = GeometryRings::new(&*gpu, &physical.chip)?;
        let stage_rings = StageRings::new(&*gpu, &physical.chip, &features)?;
        let heap = Heap::new(gpu.clone(), Placement::Host);
        let counter_dump = heap.allocate(u64::from(physical.chip.render_backends) * PAIR_BYTES)?;
        let monitor = Arc::<Monitor>::default();
        let has_borders =
            extensions.iter().any(|it| it.name == ash::ext::custom_border_color::NAME);
        let border_colors = has_borders.then(|| BorderColors::new(&heap)).transpose()?;
        let border_table = border_colors.as_ref().map(|colors| colors.address());

        let primitive_counters = heap.allocate(PrimitiveCounter::BYTES.into())?;
        let generated = info.next::<vk::PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT>();
        let uncached_heap = Heap::new(gpu.clone(), Placement::Uncached);
        let meshes = info
            .next::<vk::PhysicalDeviceMeshShaderFeaturesEXT>()
            .filter(|_| compiler.target.has_mesh_shaders);
        let gang = meshes.filter(|it| it.task_shader != vk::FALSE).map(|_| {
            let preamble = registers::preamble(
                &physical.chip,
                amdgpu::pm4::Ring::Compute,
                None,
                &stage_rings,
                border_table,
            );
            Gang::new(&*gpu, &physical.chip, [&heap, &uncached_heap], preamble).map(Arc::new)
        });
        let gang = gang.transpose()?;
        let (mut queues, scratch_turn) = (Vec::new(), Arc::default());
        for family in info.queues() {
            let ring = ring_of_family(&physical.chip, family.queue_family_index);
            let mut preamble = registers::preamble(
                &physical.chip,
                ring,
                rings.as_ref(),
                &stage_rings,
                border_table,
            );
            preamble.finish(&heap)?;
            let preamble = Arc::new(preamble);
            check_priority(
                family,
                asks_for!(info, PhysicalDeviceGlobalPriorityQueryFeaturesKHR.global_priority_query),
            )?;
            for index in 0..family.queue_count {
                let queue = Queue::new(
                    gpu.clone(),
                    preamble.clone(),
                    gang.clone(),
                    monitor.clone(),
                    Arc::clone(&scratch_turn),
                );
                queues.push(([family.queue_family_index, index], Arc::new(queue)));
            }
        }
        Ok(Self {
            loader: LoaderData::default(),
            callbacks: callbacks.or(physical.callbacks),
            physical,
            queues,
            uncached_heap,
            gang,
            counts_meshes: meshes.is_some_and(|it| it.mesh_shader_queries != vk::FALSE),
            counter_dump,
            gpu,
            heap,
            monitor,
            compiler,
            checks_each_attribute: robustness.robust_buffer_access2 != vk::FALSE || is_all_robust,
            has_any_depth: extensions
                .iter()
                .any(|it| it.name == ash::ext::depth_range_unrestricted::NAME),
            has_shading_rates: extensions
                .iter()
                .any(|it| it.name == ash::khr::fragment_shading_rate::NAME),
            fine_rates,
            border_colors,
            scratch: ScratchRings::default(),
            rings,
            stage_rings,
            primitive_counters,
            features,
            counts_primitives: generated
                .is_some_and(|it| it.primitives_generated_query != vk::FALSE),
            internal_pipelines: InternalPipelines::default(),
            glue: Glue::default(),
            profile,
            private_data: PrivateData::default(),
            extensions,
        })
    }

    pub fn target(&self) -> &amdgpu::Target {
        &self.physical.chip.target
    }

    pub fn generation(&self) -> amdgpu::Generation {
        self.target().generation
    }

    /// Whether an extension that is turned on has this function.
    pub fn has(&self, function: &str) -> bool {
        self.extensions.iter().flat_map(|e| e.functions.split(' ')).any(|name| name == function)
    }

    pub fn destroy<T: Object>(&self, released: Released<T>) {
        if let Some(object) = released.get() {
            self.private_data.forget(handle(object).as_raw());
        }
    }

    pub fn queue_handle(&self, family: u32, index: u32) -> vk::Queue {
        let found = self.queues.iter().find(|(place, _)| *place == [family, index]);
        found.map_or(vk::Queue::null(), |(_, queue)| handle(&**queue))
    }

    pub fn queue_with_flags(&self, info: &Given<vk::DeviceQueueInfo2>) -> vk::Queue {
        match info.flags.is_empty() {
            true => self.queue_handle(info.queue_family_index, info.queue_index),
            false => vk::Queue::null(),
        }
    }

    pub fn wait_idle(&self) -> Result {
        self.queues.iter().try_for_each(|(_, queue)| queue.wait_idle())
    }
}
