//! The float mode that a wave runs in. 16- and 64-bit floats share their half of it.

use nir::{Denormals, FloatMode, Info, Rounding};

const ROUND_TOWARD_ZERO: u8 = 3;
const KEEP_DENORMALS: u8 = 3;

/// The `FLOAT_MODE` field.
pub fn float_mode(info: &Info) -> u8 {
    let rounding = |bits| if rounds_toward_zero(info, bits) { ROUND_TOWARD_ZERO } else { 0 };
    let denormals = |bits| if keeps_denormals(info, bits) { KEEP_DENORMALS } else { 0 };
    rounding(32) | rounding(64) << 2 | denormals(32) << 4 | denormals(64) << 6
}

pub(super) fn rounds_toward_zero(info: &Info, bits: u8) -> bool {
    sharing(info, bits).iter().any(|mode| mode.rounding == Rounding::TowardZero)
}

/// 32-bit denormals flush unless they are asked for, because `v_mad_f32` cannot keep them.
pub(super) fn keeps_denormals(info: &Info, bits: u8) -> bool {
    let asks = |denormals| sharing(info, bits).iter().any(|mode| mode.denormals == denormals);
    asks(Denormals::Preserve) || (bits != 32 && !asks(Denormals::Flush))
}

fn sharing(info: &Info, bits: u8) -> [FloatMode; 2] {
    if bits == 32 { [32, 32] } else { [16, 64] }.map(|bits| info.float_mode(bits))
}
