//! Any packets end in a result or a fault, and work that goes on for long ends with its device.
//!
//! Chance would never set up a draw, so the input follows state that is ready to draw and dispatch,
//! and is read as steps that make a well-formed packet likely.

#![no_main]

use std::num::NonZero;
use std::sync::LazyLock;
use std::time::Duration;

use amdgpu::Target;
use amdgpu::pm4::{self, CommandStream, Packet, ParseError, Ring};
use amdgpu::registers::*;
use gpu_sim::{Device, IndirectBuffer, Options};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Memory starts at 0, so that small numbers are addresses.
const MEMORY_BYTES: usize = 0x2_0000;
const VERTEX_SHADER: u32 = 0x1_0000;
const PIXEL_SHADER: u32 = 0x1_0100;
const COMPUTE_SHADER: u32 = 0x1_0200;
const GEOMETRY_SHADER: u32 = 0x1_0300;
const COMMANDS: u32 = 0x1_1000;
const PATIENCE: Duration = Duration::from_millis(20);

/// The corners (0, 0), (1, 0) and (0, 1).
#[rustfmt::skip]
const VERTEX_CODE: &[u32] = &[
    0x2602_0081, // v_and_b32_e32 v1, 1, v0
    0x2000_0081, // v_lshrrev_b32_e32 v0, 1, v0
    0x7e02_0d01, // v_cvt_f32_u32_e32 v1, v1
    0x7e00_0d00, // v_cvt_f32_u32_e32 v0, v0
    0x7e04_02f2, // v_mov_b32_e32 v2, 1.0
    0xc400_08cf, 0x0202_0001, // exp pos0 v1, v0, v2, v2 done
    END,
];
/// `exp mrt0 v0, v0, v0, v0 done vm`
const PIXEL_CODE: &[u32] = &[0xc400_180f, 0, END];
#[rustfmt::skip]
const GEOMETRY_CODE: &[u32] = &[
    0x92fc_ff03, 0x0008_0010, // s_bfe_u32 m0, s3, 0x80010
    0xbf80_0000, // s_nop 0
    0xbf90_0022, // s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 0)
    0xbf90_0003, // s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)
    END,
];
/// `s_endpgm`
const END: u32 = 0xbf81_0000;

/// The first word of each known packet, with a count of 0.
static HEADERS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let all = (0..256).map(|opcode| 3 << 30 | opcode << 8);
    all.filter(|&first| pm4::parse(&[first]) != Err(ParseError::Unknown(first))).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let raw = Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    if let Ok(parsed) = pm4::parse(&raw) {
        assert!((1..=raw.len()).contains(&parsed.dwords));
    }
    let _ = run(&mut Unstructured::new(&bytes[..bytes.len().min(1024)]));
});

fn run(input: &mut Unstructured) -> Result<()> {
    let options = Options {
        target: *input.choose(&[Target::GFX900, Target::GFX803, Target::GFX1030])?,
        strict: input.arbitrary()?,
        threads: NonZero::<usize>::MIN,
        hang_timeout: Duration::from_millis(1),
        ..Options::default()
    };
    let ring = if input.ratio(1, 8)? { Ring::Compute } else { Ring::Graphics };
    let map = RegisterMap::of(options.target.generation);
    let registers = Vec::from_iter(Register::all(map).filter(|it| it.space(map).is_some()));
    let mut words = ready_state(map).words().to_vec();
    while !input.is_empty() {
        words.extend(step(input, map, &registers)?);
    }
    let device = Device::new(options);
    device.change_mappings(|memory| {
        memory.map_bytes(0, &[0; MEMORY_BYTES]).unwrap();
        for (address, words) in [
            (VERTEX_SHADER, VERTEX_CODE),
            (PIXEL_SHADER, PIXEL_CODE),
            (COMPUTE_SHADER, &[END]),
            (GEOMETRY_SHADER, GEOMETRY_CODE),
            (COMMANDS, &words),
        ] {
            memory.write(address.into(), bytemuck::cast_slice(words)).unwrap();
        }
    });
    let commands = IndirectBuffer { address: COMMANDS.into(), dwords: words.len() as u32 };
    let _ = device.wait(device.submit(ring, &[commands]).unwrap(), PATIENCE);
    Ok(())
}

fn step(input: &mut Unstructured, map: RegisterMap, registers: &[Register]) -> Result<Vec<u32>> {
    let mut stream = CommandStream::new(map);
    match input.int_in_range(0..=8)? {
        0 => return Ok(vec![input.arbitrary()?]),
        1 | 2 => {
            let count = input.int_in_range(0..=8_u32)?;
            let first = input.choose(&HEADERS)? | count << 16;
            return std::iter::once(Ok(first)).chain((0..=count).map(|_| word(input))).collect();
        }
        3 => stream.push(Packet::DrawIndexAuto {
            count: input.int_in_range(3..=9)?,
            initiator: VGT_DI_SOURCE_SELECT::DI_SRC_SEL_AUTO_INDEX,
        }),
        4 => stream.push(Packet::DispatchDirect { end: [2, 1, 1], initiator: word(input)? | 1 }),
        5 => choose_stages(&mut stream, input.arbitrary()?, input.arbitrary()?),
        _ => stream.set(*input.choose(registers)?, word(input)?),
    }
    Ok(stream.words().to_vec())
}

