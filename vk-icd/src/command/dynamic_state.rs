//! The commands that set a group of the graphics state.

use std::sync::Arc;

use ash::vk::{self, StencilFaceFlags as Faces};

use super::Recorder;
use crate::ffi::Given;
use crate::state::{BlendEquation, DepthBias, Groups, ShadingRate, Stencil, VertexLayout};

fn set_faces<T: Copy>(pair: &mut [T; 2], faces: Faces, value: T) {
    for (place, face) in pair.iter_mut().zip([Faces::FRONT, Faces::BACK]) {
        if faces.contains(face) {
            *place = value;
        }
    }
}

/// Sets an array's elements from `first` on.
fn set_from<T, U>(array: &mut [T], first: u32, given: &[U], convert: impl Fn(&U) -> T) {
    array[first as usize..].iter_mut().zip(given).for_each(|(place, it)| *place = convert(it));
}

/// Layers set all their state before each draw, so a value that is already there dirties nothing.
macro_rules! setters {
    ($($setter:ident => $group:ident $field:ident: $type:ty,)*) => {$(
        pub fn $setter(&mut self, value: $type) {
            if self.graphics.state.$field != value {
                self.graphics.change(Groups::$group).$field = value;
            }
        }
    )*};
}

impl Recorder {
    setters! {
        set_topology => TOPOLOGY topology: vk::PrimitiveTopology,
        set_primitive_restart => PRIMITIVE_RESTART primitive_restart: bool,
        set_patch_vertices => PATCH_VERTICES patch_vertices: u32,
        set_domain_origin => DOMAIN_ORIGIN domain_origin: vk::TessellationDomainOrigin,
        set_depth_from_minus_one => DEPTH_FROM_MINUS_ONE depth_from_minus_one: bool,
        set_depth_clamp => DEPTH_CLAMP depth_clamp: bool,
        set_rasterizer_discard => RASTERIZER_DISCARD rasterizer_discard: bool,
        set_polygon_mode => POLYGON_MODE polygon_mode: vk::PolygonMode,
        set_cull_mode => CULL_MODE cull_mode: vk::CullModeFlags,
        set_front_face => FRONT_FACE front_face: vk::FrontFace,
        set_line_width => LINE_WIDTH line_width: f32,
        set_line_mode => LINE_MODE line_mode: vk::LineRasterizationModeKHR,
        set_provoking_vertex => PROVOKING_VERTEX provoking_vertex: vk::ProvokingVertexModeEXT,
        set_depth_bias_enable => DEPTH_BIAS_ENABLE depth_bias_enable: bool,
        set_depth_test => DEPTH_TEST depth_test: bool,
        set_depth_write => DEPTH_WRITE depth_write: bool,
        set_depth_compare => DEPTH_COMPARE depth_compare: vk::CompareOp,
        set_depth_bounds_test => DEPTH_BOUNDS_TEST depth_bounds_test: bool,
        set_stencil_test => STENCIL_TEST stencil_test: bool,
        set_samples => SAMPLES samples: vk::SampleCountFlags,
        set_moves_samples => MOVES_SAMPLES moves_samples: bool,
        set_alpha_to_coverage => ALPHA_TO_COVERAGE alpha_to_coverage: bool,
        set_alpha_to_one => ALPHA_TO_ONE alpha_to_one: bool,
        set_logic_op_enable => LOGIC_OP_ENABLE logic_op_enable: bool,
        set_logic_op => LOGIC_OP logic_op: vk::LogicOp,
        set_feedback_loops => FEEDBACK_LOOPS feedback_loops: vk::ImageAspectFlags,
    }

    pub fn set_vertex_input(
        &mut self,
        bindings: &[vk::VertexInputBindingDescription2EXT],
        attributes: &[vk::VertexInputAttributeDescription2EXT],
    ) {
        let layout = VertexLayout::of_command(&self.device, bindings, attributes);
        let Some(layout) = self.attempt(layout) else { return };
        let state = self.graphics.change(Groups::STRIDES);
        bindings.iter().for_each(|it| state.strides[it.binding as usize] = it.stride);
        if state.vertex_layout.as_deref() != Some(&layout) {
            self.graphics.change(Groups::VERTEX_LAYOUT).vertex_layout = Some(Arc::new(layout));
        }
    }

    pub fn set_viewports(&mut self, first: u32, viewports: &[vk::Viewport]) {
        self.graphics.change(Groups::VIEWPORTS).set_viewports(first, viewports);
    }

    pub fn set_all_viewports(&mut self, viewports: &[vk::Viewport]) {
        self.graphics.change(Groups::VIEWPORT_COUNT).viewport_count = viewports.len();
        self.set_viewports(0, viewports);
    }

