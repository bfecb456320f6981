//! The state of a graphics pipeline, read from its create info.

use ash::vk::{self, BlendFactor, DynamicState as Dynamic};
use spirv_compile::{Blending, ColorTarget, Primitive, State};

use super::FrontEnd;
use super::TargetFormats;
use super::vertex_input::VertexLayout;
use crate::command::{DrawState, Stencil};
use crate::device::Device;
use crate::ffi::Given;
use crate::physical::limits::MAX_COLOR_TARGETS;
use crate::{Result, format};

#[derive(Clone, Default)]
pub struct FixedState {
    pub input: VertexLayout,
    pub targets: TargetFormats,
    pub blend: [vk::PipelineColorBlendAttachmentState; MAX_COLOR_TARGETS],
    /// The shader's output that each colour target takes, if the pipeline says.
    pub color_locations: Vec<u32>,
    /// Known once the shaders are compiled.
    pub front: FrontEnd,
    pub patch_vertices: Option<u32>,
    /// Of the tessellator's domain.
    pub lower_left_origin: bool,
    /// A shader decides what is rasterised, and not the topology.
    pub remakes_primitives: bool,
    pub counts_primitives: bool,
    pub logic_op: Option<vk::LogicOp>,
    pub polygon_mode: vk::PolygonMode,
    pub line_mode: vk::LineRasterizationModeKHR,
    pub last_vertex_provokes: bool,
    pub depth_clamp: bool,
    /// The near and far planes do not clip.
    pub depth_clip_disable: bool,
    /// The near plane is at z = -w, as in OpenGL.
    pub depth_from_minus_one: bool,
    pub sample_mask: u32,
    pub sample_shading: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// The fragment shader may read the depth and stencil target as an input attachment.
    pub reads_depth_stencil: bool,
    /// Binding the pipeline sets all of `draw` but the `dynamic` parts.
    pub draw: DrawState,
    pub dynamic: Vec<Dynamic>,
}

impl FixedState {
    pub fn new(device: &Device, info: &Given<vk::GraphicsPipelineCreateInfo>) -> Result<Self> {
        let targets = match info.pass() {
            Some(pass) => pass.formats(info.subpass),
            None => {
                let given = info.next::<vk::PipelineRenderingCreateInfo>();
                let view_mask = given.map_or(0, |given| given.view_mask);
                TargetFormats { samples: 1, view_mask, ..TargetFormats::default() }
            }
        };
        let dynamic = info.dynamic().map_or(Vec::new(), |dynamic| dynamic.states().to_vec());
        let mut state = Self { targets, dynamic, sample_mask: u32::MAX, ..Self::default() };
        state.input = VertexLayout::new(info.vertex_input(), device.checks_each_attribute)?;
        state.read_input(info);
        state.read_stages(info, device);
        state.read_raster(info.raster());
        if state.may_rasterize() {
            state.read_fragment_state(info);
        }
        Ok(state)
    }

    pub fn may_rasterize(&self) -> bool {
        !self.draw.rasterizer_discard || self.dynamic.contains(&Dynamic::RASTERIZER_DISCARD_ENABLE)
    }

    /// How lines are drawn, or the default if the rasteriser gets none.
    pub fn lines(&self) -> vk::LineRasterizationModeKHR {
        let has_lines = match self.primitive() {
            Primitive::Triangle => self.polygon_mode == vk::PolygonMode::LINE,
            other => other == Primitive::Line,
        };
        if has_lines { self.line_mode } else { vk::LineRasterizationModeKHR::DEFAULT }
    }

    /// What reaches the rasteriser.
    pub fn primitive(&self) -> Primitive {
        use vk::PrimitiveTopology as Topology;
        // A dynamic topology stays in the class of the pipeline's.
        self.front.primitive.unwrap_or(match self.draw.topology {
            Topology::POINT_LIST => Primitive::Point,
            Topology::LINE_LIST
            | Topology::LINE_STRIP
            | Topology::LINE_LIST_WITH_ADJACENCY
            | Topology::LINE_STRIP_WITH_ADJACENCY => Primitive::Line,
            _ => Primitive::Triangle,
        })
    }

