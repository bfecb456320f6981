//! What each opcode costs.

use crate::isa::{Format, Opcode, OpcodeFlags, OperandType};
use crate::{Generation, Target};

/// On GCN a wave's turn comes every fourth cycle, and a full-rate instruction takes that long for 64
/// lanes. RDNA issues every cycle, and does 32 lanes in one.
const TURN: u32 = 4;

/// The cycles of a scalar instruction and of a full-rate vector one.
#[inline]
pub(super) fn turns(target: &Target) -> (u32, u32) {
    if is_gcn(target) { (TURN, TURN) } else { (1, target.wave_size / 32) }
}

#[inline]
fn is_gcn(target: &Target) -> bool {
    use Generation::*;
    match target.generation {
        Gfx8 | Gfx9 => true,
        Gfx10_1 | Gfx10_3 | Gfx11 | Gfx11_5 | Gfx12 => false,
    }
}

/// The cycles before the wave can issue its next instruction.
pub fn issue_cycles(opcode: Opcode, target: &Target) -> u32 {
    use Opcode::*;
    let info = opcode.info();
    let (scalar, vector) = turns(target);
    if !info.format.is_valu() {
        return if info.format == Format::Exp { 4 * vector } else { scalar };
    }

    let turns = match opcode {
        _ if info.takes(OperandType::F64) => {
            let is_simple = !opcode.has(OpcodeFlags::TRANSCENDENTAL) && info.srcs.len() <= 2;
            if is_simple && is_gcn(target) { 8 } else { 16 }
        }
        // These take as long in either size of wave.
        _ if opcode.has(OpcodeFlags::SCALAR_SOURCE) => return 1,
        _ if opcode.has(OpcodeFlags::MATRIX) => {
            return if target.repeats_matrix_factors { 32 } else { 16 };
        }
        _ if opcode.has(OpcodeFlags::TRANSCENDENTAL) => 4,
        v_mul_lo_u32 | v_mul_hi_u32 | v_mul_hi_i32 | v_mad_u64_u32 | v_mad_i64_i32 => 4,
        v_fma_f32 if !target.has_fast_fma => 4,
        _ if info.takes(OperandType::I64) => 2,
        // The second ALU, which VOPD reaches in a wave32, takes the other half of a wave64.
        _ if target.has_dual_issue && (opcode == v_fma_f32 || opcode.can_be_dual_y()) => return 1,
        _ => 1,
    };
    turns * vector
}

/// The cycles after its issue ends until the next instruction can use an arithmetic result. GCN's
/// turns hide them.
#[inline]
pub fn result_cycles(opcode: Opcode, target: &Target) -> u32 {
    match opcode.format() {
        _ if is_gcn(target) => 0,
        _ if opcode.has(OpcodeFlags::TRANSCENDENTAL) => 6,
        format if format.is_valu() => 4,
        Format::Sopp => 0,
        format if format.is_salu() && opcode.info().srcs.iter().any(|ty| ty.is_float()) => 3,
        format => format.is_salu().into(),
    }
}

/// The cycles from issue until its counter drops; zero if it has none.
pub fn completion_cycles(opcode: Opcode) -> u32 {
    match opcode.format() {
        Format::Smem => 60,
        Format::Ds => 40,
        Format::Exp => 16,
        Format::Ldsdir => 12,
        format if format.is_vmem() => 320,
        _ => 0,
    }
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Vector,
    Scalar,
    VectorMemory,
    Lds,
    Export,
}

/// The unit that an instruction keeps from the SIMD's other waves, and for how many cycles. The
/// memory units and the exporter serve all the SIMDs of a compute unit.
pub(super) fn occupation(opcode: Opcode, target: &Target) -> Option<(Unit, u32)> {
    let (scalar, vector) = turns(target);
    Some(match opcode.format() {
        Format::Sopp => return None,
        Format::Ds => (Unit::Lds, 2 * vector),
        Format::Ldsdir => (Unit::Lds, vector),
        Format::Exp => (Unit::Export, 4 * vector),
        format if format.is_vmem() => (Unit::VectorMemory, 4 * vector),
        format if format.is_valu() => (Unit::Vector, issue_cycles(opcode, target)),
        _ => (Unit::Scalar, scalar),
    })
}
