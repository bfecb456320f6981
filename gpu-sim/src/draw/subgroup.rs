//! Subgroups: the vertices and primitives that one workgroup of ES and GS is given, with or without
//! NGG, and the VGPRs that say so.

use std::ops::Range;

use amdgpu::registers::*;

use super::feed::{Feed, VertexInputs};
use super::reuse::{Vertex, Vertices};
use super::stages::Stages;
use super::workgroup::Share;
use crate::shader::Wave;
use crate::{Fault, Result, modelled};

const MAX_CORNERS: usize = 6;
/// In gfx12's first VGPR, above the corners.
const INVOCATION: Bits = Bits::new(27, 31);

/// One invocation for one primitive.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    /// The threads that have its vertices.
    corners: [u16; MAX_CORNERS],
    id: u32,
    invocation: u32,
}

pub(super) struct Subgroup<'a> {
    pub vertices: &'a [Vertex],
    pub threads: &'a [Thread],
    pub feed: Feed<'a>,
}

/// When a subgroup is full.
pub(super) struct Limits {
    pub vertices: usize,
    /// Without NGG, the vertices are compared with their limit only after a whole primitive.
    pub may_overshoot: bool,
    pub primitives: usize,
    pub invocations: u32,
    /// Each invocation has a subgroup to itself.
    pub splits_invocations: bool,
    /// The provoking corner, if that must have a vertex to itself.
    pub unshared: Option<usize>,
}

/// How often the geometry shader runs for each primitive.
pub(super) fn invocations(registers: &RegisterFile) -> u32 {
    use VGT_GS_INSTANCE_CNT::*;
    if registers.flag(ENABLE) { registers.field(CNT).max(1) } else { 1 }
}

impl Limits {
    pub fn max_threads(&self) -> usize {
        self.primitives * if self.splits_invocations { 1 } else { self.invocations as usize }
    }

    pub fn max_vertices(&self, corners: usize) -> usize {
        let most = self.vertices + if self.may_overshoot { corners - 1 } else { 0 };
        most.min(self.primitives * corners)
    }

    /// Divides the primitives into subgroups.
    pub fn divide(&self, feed: Feed, mut run: impl FnMut(&Subgroup) -> Result<()>) -> Result<()> {
        let mut vertices = Vertices::for_primitives(self.primitives);
        let (mut taken, mut threads, mut start) = (Vec::new(), Vec::new(), 0);
        while start < feed.primitives.len() {
            let end = feed.primitives.len().min(start + self.primitives);
            self.fill(feed.slice(start..end), &mut vertices, &mut taken)?;
            start += taken.len();

            let mut run_with = |threads: &[Thread]| {
                let first = vertices.list[0].index;
                run(&Subgroup { vertices: &vertices.list, threads, feed })
                    .map_err(|fault| fault.at(format_args!("the workgroup of vertex {first}")))
            };
            if self.invocations == 1 {
                run_with(&taken)?;
                continue;
            }
            let mut run_invocations = |range: Range<u32>| {
                threads.clear();
                for &thread in &taken {
                    for invocation in range.clone() {
                        threads.push(Thread { invocation, ..thread });
                    }
                }
                run_with(&threads)
            };
            match self.splits_invocations {
                true => (0..self.invocations).try_for_each(|it| run_invocations(it..it + 1))?,
                false => run_invocations(0..self.invocations)?,
            }
        }
        Ok(())
    }

    /// Takes primitives for as long as there is room for their vertices.
    fn fill(&self, feed: Feed, vertices: &mut Vertices, taken: &mut Vec<Thread>) -> Result<()> {
        vertices.list.clear();
        taken.clear();
        let width = feed.width();
        for (place, primitive) in feed.primitives.iter().enumerate() {
            let (before, mut corners) = (vertices.list.len(), [0; MAX_CORNERS]);
            if width == 0 {
                corners[..3].copy_from_slice(&vertices.add(primitive, self.unshared));
            }
            for (corner, &index) in corners.iter_mut().zip(&feed.wide[place * width..][..width]) {
                *corner = vertices.number(Vertex { index, instance: primitive.instance }, false);
            }
            if vertices.list.len() > self.vertices && !self.may_overshoot {
                vertices.list.truncate(before);
                break;
            }
            taken.push(Thread { corners, id: primitive.id, invocation: 0 });
            if vertices.list.len() >= self.vertices && self.may_overshoot {
                break;
            }
        }
        match taken.is_empty() {
            true => Err(Fault::hang("a subgroup has no room for the vertices of one primitive")),
            false => Ok(()),
        }
    }
}

