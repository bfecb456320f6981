//! The registers that launch the stages before the rasteriser, and say what they export.

use amdgpu::Target;
use amdgpu::registers::*;
use spirv_compile::{
    Amplification, GeometryInterface, PrimitiveGroup, Spacing, VertexInterface, VertexSource,
};

use super::{Settings, expect, shader};
use crate::pipeline::{FrontEnd, Program};

const PRIMITIVE_GROUPS_IN_WAVE: u32 = 2;

/// The fewest vertices that an NGG workgroup may be set to take on gfx10.3, and on later chips.
const FEWEST_GFX10_VERTICES: u32 = 29;
const FEWEST_VERTICES: u32 = 3;

pub(super) fn vertex_shader(
    out: &mut Settings,
    program: &Program,
    vertex: &VertexInterface,
    target: &Target,
) {
    use {SPI_SHADER_PGM_RSRC2_VS::*, VGT_STAGES_VS_EN::*};
    let address = [SPI_SHADER_PGM_LO_VS, SPI_SHADER_PGM_HI_VS];
    shader::resources(out, program, target, address, SPI_SHADER_PGM_RSRC1_VS);
    out.put(SPI_SHADER_PGM_RSRC1_VS::VGPR_COMP_CNT, vertex.last_input);
    out.put_if_present(SPI_SHADER_PGM_RSRC1_VS::MEM_ORDERED, true);
    out.put(SHARED_VGPR_CNT, program.shared_vgpr_steps());
    out.put(OC_LDS_EN, vertex.source == VertexSource::Tessellator);
    for (base, buffer) in
        [SO_BASE0_EN, SO_BASE1_EN, SO_BASE2_EN, SO_BASE3_EN].into_iter().zip(vertex.feedback)
    {
        out.put(base, buffer.stride != 0);
    }
    out.put(SO_EN, vertex.captures());

    let source = match vertex.source {
        VertexSource::Assembler => VS_STAGE_REAL,
        VertexSource::Tessellator => VS_STAGE_DS,
        VertexSource::GeometryRing => VS_STAGE_COPY_SHADER,
    };
    out.put(VGT_SHADER_STAGES_EN::VS_EN, source);
    out.put(VGT_SHADER_STAGES_EN::VS_W32_EN, target.wave_size == 32);
    out.put(VGT_PRIMITIVEID_EN::PRIMITIVEID_EN, vertex.primitive_id);
    if vertex.primitive_id {
        // In this mode the primitive id reaches a vertex shader, with no geometry shader.
        out.put(VGT_GS_MODE::MODE, VGT_GS_MODE_TYPE::GS_SCENARIO_A);
    }
    if vertex.source == VertexSource::Tessellator && target.has_ngg {
        // AMD requires these of gfx10, though no geometry shader runs.
        on_chip(out, [250, 126, 126]);
    }
    exports(out, vertex);
}

/// What the two stages in the geometry stage's waves need, with NGG or without. They run in CU mode,
/// since WGP mode can hang.
fn merged_stages(
    out: &mut Settings,
    program: &Program,
    (source, last_input): (VertexSource, u32),
    group: &PrimitiveGroup,
    target: &Target,
) {
    use {SPI_SHADER_PGM_RSRC2_GS::*, VGT_GS_INSTANCE_CNT::*, VGT_STAGES_ES_EN::*};
    let address = [SPI_SHADER_PGM_LO_ES, SPI_SHADER_PGM_HI_ES];
    shader::resources(out, program, target, address, SPI_SHADER_PGM_RSRC1_GS);
    out.put_if_present(SPI_SHADER_PGM_RSRC1_GS::MEM_ORDERED, true);
    out.put(SPI_SHADER_PGM_RSRC1_GS::GS_VGPR_COMP_CNT, group.last_input);
    let is_tessellated = source == VertexSource::Tessellator;
    out.put(ES_VGPR_COMP_CNT, last_input);
    out.put(OC_LDS_EN, is_tessellated);
    out.put(SHARED_VGPR_CNT, program.shared_vgpr_steps());
    out.put(LDS_SIZE, program.lds_steps());
    out.put_if_present(
        VGT_SHADER_STAGES_EN::ES_EN,
        if is_tessellated { ES_STAGE_DS } else { ES_STAGE_REAL },
    );
    out.put(VGT_SHADER_STAGES_EN::GS_W32_EN, target.wave_size == 32);

    out.put(CNT, invocations(group));
    if let Some(Amplification { max_vertices, invocations, splits_invocations, .. }) =
        group.amplification
    {
        out.put(VGT_SHADER_STAGES_EN::GS_EN, true);
        out.put(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT, max_vertices);
        out.put(ENABLE, invocations > 1);
        out.put(EN_MAX_VERT_OUT_PER_GS_INSTANCE, splits_invocations);
    }
}

