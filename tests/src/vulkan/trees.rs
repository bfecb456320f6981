//! Acceleration structures. They need [`Options::newer`](super::Options).

use anyhow::Result;
use ash::khr::acceleration_structure;
use ash::vk::{self, AccelerationStructureTypeKHR as Level};

use super::{Buffer, Gpu};

/// What a tree is built from.
#[derive(Clone, Copy)]
pub enum Leaves<'a> {
    Triangles(&'a [[[f32; 3]; 3]]),
    OpaqueTriangles(&'a [[[f32; 3]; 3]]),
    /// Each is its least corner and its greatest.
    Boxes(&'a [[[f32; 3]; 2]]),
    /// Each is moved by an offset. Its index is also its offset among the hit groups.
    Instances(&'a [(&'a Tree<'a>, [f32; 3])]),
}

pub struct Tree<'g> {
    pub handle: vk::AccelerationStructureKHR,
    pub address: u64,
    pub functions: acceleration_structure::Device,
    _memory: Buffer<'g>,
}

impl Leaves<'_> {
    fn words(self) -> (Vec<u32>, usize) {
        let instance = |(index, (tree, [x, y, z])): (u32, &(&Tree, [f32; 3]))| {
            let rows = [1.0, 0.0, 0.0, *x, 0.0, 1.0, 0.0, *y, 0.0, 0.0, 1.0, *z].map(f32::to_bits);
            [
                &rows[..],
                &[index | 0xff << 24, index, tree.address as u32, (tree.address >> 32) as u32],
            ]
            .concat()
        };
        match self {
            Self::Triangles(all) | Self::OpaqueTriangles(all) => {
                (bytemuck::cast_slice(all).to_vec(), all.len())
            }
            Self::Boxes(all) => (bytemuck::cast_slice(all).to_vec(), all.len()),
            Self::Instances(all) => ((0..).zip(all).flat_map(instance).collect(), all.len()),
        }
    }

    fn geometry(self, device_address: u64) -> vk::AccelerationStructureGeometryKHR<'static> {
        use vk::{AccelerationStructureGeometryDataKHR as Data, GeometryTypeKHR as Kind};
        let data = vk::DeviceOrHostAddressConstKHR { device_address };
        let (geometry_type, geometry) = match self {
            Self::Triangles(all) | Self::OpaqueTriangles(all) => {
                let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                    .vertex_format(vk::Format::R32G32B32_SFLOAT)
                    .vertex_data(data)
                    .vertex_stride(12)
                    .max_vertex(3 * all.len() as u32)
                    .index_type(vk::IndexType::NONE_KHR);
                (Kind::TRIANGLES, Data { triangles })
            }
            Self::Boxes(_) => {
                let aabbs =
                    vk::AccelerationStructureGeometryAabbsDataKHR::default().data(data).stride(24);
                (Kind::AABBS, Data { aabbs })
            }
            Self::Instances(_) => {
                let instances =
                    vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
                (Kind::INSTANCES, Data { instances })
            }
        };
        let flags = match self {
            Self::OpaqueTriangles(_) => vk::GeometryFlagsKHR::OPAQUE,
            _ => vk::GeometryFlagsKHR::NO_DUPLICATE_ANY_HIT_INVOCATION,
        };
        vk::AccelerationStructureGeometryKHR {
            geometry_type,
            geometry,
            flags,
            ..Default::default()
        }
    }
}

impl Gpu {
    pub fn empty_tree(&self, bytes: u64) -> Result<Tree<'_>> {
        let functions = acceleration_structure::Device::new(&self.instance, &self.device);
        let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR;
        let memory = self.buffer_for(usage, &vec![0; bytes.div_ceil(4) as usize])?;
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(*memory.handle)
            .size(bytes)
            .ty(Level::GENERIC);
        // SAFETY: the tree keeps its buffer.
        unsafe {
            let handle = functions.create_acceleration_structure(&info, None)?;
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default()
                .acceleration_structure(handle);
            let address = functions.get_acceleration_structure_device_address(&info);
            Ok(Tree { handle, address, functions, _memory: memory })
        }
    }

    /// Builds a new tree, or updates `source` into one.
    pub fn tree(&self, leaves: Leaves, source: Option<&Tree>) -> Result<Tree<'_>> {
        use vk::{
            BuildAccelerationStructureFlagsKHR as Flags, BuildAccelerationStructureModeKHR as Mode,
        };
        let (words, count) = leaves.words();
        let usage = vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let input = self.buffer_for(usage, &[&words[..], &[0]].concat())?;
        let geometries = [leaves.geometry(input.address)];
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(if matches!(leaves, Leaves::Instances(_)) {
                Level::TOP_LEVEL
            } else {
                Level::BOTTOM_LEVEL
            })
            .flags(Flags::ALLOW_UPDATE | Flags::ALLOW_COMPACTION)
            .mode(source.map_or(Mode::BUILD, |_| Mode::UPDATE))
            .src_acceleration_structure(source.map(|it| it.handle).unwrap_or_default())
            .geometries(&geometries);
        let functions = acceleration_structure::Device::new(&self.instance, &self.device);
        let (place, mut sizes) =
            (vk::AccelerationStructureBuildTypeKHR::DEVICE, Default::default());
        // SAFETY: each object outlives the submission, and each structure the call that reads it.
        unsafe {
            functions.get_acceleration_structure_build_sizes(
                place,
                &info,
                &[count as u32],
                &mut sizes,
            );
            let tree = self.empty_tree(sizes.acceleration_structure_size)?;
            let scratch = self.buffer(&vec![0; sizes.build_scratch_size.div_ceil(4) as usize])?;
            let info = info
                .dst_acceleration_structure(tree.handle)
                .scratch_data(vk::DeviceOrHostAddressKHR { device_address: scratch.address });
            let range =
                vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count as u32);
            self.submit(|_, commands| {
                functions.cmd_build_acceleration_structures(commands, &[info], &[&[range]])
            })?;
            Ok(tree)
        }
    }
}

impl Drop for Tree<'_> {
    fn drop(&mut self) {
        // SAFETY: `Gpu::submit` waits for all that it starts.
        unsafe { self.functions.destroy_acceleration_structure(self.handle, None) }
    }
}
