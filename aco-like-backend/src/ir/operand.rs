//! Temporaries, and what instructions read and write.

use amdgpu::isa::{self, OperandType, Reg};

use super::{Kind, Operand};

/// A register file, SGPRs or VGPRs. It is not one of the banks within the VGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar,
    Vector,
}

impl Bank {
    pub const BOTH: [Self; 2] = [Self::Scalar, Self::Vector];
}

/// The registers that a temporary needs. A value under 32 bits takes a whole register, whose upper
/// bits are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub struct Class {
    pub bank: Bank,
    pub dwords: u8,
    /// A bit for each lane. Those of inactive lanes are unspecified.
    pub is_lane_mask: bool,
}

impl Class {
    pub const S1: Self = Self::new(Bank::Scalar, 1);
    pub const S2: Self = Self::new(Bank::Scalar, 2);
    pub const V1: Self = Self::new(Bank::Vector, 1);

    pub const fn new(bank: Bank, dwords: u8) -> Self {
        Self { bank, dwords, is_lane_mask: false }
    }

    /// The first register's number is a multiple of this.
    pub fn alignment(self) -> u32 {
        match (self.bank, self.dwords) {
            (Bank::Vector, _) | (_, 1) => 1,
            (_, 2) => 2,
            _ => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Temp(pub u32);

impl Temp {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Operand {
    pub const NONE: Self = Self::of(Kind::None, Bank::Scalar, 0);
    pub const ZERO: Self = Self::of_constant(isa::Operand::ZERO, 1);
    pub const M0: Self = Self::fixed(Reg::M0, 1);

    pub const fn whole(temp: Temp, class: Class) -> Self {
        Self::of(Kind::Temp(temp), class.bank, class.dwords)
    }

    pub const fn undefined(class: Class) -> Self {
        Self::of(Kind::Undefined, class.bank, class.dwords)
    }

    pub const fn fixed(reg: Reg, dwords: u8) -> Self {
        let bank = if reg.is_vgpr() { Bank::Vector } else { Bank::Scalar };
        Self::of(Kind::Fixed, bank, dwords).with_reg(reg)
    }

    pub const fn wave_vgpr(index: u8, dwords: u8) -> Self {
        Self::of(Kind::WaveVgpr(index), Bank::Vector, dwords)
    }

    pub const fn shared_vgpr(index: u8) -> Self {
        Self::of(Kind::SharedVgpr(index), Bank::Vector, 1)
    }

    /// An integer from -16 to 64, sign-extended to any size.
    pub fn integer(value: i8, dwords: u8) -> Self {
        let inline = isa::Operand::inline(value as u64, OperandType::I64);
        Self::of_constant(inline.expect("the integer is inline"), dwords)
    }

    const fn of_constant(constant: isa::Operand, dwords: u8) -> Self {
        match constant {
            isa::Operand::Inline(field) => Self::inline(field, dwords),
            isa::Operand::Literal(bits) => Self::literal(bits),
            _ => panic!("it is no constant"),
        }
    }

    pub const fn inline(field: u8, dwords: u8) -> Self {
        Self::of(Kind::Inline(field), Bank::Scalar, dwords)
    }

    pub const fn literal(bits: u32) -> Self {
        Self::of(Kind::Literal(bits), Bank::Scalar, 1)
    }

    /// A constant for a 32-bit source, inline if it can be.
    pub fn constant(bits: u32) -> Self {
        isa::Operand::inline(bits.into(), OperandType::I32)
            .map_or(Self::literal(bits), |it| Self::of_constant(it, 1))
    }

    /// How `s_bfe_*` takes a field's first bit and its width.
    pub fn bit_range((first, width): (u32, u32)) -> Self {
        Self::constant(width << 16 | first)
    }

    /// What a 32-bit source reads, if this is a constant.
    #[inline]
    pub fn constant_bits(self) -> Option<u32> {
        self.to_isa().constant_bits(OperandType::I32).map(|bits| bits as u32)
    }

    /// `dwords` of this operand, starting `offset` dwords in.
    #[inline]
    pub fn part(self, offset: u8, dwords: u8) -> Self {
        debug_assert!(offset + dwords <= self.dwords());
        let reg = self.reg().plus(offset.into());
        match self.kind() {
            _ if dwords == self.dwords() => self,
            Kind::Inline(_) => {
                let wide = self.to_isa().constant_bits(OperandType::I64).unwrap_or(0);
                Self::constant((wide >> (32 * offset)) as u32)
            }
            Kind::WaveVgpr(index) => Self::wave_vgpr(index + offset, dwords).with_reg(reg),
            _ => self.with_dwords(dwords).with_offset(self.offset() + offset).with_reg(reg),
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self.kind(), Kind::Inline(_) | Kind::Literal(_))
    }

    pub fn is_literal(self) -> bool {
        matches!(self.kind(), Kind::Literal(_))
    }

    pub fn is_vgpr(self) -> bool {
        self.is_register() && self.bank() == Bank::Vector
    }

    pub fn is_sgpr(self) -> bool {
        self.is_register() && self.bank() == Bank::Scalar
    }

    /// The numbers of its registers, after allocation. Empty for a constant.
    #[inline]
    pub fn registers(self) -> std::ops::Range<usize> {
        let dwords = if self.is_register() { self.dwords() } else { 0 };
        self.reg().index()..self.reg().index() + usize::from(dwords)
    }

    #[inline]
    pub fn span(self) -> Span {
        Span { first: self.reg(), end: self.reg().plus(self.registers().len() as u32) }
    }

    /// Whether it names any of these registers, after allocation.
    #[inline]
    pub fn touches(self, span: Span) -> bool {
        let own = self.span();
        own.first.max(span.first) < own.end.min(span.end)
    }

    /// Its registers as bits of one word, in which several share each bit. Where two operands have
    /// no bit in common they have no register in common.
    #[inline]
    pub fn footprint(self) -> u64 {
        let registers = self.registers();
        // The low SGPRs and the low VGPRs get bits of their own.
        let first = registers.start + if self.reg().is_vgpr() { 32 } else { 0 };
        (!u64::MAX.unbounded_shl(registers.len() as u32)).rotate_left(first as u32)
    }

    pub fn from_isa(operand: isa::Operand) -> Self {
        match operand {
            isa::Operand::None => Self::NONE,
            isa::Operand::Reg(reg, dwords) => Self::fixed(reg, dwords),
            constant => Self::of_constant(constant, 1),
        }
    }

    /// The operand as the encoder takes it, after allocation.
    pub fn to_isa(self) -> isa::Operand {
        match self.kind() {
            Kind::None | Kind::Undefined => isa::Operand::None,
            Kind::Inline(field) => isa::Operand::Inline(field),
            Kind::Literal(bits) => isa::Operand::Literal(bits),
            Kind::Temp(_) | Kind::Fixed | Kind::WaveVgpr(_) | Kind::SharedVgpr(_) => {
                isa::Operand::Reg(self.reg(), self.dwords())
            }
        }
    }
}

/// Some registers in a row, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: Reg,
    end: Reg,
}
