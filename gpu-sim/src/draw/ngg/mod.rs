//! The primitive shader stage (NGG), in which a workgroup makes its own primitives.
//!
//! A workgroup is given a [`Subgroup`]: some vertices, and some primitives that name those by their
//! threads. It asks for room with `GS_ALLOC_REQ`, and its first threads then export that many
//! vertices and primitives, which need not be those that came in. [`outputs`] holds it to its
//! request. From gfx11, parameters go through memory ([`ring`]).

mod mesh;
mod outputs;
mod ring;

use amdgpu::registers::*;
pub(super) use mesh::MeshStage;
pub(crate) use mesh::launches_grid;
use outputs::Outputs;
use ring::AttributeRing;

use super::assembly::{Kind, Shape};
use super::feed::Feed;
use super::shaded::{Exports, Shaded};
use super::stages::Stages;
use super::subgroup::{self, Inputs, Limits, Subgroup};
use super::workgroup::{MAX_THREADS, Workgroups};
use crate::launch::HardwareStage;
use crate::queue::lock;
use crate::statistics::Counter;
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

/// The third SGPR.
mod group_info {
    use amdgpu::registers::Bits;
    pub const ORDERED_ID: Bits = Bits::new(0, 11);
    /// With a geometry shader, the most that it can emit.
    pub const VERTICES: Bits = Bits::new(12, 20);
    pub const PRIMITIVES: Bits = Bits::new(22, 30);
}

pub(super) struct PrimitiveStage {
    pub groups: Workgroups,
    /// What its primitives are, whatever the topology.
    pub kind: Kind,
    /// Its workgroups are numbered, and take turns by their numbers.
    pub is_ordered: bool,
    /// The most vertices that an invocation of the geometry shader emits, if there is one.
    emitted: Option<usize>,
    /// The threads that are launched for each of the subgroup's.
    amplification: usize,
    map: RegisterMap,
    limits: Limits,
    inputs: Inputs,
    outputs: Outputs,
    ring: Option<AttributeRing>,
}

impl PrimitiveStage {
    pub fn new(
        registers: &RegisterFile,
        machine: Machine,
        stages: Stages,
        fed: Shape,
        exports: &Exports,
    ) -> Result<Self> {
        modelled::require(registers, modelled::MERGED_GEOMETRY)?;
        modelled::require(registers, modelled::PRIMITIVE_STAGE)?;
        let limits = limits(registers, stages, fed)?;
        let emitted = (stages.has_geometry)
            .then(|| registers.field(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT) as usize);
        let factor = registers.field(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR) as usize;
        let amplification = if stages.has_geometry { factor.max(1) } else { 1 };
        let threads = limits.vertices.max(limits.max_threads() * amplification);
        let stage = HardwareStage::Primitive;
        let groups = Workgroups::new(registers, stage, machine.target(), threads)?;
        if machine.is_strict() && groups.launch.shader.wgp_mode {
            return Err(Fault::rule("ngg-wgp-mode", "a primitive shader can hang in WGP mode"));
        }
        let kind = Kind::of_output(registers)?;
        Ok(Self {
            groups,
            kind,
            is_ordered: registers.flag(VGT_SHADER_STAGES_EN::NGG_WAVE_ID_EN),
            emitted,
            amplification,
            map: registers.map(),
            limits,
            inputs: Inputs::new(registers, stages, fed.vertices())?,
            outputs: Outputs::new(registers, kind, machine.is_strict())?,
            ring: AttributeRing::new(registers, machine, threads, exports.parameters())?,
        })
    }

    /// How many workgroups can run at once, as scratch and the attribute ring allow.
    pub fn concurrent_groups(&self) -> Result<u32> {
        let in_ring = self.ring.as_ref().map_or(u32::MAX, |ring| ring.partition.threads);
        Ok(self.groups.concurrent()?.min(in_ring))
    }

