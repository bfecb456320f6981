//! Contexts, and the submission of command buffers.

use std::time::Duration;

use amdgpu::pm4::Ring;
use bytemuck::Pod;
use gpu_sim::IndirectBuffer;

use crate::abi::{self, chunk};
use crate::buffers::Deferred;
use crate::info::IB_ALIGNMENT;
use crate::node::Node;
use crate::sync::Point;
use crate::system::{self, Caller};
use crate::{Errno, Result};

/// What the chunks of a submission ask for.
#[derive(Default)]
struct Job {
    graphics: Vec<IndirectBuffer>,
    compute: Vec<IndirectBuffer>,
    signals: Vec<Point>,
    user_fence: Option<abi::FenceChunk>,
}

fn entries<T: Pod>(caller: Caller, chunk: &abi::Chunk) -> Result<Vec<T>> {
    caller.read_array(chunk.data, chunk.dwords / (size_of::<T>() / 4) as u32)
}

impl Node {
    /// Gfx8's compute ring has forms of packets that are not modelled.
    pub fn ring_of(&self, engine: u32) -> Option<Ring> {
        match engine {
            abi::ENGINE_GFX => Some(Ring::Graphics),
            abi::ENGINE_COMPUTE if self.device.options().target.generation.major() > 8 => {
                Some(Ring::Compute)
            }
            _ => None,
        }
    }

    pub fn context(&self, request: abi::Context) -> Result<[u32; 4]> {
        let contexts = &mut self.state().contexts;
        let first_word = match request.operation {
            abi::CONTEXT_ALLOCATE => contexts.insert(()),
            abi::CONTEXT_FREE => contexts.remove(request.id).map(|()| 0)?,
            abi::CONTEXT_QUERY_STATE2 => {
                contexts.get(request.id)?;
                let guilty = abi::CONTEXT_RESET | abi::CONTEXT_GUILTY;
                self.device.wait(0, Duration::ZERO).map_or(guilty, |_| 0)
            }
            other => return Err(Errno::unsupported(format_args!("AMDGPU_CTX operation {other}"))),
        };
        Ok([first_word, 0, 0, 0])
    }

    pub fn submit(&self, caller: Caller, request: abi::Submission) -> Result<u64> {
        let mut job = Job::default();
        for pointer in caller.read_array(request.chunks, request.chunk_count)? {
            self.read_chunk(caller, &caller.read(pointer)?, &mut job)?;
        }

        if !(1..=abi::MAX_IBS_IN_SUBMISSION).contains(&job.graphics.len().max(job.compute.len())) {
            return Err(Errno::INVALID);
        }

        let mut state = self.state();
        state.contexts.get(request.context).map_err(|_| Errno::INVALID)?;
        for signal in &job.signals {
            state.sync_objects.get(signal.handle)?;
        }
        let user_fence = job.user_fence.map(|fence| -> Result<_> {
            let (block, offset) =
                (&state.buffers.handles.get(fence.handle)?.block, fence.offset.into());
            block.span().load::<u64>(offset).map_err(|_| Errno::INVALID)?;
            Ok(Deferred::WriteFence(block.clone(), offset))
        });
        let user_fence = user_fence.transpose()?;

        let submission = match (&job.graphics[..], &job.compute[..]) {
            (graphics, []) => self.device.submit(Ring::Graphics, graphics),
            ([], compute) => self.device.submit(Ring::Compute, compute),
            (graphics, compute) => self.device.submit_gang(graphics, compute),
        };
        let submission = submission.map_err(|_| Errno(libc::ECANCELED))?;
        state.last_submission = submission;
        state.buffers.deferred.extend(user_fence.map(|write| (submission, write)));
        for signal in job.signals {
            self.add_fence(&mut state, signal, submission)?;
        }
        Ok(submission)
    }

    /// The rings run in one order, so a fence to wait for need only exist.
    fn read_chunk(&self, caller: Caller, chunk: &abi::Chunk, job: &mut Job) -> Result<()> {
        match chunk.id {
            chunk::IB => {
                let ib: abi::IbChunk = caller.read(chunk.data)?;
                let ring =
                    self.ring_of(ib.engine).filter(|_| ib.flags & abi::IB_CONSTANT_ENGINE == 0);
                let ring = ring.ok_or_else(|| {
                    Errno::unsupported("an engine other than graphics and compute")
                })?;

                if ib.bytes == 0 || !(ib.address as u32 | ib.bytes).is_multiple_of(IB_ALIGNMENT) {
                    return Err(Errno::unsupported("an empty, misaligned or unpadded buffer"));
                }
                let buffers =
                    if ring == Ring::Graphics { &mut job.graphics } else { &mut job.compute };
                buffers.push(IndirectBuffer { address: ib.address, dwords: ib.bytes / 4 });
            }
            chunk::FENCE => job.user_fence = Some(caller.read(chunk.data)?),
            chunk::SYNCOBJ_IN => {
                for handle in entries(caller, chunk)? {
                    self.fence_at(Point::binary(handle), 0)?;
                }
            }
            chunk::TIMELINE_WAIT => {
                for wait in entries::<abi::TimelineChunk>(caller, chunk)? {
                    self.fence_at(Point { handle: wait.handle, value: wait.point }, wait.flags)?;
                }
            }
            chunk::SYNCOBJ_OUT => {
                job.signals.extend(entries(caller, chunk)?.into_iter().map(Point::binary));
            }
            chunk::TIMELINE_SIGNAL => {
                let point = |at: abi::TimelineChunk| Point { handle: at.handle, value: at.point };
                job.signals.extend(entries(caller, chunk)?.into_iter().map(point));
            }
            // Every buffer is always resident.
            chunk::BO_HANDLES | chunk::DEPENDENCIES | chunk::SCHEDULED_DEPENDENCIES => {}
            other => return Err(Errno::unsupported(format_args!("AMDGPU_CS chunk {other}"))),
        }
        Ok(())
    }

    /// Returns whether it is still running.
    pub fn wait_for_submission(&self, request: abi::WaitSubmission) -> Result<u64> {
        let submission = request.submission.min(self.state().last_submission);
        Ok(u64::from(!self.wait(submission, system::time_until(request.deadline))))
    }
}
