//! Loads and stores.
//!
//! An access is cut into the largest pieces that its alignment allows. They share one address, whose
//! constant part goes in each instruction's offset field as far as that reaches.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Buffer, Ds, Fields, Flat, OpcodeFlags, Smem};
use nir::{Access, Flags, Memory, Op, Space, Storage, Value};

use super::copies::Key;
use super::tuples::Dwords;
use super::{Field, Place, Selector, Source};
use crate::Error;
use crate::ir::{self, Bank, Class, Inst, MemoryUse, Operand};

/// One past the largest offset that each kind of instruction holds.
pub const VECTOR_OFFSETS: u32 = 1 << 12;
const LDS_OFFSETS: u32 = 1 << 16;
const SCALAR_OFFSETS: u32 = 1 << 20;

/// The opcodes of an address space, for 1 and 2 bytes and then 1 to 4 dwords.
struct Opcodes {
    loads: [Opcode; 6],
    stores: [Opcode; 6],
    /// Stores of 1 and 2 bytes from the upper half of a register.
    upper_stores: [Opcode; 2],
}

#[rustfmt::skip]
fn opcodes(space: Space) -> &'static Opcodes {
    match space {
        Space::Buffer => &Opcodes {
            loads: [buffer_load_ubyte, buffer_load_ushort, buffer_load_dword,
                    buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4],
            stores: [buffer_store_byte, buffer_store_short, buffer_store_dword,
                     buffer_store_dwordx2, buffer_store_dwordx3, buffer_store_dwordx4],
            upper_stores: [buffer_store_byte_d16_hi, buffer_store_short_d16_hi],
        },
        Space::Shared => &Opcodes {
            loads: [ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128],
            stores: [ds_write_b8, ds_write_b16, ds_write_b32,
                     ds_write_b64, ds_write_b96, ds_write_b128],
            upper_stores: [ds_write_b8_d16_hi, ds_write_b16_d16_hi],
        },
        Space::Scratch => &Opcodes {
            loads: [scratch_load_ubyte, scratch_load_ushort, scratch_load_dword,
                    scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4],
            stores: [scratch_store_byte, scratch_store_short, scratch_store_dword,
                     scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4],
            upper_stores: [scratch_store_byte_d16_hi, scratch_store_short_d16_hi],
        },
        _ => &Opcodes {
            loads: [global_load_ubyte, global_load_ushort, global_load_dword,
                    global_load_dwordx2, global_load_dwordx3, global_load_dwordx4],
            stores: [global_store_byte, global_store_short, global_store_dword,
                     global_store_dwordx2, global_store_dwordx3, global_store_dwordx4],
            upper_stores: [global_store_byte_d16_hi, global_store_short_d16_hi],
        },
    }
}

#[rustfmt::skip]
pub fn scalar_load_opcode(from_buffer: bool, dwords: u8) -> Option<Opcode> {
    const OPCODES: [[Opcode; 5]; 2] = [
        [s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8, s_load_dwordx16],
        [s_buffer_load_dword, s_buffer_load_dwordx2, s_buffer_load_dwordx4,
         s_buffer_load_dwordx8, s_buffer_load_dwordx16],
    ];
    dwords.is_power_of_two().then(|| OPCODES[usize::from(from_buffer)][dwords.ilog2() as usize])
}

fn size_index(bytes: u32) -> usize {
    if bytes < 4 { bytes as usize - 1 } else { bytes as usize / 4 + 1 }
}

pub fn memory_use(storage: Storage, access: Access) -> MemoryUse {
    let written = !access.contains(Access::READ_ONLY);
    MemoryUse { storage: if written { storage } else { Storage::empty() }, access }
}

/// The operands that come before an instruction's data, and the offset of the access's first byte.
pub struct Address {
    memory: Memory,
    operands: Dwords,
    offset: u32,
}

/// Part of an access, for one instruction.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    bytes: u32,
    /// It is in LDS and less aligned than its size, so it takes two addresses.
    in_halves: bool,
}

impl Address {
    fn piece(&self, start: u32, total: u32) -> Piece {
        let align = 1 << (u32::from(self.memory.align) | start).trailing_zeros();
        let left = total - start;
        let halves_reach = |bytes: u32| {
            let at = self.offset + start;
            at.is_multiple_of(bytes / 2) && at / (bytes / 2) < u8::MAX.into()
        };
        let (bytes, in_halves) = match (left, align) {
            (1, _) | (_, 1) => (1, false),
            (2 | 3, _) | (_, 2) => (2, false),
            (_, 16..) => (left.min(16) & !3, false),
            _ if self.memory.space != Space::Shared => (left.min(16) & !3, false),
            (16.., 8) if halves_reach(16) => (16, true),
            (8.., 8) => (8, false),
            (8.., _) if halves_reach(8) => (8, true),
            _ => (4, false),
        };
        Piece { start, bytes, in_halves }
    }

