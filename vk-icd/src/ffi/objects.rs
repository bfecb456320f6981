//! Handles. Each is the address of an object.
//!
//! Most objects end with their handle, and lie in memory from the application's [`Callbacks`]. Those
//! that others may keep for longer lie in an `Arc`, since callbacks need not outlive the handle.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::newer::{self as vk, Handle};

use super::callbacks::{self, Callbacks};
use super::convert::{Answer, FromC};
use crate::{
    Result, buffer, command, descriptor, device, host_memory, image, instance, memory, physical,
    pipeline, private_data, query, queue, render_pass, sync, wsi,
};

pub trait Object: Send + Sync {
    type Handle: Handle;
    const IS_SHARED: bool;
}

/// A handle that is valid while the driver keeps the object.
pub fn handle<T: Object>(object: &T) -> T::Handle {
    Handle::from_raw(std::ptr::from_ref(object).expose_provenance() as u64)
}

/// A handle that keeps the object until the application gives it back, as [`Released`].
pub fn into_handle<T: Object>(object: T, callbacks: Callbacks) -> Result<T::Handle> {
    let scope = match T::Handle::TYPE {
        vk::ObjectType::INSTANCE => vk::SystemAllocationScope::INSTANCE,
        _ => vk::SystemAllocationScope::OBJECT,
    };
    let pointer = match T::IS_SHARED {
        true => Arc::into_raw(Arc::new(object)),
        false => callbacks.place(object, scope)?,
    };
    Ok(Handle::from_raw(pointer.expose_provenance() as u64))
}

/// # Safety
/// `place` can be written.
pub(super) unsafe fn create<T: Object>(
    make: impl FnOnce() -> Result<T>,
    callbacks: Callbacks,
    place: *mut T::Handle,
) -> vk::Result {
    let handle = || into_handle(host_memory::check().and_then(|()| make())?, callbacks);
    // SAFETY: the caller's promise.
    unsafe { Answer::answer(handle, place) }
}

fn pointer<T>(handle: impl Handle) -> *const T {
    std::ptr::with_exposed_provenance(handle.as_raw() as usize)
}

/// An object that the application destroys, or nothing if the handle was null.
pub struct Released<T: Object>(*const T);

impl<T: Object> Released<T> {
    pub fn get(&self) -> Option<&T> {
        // SAFETY: it lives until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Object> Drop for Released<T> {
    fn drop(&mut self) {
        // SAFETY: the application destroys a handle once, and `into_handle` made it.
        unsafe {
            match T::IS_SHARED {
                _ if self.0.is_null() => {}
                true => Arc::decrement_strong_count(self.0),
                false => callbacks::remove(self.0),
            }
        }
    }
}

/// The callbacks that an object hands down.
macro_rules! parents {
    ($(|$parent:tt: $handle:ty as $object:ty| $callbacks:expr;)*) => {$(
        impl FromC<$handle> for Callbacks {
            unsafe fn from_c(raw: $handle) -> Self {
                // SAFETY: the caller's promise.
                let $parent: $object = unsafe { FromC::from_c(raw) };
                $callbacks
            }
        }
    )*};
}

parents! {
    |_: () as ()| Callbacks::default();
    |instance: vk::Instance as &instance::Instance| instance.physical.callbacks;
    |device: vk::Device as &device::Device| device.callbacks;
}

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
    (shared: $is_shared:literal; $($handle:ident: $object:ty,)*) => {$(
        impl Object for $object {
            type Handle = vk::$handle;
            const IS_SHARED: bool = $is_shared;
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

        impl FromC<vk::$handle> for Released<$object> {
            unsafe fn from_c(raw: vk::$handle) -> Self {
                Self(pointer(raw))
            }
        }
    )*};
}

macro_rules! shared_objects {
    ($($handle:ident: $object:ty,)*) => {$(
        objects!(shared: true; $handle: $object,);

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
    )*};
}

objects! {
    shared: false;
    Buffer: buffer::Buffer,
    BufferView: image::BufferView,
    CommandBuffer: command::CommandBuffer,
    CommandPool: command::CommandPool,
    DescriptorPool: descriptor::DescriptorPool,
    DescriptorSet: descriptor::DescriptorSet,
    DescriptorUpdateTemplate: descriptor::UpdateTemplate,
    DeviceMemory: memory::DeviceMemory,
    Event: sync::Event,
    Framebuffer: render_pass::Framebuffer,
    Image: image::Image,
    Instance: instance::Instance,
    Pipeline: pipeline::Pipeline,
    PipelineBinaryKHR: pipeline::PipelineBinary,
    PipelineCache: pipeline::PipelineCache,
    PrivateDataSlot: private_data::PrivateDataSlot,
    QueryPool: query::QueryPool,
    Queue: queue::Queue,
    Sampler: image::Sampler,
    SamplerYcbcrConversion: image::YcbcrConversion,
    ShaderModule: pipeline::ShaderModule,
}

shared_objects! {
    DescriptorSetLayout: descriptor::SetLayout,
    Device: device::Device,
    Fence: sync::Fence,
    ImageView: image::ImageView,
    PhysicalDevice: physical::PhysicalDevice,
    PipelineLayout: pipeline::PipelineLayout,
    RenderPass: render_pass::RenderPass,
    Semaphore: sync::Semaphore,
    ShaderEXT: pipeline::ShaderObject,
    SurfaceKHR: wsi::Surface,
    SwapchainKHR: wsi::Swapchain,
}
