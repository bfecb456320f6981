//! The fixed-function state that a graphics shader is compiled for.

use amdgpu::format::{DataFormat, NumberFormat, Swizzle, padded_swizzle};
use nir::Numeric;
use serde::{Deserialize, Serialize};
use spirv_front::Reflection;

use crate::parts::Dynamic;
use crate::{Format, Stage};

pub const MAX_COLOR_TARGETS: usize = 8;
const ALPHA: u8 = 0b1000;

/// The fixed-function state that a graphics shader is compiled for.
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
    /// A fragment may cover several pixels. A shader that reads `ShadingRate` is taken to expect that
    /// anyway.
    pub coarse_shading: bool,
    /// Each view is drawn by itself, to the layer of its index.
    pub multiview: bool,
    /// Points may be drawn. If not, and no shader makes points, the point size is not exported.
    pub points: bool,
    /// What the topology makes, unless tessellation or a geometry shader follows. Barycentric
    /// coordinates, primitive ids and transform feedback mind it.
    pub primitive: Primitive,
    pub last_vertex_provokes: bool,
    /// The vertices of a patch as it is drawn. If absent, as many as the control shader gives.
    pub patch_vertices: Option<u32>,
    /// Queries may ask how many primitives are generated, which a primitive shader must count itself.
    pub counts_primitives: bool,
    #[doc(hidden)]
    pub dynamic: Dynamic,
    /// A fragment shader that is compiled apart may read the primitive's id.
    #[doc(hidden)]
    pub passes_primitive_id: bool,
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
            coarse_shading: false,
            multiview: false,
            points: true,
            primitive: Primitive::Triangle,
            last_vertex_provokes: false,
            patch_vertices: None,
            counts_primitives: false,
            dynamic: Dynamic::default(),
            passes_primitive_id: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Primitive {
    Point,
    Line,
    Triangle,
}

impl Primitive {
    pub(crate) fn with_corners(corners: u32) -> Self {
        match corners {
            1 => Self::Point,
            2 => Self::Line,
            _ => Self::Triangle,
        }
    }

    pub(crate) fn corners(self) -> u32 {
        self as u32 + 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VertexAttribute {
    pub location: u32,
    /// The buffer, whose descriptor holds the stride.
    pub binding: u32,
    pub offset: u32,
    #[doc(hidden)]
    pub data_format: DataFormat,
    #[doc(hidden)]
    pub number_format: NumberFormat,
    #[doc(hidden)]
    pub swizzle: Swizzle,
    pub rate: InputRate,
}

impl VertexAttribute {
    /// One that steps with each vertex.
    pub const fn new(location: u32, binding: u32, offset: u32, format: Format) -> Self {
        let Format { data: data_format, number: number_format, swizzle } = format;
        let rate = InputRate::Vertex;
        Self { location, binding, offset, data_format, number_format, swizzle, rate }
    }

    pub const fn format(&self) -> Format {
        Format::encoded(self.data_format, self.number_format, self.swizzle)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputRate {
    Vertex,
    /// With a divisor of 0, all instances read the first one's element.
    Instance {
        divisor: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ColorTarget {
    pub format: ExportFormat,
    /// The channels that are written or that blending reads, red in bit 0.
    pub channels: u8,
    /// The bits in each channel of an integer format narrower than its 16-bit export, to which the
    /// shader clamps. Otherwise zeros.
    pub integer_bits: [u8; 4],
    /// The location of the output that it takes, unless that is its own index.
    pub output: Option<u8>,
}

impl ColorTarget {
    pub const fn new(format: ExportFormat) -> Self {
        Self { format, channels: 0xf, integer_bits: [0; 4], output: None }
    }

    /// The smallest export that loses none of the format's precision. `write_mask` has red in bit 0.
    pub fn for_format(format: Format, blending: Blending, write_mask: u8) -> Self {
        let bits = format.component_bits();
        let alpha = if blending == Blending::WithAlpha { ALPHA } else { 0 };
        let needed = (0..4).fold(alpha, |mask, it| mask | u8::from(bits[it] != 0) << it);
        let whole = [ExportFormat::R32, ExportFormat::Gr32, ExportFormat::Ar32]
            .into_iter()
            .find(|export| needed & !export.channels() == 0)
            .unwrap_or(ExportFormat::Abgr32);
        let export = match (format.number, bits[0]) {
            (_, 32) => whole,
            (NumberFormat::Uint, _) => ExportFormat::Uint16,
            (NumberFormat::Sint, _) => ExportFormat::Sint16,
            // The blender does not take normalised 16-bit exports.
            (NumberFormat::Unorm | NumberFormat::Snorm, 16) if blending != Blending::Off => whole,
            (NumberFormat::Unorm, 16) => ExportFormat::Unorm16,
            (NumberFormat::Snorm, 16) => ExportFormat::Snorm16,
            _ => ExportFormat::Float16,
        };
        let is_narrow_integer = format.number.is_integer() && bits[0] < 16;
        let integer_bits = if is_narrow_integer { bits } else { [0; 4] };
        Self { format: export, channels: write_mask | alpha, integer_bits, output: None }
    }
}

/// Whether a target blends, and if so whether a factor for its colours reads the shader's alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Blending {
    Off,
    WithoutAlpha,
    WithAlpha,
}

/// The values of `SPI_SHADER_COL_FORMAT` and `SPI_SHADER_Z_FORMAT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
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
    /// The state for a shader that comes without a pipeline.
    #[doc(hidden)]
    pub fn reflected(stage: Stage, reflection: &Reflection) -> Self {
        let mut state = Self::default();
        state.reflect(stage, reflection);
        state
    }

    /// Sets the part that concerns one stage.
    pub(crate) fn reflect(&mut self, stage: Stage, reflection: &Reflection) {
        match stage {
            Stage::Vertex => self.attributes = reflected_attributes(reflection),
            Stage::Fragment => {
                for slot in &reflection.outputs {
                    self.dual_source |= slot.index != 0;
                    if let Some(target) = self.color_targets.get_mut(slot.location as usize) {
                        *target = ColorTarget::new(ExportFormat::Abgr32);
                    }
                }
                self.samples = if reflection.fragment.sample_shading { 4 } else { 1 };
            }
            _ => {}
        }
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
