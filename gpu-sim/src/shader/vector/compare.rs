//! Vector comparisons. An inactive lane's bit of the result is zero.

use amdgpu::isa::{OperandType, Select};

use super::half::widen;
use super::modifiers::extract;
use super::operation::Operation;
use super::single::Flush;
use crate::float::Width;
use crate::lanes::{fill, mask_where};
use crate::shader::registers::{Slot, Value, join};
use crate::shader::steps::{Captured, Steps};

// The bits of `Opcode::true_outcomes`.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

pub(super) fn translate(steps: &mut Steps, operation: &Operation) {
    let (ty, dst, [a, b, _]) = (operation.source_type(0), operation.mask_dst, operation.sources);
    let Some(outcomes) = operation.opcode.true_outcomes() else {
        return classify(steps, operation);
    };
    let precision = steps.mode.precision(ty);
    let signed = operation.opcode.is_signed();
    let bias = u32::from(signed) << 31;
    let narrow = |[a, b]: [Value; 2]| [[a, b], [b, a]];
    let wide = [[a[0], b[0], a[1], b[1]], [b[0], a[0], b[1], a[1]]];
    match ty {
        OperandType::F16 | OperandType::F32 => {
            let (mut values, mut flush) = (operation.low(), Flush::of(precision));
            if ty == OperandType::F16 {
                values = values.map(|half| {
                    let row = steps.temporaries(1);
                    widen(steps, row, half, precision);
                    row.into()
                });
                flush = Flush::ALWAYS;
            }
            let key = move |bits| flush.input(f32::from_bits(bits));
            by_outcomes(steps, dst, narrow(values), outcomes, move |[a, b]| (key(a), key(b)));
        }
        OperandType::F64 => {
            let least = if precision.denormal_inputs { 0.0 } else { f64::MIN_POSITIVE };
            let key = move |low, high| {
                let value = f64::from_bits(join(low, high));
                if value.abs() < least { 0.0 } else { value }
            };
            by_outcomes(steps, dst, wide, outcomes, move |[a, b, c, d]| (key(a, c), key(b, d)));
        }
        OperandType::I64 => {
            let key = move |low, high: u32| join(low, high ^ bias);
            by_outcomes(steps, dst, wide, outcomes, move |[a, b, c, d]| (key(a, c), key(b, d)));
        }
        _ => {
            let select = if ty == OperandType::I16 { Select::Word0 } else { Select::Dword };
            let values = operation.low().map(|value| extract(steps, value, select, signed));
            by_outcomes(steps, dst, narrow(values), outcomes, move |[a, b]| (a ^ bias, b ^ bias));
        }
    }
}

/// `keys` makes the two things to compare from the values, which are given in both orders. Swapping
/// them and inverting the result leave few tests to compile.
fn by_outcomes<T: PartialOrd, const N: usize>(
    steps: &mut Steps,
    dst: Slot,
    orders: [[Value; N]; 2],
    outcomes: u8,
    keys: impl Fn([u32; N]) -> (T, T) + Captured,
) {
    let invert = outcomes & UNORDERED != 0;
    let ordered = (if invert { !outcomes } else { outcomes }) & (LESS | EQUAL | GREATER);
    let values = orders[usize::from(ordered & LESS == 0)];
    macro_rules! test {
        (|$a:pat_param, $b:pat_param| $test:expr) => {
            kernel(steps, dst, values, invert, move |dwords| {
                let ($a, $b) = keys(dwords);
                $test
            })
        };
    }
    match (ordered & EQUAL != 0, (ordered & (LESS | GREATER)).count_ones()) {
        (false, 0) => kernel(steps, dst, [], invert, |[]| false),
        (true, 0) => test!(|a, b| a == b),
        (false, 1) => test!(|a, b| a < b),
        (true, 1) => test!(|a, b| a <= b),
        (false, _) => test!(|a, b| a.lt(&b) | b.lt(&a)),
        (true, _) => test!(|a, b| a.le(&b) | b.lt(&a)),
    }
}

fn kernel<const N: usize>(
    steps: &mut Steps,
    dst: Slot,
    values: [Value; N],
    invert: bool,
    test: impl Fn([u32; N]) -> bool + Captured,
) {
    let inputs = steps.inputs(values);
    let inverted = if invert { u64::MAX } else { 0 };
    steps.kernel(
        #[inline(always)]
        move |registers| {
            let inputs = inputs.read(registers);
            let mask = mask_where(
                #[inline(always)]
                |lane| test(fill(|index| inputs[index][lane])),
            );
            registers.set_pair(dst, (mask ^ inverted) & registers.exec());
        },
    );
}

fn classify(steps: &mut Steps, operation: &Operation) {
    let [[mut bits, high], [classes, _], _] = operation.sources;
    let mut width = steps.mode.precision(operation.source_type(0)).width;
    if width == Width::DOUBLE {
        // Of the low dword, it matters only whether it is zero.
        let row = steps.temporaries(1);
        steps.binary(row, [bits, high], |low: u32, high: u32| high | u32::from(low != 0));
        (bits, width) = (row.into(), Width::UPPER_HALF_OF_DOUBLE);
    }
    let test = move |[bits, classes]: [u32; 2]| classes >> class(width, bits) & 1 != 0;
    kernel(steps, operation.mask_dst, [bits, classes], false, test);
}

/// The bit of `v_cmp_class`'s mask for this float: signalling and quiet NaN, and then from negative
/// infinity through normal, denormal and zero to positive infinity.
#[inline(always)]
fn class(width: Width, bits: u32) -> u32 {
    let (sign, infinity) = (width.sign() as u32, width.infinity() as u32);
    let magnitude = bits & (sign - 1);
    let size = u32::from(magnitude != 0)
        + u32::from(magnitude >= width.least_normal() as u32)
        + u32::from(magnitude == infinity);
    if magnitude > infinity {
        u32::from(bits & width.quiet_bit() as u32 != 0)
    } else if bits & sign != 0 {
        5 - size
    } else {
        6 + size
    }
}
