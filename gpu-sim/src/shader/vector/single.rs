//! Kernels for the common operations on singles. They round to nearest, as the host does, and
//! leave other modes to `general_float`.

use amdgpu::isa::{Opcode, OperandType};

use super::general_float::{angle, as_chosen};
use super::operation::Operation;
use crate::float::elementary::{Precise, Quick, coin, neighbour};
use crate::float::single::{max, median, min};
use crate::float::{Precision, Rounding};
use crate::lanes::TO_INTEGER;
use crate::shader::kernels::Lane;
use crate::shader::mode::Mode;
use crate::shader::registers::{Row, Value};
use crate::shader::steps::{Captured, Steps};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;

/// The bits that are kept of a denormal on its way in and on its way out.
#[derive(Clone, Copy)]
pub struct Flush(u32, u32);

impl Flush {
    pub const ALWAYS: Self = Self(SIGN, SIGN);

    pub fn of(precision: Precision) -> Self {
        let kept = |denormals| if denormals { u32::MAX } else { SIGN };
        Self(kept(precision.denormal_inputs), kept(precision.denormal_results))
    }

    #[inline(always)]
    fn keep(value: f32, kept: u32) -> f32 {
        let bits = value.to_bits();
        f32::from_bits(if bits & EXPONENT == 0 { bits & kept } else { bits })
    }

    #[inline(always)]
    pub fn input(self, value: f32) -> f32 {
        Self::keep(value, self.0)
    }

    #[inline(always)]
    pub fn result(self, value: f32) -> f32 {
        Self::keep(value, self.1)
    }
}

struct Kernels<'a> {
    steps: &'a mut Steps,
    dst: Row,
    sources: [Value; 3],
    flush: Flush,
}

impl Kernels<'_> {
    fn flushing(self) -> Self {
        Self { flush: Flush::ALWAYS, ..self }
    }

    /// For results that cannot be denormal.
    fn convert<R: Lane>(self, f: impl Fn(f32) -> R + Captured) {
        let flush = self.flush;
        self.steps.map_long(
            self.dst,
            [self.sources[0]],
            #[inline(always)]
            move |[a]| f(flush.input(f32::from_bits(a))).to_dword(),
        );
    }

    fn unary(self, f: impl Fn(f32) -> f32 + Captured) {
        let flush = self.flush;
        self.convert(
            #[inline(always)]
            move |a| flush.result(f(a)),
        );
    }

    fn binary(self, f: impl Fn(f32, f32) -> f32 + Captured) {
        let (flush, [a, b, _]) = (self.flush, self.sources);
        self.steps.binary(
            self.dst,
            [a, b],
            #[inline(always)]
            move |a, b| flush.result(f(flush.input(a), flush.input(b))),
        );
    }

    fn ternary(self, f: impl Fn(f32, f32, f32) -> f32 + Captured) {
        let flush = self.flush;
        self.steps.ternary(
            self.dst,
            self.sources,
            #[inline(always)]
            move |a, b, c| flush.result(f(flush.input(a), flush.input(b), flush.input(c))),
        );
    }

    /// For long or branchy functions of three sources.
    fn choose(self, f: impl Fn(f32, f32, f32) -> f32 + Captured) {
        let flush = self.flush;
        let input = move |bits| flush.input(f32::from_bits(bits));
        self.steps.map_long(
            self.dst,
            self.sources,
            #[inline(always)]
            move |[a, b, c]| flush.result(f(input(a), input(b), input(c))).to_bits(),
        );
    }

    /// A function that the chip gets right only to one ulp. Strict mode gives either neighbour of
    /// the true value, so that code cannot lean on the nearest. Otherwise `quick` will do.
    fn approximate(
        self,
        precise: impl Fn(f64) -> f64 + Captured,
        quick: impl Fn(f32) -> f32 + Captured,
    ) {
        if !self.steps.strict {
            return self.unary(quick);
        }
        self.unary(
            #[inline(always)]
            move |a| neighbour(precise(a.into()), coin(a.to_bits())),
        );
    }
}

