//! Handles. Each is the address of an object inside an `Arc`.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::newer::{self as vk, Handle};

use super::convert::{Answer, FromC};
use crate::{
    Result, buffer, command, descriptor, device, host_memory, image, instance, memory, physical,
    pipeline, private_data, query, queue, render_pass, sync, wsi,
};

pub trait Object: Send + Sync {
    type Handle: Handle;
}

/// A handle that is valid while the driver keeps the object.
pub fn handle<T: Object>(object: &T) -> T::Handle {
    Handle::from_raw(std::ptr::from_ref(object).expose_provenance() as u64)
}

/// A handle that keeps the object until the application gives it back, as [`Released`].
pub fn into_handle<T: Object>(object: Arc<T>) -> T::Handle {
    Handle::from_raw(Arc::into_raw(object).expose_provenance() as u64)
}

fn pointer<T>(handle: impl Handle) -> *const T {
    std::ptr::with_exposed_provenance(handle.as_raw() as usize)
}

/// An object that the application destroys, or nothing if the handle was null.
pub struct Released<T>(pub Option<Arc<T>>);

/// The first word of a dispatchable object, which belongs to the loader.
#[repr(transparent)]
pub struct LoaderData(AtomicUsize);

impl Default for LoaderData {
    fn default() -> Self {
        const ICD_LOADER_MAGIC: usize = 0x01cd_c0de;
        Self(AtomicUsize::new(ICD_LOADER_MAGIC))
    }
}

const _: () = {
    assert!(offset_of!(instance::Instance, loader) == 0);
    assert!(offset_of!(physical::PhysicalDevice, loader) == 0);
    assert!(offset_of!(device::Device, loader) == 0);
    assert!(offset_of!(queue::Queue, loader) == 0);
    assert!(offset_of!(command::CommandBuffer, loader) == 0);
};

macro_rules! objects {
    ($($handle:ident: $object:ty,)*) => {$(
        impl Object for $object {
            type Handle = vk::$handle;
        }

        impl FromC<vk::$handle> for Option<&$object> {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                // SAFETY: a valid handle is null, or the address of a live object.
                unsafe { pointer::<$object>(raw).as_ref() }
            }
        }

        impl FromC<vk::$handle> for &$object {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Option::<Self>::from_c(raw) }.expect("a handle is null")
            }
        }

        impl FromC<vk::$handle> for Option<Arc<$object>> {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                // SAFETY: a valid handle is null, or the address of a live object in an `Arc`.
                (!raw.is_null()).then(|| unsafe {
                    Arc::increment_strong_count(pointer::<$object>(raw));
                    Arc::from_raw(pointer(raw))
                })
            }
        }

        impl FromC<vk::$handle> for Arc<$object> {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Option::<Self>::from_c(raw) }.expect("a handle is null")
            }
        }

        impl FromC<vk::$handle> for Released<$object> {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                // SAFETY: the application destroys a handle once, and `into_handle` made it.
                Self((!raw.is_null()).then(|| unsafe { Arc::from_raw(pointer(raw)) }))
            }
        }

        impl Answer<vk::$handle, vk::Result> for Result<$object> {
            unsafe fn answer(create: impl FnOnce() -> Self, place: *mut vk::$handle) -> vk::Result {
                let object = host_memory::check().and_then(|()| create());
                let handle = || object.map(|object| into_handle(Arc::new(object)));
                // SAFETY: the caller's promise.
                unsafe { Answer::answer(handle, place) }
            }
        }
    )*};
}

objects! {
    Buffer: buffer::Buffer,
    BufferView: image::BufferView,
    CommandBuffer: command::CommandBuffer,
    CommandPool: command::CommandPool,
    DescriptorPool: descriptor::DescriptorPool,
    DescriptorSet: descriptor::DescriptorSet,
    DescriptorSetLayout: descriptor::SetLayout,
    DescriptorUpdateTemplate: descriptor::UpdateTemplate,
    Device: device::Device,
    DeviceMemory: memory::DeviceMemory,
    Event: sync::Event,
    Fence: sync::Fence,
    Framebuffer: render_pass::Framebuffer,
    Image: image::Image,
    ImageView: image::ImageView,
    Instance: instance::Instance,
    PhysicalDevice: physical::PhysicalDevice,
    Pipeline: pipeline::Pipeline,
    PipelineBinaryKHR: pipeline::PipelineBinary,
    PipelineCache: pipeline::PipelineCache,
    PipelineLayout: pipeline::PipelineLayout,
    PrivateDataSlot: private_data::PrivateDataSlot,
    QueryPool: query::QueryPool,
    Queue: queue::Queue,
    RenderPass: render_pass::RenderPass,
    Sampler: image::Sampler,
    SamplerYcbcrConversion: image::YcbcrConversion,
    Semaphore: sync::Semaphore,
    ShaderEXT: pipeline::ShaderObject,
    ShaderModule: pipeline::ShaderModule,
    SurfaceKHR: wsi::Surface,
    SwapchainKHR: wsi::Swapchain,
}
