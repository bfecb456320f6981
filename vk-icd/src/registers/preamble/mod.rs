//! The state that every submission starts with, and that nothing changes.
//!
//! Other processes use the chip between our submissions. `CLEAR_STATE` resets only the context
//! registers, so each other register that a draw or dispatch heeds is written here or with it.

mod cleared;
mod rdna;
mod rings;
mod stages;

use amdgpu::pm4::{self, Packet, Ring};
use amdgpu::registers::*;
use amdgpu::{Generation, Target};

use crate::command::{Caches, Stream};
use crate::gpu::Chip;
use crate::physical::limits::{MAX_IMAGE_EDGE, MAX_POINT_SIZE};
use crate::rings::{GeometryRings, StageRings};

use super::raster::half_size;
use super::viewport::scissor;
use super::{Setting, Settings};

pub fn preamble(
    chip: &Chip,
    ring: Ring,
    rings: Option<&GeometryRings>,
    stage_rings: &StageRings,
    border_colors: Option<u64>,
) -> Stream {
    let generation = chip.target.generation;
    let mut stream = Stream::new(generation, ring);
    let has_clear_state = generation.major() < 11;
    match ring {
        Ring::Graphics if has_clear_state => {
            stream.push_together(&[Packet::ContextControl, Packet::ClearState])
        }
        Ring::Graphics => stream.push(Packet::ContextControl),
        Ring::Compute => stream.set(COMPUTE_PIPELINESTAT_ENABLE, 0),
    }
    match generation {
        Generation::Gfx8 | Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => {}
        Generation::Gfx9 => stream.set(CP_COHER_START_DELAY, 0),
        Generation::Gfx10_1 | Generation::Gfx10_3 => stream.set(CP_COHER_START_DELAY, 0x20),
    }
    stream.invalidate_caches(Caches::DataAndCode, generation);
    compute_state(&mut stream);
    stream.set_all(border_table([TA_CS_BC_BASE_ADDR, TA_CS_BC_BASE_ADDR_HI], border_colors));
    if !chip.draws() || ring == Ring::Compute {
        return stream;
    }
    let mut out = Settings::new(stream.map());
    graphics_state(&mut out, &chip.target);
    out.set_all(border_table([TA_BC_BASE_ADDR, TA_BC_BASE_ADDR_HI], border_colors));
    stages::placement(&mut out);
    if chip.target.has_ngg {
        rdna::graphics_state(&mut out);
    }
    if !has_clear_state {
        cleared::graphics_state(&mut out, chip);
        // In place of an address it takes the layout of occlusion counters.
        let address = Some(pm4::occlusion_layout(chip.render_backends));
        stream.push(Packet::EventWrite { event: VGT_EVENT_TYPE::PIXEL_PIPE_STAT_CONTROL, address });
    }
    stream.set_all(out.finish());
    stages::write_rings(&mut stream, stage_rings, chip);
    rings.into_iter().for_each(|rings| rings::write(&mut stream, rings));
    stream
}

fn border_table([low, high]: [Register; 2], address: Option<u64>) -> impl Iterator<Item = Setting> {
    address.into_iter().flat_map(move |at| [(low, (at >> 8) as u32), (high, (at >> 40) as u32)])
}

fn compute_state(stream: &mut Stream) {
    const ANY_UNIT: u32 = u32::MAX;
    /// How many threads go to one shader engine before the next has its turn.
    const INTERLEAVE: u32 = 64;
    let map = stream.map();
    let engines = [
        COMPUTE_STATIC_THREAD_MGMT_SE0,
        COMPUTE_STATIC_THREAD_MGMT_SE1,
        COMPUTE_STATIC_THREAD_MGMT_SE2,
        COMPUTE_STATIC_THREAD_MGMT_SE3,
    ];
    stream.set_all(engines.map(|register| (register, ANY_UNIT)));
    if map >= RegisterMap::Gfx10 {
        stream.set_many(COMPUTE_USER_ACCUM_0, &[0; 4]);
        stream.set(COMPUTE_DISPATCH_TUNNEL, 0);
    }
    if map >= RegisterMap::Gfx11 {
        stream.set_many(COMPUTE_STATIC_THREAD_MGMT_SE4, &[ANY_UNIT; 4]);
        stream.set(COMPUTE_DISPATCH_INTERLEAVE, INTERLEAVE);
    }
    if map >= RegisterMap::Gfx12 {
        stream.set_all([(COMPUTE_STATIC_THREAD_MGMT_SE8, ANY_UNIT), (COMPUTE_PERFCOUNT_ENABLE, 0)]);
        stream.set_many(COMPUTE_DISPATCH_PKT_ADDR_LO, &[0; 2]);
    }
}

