//! Which version of Vulkan each of a device's core functions came with.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::newer as vk;

/// `ash` knows these only by their extensions' names.
const OF_1_4: [&str; 19] = [
    "vkCmdBindDescriptorSets2",
    "vkCmdBindIndexBuffer2",
    "vkCmdPushConstants2",
    "vkCmdPushDescriptorSet",
    "vkCmdPushDescriptorSet2",
    "vkCmdPushDescriptorSetWithTemplate",
    "vkCmdPushDescriptorSetWithTemplate2",
    "vkCmdSetLineStipple",
    "vkCmdSetRenderingAttachmentLocations",
    "vkCmdSetRenderingInputAttachmentIndices",
    "vkCopyImageToImage",
    "vkCopyImageToMemory",
    "vkCopyMemoryToImage",
    "vkGetDeviceImageSubresourceLayout",
    "vkGetImageSubresourceLayout2",
    "vkGetRenderingAreaGranularity",
    "vkMapMemory2",
    "vkTransitionImageLayout",
    "vkUnmapMemory2",
];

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
    since.extend(OF_1_4.map(|name| (name.into(), vk::API_VERSION_1_4)));
    since
});

pub fn of_function(name: &str) -> u32 {
    SINCE.get(name).copied().unwrap_or(vk::API_VERSION_1_0)
}
