//! Conversions and bit casts.

use nir::{Op, Value};
use smallvec::SmallVec;
use spirv::{Decoration, FPRoundingMode, Op as Spv};

use super::Translator;
use super::alu::ARGUMENTS;
use super::narrow_float;
use super::types::{Class, Shape};
use crate::binary::{Instruction, enumerant};
use crate::error::{Result, invalid, unsupported};

impl<'b> Translator<'b> {
    pub(super) fn convert(&mut self, inst: Instruction) -> Result<()> {
        let source = self.operand(inst.word(ARGUMENTS)?)?;
        let convert =
            self.conversion(inst, source.ty.shape()?, self.result_type(inst)?.shape()?)?;
        self.result_from(inst, source.scalars.iter().map(|&value| convert(value)))
    }

    /// What a conversion does to each scalar. A narrow float goes by way of 32 bits.
    pub(super) fn conversion(
        &self,
        inst: Instruction,
        source: Shape,
        result: Shape,
    ) -> Result<impl Fn(Value) -> Value + use<'b>> {
        let (from, to, op) = match inst.op {
            Spv::ConvertFToU => (Class::Float, Class::Int, Op::FToU),
            Spv::ConvertFToS => (Class::Float, Class::Int, Op::FToS),
            Spv::ConvertUToF => (Class::Int, Class::Float, Op::UToF),
            Spv::ConvertSToF => (Class::Int, Class::Float, Op::SToF),
            Spv::FConvert => (Class::Float, Class::Float, self.float_conversion(inst)?),
            Spv::SConvert => (Class::Int, Class::Int, Op::SResize),
            _ => (Class::Int, Class::Int, Op::UResize),
        };
        let narrow = |shape: Shape, class| match shape.class {
            Class::Narrow(element) if class == Class::Float => Ok(Some(element)),
            found if found == class => Ok(None),
            _ => Err(invalid!("{shape} is not a scalar or vector of {class:?}")),
        };
        let (widened, narrowed) = (narrow(source, from)?, narrow(result, to)?);
        let (bits, code) = (if narrowed.is_some() { 32 } else { result.bits }, self.code);
        let saturation = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
        let rounding = narrow_float::Rounding {
            toward_zero: op == Op::FResizeTowardZero,
            saturates: narrowed.is_some()
                && self.decorations().get(inst.word(1)?, saturation).is_some(),
        };
        Ok(move |value| {
            let value = widened.map_or(value, |it| narrow_float::widen(code.int(value), it).value);
            let value = match (from, to) {
                (Class::Int, Class::Int) => code.int(value).resize(bits, op == Op::SResize).value,
                (Class::Float, Class::Float) if code.ty(value).bits <= bits => {
                    code.float(value).resize(bits).value
                }
                _ => code.typed(op, nir::Type::scalar(bits), &[value]),
            };
            narrowed.map_or(value, |it| narrow_float::narrow(code.float(value), it, rounding).value)
        })
    }

    fn float_conversion(&self, inst: Instruction) -> Result<Op> {
        let mode = self.decorations().get(inst.word(1)?, Decoration::FPRoundingMode);
        match mode.map(|mode| enumerant!(FPRoundingMode, mode)).transpose()? {
            None => Ok(Op::FResize),
            Some(FPRoundingMode::RTE) => Ok(Op::FResizeNearestEven),
            Some(FPRoundingMode::RTZ) => Ok(Op::FResizeTowardZero),
            Some(mode) => Err(unsupported!("rounding mode {mode:?}")),
        }
    }

    pub(super) fn convert_address(&mut self, inst: Instruction) -> Result<()> {
        let (from, to) = (self.operand(inst.word(2)?)?, self.result_type(inst)?);
        match (from.ty.leaf, to.leaf) {
            (
                Some(nir::Type { bits: 8.., count: 1 }),
                Some(nir::Type { bits: bits @ 8.., count: 1 }),
            ) => self.result_from(inst, [self.code.int(from.scalars[0]).resize(bits, false).value]),
            _ => Err(invalid!("only integers and physical pointers convert to one another")),
        }
    }

    pub(super) fn bitcast(&mut self, inst: Instruction) -> Result<()> {
        let (from, to) = (self.operand(inst.word(2)?)?, self.result_type(inst)?);
        match (from.ty.leaf, to.leaf) {
            (Some(old), Some(new)) if old.bits == new.bits => self.result(inst, from.scalars),
            (Some(old), Some(new)) if old.bits.min(new.bits) >= 8 && old.bytes() == new.bytes() => {
                self.result_from(inst, self.regroup(from.scalars, new.bits))
            }
            _ => Err(invalid!("the types differ in size")),
        }
    }

    /// The same bits in scalars of another size, the lowest first.
    pub(super) fn regroup(&self, scalars: &[Value], bits: u8) -> SmallVec<[Value; 8]> {
        let code = self.code;
        let mut scalars = SmallVec::from_slice(scalars);
        while code.ty(scalars[0]).bits < bits {
            scalars = scalars
                .chunks(2)
                .map(|pair| code.int(pair[0]).pack(code.int(pair[1])).value)
                .collect();
        }
        while code.ty(scalars[0]).bits > bits {
            scalars = scalars
                .iter()
                .flat_map(|&whole| code.int(whole).halves())
                .map(|half| half.value)
                .collect();
        }
        scalars
    }
}
