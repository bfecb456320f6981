//! Meshes, rays and matrices: which chips have them, and their limits.

use std::ffi::CStr;

use amdgpu::Target;
use ash::vk::ShaderStageFlags as Stages;
use ash::{ext, khr};
use spirv_compile::rays::handle;

use super::limits::{MAX_DESCRIPTORS, MAX_VIEWS};
use super::matrices::has_bfloat16;
use crate::ffi::{Wanted, newer as vk};

pub const MESH_STAGES: Stages =
    Stages::from_raw(Stages::TASK_EXT.as_raw() | Stages::MESH_EXT.as_raw());
pub const RAY_STAGES: Stages = Stages::from_raw(
    Stages::RAYGEN_KHR.as_raw()
        | Stages::INTERSECTION_KHR.as_raw()
        | Stages::ANY_HIT_KHR.as_raw()
        | Stages::CLOSEST_HIT_KHR.as_raw()
        | Stages::MISS_KHR.as_raw()
        | Stages::CALLABLE_KHR.as_raw(),
);

pub(super) fn stages(target: &Target) -> Stages {
    let all = [(MESH_STAGES, target.has_mesh_shaders), (RAY_STAGES, target.has_ray_intersection)];
    all.into_iter().filter(|it| it.1).fold(Stages::empty(), |all, it| all | it.0)
}

/// Extensions, each with whether the chip has it.
pub(super) fn conditions(target: &Target) -> [(&'static CStr, bool); 10] {
    let rays = target.has_ray_intersection;
    [
        (ext::mesh_shader::NAME, target.has_mesh_shaders),
        (khr::acceleration_structure::NAME, rays),
        (khr::ray_query::NAME, rays),
        (khr::ray_tracing_pipeline::NAME, rays),
        (khr::ray_tracing_maintenance1::NAME, rays),
        (khr::ray_tracing_position_fetch::NAME, rays),
        (ext::pipeline_library_group_handles::NAME, rays),
        (khr::cooperative_matrix::NAME, target.has_matrix_products),
        (vk::SHADER_BFLOAT16_NAME, has_bfloat16(target)),
        (vk::SHADER_FLOAT8_NAME, target.has_float8),
    ]
}

/// Clears the features that the chip lacks.
pub(super) fn withdraw(target: &Target, wanted: &mut Wanted<vk::PhysicalDeviceFeatures2>) {
    if !target.has_mesh_shaders {
        wanted.fill(vk::PhysicalDeviceMeshShaderFeaturesEXT::default);
    }
    if !target.has_ray_intersection {
        wanted.fill(vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default);
        wanted.fill(vk::PhysicalDeviceRayQueryFeaturesKHR::default);
        wanted.fill(vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default);
        wanted.fill(vk::PhysicalDeviceRayTracingMaintenance1FeaturesKHR::default);
        wanted.fill(vk::PhysicalDeviceRayTracingPositionFetchFeaturesKHR::default);
        wanted.fill(vk::PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT::default);
    }
    if !target.has_matrix_products {
        wanted.fill(vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default);
    }
    if !has_bfloat16(target) {
        wanted.fill(vk::PhysicalDeviceShaderBfloat16FeaturesKHR::default);
    }
    if !target.has_float8 {
        wanted.fill(vk::PhysicalDeviceShaderFloat8FeaturesEXT::default);
    }
}

pub(super) fn properties(target: &Target, wanted: &mut Wanted<vk::PhysicalDeviceProperties2>) {
    /// An index has 24 bits of a word.
    const MOST_INDICES: u64 = (1 << 24) - 1;
    /// That of any buffer.
    const ALIGNMENT: u32 = 16;
    wanted.fill(|| of_meshes(target));
    wanted.fill(|| {
        vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default()
            .cooperative_matrix_supported_stages(Stages::COMPUTE)
    });
    wanted.fill(|| vk::PhysicalDeviceAccelerationStructurePropertiesKHR {
        max_geometry_count: MOST_INDICES,
        max_instance_count: MOST_INDICES,
        max_primitive_count: (1 << 29) - 1,
        max_per_stage_descriptor_acceleration_structures: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_acceleration_structures: MAX_DESCRIPTORS,
        max_descriptor_set_acceleration_structures: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_acceleration_structures: MAX_DESCRIPTORS,
        min_acceleration_structure_scratch_offset_alignment: ALIGNMENT,
        ..Default::default()
    });
    wanted.fill(|| vk::PhysicalDeviceRayTracingPipelinePropertiesKHR {
        shader_group_handle_size: handle::BYTES,
        max_ray_recursion_depth: 31,
        max_shader_group_stride: 1 << 14,
        shader_group_base_alignment: ALIGNMENT,
        shader_group_handle_capture_replay_size: handle::BYTES,
        max_ray_dispatch_invocation_count: 1 << 30,
        shader_group_handle_alignment: ALIGNMENT,
        max_ray_hit_attribute_size: 32,
        ..Default::default()
    });
}

fn of_meshes(target: &Target) -> vk::PhysicalDeviceMeshShaderPropertiesEXT<'static> {
    const PAYLOAD_BYTES: u32 = 16 << 10;
    const TASK_SHARED_BYTES: u32 = 64 << 10;
    /// The rest of a mesh workgroup's LDS is for the compiler.
    const MESH_SHARED_BYTES: u32 = 28 << 10;
    const OUTPUT_BYTES: u32 = 32 << 10;
    const MESH_THREADS: u32 = 256;
    const TASK_THREADS: u32 = 1024;
    let (all_groups, groups) = (1 << 22, [u16::MAX.into(); 3]);
    vk::PhysicalDeviceMeshShaderPropertiesEXT {
        max_task_work_group_total_count: all_groups,
        max_task_work_group_count: groups,
        max_task_work_group_invocations: TASK_THREADS,
        max_task_work_group_size: [TASK_THREADS; 3],
        max_task_payload_size: PAYLOAD_BYTES,
        max_task_shared_memory_size: TASK_SHARED_BYTES,
        max_task_payload_and_shared_memory_size: TASK_SHARED_BYTES,
        max_mesh_work_group_total_count: all_groups,
        max_mesh_work_group_count: groups,
        max_mesh_work_group_invocations: MESH_THREADS,
        max_mesh_work_group_size: [MESH_THREADS; 3],
        max_mesh_shared_memory_size: MESH_SHARED_BYTES,
        max_mesh_payload_and_shared_memory_size: PAYLOAD_BYTES + MESH_SHARED_BYTES,
        max_mesh_output_memory_size: OUTPUT_BYTES,
        max_mesh_payload_and_output_memory_size: PAYLOAD_BYTES + OUTPUT_BYTES,
        max_mesh_output_components: 128,
        max_mesh_output_vertices: MESH_THREADS,
        max_mesh_output_primitives: MESH_THREADS,
        // Gfx10.3 has three bits for a primitive's layer.
        max_mesh_output_layers: 8,
        max_mesh_multiview_view_count: MAX_VIEWS.min(8),
        mesh_output_per_vertex_granularity: 1,
        mesh_output_per_primitive_granularity: 1,
        max_preferred_task_work_group_invocations: target.wave_size,
        max_preferred_mesh_work_group_invocations: 128,
        prefers_local_invocation_vertex_output: vk::TRUE,
        prefers_local_invocation_primitive_output: vk::TRUE,
        prefers_compact_vertex_output: vk::TRUE,
        prefers_compact_primitive_output: vk::TRUE,
        ..Default::default()
    }
}
