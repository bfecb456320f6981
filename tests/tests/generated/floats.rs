//! Float operations and GLSL.std.450 on edge values, against the precision that Vulkan demands
//! ("Precision and Operation of SPIR-V Instructions").

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, PI};

use half::f16;

use crate::operations::{Encoding, assert_none_wrong, evaluate, triples};

#[derive(Clone, Copy)]
struct Format {
    bits: u32,
    mantissa: i32,
    min_normal: f64,
    max: f64,
}

const HALF: Format = Format { bits: 16, mantissa: 10, min_normal: 1.0 / 16384.0, max: 65504.0 };
const SINGLE: Format =
    Format { bits: 32, mantissa: 23, min_normal: f32::MIN_POSITIVE as f64, max: f32::MAX as f64 };
const DOUBLE: Format =
    Format { bits: 64, mantissa: 52, min_normal: f64::MIN_POSITIVE, max: f64::MAX };

/// The true value, and how far from it a result may be. Nothing where Vulkan demands nothing.
type Allowed = Option<(f64, f64)>;

impl Format {
    fn encode(self, value: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    fn decode(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn ulp(self, value: f64) -> f64 {
        (value.abs().log2().floor() - f64::from(self.mantissa)).exp2()
    }

    fn rounded(self, value: f64) -> Allowed {
        exact(self.decode(self.encode(value)))
    }

    /// Doubles need only be as precise as singles.
    fn ulps(self, value: f64, count: f64) -> Allowed {
        Some((value, count * if self.bits == 64 { SINGLE } else { self }.ulp(value)))
    }

    /// A formula's inherited precision: some roundings, each of at most its largest term.
    fn inherited(self, value: f64, roundings: f64, terms: &[f64]) -> Allowed {
        let largest = terms.iter().fold(value.abs(), |largest, term| largest.max(term.abs()));
        let in_range = largest < self.max / 4.0
            && terms.iter().all(|term| *term == 0.0 || term.abs() > self.min_normal * 4.0);
        self.ulps(largest, roundings).filter(|_| in_range).map(|(_, error)| (value, error))
    }

    /// The first for half precision, else the second.
    fn either(self, half: f64, single: f64) -> f64 {
        if self.bits == 16 { half } else { single }
    }

    fn divides_by(self, divisor: f64) -> bool {
        (self.min_normal..=self.min_normal.recip()).contains(&divisor.abs())
    }

    fn logarithm(self, x: f64, value: f64) -> Allowed {
        if (0.5..=2.0).contains(&x) {
            Some((value, self.either(-7.0, -21.0).exp2()))
        } else {
            self.ulps(value, 3.0)
        }
    }

    fn wave(self, x: f64, value: f64) -> Allowed {
        (x.abs() <= PI).then(|| (value, self.either(-7.0, -11.0).exp2()))
    }

    fn angle(self, value: f64) -> Allowed {
        self.ulps(value, self.either(5.0, 4096.0))
    }

    fn exponential(self, x: f64, value: f64) -> Allowed {
        self.ulps(value, self.either(1.0, 3.0) + 2.0 * x.abs())
    }
}

fn exact(value: f64) -> Allowed {
    Some((value, 0.0))
}

fn truth(holds: bool) -> Allowed {
    exact(f64::from(u8::from(holds)))
}

/// `V2` and `V3` are vectors, and `M2` to `M4` matrices.
type Operation = (&'static str, fn(Format, f64, f64, f64) -> Allowed);

const ANY_SIZE: &[Operation] = &[
    ("x + y", |f, x, y, _| f.rounded(x + y)),
    ("x - y", |f, x, y, _| f.rounded(x - y)),
    ("x * y", |f, x, y, _| f.rounded(x * y)),
    ("x / y", |f, x, y, _| f.ulps(x / y, 2.5).filter(|_| f.divides_by(y))),
    ("-x", |_, x, _, _| exact(-x)),
    ("fma(x, y, z)", |f, x, y, z| f.inherited(x.mul_add(y, z), 2.0, &[x * y, z])),
    ("mod(x, T(4))", |f, x, _, _| f.inherited(x.rem_euclid(4.0), 2.0, &[x / 4.0, x, 4.0])),
    ("x == y", |_, x, y, _| truth(x == y)),
    ("x != y", |_, x, y, _| truth(x != y)),
    ("x < y", |_, x, y, _| truth(x < y)),
    ("x <= y", |_, x, y, _| truth(x <= y)),
    ("x > y", |_, x, y, _| truth(x > y)),
    ("x >= y", |_, x, y, _| truth(x >= y)),
    ("abs(x)", |_, x, _, _| exact(x.abs())),
    ("sign(x)", |_, x, _, _| exact(if x == 0.0 { 0.0 } else { x.signum() })),
    ("floor(x)", |_, x, _, _| exact(x.floor())),
    ("ceil(x)", |_, x, _, _| exact(x.ceil())),
    ("trunc(x)", |_, x, _, _| exact(x.trunc())),
    ("round(x)", |_, x, _, _| exact(x.round()).filter(|_| x.fract().abs() != 0.5)),
    ("roundEven(x)", |_, x, _, _| exact(x.round_ties_even())),
    ("fract(x)", |f, x, _, _| f.ulps(x - x.floor(), 1.0)),
    ("modf(x, t)", |_, x, _, _| exact(x.fract())),
    ("modf(x, t), t", |_, x, _, _| exact(x.trunc())),
    ("ldexp(frexp(x, n), n)", |_, x, _, _| exact(x)),
    ("frexp(x, n), n", |_, x, _, _| {
        exact(if x == 0.0 { 0.0 } else { f64::from((x.to_bits() >> 52 & 0x7ff) as i32 - 1022) })
    }),
    ("ldexp(x, -3)", |f, x, _, _| f.rounded(x / 8.0)),
    ("min(x, y)", |_, x, y, _| exact(x.min(y))),
    ("max(x, y)", |_, x, y, _| exact(x.max(y))),
    ("clamp(x, y, z)", |_, x, y, z| (y <= z).then(|| (x.clamp(y, z), 0.0))),
    ("clamp(x, T(0), T(1))", |_, x, _, _| exact(x.clamp(0.0, 1.0))),
    ("step(x, y)", |_, x, y, _| truth(y >= x)),
    ("mix(x, y, z)", |f, x, y, z| f.inherited(x * (1.0 - z) + y * z, 4.0, &[x, x * z, y * z])),
    ("smoothstep(T(-1), T(3), x)", |f, x, _, _| {
        let t = ((x + 1.0) / 4.0).clamp(0.0, 1.0);
        f.inherited(t * t * (3.0 - 2.0 * t), 8.0, &[])
    }),
    ("sqrt(x)", |f, x, _, _| f.ulps(x.sqrt(), 4.5)),
    ("inversesqrt(x)", |f, x, _, _| f.ulps(x.sqrt().recip(), 2.0)),
    ("float16_t(x)", |_, x, _, _| HALF.rounded(x).filter(|_| x.abs() >= HALF.min_normal)),
    ("float(x)", |_, x, _, _| SINGLE.rounded(x).filter(|_| x.abs() >= SINGLE.min_normal)),
    ("int(x)", |_, x, _, _| exact(x.trunc()).filter(|_| x.abs() < 31f64.exp2())),
    ("uint(x)", |_, x, _, _| exact(x.trunc()).filter(|_| (0.0..32f64.exp2()).contains(&x))),
    ("int64_t(x)", |_, x, _, _| exact(x.trunc()).filter(|_| x.abs() < 63f64.exp2())),
    ("int16_t(x)", |_, x, _, _| exact(x.trunc()).filter(|_| x.abs() < 15f64.exp2())),
    ("dot(V2(x, y), V2(y, z))", |f, x, y, z| f.inherited(x * y + y * z, 3.0, &[x * y, y * z])),
    ("length(V2(x, y))", |f, x, y, _| {
        f.inherited(0.0, 0.0, &[x * x, y * y])
            .and(f.ulps(x.hypot(y), 6.0))
            .filter(|_| x.abs() > 1e-9)
    }),
    ("distance(x, y)", |f, x, y, _| f.ulps((x - y).abs(), 6.0)),
    ("normalize(V2(x, 1)).x", |f, x, _, _| {
        f.inherited(0.0, 0.0, &[x * x]).and(f.ulps(x / x.hypot(1.0), 8.0))
    }),
    ("cross(V3(x, y, z), V3(1, 2, 4)).y", |f, x, _, z| {
        f.inherited(z - 4.0 * x, 2.0, &[z, 4.0 * x])
    }),
    ("faceforward(x, y, T(-1))", |_, x, y, _| exact(if y > 0.0 { x } else { -x })),
    ("reflect(V2(x, y), V2(0, 1)).y", |f, _, y, _| f.inherited(-y, 2.0, &[2.0 * y])),
    ("refract(V2(0.5, -0.75), V2(0, 1), x).y", |f, x, _, _| {
        let k = 1.0 - x * x * (1.0 - 0.75 * 0.75);
        f.inherited(if k < 0.0 { 0.0 } else { -k.sqrt() }, 16.0, &[x * x, 1.0])
            .filter(|_| k.abs() > 0.25)
    }),
    ("determinant(M2(x, y, 2, 1))", |f, x, y, _| f.inherited(x - 2.0 * y, 2.0, &[x, 2.0 * y])),
    ("determinant(M3(x, 1, 2, 3, 5, 7, 2, 1, 4))", |f, x, _, _| {
        f.inherited(13.0 * x - 12.0, 8.0, &[20.0 * x, 16.0])
    }),
    ("determinant(M4(x, 1, 0, 2, 3, 1, 1, 0, 2, 0, 1, 1, 1, 1, 0, 3))", |f, x, _, _| {
        f.inherited(4.0 * x - 4.0, 16.0, &[4.0 * x, 16.0])
    }),
    ("(inverse(M3(x, 1, 2, 3, 5, 7, 2, 1, 4)) * V3(3, 5, 7)).y", |f, x, _, _| {
        f.inherited(1.0, 64.0, &[4.0]).filter(|_| (2.0..9.0).contains(&x.abs()))
    }),
];

const UP_TO_32_BITS: &[Operation] = &[
    ("radians(x)", |f, x, _, _| f.ulps(x.to_radians(), 2.0)),
    ("degrees(x)", |f, x, _, _| f.ulps(x.to_degrees(), 2.0)),
    ("sin(x)", |f, x, _, _| f.wave(x, x.sin())),
    ("cos(x)", |f, x, _, _| f.wave(x, x.cos())),
    ("tan(x)", |f, x, _, _| {
        f.wave(x, x.tan())
            .map(|(value, error)| (value, 2.0 * error / x.cos().powi(2)))
            .filter(|_| x.cos().abs() > 0.02)
    }),
    ("asin(x)", |f, x, _, _| f.angle(x.asin())),
    ("acos(x)", |f, x, _, _| f.angle(x.acos())),
    ("atan(x)", |f, x, _, _| f.angle(x.atan())),
    ("atan(y, x)", |f, x, y, _| {
        f.angle(y.atan2(x))
            .filter(|_| [x, y].iter().all(|v| (f.min_normal..=f.max).contains(&v.abs())))
    }),
    ("exp(x)", |f, x, _, _| f.exponential(x, x.exp())),
    ("exp2(x)", |f, x, _, _| f.exponential(x, x.exp2())),
    ("log(x)", |f, x, _, _| f.logarithm(x, x.ln())),
    ("log2(x)", |f, x, _, _| f.logarithm(x, x.log2())),
    ("pow(x, y)", |f, x, y, _| {
        let ((logarithm, error), value) = (f.logarithm(x, x.log2())?, x.powf(y));
        let own = f.exponential(y * logarithm, value)?.1;
        Some((value, own + value * LN_2 * (y.abs() * error + f.ulp(y * logarithm))))
            .filter(|_| x > 0.0)
    }),
    ("pow(x, T(3))", |f, x, _, _| f.ulps(x.powi(3), 3.0).filter(|_| x > 0.0)),
    ("sinh(x)", |f, x, _, _| f.inherited(x.sinh(), 4.0 + 2.0 * x.abs(), &[x.abs().exp()])),
    ("cosh(x)", |f, x, _, _| f.inherited(x.cosh(), 4.0 + 2.0 * x.abs(), &[x.abs().exp()])),
    ("tanh(x)", |f, x, _, _| f.inherited(x.tanh(), 4.0, &[1.0])),
    ("asinh(x)", |f, x, _, _| f.inherited(x.asinh(), 8.0, &[1.0]).filter(|_| x * x < f.max)),
    ("acosh(x)", |f, x, _, _| {
        f.inherited(x.acosh(), 8.0, &[1.0]).filter(|_| x * x < f.max && (x == 1.0 || x > 1.1))
    }),
    ("atanh(x)", |f, x, _, _| f.inherited(x.atanh(), 8.0, &[1.0])),
    ("mid3(x, y, z)", |_, x, y, z| exact(x.min(y).max(x.max(y).min(z)))),
];

/// These are checked on infinities and NaN too.
const SPECIAL: &[Operation] = &[
    ("isnan(x)", |_, x, _, _| truth(x.is_nan())),
    ("isinf(x)", |_, x, _, _| truth(x.is_infinite())),
];

fn check(format: Format, operations: &[Operation]) {
    let bits = format.bits;
    let (decode, encode) = match bits {
        16 => ("uint16BitsToFloat16(uint16_t(a))", "float16BitsToUint16(a)"),
        32 => ("uintBitsToFloat(uint(a))", "floatBitsToUint(a)"),
        _ => ("uint64BitsToDouble(a)", "doubleBitsToUint64(a)"),
    };
    let mut prelude = format!(
        "#define T float{bits}_t\n#define DECODE(a) {decode}\n#define ENCODE(a) uint64_t({encode})\n"
    );
    prelude.extend((2..=4).map(|size| {
        format!("#define V{size} f{bits}vec{size}\n#define M{size} f{bits}mat{size}\n")
    }));

    let (epsilon, last_fraction) = (format.ulp(1.0), f64::from(format.mantissa).exp2() - 0.5);
    let near_one = [
        0.25,
        0.499,
        0.5,
        0.7,
        FRAC_PI_4,
        0.95,
        1.0 - epsilon / 2.0,
        1.0,
        1.0 + epsilon,
        1.5,
        FRAC_PI_2,
        2.0,
        2.5,
        3.125,
    ];
    let far = [
        0.0,
        format.min_normal,
        0.001,
        0.1,
        7.0,
        10.25,
        87.0,
        last_fraction,
        30000.0,
        format.max,
        f64::INFINITY,
        f64::NAN,
    ];
    let values: Vec<_> = near_one
        .iter()
        .chain(&far)
        .flat_map(|&value| [value, -value])
        .map(|value| format.encode(value))
        .collect();
    let (operands, operations) = (triples(&values), [SPECIAL, operations].concat());
    let expressions: Vec<_> = operations.iter().map(|operation| operation.0).collect();
    let Some(results) = evaluate(&Encoding { prelude, bits }, &expressions, &operands) else {
        return;
    };

    assert_none_wrong(operations.iter().enumerate().filter_map(
        |(column, (expression, allowed))| {
            let mut checked = 0;
            let wrong = operands.iter().zip(&results).find_map(|(values, results)| {
                let values @ [x, y, z] = values.map(|value| format.decode(value));
                let defined =
                    column < SPECIAL.len() || values.iter().all(|value| value.is_finite());
                let (value, error) = allowed(format, x, y, z)
                    .filter(|&(value, error)| defined && value.abs() + error <= format.max)?;
                let got = format.decode(results[column]);
                checked += 1;
                // A denormal may be flushed.
                let is_right = (got - value).abs() <= error
                    || (got.abs() < format.min_normal && value.abs() - error < format.min_normal);
                (!is_right).then(|| {
                    format!("{expression} of {values:?} is {got:e}, not {value:e} within {error:e}")
                })
            });
            wrong.or((checked == 0).then(|| format!("{expression} was never checked")))
        },
    ));
}

#[test]
fn of_16_bits() {
    check(HALF, &[ANY_SIZE, UP_TO_32_BITS].concat());
}

#[test]
fn of_32_bits() {
    check(SINGLE, &[ANY_SIZE, UP_TO_32_BITS].concat());
}

#[test]
fn of_64_bits() {
    check(DOUBLE, ANY_SIZE);
}
