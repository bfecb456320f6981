//! Copies the results of queries to a buffer. [`crate::query`] has their layout.

use amdgpu::descriptor::BufferDescriptor;
use ash::vk::{self, QueryResultFlags as Flag};
use rspirv::spirv::{BuiltIn, Capability, Op};

use super::builder::{BOOL, Builder, Dwords, Scalar, Type, Value};
use super::{Internal, InternalShader};
use crate::buffer::Buffer;
use crate::command::Recorder;
use crate::query::{PAIR_BYTES, QueryPool};

const QUERIES_IN_GROUP: u32 = 64;
const PAIR_DWORDS: u32 = PAIR_BYTES as u32 / 4;

/// An invocation copies one query from binding 0 to binding 1. The push constants are the number of
/// queries and the dwords between their results.
#[derive(Hash)]
struct CopyResults {
    pairs: u32,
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
        let (pool, results) = (b.buffer(0), b.buffer(1));
        let start = b.with_uint(Op::IMul, query, (self.pairs + 1) * PAIR_DWORDS);
        let stride = b.push_constant(1, Scalar::Uint);
        let place = b.binary(Op::IMul, query, stride);
        let width = if self.flags.contains(Flag::TYPE_64) { 2 } else { 1 };
        let store = |b: &mut Builder, first: u32, dwords: [Value; 2]| {
            for (offset, dword) in (first..first + width).zip(dwords) {
                let index = b.with_uint(Op::IAdd, place, offset);
                b.store(results, index, dword);
            }
        };

        let (available, zero) = (load(b, pool, start, self.pairs * PAIR_DWORDS), b.uint(0));
        if self.flags.contains(Flag::WITH_AVAILABILITY) {
            store(b, width, [available, zero]);
        }
        if self.flags.contains(Flag::PARTIAL) {
            store(b, 0, [zero; 2]);
        }
        let is_available = b.op(Op::INotEqual, BOOL, &[available, zero]);
        b.only_if(is_available, |b| {
            let sum = self.sum(b, pool, start);
            let halves = b.op(Op::Bitcast, Type(Scalar::Uint, 2), &[sum]);
            let halves = [0, 1].map(|half| b.component(halves, half));
            store(b, 0, halves);
        });
    }

    fn sum(&self, b: &mut Builder, pool: Dwords, start: Value) -> Value {
        let zero = b.uint(0);
        let zero = b.convert(Op::UConvert, Scalar::Uint64, zero);
        (0..self.pairs).fold(zero, |sum, pair| {
            let [begin, end] = [0, 2].map(|offset| {
                let halves =
                    [0, 1].map(|half| load(b, pool, start, pair * PAIR_DWORDS + offset + half));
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
            shader: CopyResults { pairs: pool.pairs, flags: flags & !Flag::WAIT },
            descriptors: &[
                &queries.to_words(self.device.generation()),
                &results.to_words(self.device.generation()),
            ],
            push: &[count, (stride / 4) as u32],
        };
        self.dispatch_internal(&internal, [count.div_ceil(QUERIES_IN_GROUP), 1, 1]);
    }
}
