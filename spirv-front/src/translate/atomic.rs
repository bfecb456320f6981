//! Atomics. An ordered one is a relaxed one between barriers.

use nir::{Access, AtomicOp, Barrier, Op, Space, Storage, Value};
use spirv::Op as Spv;

use super::Translator;
use super::access::MemoryOperands;
use super::pointer::Place;
use super::types::{Class, Shape};
use crate::binary::Instruction;
use crate::error::{Result, invalid, require, unsupported};

fn operation(op: Spv) -> AtomicOp {
    match op {
        Spv::AtomicCompareExchange => AtomicOp::CompareExchange,
        Spv::AtomicIAdd | Spv::AtomicIIncrement => AtomicOp::Add,
        Spv::AtomicISub | Spv::AtomicIDecrement => AtomicOp::Sub,
        Spv::AtomicSMin => AtomicOp::SMin,
        Spv::AtomicUMin => AtomicOp::UMin,
        Spv::AtomicSMax => AtomicOp::SMax,
        Spv::AtomicUMax => AtomicOp::UMax,
        Spv::AtomicAnd => AtomicOp::And,
        Spv::AtomicOr => AtomicOp::Or,
        Spv::AtomicXor => AtomicOp::Xor,
        Spv::AtomicFAddEXT => AtomicOp::FAdd,
        Spv::AtomicFMinEXT => AtomicOp::FMin,
        Spv::AtomicFMaxEXT => AtomicOp::FMax,
        _ => AtomicOp::Exchange,
    }
}

impl<'b> Translator<'b> {
    pub(super) fn atomic(&mut self, inst: Instruction) -> Result<()> {
        let first = if inst.op == Spv::AtomicStore { 0 } else { 2 };
        let mut pointer = self.pointer(inst.word(first)?)?;
        if pointer.is_untyped() {
            let ty =
                if first == 0 { self.operand(inst.word(3)?)?.ty } else { self.result_type(inst)? };
            pointer = self.seen_as(pointer, ty);
        }
        let shape = pointer.pointee.shape()?;
        require!(
            shape.count == 1 && shape.class != Class::Bool,
            "an atomic works on a scalar number"
        );
        if shape.bits < 32 {
            return Err(unsupported!("atomics of {} bits", shape.bits));
        }
        let mut fence = self.fence(inst.word(first + 1)?, inst.word(first + 2)?)?;
        fence.storage |= match &pointer.place {
            Place::Memory(place) if place.space == Space::Shared => Storage::SHARED,
            Place::Memory(place) if matches!(place.space, Space::Buffer | Space::Global) => {
                Storage::BUFFER
            }
            Place::Texel(_) => Storage::IMAGE,
            _ => return Err(invalid!("an atomic needs a buffer, an image or workgroup memory")),
        };

        let (op, data) = self.atomic_data(inst, first + 3, shape)?;
        let (operation, ty) = ((op, operation(inst.op)), nir::Type::scalar(shape.bits));
        let access =
            if op == Op::Atomic { Access::empty() } else { Access::COHERENT | Access::VOLATILE };
        self.emit_barrier(Barrier {
            acquire: false,
            release: fence.release && op != Op::Load,
            ..fence
        });
        let value = match &pointer.place {
            Place::Texel(texel) => self.access_texel(operation, texel, ty, access, data),
            Place::Memory(place) => {
                let count = usize::from(op.info().arity.unwrap_or(2)) - 2;
                self.access_memory(
                    operation,
                    place,
                    ty,
                    MemoryOperands { access, ..MemoryOperands::default() },
                    &data[..count],
                )
            }
            _ => Value::NONE,
        };
        self.emit_barrier(Barrier {
            acquire: fence.acquire && op != Op::Store,
            release: false,
            ..fence
        });
        if op == Op::Store { Ok(()) } else { self.result_from(inst, [value]) }
    }

    /// The kind of access, with its value and comparand.
    fn atomic_data(
        &mut self,
        inst: Instruction,
        first: usize,
        shape: Shape,
    ) -> Result<(Op, [Value; 2])> {
        let one = self.code.constant(nir::Type::scalar(shape.bits), 1);
        let mut operand = |position| Ok(self.shaped(inst.word(first + position)?, shape)?[0]);
        Ok(match inst.op {
            Spv::AtomicLoad => (Op::Load, [Value::NONE; 2]),
            Spv::AtomicStore => (Op::Store, [operand(0)?, Value::NONE]),
            Spv::AtomicIIncrement | Spv::AtomicIDecrement => (Op::Atomic, [one, Value::NONE]),
            // The semantics of a failed exchange come first, and are never the stronger.
            Spv::AtomicCompareExchange => (Op::Atomic, [operand(1)?, operand(2)?]),
            _ => (Op::Atomic, [operand(0)?, Value::NONE]),
        })
    }
}
