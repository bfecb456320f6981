//! Puts the arguments in registers: user data first, then what the hardware adds for the stage.

use aco_like_backend::Launch;
use amdgpu::Generation::*;
use amdgpu::Target;
use amdgpu::isa::Reg;
use nir::{Op, Shader};

use super::arguments::{Argument, Arguments, PixelInput, VertexId};
use super::user_data::UserSgprs;
use crate::{
    ComputeInterface, FragmentInterface, GeometryInterface, HardwareStage, Interface,
    PrimitiveGroup, StageInterface, VertexInterface, VertexSource,
};

impl PixelInput {
    const PERSPECTIVE: u32 = 0x07;
    /// These take two registers each, and the others one.
    const BARYCENTRIC: u32 = 0x77;

    const fn bit(self) -> u32 {
        1 << self as u32
    }

    fn registers(enabled: u32) -> u32 {
        enabled.count_ones() + (enabled & Self::BARYCENTRIC).count_ones()
    }
}

/// A lowered shader's interface, but for its registers.
pub(crate) struct Abi {
    pub(super) arguments: Arguments,
    pub(super) hardware_stage: HardwareStage,
    pub(super) sgprs: UserSgprs,
    pub(super) stage: StageInterface,
}

impl Abi {
    /// Enables the arguments that the finished `nir` still reads, and tells the back end and the
    /// driver where they are.
    pub(crate) fn assign_registers(self, shader: &Shader, target: &Target) -> (Launch, Interface) {
        let Self { arguments: Arguments { named, .. }, hardware_stage, sgprs, mut stage } = self;
        let mut is_read = vec![false; named.len()];
        let mut kills = false;
        for inst in shader.body.iter().map(|&value| &shader[value]) {
            match inst.op {
                Op::UniformArgument | Op::LaneArgument => {
                    is_read[inst.data.index() as usize] = true
                }
                Op::Terminate | Op::Demote => kills = true,
                _ => {}
            }
        }
        let used: Vec<_> = named.iter().zip(&is_read).filter(|a| *a.1).map(|a| *a.0).collect();

        let user_data = sgprs.place(used.iter().filter_map(|argument| match argument {
            Argument::User(data) => Some(*data),
            _ => None,
        }));
        let user_end: u32 = user_data
            .last()
            .map_or(0, |last| last.sgpr + last.data.dwords())
            .max(sgprs.first)
            .into();
        let mut wave = Wave::new(&named, user_end);
        for user in &user_data {
            wave.put(Argument::User(user.data), Reg::sgpr(user.sgpr.into()));
        }
        match &mut stage {
            StageInterface::Hull(hull) => {
                hull.last_input = enable_hull_inputs(&used, &mut wave, target)
            }
            StageInterface::Geometry(GeometryInterface { source, last_input, group, .. })
            | StageInterface::Vertex(VertexInterface {
                source,
                last_input,
                group: Some(group),
                ..
            }) => *last_input = enable_primitive_inputs(&used, *source, group, &mut wave, target),
            StageInterface::Vertex(vertex) => {
                enable_vertex_inputs(&used, vertex, &mut wave, target)
            }
            StageInterface::Fragment(fragment) => {
                fragment.kills = kills;
                enable_pixel_inputs(&used, fragment, &mut wave, target)
            }
            StageInterface::Compute(compute) => {
                enable_compute_inputs(&used, compute, &mut wave, target)
            }
        }
        let scratch_wave_offset = wave.scratch_offset.unwrap_or(wave.sgprs);
        for (register, is_read) in wave.registers.iter_mut().zip(is_read) {
            *register = register.filter(|_| is_read);
        }
        let launch = Launch {
            target: *target,
            stage: hardware_stage,
            arguments: wave.registers,
            scratch_base: Reg::sgpr(0),
            scratch_wave_offset: Reg::sgpr(scratch_wave_offset),
            initial_sgprs: wave.sgprs.max(scratch_wave_offset + 1),
            initial_vgprs: wave.vgprs,
            interpolants: stage.fragment().map_or(0, |it| it.interpolants.len() as u32),
        };
        let user_sgprs = user_end - u32::from(sgprs.first);
        (launch, Interface { user_data, user_sgprs, float_mode: 0, shared_vgprs: 0, stage })
    }
}

