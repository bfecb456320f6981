//! The state of a graphics pipeline or a library, read from its create info.

use std::sync::Arc;

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, PipelineCreateFlags as Flag};
use spirv_compile::parts::Dynamic;
use spirv_compile::{Primitive, State};

use super::{
    BlendEquation, DepthBias, DrawState, Exports, Groups, ShadingRate, Stencil, VertexLayout,
};
use crate::Result;
use crate::device::Device;
use crate::ffi::Given;
use crate::physical::limits::MAX_SAMPLES;
use crate::pipeline::TargetFormats;

type Info<'a> = Given<vk::GraphicsPipelineCreateInfo<'a>>;

/// What is known of draws before they are recorded.
#[derive(Clone, Default)]
pub struct Description {
    pub parts: Parts,
    /// A dynamic topology stays in the class of the one here.
    pub state: DrawState,
    pub targets: TargetFormats,
    /// The least share of a pixel's samples that is shaded.
    pub sample_shading: f32,
}

impl Description {
    pub const ALL_PARTS: Parts = Parts::from_raw(0b1111);

    /// For the driver's own draws, which set all else by commands.
    pub fn internal(targets: TargetFormats, written: Option<u32>) -> Self {
        let mut state = DrawState {
            set: Groups::of_parts(Self::ALL_PARTS),
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            samples: vk::SampleCountFlags::from_raw(targets.samples),
            sample_mask: u32::MAX,
            depth_clip: Some(false),
            ..DrawState::default()
        };
        if let Some(slot) = written {
            state.write_masks[slot as usize] = vk::ColorComponentFlags::RGBA.as_raw() as u8;
        }
        Self { parts: Self::ALL_PARTS, state, targets, sample_shading: 0.0 }
    }

