//! The memory legalizer: cache scopes on accesses, and barriers as waits and invalidations.
//!
//! A compute unit's vector cache writes through to the device's L2, so a release only waits for
//! earlier accesses. On gfx8 and gfx9 a workgroup runs on one unit, so only an acquire at device
//! scope invalidates that cache. On gfx10 it runs on two, so one at workgroup scope does too, and
//! one at device scope also invalidates GL1, which lies between them and L2. Gfx12 names the
//! scope, and invalidates what lies within it.
//!
//! Scalar loads need neither, since they read only memory that no shader writes.

use amdgpu::Target;
use amdgpu::isa::{Buffer, CacheScope, Fields, Flat, Opcode, WaitCount};
use nir::{Access, Barrier, Scope, Storage};

use crate::ir::{Inst, Op, Operand, insert_all};

/// Gfx12's number for the barrier of the whole workgroup.
const GROUP_BARRIER: i8 = -1;

#[derive(Clone, Copy)]
pub struct Legalizer {
    pub group_is_one_wave: bool,
    /// If not, barriers only synchronise execution and no access is coherent.
    pub orders_memory: bool,
}

impl Legalizer {
    pub fn scope(self, access: Access) -> CacheScope {
        if !self.orders_memory {
            CacheScope::Wave
        } else if access.contains(Access::SYSTEM_COHERENT) {
            CacheScope::System
        } else if access.intersects(Access::COHERENT | Access::VOLATILE) {
            CacheScope::Device
        } else if access.contains(Access::GROUP_COHERENT) && !self.group_is_one_wave {
            CacheScope::Workgroup
        } else {
            CacheScope::Wave
        }
    }

    pub fn expand_barriers(self, insts: &mut Vec<Inst>, target: &Target) {
        let mut additions = Vec::new();
        for (at, inst) in insts.iter().enumerate() {
            if let Op::Barrier(barrier) = inst.op {
                let code = expand(self.narrowed(barrier), target).into_iter().flatten();
                additions.extend(code.map(|added| (at, Inst { line: inst.line, ..added })));
            }
        }
        insert_all(insts, &mut additions);
        insts.retain(|inst| !matches!(inst.op, Op::Barrier(_)));
    }

    fn narrowed(self, barrier: Barrier) -> Barrier {
        let narrow = |scope| match scope {
            Scope::Workgroup if self.group_is_one_wave => Scope::Subgroup,
            _ => scope,
        };
        let memory = if self.orders_memory { narrow(barrier.memory) } else { Scope::Invocation };
        Barrier { execution: narrow(barrier.execution), memory, ..barrier }
    }
}

fn expand(barrier: Barrier, target: &Target) -> [Option<Inst>; 6] {
    // One wave's accesses of one kind stay in order by themselves.
    let orders = (barrier.acquire || barrier.release) && barrier.memory >= Scope::Workgroup;
    let covers = |storage| orders && barrier.storage.intersects(storage);
    let in_caches = covers(Storage::BUFFER | Storage::IMAGE);
    let wait = WaitCount {
        vm: if in_caches { 0 } else { WaitCount::ANY },
        // A sample could otherwise fill the cache again with what is being invalidated.
        sample: if in_caches && barrier.acquire { 0 } else { WaitCount::ANY },
        lgkm: if covers(Storage::SHARED) { 0 } else { WaitCount::ANY },
        ..WaitCount::NONE
    };
    let acquires = in_caches && barrier.acquire;
    let from_device = acquires && barrier.memory == Scope::Device;
    let from_other_unit = from_device || (acquires && target.cus_per_workgroup > 1);
    let drain = |wait| Inst::new(Op::Drain(wait), &[], &[]);
    let [signal, meet] =
        if barrier.execution >= Scope::Workgroup { meet(target) } else { [None, None] };
    let [outer, inner] =
        if from_other_unit { invalidate(from_device, target) } else { [None, None] };
    let stores = WaitCount { vs: 0, ..WaitCount::NONE };
    [
        (wait != WaitCount::NONE).then(|| drain(wait)),
        (in_caches && target.has_store_counter).then(|| drain(stores)),
        signal,
        meet,
        outer,
        inner,
    ]
}

fn meet(target: &Target) -> [Option<Inst>; 2] {
    if !target.has_split_barrier {
        return [None, Some(Inst::new(Opcode::s_barrier, &[], &[]))];
    }
    let signal = Inst::new(Opcode::s_barrier_signal, &[], &[Operand::integer(GROUP_BARRIER, 1)]);
    [Some(signal), Some(Inst::control(Opcode::s_barrier_wait, GROUP_BARRIER as u16))]
}

/// The outer cache goes first, or the inner one could fill from it again.
fn invalidate(for_device: bool, target: &Target) -> [Option<Inst>; 2] {
    if target.has_cache_scopes {
        let mut inst =
            Inst::new(Opcode::global_inv, &[], &[]).with_fields(Fields::Flat(Flat::default()));
        inst.memory.scope = if for_device { CacheScope::Device } else { CacheScope::Workgroup };
        return [None, Some(inst)];
    }
    let nearest = if target.has_gl1 { Opcode::buffer_gl0_inv } else { Opcode::buffer_wbinvl1 };
    let inst = |opcode| Inst::new(opcode, &[], &[]).with_fields(Fields::Buffer(Buffer::default()));
    [(for_device && target.has_gl1).then(|| inst(Opcode::buffer_gl1_inv)), Some(inst(nearest))]
}
