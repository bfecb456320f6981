//! Arithmetic and comparisons, one component at a time.

use nir::{Flags, Float, Int, Op, Value};
use spirv::Op as Spv;

use super::Translator;
use super::integer;
use super::types::Class;
use crate::binary::Instruction;
use crate::decorations::Marks;
use crate::error::{Result, require, unsupported};

/// The smallest normal half-precision float.
const MIN_NORMAL_F16: f64 = 1.0 / 16384.0;

/// The class of the operands, the nir operation, and whether it takes them in the other order.
fn direct(op: Spv) -> Option<(Class, Op, bool)> {
    use Class::{Bool, Float, Int};
    Some(match op {
        Spv::FAdd => (Float, Op::FAdd, false),
        Spv::FMul => (Float, Op::FMul, false),
        Spv::FOrdEqual => (Float, Op::FEq, false),
        Spv::FUnordNotEqual => (Float, Op::FNe, false),
        Spv::FOrdLessThan => (Float, Op::FLt, false),
        Spv::FOrdGreaterThan => (Float, Op::FLt, true),
        Spv::FOrdGreaterThanEqual => (Float, Op::FGe, false),
        Spv::FOrdLessThanEqual => (Float, Op::FGe, true),
        Spv::ISub => (Int, Op::ISub, false),
        Spv::UDiv => (Int, Op::UDiv, false),
        Spv::SDiv => (Int, Op::SDiv, false),
        Spv::UMod => (Int, Op::URem, false),
        Spv::SRem => (Int, Op::SRem, false),
        Spv::BitwiseAnd => (Int, Op::And, false),
        Spv::BitwiseOr => (Int, Op::Or, false),
        Spv::BitwiseXor => (Int, Op::Xor, false),
        Spv::IEqual => (Int, Op::IEq, false),
        Spv::INotEqual => (Int, Op::INe, false),
        Spv::ULessThan => (Int, Op::ULt, false),
        Spv::UGreaterThan => (Int, Op::ULt, true),
        Spv::UGreaterThanEqual => (Int, Op::UGe, false),
        Spv::ULessThanEqual => (Int, Op::UGe, true),
        Spv::SLessThan => (Int, Op::SLt, false),
        Spv::SGreaterThan => (Int, Op::SLt, true),
        Spv::SGreaterThanEqual => (Int, Op::SGe, false),
        Spv::SLessThanEqual => (Int, Op::SGe, true),
        Spv::LogicalAnd => (Bool, Op::And, false),
        Spv::LogicalOr => (Bool, Op::Or, false),
        Spv::LogicalNotEqual => (Bool, Op::Xor, false),
        _ => return None,
    })
}

/// Where an instruction's arguments start, after its type and id.
pub const ARGUMENTS: usize = 2;

