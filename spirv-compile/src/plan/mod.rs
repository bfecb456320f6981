//! What the stages before the rasteriser must agree on: their primitives, their workgroups, and
//! where each finds what the one before has written.

mod geometry;
mod hull;

use amdgpu::Generation::*;
use spirv_front::{TessellationModes, limits};

pub(crate) use self::geometry::{GeometryPlan, StreamPlan};
pub(crate) use self::hull::{HullPlan, reads_own_vertex};
use crate::error::Result;
use crate::stages::Chain;
use crate::{Domain, Error, ErrorKind, Primitive, Spacing, Stage, Target, Tessellation};

/// LDS is read and written in up to this many bytes at once.
const LDS_ACCESS_BYTES: u32 = 16;

/// Workgroups are cut to about this much LDS, which leaves room for other stages' waves.
const PREFERRED_LDS_BYTES: u32 = 16 << 10;

/// How much of a pipeline is compiled at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    /// All on one side of the rasteriser.
    Side,
    /// One stage, to be looked at.
    Alone,
    /// One stage, to run with any others. It is merged with the `next`.
    Unlinked {
        next: Option<Stage>,
    },
}

impl Extent {
    pub fn has_all_before_rasterizer(self) -> bool {
        matches!(self, Self::Whole | Self::Side)
    }
}

/// Which of a hardware shader's [parts](crate::parts) is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// All of the API's code.
    Main,
    /// These two are merged stages.
    First,
    Second,
    Prolog,
    Epilog,
    /// What starts the waves of a ray tracing pipeline, and any shader that they jump to.
    Launch,
    Called,
}

pub(crate) struct Plan {
    pub role: Role,
    /// The stage that a [`Role::First`] jumps to.
    pub merged_into: Option<Stage>,
    /// What the one tessellation stage declares, if it is unlinked.
    pub unlinked_tessellation: Option<TessellationModes>,
    tessellation: Option<Tessellation>,
    /// What is rasterised, if a shader decides that.
    pub primitive: Option<Primitive>,
    /// The last stage before the rasteriser is in a primitive shader.
    pub uses_ngg: bool,
    pub hull: Option<Box<HullPlan>>,
    pub geometry: Option<Box<GeometryPlan>>,
}

impl Plan {
    pub fn of_glue(role: Role) -> Self {
        Self {
            role,
            merged_into: None,
            unlinked_tessellation: None,
            tessellation: None,
            primitive: None,
            uses_ngg: false,
            hull: None,
            geometry: None,
        }
    }

    /// What follows from the stages' declarations. Those of a chain that is not whole have defaults.
    pub fn declared(chain: &Chain, target: &Target, extent: Extent) -> Result<Self> {
        let (role, merged_into) = match (extent, chain[0].0.stage) {
            (Extent::Unlinked { next: next @ Some(_) }, _) => (Role::First, next),
            (Extent::Unlinked { .. }, Stage::TessControl | Stage::Geometry) => (Role::Second, None),
            (_, stage) if stage.traces_rays() => (Role::Called, None),
            _ => (Role::Main, None),
        };
        let declared = |stage| find(chain, stage).map(|(unit, _)| &unit.reflection);
        let last = chain.iter().rfind(|(unit, _)| unit.stage.feeds_rasterizer());
        let captures = role != Role::First
            && last.is_some_and(|(unit, _)| !unit.reflection.feedback.captures.is_empty());
        let modes =
            [Stage::TessControl, Stage::TessEvaluation].map(|it| Some(declared(it)?.tessellation));
        let is_whole = extent.has_all_before_rasterizer();
        let tessellation = match modes {
            [None, None] => None,
            both => Some(tessellation(both, chain[0].0.state.patch_vertices, is_whole)?),
        };
        let is_unlinked = matches!(extent, Extent::Unlinked { .. });
        let emitted =
            declared(Stage::Geometry).map(|it| Primitive::with_corners(it.geometry.output_corners));
        let meshed = declared(Stage::Mesh).map(|it| Primitive::with_corners(it.mesh.corners));
        let features = [
            (tessellation.is_some(), "tessellation shaders"),
            (emitted.is_some(), "geometry shaders"),
            (captures, "transform feedback"),
        ];
        if let Some((_, name)) =
            features.into_iter().find(|it| it.0 && !has_geometry_stages(target))
        {
            return Err(Error::unsupported(format_args!("{name} on {}", target.name)));
        }
        Ok(Self {
            role,
            merged_into,
            unlinked_tessellation: modes[0].or(modes[1]).filter(|_| is_unlinked),
            tessellation,
            primitive: emitted
                .or(meshed)
                .or(tessellation.filter(|_| !is_unlinked).map(|it| it.primitive)),
            uses_ngg: target.has_ngg && (target.has_ngg_feedback || !captures || meshed.is_some()),
            hull: None,
            geometry: None,
        })
    }

