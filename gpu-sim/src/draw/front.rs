//! The geometry front end: whichever stages turn a run of primitives into shaded ones.

use amdgpu::registers::*;

use super::assembly::{Kind, Shape};
use super::feed::Feed;
use super::geometry::GeometryStage;
use super::hull::HullStage;
use super::ngg::{MeshStage, PrimitiveStage};
use super::shaded::{Exports, Shaded};
use super::stages::Stages;
use super::subgroup;
use super::vertex::VertexStage;
use crate::Result;
use crate::launch::Launch;
use crate::workers::{Machine, Worker};

/// Primitives that share their vertices' waves, and are one job for a thread.
const RUN_PRIMITIVES: usize = 384;
const RUN_MESHES: usize = 16;
/// A guess at the primitives that a patch is divided into.
const PRIMITIVES_PER_PATCH: usize = 256;

/// What follows assembly, or tessellation.
#[allow(clippy::large_enum_variant, reason = "a draw has just one")]
enum Last {
    Vertex(VertexStage),
    Geometry(Box<GeometryStage>),
    Primitive(PrimitiveStage),
    Mesh(MeshStage),
}

pub(super) struct FrontEnd {
    hull: Option<Box<HullStage>>,
    last: Last,
    /// What comes out.
    pub kind: Kind,
    /// About how many come out for each primitive that goes in.
    pub amplification: usize,
}

impl FrontEnd {
    pub fn new(
        registers: &RegisterFile,
        machine: Machine,
        stages: Stages,
        assembled: Shape,
        exports: &Exports,
    ) -> Result<Self> {
        let (mut hull, mut fed, mut amplification) = (None, assembled, 1);
        if stages.tessellates {
            let stage = HullStage::new(registers, machine, assembled.vertices())?;
            (fed, amplification) = (Shape { kind: stage.kind(), width: 0 }, PRIMITIVES_PER_PATCH);
            hull = Some(Box::new(stage));
        }
        if stages.has_geometry {
            let emitted = registers.field(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT).max(1);
            amplification *= (emitted * subgroup::invocations(registers)) as usize;
        }
        let (kind, last) = if stages.is_mesh {
            let stage = MeshStage::new(registers, machine, exports)?;
            (stage.kind, Last::Mesh(stage))
        } else if stages.is_ngg {
            let stage = PrimitiveStage::new(registers, machine, stages, fed, exports)?;
            (stage.kind, Last::Primitive(stage))
        } else if stages.has_geometry {
            let stage = GeometryStage::new(registers, machine, stages, fed)?;
            (stage.kind, Last::Geometry(Box::new(stage)))
        } else {
            (
                fed.kind,
                Last::Vertex(VertexStage::new(registers, machine.target(), stages, fed.kind)?),
            )
        };
        Ok(Self { hull, last, kind, amplification })
    }

    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        let (first, copy) = match &self.last {
            Last::Vertex(stage) => (&stage.launch, None),
            Last::Geometry(stage) => (&stage.groups.launch, Some(&stage.copy.launch)),
            Last::Primitive(stage) => (&stage.groups.launch, None),
            Last::Mesh(stage) => (&stage.groups.launch, None),
        };
        self.hull.iter().map(|hull| &hull.groups.launch).chain([first]).chain(copy)
    }

    /// How many primitives make a run.
    pub fn run_length(&self) -> usize {
        let usual = if self.is_mesh() { RUN_MESHES } else { RUN_PRIMITIVES };
        self.hull.as_ref().map_or(usual, |hull| hull.patches)
    }

    /// Its points are workgroups, which the statistics of input do not count.
    pub fn is_mesh(&self) -> bool {
        matches!(self.last, Last::Mesh(_))
    }

    /// How many threads may shade at once. Stream output has its order from there being one.
    pub fn concurrent_runs(&self) -> Result<u32> {
        let (last, is_ordered) = match &self.last {
            Last::Vertex(stage) => (stage.concurrent_waves()?, stage.writes_streams()),
            Last::Geometry(stage) => (stage.concurrent_groups()?, stage.copy.writes_streams()),
            Last::Primitive(stage) => (stage.concurrent_groups()?, stage.is_ordered),
            Last::Mesh(stage) => (stage.concurrent_groups()?, false),
        };
        let hull = self.hull.as_ref().map_or(Ok(u32::MAX), |hull| hull.concurrent_groups())?;
        Ok(if is_ordered { 1 } else { last.min(hull) })
    }

    pub fn shade<'a>(
        &self,
        machine: Machine,
        worker: &mut Worker,
        exports: &'a Exports,
        feed: Feed,
    ) -> Result<Shaded<'a>> {
        let mut shaded = Shaded::new(exports);
        let mut finish = |worker: &mut Worker, feed: Feed| match &self.last {
            Last::Vertex(stage) => stage.shade(machine, worker, feed, 0, &mut shaded),
            Last::Geometry(stage) => stage.shade(machine, worker, feed, &mut shaded),
            Last::Primitive(stage) => stage.shade(machine, worker, feed, &mut shaded),
            Last::Mesh(stage) => stage.shade(machine, worker, feed, &mut shaded),
        };
        match &self.hull {
            Some(hull) => hull.shade(machine, worker, feed, finish)?,
            None => finish(worker, feed)?,
        }
        Ok(shaded)
    }
}
