//! The registers that depend on the graphics state, and which of its groups each needs.

use amdgpu::registers::RegisterMap;
use spirv_compile::Primitive;

use super::{Settings, blend, depth_stencil, multisample, raster, shader, shading_rate, viewport};
use crate::command::Stream;
use crate::device::Device;
use crate::pipeline::{Executable, TargetFormats};
use crate::state::{DrawState, Groups};

/// All that they are made from.
pub struct Draw<'a> {
    pub state: &'a DrawState,
    pub targets: &'a TargetFormats,
    pub executable: &'a Executable,
    pub rasterized: Primitive,
    pub counts_samples: bool,
    pub device: &'a Device,
}

impl Draw<'_> {
    pub(super) fn map(&self) -> RegisterMap {
        RegisterMap::of(self.device.generation())
    }
}

macro_rules! writers {
    ($($writer:path: $($group:ident)*;)*) => {
        [$(($writer, Groups::empty()$(.union(Groups::$group))*),)*]
    };
}

type Writer = fn(&mut Settings, &Draw);

/// No two share a register.
const WRITERS: [(Writer, Groups); 12] = writers! {
    raster::primitive_assembly: FRONT_END TOPOLOGY PRIMITIVE_RESTART RASTERIZED;
    viewport::viewports: VIEWPORT_COUNT VIEWPORTS SCISSORS DEPTH_CLAMP DEPTH_FROM_MINUS_ONE;
    viewport::guard_band: VIEWPORT_COUNT VIEWPORTS RASTERIZED POLYGON_MODE LINE_WIDTH;
    raster::rasterizer: RASTERIZED DEPTH_FROM_MINUS_ONE DEPTH_CLAMP DEPTH_CLIP RASTERIZER_DISCARD
        POLYGON_MODE CULL_MODE FRONT_FACE LINE_WIDTH LINE_MODE PROVOKING_VERTEX DEPTH_BIAS_ENABLE;
    raster::depth_bias: TARGETS DEPTH_BIAS;
    depth_stencil::tests: TARGETS DEPTH_CLAMP DEPTH_TEST DEPTH_WRITE DEPTH_COMPARE
        DEPTH_BOUNDS_TEST DEPTH_BOUNDS STENCIL_TEST STENCIL_OPS STENCIL_COMPARE_MASK STENCIL_WRITE_MASK
        STENCIL_REFERENCE;
    multisample::samples: SAMPLE_SHADING RASTERIZED POLYGON_MODE LINE_MODE SAMPLES SAMPLE_MASK
        MOVES_SAMPLES SAMPLE_LOCATIONS ALPHA_TO_COVERAGE;
    shading_rate::combiners: FRONT_END SHADING_RATE SHADES_SAMPLES SAMPLE_SHADING SAMPLES;
    multisample::count_control: COUNTS_SAMPLES SAMPLES;
    shader::depth_control: PIXEL_TRAITS TARGETS SAMPLES READS_DEPTH_STENCIL FEEDBACK_LOOPS
        ALPHA_TO_COVERAGE ALPHA_TO_ONE BLEND_ENABLES;
    blend::targets: COLOR_CHANNELS TARGETS LOGIC_OP_ENABLE LOGIC_OP BLEND_ENABLES BLEND_EQUATIONS
        WRITE_MASKS WRITE_DISABLES;
    blend::constants: BLEND_CONSTANTS;
};

pub fn draw_state(draw: &Draw, dirty: Groups, out: &mut Settings, stream: &mut Stream) {
    for (write, _) in WRITERS.iter().filter(|(_, groups)| groups.intersects(dirty)) {
        write(out, draw);
        out.write(stream);
    }
    stream.set_restarts(draw.state.primitive_restart);
}
