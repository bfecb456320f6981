//! Memory, semaphores and fences that two devices share through file descriptors.

use std::os::fd::AsRawFd;

use anyhow::Result;
use ash::{khr, vk};
use vermilion_tests::vulkan::{Gpu, Owned};

use crate::on_newer;

const MEMORY_FILE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const PATIENCE_NS: u64 = 60_000_000_000;

fn on_two_devices(test: impl FnOnce(&Gpu, &Gpu) -> Result<()>) {
    on_newer(|first| {
        on_newer(|second| test(first, second));
        Ok(())
    });
}

fn allocate<'g>(
    gpu: &'g Gpu,
    more: &mut dyn vk::ExtendsMemoryAllocateInfo,
) -> Result<Owned<'g, vk::DeviceMemory>, vk::Result> {
    let info = vk::MemoryAllocateInfo::default().allocation_size(4096).push_next(more);
    // SAFETY: `info` outlives the call.
    Ok(gpu.own(unsafe { gpu.device.allocate_memory(&info, None)? }))
}

#[test]
fn one_device_fills_the_memory_of_another() {
    on_two_devices(|owner, other| {
        let exported = allocate(
            owner,
            &mut vk::ExportMemoryAllocateInfo::default().handle_types(MEMORY_FILE),
        )?;
        let files = khr::external_memory_fd::Device::new(&owner.instance, &owner.device);
        let mut shared = vk::ExternalMemoryBufferCreateInfo::default().handle_types(MEMORY_FILE);
        let buffer = vk::BufferCreateInfo::default()
            .size(8)
            .usage(vk::BufferUsageFlags::TRANSFER_DST)
            .push_next(&mut shared);
        // SAFETY: each structure outlives the call that reads it, and the mapping has a page.
        unsafe {
            let file = files.get_memory_fd(
                &vk::MemoryGetFdInfoKHR::default().memory(*exported).handle_type(MEMORY_FILE),
            )?;
            let imported = allocate(
                other,
                &mut vk::ImportMemoryFdInfoKHR::default().handle_type(MEMORY_FILE).fd(file),
            )?;
            let buffer = other.own(other.device.create_buffer(&buffer, None)?);
            other.device.bind_buffer_memory(*buffer, *imported, 16)?;
            other.submit(|device, commands| device.cmd_fill_buffer(commands, *buffer, 0, 8, 7))?;
            let mapping = khr::map_memory2::Device::new(&owner.instance, &owner.device);
            let (info, mut words) = (
                vk::MemoryMapInfoKHR::default().memory(*exported).offset(12).size(16),
                std::ptr::null_mut(),
            );
            (mapping.fp().map_memory2_khr)(owner.device.handle(), &info, &mut words).result()?;
            assert_eq!(words.cast::<[u32; 4]>().read(), [0, 7, 7, 0]);
        }
        Ok(())
    });
}

#[test]
fn a_file_that_was_not_exported_is_refused_and_stays_open() {
    on_newer(|gpu| {
        let file = tempfile::tempfile()?;
        file.set_len(1 << 20)?;
        let mut import =
            vk::ImportMemoryFdInfoKHR::default().handle_type(MEMORY_FILE).fd(file.as_raw_fd());
        assert_eq!(
            allocate(gpu, &mut import).err(),
            Some(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE)
        );
        assert_eq!(file.metadata()?.len(), 1 << 20);
        Ok(())
    });
}

#[test]
fn a_signal_goes_to_another_device_by_a_semaphore_and_comes_back_by_a_fence() {
    on_two_devices(|owner, other| {
        let (of_semaphore, of_fence) = (
            vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD,
            vk::ExternalFenceHandleTypeFlags::OPAQUE_FD,
        );
        let semaphores =
            |gpu: &Gpu| khr::external_semaphore_fd::Device::new(&gpu.instance, &gpu.device);
        let fences = |gpu: &Gpu| khr::external_fence_fd::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: each structure outlives the call that reads it, and each object its submission.
        unsafe {
            let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(of_semaphore);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
            let signalled = owner.own(owner.device.create_semaphore(&info, None)?);
            let awaited = other.own(other.device.create_semaphore(&Default::default(), None)?);
            let info = vk::SemaphoreGetFdInfoKHR::default()
                .semaphore(*signalled)
                .handle_type(of_semaphore);
            let file = semaphores(owner).get_semaphore_fd(&info)?;
            let info = vk::ImportSemaphoreFdInfoKHR::default()
                .semaphore(*awaited)
                .handle_type(of_semaphore);
            semaphores(other).import_semaphore_fd(&info.fd(file))?;

            let mut export = vk::ExportFenceCreateInfo::default().handle_types(of_fence);
            let fence = owner.own(
                owner
                    .device
                    .create_fence(&vk::FenceCreateInfo::default().push_next(&mut export), None)?,
            );
            let borrower = other.own(other.device.create_fence(&Default::default(), None)?);
            let file = fences(owner).get_fence_fd(
                &vk::FenceGetFdInfoKHR::default().fence(*fence).handle_type(of_fence),
            )?;
            let info = vk::ImportFenceFdInfoKHR::default().fence(*borrower).handle_type(of_fence);
            fences(other).import_fence_fd(&info.flags(vk::FenceImportFlags::TEMPORARY).fd(file))?;

            let (signals, waits, stages) =
                ([*signalled], [*awaited], [vk::PipelineStageFlags::ALL_COMMANDS]);
            let signal = vk::SubmitInfo::default().signal_semaphores(&signals);
            let wait =
                vk::SubmitInfo::default().wait_semaphores(&waits).wait_dst_stage_mask(&stages);
            assert!(!owner.device.get_fence_status(*fence)?);
            owner.device.queue_submit(
                *owner.queue.lock().unwrap(),
                &[signal],
                vk::Fence::null(),
            )?;
            other.device.queue_submit(*other.queue.lock().unwrap(), &[wait], *borrower)?;
            owner.device.wait_for_fences(&[*fence], true, PATIENCE_NS)?;
            other.device.device_wait_idle()?;

            // A reset ends a temporary import, and leaves what was imported alone.
            other.device.reset_fences(&[*borrower])?;
            assert!(
                !other.device.get_fence_status(*borrower)?
                    && owner.device.get_fence_status(*fence)?
            );
        }
        Ok(())
    });
}
