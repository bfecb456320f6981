//! Ray tracing pipelines.
//!
//! Each stage is compiled by itself, and a group's handle holds its shaders' addresses. So linking a
//! library compiles nothing. A trace dispatches a routine that has registers and scratch memory enough
//! for all of them.

use std::mem::MaybeUninit;
use std::sync::Arc;

use amdgpu::registers::{RegisterMap, SPI_TMPRING_SIZE};
use ash::vk::{self, PipelineCreateFlags as Flag};
use parking_lot::Mutex;
use spirv_compile::rays::{self, Routine, flag, handle, pipeline as words};
use spirv_compile::{Shader, Stage, parts};

use super::compile::run_compiler;
use super::stages::check_stage;
use super::{
    BindPoint, Compiler, ComputePipeline, CreateInfo, Pipeline, PipelineBinary, PipelineCache,
    Program, Programs, StageCode,
};
use crate::Result;
use crate::device::Device;
use crate::digest::digest;
use crate::ffi::{Callbacks, Given};
use crate::gpu::Block;

/// Where the handle has each of a group's shaders: the general or closest-hit one, and the other two.
const PLACES: [u32; 3] = [handle::MAIN, handle::ANY_HIT, handle::INTERSECTION];

/// Each shader's address and its bytes of stack. Both are zero if there is none.
type Group = [(u64, u32); PLACES.len()];

pub struct RayPipeline {
    /// Its own stages, and then those of its libraries.
    pub(super) stages: Vec<Programs>,
    groups: Vec<Group>,
    /// The bytes of stack for each lane, unless a command sets that.
    pub default_stack: Option<u32>,
    /// What the routines are told of it.
    pub words: Block,
    traversal: Arc<ComputePipeline>,
    /// Below the stack: the most spills of any shader, and the traversal's frame.
    reserved_bytes: u32,
    /// For tiles and for rows, those that have had the largest stack.
    launches: [Mutex<Option<Arc<ComputePipeline>>>; 2],
}

/// Nothing is deferred, so it has no state.
pub struct DeferredOperation {
    /// Its address is its handle.
    _place: u8,
}

impl DeferredOperation {
    pub fn new() -> Result<Self> {
        Ok(Self { _place: 0 })
    }

    pub fn concurrency() -> u32 {
        1
    }
}

impl Device {
    pub fn ray_routine(&self, routine: Routine) -> Result<Arc<ComputePipeline>> {
        let made = self.internal_pipeline(digest(&("rays", routine)), |_| {
            let shader = run_compiler(|| rays::compile(routine, &self.compiler))?;
            Ok(Pipeline::Compute(ComputePipeline::new(self, Program::load(self, vec![shader])?)?))
        });
        if let Pipeline::Compute(routine) = made? {
            Ok(routine)
        } else {
            Err(vk::Result::ERROR_UNKNOWN)
        }
    }
}

fn shaders(stages: &[Programs]) -> impl Iterator<Item = &Shader> {
    stages.iter().flat_map(|it| it.iter()).map(|it| &it.shader)
}

/// By Vulkan's formula.
fn default_stack(stages: &[Programs], depth: u32) -> u32 {
    let most = |stage: Stage| {
        let own = shaders(stages).filter(|it| it.stage == stage);
        own.map(|it| it.statistics.stack_bytes).max().unwrap_or(0)
    };
    let outcome = most(Stage::ClosestHit).max(most(Stage::Miss));
    let first = outcome.max(most(Stage::Intersection) + most(Stage::AnyHit));
    let deeper = depth.saturating_sub(1).saturating_mul(outcome);
    deeper.saturating_add(
        most(Stage::RayGeneration) + depth.min(1) * first + 2 * most(Stage::Callable),
    )
}

