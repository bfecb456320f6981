//! The state that either a pipeline or a command may set.

use ash::vk::{self, DynamicState as Dynamic, StencilFaceFlags as Faces};

use super::Recorder;
use crate::ffi::Given;
use crate::physical::limits::{MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};

/// What is in pairs is for front and then back faces.
#[derive(Clone, Default)]
pub struct DrawState {
    pub strides: [u32; MAX_VERTEX_BUFFERS],
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    /// Scissors are as many.
    pub viewport_count: usize,
    pub viewports: [vk::Viewport; MAX_VIEWPORTS],
    pub scissors: [vk::Rect2D; MAX_VIEWPORTS],
    pub rasterizer_discard: bool,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub line_width: f32,
    pub depth_bias_enable: bool,
    pub depth_bias: DepthBias,
    pub depth_test: bool,
    pub depth_write: bool,
    pub depth_compare: vk::CompareOp,
    pub depth_bounds_test: bool,
    /// The least and the greatest.
    pub depth_bounds: [f32; 2],
    pub stencil_test: bool,
    pub stencil_ops: [Stencil; 2],
    pub stencil_compare_mask: [u32; 2],
    pub stencil_write_mask: [u32; 2],
    pub stencil_reference: [u32; 2],
    pub blend_constants: [f32; 4],
}

#[derive(Clone, Copy, Default)]
pub struct DepthBias {
    pub constant: f32,
    pub clamp: f32,
    pub slope: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Stencil {
    pub fail: vk::StencilOp,
    pub pass: vk::StencilOp,
    pub depth_fail: vk::StencilOp,
    pub compare: vk::CompareOp,
}

impl DrawState {
    /// Takes a pipeline's values, except for those that it leaves to commands.
    pub(super) fn adopt(&mut self, fixed: &Self, dynamic: &[Dynamic]) {
        macro_rules! unless_dynamic {
            ($($field:ident: $($state:ident)|+,)*) => {$(
                if !dynamic.iter().any(|state| matches!(*state, $(Dynamic::$state)|+)) {
                    self.$field = fixed.$field;
                }
            )*};
        }
        unless_dynamic! {
            strides: VERTEX_INPUT_BINDING_STRIDE,
            topology: PRIMITIVE_TOPOLOGY,
            primitive_restart: PRIMITIVE_RESTART_ENABLE,
            viewport_count: VIEWPORT_WITH_COUNT,
            viewports: VIEWPORT | VIEWPORT_WITH_COUNT,
            scissors: SCISSOR | SCISSOR_WITH_COUNT,
            rasterizer_discard: RASTERIZER_DISCARD_ENABLE,
            cull_mode: CULL_MODE,
            front_face: FRONT_FACE,
            line_width: LINE_WIDTH,
            depth_bias_enable: DEPTH_BIAS_ENABLE,
            depth_bias: DEPTH_BIAS,
            depth_test: DEPTH_TEST_ENABLE,
            depth_write: DEPTH_WRITE_ENABLE,
            depth_compare: DEPTH_COMPARE_OP,
            depth_bounds_test: DEPTH_BOUNDS_TEST_ENABLE,
            depth_bounds: DEPTH_BOUNDS,
            stencil_test: STENCIL_TEST_ENABLE,
            stencil_ops: STENCIL_OP,
            stencil_compare_mask: STENCIL_COMPARE_MASK,
            stencil_write_mask: STENCIL_WRITE_MASK,
            stencil_reference: STENCIL_REFERENCE,
            blend_constants: BLEND_CONSTANTS,
        }
    }
}

fn set_faces<T: Copy>(pair: &mut [T; 2], faces: Faces, value: T) {
    for (place, face) in pair.iter_mut().zip([Faces::FRONT, Faces::BACK]) {
        if faces.contains(face) {
            *place = value;
        }
    }
}

macro_rules! setters {
    ($($setter:ident => $field:ident: $type:ty,)*) => {$(
        pub fn $setter(&mut self, value: $type) {
            self.graphics.change().$field = value;
        }
    )*};
}

impl Recorder {
    setters! {
        set_topology => topology: vk::PrimitiveTopology,
        set_primitive_restart => primitive_restart: bool,
        set_rasterizer_discard => rasterizer_discard: bool,
        set_cull_mode => cull_mode: vk::CullModeFlags,
        set_front_face => front_face: vk::FrontFace,
        set_line_width => line_width: f32,
        set_depth_bias_enable => depth_bias_enable: bool,
        set_depth_test => depth_test: bool,
        set_depth_write => depth_write: bool,
        set_depth_compare => depth_compare: vk::CompareOp,
        set_depth_bounds_test => depth_bounds_test: bool,
        set_stencil_test => stencil_test: bool,
    }

    pub fn set_viewports(&mut self, first: u32, viewports: &[vk::Viewport]) {
        self.graphics.change().viewports[first as usize..][..viewports.len()]
            .copy_from_slice(viewports);
    }

    pub fn set_all_viewports(&mut self, viewports: &[vk::Viewport]) {
        self.graphics.change().viewport_count = viewports.len();
        self.set_viewports(0, viewports);
    }

    pub fn set_scissors(&mut self, first: u32, scissors: &[vk::Rect2D]) {
        self.graphics.change().scissors[first as usize..][..scissors.len()]
            .copy_from_slice(scissors);
    }

    pub fn set_all_scissors(&mut self, scissors: &[vk::Rect2D]) {
        self.set_scissors(0, scissors);
    }

    pub fn set_depth_bias(&mut self, constant: f32, clamp: f32, slope: f32) {
        self.graphics.change().depth_bias = DepthBias { constant, clamp, slope };
    }

    pub fn set_depth_bounds(&mut self, min: f32, max: f32) {
        self.graphics.change().depth_bounds = [min, max];
    }

    pub fn set_blend_constants(&mut self, constants: &Given<[f32; 4]>) {
        self.graphics.change().blend_constants = **constants;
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
        set_faces(&mut self.graphics.change().stencil_ops, faces, ops);
    }

    pub fn set_stencil_compare_mask(&mut self, faces: Faces, mask: u32) {
        set_faces(&mut self.graphics.change().stencil_compare_mask, faces, mask);
    }

    pub fn set_stencil_write_mask(&mut self, faces: Faces, mask: u32) {
        set_faces(&mut self.graphics.change().stencil_write_mask, faces, mask);
    }

    pub fn set_stencil_reference(&mut self, faces: Faces, reference: u32) {
        set_faces(&mut self.graphics.change().stencil_reference, faces, reference);
    }
}
