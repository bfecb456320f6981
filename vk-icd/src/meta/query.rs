//! Copies the results of queries to a buffer. [`crate::query`] has their layout.

use amdgpu::descriptor::BufferDescriptor;
use ash::vk::{self, QueryResultFlags as Flag};
use rspirv::spirv::{BuiltIn, Capability, Op};

use super::builder::{BOOL, Builder, Dwords, Scalar, Type, Value};
use super::{Internal, InternalShader};
use crate::buffer::Buffer;
use crate::command::Recorder;
use crate::query::{Layout, Pair, QueryPool};

const QUERIES_IN_GROUP: u32 = 64;

/// An invocation copies one query from binding 0 to binding 1. The push constants are the number of
/// queries and the dwords between their results.
#[derive(Hash)]
struct CopyResults {
    layout: Layout,
    flags: Flag,
}

impl InternalShader for CopyResults {
    fn build(&self) -> Vec<u32> {
        let mut b = Builder::compute([QUERIES_IN_GROUP, 1, 1]);
        b.module.capability(Capability::Int64);
        let id = b.input(BuiltIn::GlobalInvocationId, Type(Scalar::Uint, 3));
        let (query, count) = (b.component(id, 0), b.push_constant(0, Scalar::Uint));
        let exists = b.op(Op::ULessThan, BOOL, &[query, count]);
        b.only_if(exists, |b| self.copy(b, query));
        b.finish()
    }
}

impl CopyResults {
    fn copy(&self, b: &mut Builder, query: Value) {
        let (pool, output) = (b.buffer(0), b.buffer(1));
        let start = b.with_uint(Op::IMul, query, self.layout.bytes() as u32 / 4);
        let stride = b.push_constant(1, Scalar::Uint);
        let place = b.binary(Op::IMul, query, stride);
        let width = if self.flags.contains(Flag::TYPE_64) { 2 } else { 1 };
        let store = |b: &mut Builder, first: u32, dwords: [Value; 2]| {
            for (offset, dword) in (first..first + width).zip(dwords) {
                let index = b.with_uint(Op::IAdd, place, offset);
                b.store(output, index, dword);
            }
        };

        let (available, zero) = (load(b, pool, start, 2 * self.layout.counters), b.uint(0));
        let results = (0..).step_by(width as usize).zip(&self.layout.results);
        if self.flags.contains(Flag::WITH_AVAILABILITY) {
            store(b, width * self.layout.results.len() as u32, [available, zero]);
        }
        if self.flags.contains(Flag::PARTIAL) {
            results.clone().for_each(|(first, _)| store(b, first, [zero; 2]));
        }
        let is_available = b.op(Op::INotEqual, BOOL, &[available, zero]);
        b.only_if(is_available, |b| {
            for (first, pairs) in results {
                let sum = Self::sum(b, pool, start, pairs);
                let halves = b.op(Op::Bitcast, Type(Scalar::Uint, 2), &[sum]);
                let halves = [0, 1].map(|half| b.component(halves, half));
                store(b, first, halves);
            }
        });
    }

    fn sum(b: &mut Builder, pool: Dwords, start: Value, pairs: &[Pair]) -> Value {
        let zero = b.uint(0);
        let zero = b.convert(Op::UConvert, Scalar::Uint64, zero);
        pairs.iter().fold(zero, |sum, pair| {
            let [begin, end] = pair.map(|counter| {
                let halves = [0, 1].map(|half| load(b, pool, start, 2 * counter + half));
                let halves = b.vector(&halves);
                b.op(Op::Bitcast, sum.ty, &[halves])
            });
            let difference = b.binary(Op::ISub, end, begin);
            b.binary(Op::IAdd, sum, difference)
        })
    }
}

fn load(b: &mut Builder, from: Dwords, start: Value, offset: u32) -> Value {
    let index = b.with_uint(Op::IAdd, start, offset);
    b.load(from, index)
}

impl Recorder {
    #[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
    pub fn copy_query_results(
        &mut self,
        pool: &QueryPool,
        first: u32,
        count: u32,
        buffer: &Buffer,
        offset: u64,
        stride: u64,
        flags: Flag,
    ) {
        if flags.contains(Flag::WAIT) {
            (first..first + count)
                .for_each(|query| self.wait_until_set(pool.availability_address(query)));
        }
        self.barrier();
        let queries = BufferDescriptor::raw(pool.address(first), pool.bytes(count) as u32);
        let results = buffer.descriptor(offset, vk::WHOLE_SIZE);
        let internal = Internal {
            shader: CopyResults { layout: pool.layout.clone(), flags: flags & !Flag::WAIT },
            descriptors: &[
                &queries.to_words(self.device.generation()),
                &results.to_words(self.device.generation()),
            ],
            push: &[count, (stride / 4) as u32],
        };
        self.dispatch_internal(&internal, [count.div_ceil(QUERIES_IN_GROUP), 1, 1]);
    }
}
