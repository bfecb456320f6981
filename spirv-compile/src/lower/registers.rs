//! Puts the arguments in registers: user data first, then what the hardware adds for the stage.

use aco_like_backend::{Launch, Seams};
use amdgpu::Generation::*;
use amdgpu::Target;
use amdgpu::isa::Reg;
use nir::{Op, Shader};

use super::arguments::{Argument, Arguments, PixelInput, VertexId};
use super::parts::Handover;
use super::user_data::{RAY_USER_DATA, UserSgprs, shared_user_data};
use crate::parts::Needs;
use crate::plan::Role;
use crate::{
    ComputeInterface, FragmentInterface, GeometryInterface, HardwareStage, Interface,
    StageInterface, UserData, VertexInterface, VertexSource,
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
    pub(super) role: Role,
    /// That of a prolog or an epilog.
    pub(super) handover: Option<Handover>,
    pub(super) dynamic_sets: Vec<(u8, u32)>,
    pub(super) needs: Needs,
}

impl Abi {
    /// Enables the arguments that the finished `nir` still reads, and tells the back end and the
    /// driver where they are.
    pub(crate) fn assign_registers(self, shader: &Shader, target: &Target) -> (Launch, Interface) {
        if let Some(handover) = &self.handover {
            let launch = launch_of_glue(handover, &self.arguments.named, target);
            return (launch, interface(self.stage));
        }
        let Self { mut arguments, hardware_stage, sgprs, mut stage, role, mut needs, .. } = self;
        let mut is_read = vec![false; arguments.named.len()];
        let mut kills = false;
        for inst in shader.body.iter().map(|&value| &shader[value]) {
            match inst.op {
                Op::UniformArgument | Op::LaneArgument | Op::HandOver | Op::Jump => {
                    is_read[inst.data.index() as usize] = true
                }
                Op::Terminate | Op::Demote => kills = true,
                _ => {}
            }
        }
        let is_attribute = |argument: &Argument| matches!(argument, Argument::Attribute(_));
        let has_prolog = arguments.named.iter().zip(&is_read).any(|it| *it.1 && is_attribute(it.0));
        let for_prolog = prolog_arguments(hardware_stage, target).filter(|_| has_prolog);
        let only_handed_on = arguments.read_by_own_code.unwrap_or(is_read.len());
        let own = arguments.named.iter().zip(&is_read).take(only_handed_on);
        let own = own.filter(|it| *it.1).map(|it| *it.0).chain(for_prolog.clone());
        let own = (role != Role::Main).then(|| Vec::from_iter(own));
        for index in for_prolog.map(|it| arguments.index(it)) {
            is_read.resize(is_read.len().max(index + 1), false);
            is_read[index] = true;
        }
        let named = arguments.named;
        let used: Vec<_> = named.iter().zip(&is_read).filter(|a| *a.1).map(|a| *a.0).collect();
        let mut user_data = match role {
            Role::First | Role::Second => sgprs.place(shared_user_data(hardware_stage, target)),
            Role::Launch | Role::Called => sgprs.place(RAY_USER_DATA.into_iter()),
            _ => sgprs.place(used.iter().filter_map(|argument| match argument {
                Argument::User(data) => Some(*data),
                _ => None,
            })),
        };
        let user_end: u32 = user_data
            .last()
            .map_or(0, |last| last.sgpr + last.data.dwords())
            .max(sgprs.first)
            .into();
        let mut wave = Wave::new(&named, user_end);
        for user in &user_data {
            wave.put(Argument::User(user.data), Reg::sgpr(user.sgpr.into()));
        }
        if let Some(own) = own {
            // The driver need not make the tables that neither stage reads.
            use UserData::{BaseVertex, NextPart, ScratchRing};
            user_data.retain(|it| {
                own.contains(&Argument::User(it.data))
                    || [ScratchRing, BaseVertex, NextPart].contains(&it.data)
            });
        }
        match &mut stage {
            StageInterface::Merged { last_input, .. } if hardware_stage == HardwareStage::Hull => {
                *last_input = enable_hull_inputs(&used, &mut wave, target)
            }
            StageInterface::Merged { source, last_input } => {
                *last_input = enable_primitive_inputs(&used, *source, &mut 0, &mut wave, target)
            }
            StageInterface::Hull(hull) => {
                hull.last_input = enable_hull_inputs(&used, &mut wave, target)
            }
            StageInterface::Vertex(VertexInterface { mesh: Some(_), .. }) => {
                enable_mesh_inputs(&mut wave)
            }
            StageInterface::Compute(compute) if role != Role::Main => {
                enable_ray_inputs(compute, &mut wave, target)
            }
            StageInterface::Geometry(GeometryInterface { source, last_input, group, .. })
            | StageInterface::Vertex(VertexInterface {
                source,
                last_input,
                group: Some(group),
                ..
            }) => {
                *last_input = enable_primitive_inputs(
                    &used,
                    *source,
                    &mut group.last_input,
                    &mut wave,
                    target,
                )
            }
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
        wave.put(Argument::ScratchOffset, Reg::sgpr(scratch_wave_offset));
        let wave_size = target.wave_size;
        let handover = |arguments| Handover {
            stage: hardware_stage,
            wave_size,
            arguments,
            needs_export: stage.fragment().is_some_and(|it| it.kills || it.ordered),
        };
        needs.is_second_half = role == Role::Second;
        needs.prolog = has_prolog.then(|| handover(wave.add_attributes(&used)));
        needs.epilog = Some(wave.add_outputs(&used)).filter(|it| !it.is_empty()).map(handover);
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
            seams: Seams {
                has_code_before: has_prolog || matches!(role, Role::Second | Role::Called),
                has_code_after: needs.epilog.is_some()
                    || matches!(role, Role::First | Role::Launch | Role::Called),
                sets_float_mode: matches!(role, Role::Second | Role::Called),
            },
        };
        let user_sgprs = user_end - u32::from(sgprs.first);
        let dynamic_sets = self.dynamic_sets;
        (launch, Interface { user_data, user_sgprs, dynamic_sets, needs, ..interface(stage) })
    }
}

