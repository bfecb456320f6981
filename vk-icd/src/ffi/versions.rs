//! Which version of Vulkan each of a device's core functions came with.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use ash::vk;
use rustc_hash::FxHashMap;

static SINCE: LazyLock<FxHashMap<String, u32>> = LazyLock::new(|| {
    let mut since = FxHashMap::default();
    // `ash` names a version's functions by asking for each.
    let mut note = |name: &CStr, version| {
        since.insert(name.to_string_lossy().into_owned(), version);
        std::ptr::null::<c_void>()
    };
    ash::DeviceFnV1_1::load(|name| note(name, vk::API_VERSION_1_1));
    ash::DeviceFnV1_2::load(|name| note(name, vk::API_VERSION_1_2));
    ash::DeviceFnV1_3::load(|name| note(name, vk::API_VERSION_1_3));
    since
});

pub fn of_function(name: &str) -> u32 {
    SINCE.get(name).copied().unwrap_or(vk::API_VERSION_1_0)
}
