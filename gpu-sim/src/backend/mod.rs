//! The depth and colour back ends, which test and write a wave's worth of pixels at a time.
//!
//! Both decode their registers once and are then shared by all threads. A mask has a bit for each
//! lane. Whole quads and blocks are read and written back, so each 8 by 8 block of pixels must
//! belong to one thread at a time. Compression (DCC, HTILE, CMASK, FMASK) is not modelled.

mod attachment;
mod blend;
mod color;
mod depth;
mod export;
mod stencil;

use amdgpu::registers::{Field, RegisterFile};

use crate::lanes::LANES;
use crate::{Fault, Result};
pub use color::ColorTargets;
pub use depth::DepthTarget;

pub(crate) const QUADS: usize = LANES / 4;

/// Where the quads of a wave lie. A quad's lanes are its upper left, upper right, lower left and
/// lower right pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quads {
    pub count: usize,
    /// Of the upper left pixel, and so even.
    pub x: [u16; QUADS],
    pub y: [u16; QUADS],
    /// Counted from the first layer of each attachment.
    pub layer: u32,
}

impl Quads {
    /// The quads of the 8 by 8 block whose upper left pixel is (x, y), in Morton order.
    pub fn of_block(x: u32, y: u32, layer: u32) -> Self {
        let place =
            |origin: u32, bits: usize| origin as u16 + 2 * (bits & 1 | bits >> 1 & 2) as u16;
        Self {
            count: QUADS,
            x: std::array::from_fn(|quad| place(x, quad)),
            y: std::array::from_fn(|quad| place(y, quad >> 1)),
            layer,
        }
    }
}

/// Refuses features that are turned on but not modelled.
fn require_off(registers: &RegisterFile, fields: impl IntoIterator<Item = Field>) -> Result<()> {
    match fields.into_iter().find(|&field| registers.flag(field)) {
        Some(field) => Err(Fault::unsupported_value(field, registers.field(field))),
        None => Ok(()),
    }
}

/// A field's value, as the enumeration that `from_bits` makes.
fn decode<T>(
    registers: &RegisterFile,
    field: Field,
    from_bits: impl Fn(u32) -> Option<T>,
) -> Result<T> {
    let value = registers.field(field);
    from_bits(value).ok_or_else(|| Fault::unsupported_value(field, value))
}

#[cfg(test)]
mod tests;
