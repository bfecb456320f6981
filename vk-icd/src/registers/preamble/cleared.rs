//! What `CLEAR_STATE` did. From gfx11 there is no such packet, so the context registers that
//! another process may have changed are reset one by one.

use amdgpu::registers::*;

use crate::gpu::Chip;
use crate::physical::limits::MAX_COLOR_TARGETS;
use crate::registers::{Setting, Settings};

/// Each of these turns something off with zero. Not every chip has all.
#[rustfmt::skip]
const ZEROED: &[Register] = &[
    PA_CL_POINT_X_RAD, PA_CL_POINT_Y_RAD, PA_CL_POINT_SIZE, PA_CL_POINT_CULL_RAD,
    PA_CL_NANINF_CNTL, PA_SU_LINE_STIPPLE_CNTL, PA_SU_OVER_RASTERIZATION_CNTL,
    PA_SU_SMALL_PRIM_FILTER_CNTL, PA_SC_WINDOW_OFFSET, PA_SU_HARDWARE_SCREEN_OFFSET,
    VGT_PRIMITIVEID_RESET, VGT_REUSE_OFF, VGT_DRAW_PAYLOAD_CNTL,
    DB_RENDER_OVERRIDE, DB_HTILE_SURFACE, PA_SC_VRS_OVERRIDE_CNTL, GE_VRS_RATE, CB_FDCC_CONTROL,
    SX_PS_DOWNCONVERT, SX_BLEND_OPT_EPSILON, SX_BLEND_OPT_CONTROL, SPI_BARYC_SSAA_CNTL, PA_STEREO_CNTL,
    PA_SC_SHADER_CONTROL, PA_SC_BINNER_CNTL_2, CB_COVERAGE_OUT_CONTROL, VGT_ENHANCE,
];

/// What gfx12 has besides, with AMD's values.
#[rustfmt::skip]
const GFX12: &[Setting] = &[
    // No image has hierarchical depth or stencil.
    (PA_SC_HIZ_INFO, 0), (PA_SC_HIS_INFO, 0), (PA_SC_HISZ_RENDER_OVERRIDE, 0), (PA_SC_VRS_INFO, 0),
    (PA_SC_HISZ_CONTROL, 2), (DB_SPI_VRS_CENTER_LOCATION, 0),
    (DB_GL1_INTERFACE_CONTROL, 0), (DB_VIEWPORT_CONTROL, 0), (PA_SC_SCREEN_EXTENT_CONTROL, 0),
    (GE_SE_ENHANCE, 0), (GE_IA_ENHANCE, 0), (GE_WD_ENHANCE, 0), (SPI_SHADER_GS_MESHLET_CTRL, 0),
    // Depth and stencil stream through the near caches, and the last one keeps them.
    (DB_MEM_TEMPORAL, 0x924), (SC_MEM_TEMPORAL, 0), (SC_MEM_SPEC_READ, 0x15),
    // How workgroups are paced, and how stages that starve are given units.
    (GE_GS_THROTTLE, 0x7f9a_80e1), (PA_SC_BINNER_OUTPUT_TIMEOUT_COUNTER, 0x800),
    (SPI_GRP_LAUNCH_GUARANTEE_ENABLE, 0x8a4d), (SPI_GRP_LAUNCH_GUARANTEE_CTRL, 0x40_1123),
];

/// Colours do as depth does.
const COLOR_HINTS: u32 = 0x24;

pub(super) fn graphics_state(out: &mut Settings, chip: &Chip) {
    let map = out.map;
    out.set_all(ZEROED.iter().filter(|it| it.exists(map)).map(|&register| (register, 0)));
    // The top and left edges of a primitive are its own. The two differ only in the ends of lines.
    out.set(PA_SC_EDGERULE, if map == RegisterMap::Gfx12 { 0xaaaa_aaaa } else { 0xaa99_aaaa });
    out.set(PA_SC_TILE_STEERING_OVERRIDE, chip.tile_steering);
    out.put(PA_SC_CONSERVATIVE_RASTERIZATION_CNTL::NULL_SQUAD_AA_MASK_ENABLE, true);
    if map == RegisterMap::Gfx12 {
        out.set_all(GFX12.iter().copied());
        out.set_all(
            (0..MAX_COLOR_TARGETS as u32).map(|slot| (CB_MEM0_INFO.nth(slot), COLOR_HINTS)),
        );
        out.put(SPI_BARYC_SSAA_CNTL::COVERED_CENTROID_IS_CENTER, true);
        out.put(PA_STEREO_CNTL::STEREO_MODE, 1_u32);
        out.put(PA_SC_SHADER_CONTROL::REALIGN_DQUADS_AFTER_N_WAVES, 1_u32);
        out.put(SPI_SHADER_PGM_RSRC4_GS::GLG_FORCE_DISABLE, true);
    }
}
