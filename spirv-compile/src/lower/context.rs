//! All that decides how a hardware shader is lowered.

use std::ops::Range;

use spirv_front::{Feedback, Reflection};

use crate::link::Linkage;
use crate::plan::{Plan, Role};
use crate::{HardwareStage, Layout, Options, Primitive, Stage, State, VertexSource};

pub(crate) struct Context<'a> {
    pub options: &'a Options<'a>,
    pub layout: &'a Layout,
    pub state: &'a State,
    pub hardware_stage: HardwareStage,
    /// The API's stages in it.
    pub before: Option<Part<'a>>,
    pub last: Part<'a>,
    pub plan: &'a Plan,
    /// Across the rasteriser.
    pub linkage: &'a Linkage,
    /// For a prolog or an epilog.
    pub handover: Option<&'a super::Handover>,
}

pub(crate) struct Part<'a> {
    pub stage: Stage,
    pub reflection: &'a Reflection,
    /// Its positions in the shader's body.
    pub body: Range<usize>,
}

impl<'a> Context<'a> {
    pub(super) fn first(&self) -> &Part<'a> {
        self.before.as_ref().unwrap_or(&self.last)
    }

    pub(super) fn vertex_source(&self) -> VertexSource {
        match (self.first().stage, self.hardware_stage) {
            (Stage::TessEvaluation, _) => VertexSource::Tessellator,
            (Stage::Geometry, HardwareStage::Vertex) => VertexSource::GeometryRing,
            _ => VertexSource::Assembler,
        }
    }

    /// What is rasterised, unless only the draw knows.
    pub(super) fn known_primitive(&self) -> Option<Primitive> {
        let is_open = self.state.dynamic.primitive || self.plan.unlinked_tessellation.is_some();
        self.plan.primitive.or((!is_open).then_some(self.state.primitive))
    }

    /// The same, or else the one with the most corners.
    pub(super) fn primitive(&self) -> Primitive {
        self.known_primitive().unwrap_or(Primitive::Triangle)
    }

    pub(super) fn has_prolog(&self) -> bool {
        let is_first = self.first().stage == Stage::Vertex && self.plan.role != Role::Prolog;
        is_first && self.state.dynamic.attributes
    }

    pub(super) fn writes_memory(&self) -> bool {
        self.first().reflection.writes_memory || self.last.reflection.writes_memory
    }

    /// For the hardware shader that exports vertices.
    pub(super) fn feedback(&self) -> &'a Feedback {
        &self.last.reflection.feedback
    }

    pub(super) fn captures(&self) -> bool {
        matches!(self.hardware_stage, HardwareStage::Vertex | HardwareStage::Primitive)
            && self.plan.role != Role::First
            && !self.feedback().captures.is_empty()
    }

    /// The buffers that a stream is captured in, each with its stride.
    pub(super) fn buffers_of(&self, stream: u32) -> impl Iterator<Item = (usize, u32)> + use<'a> {
        let buffers = self.feedback().buffers.iter().enumerate();
        buffers
            .filter(move |(_, it)| it.stride != 0 && it.stream == stream)
            .map(|(index, it)| (index, it.stride))
    }
}
