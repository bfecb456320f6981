//! The instance, which has one physical device.

use std::sync::Arc;

use ash::{ext, khr, vk};

use crate::Result;
use crate::ffi::{Callbacks, Given, List, LoaderData, Object, Released, handle};
use crate::physical::{API_VERSION, Extension, PhysicalDevice, extension};

const EXTENSIONS: &[Extension] = &[
    extension!(ext::headless_surface),
    extension!(khr::device_group_creation),
    extension!(khr::external_fence_capabilities),
    extension!(khr::external_memory_capabilities),
    extension!(khr::external_semaphore_capabilities),
    extension!(khr::get_physical_device_properties2),
    extension!(khr::get_surface_capabilities2),
    extension!(khr::surface),
    extension!(khr::wayland_surface),
    extension!(khr::xcb_surface),
    extension!(khr::xlib_surface),
];

#[repr(C)]
pub struct Instance {
    pub loader: LoaderData,
    pub physical: Arc<PhysicalDevice>,
}

impl Instance {
    pub fn new(info: &Given<vk::InstanceCreateInfo>, callbacks: Callbacks) -> Result<Self> {
        // It fails if an earlier instance has set the logger.
        let _ = env_logger::try_init_from_env(env_logger::Env::new().default_filter_or("warn"));
        Extension::select(EXTENSIONS.iter(), &info.extensions())?;
        let asked = info.application().map_or(0, |it| it.api_version).max(vk::API_VERSION_1_0);
        let physical = PhysicalDevice::new(asked - vk::api_version_patch(asked), callbacks)?;
        Ok(Self { loader: LoaderData::default(), physical: Arc::new(physical) })
    }

    pub fn devices(&self, list: List<vk::PhysicalDevice>) -> Result {
        list.fill([handle(&*self.physical)])
    }

    pub fn device_groups(&self, list: List<vk::PhysicalDeviceGroupProperties>) -> Result {
        list.fill_with([handle(&*self.physical)], |group, device| {
            group.physical_device_count = 1;
            group.physical_devices[0] = device;
            group.subset_allocation = vk::FALSE;
        })
    }
}

pub fn version() -> Result<u32> {
    Ok(API_VERSION)
}

pub fn extensions(layer: &str, list: List<vk::ExtensionProperties>) -> Result {
    Extension::enumerate(EXTENSIONS.iter(), layer, list)
}

/// Destroys an object that belongs to no device.
pub fn destroy<T: Object>(object: Released<T>) {
    drop(object);
}
