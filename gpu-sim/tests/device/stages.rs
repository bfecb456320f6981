//! Tessellation, geometry shaders, stream output and statistics, mostly on gfx9.

use amdgpu::Target;
use amdgpu::pm4::statistics::{Counter, WRITTEN};
use amdgpu::pm4::{Compare, CopyDestination, CopySource, Packet, StreamoutOffset};
use amdgpu::registers::VGT_EVENT_TYPE::*;
use amdgpu::registers::*;
use gpu_sim::{Buffer, Options};

use crate::draws::{CORNERS, END, assert_breaks, draw};
use crate::{Rig, words};

const MAP: RegisterMap = RegisterMap::Gfx9;

/// Writes s8 as the six levels of the first patch. The pointer is the factor ring's.
#[rustfmt::skip]
const LEVELS: &[u32] = &[
    0xbefe_0181, // s_mov_b64 exec, 1
    0x7e00_0204, // v_mov_b32_e32 v0, s4
    0x7e02_0208, // v_mov_b32_e32 v1, s8
    0x7e04_0208, // v_mov_b32_e32 v2, s8
    0xdc74_8000, 0x0000_0100, // global_store_dwordx2 v0, v[1:2], s[0:1]
    0xdc74_8008, 0x0000_0100, // global_store_dwordx2 v0, v[1:2], s[0:1] offset:8
    0xdc74_8010, 0x0000_0100, // global_store_dwordx2 v0, v[1:2], s[0:1] offset:16
];
#[rustfmt::skip]
const EVALUATE: &[u32] = &[
    0x7e04_02f2, // v_mov_b32_e32 v2, 1.0
    0xc400_08cf, 0x0202_0100, // exp pos0 v0, v1, v2, v2 done
];
#[rustfmt::skip]
const NAME_WAVE: &[u32] = &[
    0xbefe_0181, // s_mov_b64 exec, 1
    0x92fc_ff03, 0x0008_0010, // s_bfe_u32 m0, s3, 0x80010
    0xbf80_0000, // s_nop 0
];
/// `s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)`, and the same with `GS_OP_CUT`.
const EMIT: &[u32] = &[0xbf90_0022];
const CUT: &[u32] = &[0xbf90_0012];
/// `s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)`
const DONE: &[u32] = &[0xbf90_0003];
/// `buffer_store_dword v0, off, s[8:11], 0`
const STORE: &[u32] = &[0xe070_0000, 0x8002_0000];
/// `s_waitcnt vmcnt(0)`
const WAIT: &[u32] = &[0xbf8c_0f70];
/// `v_lshrrev_b32_e32 v0, 4, v0`, which gives the number of a first lane's vertex.
const NUMBER_VERTEX: &[u32] = &[0x2000_0084];

fn event(rig: &mut Rig, event: u32) {
    rig.stream.push(Packet::EventWrite { event, address: None });
}

fn sample(rig: &mut Rig, event: u32) -> Buffer {
    let buffer = rig.buffer(&[0; 32]);
    rig.stream.push(Packet::EventWrite { event, address: Some(buffer.address()) });
    buffer
}

fn draw_vertices(rig: &mut Rig, count: u32) {
    let initiator = VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX;
    rig.stream.push(Packet::DrawIndexAuto { count, initiator });
}

