//! Evaluates both sides of every rule, in every size that it fits, on edge values.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::*;
use crate::fold::{decode_float, encode_float, evaluate};
use crate::validate::check_alu;
use crate::{Denormals, Info, Rounding, Stage};

/// Each rule is tried until it has applied this often, or the attempts run out.
const TRIALS: usize = 1500;
const ATTEMPTS: usize = 100_000;
const SIZES: [u8; 5] = [1, 8, 16, 32, 64];
const FLOATS: [f64; 12] =
    [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 7.0, 1e-40, 6e4, f64::INFINITY, f64::NAN];
/// Inexact rules are held to real arithmetic only here.
const TAME_FLOATS: [f64; 7] = [0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 6.0];

fn edge_value(random: &mut SmallRng, ty: Type, tame: bool) -> u64 {
    let sign = if random.random() { 1.0 } else { -1.0 };
    let power = 1u64 << random.random_range(0..ty.bits);
    let bits = match random.random_range(0..8) {
        _ if tame && ty.bits >= 16 => {
            encode_float(sign * TAME_FLOATS.choose(random).unwrap(), ty.bits)
        }
        0 | 1 if ty.bits >= 16 => encode_float(sign * FLOATS.choose(random).unwrap(), ty.bits),
        2 => power,
        3 => power - 1,
        4 => power.wrapping_neg(),
        5 => random.random_range(0..70),
        6 => random.random_range(0..3),
        _ => random.random(),
    };
    bits & ty.mask()
}

struct Trial<'a> {
    random: &'a mut SmallRng,
    info: Info,
    names: [(Type, u64); NAMES],
    whole: Type,
    source: Type,
    /// While the pattern is evaluated: its conversions and lone literals take any type.
    guessing: bool,
    all_unwrapped: bool,
    any_wrapped: bool,
    saw_nan: bool,
}

impl Trial<'_> {
    fn facts(&self) -> Match {
        let operand = |(ty, bits): (Type, u64)| Operand {
            bits: ty.bits.into(),
            bound: Bound { max: bits, trailing_zeros: bits.trailing_zeros() },
        };
        let [a, b, _, _, k, l, m] = self.names;
        let (bits, source_bits) = (self.whole.bits.into(), self.source.bits.into());
        Match { bits, source_bits, a: operand(a), b: operand(b), k: k.1, l: l.1, m: m.1 }
    }

    /// `None` if the types do not fit.
    fn evaluate(&mut self, pattern: &Pattern, literal_ty: Type) -> Option<(Type, u64)> {
        let (op, patterns) = match *pattern {
            Pattern::Any(name) | Pattern::Constant(name) => return Some(self.names[name]),
            Pattern::Op(op, patterns) => (op, patterns),
            Pattern::Float(_) if literal_ty.bits < 16 => return None,
            _ => return Some((literal_ty, pattern.literal(literal_ty, || self.facts()))),
        };
        let guess = Type::scalar(*SIZES.choose(self.random).unwrap());
        let whole = if self.guessing { guess } else { self.whole };
        let (mut types, mut args) = ([Type::VOID; 3], [0; 3]);
        for literals in [false, true] {
            for (index, arg) in
                patterns.iter().enumerate().filter(|it| it.1.is_literal() == literals)
            {
                (types[index], args[index]) =
                    self.evaluate(arg, literal_type(op, index, &types, whole))?;
            }
        }
        let ty = result_type(op, &types, whole);
        check_alu(op, ty, &types[..patterns.len()]).ok()?;
        if self.guessing {
            self.source = types[0];
        }
        let second = if op == Op::Shl { args[1] % u64::from(ty.bits) } else { args[1] };
        let unwrapped = Bound::unwrapped(op, ty, Bound::at_most(args[0]), Bound::at_most(second));
        self.all_unwrapped &= unwrapped.is_some() || op == Op::And;
        let is_folded =
            patterns.iter().all(|it| it.is_literal() || matches!(it, Pattern::Constant(_)));
        self.any_wrapped |=
            matches!(op, Op::IAdd | Op::IMul | Op::Shl) && unwrapped.is_none() && !is_folded;
        self.saw_nan |= op.is(Properties::FLOAT) && decode_float(args[0], types[0].bits).is_nan();
        Some((ty, evaluate(op, ty, types[0], &args, &self.info)))
    }
}

/// Checks a rule on one set of inputs, and returns whether it applied to them.
fn try_rule(op: Op, rule: &Rule, random: &mut SmallRng) -> bool {
    let usual = *SIZES.choose(random).unwrap();
    let names = std::array::from_fn(|name| {
        let likely =
            [usual, usual, usual, if name == 2 { 1 } else { 32 }, *SIZES.choose(random).unwrap()];
        let ty = Type::scalar(*likely.choose(random).unwrap());
        (ty, edge_value(random, ty, !rule.exact))
    });
    let mut info = Info::new(Stage::Compute);
    for mode in info.float_modes.iter_mut().filter(|_| rule.exact) {
        mode.denormals = *[Denormals::Preserve, Denormals::Flush].choose(random).unwrap();
        mode.rounding = *[Rounding::Any, Rounding::TowardZero].choose(random).unwrap();
    }
    let (whole, source) = (Type::VOID, Type::VOID);
    let mut trial = Trial {
        random,
        info,
        names,
        whole,
        source,
        guessing: true,
        all_unwrapped: true,
        any_wrapped: false,
        saw_nan: false,
    };
    let Some((ty, before)) = trial.evaluate(&rule.pattern, whole) else { return false };
    (trial.whole, trial.guessing, trial.any_wrapped) = (ty, false, false);
    if !rule.guard.is_none_or(|guard| guard(&trial.facts())) || (trial.saw_nan && !rule.exact) {
        return false;
    }
    let promises_no_wrap = trial.all_unwrapped;
    let context = || format!("{:?} on {names:x?}", rule.pattern);
    let (new_ty, after) =
        trial.evaluate(&rule.replacement, ty).unwrap_or_else(|| panic!("ill-typed: {}", context()));
    assert_eq!(ty, new_ty, "{}", context());
    assert!(!(promises_no_wrap && trial.any_wrapped), "wraps: {}", context());

    let gives_float =
        op.is(Properties::FLOAT) && ty.bits >= 16 && !matches!(op, Op::FToS | Op::FToU);
    let (x, y) = (decode_float(before, ty.bits), decode_float(after, ty.bits));
    let close = (x - y).abs() <= 0.01 * x.abs().max(1.0);
    let agree =
        before == after || (gives_float && ((x.is_nan() && y.is_nan()) || (!rule.exact && close)));
    assert!(agree, "{before:#x} became {after:#x}: {}", context());
    true
}

#[test]
fn every_rule_holds_on_edge_values() {
    let mut random = SmallRng::seed_from_u64(1);
    for &op in Op::ALL {
        for rule in rules_of(op) {
            let attempts = (0..ATTEMPTS).filter(|_| try_rule(op, rule, &mut random));
            let applied = attempts.take(TRIALS).count();
            assert!(applied >= 20, "{:?} applied only {applied} times", rule.pattern);
        }
    }
}
