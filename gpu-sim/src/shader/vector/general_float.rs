//! Float operations at any width and in any mode, lane by lane.

use amdgpu::Target;
use amdgpu::isa::{Opcode, OpcodeFlags};

use super::operation::Operation;
use crate::float::double::{max, median, min};
use crate::float::elementary::Precise;
use crate::float::{Precision, Real, Width, division, elementary, normalize};
use crate::shader::kernels::LaneFunction;
use crate::shader::mode::Mode;
use crate::shader::registers::{Slot, split};
use crate::shader::steps::{Captured, Steps};

/// One lane's sources, and how its result is to be rounded.
struct Args {
    a: f64,
    b: f64,
    c: f64,
    bits: [u64; 3],
    result: Precision,
}

/// On gfx8 a minimum, a maximum or a median passes a denormal on in any mode.
pub(super) fn as_chosen(opcode: Opcode, precision: Precision, target: &Target) -> Precision {
    let chooses =
        || ["v_min", "v_max", "v_med"].iter().any(|start| opcode.name().starts_with(start));
    if !target.min_max_flush_denormals && chooses() {
        Precision { denormal_inputs: true, denormal_results: true, ..precision }
    } else {
        precision
    }
}

/// The angle that a sine or a cosine goes by. On gfx8 one beyond 256 turns counts as none.
#[inline(always)]
pub(super) fn angle(turns: f64, takes_any: bool) -> f64 {
    let is_beyond = !takes_any && turns.is_finite() && turns.abs() > 256.0;
    if is_beyond { 0.0 } else { turns }
}

pub(super) fn translate(steps: &mut Steps, operation: &Operation) -> Option<()> {
    use Opcode::*;
    let opcode = operation.opcode;
    let unfused = matches!(
        opcode,
        v_mad_f32
            | v_mac_f32
            | v_madak_f32
            | v_madmk_f32
            | v_mad_legacy_f32
            | v_mac_legacy_f32
            | v_mad_f16
            | v_mac_f16
            | v_madak_f16
            | v_madmk_f16
            | v_mad_legacy_f16
    );
    let (mode, target) = (steps.mode, steps.target);
    let precision = |ty| {
        if unfused {
            mode.precision(ty).flushing()
        } else {
            as_chosen(opcode, mode.precision(ty), target)
        }
    };
    let mut sources = [0, 1, 2].map(|slot| precision(operation.source_type(slot)));
    let result = precision(operation.result_type());
    if opcode == v_div_fmas_f32 {
        // It reads denormals in any mode.
        sources.iter_mut().for_each(|source| source.denormal_inputs = true);
    }

    let args = move |bits: [u64; 3]| {
        let [a, b, c] = [0, 1, 2].map(|slot| sources[slot].read(bits[slot]));
        Args { a, b, c, bits, result }
    };
    let width = result.width;
    let function: LaneFunction = match opcode {
        v_div_scale_f32 | v_div_scale_f64 => Box::new(move |bits| {
            let Args { a, b, c, .. } = args(bits);
            let (scaled, changes) = division::scale(width, a, b, c);
            (result.round(scaled), changes)
        }),
        v_div_fmas_f32 | v_div_fmas_f64 => {
            fmas(steps, operation, args);
            return Some(());
        }
        v_sin_f16 | v_cos_f16 => {
            let function =
                if opcode == v_sin_f16 { Precise::sin_turns } else { Precise::cos_turns };
            let takes_any = target.takes_any_angle;
            Box::new(move |bits| (result.round(function(angle(args(bits).a, takes_any))), false))
        }
        _ if opcode.has(OpcodeFlags::TRANSCENDENTAL) && width == Width::DOUBLE => {
            let (function, strict) = (to_float(opcode)?, steps.strict);
            Box::new(move |bits| {
                let [low, high] = split(bits[0]);
                let outward = strict && elementary::coin(low ^ high);
                (elementary::coarse(result.round(function(&args(bits))), outward), false)
            })
        }
        _ if let Some(function) = to_float(opcode) => {
            // In IEEE mode even a minimum or a maximum passes a signalling NaN on.
            let signals = mode.has(Mode::IEEE)
                && matches!(
                    opcode,
                    v_min_f16
                        | v_min_f32
                        | v_min_f64
                        | v_min3_f16
                        | v_min3_f32
                        | v_max_f16
                        | v_max_f32
                        | v_max_f64
                        | v_max3_f16
                        | v_max3_f32
                );
            let count = if signals { opcode.info().srcs.len() } else { 0 };
            Box::new(move |bits| {
                let signalling = bits[..count].iter().find(|bits| width.is_signalling(**bits));
                let real = signalling
                    .map_or_else(|| function(&args(bits)), |nan| result.read(*nan).into());
                (result.round(real), false)
            })
        }
        _ => {
            let function = to_integer(opcode)?;
            Box::new(move |bits| (function(&args(bits)).into(), false))
        }
    };
    operation.lane_by_lane(steps, function);
    Some(())
}

