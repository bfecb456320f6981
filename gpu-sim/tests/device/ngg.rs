//! What gfx10.3 asks of a primitive shader, and of the state around it.

use amdgpu::Target;
use amdgpu::pm4::{CopyDestination, CopySource, Packet};
use amdgpu::registers::*;
use gpu_sim::{Options, Result};

use crate::Rig;

const MAP: RegisterMap = RegisterMap::Gfx10;

#[rustfmt::skip]
const fn request(vertices: u32, primitives: u32) -> [u32; 3] {
    [
        0xbefc_03ff, primitives << 12 | vertices, // s_mov_b32 m0, ...
        0xbf90_0009, // s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
    ]
}
#[rustfmt::skip]
const fn set_primitive(word: u32) -> [u32; 2] {
    [0x7e00_02ff, word] // v_mov_b32_e32 v0, ...
}
const REQUEST: &[u32] = &request(3, 1);
#[rustfmt::skip]
const ONE_LANE: &[u32] = &[
    0xbefe_0481, // s_mov_b64 exec, 1
];
#[rustfmt::skip]
const TWO_LANES: &[u32] = &[
    0xbefe_0483, // s_mov_b64 exec, 3
];
#[rustfmt::skip]
const PRIMITIVE: &[u32] = &[
    0xf800_0941, 0x0000_0000, // exp prim v0, off, off, off done
];
/// The corners (0, 0), (1, 0) and (0, 1).
#[rustfmt::skip]
const CORNERS: &[u32] = &[
    0xbf8c_0000, // s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
    0xbefe_0487, // s_mov_b64 exec, 7
    0x3602_0a81, // v_and_b32_e32 v1, 1, v5
    0x2c04_0a81, // v_lshrrev_b32_e32 v2, 1, v5
    0x7e02_0d01, // v_cvt_f32_u32_e32 v1, v1
    0x7e04_0d02, // v_cvt_f32_u32_e32 v2, v2
    0x7e06_02f2, // v_mov_b32_e32 v3, 1.0
    0xf800_08cf, 0x0303_0201, // exp pos0 v1, v2, v3, v3 done
];
#[rustfmt::skip]
const COLOUR: &[u32] = &[
    0xf800_1801, 0x0000_0000, // exp mrt0 v0, off, off, off done vm
];
#[rustfmt::skip]
const END: &[u32] = &[
    0xbf81_0000, // s_endpgm
];
const PASSTHROUGH: &[&[u32]] = &[REQUEST, ONE_LANE, PRIMITIVE, CORNERS];

/// Draws a rectangle of 60 pixels with this code, and counts them.
fn draw(strict: bool, code: &[&[u32]], change: impl FnOnce(&mut Rig)) -> Result<u64> {
    use VGT_SHADER_STAGES_EN::*;
    let options = Options { target: Target::GFX1030, strict, ..Options::default() };
    crate::draws::draw(options, |rig| {
        rig.program(SPI_SHADER_PGM_LO_ES, &[&code.concat(), END].concat());
        rig.program(SPI_SHADER_PGM_LO_PS, &[COLOUR, END].concat());
        let stages = ES_EN.of(MAP, VGT_STAGES_ES_EN::ES_STAGE_REAL)
            | PRIMGEN_EN.mask(MAP)
            | PRIMGEN_PASSTHRU_EN.mask(MAP);
        for (register, value) in [
            (VGT_SHADER_STAGES_EN, stages),
            (SPI_SHADER_PGM_RSRC1_GS, SPI_SHADER_PGM_RSRC1_GS::VGPRS.of(1_u32)),
            (VGT_GS_ONCHIP_CNTL, group_size(128)),
            (GE_MAX_OUTPUT_PER_SUBGROUP, 128),
            (GE_NGG_SUBGRP_CNTL, 1),
            (VGT_GS_OUT_PRIM_TYPE, VGT_GS_OUTPRIM_TYPE::RECTLIST.on(MAP)),
            (SPI_SHADER_IDX_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_1COMP),
            (PA_SC_BINNER_CNTL_0, PA_SC_BINNER_CNTL_0::FLUSH_ON_BINNING_TRANSITION.of(true)),
        ] {
            rig.stream.set(register, value);
        }
        change(rig);
    })
}