/// Sets up a quad with this level all round, which covers the rectangle.
fn tessellate(rig: &mut Rig, level: f32) {
    use {VGT_LS_HS_CONFIG::*, VGT_SHADER_STAGES_EN::*, VGT_TF_PARAM::*};
    rig.program(SPI_SHADER_PGM_LO_LS, &[LEVELS, END].concat());
    rig.program(SPI_SHADER_PGM_LO_VS, &[EVALUATE, END].concat());
    let ring = rig.keep(&[0; 64]);
    rig.stream.set_many(SPI_SHADER_USER_DATA_ADDR_LO_HS, &[ring as u32, (ring >> 32) as u32]);
    let stages =
        LS_EN.of(MAP, true) | HS_EN.of(true) | VS_EN.of(MAP, VGT_STAGES_VS_EN::VS_STAGE_DS);
    let quads =
        TYPE.of(VGT_TESS_TYPE::TESS_QUAD) | TOPOLOGY.of(VGT_TESS_TOPOLOGY::OUTPUT_TRIANGLE_CW);
    let patch = NUM_PATCHES.of(1_u32) | HS_NUM_INPUT_CP.of(MAP, 3_u32) | HS_NUM_OUTPUT_CP.of(1_u32);
    for (register, value) in [
        (VGT_SHADER_STAGES_EN, stages),
        (VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_PATCH),
        (VGT_LS_HS_CONFIG, patch),
        (VGT_TF_PARAM, quads),
        (VGT_HOS_MAX_TESS_LEVEL, 64_f32.to_bits()),
        (VGT_TF_RING_SIZE, 64),
        (VGT_TF_MEMORY_BASE, (ring >> 8) as u32),
        (VGT_TF_MEMORY_BASE_HI, (ring >> 40) as u32),
        (SPI_SHADER_PGM_RSRC2_HS, SPI_SHADER_PGM_RSRC2_HS::USER_SGPR.of(1_u32)),
        (SPI_SHADER_USER_DATA_LS_0, level.to_bits()),
        (SPI_SHADER_PGM_RSRC1_VS, SPI_SHADER_PGM_RSRC1_VS::VGPR_COMP_CNT.of(2_u32)),
    ] {
        rig.stream.set(register, value);
    }
}

/// Sets up a geometry shader with room for three vertices, which are the rectangle's corners.
fn emit(rig: &mut Rig, code: &[&[u32]]) {
    use {VGT_GS_MODE::*, VGT_GS_ONCHIP_CNTL::*, VGT_SHADER_STAGES_EN::*};
    rig.program(SPI_SHADER_PGM_LO_ES, &[NAME_WAVE, &code.concat(), END].concat());
    rig.program(SPI_SHADER_PGM_LO_VS, &[NUMBER_VERTEX, CORNERS, END].concat());
    let stages = ES_EN.of(MAP, VGT_STAGES_ES_EN::ES_STAGE_REAL)
        | GS_EN.of(true)
        | VS_EN.of(MAP, VGT_STAGES_VS_EN::VS_STAGE_COPY_SHADER);
    let limits = [ES_VERTS_PER_SUBGRP, GS_PRIMS_PER_SUBGRP, GS_INST_PRIMS_IN_SUBGRP];
    for (register, value) in [
        (VGT_SHADER_STAGES_EN, stages),
        (VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_TRILIST),
        (VGT_GS_MODE, MODE.of(VGT_GS_MODE_TYPE::GS_SCENARIO_G) | ONCHIP.of(1_u32)),
        (VGT_GS_ONCHIP_CNTL, limits.iter().map(|field| field.of(1_u32)).sum()),
        (VGT_GS_MAX_VERT_OUT, 3),
        (VGT_GS_OUT_PRIM_TYPE, VGT_GS_OUTPRIM_TYPE::RECTLIST.on(MAP)),
        (SPI_SHADER_PGM_RSRC1_GS, SPI_SHADER_PGM_RSRC1_GS::VGPRS.of(1_u32)),
        (SPI_SHADER_PGM_RSRC2_GS, SPI_SHADER_PGM_RSRC2_GS::USER_SGPR.of(4_u32)),
    ] {
        rig.stream.set(register, value);
    }
}

/// Gives stream 0 a buffer with room for seven vertices of two dwords.
fn capture(rig: &mut Rig) {
    rig.stream.set(VGT_STRMOUT_CONFIG, 1);
    rig.stream.set(VGT_STRMOUT_BUFFER_CONFIG, 1);
    rig.stream.set_many(VGT_STRMOUT_BUFFER_SIZE_0, &[15, 2]);
    let offset = Some(StreamoutOffset::Bytes(4));
    rig.stream.push(Packet::StreamoutUpdate { buffer: 0, store: None, offset });
}

