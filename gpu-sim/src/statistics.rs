//! The counters of pipeline statistics, and those of the streams.

use std::ops::AddAssign;

pub(crate) use amdgpu::pm4::statistics::Counter;

pub(crate) const STREAMS: usize = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Statistics {
    /// By [`Counter`].
    pub pipeline: [u64; Counter::ComputeInvocations as usize + 1],
    /// The primitives that needed room, and those that were written.
    pub streams: [[u64; 2]; STREAMS],
}

impl Statistics {
    #[inline]
    pub fn count(&mut self, counter: Counter, amount: usize) {
        let count = &mut self.pipeline[counter as usize];
        *count = count.wrapping_add(amount as u64);
    }
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        let own = self.pipeline.iter_mut().chain(self.streams.as_flattened_mut());
        let others = other.pipeline.iter().chain(other.streams.as_flattened());
        own.zip(others).for_each(|(own, other)| *own = own.wrapping_add(*other));
    }
}
