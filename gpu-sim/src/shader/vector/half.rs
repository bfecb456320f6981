//! Kernels for the common operations on halves. Other roundings than to the nearest, and rare
//! operations, are left to `general_float`.

use amdgpu::isa::{Opcode, OperandType};

use super::general_float::as_chosen;
use super::operation::Operation;
use crate::float::elementary::Precise;
use crate::float::single::{max, median, min};
use crate::float::{Precision, Rounding, halves};
use crate::lanes::{LANES, fill};
use crate::shader::mode::Mode;
use crate::shader::registers::{Row, Value};
use crate::shader::steps::{Captured, Steps};

/// `f` works on singles.
fn kernel<const N: usize>(
    steps: &mut Steps,
    (operation, precision): (&Operation, Precision),
    f: impl Fn([f32; N]) -> f32 + Captured,
) {
    let (dst, inputs) = (operation.dst, steps.inputs(operation.low::<N>()));
    steps.kernel(
        #[inline(always)]
        move |registers| {
            let mut singles = [[0.0; LANES]; N];
            for (singles, halves) in singles.iter_mut().zip(inputs.read(registers)) {
                *singles = halves::widen_lanes(halves, precision.denormal_inputs);
            }
            let results = fill(
                #[inline(always)]
                |lane| f(fill(|slot| singles[slot][lane])),
            );
            let rounded = halves::round_lanes(&results, precision.denormal_results);
            registers.merge(dst, &rounded, registers.exec());
        },
    );
}

pub(super) fn translate(steps: &mut Steps, operation: &Operation) -> Option<()> {
    use Opcode::*;
    let (opcode, dst, [a, b]) = (operation.opcode, operation.dst, operation.low());
    let precision = as_chosen(opcode, steps.mode.precision(OperandType::F16), steps.target);
    let Precision { denormal_inputs, denormal_results, .. } = precision;
    let (on, ieee) = ((operation, precision), steps.mode.has(Mode::IEEE));
    match opcode {
        v_cvt_f32_f16 => widen(steps, dst, a, precision),
        v_cvt_pkrtz_f16_f32 => {
            let half = move |bits| halves::truncate(f32::from_bits(bits), denormal_results);
            steps.map_long(
                dst,
                [a, b],
                #[inline(always)]
                move |[a, b]| half(a) | half(b) << 16,
            );
        }
        v_pack_b32_f16 => {
            // Denormals follow the mode, but a NaN keeps its bits.
            let kept = if denormal_inputs && denormal_results { 0xffff } else { 0x8000 };
            let half = move |bits: u32| bits & if bits & 0x7c00 == 0 { kept } else { 0xffff };
            steps.binary(dst, [a, b], move |a: u32, b: u32| half(a) | half(b) << 16);
        }
        v_cvt_f16_f32 => narrow(steps, dst, a, precision)?,
        _ if precision.rounding != Rounding::NearestEven => return None,

        v_add_f16 => kernel(steps, on, |[a, b]| a + b),
        v_sub_f16 => kernel(steps, on, |[a, b]| a - b),
        v_subrev_f16 => kernel(steps, on, |[a, b]| b - a),
        v_mul_f16 => kernel(steps, on, |[a, b]| a * b),
        v_fma_f16 | v_fma_legacy_f16 | v_fmac_f16 | v_fmaak_f16 | v_fmamk_f16 => {
            kernel(steps, on, |[a, b, c]| halves::fused(a, b, c));
        }
        v_rcp_f16 => kernel(steps, on, |[a]| a.recip()),
        v_sqrt_f16 => kernel(steps, on, |[a]| a.sqrt()),
        v_rsq_f16 => kernel(steps, on, |[a]| halves::odd(f64::from(a).sqrt().recip())),
        v_exp_f16 => kernel(
            steps,
            on,
            #[inline(always)]
            |[a]| halves::odd(Precise::exp2(a.into())),
        ),
        v_log_f16 => kernel(
            steps,
            on,
            #[inline(always)]
            |[a]| halves::odd(Precise::log2(a.into())),
        ),

        v_min_f16 if !ieee => kernel(steps, on, |[a, b]| min(a, b)),
        v_max_f16 if !ieee => kernel(steps, on, |[a, b]| max(a, b)),
        v_min3_f16 if !ieee => kernel(steps, on, |[a, b, c]| min(min(a, b), c)),
        v_max3_f16 if !ieee => kernel(steps, on, |[a, b, c]| max(max(a, b), c)),
        v_med3_f16 => kernel(steps, on, |[a, b, c]| median(a, b, c)),

        v_trunc_f16 => kernel(steps, on, |[a]| a.trunc()),
        v_floor_f16 => kernel(steps, on, |[a]| a.floor()),
        v_ceil_f16 => kernel(steps, on, |[a]| a.ceil()),
        v_rndne_f16 => kernel(steps, on, |[a]| a.round_ties_even()),
        _ => return None,
    }
    Some(())
}

/// From a half to a single.
pub(super) fn widen(steps: &mut Steps, dst: Row, value: Value, from: Precision) {
    steps.map_long(dst, [value], move |[bits]| halves::widen(bits, from.denormal_inputs).to_bits());
}

/// From a single to a half. In these two roundings a denormal single gives zero, flushed or not.
pub(super) fn narrow(steps: &mut Steps, dst: Row, value: Value, to: Precision) -> Option<()> {
    let denormals = to.denormal_results;
    match to.rounding {
        Rounding::NearestEven => {
            steps.map_long(dst, [value], move |[bits]| {
                halves::round(f32::from_bits(bits), denormals)
            });
        }
        Rounding::TowardZero => {
            steps.map_long(dst, [value], move |[bits]| {
                halves::truncate(f32::from_bits(bits), denormals)
            });
        }
        Rounding::Up | Rounding::Down => return None,
    }
    Some(())
}

/// Between zero and one. A positive half's bits order as its value does.
pub(super) fn clamp(steps: &mut Steps, dst: Row, precision: Precision, nan_stays: bool) {
    const ONE: u32 = 0x3c00;
    let least = if precision.denormal_inputs && precision.denormal_results { 0 } else { 0x400 };
    steps.unary(dst, dst.into(), move |half: u16| match u32::from(half) {
        nan if (nan & 0x7fff > 0x7c00) & nan_stays => nan | 0x200,
        half if (least..=0x7c00).contains(&half) => half.min(ONE),
        _ => 0,
    });
}
