//! The device itself.

use ash::vk::{self, Handle};
use vermilion_tests::vulkan::{Driver, Gpu};

use crate::on_ours;

#[test]
fn what_is_not_offered_is_refused() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let plain = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let sparse = vk::PhysicalDeviceFeatures::default().sparse_binding(true);
    let mut protected = vk::PhysicalDeviceVulkan11Features::default().protected_memory(true);
    for info in [plain.enabled_features(&sparse), plain.push_next(&mut protected)] {
        // SAFETY: `info` outlives the call.
        let made = unsafe { gpu.instance.create_device(gpu.physical, &info, None) };
        assert_eq!(made.err(), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    }
    // SAFETY: the device is the instance's.
    let has = |name: &std::ffi::CStr| unsafe {
        gpu.instance.get_device_proc_addr(gpu.device.handle(), name.as_ptr()).is_some()
    };
    let names = [
        c"vkCmdBeginRendering",
        c"vkQueuePresentKHR",
        c"vkCmdBeginRenderingKHR",
        c"vkCreateDevice",
    ];
    assert_eq!(names.map(has), [true, true, false, false]);
    // The instance has asked for Vulkan 1.3.
    assert!(
        gpu.properties().api_version >= vk::make_api_version(0, 1, 4, 0) && !has(c"vkMapMemory2")
    );
}

#[test]
fn several_viewports_are_offered_only_with_the_geometry_shaders_that_they_imply() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    // SAFETY: the physical device is the instance's.
    let features = unsafe { gpu.instance.get_physical_device_features(gpu.physical) };
    assert!(features.multi_viewport <= features.geometry_shader);
    assert_eq!(gpu.properties().limits.max_viewports > 1, features.multi_viewport == vk::TRUE);
}

#[test]
fn a_panic_becomes_an_error() {
    let Some(gpu) = Gpu::open(Driver::Vermilion) else { return };
    // SAFETY: this breaks Vulkan's rules, since no pipeline is bound, but our driver checks.
    let error = gpu.submit(|device, commands| unsafe { device.cmd_dispatch(commands, 1, 1, 1) });
    assert_eq!(error.unwrap_err().downcast_ref(), Some(&vk::Result::ERROR_UNKNOWN));
    gpu.submit(|_, _| ()).unwrap();
}

#[test]
fn private_data_goes_with_its_object() {
    on_ours(|gpu| {
        let device = &gpu.device;
        // SAFETY: each object is alive while it is used.
        unsafe {
            let slot = gpu.own(device.create_private_data_slot(&Default::default(), None)?);
            // The allocator soon gives an old address again.
            for _ in 0..8 {
                let fence = gpu.own(device.create_fence(&Default::default(), None)?);
                assert_eq!(device.get_private_data(*fence, *slot), 0);
                device.set_private_data(*fence, *slot, fence.as_raw())?;
                assert_eq!(device.get_private_data(*fence, *slot), fence.as_raw());
            }
        }
        Ok(())
    });
}