fn graphics_state(out: &mut Settings, target: &Target) {
    let map = out.map;
    let screen = [[0, MAX_IMAGE_EDGE.into()]; 2];
    let [_, (_, screen_corner)] = scissor(PA_SC_SCREEN_SCISSOR_TL, screen, map);
    out.set_all(scissor(PA_SC_GENERIC_SCISSOR_TL, screen, map));
    out.put_if_present(DB_DFSM_CONTROL::PUNCHOUT_MODE, DB_DFSM_CONTROL__PUNCHOUT_MODE::FORCE_OFF);
    let anywhere =
        SPI_SHADER_PGM_RSRC3_PS::CU_EN.mask() | SPI_SHADER_PGM_RSRC3_PS::WAVE_LIMIT.mask(map);
    out.set_all([
        (SPI_SHADER_PGM_RSRC3_PS, anywhere),
        (VGT_MAX_VTX_INDX, u32::MAX),
        (VGT_MIN_VTX_INDX, 0),
        (VGT_INDX_OFFSET, 0),
        (VGT_INSTANCE_BASE_ID, 0),
        (PA_SU_LINE_STIPPLE_VALUE, 0),
        (PA_SC_LINE_STIPPLE_STATE, 0),
        (PA_CL_VTE_CNTL, viewport_transform()),
        (PA_SU_VTX_CNTL, vertex_rounding()),
        (
            PA_SU_POINT_SIZE,
            PA_SU_POINT_SIZE::WIDTH.of(half_size(1.0))
                | PA_SU_POINT_SIZE::HEIGHT.of(half_size(1.0)),
        ),
        (PA_SU_POINT_MINMAX, PA_SU_POINT_MINMAX::MAX_SIZE.of(half_size(MAX_POINT_SIZE))),
        (PA_SU_PRIM_FILTER_CNTL, border_exclusion()),
        (PA_SC_CLIPRECT_RULE, PA_SC_CLIPRECT_RULE::CLIP_RULE.mask()),
        (PA_SC_SCREEN_SCISSOR_TL, 0),
        (PA_SC_SCREEN_SCISSOR_BR, screen_corner),
        (PA_SC_BINNER_CNTL_0, no_binning(target)),
        (SPI_INTERP_CONTROL_0, point_sprites()),
    ]);
}

/// No standard sample lies on a pixel's border.
fn border_exclusion() -> u32 {
    use PA_SU_PRIM_FILTER_CNTL::*;
    XMAX_RIGHT_EXCLUSION.of(true) | YMAX_BOTTOM_EXCLUSION.of(true)
}

fn viewport_transform() -> u32 {
    use PA_CL_VTE_CNTL::*;
    let steps = [
        VTX_W0_FMT,
        VPORT_X_SCALE_ENA,
        VPORT_X_OFFSET_ENA,
        VPORT_Y_SCALE_ENA,
        VPORT_Y_OFFSET_ENA,
        VPORT_Z_SCALE_ENA,
        VPORT_Z_OFFSET_ENA,
    ];
    steps.iter().fold(0, |word, step| word | step.of(true))
}

fn vertex_rounding() -> u32 {
    PA_SU_VTX_CNTL::PIX_CENTER.of(true)
        | PA_SU_VTX_CNTL::ROUND_MODE.of(PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN)
        | PA_SU_VTX_CNTL::QUANT_MODE.of(QUANT_MODE::X_16_8_FIXED_POINT_1_256TH)
}

/// Another process may have left binning on, and from Vega20 the chip must flush when that changes.
fn no_binning(target: &Target) -> u32 {
    use {BinningMode::*, PA_SC_BINNER_CNTL_0::*};
    // The newer scan converter walks bins even so. These have 128 pixels each way.
    let bins = BIN_SIZE_X_EXTEND.of(2_u32) | BIN_SIZE_Y_EXTEND.of(2_u32);
    let mode = match target.generation {
        Generation::Gfx8 | Generation::Gfx9 => BINNING_MODE.of(DISABLE_BINNING_USE_LEGACY_SC),
        Generation::Gfx10_1 | Generation::Gfx10_3 | Generation::Gfx11 => {
            BINNING_MODE.of(DISABLE_BINNING_USE_NEW_SC) | bins
        }
        Generation::Gfx11_5 | Generation::Gfx12 => BINNING_MODE.of(BINNING_DISABLED) | bins,
    };
    mode | DISABLE_START_OF_PRIM.of(true)
        | FLUSH_ON_BINNING_TRANSITION.of(target.flushes_on_binning_transition)
}

/// Lets each interpolant choose to be flat, or a point's coordinates as (s, t, 0, 1).
fn point_sprites() -> u32 {
    use SPI_INTERP_CONTROL_0::*;
    use SPI_PNT_SPRITE_OVERRIDE::*;
    FLAT_SHADE_ENA.of(true)
        | PNT_SPRITE_ENA.of(true)
        | PNT_SPRITE_OVRD_X.of(SPI_PNT_SPRITE_SEL_S)
        | PNT_SPRITE_OVRD_Y.of(SPI_PNT_SPRITE_SEL_T)
        | PNT_SPRITE_OVRD_Z.of(SPI_PNT_SPRITE_SEL_0)
        | PNT_SPRITE_OVRD_W.of(SPI_PNT_SPRITE_SEL_1)
}
