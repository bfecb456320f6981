//! Compute pipelines.

use std::sync::Arc;

use amdgpu::registers::Register;
use ash::vk;
use spirv_compile::{Layout, Stage, UserData};

use super::{Compiler, CreateInfo, Pipeline, PipelineBinary, Program, StageCode};
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::registers::{self, Prebuilt};

pub struct ComputePipeline {
    /// Just one.
    pub programs: Arc<[Program]>,
    pub registers: Prebuilt,
    /// Takes the address of a dispatch's workgroup counts.
    pub counts_register: Option<Register>,
}

impl ComputePipeline {
    pub fn build(compiler: &mut Compiler, code: StageCode, layout: &Layout) -> Result<Pipeline> {
        let programs = compiler.programs(&[code], layout, None)?;
        Ok(Pipeline::Compute(Self::new(compiler.device, programs)?))
    }

    pub fn new(device: &Device, programs: Arc<[Program]>) -> Result<Arc<Self>> {
        let program = programs.first().ok_or(vk::Result::ERROR_UNKNOWN)?;
        let registers = registers::compute_pipeline(program, device.target());
        let counts_register = program.register_of(UserData::NumWorkgroups);
        Ok(Arc::new(Self { programs, registers, counts_register }))
    }

    pub fn program(&self) -> &Program {
        &self.programs[0]
    }
}

impl CreateInfo for vk::ComputePipelineCreateInfo<'_> {
    fn create_flags(&self) -> vk::PipelineCreateFlags {
        self.flags
    }

    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline> {
        if let Some([Some(programs), _]) = PipelineBinary::given(compiler.device, info)? {
            return Ok(Pipeline::Compute(ComputePipeline::new(compiler.device, programs)?));
        }
        let code = StageCode::new(Stage::Compute, info.shader());
        ComputePipeline::build(compiler, code, &info.resources().for_compiler)
    }
}