    /// An instruction on the bytes from `start`.
    pub fn instruction(
        &self,
        opcode: Opcode,
        defs: &[Operand],
        data: &[Operand],
        start: u32,
    ) -> Inst {
        let offset = self.offset + start;
        let glc = opcode.has(OpcodeFlags::ATOMIC) && !defs.is_empty();
        let (storage, fields) = match self.memory.space {
            Space::Buffer => {
                let offen = self.operands[1].is_register();
                let fields = Buffer { offset: offset as u16, offen, glc, ..Buffer::default() };
                (Storage::BUFFER, Fields::Buffer(fields))
            }
            Space::Shared => {
                (Storage::SHARED, Fields::Ds(Ds { offset: offset as u16, gds: false }))
            }
            space => {
                let storage =
                    if space == Space::Global { Storage::BUFFER } else { Storage::empty() };
                (storage, Fields::Flat(Flat { offset: offset as i16, glc, ..Flat::default() }))
            }
        };
        let mut inst = Inst::new(opcode, defs, &self.operands).with_fields(fields);
        inst.srcs.extend_from_slice(data);
        inst.memory = memory_use(storage, self.memory.access);
        inst
    }

    fn two_addresses(&self, piece: Piece) -> Fields {
        let first = ((self.offset + piece.start) / (piece.bytes / 2)) as u8;
        Fields::Ds(Ds { offset: u16::from_le_bytes([first, first + 1]), gds: false })
    }
}