    fn read_stages(&mut self, info: &Given<vk::GraphicsPipelineCreateInfo>, device: &Device) {
        let has = |stage| info.shaders().iter().any(|shader| shader.stage == stage);
        let has_geometry = has(vk::ShaderStageFlags::GEOMETRY);
        if has(vk::ShaderStageFlags::TESSELLATION_CONTROL)
            && let Some(given) = info.tessellation()
        {
            self.patch_vertices = Some(given.patch_control_points);
            let origin = given.next::<vk::PipelineTessellationDomainOriginStateCreateInfo>();
            self.lower_left_origin = origin
                .is_some_and(|it| it.domain_origin == vk::TessellationDomainOrigin::LOWER_LEFT);
        }
        self.remakes_primitives = has_geometry || self.patch_vertices.is_some();
        let (target, has_statistics) =
            (device.target(), device.features.pipeline_statistics_query != vk::FALSE);
        let misses_statistic =
            has_statistics && has_geometry && !target.counts_emitted_ngg_primitives;
        self.counts_primitives = target.has_ngg && (device.counts_primitives || misses_statistic);
    }

    fn read_input(&mut self, info: &Given<vk::GraphicsPipelineCreateInfo>) {
        self.draw.topology = info.assembly().topology;
        self.draw.primitive_restart = info.assembly().primitive_restart_enable != 0;
        for binding in info.vertex_input().bindings() {
            self.draw.strides[binding.binding as usize] = binding.stride;
        }
    }

    fn read_raster(&mut self, raster: &Given<vk::PipelineRasterizationStateCreateInfo>) {
        self.polygon_mode = raster.polygon_mode;
        self.depth_clamp = raster.depth_clamp_enable != 0;
        let clip = raster.next::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>();
        self.depth_clip_disable = clip.map_or(self.depth_clamp, |it| it.depth_clip_enable == 0);
        let lines = raster.next::<vk::PipelineRasterizationLineStateCreateInfoKHR>();
        self.line_mode = lines.map(|it| it.line_rasterization_mode).unwrap_or_default();
        let provoking = raster.next::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>();
        self.last_vertex_provokes = provoking
            .is_some_and(|it| it.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX);
        let draw = &mut self.draw;
        draw.rasterizer_discard = raster.rasterizer_discard_enable != 0;
        draw.cull_mode = raster.cull_mode;
        draw.front_face = raster.front_face;
        draw.line_width = raster.line_width;
        draw.depth_bias_enable = raster.depth_bias_enable != 0;
        draw.depth_bias.constant = raster.depth_bias_constant_factor;
        draw.depth_bias.clamp = raster.depth_bias_clamp;
        draw.depth_bias.slope = raster.depth_bias_slope_factor;
    }

    /// What Vulkan ignores when nothing is rasterised.
    fn read_fragment_state(&mut self, info: &Given<vk::GraphicsPipelineCreateInfo>) {
        if let (None, Some(given)) = (info.pass(), info.next::<vk::PipelineRenderingCreateInfo>()) {
            let (depth, stencil) = (given.depth_attachment_format, given.stencil_attachment_format);
            self.targets = TargetFormats::new(given.colors(), depth, stencil, given.view_mask);
            let locations = info.next::<vk::RenderingAttachmentLocationInfoKHR>();
            self.color_locations = locations.map_or(Vec::new(), |it| it.locations().to_vec());
        }
        self.reads_depth_stencil =
            info.pass().is_some_and(|pass| pass.reads_depth_stencil(info.subpass));
        info.viewport().inspect(|viewport| self.read_viewports(viewport));
        if let Some(multisample) = info.multisample() {
            let samples = multisample.rasterization_samples.as_raw();
            self.targets.samples = samples;
            self.sample_mask = multisample.mask().map_or(u32::MAX, |mask| **mask);
            self.sample_shading = multisample.sample_shading_enable != 0
                && multisample.min_sample_shading * samples as f32 > 1.0;
            self.alpha_to_coverage = multisample.alpha_to_coverage_enable != 0;
            self.alpha_to_one = multisample.alpha_to_one_enable != 0;
        }
        if self.targets.has_depth() || self.targets.has_stencil() {
            info.depth_stencil().inspect(|tests| self.read_depth_stencil(tests));
        }
        if self.targets.colors.iter().any(|&format| format != vk::Format::UNDEFINED) {
            info.blend().inspect(|blend| self.read_blend(blend));
        }
    }

    fn read_viewports(&mut self, info: &Given<vk::PipelineViewportStateCreateInfo>) {
        let control = info.next::<vk::PipelineViewportDepthClipControlCreateInfoEXT>();
        self.depth_from_minus_one = control.is_some_and(|it| it.negative_one_to_one != 0);
        let is_fixed = |states: [Dynamic; 2]| !states.iter().any(|s| self.dynamic.contains(s));
        self.draw.viewport_count = info.viewport_count as usize;
        if is_fixed([Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]) {
            self.draw.viewports[..info.all_viewports().len()].copy_from_slice(info.all_viewports());
        }
        if is_fixed([Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT]) {
            self.draw.scissors[..info.all_scissors().len()].copy_from_slice(info.all_scissors());
        }
    }

