//! Samples: how many, where, and which are shaded and counted.

use amdgpu::registers::*;
use ash::vk;

use super::{Draw, Settings};
use crate::physical::limits::MAX_SAMPLES;

const SAMPLES_IN_REGISTER: usize = 4;
/// For each pixel of a quad.
const LOCATION_REGISTERS: u32 = 4;
/// The `POS_FLOAT_LOCATION` that gives a shader its sample's position.
const POSITION_AT_SAMPLE: u32 = 2;

pub fn samples(out: &mut Settings, draw: &Draw) {
    let (state, samples) = (draw.state, draw.state.sample_count());
    let log_samples = samples.ilog2();
    let locations = match state.lines(draw.rasterized) {
        // Such a line covers whole pixels, so every sample is tested at the centre.
        vk::LineRasterizationModeKHR::BRESENHAM => &[[0; 2]],
        _ => state.locations(),
    };
    let per_sample = log_samples > 0 && draw.executable.pixel.sample_shading;
    let reach = locations.as_flattened().iter().fold(0, |most, at| at.unsigned_abs().max(most));
    let config = PA_SC_AA_CONFIG::MSAA_NUM_SAMPLES.of(log_samples)
        | PA_SC_AA_CONFIG::MSAA_EXPOSED_SAMPLES.of(log_samples);
    out.put(moved::MAX_SAMPLE_DIST, reach);
    out.put(moved::PS_ITER_SAMPLES, if per_sample { log_samples } else { 0 });
    out.put_if_present(PA_SC_AA_CONFIG::COVERED_CENTROID_IS_CENTER, log_samples > 0);
    let mask = PA_SC_AA_MASK_X0Y0_X1Y0::AA_MASK_X0Y0.of(state.sample_mask)
        | PA_SC_AA_MASK_X0Y0_X1Y0::AA_MASK_X1Y0.of(state.sample_mask);
    // The covered sample that is nearest to the centre is the centroid.
    let mut nearest: [u32; MAX_SAMPLES] = std::array::from_fn(|sample| sample as u32);
    nearest[..locations.len()]
        .sort_by_key(|&it| locations[it as usize].iter().map(|at| at * at).sum::<i32>());
    let centroids = (0..8).rfold(0, |word, rank| word << 4 | nearest[rank % samples as usize]);
    let position = if per_sample { POSITION_AT_SAMPLE } else { 0 };
    sample_counts(out, log_samples);
    depth_back_end(out, samples);
    out.set_all([
        (PA_SC_AA_CONFIG, config),
        (PA_SC_MODE_CNTL_0, scan_mode(log_samples > 0)),
        (PA_SC_MODE_CNTL_1, scan_order(per_sample)),
        (DB_ALPHA_TO_MASK, alpha_to_mask(state.alpha_to_coverage)),
        (SPI_BARYC_CNTL, SPI_BARYC_CNTL::POS_FLOAT_LOCATION.of(position)),
        (PA_SC_AA_MASK_X0Y0_X1Y0, mask),
        (PA_SC_AA_MASK_X0Y1_X1Y1, mask),
        (PA_SC_CENTROID_PRIORITY_0, centroids),
        (PA_SC_CENTROID_PRIORITY_0.nth(1), centroids),
    ]);
    let pixels_of_a_quad = [
        PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0,
        PA_SC_AA_SAMPLE_LOCS_PIXEL_X1Y0_0,
        PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y1_0,
        PA_SC_AA_SAMPLE_LOCS_PIXEL_X1Y1_0,
    ];
    for index in 0..LOCATION_REGISTERS {
        let some = locations.chunks(SAMPLES_IN_REGISTER).nth(index as usize).unwrap_or_default();
        let word = some.as_flattened().iter().rfold(0, |word, &at| word << 4 | at as u32 & 0xf);
        out.add_all(pixels_of_a_quad.map(|pixel| (pixel.nth(index), word)));
    }
}

/// Nothing is compressed. On gfx11 a multisampled wave must also keep to so few tiles that it
/// cannot fill the back end's queue: these are AMD's limits for discrete chips, which are the lower.
fn depth_back_end(out: &mut Settings, samples: u32) {
    use DB_RENDER_CONTROL::*;
    // Gfx12's back end does not compress by itself.
    out.put(DEPTH_COMPRESS_DISABLE, out.map != RegisterMap::Gfx12);
    out.put(STENCIL_COMPRESS_DISABLE, out.map != RegisterMap::Gfx12);
    let most_tiles: u32 = match samples {
        8 => 6,
        4 => 13,
        _ => 0,
    };
    out.put_if_present(MAX_ALLOWED_TILES_IN_WAVE, most_tiles);
}

/// Whether samples that pass are counted, for occlusion queries.
pub fn count_control(out: &mut Settings, draw: &Draw) {
    use DB_COUNT_CONTROL::*;
    let (counts, samples, map) = (draw.counts_samples, draw.state.sample_count(), out.map);
    let counting = PERFECT_ZPASS_COUNTS.of(true)
        | ZPASS_ENABLE.of(1u32)
        | SLICE_EVEN_ENABLE.of(1u32)
        | SLICE_ODD_ENABLE.of(1u32)
        | DISABLE_CONSERVATIVE_ZPASS_COUNTS.mask(map)
        | SAMPLE_RATE.on(map).map_or(0, |rate| rate.of(samples.ilog2()));
    out.set(DB_COUNT_CONTROL, if counts { counting } else { ZPASS_INCREMENT_DISABLE.mask(map) });
}

fn scan_mode(is_multisampled: bool) -> u32 {
    use PA_SC_MODE_CNTL_0::*;
    MSAA_ENABLE.of(is_multisampled)
        | VPORT_SCISSOR_ENABLE.of(true)
        | ALTERNATE_RBS_PER_TILE.of(true)
}

fn scan_order(per_sample: bool) -> u32 {
    use PA_SC_MODE_CNTL_1::*;
    let always = [
        SUPERTILE_WALK_ORDER_ENABLE,
        TILE_WALK_ORDER_ENABLE,
        MULTI_SHADER_ENGINE_PRIM_DISCARD_ENABLE,
        FORCE_EOV_CNTDWN_ENABLE,
        FORCE_EOV_REZ_ENABLE,
    ];
    always.iter().fold(PS_ITER_SAMPLE.of(per_sample), |word, field| word | field.of(true))
}

fn sample_counts(out: &mut Settings, log_samples: u32) {
    use DB_EQAA::*;
    out.put(MASK_EXPORT_NUM_SAMPLES, log_samples);
    out.put(ALPHA_TO_MASK_NUM_SAMPLES, log_samples);
    out.put(HIGH_QUALITY_INTERSECTIONS, true);
    out.put(STATIC_ANCHOR_ASSOCIATIONS, true);
    out.put_if_present(MAX_ANCHOR_SAMPLES, log_samples);
    out.put_if_present(INCOHERENT_EQAA_READS, true);
}

/// Each pixel of a quad rounds at another quarter, which dithers the coverage.
fn alpha_to_mask(enable: bool) -> u32 {
    use DB_ALPHA_TO_MASK::*;
    ALPHA_TO_MASK_ENABLE.of(enable)
        | ALPHA_TO_MASK_OFFSET0.of(3u32)
        | ALPHA_TO_MASK_OFFSET1.of(1u32)
        | ALPHA_TO_MASK_OFFSET2.of(0u32)
        | ALPHA_TO_MASK_OFFSET3.of(2u32)
        | OFFSET_ROUND.of(true)
}
