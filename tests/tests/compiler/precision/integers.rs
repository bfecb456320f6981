//! Integer operations, which are exact.

use super::{Checker, Floats, expect_bits};

/// An argument, read both ways.
#[derive(Clone, Copy)]
pub struct Int {
    pub u: i128,
    pub s: i128,
    bits: u32,
}

impl Int {
    pub fn new(value: u64, bits: u32) -> Self {
        Self { u: value.into(), s: ((value << (64 - bits)) as i64 >> (64 - bits)).into(), bits }
    }

    /// As a shift count.
    fn count(self) -> Option<u32> {
        (self.u < self.bits.into()).then_some(self.u as u32)
    }

    /// As a signed divisor of `dividend`.
    fn divisor(self, dividend: Self) -> Option<i128> {
        (self.s != 0 && (self.s, dividend.s) != (-1, -1 << (self.bits - 1))).then_some(self.s)
    }
}

pub fn edge_values(bits: u32) -> Vec<u64> {
    let (mask, sign) = (u64::MAX >> (64 - bits), 1 << (bits - 1));
    let small = [0, 1, 2, 3, 7, u64::from(bits) / 2, u64::from(bits) - 1, u64::from(bits)];
    let half = 1 << (bits / 2);
    let large = [
        half - 1,
        half,
        sign - 1,
        sign,
        sign + 1,
        mask - 6,
        mask - 1,
        mask,
        0x9e37_79b9_7f4a_7c15,
        0x100_0001,
    ];
    small.into_iter().chain(large).map(|value| value & mask).collect()
}

/// `None` where the result is undefined.
type Reference = fn(Int, Int, Int) -> Option<i128>;

const ANY_SIZE: &[(&str, Reference)] = &[
    ("OpIAdd %a %b", |a, b, _| Some(a.u + b.u)),
    ("OpISub %a %b", |a, b, _| Some(a.u - b.u)),
    ("OpIMul %a %b", |a, b, _| Some(a.s * b.s)),
    ("OpSNegate %a", |a, _, _| Some(-a.s)),
    ("OpUDiv %a %b", |a, b, _| a.u.checked_div(b.u)),
    ("OpUMod %a %b", |a, b, _| a.u.checked_rem(b.u)),
    ("OpSDiv %a %b", |a, b, _| Some(a.s / b.divisor(a)?)),
    ("OpSRem %a %b", |a, b, _| Some(a.s % b.divisor(a)?)),
    ("OpSMod %a %b", |a, b, _| Some((a.s % b.divisor(a)? + b.s) % b.s)),
    ("OpNot %a", |a, _, _| Some(!a.u)),
    ("OpBitwiseAnd %a %b", |a, b, _| Some(a.u & b.u)),
    ("OpBitwiseOr %a %b", |a, b, _| Some(a.u | b.u)),
    ("OpBitwiseXor %a %b", |a, b, _| Some(a.u ^ b.u)),
    ("OpShiftLeftLogical %a %b", |a, b, _| Some(a.u << b.count()?)),
    ("OpShiftRightLogical %a %b", |a, b, _| Some(a.u >> b.count()?)),
    ("OpShiftRightArithmetic %a %b", |a, b, _| Some(a.s >> b.count()?)),
    ("%p = OpIAddCarry %Tpair %a %b;%r = OpCompositeExtract %T %p 1", |a, b, _| {
        Some((a.u + b.u) >> a.bits)
    }),
    ("%p = OpISubBorrow %Tpair %a %b;%r = OpCompositeExtract %T %p 1", |a, b, _| {
        Some((a.u < b.u).into())
    }),
    ("%p = OpSMulExtended %Tpair %a %b;%r = OpCompositeExtract %T %p 1", |a, b, _| {
        Some((a.s * b.s) >> a.bits)
    }),
    ("%p = OpUMulExtended %Tpair %a %b;%r = OpCompositeExtract %T %p 1", |a, b, _| {
        Some(a.u.wrapping_mul(b.u) >> a.bits)
    }),
    ("%r = OpIEqual %bool %a %b", |a, b, _| Some((a.u == b.u).into())),
    ("%r = OpINotEqual %bool %a %b", |a, b, _| Some((a.u != b.u).into())),
    ("%r = OpULessThan %bool %a %b", |a, b, _| Some((a.u < b.u).into())),
    ("%r = OpULessThanEqual %bool %a %b", |a, b, _| Some((a.u <= b.u).into())),
    ("%r = OpUGreaterThan %bool %a %b", |a, b, _| Some((a.u > b.u).into())),
    ("%r = OpUGreaterThanEqual %bool %a %b", |a, b, _| Some((a.u >= b.u).into())),
    ("%r = OpSLessThan %bool %a %b", |a, b, _| Some((a.s < b.s).into())),
    ("%r = OpSLessThanEqual %bool %a %b", |a, b, _| Some((a.s <= b.s).into())),
    ("%r = OpSGreaterThan %bool %a %b", |a, b, _| Some((a.s > b.s).into())),
    ("%r = OpSGreaterThanEqual %bool %a %b", |a, b, _| Some((a.s >= b.s).into())),
    ("%p = OpULessThan %bool %a %b;%r = OpSelect %T %p %b %c", |a, b, c| {
        Some(if a.u < b.u { b.u } else { c.u })
    }),
    ("SAbs %a", |a, _, _| Some(a.s.abs())),
    ("SSign %a", |a, _, _| Some(a.s.signum())),
    ("UMin %a %b", |a, b, _| Some(a.u.min(b.u))),
    ("UMax %a %b", |a, b, _| Some(a.u.max(b.u))),
    ("SMin %a %b", |a, b, _| Some(a.s.min(b.s))),
    ("SMax %a %b", |a, b, _| Some(a.s.max(b.s))),
    ("UClamp %a %b %c", |a, b, c| (b.u <= c.u).then(|| a.u.clamp(b.u, c.u))),
    ("SClamp %a %b %c", |a, b, c| (b.s <= c.s).then(|| a.s.clamp(b.s, c.s))),
];

