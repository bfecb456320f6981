//! Starts a compiled shader's waves on one strict compute unit, as its interface asks.

use std::sync::Arc;

use amdgpu::Target;
use amdgpu::descriptor::BufferDescriptor;
use amdgpu::isa::Export;
use amdgpu::registers::SPI_PS_INPUT_ENA::*;
use gpu_sim::memory::{Block, Memory, PAGE_SIZE};
use gpu_sim::shader::{self, ComputeUnit, Programs, Stage, Stop, Wave};
use gpu_sim::{Fault, Result};
use nir::interpret::{Invocation, coordinates};
use nir::{Location, SystemValue};
use spirv_compile::{
    ComputeInterface, ExportFormat, FragmentInterface, Shader, StageInterface, UserData, Varying,
};

use super::fragments::{Fragments, LAYER};
use super::memory::{Page, TABLES};

use super::work::{VERTEX_STRIDE, Work};
use super::world::{PUSH_CONSTANTS, VERTICES, set_address};

const CODE: u64 = 1 << 20;
const SCRATCH: u64 = 1 << 28;
/// It has room for one wave's vertices.
const ATTRIBUTE_RING: u64 = 1 << 27;
const RING_BYTES: u32 = 64 * 32 * 16;
const SET_TABLE: u64 = TABLES.start;
const VERTEX_BUFFER_TABLE: u64 = SET_TABLE + 1024;
const WORKGROUP_COUNTS: u64 = VERTEX_BUFFER_TABLE + 1024;
const BLANK_BYTES: u64 = 1 << 28;

fn vertex_buffer(target: &Target) -> [u32; 4] {
    BufferDescriptor { stride: VERTEX_STRIDE, ..BufferDescriptor::raw(VERTICES, 0) }
        .with_elements(256, target)
        .to_words(target.generation)
}

fn first_lanes(count: usize) -> u64 {
    u64::MAX >> (u64::BITS as usize - count)
}

fn halves(address: u64) -> [u32; 2] {
    bytemuck::cast(address)
}

/// Puts in memory the tables that user data points to.
pub fn give_tables(memory: &mut super::memory::Memory, work: &Work, target: &Target) {
    let sets = (0..spirv_front::limits::DESCRIPTOR_SETS as u8).map(|set| halves(set_address(set)));
    memory.give(SET_TABLE, Vec::from_iter(sets).as_flattened());
    memory.give(VERTEX_BUFFER_TABLE, &vertex_buffer(target));
    if let Work::Workgroups { counts, .. } = work {
        memory.give(WORKGROUP_COUNTS, counts);
    }
}

pub struct Machine {
    pub shader: Shader,
    target: Target,
    unit: ComputeUnit,
    programs: Programs,
    pub waves: Vec<Wave>,
    /// What the last run has left in the attribute ring.
    ring: Vec<[u32; 4]>,
}

impl Machine {
    pub fn new(shader: Shader, target: Target) -> Self {
        let invocations = match &shader.interface.stage {
            StageInterface::Compute(compute) => compute.workgroup_size.iter().product(),
            _ => 1u32,
        };
        Self {
            shader,
            target,
            unit: ComputeUnit::new(shader::Options { strict: true, target, ..Default::default() }),
            programs: Programs::default(),
            ring: Vec::new(),
            waves: (0..invocations)
                .step_by(target.wave_size as usize)
                .map(|_| Wave::default())
                .collect(),
        }
    }

    /// What a lane of the first wave has given an export's target, or stored in its place.
    pub fn output(&self, target: u8, channel: u8, lane: usize) -> Option<u32> {
        if let (Some(parameter), true) =
            (target.checked_sub(Export::PARAM0), self.target.has_attribute_ring)
        {
            let row = lane / 32 * self.parameters() + usize::from(parameter);
            return Some(self.ring[row * 32 + lane % 32][usize::from(channel)]);
        }
        let exported = self.waves[0].export(target)?;
        let is_there = exported.exec >> lane & 1 != 0 && exported.enable >> channel & 1 != 0;
        is_there.then(|| exported.channels[usize::from(channel)][lane])
    }

    fn parameters(&self) -> usize {
        self.shader.interface.stage.vertex().map_or(0, |vertex| vertex.parameters.len())
    }

