//! The VGPRs that a pixel wave starts with.

use amdgpu::registers::{SPI_PS_INPUT_ENA::*, *};

use super::multisample::{Coverage, Multisample};
use super::packed::Packed;
use super::polygon::{Plane, Polygon};
use crate::lanes::{LANES, Lanes, QUADS, fill, has_lane, lanes_of, to_int, vectorized};
use crate::shader::Wave;
use crate::{Fault, Result};

mod ancillary {
    use amdgpu::registers::Bits;
    pub const RATE: [Bits; 2] = [Bits::new(2, 3), Bits::new(4, 5)];
    pub const SAMPLE: Bits = Bits::new(8, 11);
    pub const LAYER: Bits = Bits::new(16, 29);
}

/// Where in a pixel a value is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Location {
    Centre,
    Centroid,
    /// The first of those that the lane shades.
    Sample,
}

#[derive(Clone, Copy)]
enum Input {
    Perspective(Location),
    /// Both weights over w, and one over w.
    PullModel,
    Linear(Location),
    /// It means nothing without stippling. RADV enables it as the cheapest of the interpolants.
    LineStipple,
    X,
    Y,
    Z,
    W,
    Face,
    Ancillary,
    Coverage,
    FixedPosition,
}

/// In the order of their registers, and with how many each takes.
const LAYOUT: [(Field, Input, usize); 16] = [
    (PERSP_SAMPLE_ENA, Input::Perspective(Location::Sample), 2),
    (PERSP_CENTER_ENA, Input::Perspective(Location::Centre), 2),
    (PERSP_CENTROID_ENA, Input::Perspective(Location::Centroid), 2),
    (PERSP_PULL_MODEL_ENA, Input::PullModel, 3),
    (LINEAR_SAMPLE_ENA, Input::Linear(Location::Sample), 2),
    (LINEAR_CENTER_ENA, Input::Linear(Location::Centre), 2),
    (LINEAR_CENTROID_ENA, Input::Linear(Location::Centroid), 2),
    (LINE_STIPPLE_TEX_ENA, Input::LineStipple, 1),
    (POS_X_FLOAT_ENA, Input::X, 1),
    (POS_Y_FLOAT_ENA, Input::Y, 1),
    (POS_Z_FLOAT_ENA, Input::Z, 1),
    (POS_W_FLOAT_ENA, Input::W, 1),
    (FRONT_FACE_ENA, Input::Face, 1),
    (ANCILLARY_ENA, Input::Ancillary, 1),
    (SAMPLE_COVERAGE_ENA, Input::Coverage, 1),
    (POS_FIXED_PT_ENA, Input::FixedPosition, 1),
];
const PERSPECTIVE_INPUTS: u32 = 0x0f;
const INTERPOLANTS: u32 = 0xff;

pub(super) struct Inputs {
    /// Each with its first VGPR.
    loaded: Vec<(Input, usize)>,
    position: Location,
    /// What says front, and back.
    faces: [u32; 2],
    /// A lane's coverage leaves out the samples that have failed the early tests.
    has_tested_coverage: bool,
}

impl Inputs {
    pub fn new(registers: &RegisterFile, strict: bool) -> Result<Self> {
        let (enabled, addressed) =
            (registers.get(SPI_PS_INPUT_ENA), registers.get(SPI_PS_INPUT_ADDR));
        if strict {
            check(enabled, addressed)?;
        }
        let (mut loaded, mut vgpr) = (Vec::new(), 0);
        for (field, input, size) in LAYOUT.into_iter().filter(|(field, ..)| field.is_set(addressed))
        {
            loaded.extend(field.is_set(enabled).then_some((input, vgpr)));
            vgpr += size;
        }
        let position = match registers.field(SPI_BARYC_CNTL::POS_FLOAT_LOCATION) {
            0 => Location::Centre,
            1 => Location::Centroid,
            _ => Location::Sample,
        };
        let all_bits = registers.flag(SPI_BARYC_CNTL::FRONT_FACE_ALL_BITS);
        let faces = if all_bits { [u32::MAX, 0] } else { [1_f32, -1.0].map(f32::to_bits) };
        let has_tested_coverage =
            registers.flag(DB_SHADER_CONTROL::PRE_SHADER_DEPTH_COVERAGE_ENABLE);
        Ok(Self { loaded, position, faces, has_tested_coverage })
    }