    fn read_depth_stencil(&mut self, tests: &vk::PipelineDepthStencilStateCreateInfo) {
        let (draw, faces) = (&mut self.draw, [tests.front, tests.back]);
        draw.depth_test = tests.depth_test_enable != 0;
        draw.depth_write = tests.depth_write_enable != 0;
        draw.depth_compare = tests.depth_compare_op;
        draw.depth_bounds_test = tests.depth_bounds_test_enable != 0;
        draw.depth_bounds = [tests.min_depth_bounds, tests.max_depth_bounds];
        draw.stencil_test = tests.stencil_test_enable != 0;
        draw.stencil_ops = faces.map(|face| Stencil {
            fail: face.fail_op,
            pass: face.pass_op,
            depth_fail: face.depth_fail_op,
            compare: face.compare_op,
        });
        draw.stencil_compare_mask = faces.map(|face| face.compare_mask);
        draw.stencil_write_mask = faces.map(|face| face.write_mask);
        draw.stencil_reference = faces.map(|face| face.reference);
    }

    /// Leaves blending on only where it happens, and no write mask where there is no target.
    fn read_blend(&mut self, blend: &Given<vk::PipelineColorBlendStateCreateInfo>) {
        self.draw.blend_constants = blend.blend_constants;
        self.logic_op = (blend.logic_op_enable != 0).then_some(blend.logic_op);
        for ((state, given), format) in
            self.blend.iter_mut().zip(blend.targets()).zip(self.targets.colors)
        {
            if format != vk::Format::UNDEFINED {
                let may_blend =
                    self.logic_op.is_none() && !format::number_format(format).is_integer();
                *state = given.blend_enable(given.blend_enable != 0 && may_blend);
            }
        }
    }

    pub fn is_dual_source(&self) -> bool {
        use BlendFactor as F;
        let first = &self.blend[0];
        let second_source =
            [F::SRC1_COLOR, F::ONE_MINUS_SRC1_COLOR, F::SRC1_ALPHA, F::ONE_MINUS_SRC1_ALPHA];
        let factors = [
            first.src_color_blend_factor,
            first.dst_color_blend_factor,
            first.src_alpha_blend_factor,
            first.dst_alpha_blend_factor,
        ];
        first.blend_enable != 0 && factors.iter().any(|factor| second_source.contains(factor))
    }

    pub fn for_compiler(&self) -> State {
        let mut state = State::default();
        state.attributes = self.input.attributes.clone();
        state.color_targets = std::array::from_fn(|slot| self.color_target(slot));
        state.dual_source = self.is_dual_source();
        state.alpha_to_coverage = self.alpha_to_coverage;
        state.alpha_to_one = self.alpha_to_one;
        state.samples = self.targets.samples;
        state.sample_shading = self.sample_shading;
        state.multiview = self.targets.view_mask != 0;
        state.last_vertex_provokes = self.last_vertex_provokes;
        state.patch_vertices = self.patch_vertices;
        state.counts_primitives = self.counts_primitives;
        if !self.remakes_primitives {
            state.primitive = self.primitive();
        }
        state.points =
            state.primitive == Primitive::Point || self.polygon_mode == vk::PolygonMode::POINT;
        state
    }

    fn color_target(&self, slot: usize) -> ColorTarget {
        use BlendFactor as F;
        let blend = &self.blend[slot];
        let written = (!blend.color_write_mask.is_empty()).then_some(self.targets.colors[slot]);
        let location = self.color_locations.get(slot).copied().unwrap_or(slot as u32);
        let written = written.filter(|_| location != vk::ATTACHMENT_UNUSED);
        let Some(format) = written.and_then(format::for_compiler) else {
            return ColorTarget::default();
        };
        let alphas = [
            F::SRC_ALPHA,
            F::ONE_MINUS_SRC_ALPHA,
            F::SRC_ALPHA_SATURATE,
            F::SRC1_ALPHA,
            F::ONE_MINUS_SRC1_ALPHA,
        ];
        let factors = [blend.src_color_blend_factor, blend.dst_color_blend_factor];
        let blending = match blend.blend_enable {
            vk::FALSE => Blending::Off,
            _ if factors.iter().any(|factor| alphas.contains(factor)) => Blending::WithAlpha,
            _ => Blending::WithoutAlpha,
        };
        let mut target =
            ColorTarget::for_format(format, blending, blend.color_write_mask.as_raw() as u8);
        target.output = (location != slot as u32).then_some(location as u8);
        target
    }
}
