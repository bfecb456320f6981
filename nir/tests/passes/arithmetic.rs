//! Lowered divisions, products and conversions give what the operations themselves do.

use nir::{Op, Shader, Type, fold};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{CHECKED, compile, run};

const LANES: usize = 512;
const DIVISIONS: [Op; 4] = [Op::UDiv, Op::URem, Op::SDiv, Op::SRem];

/// A shader in which each lane replaces `%x` by `%result`, and has `%y` eight bytes further on.
fn kernel(rounding: &str, bits: u8, code: &str) -> Shader {
    let text = format!(
        "shader compute size_x={LANES}
        float_mode 16 rounding={rounding}
        float_mode 32 rounding={rounding}
        float_mode 64 rounding={rounding}
        %buffer:32x4 = descriptor 0
        %lane:32 = system value=localinvocationindex
        %at:32 = imul %lane, 16
        %x:{bits} = load %buffer, %at
        %y:{bits} = load %buffer, %at offset=8
        {code}
        store %buffer, %at, %result"
    );
    nir::parse(&text).unwrap()
}

fn edge_value(random: &mut SmallRng, bits: u8) -> u64 {
    let power = 1u64 << random.random_range(0..bits);
    let value = match random.random_range(0..3) {
        0 => power.wrapping_add_signed(random.random_range(-2..=2)),
        1 => random.random_range(0..power),
        _ => random.random(),
    };
    (if random.random() { value } else { value.wrapping_neg() }) & Type::scalar(bits).mask()
}

/// A dividend that is often next to a multiple of the divisor.
fn dividend(random: &mut SmallRng, bits: u8, divisor: u64) -> u64 {
    let value = edge_value(random, bits);
    if random.random() {
        value
    } else {
        (value - value % divisor).wrapping_sub(random.random_range(0..2))
    }
}

fn check(shader: &Shader, lowered: Op, mut inputs: impl FnMut() -> [u64; 2]) {
    let inputs: Vec<[u64; 2]> = (0..LANES).map(|_| inputs()).collect();
    let bytes: Vec<u8> = inputs.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
    let compiled = compile(shader, CHECKED);
    for &value in compiled.body.iter().filter(|&&value| compiled[value].op == lowered) {
        let sizes = [value, compiled.args(value)[0]].map(|it| compiled[it].ty.bits);
        assert!(!DIVISIONS.contains(&lowered) && sizes.contains(&32), "not lowered:\n{compiled}");
    }
    let (expected, actual) = (run(shader, &bytes), run(&compiled, &bytes));
    for ((expected, actual), input) in expected.chunks(16).zip(actual.chunks(16)).zip(inputs) {
        assert_eq!(expected, actual, "on {input:#x?}:\n{shader}\n{compiled}");
    }
}

#[test]
fn by_variables() {
    let random = &mut SmallRng::seed_from_u64(1);
    for op in DIVISIONS.into_iter().chain([Op::UMulHigh, Op::SMulHigh]) {
        for (bits, rounding) in
            [8, 16, 32, 64].into_iter().flat_map(|it| [(it, "any"), (it, "towardzero")])
        {
            let shader =
                kernel(rounding, bits, &format!("%result:{bits} = {} %x, %y", op.info().name));
            for _ in 0..4 {
                check(&shader, op, || {
                    let divisor = edge_value(random, bits).max(1);
                    [dividend(random, bits, divisor), divisor]
                });
            }
        }
    }
}

#[test]
fn by_constants() {
    let random = &mut SmallRng::seed_from_u64(2);
    for op in DIVISIONS {
        for (bits, round) in
            [8, 16, 32, 64].into_iter().flat_map(|bits| (1..60).map(move |it| (bits, it)))
        {
            let divisor = if round < 16 { round } else { edge_value(random, bits).max(1) };
            let mask = if round % 3 == 0 { edge_value(random, bits) } else { u64::MAX };
            let code = format!(
                "%bounded:{bits} = and %x, {mask:#x}:{bits}\n%result:{bits} = {} %bounded, {divisor:#x}:{bits}",
                op.info().name
            );
            check(&kernel("any", bits, &code), op, || [dividend(random, bits, divisor), 0]);
        }
    }
}

#[test]
fn between_floats_and_64_bit_integers() {
    let random = &mut SmallRng::seed_from_u64(3);
    for (bits, rounding) in
        [16, 32, 64].into_iter().flat_map(|it| [(it, "any"), (it, "towardzero")])
    {
        for op in [Op::UToF, Op::SToF] {
            let shader = kernel(rounding, 64, &format!("%result:{bits} = {} %x", op.info().name));
            check(&shader, op, || [edge_value(random, 64), 0]);
        }
        for op in [Op::FToU, Op::FToS] {
            let shader = kernel(rounding, bits, &format!("%result:64 = {} %x", op.info().name));
            let largest = if bits == 16 {
                15.9
            } else if op == Op::FToS {
                62.9
            } else {
                63.9
            };
            check(&shader, op, || {
                let sign = if op == Op::FToS && random.random() { -1.0 } else { 1.0 };
                [fold::encode_float(sign * f64::exp2(random.random_range(-2.0..largest)), bits), 0]
            });
        }
    }
}
