//! Rules out most of an operation's rules at once, by what its arguments are.

use super::{Pattern, rules_of};
use crate::{Data, Op, Shader, Type, Value};

/// A bit for each rule of one operation.
pub(crate) type Candidates = u64;

/// Operations with the same remainder are not told apart.
const CLASSES: usize = 64;
const BUCKETS: usize = 32;

struct Sieve {
    /// By the class of the operation that gives an argument, and by its place: the rules that allow that.
    allowed: [[Candidates; 3]; CLASSES],
    /// By the [`bucket`] of a 32-bit constant: the rules that allow it as the second argument.
    for_constant: [Candidates; BUCKETS],
    /// The rules that are also tried with the first two arguments exchanged.
    swappable: Candidates,
    /// The rules that need two arguments to be one value.
    repeating: Candidates,
}

/// By operation.
static SIEVES: [Sieve; Op::ALL.len()] = {
    let mut sieves = [Sieve::EMPTY; Op::ALL.len()];
    let mut op = 0;
    while op < sieves.len() {
        let (rules, mut rule) = (rules_of(Op::ALL[op]), 0);
        while rule < rules.len() {
            sieves[op].add(&rules[rule].pattern, 1 << rule);
            rule += 1;
        }
        op += 1;
    }
    sieves
};

impl Sieve {
    const EMPTY: Self = Self {
        allowed: [[0; 3]; CLASSES],
        for_constant: [Candidates::MAX; BUCKETS],
        swappable: 0,
        repeating: 0,
    };

    const fn add(&mut self, pattern: &Pattern, rule: Candidates) {
        let Pattern::Op(_, args) = pattern else { panic!("a pattern is an operation") };
        self.swappable |= if pattern.is_swappable() { rule } else { 0 };
        match **args {
            [_, Pattern::Integer(bits), ..] => self.require_constant(bits as u32, rule),
            [_, Pattern::Float(value), ..] => self.require_constant((value as f32).to_bits(), rule),
            _ => {}
        }
        let (mut names, mut index) = (0, 0);
        while index < args.len() {
            let allowed = &mut self.allowed;
            match args[index] {
                Pattern::Any(name) => {
                    self.repeating |= if names & 1 << name != 0 { rule } else { 0 };
                    names |= 1 << name;
                    let mut class = 0;
                    while class < CLASSES {
                        allowed[class][index] |= rule;
                        class += 1;
                    }
                }
                Pattern::Op(op, _) => allowed[class(op)][index] |= rule,
                _ => allowed[class(Op::Const)][index] |= rule,
            }
            index += 1;
        }
    }

    const fn require_constant(&mut self, bits: u32, rule: Candidates) {
        let mut other = 0;
        while other < BUCKETS {
            self.for_constant[other] &= if other == bucket(bits) { Candidates::MAX } else { !rule };
            other += 1;
        }
    }
}

/// Fibonacci hashing.
const fn bucket(bits: u32) -> usize {
    (bits.wrapping_mul(0x9e37_79b9) >> (32 - BUCKETS.ilog2())) as usize
}

const fn class(op: Op) -> usize {
    op as usize % CLASSES
}

/// The rules that may match an instruction.
#[inline(always)]
pub(crate) fn candidates(shader: &Shader, op: Op, args: &[Value]) -> Candidates {
    let sieve = &SIEVES[op as usize];
    let allowed = |place: usize, arg: Value| sieve.allowed[class(shader[arg].op)][place];
    let &[a, b, ref rest @ ..] = args else { return allowed(0, args[0]) };
    let mut rules = allowed(0, a) & allowed(1, b) | allowed(0, b) & allowed(1, a) & sieve.swappable;
    if let (Data::Constant(bits), Type::B32) = (shader[b].data, shader[b].ty) {
        rules &= sieve.for_constant[bucket(bits as u32)];
    }
    if let &[c] = rest {
        rules &= allowed(2, c);
    }
    if a == b || rest == [b] { rules } else { rules & !sieve.repeating }
}