fn invocations(group: &PrimitiveGroup) -> u32 {
    group.amplification.map_or(1, |it| it.invocations)
}

/// Before gfx11: the most vertices, primitives and invocations in a workgroup.
fn on_chip(out: &mut Settings, counts: [u32; 3]) {
    use VGT_GS_ONCHIP_CNTL::*;
    let fields = [ES_VERTS_PER_SUBGRP, GS_PRIMS_PER_SUBGRP, GS_INST_PRIMS_IN_SUBGRP];
    fields.into_iter().zip(counts).for_each(|(field, count)| out.put_if_present(field, count));
}

pub(super) fn geometry_shader(
    out: &mut Settings,
    program: &Program,
    geometry: &GeometryInterface,
    target: &Target,
) {
    use VGT_GS_CUT_MODE::*;
    let group = &geometry.group;
    let Amplification { input_vertices, max_vertices, invocations, .. } =
        expect(group.amplification);
    merged_stages(out, program, (geometry.source, geometry.last_input), group, target);
    out.put(VGT_GS_MODE::MODE, VGT_GS_MODE_TYPE::GS_SCENARIO_G);
    out.put(VGT_GS_MODE::CUT_MODE, if max_vertices <= 128 { GS_CUT_128 } else { GS_CUT_256 });
    out.put(VGT_GS_MODE::GS_WRITE_OPTIMIZE, true);
    out.put(VGT_GS_MODE::ONCHIP, 1_u32);
    // The chip looks at the count of vertices only once it has taken a whole primitive.
    on_chip(
        out,
        [group.vertices - (input_vertices - 1), group.primitives, group.primitives * invocations],
    );
    let emitted = group.primitives * invocations * max_vertices;
    out.put_if_present(VGT_GS_MAX_PRIMS_PER_SUBGROUP::MAX_PRIMS_PER_SUBGROUP, emitted);

    // Where each stream's part of an invocation's item ends. The last is the item's size.
    let ends = [
        VGT_GSVS_RING_OFFSET_1,
        VGT_GSVS_RING_OFFSET_2,
        VGT_GSVS_RING_OFFSET_3,
        VGT_GSVS_RING_ITEMSIZE,
    ];
    let mut dwords = 0;
    for ((stream, end), vertex_dwords) in (0..).zip(ends).zip(geometry.ring_dwords) {
        dwords += vertex_dwords * max_vertices;
        out.set_all([(VGT_GS_VERT_ITEMSIZE.plus(stream), vertex_dwords), (end, dwords)]);
    }
}

pub(super) fn primitive_shader(
    out: &mut Settings,
    program: &Program,
    vertex: &VertexInterface,
    target: &Target,
) {
    use VGT_SHADER_STAGES_EN::*;
    let group = &expect(vertex.group);
    merged_stages(out, program, (vertex.source, vertex.last_input), group, target);
    // Gfx12 has no other way to run, and so no switches.
    out.put_if_present(PRIMGEN_EN, true);
    out.put_if_present(PRIMGEN_PASSTHRU_EN, group.passes_through);
    out.put(PRIMGEN_PASSTHRU_NO_MSG, group.passes_through && target.grants_ngg_room_unasked);
    out.put(NGG_WAVE_ID_EN, vertex.captures());
    out.put(VGT_PRIMITIVEID_EN::NGG_DISABLE_PROVOK_REUSE, vertex.primitive_id);
    workgroup(out, group);
    out.put(SPI_SHADER_IDX_FORMAT::IDX0_EXPORT_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_1COMP);
    exports(out, vertex);
}

fn workgroup(out: &mut Settings, group: &PrimitiveGroup) {
    // The primitives that go to one shader engine before the next has its turn.
    let (fewest, turn) = match out.map {
        RegisterMap::Gfx9 | RegisterMap::Gfx10 => (FEWEST_GFX10_VERTICES, group.primitives),
        RegisterMap::Gfx11 => (FEWEST_VERTICES, 252),
        RegisterMap::Gfx12 => (FEWEST_VERTICES, 256),
    };
    let (vertices, all_invocations) =
        (group.vertices.max(fewest), group.primitives * invocations(group));
    let (exported, amplification) = match group.amplification {
        None => (vertices, 1),
        Some(it) if it.splits_invocations => (it.max_vertices, it.max_vertices),
        Some(it) => (all_invocations * it.max_vertices, it.max_vertices),
    };
    out.put(moved::VERTS_PER_SUBGRP, vertices);
    out.put(moved::PRIMS_PER_SUBGRP, group.primitives);
    out.put_if_present(VGT_GS_ONCHIP_CNTL::GS_INST_PRIMS_IN_SUBGRP, all_invocations);
    out.put(GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP, exported);
    out.put(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR, amplification);
    out.put_if_present(GE_CNTL::VERT_GRP_SIZE, vertices);
    out.put(GE_CNTL::PRIM_GRP_SIZE, turn);
    out.put(GE_CNTL::DIS_PG_SIZE_ADJUST_FOR_STRIP, out.map == RegisterMap::Gfx12);
}

