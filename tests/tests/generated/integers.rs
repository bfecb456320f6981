//! Integer operations of every size on edge values, against the host's arithmetic.

use crate::operations::{Encoding, assert_none_wrong, evaluate, triples};

/// The operands, as unsigned and as signed numbers.
#[derive(Clone, Copy)]
struct Operands {
    bits: u32,
    u: [i128; 3],
    s: [i128; 3],
}

impl Operands {
    fn count(self) -> u32 {
        self.u[1] as u32 % self.bits
    }

    /// The offset and the length of a field in 32 bits.
    fn field(self) -> (u32, u32) {
        let offset = self.u[1] as u32 % 32;
        (offset, (self.u[2] as u32 % 64).min(32 - offset))
    }
}

/// An expression, and its value where it is defined. `S` is the signed type.
type Operation = (&'static str, fn(Operands) -> Option<i128>);

fn highest_bit(value: i128) -> Option<i128> {
    Some(value.checked_ilog2().map_or(-1, i128::from))
}

fn median(mut values: [i128; 3]) -> Option<i128> {
    values.sort_unstable();
    Some(values[1])
}

const ANY_SIZE: &[Operation] = &[
    ("x + y", |o| Some(o.u[0] + o.u[1])),
    ("x - y", |o| Some(o.u[0] - o.u[1])),
    ("x * y", |o| Some(o.s[0] * o.s[1])),
    ("x * y + z", |o| Some(o.s[0] * o.s[1] + o.s[2])),
    ("-S(x)", |o| Some(-o.s[0])),
    ("x / y", |o| o.u[0].checked_div(o.u[1])),
    ("x % y", |o| o.u[0].checked_rem(o.u[1])),
    ("S(x) / S(y)", |o| o.s[0].checked_div(o.s[1]).filter(|&q| q < 1 << (o.bits - 1))),
    ("S(x) % S(y)", |o| (o.s[1] != 0 && o.s[1] != -1).then(|| (o.s[0] % o.s[1] + o.s[1]) % o.s[1])),
    ("x / T(7)", |o| Some(o.u[0] / 7)),
    ("x % T(10)", |o| Some(o.u[0] % 10)),
    ("S(x) / S(-7)", |o| Some(o.s[0] / -7)),
    ("S(x) / S(8)", |o| Some(o.s[0] / 8)),
    ("S(x) % S(8)", |o| Some(o.s[0].rem_euclid(8))),
    ("S(x) % S(6)", |o| Some(o.s[0].rem_euclid(6))),
    ("x & y", |o| Some(o.u[0] & o.u[1])),
    ("x | y", |o| Some(o.u[0] | o.u[1])),
    ("x ^ y", |o| Some(o.u[0] ^ o.u[1])),
    ("~x", |o| Some(!o.u[0])),
    ("x << COUNT", |o| Some(o.u[0] << o.count())),
    ("x >> COUNT", |o| Some(o.u[0] >> o.count())),
    ("S(x) >> COUNT", |o| Some(o.s[0] >> o.count())),
    ("x == y", |o| Some((o.u[0] == o.u[1]).into())),
    ("x != y", |o| Some((o.u[0] != o.u[1]).into())),
    ("x < y", |o| Some((o.u[0] < o.u[1]).into())),
    ("x <= y", |o| Some((o.u[0] <= o.u[1]).into())),
    ("x > y", |o| Some((o.u[0] > o.u[1]).into())),
    ("x >= y", |o| Some((o.u[0] >= o.u[1]).into())),
    ("S(x) < S(y)", |o| Some((o.s[0] < o.s[1]).into())),
    ("S(x) <= S(y)", |o| Some((o.s[0] <= o.s[1]).into())),
    ("S(x) > S(y)", |o| Some((o.s[0] > o.s[1]).into())),
    ("S(x) >= S(y)", |o| Some((o.s[0] >= o.s[1]).into())),
    ("abs(S(x))", |o| Some(o.s[0].abs())),
    ("sign(S(x))", |o| Some(o.s[0].signum())),
    ("min(x, y)", |o| Some(o.u[0].min(o.u[1]))),
    ("max(x, y)", |o| Some(o.u[0].max(o.u[1]))),
    ("min(S(x), S(y))", |o| Some(o.s[0].min(o.s[1]))),
    ("max(S(x), S(y))", |o| Some(o.s[0].max(o.s[1]))),
    ("clamp(x, y, z)", |o| (o.u[1] <= o.u[2]).then(|| o.u[0].clamp(o.u[1], o.u[2]))),
    ("clamp(S(x), S(y), S(z))", |o| (o.s[1] <= o.s[2]).then(|| o.s[0].clamp(o.s[1], o.s[2]))),
    ("int8_t(x)", |o| Some((o.s[0] as i8).into())),
    ("int16_t(x)", |o| Some((o.s[0] as i16).into())),
    ("int(S(x))", |o| Some((o.s[0] as i32).into())),
    ("float(x)", |o| Some(o.u[0] as f32 as i128).filter(|&r| r < 1 << o.bits)),
    ("S(float(S(x)))", |o| Some(o.s[0] as f32 as i128).filter(|&r| r < 1 << (o.bits - 1))),
    ("double(x)", |o| Some(o.u[0] as f64 as i128).filter(|&r| r < 1 << o.bits)),
    ("S(double(S(x)))", |o| Some(o.s[0] as f64 as i128).filter(|&r| r < 1 << (o.bits - 1))),
    ("S(float16_t(S(x)))", |o| (o.s[0].abs() <= 2048).then_some(o.s[0])),
];

const WORDS_ONLY: &[Operation] = &[
    ("uaddCarry(x, y, u), u", |o| Some((o.u[0] + o.u[1]) >> 32)),
    ("usubBorrow(x, y, u), u", |o| Some((o.u[0] < o.u[1]).into())),
    ("umulExtended(x, y, u, v), u", |o| Some((o.u[0] * o.u[1]) >> 32)),
    ("imulExtended(S(x), S(y), n, m), n", |o| Some((o.s[0] * o.s[1]) >> 32)),
    ("bitCount(x)", |o| Some(o.u[0].count_ones().into())),
    ("bitfieldReverse(x)", |o| Some((o.u[0] as u32).reverse_bits().into())),
    ("findLSB(x)", |o| Some(if o.u[0] == 0 { -1 } else { o.u[0].trailing_zeros().into() })),
    ("findMSB(x)", |o| highest_bit(o.u[0])),
    ("findMSB(S(x))", |o| highest_bit(o.s[0].max(!o.s[0]))),
    ("bitfieldExtract(x, FIELD)", |o| Some(o.u[0] >> o.field().0 & ((1 << o.field().1) - 1))),
    ("bitfieldExtract(S(x), FIELD)", |o| {
        Some(
            (o.s[0] >> o.field().0)
                .checked_shl(128 - o.field().1)
                .map_or(0, |top| top >> (128 - o.field().1)),
        )
    }),
    ("bitfieldInsert(x, ~x >> y % 32u, FIELD)", |o| {
        Some(o.u[0] ^ ((1 << o.field().1) - 1) << o.field().0)
    }),
    ("min3(x, y, z)", |o| o.u.into_iter().min()),
    ("max3(S(x), S(y), S(z))", |o| o.s.into_iter().max()),
    ("mid3(x, y, z)", |o| median(o.u)),
    ("mid3(S(x), S(y), S(z))", |o| median(o.s)),
    ("packUnorm4x8(unpackUnorm4x8(x))", |o| Some(o.u[0])),
    ("packUnorm2x16(unpackUnorm2x16(x))", |o| Some(o.u[0])),
    ("packSnorm4x8(unpackSnorm4x8(x))", |o| {
        Some(
            u32::from_le_bytes((o.u[0] as u32).to_le_bytes().map(|b| (b as i8).max(-127) as u8))
                .into(),
        )
    }),
    ("packSnorm2x16(unpackSnorm2x16(x)) >> 16", |o| Some((o.s[0] >> 16).max(-32767) & 0xffff)),
    ("packHalf2x16(unpackHalf2x16(x & 0xb3ffb3ffu | 0x04000400u))", |o| {
        Some(o.u[0] & 0xb3ff_b3ff | 0x0400_0400)
    }),
    ("unpackDouble2x32(-packDouble2x32(uvec2(x, y & 0xbfffffffu | 0x100000u))).y", |o| {
        Some((o.u[1] & 0xbfff_ffff | 0x10_0000) ^ 1 << 31)
    }),
];

fn check(bits: u32, operations: &[Operation]) {
    let prelude = format!(
        "#define T uint{bits}_t
        #define S int{bits}_t
        #define DECODE T
        #define ENCODE uint64_t
        #define COUNT (uint(y) % {bits}u)
        #define FIELD int(y % 32u), int(min(z % 64u, 32u - y % 32u))"
    );
    let (mask, top) = (u64::MAX >> (64 - bits), 1 << (bits - 1));
    let small = [0, 1, 2, 3, 7, 10, 31, 32, 33, 127, 255, 0xffff, 0x100_0001, 1 << 32];
    let large = [top - 1, top, top + 1, !0, !1, !6, 0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3211];
    let operands =
        triples(&small.iter().chain(&large).map(|value| value & mask).collect::<Vec<_>>());
    let expressions: Vec<_> = operations.iter().map(|operation| operation.0).collect();
    let Some(results) = evaluate(&Encoding { prelude, bits }, &expressions, &operands) else {
        return;
    };

    assert_none_wrong(operations.iter().enumerate().filter_map(
        |(column, (expression, reference))| {
            operands.iter().zip(&results).find_map(|(values, results)| {
                let signed = values.map(|value| i128::from(value) << (128 - bits) >> (128 - bits));
                let expected = reference(Operands { bits, u: values.map(i128::from), s: signed })?
                    as u64
                    & mask;
                let got = results[column];
                (got != expected)
                    .then(|| format!("{expression} of {values:x?} is {got:#x}, not {expected:#x}"))
            })
        },
    ));
}

#[test]
fn of_8_bits() {
    check(8, ANY_SIZE);
}

#[test]
fn of_16_bits() {
    check(16, ANY_SIZE);
}

#[test]
fn of_32_bits() {
    check(32, &[ANY_SIZE, WORDS_ONLY].concat());
}

#[test]
fn of_64_bits() {
    check(64, ANY_SIZE);
}
