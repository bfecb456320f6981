//! Samplers that turn the planes of a Y′CbCr image into colours.

use std::hash::{Hash, Hasher};

use amdgpu::descriptor::ImageDescriptor;
use serde::{Deserialize, Serialize};

use crate::set_layout::SAMPLER_BYTES;

/// What an immutable sampler does to each sample. The shader does it, so it is part of the
/// [`Layout`](crate::Layout).
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Conversion {
    /// With 2, the second has both Cb and Cr. With 3, each has its own.
    pub planes: u32,
    /// Across and down: chroma has half the samples, which lie on the even ones of luma.
    pub cosited: [bool; 2],
    /// For red, green, blue and alpha: the factors of Y′, Cb and Cr, and a constant.
    pub matrix: [[f32; 4]; 4],
}

impl Conversion {
    /// From one plane's descriptor to the next. Each has the room of a combined image and sampler.
    pub const PLANE_STRIDE: u32 = ImageDescriptor::BYTES as u32 + SAMPLER_BYTES;

    pub const fn new(planes: u32, cosited: [bool; 2], matrix: [[f32; 4]; 4]) -> Self {
        Self { planes, cosited, matrix }
    }

    fn bits(&self) -> impl Hash + Eq + use<> {
        (self.planes, self.cosited, self.matrix.map(|row| row.map(f32::to_bits)))
    }
}

impl PartialEq for Conversion {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Conversion {}

impl Hash for Conversion {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

/// The element of a binding whose sampler converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConvertingSampler {
    #[serde(default)]
    pub set: u32,
    pub binding: u32,
    #[serde(default)]
    pub element: u32,
    pub conversion: Conversion,
}
