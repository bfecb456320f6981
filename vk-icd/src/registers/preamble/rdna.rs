//! What RDNA adds to the state that nothing changes.

use amdgpu::registers::*;

use crate::registers::Settings;

/// How far back the input assembler looks for a vertex that it has already sent.
const VERTEX_REUSE_DEPTH: u32 = 30;

pub(super) fn graphics_state(out: &mut Settings) {
    placement(out);
    front_end(out);
    back_ends(out);
}

/// Waves may run on any compute unit. None starts before it has room for its exports, which would
/// need units kept free for the pixel waves that make the room.
fn placement(out: &mut Settings) {
    use SPI_SHADER_REQ_CTRL_PS::*;
    for mask in [
        SPI_SHADER_PGM_RSRC4_GS::CU_EN,
        SPI_SHADER_PGM_RSRC4_GS::WAVE_LIMIT,
        SPI_SHADER_PGM_RSRC4_PS::CU_EN,
        SPI_SHADER_PGM_RSRC4_PS::WAVE_LIMIT,
    ] {
        out.put_if_present(mask, u32::MAX);
    }
    if out.map >= RegisterMap::Gfx11 {
        out.put_if_present(SPI_SHADER_PGM_RSRC3_PS::LDS_GROUP_SIZE, 1_u32);
        out.put_if_present(SPI_SHADER_PGM_RSRC4_PS::LDS_GROUP_SIZE, 1_u32);
    }
    out.put_if_present(GE_PC_ALLOC::NUM_PC_LINES, u32::MAX);
    if out.map == RegisterMap::Gfx12 {
        // The register is now all a mask of units. AMD keeps two in each half for pixels.
        out.set(SPI_SHADER_PGM_RSRC3_GS, 0xffff_fdfd);
    }
    out.put(SOFT_GROUPING_EN, true);
    out.put(NUMBER_OF_REQUESTS_PER_CU, 3_u32);
    for first in
        [SPI_SHADER_USER_ACCUM_LSHS_0, SPI_SHADER_USER_ACCUM_ESGS_0, SPI_SHADER_USER_ACCUM_PS_0]
    {
        out.set_all((0..4).map(|index| (first.plus(index), 0)));
    }
}

fn front_end(out: &mut Settings) {
    out.set_all([(GE_STEREO_CNTL, 0), (GE_USER_VGPR_EN, 0)]);

    out.put(PA_CL_NGG_CNTL::VERTEX_REUSE_DEPTH, VERTEX_REUSE_DEPTH);
    // A pixel wave that waits to fill up must not hold the room that the next workgroup waits for.
    let held: u32 = match out.map {
        RegisterMap::Gfx9 | RegisterMap::Gfx10 => 512,
        RegisterMap::Gfx11 => 16,
        RegisterMap::Gfx12 => 64,
    };
    out.put(PA_SC_NGG_MODE_CNTL::MAX_DEALLOCS_IN_WAVE, held);
}

fn back_ends(out: &mut Settings) {
    use {CB_RMI_GL2_CACHE_CONTROL::*, DB_RMI_L2_CACHE_CONTROL::*};
    // Targets stream through L2, and leave it to the shaders.
    for policy in [Z_WR_POLICY, S_WR_POLICY, ZPCPSD_WR_POLICY] {
        out.put_if_present(policy, WritePolicy::CACHE_STREAM);
    }
    out.put(COLOR_WR_POLICY, WritePolicy::CACHE_STREAM);
    let without_allocating: u32 = if out.map >= RegisterMap::Gfx11 { 2 } else { 1 };
    for policy in [Z_RD_POLICY, S_RD_POLICY, COLOR_RD_POLICY] {
        out.put_if_present(policy, without_allocating);
    }
    // No export is narrowed to its target's format on the way.
    out.set(SX_PS_DOWNCONVERT_CONTROL, 0xff);
    // The centroid of a partly covered pixel is a covered sample, as on gfx9.
    out.put(DB_RENDER_OVERRIDE2::CENTROID_COMPUTATION_MODE, 1_u32);
}
