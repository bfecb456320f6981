//! Graphics pipelines.

use std::sync::Arc;

use ash::vk;
use spirv_compile::Layout;

use super::{Compiler, CreateInfo, FixedState, Pipeline, Program, StageCode};
use crate::Result;
use crate::ffi::Given;
use crate::registers::{self, Setting};

pub struct GraphicsPipeline {
    /// The vertex and the fragment shader.
    pub programs: [Program; 2],
    pub fixed: FixedState,
    /// Those that no command changes.
    pub registers: Vec<Setting>,
}

impl GraphicsPipeline {
    pub fn build(
        compiler: &mut Compiler,
        vertex: &StageCode,
        fragment: Option<&StageCode>,
        layout: &Layout,
        fixed: FixedState,
    ) -> Result<Pipeline> {
        let shaders = compiler.graphics(vertex, fragment, layout, &fixed.for_compiler())?;
        let programs = Program::load(compiler.device, shaders)?;
        let registers = registers::graphics_pipeline(&programs, &fixed, compiler.device.target());
        Ok(Pipeline::Graphics(Arc::new(Self { programs, fixed, registers })))
    }
}

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn create_flags(&self) -> vk::PipelineCreateFlags {
        self.flags
    }

    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline> {
        use vk::ShaderStageFlags as Stage;
        if !compiler.device.physical.chip.draws() {
            log::error!("graphics is not simulated for {}", compiler.device.target().name);
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        let supported = Stage::VERTEX | Stage::FRAGMENT;
        if let Some(other) = info.shaders().iter().find(|shader| !supported.contains(shader.stage))
        {
            log::error!("the {:?} stage is not supported", other.stage);
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        let code = |stage| info.shaders().iter().find(|s| s.stage == stage).map(StageCode::new);
        let fixed = FixedState::new(info)?;
        let vertex = code(Stage::VERTEX).ok_or(vk::Result::ERROR_UNKNOWN)?;
        let fragment = code(Stage::FRAGMENT).filter(|_| fixed.may_rasterize());
        let layout = &info.resources().for_compiler;
        GraphicsPipeline::build(compiler, &vertex, fragment.as_ref(), layout, fixed)
    }
}
