//! Pipeline binaries, and the form that they share with those of shader objects.
//!
//! A pipeline with shaders has one binary, which holds all its code. It is read back from the GPU's
//! memory, so nothing need be captured.

use ash::vk;
use spirv_compile::Shader;

use super::cache::record;
use super::{Compiler, CreateInfo, Pipeline, Program, Programs, flags};
use crate::device::Device;
use crate::digest::digest;
use crate::ffi::newer::{self, ERROR_NOT_ENOUGH_SPACE_KHR, PIPELINE_BINARY_MISSING_KHR};
use crate::ffi::{Callbacks, Given, List, Wanted, into_handle};
use crate::{Result, host_memory};

/// One record of a cache, with a list of shaders for each group. Its key names the build, the chip and
/// what the groups are `of`.
pub(super) fn write(
    device: &Device,
    of: impl std::hash::Hash,
    groups: &[Option<Programs>],
) -> Result<Vec<u8>> {
    let shaders = Vec::from_iter(groups.iter().map(|it| it.as_deref().map(Program::unload)));
    let data = postcard::to_allocvec(&shaders).or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))?;
    Ok(record::write(digest(&(device.physical.cache_uuid, of)), &data))
}

/// `None` if it is damaged, or of something else.
pub(super) fn read<const N: usize>(
    device: &Device,
    of: impl std::hash::Hash,
    mut binary: &[u8],
) -> Result<Option<[Option<Programs>; N]>> {
    let data =
        record::read(&mut binary).filter(|it| it.0 == digest(&(device.physical.cache_uuid, of)));
    let shaders =
        data.and_then(|(_, data)| postcard::from_bytes::<Vec<Option<Vec<Shader>>>>(&data).ok());
    let Some(shaders) = shaders else { return Ok(None) };
    let groups = shaders.into_iter().map(|it| it.map(|it| Program::load(device, it)).transpose());
    Ok(groups.collect::<Result<Vec<_>>>()?.try_into().ok())
}

const OF_PIPELINE: &str = "pipeline";

pub struct PipelineBinary(Vec<u8>);

impl PipelineBinary {
    /// `None` if it has no shaders.
    fn of(device: &Device, pipeline: &Pipeline) -> Result<Option<Self>> {
        let sides = match pipeline {
            Pipeline::Compute(pipeline) => &[Some(pipeline.programs.clone()), None],
            Pipeline::Graphics(pipeline) => &pipeline.sides,
        };
        sides
            .iter()
            .any(Option::is_some)
            .then(|| write(device, OF_PIPELINE, sides).map(Self))
            .transpose()
    }

    /// The code on each side of the rasteriser, if a create info names a binary.
    pub(super) fn given(
        device: &Device,
        info: &Given<impl vk::TaggedStructure>,
    ) -> Result<Option<[Option<Programs>; 2]>> {
        let handle =
            info.next::<newer::PipelineBinaryInfoKHR>().and_then(|it| it.subjects().first());
        let Some(Self(binary)) = handle.and_then(Given::object) else { return Ok(None) };
        read(device, OF_PIPELINE, binary)?.map(Some).ok_or_else(|| {
            log::error!("a pipeline binary is damaged, or is of another build or chip");
            vk::Result::ERROR_UNKNOWN
        })
    }

    pub fn create(
        device: &Device,
        info: &Given<newer::PipelineBinaryCreateInfoKHR>,
        callbacks: Callbacks,
        wanted: &mut Wanted<newer::PipelineBinaryHandlesInfoKHR>,
    ) -> Result {
        let binaries = match (info.saved(), info.subject()) {
            (Some(saved), _) => {
                let copy = |it: &Given<newer::PipelineBinaryDataKHR>| {
                    host_memory::collect(it.bytes().iter().copied()).map(Self)
                };
                saved.contents().iter().map(copy).collect()
            }
            (None, Some(pipeline)) => Self::of(device, pipeline).map(Vec::from_iter),
            // The driver has no cache of its own.
            (None, None) => Err(PIPELINE_BINARY_MISSING_KHR),
        };
        let handles = wanted.handles();
        match (binaries, handles.room()) {
            (Ok(binaries), None) => handles.fill(binaries.iter().map(|_| Default::default())),
            (Ok(binaries), Some(room)) => {
                let is_whole = binaries.len() <= room;
                let mut outcome = is_whole.then_some(()).ok_or(vk::Result::INCOMPLETE);
                let made = binaries
                    .into_iter()
                    .take(room)
                    .map(|it| into_handle(it, callbacks.or(device.callbacks)));
                // The application destroys those that were made, whatever the outcome.
                handles.fill(
                    made.map(|it| {
                        it.inspect_err(|&error| outcome = Err(error)).unwrap_or_default()
                    }),
                )?;
                outcome
            }
            (Err(error), room) => {
                handles.fill(vec![Default::default(); room.unwrap_or(0)]).and(Err(error))
            }
        }
    }

    pub fn data(
        info: &Given<newer::PipelineBinaryDataInfoKHR>,
        key: &mut Wanted<newer::PipelineBinaryKeyKHR>,
        bytes: List<u8, usize>,
    ) -> Result {
        let Self(binary) = info.subject();
        report_key(digest(binary), key);
        match bytes.room() {
            Some(room) if room < binary.len() => {
                bytes.ask_for(binary.len()).and(Err(ERROR_NOT_ENOUGH_SPACE_KHR))
            }
            _ => bytes.fill(binary.iter().copied()),
        }
    }

    /// Without a create info, the key of all that else decides whether binaries can be used.
    pub fn pipeline_key(
        device: &Device,
        info: Option<&Given<newer::PipelineCreateInfoKHR>>,
        key: &mut Wanted<newer::PipelineBinaryKeyKHR>,
    ) -> Result {
        let (graphics, compute) = (
            info.and_then(Given::next::<vk::GraphicsPipelineCreateInfo>),
            info.and_then(Given::next::<vk::ComputePipelineCreateInfo>),
        );
        let own =
            graphics.map(|it| key_of(device, it)).or_else(|| compute.map(|it| key_of(device, it)));
        report_key(digest(&(device.physical.cache_uuid, device.compiler, own.transpose()?)), key);
        Ok(())
    }
}

/// Of what would be compiled, and of the libraries' code.
fn key_of<Info: CreateInfo>(device: &Device, info: &Given<Info>) -> Result<u128> {
    let mut compiler = Compiler::for_keys(device, flags(info));
    match Info::build(info, &mut compiler) {
        Ok(_) | Err(vk::Result::PIPELINE_COMPILE_REQUIRED) => {}
        Err(error) => return Err(error),
    }
    let libraries =
        info.next::<vk::PipelineLibraryCreateInfoKHR>().map_or(&[][..], |it| it.subjects());
    let binaries = libraries
        .iter()
        .filter_map(Given::object)
        .map(|it| Ok(PipelineBinary::of(device, it)?.map(|it| it.0)));
    Ok(digest(&(compiler.key, binaries.collect::<Result<Vec<_>>>()?)))
}

fn report_key(digest: u128, wanted: &mut Wanted<newer::PipelineBinaryKeyKHR>) {
    let bytes = digest.to_le_bytes();
    wanted.key_size = bytes.len() as u32;
    wanted.key[..bytes.len()].copy_from_slice(&bytes);
}
