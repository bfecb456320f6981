//! The command processor.

use crate::queue::Queue;
use crate::{Fault, IndirectBuffer, Result};

pub(crate) struct Processor<'q> {
    queue: &'q Queue,
}

impl<'q> Processor<'q> {
    pub fn new(queue: &'q Queue) -> Result<Self> {
        Ok(Self { queue })
    }

    pub fn run(&mut self, _buffers: &[IndirectBuffer]) -> Result<()> {
        let _ = (self.queue.memory(), self.queue.is_closed());
        Err(Fault::unsupported("packets"))
    }
}
