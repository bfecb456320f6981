//! Shader modules, and the entry points in them.

use std::sync::OnceLock;

use ash::vk;
use spirv_compile::{Source, Stage};

use crate::digest::digest;
use crate::ffi::{Given, Wanted};
use crate::{Result, host_memory};

const IDENTIFIER_BYTES: usize = size_of::<u128>();

#[derive(Clone)]
pub struct ShaderModule {
    spirv: Vec<u8>,
    /// Worked out when a cache first asks. It is the module's identifier too.
    digest: OnceLock<u128>,
}

impl ShaderModule {
    pub fn new(info: &Given<vk::ShaderModuleCreateInfo>) -> Result<Self> {
        Self::copy_of(info.bytes())
    }

    fn copy_of(spirv: &[u8]) -> Result<Self> {
        Ok(Self { spirv: host_memory::collect(spirv.iter().copied())?, digest: OnceLock::new() })
    }

    fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| digest(&self.spirv))
    }

    pub fn identify(&self, wanted: &mut Wanted<vk::ShaderModuleIdentifierEXT>) {
        report(self.digest(), wanted);
    }

    pub fn identify_planned(
        info: &Given<vk::ShaderModuleCreateInfo>,
        wanted: &mut Wanted<vk::ShaderModuleIdentifierEXT>,
    ) {
        report(digest(&info.bytes()), wanted);
    }
}

fn report(digest: u128, wanted: &mut Wanted<vk::ShaderModuleIdentifierEXT>) {
    wanted.identifier_size = IDENTIFIER_BYTES as u32;
    wanted.identifier[..IDENTIFIER_BYTES].copy_from_slice(&digest.to_le_bytes());
}

#[derive(Clone, Copy)]
enum Code<'a> {
    Module(&'a ShaderModule),
    Inline(&'a [u8]),
    /// Only a cache can have it.
    Identifier(u128),
    /// The driver's own.
    Internal(&'a [u8]),
}

/// One stage's entry point.
pub struct StageCode<'a> {
    pub(super) stage: Stage,
    code: Code<'a>,
    entry: &'a str,
    specialization: Vec<(u32, u64)>,
    /// The subgroup size that a compute shader asks for.
    pub(super) wave_size: Option<u32>,
    pub(super) view_is_device: bool,
}

/// The same, for a library that outlives its modules.
#[derive(Clone)]
pub(super) struct KeptCode {
    stage: Stage,
    module: ShaderModule,
    view_is_device: bool,
    entry: String,
    specialization: Vec<(u32, u64)>,
}

fn constants(given: Option<&Given<vk::SpecializationInfo>>) -> Vec<(u32, u64)> {
    Vec::from_iter(given.into_iter().flat_map(|constants| {
        constants.entries().iter().map(|entry| {
            let bytes = &constants.bytes()[entry.offset as usize..][..entry.size];
            (entry.constant_id, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        })
    }))
}

fn required_wave_size(info: &Given<impl vk::TaggedStructure>) -> Option<u32> {
    info.next::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>()
        .map(|it| it.required_subgroup_size)
}

impl<'a> StageCode<'a> {
    pub fn new(stage: Stage, info: &'a Given<vk::PipelineShaderStageCreateInfo>) -> Self {
        let identifier = info.next::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT>();
        let code = match (info.code(), info.next::<vk::ShaderModuleCreateInfo>()) {
            (Some(module), _) => Code::Module(module),
            (None, Some(inline)) => Code::Inline(inline.bytes()),
            (None, None) => {
                let bytes = identifier.and_then(|it| it.bytes().try_into().ok());
                Code::Identifier(bytes.map_or(0, u128::from_le_bytes))
            }
        };
        Self {
            specialization: constants(info.specialization()),
            wave_size: required_wave_size(info),
            ..Self::plain(stage, code, info.entry())
        }
    }

    pub fn of_object(stage: Stage, info: &'a Given<vk::ShaderCreateInfoEXT>) -> Self {
        Self {
            specialization: constants(info.specialization()),
            wave_size: required_wave_size(info),
            ..Self::plain(stage, Code::Inline(info.bytes()), info.entry())
        }
    }

    pub fn internal(stage: Stage, spirv: &'a [u32]) -> Self {
        Self::plain(stage, Code::Internal(bytemuck::cast_slice(spirv)), "main")
    }

    fn plain(stage: Stage, code: Code<'a>, entry: &'a str) -> Self {
        let specialization = Vec::new();
        Self { stage, code, entry, specialization, wave_size: None, view_is_device: false }
    }

    fn spirv(&self) -> &'a [u8] {
        match self.code {
            Code::Module(module) => &module.spirv,
            Code::Inline(spirv) | Code::Internal(spirv) => spirv,
            Code::Identifier(_) => &[],
        }
    }

    pub(super) fn has_applications_spirv(&self) -> bool {
        !matches!(self.code, Code::Internal(_)) && !self.spirv().is_empty()
    }

    /// All that tells it from other code, in a few bytes.
    pub(super) fn identity(&self) -> impl std::hash::Hash {
        let spirv = match self.code {
            Code::Module(module) => module.digest(),
            Code::Identifier(digest) => digest,
            Code::Inline(spirv) | Code::Internal(spirv) => digest(&spirv),
        };
        (spirv, self.stage, self.entry, &self.specialization, self.view_is_device)
    }

    pub(super) fn source(&self) -> Source<'_> {
        let mut source = Source::new(self.spirv());
        source.entry = Some(self.entry);
        source.stage = Some(self.stage);
        source.view_is_device = self.view_is_device;
        source.specialization = &self.specialization;
        source
    }

    pub(super) fn keep(&self) -> Result<KeptCode> {
        let mut module = ShaderModule::copy_of(self.spirv())?;
        if let Code::Identifier(digest) = self.code {
            module.digest = digest.into();
        }
        let (entry, specialization) = (self.entry.into(), self.specialization.clone());
        Ok(KeptCode {
            stage: self.stage,
            module,
            entry,
            specialization,
            view_is_device: self.view_is_device,
        })
    }
}

impl KeptCode {
    pub fn code(&self) -> StageCode<'_> {
        StageCode {
            specialization: self.specialization.clone(),
            view_is_device: self.view_is_device,
            ..StageCode::plain(self.stage, Code::Module(&self.module), &self.entry)
        }
    }
}