/// Vulkan has these in 32 bits only.
const DWORDS: &[(&str, Reference)] = &[
    ("OpBitCount %a", |a, _, _| Some(a.u.count_ones().into())),
    ("OpBitReverse %a", |a, _, _| Some((a.u as u32).reverse_bits().into())),
    ("OpBitFieldUExtract %a %b %c", |a, b, c| Some((a.u & field(b, c)?) >> b.u)),
    ("OpBitFieldSExtract %a %b %c", |a, b, c| {
        let value = (a.u & field(b, c)?) >> b.u;
        Some(if c.u == 0 { 0 } else { Int::new(value as u64, c.u as u32).s })
    }),
    ("%n = OpNot %T %a;%r = OpBitFieldInsert %T %n %a %b %c", |a, b, c| {
        let field = field(b, c)?;
        Some(!a.u & !field | a.u << b.u & field)
    }),
    ("FindILsb %a", |a, _, _| Some(if a.u == 0 { -1 } else { a.u.trailing_zeros().into() })),
    ("FindUMsb %a", |a, _, _| Some(a.u.checked_ilog2().map_or(-1, i128::from))),
    ("FindSMsb %a", |a, _, _| Some(a.s.max(!a.s).checked_ilog2().map_or(-1, i128::from))),
];

/// The mask of a bit field, if it lies within 32 bits.
fn field(offset: Int, count: Int) -> Option<i128> {
    (offset.u + count.u <= 32).then(|| ((1 << count.u) - 1) << offset.u)
}

fn check(checker: &mut Checker, operations: &[(&str, Reference)], bits: u32) {
    for (code, reference) in operations {
        checker.check(code, &format!("u{bits}"), &edge_values(bits), |args, result| {
            let [a, b, c] = args.map(|value| Int::new(value, bits));
            expect_bits(
                reference(a, b, c).map(|value| value as u64 & u64::MAX >> (64 - bits)),
                result,
            )
        });
    }
}

#[test]
fn integer_operations() {
    Checker::run(Floats::Relaxed, |checker| {
        [8, 16, 32, 64].into_iter().for_each(|bits| check(checker, ANY_SIZE, bits));
        check(checker, DWORDS, 32);
    });
}

#[test]
fn boolean_operations() {
    type Reference = fn(bool, bool) -> bool;
    let operations: [(&str, Reference); 5] = [
        ("OpLogicalAnd %bool %p %q", |p, q| p && q),
        ("OpLogicalOr %bool %p %q", |p, q| p || q),
        ("OpLogicalEqual %bool %p %q", |p, q| p == q),
        ("OpLogicalNotEqual %bool %p %q", |p, q| p != q),
        ("OpLogicalNot %bool %p", |p, _| !p),
    ];
    Checker::run(Floats::Relaxed, |checker| {
        for (operation, reference) in operations {
            let code =
                format!("%p = OpIEqual %bool %a %1;%q = OpIEqual %bool %b %1;%r = {operation}");
            checker.check(&code, "u32", &[0, 1], |[a, b, _], result| {
                expect_bits(Some(reference(a == 1, b == 1).into()), result)
            });
        }
    });
}