impl Selector<'_> {
    pub(super) fn load(&mut self, value: Value) -> Result<Place, Error> {
        if self.shader[value].data.memory().space == Space::Push {
            return Err(self.unsupported(value, "of push constants in the back end"));
        }
        if self.bank(value) == Bank::Scalar {
            return Ok(self.scalar_load(value).into());
        }
        if let Some(place) = self.paired_load(value) {
            return Ok(place);
        }
        let total = self.ty(value).bytes();
        let address = self.address(value, total);
        let (mut dwords, mut start) = (Dwords::new(), 0);
        while start < total {
            let piece = address.piece(start, total);
            let loaded = self.program.temp(Class::new(Bank::Vector, piece.bytes.div_ceil(4) as u8));
            let opcode = opcodes(address.memory.space).loads[size_index(piece.bytes)];
            let mut inst = address.instruction(opcode, &[loaded], &[], start);
            if piece.in_halves {
                inst.op = if piece.bytes == 8 { ds_read2_b32 } else { ds_read2_b64 }.into();
                inst.fields = address.two_addresses(piece);
            }
            self.program.push(inst);
            match dwords.last_mut().filter(|_| start % 4 != 0) {
                Some(lower) => *lower = self.valu(v_lshl_or_b32, (loaded, start % 4 * 8, *lower)),
                None => dwords.extend(self.split(loaded)),
            }
            start += piece.bytes;
        }
        Ok(Place { is_zero_extended: total < 4, ..self.tuple(&dwords, Bank::Vector).into() })
    }

    pub(super) fn store(&mut self, value: Value) -> Result<(), Error> {
        let (data, space) = (self.args(value)[2], self.shader[value].data.memory().space);
        if matches!(space, Space::Push | Space::Constant) {
            return Err(self.unsupported(value, "to constant memory"));
        }
        if self.paired_store(value) {
            return Ok(());
        }
        let total = self.ty(data).bytes();
        let (dwords, first_byte) = match self.ty(data).count {
            1 if total < 4 => {
                let place = self.place(data);
                (Dwords::from_slice(&[place.operand]), u32::from(place.byte))
            }
            _ => (self.dwords_of(data), 0),
        };
        let address = self.address(value, total);
        let mut start = 0;
        while start < total {
            let piece = address.piece(start, total);
            let (index, byte) = ((start / 4) as usize, (first_byte + start) % 4);
            let parts = &dwords[index..][..piece.bytes.div_ceil(4) as usize];
            let inst = if piece.in_halves {
                let (low, high) = parts.split_at(parts.len() / 2);
                let data = [low, high].map(|half| self.tuple(half, Bank::Vector));
                let opcode = if piece.bytes == 8 { ds_write2_b32 } else { ds_write2_b64 };
                address
                    .instruction(opcode, &[], &data, start)
                    .with_fields(address.two_addresses(piece))
            } else {
                let mut data = self.tuple(parts, Bank::Vector);
                let mut opcode = opcodes(space).stores[size_index(piece.bytes)];
                match byte {
                    0 => {}
                    2 => opcode = opcodes(space).upper_stores[size_index(piece.bytes)],
                    _ => {
                        data = self.extract_field(data, Field::unsigned(byte as u8, 4 - byte as u8))
                    }
                }
                address.instruction(opcode, &[], &[data], start)
            };
            self.program.push(inst);
            start += piece.bytes;
        }
        Ok(())
    }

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
            && sum < VECTOR_OFFSETS.into()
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
                this.binary(Op::IAdd, operand.bank, operand.into(), excess.into())
            }),
        }
    }

    /// Splits a constant so that all of an access's pieces can hold the second part.
    fn reachable(constant: u32, bytes: u32, limit: u32) -> (u32, u32) {
        match constant % limit {
            near if near + bytes <= limit => (constant - near, near),
            _ => (constant, 0),
        }
    }

    /// The constant data is read as a buffer, so that an index out of range cannot fault.
    fn memory_of(&self, access: Value) -> Memory {
        match self.shader[access].data.memory() {
            table @ Memory { space: Space::Constant, .. } => Memory {
                space: Space::Buffer,
                access: table.access | Access::READ_ONLY | Access::ROBUST,
                ..table
            },
            memory => memory,
        }
    }

    fn base_address(&mut self, access: Value) -> Operand {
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
        let limit = if memory.space == Space::Shared { LDS_OFFSETS } else { VECTOR_OFFSETS };
        let (excess, near) = Self::reachable(constant, bytes, limit);
        let offset = self.offset_operand(offset, excess);
        let operands: &[Operand] = match memory.space {
            Space::Shared => &[self.copy_to(offset, Bank::Vector)],
            Space::Scratch if offset.is_vgpr() => &[offset, Operand::NONE],
            Space::Scratch => &[Operand::NONE, self.copy_to(offset, Bank::Scalar)],
            Space::Buffer if offset == Operand::ZERO => {
                &[self.base_address(access), Operand::NONE, offset]
            }
            // The range check may leave out the scalar offset.
            Space::Buffer if offset.is_vgpr() || memory.access.contains(Access::ROBUST) => {
                &[self.base_address(access), self.copy_to(offset, Bank::Vector), Operand::ZERO]
            }
            Space::Buffer => {
                &[self.base_address(access), Operand::NONE, self.copy_to(offset, Bank::Scalar)]
            }
            Space::Global
                if self.divergence.is_divergent(base) || self.bank(base) == Bank::Vector =>
            {
                &self.divergent_address(base, offset)
            }
            _ => &[self.copy_to(offset, Bank::Vector), self.base_address(access)],
        };
        Address { memory, operands: Dwords::from_slice(operands), offset: near }
    }

    /// `vaddr` and `saddr` for a global address that is in VGPRs.
    fn divergent_address(&mut self, base: Value, offset: Operand) -> [Operand; 2] {
        if offset != Operand::ZERO {
            let base = self.halves(base);
            let sum = self.add_wide(Op::IAdd, Bank::Vector, base, [offset.into(), Source::from(0)]);
            return [self.tuple(&sum, Bank::Vector), Operand::NONE];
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

    fn scalar_load(&mut self, value: Value) -> Operand {
        let (memory, total) = (self.memory_of(value), u32::from(super::dwords(self.ty(value))));
        let (offset, constant) = self.split_offset(value);
        // The unit drops the low two bits of each part of the address, not of their sum.
        let (excess, near) = match constant % 4 {
            0 => Self::reachable(constant, total * 4, SCALAR_OFFSETS),
            _ => (constant, 0),
        };
        let base = self.base_address(value);
        let offset = match self.offset_operand(offset, excess) {
            Operand::ZERO => Operand::NONE,
            offset => self.copy_to(offset, Bank::Scalar),
        };
        let is_buffer = memory.space == Space::Buffer;
        let mut dwords = Dwords::new();
        while let left @ 1.. = total.saturating_sub(dwords.len() as u32) {
            let rounded_up = left.next_power_of_two().min(16);
            // Reading too much is safe where ranges are checked, or within an aligned block.
            let count = match is_buffer
                || u32::from(memory.align) >= rounded_up * 4 && dwords.is_empty()
            {
                true => rounded_up,
                false => {
                    let (largest, joined) =
                        (left.min(16).ilog2(), self.usage[value.index()].joined);
                    let splits_no_descriptor =
                        |count: &u32| joined.unbounded_shr(dwords.len() as u32 + count) & 1 == 0;
                    (0..=largest)
                        .rev()
                        .map(|log| 1 << log)
                        .find(splits_no_descriptor)
                        .unwrap_or(1 << largest)
                }
            };
            let opcode = scalar_load_opcode(is_buffer, count as u8).expect("it is a power of two");
            let loaded = self.program.temp(Class::new(Bank::Scalar, count as u8));
            let fields =
                Smem { offset: (near + dwords.len() as u32 * 4) as i32, ..Smem::default() };
            let inst =
                Inst::new(opcode, &[loaded], &[base, offset]).with_fields(Fields::Smem(fields));
            self.program.push(inst).memory =
                MemoryUse { storage: Storage::empty(), access: memory.access };
            dwords.extend(self.split(loaded));
        }
        self.tuple(&dwords[..total as usize], Bank::Scalar)
    }
}
