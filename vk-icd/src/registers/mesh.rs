//! The registers that launch a mesh shader's workgroups.

use amdgpu::Target;
use amdgpu::registers::*;
use spirv_compile::MeshInterface;

use super::Settings;

pub(super) fn workgroup(out: &mut Settings, mesh: &MeshInterface, target: &Target) {
    use {
        SPI_SHADER_GS_MESHLET_DIM::*, SPI_SHADER_GS_MESHLET_EXP_ALLOC::*, VGT_SHADER_STAGES_EN::*,
    };
    let &MeshInterface { threads, max_vertices, max_primitives, .. } = mesh;
    out.put(GS_EN, true);
    // Gfx11 also has gfx10.3's mode, which is its first.
    out.put(GS_FAST_LAUNCH, if out.map == RegisterMap::Gfx11 { 2_u32 } else { 1 });
    out.put(NGG_WAVE_ID_EN, mesh.uses_ring);
    out.put(moved::VERTS_PER_SUBGRP, 1_u32);
    out.put(moved::PRIMS_PER_SUBGRP, 1_u32);
    out.put_if_present(VGT_GS_ONCHIP_CNTL::GS_INST_PRIMS_IN_SUBGRP, 1_u32);
    out.put_if_present(GE_CNTL::VERT_GRP_SIZE, 1_u32);
    out.put(
        GE_CNTL::PRIM_GRP_SIZE,
        if out.map == RegisterMap::Gfx10 { 1 } else { (256 / max_primitives).max(1) },
    );
    out.put(GE_CNTL::DIS_PG_SIZE_ADJUST_FOR_STRIP, out.map == RegisterMap::Gfx12);
    out.put(GE_MAX_OUTPUT_PER_SUBGROUP::MAX_VERTS_PER_SUBGROUP, max_vertices);
    out.put(GE_NGG_SUBGRP_CNTL::PRIM_AMP_FACTOR, max_primitives);
    if !target.launches_mesh_grids {
        return out.put(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT, threads);
    }
    out.put(VGT_GS_MAX_VERT_OUT::MAX_VERT_OUT, max_vertices);
    out.put(MESHLET_NUM_THREAD_X, threads - 1);
    out.put(MESHLET_THREADGROUP_SIZE, threads - 1);
    out.put(MAX_EXP_VERTS, max_vertices);
    out.put(MAX_EXP_PRIMS, max_primitives);
    if SPI_SHADER_GS_MESHLET_CTRL.exists(out.map) {
        out.set(SPI_SHADER_GS_MESHLET_CTRL, 0);
    }
}