impl CreateInfo for vk::RayTracingPipelineCreateInfoKHR<'_> {
    fn create_flags(&self) -> Flag {
        self.flags
    }

    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline> {
        let device = compiler.device;
        let own = match PipelineBinary::given(device, info)? {
            Some([Some(programs), _]) => programs,
            _ if info.shaders().is_empty() => Programs::default(),
            _ => {
                let code = |given: &'_ Given<vk::PipelineShaderStageCreateInfo>| {
                    check_stage(device, given.stage)
                };
                let stages = info.shaders().iter().map(|it| Ok(StageCode::new(code(it)?, it)));
                compiler.programs(
                    &stages.collect::<Result<Vec<_>>>()?,
                    &info.resources().for_compiler,
                    None,
                )?
            }
        };
        let group = |given: &vk::RayTracingShaderGroupCreateInfoKHR| {
            let indices = match given.ty {
                vk::RayTracingShaderGroupTypeKHR::GENERAL => {
                    [given.general_shader, u32::MAX, u32::MAX]
                }
                _ => [given.closest_hit_shader, given.any_hit_shader, given.intersection_shader],
            };
            let describe = |it: &Program| (it.address, it.shader.statistics.stack_bytes);
            indices.map(|index| own.get(index as usize).map_or((0, 0), describe))
        };
        let mut groups = Vec::from_iter(info.groups().iter().map(group));
        let mut stages = vec![own];
        for handle in info.libraries().into_iter().flat_map(|it| it.subjects()) {
            if let Some(Pipeline::Rays(library)) = handle.object() {
                stages.extend_from_slice(&library.stages);
                groups.extend_from_slice(&library.groups);
            }
        }
        let judges_hits =
            shaders(&stages).any(|it| matches!(it.stage, Stage::AnyHit | Stage::Intersection));
        let [traversal, exit] =
            [Routine::Traversal { judges_hits }, Routine::Exit].map(|it| device.ray_routine(it));
        let (traversal, exit) = (traversal?, exit?);
        let spills = shaders(&stages).chain([&traversal.program().shader]);
        let spills = spills
            .map(|it| it.statistics.scratch_bytes / it.statistics.wave_size)
            .max()
            .unwrap_or(0);
        let spills = spills.next_multiple_of(16);
        let mut described = [0; words::DWORDS];
        for (at, routine) in [(words::TRAVERSAL, &traversal), (words::EXIT, &exit)] {
            let address = routine.program().address;
            described[usize::from(at)..][..2]
                .copy_from_slice(&[address as u32, (address >> 32) as u32]);
        }
        described[usize::from(words::STACK)] = spills;
        for (given, skipped) in [
            (Flag::RAY_TRACING_SKIP_TRIANGLES_KHR, flag::SKIP_TRIANGLES),
            (Flag::RAY_TRACING_SKIP_AABBS_KHR, flag::SKIP_BOXES),
        ] {
            described[usize::from(words::FLAGS)] |=
                if compiler.flags.contains(given) { skipped as u32 } else { 0 };
        }
        let is_dynamic = info.dynamic().is_some_and(|it| {
            it.states().contains(&vk::DynamicState::RAY_TRACING_PIPELINE_STACK_SIZE_KHR)
        });
        Ok(Pipeline::Rays(Arc::new(RayPipeline {
            default_stack: (!is_dynamic)
                .then(|| default_stack(&stages, info.max_pipeline_ray_recursion_depth)),
            words: device.heap.upload(&described)?,
            reserved_bytes: spills + traversal.program().shader.statistics.stack_bytes,
            launches: Default::default(),
            traversal,
            stages,
            groups,
        })))
    }
}

impl RayPipeline {
    pub fn create(
        device: &Device,
        operation: Option<&DeferredOperation>,
        cache: Option<&PipelineCache>,
        infos: &[Given<vk::RayTracingPipelineCreateInfoKHR>],
        callbacks: Callbacks,
        handles: &mut [MaybeUninit<vk::Pipeline>],
    ) -> Result {
        super::create(device, cache, infos, callbacks, handles)?;
        operation.map_or(Ok(()), |_| Err(vk::Result::OPERATION_NOT_DEFERRED_KHR))
    }

    fn groups(pipeline: &Pipeline) -> &[Group] {
        if let Pipeline::Rays(pipeline) = pipeline { &pipeline.groups } else { &[] }
    }

    pub fn handles(pipeline: &Pipeline, first: u32, count: u32, bytes: &mut [MaybeUninit<u8>]) {
        let groups = Self::groups(pipeline).iter().skip(first as usize).take(count as usize);
        for (group, place) in groups.zip(bytes.chunks_exact_mut(handle::BYTES as usize)) {
            place.fill(MaybeUninit::new(0));
            for (at, (address, _)) in PLACES.into_iter().zip(group) {
                place[at as usize..][..size_of::<u64>()]
                    .write_copy_of_slice(&address.to_le_bytes());
            }
        }
    }

    pub fn stack_bytes(pipeline: &Pipeline, group: u32, shader: vk::ShaderGroupShaderKHR) -> u64 {
        let place = match shader {
            vk::ShaderGroupShaderKHR::ANY_HIT => 1,
            vk::ShaderGroupShaderKHR::INTERSECTION => 2,
            _ => 0,
        };
        Self::groups(pipeline).get(group as usize).map_or(0, |it| it[place].1.into())
    }

    /// What a trace dispatches, if each lane needs so many bytes of stack.
    pub fn launch(
        &self,
        device: &Device,
        is_row: bool,
        stack: u32,
    ) -> Result<Arc<ComputePipeline>> {
        let target = device.target();
        let lane_bytes = u64::from(self.reserved_bytes) + u64::from(stack);
        let steps =
            (lane_bytes * u64::from(target.wave_size)).div_ceil(target.scratch_granule.into());
        if steps
            > SPI_TMPRING_SIZE::WAVESIZE.get(RegisterMap::of(target.generation), u32::MAX).into()
        {
            log::error!("a lane's scratch memory cannot hold a stack of {stack} bytes");
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let wave_bytes = steps as u32 * target.scratch_granule;
        let mut known = self.launches[usize::from(is_row)].lock();
        if let Some(known) =
            known.as_ref().filter(|it| it.program().shader.statistics.scratch_bytes >= wave_bytes)
        {
            return Ok(known.clone());
        }
        let start = device.ray_routine(Routine::Launch { is_row })?;
        let (start, traversal) = (start.program(), self.traversal.program());
        let all = Vec::from_iter(shaders(&self.stages).chain([&start.shader, &traversal.shader]));
        let mut shader = parts::join(&all, &start.shader);
        shader.statistics.scratch_bytes = wave_bytes;
        let ring = device.scratch.get(device, BindPoint::Compute, wave_bytes)?;
        let program = Program::of_parts(device, shader, start.address, [0; 2], ring);
        Ok(known.insert(ComputePipeline::new(device, Arc::new([program]))?).clone())
    }
}
