//! Pipelines: shaders from the compiler, in GPU memory, with the registers that launch them.

mod binary;
mod cache;
mod code;
mod compile;
mod compute;

mod dump;
pub mod executable;
mod front_end;
mod graphics;
mod layout;
mod link;
mod object;
mod program;
mod rays;
mod stages;
mod targets;

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Instant;

use ash::vk;
pub use binary::PipelineBinary;
pub use cache::PipelineCache;
pub use code::{ShaderModule, StageCode};
pub use compile::Compiler;
pub use compute::ComputePipeline;

pub use front_end::FrontEnd;
pub use graphics::GraphicsPipeline;
pub use layout::PipelineLayout;
pub use link::{BoundShaders, Executable, Glue, LinkKey};
pub use object::{BINARY_VERSION, ShaderObject};
pub use program::{BindPoint, Program, Programs, ScratchRings};
pub use rays::{DeferredOperation, RayPipeline};
pub use stages::STAGES;
pub use targets::TargetFormats;

use crate::device::Device;
use crate::ffi::{Callbacks, Given, into_handle};
use crate::{Result, host_memory};

#[derive(Clone)]
pub enum Pipeline {
    Compute(Arc<ComputePipeline>),
    Graphics(Arc<GraphicsPipeline>),
    Rays(Arc<RayPipeline>),
}

impl Pipeline {
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let groups: Vec<&Programs> = match self {
            Self::Compute(pipeline) => vec![&pipeline.programs],
            Self::Graphics(pipeline) => pipeline.sides.iter().flatten().collect(),
            Self::Rays(pipeline) => pipeline.stages.iter().collect(),
        };
        groups.into_iter().flat_map(|it| it.iter())
    }
}

/// The create info of any kind of pipeline.
pub trait CreateInfo: vk::TaggedStructure + Sized {
    fn create_flags(&self) -> vk::PipelineCreateFlags;
    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline>;
}

/// The wider flags replace the structure's own. Those that the driver heeds are in the low half.
fn flags<Info: CreateInfo>(info: &Given<Info>) -> vk::PipelineCreateFlags {
    let wider = info.next::<vk::PipelineCreateFlags2CreateInfoKHR>();
    wider.map_or(info.create_flags(), |it| {
        vk::PipelineCreateFlags::from_raw(it.flags.as_raw() as u32)
    })
}

pub fn create<Info: CreateInfo>(
    device: &Device,
    cache: Option<&PipelineCache>,
    infos: &[Given<Info>],
    callbacks: Callbacks,
    handles: &mut [MaybeUninit<vk::Pipeline>],
) -> Result {
    handles.fill(MaybeUninit::new(vk::Pipeline::null()));
    let mut outcome = Ok(());
    for (info, handle) in infos.iter().zip(handles) {
        let made = create_one(device, cache, info);
        match made.and_then(|pipeline| into_handle(pipeline, callbacks.or(device.callbacks))) {
            Ok(made) => *handle = MaybeUninit::new(made),
            Err(error) => {
                // A real error outranks a refusal to compile.
                if matches!(outcome, Ok(()) | Err(vk::Result::PIPELINE_COMPILE_REQUIRED)) {
                    outcome = Err(error);
                }
                if flags(info).contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    outcome
}

fn create_one<Info: CreateInfo>(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &Given<Info>,
) -> Result<Pipeline> {
    use vk::PipelineCreationFeedbackFlags as Feedback;
    host_memory::check()?;
    // Reading the clock would add a tenth to a link.
    let feedback =
        info.next::<vk::PipelineCreationFeedbackCreateInfo>().map(|it| (it, Instant::now()));
    let mut compiler = Compiler::new(device, cache, flags(info));
    let pipeline = Info::build(info, &mut compiler)?;
    if let Some((feedback, start)) = feedback {
        let mut flags = Feedback::VALID;
        if compiler.hit_cache {
            flags |= Feedback::APPLICATION_PIPELINE_CACHE_HIT;
        }
        let duration = start.elapsed().as_nanos() as u64;
        feedback.report(vk::PipelineCreationFeedback { flags, duration });
    }
    Ok(pipeline)
}
