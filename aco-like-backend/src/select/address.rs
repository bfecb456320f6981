//! Addresses in memory. The constant part of one goes in an instruction's offset field as far as
//! that reaches.

use amdgpu::Target;
use amdgpu::descriptor::BufferDescriptor;
use amdgpu::isa::{Buffer, Ds, Fields, Flat, Format, Opcode};
use nir::{Access, Flags, Memory, Op, Space, Storage, Value};

use super::copies::Key;
use super::tuples::Dwords;
use super::wide::Halves;
use super::{Input, Selector, Source};
use crate::ir::{self, Bank, Class, Inst, MemoryUse, Operand};

/// One past the largest offset that each kind of instruction holds.
pub const BUFFER_OFFSETS: u32 = 1 << 12;
const LDS_OFFSETS: u32 = 1 << 16;

/// The same for scratch, and the most dwords of one access.
pub fn scratch_limits(target: &Target) -> (u32, u8) {
    match target.has_global_memory {
        true => (target.global_offsets.max as u32 + 1, 4),
        false => (BUFFER_OFFSETS, 1),
    }
}

/// Splits a constant so that all of an access's pieces can hold the second part.
pub fn split_constant(constant: u32, bytes: u32, limit: u32) -> (u32, u32) {
    match constant % limit {
        near if near + bytes <= limit => (constant - near, near),
        _ => (constant, 0),
    }
}

pub fn memory_use(storage: Storage, access: Access) -> MemoryUse {
    let written = !access.contains(Access::READ_ONLY);
    let storage = if written { storage } else { Storage::empty() };
    MemoryUse { storage, access, ..MemoryUse::default() }
}

/// The operands that come before an instruction's data, and the offset of the access's first byte.
pub struct Address {
    memory: Memory,
    operands: Dwords,
    offset: u32,
    /// The most bytes that one instruction may move.
    widest: u32,
}

/// Part of an access, for one instruction.
#[derive(Clone, Copy)]
pub struct Piece {
    start: u32,
    pub bytes: u32,
    /// It is in LDS and less aligned than its size, so it takes two addresses.
    pub in_halves: bool,
}

impl Address {
    pub fn piece(&self, start: u32, total: u32) -> Piece {
        let align = 1 << (u32::from(self.memory.align) | start).trailing_zeros();
        let left = total - start;
        let halves_reach = |bytes: u32| {
            let at = self.offset + start;
            at.is_multiple_of(bytes / 2) && at / (bytes / 2) < u8::MAX.into()
        };
        let (bytes, in_halves) = match (left, align) {
            (1, _) | (_, 1) => (1, false),
            (2 | 3, _) | (_, 2) => (2, false),
            _ if align >= 16 || self.memory.space != Space::Shared => {
                (left.min(self.widest) & !3, false)
            }
            (16.., 8) if halves_reach(16) => (16, true),
            (8.., 8) => (8, false),
            (8.., _) if halves_reach(8) => (8, true),
            _ => (4, false),
        };
        Piece { start, bytes, in_halves }
    }

    fn instruction(&self, opcode: Opcode, defs: &[Operand], data: &[Operand], start: u32) -> Inst {
        let offset = self.offset + start;
        let (storage, fields) = match self.memory.space {
            Space::Buffer => {
                let offen = self.operands[1].is_register();
                let fields = Buffer { offset, offen, ..Buffer::default() };
                (Storage::BUFFER, Fields::Buffer(fields))
            }
            Space::Shared => {
                (Storage::SHARED, Fields::Ds(Ds { offset: offset as u16, gds: false }))
            }
            space => {
                let storage =
                    if space == Space::Global { Storage::BUFFER } else { Storage::empty() };
                (storage, Fields::Flat(Flat { offset: offset as i32, ..Flat::default() }))
            }
        };
        let mut inst = Inst::new(opcode, defs, &self.operands).with_fields(fields);
        inst.srcs.extend_from_slice(data);
        inst.memory = memory_use(storage, self.memory.access);
        inst
    }

    pub fn two_addresses(&self, piece: Piece) -> Fields {
        let first = ((self.offset + piece.start) / (piece.bytes / 2)) as u8;
        Fields::Ds(Ds { offset: u16::from_le_bytes([first, first + 1]), gds: false })
    }
}

