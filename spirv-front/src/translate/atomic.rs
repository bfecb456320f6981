//! Atomics and barriers.

use nir::{Access, AtomicOp, Barrier, Data, Op, Scope, Space, Stage, Storage, Value};
use spirv::{MemorySemantics, Op as Spv};

use super::Translator;
use super::pointer::{Operands, Place};
use super::types::{Class, Shape};
use crate::binary::{Id, Instruction, enumerant};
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
    pub(super) fn scope(&mut self, id: Id) -> Result<Scope> {
        Ok(match enumerant!(Scope, self.literal(id)?)? {
            spirv::Scope::Invocation => Scope::Invocation,
            spirv::Scope::Subgroup => Scope::Subgroup,
            spirv::Scope::Workgroup if self.stage != Stage::Compute => Scope::Subgroup,
            spirv::Scope::Workgroup => Scope::Workgroup,
            spirv::Scope::QueueFamily | spirv::Scope::Device | spirv::Scope::CrossDevice => {
                Scope::Device
            }
            scope => return Err(unsupported!("scope {scope:?}")),
        })
    }

    /// What an access needs that is itself to be available or visible in a scope.
    pub(super) fn access_at_scope(&mut self, scope: Id) -> Result<Access> {
        Ok(match self.scope(scope)? {
            Scope::Device => Access::COHERENT,
            Scope::Workgroup => Access::GROUP_COHERENT,
            _ => Access::empty(),
        })
    }

    /// The barrier for a memory scope and semantics, at which nobody waits.
    fn fence(&mut self, scope: Id, semantics: Id) -> Result<Barrier> {
        use MemorySemantics as Semantics;
        let semantics = Semantics::from_bits_retain(self.literal(semantics)?);
        let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        let mut storage = Storage::empty();
        storage.set(Storage::BUFFER, semantics.contains(Semantics::UNIFORM_MEMORY));
        storage.set(Storage::IMAGE, semantics.contains(Semantics::IMAGE_MEMORY));
        storage.set(
            Storage::SHARED,
            semantics.contains(Semantics::WORKGROUP_MEMORY) && self.stage == Stage::Compute,
        );
        Ok(Barrier {
            execution: Scope::Invocation,
            memory: self.scope(scope)?,
            storage,
            acquire: semantics.intersects(Semantics::ACQUIRE | both),
            release: semantics.intersects(Semantics::RELEASE | both),
        })
    }

    pub(super) fn emit_barrier(&self, barrier: Barrier) {
        let orders = (barrier.acquire || barrier.release)
            && !barrier.storage.is_empty()
            && barrier.memory != Scope::Invocation;
        if orders || barrier.execution != Scope::Invocation {
            self.code.with_data(Op::Barrier, nir::Type::VOID, Data::Barrier(barrier), &[]);
        }
    }

    pub(super) fn barrier(&mut self, inst: Instruction) -> Result<()> {
        let waits = inst.op == Spv::ControlBarrier;
        let first = usize::from(waits);
        let mut barrier = self.fence(inst.word(first)?, inst.word(first + 1)?)?;
        if waits {
            barrier.execution = self.scope(inst.word(0)?)?.min(Scope::Workgroup);
        }
        // Early versions of glslang left out the ordering, and for `barrier()` the storage as well.
        if !barrier.acquire && !barrier.release {
            (barrier.acquire, barrier.release) = (true, true);
            if barrier.storage.is_empty() && barrier.execution == Scope::Workgroup {
                (barrier.storage, barrier.memory) = (Storage::SHARED, Scope::Workgroup);
            }
        }
        self.emit_barrier(barrier);
        Ok(())
    }

    /// An ordered section sees what earlier ones wrote.
    pub(super) fn interlock(&mut self, inst: Instruction) -> Result<()> {
        self.require_fragment_stage()?;
        require!(self.reflection.fragment.interlock.is_some(), "there is no interlock mode");
        let begins = inst.op == Spv::BeginInvocationInterlockEXT;
        if begins {
            self.code.op(Op::BeginInterlock, &[Value::NONE]);
        }
        self.emit_barrier(Barrier::on_device(begins));
        if !begins {
            self.code.op(Op::EndInterlock, &[]);
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: Instruction) -> Result<()> {
        let first = if inst.op == Spv::AtomicStore { 0 } else { 2 };
        let pointer = self.pointer(inst.word(first)?)?;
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
                    Operands { access, ..Operands::default() },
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
