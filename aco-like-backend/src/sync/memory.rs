//! The memory legalizer: cache bits on accesses, and barriers as waits and invalidations.
//!
//! A workgroup runs on one compute unit, whose L1 cache writes through to the device's L2. So a
//! release only waits for earlier accesses, and only an acquire at device scope invalidates L1.
//! Scalar loads read only memory that no shader writes. A bundle that touches no memory stays whole.

use amdgpu::isa::{Buffer, Fields, Opcode, OpcodeFlags, WaitCount};
use nir::{Access, Barrier, Scope, Storage};

use crate::ir::{Inst, Op, Program, insert_all};

/// With `orders_memory` off, barriers only synchronise execution and no cache bit is set.
pub fn legalize(program: &mut Program, group_is_one_wave: bool, orders_memory: bool) {
    let mut additions = Vec::new();
    for block in &mut program.blocks {
        let mut has_barrier = false;
        for (at, inst) in block.insts.iter_mut().enumerate() {
            if let Op::Barrier(barrier) = inst.op {
                has_barrier = true;
                let barrier = narrowed(barrier, group_is_one_wave, orders_memory);
                let code = expand(barrier).into_iter().flatten();
                additions.extend(code.map(|added| (at, Inst { line: inst.line, ..added })));
            } else if orders_memory && inst.accesses_memory() {
                set_cache_bits(inst);
            }
        }
        if has_barrier {
            insert_all(&mut block.insts, &mut additions);
            block.insts.retain(|inst| !matches!(inst.op, Op::Barrier(_)));
        }
    }
}

fn narrowed(barrier: Barrier, group_is_one_wave: bool, orders_memory: bool) -> Barrier {
    let narrow = |scope| match scope {
        Scope::Workgroup if group_is_one_wave => Scope::Subgroup,
        _ => scope,
    };
    let memory = if orders_memory { narrow(barrier.memory) } else { Scope::Invocation };
    Barrier { execution: narrow(barrier.execution), memory, ..barrier }
}

fn expand(barrier: Barrier) -> [Option<Inst>; 3] {
    // One wave's accesses of one kind stay in order by themselves.
    let orders = (barrier.acquire || barrier.release) && barrier.memory >= Scope::Workgroup;
    let covers = |storage| orders && barrier.storage.intersects(storage);
    let in_caches = covers(Storage::BUFFER | Storage::IMAGE);
    let wait = WaitCount {
        vm: if in_caches { 0 } else { WaitCount::ANY },
        lgkm: if covers(Storage::SHARED) { 0 } else { WaitCount::ANY },
        ..WaitCount::NONE
    };
    let invalidates = in_caches && barrier.acquire && barrier.memory == Scope::Device;
    let bare = |opcode| Inst::new(opcode, &[], &[]);
    [
        (wait != WaitCount::NONE).then(|| Inst::new(Op::Drain(wait), &[], &[])),
        (barrier.execution >= Scope::Workgroup).then(|| bare(Opcode::s_barrier)),
        invalidates
            .then(|| bare(Opcode::buffer_wbinvl1).with_fields(Fields::Buffer(Buffer::default()))),
    ]
}

fn set_cache_bits(inst: &mut Inst) {
    let access = inst.memory.access;
    // On an atomic, `glc` asks for the old value instead.
    let bypasses_l1 =
        access.intersects(Access::COHERENT | Access::VOLATILE) && !inst.has(OpcodeFlags::ATOMIC);
    let (glc, slc) = match &mut inst.fields {
        Fields::Buffer(fields) => (&mut fields.glc, &mut fields.slc),
        Fields::Image(fields) => (&mut fields.glc, &mut fields.slc),
        Fields::Flat(fields) => (&mut fields.glc, &mut fields.slc),
        _ => return,
    };
    *glc |= bypasses_l1;
    *slc |= access.contains(Access::NON_TEMPORAL);
}
