//! Strict mode's rules on mesh draws and task dispatches.

use amdgpu::Target;
use amdgpu::mesh::LDS_BYTES;
use amdgpu::pm4::{Grids, Packet, Ring};
use amdgpu::product::Product;
use amdgpu::registers::*;
use gpu_sim::{Options, Result};

use crate::Rig;

/// What the attribute ring's base and size count.
const RING_STEP: u64 = 1 << 16;

/// A gfx11 workgroup that exports nothing.
#[rustfmt::skip]
const EMPTY: &[u32] = &[
    0xbefd_0080, // s_mov_b32 m0, 0
    0xbfb6_0009, // s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
    0xbfb0_0000, // s_endpgm
];

/// One workgroup that may export three vertices and a primitive, and is given this room for them.
fn draw(strict: bool, lds_bytes: u32, [vertices, primitives]: [u32; 2]) -> Result<()> {
    use {SPI_SHADER_GS_MESHLET_EXP_ALLOC::*, VGT_SHADER_STAGES_EN::*};
    let mut rig = Rig::with(Options { target: Target::GFX1100, strict, ..Options::default() });
    let map = rig.stream.map();
    rig.program(SPI_SHADER_PGM_LO_ES, EMPTY);
    rig.program(SPI_SHADER_PGM_LO_PS, &EMPTY[2..]);
    // A step for each shader engine, and one to spare for alignment.
    let steps = Product::of(&Target::GFX1100).shader_engines as usize + 1;
    let ring = rig.keep(&vec![0; steps * RING_STEP as usize / 4]).div_ceil(RING_STEP);
    let lds = SPI_SHADER_PGM_RSRC2_GS::LDS_SIZE.of(lds_bytes / Target::LDS_ENCODING_GRANULE);
    let one_each =
        GE_CNTL::VERTS_PER_SUBGRP.of(map, 1_u32) | GE_CNTL::PRIMS_PER_SUBGRP.of(map, 1_u32);
    let snapping = PA_SU_VTX_CNTL::PIX_CENTER.of(true)
        | PA_SU_VTX_CNTL::ROUND_MODE.of(PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN)
        | PA_SU_VTX_CNTL::QUANT_MODE.of(QUANT_MODE::X_16_8_FIXED_POINT_1_256TH);
    for (register, value) in [
        (VGT_SHADER_STAGES_EN, GS_EN.mask() | PRIMGEN_EN.mask(map) | GS_FAST_LAUNCH.of(map, 2_u32)),
        (VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_POINTLIST),
        (GE_CNTL, one_each),
        (GE_MAX_OUTPUT_PER_SUBGROUP, 3),
        (GE_NGG_SUBGRP_CNTL, 1),
        (SPI_SHADER_PGM_RSRC2_GS, lds),
        (
            SPI_SHADER_GS_MESHLET_EXP_ALLOC,
            MAX_EXP_VERTS.of(vertices) | MAX_EXP_PRIMS.of(primitives),
        ),
        (SPI_SHADER_IDX_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_1COMP),
        (SPI_SHADER_POS_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_4COMP),
        (PA_CL_VTE_CNTL, PA_CL_VTE_CNTL::VTX_W0_FMT.of(true)),
        (PA_SU_VTX_CNTL, snapping),
        (SPI_PS_IN_CONTROL, 0),
        (SPI_PS_INPUT_ENA, SPI_PS_INPUT_ENA::PERSP_CENTER_ENA.of(true)),
        (SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ADDR::PERSP_CENTER_ENA.of(true)),
        (SPI_ATTRIBUTE_RING_BASE, ring as u32),
        (CB_TARGET_MASK, 0),
        (PA_SC_BINNER_CNTL_0, PA_SC_BINNER_CNTL_0::FLUSH_ON_BINNING_TRANSITION.of(true)),
    ] {
        rig.stream.set(register, value);
    }
    let initiator = VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX;
    rig.stream.push(Packet::DrawMeshes { grid: [1; 3], initiator });
    rig.run()
}

#[track_caller]
fn assert_breaks(rule: &str, run: impl Fn(bool) -> Result<()>) {
    let fault = run(true).unwrap_err();
    assert_eq!(fault.broken_rule(), Some(rule), "{fault}");
    assert_eq!(run(false), Ok(()));
}

#[test]
fn a_workgroup_has_no_more_lds_than_it_can_address() {
    assert_eq!(draw(true, LDS_BYTES, [3, 1]), Ok(()));
    let too_much = LDS_BYTES + Target::LDS_ENCODING_GRANULE;
    assert_breaks("mesh-lds", |strict| draw(strict, too_much, [3, 1]));
}

#[test]
fn a_workgroup_has_room_for_all_that_it_may_export() {
    for room in [[2, 1], [3, 0]] {
        assert_breaks("export-room", |strict| draw(strict, 0, room));
    }
}

#[test]
fn gfx10_3_is_not_given_a_count_of_zero_dispatches() {
    const ENTRIES: u32 = 4;
    let dispatch = |target, strict, count| {
        let options = Options { target, strict, ..Options::default() };
        let mut rig = Rig { ring: Ring::Compute, ..Rig::with(options) };
        let draws = rig.keep(&[0; 4 * ENTRIES as usize]);
        let counts = [ENTRIES, 0].repeat(3);
        let address =
            rig.keep(&[&counts[..], &[ENTRIES, draws as u32, (draws >> 32) as u32]].concat());
        rig.stream.push(Packet::TaskRing { address });
        let grids = Grids {
            address: rig.keep(&[0; 3]),
            stride: 12,
            count: 1,
            count_address: Some(rig.keep(&[count])),
            sizes: None,
            index: None,
            initiator: 1,
        };
        rig.stream.push(Packet::DispatchTasksIndirect { grids, entry: COMPUTE_USER_DATA_0 });
        rig.run()
    };
    assert_breaks("no-tasks", |strict| dispatch(Target::GFX1030, strict, 0));
    assert_eq!(dispatch(Target::GFX1030, true, 1), Ok(()));
    assert_eq!(dispatch(Target::GFX1100, true, 0), Ok(()));
}
