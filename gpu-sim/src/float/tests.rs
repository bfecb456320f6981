use super::elementary::{Precise, Series};
use super::*;

/// Singles of every size, in a fixed order.
fn singles() -> impl Iterator<Item = f32> {
    let bits = (1..20_000_u32).map(|n| n.wrapping_mul(0x9e37_79b1));
    bits.map(f32::from_bits).filter(|value| value.is_finite())
}

fn precision(width: Width, rounding: Rounding) -> Precision {
    Precision { width, rounding, denormal_inputs: true, denormal_results: true }
}

#[test]
fn rounding_to_nearest_agrees_with_the_host() {
    let single = precision(Width::SINGLE, Rounding::NearestEven);
    let half = precision(Width::HALF, Rounding::NearestEven);
    for ((a, b), c) in singles().zip(singles().skip(7)).zip(singles().skip(300)) {
        let c = if c < 0.0 { -a * b } else { c };
        let rounded = f32::from_bits(single.round(single.fma(a.into(), b.into(), c.into())) as u32);
        assert_eq!(rounded.to_bits(), a.mul_add(b, c).to_bits(), "{a:e} * {b:e} + {c:e}");
        assert_eq!(half.round(f64::from(a)), half::f16::from_f32(a).to_bits().into());
    }
}

#[test]
fn halves_by_way_of_singles_round_as_any_float_does() {
    let half = |n: u32, factor: u32| n.wrapping_mul(factor) >> 16;
    for (n, denormals) in (0..400_000).zip([true, false].into_iter().cycle()) {
        let kept = precision(Width::HALF, Rounding::NearestEven);
        let nearest = if denormals { kept } else { kept.flushing() };
        let bits = [half(n / 2, 0x1_0000), half(n, 0x9e37_79b1), half(n, 0x85eb_ca6b)];
        let [a, b, c] = bits.map(|bits| halves::widen(bits, denormals));
        let [x, y, z] = bits.map(|bits| nearest.read(bits.into()));
        let check = |ours: f32, real: Real| {
            let same = u64::from(halves::round(ours, denormals)) == nearest.round(real);
            assert!(same || ours.is_nan() && real.value.is_nan(), "{bits:x?}: {ours} for {real:?}");
        };
        check(a + b, nearest.add(x, y));
        check(a * b, nearest.multiply(x, y));
        check(halves::fused(a, b, c), nearest.fma(x, y, z));
        check(a.recip(), x.recip().into());
        check(a.sqrt(), x.sqrt().into());
        check(halves::odd(Precise::exp2(x)), Precise::exp2(x).into());

        let (single, toward_zero) =
            (a * b / 3.0, Precision { rounding: Rounding::TowardZero, ..nearest });
        assert_eq!(
            toward_zero.round(f64::from(single)),
            halves::truncate(single, denormals).into()
        );
    }
}

#[test]
fn halves_are_converted_alike_with_and_without_vector_instructions() {
    for first in (0..1 << 16).step_by(64) {
        let bits = std::array::from_fn(|lane| 0xabcd_0000 + first + lane as u32);
        let singles = halves::widen_lanes(&bits, true).map(f32::to_bits);
        assert_eq!(singles, bits.map(|half| halves::widen(half, true).to_bits()));
        for nudge in [0, 0xfff, 0x1000, 0x1001, 0x40_0000] {
            let near = singles.map(|single| f32::from_bits(single.wrapping_add(nudge)));
            assert_eq!(halves::round_lanes(&near, true), near.map(|it| halves::round(it, true)));
        }
    }
}

#[test]
fn directed_rounding_sees_errors_that_a_double_loses() {
    let sum = |rounding, a: f64, b: f64| {
        let double = precision(Width::DOUBLE, rounding);
        f64::from_bits(double.round(double.add(a, b)))
    };
    assert_eq!(sum(Rounding::Up, 1.0, 1e-300), 1_f64.next_up());
    assert_eq!(sum(Rounding::Down, 1.0, 1e-300), 1.0);
    assert_eq!(sum(Rounding::TowardZero, -1.0, 1e-300), (-1_f64).next_up());
    assert_eq!(sum(Rounding::NearestEven, 1.0, -1e-300), 1.0);
    assert_eq!(sum(Rounding::TowardZero, f64::MAX, f64::MAX), f64::MAX);
    assert_eq!(sum(Rounding::Up, f64::MAX, f64::MAX), f64::INFINITY);
    assert!(sum(Rounding::Down, 1.0, -1.0).is_sign_negative());
    assert_eq!(precision(Width::HALF, Rounding::Up).round(1e-30), 1);
}

fn check_series<const PRECISE: bool>(error: f64) {
    let close = |ours: f64, theirs: f64| (ours - theirs).abs() <= error * theirs.abs();
    for x in singles().map(f64::from) {
        let angle = x * std::f64::consts::TAU;
        assert!(x.abs() > 150.0 || close(Series::<PRECISE>::exp2(x), x.exp2()), "exp2({x:e})");
        assert!(close(Series::<PRECISE>::log2(x.abs()), x.abs().log2()), "log2({x:e})");
        assert!(
            x.abs() > 0.49 || close(Series::<PRECISE>::sin_turns(x), angle.sin()),
            "sin({x:e})"
        );
        assert!(x.abs() > 100.0 || (Series::<PRECISE>::cos_turns(x) - angle.cos()).abs() < error);
    }
}

#[test]
fn series_agree_with_the_standard_library() {
    check_series::<true>(1e-12);
    check_series::<false>(1e-8);
    assert_eq!([Precise::exp2(-3.0), Precise::log2(8.0)], [0.125, 3.0]);
    assert_eq!([0.25, 0.5, 7.75].map(Precise::sin_turns), [1.0, 0.0, -1.0]);
}

#[test]
fn directed_rounding_sees_the_error_of_a_product_near_either_end_of_the_range() {
    let double = precision(Width::DOUBLE, Rounding::TowardZero);
    let fma = |a, b, c| f64::from_bits(double.round(double.fma(a, b, c)));
    let least = f64::MIN_POSITIVE;
    // The sum is 2.75 of `least`, and seven eighths of its last place.
    assert_eq!(fma(1.75, least.next_up(), least), 2.75 * least);
    assert_eq!(fma(least, -least, 1.0), 1_f64.next_down());
    let huge = 2_f64.powi(1023);
    assert_eq!(fma(2_f64.next_up(), huge, -huge.next_down()), huge.next_up().next_up());
}
