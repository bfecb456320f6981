//! Viewports, scissors and the guard band.

use amdgpu::registers::*;
use ash::vk;
use spirv_compile::Primitive;

use super::{Draw, Setting, Settings};
use crate::physical::limits::{MAX_IMAGE_EDGE, MAX_POINT_SIZE, MAX_SCREEN_COORDINATE};
use crate::state::{DrawState, Viewport};

/// One axis of a viewport, whose extent is `centre` ± `scale`.
#[derive(Clone, Copy)]
struct Axis {
    scale: f32,
    centre: f32,
}

fn axes(viewport: &Viewport) -> [Axis; 2] {
    [(viewport.x, viewport.width), (viewport.y, viewport.height)]
        .map(|(start, size)| Axis { scale: size / 2.0, centre: start + size / 2.0 })
}

/// The first pixel inside and the first outside, along x and along y.
type Spans = [[i64; 2]; 2];

fn spans(area: vk::Rect2D) -> Spans {
    [(area.offset.x, area.extent.width), (area.offset.y, area.extent.height)]
        .map(|(start, size)| [start.into(), i64::from(start) + i64::from(size)])
}

/// All scissors have the same fields, and the bottom right follows the top left.
pub(super) fn scissor(top_left: Register, spans: Spans, map: RegisterMap) -> [Setting; 2] {
    use PA_SC_WINDOW_SCISSOR_TL::*;
    let [x, y] = spans.map(|span| {
        let [start, end] = span.map(|at| at.clamp(0, MAX_IMAGE_EDGE.into()) as u32);
        match map {
            RegisterMap::Gfx9 | RegisterMap::Gfx10 | RegisterMap::Gfx11 => [start, end],
            // It takes the last pixel inside.
            RegisterMap::Gfx12 => end.checked_sub(1).map_or([1, 0], |last| [start, last]),
        }
    });
    let corner = |index: usize| TL_X.of(map, x[index]) | TL_Y.of(map, y[index]);
    [(top_left, corner(0) | WINDOW_OFFSET_DISABLE.mask(map)), (top_left.plus(1), corner(1))]
}

pub fn render_area(area: vk::Rect2D, map: RegisterMap) -> [Setting; 2] {
    scissor(PA_SC_WINDOW_SCISSOR_TL, spans(area), map)
}

pub(super) fn viewports(out: &mut Settings, draw: &Draw) {
    let (state, map) = (draw.state, out.map);
    let DrawState { depth_clamp, depth_from_minus_one, .. } = *state;
    // The scissor must be written again after any change, even when nothing is rasterised.
    for index in 0..state.viewport_count.max(1) as u32 {
        let viewport = &state.viewports.get(index as usize).copied().unwrap_or_default();
        let area = state.scissors.get(index as usize).copied().unwrap_or_default();
        let (near, far) = (viewport.min_depth, viewport.max_depth);
        // The chip clamps unless depth is unrestricted. A bias or a shader may take depth out of the viewport's range.
        let (least, most) = if depth_clamp { (near.min(far), near.max(far)) } else { (0.0, 1.0) };
        let [x, y] = axes(viewport);
        let (z_scale, z_offset) = match depth_from_minus_one {
            true => ((far - near) / 2.0, (far + near) / 2.0),
            false => (far - near, near),
        };
        let transform = [
            (PA_CL_VPORT_XSCALE, x.scale),
            (PA_CL_VPORT_XOFFSET, x.centre),
            (PA_CL_VPORT_YSCALE, y.scale),
            (PA_CL_VPORT_YOFFSET, y.centre),
            (PA_CL_VPORT_ZSCALE, z_scale),
            (PA_CL_VPORT_ZOFFSET, z_offset),
            (PA_SC_VPORT_ZMIN_0, least),
            (PA_SC_VPORT_ZMAX_0, most),
        ];
        // Primitives are clipped only to the guard band, so the scissor must do the rest.
        let mut inside = spans(area);
        for ([start, end], Axis { scale, centre }) in inside.iter_mut().zip([x, y]) {
            *start = ((centre - scale.abs()).floor() as i64).max(*start);
            *end = ((centre + scale.abs()).ceil() as i64).min(*end);
        }
        out.add_all(transform.map(|(register, value)| (register.nth(index), value.to_bits())));
        out.add_all(scissor(PA_SC_VPORT_SCISSOR_0_TL.nth(index), inside, map));
    }
}

/// How far out, in units of the viewport, primitives are clipped, and beyond what they are dropped.
pub(super) fn guard_band(out: &mut Settings, draw: &Draw) {
    let state = draw.state;
    let width = match (draw.rasterized, state.polygon_mode) {
        (Primitive::Point, _) | (_, vk::PolygonMode::POINT) => MAX_POINT_SIZE,
        (Primitive::Line, _) | (_, vk::PolygonMode::LINE) => state.line_width,
        _ => 0.0,
    };
    let [(clip_x, drop_x), (clip_y, drop_y)] = [0, 1].map(|axis| {
        let (mut clip, mut drop) = (MAX_SCREEN_COORDINATE, 1.0f32);
        for viewport in state.viewports.iter().take(state.viewport_count) {
            let Axis { scale, centre } = axes(viewport)[axis];
            let scale = scale.abs().max(0.5);
            clip = clip.min((MAX_SCREEN_COORDINATE - centre.abs()) / scale);
            drop = drop.max(1.0 + width / 2.0 / scale);
        }
        (clip.to_bits(), drop.min(clip).to_bits())
    });
    out.add_all([
        (PA_CL_GB_VERT_CLIP_ADJ, clip_y),
        (PA_CL_GB_VERT_DISC_ADJ, drop_y),
        (PA_CL_GB_HORZ_CLIP_ADJ, clip_x),
        (PA_CL_GB_HORZ_DISC_ADJ, drop_x),
    ]);
}
