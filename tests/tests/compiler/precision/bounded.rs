//! Float operations whose error Vulkan bounds.

use std::f64::consts::PI;

use super::range::{Format, Range};
use super::{Checker, Floats};

type Reference = fn(Range, Range, Range) -> Range;

const ANY_SIZE: &[(&str, Reference)] = &[
    ("OpFAdd %a %b", |a, b, _| a + b),
    ("OpFMul %a %b", |a, b, _| a * b),
    ("OpFDiv %a %b", |a, b, _| a / b),
    ("OpFRem %a %b", |a, b, _| a - b * (a / b).map(f64::trunc)),
    ("OpFMod %a %b", |a, b, _| a - b * (a / b).map(f64::floor)),
    ("Sqrt %a", |a, _, _| a.sqrt()),
    ("InverseSqrt %a", |a, _, _| a.inverse_sqrt()),
    ("Fract %a", |a, _, _| a - a.map(f64::floor)),
    ("Fma %a %b %c", |a, b, c| a * b + c),
    // Vulkan lets a formula be rearranged.
    ("FMix %a %b %c", |a, b, c| (a * (c.constant(1.0) - c) + b * c).or(a + c * (b - a))),
    ("SmoothStep %a %b %c", |a, b, c| {
        let t = ((c - a) / (b - a)).map(|t| t.clamp(0.0, 1.0));
        (t * t * (t.constant(3.0) - t.constant(2.0) * t)).only_if(a.high < b.low)
    }),
];

/// GLSL.std.450 has no 64-bit form of these.
const ELEMENTARY: &[(&str, Reference)] = &[
    ("Radians %a", |a, _, _| a * a.constant(PI / 180.0)),
    ("Degrees %a", |a, _, _| a * a.constant(180.0 / PI)),
    ("Sin %a", |a, _, _| a.sinusoid(f64::sin)),
    ("Cos %a", |a, _, _| a.sinusoid(f64::cos)),
    ("Tan %a", |a, _, _| a.sinusoid(f64::sin) / a.sinusoid(f64::cos)),
    ("Asin %a", |a, _, _| a.atan2((a.constant(1.0) - a * a).sqrt())),
    ("Acos %a", |a, _, _| (a.constant(1.0) - a * a).sqrt().atan2(a)),
    ("Atan %a", |a, _, _| a.atan2(a.constant(1.0))),
    ("Atan2 %a %b", |a, b, _| a.atan2(b)),
    ("Sinh %a", |a, _, _| sinh(a)),
    ("Cosh %a", |a, _, _| cosh(a)),
    ("Tanh %a", |a, _, _| sinh(a) / cosh(a)),
    ("Asinh %a", |a, _, _| (a + (a * a + a.constant(1.0)).sqrt()).logarithm(f64::ln)),
    ("Acosh %a", |a, _, _| (a + (a * a - a.constant(1.0)).sqrt()).logarithm(f64::ln)),
    ("Atanh %a", |a, _, _| {
        ((a.constant(1.0) + a) / (a.constant(1.0) - a)).logarithm(f64::ln) * a.constant(0.5)
    }),
    ("Exp %a", |a, _, _| a.exponential(f64::exp)),
    ("Exp2 %a", |a, _, _| a.exponential(f64::exp2)),
    ("Log %a", |a, _, _| a.logarithm(f64::ln)),
    ("Log2 %a", |a, _, _| a.logarithm(f64::log2)),
    ("Pow %a %b", |a, b, _| (b * a.logarithm(f64::log2)).exponential(f64::exp2)),
];

fn sinh(x: Range) -> Range {
    (x.exponential(f64::exp) - (-x).exponential(f64::exp)) * x.constant(0.5)
}

fn cosh(x: Range) -> Range {
    (x.exponential(f64::exp) + (-x).exponential(f64::exp)) * x.constant(0.5)
}

type Vector = [Range; 3];
type VectorReference = fn(Vector, Vector) -> Range;

/// On `%u`, which is (a, b, c), and `%v`, which is (b, c, a). Of a vector `%w` the first component is checked.
const GEOMETRIC: &[(&str, VectorReference)] = &[
    ("%r = OpDot %T %u %v", dot),
    ("%r = OpExtInst %T %std Length %u", |u, _| dot(u, u).sqrt()),
    ("%r = OpExtInst %T %std Distance %u %v", |u, v| {
        let difference = [0, 1, 2].map(|axis| u[axis] - v[axis]);
        dot(difference, difference).sqrt()
    }),
    ("%w = OpVectorTimesScalar %Tv3 %u %b", |u, _| u[0] * u[1]),
    ("%w = OpExtInst %Tv3 %std Cross %u %v", |u, v| u[1] * v[2] - u[2] * v[1]),
    ("%w = OpExtInst %Tv3 %std Normalize %u", |u, _| {
        (u[0] / dot(u, u).sqrt()).or(u[0] * dot(u, u).inverse_sqrt())
    }),
    ("%w = OpExtInst %Tv3 %std FaceForward %u %u %v", |u, v| {
        u[0].combine(dot(u, v), |n, d| if d < 0.0 { n } else { -n })
    }),
    ("%w = OpExtInst %Tv3 %std Reflect %u %v", |u, v| u[0] - u[0].constant(2.0) * dot(u, v) * v[0]),
    ("%w = OpExtInst %Tv3 %std Refract %u %v %c", |u, v| {
        let (one, eta, cosine) = (u[0].constant(1.0), u[2], dot(u, v));
        let k = one - eta * eta * (one - cosine * cosine);
        if k.high < 0.0 { one.constant(0.0) } else { eta * u[0] - (eta * cosine + k.sqrt()) * v[0] }
    }),
];

