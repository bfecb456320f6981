//! The hull stage: workgroups of LS and HS, and the tessellation of their patches.
//!
//! A workgroup writes its levels to the factor ring, which the chip reads, and all else to a block of
//! the off-chip ring, of which the chip knows only offsets.

use amdgpu::product::Product;
use amdgpu::registers::*;

use super::assembly::{Kind, Primitive};
use super::feed::{Domain, DomainPoint, Feed, VertexInputs};
use super::partition::Partition;
use super::reuse::Vertex;
use super::shaded::GARBAGE;
use super::tessellator::{self, Levels, Mesh, Output, Spacing, Tessellator};
use super::workgroup::{Share, Workgroups};
use crate::launch::HardwareStage;
use crate::memory::Span;
use crate::shader::Wave;
use crate::statistics::Counter;
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

const MAX_CONTROL_POINTS: u32 = 32;
/// Of the off-chip ring, with granularity 0. Each further one halves it.
const LARGEST_BLOCK_BYTES: u64 = 32 << 10;
/// The vertex shader's VGPRs follow the control shader's two.
const FIRST_VERTEX_VGPR: usize = 2;

/// The control shader's second VGPR.
mod relative_ids {
    use amdgpu::registers::Bits;
    pub const PATCH: Bits = Bits::new(0, 7);
    pub const CONTROL_POINT: Bits = Bits::new(8, 12);
}

pub(super) struct HullStage {
    pub groups: Workgroups,
    /// The most in a workgroup.
    pub patches: usize,
    output_points: u32,
    inputs: VertexInputs,
    map: RegisterMap,
    tessellator: Tessellator,
    factor_address: u64,
    factor_ring: Partition,
    off_chip_ring: Partition,
}

impl HullStage {
    /// A patch comes with `input_points` vertices.
    pub fn new(registers: &RegisterFile, machine: Machine, input_points: usize) -> Result<Self> {
        modelled::require(registers, modelled::HULL_STAGE)?;
        modelled::require_word(
            registers,
            VGT_HOS_MAX_TESS_LEVEL,
            tessellator::MAX_LEVEL.to_bits(),
        )?;
        modelled::require_word(registers, VGT_HOS_MIN_TESS_LEVEL, 0)?;
        let (map, chip) = (registers.map(), machine.target());
        let patches = registers.field(VGT_LS_HS_CONFIG::NUM_PATCHES) as usize;
        let output_points = registers.field(VGT_LS_HS_CONFIG::HS_NUM_OUTPUT_CP);
        if patches == 0 || !(1..=MAX_CONTROL_POINTS).contains(&output_points) {
            let word = registers.get(VGT_LS_HS_CONFIG);
            return Err(Fault::invalid(format_args!("{VGT_LS_HS_CONFIG} = {word:#x}")));
        }
        let inputs = VertexInputs {
            first: FIRST_VERTEX_VGPR,
            more: registers.field(SPI_SHADER_PGM_RSRC1_HS::LS_VGPR_COMP_CNT) as usize,
            instance: match map {
                RegisterMap::Gfx9 => &[2, 3],
                RegisterMap::Gfx10 | RegisterMap::Gfx11 => &[3],
                RegisterMap::Gfx12 => &[1],
            },
        };
        modelled::require_plain_instances(registers, inputs.instance_vgprs().count())?;
        let tessellator = tessellator(registers)?;

        // From gfx11 the registers count what each shader engine has of a ring.
        let engines = if map >= RegisterMap::Gfx11 { Product::of(chip).shader_engines } else { 1 };
        let factor_bytes = u64::from(registers.field(VGT_TF_RING_SIZE::SIZE) * 4 * engines);
        let factors = (patches * tessellator.domain.levels() * 4) as u64;
        let blocks = (registers.field(VGT_HS_OFFCHIP_PARAM::OFFCHIP_BUFFERING) + 1) * engines;
        let block =
            LARGEST_BLOCK_BYTES >> registers.field(VGT_HS_OFFCHIP_PARAM::OFFCHIP_GRANULARITY);
        let off_chip_bytes = u64::from(blocks) * block;
        let threads = patches * input_points.max(output_points as usize);
        Ok(Self {
            groups: Workgroups::new(registers, HardwareStage::Hull, chip, threads)?,
            patches,
            output_points,
            inputs,
            map,
            tessellator,
            factor_address: registers.address(VGT_TF_MEMORY_BASE, VGT_TF_MEMORY_BASE_HI),
            factor_ring: Partition::new(machine, "factor", factor_bytes, factors, 16)?,
            off_chip_ring: Partition::new(machine, "off-chip", off_chip_bytes, block, block)?,
        })
    }

