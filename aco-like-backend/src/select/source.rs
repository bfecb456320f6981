//! What an instruction is to read, before registers and encodings are settled.

use amdgpu::isa::{self, OperandType, Select};
use nir::{Op, Value};

use super::Selector;
use crate::ir::{Bank, Kind, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Value(Value),
    Operand(Operand),
    Constant(u64),
}

/// Some bytes of a dword, extended to all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub byte: u8,
    pub bytes: u8,
    pub signed: bool,
}

impl Field {
    pub const WHOLE: Self = Self::unsigned(0, 4);

    pub const fn unsigned(byte: u8, bytes: u8) -> Self {
        Self { byte, bytes, signed: false }
    }

    pub fn is_whole(self) -> bool {
        self.bytes == 4
    }

    pub fn offset(self) -> u32 {
        u32::from(self.byte) * 8
    }

    pub fn bits(self) -> u32 {
        u32::from(self.bytes) * 8
    }

    pub fn select(self) -> Select {
        match (self.bytes, self.byte) {
            (1, 0) => Select::Byte0,
            (1, 1) => Select::Byte1,
            (1, 2) => Select::Byte2,
            (1, _) => Select::Byte3,
            (2, 0) => Select::Word0,
            (2, _) => Select::Word1,
            _ => Select::Dword,
        }
    }

    fn of(self, dword: u32) -> u32 {
        let (top, unused) = (dword << (32 - self.offset() - self.bits()), 32 - self.bits());
        if self.signed { (top as i32 >> unused) as u32 } else { top >> unused }
    }
}

/// Read whole, a value under 32 bits has unspecified upper bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub input: Input,
    pub field: Field,
    pub neg: bool,
    pub abs: bool,
}

impl Source {
    pub const NONE: Self = Self::new(Input::Operand(Operand::NONE));

    pub const fn new(input: Input) -> Self {
        Self { input, field: Field::WHOLE, neg: false, abs: false }
    }

    pub fn with_field(self, field: Field) -> Self {
        Self { field, ..self }
    }

    pub fn negated(self) -> Self {
        Self { neg: !self.neg, ..self }
    }

    pub fn absolute(self) -> Self {
        Self { neg: false, abs: true, ..self }
    }

    pub fn has_modifiers(self) -> bool {
        self.neg || self.abs
    }

    pub fn value(self) -> Option<Value> {
        match self.input {
            Input::Value(value) => Some(value),
            _ => None,
        }
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::new(Input::Value(value))
    }
}

impl From<Operand> for Source {
    fn from(operand: Operand) -> Self {
        Self::new(Input::Operand(operand))
    }
}

impl From<u32> for Source {
    fn from(bits: u32) -> Self {
        Self::new(Input::Constant(bits.into()))
    }
}

/// An instruction's sources: a tuple of values, operands, numbers and [`Source`]s.
pub trait Sources {
    fn padded(self) -> [Source; 3];
}

impl<A: Into<Source>> Sources for (A,) {
    fn padded(self) -> [Source; 3] {
        [self.0.into(), Source::NONE, Source::NONE]
    }
}

impl<A: Into<Source>, B: Into<Source>> Sources for (A, B) {
    fn padded(self) -> [Source; 3] {
        [self.0.into(), self.1.into(), Source::NONE]
    }
}

impl<A: Into<Source>, B: Into<Source>, C: Into<Source>> Sources for (A, B, C) {
    fn padded(self) -> [Source; 3] {
        [self.0.into(), self.1.into(), self.2.into()]
    }
}

/// A [`Source`] whose input is in a register, or is a constant with everything applied.
#[derive(Clone, Copy)]
pub struct Read {
    pub operand: Operand,
    pub field: Field,
    pub neg: bool,
    pub abs: bool,
}

impl Read {
    pub const fn plain(operand: Operand) -> Self {
        Self { operand, field: Field::WHOLE, neg: false, abs: false }
    }
}

