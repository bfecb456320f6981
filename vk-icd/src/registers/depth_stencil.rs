//! The depth and stencil tests. The chip numbers comparisons as Vulkan does.

use amdgpu::registers::*;
use ash::vk;

use super::{Draw, Settings};
use crate::pipeline::TargetFormats;
use crate::state::DrawState;

pub fn tests(out: &mut Settings, draw: &Draw) {
    let (state, targets, map) = (draw.state, draw.targets, out.map);
    out.add_all([
        (DB_DEPTH_CONTROL, control(state, targets)),
        (DB_DEPTH_BOUNDS_MIN, state.depth_bounds[0].to_bits()),
        (DB_DEPTH_BOUNDS_MAX, state.depth_bounds[1].to_bits()),
        (DB_STENCIL_CONTROL, stencil_ops(state)),
    ]);
    for (face, [reference, compare_mask, write_mask, step]) in
        moved::STENCIL_VALUES.into_iter().enumerate()
    {
        out.put(reference, state.stencil_reference[face]);
        out.put(compare_mask, state.stencil_compare_mask[face]);
        out.put(write_mask, state.stencil_write_mask[face]);
        out.put(step, 1_u32);
    }
    out.put(moved::DISABLE_VIEWPORT_CLAMP, draw.device.has_any_depth && !state.depth_clamp);
    // Gfx12 corrupts stencil that it has not read, and multisampled stencil that depends on depth.
    if map == RegisterMap::Gfx12 {
        let depends = state.stencil_ops.iter().any(|ops| ops.pass != ops.depth_fail);
        out.put(DB_RENDER_OVERRIDE::FORCE_STENCIL_READ, true);
        out.put(
            DB_RENDER_OVERRIDE::FORCE_STENCIL_VALID,
            state.stencil_test && targets.samples > 1 && depends,
        );
    }
}

fn control(state: &DrawState, targets: &TargetFormats) -> u32 {
    use DB_DEPTH_CONTROL::*;
    let depth = state.depth_test && targets.has_depth();
    let stencil = state.stencil_test && targets.has_stencil();
    let [front, back] = state.stencil_ops;
    Z_ENABLE.of(depth)
        | Z_WRITE_ENABLE.of(depth && state.depth_write)
        | ZFUNC.of(state.depth_compare.as_raw() as u32)
        | DEPTH_BOUNDS_ENABLE.of(state.depth_bounds_test && targets.has_depth())
        | STENCIL_ENABLE.of(stencil)
        | BACKFACE_ENABLE.of(stencil)
        | STENCILFUNC.of(front.compare.as_raw() as u32)
        | STENCILFUNC_BF.of(back.compare.as_raw() as u32)
}

fn stencil_ops(state: &DrawState) -> u32 {
    use DB_STENCIL_CONTROL::*;
    let [front, back] = state.stencil_ops;
    STENCILFAIL.of(stencil_op(front.fail))
        | STENCILZPASS.of(stencil_op(front.pass))
        | STENCILZFAIL.of(stencil_op(front.depth_fail))
        | STENCILFAIL_BF.of(stencil_op(back.fail))
        | STENCILZPASS_BF.of(stencil_op(back.pass))
        | STENCILZFAIL_BF.of(stencil_op(back.depth_fail))
}

fn stencil_op(op: vk::StencilOp) -> u32 {
    use StencilOp::*;
    match op {
        vk::StencilOp::ZERO => STENCIL_ZERO,
        vk::StencilOp::REPLACE => STENCIL_REPLACE_TEST,
        vk::StencilOp::INCREMENT_AND_CLAMP => STENCIL_ADD_CLAMP,
        vk::StencilOp::DECREMENT_AND_CLAMP => STENCIL_SUB_CLAMP,
        vk::StencilOp::INVERT => STENCIL_INVERT,
        vk::StencilOp::INCREMENT_AND_WRAP => STENCIL_ADD_WRAP,
        vk::StencilOp::DECREMENT_AND_WRAP => STENCIL_SUB_WRAP,
        _ => STENCIL_KEEP,
    }
}
