//! Vector comparisons. An inactive lane's bit of the result is zero.

use std::cmp::Ordering;

use amdgpu::isa::{OperandType, Select};

use super::single::Flush;
use super::{Operation, extract};
use crate::lanes::mask_where;
use crate::shader::float::Width;
use crate::shader::registers::{Slot, Value};
use crate::shader::steps::{Captured, Steps};

// The bits of `Opcode::true_outcomes`.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

pub(super) fn translate(steps: &mut Steps, operation: &Operation) {
    let ty = operation.source_type(0);
    let precision = steps.mode.precision(ty);
    let Some(outcomes) = operation.opcode.true_outcomes() else {
        let width = precision.width;
        let test = move |bits: u64, classes: u64| classes >> class(width, bits) & 1 != 0;
        if ty == OperandType::F32 {
            let test = move |bits: u32, classes: u32| {
                classes >> class(Width::SINGLE, bits.into()) & 1 != 0
            };
            return kernel(steps, operation.mask_dst, operation.low(), false, test);
        }
        return operation.lane_by_lane(steps, Box::new(move |[a, b, _]| (0, test(a, b))));
    };
    let signed = operation.opcode.is_signed();
    let dst = operation.mask_dst;
    match ty {
        OperandType::F32 => {
            let flush = Flush::of(precision);
            by_outcomes(steps, dst, operation.low(), outcomes, move |bits| {
                flush.input(f32::from_bits(bits))
            });
        }
        OperandType::I16 | OperandType::I32 => {
            let select = if ty == OperandType::I16 { Select::Word0 } else { Select::Dword };
            let values = operation.low().map(|value| extract(steps, value, select, signed));
            let bias = u32::from(signed) << 31;
            by_outcomes(steps, dst, values, outcomes, move |bits| bits ^ bias);
        }
        _ => {
            let order = move |a: u64, b: u64| match ty {
                OperandType::I64 if signed => Some((a as i64).cmp(&(b as i64))),
                OperandType::I64 => Some(a.cmp(&b)),
                _ => precision.read(a).partial_cmp(&precision.read(b)),
            };
            let outcome = move |a, b| match order(a, b) {
                Some(Ordering::Less) => LESS,
                Some(Ordering::Equal) => EQUAL,
                Some(Ordering::Greater) => GREATER,
                None => UNORDERED,
            };
            operation
                .lane_by_lane(steps, Box::new(move |[a, b, _]| (0, outcomes & outcome(a, b) != 0)));
        }
    }
}

/// Swapping the sources and inverting the result leave few tests to compile.
fn by_outcomes<T: PartialOrd>(
    steps: &mut Steps,
    dst: Slot,
    [a, b]: [Value; 2],
    outcomes: u8,
    key: impl Fn(u32) -> T + Captured,
) {
    let invert = outcomes & UNORDERED != 0;
    let ordered = (if invert { !outcomes } else { outcomes }) & (LESS | EQUAL | GREATER);
    let values = if ordered & LESS == 0 { [b, a] } else { [a, b] };
    let less = move |a, b| key(a) < key(b);
    let at_most = move |a, b| key(a) <= key(b);
    match (ordered & EQUAL != 0, (ordered & (LESS | GREATER)).count_ones()) {
        (false, 0) => kernel(steps, dst, values, invert, |_, _| false),
        (true, 0) => kernel(steps, dst, values, invert, move |a, b| key(a) == key(b)),
        (false, 1) => kernel(steps, dst, values, invert, less),
        (true, 1) => kernel(steps, dst, values, invert, at_most),
        (false, _) => kernel(steps, dst, values, invert, move |a, b| less(a, b) | less(b, a)),
        (true, _) => kernel(steps, dst, values, invert, move |a, b| at_most(a, b) | less(b, a)),
    }
}

fn kernel(
    steps: &mut Steps,
    dst: Slot,
    values: [Value; 2],
    invert: bool,
    test: impl Fn(u32, u32) -> bool + Captured,
) {
    let inputs = steps.inputs(values);
    let inverted = if invert { u64::MAX } else { 0 };
    steps.kernel(
        #[inline(always)]
        move |registers| {
            let [a, b] = inputs.read(registers);
            let mask = mask_where(|lane| test(a[lane], b[lane]));
            registers.set_pair(dst, (mask ^ inverted) & registers.exec());
        },
    );
}

/// The bit of `v_cmp_class`'s mask for this float: signalling and quiet NaN, and then from negative
/// infinity through normal, denormal and zero to positive infinity.
#[inline(always)]
fn class(width: Width, bits: u64) -> u32 {
    let magnitude = width.magnitude(bits);
    let size = u32::from(magnitude != 0)
        + u32::from(magnitude >= width.least_normal())
        + u32::from(magnitude == width.infinity());
    if magnitude > width.infinity() {
        u32::from(bits & width.quiet_bit() != 0)
    } else if bits & width.sign() != 0 {
        5 - size
    } else {
        6 + size
    }
}
