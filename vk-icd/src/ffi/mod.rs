//! The C interface, and the only `unsafe` code of the driver.
//!
//! Each entry point is one line of a table, which names a safe function. The types of that
//! function's parameters say how C's arguments are converted ([`convert`]). All of it rests on one
//! promise, which Vulkan asks of the application: its handles and pointers are valid.
#![allow(unsafe_code, reason = "this is the C boundary")]

pub mod allocator;
mod build_id;
mod callbacks;
mod convert;
pub mod drm;
mod entry_points;
mod file;
mod frequent;
mod given;
pub mod newer;
mod objects;
mod structures;
mod table;
mod versions;
mod wanted;
pub mod wayland;
pub mod x11;

use std::ffi::c_char;

use ash::vk;
pub use build_id::build_id;
pub use callbacks::Callbacks;
pub use given::{Given, Untyped};
pub use objects::{LoaderData, Object, Released, handle, into_handle};
pub use wanted::{Handles, List, Wanted, c_string};

use crate::device::Device;

/// The version of the interface to the loader in which drivers make their own surfaces, and the
/// loader checks the application's API version.
const LOADER_INTERFACE: u32 = 5;

#[unsafe(no_mangle)]
extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    if *version < LOADER_INTERFACE {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = LOADER_INTERFACE;
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a string.
    instance_function(unsafe { convert::FromC::from_c(name) })
}

/// For a loader that is older than some function of a physical device.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a string.
    let name: &str = unsafe { convert::FromC::from_c(name) };
    find(entry_points::of_instance, name).filter(|_| name.starts_with("vkGetPhysicalDevice"))
}

fn instance_function(name: &str) -> vk::PFN_vkVoidFunction {
    find(entry_points::of_instance, name).or_else(|| find(entry_points::of_device, name))
}

fn device_function(device: &Device, name: &str) -> vk::PFN_vkVoidFunction {
    find(entry_points::of_device, name).filter(|_| match core_name(name) {
        Some(_) => device.has(name),
        None => versions::of_function(name) <= device.physical.application_version,
    })
}

/// A function of a promoted extension is the same as the core's, or as that of its KHR successor.
fn find(table: fn(&str) -> vk::PFN_vkVoidFunction, name: &str) -> vk::PFN_vkVoidFunction {
    let in_table = |name: &str| table(&format!("PFN_{name}"));
    if versions::of_function(name) == newer::API_VERSION_1_4 {
        return ["KHR", "EXT"].iter().find_map(|suffix| in_table(&format!("{name}{suffix}")));
    }
    in_table(name)
        .or_else(|| in_table(core_name(name)?))
        .or_else(|| in_table(&format!("{}KHR", name.strip_suffix("EXT")?)))
}

fn core_name(name: &str) -> Option<&str> {
    ["KHR", "EXT", "NV"].into_iter().find_map(|vendor| name.strip_suffix(vendor))
}
