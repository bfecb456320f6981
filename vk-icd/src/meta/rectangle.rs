//! Draws a rectangle: one triangle that covers the viewport, and an instance for each layer.

use std::ops::Range;

use ash::vk;
use rspirv::spirv::{BuiltIn, Capability, Op};
use spirv_compile::Stage;

use super::builder::{Builder, Scalar, UINT};
use super::{Internal, InternalShader, LAYOUT};
use crate::command::Recorder;
use crate::digest::digest;
use crate::physical::limits::MAX_PUSH_CONSTANT_BYTES;
use crate::pipeline::{GraphicsPipeline, StageCode, TargetFormats};
use crate::state::{Description, DrawState, Groups, Stencil};

/// The last push constant, which leaves the rest to the fragment shader.
const DEPTH_DWORD: u32 = MAX_PUSH_CONSTANT_BYTES as u32 / 4 - 1;

/// Where to draw in the current targets, and which of them to write.
#[derive(Clone, Default)]
pub struct Rectangle {
    pub area: vk::Rect2D,
    pub layers: Range<u32>,
    /// The slot of the colour target.
    pub color: Option<u32>,
    /// The values to write.
    pub depth: Option<f32>,
    pub stencil: Option<u32>,
    /// It obeys conditional rendering's predicate.
    pub is_conditional: bool,
}

impl Recorder {
    pub(super) fn draw_rectangle<S: InternalShader>(
        &mut self,
        rectangle: &Rectangle,
        fragment: Option<&Internal<S>>,
    ) {
        let targets = TargetFormats { view_mask: 0, outputs: [None; _], ..self.graphics.targets };
        let key = digest(&(targets, rectangle.color, fragment.map(|f| f.shader.key())));
        let pipeline = self.device.internal_pipeline(key, |compiler| {
            let (vertex, fragment) = (vertex_shader(), fragment.map(|f| f.shader.build()));
            let mut stages = vec![StageCode::internal(Stage::Vertex, &vertex)];
            stages.extend(fragment.as_ref().map(|it| StageCode::internal(Stage::Fragment, it)));
            let description = Description::internal(targets, rectangle.color);
            GraphicsPipeline::internal(compiler, &stages, &LAYOUT, description)
        });
        let (descriptors, push) = fragment.map(|f| (f.descriptors, f.push)).unwrap_or_default();
        self.with_pipeline(pipeline, descriptors, push, |recorder| {
            recorder.push_constants[DEPTH_DWORD as usize] =
                rectangle.depth.unwrap_or(0.0).to_bits();
            recorder.graphics.targets = targets;
            rectangle.set_state(recorder.graphics.change(Groups::all()));
            recorder.count_samples(false);
            recorder.stream.is_conditional = rectangle.is_conditional;
            recorder.draw(3, rectangle.layers.len() as u32, 0, rectangle.layers.start);
        });
    }
}

impl Rectangle {
    fn set_state(&self, state: &mut DrawState) {
        let vk::Rect2D { offset, extent } = self.area;
        state.viewport_count = 1;
        state.set_scissors(0, &[self.area]);
        let viewport = vk::Viewport {
            x: offset.x as f32,
            y: offset.y as f32,
            width: extent.width as f32,
            height: extent.height as f32,
            min_depth: 0.0,
            max_depth: 1.0,
        };
        state.set_viewports(0, &[viewport]);
        state.depth_test = self.depth.is_some();
        state.depth_write = self.depth.is_some();
        state.depth_compare = vk::CompareOp::ALWAYS;
        let (pass, compare) = (vk::StencilOp::REPLACE, vk::CompareOp::ALWAYS);
        state.stencil_test = self.stencil.is_some();
        state.stencil_ops = [Stencil { pass, compare, ..Stencil::default() }; 2];
        state.stencil_write_mask = [u32::MAX; 2];
        state.stencil_reference = [self.stencil.unwrap_or(0); 2];
    }
}

/// The corners are (-1, -1), (3, -1) and (-1, 3).
fn vertex_shader() -> Vec<u32> {
    let mut b = Builder::vertex();
    b.module.capability(Capability::ShaderLayer);
    let corner = b.input(BuiltIn::VertexIndex, UINT);
    let one = b.float(1.0);
    let [x, y] = [(1, 2), (2, 1)].map(|(bit, shift)| {
        let is_far = b.with_uint(Op::BitwiseAnd, corner, bit);
        let distance = b.with_uint(Op::ShiftLeftLogical, is_far, shift);
        let distance = b.convert(Op::ConvertUToF, Scalar::Float, distance);
        b.binary(Op::FSub, distance, one)
    });
    let depth = b.push_constant(DEPTH_DWORD, Scalar::Float);
    let position = b.vector(&[x, y, depth, one]);
    b.output(BuiltIn::Position, position);
    let layer = b.input(BuiltIn::InstanceIndex, UINT);
    b.output(BuiltIn::Layer, layer);
    b.finish()
}
