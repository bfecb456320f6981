//! The hardware vertex stage: single waves, whose vertices fixed function makes into primitives. It
//! runs a vertex shader, an evaluation shader, or the copy shader of a geometry shader.

use amdgpu::Target;
use amdgpu::registers::*;

use super::assembly::Kind;
use super::feed::{Feed, VertexInputs};
use super::reuse::{Vertex, Vertices};
use super::shaded::Shaded;
use super::stages::Stages;
use super::streamout::{BUFFERS, Room, Streamout};
use super::workgroup::SCRATCH_SLOTS;
use crate::lanes::first_lanes;
use crate::launch::{HardwareStage, Launch};
use crate::workers::{Machine, Worker};
use crate::{Fault, Result, modelled};

/// So many primitives share their vertices, whose numbers have sixteen bits.
const SHARING_PRIMITIVES: usize = 1 << 12;
const PRIMITIVE_ID_VGPR: usize = 2;

/// The first SGPR after the user data.
mod stream_config {
    use amdgpu::registers::Bits;
    /// The first lanes, which are to store.
    pub const VERTICES: Bits = Bits::new(16, 22);
    pub const STREAM: Bits = Bits::new(24, 25);
}

pub(super) struct VertexStage {
    pub launch: Launch,
    /// `SPI_SHADER_PGM_RSRC2_VS`, which says what SGPRs are loaded.
    resources: u32,
    inputs: VertexInputs,
    kind: Kind,
    /// The provoking corner, if its vertex is given the primitive's id.
    identified: Option<usize>,
    is_copy: bool,
    streamout: Option<Streamout>,
}

/// What the waves of some primitives share.
struct Work<'a> {
    feed: Feed<'a>,
    stream: usize,
    room: Room,
    vertices: &'a [Vertex],
    /// For each vertex, if they are loaded.
    ids: &'a [u32],
}

impl VertexStage {
    pub fn new(
        registers: &RegisterFile,
        chip: &Target,
        stages: Stages,
        kind: Kind,
    ) -> Result<Self> {
        use VGT_GS_MODE_TYPE::{GS_OFF, GS_SCENARIO_A};
        modelled::require(registers, modelled::VERTEX_STAGE)?;
        let more = registers.field(SPI_SHADER_PGM_RSRC1_VS::VGPR_COMP_CNT) as usize;
        let instance: &[_] = match registers.map() == RegisterMap::Gfx9 {
            _ if stages.has_geometry || stages.tessellates => &[],
            // Gfx9 has the instance in v1 too, over a step rate.
            true => &[1, 3],
            false => &[3],
        };
        let inputs = VertexInputs { first: 0, more, instance };
        modelled::require_plain_instances(registers, inputs.instance_vgprs().count())?;
        if stages.has_geometry || !stages.tessellates {
            modelled::require_off(registers, [SPI_SHADER_PGM_RSRC2_VS::OC_LDS_EN])?;
        }
        let has_ids = !stages.has_geometry && registers.flag(VGT_PRIMITIVEID_EN::PRIMITIVEID_EN);
        if !stages.has_geometry {
            let mode = if has_ids { GS_SCENARIO_A } else { GS_OFF };
            modelled::require(registers, &[(VGT_GS_MODE::MODE, mode)])?;
        }
        let last_provokes = registers.flag(PA_SU_SC_MODE_CNTL::PROVOKING_VTX_LAST);
        Ok(Self {
            launch: Launch::new(registers, HardwareStage::Vertex, chip)?,
            resources: registers.get(SPI_SHADER_PGM_RSRC2_VS),
            inputs,
            kind,
            identified: (has_ids && !stages.tessellates && more >= PRIMITIVE_ID_VGPR)
                .then(|| kind.provoking_corner(last_provokes)),
            is_copy: stages.has_geometry,
            streamout: Streamout::new(registers),
        })
    }

    pub fn concurrent_waves(&self) -> Result<u32> {
        self.launch.concurrent_strided(1, SCRATCH_SLOTS)
    }

    /// Whether its primitives must come in order.
    pub fn writes_streams(&self) -> bool {
        self.streamout.as_ref().is_some_and(Streamout::writes_any)
    }

