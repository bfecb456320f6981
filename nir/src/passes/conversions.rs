//! Converts between floats and 64-bit integers, 32 bits at a time.

use crate::{Builder, Flags, Op, Rebuilder, Type, Value};

const TWO_TO_32: f64 = 4_294_967_296.0;

#[inline]
pub fn lower(r: &mut Rebuilder<'_>, old: Value) -> Option<Value> {
    let inst = &r.old[old];
    let convert = match inst.op {
        Op::UToF | Op::SToF if r.old[r.old.args(old)[0]].ty == Type::B64 => to_float,
        Op::FToU | Op::FToS if inst.ty == Type::B64 => to_integer,
        _ => return None,
    };
    let value = r.arg(old, 0);
    r.flags = Flags::EXACT;
    Some(convert(r, inst.op, value, inst.ty))
}

pub fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    [b.resize(value, Type::B32), b.typed(Op::HighHalf, Type::B32, &[value])]
}

/// `value`, negated where `sign` is all ones and kept where it is zero.
pub fn apply_sign(b: &mut Builder, value: Value, sign: Value) -> Value {
    let flipped = b.op(Op::Xor, &[value, sign]);
    b.op(Op::ISub, &[flipped, sign])
}

/// Rounds once.
fn to_float(b: &mut Builder, op: Op, value: Value, ty: Type) -> Value {
    let [low, high] = halves(b, value);
    if b.bound(value).fits(32) {
        return b.typed(Op::UToF, ty, &[low]);
    }
    if ty == Type::B64 {
        let (low, high) = (b.typed(Op::UToF, ty, &[low]), b.typed(op, ty, &[high]));
        let scale = b.float(ty, TWO_TO_32);
        return b.op(Op::Fma, &[high, scale, low]);
    }
    if op == Op::SToF {
        let magnitude = b.op(Op::IAbs, &[value]);
        let positive = to_float(b, Op::UToF, magnitude, ty);
        let (negative, is_negative) = (b.op(Op::FNeg, &[positive]), b.op_imm(Op::SLt, high, 0));
        return b.select(is_negative, negative, positive);
    }
    // The leading 32 bits round as the whole does, if their last says whether any other is set.
    let zeros = b.op(Op::LeadingZeros, &[high]);
    let shift = b.op_imm(Op::UMin, zeros, 32);
    let normalized = b.op(Op::Shl, &[value, shift]);
    let [rest, leading] = halves(b, normalized);
    let sticky = b.op_imm(Op::UMin, rest, 1);
    let leading = b.op(Op::Or, &[leading, sticky]);
    let mantissa = b.typed(Op::UToF, Type::B32, &[leading]);
    let half_size = b.u32(32);
    let exponent = b.op(Op::ISub, &[half_size, shift]);
    let single = b.op(Op::FLdexp, &[mantissa, exponent]);
    if ty == Type::B32 { single } else { b.typed(Op::FResize, ty, &[single]) }
}

pub fn to_integer(b: &mut Builder, op: Op, value: Value, ty: Type) -> Value {
    let float = b.ty(value);
    if float == Type::B16 {
        let narrow = b.typed(op, Type::B32, &[value]);
        return b.typed(if op == Op::FToS { Op::SResize } else { Op::UResize }, ty, &[narrow]);
    }
    if op == Op::FToS {
        let magnitude = b.op(Op::FAbs, &[value]);
        let unsigned = to_integer(b, Op::FToU, magnitude, ty);
        let top = if float == Type::B64 { halves(b, value)[1] } else { value };
        let sign = b.op_imm(Op::SShr, top, 31);
        let sign = b.typed(Op::Pack, ty, &[sign, sign]);
        return apply_sign(b, unsigned, sign);
    }
    let (down, up) = (b.float(float, 1.0 / TWO_TO_32), b.float(float, -TWO_TO_32));
    let scaled = b.op(Op::FMul, &[value, down]);
    let high = b.op(Op::FTrunc, &[scaled]);
    let low = b.op(Op::Fma, &[high, up, value]);
    let parts = [low, high].map(|part| b.typed(Op::FToU, Type::B32, &[part]));
    b.typed(Op::Pack, ty, &parts)
}
