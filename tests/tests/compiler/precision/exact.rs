//! Float operations that have one right answer, with denormals, infinities and NaNs preserved.

use super::range::Format;
use super::{Checker, Floats, expect_bits};

type Reference = fn(f64, f64, f64) -> f64;

/// These keep the sign of zero too. A double holds enough bits that rounding twice does no harm.
const PRESERVING: &[(&str, Reference)] = &[
    ("OpFAdd %a %b", |a, b, _| a + b),
    ("OpFSub %a %b", |a, b, _| a - b),
    ("OpFMul %a %b", |a, b, _| a * b),
    ("OpFNegate %a", |a, _, _| -a),
];

/// `None` where the result is undefined.
type Partial = fn(f64, f64, f64) -> Option<f64>;

const ON_NUMBERS: &[(&str, Partial)] = &[
    ("FAbs %a", |a, _, _| Some(a.abs())),
    ("FSign %a", |a, _, _| Some(if a == 0.0 { 0.0 } else { a.signum() })),
    ("Floor %a", |a, _, _| Some(a.floor())),
    ("Ceil %a", |a, _, _| Some(a.ceil())),
    ("Trunc %a", |a, _, _| Some(a.trunc())),
    ("RoundEven %a", |a, _, _| Some(a.round_ties_even())),
    ("Round %a", |a, _, _| (a.fract().abs() != 0.5).then(|| a.round())),
    ("FMin %a %b", |a, b, _| Some(a.min(b))),
    ("FMax %a %b", |a, b, _| Some(a.max(b))),
    ("FClamp %a %b %c", |a, b, c| (b <= c).then(|| a.clamp(b, c))),
    ("Step %a %b", |a, b, _| Some(if b < a { 0.0 } else { 1.0 })),
    ("%p = OpExtInst %Tpair %std ModfStruct %a;%r = OpCompositeExtract %T %p 0", |a, _, _| {
        a.is_finite().then(|| a.fract())
    }),
    ("%p = OpExtInst %Tpair %std ModfStruct %a;%r = OpCompositeExtract %T %p 1", |a, _, _| {
        Some(a.trunc())
    }),
    (
        "%p = OpExtInst %with_exponent %std FrexpStruct %a;%r = OpCompositeExtract %T %p 0",
        |a, _, _| Some(frexp(a)?.0),
    ),
    (
        "%p = OpExtInst %with_exponent %std FrexpStruct %a;%e = OpCompositeExtract %u32 %p 1;%r = OpConvertSToF %T %e",
        |a, _, _| Some(frexp(a)?.1),
    ),
    ("%e = OpConvertFToS %u32 %b;%r = OpExtInst %T %std Ldexp %a %e", |a, b, _| {
        (b.abs() < 14.0).then(|| a * b.trunc().exp2())
    }),
];

/// A NaN loses to a number.
const ON_NANS: &[(&str, Partial)] = &[
    ("NMin %a %b", |a, b, _| Some(a.min(b))),
    ("NMax %a %b", |a, b, _| Some(a.max(b))),
    ("NClamp %a %b %c", |a, b, c| (b <= c || b.is_nan() || c.is_nan()).then(|| a.max(b).min(c))),
];

type Relation = fn(&f64, &f64) -> bool;

const RELATIONS: [(&str, Relation); 6] = [
    ("Equal", f64::eq),
    ("NotEqual", f64::ne),
    ("LessThan", f64::lt),
    ("LessThanEqual", f64::le),
    ("GreaterThan", f64::gt),
    ("GreaterThanEqual", f64::ge),
];

fn frexp(value: f64) -> Option<(f64, f64)> {
    let (mut mantissa, mut exponent) = (value.is_finite().then_some(value)?, 0.0);
    while mantissa != 0.0 && !(0.5..1.0).contains(&mantissa.abs()) {
        let step: f64 = if mantissa.abs() < 0.5 { -1.0 } else { 1.0 };
        (mantissa, exponent) = (mantissa / step.exp2(), exponent + step);
    }
    Some((mantissa, exponent))
}

/// Passes if `result` is `expected` rounded to the format. Any NaN is as good as another.
pub fn expect_float(format: Format, expected: Option<f64>, result: u64) -> Result<(), String> {
    let expected =
        expected.filter(|expected| !(expected.is_nan() && format.decode(result).is_nan()));
    expect_bits(expected.map(|value| format.encode(value)), result)
}

/// The same, with either zero for the other.
fn expect_value(format: Format, expected: Option<f64>, result: u64) -> Result<(), String> {
    let is_zero = |bits| format.decode(bits) == 0.0;
    expect_float(
        format,
        expected.filter(|&value| !(is_zero(format.encode(value)) && is_zero(result))),
        result,
    )
}

#[test]
fn correctly_rounded_operations() {
    Checker::run(Floats::Strict, |checker| {
        for format in Format::ALL {
            let values = format.edge_values();
            let mut check = |code: &str, judge: &dyn Fn([f64; 3], u64) -> Result<(), String>| {
                let values =
                    Vec::from_iter(values.iter().rev().copied().step_by(if code.contains("%c") {
                        3
                    } else {
                        1
                    }));
                checker.check(code, &format.name(), &values, |args, result| {
                    judge(args.map(|bits| format.decode(bits)), result)
                });
            };
            for (code, reference) in PRESERVING {
                check(code, &|[a, b, c], result| {
                    expect_float(format, Some(reference(a, b, c)), result)
                });
            }
            for (code, reference) in ON_NUMBERS {
                let reads = |name| code.contains(name);
                check(code, &|[a, b, c], result| {
                    let has_nan =
                        a.is_nan() || reads("%b") && b.is_nan() || reads("%c") && c.is_nan();
                    expect_value(format, reference(a, b, c).filter(|_| !has_nan), result)
                });
            }
            for (code, reference) in ON_NANS {
                check(code, &|[a, b, c], result| expect_value(format, reference(a, b, c), result));
            }
        }
    });
}

#[test]
fn comparisons() {
    Checker::run(Floats::Strict, |checker| {
        for format in Format::ALL {
            let mut check = |code: &str, reference: &dyn Fn(f64, f64) -> bool| {
                checker.check(code, &format.name(), &format.edge_values(), |[a, b, _], result| {
                    expect_bits(Some(reference(format.decode(a), format.decode(b)).into()), result)
                });
            };
            check("%r = OpIsNan %bool %a", &|a, _| a.is_nan());
            check("%r = OpIsInf %bool %a", &|a, _| a.is_infinite());
            for (name, holds) in RELATIONS {
                let is_unordered = |a: f64, b: f64| a.is_nan() || b.is_nan();
                check(&format!("%r = OpFOrd{name} %bool %a %b"), &|a, b| {
                    !is_unordered(a, b) && holds(&a, &b)
                });
                check(&format!("%r = OpFUnord{name} %bool %a %b"), &|a, b| {
                    is_unordered(a, b) || holds(&a, &b)
                });
            }
        }
    });
}
