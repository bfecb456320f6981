//! Stream output before gfx11. The chip only counts: it tells each vertex wave how many of its
//! lanes are to store, and where.

use amdgpu::registers::*;

use crate::queue::lock;
use crate::statistics::{STREAMS, Statistics};
use crate::workers::Machine;

pub(crate) const BUFFERS: usize = 4;
/// Dwords from one buffer's registers to the next one's.
const REGISTER_STRIDE: u32 = 4;

/// Sizes are in dwords.
#[derive(Clone, Copy)]
struct Buffer {
    size: u32,
    stride: u32,
}

pub(super) struct Streamout {
    /// For each stream that is on, a bit for each buffer that it writes.
    streams: [Option<u32>; STREAMS],
    buffers: [Buffer; BUFFERS],
}

/// The room that some primitives have been given.
#[derive(Default)]
pub(super) struct Room {
    /// Those of the first primitives that fit whole.
    pub vertices: usize,
    /// Where they start in each buffer, in dwords.
    pub offsets: [u32; BUFFERS],
}

impl Streamout {
    /// Nothing if every stream is off.
    pub fn new(registers: &RegisterFile) -> Option<Self> {
        let enabled = registers.get(VGT_STRMOUT_CONFIG) & ((1 << STREAMS) - 1);
        let written = registers.get(VGT_STRMOUT_BUFFER_CONFIG);
        (enabled != 0).then(|| Self {
            streams: std::array::from_fn(|stream| {
                (enabled >> stream & 1 != 0).then_some(written >> (BUFFERS * stream) & 0xf)
            }),
            buffers: std::array::from_fn(|buffer| {
                let further = REGISTER_STRIDE * buffer as u32;
                Buffer {
                    size: registers.get(VGT_STRMOUT_BUFFER_SIZE_0.plus(further)),
                    stride: registers.field(VGT_STRMOUT_VTX_STRIDE_0::STRIDE.nth(further)),
                }
            }),
        })
    }

    pub fn writes(&self, stream: usize) -> bool {
        self.streams[stream].is_some_and(|buffers| buffers != 0)
    }

    pub fn writes_any(&self) -> bool {
        (0..STREAMS).any(|stream| self.writes(stream))
    }

    /// Counts primitives of `corners` vertices, and moves the stream's buffers on past those that
    /// all of them have room for.
    pub fn reserve(
        &self,
        machine: Machine,
        statistics: &mut Statistics,
        stream: usize,
        primitives: usize,
        corners: usize,
    ) -> Room {
        let Some(mask) = self.streams[stream] else { return Room::default() };
        let used = || (0..BUFFERS).filter(move |buffer| mask >> buffer & 1 != 0);
        let filled = &mut lock(machine.share).stream_offsets;
        let fitting = used().map(|buffer| {
            let Buffer { size, stride } = self.buffers[buffer];
            let vertices = size.saturating_sub(filled[buffer]).checked_div(stride);
            vertices.map_or(primitives, |vertices| primitives.min(vertices as usize / corners))
        });
        let written = fitting.min().unwrap_or(0);
        let room = Room { vertices: written * corners, offsets: *filled };
        for buffer in used() {
            filled[buffer] += room.vertices as u32 * self.buffers[buffer].stride;
        }
        statistics.streams[stream][0] += primitives as u64;
        statistics.streams[stream][1] += written as u64;
        room
    }
}