/// What is in a wave's registers when it starts.
struct Wave<'a> {
    named: &'a [Argument],
    /// For each of those.
    registers: Vec<Option<Reg>>,
    /// How many are filled.
    sgprs: u32,
    vgprs: u32,
    /// The SGPR with the wave's offset in the scratch ring, unless that follows all the others.
    scratch_offset: Option<u32>,
}

impl<'a> Wave<'a> {
    fn new(named: &'a [Argument], sgprs: u32) -> Self {
        Self { named, registers: vec![None; named.len()], sgprs, vgprs: 0, scratch_offset: None }
    }

    fn put(&mut self, argument: Argument, register: Reg) {
        if let Some(index) = self.named.iter().position(|&named| named == argument) {
            self.registers[index] = Some(register);
        }
    }

    fn add_sgpr(&mut self, argument: Argument) {
        self.put(argument, Reg::sgpr(self.sgprs));
        self.sgprs += 1;
    }

    /// Loads ids, each some way on from the `first` VGPR, up to the last that is used. Gives how
    /// far on that is.
    fn add_ids(
        &mut self,
        used: &[Argument],
        first: u32,
        ids: impl IntoIterator<Item = (Argument, u32)>,
    ) -> u32 {
        let mut last = 0;
        for (id, position) in ids.into_iter().filter(|(id, _)| used.contains(id)) {
            self.put(id, Reg::vgpr(first + position));
            last = last.max(position);
        }
        self.vgprs = first + last + 1;
        last
    }
}

/// Loads a vertex's ids from the `first` VGPR on, and gives the last. On gfx9 the instance is this
/// far on.
fn enable_vertex_ids(
    used: &[Argument],
    source: VertexSource,
    [first, gfx9_instance]: [u32; 2],
    wave: &mut Wave,
    target: &Target,
) -> u32 {
    use VertexId::*;
    let ids: &[(VertexId, u32)] = match (source, target.generation) {
        (VertexSource::Tessellator, _) => &[(U, 0), (V, 1), (PatchInGroup, 2), (Primitive, 3)],
        (_, Gfx8 | Gfx9) => &[(Index, 0), (Instance, gfx9_instance), (Primitive, 2)],
        (_, Gfx10_1 | Gfx10_3 | Gfx11 | Gfx11_5) => &[(Index, 0), (Primitive, 2), (Instance, 3)],
        (_, Gfx12) => &[(Index, 0), (Instance, 1)],
    };
    // No driver loads fewer than three of the tessellator's.
    let least = if source == VertexSource::Tessellator { 2 } else { 0 };
    let last = wave
        .add_ids(used, first, ids.iter().map(|&(id, at)| (Argument::Vertex(id), at)))
        .max(least);
    wave.vgprs = first + last + 1;
    last
}

fn enable_vertex_inputs(
    used: &[Argument],
    vertex: &mut VertexInterface,
    wave: &mut Wave,
    target: &Target,
) {
    let is_tessellated = vertex.source == VertexSource::Tessellator;
    let captures = vertex.captures();
    let offsets = (0..)
        .zip(vertex.feedback)
        .map(|(index, it)| (Argument::FeedbackOffset(index), it.stride != 0));
    let counts = [
        (Argument::FeedbackCounts, captures || is_tessellated),
        (Argument::FeedbackIndex, captures),
    ];
    let sgprs =
        counts.into_iter().chain(offsets).chain([(Argument::PatchRingOffset, is_tessellated)]);
    sgprs.filter(|&(_, is_loaded)| is_loaded).for_each(|(argument, _)| wave.add_sgpr(argument));
    vertex.last_input = enable_vertex_ids(used, vertex.source, [0, 1], wave, target);
}

/// The second stage's SGPRs and VGPRs come first, and are always filled.
fn enable_hull_inputs(used: &[Argument], wave: &mut Wave, target: &Target) -> u32 {
    wave.put(Argument::PatchRingOffset, Reg::sgpr(2));
    wave.put(Argument::WaveCounts, Reg::sgpr(3));
    wave.put(Argument::LevelRingOffset, Reg::sgpr(4));
    wave.scratch_offset = Some(5);
    wave.put(Argument::PrimitiveId, Reg::vgpr(0));
    wave.put(Argument::ControlIds, Reg::vgpr(1));
    enable_vertex_ids(used, VertexSource::Assembler, [2, 2], wave, target)
}