    pub fn add_library(&mut self, library: &Self) {
        self.parts |= library.parts;
        self.state.adopt(&library.state);
        self.sample_shading = self.sample_shading.max(library.sample_shading);
        let view_mask = self.targets.view_mask | library.targets.view_mask;
        if library.parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
            self.state.topology = library.state.topology;
        }
        if library.parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) {
            self.targets = library.targets;
        }
        self.targets.view_mask = view_mask;
    }

    /// Adds these parts. It reads only what Vulkan does not let hold rubbish.
    pub fn read(&mut self, device: &Device, info: &Info, parts: Parts, flags: Flag) -> Result {
        let dynamic = Groups::left_to_commands(info.dynamic().map_or(&[], |it| it.states()));
        self.parts |= parts;
        self.state.set |= Groups::of_parts(parts) - dynamic;
        if parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
            self.read_input(device, info)?;
        }
        if !(parts & !Parts::VERTEX_INPUT_INTERFACE).is_empty() {
            self.targets.view_mask = match info.pass() {
                Some(pass) => pass.formats(info.subpass).view_mask,
                None => info.next::<vk::PipelineRenderingCreateInfo>().map_or(0, |it| it.view_mask),
            };
        }
        if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
            self.read_tessellation(info);
            if self.has(Groups::SHADING_RATE)
                && let Some(given) =
                    info.next::<vk::PipelineFragmentShadingRateStateCreateInfoKHR>()
            {
                self.state.shading_rate = ShadingRate::new(given.fragment_size, given.combiner_ops);
            }
            info.raster().inspect(|raster| self.read_raster(raster));
            if self.may_rasterize() {
                info.viewport().inspect(|viewport| self.read_viewports(viewport));
            }
        }
        if parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && self.may_rasterize() {
            self.read_output(info, flags);
        }
        if parts.contains(Parts::FRAGMENT_SHADER) && self.may_rasterize() {
            self.read_fragment_shader(info, parts);
        }
        Ok(())
    }

    fn has(&self, groups: Groups) -> bool {
        self.state.set.contains(groups)
    }

    pub fn may_rasterize(&self) -> bool {
        !(self.has(Groups::RASTERIZER_DISCARD) && self.state.rasterizer_discard)
    }

    fn read_input(&mut self, device: &Device, info: &Info) -> Result {
        if let Some(assembly) = info.assembly() {
            self.state.topology = assembly.topology;
            self.state.primitive_restart = assembly.primitive_restart_enable != 0;
        }
        if self.has(Groups::VERTEX_LAYOUT)
            && let Some(input) = info.vertex_input()
        {
            self.state.vertex_layout = Some(Arc::new(VertexLayout::of_pipeline(device, input)?));
            for binding in input.bindings() {
                self.state.strides[binding.binding as usize] = binding.stride;
            }
        }
        Ok(())
    }

    fn read_tessellation(&mut self, info: &Info) {
        if info.shaders().iter().any(|it| it.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL)
            && let Some(given) = info.tessellation()
        {
            self.state.patch_vertices = given.patch_control_points;
            let origin = given.next::<vk::PipelineTessellationDomainOriginStateCreateInfo>();
            self.state.domain_origin = origin.map(|it| it.domain_origin).unwrap_or_default();
        }
    }

    fn read_raster(&mut self, raster: &Given<vk::PipelineRasterizationStateCreateInfo>) {
        let state = &mut self.state;
        state.polygon_mode = raster.polygon_mode;
        state.depth_clamp = raster.depth_clamp_enable != 0;
        let clip = raster.next::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>();
        state.depth_clip = clip.map(|it| it.depth_clip_enable != 0);
        let lines = raster.next::<vk::PipelineRasterizationLineStateCreateInfoKHR>();
        state.line_mode = lines.map(|it| it.line_rasterization_mode).unwrap_or_default();
        let provoking = raster.next::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>();
        state.provoking_vertex = provoking.map(|it| it.provoking_vertex_mode).unwrap_or_default();
        state.rasterizer_discard = raster.rasterizer_discard_enable != 0;
        state.cull_mode = raster.cull_mode;
        state.front_face = raster.front_face;
        state.line_width = raster.line_width;
        state.depth_bias_enable = raster.depth_bias_enable != 0;
        let unit = raster.next::<vk::DepthBiasRepresentationInfoEXT>();
        state.depth_bias = DepthBias {
            constant: raster.depth_bias_constant_factor,
            clamp: raster.depth_bias_clamp,
            slope: raster.depth_bias_slope_factor,
            unit: unit.map(|it| it.depth_bias_representation).unwrap_or_default(),
        };
    }

    fn read_viewports(&mut self, info: &Given<vk::PipelineViewportStateCreateInfo>) {
        let control = info.next::<vk::PipelineViewportDepthClipControlCreateInfoEXT>();
        self.state.depth_from_minus_one = control.is_some_and(|it| it.negative_one_to_one != 0);
        self.state.viewport_count = info.viewport_count as usize;
        if self.has(Groups::VIEWPORTS) {
            self.state.set_viewports(0, info.all_viewports());
        }
        if self.has(Groups::SCISSORS) {
            self.state.set_scissors(0, info.all_scissors());
        }
    }

    fn read_fragment_shader(&mut self, info: &Info, parts: Parts) {
        let shading = info.multisample().filter(|it| it.sample_shading_enable != 0);
        self.state.shades_samples = shading.is_some();
        self.sample_shading = shading.map_or(0.0, |it| it.min_sample_shading);
        self.state.reads_depth_stencil =
            info.pass().is_some_and(|pass| pass.reads_depth_stencil(info.subpass));
        let targets = match info.pass() {
            Some(pass) => Some(pass.formats(info.subpass)),
            None => parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE).then_some(self.targets),
        };
        if targets.is_none_or(|it| it.has_depth() || it.has_stencil()) {
            info.depth_stencil().inspect(|tests| self.read_depth_stencil(tests));
        }
    }

    fn read_depth_stencil(&mut self, tests: &vk::PipelineDepthStencilStateCreateInfo) {
        let (state, faces) = (&mut self.state, [tests.front, tests.back]);
        state.depth_test = tests.depth_test_enable != 0;
        state.depth_write = tests.depth_write_enable != 0;
        state.depth_compare = tests.depth_compare_op;
        state.depth_bounds_test = tests.depth_bounds_test_enable != 0;
        state.depth_bounds = [tests.min_depth_bounds, tests.max_depth_bounds];
        state.stencil_test = tests.stencil_test_enable != 0;
        state.stencil_ops = faces.map(|face| Stencil {
            fail: face.fail_op,
            pass: face.pass_op,
            depth_fail: face.depth_fail_op,
            compare: face.compare_op,
        });
        state.stencil_compare_mask = faces.map(|face| face.compare_mask);
        state.stencil_write_mask = faces.map(|face| face.write_mask);
        state.stencil_reference = faces.map(|face| face.reference);
    }

    fn read_output(&mut self, info: &Info, flags: Flag) {
        if let Some(pass) = info.pass() {
            self.targets = pass.formats(info.subpass);
        } else if let Some(given) = info.next::<vk::PipelineRenderingCreateInfo>() {
            let (depth, stencil) = (given.depth_attachment_format, given.stencil_attachment_format);
            self.targets = TargetFormats::new(given.colors(), depth, stencil, given.view_mask);
            self.targets.remap(info.next());
        }
        if flags.contains(Flag::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT) {
            self.state.feedback_loops = vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL;
        }
        self.state.sample_mask = u32::MAX;
        info.multisample().inspect(|multisample| self.read_multisample(multisample));
        if self.targets.colors.iter().any(|&format| format != vk::Format::UNDEFINED) {
            info.blend().inspect(|blend| self.read_blend(blend));
        }
    }

    fn read_multisample(&mut self, info: &Given<vk::PipelineMultisampleStateCreateInfo>) {
        self.state.samples = info.rasterization_samples;
        self.state.alpha_to_coverage = info.alpha_to_coverage_enable != 0;
        self.state.alpha_to_one = info.alpha_to_one_enable != 0;
        if self.has(Groups::SAMPLE_MASK)
            && let Some(mask) = info.mask()
        {
            self.state.sample_mask = **mask;
        }
        if let Some(given) = info.next::<vk::PipelineSampleLocationsStateCreateInfoEXT>() {
            self.state.moves_samples = given.sample_locations_enable != 0;
            if self.has(Groups::SAMPLE_LOCATIONS) && self.may_move_samples() {
                self.state.set_sample_locations(given.grid().locations());
            }
        }
    }

    fn may_move_samples(&self) -> bool {
        self.state.moves_samples || !self.has(Groups::MOVES_SAMPLES)
    }

    fn read_blend(&mut self, blend: &Given<vk::PipelineColorBlendStateCreateInfo>) {
        let state = &mut self.state;
        state.blend_constants = blend.blend_constants;
        (state.logic_op_enable, state.logic_op) = (blend.logic_op_enable != 0, blend.logic_op);
        if state.set.contains(Groups::WRITE_DISABLES)
            && let Some(writes) = blend.next::<vk::PipelineColorWriteCreateInfoEXT>()
        {
            state
                .write_disables
                .iter_mut()
                .zip(writes.enables())
                .for_each(|(off, &on)| *off = on == 0);
        }
        if !state
            .set
            .intersects(Groups::BLEND_ENABLES | Groups::BLEND_EQUATIONS | Groups::WRITE_MASKS)
        {
            return;
        }
        for (slot, given) in blend.targets().iter().enumerate().take(state.write_masks.len()) {
            state.blend_enables[slot] = given.blend_enable != 0;
            state.blend_equations[slot] = BlendEquation {
                ops: [given.color_blend_op, given.alpha_blend_op],
                sources: [given.src_color_blend_factor, given.src_alpha_blend_factor],
                targets: [given.dst_color_blend_factor, given.dst_alpha_blend_factor],
            };
            state.write_masks[slot] = given.color_write_mask.as_raw() as u8;
        }
    }

    /// What shaders of these stages are compiled for. It has nothing that they do not depend on,
    /// so that a cache finds them again.
    pub fn for_compiler(&self, device: &Device, stages: vk::ShaderStageFlags) -> State {
        use vk::ShaderStageFlags as Stages;
        let (mut known, state) = (State::default(), &self.state);
        let is_remade = stages.intersects(Stages::GEOMETRY | Stages::TESSELLATION_EVALUATION);
        let has_topology =
            stages.contains(Stages::VERTEX) && self.parts.contains(Parts::VERTEX_INPUT_INTERFACE);
        known.multiview = self.targets.view_mask != 0;
        known.dynamic = Dynamic { primitive: !is_remade && !has_topology, ..Dynamic::default() };
        if has_topology && !is_remade {
            known.primitive = state.assembled();
        }
        if stages.intersects(Stages::ALL_GRAPHICS & !Stages::FRAGMENT) {
            self.tell_before_rasterizer(device, stages, &mut known);
        }
        if stages.contains(Stages::FRAGMENT) {
            self.tell_fragment(&mut known);
            let is_fine =
                self.has(Groups::SHADING_RATE) && state.shading_rate == ShadingRate::default();
            known.coarse_shading = device.has_shading_rates && !is_fine;
        }
        known
    }

    fn tell_before_rasterizer(
        &self,
        device: &Device,
        stages: vk::ShaderStageFlags,
        known: &mut State,
    ) {
        use vk::ShaderStageFlags as Stages;
        let (state, target, features) = (&self.state, device.target(), &device.features);
        known.dynamic.attributes = !self.has(Groups::VERTEX_LAYOUT);
        known.attributes =
            state.vertex_layout.as_ref().map_or(Vec::new(), |it| it.attributes.clone());
        known.dynamic.provoking_vertex = !self.has(Groups::PROVOKING_VERTEX);
        known.last_vertex_provokes =
            !known.dynamic.provoking_vertex && state.last_vertex_provokes();
        if stages.contains(Stages::TESSELLATION_CONTROL) {
            known.dynamic.patch_vertices = !self.has(Groups::PATCH_VERTICES);
            known.patch_vertices = (!known.dynamic.patch_vertices).then_some(state.patch_vertices);
        }
        known.points = known.dynamic.primitive
            || known.primitive == Primitive::Point
            || !self.has(Groups::POLYGON_MODE)
            || state.polygon_mode == vk::PolygonMode::POINT;
        let misses_statistic = features.pipeline_statistics_query != vk::FALSE
            && stages.contains(Stages::GEOMETRY)
            && !target.counts_emitted_ngg_primitives;
        known.counts_primitives = target.has_ngg && (device.counts_primitives || misses_statistic);
        // Only these features let a fragment shader read it.
        known.passes_primitive_id = !stages.contains(Stages::FRAGMENT)
            && features.geometry_shader | features.tessellation_shader != vk::FALSE;
    }

    fn tell_fragment(&self, known: &mut State) {
        let has_samples = self.has(Groups::SAMPLES);
        known.samples = if has_samples { self.state.sample_count() } else { MAX_SAMPLES as u32 };
        known.sample_shading = self.sample_shading * known.samples as f32 > 1.0;
        known.dynamic.sample_locations = !has_samples || self.may_move_samples();
        known.dynamic.color_targets = !self.has(Exports::GROUPS);
        if !known.dynamic.color_targets {
            Exports::new(&self.state, &self.targets).tell(known);
        }
    }
}
