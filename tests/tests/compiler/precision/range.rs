//! Float formats, and interval arithmetic by the precision tables of Vulkan's SPIR-V environment.
//!
//! A [`Range`] holds every result that Vulkan allows. A function whose precision is "inherited"
//! from a formula is that formula on ranges. Doubles need only be as precise as floats.

use std::f64::consts::PI;
use std::ops::{Add, Div, Mul, Neg, Sub};

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format(pub u32);

impl Format {
    pub const ALL: [Self; 3] = [Self(16), Self(32), Self(64)];

    pub fn name(self) -> String {
        format!("f{}", self.0)
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self.0 {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Rounds to the nearest.
    pub fn encode(self, value: f64) -> u64 {
        match self.0 {
            16 => f16::from_f64_const(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// Zero, the ends of the denormal and normal ranges, ties, and the neighbours of 1; either sign.
    pub fn edge_values(self) -> Vec<u64> {
        let (one, infinity) = (self.encode(1.0), self.encode(f64::INFINITY));
        let least_normal = infinity & infinity.wrapping_neg();
        let patterns =
            [0, 1, least_normal - 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity];
        let numbers =
            [0.001, 0.3, 0.5, 1.5, 2.5, PI, 10.75, 1000.5].map(|value| self.encode(value));
        let positive = patterns.into_iter().chain(numbers);
        positive
            .flat_map(|bits| [bits, bits | 1 << (self.0 - 1)])
            .chain([self.encode(f64::NAN)])
            .collect()
    }

    /// The first for halves, and otherwise the second.
    fn pick(self, half: f64, other: f64) -> f64 {
        if self.0 == 16 { half } else { other }
    }

    fn least_normal(self) -> f64 {
        self.pick(f16::MIN_POSITIVE.into(), f32::MIN_POSITIVE.into())
    }

    fn ulp(self, value: f64) -> f64 {
        value.abs().max(self.least_normal()).log2().floor().exp2()
            * self.pick(f16::EPSILON.into(), f32::EPSILON.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    format: Format,
}

impl Range {
    pub fn exactly(value: f64, format: Format) -> Self {
        Self { low: value, high: value, format }.within(0.0)
    }

    /// A number in a formula, which may have been rounded either way.
    pub fn constant(self, value: f64) -> Self {
        let is_exact =
            self.format.decode(self.format.encode(value)) == value && value as f32 as f64 == value;
        Self::exactly(value, self.format).ulps(if is_exact { 0.0 } else { 1.0 })
    }

    /// For a result that is undefined, or whose precision is.
    pub fn anything(self) -> Self {
        Self { low: f64::NEG_INFINITY, high: f64::INFINITY, ..self }
    }

    pub fn allows(self, value: f64) -> bool {
        self.high.is_infinite() || (self.low..=self.high).contains(&value)
    }

    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub fn only_if(self, is_defined: bool) -> Self {
        if is_defined { self } else { self.anything() }
    }

    pub fn or(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }

    /// Allows an absolute error. Denormals may also be flushed, and after overflow anything goes.
    pub fn within(self, error: f64) -> Self {
        let (mut low, mut high) = (self.low - error, self.high + error);
        let least = self.format.least_normal();
        if low < least && high > -least {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let largest = self.format.pick(f16::MAX.into(), f32::MAX.into());
        Self { low, high, ..self }.only_if(low >= -largest && high <= largest)
    }

    pub fn ulps(self, count: f64) -> Self {
        self.within(count * self.format.ulp(self.magnitude()))
    }

    /// An exact function that is monotonic over the range.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.combine(self, |x, _| function(x))
    }

    /// An exact function that is monotonic in each argument.
    pub fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let corners =
            [self.low, self.high].map(|x| [other.low, other.high].map(|y| function(x, y)));
        let corners = corners.as_flattened().iter().copied();
        let is_defined =
            self.high.is_finite() && other.high.is_finite() && corners.clone().all(f64::is_finite);
        let (low, high) =
            (corners.clone().fold(f64::MAX, f64::min), corners.fold(f64::MIN, f64::max));
        Self { low, high, ..self }.within(0.0).only_if(is_defined)
    }

    pub fn inverse_sqrt(self) -> Self {
        self.map(|x| 1.0 / x.sqrt()).ulps(2.0)
    }

    pub fn sqrt(self) -> Self {
        if self.magnitude() == 0.0 { self } else { self.constant(1.0) / self.inverse_sqrt() }
    }

    /// `function` is `exp` or `exp2`.
    pub fn exponential(self, function: fn(f64) -> f64) -> Self {
        self.map(function).ulps(self.format.pick(1.0, 3.0) + 2.0 * self.magnitude())
    }

    /// `function` is `ln` or `log2`.
    pub fn logarithm(self, function: fn(f64) -> f64) -> Self {
        let exact = self.map(function);
        let is_near_one = self.high >= 0.5 && self.low <= 2.0;
        exact.ulps(3.0).or(exact.within(if is_near_one {
            self.format.pick(-7.0, -21.0).exp2()
        } else {
            0.0
        }))
    }

    /// `function` is `sin` or `cos`, and the range is narrow.
    pub fn sinusoid(self, function: fn(f64) -> f64) -> Self {
        self.map(function)
            .within(self.format.pick(-7.0, -11.0).exp2())
            .only_if(self.magnitude() <= PI)
    }

    pub fn atan2(self, x: Self) -> Self {
        let crosses_the_cut = self.allows(0.0) && x.low <= 0.0;
        let is_defined = !crosses_the_cut && (x.allows(0.0) || (self / x).high.is_finite());
        self.combine(x, f64::atan2).ulps(self.format.pick(5.0, 4096.0)).only_if(is_defined)
    }
}

impl Neg for Range {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|x| -x)
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, f64::add).ulps(1.0)
    }
}

impl Sub for Range {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, f64::sub).ulps(1.0)
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, f64::mul).ulps(1.0)
    }
}

impl Div for Range {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let is_defined =
            !divisor.allows(0.0) && divisor.magnitude() <= self.format.least_normal().recip();
        self.combine(divisor, f64::div).ulps(2.5).only_if(is_defined)
    }
}
