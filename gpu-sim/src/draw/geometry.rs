//! The geometry stage before NGG: workgroups of ES and GS, which write vertices to the GSVS ring.
//!
//! A wave says by messages which lanes have emitted a vertex or ended a strip. From those the chip
//! makes primitives, whose indices are places in the ring, and feeds them to the copy shader.

use amdgpu::registers::*;

use super::assembly::{Kind, Primitive, Shape, strip_triangle};
use super::feed::Feed;
use super::partition::Partition;
use super::shaded::Shaded;
use super::stages::Stages;
use super::subgroup::{self, Inputs, Limits, Subgroup};
use super::vertex::VertexStage;
use super::workgroup::{Share, Workgroups, wave_info};
use crate::lanes::{LANES, has_lane};
use crate::launch::HardwareStage;
use crate::shader::Messages;
use crate::statistics::{Counter, STREAMS};
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

/// What `VGT_GSVS_RING_SIZE` counts.
const RING_UNIT: u64 = 256;
/// In the ring, this many lanes have each dword side by side.
const SWIZZLED_LANES: u32 = 16;
/// The most vertices that `CUT_MODE` 0 has room for. Each further mode halves it.
const MAX_VERTICES: u32 = 1024;

/// Where a stream's vertices are in a wave's part of the ring, in dwords for each lane.
#[derive(Clone, Copy)]
struct Stream {
    offset: u32,
    vertex_size: u32,
}

pub(super) struct GeometryStage {
    pub groups: Workgroups,
    pub copy: VertexStage,
    pub kind: Kind,
    limits: Limits,
    inputs: Inputs,
    max_vertices: u32,
    streams: [Stream; STREAMS],
    wave_bytes: u32,
    ring: Partition,
    last_provokes: bool,
}

impl GeometryStage {
    pub fn new(
        registers: &RegisterFile,
        machine: Machine,
        stages: Stages,
        fed: Shape,
    ) -> Result<Self> {
        modelled::require(registers, modelled::MERGED_GEOMETRY)?;
        modelled::require(registers, modelled::GEOMETRY_STAGE)?;
        if registers.flag(VGT_SHADER_STAGES_EN::GS_W32_EN) {
            return Err(Fault::invalid("a geometry shader in wave32, without NGG"));
        }
        let limits = limits(registers)?;
        let max_vertices = registers.field(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT);
        if max_vertices > MAX_VERTICES >> registers.field(VGT_GS_MODE::CUT_MODE) {
            let field = VGT_GS_MODE::CUT_MODE;
            return Err(Fault::invalid(format_args!(
                "{field} has no room for {max_vertices} vertices"
            )));
        }
        let threads = limits.max_vertices(fed.vertices()).max(limits.max_threads());
        let wave_bytes = registers.field(VGT_GSVS_RING_ITEMSIZE::ITEMSIZE) * 4 * LANES as u32;
        let needed = u64::from(wave_bytes) * limits.max_threads().div_ceil(LANES) as u64;
        let ring_bytes = u64::from(registers.get(VGT_GSVS_RING_SIZE)) * RING_UNIT;
        let kind = Kind::of_output(registers)?;
        Ok(Self {
            groups: Workgroups::new(registers, HardwareStage::Geometry, machine.target(), threads)?,
            copy: VertexStage::new(registers, machine.target(), stages, kind)?,
            kind,
            limits,
            inputs: Inputs::new(registers, stages, fed.vertices())?,
            max_vertices,
            streams: streams(registers, max_vertices)?,
            wave_bytes,
            ring: Partition::new(machine, "GSVS", ring_bytes.min(1 << 32), needed, RING_UNIT)?,
            last_provokes: registers.flag(PA_SU_SC_MODE_CNTL::PROVOKING_VTX_LAST),
        })
    }

    pub fn concurrent_groups(&self) -> Result<u32> {
        Ok(self.groups.concurrent()?.min(self.copy.concurrent_waves()?).min(self.ring.threads))
    }

    pub fn shade(
        &self,
        machine: Machine,
        worker: &mut Worker,
        feed: Feed,
        shaded: &mut Shaded,
    ) -> Result<()> {
        self.limits.divide(feed, |group| {
            let streams = self.run(machine, worker, group)?;
            worker.statistics.count(feed.counter(), group.vertices.len());
            worker.statistics.count(Counter::GeometryInvocations, group.threads.len());
            worker.take_next_unit();
            for (stream, primitives) in streams.iter().enumerate() {
                worker.statistics.count(Counter::GeometryPrimitives, primitives.len());
                self.copy.shade(machine, worker, Feed::of(primitives), stream, shaded)?;
            }
            Ok(())
        })
    }