impl Selector<'_> {
    /// The bits that a source of this size reads, if they are constant.
    pub(super) fn constant_of(&self, source: Source, bits: u32) -> Option<u64> {
        let mut constant = match source.input {
            Input::Constant(constant) => constant,
            Input::Value(value) if self.op(value) == Op::Undef => 0,
            Input::Value(value) => self.shader.constant(value)?,
            Input::Operand(operand) if operand.kind() == Kind::Undefined => 0,
            Input::Operand(operand) if operand.dwords() == 1 => operand.constant_bits()?.into(),
            Input::Operand(_) => return None,
        };
        if !source.field.is_whole() {
            constant = source.field.of(constant as u32).into();
        }
        let sign = 1 << (bits - 1);
        if source.abs {
            constant &= !sign;
        }
        Some(if source.neg { constant ^ sign } else { constant })
    }

    /// Emits what a source waits for.
    #[inline(always)]
    pub(super) fn read(&mut self, source: Source, ty: OperandType) -> Read {
        let Source { field, neg, abs, .. } = source;
        match source.value().and_then(|value| self.plain_temp(value)) {
            Some(operand) if ty != OperandType::Mask => Read { operand, field, neg, abs },
            _ => self.read_any(source, ty),
        }
    }

    fn read_any(&mut self, source: Source, ty: OperandType) -> Read {
        if ty == OperandType::Mask {
            let mask = match source.input {
                Input::Value(value) => self.mask(value),
                Input::Operand(mask) => mask,
                Input::Constant(_) => unreachable!("a mask is never given as a number"),
            };
            return Read::plain(self.mask_in_register(mask));
        }
        if let Some(bits) = self.constant_of(source, ty.bits()) {
            return Read::plain(self.constant(bits, ty));
        }
        let mut field = source.field;
        let operand = match source.input {
            Input::Value(value) => {
                let (regs, bytes) = (self.value_regs(value), self.ty(value).bytes().min(4) as u8);
                if regs.byte != 0 {
                    field.bytes = field.bytes.min(bytes);
                    field.byte += regs.byte;
                } else if regs.is_zero_extended && field == Field::unsigned(0, bytes) {
                    field = Field::WHOLE;
                }
                regs.operand
            }
            Input::Operand(operand) => operand,
            Input::Constant(_) => unreachable!("constants were handled"),
        };
        let resolved = Source { input: Input::Operand(operand), field, ..source };
        match self.constant_of(resolved, ty.bits()) {
            Some(bits) => Read::plain(self.constant(bits, ty)),
            None => Read { operand, field, neg: source.neg, abs: source.abs },
        }
    }

    /// A source without modifiers, as a constant or a register of either bank.
    pub(super) fn read_dword(&mut self, source: Source) -> Operand {
        let read = self.read(source, OperandType::I32);
        self.extract_field(read.operand, read.field)
    }

    /// An inline constant or a literal; for 64 bits, an inline constant or SGPRs.
    pub(super) fn constant(&mut self, bits: u64, ty: OperandType) -> Operand {
        if ty.bits() == 64 {
            return self.wide_constant(bits, Bank::Scalar);
        }
        match isa::Operand::inline(bits, ty) {
            Some(isa::Operand::Inline(field)) => Operand::inline(field, 1),
            _ if ty.bits() == 16 => Operand::literal(u32::from(bits as u16)),
            _ => Operand::literal(bits as u32),
        }
    }

    /// An integer of up to 32 bits, extended to 32.
    pub(super) fn extended(&self, value: Value, signed: bool) -> Source {
        match self.bits(value) {
            32.. => self.integer_source(value),
            bits => Source::from(value).with_field(Field { byte: 0, bytes: bits / 8, signed }),
        }
    }

    /// An integer, as a field of another if it is no more than that.
    pub(super) fn integer_source(&self, value: Value) -> Source {
        self.is_pending(value).then(|| self.field_of(value)).flatten().unwrap_or(value.into())
    }

    /// A float, with pending negations and absolute values as modifiers.
    pub(super) fn float_source(&self, mut value: Value) -> Source {
        let (mut neg, mut abs) = (false, false);
        loop {
            match self.op(value) {
                Op::FNeg if self.is_pending(value) => neg ^= !abs,
                Op::FAbs if self.is_pending(value) => abs = true,
                _ => return Source { neg, abs, ..value.into() },
            }
            value = self.args(value)[0];
        }
    }
}