fn flush_streamout(rig: &mut Rig) {
    let register = CP_STRMOUT_CNTL;
    event(rig, SO_VGTSTREAMOUT_FLUSH);
    rig.stream.push(Packet::WaitRegister {
        register,
        compare: Compare::Equal,
        reference: 1,
        mask: 1,
    });
}

#[test]
fn a_patch_covers_its_domain_unless_it_is_discarded() {
    for (level, samples) in [(1.0, 60), (7.0, 60), (0.0, 0)] {
        assert_eq!(draw(Options::strict(), |rig| tessellate(rig, level)), Ok(samples));
    }
}

#[test]
fn tessellation_needs_its_workarounds() {
    let set = |rule, register: Register, value: u32| {
        assert_breaks(rule, |rig| {
            tessellate(rig, 1.0);
            rig.stream.push(Packet::ModifyRegister { register, mask: value, value });
        });
    };
    set("primitive-groups", VGT_TF_PARAM, VGT_TF_PARAM::DISTRIBUTION_MODE.of(3_u32));
    set("primitive-groups", VGT_LS_HS_CONFIG, VGT_LS_HS_CONFIG::NUM_PATCHES.of(2_u32));
    set(
        "vertex-reuse",
        VGT_TF_PARAM,
        VGT_TF_PARAM::PARTITIONING.of(VGT_TESS_PARTITION::PART_FRAC_ODD),
    );
    assert_breaks("patch-ids", |rig| {
        tessellate(rig, 1.0);
        rig.stream.set(SPI_SHADER_PGM_RSRC1_VS, SPI_SHADER_PGM_RSRC1_VS::VGPR_COMP_CNT.of(3_u32));
        rig.stream.push(Packet::NumInstances { count: 2 });
    });
}

#[test]
fn gfx10_restricts_tessellation_before_a_geometry_shader() {
    use VGT_SHADER_STAGES_EN::*;
    let map = RegisterMap::Gfx10;
    let per_invocation = VGT_GS_INSTANCE_CNT::EN_MAX_VERT_OUT_PER_GS_INSTANCE.mask(map);
    for (rule, ngg) in [("vertex-reuse", 0), ("split-invocations", PRIMGEN_EN.mask(map))] {
        let fault = draw(Options { target: Target::GFX1030, ..Options::strict() }, |rig| {
            let flush = PA_SC_BINNER_CNTL_0::FLUSH_ON_BINNING_TRANSITION.of(true);
            rig.stream.set(PA_SC_BINNER_CNTL_0, flush);
            rig.stream.set(VGT_SHADER_STAGES_EN, HS_EN.of(true) | GS_EN.of(true) | ngg);
            rig.stream.set(VGT_GS_INSTANCE_CNT, per_invocation);
        });
        assert_eq!(fault.unwrap_err().broken_rule(), Some(rule));
    }
}

#[test]
fn messages_make_strips() {
    let samples = |code: &[&[u32]]| draw(Options::strict(), |rig| emit(rig, code));
    assert_eq!(samples(&[EMIT, EMIT, EMIT, DONE]), Ok(60));
    assert_eq!(samples(&[EMIT, EMIT, CUT, EMIT, DONE]), Ok(0));
    assert_eq!(samples(&[STORE, EMIT, EMIT, EMIT, WAIT, DONE]), Ok(60));
    assert!(samples(&[EMIT]).unwrap_err().to_string().contains("no GS_DONE"));
    assert!(samples(&[DONE, EMIT]).unwrap_err().to_string().contains("follows GS_DONE"));
}

#[test]
fn a_geometry_wave_keeps_to_its_room_and_waits_for_its_stores() {
    assert_breaks("emit-count", |rig| emit(rig, &[EMIT, EMIT, EMIT, EMIT, DONE]));
    assert_breaks("early-done", |rig| emit(rig, &[STORE, DONE]));
}