fn group_size(threads: u32) -> u32 {
    use VGT_GS_ONCHIP_CNTL::*;
    ES_VERTS_PER_SUBGRP.of(threads) | GS_PRIMS_PER_SUBGRP.of(threads)
}

fn draw_once_more(rig: &mut Rig) {
    let initiator = VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX;
    rig.stream.push(Packet::DrawIndexAuto { count: 3, initiator });
}

#[track_caller]
fn assert_hangs(text: &str, code: &[&[u32]], change: impl FnOnce(&mut Rig)) {
    let fault = draw(false, code, change).unwrap_err().to_string();
    assert!(fault.contains("hang") && fault.contains(text), "{fault}");
}

#[track_caller]
fn assert_breaks(rule: &str, code: &[&[u32]], change: impl Fn(&mut Rig)) {
    let fault = draw(true, code, &change).unwrap_err();
    assert_eq!(fault.broken_rule(), Some(rule), "{fault}");
    assert!(draw(false, code, &change).is_ok());
}

#[test]
fn a_workgroup_draws_passes_or_culls() {
    assert_eq!(draw(true, PASSTHROUGH, |_| ()), Ok(60));
    assert_eq!(draw(true, &[&request(0, 0)], |_| ()), Ok(0));
    let null = [REQUEST, ONE_LANE, &set_primitive(1 << 31), PRIMITIVE, CORNERS];
    assert_eq!(draw(true, &null, |_| ()), Ok(0));
}

#[test]
fn a_workgroup_hangs_unless_it_exports_what_it_asks_for() {
    assert_hangs("sends 0 of 0", &[ONE_LANE, PRIMITIVE, CORNERS], |_| ());
    assert_hangs("sends 2 of 2", &[REQUEST, REQUEST, ONE_LANE, PRIMITIVE, CORNERS], |_| ());
    assert_hangs("after an export", &[ONE_LANE, PRIMITIVE, REQUEST, CORNERS], |_| ());
    assert_hangs("one count of zero", &[&request(3, 0), CORNERS], |_| ());
    assert_hangs("export primitives", &[REQUEST, CORNERS], |_| ());
    assert_hangs("export vertices", &[&request(4, 1), ONE_LANE, PRIMITIVE, CORNERS], |_| ());
    assert_hangs("PRIM_AMP_FACTOR", &[&request(3, 2), TWO_LANES, PRIMITIVE, CORNERS], |_| ());
    assert_hangs("MAX_VERTS", PASSTHROUGH, |rig| rig.stream.set(GE_MAX_OUTPUT_PER_SUBGROUP, 2));
    assert_hangs("from 29", PASSTHROUGH, |rig| rig.stream.set(VGT_GS_ONCHIP_CNTL, group_size(28)));
}

#[test]
fn exports_stay_within_the_request() {
    assert_breaks("export-room", &[REQUEST, TWO_LANES, PRIMITIVE, CORNERS], |_| ());
    let beyond = [REQUEST, ONE_LANE, &set_primitive(3), PRIMITIVE, CORNERS];
    assert_breaks("primitive-vertex", &beyond, |_| ());
    let unfinished = [PRIMITIVE[0] & !(1 << 11), PRIMITIVE[1]];
    assert_breaks("missing-done", &[REQUEST, ONE_LANE, &unfinished, CORNERS], |_| ());
}

