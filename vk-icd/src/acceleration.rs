//! Acceleration structures, which are trees in a buffer, and what a build of one is given.

use ash::vk::{self, GeometryTypeKHR as Kind};
use spirv_compile::rays::{Encoding, Job, Kernel, Shape, Vertices};

use crate::Result;
use crate::buffer::Buffer;
use crate::device::Device;
use crate::ffi::{Given, Untyped, Wanted};

pub type BuildInfo<'a> = Given<vk::AccelerationStructureBuildGeometryInfoKHR<'a>>;

pub struct AccelerationStructure {
    /// Its memory may be bound later.
    buffer: Given<vk::Buffer>,
    offset: u64,
}

/// The member of a geometry's union that its type names.
pub enum Geometry<'a> {
    Triangles(&'a Given<vk::AccelerationStructureGeometryTrianglesDataKHR<'a>>),
    Boxes(&'a Given<vk::AccelerationStructureGeometryAabbsDataKHR<'a>>),
    Instances(&'a Given<vk::AccelerationStructureGeometryInstancesDataKHR<'a>>),
}

impl AccelerationStructure {
    pub fn new(info: &Given<vk::AccelerationStructureCreateInfoKHR>) -> Result<Self> {
        Ok(Self { buffer: *info.subject(), offset: info.offset })
    }

    pub fn address(&self) -> u64 {
        self.buffer.object::<Buffer>().map_or(0, |it| it.address(self.offset))
    }

    pub fn device_address(info: &Given<vk::AccelerationStructureDeviceAddressInfoKHR>) -> u64 {
        info.subject().address()
    }
}

/// `count` gives the primitives of each geometry.
pub fn shape(info: &BuildInfo, count: impl Fn(usize) -> u32) -> Shape {
    let geometries = info.geometries();
    let leaves = (0..geometries.len()).map(count).fold(0, u32::saturating_add);
    match geometries.first().map(|it| it.geometry_type) {
        _ if info.ty == vk::AccelerationStructureTypeKHR::TOP_LEVEL => Shape::of_instances(leaves),
        Some(Kind::AABBS) => Shape::of_boxes(leaves),
        _ => Shape::of_triangles(leaves),
    }
}

pub fn build_sizes(
    info: &BuildInfo,
    counts: Untyped,
    wanted: &mut Wanted<vk::AccelerationStructureBuildSizesInfoKHR>,
) {
    let shape = shape(info, |index| *counts.at(index * size_of::<u32>()));
    wanted.acceleration_structure_size = shape.tree_bytes();
    wanted.build_scratch_size = shape.scratch_bytes();
    wanted.update_scratch_size = shape.update_bytes();
}

/// What a serialised tree starts with: the UUIDs of the driver, and of the layout.
pub fn version(device: &Device) -> [u32; 8] {
    bytemuck::cast([device.physical.cache_uuid; 2])
}

pub fn compatibility(
    device: &Device,
    info: &Given<vk::AccelerationStructureVersionInfoKHR>,
) -> vk::AccelerationStructureCompatibilityKHR {
    match *info.version().at::<[u32; 8]>(0) == version(device) {
        true => vk::AccelerationStructureCompatibilityKHR::COMPATIBLE,
        false => vk::AccelerationStructureCompatibilityKHR::INCOMPATIBLE,
    }
}

/// `None` if a triangle's positions cannot have this format.
pub fn vertices(format: vk::Format) -> Option<Vertices> {
    use {Encoding::*, vk::Format as F};
    let (encoding, bits, channels) = match format {
        F::R32G32_SFLOAT => (Float, 32, 2),
        F::R32G32B32_SFLOAT | F::R32G32B32A32_SFLOAT => (Float, 32, 3),
        F::R16G16_SFLOAT => (Float, 16, 2),
        F::R16G16B16A16_SFLOAT => (Float, 16, 3),
        F::R16G16_SNORM => (Snorm, 16, 2),
        F::R16G16B16A16_SNORM => (Snorm, 16, 3),
        F::R16G16_UNORM => (Unorm, 16, 2),
        F::R16G16B16A16_UNORM => (Unorm, 16, 3),
        F::R8G8_SNORM => (Snorm, 8, 2),
        F::R8G8B8A8_SNORM => (Snorm, 8, 3),
        F::R8G8_UNORM => (Unorm, 8, 2),
        F::R8G8B8A8_UNORM => (Unorm, 8, 3),
        _ => return None,
    };
    Some(Vertices { encoding, bits, channels })
}

impl Geometry<'_> {
    /// The kernel that makes leaves of it. Tells `job` where they come from.
    pub fn leaves(
        &self,
        range: &vk::AccelerationStructureBuildRangeInfoKHR,
        job: &mut Job,
    ) -> Result<Kernel> {
        let offset = u64::from(range.primitive_offset);
        Ok(match self {
            Self::Triangles(given) => {
                let Some(vertices) = vertices(given.vertex_format) else {
                    log::error!("a tree cannot have vertices of {:?}", given.vertex_format);
                    return Err(vk::Result::ERROR_UNKNOWN);
                };
                let index_bytes = match given.index_type {
                    vk::IndexType::UINT32 => 4,
                    vk::IndexType::UINT16 => 2,
                    vk::IndexType::UINT8_KHR => 1,
                    _ => 0,
                };
                job.stride = given.vertex_stride as u32;
                job.source = given.vertices() + u64::from(range.first_vertex) * given.vertex_stride;
                match index_bytes {
                    0 => job.source += offset,
                    _ => job.indices = given.indices() + offset,
                }
                if given.transform() != 0 {
                    job.transform = given.transform() + u64::from(range.transform_offset);
                }
                Kernel::Triangles { vertices, index_bytes }
            }
            Self::Boxes(given) => {
                (job.source, job.stride) = (given.address() + offset, given.stride as u32);
                Kernel::Boxes
            }
            Self::Instances(given) => {
                let are_pointers = given.array_of_pointers != vk::FALSE;
                let bytes = size_of::<vk::AccelerationStructureInstanceKHR>();
                job.source = given.address() + offset;
                job.stride = if are_pointers { size_of::<u64>() } else { bytes } as u32;
                Kernel::Instances { are_pointers }
            }
        })
    }
}
