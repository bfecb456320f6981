//! Command buffers and their pools, as objects.

use std::sync::Arc;

use amdgpu::pm4::Ring;
use ash::vk::{self, Handle};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Recorder, Running};
use crate::device::Device;
use crate::ffi::{Given, Handles, LoaderData, handle};
use crate::gpu::Commands;
use crate::physical::ring_of_family;
use crate::pipeline::TargetFormats;
use crate::{Result, host_memory};

pub struct CommandPool {
    buffers: Mutex<FxHashMap<u64, Arc<CommandBuffer>>>,
    ring: Ring,
}

impl CommandPool {
    pub fn new(device: &Device, info: &Given<vk::CommandPoolCreateInfo>) -> Result<Self> {
        let ring = ring_of_family(&device.physical.chip, info.queue_family_index);
        Ok(Self { buffers: Mutex::default(), ring })
    }

    pub fn allocate(
        device: Arc<Device>,
        info: &Given<vk::CommandBufferAllocateInfo>,
        handles: Handles<vk::CommandBuffer>,
    ) -> Result {
        let handles = handles.cleared(info.command_buffer_count);
        let outcome = handles.iter_mut().try_for_each(|place| {
            let mut buffers = info.pool().buffers.lock();
            host_memory::check()?;
            host_memory::try_reserve(|| buffers.try_reserve(1))?;
            let buffer = Arc::new(CommandBuffer {
                loader: LoaderData::default(),
                is_secondary: info.level == vk::CommandBufferLevel::SECONDARY,
                recorder: Mutex::new(Recorder::new(device.clone(), info.pool().ring)),
            });
            *place = handle(&*buffer);
            device.private_data.forget(place.as_raw());
            buffers.insert(place.as_raw(), buffer);
            Ok(())
        });
        if outcome.is_err() {
            info.pool().free(handles);
            handles.fill(vk::CommandBuffer::null());
        }
        outcome
    }

    pub fn free(&self, buffers: &[vk::CommandBuffer]) {
        for buffer in buffers {
            self.buffers.lock().remove(&buffer.as_raw());
        }
    }

    pub fn reset(&self) {
        self.buffers.lock().values().for_each(|buffer| buffer.reset());
    }
}

#[repr(C)]
pub struct CommandBuffer {
    pub loader: LoaderData,
    is_secondary: bool,
    recorder: Mutex<Recorder>,
}

impl CommandBuffer {
    pub fn reset(&self) {
        let mut recorder = self.recorder.lock();
        *recorder = Recorder::new(recorder.device.clone(), recorder.stream.ring());
    }

    pub fn begin(&self, info: &Given<vk::CommandBufferBeginInfo>) {
        self.reset();
        if self.is_secondary {
            self.recorder
                .lock()
                .record(|recorder| recorder.inherit(info.inheritance(), info.flags));
        }
    }

    /// For commands, which skip the lock: Vulkan lets only one thread at a time record.
    pub fn unlocked(&self) -> *mut Recorder {
        self.recorder.data_ptr()
    }

    pub fn end(&self) -> Result {
        let recorder = &mut *self.recorder.lock();
        recorder.status?;
        if let Some(tasks) = &mut recorder.tasks {
            // A primary command buffer copies a secondary's.
            if self.is_secondary { tasks.check()? } else { tasks.finish(&recorder.device.heap)? }
        }
        match recorder.stream.ring() {
            Ring::Compute if self.is_secondary => recorder.stream.check(),
            _ => recorder.stream.finish(&recorder.device.heap),
        }
    }

    pub fn commands(&self) -> Option<Commands> {
        let recorder = self.recorder.lock();
        recorder.stream.commands_with(recorder.tasks.as_deref())
    }
}

impl Recorder {
    #[inline]
    pub fn record(&mut self, command: impl FnOnce(&mut Self)) {
        /// Fails the command buffer if a command stops half way.
        struct Guard<'a>(&'a mut Recorder);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.fail(vk::Result::ERROR_UNKNOWN);
            }
        }
        self.status = self.status.and_then(|()| host_memory::check());
        if self.status.is_ok() {
            let guard = Guard(self);
            command(guard.0);
            std::mem::forget(guard);
        }
    }

    fn inherit(
        &mut self,
        info: &Given<vk::CommandBufferInheritanceInfo>,
        flags: vk::CommandBufferUsageFlags,
    ) {
        self.count_samples(info.occlusion_query_enable != vk::FALSE);
        self.queries.statistics = (!info.pipeline_statistics.is_empty()).into();
        let condition = info.next::<vk::CommandBufferInheritanceConditionalRenderingInfoEXT>();
        self.stream.is_conditional =
            condition.is_some_and(|it| it.conditional_rendering_enable != vk::FALSE);
        if !flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE) {
            return;
        }
        if let Some(pass) = info.pass() {
            self.graphics.targets = pass.formats(info.subpass);
        } else if let Some(given) = info.next::<vk::CommandBufferInheritanceRenderingInfo>() {
            let (depth, stencil) = (given.depth_attachment_format, given.stencil_attachment_format);
            self.graphics.targets = TargetFormats {
                samples: given.rasterization_samples.as_raw().max(1),
                ..TargetFormats::new(given.colors(), depth, stencil, given.view_mask)
            };
            self.graphics.targets.remap(info.next());
        }
    }

    pub fn execute(&mut self, secondaries: Vec<&CommandBuffer>) {
        for secondary in secondaries {
            let secondary = secondary.recorder.lock();
            self.stream.execute(&secondary.stream);
            if let Some(tasks) = &secondary.tasks {
                self.task_stream().execute(tasks);
            }
        }
        self.running = Running::ANYTHING;
        self.mark_all_changed();
    }
}
