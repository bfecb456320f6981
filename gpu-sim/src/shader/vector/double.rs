//! Kernels for the common operations on doubles, in the mode that the host has: rounding to the
//! nearest, with denormals.

use amdgpu::isa::{Opcode, OperandType};

use super::operation::Operation;
use super::single::Flush;
use crate::float::Rounding;
use crate::shader::registers::join;
use crate::shader::steps::{Captured, Steps};

fn kernel(steps: &mut Steps, operation: &Operation, f: impl Fn(f64, f64, f64) -> f64 + Captured) {
    let [[a, a_high], [b, b_high], [c, c_high]] = operation.sources;
    steps.wide(operation.dst, [a, a_high, b, b_high, c, c_high], move |dwords| {
        let source = |slot: usize| f64::from_bits(join(dwords[2 * slot], dwords[2 * slot + 1]));
        f(source(0), source(1), source(2)).to_bits()
    });
}

pub(super) fn translate(steps: &mut Steps, operation: &Operation) -> Option<()> {
    use Opcode::*;
    let [single, double] = [OperandType::F32, OperandType::F64].map(|ty| steps.mode.precision(ty));
    let (dst, [low, high], flush) = (operation.dst, operation.sources[0], Flush::of(single));
    let keeps_denormals = double.denormal_inputs && double.denormal_results;
    match operation.opcode {
        _ if double.rounding != Rounding::NearestEven || !keeps_denormals => return None,
        v_add_f64 => kernel(steps, operation, |a, b, _| a + b),
        v_mul_f64 => kernel(steps, operation, |a, b, _| a * b),
        v_fma_f64 => kernel(steps, operation, f64::mul_add),
        v_cvt_f64_i32 => steps.wide(dst, [low], |[a]| f64::from(a.cast_signed()).to_bits()),
        v_cvt_f64_u32 => steps.wide(dst, [low], |[a]| f64::from(a).to_bits()),
        v_cvt_f64_f32 => {
            steps.wide(dst, [low], move |[a]| f64::from(flush.input(f32::from_bits(a))).to_bits());
        }
        v_cvt_f32_f64 if single.rounding == Rounding::NearestEven => {
            steps.binary(dst, [low, high], move |low: u32, high: u32| {
                flush.result(f64::from_bits(join(low, high)) as f32)
            });
        }
        _ => return None,
    }
    Some(())
}
