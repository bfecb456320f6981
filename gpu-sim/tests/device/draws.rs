//! Strict mode's rules on the state of a draw.

use amdgpu::pm4::Packet;
use amdgpu::registers::*;
use gpu_sim::{Options, Result};

use crate::Rig;

/// The corners (0, 0), (1, 0) and (0, 1), without an end.
#[rustfmt::skip]
pub const CORNERS: &[u32] = &[
    0x2602_0081, // v_and_b32_e32 v1, 1, v0
    0x2000_0081, // v_lshrrev_b32_e32 v0, 1, v0
    0x7e02_0d01, // v_cvt_f32_u32_e32 v1, v1
    0x7e00_0d00, // v_cvt_f32_u32_e32 v0, v0
    0x7e04_02f2, // v_mov_b32_e32 v2, 1.0
    0xc400_08cf, 0x0202_0001, // exp pos0 v1, v0, v2, v2 done
];
#[rustfmt::skip]
const EXPORT_PARAMETER_1: &[u32] = &[
    0xc400_021f, 0x0202_0001, // exp param1 v1, v0, v2, v2
];
#[rustfmt::skip]
const KILL_MOST: &[u32] = &[
    0xbefe_0181, // s_mov_b64 exec, 1
];
#[rustfmt::skip]
const EXPORT_COLOUR: &[u32] = &[
    0xc400_1801, 0x0000_0000, // exp mrt0 v0, off, off, off done vm
];
#[rustfmt::skip]
pub const END: &[u32] = &[
    0xbf81_0000, // s_endpgm
];

/// Draws a rectangle of 10 by 6 pixels, after `change`, and gives the occlusion count.
pub fn draw(options: Options, change: impl FnOnce(&mut Rig)) -> Result<u64> {
    use DB_COUNT_CONTROL::*;
    let counting = [PERFECT_ZPASS_COUNTS, ZPASS_ENABLE, SLICE_EVEN_ENABLE, SLICE_ODD_ENABLE];
    let mut rig = Rig::with(options);
    rig.program(SPI_SHADER_PGM_LO_VS, &[CORNERS, END].concat());
    rig.program(SPI_SHADER_PGM_LO_PS, &[EXPORT_COLOUR, END].concat());
    let scaled =
        PA_CL_VTE_CNTL::VPORT_X_SCALE_ENA.mask() | PA_CL_VTE_CNTL::VPORT_Y_SCALE_ENA.mask();
    let snapping = PA_SU_VTX_CNTL::PIX_CENTER.of(true)
        | PA_SU_VTX_CNTL::ROUND_MODE.of(PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN)
        | PA_SU_VTX_CNTL::QUANT_MODE.of(QUANT_MODE::X_16_8_FIXED_POINT_1_256TH);
    for (register, value) in [
        (VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_RECTLIST),
        (SPI_SHADER_POS_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_4COMP),
        (PA_CL_VTE_CNTL, scaled | PA_CL_VTE_CNTL::VTX_W0_FMT.of(true)),
        (PA_CL_VPORT_XSCALE, 10_f32.to_bits()),
        (PA_CL_VPORT_YSCALE, 6_f32.to_bits()),
        (PA_SU_VTX_CNTL, snapping),
        (SPI_PS_IN_CONTROL, 0),
        (SPI_PS_INPUT_ENA, SPI_PS_INPUT_ENA::PERSP_CENTER_ENA.of(true)),
        (SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ADDR::PERSP_CENTER_ENA.of(true)),
        (SPI_SHADER_COL_FORMAT, SPI_SHADER_EX_FORMAT::SPI_SHADER_32_R),
        (CB_TARGET_MASK, 0),
        (DB_COUNT_CONTROL, counting.iter().map(|field| field.of(true)).sum()),
    ] {
        rig.stream.set(register, value);
    }
    change(&mut rig);
    let counters = rig.buffer(&[0; 64]);
    rig.stream.push(Packet::DrawIndexAuto {
        count: 3,
        initiator: VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX,
    });
    rig.stream.push(Packet::EventWrite {
        event: VGT_EVENT_TYPE::ZPASS_DONE,
        address: Some(counters.address()),
    });
    rig.run()?;
    Ok(counters.map().load::<u64>(0)? ^ 1 << 63)
}

#[track_caller]
pub fn assert_breaks(rule: &str, change: impl Fn(&mut Rig)) {
    let fault = draw(Options::strict(), &change).unwrap_err();
    assert_eq!(fault.broken_rule(), Some(rule), "{fault}");
    assert!(draw(Options::default(), &change).is_ok());
}

#[test]
fn a_rectangle_counts_its_pixels() {
    assert_eq!(draw(Options::strict(), |_| ()), Ok(60));
}

#[test]
fn an_interpolant_must_be_enabled() {
    use SPI_PS_INPUT_ENA::*;
    for inputs in [0, POS_X_FLOAT_ENA.mask(), LINEAR_CENTER_ENA.mask() | POS_W_FLOAT_ENA.mask()] {
        assert_breaks("interpolant", |rig| rig.stream.set_many(SPI_PS_INPUT_ENA, &[inputs; 2]));
    }
}

#[test]
fn positions_must_be_those_declared() {
    let with_size = PA_CL_VS_OUT_CNTL::VS_OUT_MISC_VEC_ENA.of(true);
    assert_breaks("position-count", |rig| rig.stream.set(PA_CL_VS_OUT_CNTL, with_size));
    assert_breaks("position-count", |rig| {
        rig.stream.set(PA_CL_VS_OUT_CNTL, with_size);
        rig.stream.set(SPI_SHADER_POS_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_4COMP * 0x11);
    });
}