#[test]
fn statistics_count_between_start_and_stop() {
    use Counter::*;
    let mut sampled = None;
    let drawn = draw(Options::strict(), |rig| {
        draw_vertices(rig, 3);
        event(rig, PIPELINESTAT_START);
        emit(rig, &[EMIT, EMIT, EMIT, DONE]);
        draw_vertices(rig, 7);
        event(rig, PIPELINESTAT_STOP);
        draw_vertices(rig, 3);
        sampled = Some(sample(rig, SAMPLE_PIPELINESTAT));
    });
    assert_eq!(drawn, Ok(300));
    let counts: [u32; 22] = words(&sampled.unwrap());
    let counters = [
        InputVertices,
        InputPrimitives,
        VertexInvocations,
        GeometryInvocations,
        GeometryPrimitives,
        ClipperInvocations,
        ClipperPrimitives,
        HullPatches,
    ];
    assert_eq!(counters.map(|counter| counts[2 * counter as usize]), [7, 2, 6, 2, 2, 2, 2, 0]);
}

#[test]
fn a_stream_takes_whole_primitives_while_they_fit() {
    let mut results = None;
    let drawn = draw(Options::strict(), |rig| {
        event(rig, PIPELINESTAT_START);
        capture(rig);
        draw_vertices(rig, 9);
        flush_streamout(rig);
        let filled = rig.buffer(&[0]);
        rig.stream.push(Packet::StreamoutUpdate {
            buffer: 0,
            store: Some(filled.address()),
            offset: None,
        });
        results = Some((filled, sample(rig, SAMPLE_STREAMOUTSTATS)));
    });
    assert!(drawn.is_ok(), "{drawn:?}");
    let (filled, counts) = results.unwrap();
    assert_eq!(words(&filled), [4 + 6 * 8]);
    assert_eq!(counts.map().load(0), Ok([3 | WRITTEN, 2 | WRITTEN]));
}

#[test]
fn offsets_are_flushed_before_they_are_used() {
    let twice = |rig: &mut Rig, clears: bool| {
        flush_streamout(rig);
        capture(rig);
        draw_vertices(rig, 3);
        if clears {
            rig.stream.push(Packet::WriteRegisters { first: CP_STRMOUT_CNTL, values: &[0] });
        }
        flush_streamout(rig);
        capture(rig);
    };
    assert_breaks("streamout-flush", |rig| twice(rig, false));
    assert_eq!(draw(Options::strict(), |rig| twice(rig, true)), Ok(120));
}

#[test]
fn a_draw_takes_its_count_from_bytes() {
    let opaque = |rig: &mut Rig, is_whole: bool| {
        rig.stream.set(IA_MULTI_VGT_PARAM, IA_MULTI_VGT_PARAM::WD_SWITCH_ON_EOP.of(is_whole));
        rig.stream.set_many(VGT_STRMOUT_DRAW_OPAQUE_OFFSET, &[40, 64, 8]);
        let initiator =
            VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX | VGT_DRAW_INITIATOR::USE_OPAQUE.of(true);
        rig.stream.push(Packet::DrawIndexAuto { count: 0, initiator });
    };
    assert_eq!(draw(Options::strict(), |rig| opaque(rig, true)), Ok(120));
    assert_breaks("primitive-groups", |rig| opaque(rig, false));
}

#[test]
fn a_counter_is_read_after_a_wait_for_the_draws() {
    let read = |rig: &mut Rig, waits: bool| {
        draw_vertices(rig, 3);
        if waits {
            event(rig, VS_PARTIAL_FLUSH);
        }
        let destination = CopyDestination::Memory(rig.keep(&[0]));
        rig.stream.push(Packet::CopyData { source: CopySource::Gds(0), destination, wide: false });
    };
    assert_breaks("counter-wait", |rig| read(rig, false));
    assert_eq!(draw(Options::strict(), |rig| read(rig, true)), Ok(120));
}
