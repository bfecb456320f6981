//! Pipelines in parts: libraries and shader objects. They need [`Options::newer`](super::Options).

use anyhow::Result;
use ash::ext::shader_object;
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stage};

use super::{Draw, Gpu, Owned};

pub const LIBRARY_PARTS: [Parts; 4] = [
    Parts::VERTEX_INPUT_INTERFACE,
    Parts::PRE_RASTERIZATION_SHADERS,
    Parts::FRAGMENT_SHADER,
    Parts::FRAGMENT_OUTPUT_INTERFACE,
];
const GRAPHICS_STAGES: [Stage; 5] = [
    Stage::VERTEX,
    Stage::TESSELLATION_CONTROL,
    Stage::TESSELLATION_EVALUATION,
    Stage::GEOMETRY,
    Stage::FRAGMENT,
];

pub struct ShaderObjects {
    pub functions: shader_object::Device,
    pub handles: Vec<vk::ShaderEXT>,
    stages: Vec<Stage>,
}

impl Gpu {
    /// One part of the pipeline that [`Gpu::with_pipeline_info`] describes.
    pub fn library(
        &self,
        whole: vk::GraphicsPipelineCreateInfo,
        part: Parts,
    ) -> Result<Owned<'_, vk::Pipeline>> {
        // SAFETY: the info has that many.
        let stages =
            unsafe { std::slice::from_raw_parts(whole.p_stages, whole.stage_count as usize) };
        let (before, fragment) = stages.split_at(stages.len() - 1);
        let stages = match part {
            Parts::PRE_RASTERIZATION_SHADERS => before,
            Parts::FRAGMENT_SHADER => fragment,
            _ => &[],
        };
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
        let info = whole.flags(whole.flags | vk::PipelineCreateFlags::LIBRARY_KHR).stages(stages);
        self.create_pipeline(info.push_next(&mut library), vk::PipelineCache::null())
    }

    pub fn link(
        &self,
        libraries: &[vk::Pipeline],
        layout: vk::PipelineLayout,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Owned<'_, vk::Pipeline>> {
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(libraries);
        let info = vk::GraphicsPipelineCreateInfo::default().flags(flags).layout(layout);
        self.create_pipeline(info.push_next(&mut libraries), vk::PipelineCache::null())
    }

    pub fn shader_object_functions(&self) -> shader_object::Device {
        shader_object::Device::new(&self.instance, &self.device)
    }
}

impl ShaderObjects {
    /// Each stage may be followed by the next one given. `common` has the flags and the layout.
    pub fn new(
        functions: shader_object::Device,
        code: &[(Stage, &[u8])],
        common: vk::ShaderCreateInfoEXT,
    ) -> Result<Self, vk::Result> {
        let stages = Vec::from_iter(code.iter().map(|it| it.0));
        let next = stages.iter().copied().skip(1).chain([Stage::empty()]);
        let infos = Vec::from_iter(code.iter().zip(next).map(|(&(stage, bytes), next)| {
            common.name(c"main").stage(stage).next_stage(next).code(bytes)
        }));
        // SAFETY: all that the infos point to outlives the call.
        let handles =
            unsafe { functions.create_shaders(&infos, None) }.map_err(|(_, error)| error)?;
        Ok(Self { functions, handles, stages })
    }

    pub fn binaries(&self) -> Result<Vec<(Stage, Vec<u8>)>> {
        // SAFETY: the handles are this device's.
        let binary =
            |(&stage, &it)| Ok((stage, unsafe { self.functions.get_shader_binary_data(it)? }));
        self.stages.iter().zip(&self.handles).map(binary).collect()
    }

    /// The graphics stages that it lacks are unbound.
    pub fn bind(&self, commands: vk::CommandBuffer) {
        let handle =
            |stage| self.stages.iter().position(|&it| it == stage).map(|it| self.handles[it]);
        let handles = GRAPHICS_STAGES.map(|stage| handle(stage).unwrap_or_default());
        // SAFETY: the command buffer is being recorded.
        unsafe { self.functions.cmd_bind_shaders(commands, &GRAPHICS_STAGES, &handles) };
    }

