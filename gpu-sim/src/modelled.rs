//! Register fields that would change results and are not modelled, with the one value each may have.
//!
//! Fields that are not here are read where they take effect, only tune speed, or belong to a unit
//! that a field here keeps off. The colour and depth back ends check their own.

use amdgpu::registers::*;

use crate::{Fault, Result};

pub(crate) type Requirements = &'static [(Field, u32)];

pub(crate) const DISPATCH: Requirements = &[
    (COMPUTE_DISPATCH_INITIATOR::COMPUTE_SHADER_EN, 1),
    (COMPUTE_DISPATCH_INITIATOR::ORDERED_APPEND_ENBL, 0),
    (COMPUTE_DISPATCH_INITIATOR::RESTORE, 0),
    (COMPUTE_PGM_RSRC1::PRIV, 0),
    (COMPUTE_PGM_RSRC1::DEBUG_MODE, 0),
    (COMPUTE_PGM_RSRC1::FP16_OVFL, 0),
    (COMPUTE_PGM_RSRC2::TRAP_PRESENT, 0),
    (COMPUTE_PGM_RSRC2::EXCP_EN, 0),
    (COMPUTE_PGM_RSRC2::EXCP_EN_MSB, 0),
    (COMPUTE_PGM_RSRC2::SKIP_USGPR0, 0),
];

pub(crate) const DRAW: Requirements = &[
    (SPI_SHADER_PGM_RSRC1_VS::PRIV, 0),
    (SPI_SHADER_PGM_RSRC1_VS::DEBUG_MODE, 0),
    (SPI_SHADER_PGM_RSRC1_VS::FP16_OVFL, 0),
    (SPI_SHADER_PGM_RSRC2_VS::TRAP_PRESENT, 0),
    (SPI_SHADER_PGM_RSRC2_VS::EXCP_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::OC_LDS_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SO_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SO_BASE0_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SO_BASE1_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SO_BASE2_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SO_BASE3_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::PC_BASE_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::DISPATCH_DRAW_EN, 0),
    (SPI_SHADER_PGM_RSRC2_VS::SKIP_USGPR0, 0),
    (SPI_SHADER_PGM_RSRC1_PS::PRIV, 0),
    (SPI_SHADER_PGM_RSRC1_PS::DEBUG_MODE, 0),
    (SPI_SHADER_PGM_RSRC1_PS::FP16_OVFL, 0),
    (SPI_SHADER_PGM_RSRC2_PS::TRAP_PRESENT, 0),
    (SPI_SHADER_PGM_RSRC2_PS::EXCP_EN, 0),
    (SPI_SHADER_PGM_RSRC2_PS::WAVE_CNT_EN, 0),
    (SPI_SHADER_PGM_RSRC2_PS::EXTRA_LDS_SIZE, 0),
    (SPI_SHADER_PGM_RSRC2_PS::LOAD_COLLISION_WAVEID, 0),
    (SPI_SHADER_PGM_RSRC2_PS::LOAD_INTRAWAVE_COLLISION, 0),
    (SPI_SHADER_PGM_RSRC2_PS::SKIP_USGPR0, 0),
    (VGT_INDEX_TYPE::PRIMGEN_EN, 0),
];

/// What is needed even if no primitive is rasterised.
pub(crate) const VERTEX_CONTEXT: Requirements = &[
    (VGT_SHADER_STAGES_EN::LS_EN, 0),
    (VGT_SHADER_STAGES_EN::HS_EN, 0),
    (VGT_SHADER_STAGES_EN::ES_EN, 0),
    (VGT_SHADER_STAGES_EN::GS_EN, 0),
    (VGT_SHADER_STAGES_EN::VS_EN, 0),
    (VGT_SHADER_STAGES_EN::PRIMGEN_EN, 0),
    (VGT_SHADER_STAGES_EN::DISPATCH_DRAW_EN, 0),
    (VGT_SHADER_STAGES_EN::VS_WAVE_ID_EN, 0),
    (VGT_GS_MODE::MODE, VGT_GS_MODE_TYPE::GS_OFF),
    (VGT_OUTPUT_PATH_CNTL::PATH_SELECT, 0),
    (VGT_PRIMITIVEID_EN::PRIMITIVEID_EN, 0),
    (VGT_DRAW_PAYLOAD_CNTL::EN_REG_RT_INDEX, 0),
    (VGT_STRMOUT_CONFIG::STREAMOUT_0_EN, 0),
    (VGT_STRMOUT_CONFIG::STREAMOUT_1_EN, 0),
    (VGT_STRMOUT_CONFIG::STREAMOUT_2_EN, 0),
    (VGT_STRMOUT_CONFIG::STREAMOUT_3_EN, 0),
    (VGT_STRMOUT_CONFIG::RAST_STREAM, 0),
    (SPI_VS_OUT_CONFIG::VS_HALF_PACK, 0),
];

