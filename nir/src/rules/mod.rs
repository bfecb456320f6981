use crate::{Builder, Inst, Op, Value};

pub(crate) fn apply(builder: &mut Builder, inst: &Inst, args: &[Value]) -> Option<Value> {
    (inst.op == Op::UResize && builder.ty(args[0]) == inst.ty).then_some(args[0])
}