/// VCC is a fourth source, so the lanes with and without their bit get a pass each.
fn fmas(steps: &mut Steps, operation: &Operation, args: impl Fn([u64; 3]) -> Args + Captured) {
    steps.update(|registers| registers.set_pair(Slot::SAVED_EXEC, registers.exec()));
    for scaled in [false, true] {
        steps.update(move |registers| {
            let vcc = registers.pair(Slot::VCC);
            let lanes = if scaled { vcc } else { !vcc };
            registers.set_pair(Slot::EXEC, registers.pair(Slot::SAVED_EXEC) & lanes);
        });
        let function = move |bits| {
            let Args { a, b, c, result, .. } = args(bits);
            (result.round(division::fmas(result, a, b, c, scaled)), false)
        };
        operation.lane_by_lane(steps, Box::new(function));
    }
    super::cross_lane::restore_exec(steps);
}

fn to_float(opcode: Opcode) -> Option<fn(&Args) -> Real> {
    use Opcode::*;
    Some(match opcode {
        v_add_f16 | v_add_f32 | v_add_f64 => |x| x.result.add(x.a, x.b),
        v_sub_f16 | v_sub_f32 => |x| x.result.add(x.a, -x.b),
        v_subrev_f16 | v_subrev_f32 => |x| x.result.add(x.b, -x.a),
        v_mul_f16 | v_mul_f32 | v_mul_f64 => |x| x.result.multiply(x.a, x.b),
        v_mul_legacy_f32 => |x| {
            let (a, b) = legacy_factors(x);
            x.result.multiply(a, b)
        },
        v_fma_f16 | v_fma_legacy_f16 | v_fma_f32 | v_fmac_f32 | v_fma_f64 | v_fmaak_f32
        | v_fmamk_f32 | v_fmac_f16 | v_fmaak_f16 | v_fmamk_f16 => |x| x.result.fma(x.a, x.b, x.c),
        v_mad_f32 | v_mac_f32 | v_madak_f32 | v_madmk_f32 | v_mad_f16 | v_mac_f16 | v_madak_f16
        | v_madmk_f16 | v_mad_legacy_f16 => |x| x.result.mad(x.a, x.b, x.c),
        v_fma_legacy_f32 | v_fmac_legacy_f32 => |x| {
            let (a, b) = legacy_factors(x);
            x.result.fma(a, b, x.c)
        },
        v_dot2_f16_f16 => |x| {
            let product =
                |shift: u32| x.result.read(x.bits[0] >> shift) * x.result.read(x.bits[1] >> shift);
            x.result.add(product(0) + product(16), x.c)
        },
        v_mad_legacy_f32 | v_mac_legacy_f32 => |x| {
            let (a, b) = legacy_factors(x);
            x.result.mad(a, b, x.c)
        },

        v_min_f16 | v_min_f32 | v_min_f64 => |x| min(x.a, x.b).into(),
        v_max_f16 | v_max_f32 | v_max_f64 => |x| max(x.a, x.b).into(),
        v_min3_f16 | v_min3_f32 => |x| min(min(x.a, x.b), x.c).into(),
        v_max3_f16 | v_max3_f32 => |x| max(max(x.a, x.b), x.c).into(),
        v_med3_f16 => |x| median(x.a, x.b, x.c).into(),
        v_minmax_f16 | v_minmax_f32 => |x| max(min(x.a, x.b), x.c).into(),
        v_maxmin_f16 | v_maxmin_f32 => |x| min(max(x.a, x.b), x.c).into(),
        v_minimum_f16 | v_minimum_f32 | v_minimum_f64 => |x| minimum(x.a, x.b).into(),
        v_maximum_f16 | v_maximum_f32 | v_maximum_f64 => |x| maximum(x.a, x.b).into(),
        v_minimum3_f16 | v_minimum3_f32 => |x| minimum(minimum(x.a, x.b), x.c).into(),
        v_maximum3_f16 | v_maximum3_f32 => |x| maximum(maximum(x.a, x.b), x.c).into(),
        v_minimummaximum_f16 | v_minimummaximum_f32 => |x| maximum(minimum(x.a, x.b), x.c).into(),
        v_maximumminimum_f16 | v_maximumminimum_f32 => |x| minimum(maximum(x.a, x.b), x.c).into(),

        v_trunc_f16 | v_trunc_f64 => |x| x.a.trunc().into(),
        v_floor_f16 | v_floor_f64 => |x| x.a.floor().into(),
        v_ceil_f16 | v_ceil_f64 => |x| x.a.ceil().into(),
        v_rndne_f16 | v_rndne_f64 => |x| x.a.round_ties_even().into(),
        v_fract_f16 | v_fract_f32 | v_fract_f64 => |x| {
            let fraction = x.result.add(x.a, -x.a.floor());
            let below_one = x.result.read(x.result.round(1.0) - 1);
            if x.result.read(x.result.round(fraction)) > below_one {
                below_one.into()
            } else {
                fraction
            }
        },
        v_frexp_mant_f16 | v_frexp_mant_f32 | v_frexp_mant_f64 => {
            |x| Real::from(x.a).scaled(-frexp_exponent(x.a))
        }
        v_ldexp_f16 => |x| Real::from(x.a).scaled((x.bits[1] as i16).into()),
        v_ldexp_f32 | v_ldexp_f64 => {
            |x| Real::from(x.a).scaled((x.bits[1] as i32).clamp(i16::MIN.into(), i16::MAX.into()))
        }
        v_div_fixup_f16 | v_div_fixup_legacy_f16 | v_div_fixup_f32 | v_div_fixup_f64 => {
            |x| division::fixup(x.result.width, x.a, x.b, x.c).into()
        }

        v_rcp_f16 | v_rcp_f64 => |x| {
            let value = x.a.recip();
            Real { value, error: (-value).mul_add(x.a, 1.0) * x.a.signum(), scale: 0 }
        },
        v_sqrt_f16 | v_sqrt_f64 => |x| {
            let value = x.a.sqrt();
            Real { value, error: (-value).mul_add(value, x.a), scale: 0 }
        },
        v_rsq_f16 | v_rsq_f64 => |x| {
            // Two roundings may miss by more than an ulp, which one step of Newton's method mends.
            let estimate = x.a.sqrt().recip();
            let root = x.a * estimate;
            let error = (-root).mul_add(estimate, 1.0) - x.a.mul_add(estimate, -root) * estimate;
            if error.is_finite() {
                x.result.fma(estimate / 2.0, error, estimate)
            } else {
                estimate.into()
            }
        },
        v_exp_f16 => |x| Precise::exp2(x.a).into(),
        v_log_f16 => |x| Precise::log2(x.a).into(),

        v_cvt_f16_f32 | v_cvt_f32_f64 | v_cvt_f64_f32 => |x| x.a.into(),
        v_cvt_f32_i32 | v_cvt_f64_i32 => |x| f64::from(x.bits[0] as i32).into(),
        v_cvt_f32_u32 | v_cvt_f64_u32 => |x| f64::from(x.bits[0] as u32).into(),
        v_cvt_f16_i16 => |x| f64::from(x.bits[0] as i16).into(),
        v_cvt_f16_u16 => |x| f64::from(x.bits[0] as u16).into(),
        v_cvt_off_f32_i4 => |x| (f64::from((x.bits[0] << 4) as i8) / 256.0).into(),
        _ => return None,
    })
}

