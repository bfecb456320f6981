//! Where each value is.

use nir::{Op, Value};

use super::{Field, Selector, Source, dwords};
use crate::ir::{Bank, Class, Kind, Operand};

/// A value under 32 bits stays where it was found in its register, until something needs it lower.
#[derive(Clone, Copy)]
pub struct ValueRegs {
    pub operand: Operand,
    pub byte: u8,
    /// The value is at byte 0, and the bits above it are zero.
    pub is_zero_extended: bool,
}

impl From<Operand> for ValueRegs {
    fn from(operand: Operand) -> Self {
        Self { operand, byte: 0, is_zero_extended: false }
    }
}

/// A value is in `regs` while the scope that emitted it is open, and pending otherwise.
#[derive(Clone, Copy)]
pub struct ValueState {
    regs: ValueRegs,
    scope: ScopeId,
    /// While the value is pending, the longest chain of pending values that ends in it.
    pub depth: u8,
}

impl ValueState {
    pub const EMPTY: Self = Self {
        regs: ValueRegs { operand: Operand::NONE, byte: 0, is_zero_extended: false },
        scope: NEVER_OPEN,
        depth: 0,
    };
}

#[derive(Clone, Copy)]
pub struct ScopeId(u32);

const NEVER_OPEN: ScopeId = ScopeId(0);

/// A scope is an arm or a loop's body. What was emitted in it dominates all until it closes, so
/// scopes take the place of a dominator tree.
pub struct Scopes {
    open: Vec<bool>,
    current: ScopeId,
    outer: Vec<ScopeId>,
}

impl Default for Scopes {
    fn default() -> Self {
        Self { open: vec![false, true], current: ScopeId(1), outer: Vec::new() }
    }
}

impl Scopes {
    pub fn enter(&mut self) {
        self.outer.push(self.current);
        self.current = ScopeId(self.open.len() as u32);
        self.open.push(true);
    }

    pub fn leave(&mut self) {
        self.open[self.current.0 as usize] = false;
        self.current = self.outer.pop().expect("scopes are balanced");
    }

    pub fn current(&self) -> ScopeId {
        self.current
    }

    pub fn is_open(&self, scope: ScopeId) -> bool {
        self.open[scope.0 as usize]
    }
}

impl<'a> Selector<'a> {
    /// Whether a value has no register here. Constants have none.
    #[inline]
    pub(super) fn is_pending(&self, value: Value) -> bool {
        !self.scopes.is_open(self.states[value.index()].scope)
    }

    /// The arguments of a value, if it is this operation and is waiting to be absorbed.
    #[inline(always)]
    pub(super) fn pending(&self, value: Value, op: Op) -> Option<&'a [Value]> {
        (self.op(value) == op && self.is_pending(value)).then(|| self.args(value))
    }

    /// The register that holds a value already.
    pub(super) fn register_of(&self, value: Value) -> Option<Operand> {
        let operand = self.states[value.index()].regs.operand;
        (!self.is_pending(value) && operand.is_register()).then_some(operand)
    }

    /// The temporary that holds a value already, with nothing to say of its bytes.
    #[inline]
    pub(super) fn plain_temp(&self, value: Value) -> Option<Operand> {
        let ValueRegs { operand, byte, is_zero_extended } = self.states[value.index()].regs;
        let is_plain = byte == 0 && !is_zero_extended && operand.temp().is_some();
        (is_plain && !self.is_pending(value)).then_some(operand)
    }

    pub(super) fn record(&mut self, value: Value, regs: ValueRegs) {
        self.states[value.index()] = ValueState { regs, scope: self.scopes.current(), depth: 0 };
    }

    /// Emits a value if it is pending.
    #[inline]
    pub(super) fn value_regs(&mut self, value: Value) -> ValueRegs {
        if self.is_pending(value) {
            self.emit_pending(value)
        } else {
            self.states[value.index()].regs
        }
    }

    fn emit_pending(&mut self, value: Value) -> ValueRegs {
        let inst = &self.shader[value];
        match self.shader.constant(value) {
            Some(bits) if inst.ty.bits == 64 => {
                return self.wide_constant(bits, Bank::Scalar).into();
            }
            Some(bits) => return Operand::constant(bits as u32).into(),
            None if matches!(inst.op, Op::Undef | Op::None) => {
                return Operand::undefined(Class::new(Bank::Scalar, dwords(inst.ty))).into();
            }
            None => {}
        }
        let line = std::mem::replace(&mut self.program.line, inst.line);
        let regs = self.arithmetic(value);
        self.program.line = line;
        self.record(value, regs);
        regs
    }

    /// A value that is no boolean: a constant, `Undefined`, or at the start of some registers.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        let regs = self.value_regs(value);
        match regs.byte {
            0 => regs.operand,
            byte => {
                let bytes = self.ty(value).bytes() as u8;
                self.read_dword(Source::from(regs.operand).with_field(Field::unsigned(byte, bytes)))
            }
        }
    }

    /// Like [`Self::operand`], but a pending vector is built in the bank that will read it.
    pub(super) fn operand_in(&mut self, value: Value, bank: Bank) -> Operand {
        if self.pending(value, Op::Vector).is_some() {
            let tuple = self.vector(value, bank);
            self.record(value, tuple.into());
        }
        self.operand(value)
    }

    pub(super) fn vgprs(&mut self, value: Value) -> Operand {
        let operand = self.operand_in(value, Bank::Vector);
        self.copy_to(operand, Bank::Vector)
    }

    /// The value must be the same in all active lanes.
    pub(super) fn sgprs(&mut self, value: Value) -> Operand {
        let operand = self.operand_in(value, Bank::Scalar);
        self.copy_to(operand, Bank::Scalar)
    }

    pub(super) fn is_undefined(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Undef | Op::None)
            || (!self.is_pending(value)
                && self.states[value.index()].regs.operand.kind() == Kind::Undefined)
    }
}
