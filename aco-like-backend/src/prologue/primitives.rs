//! A primitive shader's part of the work that fixed function does for a vertex shader.
//!
//! The first wave of a group asks for room for it all. Each wave then exports its primitives as
//! they came, and runs the shader on the lanes that have a vertex.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Export, Fields, Reg, message};

use crate::ir::{BlockId, Condition, Exit, Inst, LinearBlock, Lowered, Operand};

/// The first bit and the width of the group's counts, in [`GROUP`].
const GROUP_VERTICES: (u32, u32) = (12, 9);
const GROUP_PRIMITIVES: (u32, u32) = (22, 9);
/// The same in [`WAVE`], whose low byte counts the wave's vertices.
const WAVE_PRIMITIVES: (u32, u32) = (8, 8);
const WAVE_INDEX: (u32, u32) = (24, 4);
/// Where M0 counts the primitives to make room for. The vertices are below.
const REQUESTED_PRIMITIVES_SHIFT: u32 = 12;

const GROUP: Operand = Operand::fixed(Reg::sgpr(2), 1);
const WAVE: Operand = Operand::fixed(Reg::sgpr(3), 1);
/// Only tessellation has a use for these.
const FREE: [Operand; 2] = [Operand::fixed(Reg::sgpr(4), 1), Operand::fixed(Reg::sgpr(6), 1)];
/// The indices of a lane's primitive, in the form that is exported.
const PRIMITIVE: Operand = Operand::fixed(Reg::vgpr(0), 1);

pub fn pass_primitives_on(program: &mut Lowered) {
    let field = |to, from, bits| Inst::new(s_bfe_u32, &[to], &[from, Operand::bit_range(bits)]);
    let [vertices, primitives] = FREE;
    let request = vec![
        field(vertices, GROUP, GROUP_VERTICES),
        field(primitives, GROUP, GROUP_PRIMITIVES),
        Inst::new(
            s_lshl_b32,
            &[primitives],
            &[primitives, Operand::constant(REQUESTED_PRIMITIVES_SHIFT)],
        ),
        Inst::new(s_or_b32, &[Operand::M0], &[vertices, primitives]),
        Inst::control(s_sendmsg, message::GS_ALLOC_REQ),
    ];
    let mut with_primitive = vec![field(primitives, WAVE, WAVE_PRIMITIVES)];
    with_primitive.extend(enable_first_lanes(program, primitives));
    let export = Export { target: Export::PRIMITIVE, enable: 1, done: true, ..Export::default() };
    let export = Inst::new(exp, &[], &[PRIMITIVE]).with_fields(Fields::Export(export));

    const BODY: BlockId = 5;
    let end = BODY + program.blocks.len() as BlockId;
    let skip = |when, from: BlockId, taken| Exit::Branch { when, taken, otherwise: from + 1 };
    // An export with no lane active can hang gfx10.
    let prologue: [_; BODY as usize] = [
        (vec![field(vertices, WAVE, WAVE_INDEX)], skip(Condition::SccSet, 0, 2)),
        (request, Exit::Jump(2)),
        (with_primitive, skip(Condition::ExecEmpty, 2, 4)),
        (vec![export], Exit::Jump(4)),
        (enable_first_lanes(program, WAVE), skip(Condition::ExecEmpty, 4, end)),
    ];
    for block in &mut program.blocks {
        block.exit.map_targets(|target| target + BODY);
        if block.exit == Exit::End {
            block.exit = Exit::Jump(end);
        }
    }
    program.blocks.splice(..0, prologue.map(|(insts, exit)| LinearBlock { insts, exit }));
    program.blocks.push(LinearBlock::default());
}

/// Sets EXEC to as many lanes as the low byte of `count` says.
fn enable_first_lanes(program: &Lowered, count: Operand) -> Vec<Inst> {
    // The mask is made from six bits of the count, which is one too few for a whole wave64.
    let exec = Operand::fixed(Reg::EXEC, 2);
    let mut code = vec![Inst::new(s_bfm_b64, &[exec], &[count, Operand::ZERO])];
    if program.target.wave_size == u64::BITS {
        code.extend([
            Inst::new(s_bitcmp1_b32, &[], &[count, Operand::constant(u64::BITS.ilog2())]),
            Inst::new(s_cselect_b64, &[exec], &[Operand::integer(-1, 2), exec]),
        ]);
    }
    code
}
