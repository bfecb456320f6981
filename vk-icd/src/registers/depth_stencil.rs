//! The depth and stencil tests. The chip numbers comparisons as Vulkan does.

use amdgpu::registers::*;
use ash::vk;

use super::Setting;
use crate::command::DrawState;
use crate::pipeline::TargetFormats;

pub fn tests(state: &DrawState, targets: &TargetFormats) -> [Setting; 6] {
    [
        (DB_DEPTH_CONTROL, control(state, targets)),
        (DB_DEPTH_BOUNDS_MIN, state.depth_bounds[0].to_bits()),
        (DB_DEPTH_BOUNDS_MAX, state.depth_bounds[1].to_bits()),
        (DB_STENCIL_CONTROL, stencil_ops(state)),
        (DB_STENCILREFMASK, stencil_values(state, 0)),
        (DB_STENCILREFMASK_BF, stencil_values(state, 1)),
    ]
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

/// `STENCILOPVAL` is the step of increments and decrements.
fn stencil_values(state: &DrawState, face: usize) -> u32 {
    use DB_STENCILREFMASK::*;
    STENCILTESTVAL.of(state.stencil_reference[face])
        | STENCILMASK.of(state.stencil_compare_mask[face])
        | STENCILWRITEMASK.of(state.stencil_write_mask[face])
        | STENCILOPVAL.of(1u32)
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
