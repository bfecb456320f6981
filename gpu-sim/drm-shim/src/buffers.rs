//! Buffer objects, and their mappings in the GPU's address space.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::os::fd::AsFd;
use std::sync::Arc;

use gpu_sim::memory::{Block, PAGE_SIZE};

use crate::info::{ADDRESS_RANGES, HEAP_SIZE};
use crate::node::{Handles, Node};
use crate::{Errno, Result, abi, system};

pub struct Buffer {
    pub block: Arc<Block>,
    /// Where it is in the node's file.
    offset: u64,
    metadata: Box<abi::Metadata>,
    is_mappable: bool,
    /// The address and size of each mapping that it has had.
    mappings: BTreeSet<(u64, u64)>,
}

#[derive(Default)]
pub struct Buffers {
    pub handles: Handles<Buffer>,
    /// The size of all that are alive.
    pub bytes: u64,
    /// Offsets are never used twice, so a new buffer is always zero.
    file_size: u64,
    /// What to do once each submission has ended, oldest first.
    pub deferred: VecDeque<(u64, Deferred)>,
}

pub enum Deferred {
    Free(Buffer),
    /// Writes the submission's number at an offset.
    WriteFence(Arc<Block>, u64),
}

impl Node {
    pub fn create_buffer(&self, request: abi::GemCreate) -> Result<[u32; 2]> {
        // The device has one client, which may use all of GDS. So such a buffer is only a handle.
        if request.domains & !(abi::MEMORY_DOMAINS | abi::DOMAIN_GDS | abi::DOMAIN_OA) != 0 {
            return Err(Errno::unsupported("buffers in GWS"));
        }
        if request.size > HEAP_SIZE {
            return Err(Errno(libc::ENOMEM));
        }
        let buffers = &mut self.state().buffers;
        let (offset, size) = (buffers.file_size, request.size.max(1).next_multiple_of(PAGE_SIZE));
        self.file.set_len(offset + size)?;
        let block = Arc::new(Block::of_file(self.file.as_fd(), offset, size)?);
        buffers.file_size += size;
        buffers.bytes += size;
        let is_mappable = request.flags & abi::CREATE_NO_CPU_ACCESS == 0;
        let (metadata, mappings) = (Box::new([0; _]), BTreeSet::new());
        let buffer = Buffer { block, offset, metadata, is_mappable, mappings };
        Ok([buffers.handles.insert(buffer), 0])
    }

    pub fn close_buffer(&self, handle: u32) -> Result<()> {
        let state = &mut *self.state();
        let buffer = state.buffers.handles.remove(handle)?;
        state.buffers.deferred.push_back((state.last_submission, Deferred::Free(buffer)));
        Ok(())
    }

    /// Does what waited for submissions that have now ended.
    pub fn retire(&self) {
        let buffers = &mut self.state().buffers;
        while let Some((submission, work)) =
            buffers.deferred.pop_front_if(|(submission, _)| self.has_ended(*submission))
        {
            match work {
                Deferred::Free(Buffer { block, offset, mappings, .. }) => {
                    for (address, size) in mappings {
                        self.device
                            .change_mappings(|memory| memory.unmap_block(&block, address, size));
                    }
                    system::release_pages(&self.file, offset, block.size());
                    buffers.bytes -= block.size();
                }
                Deferred::WriteFence(block, offset) => {
                    // The submission checked the offset.
                    let _ = block.span().store(offset, submission);
                }
            }
        }
    }

    /// The offset to give to `mmap`.
    pub fn buffer_offset(&self, handle: u32) -> Result<u64> {
        let mut state = self.state();
        let buffer = state.buffers.handles.get(handle)?;
        buffer.is_mappable.then_some(buffer.offset).ok_or(Errno(libc::EPERM))
    }

    pub fn buffer_metadata(&self, request: &mut abi::GemMetadata) -> Result<()> {
        let mut state = self.state();
        let buffer = state.buffers.handles.get(request.handle)?;
        match request.operation {
            abi::METADATA_SET => *buffer.metadata = request.data,
            abi::METADATA_GET => request.data = *buffer.metadata,
            _ => return Err(Errno::INVALID),
        }
        Ok(())
    }

    /// Returns whether the buffer is still busy. Any submission may be using it.
    pub fn wait_for_buffer(&self, request: abi::GemWaitIdle) -> Result<[u32; 2]> {
        self.state().buffers.handles.get(request.handle)?;
        let last = self.state().last_submission;
        Ok([u32::from(!self.wait(last, system::time_until(request.deadline))), 0])
    }

    pub fn change_mapping(&self, request: abi::GemVa) -> Result<()> {
        let abi::GemVa { handle, operation, flags, address, offset, size, .. } = request;
        let holds = |range: &Range<u64>| range.contains(&address) && size <= range.end - address;
        if !ADDRESS_RANGES.iter().any(holds) || !(address | size).is_multiple_of(PAGE_SIZE) {
            return Err(Errno::INVALID);
        }
        // Pages without memory are not modelled. They stay unmapped, so any use of one is a fault.
        let unbacked = flags & abi::VA_PARTIALLY_RESIDENT != 0;
        let operation = if unbacked { abi::VA_CLEAR } else { operation };
        let mut state = self.state();
        self.device.change_mappings(|memory| match operation {
            abi::VA_MAP if memory.maps_any(address, size) => Err(Errno::INVALID),
            abi::VA_MAP | abi::VA_REPLACE => {
                let buffer = state.buffers.handles.get(handle)?;
                buffer.mappings.insert((address, size));
                memory.map(address, buffer.block.clone(), offset, size).map_err(|_| Errno::INVALID)
            }
            abi::VA_UNMAP | abi::VA_CLEAR => {
                memory.unmap(address, size);
                Ok(())
            }
            _ => Err(Errno::INVALID),
        })
    }
}