#[test]
fn parameters_must_have_room() {
    assert_breaks("parameter-count", |rig| {
        rig.program(SPI_SHADER_PGM_LO_VS, &[CORNERS, EXPORT_PARAMETER_1, END].concat());
    });
    assert_breaks("parameter-count", |rig| {
        rig.stream.set(SPI_PS_IN_CONTROL, 1);
        rig.stream.set(SPI_PS_INPUT_CNTL_0, 1);
    });
}

#[test]
fn a_kill_must_be_declared() {
    assert_breaks("kill-enable", |rig| {
        rig.program(SPI_SHADER_PGM_LO_PS, &[KILL_MOST, EXPORT_COLOUR, END].concat());
    });
}

#[test]
fn a_new_context_needs_its_scissors_again() {
    let second_draw = |rig: &mut Rig| {
        rig.stream.set(PA_SC_MODE_CNTL_0, PA_SC_MODE_CNTL_0::VPORT_SCISSOR_ENABLE.of(true));
        rig.stream.set_many(PA_SC_VPORT_SCISSOR_0_TL, &[0, 0x10_0010]);
        let initiator = VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX;
        rig.stream.push(Packet::DrawIndexAuto { count: 3, initiator });
    };
    assert_eq!(draw(Options::strict(), second_draw), Ok(120));
    assert_breaks("scissor-rewrite", |rig| {
        second_draw(rig);
        rig.stream.set(CB_BLEND_RED, 1);
    });
    let discarded = draw(Options::strict(), |rig| {
        second_draw(rig);
        rig.stream.set(PA_CL_CLIP_CNTL, PA_CL_CLIP_CNTL::DX_RASTERIZATION_KILL.of(true));
    });
    assert_eq!(discarded, Ok(60));
}

#[test]
fn the_index_type_is_written_again_after_a_draw_without_indices() {
    assert_breaks("index-type", |rig| {
        let source = VGT_DRAW_INITIATOR::SOURCE_SELECT;
        let initiator = source.of(VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX);
        rig.stream.push(Packet::DrawIndexAuto { count: 3, initiator });
        let initiator = source.of(VGT_DI_SOURCE_SELECT::DI_SRC_SEL_DMA);
        rig.stream.push(Packet::DrawIndexOffset2 {
            first_index: 0,
            max_indices: 0,
            count: 3,
            initiator,
        });
    });
}

#[test]
fn the_guard_band_is_written_whole() {
    assert_breaks("guard-band", |rig| rig.stream.set(PA_CL_GB_HORZ_CLIP_ADJ, 2_f32.to_bits()));
}

#[test]
fn a_fan_goes_whole_to_one_input_assembler() {
    let fan = |rig: &mut Rig| rig.stream.set(VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_TRIFAN);
    assert_breaks("primitive-groups", fan);
    let whole = |rig: &mut Rig| {
        fan(rig);
        rig.stream.set(IA_MULTI_VGT_PARAM, IA_MULTI_VGT_PARAM::WD_SWITCH_ON_EOP.of(true));
    };
    assert!(draw(Options::strict(), whole).is_ok());
}

#[test]
fn a_restarted_strip_needs_partial_vertex_waves() {
    let strip = |rig: &mut Rig, partial: bool| {
        rig.stream.set(VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_TRISTRIP);
        rig.stream.set(VGT_MULTI_PRIM_IB_RESET_EN, VGT_MULTI_PRIM_IB_RESET_EN::RESET_EN.of(true));
        rig.stream.set(IA_MULTI_VGT_PARAM, IA_MULTI_VGT_PARAM::PARTIAL_VS_WAVE_ON.of(partial));
        let (address, initiator) = (rig.keep(&[0; 2]), VGT_DI_SOURCE_SELECT::DI_SRC_SEL_DMA);
        rig.stream.push(Packet::DrawIndex2 { address, max_indices: 3, count: 3, initiator });
    };
    assert_breaks("primitive-groups", |rig| strip(rig, false));
    assert!(draw(Options::strict(), |rig| strip(rig, true)).is_ok());
}

#[test]
fn the_stipple_coordinate_counts_as_an_interpolant() {
    let inputs = SPI_PS_INPUT_ENA::LINE_STIPPLE_TEX_ENA.of(true);
    let drawn = draw(Options::strict(), |rig| rig.stream.set_many(SPI_PS_INPUT_ENA, &[inputs; 2]));
    assert_eq!(drawn, Ok(60));
}

#[test]
fn vega20_flushes_when_binning_may_change() {
    let vega20 = || Options { target: amdgpu::Target::GFX906, ..Options::strict() };
    assert_eq!(draw(vega20(), |_| ()).unwrap_err().broken_rule(), Some("binning-transition"));
    let flush = PA_SC_BINNER_CNTL_0::FLUSH_ON_BINNING_TRANSITION.of(true);
    assert_eq!(draw(vega20(), |rig| rig.stream.set(PA_SC_BINNER_CNTL_0, flush)), Ok(60));
}

#[test]
fn state_that_is_not_modelled_is_named() {
    let stipple = PA_SC_MODE_CNTL_0::LINE_STIPPLE_ENABLE.of(true);
    let fault =
        draw(Options::default(), |rig| rig.stream.set(PA_SC_MODE_CNTL_0, stipple)).unwrap_err();
    assert!(fault.to_string().contains("PA_SC_MODE_CNTL_0.LINE_STIPPLE_ENABLE = 1"), "{fault}");
}
