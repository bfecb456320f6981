//! The folder rounds and flushes as the float mode says.

use nir::{Denormals, FloatMode, Info, Op, Rounding, Stage, Type, fold};

const ONE: u64 = 0x3f80_0000;
const MAX: u64 = 0x7f7f_ffff;
const INFINITY: u64 = 0x7f80_0000;

fn evaluate(mode: FloatMode, op: Op, [result, source]: [u8; 2], args: &[u64]) -> u64 {
    let info = Info { float_modes: [mode; 3], ..Info::new(Stage::Compute) };
    fold::evaluate(op, Type::scalar(result), Type::scalar(source), args, &info)
}

#[test]
fn results_round_to_nearest_or_toward_zero() {
    let just_above_a_tie = (1.0 + 1.0 / 2048.0 + 1e-12f64).to_bits();
    let cases = [
        (Op::FAdd, [32, 32], [ONE, (-1e-30f32).to_bits().into()], [ONE, ONE - 1]),
        (Op::FMul, [32, 32], [MAX, MAX], [INFINITY, MAX]),
        (Op::FLdexp, [32, 32], [ONE, 5000], [INFINITY, MAX]),
        (Op::FLdexp, [64, 64], [1f64.to_bits(), 5000], [f64::INFINITY, f64::MAX].map(f64::to_bits)),
        (Op::UToF, [32, 64], [u64::MAX, 0], [0x5f80_0000, 0x5f7f_ffff]),
        (Op::FResize, [16, 64], [just_above_a_tie, 0], [0x3c01, 0x3c00]),
    ];
    for (op, sizes, args, expected) in cases {
        let results = [Rounding::NearestEven, Rounding::TowardZero].map(|rounding| {
            evaluate(FloatMode { rounding, ..FloatMode::default() }, op, sizes, &args)
        });
        assert_eq!(results, expected, "{op:?}");
    }
}

#[test]
fn denormals_are_kept_or_flushed() {
    for (bits, expected) in [(16, [2, 2, 0]), (32, [0, 2, 0]), (64, [2, 2, 0])] {
        let results = [Denormals::Any, Denormals::Preserve, Denormals::Flush].map(|denormals| {
            evaluate(FloatMode { denormals, ..FloatMode::default() }, Op::FAdd, [bits; 2], &[1, 1])
        });
        assert_eq!(results, expected, "{bits} bits");
    }
}