    /// Sets the state that the draw's pipeline would.
    pub fn set_state(&self, commands: vk::CommandBuffer, draw: &Draw) {
        let (set, blend, viewports) = (&self.functions, draw.blend, draw.all_viewports());
        let buffers = Vec::from_iter(draw.buffers.iter().map(|it| {
            vk::VertexInputBindingDescription2EXT {
                binding: it.binding,
                stride: it.stride,
                input_rate: it.input_rate,
                divisor: draw
                    .divisors
                    .iter()
                    .find(|own| own.binding == it.binding)
                    .map_or(1, |it| it.divisor),
                ..Default::default()
            }
        }));
        let attributes = Vec::from_iter(draw.attributes.iter().map(|it| {
            let attribute =
                vk::VertexInputAttributeDescription2EXT::default().location(it.location);
            attribute.binding(it.binding).format(it.format).offset(it.offset)
        }));
        let equation = vk::ColorBlendEquationEXT {
            src_color_blend_factor: blend.src_color_blend_factor,
            dst_color_blend_factor: blend.dst_color_blend_factor,
            color_blend_op: blend.color_blend_op,
            src_alpha_blend_factor: blend.src_alpha_blend_factor,
            dst_alpha_blend_factor: blend.dst_alpha_blend_factor,
            alpha_blend_op: blend.alpha_blend_op,
        };
        // SAFETY: the command buffer is being recorded.
        unsafe {
            set.cmd_set_vertex_input(commands, &buffers, &attributes);
            set.cmd_set_primitive_topology(commands, draw.topology);
            set.cmd_set_primitive_restart_enable(commands, draw.primitive_restart);
            set.cmd_set_patch_control_points(commands, draw.patch_vertices);
            set.cmd_set_tessellation_domain_origin(
                commands,
                vk::TessellationDomainOrigin::UPPER_LEFT,
            );
            set.cmd_set_viewport_with_count(commands, &viewports);
            set.cmd_set_scissor_with_count(commands, &vec![draw.area(); viewports.len()]);
            set.cmd_set_rasterizer_discard_enable(
                commands,
                draw.raster.rasterizer_discard_enable != 0,
            );
            set.cmd_set_polygon_mode(commands, draw.raster.polygon_mode);
            set.cmd_set_cull_mode(commands, draw.raster.cull_mode);
            set.cmd_set_front_face(commands, draw.raster.front_face);
            set.cmd_set_depth_clamp_enable(commands, draw.raster.depth_clamp_enable != 0);
            set.cmd_set_depth_bias_enable(commands, false);
            set.cmd_set_rasterization_samples(commands, draw.samples);
            set.cmd_set_sample_mask(commands, draw.samples, &[u32::MAX]);
            set.cmd_set_alpha_to_coverage_enable(commands, draw.alpha_to_coverage);
            set.cmd_set_alpha_to_one_enable(commands, draw.alpha_to_one);
            set.cmd_set_depth_test_enable(commands, true);
            set.cmd_set_depth_write_enable(commands, true);
            set.cmd_set_depth_compare_op(commands, draw.depth_compare);
            set.cmd_set_depth_bounds_test_enable(commands, false);
            set.cmd_set_stencil_test_enable(commands, false);
            set.cmd_set_logic_op_enable(commands, draw.logic_op.is_some());
            set.cmd_set_logic_op(commands, draw.logic_op.unwrap_or_default());
            set.cmd_set_color_blend_enable(commands, 0, &[blend.blend_enable]);
            set.cmd_set_color_blend_equation(commands, 0, &[equation]);
            set.cmd_set_color_write_mask(commands, 0, &[blend.color_write_mask]);
        }
    }
}

impl Drop for ShaderObjects {
    fn drop(&mut self) {
        // SAFETY: `Gpu::submit` waits for all that it starts.
        self.handles.iter().for_each(|&it| unsafe { self.functions.destroy_shader(it, None) });
    }
}
