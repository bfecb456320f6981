//! Primitives: their assembly, clipping, culling and depth bias.

use amdgpu::registers::*;
use ash::vk::{self, PrimitiveTopology as Topology};

use spirv_compile::Primitive;

use super::{Draw, Settings};
use crate::pipeline::FrontEnd;
use crate::state::DrawState;

const SUBPIXELS: f32 = 16.0;

/// The chip takes a point or a line by half its size, in subpixels.
pub(super) fn half_size(pixels: f32) -> u32 {
    (pixels / 2.0 * SUBPIXELS) as u32
}

pub fn primitive_assembly(out: &mut Settings, draw: &Draw) {
    use VGT_DI_PRIM_TYPE::*;
    let (state, front, map) = (draw.state, &draw.executable.front, out.map);
    let kind = match state.topology {
        // Each point is a workgroup.
        _ if front.is_mesh => DI_PT_POINTLIST,
        Topology::POINT_LIST => DI_PT_POINTLIST,
        Topology::LINE_LIST => DI_PT_LINELIST,
        Topology::LINE_STRIP => DI_PT_LINESTRIP,
        Topology::TRIANGLE_LIST => DI_PT_TRILIST,
        Topology::TRIANGLE_STRIP => DI_PT_TRISTRIP,
        Topology::TRIANGLE_FAN => DI_PT_TRIFAN,
        Topology::LINE_LIST_WITH_ADJACENCY => DI_PT_LINELIST_ADJ,
        Topology::LINE_STRIP_WITH_ADJACENCY => DI_PT_LINESTRIP_ADJ,
        Topology::TRIANGLE_LIST_WITH_ADJACENCY => DI_PT_TRILIST_ADJ,
        Topology::TRIANGLE_STRIP_WITH_ADJACENCY => DI_PT_TRISTRIP_ADJ,
        Topology::PATCH_LIST => DI_PT_PATCH,
        _ => DI_PT_NONE,
    };
    let patch = VGT_PRIMITIVE_TYPE::NUM_INPUT_CP.on(map).zip(front.tessellation);
    let topology =
        kind | patch.map_or(0, |(field, tessellation)| field.of(tessellation.input_vertices));
    let exported = match draw.rasterized {
        Primitive::Point => VGT_GS_OUTPRIM_TYPE::POINTLIST,
        Primitive::Line => VGT_GS_OUTPRIM_TYPE::LINESTRIP,
        _ => VGT_GS_OUTPRIM_TYPE::TRISTRIP,
    };
    let distribution =
        (map == RegisterMap::Gfx9).then(|| (IA_MULTI_VGT_PARAM, distribution(state, front)));
    out.add_all([(VGT_PRIMITIVE_TYPE, topology), (VGT_GS_OUT_PRIM_TYPE, exported)]);
    out.add_all(distribution);
}

/// Giving each draw whole to one input assembler suits every topology, with or without restarts.
/// Gfx9 hangs on a restarted strip unless a vertex wave may end with its group of primitives.
/// Tessellation needs that too, and must start each instance afresh for its patch ids to be right.
fn distribution(state: &DrawState, front: &FrontEnd) -> u32 {
    use IA_MULTI_VGT_PARAM::*;
    PRIMGROUP_SIZE.of(front.primitives_in_group - 1)
        | SWITCH_ON_EOI.of(front.tessellation.is_some())
        | WD_SWITCH_ON_EOP.of(true)
        | PARTIAL_VS_WAVE_ON.of(state.primitive_restart || front.tessellation.is_some())
        | EN_INST_OPT_BASIC.mask(RegisterMap::Gfx9)
        | EN_INST_OPT_ADV.mask(RegisterMap::Gfx9)
}

pub(super) fn rasterizer(out: &mut Settings, draw: &Draw) {
    let state = draw.state;
    // Other lines are parallelograms, whose ends follow the minor axis.
    let has_rectangular_lines =
        state.lines(draw.rasterized) == vk::LineRasterizationModeKHR::RECTANGULAR;
    out.add_all([
        (PA_SC_LINE_CNTL, PA_SC_LINE_CNTL::PERPENDICULAR_ENDCAP_ENA.of(has_rectangular_lines)),
        (PA_CL_CLIP_CNTL, clipping(state)),
        (PA_SU_SC_MODE_CNTL, polygons(state, has_rectangular_lines, draw.map())),
        (PA_SU_LINE_CNTL, PA_SU_LINE_CNTL::WIDTH.of(half_size(state.line_width))),
        // The chip compares only as many bits as an index has.
        (VGT_MULTI_PRIM_IB_RESET_INDX, u32::MAX),
    ]);
}

