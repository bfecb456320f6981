//! The way to the compiler, through the pipeline cache.

use std::sync::Arc;

use ash::vk::{self, PipelineCreateFlags as Flag};
use spirv_compile::{Layout, Options, Shader, Source, Stage, State, parts};

use super::{PipelineCache, Program, StageCode, dump};
use crate::device::Device;
use crate::digest::digest;

use crate::ffi::allocator::keeping_blocks;
use crate::{Result, host_memory};

/// A generous guess at the compiler's working memory, for each byte of SPIR-V.
const WORKING_BYTES_PER_BYTE: usize = 128;
/// The front end's limits keep it to about this.
const MOST_WORKING_BYTES: usize = 1 << 30;

/// Which stages are compiled at once.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Those on one side of the rasteriser.
    Side,
    /// One, with the stage that it is merged into.
    Unlinked(Option<Stage>),
}

/// Compiles the shaders of one pipeline.
pub struct Compiler<'a> {
    pub device: &'a Device,
    cache: Option<&'a PipelineCache>,
    pub flags: Flag,
    /// The code must be right whichever features are on.
    is_portable: bool,
    /// It compiles nothing, and only leaves the key that a cache would have.
    is_for_keys: bool,
    pub key: Option<u128>,
    pub hit_cache: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(device: &'a Device, cache: Option<&'a PipelineCache>, flags: Flag) -> Self {
        // The cache keeps no listings.
        let cache = cache.filter(|_| !flags.contains(Flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR));
        let cache = cache.filter(|_| device.profile.is_none());
        Self {
            device,
            cache,
            flags,
            is_portable: false,
            is_for_keys: false,
            key: None,
            hit_cache: false,
        }
    }

    pub fn for_keys(device: &'a Device, flags: Flag) -> Self {
        Self { is_for_keys: true, ..Self::new(device, None, flags) }
    }

    /// A shader object has one binary on every device of a GPU.
    pub fn for_objects(device: &'a Device) -> Self {
        Self { is_portable: true, ..Self::new(device, None, Flag::empty()) }
    }

    /// Takes the stages in the order that they run, and gives a program for each hardware stage.
    pub fn programs(
        &mut self,
        stages: &[StageCode],
        layout: &Layout,
        state: Option<&State>,
    ) -> Result<Arc<[Program]>> {
        self.find_or_compile(stages, layout, state, Extent::Whole)
    }

    pub fn graphics(
        &mut self,
        stages: &[StageCode],
        layout: &Layout,
        state: &State,
        extent: Extent,
    ) -> Result<Arc<[Program]>> {
        self.find_or_compile(stages, layout, Some(state), extent)
    }

    fn find_or_compile(
        &mut self,
        stages: &[StageCode],
        layout: &Layout,
        state: Option<&State>,
        extent: Extent,
    ) -> Result<Arc<[Program]>> {
        let sources = Vec::from_iter(stages.iter().map(StageCode::source));
        let mut options = self.options(layout, state);
        // Only the application's shaders are profiled or dumped.
        let is_applications = stages.iter().all(StageCode::has_applications_spirv);
        options.keep.findings &= is_applications;
        if let [StageCode { stage: Stage::Compute, wave_size: Some(lanes), .. }] = stages {
            options.target = options.target.with_wave_size(*lanes).unwrap_or(options.target);
        }
        let key =
            || digest(&(Vec::from_iter(stages.iter().map(StageCode::identity)), options, extent));
        if self.is_for_keys {
            self.key = Some(key());
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        if is_applications {
            dump::save(&sources, &options);
        }
        let Some(cache) = self.cache else {
            return Program::load(self.device, self.compile(&sources, &options, extent)?);
        };
        let key = key();
        if let Some(programs) = cache.get(self.device, key) {
            self.hit_cache = true;
            return programs;
        }
        cache.insert(self.device, key, self.compile(&sources, &options, extent)?)
    }

    fn options<'b>(&self, layout: &'b Layout, state: Option<&'b State>) -> Options<'b> {
        let mut options = self.device.compiler;
        options.layout = Some(layout);
        options.state = state;
        options.robust_buffers |= self.is_portable;
        options.null_descriptors |= self.is_portable;
        let keep = self.flags.contains(Flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR);
        (options.keep.nir, options.keep.backend, options.keep.assembly) = (keep, keep, keep);
        options
    }

    fn compile(
        &self,
        sources: &[Source],
        options: &Options,
        extent: Extent,
    ) -> Result<Vec<Shader>> {
        let is_only_named = sources.iter().any(|source| source.spirv.is_empty());
        if is_only_named || self.flags.contains(Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        let spirv_bytes: usize = sources.iter().map(|source| source.spirv.len()).sum();
        let working_bytes = spirv_bytes.saturating_mul(WORKING_BYTES_PER_BYTE);
        host_memory::check_room_for(working_bytes.min(MOST_WORKING_BYTES))?;
        run_compiler(|| match extent {
            Extent::Whole => spirv_compile::compile_pipeline(sources, options),
            Extent::Side => parts::compile_side(sources, options),
            Extent::Unlinked(next) => parts::compile_unlinked(&sources[0], next, options),
        })
    }
}

pub(super) fn run_compiler<T>(
    compile: impl FnOnce() -> std::result::Result<T, spirv_compile::Error>,
) -> Result<T> {
    keeping_blocks(compile).map_err(|error| {
        log::error!("cannot compile a pipeline: {error}");
        vk::Result::ERROR_UNKNOWN
    })
}