#[test]
fn state_needs_its_workarounds() {
    let set = |field: MovingField, others: u32| {
        move |rig: &mut Rig| rig.stream.set(field.register, field.of(MAP, true) | others)
    };
    for (rule, change) in [
        ("ngg-wgp-mode", set(SPI_SHADER_PGM_RSRC1_GS::WGP_MODE, 1)),
        ("keep-together", set(PA_SC_LINE_CNTL::PERPENDICULAR_ENDCAP_ENA.moving(), 0)),
        ("ordered-state", set(SPI_SHADER_PGM_RSRC2_PS::LOAD_COLLISION_WAVEID.moving(), 0)),
    ] {
        assert_breaks(rule, PASSTHROUGH, change);
    }
    let formats = SPI_SHADER_FORMAT::SPI_SHADER_4COMP * 0x11;
    let fault = draw(true, PASSTHROUGH, |rig| rig.stream.set(SPI_SHADER_POS_FORMAT, formats));
    assert_eq!(fault.unwrap_err().broken_rule(), Some("side-bus"));
}

#[test]
fn a_change_of_restarts_is_delayed() {
    let change = |rig: &mut Rig| {
        draw_once_more(rig);
        rig.stream.set(VGT_MULTI_PRIM_IB_RESET_EN, 1);
    };
    assert_breaks("restart-change", PASSTHROUGH, change);
    let delayed = |rig: &mut Rig| {
        change(rig);
        rig.stream.push(Packet::EventWrite { event: VGT_EVENT_TYPE::SQ_NON_EVENT, address: None });
    };
    assert_eq!(draw(true, PASSTHROUGH, delayed), Ok(120));
}

#[test]
fn a_geometry_shader_has_a_workgroup_for_each_invocation_if_asked() {
    use {VGT_GS_INSTANCE_CNT::*, VGT_GS_ONCHIP_CNTL::*, VGT_SHADER_STAGES_EN::GS_EN};
    let drawn = draw(true, PASSTHROUGH, |rig| {
        let (register, mask) = (VGT_SHADER_STAGES_EN, GS_EN.mask());
        rig.stream.push(Packet::ModifyRegister { register, mask, value: mask });
        let split = EN_MAX_VERT_OUT_PER_GS_INSTANCE.mask(MAP);
        rig.stream.set(VGT_GS_INSTANCE_CNT, ENABLE.of(true) | CNT.of(MAP, 3_u32) | split);
        let size = ES_VERTS_PER_SUBGRP.of(29_u32) | GS_PRIMS_PER_SUBGRP.of(1_u32);
        rig.stream.set(VGT_GS_ONCHIP_CNTL, size);
    });
    assert_eq!(drawn, Ok(180));
}

#[test]
fn an_ordered_workgroup_must_release_its_turn() {
    assert_hangs("not released", PASSTHROUGH, |rig| {
        let (register, mask) =
            (VGT_SHADER_STAGES_EN, VGT_SHADER_STAGES_EN::NGG_WAVE_ID_EN.mask(MAP));
        rig.stream.push(Packet::ModifyRegister { register, mask, value: mask });
    });
}

#[test]
fn m0_limits_gds() {
    #[rustfmt::skip]
    let add_at = |address: u32| [
        0xbefc_0388, // s_mov_b32 m0, 8
        0x7e02_0280 + address, // v_mov_b32_e32 v1, ...
        0x7e04_0285, // v_mov_b32_e32 v2, 5
        0xd802_0000, 0x0000_0201, // ds_add_u32 v1, v2 gds
    ];
    assert_breaks("gds-range", &[REQUEST, ONE_LANE, &add_at(8), PRIMITIVE, CORNERS], |_| ());
    let mut sum = None;
    let drawn = draw(false, &[REQUEST, ONE_LANE, &add_at(4), PRIMITIVE, CORNERS], |rig| {
        draw_once_more(rig);
        draw_once_more(rig);
        let destination = CopyDestination::Memory(sum.insert(rig.buffer(&[0])).address());
        rig.stream.push(Packet::CopyData { source: CopySource::Gds(4), destination, wide: false });
    });
    assert_eq!((drawn, crate::words(&sum.unwrap())), (Ok(180), [10]));
}

#[test]
fn leaving_ngg_needs_a_flush() {
    let fault = draw(true, PASSTHROUGH, |rig| {
        draw_once_more(rig);
        rig.stream.set(VGT_SHADER_STAGES_EN, 0);
    });
    assert_eq!(fault.unwrap_err().broken_rule(), Some("stage-change"));
}