impl Selector<'_> {
    /// An access's offset as a value, if any, and a constant.
    pub(super) fn split_offset(&self, access: Value) -> (Option<Value>, u32) {
        let (offset, memory) = (self.args(access)[1], self.shader[access].data.memory());
        if offset == Value::NONE {
            return (None, memory.offset);
        }
        if let Some(bits) = self.constant_of(offset.into(), 32) {
            return (None, memory.offset.wrapping_add(bits as u32));
        }
        if let (&[inner, addend], Op::IAdd) = (self.args(offset), self.op(offset))
            && self.combine
            && self.shader[offset].flags.contains(Flags::NO_WRAP)
            && let Some(sum) = self.shader.constant(addend).map(|it| it + u64::from(memory.offset))
            && sum < BUFFER_OFFSETS.into()
        {
            return (Some(inner), sum as u32);
        }
        (Some(offset), memory.offset)
    }

    /// A value plus the part of a constant that no offset field holds.
    pub(super) fn offset_operand(&mut self, offset: Option<Value>, excess: u32) -> Operand {
        let Some(offset) = offset else {
            return Operand::constant(excess);
        };
        match self.read_dword(offset.into()) {
            operand if excess == 0 => operand,
            operand => self.reuse_or(Key::Sum(operand, excess), |this| {
                this.binary(Op::IAdd, operand.bank(), operand.into(), excess.into())
            }),
        }
    }

    /// The constant data is read as a buffer, so that an index out of range cannot fault.
    pub(super) fn memory_of(&self, access: Value) -> Memory {
        match self.shader[access].data.memory() {
            table @ Memory { space: Space::Constant, .. } => Memory {
                space: Space::Buffer,
                access: table.access | Access::READ_ONLY | Access::ROBUST,
                ..table
            },
            memory => memory,
        }
    }

    pub(super) fn base_address(&mut self, access: Value) -> Operand {
        match self.shader[access].data.memory().space {
            Space::Constant => self.reuse_or(Key::ConstantData, |this| {
                let address = this.program.emit(ir::Op::ConstantAddress, Class::S2, &[]);
                let bytes = this.shader.constant_data.len().next_multiple_of(4) as u32;
                let [.., size, format] = BufferDescriptor::raw(0, bytes)
                    .to_words(this.program.target.generation)
                    .map(Operand::constant);
                this.tuple(&[address.part(0, 1), address.part(1, 1), size, format], Bank::Scalar)
            }),
            _ => self.sgprs(self.args(access)[0]),
        }
    }

    /// The address of a vector load, store or atomic.
    pub(super) fn address(&mut self, access: Value, bytes: u32) -> Address {
        let (base, memory) = (self.args(access)[0], self.memory_of(access));
        let (offset, constant) = self.split_offset(access);
        let target = &self.program.target;
        let has_global_memory = target.has_global_memory;
        let needs_no_register = !has_global_memory || target.has_constant_scratch_address;
        let (limit, widest) = match memory.space {
            // Pieces that go in pairs have offsets of 8 bits, which count elements.
            Space::Shared
                if matches!(memory.align, 4 | 8)
                    && bytes >= 2 * u32::from(memory.align)
                    && offset.is_some() =>
            {
                (u32::from(memory.align) << u8::BITS, 4)
            }
            Space::Shared => (LDS_OFFSETS, 4),
            Space::Scratch => scratch_limits(target),
            Space::Global => (target.global_offsets.max as u32 + 1, 4),
            _ => (target.buffer_offsets.max as u32 + 1, 4),
        };
        let (excess, near) = split_constant(constant, bytes, limit);
        let offset = self.offset_operand(offset, excess);
        let operands: &[Operand] = match memory.space {
            Space::Shared => &[self.copy_to(offset, Bank::Vector)],
            // Gfx8 reaches scratch as a buffer, whose scalar offset is not interleaved by lane.
            Space::Scratch if offset == Operand::ZERO && needs_no_register => &[Operand::NONE; 2],
            Space::Scratch if !has_global_memory || offset.is_vgpr() => {
                &[self.copy_to(offset, Bank::Vector), Operand::NONE]
            }
            Space::Scratch => &[Operand::NONE, self.copy_to(offset, Bank::Scalar)],
            Space::Buffer if offset == Operand::ZERO => {
                &[self.base_address(access), Operand::NONE, offset]
            }
            // The range check may leave out the scalar offset, and shaders lean on that check even
            // without robust access.
            Space::Buffer => {
                &[self.base_address(access), self.copy_to(offset, Bank::Vector), Operand::ZERO]
            }
            Space::Global if !has_global_memory => {
                let base = self.halves(base);
                &[self.whole_address(base, offset), Operand::NONE]
            }
            Space::Global
                if self.divergence.is_divergent(base) || self.bank(base) == Bank::Vector =>
            {
                &self.divergent_address(base, offset)
            }
            _ => &[self.copy_to(offset, Bank::Vector), self.base_address(access)],
        };
        Address {
            memory,
            operands: Dwords::from_slice(operands),
            offset: near,
            widest: u32::from(widest) * 4,
        }
    }

    /// An instruction on the bytes from `start`.
    pub(super) fn access(
        &mut self,
        address: &Address,
        opcode: Opcode,
        defs: &[Operand],
        data: &[Operand],
        start: u32,
    ) -> Inst {
        let mut inst = address.instruction(opcode, defs, data, start);
        // On gfx8 `flat_*` has no offset field.
        if opcode.format() == Format::Flat && start != 0 {
            let base = [0, 1].map(|half| self.dword(inst.srcs[0], half).into());
            inst.srcs[0] = self.whole_address(base, Operand::constant(start));
            inst.fields = Fields::Flat(Flat::default());
        }
        inst
    }

    /// A base and an offset, added in VGPRs.
    fn whole_address(&mut self, base: Halves, offset: Operand) -> Operand {
        let is_vgpr = |half: &Source| matches!(half.input, Input::Operand(it) if it.is_vgpr());
        let bank =
            if offset.is_vgpr() || base.iter().any(is_vgpr) { Bank::Vector } else { Bank::Scalar };
        let sum = self.add_wide(Op::IAdd, bank, base, [offset.into(), 0.into()]);
        self.tuple(&sum, Bank::Vector)
    }

    /// `vaddr` and `saddr` for a global address that is in VGPRs.
    fn divergent_address(&mut self, base: Value, offset: Operand) -> [Operand; 2] {
        if offset != Operand::ZERO {
            let base = self.halves(base);
            return [self.whole_address(base, offset), Operand::NONE];
        }
        if let (&[a, b], Op::IAdd, true) = (self.args(base), self.op(base), self.combine) {
            for (uniform, index) in [(a, b), (b, a)] {
                if let (&[narrow], Op::UResize) = (self.args(index), self.op(index))
                    && self.bits(narrow) == 32
                    && self.bank(uniform) == Bank::Scalar
                {
                    return [self.vgprs(narrow), self.sgprs(uniform)];
                }
            }
        }
        [self.vgprs(base), Operand::NONE]
    }
}
