//! What atomics compute.

use std::sync::atomic::Ordering::SeqCst;

use amdgpu::isa::AtomicOp;

use crate::Result;
use crate::float::{double, single};
use crate::memory::Span;

const ORDERED_ID_MASK: u64 = 0xfff;

/// One lane's atomic operation.
#[derive(Clone, Copy)]
pub struct Change {
    pub op: AtomicOp,
    /// Of 64 bits, not 32.
    pub wide: bool,
    pub value: u64,
    /// What a compare and swap expects, or the second operand of `ds_mskor` and `ds_wrap`.
    pub other: u64,
}

impl Change {
    /// Changes memory atomically, and gives the old value.
    #[inline]
    pub fn perform(self, span: Span, offset: u64) -> Result<u64> {
        Ok(if self.wide {
            span.atomic_u64(offset)?.update(SeqCst, SeqCst, |old| self.apply(old))
        } else {
            let apply = |old: u32| self.apply(old.into()) as u32;
            span.atomic_u32(offset)?.update(SeqCst, SeqCst, apply).into()
        })
    }

    /// The new value, which the caller cuts to size.
    #[inline]
    pub fn apply(self, old: u64) -> u64 {
        let Self { op, wide, value, other } = self;
        let signed = |bits: u64| if wide { bits as i64 } else { (bits as i32).into() };
        let narrow = |bits: u64| f32::from_bits(bits as u32);
        let float = |bits: u64| if wide { f64::from_bits(bits) } else { narrow(bits).into() };
        let floats = |of_singles: fn(f32, f32) -> f32, of_doubles: fn(f64, f64) -> f64| {
            if wide {
                of_doubles(float(old), float(value)).to_bits()
            } else {
                of_singles(narrow(old), narrow(value)).to_bits().into()
            }
        };
        match op {
            AtomicOp::Swap => value,
            AtomicOp::OrderedAdd if old as u32 != value as u32 => old,
            AtomicOp::OrderedAdd => {
                let next_id = (old + 1) & ORDERED_ID_MASK;
                ((old >> 32) + (value >> 32)) << 32 | next_id
            }
            AtomicOp::CompareSwap if old == other => value,
            AtomicOp::FCompareSwap if float(old) == float(other) => value,
            AtomicOp::CompareSwap | AtomicOp::FCompareSwap => old,
            AtomicOp::Add => old.wrapping_add(value),
            AtomicOp::Sub => old.wrapping_sub(value),
            AtomicOp::ReverseSub => value.wrapping_sub(old),
            AtomicOp::ClampedSub => old.saturating_sub(value),
            AtomicOp::SMin => signed(old).min(signed(value)) as u64,
            AtomicOp::SMax => signed(old).max(signed(value)) as u64,
            AtomicOp::UMin => old.min(value),
            AtomicOp::UMax => old.max(value),
            AtomicOp::And => old & value,
            AtomicOp::Or => old | value,
            AtomicOp::Xor => old ^ value,
            AtomicOp::MaskOr => old & !value | other,
            AtomicOp::Inc if old >= value => 0,
            AtomicOp::Inc => old + 1,
            AtomicOp::Dec if old == 0 || old > value => value,
            AtomicOp::Dec => old - 1,
            AtomicOp::Wrap => old.checked_sub(value).unwrap_or(old.wrapping_add(other)),
            AtomicOp::FAdd => floats(|a, b| a + b, |a, b| a + b),
            AtomicOp::FMin => floats(single::min, double::min),
            AtomicOp::FMax => floats(single::max, double::max),
        }
    }
}
