//! Atomic operations on memory.

use std::sync::LazyLock;

use amdgpu::isa::{self, Data, Format, Opcode, OpcodeFlags};
use nir::{AtomicOp, Space, Value};

use super::{Selector, dwords};
use crate::Error;
use crate::ir::{Bank, Class, Inst, Operand};

/// Sorted by what they do.
static ATOMICS: LazyLock<Vec<(isa::AtomicOp, Opcode)>> = LazyLock::new(|| {
    let mut atomics = Vec::from_iter(Opcode::ALL.iter().filter_map(|&opcode| {
        if let Data::Atomic(op) = opcode.info().data { Some((op, opcode)) } else { None }
    }));
    atomics.sort_by_key(|&(op, _)| op as u8);
    atomics
});

fn opcodes_for(op: isa::AtomicOp) -> impl Iterator<Item = Opcode> {
    let from_first = &ATOMICS[ATOMICS.partition_point(|it| (it.0 as u8) < op as u8)..];
    from_first.iter().take_while(move |it| it.0 == op).map(|it| it.1)
}

fn operation(op: AtomicOp) -> isa::AtomicOp {
    match op {
        AtomicOp::Exchange => isa::AtomicOp::Swap,
        AtomicOp::CompareExchange => isa::AtomicOp::CompareSwap,
        AtomicOp::Add => isa::AtomicOp::Add,
        AtomicOp::Sub => isa::AtomicOp::Sub,
        AtomicOp::SMin => isa::AtomicOp::SMin,
        AtomicOp::UMin => isa::AtomicOp::UMin,
        AtomicOp::SMax => isa::AtomicOp::SMax,
        AtomicOp::UMax => isa::AtomicOp::UMax,
        AtomicOp::And => isa::AtomicOp::And,
        AtomicOp::Or => isa::AtomicOp::Or,
        AtomicOp::Xor => isa::AtomicOp::Xor,
        AtomicOp::FAdd => isa::AtomicOp::FAdd,
        AtomicOp::FMin => isa::AtomicOp::FMin,
        AtomicOp::FMax => isa::AtomicOp::FMax,
        AtomicOp::OrderedAdd => isa::AtomicOp::OrderedAdd,
    }
}

impl Selector<'_> {
    /// The opcode of a format that does this to values of the instruction's size.
    pub(super) fn atomic_opcode(
        &self,
        value: Value,
        format: Format,
        op: AtomicOp,
    ) -> Result<Opcode, Error> {
        let bits = u32::from(self.bits(value));
        let returns = self.uses(value) > 0 || op == AtomicOp::Exchange;
        let fits = |opcode: &Opcode| {
            let info = opcode.info();
            let data_bits = || info.srcs.last().map_or(0, |ty| ty.bits());
            info.format == format
                && opcode.available(&self.program.target)
                && match format {
                    Format::Mimg => bits >= 32,
                    Format::Ds => {
                        info.srcs.len() > 1
                            && data_bits() == bits
                            && info.defs.is_empty() != returns
                            && !opcode.has(OpcodeFlags::TWO_ADDRESSES | OpcodeFlags::GDS_ONLY)
                    }
                    _ if op == AtomicOp::CompareExchange => data_bits() == 2 * bits,
                    _ => data_bits() == bits,
                }
        };
        let missing = || self.unsupported(value, &format!("{op:?} of {bits} bits in this memory"));
        opcodes_for(operation(op)).find(fits).ok_or_else(missing)
    }

    /// The new value and then, if there is one, the value to compare with.
    pub(super) fn atomic_data(&mut self, op: AtomicOp, data: Value, comparand: Value) -> Operand {
        let mut dwords = self.dwords_of(data);
        if op == AtomicOp::CompareExchange {
            self.push_dwords(comparand, &mut dwords);
        }
        self.tuple(&dwords, Bank::Vector)
    }

    /// Buffer and image atomics return the old value over their data.
    pub(super) fn push_in_place(&mut self, value: Value, mut inst: Inst) -> Operand {
        let result = inst.defs.first().map(|def| def.part(0, dwords(self.ty(value))));
        inst.tied = result.map(|_| Inst::DATA as u8);
        self.program.push(inst);
        result.unwrap_or(Operand::NONE)
    }

    pub(super) fn atomic(&mut self, value: Value) -> Result<Operand, Error> {
        let (args, memory, ty) =
            (self.args(value), self.shader[value].data.memory(), self.ty(value));
        let format = match memory.space {
            Space::Buffer => Format::Mubuf,
            Space::Global if self.program.target.has_global_memory => Format::Global,
            Space::Global => Format::Flat,
            Space::Shared => Format::Ds,
            _ => return Err(self.unsupported(value, "in private or constant memory")),
        };
        let opcode = self.atomic_opcode(value, format, memory.atomic)?;
        let data: &[Operand] = match (format, memory.atomic) {
            (Format::Ds, AtomicOp::CompareExchange) => &[self.vgprs(args[3]), self.vgprs(args[2])],
            _ => &[self.atomic_data(memory.atomic, args[2], args[3])],
        };
        let address = self.address(value, ty.bytes());
        let returns = if format == Format::Ds {
            !opcode.info().defs.is_empty()
        } else {
            self.uses(value) > 0
        };
        let size = if format == Format::Mubuf { data[0].dwords() } else { dwords(ty) };
        let result = returns.then(|| self.program.temp(Class::new(Bank::Vector, size)));
        let inst = self.access(&address, opcode, result.as_slice(), data, 0);
        if format == Format::Mubuf {
            return Ok(self.push_in_place(value, inst));
        }
        self.program.push(inst);
        Ok(result.unwrap_or(Operand::NONE))
    }
}