pub(crate) const RASTER_CONTEXT: Requirements = &[
    (PA_CL_CLIP_CNTL::UCP_ENA_0, 0),
    (PA_CL_CLIP_CNTL::UCP_ENA_1, 0),
    (PA_CL_CLIP_CNTL::UCP_ENA_2, 0),
    (PA_CL_CLIP_CNTL::UCP_ENA_3, 0),
    (PA_CL_CLIP_CNTL::UCP_ENA_4, 0),
    (PA_CL_CLIP_CNTL::UCP_ENA_5, 0),
    (PA_CL_CLIP_CNTL::UCP_CULL_ONLY_ENA, 0),
    (PA_CL_CLIP_CNTL::ZCLIP_PROG_NEAR_ENA, 0),
    (PA_CL_VTE_CNTL::VTX_XY_FMT, 0),
    (PA_CL_VTE_CNTL::VTX_Z_FMT, 0),
    (PA_CL_VTE_CNTL::VTX_W0_FMT, 1),
    (PA_CL_VS_OUT_CNTL::USE_VTX_EDGE_FLAG, 0),
    (PA_CL_VS_OUT_CNTL::USE_VTX_KILL_FLAG, 0),
    (PA_CL_VS_OUT_CNTL::USE_VTX_LINE_WIDTH, 0),
    (PA_SU_SC_MODE_CNTL::PERSP_CORR_DIS, 0),
    (PA_SU_VTX_CNTL::PIX_CENTER, 1),
    (PA_SU_VTX_CNTL::ROUND_MODE, PA_SU_VTX_CNTL__ROUND_MODE::X_ROUND_TO_EVEN),
    (PA_SU_VTX_CNTL::QUANT_MODE, QUANT_MODE::X_16_8_FIXED_POINT_1_256TH),
    (PA_STEREO_CNTL::EN_STEREO, 0),
    (PA_SC_WINDOW_OFFSET::WINDOW_X_OFFSET, 0),
    (PA_SC_WINDOW_OFFSET::WINDOW_Y_OFFSET, 0),
    (PA_SC_CLIPRECT_RULE::CLIP_RULE, 0xffff),
    // The top left rule.
    (PA_SC_EDGERULE::ER_TRI, 0xa),
    (PA_SC_EDGERULE::ER_POINT, 0xa),
    (PA_SC_EDGERULE::ER_RECT, 0xa),
    (PA_SC_MODE_CNTL_0::LINE_STIPPLE_ENABLE, 0),
    (PA_SC_MODE_CNTL_1::KILL_PIX_POST_HI_Z, 0),
    (PA_SC_MODE_CNTL_1::KILL_PIX_POST_DETAIL_MASK, 0),
    (PA_SC_LINE_CNTL::EXPAND_LINE_WIDTH, 0),
    (PA_SC_LINE_CNTL::LAST_PIXEL, 0),
    (PA_SC_AA_CONFIG::COVERAGE_TO_SHADER_SELECT, CovToShaderSel::INPUT_COVERAGE),
    (PA_SC_CONSERVATIVE_RASTERIZATION_CNTL::OVER_RAST_ENABLE, 0),
    (PA_SC_CONSERVATIVE_RASTERIZATION_CNTL::UNDER_RAST_ENABLE, 0),
    (SPI_PS_IN_CONTROL::PARAM_GEN, 0),
    (SPI_PS_INPUT_ENA::LINE_STIPPLE_TEX_ENA, 0),
    (SPI_BARYC_CNTL::PERSP_CENTER_CNTL, 0),
    (SPI_BARYC_CNTL::PERSP_CENTROID_CNTL, 0),
    (SPI_BARYC_CNTL::LINEAR_CENTER_CNTL, 0),
    (SPI_BARYC_CNTL::LINEAR_CENTROID_CNTL, 0),
    (SPI_BARYC_CNTL::POS_FLOAT_ULC, 0),
    (DB_EQAA::OVERRASTERIZATION_AMOUNT, 0),
    (DB_RENDER_OVERRIDE::FORCE_COLOR_KILL, 0),
    (DB_SHADER_CONTROL::STENCIL_OP_VAL_EXPORT_ENABLE, 0),
    (DB_SHADER_CONTROL::COVERAGE_TO_MASK_ENABLE, 0),
    (DB_SHADER_CONTROL::PRIMITIVE_ORDERED_PIXEL_SHADER, 0),
    (DB_DEPTH_CONTROL::ENABLE_COLOR_WRITES_ON_DEPTH_FAIL, 0),
    (DB_DEPTH_CONTROL::DISABLE_COLOR_WRITES_ON_DEPTH_PASS, 0),
    (DB_COUNT_CONTROL::ZFAIL_ENABLE, 0),
    (DB_COUNT_CONTROL::SFAIL_ENABLE, 0),
    (DB_COUNT_CONTROL::DBFAIL_ENABLE, 0),
];

/// What is needed while samples are counted for occlusion queries.
pub(crate) const COUNTING: Requirements = &[
    (DB_COUNT_CONTROL::PERFECT_ZPASS_COUNTS, 1),
    (DB_COUNT_CONTROL::ZPASS_ENABLE, 1),
    (DB_COUNT_CONTROL::SLICE_EVEN_ENABLE, 1),
    (DB_COUNT_CONTROL::SLICE_ODD_ENABLE, 1),
];

/// For a register without fields.
pub(crate) fn require_word(registers: &RegisterFile, register: Register, value: u32) -> Result<()> {
    match registers.get(register) {
        found if found == value => Ok(()),
        found => Err(Fault::unsupported(format_args!("{register} = {found}"))),
    }
}

pub(crate) fn require(registers: &RegisterFile, requirements: &[(Field, u32)]) -> Result<()> {
    match requirements.iter().find(|&&(field, value)| registers.field(field) != value) {
        Some(&(field, _)) => Err(Fault::unsupported_value(field, registers.field(field))),
        None => Ok(()),
    }
}

/// Refuses features that are turned on but not modelled.
pub(crate) fn require_off(
    registers: &RegisterFile,
    fields: impl IntoIterator<Item = Field>,
) -> Result<()> {
    fields.into_iter().try_for_each(|field| require(registers, &[(field, 0)]))
}

/// A field's value, as the enumeration that `from_bits` makes.
pub(crate) fn decode<T>(
    registers: &RegisterFile,
    field: Field,
    from_bits: impl Fn(u32) -> Option<T>,
) -> Result<T> {
    let value = registers.field(field);
    from_bits(value).ok_or_else(|| Fault::unsupported_value(field, value))
}
