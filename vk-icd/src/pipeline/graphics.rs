//! Graphics pipelines, and the libraries that they are linked from.

use std::sync::Arc;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, PipelineCreateFlags as Flag};
use spirv_compile::{HardwareStage, Layout, Stage};

use super::code::KeptCode;
use super::compile::Extent;
use super::link::RecentLinks;
use super::stages::{STAGES, check_stage, flags_of, sort};
use super::{
    Compiler, CreateInfo, Executable, Pipeline, PipelineBinary, PipelineLayout, Programs, StageCode,
};
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::state::{Description, Groups};

#[derive(Default)]
pub struct GraphicsPipeline {
    pub description: Description,
    /// Before the rasteriser and after it. What is compiled together is all in the first.
    pub sides: [Option<Programs>; 2],
    /// Unless a draw must add to the shaders.
    pub executable: Option<Arc<Executable>>,
    pub(super) links: RecentLinks,
    /// Of a library, for a link that optimises: the stages in order, and their layouts.
    kept: Vec<KeptCode>,
    layouts: Vec<Arc<PipelineLayout>>,
}

impl GraphicsPipeline {
    pub fn internal(
        compiler: &mut Compiler,
        stages: &[StageCode],
        layout: &Layout,
        description: Description,
    ) -> Result<Pipeline> {
        let mut pipeline = Self { description, ..Self::default() };
        pipeline.compile(compiler, stages, layout)?;
        Ok(Pipeline::Graphics(Arc::new(pipeline)))
    }

    /// The stages are all those of one side, or of both.
    fn compile(
        &mut self,
        compiler: &mut Compiler,
        stages: &[StageCode],
        layout: &Layout,
    ) -> Result {
        let (description, device, flags) = (&self.description, compiler.device, flags_of(stages));
        let is_before =
            flags.intersects(vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::MESH_EXT);
        let has_other_side =
            self.sides[1].is_none() && description.parts.contains(Parts::FRAGMENT_SHADER);
        let is_whole = is_before && (has_other_side || !description.may_rasterize());
        let (extent, flags) = match is_whole {
            true => (Extent::Whole, flags | vk::ShaderStageFlags::FRAGMENT),
            false => (Extent::Side, flags),
        };
        let state = description.for_compiler(device, flags);
        let programs = compiler.graphics(stages, layout, &state, extent)?;
        self.set_side(device, usize::from(!is_before), programs)
    }

    fn set_side(&mut self, device: &Device, side: usize, programs: Programs) -> Result {
        let description = &self.description;
        let is_whole =
            side == 0 && programs.iter().any(|it| it.shader.hardware_stage == HardwareStage::Pixel);
        let is_open = programs.iter().map(|it| &it.shader.interface).any(|it| {
            let has_patches =
                description.state.set.contains(Groups::PATCH_VERTICES | Groups::DOMAIN_ORIGIN);
            it.needs.prolog.is_some()
                || it.needs.epilog.is_some()
                || it.stage.hull().is_some() && !has_patches
        });
        if is_whole {
            self.sides[1] = None;
            let link =
                || Executable::new(device, programs.clone(), description.state.domain_origin);
            self.executable = (!is_open).then(link).transpose()?.map(Arc::new);
        }
        self.sides[side] = Some(programs);
        Ok(())
    }

    fn add_library(&mut self, library: &Self, takes_programs: bool) {
        self.description.add_library(&library.description);
        if takes_programs {
            for (side, given) in
                self.sides.iter_mut().zip(&library.sides).filter(|it| it.1.is_some())
            {
                side.clone_from(given);
            }
            self.executable = self.executable.take().or_else(|| library.executable.clone());
        }
    }
}

/// The parts that a create info describes by itself.
fn own_parts(info: &Given<vk::GraphicsPipelineCreateInfo>, is_partial: bool) -> Parts {
    match info.next::<vk::GraphicsPipelineLibraryCreateInfoEXT>() {
        Some(given) => given.flags,
        None if is_partial => Parts::empty(),
        None => Description::ALL_PARTS,
    }
}

