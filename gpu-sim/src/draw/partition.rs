//! How the threads share a ring.
//!
//! Draws whose workgroups differ in size run at once, so each thread has a fixed part. Parts are
//! counted from the ring's end, where a ring that is smaller than its registers say soon shows.

use crate::workers::Machine;
use crate::{Fault, Result};

pub(super) struct Partition {
    /// The offset of the first thread's workgroup.
    last: u64,
    part: u64,
    /// How many threads may use the ring at once.
    pub threads: u32,
}

impl Partition {
    /// A workgroup needs `needed` of the ring's `bytes`, at a multiple of `unit`.
    pub fn new(machine: Machine, name: &str, bytes: u64, needed: u64, unit: u64) -> Result<Self> {
        let (units, needed) = (bytes / unit, needed.div_ceil(unit));
        let Some(last) = units.checked_sub(needed) else {
            return Err(Fault::hang(format_args!("the {name} ring has no room for a workgroup")));
        };
        let part = units / machine.queue.options.threads.get() as u64;
        let threads = if needed <= part { u32::MAX } else { 1 };
        Ok(Self { last: last * unit, part: part * unit, threads })
    }

    pub fn offset(&self, thread: u32) -> u64 {
        self.last - u64::from(thread) * self.part
    }
}