    pub fn write(&self, packed: &Packed, multisample: &Multisample, wave: &mut Wave) {
        vectorized(
            #[inline(always)]
            || {
                for &(input, vgpr) in &self.loaded {
                    self.write_one(input, vgpr, packed, multisample, wave);
                }
            },
        );
    }

    #[inline(always)]
    fn write_one(
        &self,
        input: Input,
        vgpr: usize,
        packed: &Packed,
        multisample: &Multisample,
        wave: &mut Wave,
    ) {
        let location = match input {
            Input::Perspective(location) | Input::Linear(location) => location,
            Input::PullModel => Location::Centre,
            _ => self.position,
        };
        let mut at = Points::new(packed, multisample, location);
        if let (Input::Z, Some(coarse)) = (input, &packed.coarse) {
            at.x = at.x.map(|x| x + coarse.depth_error);
        }
        let float = f32::to_bits;
        match input {
            Input::Perspective(_) => {
                let inverse_w = at.evaluate(|polygon| &polygon.inverse_w);
                for k in 0..2 {
                    let weight = at.evaluate(|polygon| &polygon.weights[k]);
                    *wave.vgpr_mut(vgpr + k) = fill(|lane| float(weight[lane] / inverse_w[lane]));
                }
            }
            Input::Linear(_) => {
                for k in 0..2 {
                    let weight = at.evaluate(|polygon| &polygon.weights[k]);
                    let scale = |lane: usize| packed.polygons[lane / 4].linear_scale[k];
                    *wave.vgpr_mut(vgpr + k) = fill(|lane| float(weight[lane] * scale(lane)));
                }
            }
            Input::PullModel => {
                *wave.vgpr_mut(vgpr) = at.evaluate(|polygon| &polygon.weights[0]).map(float);
                *wave.vgpr_mut(vgpr + 1) = at.evaluate(|polygon| &polygon.weights[1]).map(float);
                *wave.vgpr_mut(vgpr + 2) = at.evaluate(|polygon| &polygon.inverse_w).map(float);
            }
            Input::LineStipple => {}
            Input::X => *wave.vgpr_mut(vgpr) = bytemuck::cast(at.x),
            Input::Y => *wave.vgpr_mut(vgpr) = bytemuck::cast(at.y),
            Input::Z => *wave.vgpr_mut(vgpr) = bytemuck::cast(at.evaluate(|polygon| &polygon.z)),
            Input::W => {
                let inverse_w = at.evaluate(|polygon| &polygon.inverse_w);
                *wave.vgpr_mut(vgpr) = fill(|lane| float(1.0 / inverse_w[lane]));
            }
            Input::Face => {
                *wave.vgpr_mut(vgpr) =
                    fill(|lane| self.faces[usize::from(has_lane(packed.back_facing, lane))]);
            }
            Input::Ancillary => {
                let ([x, y], [wide, high]) = (packed.rate().0, ancillary::RATE);
                let common = ancillary::LAYER.of(packed.quads.layer) | wide.of(x) | high.of(y);
                *wave.vgpr_mut(vgpr) =
                    fill(|lane| common | ancillary::SAMPLE.of(packed.turns[lane / 4]));
            }
            Input::Coverage => {
                let coverage =
                    if self.has_tested_coverage { &packed.coverage } else { &packed.rasterised };
                *wave.vgpr_mut(vgpr) = fill(|lane| samples_of(coverage, lane));
            }
            Input::FixedPosition => {
                *wave.vgpr_mut(vgpr) =
                    fill(|lane| (to_int(at.x[lane]) | to_int(at.y[lane]) << 16) as u32);
            }
        }
    }
}