/// The bits of a vertex's thread in a primitive's word, and how far apart the three are.
pub(super) fn corner_bits(map: RegisterMap) -> (u32, u32) {
    match map {
        RegisterMap::Gfx9 | RegisterMap::Gfx10 | RegisterMap::Gfx11 => (9, 10),
        RegisterMap::Gfx12 => (8, 9),
    }
}

/// What one of a thread's VGPRs holds.
#[derive(Clone, Copy)]
enum Input {
    /// Three corners from this one on, as they are exported.
    Packed(usize),
    /// Two from this one on, of sixteen bits each, as offsets into the ES ring.
    Offsets(usize),
    PrimitiveId,
    Invocation,
}

pub(super) struct Inputs {
    /// Those that are loaded, from v0 on.
    of_thread: &'static [Input],
    of_vertex: VertexInputs,
    corner_step: u32,
    /// Dwords for each vertex in the ES ring.
    scale: u32,
    has_off_chip_offset: bool,
}

impl Inputs {
    /// A primitive has `corners` vertices.
    pub fn new(registers: &RegisterFile, stages: Stages, corners: usize) -> Result<Self> {
        use Input::*;
        let map = registers.map();
        let mut last = registers.field(SPI_SHADER_PGM_RSRC1_GS::GS_VGPR_COMP_CNT) as usize;
        let all: &[_] = if map == RegisterMap::Gfx12 {
            &[Packed(0), PrimitiveId, Packed(3)]
        } else if registers.flag(VGT_SHADER_STAGES_EN::PRIMGEN_PASSTHRU_EN) {
            &[Packed(0), Offsets(2), PrimitiveId]
        } else {
            // The field cannot ask for the fifth. With six corners all are loaded.
            last = if corners == MAX_CORNERS { 4 } else { last };
            &[Offsets(0), Offsets(2), PrimitiveId, Invocation, Offsets(4)]
        };
        let (first, instance): (_, &[_]) = match map {
            RegisterMap::Gfx9 => (5, &[1, 3]),
            RegisterMap::Gfx10 | RegisterMap::Gfx11 => (5, &[3]),
            RegisterMap::Gfx12 => (3, &[1]),
        };
        let more = registers.field(SPI_SHADER_PGM_RSRC2_GS::ES_VGPR_COMP_CNT) as usize;
        let of_vertex = VertexInputs { first, more, instance };
        if !stages.tessellates {
            modelled::require_off(registers, [SPI_SHADER_PGM_RSRC2_GS::OC_LDS_EN])?;
            modelled::require_plain_instances(registers, of_vertex.instance_vgprs().count())?;
        }
        Ok(Self {
            of_thread: &all[..all.len().min(last + 1)],
            of_vertex,
            corner_step: corner_bits(map).1,
            scale: registers.field(VGT_ESGS_RING_ITEMSIZE::ITEMSIZE),
            has_off_chip_offset: registers.flag(SPI_SHADER_PGM_RSRC2_GS::OC_LDS_EN),
        })
    }

    /// The fifth SGPR.
    pub fn off_chip_offset(&self, group: &Subgroup) -> Option<u32> {
        self.has_off_chip_offset.then(|| group.feed.off_chip_offset())
    }

    pub fn load_vgprs(&self, group: &Subgroup, share: Share, wave: &mut Wave) {
        let (threads, step) = (share.of(group.threads).iter(), self.corner_step);
        for (vgpr, &input) in self.of_thread.iter().enumerate() {
            let threads = threads.clone();
            match input {
                Input::Packed(first) => {
                    let packed = threads.map(|thread| {
                        let [a, b, c] = [0, 1, 2].map(|at| u32::from(thread.corners[first + at]));
                        let invocation = if first == 0 { thread.invocation } else { 0 };
                        a | b << step | c << (2 * step) | INVOCATION.of(invocation)
                    });
                    wave.load_vgpr(vgpr, packed);
                }
                Input::Offsets(first) => {
                    let offsets = threads.map(|thread| {
                        let [a, b] = [0, 1].map(|at| u32::from(thread.corners[first + at]));
                        (a * self.scale) & 0xffff | (b * self.scale) << 16
                    });
                    wave.load_vgpr(vgpr, offsets);
                }
                Input::PrimitiveId => wave.load_vgpr(vgpr, threads.map(|thread| thread.id)),
                Input::Invocation => wave.load_vgpr(vgpr, threads.map(|thread| thread.invocation)),
            }
        }
        self.of_vertex.load(wave, share.of(group.vertices), group.feed.domain);
    }
}
