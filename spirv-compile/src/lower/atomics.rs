//! Atomics that the chip lacks, and atomics that many lanes aim at one address.

use amdgpu::Target;
use amdgpu::isa::Opcode;
use nir::{
    AtomicOp, Builder, Data, Inst, Op, Properties, Rebuilder, Reduction, Space, Stage, Type, Value,
};

use super::{Lowering, close_retry_loop};

/// The arguments of `Op::Atomic`.
const BASE: usize = 0;
const OFFSET: usize = 1;
const DATA: usize = 2;

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, r: &mut Rebuilder, atomic: Value) -> Value {
        let (inst, old_args) = (self.old[atomic], self.old.args(atomic));
        let memory = inst.data.memory();
        let is_uniform = |index: usize| !self.usage.is_divergent(old_args[index]);
        let combining = (memory.atomic.operation())
            .filter(|op| !op.is(Properties::FLOAT))
            .filter(|_| self.usage.lone_atomics.binary_search(&atomic).is_err())
            .filter(|_| is_uniform(BASE) && is_uniform(OFFSET))
            .map(|op| Combining { op, result_used: self.usage.components(atomic) != 0 });
        let is_native = has_float_atomic(self.target(), memory, inst.ty);
        let emit =
            |b: &mut Builder, args: &[Value]| match (combining, float_operation(memory.atomic)) {
                (Some(combining), _) => {
                    without_helpers(b, inst.ty, |b| combining.emit(b, inst, args))
                }
                (_, Some(op)) if !is_native => {
                    let swap = nir::Memory { atomic: AtomicOp::CompareExchange, ..memory };
                    let swap = Inst::new(Op::Atomic, inst.ty, Data::Memory(swap));
                    compare_and_swap(b, op, args[DATA], |b, new, expected| {
                        b.push(swap, &[args[BASE], args[OFFSET], new, expected])
                    })
                }
                _ => b.push(inst, args),
            };
        let args = r.args(atomic);
        match memory.space {
            Space::Buffer => self.with_uniform_descriptors(r, atomic, &args, emit),
            _ => emit(r, &args),
        }
    }
}

/// Buffers and addresses have the same ones, and every maximum comes with its minimum.
fn has_float_atomic(target: &Target, memory: nir::Memory, ty: Type) -> bool {
    let opcode = match (memory.atomic == AtomicOp::FAdd, ty == Type::B32) {
        (true, false) => return false,
        _ if memory.space == Space::Shared => return true,
        (true, true) => Opcode::buffer_atomic_add_f32,
        (false, true) => Opcode::buffer_atomic_fmin,
        (false, false) => Opcode::buffer_atomic_fmin_x2,
    };
    opcode.available(target)
}

pub(super) fn float_operation(atomic: AtomicOp) -> Option<Op> {
    atomic.operation().filter(|op| op.is(Properties::FLOAT))
}

/// Applies `op` to memory by trying `swap(new, expected)` until it finds what it expected. The
/// first try guesses zero, and so stands in for a load.
pub(super) fn compare_and_swap(
    b: &mut Builder,
    op: Op,
    data: Value,
    swap: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let ty = b.ty(data);
    without_helpers(b, ty, |b| {
        let guess = b.constant(ty, 0);
        b.op(Op::Loop, &[]);
        let expected = b.typed(Op::Phi, ty, &[guess, Value::NONE]);
        let new = b.op(op, &[expected, data]);
        let found = swap(b, new, expected);
        b.shader_mut().args_mut(expected)[1] = found;
        let swapped = b.op(Op::IEq, &[found, expected]);
        b.op(Op::If, &[swapped]);
        close_retry_loop(b);
        b.typed(Op::Phi, ty, &[found])
    })
}

/// Helper lanes skip atomics, so they must neither wait on one nor add to another lane's.
fn without_helpers(b: &mut Builder, ty: Type, emit: impl FnOnce(&mut Builder) -> Value) -> Value {
    if b.shader().info.stage != Stage::Fragment {
        return emit(b);
    }
    let is_helper = b.op(Op::IsHelper, &[]);
    let is_live = b.op(Op::Not, &[is_helper]);
    only_if(b, is_live, ty, emit)
}

/// What `emit` gives where the condition holds, and elsewhere anything.
fn only_if(
    b: &mut Builder,
    condition: Value,
    ty: Type,
    emit: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    b.op(Op::If, &[condition]);
    let arms = [emit(b), b.undef(ty)];
    b.op(Op::Else, &[]);
    b.op(Op::EndIf, &[]);
    b.typed(Op::Phi, ty, &arms)
}

/// One lane applies the whole subgroup's data. Each then works out what it would have found, had
/// the lanes gone in order.
#[derive(Clone, Copy)]
struct Combining {
    op: Op,
    result_used: bool,
}

impl Combining {
    fn emit(self, b: &mut Builder, atomic: Inst, args: &[Value]) -> Value {
        let (ty, data) = (atomic.ty, args[DATA]);
        let total = self.gather(b, Op::Reduce, data);
        let is_first = b.op(Op::Elect, &[]);
        let found = only_if(b, is_first, ty, |b| {
            b.push(atomic, &[args[BASE], args[OFFSET], total, Value::NONE])
        });
        if !self.result_used {
            return found;
        }
        let found = b.op(Op::ReadFirst, &[found]);
        let earlier = self.gather(b, Op::ExclusiveScan, data);
        b.op(self.op, &[found, earlier])
    }

    /// The data of all lanes for `Reduce`, or of the lower ones for `ExclusiveScan`.
    fn gather(self, b: &mut Builder, across: Op, data: Value) -> Value {
        let op = if self.op == Op::ISub { Op::IAdd } else { self.op };
        let cluster = b.shader().info.subgroup_size as u8;
        b.push(Inst::new(across, b.ty(data), Data::Reduction(Reduction { op, cluster })), &[data])
    }
}
