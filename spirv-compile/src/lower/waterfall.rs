//! Gives memory instructions descriptors that are the same in all lanes, as the chip demands.
//!
//! A descriptor that the source promises to be uniform is read from the first lane. Otherwise the
//! instruction goes into a loop: each turn takes the first waiting lane's descriptor, and serves
//! and releases every lane that has the same one.

use nir::{Builder, Data, Flags, Op, Rebuilder, Type, Value, image_arg};
use smallvec::SmallVec;

use super::{Lowering, close_retry_loop};

type Values = SmallVec<[Value; image_arg::COUNT]>;

impl Lowering<'_> {
    /// Calls `emit` with `args`, which are the new arguments of `user`, its descriptors made
    /// uniform.
    pub(super) fn with_uniform_descriptors(
        &mut self,
        r: &mut Rebuilder,
        user: Value,
        args: &[Value],
        emit: impl FnOnce(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let old = self.old;
        let count = if let Data::Image(_) = old[user].data { image_arg::SAMPLER + 1 } else { 1 };
        let descriptors = &old.args(user)[..count];
        // What tells the lanes' descriptors apart: an array index, or else all the words.
        let key = |descriptor: Value| match old[descriptor].op {
            Op::Descriptor => old.args(descriptor)[0],
            _ => descriptor,
        };
        let divergent: SmallVec<[usize; 2]> =
            (0..count).filter(|&slot| self.usage.is_divergent(key(descriptors[slot]))).collect();
        if divergent.is_empty() {
            return emit(r, args);
        }
        let may_differ = |descriptor: Value| {
            old[descriptor].op != Op::Descriptor
                || old[descriptor].flags.contains(Flags::NON_UNIFORM)
        };
        let needs_loop = divergent.iter().any(|&slot| may_differ(descriptors[slot]));

        if needs_loop {
            r.op(Op::Loop, &[]);
        }
        let mut matches = r.bool(true);
        let mut firsts: SmallVec<[(Value, Value); 2]> = SmallVec::new();
        for &slot in &divergent {
            let key = r.get(key(descriptors[slot]));
            let first = match firsts.first() {
                Some(&(same, first)) if same == key => first,
                _ => read_first(r, key, &mut matches),
            };
            firsts.push((key, first));
        }
        if needs_loop {
            r.op(Op::If, &[matches]);
        }
        let mut args = Values::from_slice(args);
        for (slot, (_, first)) in divergent.into_iter().zip(firsts) {
            args[slot] = match old[descriptors[slot]].data {
                Data::Binding(binding) => self.descriptor(r, binding, first),
                _ => first,
            };
        }
        let result = emit(r, &args);
        if needs_loop { leave_loop(r, result, old[user].ty) } else { result }
    }
}

/// The first lane's value. `matches` is narrowed to the lanes that have the same.
fn read_first(b: &mut Builder, value: Value, matches: &mut Value) -> Value {
    let mut words = Values::new();
    for word in b.components(value) {
        let first = b.op(Op::ReadFirst, &[word]);
        let same = b.op(Op::IEq, &[word, first]);
        *matches = b.op(Op::And, &[*matches, same]);
        words.push(first);
    }
    b.vector(&words)
}

/// Closes the loop, and gives `result` as it is after it.
fn leave_loop(b: &mut Builder, result: Value, ty: Type) -> Value {
    let components =
        if ty == Type::VOID { Values::new() } else { b.components(result).into_iter().collect() };
    close_retry_loop(b);
    let phis: Values = components.iter().map(|&c| b.typed(Op::Phi, ty.component(), &[c])).collect();
    if phis.is_empty() { Value::NONE } else { b.vector(&phis) }
}