    /// Only the primitives of stream 0 are added to `shaded`.
    pub fn shade(
        &self,
        machine: Machine,
        worker: &mut Worker,
        feed: Feed,
        stream: usize,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let is_written = self.streamout.as_ref().is_some_and(|it| it.writes(stream));
        for feed in feed.chunks(SHARING_PRIMITIVES) {
            let (count, corners) = (feed.primitives.len(), self.kind.corners());
            let room = self.streamout.as_ref().map_or_else(Room::default, |streamout| {
                streamout.reserve(machine, &mut worker.statistics, stream, count, corners)
            });
            if stream != 0 && !is_written {
                continue;
            }
            let (mut vertices, mut ids) = (Vertices::for_primitives(count), Vec::new());
            let first = shaded.vertex_count as u32;
            shaded.primitives.reserve(count);
            for primitive in feed.primitives {
                let numbers = match is_written {
                    true => vertices.add_unshared(primitive, corners),
                    false => vertices.add(primitive, corners, self.identified),
                };
                if self.identified.is_some() {
                    ids.resize(vertices.list.len(), primitive.id);
                }
                if stream == 0 {
                    shaded.primitives.push(numbers.map(|number| first + u32::from(number)));
                }
            }
            if !self.is_copy {
                worker.statistics.count(feed.counter(), vertices.list.len());
            }
            let work = Work { feed, stream, room, vertices: &vertices.list, ids: &ids };
            self.run_waves(machine, worker, &work, shaded)?;
        }
        Ok(())
    }

    fn run_waves(
        &self,
        machine: Machine,
        worker: &mut Worker,
        work: &Work,
        shaded: &mut Shaded,
    ) -> Result<()> {
        let (unit, wave) = (&mut worker.units[0], &mut worker.waves[0]);
        let (size, is_drawn) = (self.launch.lanes(), work.stream == 0);
        if is_drawn {
            shaded.reserve(work.vertices.len());
        }
        for (first, lanes) in (0..).step_by(size).zip(work.vertices.chunks(size)) {
            let (sgprs, used) = self.sgprs(work, first, lanes.len());
            let slot = worker.index * SCRATCH_SLOTS;
            self.launch.start(unit, wave, &sgprs[..used], slot, first_lanes(lanes.len()));
            self.inputs.load(wave, lanes, work.feed.domain);
            if let Some(ids) = work.ids.get(first..first + lanes.len()) {
                wave.load_vgpr(PRIMITIVE_ID_VGPR, ids.iter().copied());
            }
            if !is_drawn {
                wave.excuse_from_exports();
            }
            unit.run_group(std::slice::from_mut(wave), machine.memory, machine.programs, &mut [])
                .and_then(|()| match is_drawn {
                    true => shaded.append(wave.exports(), lanes.len()),
                    false if wave.has_exported() => {
                        Err(Fault::hang("a wave exports for a stream that is not rasterised"))
                    }
                    false => Ok(()),
                })
                .map_err(|fault| fault.at(format_args!("the wave of vertex {}", lanes[0].index)))?;
        }
        Ok(())
    }

    /// The SGPRs of the wave whose vertices start at `first`, and how many of them are loaded.
    fn sgprs(&self, work: &Work, first: usize, lanes: usize) -> ([u32; BUFFERS + 3], usize) {
        use SPI_SHADER_PGM_RSRC2_VS::*;
        let storing = work.room.vertices.saturating_sub(first).min(lanes);
        let config = stream_config::VERTICES.of(storing as u32)
            | stream_config::STREAM.of(work.stream as u32);
        let [a, b, c, d] = work.room.offsets;
        let (mut sgprs, mut used) = ([0; _], 0);
        for (enable, value) in [
            (SO_EN.mask() | OC_LDS_EN.mask(), config),
            (SO_EN.mask(), first as u32),
            (SO_BASE0_EN.mask(), a),
            (SO_BASE1_EN.mask(), b),
            (SO_BASE2_EN.mask(), c),
            (SO_BASE3_EN.mask(), d),
            (OC_LDS_EN.mask(), work.feed.off_chip_offset()),
        ] {
            sgprs[used] = value;
            used += usize::from(self.resources & enable != 0);
        }
        (sgprs, used)
    }
}