fn check(enabled: u32, addressed: u32) -> Result<()> {
    let broken = if enabled & INTERPOLANTS == 0 {
        "enables no interpolant"
    } else if POS_W_FLOAT_ENA.is_set(enabled) && enabled & PERSPECTIVE_INPUTS == 0 {
        "enables w, but no interpolant with perspective"
    } else if enabled & !addressed != 0 {
        "enables an input that SPI_PS_INPUT_ADDR has no place for"
    } else {
        return Ok(());
    };
    Err(Fault::rule("interpolant", format_args!("{SPI_PS_INPUT_ENA} = {enabled:#x} {broken}")))
}

/// The mask of a lane's samples.
fn samples_of(coverage: &Coverage, lane: usize) -> u32 {
    coverage.iter().rfold(0, |samples, &lanes| samples << 1 | u32::from(has_lane(lanes, lane)))
}

/// A point on the screen for each lane of a wave.
pub(super) struct Points<'a> {
    polygons: &'a [&'a Polygon; QUADS],
    pub x: Lanes<f32>,
    pub y: Lanes<f32>,
}

impl<'a> Points<'a> {
    /// At the same place in each pixel.
    #[inline(always)]
    pub fn offset(packed: &'a Packed, [x, y]: [f32; 2]) -> Self {
        let mut points = Self { polygons: &packed.polygons, x: [0.0; LANES], y: [0.0; LANES] };
        let [width, height] = packed.rate().0.map(|shift| f32::from(1_u8 << shift));
        let quads = points.x.as_chunks_mut::<4>().0.iter_mut().zip(points.y.as_chunks_mut::<4>().0);
        for (quad, (across, down)) in quads.enumerate() {
            let (left, top) = (f32::from(packed.quads.x[quad]), f32::from(packed.quads.y[quad]));
            *across = fill(|pixel| left + [x, x + 1.0, x, x + 1.0][pixel] * width);
            *down = fill(|pixel| top + [y, y, y + 1.0, y + 1.0][pixel] * height);
        }
        points
    }

    #[inline(always)]
    fn new(packed: &'a Packed, multisample: &Multisample, location: Location) -> Self {
        let mut points = Self::offset(packed, [0.5; 2]);
        if let Some(coarse) = &packed.coarse {
            if location == Location::Centroid {
                [points.x, points.y] = coarse.centroids;
            }
        } else if location != Location::Centre && multisample.samples > 1 {
            points.move_to_samples(packed, multisample, location);
        }
        points
    }

    fn move_to_samples(&mut self, packed: &Packed, multisample: &Multisample, location: Location) {
        let mut move_lanes = |lanes: u64, sample: usize| {
            let [x, y] = multisample.position(sample);
            for lane in lanes_of(lanes) {
                self.x[lane] += x - 0.5;
                self.y[lane] += y - 0.5;
            }
        };
        if location == Location::Sample {
            for (quad, &turn) in packed.turns.iter().enumerate() {
                move_lanes(0xf << (4 * quad), turn.into());
            }
            return;
        }
        let rasterised = &packed.rasterised[..multisample.samples];
        let mut partly_covered = !rasterised.iter().fold(u64::MAX, |all, lanes| all & lanes);
        for sample in multisample.centroid_order {
            move_lanes(partly_covered & rasterised[sample], sample);
            partly_covered &= !rasterised[sample];
        }
    }

    /// The value of `function` at each point, for the polygon of that lane.
    #[inline(always)]
    pub fn map(&self, function: impl Fn(&'a Polygon, f32, f32) -> f32) -> Lanes<f32> {
        let mut values = [0.0; LANES];
        for (quad, values) in values.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let polygon = self.polygons[quad];
            *values =
                fill(|pixel| function(polygon, self.x[4 * quad + pixel], self.y[4 * quad + pixel]));
        }
        values
    }

    #[inline(always)]
    fn evaluate(&self, plane: impl Fn(&'a Polygon) -> &'a Plane) -> Lanes<f32> {
        self.map(|polygon, x, y| plane(polygon).at(x.into(), y.into()) as f32)
    }
}