fn enable_primitive_inputs(
    used: &[Argument],
    source: VertexSource,
    group: &mut PrimitiveGroup,
    wave: &mut Wave,
    target: &Target,
) -> u32 {
    use Argument::{Corners, Invocation, PrimitiveId};
    // No wave has both of those that share a register.
    wave.put(Argument::GroupCounts, Reg::sgpr(2));
    wave.put(Argument::GeometryRingOffset, Reg::sgpr(2));
    wave.put(Argument::WaveCounts, Reg::sgpr(3));
    wave.put(Argument::PatchRingOffset, Reg::sgpr(4));
    wave.put(Argument::AttributeRingOffset, Reg::sgpr(5));
    wave.scratch_offset = Some(5);
    let ids: &[_] = match target.packs_corners_tightly {
        true => &[Corners(0), PrimitiveId, Corners(1)],
        false => &[Corners(0), Corners(1), PrimitiveId, Invocation, Corners(2)],
    };
    // The field has two bits. A primitive with the last corners gets them anyway.
    group.last_input = wave.add_ids(used, 0, ids.iter().copied().zip(0..)).min(3);
    enable_vertex_ids(used, source, [ids.len() as u32, 1], wave, target)
}

fn enable_pixel_inputs(
    used: &[Argument],
    fragment: &mut FragmentInterface,
    wave: &mut Wave,
    target: &Target,
) {
    let mut enabled = 0;
    for argument in used {
        if let Argument::Pixel(input, _) = argument {
            enabled |= input.bit();
        }
    }
    // Every chip hangs unless some barycentric pair is on, and W comes with the perspective ones.
    let needed = match enabled & PixelInput::W.bit() {
        0 => PixelInput::BARYCENTRIC,
        _ => PixelInput::PERSPECTIVE,
    };
    if enabled & needed == 0 {
        enabled |= PixelInput::PerspectiveCenter.bit();
    }
    fragment.inputs = enabled;
    wave.vgprs = PixelInput::registers(enabled);
    for &argument in used {
        if let Argument::Pixel(input, part) = argument {
            let before = PixelInput::registers(enabled & (input.bit() - 1));
            wave.put(argument, Reg::vgpr(before + u32::from(part)));
        }
    }
    fragment.provoking_vertex = used.contains(&Argument::ProvokingVertices);
    wave.add_sgpr(Argument::PrimitiveMask);
    if fragment.ordered && target.has_pixel_packers {
        wave.add_sgpr(Argument::Overlap);
    }
    if fragment.provoking_vertex {
        wave.add_sgpr(Argument::ProvokingVertices);
    }
}

fn enable_compute_inputs(
    used: &[Argument],
    compute: &mut ComputeInterface,
    wave: &mut Wave,
    target: &Target,
) {
    let axes = [0, 1, 2];
    compute.workgroup_id = axes.map(|axis| used.contains(&Argument::WorkgroupId(axis)));
    compute.workgroup_info = used.contains(&Argument::WorkgroupInfo);
    if target.has_ids_in_trap_registers {
        compute.workgroup_id[2] = compute.workgroup_id[1];
        wave.put(Argument::WorkgroupId(0), Reg::trap_temporary(9));
        wave.put(Argument::WorkgroupId(1), Reg::trap_temporary(7));
        wave.put(Argument::WorkgroupInfo, Reg::trap_temporary(8));
    } else {
        let in_order = axes.map(Argument::WorkgroupId).into_iter().chain([Argument::WorkgroupInfo]);
        in_order.filter(|argument| used.contains(argument)).for_each(|it| wave.add_sgpr(it));
    }
    let ids = axes.map(|axis| (Argument::LocalId(axis), axis.into()));
    compute.last_local_id = wave.add_ids(used, 0, ids);
    if target.packs_local_ids {
        let last = compute.workgroup_size.iter().rposition(|&size| size > 1);
        compute.last_local_id = last.unwrap_or(0) as u32;
    }
}
