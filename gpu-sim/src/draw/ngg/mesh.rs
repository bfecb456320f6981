//! Fast launch: a primitive shader whose workgroups are given nothing but their ids.
//!
//! Each point of a draw is a workgroup. Gfx10.3 gives its first thread the point's index. Later chips
//! can place it in a grid, and give each thread a local id.

use amdgpu::mesh::{LDS_BYTES, ORDERED_IDS};
use amdgpu::registers::*;

use super::group_info;
use super::outputs::Outputs;
use super::ring::AttributeRing;
use crate::draw::assembly::{Kind, Primitive};
use crate::draw::feed::Feed;
use crate::draw::shaded::{Exports, Shaded};
use crate::draw::workgroup::{Share, Workgroups};
use crate::launch::HardwareStage;

use crate::shader::Wave;
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

/// For each axis, where they share v0.
const LOCAL_ID_BITS: u32 = 10;
const INDEX_VGPR: usize = 0;

#[derive(Clone, Copy)]
struct Grid {
    groups: [u32; 2],
    threads: [u32; 2],
}

pub(in crate::draw) struct MeshStage {
    pub groups: Workgroups,
    pub kind: Kind,
    is_numbered: bool,
    threads: usize,
    grid: Option<Grid>,
    outputs: Outputs,
    ring: Option<AttributeRing>,
}

/// Whether a mesh shader's workgroups form a grid.
pub(crate) fn launches_grid(registers: &RegisterFile) -> Result<bool> {
    let field = VGT_SHADER_STAGES_EN::GS_FAST_LAUNCH;
    match (registers.map(), registers.field(field)) {
        (RegisterMap::Gfx10 | RegisterMap::Gfx11, 1) => Ok(false),
        (RegisterMap::Gfx11, 2) | (RegisterMap::Gfx12, 1) => Ok(true),
        (_, mode) => Err(Fault::invalid(format_args!("a mesh draw with {field} = {mode}"))),
    }
}

impl MeshStage {
    pub fn new(registers: &RegisterFile, machine: Machine, exports: &Exports) -> Result<Self> {
        use {GE_GS_FAST_LAUNCH_WG_DIM::*, SPI_SHADER_GS_MESHLET_DIM::*};
        modelled::require(registers, modelled::MERGED_GEOMETRY)?;
        modelled::require(registers, modelled::PRIMITIVE_STAGE)?;
        modelled::require(registers, modelled::MESH_STAGE)?;
        let vertices = registers.field(GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP);
        let primitives = registers.field(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR);
        let grid = launches_grid(registers)?.then(|| Grid {
            groups: [GS_FL_DIM_X, GS_FL_DIM_Y].map(|it| registers.field(it).max(1)),
            threads: [MESHLET_NUM_THREAD_X, MESHLET_NUM_THREAD_Y].map(|it| registers.field(it) + 1),
        });
        let threads = match grid {
            Some(_) => registers.field(MESHLET_THREADGROUP_SIZE) + 1,
            None => registers.field(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT).max(primitives).max(1),
        } as usize;
        let groups =
            Workgroups::new(registers, HardwareStage::Primitive, machine.target(), threads)?;
        if machine.is_strict() {
            check(registers, &groups, grid.map(|_| [vertices, primitives]))?;
        }
        let (kind, room) =
            (Kind::of_output(registers)?, threads.max(vertices.max(primitives) as usize));
        Ok(Self {
            groups,
            kind,
            is_numbered: registers.flag(VGT_SHADER_STAGES_EN::NGG_WAVE_ID_EN),
            threads,
            grid,
            outputs: Outputs::new(registers, kind, machine.is_strict())?,
            ring: AttributeRing::new(registers, machine, room, exports.parameters())?,
        })
    }

    /// Numbered workgroups run one at a time, so that no two have one id.
    pub fn concurrent_groups(&self) -> Result<u32> {
        let in_ring = self.ring.as_ref().map_or(u32::MAX, |ring| ring.partition.threads);
        Ok(self.groups.concurrent()?.min(if self.is_numbered { 1 } else { in_ring }))
    }

    pub fn shade(
        &self,
        machine: Machine,
        worker: &mut Worker,
        feed: Feed,
        shaded: &mut Shaded,
    ) -> Result<()> {
        feed.primitives.iter().try_for_each(|&Primitive { indices: [index, ..], .. }| {
            self.run(machine, worker, index, shaded)
                .map_err(|fault| fault.at(format_args!("mesh workgroup {index}")))
        })
    }

    fn run(
        &self,
        machine: Machine,
        worker: &mut Worker,
        index: u32,
        shaded: &mut Shaded,
    ) -> Result<()> {
        worker.take_next_unit();
        let slot = self.ring.as_ref().map(|ring| ring.claim(machine, worker.index)).transpose()?;
        let id = if self.is_numbered { index % ORDERED_IDS } else { 0 };
        let place = self.grid.map(|grid| coordinates(index, grid.groups));
        let sgprs = |share: Share| {
            let of_z = place.map_or(0, |[.., z]| z << u16::BITS);
            [
                Some(group_info::ORDERED_ID.of(id)),
                Some(share.place()),
                place.map(|[x, y, _]| x | y << u16::BITS),
                slot.as_ref().map(|slot| slot.offset | of_z),
            ]
        };
        let load_vgprs = |share: Share, wave: &mut Wave| match self.grid {
            Some(grid) => {
                let threads = (share.wave * share.lanes..).take(share.lanes);
                let ids = threads.map(|thread| coordinates(thread as u32, grid.threads));
                wave.load_vgpr(
                    0,
                    ids.map(|id| id.iter().rfold(0, |all, it| all << LOCAL_ID_BITS | it)),
                );
            }
            None if share.wave == 0 => wave.load_vgpr(INDEX_VGPR, [index].into_iter()),
            None => {}
        };
        let waves = self.groups.run(machine, worker, self.threads, sgprs, load_vgprs)?;
        self.outputs.collect([1, 1], waves, self.groups.launch.lanes(), slot.as_ref(), shaded)
    }
}

fn coordinates(index: u32, [width, height]: [u32; 2]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

/// `room` is the most vertices and primitives of a workgroup in a grid.
fn check(registers: &RegisterFile, groups: &Workgroups, room: Option<[u32; 2]>) -> Result<()> {
    use SPI_SHADER_GS_MESHLET_EXP_ALLOC::*;
    let is_short = |room: [u32; 2]| {
        registers.field(MAX_EXP_VERTS) < room[0] || registers.field(MAX_EXP_PRIMS) < room[1]
    };
    if groups.launch.shader.wgp_mode {
        Err(Fault::rule("ngg-wgp-mode", "a primitive shader can hang in WGP mode"))
    } else if groups.lds_dwords > LDS_BYTES as usize / 4 {
        Err(Fault::rule("mesh-lds", format_args!("a mesh workgroup has over {LDS_BYTES} bytes")))
    } else if room.is_some_and(is_short) {
        let detail = format_args!("{SPI_SHADER_GS_MESHLET_EXP_ALLOC} has too little");
        Err(Fault::rule("export-room", detail))
    } else {
        Ok(())
    }
}