/// On `%m`, whose columns are (a, b) and (c, a), and `%u`, its first column.
const MATRICES: &[(&str, Reference)] = &[
    ("%r = OpExtInst %T %std Determinant %m", |a, b, c| a * a - b * c),
    ("%w = OpMatrixTimesVector %Tv2 %m %u", |a, b, c| a * a + c * b),
    ("%w = OpVectorTimesMatrix %Tv2 %u %m", |a, b, _| a * a + b * b),
    ("%n = OpMatrixTimesMatrix %matrix %m %m;%w = OpCompositeExtract %Tv2 %n 1", |a, _, c| {
        a * c + c * a
    }),
    ("%n = OpMatrixTimesScalar %matrix %m %b;%w = OpCompositeExtract %Tv2 %n 1", |_, b, c| c * b),
    ("%n = OpOuterProduct %matrix %u %v;%w = OpCompositeExtract %Tv2 %n 0", |a, _, c| a * c),
    ("%n = OpTranspose %matrix %m;%w = OpCompositeExtract %Tv2 %n 1", |_, b, _| b),
    (
        "%n = OpExtInst %matrix %std MatrixInverse %m;%w = OpCompositeExtract %Tv2 %n 1",
        |a, b, c| -c / (a * a - b * c),
    ),
];

/// The sum may be taken in any order.
fn dot(u: Vector, v: Vector) -> Range {
    let [x, y, z] = [0, 1, 2].map(|axis| u[axis] * v[axis]);
    (x + y + z).or(x + (y + z)).or(x + z + y)
}

fn check(
    checker: &mut Checker,
    code: &str,
    format: Format,
    reference: impl Fn(Range, Range, Range) -> Range,
) {
    // Three arguments have too many combinations for them all.
    let step = if code.contains("%c") { 3 } else { 1 };
    let values = Vec::from_iter(format.edge_values().into_iter().step_by(step));
    check_on(checker, code, format, &values, reference);
}

fn check_on(
    checker: &mut Checker,
    code: &str,
    format: Format,
    values: &[u64],
    reference: impl Fn(Range, Range, Range) -> Range,
) {
    let first_component =
        if code.contains("%w = ") { ";%r = OpCompositeExtract %T %w 0" } else { "" };
    checker.check(&format!("{code}{first_component}"), &format.name(), values, |args, result| {
        let [a, b, c] = args.map(|bits| Range::exactly(format.decode(bits), format));
        let (allowed, result) = (reference(a, b, c), format.decode(result));
        match allowed.allows(result) || [a, b, c].iter().any(|arg| arg.high.is_infinite()) {
            true => Ok(()),
            false => Err(format!(
                "{:e} to {:e} ({result:e} of {:e} {:e} {:e})",
                allowed.low, allowed.high, a.high, b.high, c.high
            )),
        }
    });
}

#[test]
fn arithmetic_and_elementary_functions() {
    Checker::run(Floats::Relaxed, |checker| {
        for format in Format::ALL {
            for (code, reference) in
                ANY_SIZE.iter().chain(ELEMENTARY.iter().filter(|_| format != Format(64)))
            {
                check(checker, code, format, reference);
            }
        }
    });
}

/// `y * a + (x - x * a)` is shorter, but flushes a product that the two allowed forms keep.
#[test]
fn mixing_the_least_normal_floats() {
    let (code, reference) = ANY_SIZE.iter().find(|(code, _)| code.starts_with("FMix")).unwrap();
    let (format, least) = (Format(32), f64::from(f32::MIN_POSITIVE));
    let values = [least, -least, 0.5, -0.5, 3.0].map(|value| format.encode(value));
    Checker::run(Floats::Relaxed, |checker| check_on(checker, code, format, &values, reference));
}

#[test]
fn vectors_and_matrices() {
    const VECTORS: &str =
        "%u = OpCompositeConstruct %Tv3 %a %b %c;%v = OpCompositeConstruct %Tv3 %b %c %a";
    const MATRIX: &str = "%u = OpCompositeConstruct %Tv2 %a %b;%v = OpCompositeConstruct %Tv2 %c %a;%m = OpCompositeConstruct %matrix %u %v";
    Checker::run(Floats::Relaxed, |checker| {
        for format in Format::ALL {
            for (code, reference) in GEOMETRIC {
                check(checker, &format!("{VECTORS};{code}"), format, |a, b, c| {
                    reference([a, b, c], [b, c, a])
                });
            }
        }
        for (code, reference) in MATRICES {
            check(checker, &format!("{MATRIX};{code}"), Format(32), reference);
        }
    });
}
