//! What a pipeline's shaders make of the stages before the rasteriser.

use spirv_compile::{FeedbackBuffer, Primitive, Tessellation};

use super::Program;
use crate::physical::limits::MAX_FEEDBACK_BUFFERS;

/// AMD's advice, where no workgroup decides.
const PRIMITIVES_IN_GROUP: u32 = 128;

#[derive(Clone, Default, PartialEq)]
pub struct FrontEnd {
    pub tessellation: Option<Tessellation>,
    pub has_geometry_ring: bool,
    pub uses_ngg: bool,
    pub exports_rates: bool,
    /// Without NGG: those that go to one shader engine before the next has its turn.
    pub primitives_in_group: u32,
    /// What is rasterised, if a shader decides that.
    pub primitive: Option<Primitive>,
    pub feedback: [FeedbackBuffer; MAX_FEEDBACK_BUFFERS],
}

impl FrontEnd {
    pub fn of(programs: &[Program]) -> Self {
        let interfaces = || programs.iter().map(|program| &program.shader.interface.stage);
        let (hull, geometry) =
            (interfaces().find_map(|it| it.hull()), interfaces().find_map(|it| it.geometry()));
        let vertex = interfaces().find_map(|it| it.vertex());
        let group = hull.map(|it| it.patches).or(geometry.map(|it| it.group.primitives));
        Self {
            tessellation: hull.map(|it| it.tessellation),
            has_geometry_ring: geometry.is_some(),
            uses_ngg: vertex.is_some_and(|it| it.is_primitive_shader),
            exports_rates: vertex.is_some_and(|it| it.shading_rate),
            primitives_in_group: group.unwrap_or(PRIMITIVES_IN_GROUP),
            primitive: vertex.and_then(|it| it.primitive),
            feedback: vertex.map(|it| it.feedback).unwrap_or_default(),
        }
    }
}
