//! Which unit computes each value.
//!
//! A value is scalar if it is uniform, the scalar unit has the operation, and its arguments are
//! scalar too. Either answer is right for a uniform value, since it can be moved across. So phis
//! of loops, whose later arguments are not known on the first walk, get only a few more walks.

use amdgpu::Target;
use nir::{Access, Divergence, Op, Properties, Shader, Space, Type, Value};

use super::Users;
use super::scalar_float::scalar_float_opcode;
use crate::ir::Bank;

const WALKS: usize = 4;

pub fn assign(
    shader: &Shader,
    divergence: &Divergence,
    users: &[Users],
    target: &Target,
) -> Vec<Bank> {
    // On gfx10 another wave of the group can write LDS between the two passes of a wave64's load.
    // What is relied on to be uniform must then come from one lane.
    let tears = target.runs_in_halves() && shader.info.workgroup_invocations() > target.wave_size;
    let has_lds = shader.info.shared_bytes > 0;
    let relied_on = if tears && has_lds { find_relied_on(shader, divergence) } else { Vec::new() };
    let may_tear = |value: Value| {
        relied_on.get(value.index()) == Some(&true)
            && shader[value].op == Op::Load
            && shader[value].data.memory().space == Space::Shared
    };
    let mut banks = vec![Bank::Scalar; shader.value_count()];
    let mut scalar_phis = Vec::new();
    for _ in 0..WALKS {
        scalar_phis.clear();
        for &value in &shader.body {
            if divergence.is_divergent(value)
                || (needs_vector_unit(shader, users, &banks, value, target) && !may_tear(value))
            {
                banks[value.index()] = Bank::Vector;
            } else if shader[value].op == Op::Phi {
                scalar_phis.push(value);
            }
        }
        if !scalar_phis.iter().any(|&phi| needs_vector_unit(shader, users, &banks, phi, target)) {
            break;
        }
    }
    banks
}

/// By value: whether it reaches a uniform result by more than float arithmetic, which each lane does
/// for itself.
fn find_relied_on(shader: &Shader, divergence: &Divergence) -> Vec<bool> {
    let mut relied_on = vec![false; shader.value_count()];
    for &phi in
        shader.body.iter().filter(|&&it| shader[it].op == Op::Phi && !divergence.is_divergent(it))
    {
        shader.args(phi).iter().for_each(|arg| relied_on[arg.index()] = true);
    }
    for &user in shader.body.iter().rev() {
        let inst = &shader[user];
        let is_by_lane = inst.op.is(Properties::FLOAT.union(Properties::ALU))
            && inst.ty != Type::BOOL
            || inst.op == Op::Extract;
        let relies = match inst.op {
            _ if is_by_lane => relied_on[user.index()],
            op if op.is(Properties::ALU) || op == Op::Phi => !divergence.is_divergent(user),
            _ => true,
        };
        shader.args(user).iter().for_each(|arg| relied_on[arg.index()] |= relies);
    }
    relied_on
}

/// For a uniform value.
fn needs_vector_unit(
    shader: &Shader,
    users: &[Users],
    banks: &[Bank],
    value: Value,
    target: &Target,
) -> bool {
    let (inst, args) = (&shader[value], shader.args(value));
    let any_vector = |args: &[Value]| args.iter().any(|arg| banks[arg.index()] == Bank::Vector);
    match inst.op {
        Op::UniformArgument
        | Op::Ballot
        | Op::ReadFirst
        | Op::ReadLane
        | Op::Reduce
        | Op::Shuffle => false,
        _ if target.has_scalar_floats
            && !any_vector(args)
            && scalar_float_opcode(shader, value).is_some() =>
        {
            false
        }
        // The result is in a VGPR, but the rest of a division is worth moving it for.
        Op::FToU => shader[users[value.index()].first_user].op != Op::IMul,
        Op::Load => {
            let memory = inst.data.memory();
            let cached = matches!(memory.space, Space::Buffer | Space::Global)
                && memory.access.contains(Access::READ_ONLY)
                && !memory.access.intersects(Access::VOLATILE | Access::COHERENT);
            !(cached || memory.space == Space::Constant) || memory.align < 4
        }
        // An export reads only VGPRs.
        Op::Phi if shader[users[value.index()].first_user].op == Op::Export => true,
        Op::Phi | Op::Vector | Op::Extract | Op::FNeg | Op::FAbs => any_vector(args),
        // Testing a mask is cheaper than moving both arms to VGPRs.
        Op::Select if inst.ty != Type::BOOL => {
            let both_constant = args[1..].iter().all(|&arm| shader.constant(arm).is_some());
            any_vector(if both_constant { args } else { &args[1..] })
        }
        Op::UToF | Op::SToF | Op::PackUint | Op::PackSint => true,
        Op::SLt | Op::SGe | Op::ULt | Op::UGe | Op::SMin | Op::SMax | Op::UMin | Op::UMax
            if shader[args[0]].ty.bits == 64 =>
        {
            true
        }
        op => !op.is(Properties::ALU) || op.is(Properties::FLOAT) || any_vector(args),
    }
}
