//! A task shader, which is a dispatch on a compute ring.
//!
//! Each workgroup has an entry in two rings. It writes its payload to one, and at its end the counts of
//! its mesh workgroups to the other. The graphics ring's processor waits for that entry to be marked.

use amdgpu::mesh::{DRAW_ENTRY_BYTES, READY_OFFSET};
use nir::{
    Access, AtomicOp, Barrier, Builder, Code, Data, Inst, Memory, Op, Rebuilder, Scope, Space,
    SystemValue, Type, Value,
};

use super::Lowering;
use super::workgroup::only_if;
use crate::{ComputeInterface, Stage, TaskRing, UserData};

impl Lowering<'_> {
    pub(super) fn task_shader(&mut self, r: &mut Rebuilder) -> ComputeInterface {
        self.start_results(r, 3);
        self.last_part(r);
        // Mesh shaders may start as soon as the entry is marked, and must see all that was stored.
        let barrier = Barrier { execution: Scope::Workgroup, ..Barrier::on_device(false) };
        r.push(Inst::new(Op::Barrier, Type::VOID, Data::Barrier(barrier)), &[]);
        let thread = self.system(r, SystemValue::LocalInvocationIndex, 0);
        let is_first = r.op_imm(Op::IEq, thread, 0);
        only_if(r, is_first, |b| self.write_draw_entry(b));
        ComputeInterface { workgroup_size: self.old.info.workgroup_size, ..Default::default() }
    }

    fn write_draw_entry(&mut self, b: &mut Builder) {
        let (ring, number) = (self.arguments.user(b, UserData::TaskRing), self.task_number(b));
        let counts = self.results::<3>(b);
        let code = Code::new(b);
        let data = |offset, atomic| {
            let access = Access::SYSTEM_COHERENT | Access::VOLATILE;
            Data::Memory(Memory { offset, atomic, ..Memory::new(Space::Global, access, 4) })
        };
        if self.context.state.counts_primitives {
            let invocations =
                code.constant(Type::B64, self.old.info.workgroup_invocations().into());
            let args = [ring, code.u32(0).value, invocations, Value::NONE];
            code.with_data(
                Op::Atomic,
                Type::B64,
                data(TaskRing::INVOCATIONS, AtomicOp::Add),
                &args,
            );
        }
        let number = code.int(number);
        let entry = (number & u64::from(TaskRing::ENTRIES - 1)) * u64::from(DRAW_ENTRY_BYTES);
        // The rest of the mark's word is the firmware's.
        let lap = (number >> TaskRing::ENTRIES.ilog2() & 1).resize(8, false).value;
        for (offset, value) in [(0, code.vector(&counts)), (READY_OFFSET, lap)] {
            let data = data(TaskRing::DRAWS + offset, AtomicOp::Exchange);
            code.with_data(Op::Store, Type::VOID, data, &[ring, entry.value, value]);
        }
    }

    /// How many task workgroups there have ever been before this one, or before this mesh workgroup's.
    fn task_number(&mut self, b: &mut Builder) -> Value {
        let first = self.arguments.user(b, UserData::TaskEntry);
        if self.stage == Stage::Mesh {
            return first;
        }
        let [x, y, z] = [0, 1, 2].map(|axis| self.system(b, SystemValue::WorkgroupId, axis));
        let [width, height] = [0, 1].map(|axis| self.system(b, SystemValue::NumWorkgroups, axis));
        let code = Code::new(b);
        let [first, x, y, z, width, height] =
            [first, x, y, z, width, height].map(|it| code.int(it));
        ((z * height + y) * width + x + first).value
    }

    pub(super) fn payload_address(&mut self, b: &mut Builder, half: u8) -> Value {
        let (ring, number) = (self.arguments.user(b, UserData::TaskRing), self.task_number(b));
        let code = Code::new(b);
        let entry = code.int(number) & u64::from(TaskRing::ENTRIES - 1);
        let offset = entry * u64::from(TaskRing::PAYLOAD_STRIDE) + u64::from(TaskRing::PAYLOADS);
        (code.int(ring) + offset.resize(64, false)).halves()[usize::from(half)].value
    }
}
