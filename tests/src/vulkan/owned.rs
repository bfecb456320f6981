//! Handles that destroy themselves.

use std::ops::Deref;

use ash::vk;

use super::Gpu;

/// A handle that a device destroys.
pub trait Destroy: Copy {
    /// # Safety
    /// `device` made the handle, and nothing uses it any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroyed_by {
    ($($handle:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's promise.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer: destroy_buffer,
    BufferView: destroy_buffer_view,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DescriptorUpdateTemplate: destroy_descriptor_update_template,
    DeviceMemory: free_memory,
    Event: destroy_event,
    Fence: destroy_fence,
    Framebuffer: destroy_framebuffer,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineCache: destroy_pipeline_cache,
    PipelineLayout: destroy_pipeline_layout,
    PrivateDataSlot: destroy_private_data_slot,
    QueryPool: destroy_query_pool,
    RenderPass: destroy_render_pass,
    Sampler: destroy_sampler,
    SamplerYcbcrConversion: destroy_sampler_ycbcr_conversion,
    Semaphore: destroy_semaphore,
    ShaderModule: destroy_shader_module,
}

/// Destroys its handle when dropped.
pub struct Owned<'g, T: Destroy> {
    gpu: &'g Gpu,
    handle: T,
}

impl Gpu {
    /// Takes charge of a handle that this device made.
    pub fn own<T: Destroy>(&self, handle: T) -> Owned<'_, T> {
        Owned { gpu: self, handle }
    }
}

impl<T: Destroy> Deref for Owned<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Owned<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the device made the handle, and `Gpu::submit` waits for all that it starts.
        unsafe { self.handle.destroy(&self.gpu.device) }
    }
}