    /// Runs with these pages, and gives them as they are afterwards. There is no other memory but
    /// zeros in a wide region around each of `blanks`.
    pub fn run(
        &mut self,
        work: &Work,
        addresses: &[u64],
        pages: &[Page],
        blanks: &[u64],
    ) -> Result<Vec<Page>> {
        let mut memory = Memory::default();
        for address in blanks {
            let zeros = Arc::new(Block::new(BLANK_BYTES).map_err(Fault::invalid)?);
            memory.map(address & !(BLANK_BYTES - 1), zeros, 0, BLANK_BYTES)?;
        }
        memory.map_bytes(CODE, &self.shader.bytes())?;
        let has_ring = self.target.has_attribute_ring && self.parameters() > 0;
        if has_ring {
            memory.map_bytes(ATTRIBUTE_RING, &[0xcd; RING_BYTES as usize])?;
        }
        let scratch = self.shader.statistics.scratch_bytes as usize * self.waves.len();
        if scratch != 0 {
            memory.map_bytes(SCRATCH, &vec![0xcd; scratch])?;
        }
        let block = Arc::new(Block::new(size_of_val(pages) as u64).map_err(Fault::invalid)?);
        block.span().write(0, pages.as_flattened())?;
        let mut offset = 0;
        for run in addresses.chunk_by(|page, next| page + PAGE_SIZE == *next) {
            let size = run.len() as u64 * PAGE_SIZE;
            memory.map(run[0], block.clone(), offset, size)?;
            offset += size;
        }
        self.unit.invalidate_l1();
        self.unit.invalidate_scalar_cache();

        match (work, &self.shader.interface.stage.clone()) {
            (Work::Workgroups { ids, .. }, StageInterface::Compute(compute)) => {
                ids.iter().try_for_each(|&id| self.run_workgroup(work, id, compute, &memory))?
            }
            (Work::Fragments(fragments), StageInterface::Fragment(interface)) => {
                self.run_fragments(work, fragments, interface, &memory)?
            }
            (_, StageInterface::Vertex(vertex)) => {
                use SystemValue::*;
                let vertices = work.invocations();
                let ids = [(VertexIndex, BaseVertex), (InstanceIndex, BaseInstance)];
                let vgprs = match vertex.is_primitive_shader {
                    true => self.start_primitive_shader(work, &memory)?,
                    false => self
                        .start(0, work, &[], first_lanes(vertices.len()), &memory)
                        .map(|()| [0, 1])?,
                };
                for (vgpr, (index, base)) in vgprs.into_iter().zip(ids) {
                    let id = |vertex| system(vertex, index, 0) - system(vertex, base, 0);
                    if vgpr <= vgprs[0] + vertex.last_input as usize {
                        fill(&mut self.waves[0], vgpr, vertices.iter().map(id));
                    }
                }
                self.finish(&memory, &mut [])?
            }
            _ => unreachable!("the work is of the shader's stage"),
        }
        if has_ring {
            let elements = (0..RING_BYTES.into()).step_by(16);
            self.ring =
                elements.map(|at| memory.load(ATTRIBUTE_RING + at)).collect::<Result<_>>()?;
        }
        let mut after = vec![[0; _]; pages.len()];
        block.span().read(0, after.as_flattened_mut())?;
        Ok(after)
    }

    /// The only wave of its group, with a point for each vertex. The chip leaves EXEC unset.
    /// Gives the VGPRs of the vertex and the instance.
    fn start_primitive_shader(&mut self, work: &Work, memory: &Memory) -> Result<[usize; 2]> {
        self.start(0, work, &[], 0, memory)?;
        let (count, wave) = (work.invocations().len() as u32, &mut self.waves[0]);
        let (group, own, scratch_offset) =
            (count << 22 | count << 12, 1 << 28 | count << 8 | count, 0);
        wave.sgprs_mut()[2..6].copy_from_slice(&[group, own, u32::MAX, scratch_offset]);
        fill(wave, 0, 0..count);
        Ok(if self.target.generation.major() >= 12 { [3, 4] } else { [5, 8] })
    }

