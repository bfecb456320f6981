//! Shader objects.
//!
//! One that may come before a control or a geometry shader is compiled once more for each, since it
//! then runs in that stage's waves. Linked shaders that make a whole pipeline are compiled as one, which
//! the vertex shader's object holds.

use std::mem::MaybeUninit;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};
use spirv_compile::{Stage, State};

use super::binary;
use super::compile::Extent;
use super::link::RecentLinks;
use super::stages::{check_stage, flags_of};
use super::{Compiler, ComputePipeline, PipelineLayout, Programs, StageCode};
use crate::device::Device;

use crate::ffi::{Given, List, into_handle};
use crate::state::Description;
use crate::{Result, host_memory};

/// Binaries hold a build's code, so their UUID is that of its caches.
pub const BINARY_VERSION: u32 = 1;
/// What each variant is merged with.
const VARIANTS: [(Option<Stage>, Stages); 3] = [
    (None, Stages::empty()),
    (Some(Stage::TessControl), Stages::TESSELLATION_CONTROL),
    (Some(Stage::Geometry), Stages::GEOMETRY),
];

type Info<'a> = Given<vk::ShaderCreateInfoEXT<'a>>;
type Variants = [Option<Programs>; VARIANTS.len()];

pub struct ShaderObject {
    pub stage: Stage,
    variants: Variants,
    pub(super) links: RecentLinks,
    pub compute: Option<Arc<ComputePipeline>>,
}

impl ShaderObject {
    pub fn create(
        device: &Device,
        infos: &[Info],
        handles: &mut [MaybeUninit<vk::ShaderEXT>],
    ) -> Result {
        handles.fill(MaybeUninit::new(vk::ShaderEXT::null()));
        let is_linked = |info: &Info| {
            info.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE)
                && info.code_type == vk::ShaderCodeTypeEXT::SPIRV
        };
        let linked = Vec::from_iter(infos.iter().filter(|it| is_linked(it)));
        let linked_stages = linked.iter().fold(Stages::empty(), |all, it| all | it.stage);
        let is_whole = linked_stages.contains(Stages::VERTEX | Stages::FRAGMENT);
        for (info, handle) in infos.iter().zip(handles) {
            host_memory::check()?;
            let stage = check_stage(device, info.stage)?;
            let variants = match stage {
                _ if info.code_type == vk::ShaderCodeTypeEXT::BINARY => {
                    binary::read(device, stage, info.bytes())?
                        .ok_or(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT)?
                }
                Stage::Vertex if is_whole && is_linked(info) => {
                    [Some(compile_linked(device, &linked)?), None, None]
                }
                _ if is_whole && is_linked(info) => Variants::default(),
                _ => compile_unlinked(device, stage, info)?,
            };
            let compute = variants[0].clone().filter(|_| stage == Stage::Compute);
            let compute = compute.map(|it| ComputePipeline::new(device, it)).transpose()?;
            let object = Self { stage, variants, compute, links: RecentLinks::default() };
            *handle = MaybeUninit::new(into_handle(object, device.callbacks)?);
        }
        Ok(())
    }

    /// Its code, when this stage is bound after it.
    pub fn before(&self, next: Option<Stage>) -> Option<&Programs> {
        let merged = VARIANTS.iter().zip(&self.variants).find(|it| it.0.0 == next);
        merged.and_then(|it| it.1.as_ref()).or(self.variants[0].as_ref())
    }

    pub fn binary(device: &Device, object: &Self, bytes: List<u8, usize>) -> Result {
        let binary = binary::write(device, object.stage, &object.variants)?;
        match bytes.room() {
            Some(room) if room < binary.len() => bytes.fill([]).and(Err(vk::Result::INCOMPLETE)),
            _ => bytes.fill(binary),
        }
    }
}

/// Nothing is known of the draws, nor of their queries.
fn open_state(device: &Device, stages: Stages) -> State {
    let mut state = Description::default().for_compiler(device, stages);
    state.counts_primitives = device.target().has_ngg;
    state
}

fn compile_linked(device: &Device, infos: &[&Info]) -> Result<Programs> {
    let stages =
        infos.iter().map(|info| Ok(StageCode::of_object(check_stage(device, info.stage)?, info)));
    let mut stages = stages.collect::<Result<Vec<_>>>()?;
    stages.sort_by_key(|code| Stage::ALL.iter().position(|&it| it == code.stage));
    let layouts =
        Vec::from_iter(infos.iter().map(|info| Arc::new(PipelineLayout::of_sets(info.sets()))));
    let layout = PipelineLayout::union(&layouts);
    let state = open_state(device, flags_of(&stages));
    let mut compiler = Compiler::for_objects(device);
    compiler.graphics(&stages, &layout.for_compiler, &state, Extent::Whole)
}

fn compile_unlinked(device: &Device, stage: Stage, info: &Info) -> Result<Variants> {
    let (code, layout) =
        ([StageCode::of_object(stage, info)], PipelineLayout::of_sets(info.sets()));
    let mut compiler = Compiler::for_objects(device);
    let mut variants = Variants::default();
    if stage == Stage::Compute {
        variants[0] = Some(compiler.programs(&code, &layout.for_compiler, None)?);
        return Ok(variants);
    }
    let state = open_state(device, info.stage);
    for (variant, (next, flag)) in variants.iter_mut().zip(VARIANTS) {
        if info.next_stage.contains(flag) {
            *variant = Some(compiler.graphics(
                &code,
                &layout.for_compiler,
                &state,
                Extent::Unlinked(next),
            )?);
        }
    }
    Ok(variants)
}
