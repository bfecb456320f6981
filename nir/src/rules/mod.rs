//! Algebraic rules, as data. The builder applies the first that matches a new ALU instruction.
//!
//! Rules are grouped by that instruction's operation, and list its arguments:
//!
//! ```text
//! IAdd { ((IAdd a K) L) = (IAdd a (IAdd K L)); }
//! FMul { (a [0.0]) ~ [0.0]; }
//! ```
//!
//! | Written | Means |
//! | --- | --- |
//! | `=` | exact: the same bits for all inputs, but for which NaN |
//! | `~` | inexact: the same real number. Not for `EXACT` operations or under float controls |
//! | `a b c d` | any value; the same one where a name repeats |
//! | `K L M` | any constant |
//! | `7`, `ONES`, `[1.5]` | that integer or boolean, all bits set, that float |
//! | `{\|m\| ...}` | a constant computed from the [`Match`] |
//! | `if \|m\| ...` | a condition on the [`Match`] |
//!
//! A literal has the type of the argument beside it, and a conversion that of the whole. Constants
//! are the last of commutative arguments, and other orders are tried. The builder does not know
//! what else uses a value, so a rule must be no loss even if all that it matched stays.

/// See the module's documentation.
macro_rules! rules {
    (@exact =) => { true };
    (@exact ~) => { false };
    (@guard) => { None };
    (@guard $guard:expr) => { Some($guard) };
    ($($op:ident { $(($($arg:tt)*) $relation:tt $replacement:tt $(if $guard:expr)?;)* })*) => {
        pub(super) const fn rules(op: crate::Op) -> &'static [super::Rule] {
            match op {
                $(crate::Op::$op => const { &[$(super::Rule::new(
                    pattern!(($op $($arg)*)),
                    pattern!($replacement),
                    rules!(@exact $relation),
                    rules!(@guard $($guard)?),
                )),*] },)*
                _ => &[],
            }
        }
    };
}

macro_rules! pattern {
    (a) => { super::Pattern::Any(0) };
    (b) => { super::Pattern::Any(1) };
    (c) => { super::Pattern::Any(2) };
    (d) => { super::Pattern::Any(3) };
    (K) => { super::Pattern::Constant(4) };
    (L) => { super::Pattern::Constant(5) };
    (M) => { super::Pattern::Constant(6) };
    (ONES) => { super::Pattern::Integer(u64::MAX) };
    ([$float:expr]) => { super::Pattern::Float($float) };
    ({$compute:expr}) => { super::Pattern::Computed($compute) };
    (($op:ident $($arg:tt)*)) => { super::Pattern::Op(crate::Op::$op, &[$(pattern!($arg)),*]) };
    ($integer:literal) => { super::Pattern::Integer($integer) };
}

mod float;
mod integer;
mod logic;
mod matcher;
mod sieve;
#[cfg(test)]
mod tests;

pub(crate) use matcher::apply;
pub(crate) use sieve::candidates;

use crate::{Bound, Op, Properties, ResultType, Type, fold};

/// `a` to `d`, and `K` to `M`.
const NAMES: usize = 7;

const fn rules_of(op: Op) -> &'static [Rule] {
    if op.is(Properties::FLOAT) {
        return float::rules(op);
    }
    match integer::rules(op) {
        [] => logic::rules(op),
        found => found,
    }
}

#[derive(Debug)]
enum Pattern {
    Any(usize),
    Constant(usize),
    Integer(u64),
    Float(f64),
    Computed(fn(&Match) -> u64),
    Op(Op, &'static [Pattern]),
}

#[derive(Debug)]
struct Rule {
    pattern: Pattern,
    replacement: Pattern,
    exact: bool,
    guard: Option<fn(&Match) -> bool>,
    /// How many operations in the pattern are tried both ways round.
    swaps: u32,
}

impl Rule {
    const fn new(
        pattern: Pattern,
        replacement: Pattern,
        exact: bool,
        guard: Option<fn(&Match) -> bool>,
    ) -> Self {
        Self { swaps: pattern.swaps(), pattern, replacement, exact, guard }
    }
}

impl Pattern {
    const fn is_swappable(&self) -> bool {
        matches!(self, Self::Op(op, [_, Self::Any(_) | Self::Op(..), ..]) if op.is(Properties::COMMUTATIVE))
    }

    const fn swaps(&self) -> u32 {
        let Self::Op(_, args) = self else { return 0 };
        let (mut swaps, mut index) = (self.is_swappable() as u32, 0);
        while index < args.len() {
            swaps += args[index].swaps();
            index += 1;
        }
        swaps
    }

    fn is_literal(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Float(_) | Self::Computed(_))
    }

    /// The bits of a literal in this type.
    fn literal(&self, ty: Type, matched: impl FnOnce() -> Match) -> u64 {
        match *self {
            Self::Integer(bits) => bits & ty.mask(),
            Self::Float(value) => fold::encode_float(value, ty.bits),
            Self::Computed(compute) => compute(&matched()) & ty.mask(),
            _ => unreachable!("{self:?} is no literal"),
        }
    }
}

/// The type of the literal at `index`, given those of the other arguments and of the whole.
fn literal_type(op: Op, index: usize, args: &[Type], whole: Type) -> Type {
    let beside = match op {
        Op::Select if index == 0 => return Type::BOOL,
        Op::Select => &args[1..],
        _ if op.takes_count() && index == 1 => return Type::B32,
        _ if op.takes_count() => &[],
        _ => args,
    };
    beside.iter().copied().find(|&ty| ty != Type::VOID).unwrap_or(whole)
}

fn result_type(op: Op, args: &[Type], whole: Type) -> Type {
    match op.info().result {
        ResultType::Bool => Type::BOOL,
        ResultType::B32 => Type::B32,
        ResultType::Arg(index) => args[usize::from(index)],
        _ if op == Op::HighHalf => Type::scalar(args[0].bits / 2),
        _ => whole,
    }
}

/// What a condition or a computed constant may ask about a match.
#[derive(Clone, Copy)]
struct Match {
    /// The sizes of the result and of the first argument.
    bits: u32,
    source_bits: u32,
    a: Operand,
    b: Operand,
    k: u64,
    l: u64,
    m: u64,
}

#[derive(Clone, Copy)]
struct Operand {
    bits: u32,
    bound: Bound,
}

impl Operand {
    /// Whether it is known not to be negative.
    fn is_natural(self) -> bool {
        self.bound.fits(self.bits - 1)
    }
}

impl Match {
    /// All the bits of the result.
    fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Whether a constant is not negative, in the size of the first argument.
    fn is_natural(&self, constant: u64) -> bool {
        constant >> (self.source_bits - 1) == 0
    }
}

fn both_natural(m: &Match) -> bool {
    m.a.is_natural() && m.b.is_natural()
}
