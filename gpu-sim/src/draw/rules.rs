//! What the registers say about facing, fill modes, depth bias, and the sizes of points and lines.

use amdgpu::registers::{PA_SU_SC_MODE_CNTL__POLYMODE_FRONT_PTYPE as FILL, *};

use super::polygon::{Corner, PIXEL};
use crate::{Fault, Result};

/// Sizes in registers have four bits after the point.
const REGISTER_UNIT: i32 = PIXEL / 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    Points,
    Lines,
    Solid,
}

#[derive(Clone, Copy)]
pub(super) struct Bias {
    slope: f64,
    units: f64,
}

/// How to draw one side of a triangle.
pub(super) struct Face {
    pub culled: bool,
    pub fill: Fill,
    pub bias: Option<Bias>,
}

pub(super) struct Rules {
    /// Front, then back.
    pub faces: [Face; 2],
    pub clockwise_is_front: bool,
    pub last_provokes: bool,
    /// For points and lines that are not a triangle's.
    pub line_bias: Option<Bias>,
    bias_clamp: f64,
    /// The exponent of a unit of bias, to which a float format adds that of the depth.
    bias_exponent: i32,
    depth_is_float: bool,
    /// These sizes are halves, in fixed point.
    pub point_size: [i32; 2],
    pub point_size_range: [i32; 2],
    pub line_width: i32,
    pub rectangular_lines: bool,
}

impl Rules {
    pub fn new(registers: &RegisterFile) -> Result<Self> {
        use {PA_SU_POLY_OFFSET_DB_FMT_CNTL::*, PA_SU_SC_MODE_CNTL::*};
        let bias = |enable, scale: Register| {
            // The slope is in sixteenths of a pixel.
            let slope = f64::from(registers.float(scale)) / 16.0;
            registers
                .flag(enable)
                .then(|| Bias { slope, units: registers.float(scale.plus(1)).into() })
        };
        let face = |cull, mode, bias| {
            let fill = match registers.field(mode) {
                _ if !registers.flag(POLY_MODE) => Fill::Solid,
                FILL::X_DRAW_POINTS => Fill::Points,
                FILL::X_DRAW_LINES => Fill::Lines,
                FILL::X_DRAW_TRIANGLES => Fill::Solid,
                other => return Err(Fault::unsupported_value(mode, other)),
            };
            Ok(Face { culled: registers.flag(cull), fill, bias })
        };
        let size = |field| registers.field(field) as i32 * REGISTER_UNIT;
        let (front, back) = (PA_SU_POLY_OFFSET_FRONT_SCALE, PA_SU_POLY_OFFSET_BACK_SCALE);
        let format = registers.get(PA_SU_POLY_OFFSET_DB_FMT_CNTL);
        Ok(Self {
            faces: [
                face(CULL_FRONT, POLYMODE_FRONT_PTYPE, bias(POLY_OFFSET_FRONT_ENABLE, front))?,
                face(CULL_BACK, POLYMODE_BACK_PTYPE, bias(POLY_OFFSET_BACK_ENABLE, back))?,
            ],
            clockwise_is_front: registers.flag(FACE),
            last_provokes: registers.flag(PROVOKING_VTX_LAST),
            line_bias: bias(POLY_OFFSET_PARA_ENABLE, front),
            bias_clamp: registers.float(PA_SU_POLY_OFFSET_CLAMP).into(),
            bias_exponent: POLY_OFFSET_NEG_NUM_DB_BITS.get_signed(format),
            depth_is_float: POLY_OFFSET_DB_IS_FLOAT_FMT.is_set(format),
            point_size: [PA_SU_POINT_SIZE::WIDTH, PA_SU_POINT_SIZE::HEIGHT].map(size),
            point_size_range: [PA_SU_POINT_MINMAX::MIN_SIZE, PA_SU_POINT_MINMAX::MAX_SIZE]
                .map(size),
            line_width: size(PA_SU_LINE_CNTL::WIDTH),
            rectangular_lines: registers.flag(PA_SC_LINE_CNTL::PERPENDICULAR_ENDCAP_ENA),
        })
    }

    /// What is added to the depth of a primitive whose steepest slope along an axis is `slope`.
    pub fn depth_bias(&self, bias: Bias, slope: f64, corners: &[Corner]) -> f64 {
        let mut unit = 2_f64.powi(self.bias_exponent);
        if self.depth_is_float {
            let largest = corners.iter().map(|corner| corner.z.abs() as f32).fold(0.0, f32::max);
            unit *= f64::from(f32::from_bits(largest.to_bits() & f32::INFINITY.to_bits()));
        }
        match (slope * bias.slope + unit * bias.units, self.bias_clamp) {
            (offset, clamp) if clamp > 0.0 => offset.min(clamp),
            (offset, clamp) if clamp < 0.0 => offset.max(clamp),
            (offset, _) => offset,
        }
    }
}