    /// Adds what follows from their optimised code.
    pub fn lay_out(&mut self, chain: &Chain, target: &Target) -> Result<()> {
        if let Some(tessellation) = self.tessellation {
            let plan = HullPlan::new(tessellation, self.unlinked_tessellation, chain, target)?;
            self.hull = Some(Box::new(plan));
        }
        if let Some((unit, shader)) = find(chain, Stage::Geometry) {
            let is_unlinked = self.role == Role::Second;
            let mut plan = GeometryPlan::new(unit, shader, self.uses_ngg, is_unlinked)?;
            if plan.amplification.splits_invocations
                && (self.hull.is_some() || is_unlinked)
                && !target.splits_tessellated_invocations
            {
                self.uses_ngg = false;
                plan = GeometryPlan::new(unit, shader, false, is_unlinked)?;
            }
            self.geometry = Some(Box::new(plan));
        }
        Ok(())
    }
}

/// Gfx8 runs them unmerged, and gfx10.1 has hangs of its own. Neither draws on the simulator.
fn has_geometry_stages(target: &Target) -> bool {
    match target.generation {
        Gfx8 | Gfx10_1 => false,
        Gfx9 | Gfx10_3 | Gfx11 | Gfx11_5 | Gfx12 => true,
    }
}

fn find<'c, 'a>(
    chain: &'c Chain<'a>,
    stage: Stage,
) -> Option<&'c (crate::pipeline::Unit<'a>, nir::Shader)> {
    chain.iter().find(|(unit, _)| unit.stage == stage)
}

pub(crate) fn tessellation(
    stages: [Option<TessellationModes>; 2],
    patch_vertices: Option<u32>,
    is_whole: bool,
) -> Result<Tessellation> {
    let [control, evaluation] = stages.map(Option::unwrap_or_default);
    let invalid = |message: &str| Err(Error::new(ErrorKind::Invalid, message));
    let (domain, output_vertices) = (
        evaluation.domain.or(control.domain),
        control.output_vertices.or(evaluation.output_vertices),
    );
    if is_whole && (domain.is_none() || output_vertices.is_none()) {
        return invalid(
            "the tessellation shaders must name their domain and the vertices of a patch",
        );
    }
    // Quads have the most levels, so that a control shader alone loses none.
    let domain = domain.unwrap_or(Domain::Quads);
    // An evaluation shader alone may read as many vertices as any patch has.
    let output_vertices = output_vertices.unwrap_or(limits::PATCH_VERTICES);
    let input_vertices = patch_vertices.unwrap_or(output_vertices);
    if !(1..=limits::PATCH_VERTICES).contains(&input_vertices) {
        return invalid("a patch has from 1 to 32 vertices");
    }
    Ok(Tessellation {
        input_vertices,
        output_vertices,
        domain,
        spacing: evaluation.spacing.or(control.spacing).unwrap_or(Spacing::Equal),
        clockwise: evaluation.clockwise.or(control.clockwise).unwrap_or(true),
        primitive: match domain {
            _ if control.points || evaluation.points => Primitive::Point,
            Domain::Isolines => Primitive::Line,
            Domain::Triangles | Domain::Quads => Primitive::Triangle,
        },
    })
}

/// The distance between records of this size in LDS. An odd number of whole accesses keeps them
/// aligned, and puts neighbouring lanes in different banks.
pub(crate) fn lds_stride(bytes: u32) -> u32 {
    if bytes == 0 { 0 } else { (bytes.div_ceil(LDS_ACCESS_BYTES) | 1) * LDS_ACCESS_BYTES }
}

fn check_lds(bytes: u32) -> Result<()> {
    match bytes {
        ..=limits::SHARED_BYTES => Ok(()),
        _ => Err(Error::too_large(format_args!(
            "{bytes} bytes of inputs and outputs for one primitive, where the chip has {}",
            limits::SHARED_BYTES
        ))),
    }
}