impl<'b> Translator<'b> {
    /// Applies a function to each component of `N` operands of one shape, from `first` on.
    #[inline]
    pub(super) fn map<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
        class: Class,
        apply: impl Fn([Value; N]) -> Value,
    ) -> Result<()> {
        let (shape, leading) = self.vector(inst.word(first)?, class)?;
        let mut operands = [leading; N];
        for (position, operand) in operands.iter_mut().enumerate().skip(1) {
            *operand = self.shaped(inst.word(first + position)?, shape)?;
        }
        self.result_type(inst)?.shape()?;
        self.result_from(
            inst,
            (0..leading.len()).map(|at| apply(operands.map(|operand| operand[at]))),
        )
    }

    #[inline]
    pub(super) fn map_floats<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
        apply: impl Fn([Float<'b>; N]) -> Float<'b>,
    ) -> Result<()> {
        let code = self.code;
        self.map(inst, first, Class::Float, |values| {
            apply(values.map(|value| code.float(value))).value
        })
    }

    #[inline]
    pub(super) fn map_ints<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
        apply: impl Fn([Int<'b>; N]) -> Int<'b>,
    ) -> Result<()> {
        let code = self.code;
        self.map(inst, first, Class::Int, |values| apply(values.map(|value| code.int(value))).value)
    }

    /// A comparison that is there to treat NaN in its own way, so no rule may assume that there is none.
    fn test_floats<const N: usize>(
        &mut self,
        inst: Instruction,
        test: fn([Float<'b>; N]) -> Int<'b>,
    ) -> Result<()> {
        self.code.exactly(|| self.map_floats(inst, ARGUMENTS, |operands| test(operands).as_float()))
    }

    pub(super) fn arithmetic(&mut self, inst: Instruction) -> Result<()> {
        let code = self.code;
        if let Some((class, op, swapped)) = direct(inst.op) {
            return self.map(inst, ARGUMENTS, class, |[a, b]| {
                code.op(op, &if swapped { [b, a] } else { [a, b] })
            });
        }
        match inst.op {
            Spv::IAdd | Spv::IMul => {
                let op = if inst.op == Spv::IAdd { Op::IAdd } else { Op::IMul };
                let no_wrap =
                    self.decorations().marks(inst.word(1)?).contains(Marks::NO_UNSIGNED_WRAP);
                let flags = if no_wrap { Flags::NO_WRAP } else { Flags::empty() };
                self.map(inst, ARGUMENTS, Class::Int, |operands| code.flagged(op, flags, operands))
            }
            Spv::SNegate => self.map_ints(inst, ARGUMENTS, |[x]| x.like(0) - x),
            Spv::Not => self.map_ints(inst, ARGUMENTS, |[x]| !x),
            Spv::SMod => self.map_ints(inst, ARGUMENTS, |[x, y]| integer::modulo(x, y)),
            Spv::BitReverse => self.map_ints(inst, ARGUMENTS, |[x]| integer::reverse_bits(x)),
            Spv::ShiftLeftLogical => self.shift(inst, Op::Shl),
            Spv::ShiftRightLogical => self.shift(inst, Op::UShr),
            Spv::ShiftRightArithmetic => self.shift(inst, Op::SShr),

            Spv::FNegate => self.map_floats(inst, ARGUMENTS, |[x]| (-x).flushed()),
            Spv::FSub => self.map_floats(inst, ARGUMENTS, |[x, y]| x - y),
            Spv::FDiv => self.map_floats(inst, ARGUMENTS, |[x, y]| x / y),
            Spv::FMod => {
                self.map_floats(inst, ARGUMENTS, |[x, y]| remainder(x, y, (x / y).floor()))
            }
            Spv::FRem => {
                self.map_floats(inst, ARGUMENTS, |[x, y]| remainder(x, y, (x / y).trunc()))
            }
            Spv::FmaKHR => code.exactly(|| {
                self.map(inst, ARGUMENTS, Class::Float, |x: [_; 3]| code.op(Op::Fma, &x))
            }),
            Spv::QuantizeToF16 => {
                require!(
                    self.result_type(inst)?.shape()?.bits == 32,
                    "only 32 bits can be quantized"
                );
                code.exactly(|| self.map_floats(inst, ARGUMENTS, |[x]| quantize(x.resize(32))))
            }

            Spv::IsNan => self.test_floats(inst, |[x]| x.ne(x)),
            Spv::IsInf => self.test_floats(inst, |[x]| x.abs().eq(f64::INFINITY)),
            Spv::FOrdNotEqual => self.test_floats(inst, |[x, y]| x.lt(y) | y.lt(x)),
            Spv::FUnordEqual => self.test_floats(inst, |[x, y]| !(x.lt(y) | y.lt(x))),
            Spv::FUnordLessThan => self.test_floats(inst, |[x, y]| !x.ge(y)),
            Spv::FUnordGreaterThan => self.test_floats(inst, |[x, y]| !y.ge(x)),
            Spv::FUnordLessThanEqual => self.test_floats(inst, |[x, y]| !y.lt(x)),
            Spv::FUnordGreaterThanEqual => self.test_floats(inst, |[x, y]| !x.lt(y)),

            Spv::LogicalNot => self.map(inst, ARGUMENTS, Class::Bool, |[x]| (!code.int(x)).value),
            Spv::LogicalEqual => self
                .map(inst, ARGUMENTS, Class::Bool, |[x, y]| (!(code.int(x) ^ code.int(y))).value),
            Spv::Any | Spv::All => {
                let op = if inst.op == Spv::Any { Op::Or } else { Op::And };
                let (_, terms) = self.vector(inst.word(ARGUMENTS)?, Class::Bool)?;
                self.result_from(
                    inst,
                    [terms[1..].iter().fold(terms[0], |a, &b| code.op(op, &[a, b]))],
                )
            }
            op => Err(unsupported!("Op{op:?}")),
        }
    }

    fn shift(&mut self, inst: Instruction, op: Op) -> Result<()> {
        let values = self.shaped(inst.word(2)?, self.result_type(inst)?.shape_of(Class::Int)?)?;
        let (_, counts) = self.vector(inst.word(3)?, Class::Int)?;
        let code = self.code;
        let shift = |(&value, &count)| code.int(value).shifted(op, code.int(count)).value;
        self.result_from(inst, values.iter().zip(counts).map(shift))
    }
}

/// Rounds to half precision, where what is too small to be normal is a zero of its sign.
fn quantize(x: Float) -> Float {
    let half = x.code.float(x.code.typed(Op::FResizeNearestEven, nir::Type::B16, &[x.value]));
    half.resize(32).unless(x.abs().lt(MIN_NORMAL_F16), x.like(0.0).with_sign_of(x))
}

/// The chip's reciprocal may be an ulp short, and a whole quotient then one too small. Programs count on
/// a multiple leaving nothing. The reciprocal of a constant is rounded to the nearest.
fn remainder<'c>(x: Float<'c>, y: Float<'c>, quotient: Float<'c>) -> Float<'c> {
    let rest = x - y * quotient;
    match x.code.known(y.value) {
        Some(_) => rest,
        None => rest.unless(rest.abs().eq(y.abs()) & x.abs().ge(y.abs()), 0.0),
    }
}
