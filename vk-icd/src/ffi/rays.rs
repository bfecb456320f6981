//! The entry points of acceleration structures, ray tracing and meshes, and their structures' unions.
//! [`super::table`] explains the notation.

use std::panic::{AssertUnwindSafe, catch_unwind};

use host_floats::with_default_mode as in_float_mode;

use super::convert::{Answer, Failure, FromC, ToC};
use super::entry_points::{not_present, nothing};
use super::objects::create;
use super::table::entry_points;
use super::{Callbacks, Given, newer as vk};
use crate::acceleration::{self, AccelerationStructure, Geometry};
use crate::command::CommandBuffer;
use crate::device::Device;
use crate::pipeline::{DeferredOperation, RayPipeline};

entry_points! { pub fn table {
    PFN_vkCreateAccelerationStructureKHR => AccelerationStructure::new(#device, info, #allocator) -> tree in (device, allocator);
    PFN_vkDestroyAccelerationStructureKHR => Device::destroy(device, tree, #allocator);
    PFN_vkGetAccelerationStructureDeviceAddressKHR => AccelerationStructure::device_address(#device, info);
    PFN_vkGetAccelerationStructureBuildSizesKHR => acceleration::build_sizes(#device, #place, info, counts, sizes);
    PFN_vkGetDeviceAccelerationStructureCompatibilityKHR => acceleration::compatibility(device, info) -> answer;
    PFN_vkCmdBuildAccelerationStructuresKHR => Recorder.build_trees(#n, infos[n], ranges[n]);
    PFN_vkCmdCopyAccelerationStructureKHR => Recorder.copy_tree(info);
    PFN_vkCmdCopyAccelerationStructureToMemoryKHR => Recorder.serialize_tree(info);
    PFN_vkCmdCopyMemoryToAccelerationStructureKHR => Recorder.deserialize_tree(info);
    PFN_vkCmdWriteAccelerationStructuresPropertiesKHR => Recorder.measure_trees(#n, trees[n], #kind, pool, first);
    PFN_vkCmdBuildAccelerationStructuresIndirectKHR => nothing(#buffer, #n, #infos, #addresses, #strides, #counts);
    PFN_vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT => not_present(#device, #info, #bytes);
    PFN_vkBuildAccelerationStructuresKHR => not_present(#device, #operation, #n, #infos, #ranges);
    PFN_vkCopyAccelerationStructureKHR => not_present(#device, #operation, #info);
    PFN_vkCopyAccelerationStructureToMemoryKHR => not_present(#device, #operation, #info);
    PFN_vkCopyMemoryToAccelerationStructureKHR => not_present(#device, #operation, #info);
    PFN_vkWriteAccelerationStructuresPropertiesKHR => not_present(#device, #n, #trees, #kind, #size, #bytes, #stride);

    PFN_vkCreateDeferredOperationKHR => DeferredOperation::new(#device, #allocator) -> operation in (device, allocator);
    PFN_vkDestroyDeferredOperationKHR => Device::destroy(device, operation, #allocator);
    PFN_vkGetDeferredOperationMaxConcurrencyKHR => DeferredOperation::concurrency(#device, #operation);
    PFN_vkGetDeferredOperationResultKHR => nothing(#device, #operation);
    PFN_vkDeferredOperationJoinKHR => nothing(#device, #operation);

    PFN_vkCreateRayTracingPipelinesKHR => RayPipeline::create(device, operation, cache, #n, infos[n], allocator, made[n]);
    PFN_vkGetRayTracingShaderGroupHandlesKHR => RayPipeline::handles(#device, pipeline, first, count, #n, bytes[n]);
    PFN_vkGetRayTracingCaptureReplayShaderGroupHandlesKHR => not_present(#device, #pipeline, #first, #count, #n, #bytes);
    PFN_vkGetRayTracingShaderGroupStackSizeKHR => RayPipeline::stack_bytes(#device, pipeline, group, shader);
    PFN_vkCmdSetRayTracingPipelineStackSizeKHR => Recorder.set_ray_stack(bytes);
    PFN_vkCmdTraceRaysKHR => Recorder.trace_rays(generation, miss, hit, callable, width, height, depth);
    PFN_vkCmdTraceRaysIndirectKHR => Recorder.trace_rays_indirect(generation, miss, hit, callable, address);
    PFN_vkCmdTraceRaysIndirect2KHR => Recorder.trace_rays_indirect2(address);

    PFN_vkCmdDrawMeshTasksEXT => Recorder.draw_meshes(x, y, z);
    PFN_vkCmdDrawMeshTasksIndirectEXT => Recorder.draw_meshes_indirect(buffer, offset, count, stride);
    PFN_vkCmdDrawMeshTasksIndirectCountEXT =>
        Recorder.draw_meshes_indirect_count(buffer, offset, counter, counter_offset, limit, stride);
}}

/// Unions of an address and a pointer. No command that takes a pointer is offered.
macro_rules! addresses {
    ($($structure:ident { $($method:ident = $member:ident),* })*) => {$(
        impl Given<vk::$structure<'_>> {$(
            pub fn $method(&self) -> u64 {
                // SAFETY: both members are 64 bits of the application's.
                unsafe { self.$member.device_address }
            }
        )*}
    )*};
}

addresses! {
    AccelerationStructureBuildGeometryInfoKHR { scratch = scratch_data }
    AccelerationStructureGeometryTrianglesDataKHR {
        vertices = vertex_data, indices = index_data, transform = transform_data
    }
    AccelerationStructureGeometryAabbsDataKHR { address = data }
    AccelerationStructureGeometryInstancesDataKHR { address = data }
    CopyAccelerationStructureToMemoryInfoKHR { address = dst }
    CopyMemoryToAccelerationStructureInfoKHR { address = src }
}

impl Given<vk::AccelerationStructureBuildGeometryInfoKHR<'_>> {
    pub fn geometries(&self) -> Vec<&Given<vk::AccelerationStructureGeometryKHR<'_>>> {
        // SAFETY: one of the two arrays is null, and the other has that many.
        unsafe {
            match self.p_geometries.is_null() {
                true => FromC::from_c((self.pp_geometries, self.geometry_count)),
                false => {
                    <&[Given<_>]>::from_c((self.p_geometries, self.geometry_count)).iter().collect()
                }
            }
        }
    }
}

impl Given<vk::AccelerationStructureGeometryKHR<'_>> {
    pub fn contents(&self) -> Geometry<'_> {
        // SAFETY: the type says which member the application has set.
        unsafe {
            match self.geometry_type {
                vk::GeometryTypeKHR::TRIANGLES => {
                    Geometry::Triangles(FromC::from_c(&raw const self.geometry.triangles))
                }
                vk::GeometryTypeKHR::AABBS => {
                    Geometry::Boxes(FromC::from_c(&raw const self.geometry.aabbs))
                }
                _ => Geometry::Instances(FromC::from_c(&raw const self.geometry.instances)),
            }
        }
    }
}
