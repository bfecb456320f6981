//! What every ALU operation computes. The builder folds with it, and the interpreter runs on it.

mod float;
mod rounding;

pub use rounding::{decode_float, encode_float};

use crate::{Info, Op, Type};

/// The signed number that the low `bits` of `value` stand for.
pub fn sign_extend(value: u64, bits: u8) -> i64 {
    let unused = 64 - u32::from(bits);
    (value << unused) as i64 >> unused
}

/// Applies an ALU operation to zero-extended arguments. `source` is the type of the first.
///
/// # Panics
/// If `op` is no ALU operation.
pub fn evaluate(op: Op, result: Type, source: Type, args: &[u64], info: &Info) -> u64 {
    let args: [u64; 3] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
    let bits = integer(op, source.bits, args)
        .unwrap_or_else(|| float::evaluate(op, result.bits, source.bits, args, info));
    bits & result.mask()
}

fn integer(op: Op, bits: u8, [a, b, c]: [u64; 3]) -> Option<u64> {
    let (signed_a, signed_b) = (sign_extend(a, bits), sign_extend(b, bits));
    let shift = b & u64::from(bits - 1);
    let clamp_signed = |value: i64| value.clamp(i16::MIN.into(), i16::MAX.into()) as u16;
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> bits) as u64,
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem if b == 0 => 0,
        Op::UDiv => a / b,
        Op::SDiv => signed_a.wrapping_div(signed_b) as u64,
        Op::URem => a % b,
        Op::SRem => signed_a.wrapping_rem(signed_b) as u64,
        Op::IAbs => signed_a.unsigned_abs(),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << shift,
        Op::UShr => a >> shift,
        Op::SShr => (signed_a >> shift) as u64,
        Op::UBitField => (a >> shift) & ((1 << (c % 32)) - 1),
        Op::SBitField if c % 32 == 0 => 0,
        Op::SBitField => sign_extend((signed_a >> shift) as u64, (c % 32) as u8) as u64,
        Op::BitSelect => (a & b) | (!a & c),
        Op::BitReverse => a.reverse_bits() >> (64 - bits),
        Op::BitCount => a.count_ones().into(),
        Op::TrailingZeros | Op::LeadingZeros if a == 0 => u64::MAX,
        Op::TrailingZeros => a.trailing_zeros().into(),
        Op::LeadingZeros => (a << (64 - bits)).leading_zeros().into(),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SGe => (signed_a >= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::UGe => (a >= b).into(),
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::UResize => a,
        Op::SResize => signed_a as u64,
        Op::Pack => a | b << bits,
        Op::HighHalf => a >> (bits / 2),
        Op::PackUint => a.min(u16::MAX.into()) | b.min(u16::MAX.into()) << 16,
        Op::PackSint => u64::from(clamp_signed(signed_a)) | u64::from(clamp_signed(signed_b)) << 16,
        _ => return None,
    })
}
