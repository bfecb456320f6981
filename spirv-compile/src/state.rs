//! The fixed-function state that a graphics shader is compiled for.

use amdgpu::format::{DataFormat, NumberFormat, Swizzle, padded_swizzle};
use nir::Numeric;
use serde::{Deserialize, Serialize};
use spirv_front::Reflection;

use crate::Stage;

pub const MAX_COLOR_TARGETS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct State {
    /// An input without an attribute reads (0, 0, 0, 1).
    pub attributes: Vec<VertexAttribute>,
    /// With `dual_source`, target 0's format serves both sources.
    pub color_targets: [ColorTarget; MAX_COLOR_TARGETS],
    pub dual_source: bool,
    /// The alpha of target 0 is exported even if there is no such target.
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// 1, 2, 4 or 8, at the standard locations.
    pub samples: u32,
    /// The pipeline asks for a fragment shader invocation for each sample.
    pub sample_shading: bool,
    /// Each view is drawn by itself, to the layer of its index.
    pub multiview: bool,
    /// Points may be drawn. If not, the point size is not exported.
    pub points: bool,
    /// What the fragments come from, which only barycentric coordinates mind.
    pub primitive: Primitive,
}

impl Default for State {
    fn default() -> Self {
        Self {
            attributes: Vec::new(),
            color_targets: Default::default(),
            dual_source: false,
            alpha_to_coverage: false,
            alpha_to_one: false,
            samples: 1,
            sample_shading: false,
            multiview: false,
            points: true,
            primitive: Primitive::Triangle,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Point,
    Line,
    Triangle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    pub location: u32,
    /// The buffer, whose descriptor holds the stride.
    pub binding: u32,
    pub offset: u32,
    pub data_format: DataFormat,
    pub number_format: NumberFormat,
    pub swizzle: Swizzle,
    pub rate: InputRate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputRate {
    Vertex,
    /// With a divisor of 0, all instances read the first one's element.
    Instance {
        divisor: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ColorTarget {
    pub format: ExportFormat,
    /// The channels that are written or that blending reads, red in bit 0.
    pub channels: u8,
    /// The bits in each channel of an integer format narrower than its 16-bit export, to which the
    /// shader clamps. Otherwise zeros.
    pub integer_bits: [u8; 4],
}

impl ColorTarget {
    pub const fn new(format: ExportFormat) -> Self {
        Self { format, channels: 0xf, integer_bits: [0; 4] }
    }
}

/// The values of `SPI_SHADER_COL_FORMAT` and `SPI_SHADER_Z_FORMAT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExportFormat {
    #[default]
    Zero = 0,
    R32 = 1,
    Gr32 = 2,
    Ar32 = 3,
    Float16 = 4,
    Unorm16 = 5,
    Snorm16 = 6,
    Uint16 = 7,
    Sint16 = 8,
    Abgr32 = 9,
}

impl ExportFormat {
    /// The channels that it carries, red in bit 0.
    pub const fn channels(self) -> u8 {
        match self {
            Self::Zero => 0,
            Self::R32 => 0b0001,
            Self::Gr32 => 0b0011,
            Self::Ar32 => 0b1001,
            _ => 0b1111,
        }
    }
}

impl State {
    /// The state for a shader that comes without a pipeline: attributes of 32-bit channels, 32 bytes
    /// apart in one buffer; RGBA32 targets; and 4 samples if the shader runs for each.
    pub fn reflected(stage: Stage, reflection: &Reflection) -> Self {
        let mut state = Self::default();
        match stage {
            Stage::Vertex => state.attributes = reflected_attributes(reflection),
            Stage::Fragment => {
                for slot in &reflection.outputs {
                    state.dual_source |= slot.index != 0;
                    if let Some(target) = state.color_targets.get_mut(slot.location as usize) {
                        *target = ColorTarget::new(ExportFormat::Abgr32);
                    }
                }
                state.samples = if reflection.fragment.sample_shading { 4 } else { 1 };
            }
            Stage::Compute => {}
        }
        state
    }
}

fn reflected_attributes(reflection: &Reflection) -> Vec<VertexAttribute> {
    const SPACING: u32 = 32;
    // The dwords and the type at each location. A long vector of doubles takes two.
    let mut locations = std::collections::BTreeMap::new();
    for slot in &reflection.inputs {
        let dwords = u32::from(slot.count) * u32::from(slot.bits).div_ceil(32);
        for dword in slot.component..slot.component + dwords {
            let (count, _) =
                locations.entry(slot.location + dword / 4).or_insert((0, slot.numeric));
            *count = (dword % 4 + 1).max(*count);
        }
    }
    let attribute = |(index, (location, (count, numeric))): (u32, (u32, (u32, Numeric)))| {
        Some(VertexAttribute {
            location,
            binding: 0,
            offset: index * SPACING,
            data_format: DataFormat::with_channels(32, count)?,
            number_format: match numeric {
                Numeric::Float => NumberFormat::Float,
                Numeric::Signed => NumberFormat::Sint,
                Numeric::Unsigned => NumberFormat::Uint,
            },
            swizzle: padded_swizzle(count as usize),
            rate: InputRate::Vertex,
        })
    };
    (0..).zip(locations).filter_map(attribute).collect()
}
