//! Puts the arguments in registers: user data first, then what the hardware adds for the stage.

use aco_like_backend::{HardwareStage, Launch};
use amdgpu::Target;
use amdgpu::isa::Reg;
use nir::{Op, Shader};

use super::arguments::{Argument, Arguments, PixelInput, VertexId};
use crate::{
    ComputeInterface, FragmentInterface, Interface, StageInterface, UserArgument, UserData,
    VertexInterface,
};

/// A primitive shader's system registers come first. These are where its own arguments are.
mod primitive_shader {
    pub const SCRATCH_OFFSET_SGPR: u32 = 5;
    pub const FIRST_USER_SGPR: u8 = 8;
    pub const VERTEX_ID_VGPR: u32 = 5;
    /// Counted from the vertex id.
    pub const INSTANCE_ID: u32 = 3;
}

impl VertexId {
    /// Its place among the ids.
    fn position(self, vertex: &VertexInterface) -> u32 {
        match self {
            Self::Instance if vertex.is_primitive_shader => primitive_shader::INSTANCE_ID,
            _ => self as u32,
        }
    }
}

fn first_id_vgpr(vertex: &VertexInterface) -> u32 {
    if vertex.is_primitive_shader { primitive_shader::VERTEX_ID_VGPR } else { 0 }
}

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
    pub(super) stage: StageInterface,
}

impl Abi {
    /// Enables the arguments that the finished `nir` still reads, and tells the back end and the
    /// driver where they are.
    pub(crate) fn assign_registers(self, shader: &Shader, target: &Target) -> (Launch, Interface) {
        let Self { arguments: Arguments { named, .. }, mut stage } = self;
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

        let is_primitive_shader =
            matches!(&stage, StageInterface::Vertex(it) if it.is_primitive_shader);
        let first_user_sgpr =
            if is_primitive_shader { primitive_shader::FIRST_USER_SGPR } else { 0 };
        let user_data = place_user_data(&used, &stage, first_user_sgpr);
        let user_end: u32 =
            user_data.last().map_or(0, |last| last.sgpr + last.data.dwords()).into();
        let wave = match &mut stage {
            StageInterface::Vertex(vertex) => enable_vertex_inputs(&used, vertex),
            StageInterface::Fragment(fragment) => {
                fragment.kills = kills;
                enable_pixel_inputs(&used, fragment)
            }
            StageInterface::Compute(compute) => enable_compute_inputs(&used, compute),
        };
        let register = |argument: Argument| match argument {
            Argument::User(data) => {
                user_data.iter().find(|user| user.data == data).map(|u| Reg::sgpr(u.sgpr.into()))
            }
            Argument::LocalId(axis) => Some(Reg::vgpr(axis.into())),
            Argument::Vertex(input) => match &stage {
                StageInterface::Vertex(vertex) => {
                    Some(Reg::vgpr(first_id_vgpr(vertex) + input.position(vertex)))
                }
                _ => None,
            },
            Argument::Pixel(input, part) => {
                let before = PixelInput::registers(wave.pixel_inputs & (input.bit() - 1));
                Some(Reg::vgpr(before + u32::from(part)))
            }
            system => {
                let position = wave.system_sgprs.iter().position(|&enabled| enabled == system)?;
                Some(Reg::sgpr(user_end + position as u32))
            }
        };
        let scratch_wave_offset = match is_primitive_shader {
            true => primitive_shader::SCRATCH_OFFSET_SGPR,
            false => user_end + wave.system_sgprs.len() as u32,
        };
        let launch = Launch {
            target: *target,
            stage: wave.stage,
            arguments: (named.iter().zip(is_read))
                .map(|(&argument, is_read)| register(argument).filter(|_| is_read))
                .collect(),
            scratch_base: Reg::sgpr(0),
            scratch_wave_offset: Reg::sgpr(scratch_wave_offset),
            initial_sgprs: user_end.max(scratch_wave_offset + 1),
            initial_vgprs: wave.vgprs,
            interpolants: match &stage {
                StageInterface::Fragment(fragment) => fragment.interpolants.len() as u32,
                _ => 0,
            },
        };
        let user_sgprs = user_end - u32::from(first_user_sgpr);
        (launch, Interface { user_data, user_sgprs, float_mode: 0, shared_vgprs: 0, stage })
    }
}

