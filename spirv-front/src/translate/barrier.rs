//! Scopes, memory semantics and barriers.

use nir::{Access, Barrier, Data, Op, Scope, Stage, Storage, Value};
use spirv::{MemorySemantics, Op as Spv};

use super::Translator;
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, require};

impl<'b> Translator<'b> {
    pub(super) fn scope(&mut self, id: Id) -> Result<Scope> {
        Ok(match enumerant!(Scope, self.literal(id)?)? {
            spirv::Scope::Invocation => Scope::Invocation,
            spirv::Scope::Subgroup => Scope::Subgroup,
            spirv::Scope::Workgroup if !self.stage.has_workgroups() => Scope::Subgroup,
            // A lane runs all the shaders that it calls.
            spirv::Scope::ShaderCallKHR => Scope::Subgroup,
            spirv::Scope::Workgroup => Scope::Workgroup,
            spirv::Scope::QueueFamily | spirv::Scope::Device | spirv::Scope::CrossDevice => {
                Scope::Device
            }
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
    pub(super) fn fence(&mut self, scope: Id, semantics: Id) -> Result<Barrier> {
        use MemorySemantics as Semantics;
        let semantics = Semantics::from_bits_retain(self.literal(semantics)?);
        let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        let mut storage = Storage::empty();
        storage.set(Storage::BUFFER, semantics.contains(Semantics::UNIFORM_MEMORY));
        storage.set(Storage::IMAGE, semantics.contains(Semantics::IMAGE_MEMORY));
        let outputs =
            if self.stage == Stage::Mesh { Semantics::OUTPUT_MEMORY } else { Semantics::empty() };
        if semantics.intersects(Semantics::WORKGROUP_MEMORY | outputs)
            && self.stage.has_workgroups()
        {
            storage |= self.workgroup_storage();
        }
        Ok(Barrier {
            execution: Scope::Invocation,
            memory: self.scope(scope)?,
            storage,
            acquire: semantics.intersects(Semantics::ACQUIRE | both),
            release: semantics.intersects(Semantics::RELEASE | both),
        })
    }

    /// A task's payload lies in a ring.
    fn workgroup_storage(&self) -> Storage {
        if self.stage == Stage::Task { Storage::SHARED | Storage::BUFFER } else { Storage::SHARED }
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
                (barrier.storage, barrier.memory) = (self.workgroup_storage(), Scope::Workgroup);
            }
        }
        // A patch's invocations are in one subgroup, and their outputs in shared memory.
        if self.stage == Stage::TessControl {
            barrier.storage |= Storage::SHARED;
            barrier.memory = barrier.memory.max(Scope::Subgroup);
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
}
