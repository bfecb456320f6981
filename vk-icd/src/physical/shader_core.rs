//! AMD's description of the shader cores.

use ash::vk;

use crate::gpu::Chip;

/// Vector registers are counted as a wave of 64 lanes has them.
pub fn properties(chip: &Chip) -> vk::PhysicalDeviceShaderCorePropertiesAMD<'static> {
    let (product, target) = (chip.product, &chip.target);
    vk::PhysicalDeviceShaderCorePropertiesAMD {
        shader_engine_count: chip.shader_engines,
        shader_arrays_per_engine_count: product.arrays_per_engine,
        compute_units_per_shader_array: product.cus_per_array,
        simd_per_compute_unit: target.simds_per_cu,
        wavefronts_per_simd: target.max_waves_per_simd,
        wavefront_size: 64,
        sgprs_per_simd: target.sgpr_pool,
        min_sgpr_allocation: target.sgpr_granule,
        max_sgpr_allocation: target.addressable_sgprs.next_multiple_of(target.sgpr_granule),
        sgpr_allocation_granularity: target.sgpr_granule,
        vgprs_per_simd: target.wave64_vgpr_pool,
        min_vgpr_allocation: target.wave64_vgpr_granule,
        max_vgpr_allocation: target.addressable_vgprs,
        vgpr_allocation_granularity: target.wave64_vgpr_granule,
        ..Default::default()
    }
}