    /// Gives each stream's primitives.
    fn run(
        &self,
        machine: Machine,
        worker: &mut Worker,
        group: &Subgroup,
    ) -> Result<[Vec<Primitive>; STREAMS]> {
        let Subgroup { vertices, threads, .. } = group;
        let first_offset = self.ring.offset(worker.index) as u32;
        let offset = |wave: usize| first_offset.wrapping_add(wave as u32 * self.wave_bytes);
        // Not zero, which a wave might send by chance.
        let id = |wave: usize| wave as u32 + 1;
        let waves = self.groups.run(
            machine,
            worker,
            vertices.len().max(threads.len()),
            |share: Share| {
                let info = share.lane_counts(vertices, threads)
                    | wave_info::ID.of(id(share.wave))
                    | share.place();
                [Some(offset(share.wave)), Some(info), self.inputs.off_chip_offset(group), None]
            },
            |share, wave| self.inputs.load_vgprs(group, share, wave),
        )?;

        let mut streams: [Vec<Primitive>; STREAMS] = Default::default();
        for (index, (wave, lanes)) in waves.iter().zip(threads.chunks(LANES)).enumerate() {
            let messages = wave.messages();
            messages.check_geometry_wave(id(index))?;
            for (stream, primitives) in streams.iter_mut().enumerate() {
                for lane in 0..lanes.len() {
                    let first = self.first_vertex(offset(index), stream, lane as u32);
                    self.follow_lane(machine, messages, (stream, lane), first, primitives)?;
                }
            }
        }
        Ok(streams)
    }

    /// The dword of the ring at which a lane's first vertex starts.
    fn first_vertex(&self, wave_offset: u32, stream: usize, lane: u32) -> u32 {
        let Stream { offset, vertex_size } = self.streams[stream];
        let earlier_lanes = lane - lane % SWIZZLED_LANES;
        wave_offset / 4
            + offset * LANES as u32
            + earlier_lanes * vertex_size * self.max_vertices
            + lane % SWIZZLED_LANES
    }

    /// Makes primitives of the strips that one lane has emitted to one stream.
    fn follow_lane(
        &self,
        machine: Machine,
        messages: &Messages,
        (stream, lane): (usize, usize),
        first: u32,
        primitives: &mut Vec<Primitive>,
    ) -> Result<()> {
        let (mut emitted, mut in_strip) = (0, 0_usize);
        for message in messages.emits[stream].iter().filter(|it| has_lane(it.lanes, lane)) {
            if message.emits && emitted == self.max_vertices && machine.is_strict() {
                let detail = format_args!("lane {lane} emits more than {emitted} vertices");
                return Err(Fault::rule("emit-count", detail));
            }
            if message.emits && emitted < self.max_vertices {
                let [old, middle, new] =
                    [2, 1, 0].map(|back| first + emitted.saturating_sub(back) * SWIZZLED_LANES);
                (emitted, in_strip) = (emitted + 1, in_strip + 1);
                let indices = match self.kind {
                    Kind::Point => [new; 3],
                    Kind::Line => [middle, new, middle],
                    Kind::Triangle | Kind::Rectangle => {
                        strip_triangle([old, middle, new], in_strip % 2 == 0, self.last_provokes)
                    }
                };
                if in_strip >= self.kind.corners() {
                    primitives.push(Primitive { indices, instance: 0, id: 0 });
                }
            }
            in_strip = if message.cuts { 0 } else { in_strip };
        }
        Ok(())
    }
}

fn limits(registers: &RegisterFile) -> Result<Limits> {
    use VGT_GS_ONCHIP_CNTL::*;
    let limits = Limits {
        vertices: registers.field(ES_VERTS_PER_SUBGRP) as usize,
        may_overshoot: true,
        primitives: registers.field(GS_PRIMS_PER_SUBGRP) as usize,
        invocations: subgroup::invocations(registers),
        splits_invocations: false,
        unshared: None,
    };
    if limits.vertices == 0 || limits.primitives == 0 {
        return Err(Fault::hang(format_args!("{VGT_GS_ONCHIP_CNTL} leaves a subgroup no room")));
    }
    if (registers.field(GS_INST_PRIMS_IN_SUBGRP) as usize) < limits.max_threads() {
        let what = "is below a subgroup's primitives times their invocations";
        return Err(Fault::hang(format_args!("{GS_INST_PRIMS_IN_SUBGRP} {what}")));
    }
    Ok(limits)
}

/// The streams follow each other, and each must have room for its vertices.
fn streams(registers: &RegisterFile, max_vertices: u32) -> Result<[Stream; STREAMS]> {
    let ends = [
        VGT_GSVS_RING_OFFSET_1::OFFSET,
        VGT_GSVS_RING_OFFSET_2::OFFSET,
        VGT_GSVS_RING_OFFSET_3::OFFSET,
        VGT_GSVS_RING_ITEMSIZE::ITEMSIZE,
    ];
    let (mut streams, mut offset) = ([Stream { offset: 0, vertex_size: 0 }; STREAMS], 0);
    for ((index, stream), end) in (0..).zip(&mut streams).zip(ends) {
        let vertex_size = registers.field(VGT_GS_VERT_ITEMSIZE::ITEMSIZE.nth(index));
        if registers.field(end) < offset + vertex_size * max_vertices {
            return Err(Fault::invalid(format_args!(
                "{end} leaves stream {index} too little room"
            )));
        }
        *stream = Stream { offset, vertex_size };
        offset = registers.field(end);
    }
    Ok(streams)
}