    pub fn shade(
        &self,
        machine: Machine,
        worker: &mut Worker,
        feed: Feed,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let before = shaded.primitives.len();
        self.limits.divide(feed, |group| self.run(machine, worker, group, shaded))?;
        if self.emitted.is_some() {
            let invocations = feed.primitives.len() * self.limits.invocations as usize;
            worker.statistics.count(Counter::GeometryInvocations, invocations);
            // Gfx10 leaves these for the shader to count.
            if self.map >= RegisterMap::Gfx11 {
                let primitives = shaded.primitives.len() - before;
                worker.statistics.count(Counter::GeometryPrimitives, primitives);
            }
        }
        Ok(())
    }

    fn run(
        &self,
        machine: Machine,
        worker: &mut Worker,
        group: &Subgroup,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let Subgroup { vertices, threads, feed } = group;
        worker.statistics.count(feed.counter(), vertices.len());
        let slot = self.ring.as_ref().map(|ring| ring.claim(machine, worker.index)).transpose()?;
        let id = self.is_ordered.then(|| lock(machine.share).number_workgroup());
        let room = self.emitted.map_or(vertices.len(), |emitted| emitted * threads.len());
        let info = group_info::ORDERED_ID.of(id.unwrap_or(0))
            | group_info::VERTICES.of(room as u32)
            | group_info::PRIMITIVES.of(threads.len() as u32);
        let waves = self.groups.run(
            machine,
            worker,
            vertices.len().max(threads.len() * self.amplification),
            |share| {
                [
                    Some(info),
                    Some(share.lane_counts(vertices, threads) | share.place()),
                    self.inputs.off_chip_offset(group),
                    slot.as_ref().map(|slot| slot.offset),
                ]
            },
            |share, wave| self.inputs.load_vgprs(group, share, wave),
        )?;
        // Gfx12's turns are kept by the shaders, in memory.
        if self.is_ordered && self.map < RegisterMap::Gfx12 && !lock(machine.share).is_released() {
            return Err(Fault::hang("an ordered workgroup ends, and has not released its turn"));
        }

        let given = [vertices.len(), threads.len()];
        self.outputs.collect(given, waves, self.groups.launch.lanes(), slot.as_ref(), shaded)
    }
}

fn limits(registers: &RegisterFile, stages: Stages, fed: Shape) -> Result<Limits> {
    use moved::{PRIMS_PER_SUBGRP, VERTS_PER_SUBGRP};
    // Mesa gives these as the chips' limits.
    let fewest_vertices = if registers.map() == RegisterMap::Gfx10 { 29 } else { fed.vertices() };
    let limit = |field: MovingField, least: usize| match registers.field(field) as usize {
        count if (least..=MAX_THREADS).contains(&count) => Ok(count),
        count => Err(Fault::hang(format_args!(
            "{} = {count}, which is not from {least} to {MAX_THREADS}",
            field.name
        ))),
    };
    if !stages.has_geometry {
        modelled::require_off(registers, [VGT_GS_INSTANCE_CNT::ENABLE])?;
    }
    let splits_invocations = registers.flag(VGT_GS_INSTANCE_CNT::EN_MAX_VERT_OUT_PER_GS_INSTANCE);
    if splits_invocations {
        modelled::require(registers, &[(PRIMS_PER_SUBGRP, 1)])?;
    }
    let last_provokes = registers.flag(PA_SU_SC_MODE_CNTL::PROVOKING_VTX_LAST);
    Ok(Limits {
        corners: fed.vertices(),
        vertices: limit(VERTS_PER_SUBGRP, fewest_vertices)?,
        may_overshoot: false,
        primitives: limit(PRIMS_PER_SUBGRP, 1)?,
        invocations: subgroup::invocations(registers),
        splits_invocations,
        unshared: (registers.flag(VGT_PRIMITIVEID_EN::NGG_DISABLE_PROVOK_REUSE))
            .then(|| fed.kind.provoking_corner(last_provokes)),
    })
}
