//! The ioctls of an amdgpu render node.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;

use amdgpu_drm::{self as abi, ioctl};
use bytemuck::{Pod, Zeroable};

pub struct RenderNode(pub File);

/// As the kernel takes a pointer.
fn address<T>(pointer: *const T) -> u64 {
    pointer.expose_provenance() as u64
}

impl RenderNode {
    /// Gives the argument as the kernel left it, read as an `Out`, which must be no larger.
    ///
    /// # Safety
    /// `In` is the ioctl's argument, and its pointers are valid for what the kernel does with them.
    unsafe fn call<In: Pod, Out: Pod>(&self, number: u8, argument: In) -> io::Result<Out> {
        loop {
            let mut changed = argument;
            let request = abi::request::<In>(number) as _;
            // SAFETY: the caller's promise.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut changed) } == 0 {
                let output = &bytemuck::bytes_of(&changed)[..size_of::<Out>()];
                return Ok(bytemuck::pod_read_unaligned(output));
            }
            let error = io::Error::last_os_error();
            if !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) {
                return Err(error);
            }
        }
    }

    /// The name and version of the kernel's driver. Every render node answers this.
    pub fn driver(&self) -> io::Result<(String, [i32; 3])> {
        let mut room = [0u8; 64];
        let name = abi::Text { length: room.len() as u64, pointer: address(room.as_mut_ptr()) };
        let request = abi::Version { name, ..Zeroable::zeroed() };
        // SAFETY: the name has room for its length, and the other texts have no length.
        let reply: abi::Version = unsafe { self.call(ioctl::VERSION, request) }?;
        let name = &room[..room.len().min(reply.name.length as usize)];
        Ok((String::from_utf8_lossy(name).into(), reply.number))
    }

    pub fn query<T: Pod>(&self, query: u32, arguments: [u32; 4]) -> io::Result<T> {
        let mut reply = T::zeroed();
        let (pointer, size) = (address(&raw mut reply), size_of::<T>() as u32);
        // SAFETY: the kernel writes at most `size` bytes, and any bytes make a `T`.
        unsafe { self.call::<_, ()>(ioctl::INFO, abi::Info { pointer, size, query, arguments }) }?;
        Ok(reply)
    }

    /// Gives the handle.
    pub fn create_buffer(&self, request: abi::GemCreate) -> io::Result<u32> {
        // SAFETY: the argument has no pointers.
        unsafe { self.call(ioctl::GEM_CREATE, request) }
    }

    pub fn close_buffer(&self, handle: u32) -> io::Result<()> {
        // SAFETY: the argument has no pointers.
        unsafe { self.call(ioctl::GEM_CLOSE, abi::Handle { handle, flags: 0 }) }
    }

    /// Where in the node's file the host can map a buffer.
    pub fn buffer_offset(&self, handle: u32) -> io::Result<u64> {
        // SAFETY: the argument has no pointers.
        unsafe { self.call(ioctl::GEM_MMAP, abi::Handle { handle, flags: 0 }) }
    }

    pub fn change_mapping(&self, request: abi::GemVa) -> io::Result<()> {
        // SAFETY: the argument's only address is the GPU's.
        unsafe { self.call(ioctl::GEM_VA, request) }
    }

    /// Gives a new context's id, or the flags of a context's state.
    pub fn context(&self, operation: u32, id: u32) -> io::Result<u32> {
        // SAFETY: the argument has no pointers.
        unsafe { self.call(ioctl::CTX, abi::Context { operation, id, ..Zeroable::zeroed() }) }
    }

    /// Gives the submission's number. `used` lists the buffers that are not always resident.
    pub fn submit(
        &self,
        context: u32,
        buffers: &[abi::IbChunk],
        used: &[abi::ListedBuffer],
    ) -> io::Result<u64> {
        fn chunk<T>(id: u32, data: &T) -> abi::Chunk {
            abi::Chunk { id, dwords: size_of::<T>() as u32 / 4, data: address(data) }
        }
        let list = abi::BufferList {
            operation: u32::MAX,
            list: u32::MAX,
            count: used.len() as u32,
            entry_bytes: size_of::<abi::ListedBuffer>() as u32,
            entries: address(used.as_ptr()),
        };
        let mut chunks = Vec::from_iter(buffers.iter().map(|it| chunk(abi::chunk::IB, it)));
        chunks.extend((!used.is_empty()).then(|| chunk(abi::chunk::BO_HANDLES, &list)));
        let pointers = Vec::from_iter(chunks.iter().map(|chunk| address(chunk)));
        let request = abi::Submission {
            context,
            chunk_count: pointers.len() as u32,
            chunks: address(pointers.as_ptr()),
            ..Zeroable::zeroed()
        };
        // SAFETY: the kernel only reads the list and the arrays, which outlive the call.
        unsafe { self.call(ioctl::CS, request) }
    }

    /// Gives whether the submission is still running.
    pub fn wait(&self, request: abi::WaitSubmission) -> io::Result<bool> {
        // SAFETY: the argument has no pointers.
        unsafe { self.call(ioctl::WAIT_CS, request) }.map(|busy: u64| busy != 0)
    }
}