fn to_integer(opcode: Opcode) -> Option<fn(&Args) -> u32> {
    use Opcode::*;
    Some(match opcode {
        v_cvt_i32_f64 => |x| x.a as i32 as u32,
        v_cvt_u32_f64 => |x| x.a as u32,
        v_cvt_i16_f16 => |x| (x.a as i16 as u16).into(),
        v_cvt_u16_f16 => |x| (x.a as u16).into(),
        v_cvt_pk_i16_f32 => |x| u32::from(x.a as i16 as u16) | u32::from(x.b as i16 as u16) << 16,
        v_cvt_pk_u16_f32 => |x| u32::from(x.a as u16) | u32::from(x.b as u16) << 16,
        v_cvt_flr_i32_f32 => |x| x.a.floor() as i32 as u32,
        v_cvt_rpi_i32_f32 => |x| (x.a + 0.5).floor() as i32 as u32,
        v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => |x| frexp_exponent(x.a) as u32,
        v_frexp_exp_i16_f16 => |x| (frexp_exponent(x.a) as u16).into(),
        v_cvt_norm_i16_f16 => |x| snorm16(x.a),
        v_cvt_norm_u16_f16 => |x| unorm16(x.a),
        v_cvt_pknorm_i16_f16 | v_cvt_pknorm_i16_f32 => |x| snorm16(x.a) | snorm16(x.b) << 16,
        v_cvt_pknorm_u16_f16 | v_cvt_pknorm_u16_f32 => |x| unorm16(x.a) | unorm16(x.b) << 16,
        v_cvt_pk_u8_f32 => |x| {
            let mut bytes = (x.bits[2] as u32).to_le_bytes();
            bytes[x.bits[1] as usize % 4] = x.a.round_ties_even() as u8;
            u32::from_le_bytes(bytes)
        },
        _ => return None,
    })
}

/// Unlike `min`, it passes a NaN on.
fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { min(a, b) }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { max(a, b) }
}

/// Zero times anything is zero.
fn legacy_factors(x: &Args) -> (f64, f64) {
    if x.a == 0.0 || x.b == 0.0 { (0.0, 0.0) } else { (x.a, x.b) }
}

fn frexp_exponent(value: f64) -> i32 {
    if value.is_finite() && value != 0.0 { normalize(value).1 + 1 } else { 0 }
}

fn snorm16(value: f64) -> u32 {
    ((value.clamp(-1.0, 1.0) * f64::from(i16::MAX)).round_ties_even() as i16 as u16).into()
}

fn unorm16(value: f64) -> u32 {
    ((value * f64::from(u16::MAX)).round_ties_even() as u16).into()
}
