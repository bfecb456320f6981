//! Float operations, computed in `f64` and rounded once as the float mode says.

use std::f64::consts::TAU;

use super::rounding::{Format, Real, sign_bit};
use super::sign_extend;
use crate::{Info, Op};

pub(super) fn evaluate(op: Op, result: u8, source: u8, args: [u64; 3], info: &Info) -> u64 {
    let format = |bits| Format::new(bits, info.float_mode(bits));
    let output = format(result);
    match op {
        Op::FNeg => return args[0] ^ sign_bit(source),
        Op::FAbs => return args[0] & !sign_bit(source),
        Op::UToF => return output.write(Real::integer(args[0].into())),
        Op::SToF => return output.write(Real::integer(sign_extend(args[0], source).into())),
        _ => {}
    }
    let [a, b, c] = args.map(|arg| format(source).read(arg));
    let pair = |convert: &dyn Fn(f64) -> u64| convert(a) & 0xffff | convert(b) << 16;
    match op {
        Op::FEq => (a == b).into(),
        Op::FNe => (a != b).into(),
        Op::FLt => (a < b).into(),
        Op::FGe => (a >= b).into(),
        Op::FAdd => output.write(Real::sum(a, b)),
        Op::FMul => output.write(Real::product(a, b)),
        Op::Fma => output.write(Real::fused(a, b, c)),
        Op::FFract => {
            let below_one = output.write(Real::exact(1.0)) - 1;
            let fraction = output.write(Real::sum(a, -a.floor()));
            if a.is_finite() { fraction.min(below_one) } else { fraction }
        }
        Op::FLdexp => output.write(Real::checked(scale(a, args[1] as i32), 0.0, &[a])),
        Op::FExponent => split(a).1 as u64,
        Op::FResizeNearestEven => Format { toward_zero: false, ..output }.write(Real::exact(a)),
        Op::FResizeTowardZero => Format { toward_zero: true, ..output }.write(Real::exact(a)),
        Op::FToU => (a as u64).min(u64::MAX >> (64 - result)),
        Op::FToS => {
            let largest = i64::MAX >> (64 - result);
            (a as i64).clamp(-largest - 1, largest) as u64
        }
        Op::PackHalfTowardZero => {
            pair(&|value| Format { toward_zero: true, ..format(16) }.write(Real::exact(value)))
        }
        Op::PackUnorm => pair(&|value| normalized(value, 0.0, u16::MAX.into())),
        Op::PackSnorm => pair(&|value| normalized(value, -1.0, i16::MAX.into())),
        _ => output.write(Real::exact(real(op, a, b, c))),
    }
}

fn real(op: Op, a: f64, b: f64, c: f64) -> f64 {
    match op {
        Op::FMin | Op::FMax if a.is_nan() => b,
        Op::FMin | Op::FMax if b.is_nan() => a,
        Op::FMin => std::cmp::min_by(a, b, f64::total_cmp),
        Op::FMax => std::cmp::max_by(a, b, f64::total_cmp),
        Op::FSaturate if a > 0.0 => a.min(1.0),
        Op::FSaturate => 0.0,
        Op::FSign if a == 0.0 || a.is_nan() => 0.0,
        Op::FSign => a.signum(),
        Op::FFloor => a.floor(),
        Op::FCeil => a.ceil(),
        Op::FTrunc => a.trunc(),
        Op::FRoundEven => a.round_ties_even(),
        Op::FRcp => a.recip(),
        Op::FRsq => a.sqrt().recip(),
        Op::FSqrt => a.sqrt(),
        Op::FExp2 => a.exp2(),
        Op::FLog2 => a.log2(),
        Op::FSinTurns => sine(a),
        Op::FCosTurns => sine(0.25 - (a - a.round()).abs()),
        Op::FMantissa => split(a).0,
        Op::FResize => a,
        Op::CubeFace => cube(a, b, c)[0],
        Op::CubeS => cube(a, b, c)[1],
        Op::CubeT => cube(a, b, c)[2],
        Op::CubeMajor => cube(a, b, c)[3] * 2.0,
        _ => panic!("{op:?} is no ALU operation"),
    }
}

/// Exact at every quarter turn.
fn sine(turns: f64) -> f64 {
    let angle = if turns.abs() < 0.5 { turns } else { turns - turns.round() };
    let mirrored = if angle.abs() > 0.25 { 0.5f64.copysign(angle) - angle } else { angle };
    (mirrored * TAU).sin()
}

fn normalized(value: f64, least: f64, scale: f64) -> u64 {
    (value.clamp(least, 1.0) * scale).round_ties_even() as i64 as u64
}

/// A mantissa in [0.5, 1) and its exponent. Zeros, infinities and NaNs have exponent 0.
fn split(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let lift = if value.is_subnormal() { 64 } else { 0 };
    let biased = (value.abs() * power_of_two(lift)).to_bits() >> (f64::MANTISSA_DIGITS - 1);
    let exponent = biased as i32 - (f64::MAX_EXP - 2) - lift;
    (value * power_of_two(-exponent / 2) * power_of_two(-exponent - -exponent / 2), exponent)
}

/// `value` times two to the `power`. Only the last product rounds.
fn scale(value: f64, power: i32) -> f64 {
    let (mantissa, exponent) = split(value);
    let power = power.saturating_add(exponent).clamp(-1200, 1200);
    mantissa * power_of_two(power / 2) * power_of_two(power - power / 2)
}

fn power_of_two(power: i32) -> f64 {
    f64::from_bits(((power + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}

/// The face that a direction points at, the coordinates on it, and the major axis.
fn cube(x: f64, y: f64, z: f64) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, z] } else { [4.0, x, -y, z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, y] } else { [2.0, x, z, y] }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}
