//! The shading rate of a draw, and how it is combined with those of vertices and of an image.

use amdgpu::registers::{PA_CL_VRS_CNTL::*, VRSCombinerModeSC::*, *};
use ash::vk::FragmentShadingRateCombinerOpKHR as Op;

use super::{Draw, Settings};
use crate::physical::shading_rate::MOST_COARSE_SAMPLES;
use crate::state::ShadingRate;

/// The chip numbers its combiners as Vulkan does.
pub(super) fn combiners(out: &mut Settings, draw: &Draw) {
    if !draw.device.target().has_shading_rates {
        return;
    }
    let state = draw.state;
    let ShadingRate { is_coarse, ops: [vertex_op, image_op] } = state.shading_rate;
    let has_image = draw.device.fine_rates.is_some();
    // Without an image that combiner does nothing, where Vulkan gives it a rate of one pixel.
    let is_fine = !has_image && matches!(image_op, Op::REPLACE | Op::MIN)
        || state.shades_samples
        || state.sample_count() > MOST_COARSE_SAMPLES
        || draw.executable.pixel.needs_fine_rate;
    let mode = |op: Op| if is_fine { SC_VRS_COMB_MODE_PASSTHRU } else { op.as_raw() as u32 };
    out.put(GE_VRS_RATE::RATE_X, is_coarse[0] && !is_fine);
    out.put(GE_VRS_RATE::RATE_Y, is_coarse[1] && !is_fine);
    // A mesh's rates come with its primitives.
    let is_mesh = draw.executable.front.is_mesh;
    out.put(VERTEX_RATE_COMBINER_MODE, mode(if is_mesh { Op::KEEP } else { vertex_op }));
    out.put(PRIMITIVE_RATE_COMBINER_MODE, mode(if is_mesh { vertex_op } else { Op::KEEP }));
    out.put(HTILE_RATE_COMBINER_MODE, mode(if has_image { image_op } else { Op::KEEP }));
    // Without this, shading at a rate of one pixel would override sample shading.
    out.put(SAMPLE_ITER_COMBINER_MODE, SC_VRS_COMB_MODE_OVERRIDE);
}
