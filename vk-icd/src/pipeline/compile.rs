//! The way to the compiler, through the pipeline cache.

use std::sync::{Arc, OnceLock};

use ash::vk::{self, PipelineCreateFlags as Flag};
use spirv_compile::{Layout, Options, Shader, Source, Stage, State};

use super::{PipelineCache, Program, dump};
use crate::device::Device;
use crate::digest::digest;
use crate::ffi::Given;
use crate::ffi::allocator::keeping_blocks;
use crate::{Result, host_memory};

/// A generous guess at the compiler's working memory, for each byte of SPIR-V.
const WORKING_BYTES_PER_BYTE: usize = 128;
/// The front end's limits keep it to about this.
const MOST_WORKING_BYTES: usize = 1 << 30;

pub struct ShaderModule {
    spirv: Vec<u8>,
    /// Worked out when a cache first asks.
    digest: OnceLock<u128>,
}

impl ShaderModule {
    pub fn new(info: &Given<vk::ShaderModuleCreateInfo>) -> Result<Self> {
        let spirv = host_memory::collect(info.bytes().iter().copied())?;
        Ok(Self { spirv, digest: OnceLock::new() })
    }
}

/// One stage's entry point.
pub struct StageCode<'a> {
    stage: Stage,
    spirv: &'a [u8],
    entry: &'a str,
    specialization: Vec<(u32, u64)>,
    /// The subgroup size that a compute shader asks for.
    wave_size: Option<u32>,
    /// `None` if the code came without one.
    module: Option<&'a ShaderModule>,
    /// The driver's own code is not dumped.
    is_internal: bool,
}

impl<'a> StageCode<'a> {
    pub fn new(stage: Stage, info: &'a Given<vk::PipelineShaderStageCreateInfo>) -> Self {
        let constants = info.specialization().into_iter().flat_map(|constants| {
            constants.entries().iter().map(|entry| {
                let bytes = &constants.bytes()[entry.offset as usize..][..entry.size];
                (
                    entry.constant_id,
                    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                )
            })
        });
        Self {
            stage,
            spirv: match info.code() {
                Some(module) => &module.spirv,
                None => info.next::<vk::ShaderModuleCreateInfo>().map_or(&[], |it| it.bytes()),
            },
            entry: info.entry(),
            specialization: constants.collect(),
            wave_size: info
                .next::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>()
                .map(|it| it.required_subgroup_size),
            module: info.code(),
            is_internal: false,
        }
    }

    pub fn internal(stage: Stage, spirv: &'a [u32]) -> Self {
        Self {
            stage,
            spirv: bytemuck::cast_slice(spirv),
            entry: "main",
            specialization: Vec::new(),
            wave_size: None,
            module: None,
            is_internal: true,
        }
    }

    /// All that tells it from other code, in a few bytes.
    fn identity(&self) -> (u128, Stage, &str, &[(u32, u64)]) {
        let of_spirv = || digest(&self.spirv);
        let spirv = self.module.map_or_else(of_spirv, |it| *it.digest.get_or_init(of_spirv));
        (spirv, self.stage, self.entry, &self.specialization)
    }

    fn source(&self) -> Source<'_> {
        let mut source = Source::new(self.spirv);
        source.entry = Some(self.entry);
        source.stage = Some(self.stage);
        source.specialization = &self.specialization;
        source
    }
}

/// Compiles the shaders of one pipeline.
pub struct Compiler<'a> {
    pub device: &'a Device,
    cache: Option<&'a PipelineCache>,
    flags: Flag,
    pub hit_cache: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(device: &'a Device, cache: Option<&'a PipelineCache>, flags: Flag) -> Self {
        // The cache keeps no listings.
        let cache = cache.filter(|_| !flags.contains(Flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR));
        Self { device, cache, flags, hit_cache: false }
    }

    /// Takes the stages in the order that they run, and gives a program for each hardware stage.
    pub fn programs(
        &mut self,
        stages: &[StageCode],
        layout: &Layout,
        state: Option<&State>,
    ) -> Result<Arc<[Program]>> {
        let sources = Vec::from_iter(stages.iter().map(StageCode::source));
        let mut options = self.options(layout, state);
        if let [StageCode { stage: Stage::Compute, wave_size: Some(lanes), .. }] = stages {
            options.target = options.target.with_wave_size(*lanes).unwrap_or(options.target);
        }
        if stages.iter().all(|code| !code.is_internal) {
            dump::save(sources.iter().copied(), &options);
        }
        let Some(cache) = self.cache else {
            return Program::load(self.device, self.compile(&sources, &options)?);
        };
        let key = digest(&(Vec::from_iter(stages.iter().map(StageCode::identity)), options));
        if let Some(programs) = cache.get(self.device, key) {
            self.hit_cache = true;
            return programs;
        }
        cache.insert(self.device, key, self.compile(&sources, &options)?)
    }

    fn options<'b>(&self, layout: &'b Layout, state: Option<&'b State>) -> Options<'b> {
        let mut options = self.device.compiler;
        options.layout = Some(layout);
        options.state = state;
        let keep = self.flags.contains(Flag::CAPTURE_INTERNAL_REPRESENTATIONS_KHR);
        (options.keep.nir, options.keep.backend, options.keep.assembly) = (keep, keep, keep);
        options
    }

    fn compile(&self, sources: &[Source], options: &Options) -> Result<Vec<Shader>> {
        if self.flags.contains(Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            return Err(vk::Result::PIPELINE_COMPILE_REQUIRED);
        }
        let spirv_bytes: usize = sources.iter().map(|source| source.spirv.len()).sum();
        let working_bytes = spirv_bytes.saturating_mul(WORKING_BYTES_PER_BYTE);
        host_memory::check_room_for(working_bytes.min(MOST_WORKING_BYTES))?;
        keeping_blocks(|| spirv_compile::compile_pipeline(sources, options)).map_err(|error| {
            log::error!("cannot compile a pipeline: {error}");
            vk::Result::ERROR_UNKNOWN
        })
    }
}