/// The scratch ring comes first, since only the back end finds out whether it is needed. The rest
/// go widest first, each to the first place that is aligned for it, which leaves no hole that a
/// later one could not fill.
fn place_user_data(used: &[Argument], stage: &StageInterface, first: u8) -> Vec<UserArgument> {
    let mut wanted = vec![UserData::ScratchRing];
    if let StageInterface::Vertex(_) = stage {
        wanted.push(UserData::BaseVertex);
    }
    wanted.extend(used.iter().filter_map(|argument| match argument {
        Argument::User(data) => Some(*data),
        _ => None,
    }));
    // The variants are declared in that order.
    wanted.sort_unstable();
    wanted.dedup();
    let mut taken = 0u64;
    let place = |data: UserData| {
        let (dwords, mut sgpr) =
            (data.dwords(), if data == UserData::ScratchRing { 0 } else { first });
        let mask = (1u64 << dwords) - 1;
        while taken & mask << sgpr != 0 {
            sgpr += dwords;
        }
        taken |= mask << sgpr;
        UserArgument { data, sgpr }
    };
    let mut placed: Vec<_> = wanted.into_iter().map(place).collect();
    placed.sort_unstable_by_key(|user| user.sgpr);
    placed
}

/// What the hardware puts in a wave's registers after the user data.
struct Wave {
    stage: HardwareStage,
    system_sgprs: Vec<Argument>,
    vgprs: u32,
    pixel_inputs: u32,
}

fn enable_vertex_inputs(used: &[Argument], vertex: &mut VertexInterface) -> Wave {
    for argument in used {
        if let &Argument::Vertex(input) = argument {
            vertex.last_input = vertex.last_input.max(input.position(vertex));
            vertex.primitive_id |= input == VertexId::Primitive;
        }
    }
    let vgprs = first_id_vgpr(vertex) + vertex.last_input + 1;
    let stage =
        if vertex.is_primitive_shader { HardwareStage::Primitive } else { HardwareStage::Vertex };
    Wave { stage, system_sgprs: Vec::new(), vgprs, pixel_inputs: 0 }
}

fn enable_pixel_inputs(used: &[Argument], fragment: &mut FragmentInterface) -> Wave {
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
    fragment.provoking_vertex = used.contains(&Argument::ProvokingVertices);
    let mut system_sgprs = vec![Argument::PrimitiveMask];
    system_sgprs.extend(fragment.ordered.then_some(Argument::Overlap));
    system_sgprs.extend(fragment.provoking_vertex.then_some(Argument::ProvokingVertices));
    Wave {
        stage: HardwareStage::Pixel,
        system_sgprs,
        vgprs: PixelInput::registers(enabled),
        pixel_inputs: enabled,
    }
}

fn enable_compute_inputs(used: &[Argument], compute: &mut ComputeInterface) -> Wave {
    let axes = [0, 1, 2];
    compute.workgroup_id = axes.map(|axis| used.contains(&Argument::WorkgroupId(axis)));
    compute.workgroup_info = used.contains(&Argument::WorkgroupInfo);
    let last = axes.into_iter().rfind(|&axis| used.contains(&Argument::LocalId(axis)));
    compute.last_local_id = last.unwrap_or(0).into();
    let in_order = axes.map(Argument::WorkgroupId).into_iter().chain([Argument::WorkgroupInfo]);
    Wave {
        stage: HardwareStage::Compute,
        system_sgprs: in_order.filter(|argument| used.contains(argument)).collect(),
        vgprs: compute.last_local_id + 1,
        pixel_inputs: 0,
    }
}