pub(super) fn translate(steps: &mut Steps, operation: &Operation) -> Option<()> {
    use Opcode::*;
    let (opcode, dst, [a, b, c]) = (operation.opcode, operation.dst, operation.low());
    let precision = steps.mode.precision(OperandType::F32);
    let nearest = precision.rounding == Rounding::NearestEven;
    let ieee = steps.mode.has(Mode::IEEE);
    let sources = if opcode == v_subrev_f32 { [b, a, c] } else { [a, b, c] };
    let flush = Flush::of(as_chosen(opcode, precision, steps.target));
    let takes_any = steps.target.takes_any_angle;
    let kernels = Kernels { steps, dst, sources, flush };
    match opcode {
        v_add_f32 if nearest => kernels.binary(|a, b| a + b),
        v_sub_f32 | v_subrev_f32 if nearest => kernels.binary(|a, b| a - b),
        v_mul_f32 if nearest => kernels.binary(|a, b| a * b),
        v_mul_legacy_f32 if nearest => kernels.binary(legacy_product),
        v_fma_f32 | v_fmac_f32 | v_fmaak_f32 | v_fmamk_f32 if nearest => {
            kernels.ternary(f32::mul_add)
        }
        v_mad_f32 | v_mac_f32 | v_madak_f32 | v_madmk_f32 if nearest => {
            kernels.flushing().ternary(|a, b, c| Flush::ALWAYS.result(a * b) + c);
        }
        v_cvt_f32_i32 if nearest => steps.unary(dst, a, |a: i32| a as f32),
        v_cvt_f32_u32 if nearest => steps.unary(dst, a, |a: u32| a as f32),
        v_fract_f32 if nearest => {
            kernels.unary(|a| (a - a.floor()).clamp(0.0, 1_f32.next_down()));
        }

        v_min_f32 if !ieee => kernels.binary(min),
        v_max_f32 if !ieee => kernels.binary(max),
        v_min3_f32 if !ieee => kernels.ternary(|a, b, c| min(min(a, b), c)),
        v_max3_f32 if !ieee => kernels.ternary(|a, b, c| max(max(a, b), c)),
        v_minmax_f32 if !ieee => kernels.choose(|a, b, c| max(min(a, b), c)),
        v_maxmin_f32 if !ieee => kernels.choose(|a, b, c| min(max(a, b), c)),
        v_med3_f32 => kernels.choose(median),

        v_trunc_f32 => kernels.convert(f32::trunc),
        v_floor_f32 => kernels.convert(f32::floor),
        v_ceil_f32 => kernels.convert(f32::ceil),
        v_rndne_f32 => kernels.convert(f32::round_ties_even),
        v_cvt_i32_f32 => kernels.convert(|a| saturate(a, i32::MIN.into(), i32::MAX.into())),
        v_cvt_u32_f32 => kernels.convert(|a| saturate(a, 0.0, u32::MAX.into())),
        v_cvt_f32_ubyte0 | v_cvt_f32_ubyte1 | v_cvt_f32_ubyte2 | v_cvt_f32_ubyte3 => {
            let shift = 8 * (opcode as u32 - v_cvt_f32_ubyte0 as u32);
            steps.unary(dst, a, move |a: u32| f32::from((a >> shift) as u8));
        }

        v_rcp_f32 | v_rcp_iflag_f32 => kernels.flushing().approximate(f64::recip, f32::recip),
        v_sqrt_f32 => kernels.flushing().approximate(f64::sqrt, f32::sqrt),
        v_rsq_f32 => kernels.flushing().approximate(|a| a.sqrt().recip(), |a| a.sqrt().recip()),
        v_exp_f32 | v_exp_legacy_f32 => {
            kernels.flushing().approximate(
                Precise::exp2,
                #[inline(always)]
                |a| Quick::exp2(a.into()) as f32,
            );
        }
        v_log_f32 | v_log_legacy_f32 => {
            kernels.flushing().approximate(
                Precise::log2,
                #[inline(always)]
                |a| Quick::log2(a.into()) as f32,
            );
        }
        v_sin_f32 => kernels.approximate(
            move |a| Precise::sin_turns(angle(a, takes_any)),
            #[inline(always)]
            move |a| Quick::sin_turns(angle(a.into(), takes_any)) as f32,
        ),
        v_cos_f32 => kernels.approximate(
            move |a| Precise::cos_turns(angle(a, takes_any)),
            #[inline(always)]
            move |a| Quick::cos_turns(angle(a.into(), takes_any)) as f32,
        ),

        v_cubeid_f32 => kernels.choose(|x, y, z| cube(x, y, z).face),
        v_cubesc_f32 => kernels.choose(|x, y, z| cube(x, y, z).s),
        v_cubetc_f32 => kernels.choose(|x, y, z| cube(x, y, z).t),
        v_cubema_f32 => kernels.choose(|x, y, z| 2.0 * cube(x, y, z).major),
        _ => return None,
    }
    Some(())
}

/// `scale` is a power of two. `clamp` says whether a NaN gets through it.
pub fn scale_and_clamp(steps: &mut Steps, dst: Row, scale: Option<i32>, clamp: Option<bool>) {
    if let Some(factor) = scale.map(|scale| 2_f32.powi(scale)) {
        // An output modifier loses the sign of zero.
        steps.unary(dst, dst.into(), move |value: f32| Flush::ALWAYS.result(value * factor) + 0.0);
    }
    if let Some(nan_stays) = clamp {
        steps.unary(dst, dst.into(), move |value: f32| {
            if value.is_nan() & nan_stays { value } else { crate::lanes::clamp(value, 0.0, 1.0) }
        });
    }
}

/// Zero times anything is zero.
#[inline(always)]
fn legacy_product(a: f32, b: f32) -> f32 {
    if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }
}

/// What `as` does, in a form that vectorises: adding a large power of two leaves the integer in
/// the low bits of a double.
#[inline(always)]
fn saturate(value: f32, low: f64, high: f64) -> u32 {
    let whole = f64::from(if value.is_nan() { 0.0 } else { value.trunc() });
    (whole.clamp(low, high) + TO_INTEGER).to_bits() as u32
}

/// Where a direction meets a cube, before the division by its major axis.
struct CubeFace {
    face: f32,
    s: f32,
    t: f32,
    major: f32,
}

#[inline(always)]
fn cube(x: f32, y: f32, z: f32) -> CubeFace {
    let by_sign =
        |axis: f32, positive: f32, negative: f32| if axis < 0.0 { negative } else { positive };
    if (z.abs() >= x.abs()) & (z.abs() >= y.abs()) {
        CubeFace { face: by_sign(z, 4.0, 5.0), s: by_sign(z, x, -x), t: -y, major: z }
    } else if y.abs() >= x.abs() {
        CubeFace { face: by_sign(y, 2.0, 3.0), s: x, t: by_sign(y, z, -z), major: y }
    } else {
        CubeFace { face: by_sign(x, 0.0, 1.0), s: by_sign(x, -z, z), t: -y, major: x }
    }
}
