//! Register fields that would change results and are not modelled, with the one value each may have.
//!
//! Fields that are not here are read where they take effect, only tune speed, or belong to a unit
//! that a field here keeps off. The colour and depth back ends check their own.

use std::fmt::Display;

use amdgpu::registers::*;

use crate::{Fault, Result};

pub(crate) type Requirements = &'static [(MovingField, u32)];

/// A field without a value must be zero, as is one that the chip lacks.
macro_rules! requirements {
    (@value) => { 0 };
    (@value $value:expr) => { $value };
    ($($field:path $(= $value:expr)?,)*) => { &[$(($field.moving(), requirements!(@value $($value)?))),*] };
}

pub(crate) const DISPATCH: Requirements = requirements![
    COMPUTE_DISPATCH_INITIATOR::COMPUTE_SHADER_EN = 1,
    COMPUTE_DISPATCH_INITIATOR::ORDERED_APPEND_ENBL,
    COMPUTE_DISPATCH_INITIATOR::RESTORE,
    COMPUTE_PGM_RSRC1::PRIV,
    COMPUTE_PGM_RSRC1::DEBUG_MODE,
    COMPUTE_PGM_RSRC1::FP16_OVFL,
    COMPUTE_PGM_RSRC2::TRAP_PRESENT,
    COMPUTE_PGM_RSRC2::EXCP_EN,
    COMPUTE_PGM_RSRC2::EXCP_EN_MSB,
    COMPUTE_PGM_RSRC2::SKIP_USGPR0,
];

pub(crate) const VERTEX_STAGE: Requirements = requirements![
    SPI_SHADER_PGM_RSRC1_VS::PRIV,
    SPI_SHADER_PGM_RSRC1_VS::DEBUG_MODE,
    SPI_SHADER_PGM_RSRC1_VS::FP16_OVFL,
    SPI_SHADER_PGM_RSRC2_VS::TRAP_PRESENT,
    SPI_SHADER_PGM_RSRC2_VS::EXCP_EN,
    SPI_SHADER_PGM_RSRC2_VS::PC_BASE_EN,
    SPI_SHADER_PGM_RSRC2_VS::DISPATCH_DRAW_EN,
    SPI_SHADER_PGM_RSRC2_VS::SKIP_USGPR0,
    VGT_INDEX_TYPE::PRIMGEN_EN,
    VGT_STRMOUT_CONFIG::EN_PRIMS_NEEDED_CNT,
    moved::PRIM_EXPORT_COUNT,
];

pub(crate) const HULL_STAGE: Requirements = requirements![
    SPI_SHADER_PGM_RSRC1_HS::PRIV,
    SPI_SHADER_PGM_RSRC1_HS::DEBUG_MODE,
    SPI_SHADER_PGM_RSRC1_HS::FP16_OVFL,
    SPI_SHADER_PGM_RSRC2_HS::TRAP_PRESENT,
    SPI_SHADER_PGM_RSRC2_HS::EXCP_EN,
    SPI_SHADER_PGM_RSRC2_HS::SKIP_USGPR0,
    SPI_SHADER_PGM_RSRC2_HS::TG_SIZE_EN,
    VGT_TF_PARAM::DETECT_ONE,
    VGT_TF_PARAM::DETECT_ZERO,
];

/// ES and GS, with or without NGG.
pub(crate) const MERGED_GEOMETRY: Requirements = requirements![
    SPI_SHADER_PGM_RSRC1_GS::PRIV,
    SPI_SHADER_PGM_RSRC1_GS::DEBUG_MODE,
    SPI_SHADER_PGM_RSRC1_GS::FP16_OVFL,
    SPI_SHADER_PGM_RSRC2_GS::TRAP_PRESENT,
    SPI_SHADER_PGM_RSRC2_GS::SKIP_USGPR0,
    VGT_SHADER_STAGES_EN::GS_FAST_LAUNCH,
    VGT_GS_OUT_PRIM_TYPE::UNIQUE_TYPE_PER_STREAM,
];

/// RADV leaves its copy shader's bits for stream output in `EXCP_EN`, which has no handler to call.
pub(crate) const GEOMETRY_STAGE: Requirements = requirements![
    VGT_GS_MODE::MODE = VGT_GS_MODE_TYPE::GS_SCENARIO_G,
    // The ES ring is in LDS, and the GSVS ring in memory.
    VGT_GS_MODE::ONCHIP = 1,
    VGT_GS_MODE::ES_PASSTHRU,
    VGT_GS_MODE::SUPPRESS_CUTS,
    VGT_SHADER_STAGES_EN::PRIMGEN_PASSTHRU_EN,
];

