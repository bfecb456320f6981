//! The registers of the hull shader and the tessellator.

use amdgpu::Target;
use amdgpu::registers::*;
use spirv_compile::{Domain, HullInterface, Primitive, Spacing, Tessellation};

use super::{Settings, shader};
use crate::pipeline::Program;

pub(super) fn hull_shader(
    out: &mut Settings,
    program: &Program,
    hull: &HullInterface,
    target: &Target,
) {
    use VGT_SHADER_STAGES_EN::*;
    let address = [SPI_SHADER_PGM_LO_LS, SPI_SHADER_PGM_HI_LS];
    shader::resources(out, program, target, address, SPI_SHADER_PGM_RSRC1_HS);
    out.put(SPI_SHADER_PGM_RSRC1_HS::LS_VGPR_COMP_CNT, hull.last_input);
    out.put_if_present(SPI_SHADER_PGM_RSRC1_HS::MEM_ORDERED, true);
    out.put(SPI_SHADER_PGM_RSRC2_HS::LDS_SIZE, program.lds_steps());
    out.put(SPI_SHADER_PGM_RSRC2_HS::SHARED_VGPR_CNT, program.shared_vgpr_steps());

    out.put_if_present(LS_EN, VGT_STAGES_LS_EN::LS_STAGE_ON);
    out.put(HS_EN, true);
    out.put_if_present(DYNAMIC_HS, true);
    out.put(HS_W32_EN, target.wave_size == 32);
    out.put(VGT_LS_HS_CONFIG::NUM_PATCHES, hull.patches);
    // Gfx12 has it beside the topology.
    out.put_if_present(VGT_LS_HS_CONFIG::HS_NUM_INPUT_CP, hull.tessellation.input_vertices);
    out.put(VGT_LS_HS_CONFIG::HS_NUM_OUTPUT_CP, hull.tessellation.output_vertices);
}

pub(super) fn tessellator(
    out: &mut Settings,
    tessellation: &Tessellation,
    lower_left_origin: bool,
) {
    use {VGT_TESS_PARTITION::*, VGT_TESS_TOPOLOGY::*, VGT_TESS_TYPE::*, VGT_TF_PARAM::*};
    /// Gfx12's hint that the levels are read just once.
    const LAST_USE: u32 = 3;
    let domain = match tessellation.domain {
        Domain::Isolines => TESS_ISOLINE,
        Domain::Triangles => TESS_TRIANGLE,
        Domain::Quads => TESS_QUAD,
    };
    let spacing = match tessellation.spacing {
        Spacing::Equal => PART_INTEGER,
        Spacing::FractionalEven => PART_FRAC_EVEN,
        Spacing::FractionalOdd => PART_FRAC_ODD,
    };
    let topology = match tessellation.primitive {
        Primitive::Point => OUTPUT_POINT,
        Primitive::Line => OUTPUT_LINE,
        _ if tessellation.clockwise != lower_left_origin => OUTPUT_TRIANGLE_CW,
        _ => OUTPUT_TRIANGLE_CCW,
    };
    out.put(TYPE, domain);
    out.put(PARTITIONING, spacing);
    out.put(TOPOLOGY, topology);
    out.put(DISTRIBUTION_MODE, VGT_DIST_MODE::TRAPEZOIDS);
    out.put_if_present(TEMPORAL, LAST_USE);
}
