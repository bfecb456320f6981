//! Value numbering for what selection itself adds: moves between banks, constants in registers and
//! extracted fields. Each is reused while it is recent. `nir` has numbered all else.

use amdgpu::isa::{self, Opcode::*, OperandType};
use nir::Value;
use rustc_hash::FxHashMap;

use super::values::{ScopeId, Scopes};
use super::{Field, Selector};
use crate::ir::{Bank, Class, Kind, Op, Operand};

/// A copy is made again after this many instructions without a use, so that it does not hold its
/// register for long. VGPRs decide occupancy, and SGPRs seldom do.
const VGPR_REACH: u32 = 64;
const SGPR_REACH: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Copy(Operand, Bank),
    Field(Operand, Field),
    /// Up to four dwords. Only such small tuples tend to repeat.
    Tuple([Operand; 4], Bank),
    /// A boolean in the form that is not its own: a mask of a bit, or a bit of a mask.
    OtherForm(Value),
    Sum(Operand, u32),
    Swizzle(Operand, [u8; 4]),
    ConstantData,
}

struct Entry {
    operand: Operand,
    scope: ScopeId,
    last_use: u32,
}

impl Entry {
    fn is_reusable(&self, now: u32, scopes: &Scopes) -> bool {
        let reach = if self.operand.is_vgpr() { VGPR_REACH } else { SGPR_REACH };
        scopes.is_open(self.scope) && now - self.last_use <= reach
    }
}

#[derive(Default)]
pub struct Copies {
    entries: FxHashMap<Key, Entry>,
    now: u32,
}

impl Copies {
    pub fn tick(&mut self) {
        self.now += 1;
    }
}

impl Selector<'_> {
    pub(super) fn is_reusable(&self, key: Key) -> bool {
        let entry = self.copies.entries.get(&key);
        entry.is_some_and(|entry| entry.is_reusable(self.copies.now, &self.scopes))
    }

    pub(super) fn reuse_or(
        &mut self,
        key: Key,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let now = self.copies.now;
        if let Some(entry) = self.copies.entries.get_mut(&key)
            && entry.is_reusable(now, &self.scopes)
        {
            entry.last_use = now;
            return entry.operand;
        }
        let operand = make(self);
        let entry = Entry { operand, scope: self.scopes.current(), last_use: now };
        self.copies.entries.insert(key, entry);
        operand
    }

    /// Anything, in registers of this bank. A VGPR must be the same in all active lanes.
    #[inline]
    pub(super) fn copy_to(&mut self, operand: Operand, bank: Bank) -> Operand {
        if operand.is_register() && operand.bank() == bank {
            return operand;
        }
        self.reuse_or(Key::Copy(operand, bank), |this| match operand.kind() {
            _ if operand.dwords() > 1 => {
                let parts = this.split(operand);
                this.tuple(&parts, bank)
            }
            Kind::Undefined => this.copy_to(Operand::ZERO, bank),
            _ if operand.is_vgpr() => this.program.emit(v_readfirstlane_b32, Class::S1, &[operand]),
            _ => this.program.emit(Op::Copy, Class::new(bank, 1), &[operand]),
        })
    }

    /// An inline constant, or a pair of registers.
    pub(super) fn wide_constant(&mut self, bits: u64, bank: Bank) -> Operand {
        if let Some(isa::Operand::Inline(field)) = isa::Operand::inline(bits, OperandType::I64) {
            return Operand::inline(field, 2);
        }
        let halves = [bits as u32, (bits >> 32) as u32].map(Operand::constant);
        self.tuple(&halves, bank)
    }

    /// A field of a register, extended to a register of the same bank.
    #[inline]
    pub(super) fn extract_field(&mut self, register: Operand, field: Field) -> Operand {
        if field.is_whole() {
            return register;
        }
        self.reuse_or(Key::Field(register, field), |this| {
            this.bit_field(
                register.bank(),
                register.into(),
                field.offset(),
                field.bits(),
                field.signed,
            )
        })
    }
}
