//! The depth and colour back ends, which test and write a wave's worth of pixels at a time.
//!
//! Both decode their registers once and are then shared by all threads. A mask has a bit for each
//! lane. Whole quads and blocks are read and written back, so each 8 by 8 block of pixels must
//! belong to one thread at a time. Compression (DCC, HTILE, CMASK, FMASK) is not modelled.

mod attachment;
mod blend;
mod color;
mod color_surface;
mod depth;
mod export;
mod planes;
mod rate_image;
mod stencil;

use crate::lanes::QUADS;
pub use attachment::Pixels;
pub use color::ColorTargets;
pub use depth::{BlockSample, DepthTarget, Fragments};
pub use export::alpha_channel;
pub use rate_image::RateImage;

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

#[cfg(test)]
mod tests;