/// What depends on all these stages together. It also resets what another pipeline's may have set.
pub(super) fn front_end(out: &mut Settings, front: &FrontEnd) {
    /// Vertices do not limit a group of this size.
    const UNGROUPED: u32 = 256;
    let (map, tessellation) = (out.map, front.tessellation);
    for register in [VGT_GS_MODE, VGT_GS_INSTANCE_CNT, VGT_GS_MAX_VERT_OUT]
        .into_iter()
        .filter(|it| it.exists(map))
    {
        out.set(register, 0);
    }
    out.put_if_present(VGT_SHADER_STAGES_EN::MAX_PRIMGRP_IN_WAVE, PRIMITIVE_GROUPS_IN_WAVE);
    // Patch ids would otherwise run on from one instance into the next.
    out.put_if_present(GE_CNTL::BREAK_WAVE_AT_EOI, tessellation.is_some());
    out.put_if_present(GE_CNTL::BREAK_PRIMGRP_AT_EOI, tessellation.is_some());
    match map {
        RegisterMap::Gfx9 => {
            // Polaris and Vega need a shorter memory of vertices for this spacing.
            let is_odd = tessellation.is_some_and(|it| it.spacing == Spacing::FractionalOdd);
            out.put(VGT_VERTEX_REUSE_BLOCK_CNTL::VTX_REUSE_DEPTH, if is_odd { 14_u32 } else { 30 });
        }
        RegisterMap::Gfx10 => {
            // Gfx10.3 can hang on reuse with tessellation and a geometry shader, without NGG.
            out.put(VGT_REUSE_OFF::REUSE_OFF, tessellation.is_some() && front.has_geometry_ring);
            if !front.uses_ngg {
                out.put(GE_CNTL::PRIM_GRP_SIZE, front.primitives_in_group);
                out.put(GE_CNTL::VERT_GRP_SIZE, UNGROUPED);
            }
        }
        RegisterMap::Gfx11 | RegisterMap::Gfx12 => {}
    }
}

fn exports(out: &mut Settings, vertex: &VertexInterface) {
    use SPI_SHADER_POS_FORMAT::*;
    let formats = [POS0_EXPORT_FORMAT, POS1_EXPORT_FORMAT, POS2_EXPORT_FORMAT, POS3_EXPORT_FORMAT];
    for format in formats.into_iter().take(vertex.positions as usize) {
        out.put(format, SPI_SHADER_FORMAT::SPI_SHADER_4COMP);
    }
    out.put(moved::VS_EXPORT_COUNT, vertex.parameters.len().saturating_sub(1) as u32);
    out.put_if_present(moved::NO_PC_EXPORT, vertex.parameters.is_empty());
    out.set(PA_CL_VS_OUT_CNTL, position_contents(vertex, out.map));
}

/// What the position exports after the first hold.
fn position_contents(vertex: &VertexInterface, map: RegisterMap) -> u32 {
    use PA_CL_VS_OUT_CNTL::*;
    let distances = vertex.clip_mask | vertex.cull_mask;
    let has_misc =
        vertex.point_size || vertex.layer || vertex.viewport_index || vertex.shading_rate;
    // From gfx10.3 the distances go by the side bus too.
    let has_side_bus = has_misc || map >= RegisterMap::Gfx10 && distances != 0;
    // Points are never clipped, so a clip distance culls too.
    (CLIP_DIST_ENA_0.mask() * u32::from(vertex.clip_mask))
        | (CULL_DIST_ENA_0.mask() * u32::from(distances))
        | USE_VTX_POINT_SIZE.of(vertex.point_size)
        | USE_VTX_RENDER_TARGET_INDX.of(vertex.layer)
        | USE_VTX_VIEWPORT_INDX.of(vertex.viewport_index)
        | USE_VTX_VRS_RATE.of(map, vertex.shading_rate)
        | VS_OUT_MISC_VEC_ENA.of(has_misc)
        | VS_OUT_MISC_SIDE_BUS_ENA.of(has_side_bus)
        | VS_OUT_CCDIST0_VEC_ENA.of(distances & 0x0f != 0)
        | VS_OUT_CCDIST1_VEC_ENA.of(distances & 0xf0 != 0)
}