fn interface(stage: StageInterface) -> Interface {
    Interface {
        user_data: Vec::new(),
        user_sgprs: 0,
        float_mode: 0,
        shared_vgprs: 0,
        stage,
        dynamic_sets: Vec::new(),
        needs: Needs::default(),
    }
}

/// What a prolog may read, or must pass on for the sake of scratch.
fn prolog_arguments(
    stage: HardwareStage,
    target: &Target,
) -> impl Iterator<Item = Argument> + Clone + use<> {
    use UserData::*;
    let scratch = [Argument::User(ScratchRing), Argument::ScratchOffset];
    let has_scratch_sgprs = !target.starts_with_scratch_base;
    ([VertexBuffers, MainPart, BaseVertex, BaseInstance].map(Argument::User).into_iter())
        .chain([VertexId::Index, VertexId::Instance].map(Argument::Vertex))
        .chain((stage != HardwareStage::Vertex).then_some(Argument::WaveCounts))
        .chain(scratch.into_iter().filter(move |_| has_scratch_sgprs))
}

fn launch_of_glue(handover: &Handover, named: &[Argument], target: &Target) -> Launch {
    let is_epilog = handover.stage == HardwareStage::Pixel;
    Launch {
        target: *target,
        stage: handover.stage,
        arguments: named.iter().map(|&it| handover.register_of(it)).collect(),
        // Neither has enough values to spill.
        scratch_base: Reg::sgpr(0),
        scratch_wave_offset: Reg::sgpr(2),
        initial_sgprs: 0,
        initial_vgprs: 0,
        interpolants: 0,
        seams: Seams {
            has_code_before: is_epilog,
            has_code_after: !is_epilog,
            sets_float_mode: false,
        },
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

    /// Puts the attributes after the chip's own VGPRs, and gives every argument's register.
    fn add_attributes(&mut self, used: &[Argument]) -> Vec<(Argument, u16)> {
        let mut attributes = Vec::from_iter(used.iter().filter_map(|it| match it {
            Argument::Attribute(component) => Some(*component),
            _ => None,
        }));
        attributes.sort_unstable();
        for component in attributes {
            self.put(Argument::Attribute(component), Reg::vgpr(self.vgprs));
            self.vgprs += 1;
        }
        let placed = self.named.iter().zip(&self.registers).filter(|it| used.contains(it.0));
        let mut all =
            Vec::from_iter(placed.filter_map(|(it, register)| Some((*it, register.as_ref()?.0))));
        // Shaders that differ only in the order of their reads then share a prolog.
        all.sort_unstable_by_key(|it| it.1);
        all
    }

    /// An epilog finds them from v0 on.
    fn add_outputs(&mut self, used: &[Argument]) -> Vec<(Argument, u16)> {
        let outputs = used.iter().filter(|it| matches!(it, Argument::Output(_)));
        let placed = Vec::from_iter(outputs.zip(0..).map(|(it, index)| (*it, Reg::vgpr(index).0)));
        placed.iter().for_each(|&(output, register)| self.put(output, Reg(register)));
        placed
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
    last_of_primitive: &mut u32,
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
    *last_of_primitive = wave.add_ids(used, 0, ids.iter().copied().zip(0..)).min(3);
    enable_vertex_ids(used, source, [ids.len() as u32, 1], wave, target)
}

fn enable_mesh_inputs(wave: &mut Wave) {
    wave.put(Argument::GroupCounts, Reg::sgpr(2));
    wave.put(Argument::WaveCounts, Reg::sgpr(3));
    wave.put(Argument::MeshGroup, Reg::sgpr(4));
    wave.put(Argument::AttributeRingOffset, Reg::sgpr(5));
    wave.scratch_offset = Some(5);
    wave.put(Argument::MeshGroupIndex, Reg::vgpr(0));
    wave.vgprs = 1;
}

/// Every shader of a pipeline finds the scratch offset where the first does, after all its ids.
fn enable_ray_inputs(compute: &mut ComputeInterface, wave: &mut Wave, target: &Target) {
    let ids = [0, 1, 2].map(Argument::WorkgroupId).into_iter().chain([0, 1].map(Argument::LocalId));
    enable_compute_inputs(&Vec::from_iter(ids), compute, wave, target);
    for (argument, index) in super::called::LANE_STATE.into_iter().zip(0..) {
        wave.put(argument, Reg::vgpr(index));
    }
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