    /// Readies a wave, all but its VGPRs. `system` are the SGPRs after the user data.
    fn start(
        &mut self,
        index: usize,
        work: &Work,
        system: &[u32],
        exec: u64,
        memory: &Memory,
    ) -> Result<()> {
        let Shader { statistics, interface, .. } = &self.shader;
        let ring =
            BufferDescriptor::attribute_ring(ATTRIBUTE_RING, RING_BYTES, self.parameters() as u32);
        let (stage, has_export_memory) = match &interface.stage {
            StageInterface::Vertex(_) => (Stage::Vertex, false),
            StageInterface::Fragment(it) => {
                (Stage::Pixel, [it.color_formats[0], it.depth_format] != [ExportFormat::Zero; 2])
            }
            StageInterface::Compute(_) => (Stage::Compute, false),
            other => unreachable!("{other:?} is not launched"),
        };
        let registers = shader::Shader {
            stage,
            address: CODE,
            vgprs: statistics.vgprs,
            shared_vgprs: interface.shared_vgprs,
            wgp_mode: self.target.cus_per_workgroup > 1 && stage == Stage::Compute,
            sgprs: statistics.sgprs,
            float_mode: interface.float_mode,
            dx10_clamp: true,
            scratch_bytes: statistics.scratch_bytes,
            has_export_memory,
            ..Default::default()
        };
        let (wave, scratch_offset) =
            (&mut self.waves[index], index as u32 * statistics.scratch_bytes);
        self.unit.start(wave, &registers);
        wave.set_exec(exec);
        wave.set_scratch_offset(scratch_offset);
        if self.target.starts_with_scratch_base {
            wave.set_scratch_base(SCRATCH + u64::from(scratch_offset));
        }
        for user in &interface.user_data {
            let words = match user.data {
                UserData::AttributeRing => ring.to_words(self.target.generation).into(),
                data => user_data(data, work, memory, &self.target)?,
            };
            wave.sgprs_mut()[user.sgpr.into()..][..words.len()].copy_from_slice(&words);
        }
        let is_primitive_shader =
            matches!(&interface.stage, StageInterface::Vertex(it) if it.is_primitive_shader);
        let scratch =
            (statistics.scratch_bytes != 0 && !is_primitive_shader).then_some(&scratch_offset);
        let rest = wave.sgprs_mut()[interface.user_sgprs as usize..].iter_mut();
        rest.zip(system.iter().chain(scratch)).for_each(|(sgpr, &value)| *sgpr = value);
        Ok(())
    }

    /// The waves take turns from barrier to barrier, as the interpreter's subgroups do.
    fn finish(&mut self, memory: &Memory, lds: &mut [u32]) -> Result<()> {
        let mut running = Vec::from_iter(&mut self.waves);
        while !running.is_empty() {
            for wave in std::mem::take(&mut running) {
                if self.unit.run(wave, memory, &self.programs, lds)? == Stop::Barrier {
                    running.push(wave);
                }
            }
        }
        Ok(())
    }

    fn run_workgroup(
        &mut self,
        work: &Work,
        id: [u32; 3],
        compute: &ComputeInterface,
        memory: &Memory,
    ) -> Result<()> {
        let (size, count) = (compute.workgroup_size, self.waves.len());
        for index in 0..count {
            let first = index as u32 * self.target.wave_size;
            let lanes = first..(first + self.target.wave_size).min(size.iter().product());
            let info = count as u32
                | (index as u32) << self.target.wave_index_bits.0
                | u32::from(index == 0) << 31;
            let enables = compute.workgroup_id.into_iter().chain([compute.workgroup_info]);
            let system = id.into_iter().chain([info]).zip(enables).filter(|it| it.1);
            let system = Vec::from_iter(system.map(|it| it.0));
            self.start(index, work, &system, first_lanes(lanes.len()), memory)?;
            let wave = &mut self.waves[index];
            let (ids, loaded) =
                (lanes.map(|lane| coordinates(lane, size)), compute.last_local_id as usize + 1);
            if self.target.packs_local_ids {
                fill(wave, 0, ids.map(|id| id[..loaded].iter().rfold(0, |all, id| all << 10 | id)));
            } else {
                (0..loaded).for_each(|axis| fill(wave, axis, ids.clone().map(|id| id[axis])));
            }
            if self.target.has_ids_in_trap_registers {
                wave.set_workgroup(id, index as u32);
            }
        }
        let mut lds = vec![0; self.shader.statistics.lds_bytes as usize / 4];
        self.unit.clear_lds(&mut lds);
        self.finish(memory, &mut lds)
    }

    fn run_fragments(
        &mut self,
        work: &Work,
        fragments: &Fragments,
        interface: &FragmentInterface,
        memory: &Memory,
    ) -> Result<()> {
        let Fragments { invocations, primitives, parameters, .. } = fragments;
        let exec = invocations.iter().rfold(0, |mask, it| mask << 1 | u64::from(!it.helper));
        let new_primitives =
            primitives.windows(2).rfold(0, |mask, pair| mask << 1 | u32::from(pair[0] != pair[1]));
        let (primitive_mask, no_overlap) = (new_primitives << 16, interface.ordered.then_some(0));
        let system = Vec::from_iter([primitive_mask].into_iter().chain(no_overlap));
        self.start(0, work, &system, exec, memory)?;
        let registers: Vec<_> = (0..invocations.len())
            .map(|lane| pixel_inputs(fragments, lane, interface.inputs))
            .collect();
        for vgpr in 0..registers[0].len() {
            fill(&mut self.waves[0], vgpr, registers.iter().map(|lane| lane[vgpr]));
        }
        let mut lds = Vec::new();
        for interpolant in &interface.interpolants {
            let location = location(interpolant.varying);
            for (parameters, component) in
                parameters.iter().flat_map(|it| [it; 4].into_iter().zip(0..))
            {
                let varying = nir::Varying { location, component };
                // Cull distances count down from the last component.
                let as_cull = || nir::Varying::nth(Location::CullDistance, 7 - varying.position());
                let is_distance = matches!(location, Location::ClipDistance(_));
                let found = parameters
                    .get(&varying)
                    .or_else(|| parameters.get(&is_distance.then(as_cull)?));
                let [start, to_second, to_third] = found.copied().unwrap_or_default();
                lds.extend(if interpolant.flat {
                    [start, 0, 0]
                } else {
                    [start, to_second, to_third]
                });
            }
        }
        self.finish(memory, &mut lds)
    }
}

