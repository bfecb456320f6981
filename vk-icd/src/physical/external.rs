//! What can be shared with other devices and processes. The only handles are opaque file descriptors.

use ash::vk;

use super::PhysicalDevice;
use crate::ffi::{Given, Wanted};

pub fn memory(
    physical: &PhysicalDevice,
    kind: vk::ExternalMemoryHandleTypeFlags,
) -> vk::ExternalMemoryProperties {
    use vk::ExternalMemoryFeatureFlags as Feature;
    let unshared = vk::ExternalMemoryProperties::default().compatible_handle_types(kind);
    match kind == vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD && physical.adapter.shares_memory() {
        true => unshared
            .external_memory_features(Feature::EXPORTABLE | Feature::IMPORTABLE)
            .export_from_imported_handle_types(kind),
        false => unshared,
    }
}

pub fn buffer(
    physical: &PhysicalDevice,
    info: &Given<vk::PhysicalDeviceExternalBufferInfo>,
    wanted: &mut Wanted<vk::ExternalBufferProperties>,
) {
    wanted.external_memory_properties = memory(physical, info.handle_type);
}

pub fn fence(
    info: &Given<vk::PhysicalDeviceExternalFenceInfo>,
    wanted: &mut Wanted<vk::ExternalFenceProperties>,
) {
    use vk::ExternalFenceFeatureFlags as Feature;
    let unshared = vk::ExternalFenceProperties::default();
    wanted.fill(|| match info.handle_type {
        kind @ vk::ExternalFenceHandleTypeFlags::OPAQUE_FD => unshared
            .external_fence_features(Feature::EXPORTABLE | Feature::IMPORTABLE)
            .export_from_imported_handle_types(kind)
            .compatible_handle_types(kind),
        _ => unshared,
    });
}

pub fn semaphore(
    info: &Given<vk::PhysicalDeviceExternalSemaphoreInfo>,
    wanted: &mut Wanted<vk::ExternalSemaphoreProperties>,
) {
    use vk::ExternalSemaphoreFeatureFlags as Feature;
    let unshared = vk::ExternalSemaphoreProperties::default();
    wanted.fill(|| match info.handle_type {
        kind @ vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD => unshared
            .external_semaphore_features(Feature::EXPORTABLE | Feature::IMPORTABLE)
            .export_from_imported_handle_types(kind)
            .compatible_handle_types(kind),
        _ => unshared,
    });
}
