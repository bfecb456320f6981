//! Beginning and ending queries.

use amdgpu::pm4::statistics::{Counter, STREAM_EVENTS};
use amdgpu::pm4::{CopyDestination, CopySource, Packet, ReleaseData, Ring};
use amdgpu::registers::VGT_EVENT_TYPE::*;
use amdgpu::registers::{COMPUTE_PIPELINESTAT_ENABLE, RegisterMap};
use ash::vk::QueryType;
use spirv_compile::{PrimitiveCounter, TaskRing};

use super::QueryPool;
use super::layout::{
    MESH_INVOCATIONS, SHADER_GENERATED, SHADER_STATISTIC, STREAM_NEEDED, STREAM_WRITTEN,
    TASK_INVOCATIONS, field_of_tree,
};
use crate::acceleration::AccelerationStructure;
use crate::command::Recorder;

/// How many queries of each kind that counts primitives or invocations are active.
#[derive(Clone, Copy, Default)]
pub struct ActiveQueries {
    pub statistics: u32,
    pub feedback: u32,
    pub generated: u32,
}

impl ActiveQueries {
    pub fn any(self) -> bool {
        self.statistics + self.feedback + self.generated > 0
    }
}

impl Recorder {
    pub fn reset_queries(&mut self, pool: &QueryPool, first: u32, count: u32) {
        // Vulkan orders this after the queries' earlier uses, with no barrier.
        self.barrier();
        self.fill_memory(pool.address(first), 0, pool.bytes(count));
    }

    pub fn begin_query(&mut self, pool: &QueryPool, query: u32) {
        self.begin_stream_query(pool, query, 0);
    }

    pub fn end_query(&mut self, pool: &QueryPool, query: u32) {
        self.end_stream_query(pool, query, 0);
    }

    pub fn begin_stream_query(&mut self, pool: &QueryPool, query: u32, stream: u32) {
        self.set_active(pool.kind, true);
        self.sample(pool.kind, stream, pool.address(query));
    }

    pub fn end_stream_query(&mut self, pool: &QueryPool, query: u32, stream: u32) {
        self.sample(pool.kind, stream, pool.end_address(query));
        self.set_active(pool.kind, false);
        self.make_available(pool, query);
    }

    fn set_active(&mut self, kind: QueryType, is_active: bool) {
        let mut queries = self.queries;
        let count = match kind {
            QueryType::OCCLUSION => return self.count_samples(is_active),
            QueryType::PIPELINE_STATISTICS => &mut queries.statistics,
            QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => &mut queries.feedback,
            _ => &mut queries.generated,
        };
        *count = if is_active { *count + 1 } else { count.saturating_sub(1) };
        self.set_queries(queries);
    }

    /// One switch serves the chip's statistics and its streams' counters. It is thrown again while
    /// any is active, since a secondary buffer counts a query that it only may inherit.
    fn set_queries(&mut self, queries: ActiveQueries) {
        if std::mem::replace(&mut self.queries, queries).any() || queries.any() {
            let event = if queries.any() { PIPELINESTAT_START } else { PIPELINESTAT_STOP };
            match self.stream.ring() {
                Ring::Graphics => self.stream.push(Packet::EventWrite { event, address: None }),
                Ring::Compute => self.stream.set(COMPUTE_PIPELINESTAT_ENABLE, queries.any().into()),
            }
        }
        self.mark_all_changed();
    }

    /// For the driver's own draws and dispatches.
    pub fn without_queries(&mut self, run: impl FnOnce(&mut Self)) {
        let active = self.queries;
        self.set_queries(ActiveQueries::default());
        run(self);
        self.set_queries(active);
    }

    /// Writes the counters of a query's beginning or end.
    fn sample(&mut self, kind: QueryType, stream: u32, address: u64) {
        use PrimitiveCounter::*;
        // A compute ring writes the one counter that it has.
        if self.stream.ring() == Ring::Compute {
            let address = Some(address + 8 * Counter::ComputeInvocations as u64);
            return self.stream.push(Packet::EventWrite { event: SAMPLE_PIPELINESTAT, address });
        }
        let target = self.device.target();
        let of_stream = (!target.has_ngg_feedback).then(|| STREAM_EVENTS[stream as usize]);
        let (event, by_shaders): (_, &[_]) = match kind {
            QueryType::OCCLUSION if self.stream.map() < RegisterMap::Gfx11 => {
                (Some(ZPASS_DONE), &[])
            }
            QueryType::OCCLUSION => (Some(PIXEL_PIPE_STAT_DUMP), &[]),
            QueryType::PIPELINE_STATISTICS
                if target.has_ngg && !target.counts_emitted_ngg_primitives =>
            {
                (Some(SAMPLE_PIPELINESTAT), &[(Emitted, SHADER_STATISTIC)])
            }
            QueryType::PIPELINE_STATISTICS => (Some(SAMPLE_PIPELINESTAT), &[]),
            QueryType::TRANSFORM_FEEDBACK_STREAM_EXT if target.has_ngg_feedback => {
                (None, &[(Needed(stream), STREAM_NEEDED), (Written(stream), STREAM_WRITTEN)])
            }
            QueryType::PRIMITIVES_GENERATED_EXT if target.has_ngg => {
                (of_stream, &[(Generated(stream), SHADER_GENERATED)])
            }
            QueryType::MESH_PRIMITIVES_GENERATED_EXT => (None, &[(MeshPrimitives, 0)]),
            _ => (of_stream, &[]),
        };
        let place = |counter: PrimitiveCounter| {
            self.device.primitive_counters.address() + u64::from(counter.offset())
        };
        let mut copied =
            Vec::from_iter(by_shaders.iter().map(|&(counter, index)| (place(counter), index)));
        if kind == QueryType::PIPELINE_STATISTICS && self.device.counts_meshes {
            let of_tasks = self
                .device
                .gang
                .as_ref()
                .map(|it| it.ring.address() + u64::from(TaskRing::INVOCATIONS));
            copied.push((place(MeshInvocations), MESH_INVOCATIONS));
            copied.extend(of_tasks.map(|it| (it, TASK_INVOCATIONS)));
        }
        if let Some(event) = event {
            self.stream.push(Packet::EventWrite { event, address: Some(address) });
        }
        if !copied.is_empty() {
            self.barrier();
        }
        copied
            .into_iter()
            .for_each(|(source, index)| self.copy_counter(address + 8 * u64::from(index), source));
    }

    fn copy_counter(&mut self, to: u64, from: u64) {
        let (source, destination) = (CopySource::Memory(from), CopyDestination::Memory(to));
        self.stream.push(Packet::CopyData { source, destination, wide: true });
    }

    pub fn measure_trees(
        &mut self,
        trees: Vec<&AccelerationStructure>,
        pool: &QueryPool,
        first: u32,
    ) {
        let field = field_of_tree(pool.kind).expect("the pool is for trees");
        for (query, tree) in (first..).zip(trees) {
            self.copy_counter(pool.end_address(query), tree.address() + u64::from(field));
            self.make_available(pool, query);
        }
    }

    pub fn write_timestamp(&mut self, pool: &QueryPool, query: u32) {
        self.write_when_done(pool.end_address(query), ReleaseData::Timestamp);
        self.make_available(pool, query);
    }

    /// With multiview a query takes a slot for each view. The first has the result, the rest zero.
    fn make_available(&mut self, pool: &QueryPool, query: u32) {
        for view in 0..self.graphics.targets.view_mask.count_ones().max(1) {
            self.write_when_done(pool.availability_address(query + view), ReleaseData::Word(1));
        }
    }
}