pub(crate) const PRIMITIVE_STAGE: Requirements = requirements![
    SPI_SHADER_PGM_RSRC2_GS::EXCP_EN,
    VGT_DRAW_PAYLOAD_CNTL::EN_PRIM_PAYLOAD,
    SPI_SHADER_IDX_FORMAT::IDX0_EXPORT_FORMAT = SPI_SHADER_FORMAT::SPI_SHADER_1COMP,
    PA_CL_NGG_CNTL::INDEX_BUF_EDGE_FLAG_ENA,
    GE_USER_VGPR_EN::EN_USER_VGPR1,
    GE_USER_VGPR_EN::EN_USER_VGPR2,
    GE_USER_VGPR_EN::EN_USER_VGPR3,
    GE_STEREO_CNTL::EN_STEREO,
];

pub(crate) const PIXEL_STAGE: Requirements = requirements![
    SPI_SHADER_PGM_RSRC1_PS::PRIV,
    SPI_SHADER_PGM_RSRC1_PS::DEBUG_MODE,
    SPI_SHADER_PGM_RSRC1_PS::FP16_OVFL,
    SPI_SHADER_PGM_RSRC2_PS::TRAP_PRESENT,
    SPI_SHADER_PGM_RSRC2_PS::EXCP_EN,
    SPI_SHADER_PGM_RSRC2_PS::WAVE_CNT_EN,
    SPI_SHADER_PGM_RSRC2_PS::EXTRA_LDS_SIZE,
    SPI_SHADER_PGM_RSRC2_PS::LOAD_INTRAWAVE_COLLISION,
    SPI_SHADER_PGM_RSRC2_PS::SKIP_USGPR0,
];

/// What gfx9 needs besides.
pub(crate) const UNORDERED_PIXELS: Requirements = requirements![
    SPI_SHADER_PGM_RSRC2_PS::LOAD_COLLISION_WAVEID,
    DB_SHADER_CONTROL::PRIMITIVE_ORDERED_PIXEL_SHADER,
];

/// What is needed even if no primitive is rasterised.
pub(crate) const VERTEX_CONTEXT: Requirements = requirements![
    VGT_SHADER_STAGES_EN::DISPATCH_DRAW_EN,
    VGT_SHADER_STAGES_EN::VS_WAVE_ID_EN,
    VGT_PRIMITIVEID_EN::DISABLE_RESET_ON_EOI,
    VGT_OUTPUT_PATH_CNTL::PATH_SELECT,
    VGT_DRAW_PAYLOAD_CNTL::EN_REG_RT_INDEX,
    VGT_STRMOUT_CONFIG::RAST_STREAM,
    VGT_STRMOUT_CONFIG::USE_RAST_STREAM_MASK,
    SPI_VS_OUT_CONFIG::VS_HALF_PACK,
    SPI_SHADER_POS_FORMAT::POS4_EXPORT_FORMAT,
];

