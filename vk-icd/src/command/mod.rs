//! Command buffers. Commands change state on the host, and draws and dispatches turn what has
//! changed into packets.

mod barrier;
mod binding_infos;
mod bindings;
mod buffer;
mod condition;
mod context;
mod dependency;
mod descriptor_buffers;
mod dispatch;
mod draw;
mod dynamic_state;
mod feedback;
mod graphics;
mod rate_image;
mod rendering;
mod stream;
mod transfer;
mod user_data;
mod vertex_input;

use std::sync::Arc;

use amdgpu::pm4::Ring;
use amdgpu::registers::RegisterMap;
use ash::vk;
pub use barrier::Caches;
use barrier::Running;
pub use bindings::Bindings;
pub use buffer::{CommandBuffer, CommandPool};
use dispatch::ComputeState;
use feedback::FeedbackState;
use graphics::{GraphicsState, Links};
pub use rate_image::FineRates;
pub use rendering::{Attachment, Rendering};
pub use stream::Stream;

use crate::device::Device;
use crate::gpu::{Block, Region};
use crate::physical::limits::MAX_PUSH_CONSTANT_BYTES;
use crate::query::ActiveQueries;
use crate::registers::Settings;
use crate::render_pass::PassState;
use crate::{Result, host_memory};

const UPLOAD_BLOCK_BYTES: u64 = 16 << 10;
const UPLOAD_ALIGNMENT: u64 = 16;

pub type PushConstants = [u32; MAX_PUSH_CONSTANT_BYTES / 4];

/// The contents of a command buffer, and the state that its commands have set so far.
pub struct Recorder {
    pub device: Arc<Device>,
    pub stream: Stream,
    /// Empty between draws, and kept for its room.
    settings: Settings,
    pub compute: ComputeState,
    pub graphics: GraphicsState,
    links: Links,
    feedback: FeedbackState,
    pub queries: ActiveQueries,
    pub push_constants: PushConstants,
    /// The addresses of those that are bound.
    descriptor_buffers: Vec<u64>,
    pub rendering: Option<Rendering>,
    pub pass: Option<PassState>,
    running: Running,
    /// Data that the packets point to. The last block is filled up to `uploaded`.
    uploads: Vec<Block>,
    uploaded: u64,
    /// The first failure, which ending the command buffer reports. Later commands are dropped.
    status: Result,
}

impl Recorder {
    fn new(device: Arc<Device>, ring: Ring) -> Self {
        Self {
            stream: Stream::new(device.generation(), ring),
            settings: Settings::empty(RegisterMap::of(device.generation())),
            device,
            compute: ComputeState::default(),
            graphics: GraphicsState::default(),
            links: Links::default(),
            feedback: FeedbackState::default(),
            queries: ActiveQueries::default(),
            push_constants: [0; _],
            descriptor_buffers: Vec::new(),
            rendering: None,
            pass: None,
            running: Running::ANYTHING,
            uploads: Vec::new(),
            uploaded: 0,
            status: Ok(()),
        }
    }

    /// Commands return nothing, so a failure is kept for the end.
    pub fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.inspect_err(|&error| self.fail(error)).ok()
    }

    pub fn fail(&mut self, error: vk::Result) {
        self.status = self.status.and(Err(error));
    }

    /// GPU memory that lives as long as the commands.
    pub fn reserve(&mut self, size: u64) -> Option<Region> {
        if self.uploads.last().is_none_or(|block| self.uploaded + size > block.size()) {
            let block = host_memory::try_reserve(|| self.uploads.try_reserve(1))
                .and_then(|()| self.device.heap.allocate(size.max(UPLOAD_BLOCK_BYTES)));
            let block = self.attempt(block)?;
            self.uploads.push(block);
            self.uploaded = 0;
        }
        let region = self.uploads.last()?.part(self.uploaded, size);
        self.uploaded += size.next_multiple_of(UPLOAD_ALIGNMENT);
        Some(region)
    }

    /// The address of a copy of `values`. If it is zero, the command buffer has failed.
    pub fn upload<T: bytemuck::Pod>(&mut self, values: &[T]) -> u64 {
        self.reserve(size_of_val(values) as u64).map_or(0, |region| {
            region.write(0, values);
            region.address()
        })
    }

    /// After something else has written registers or changed the state here.
    pub fn mark_all_changed(&mut self) {
        self.compute.mark_changed();
        self.graphics.mark_changed();
    }
}
