//! Gives back the end of shared memory, where no access can reach it. A kernel often declares the
//! most that any of its specializations needs, and that costs occupancy.

use crate::analysis::Bounds;
use crate::{Data, Op, Shader, Space};

pub fn run(shader: &mut Shader) {
    let (bounds, declared) = (Bounds::analyze(shader), u64::from(shader.info.shared_bytes));
    let mut reached = 0;
    for &value in &shader.body {
        let (inst, args) = (&shader[value], shader.args(value));
        if let Data::Memory(memory) = inst.data
            && memory.space == Space::Shared
        {
            let data = if inst.op == Op::Load { inst } else { &shader[args[2]] };
            let last = bounds.of(args[1]).max + u64::from(memory.offset);
            reached = reached.max(last + u64::from(data.ty.bytes()));
            if reached >= declared {
                return;
            }
        }
    }
    shader.info.shared_bytes = reached as u32;
}