pub(crate) const RASTER_CONTEXT: Requirements = requirements![
    PA_CL_CLIP_CNTL::UCP_ENA_0,
    PA_CL_CLIP_CNTL::UCP_ENA_1,
    PA_CL_CLIP_CNTL::UCP_ENA_2,
    PA_CL_CLIP_CNTL::UCP_ENA_3,
    PA_CL_CLIP_CNTL::UCP_ENA_4,
    PA_CL_CLIP_CNTL::UCP_ENA_5,
    PA_CL_CLIP_CNTL::UCP_CULL_ONLY_ENA,
    PA_CL_CLIP_CNTL::ZCLIP_PROG_NEAR_ENA,
    PA_CL_VTE_CNTL::VTX_XY_FMT,
    PA_CL_VTE_CNTL::VTX_Z_FMT,
    PA_CL_VTE_CNTL::VTX_W0_FMT = 1,
    PA_CL_VS_OUT_CNTL::USE_VTX_EDGE_FLAG,
    PA_CL_VS_OUT_CNTL::USE_VTX_KILL_FLAG,
    PA_CL_VS_OUT_CNTL::USE_VTX_LINE_WIDTH,
    PA_SU_SC_MODE_CNTL::PERSP_CORR_DIS,
    PA_SU_VTX_CNTL::PIX_CENTER = 1,
    PA_SU_VTX_CNTL::ROUND_MODE = PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN,
    PA_SU_VTX_CNTL::QUANT_MODE = QUANT_MODE::X_16_8_FIXED_POINT_1_256TH,
    PA_STEREO_CNTL::EN_STEREO,
    PA_SC_WINDOW_OFFSET::WINDOW_X_OFFSET,
    PA_SC_WINDOW_OFFSET::WINDOW_Y_OFFSET,
    PA_SC_CLIPRECT_RULE::CLIP_RULE = 0xffff,
    // The top left rule.
    PA_SC_EDGERULE::ER_TRI = 0xa,
    PA_SC_EDGERULE::ER_POINT = 0xa,
    PA_SC_EDGERULE::ER_RECT = 0xa,
    PA_SC_MODE_CNTL_0::LINE_STIPPLE_ENABLE,
    PA_SC_MODE_CNTL_1::KILL_PIX_POST_HI_Z,
    PA_SC_MODE_CNTL_1::KILL_PIX_POST_DETAIL_MASK,
    PA_SC_LINE_CNTL::EXPAND_LINE_WIDTH,
    PA_SC_LINE_CNTL::LAST_PIXEL,
    moved::COVERAGE_TO_SHADER_SELECT = CovToShaderSel::INPUT_COVERAGE,
    PA_SC_CONSERVATIVE_RASTERIZATION_CNTL::OVER_RAST_ENABLE,
    PA_SC_CONSERVATIVE_RASTERIZATION_CNTL::UNDER_RAST_ENABLE,
    SPI_PS_IN_CONTROL::PARAM_GEN,
    SPI_BARYC_CNTL::PERSP_CENTER_CNTL,
    SPI_BARYC_CNTL::PERSP_CENTROID_CNTL,
    SPI_BARYC_CNTL::LINEAR_CENTER_CNTL,
    SPI_BARYC_CNTL::LINEAR_CENTROID_CNTL,
    SPI_BARYC_CNTL::POS_FLOAT_ULC,
    DB_EQAA::OVERRASTERIZATION_AMOUNT,
    DB_RENDER_OVERRIDE::FORCE_COLOR_KILL,
    DB_SHADER_CONTROL::STENCIL_OP_VAL_EXPORT_ENABLE,
    DB_DEPTH_CONTROL::ENABLE_COLOR_WRITES_ON_DEPTH_FAIL,
    DB_DEPTH_CONTROL::DISABLE_COLOR_WRITES_ON_DEPTH_PASS,
    DB_COUNT_CONTROL::ZFAIL_ENABLE,
    DB_COUNT_CONTROL::SFAIL_ENABLE,
    DB_COUNT_CONTROL::DBFAIL_ENABLE,
    PA_SC_MODE_CNTL_0::IMPLICIT_VPORT_SCISSOR_ENABLE,
    SPI_SHADER_GS_OUT_CONFIG_PS::NUM_PRIM_INTERP,
    // Shading rates from a depth target's metadata.
    DB_HTILE_SURFACE::VRS_HTILE_ENCODING,
];

/// What is needed while samples are counted for occlusion queries.
pub(crate) const COUNTING: Requirements = requirements![
    DB_COUNT_CONTROL::PERFECT_ZPASS_COUNTS = 1,
    DB_COUNT_CONTROL::ZPASS_ENABLE = 1,
    DB_COUNT_CONTROL::SLICE_EVEN_ENABLE = 1,
    DB_COUNT_CONTROL::SLICE_ODD_ENABLE = 1,
];

pub(crate) trait AnyField: Into<MovingField> + Copy + Display {}
impl AnyField for Field {}
impl AnyField for MovingField {}

/// For a register without fields.
pub(crate) fn require_word(registers: &RegisterFile, register: Register, value: u32) -> Result<()> {
    match registers.get(register) {
        found if found == value => Ok(()),
        found => Err(Fault::unsupported(format_args!("{register} = {found}"))),
    }
}

/// For a shader that is given its instance in so many VGPRs. Gfx9 divides the first by a step rate.
pub(crate) fn require_plain_instances(registers: &RegisterFile, vgprs: usize) -> Result<()> {
    if vgprs == 0 {
        return Ok(());
    }
    if registers.map() == RegisterMap::Gfx9 {
        require_word(registers, VGT_INSTANCE_STEP_RATE_0, 1)?;
    }
    require_word(registers, VGT_INSTANCE_BASE_ID, 0)
}

pub(crate) fn require(
    registers: &RegisterFile,
    requirements: &[(impl AnyField, u32)],
) -> Result<()> {
    match requirements.iter().find(|&&(field, value)| registers.field(field) != value) {
        Some(&(field, _)) => Err(Fault::unsupported_value(field, registers.field(field))),
        None => Ok(()),
    }
}

/// Refuses features that are turned on but not modelled.
pub(crate) fn require_off(
    registers: &RegisterFile,
    fields: impl IntoIterator<Item = impl AnyField>,
) -> Result<()> {
    fields.into_iter().try_for_each(|field| require(registers, &[(field, 0)]))
}

/// A field's value, as the enumeration that `from_bits` makes.
pub(crate) fn decode<T>(
    registers: &RegisterFile,
    field: impl AnyField,
    from_bits: impl Fn(u32) -> Option<T>,
) -> Result<T> {
    let value = registers.field(field);
    from_bits(value).ok_or_else(|| Fault::unsupported_value(field, value))
}