/// In the order that they run.
fn own_stages<'a>(
    info: &'a Given<vk::GraphicsPipelineCreateInfo>,
    parts: Parts,
    compiler: &Compiler,
) -> Result<Vec<StageCode<'a>>> {
    let is_own = |stage| match stage {
        Stage::Fragment => parts.contains(Parts::FRAGMENT_SHADER),
        _ => parts.contains(Parts::PRE_RASTERIZATION_SHADERS),
    };
    if !is_own(Stage::Vertex) && !is_own(Stage::Fragment) {
        return Ok(Vec::new());
    }
    info.shaders()
        .iter()
        .try_for_each(|shader| check_stage(compiler.device, shader.stage).map(drop))?;
    Ok(Vec::from_iter(STAGES.iter().filter(|known| is_own(known.stage)).filter_map(|known| {
        let given = info.shaders().iter().find(|given| given.stage == known.flag)?;
        let mut code = StageCode::new(known.stage, given);
        code.view_is_device = compiler.flags.contains(Flag::VIEW_INDEX_FROM_DEVICE_INDEX);
        Some(code)
    })))
}

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn create_flags(&self) -> vk::PipelineCreateFlags {
        self.flags
    }

    fn build(info: &Given<Self>, compiler: &mut Compiler) -> Result<Pipeline> {
        let flags = compiler.flags;
        let handles =
            info.next::<vk::PipelineLibraryCreateInfoKHR>().map_or(&[][..], |it| it.subjects());
        let libraries = handles.iter().filter_map(|handle| match handle.object() {
            Some(Pipeline::Graphics(library)) => Some(library),
            _ => None,
        });
        let optimizes = flags.contains(Flag::LINK_TIME_OPTIMIZATION_EXT);
        let keeps =
            flags.contains(Flag::LIBRARY_KHR | Flag::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT);
        let parts = own_parts(info, flags.contains(Flag::LIBRARY_KHR) || !handles.is_empty());
        // It is large, so it is filled in where it will stay.
        let mut shared = Arc::<GraphicsPipeline>::default();
        let pipeline = Arc::get_mut(&mut shared).expect("it is new");
        // With a binary the stages' code is not given.
        let binary = PipelineBinary::given(compiler.device, info)?;
        let mut stages =
            if binary.is_some() { Vec::new() } else { own_stages(info, parts, compiler)? };
        let mut layouts = Vec::from_iter(if stages.is_empty() { None } else { info.resources() });
        if keeps {
            pipeline.kept = stages.iter().map(StageCode::keep).collect::<Result<_>>()?;
            pipeline.layouts.clone_from(&layouts);
        }
        for library in libraries {
            let compiles_again = optimizes && binary.is_none() && !library.kept.is_empty();
            pipeline.add_library(library, !compiles_again);
            if compiles_again {
                stages.extend(library.kept.iter().map(KeptCode::code));
                layouts.extend_from_slice(&library.layouts);
            }
            if keeps {
                pipeline.kept.extend_from_slice(&library.kept);
                pipeline.layouts.extend_from_slice(&library.layouts);
            }
        }
        if !parts.is_empty() {
            pipeline.description.read(compiler.device, info, parts, flags)?;
        }
        for (side, programs) in binary.into_iter().flatten().enumerate() {
            programs.map_or(Ok(()), |it| pipeline.set_side(compiler.device, side, it))?;
        }
        if !pipeline.description.may_rasterize() {
            stages.retain(|code| code.stage != Stage::Fragment);
            pipeline.sides[1] = None;
        }
        if !stages.is_empty() {
            sort(&mut stages);
            pipeline.compile(compiler, &stages, &PipelineLayout::union(&layouts).for_compiler)?;
        }
        Ok(Pipeline::Graphics(shared))
    }
}