    /// What its patches are divided into.
    pub fn kind(&self) -> Kind {
        match self.tessellator.output {
            Output::Points => Kind::Point,
            Output::Lines => Kind::Line,
            Output::Triangles { .. } => Kind::Triangle,
        }
    }

    pub fn concurrent_groups(&self) -> Result<u32> {
        Ok(self.groups.concurrent()?.min(self.factor_ring.threads).min(self.off_chip_ring.threads))
    }

    /// Hands `evaluate` the primitives of each workgroup's patches.
    pub fn shade(
        &self,
        machine: Machine,
        worker: &mut Worker,
        feed: Feed,
        mut evaluate: impl FnMut(&mut Worker, Feed) -> Result<()>,
    ) -> Result<()> {
        for patches in feed.chunks(self.patches) {
            let first = patches.primitives[0].id;
            let levels = (self.run(machine, worker, patches))
                .map_err(|fault| fault.at(format_args!("the hull workgroup of patch {first}")))?;
            let (primitives, points) = self.tessellate(patches.primitives, &levels);
            let domain = Domain { points, offset: self.off_chip_ring.offset(worker.index) as u32 };
            worker.take_next_unit();
            evaluate(worker, Feed { domain: Some(&domain), ..Feed::of(&primitives) })?;
        }
        Ok(())
    }

    /// Gives each patch's levels.
    fn run(&self, machine: Machine, worker: &mut Worker, feed: Feed) -> Result<Vec<Levels>> {
        let patches = feed.primitives;
        let vertices =
            patches.iter().zip(feed.wide.chunks(feed.width())).flat_map(|(patch, all)| {
                all.iter().map(|&index| Vertex { index, instance: patch.instance })
            });
        let vertices = Vec::from_iter(vertices);
        let points = (0..).zip(patches).flat_map(|(place, patch): (u32, _)| {
            let ids =
                move |point| relative_ids::PATCH.of(place) | relative_ids::CONTROL_POINT.of(point);
            (0..self.output_points).map(move |point| [patch.id, ids(point)])
        });
        let points = Vec::from_iter(points);
        worker.statistics.count(Counter::VertexInvocations, vertices.len());
        worker.statistics.count(Counter::HullPatches, patches.len());

        let factor_offset = self.factor_ring.offset(worker.index);
        let words = patches.len() * self.tessellator.domain.levels();
        let factors = (machine.memory.span(self.factor_address + factor_offset, 4 * words as u64))
            .map_err(|fault| fault.at(VGT_TF_MEMORY_BASE))?;
        if machine.is_strict() {
            factors.write(0, bytemuck::cast_slice(&vec![GARBAGE; words]))?;
        }
        let off_chip_offset = self.off_chip_ring.offset(worker.index);
        let waves = self.groups.run(
            machine,
            worker,
            vertices.len().max(points.len()),
            |share| {
                [
                    Some(off_chip_offset as u32),
                    Some(share.lane_counts(&vertices, &points)),
                    Some(factor_offset as u32),
                    (self.map >= RegisterMap::Gfx11).then_some(share.wave as u32),
                ]
            },
            |share, wave| self.load_vgprs(machine, share, &vertices, &points, wave),
        )?;
        match uniform_level(waves)? {
            Some(level) => Ok(vec![Levels { outer: [level; 4], inner: [level; 2] }; patches.len()]),
            None => (0..patches.len()).map(|patch| self.read_levels(factors, patch)).collect(),
        }
    }