fn clipping(state: &DrawState) -> u32 {
    use PA_CL_CLIP_CNTL::*;
    DX_CLIP_SPACE_DEF.of(!state.depth_from_minus_one)
        | DX_LINEAR_ATTR_CLIP_ENA.of(true)
        | DX_RASTERIZATION_KILL.of(state.rasterizer_discard)
        | ZCLIP_NEAR_DISABLE.of(!state.clips_depth())
        | ZCLIP_FAR_DISABLE.of(!state.clips_depth())
}

fn polygons(state: &DrawState, has_rectangular_lines: bool, map: RegisterMap) -> u32 {
    use PA_SU_SC_MODE_CNTL::*;
    use PA_SU_SC_MODE_CNTL__POLYMODE_FRONT_PTYPE::*;
    let drawn_as = match state.polygon_mode {
        vk::PolygonMode::POINT => X_DRAW_POINTS,
        vk::PolygonMode::LINE => X_DRAW_LINES,
        _ => X_DRAW_TRIANGLES,
    };
    // Gfx10 and gfx11 can reorder the pieces that they make of one triangle or rectangular line.
    let is_split = drawn_as != X_DRAW_TRIANGLES || has_rectangular_lines;
    let in_order = if is_split { KEEP_TOGETHER_ENABLE.mask(map) } else { 0 };
    in_order
        | PROVOKING_VTX_LAST.of(state.last_vertex_provokes())
        | CULL_FRONT.of(state.cull_mode.contains(vk::CullModeFlags::FRONT))
        | CULL_BACK.of(state.cull_mode.contains(vk::CullModeFlags::BACK))
        | FACE.of(state.front_face == vk::FrontFace::CLOCKWISE)
        | POLY_MODE.of(drawn_as != X_DRAW_TRIANGLES)
        | POLYMODE_FRONT_PTYPE.of(drawn_as)
        | POLYMODE_BACK_PTYPE.of(drawn_as)
        | POLY_OFFSET_FRONT_ENABLE.of(state.depth_bias_enable)
        | POLY_OFFSET_BACK_ENABLE.of(state.depth_bias_enable)
        | POLY_OFFSET_PARA_ENABLE.of(state.depth_bias_enable)
}

pub(super) fn depth_bias(out: &mut Settings, draw: &Draw) {
    use {PA_SU_POLY_OFFSET_DB_FMT_CNTL::*, vk::DepthBiasRepresentationEXT as Unit};
    let bias = draw.state.depth_bias;
    let (bits, is_float) = match (bias.unit, draw.targets.depth) {
        (Unit::FLOAT, _) => (0, false),
        (_, vk::Format::D16_UNORM | vk::Format::D16_UNORM_S8_UINT) => (u16::BITS, false),
        (Unit::LEAST_REPRESENTABLE_VALUE_FORCE_UNORM, _) => (f32::MANTISSA_DIGITS, false),
        _ => (f32::MANTISSA_DIGITS - 1, true),
    };
    let format = POLY_OFFSET_NEG_NUM_DB_BITS.of(bits.wrapping_neg())
        | POLY_OFFSET_DB_IS_FLOAT_FMT.of(is_float);

    let (slope, constant) = ((bias.slope * SUBPIXELS).to_bits(), bias.constant.to_bits());
    out.add_all([
        (PA_SU_POLY_OFFSET_DB_FMT_CNTL, format),
        (PA_SU_POLY_OFFSET_CLAMP, bias.clamp.to_bits()),
        (PA_SU_POLY_OFFSET_FRONT_SCALE, slope),
        (PA_SU_POLY_OFFSET_FRONT_OFFSET, constant),
        (PA_SU_POLY_OFFSET_BACK_SCALE, slope),
        (PA_SU_POLY_OFFSET_BACK_OFFSET, constant),
    ]);
}
