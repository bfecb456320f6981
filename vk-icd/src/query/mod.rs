//! Query pools, and their results on the host.

mod commands;
mod layout;

use std::mem::MaybeUninit;

use ash::vk;
pub use commands::ActiveQueries;
pub use layout::{Layout, PAIR_BYTES, Pair};

use crate::Result;

use crate::device::Device;
use crate::ffi::Given;
use crate::gpu::Block;
use crate::monitor::FOREVER;

pub struct QueryPool {
    memory: Block,
    kind: vk::QueryType,
    pub layout: Layout,
}

impl QueryPool {
    pub fn new(device: &Device, info: &Given<vk::QueryPoolCreateInfo>) -> Result<Self> {
        let layout = Layout::new(info, &device.physical.chip)?;
        let memory = device.uncached_heap.allocate(u64::from(info.query_count) * layout.bytes())?;
        let pool = Self { memory, kind: info.query_type, layout };
        pool.reset(0, info.query_count);
        Ok(pool)
    }

    /// The bytes that so many queries take, and so the offset of the query with that number.
    pub fn bytes(&self, queries: u32) -> u64 {
        u64::from(queries) * self.layout.bytes()
    }

    pub fn address(&self, query: u32) -> u64 {
        self.memory.address() + self.bytes(query)
    }

    fn end_address(&self, query: u32) -> u64 {
        self.address(query) + 8 * u64::from(self.layout.end)
    }

    pub fn availability_address(&self, query: u32) -> u64 {
        self.address(query + 1) - PAIR_BYTES
    }

    pub fn reset(&self, first: u32, count: u32) {
        const ZEROS: &[u8] = &[0; 4096];
        let (start, size) = (self.bytes(first), self.bytes(count));
        for done in (0..size).step_by(ZEROS.len()) {
            self.memory.write(start + done, &ZEROS[..ZEROS.len().min((size - done) as usize)]);
        }
    }

    fn result(&self, query: u32) -> Option<Vec<u64>> {
        let available = self.memory.read::<u32>(self.bytes(query + 1) - PAIR_BYTES, 1) != [0];
        available.then(|| {
            let counters =
                self.memory.read::<u64>(self.bytes(query), self.layout.counters as usize);
            let difference = |&[begin, end]: &Pair| {
                counters[end as usize].wrapping_sub(counters[begin as usize])
            };
            self.layout
                .results
                .iter()
                .map(|pairs| pairs.iter().map(difference).fold(0, u64::wrapping_add))
                .collect()
        })
    }

    pub fn results(
        device: &Device,
        pool: &Self,
        first: u32,
        count: u32,
        bytes: &mut [MaybeUninit<u8>],
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> Result {
        use vk::QueryResultFlags as Flag;
        let width = if flags.contains(Flag::TYPE_64) { 8 } else { 4 };
        let mut outcome = Ok(());
        for index in 0..count {
            let is_ready = || !flags.contains(Flag::WAIT) || pool.result(first + index).is_some();
            device.monitor.wait(FOREVER, is_ready)?;
            let result = pool.result(first + index);
            let value = |at: usize| {
                result.as_ref().map(|all| all[at]).or(flags.contains(Flag::PARTIAL).then_some(0))
            };
            let values = (0..pool.layout.results.len()).map(value);
            let availability =
                flags.contains(Flag::WITH_AVAILABILITY).then_some(result.is_some().into());
            let places = bytes[(u64::from(index) * stride) as usize..].chunks_exact_mut(width);
            for (place, value) in places.zip(values.chain([availability])) {
                if let Some(value) = value {
                    place.write_copy_of_slice(&value.to_le_bytes()[..width]);
                }
            }
            if result.is_none() {
                outcome = Err(vk::Result::NOT_READY);
            }
        }
        outcome
    }
}
