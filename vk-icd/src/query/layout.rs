//! What a query holds: counters of 64 bits, sampled at its beginning and at its end, and then a word
//! that says that they are there. Each result is a sum of differences.

use amdgpu::pm4::statistics::Counter;
use ash::vk::{self, QueryPipelineStatisticFlags as Statistic, QueryType};

use crate::Result;
use crate::gpu::Chip;

/// A render back end's two counters, and what the availability word is padded to.
pub const PAIR_BYTES: u64 = 16;

/// In a sample of the chip's statistics, and of a stream's: what shaders count comes after them.
pub(super) const SHADER_STATISTIC: u32 = 14;
pub(super) const TASK_INVOCATIONS: u32 = 15;
pub(super) const MESH_INVOCATIONS: u32 = 16;
pub(super) const STREAM_NEEDED: u32 = 0;
pub(super) const STREAM_WRITTEN: u32 = 1;
pub(super) const SHADER_GENERATED: u32 = 2;

/// In the order of Vulkan's results.
const STATISTICS: [(Statistic, Counter); 11] = [
    (Statistic::INPUT_ASSEMBLY_VERTICES, Counter::InputVertices),
    (Statistic::INPUT_ASSEMBLY_PRIMITIVES, Counter::InputPrimitives),
    (Statistic::VERTEX_SHADER_INVOCATIONS, Counter::VertexInvocations),
    (Statistic::GEOMETRY_SHADER_INVOCATIONS, Counter::GeometryInvocations),
    (Statistic::GEOMETRY_SHADER_PRIMITIVES, Counter::GeometryPrimitives),
    (Statistic::CLIPPING_INVOCATIONS, Counter::ClipperInvocations),
    (Statistic::CLIPPING_PRIMITIVES, Counter::ClipperPrimitives),
    (Statistic::FRAGMENT_SHADER_INVOCATIONS, Counter::PixelInvocations),
    (Statistic::TESSELLATION_CONTROL_SHADER_PATCHES, Counter::HullPatches),
    (Statistic::TESSELLATION_EVALUATION_SHADER_INVOCATIONS, Counter::DomainInvocations),
    (Statistic::COMPUTE_SHADER_INVOCATIONS, Counter::ComputeInvocations),
];

/// Where a tree's header has the result of a query of it.
pub(super) fn field_of_tree(kind: QueryType) -> Option<u32> {
    use spirv_compile::rays::header;
    match kind {
        QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR
        | QueryType::ACCELERATION_STRUCTURE_SIZE_KHR => Some(header::COMPACT_BYTES),
        QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => Some(header::SERIALIZED_BYTES),
        QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR => {
            Some(header::INSTANCES)
        }
        _ => None,
    }
}

/// A counter at the beginning and at the end, by their indices.
pub type Pair = [u32; 2];

#[derive(Clone, Hash)]
pub struct Layout {
    pub counters: u32,
    /// The index of the first counter from the end.
    pub end: u32,
    pub results: Vec<Vec<Pair>>,
}

impl Layout {
    pub fn new(info: &vk::QueryPoolCreateInfo, chip: &Chip) -> Result<Self> {
        let sampled = |end: u32, results: &[&[u32]]| {
            let pairs =
                |counters: &&[u32]| counters.iter().map(|&begin| [begin, end + begin]).collect();
            Self { counters: 2 * end, end, results: results.iter().map(pairs).collect() }
        };
        Ok(match info.query_type {
            // Each render back end has its two side by side.
            QueryType::OCCLUSION => {
                let pairs = (0..chip.render_backends).map(|backend| [2 * backend, 2 * backend + 1]);
                Self { counters: 2 * chip.render_backends, end: 1, results: vec![pairs.collect()] }
            }
            // Its beginning stays zero.
            QueryType::TIMESTAMP => sampled(1, &[&[0]]),
            kind if field_of_tree(kind).is_some() => sampled(1, &[&[0]]),
            QueryType::MESH_PRIMITIVES_GENERATED_EXT => sampled(1, &[&[0]]),
            QueryType::PIPELINE_STATISTICS => {
                let wanted =
                    STATISTICS.iter().filter(|(flag, _)| info.pipeline_statistics.contains(*flag));
                let mut sums = Vec::from_iter(wanted.map(|&(_, counter)| match counter {
                    Counter::GeometryPrimitives => vec![counter as u32, SHADER_STATISTIC],
                    _ => vec![counter as u32],
                }));
                for (flag, index) in [
                    (Statistic::TASK_SHADER_INVOCATIONS_EXT, TASK_INVOCATIONS),
                    (Statistic::MESH_SHADER_INVOCATIONS_EXT, MESH_INVOCATIONS),
                ] {
                    sums.extend(info.pipeline_statistics.contains(flag).then(|| vec![index]));
                }
                sampled(MESH_INVOCATIONS + 2, &Vec::from_iter(sums.iter().map(Vec::as_slice)))
            }
            QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => {
                sampled(2, &[&[STREAM_WRITTEN], &[STREAM_NEEDED]])
            }
            QueryType::PRIMITIVES_GENERATED_EXT => {
                sampled(4, &[&[STREAM_NEEDED, SHADER_GENERATED]])
            }
            _ => return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT),
        })
    }

    pub fn bytes(&self) -> u64 {
        8 * u64::from(self.counters) + PAIR_BYTES
    }
}
