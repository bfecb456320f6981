//! A chip under the amdgpu kernel driver. This has never run on silicon.
//!
//! Every buffer is always resident, so a submission is just its packets. The kernel ends it with a
//! fence that flushes the colour and depth caches and writes L2 back.

mod buffer;
mod probe;

use std::io;
use std::sync::Arc;

use amdgpu::pm4::Ring;
use amdgpu_drm as abi;
use ash::vk;
use bytemuck::Zeroable;
pub use probe::Card;

use super::{Commands, Gpu, Memory, Placement};
use crate::Result;

pub struct Kernel {
    card: Arc<Card>,
    context: u32,
    /// On gfx11, the counter by which workgroups take turns at transform feedback. A submission has
    /// it only if it lists it.
    ordered_counter: Option<abi::ListedBuffer>,
}

impl Kernel {
    pub fn open(card: Arc<Card>) -> Result<Self> {
        let refused = |error: io::Error| {
            log::error!("the kernel gives no context: {error}");
            vk::Result::ERROR_INITIALIZATION_FAILED
        };
        let context = card.node.context(abi::CONTEXT_ALLOCATE, 0).map_err(refused)?;
        let mut kernel = Self { card, context, ordered_counter: None };
        if kernel.card.chip.target.has_feedback_registers {
            let (domains, flags) = (abi::DOMAIN_OA, abi::CREATE_NO_CPU_ACCESS);
            let request = abi::GemCreate { size: 1, alignment: 1, domains, flags };
            let handle = kernel.card.node.create_buffer(request).map_err(refused)?;
            kernel.ordered_counter = Some(abi::ListedBuffer { handle, priority: 0 });
        }
        Ok(kernel)
    }
}

fn engine(ring: Ring) -> u32 {
    match ring {
        Ring::Graphics => abi::ENGINE_GFX,
        Ring::Compute => abi::ENGINE_COMPUTE,
    }
}

fn lost(error: io::Error) -> vk::Result {
    log::error!("device lost: {error}");
    vk::Result::ERROR_DEVICE_LOST
}

impl Gpu for Kernel {
    fn allocate(&self, size: u64, placement: Placement) -> Result<Arc<dyn Memory>> {
        let buffer = buffer::Buffer::new(&self.card, size, placement).map_err(|error| {
            log::info!("the kernel gives no buffer of {size} bytes: {error}");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        })?;
        Ok(Arc::new(buffer))
    }

    fn timestamp(&self) -> Result<u64> {
        self.card.node.query(abi::query::TIMESTAMP, [0; 4]).map_err(lost)
    }

    fn submit(&self, ring: Ring, commands: &[Commands]) -> Result<u64> {
        let convert = |ring, (address, dwords): (u64, u32)| abi::IbChunk {
            address,
            bytes: 4 * dwords,
            engine: engine(ring),
            ..Zeroable::zeroed()
        };
        // The last buffer's ring leads a gang.
        let tasks = commands.iter().filter_map(|it| Some(convert(Ring::Compute, it.tasks?)));
        let buffers = Vec::from_iter(
            tasks.chain(commands.iter().map(|it| convert(ring, (it.address, it.dwords)))),
        );
        let counter = self.ordered_counter.filter(|_| ring == Ring::Graphics);
        self.card.node.submit(self.context, &buffers, counter.as_slice()).map_err(lost)
    }

    fn wait(&self, ring: Ring, submission: u64) -> Result {
        let (node, context) = (&self.card.node, self.context);
        let request = abi::WaitSubmission {
            submission,
            deadline: u64::MAX,
            engine: engine(ring),
            context,
            ..Zeroable::zeroed()
        };
        while node.wait(request).map_err(lost)? {}
        // A reset signals every fence, so only the context tells whether the work was done.
        let state = node.context(abi::CONTEXT_QUERY_STATE2, context).map_err(lost)?;
        if state & (abi::CONTEXT_RESET | abi::CONTEXT_VRAM_LOST) != 0 {
            return Err(lost(io::Error::other("the kernel has reset the GPU")));
        }
        Ok(())
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let node = &self.card.node;
        let closed = self.ordered_counter.map_or(Ok(()), |it| node.close_buffer(it.handle));
        if let Err(error) = closed.and(node.context(abi::CONTEXT_FREE, self.context)) {
            log::warn!("the kernel does not free a context: {error}");
        }
    }
}