/// The fields that name the stages must agree, which they would not by chance.
fn choose_stages(stream: &mut CommandStream, tessellates: bool, has_geometry: bool) {
    use {VGT_SHADER_STAGES_EN::*, VGT_STAGES_ES_EN::*, VGT_STAGES_VS_EN::*};
    let (export, vertex) = match (tessellates, has_geometry) {
        (false, false) => (ES_STAGE_OFF, VS_STAGE_REAL),
        (true, false) => (ES_STAGE_OFF, VS_STAGE_DS),
        (false, true) => (ES_STAGE_REAL, VS_STAGE_COPY_SHADER),
        (true, true) => (ES_STAGE_DS, VS_STAGE_COPY_SHADER),
    };
    let map = stream.map();
    let hull = LS_EN.of(map, tessellates) | HS_EN.of(tessellates);
    let others = ES_EN.of(map, export) | GS_EN.of(has_geometry) | VS_EN.of(map, vertex);
    stream.set(VGT_SHADER_STAGES_EN, hull | others);
    let on_chip = VGT_GS_MODE_TYPE::GS_SCENARIO_G | VGT_GS_MODE::ONCHIP.of(1_u32);
    stream.set(VGT_GS_MODE, if has_geometry { on_chip } else { 0 });
    let (patches, triangles) = (VGT_DI_PRIM_TYPE::DI_PT_PATCH, VGT_DI_PRIM_TYPE::DI_PT_TRILIST);
    stream.set(VGT_PRIMITIVE_TYPE, if tessellates { patches } else { triangles });
}

fn word(input: &mut Unstructured) -> Result<u32> {
    Ok(match input.int_in_range(0..=3)? {
        0 => 0,
        1 => u32::from(input.arbitrary::<u8>()?) << input.int_in_range(0..=31)?,
        2 => input.arbitrary::<u16>()?.into(),
        _ => input.arbitrary()?,
    })
}

fn ready_state(map: RegisterMap) -> CommandStream {
    let scaled =
        PA_CL_VTE_CNTL::VPORT_X_SCALE_ENA.mask() | PA_CL_VTE_CNTL::VPORT_Y_SCALE_ENA.mask();
    let snapping = PA_SU_VTX_CNTL::PIX_CENTER.of(true)
        | PA_SU_VTX_CNTL::ROUND_MODE.of(PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN)
        | PA_SU_VTX_CNTL::QUANT_MODE.of(QUANT_MODE::X_16_8_FIXED_POINT_1_256TH);
    let patch = VGT_LS_HS_CONFIG::NUM_PATCHES.of(1_u32)
        | VGT_LS_HS_CONFIG::HS_NUM_INPUT_CP.of(map, 3_u32)
        | VGT_LS_HS_CONFIG::HS_NUM_OUTPUT_CP.of(3_u32);
    let subgroup = {
        use VGT_GS_ONCHIP_CNTL::*;
        [ES_VERTS_PER_SUBGRP, GS_PRIMS_PER_SUBGRP, GS_INST_PRIMS_IN_SUBGRP]
    };
    let mut stream = CommandStream::new(map);
    for (register, value) in [
        (SPI_SHADER_PGM_LO_VS, VERTEX_SHADER >> 8),
        (SPI_SHADER_PGM_LO_ES, GEOMETRY_SHADER >> 8),
        (SPI_SHADER_PGM_LO_LS, COMPUTE_SHADER >> 8),
        (VGT_LS_HS_CONFIG, patch),
        (VGT_HOS_MAX_TESS_LEVEL, 64_f32.to_bits()),
        (VGT_TF_RING_SIZE, 64),
        (VGT_GS_ONCHIP_CNTL, subgroup.iter().map(|field| field.of(32_u32)).sum()),
        (VGT_GS_MAX_VERT_OUT, 1),
        (SPI_SHADER_PGM_LO_PS, PIXEL_SHADER >> 8),
        (COMPUTE_PGM_LO, COMPUTE_SHADER >> 8),
        (VGT_PRIMITIVE_TYPE, VGT_DI_PRIM_TYPE::DI_PT_TRILIST),
        (SPI_SHADER_POS_FORMAT, SPI_SHADER_FORMAT::SPI_SHADER_4COMP),
        (PA_CL_VTE_CNTL, scaled | PA_CL_VTE_CNTL::VTX_W0_FMT.of(true)),
        (PA_CL_VPORT_XSCALE, 10_f32.to_bits()),
        (PA_CL_VPORT_YSCALE, 6_f32.to_bits()),
        (PA_SU_VTX_CNTL, snapping),
        (SPI_PS_IN_CONTROL, 0),
        (SPI_PS_INPUT_ENA, SPI_PS_INPUT_ENA::PERSP_CENTER_ENA.of(true)),
        (SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ADDR::PERSP_CENTER_ENA.of(true)),
        (SPI_SHADER_COL_FORMAT, SPI_SHADER_EX_FORMAT::SPI_SHADER_32_ABGR),
        (CB_SHADER_MASK, 0xf),
        (CB_TARGET_MASK, 0xf),
        (CB_COLOR_CONTROL, CB_COLOR_CONTROL::MODE.of(1_u32) | CB_COLOR_CONTROL::ROP3.of(0xcc_u32)),
        (CB_COLOR0_INFO, CB_COLOR0_INFO::FORMAT.of(map, 10_u32)),
        (moved::COLOR_RESOURCE_TYPE.register, moved::COLOR_RESOURCE_TYPE.of(map, 1_u32)),
        (CB_COLOR0_ATTRIB2, CB_COLOR0_ATTRIB2::MIP0_WIDTH.of(map, 15_u32) | 15),
    ] {
        stream.set(register, value);
    }
    stream.set_many(COMPUTE_NUM_THREAD_X, &[8, 1, 1]);
    stream
}