    pub fn set_scissors(&mut self, first: u32, scissors: &[vk::Rect2D]) {
        self.graphics.change(Groups::SCISSORS).set_scissors(first, scissors);
    }

    pub fn set_all_scissors(&mut self, scissors: &[vk::Rect2D]) {
        self.set_scissors(0, scissors);
    }

    pub fn set_depth_clip(&mut self, clips: bool) {
        self.graphics.change(Groups::DEPTH_CLIP).depth_clip = Some(clips);
    }

    pub fn set_depth_bias(&mut self, constant: f32, clamp: f32, slope: f32) {
        self.graphics.change(Groups::DEPTH_BIAS).depth_bias =
            DepthBias { constant, clamp, slope, ..DepthBias::default() };
    }

    pub fn set_depth_bias2(&mut self, info: &Given<vk::DepthBiasInfoEXT>) {
        let (constant, slope) = (info.depth_bias_constant_factor, info.depth_bias_slope_factor);
        self.set_depth_bias(constant, info.depth_bias_clamp, slope);
        if let Some(given) = info.next::<vk::DepthBiasRepresentationInfoEXT>() {
            self.graphics.state.depth_bias.unit = given.depth_bias_representation;
        }
    }

    pub fn set_shading_rate(
        &mut self,
        size: &Given<vk::Extent2D>,
        ops: &Given<[vk::FragmentShadingRateCombinerOpKHR; 2]>,
    ) {
        self.graphics.change(Groups::SHADING_RATE).shading_rate = ShadingRate::new(**size, **ops);
    }

    pub fn set_depth_bounds(&mut self, min: f32, max: f32) {
        self.graphics.change(Groups::DEPTH_BOUNDS).depth_bounds = [min, max];
    }

    pub fn set_stencil_ops(
        &mut self,
        faces: Faces,
        fail: vk::StencilOp,
        pass: vk::StencilOp,
        depth_fail: vk::StencilOp,
        compare: vk::CompareOp,
    ) {
        let ops = Stencil { fail, pass, depth_fail, compare };
        set_faces(&mut self.graphics.change(Groups::STENCIL_OPS).stencil_ops, faces, ops);
    }

    pub fn set_stencil_compare_mask(&mut self, faces: Faces, mask: u32) {
        let state = self.graphics.change(Groups::STENCIL_COMPARE_MASK);
        set_faces(&mut state.stencil_compare_mask, faces, mask);
    }

    pub fn set_stencil_write_mask(&mut self, faces: Faces, mask: u32) {
        let state = self.graphics.change(Groups::STENCIL_WRITE_MASK);
        set_faces(&mut state.stencil_write_mask, faces, mask);
    }

    pub fn set_stencil_reference(&mut self, faces: Faces, reference: u32) {
        let state = self.graphics.change(Groups::STENCIL_REFERENCE);
        set_faces(&mut state.stencil_reference, faces, reference);
    }

    pub fn set_sample_mask(&mut self, mask: Option<&Given<u32>>) {
        self.graphics.change(Groups::SAMPLE_MASK).sample_mask = mask.map_or(u32::MAX, |it| **it);
    }

    pub fn set_sample_locations(&mut self, info: &Given<vk::SampleLocationsInfoEXT>) {
        self.graphics.change(Groups::SAMPLE_LOCATIONS).set_sample_locations(info.locations());
    }

    pub fn set_blend_enables(&mut self, first: u32, enables: &[vk::Bool32]) {
        let state = self.graphics.change(Groups::BLEND_ENABLES);
        set_from(&mut state.blend_enables, first, enables, |&it| it != vk::FALSE);
    }

    pub fn set_blend_equations(&mut self, first: u32, equations: &[vk::ColorBlendEquationEXT]) {
        let state = self.graphics.change(Groups::BLEND_EQUATIONS);
        set_from(&mut state.blend_equations, first, equations, |it| BlendEquation {
            ops: [it.color_blend_op, it.alpha_blend_op],
            sources: [it.src_color_blend_factor, it.src_alpha_blend_factor],
            targets: [it.dst_color_blend_factor, it.dst_alpha_blend_factor],
        });
    }

    pub fn set_write_masks(&mut self, first: u32, masks: &[vk::ColorComponentFlags]) {
        let state = self.graphics.change(Groups::WRITE_MASKS);
        set_from(&mut state.write_masks, first, masks, |it| it.as_raw() as u8);
    }

    pub fn set_write_enables(&mut self, enables: &[vk::Bool32]) {
        let state = self.graphics.change(Groups::WRITE_DISABLES);
        set_from(&mut state.write_disables, 0, enables, |&it| it == vk::FALSE);
    }

    pub fn set_blend_constants(&mut self, constants: &Given<[f32; 4]>) {
        self.graphics.change(Groups::BLEND_CONSTANTS).blend_constants = **constants;
    }
}