pub fn location(varying: Varying) -> Location {
    match varying {
        Varying::Generic(location) => Location::Generic(location),
        Varying::ClipCull(slot) => Location::ClipDistance(slot),
        Varying::ViewportIndex => Location::ViewportIndex,
        Varying::PrimitiveId => Location::PrimitiveId,
        Varying::PointCoord => Location::PointCoord,
        other => unreachable!("{other:?} has no location"),
    }
}

fn system(invocation: &Invocation, value: SystemValue, component: u8) -> u32 {
    invocation.system[&(value, component)]
}

fn fill(wave: &mut Wave, vgpr: usize, values: impl Iterator<Item = u32>) {
    wave.vgpr_mut(vgpr).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
}

fn user_data(data: UserData, work: &Work, memory: &Memory, target: &Target) -> Result<Vec<u32>> {
    let of_draw = |value| vec![system(&work.invocations()[0], value, 0)];
    Ok(match data {
        UserData::ScratchRing => halves(SCRATCH).into(),
        UserData::VertexBuffer(_) => vertex_buffer(target).into(),
        UserData::VertexBuffers => halves(VERTEX_BUFFER_TABLE).into(),
        UserData::Set(set) => halves(set_address(set)).into(),
        UserData::Sets => halves(SET_TABLE).into(),
        UserData::PushConstants => halves(PUSH_CONSTANTS).into(),
        UserData::NumWorkgroups => halves(WORKGROUP_COUNTS).into(),
        UserData::BaseVertex => of_draw(SystemValue::BaseVertex),
        UserData::BaseInstance => of_draw(SystemValue::BaseInstance),
        UserData::DrawIndex => of_draw(SystemValue::DrawIndex),
        UserData::ViewIndex => of_draw(SystemValue::ViewIndex),
        UserData::PushConstant(dword) => vec![memory.load(PUSH_CONSTANTS + 4 * u64::from(dword))?],
        other => unreachable!("a reflected layout has no {other:?}"),
    })
}

/// One lane's VGPRs. The centre, the centroid and the sample are all one point.
fn pixel_inputs(fragments: &Fragments, lane: usize, enabled: u32) -> Vec<u32> {
    use SystemValue::*;
    let fragment = &fragments.invocations[lane];
    let [perspective, linear] = fragments.weights[lane].map(|pair| pair.map(f32::to_bits));
    let [x, y, z, w] = [0, 1, 2, 3].map(|axis| system(fragment, FragCoord, axis));
    let face = if system(fragment, FrontFacing, 0) != 0 { 1f32 } else { -1.0 };
    let rate = system(fragment, ShadingRate, 0);
    let ancillary = fragment.inputs[&LAYER] << 16
        | system(fragment, SampleId, 0) << 8
        | (rate & 1) << 4
        | rate & 4;
    let inputs: [(_, &[u32]); _] = [
        (PERSP_SAMPLE_ENA, &perspective),
        (PERSP_CENTER_ENA, &perspective),
        (PERSP_CENTROID_ENA, &perspective),
        (LINEAR_SAMPLE_ENA, &linear),
        (LINEAR_CENTER_ENA, &linear),
        (LINEAR_CENTROID_ENA, &linear),
        (POS_X_FLOAT_ENA, &[x]),
        (POS_Y_FLOAT_ENA, &[y]),
        (POS_Z_FLOAT_ENA, &[z]),
        (POS_W_FLOAT_ENA, &[f32::from_bits(w).recip().to_bits()]),
        (FRONT_FACE_ENA, &[face.to_bits()]),
        (ANCILLARY_ENA, &[ancillary]),
        (SAMPLE_COVERAGE_ENA, &[system(fragment, SampleMask, 0)]),
        (POS_FIXED_PT_ENA, &[f32::from_bits(x) as u32 | (f32::from_bits(y) as u32) << 16]),
    ];
    inputs.iter().filter(|it| it.0.is_set(enabled)).flat_map(|it| it.1).copied().collect()
}
