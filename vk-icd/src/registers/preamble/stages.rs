//! Where the waves of the stages before the rasteriser may run, and the rings between them.

use amdgpu::pm4::Packet;
use amdgpu::registers::*;

use crate::command::Stream;
use crate::gpu::Chip;
use crate::physical::limits::MAX_TESSELLATION_LEVEL;
use crate::registers::Settings;
use crate::rings::{EMITTED_BYTES, LEVEL_BYTES, PATCH_BLOCKS, StageRings};

/// They may run on any compute unit.
pub(super) fn placement(out: &mut Settings) {
    for mask in [
        SPI_SHADER_PGM_RSRC3_HS::CU_EN,
        SPI_SHADER_PGM_RSRC3_HS::WAVE_LIMIT,
        SPI_SHADER_PGM_RSRC4_HS::CU_EN,
        SPI_SHADER_PGM_RSRC4_HS::WAVE_LIMIT,
        SPI_SHADER_PGM_RSRC3_GS::CU_EN,
        SPI_SHADER_PGM_RSRC3_GS::WAVE_LIMIT,
        SPI_SHADER_PGM_RSRC3_VS::CU_EN.moving(),
        SPI_SHADER_PGM_RSRC3_VS::WAVE_LIMIT.moving(),
        SPI_SHADER_PGM_RSRC4_VS::CU_EN.moving(),
    ] {
        out.put_if_present(mask, u32::MAX);
    }
    if out.map == RegisterMap::Gfx12 {
        // The register is now all a mask of units.
        out.set(SPI_SHADER_PGM_RSRC3_HS, u32::MAX);
        out.put(SPI_SHADER_PGM_RSRC4_HS::GLG_FORCE_DISABLE, true);
    }
    // Vertex waves that start before they have room for exports could fill every compute unit, and
    // leave none for the pixel waves that would make the room.
    out.put_if_present(SPI_SHADER_LATE_ALLOC_VS::LIMIT, 0_u32);
    if out.map == RegisterMap::Gfx9 {
        out.set(VGT_INSTANCE_STEP_RATE_0, 1);
    }
    out.put_if_present(VGT_ESGS_RING_ITEMSIZE::ITEMSIZE, 1_u32);
}

pub(super) fn write_rings(stream: &mut Stream, rings: &StageRings, chip: &Chip) {
    if rings.levels.is_some() || rings.emitted.is_some() {
        // They may change only while the front end is idle, and another process has had its own.
        for event in [VGT_EVENT_TYPE::VS_PARTIAL_FLUSH, VGT_EVENT_TYPE::VGT_FLUSH] {
            stream.push(Packet::EventWrite { event, address: None });
        }
    }
    if rings.emitted.is_some() {
        stream.set(VGT_GSVS_RING_SIZE, (EMITTED_BYTES * chip.shader_engines) >> 8);
    }
    if let Some(levels) = &rings.levels {
        let mut out = Settings::new(stream.map());
        tessellation(&mut out, levels.address(), chip);
        stream.set_all(out.finish());
    }
}

fn tessellation(out: &mut Settings, levels: u64, chip: &Chip) {
    use VGT_TESS_DISTRIBUTION::*;
    // From gfx11 the sizes are those of one shader engine. The rest is AMD's advice on how much of each
    // domain one engine takes before the next has its turn.
    let (engines, shares): (_, [u32; 3]) = match out.map {
        RegisterMap::Gfx9 | RegisterMap::Gfx10 => (chip.shader_engines, [12, 30, 24]),
        RegisterMap::Gfx11 | RegisterMap::Gfx12 => (1, [128; 3]),
    };
    out.put(VGT_TF_RING_SIZE::SIZE, LEVEL_BYTES / 4 * engines);
    // The granularity is left at its largest, which is that of the compiler's blocks.
    out.put(VGT_HS_OFFCHIP_PARAM::OFFCHIP_BUFFERING, PATCH_BLOCKS * engines - 1);
    out.set_all([
        (VGT_TF_MEMORY_BASE, (levels >> 8) as u32),
        (VGT_TF_MEMORY_BASE_HI, VGT_TF_MEMORY_BASE_HI::BASE_HI.of((levels >> 40) as u32)),
        (VGT_HOS_MAX_TESS_LEVEL, (MAX_TESSELLATION_LEVEL as f32).to_bits()),
        (VGT_HOS_MIN_TESS_LEVEL, 0),
        (VGT_TESS_DISTRIBUTION, DONUT_SPLIT.of(24_u32) | TRAP_SPLIT.of(6_u32)),
    ]);
    [ACCUM_ISOLINE, ACCUM_TRI, ACCUM_QUAD]
        .into_iter()
        .zip(shares)
        .for_each(|(field, share)| out.put(field, share));
}
