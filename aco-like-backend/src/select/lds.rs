//! Two accesses to LDS, from one address register, in one instruction. A load takes its partner
//! along, and a store waits for its partner.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Ds, Fields};
use nir::{Access, Op, Properties, Space, Storage, Value};

use super::address::memory_use;
use super::{Selector, ValueRegs};
use crate::ir::{Bank, Class, Inst};

/// How many instructions ahead a partner may be.
const REACH: usize = 48;

/// The `st64` opcodes count their offsets in this many elements.
const STRIDE: u32 = 64;

/// An access that could be half of a pair.
#[derive(Clone, Copy)]
struct Half {
    base: Option<Value>,
    offset: u32,
    bytes: u32,
}

/// How two offsets are encoded.
#[derive(Clone, Copy)]
pub struct Pair {
    first: Value,
    second: Value,
    /// Added to the address first, if the offsets do not reach without.
    excess: u32,
    strided: bool,
    offsets: [u8; 2],
}

impl Selector<'_> {
    fn half_of_pair(&self, access: Value) -> Option<Half> {
        let memory = self.shader[access].data.memory();
        let ty = self.ty(if self.op(access) == Op::Store { self.args(access)[2] } else { access });
        let (bytes, (base, offset)) = (ty.bytes(), self.split_offset(access));
        (memory.space == Space::Shared
            && matches!(bytes, 4 | 8)
            && u32::from(memory.align) >= bytes
            && offset.is_multiple_of(bytes)
            && !memory.access.contains(Access::VOLATILE))
        .then_some(Half { base, offset, bytes })
    }

    fn find_pair(&self, first: Value) -> Option<Pair> {
        let (op, own) = (self.op(first), self.half_of_pair(first).filter(|_| self.combine)?);
        let ahead = &self.shader.body[self.users[first.index()].position as usize + 1..];
        for &second in ahead.iter().take(REACH) {
            let inst = &self.shader[second];
            let other =
                (inst.op == op && self.is_pending(second)).then(|| self.half_of_pair(second));
            if let Some(Some(other)) = other
                && (other.base, other.bytes) == (own.base, own.bytes)
                && other.offset != own.offset
            {
                let span = own.bytes << u8::BITS;
                let far = own.offset.min(other.offset) / span * span;
                for (excess, strided) in [(0, false), (0, true), (far, false)] {
                    let unit = if strided { own.bytes * STRIDE } else { own.bytes };
                    let count = |offset: u32| {
                        u8::try_from((offset - excess) / unit)
                            .ok()
                            .filter(|_| offset.is_multiple_of(unit))
                    };
                    if let (Some(a), Some(b)) = (count(own.offset), count(other.offset)) {
                        return Some(Pair { first, second, excess, strided, offsets: [a, b] });
                    }
                }
            }
            let reads_lds = inst.op == Op::Load && inst.data.memory().space == Space::Shared;
            if inst.op.is(Properties::EFFECT) || (op == Op::Store && reads_lds) {
                break;
            }
        }
        None
    }

    fn push_pair(&mut self, pair: Pair, mut inst: Inst) {
        let base = self.split_offset(pair.first).0;
        let address = self.offset_operand(base, pair.excess);
        inst.srcs.insert(0, self.copy_to(address, Bank::Vector));
        inst.fields = Fields::Ds(Ds { offset: u16::from_le_bytes(pair.offsets), gds: false });
        let access = |half: Value| self.shader[half].data.memory().access;
        inst.memory = memory_use(Storage::SHARED, access(pair.first) | access(pair.second));
        self.program.push(inst);
    }

    pub(super) fn paired_load(&mut self, value: Value) -> Option<ValueRegs> {
        if !self.is_pending(value) {
            return Some(self.value_regs(value));
        }
        let pair = self.find_pair(value)?;
        let size = super::dwords(self.ty(value));
        let opcodes = [[ds_read2_b32, ds_read2st64_b32], [ds_read2_b64, ds_read2st64_b64]];
        let opcode = opcodes[usize::from(size - 1)][usize::from(pair.strided)];
        let both = self.program.temp(Class::new(Bank::Vector, 2 * size));
        self.push_pair(pair, Inst::new(opcode, &[both], &[]));
        self.record(pair.second, both.part(size, size).into());
        Some(both.part(0, size).into())
    }

    /// Whether the store is dealt with.
    pub(super) fn paired_store(&mut self, value: Value) -> bool {
        let Some(pair) = self.waiting_store.take() else {
            self.waiting_store = self.find_pair(value);
            return self.waiting_store.is_some();
        };
        let data = [pair.first, pair.second].map(|store| self.vgprs(self.args(store)[2]));
        let opcodes = [[ds_write2_b32, ds_write2st64_b32], [ds_write2_b64, ds_write2st64_b64]];
        let opcode = opcodes[usize::from(data[0].dwords() - 1)][usize::from(pair.strided)];
        self.push_pair(pair, Inst::new(opcode, &[], &data));
        true
    }
}
