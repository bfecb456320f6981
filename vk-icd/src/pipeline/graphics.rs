//! Graphics pipelines.

use std::sync::Arc;

use ash::vk;
use spirv_compile::{Layout, Stage};

use super::stages::STAGES;
use super::{Compiler, CreateInfo, FixedState, FrontEnd, Pipeline, Program, StageCode};
use crate::Result;
use crate::ffi::Given;
use crate::registers::{self, Setting};

pub struct GraphicsPipeline {
    /// In the order that they run. The last is the pixel shader.
    pub programs: Arc<[Program]>,
    pub fixed: FixedState,
    /// Those that no command changes.
    pub registers: Vec<Setting>,
}

impl GraphicsPipeline {
    pub fn build(
        compiler: &mut Compiler,
        stages: &[StageCode],
        layout: &Layout,
        mut fixed: FixedState,
    ) -> Result<Pipeline> {
        let programs = compiler.programs(stages, layout, Some(&fixed.for_compiler()))?;
        fixed.front = FrontEnd::of(&programs);
        let registers = registers::graphics_pipeline(&programs, &fixed, compiler.device.target())?;
        Ok(Pipeline::Graphics(Arc::new(Self { programs, fixed, registers })))
    }

    /// The one that a draw's own arguments go to.
    pub fn first_program(&self) -> &Program {
        &self.programs[0]
    }
}

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn create_flags(&self) -> vk::PipelineCreateFlags {
        self.flags
    }

    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline> {
        if !compiler.device.physical.chip.draws() {
            log::error!("graphics is not simulated for {}", compiler.device.target().name);
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        let features = &compiler.device.features;
        let is_supported =
            |flag| match STAGES.iter().find(|known| known.flag == flag).map(|it| it.stage) {
                Some(Stage::TessControl | Stage::TessEvaluation) => {
                    features.tessellation_shader != vk::FALSE
                }
                Some(Stage::Geometry) => features.geometry_shader != vk::FALSE,
                known => known.is_some(),
            };
        if let Some(other) = info.shaders().iter().find(|shader| !is_supported(shader.stage)) {
            log::error!("the {:?} stage is not supported, or its feature is off", other.stage);
            return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
        }
        let fixed = FixedState::new(compiler.device, info)?;
        let running =
            STAGES.iter().filter(|it| it.stage != Stage::Fragment || fixed.may_rasterize());
        let stages = Vec::from_iter(running.filter_map(|known| {
            let given = info.shaders().iter().find(|given| given.stage == known.flag)?;
            Some(StageCode::new(known.stage, given))
        }));
        GraphicsPipeline::build(compiler, &stages, &info.resources().for_compiler, fixed)
    }
}