    fn load_vgprs(
        &self,
        machine: Machine,
        share: Share,
        vertices: &[Vertex],
        points: &[[u32; 2]],
        wave: &mut Wave,
    ) {
        let (vertices, points) = (share.of(vertices), share.of(points));
        for vgpr in 0..FIRST_VERTEX_VGPR {
            wave.load_vgpr(vgpr, points.iter().map(|ids| ids[vgpr]));
        }
        let is_misplaced = points.is_empty() && machine.target().misplaces_hull_vertex_ids;
        let first = if is_misplaced { 0 } else { self.inputs.first };
        VertexInputs { first, ..self.inputs }.load(wave, vertices, None);
        // Before gfx11 a vertex is told its thread.
        if self.map < RegisterMap::Gfx11 && self.inputs.more >= 1 {
            let threads = (share.wave * share.lanes) as u32..;
            wave.load_vgpr(first + 1, threads.take(vertices.len()));
        }
    }

    fn read_levels(&self, factors: Span, patch: usize) -> Result<Levels> {
        let (count, mut words) = (self.tessellator.domain.levels(), [0.0_f32; 6]);
        factors.read((4 * count * patch) as u64, bytemuck::cast_slice_mut(&mut words[..count]))?;
        let [a, b, c, d, e, f] = words;
        Ok(match self.tessellator.domain {
            tessellator::Domain::Isolines => Levels { outer: [b, a, 0.0, 0.0], inner: [0.0; 2] },
            tessellator::Domain::Triangle => Levels { outer: [a, b, c, 0.0], inner: [d, 0.0] },
            tessellator::Domain::Quad => Levels { outer: [a, b, c, d], inner: [e, f] },
        })
    }

    fn tessellate(
        &self,
        patches: &[Primitive],
        levels: &[Levels],
    ) -> (Vec<Primitive>, Vec<DomainPoint>) {
        let (mut primitives, mut points, mut mesh) = (Vec::new(), Vec::new(), Mesh::default());
        for (place, patch) in patches.iter().enumerate() {
            if place == 0 || levels[place] != levels[place - 1] {
                mesh = self.tessellator.tessellate(&levels[place]);
            }
            let first = points.len() as u32;
            points.extend(mesh.points.iter().map(|point| DomainPoint {
                coordinates: point.map(|fixed| fixed as f32 / tessellator::ONE as f32),
                patch: place as u32,
                patch_id: patch.id,
            }));
            primitives.extend(mesh.primitives.iter().map(|corners| Primitive {
                indices: corners.map(|corner| first + corner),
                ..*patch
            }));
        }
        (primitives, points)
    }
}

/// The level that a message has given every patch, in place of the ring.
fn uniform_level(waves: &[Wave]) -> Result<Option<f32>> {
    let mut sent = waves.iter().flat_map(|wave| &wave.messages().uniform_levels);
    match (sent.next(), sent.next()) {
        (_, Some(_)) => Err(Fault::hang("a hull workgroup sends HS_TESSFACTOR twice")),
        (m0, None) => Ok(m0.map(|m0| (m0 & 1) as f32)),
    }
}

fn tessellator(registers: &RegisterFile) -> Result<Tessellator> {
    use {VGT_TESS_PARTITION::*, VGT_TESS_TOPOLOGY::*, VGT_TESS_TYPE::*};
    let domain = modelled::decode(registers, VGT_TF_PARAM::TYPE, |domain| match domain {
        TESS_ISOLINE => Some(tessellator::Domain::Isolines),
        TESS_TRIANGLE => Some(tessellator::Domain::Triangle),
        TESS_QUAD => Some(tessellator::Domain::Quad),
        _ => None,
    })?;
    let spacing = modelled::decode(registers, VGT_TF_PARAM::PARTITIONING, |it| match it {
        PART_INTEGER => Some(Spacing::Equal),
        PART_FRAC_ODD => Some(Spacing::FractionalOdd),
        PART_FRAC_EVEN => Some(Spacing::FractionalEven),
        _ => None,
    })?;
    let has_area = domain != tessellator::Domain::Isolines;
    let output = modelled::decode(registers, VGT_TF_PARAM::TOPOLOGY, |it| match it {
        OUTPUT_POINT => Some(Output::Points),
        OUTPUT_LINE if !has_area => Some(Output::Lines),
        OUTPUT_TRIANGLE_CW if has_area => Some(Output::Triangles { clockwise: true }),
        OUTPUT_TRIANGLE_CCW if has_area => Some(Output::Triangles { clockwise: false }),
        _ => None,
    })?;
    Ok(Tessellator { domain, spacing, output })
}
