//! An operand in one word. It then travels in a host register, and is never put together in memory
//! field by field and read back whole, which stalls the processor.

use std::fmt;

use amdgpu::isa::Reg;

use super::{Bank, Temp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An unused slot.
    None,
    /// Any value will do. Only in phis, copies and vectors.
    Undefined,
    /// A constant by its source field, so what it means depends on the type of the source.
    Inline(u8),
    Literal(u32),
    Temp(Temp),
    /// A register that is not allocated, such as EXEC or M0.
    Fixed,
    /// One of the VGPRs set aside for code that reads or writes inactive lanes too.
    WaveVgpr(u8),
    /// One of the VGPRs in which the two halves of a wave64 on gfx10 see each other's lanes.
    SharedVgpr(u8),
}

/// A source or a destination. A source may be a part of a temporary; a destination is all of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand(u64);

/// A mask of adjacent bits.
#[derive(Clone, Copy)]
struct Field(u64);

/// With the payload it makes up the kind.
const VARIANT: Field = Field(0b111);
const IS_VECTOR: Field = Field(1 << 3);
const DIES: Field = Field(1 << 4);
const REG: Field = Field(0x7ff << 5);
const DWORDS: Field = Field(0xff << 16);
const OFFSET: Field = Field(0xff << 24);
const PAYLOAD: Field = Field(0xffff_ffff << 32);

/// The variant of a temporary. Those from here on are registers.
const TEMP: u32 = 4;

impl Operand {
    #[inline(always)]
    const fn get(self, Field(mask): Field) -> u32 {
        ((self.0 & mask) >> mask.trailing_zeros()) as u32
    }

    #[inline(always)]
    const fn with(self, Field(mask): Field, value: u32) -> Self {
        Self(self.0 & !mask | (value as u64) << mask.trailing_zeros() & mask)
    }

    #[inline]
    pub(super) const fn of(kind: Kind, bank: Bank, dwords: u8) -> Self {
        Self(0).with_kind(kind).with_bank(bank).with_dwords(dwords)
    }

    #[inline(always)]
    pub const fn kind(self) -> Kind {
        let payload = self.get(PAYLOAD);
        match self.get(VARIANT) {
            0 => Kind::None,
            1 => Kind::Undefined,
            2 => Kind::Inline(payload as u8),
            3 => Kind::Literal(payload),
            TEMP => Kind::Temp(Temp(payload)),
            5 => Kind::Fixed,
            6 => Kind::WaveVgpr(payload as u8),
            _ => Kind::SharedVgpr(payload as u8),
        }
    }

    #[inline(always)]
    pub const fn with_kind(self, kind: Kind) -> Self {
        let (variant, payload) = match kind {
            Kind::None => (0, 0),
            Kind::Undefined => (1, 0),
            Kind::Inline(field) => (2, field as u32),
            Kind::Literal(bits) => (3, bits),
            Kind::Temp(Temp(number)) => (TEMP, number),
            Kind::Fixed => (5, 0),
            Kind::WaveVgpr(index) => (6, index as u32),
            Kind::SharedVgpr(index) => (7, index as u32),
        };
        self.with(VARIANT, variant).with(PAYLOAD, payload)
    }

    #[inline]
    pub const fn temp(self) -> Option<Temp> {
        if self.get(VARIANT) == TEMP { Some(Temp(self.get(PAYLOAD))) } else { None }
    }

    #[inline]
    pub const fn is_register(self) -> bool {
        self.get(VARIANT) >= TEMP
    }

    /// Whether their kinds are equal, as those of two parts of one temporary are.
    #[inline]
    pub const fn has_kind_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & (VARIANT.0 | PAYLOAD.0) == 0
    }

    #[inline]
    pub const fn bank(self) -> Bank {
        if self.get(IS_VECTOR) == 0 { Bank::Scalar } else { Bank::Vector }
    }

    #[inline]
    pub const fn with_bank(self, bank: Bank) -> Self {
        self.with(IS_VECTOR, bank as u32)
    }

    #[inline]
    pub const fn dwords(self) -> u8 {
        self.get(DWORDS) as u8
    }

    #[inline]
    pub const fn with_dwords(self, dwords: u8) -> Self {
        self.with(DWORDS, dwords as u32)
    }

    /// Where in the temporary the part starts, in dwords.
    #[inline]
    pub const fn offset(self) -> u8 {
        self.get(OFFSET) as u8
    }

    #[inline]
    pub const fn with_offset(self, offset: u8) -> Self {
        self.with(OFFSET, offset as u32)
    }

    /// The kill flag, which liveness sets: nothing reads the temporary after this instruction.
    #[inline]
    pub const fn dies(self) -> bool {
        self.get(DIES) != 0
    }

    #[inline]
    pub const fn with_death(self, dies: bool) -> Self {
        self.with(DIES, dies as u32)
    }

    /// The part's first register, once there is one.
    #[inline]
    pub const fn reg(self) -> Reg {
        Reg(self.get(REG) as u16)
    }

    #[inline]
    pub const fn with_reg(self, reg: Reg) -> Self {
        self.with(REG, reg.0 as u32)
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (self.kind(), self.bank(), self.dwords(), self.offset(), self.dies(), self.reg()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_field_disturbs_another() {
        let last = Reg(Reg::COUNT as u16 - 1);
        let kinds = [
            Kind::None,
            Kind::Undefined,
            Kind::Inline(u8::MAX),
            Kind::Literal(u32::MAX),
            Kind::Temp(Temp(u32::MAX)),
            Kind::Fixed,
            Kind::WaveVgpr(u8::MAX),
            Kind::SharedVgpr(u8::MAX),
        ];
        for (kind, start) in kinds.into_iter().flat_map(|it| [(it, 0), (it, u64::MAX)]) {
            let it = Operand(start).with_kind(kind).with_reg(last).with_dwords(255).with_offset(0);
            let it = it.with_bank(Bank::Scalar).with_death(true);
            let fields = (it.kind(), it.reg(), it.dwords(), it.offset(), it.bank(), it.dies());
            assert_eq!(fields, (kind, last, 255, 0, Bank::Scalar, true));
        }
    }
}
