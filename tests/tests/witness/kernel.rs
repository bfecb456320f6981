//! Our driver on the kernel's interface. The only device that it ever opens here is the shim's.

use std::fs;
use std::path::Path;
use std::process::Command;

use amdgpu_drm::{self as abi, ioctl, query};
use ash::vk;
use vermilion_tests::environment::{required, tool};
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Resource};

use crate::shim::{self, Client};

/// What `vulkaninfo` says when it finds no device.
fn refusal(variable: &str, value: &str) -> Option<String> {
    let mut command = Client::Vermilion.command(tool("vulkaninfo")?)?;
    let output = command.env(variable, value).env_remove("DISPLAY").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    Some(String::from_utf8_lossy(&output.stderr).into())
}

#[test]
fn another_chip_is_refused_by_name() {
    for (chip, name) in [
        ("8d:32:738c", "of CDNA (family 141, revision 0x32, PCI id 0x738c)"),
        ("8f:28:73bf", "Navi21 (family 143, revision 0x28, PCI id 0x73bf), and VERMILION_TARGET"),
        ("ff:1:687f", "unknown (family 255"),
    ] {
        let Some(said) = refusal("VERMILION_SHIM_CHIP", chip) else { return };
        assert!(said.contains(&format!("/dev/dri/renderD191: the chip is {name}")), "{said}");
    }
}

#[test]
fn a_misspelt_device_is_not_taken_for_the_simulator() {
    let Some(said) = refusal("VERMILION_DEVICE", "amd") else { return };
    assert!(said.contains("VERMILION_DEVICE=amd: the devices are"), "{said}");
}

#[test]
fn devices_keep_their_buffers_apart() {
    shim::on(&[Client::Vermilion], |first| {
        let second = Gpu::open(Driver::Environment).unwrap();
        let buffers = [&first, &second].map(|gpu| gpu.buffer(&[0]).unwrap());
        for (value, (gpu, buffer)) in (1..).zip([&first, &second].into_iter().zip(&buffers)) {
            // SAFETY: the buffer outlives the submission.
            gpu.submit(|device, commands| unsafe {
                device.cmd_fill_buffer(commands, *buffer.handle, 0, 4, value)
            })
            .unwrap();
        }
        assert_eq!(buffers.map(|buffer| buffer.words()), [[1], [2]]);
    });
}

#[test]
fn the_compute_ring_fills_a_buffer_and_dispatches_from_it() {
    const FAMILY: u32 = 1;
    let source = "#version 460
        layout(binding = 0) buffer B { uint sum; }; void main() { atomicAdd(sum, 1); }";
    let Some(spirv) = vermilion_tests::shaders::glsl("comp", source) else { return };
    // SAFETY: each object outlives the submission, and each structure the call that reads it.
    shim::on(&[Client::Radv, Client::Vermilion], |gpu| unsafe {
        let (sum, groups) = (gpu.buffer(&[0]).unwrap(), gpu.buffer(&[0; 3]).unwrap());
        let compute =
            Compute { spirv: &spirv, resources: &[Resource::Storage(&sum)], ..Compute::default() };
        let (device, count) = (&gpu.device, gpu.compute_pipeline(&compute).unwrap());
        let (_pool, commands) =
            gpu.command_buffer_of(FAMILY, vk::CommandBufferLevel::PRIMARY).unwrap();
        device.begin_command_buffer(commands, &Default::default()).unwrap();
        device.cmd_fill_buffer(commands, *groups.handle, 0, 12, 3);
        gpu.barrier(commands);
        count.bind(commands, &[]);
        device.cmd_dispatch_indirect(commands, *groups.handle, 0);
        gpu.barrier(commands);
        device.end_command_buffer(commands).unwrap();
        let (queue, commands) = (device.get_device_queue(FAMILY, 0), [commands]);
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(queue, &[batch], vk::Fence::null()).unwrap();
        device.queue_wait_idle(queue).unwrap();
        assert_eq!(sum.words(), [27]);
    });
}

#[test]
fn a_batch_may_be_larger_than_the_ring_has_room_for() {
    const COUNT: u32 = 2 * abi::MAX_IBS_IN_SUBMISSION as u32;
    // SAFETY: each object outlives the submission, and each structure the call that reads it.
    shim::on(&[Client::Vermilion], |gpu| unsafe {
        let (device, buffer) = (&gpu.device, gpu.buffer(&[0; COUNT as usize]).unwrap());
        let record = |index: u32| {
            let (pool, commands) = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY).unwrap();
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            device.cmd_fill_buffer(commands, *buffer.handle, 4 * u64::from(index), 4, index);
            gpu.barrier(commands);
            device.end_command_buffer(commands).unwrap();
            (pool, commands)
        };
        let (_pools, commands): (Vec<_>, Vec<_>) = (0..COUNT).map(record).unzip();
        let batch = vk::SubmitInfo::default().command_buffers(&commands);
        device.queue_submit(*gpu.queue.lock().unwrap(), &[batch], vk::Fence::null()).unwrap();
        device.device_wait_idle().unwrap();
        assert_eq!(buffer.words(), Vec::from_iter(0..COUNT));
    });
}

/// C expressions, and the values that we take them to have.
macro_rules! facts {
    ($($c:literal = $ours:expr,)*) => { [$(($c, $ours as u64)),*] };
}

#[test]
fn the_interface_is_that_of_the_kernels_header() {
    use std::mem::offset_of;
    const HEADER: &str = "/usr/include/libdrm/amdgpu_drm.h";
    let header = required(Path::new(HEADER).exists().then_some(HEADER), "libdrm's headers");
    let (Some(header), Some(clang)) = (header, tool("clang-22")) else { return };
    let facts = facts! {
        "DRM_IOCTL_VERSION" = abi::request::<abi::Version>(ioctl::VERSION),
        "DRM_IOCTL_GEM_CLOSE | IOC_OUT" = abi::request::<abi::Handle>(ioctl::GEM_CLOSE),
        "DRM_IOCTL_AMDGPU_INFO | IOC_OUT" = abi::request::<abi::Info>(ioctl::INFO),
        "DRM_IOCTL_AMDGPU_GEM_CREATE" = abi::request::<abi::GemCreate>(ioctl::GEM_CREATE),
        "DRM_IOCTL_AMDGPU_GEM_MMAP" = abi::request::<abi::Handle>(ioctl::GEM_MMAP),
        "DRM_IOCTL_AMDGPU_CTX" = abi::request::<abi::Context>(ioctl::CTX),
        "DRM_IOCTL_AMDGPU_CS" = abi::request::<abi::Submission>(ioctl::CS),
        "DRM_IOCTL_AMDGPU_WAIT_CS" = abi::request::<abi::WaitSubmission>(ioctl::WAIT_CS),
        // This argument has grown, and the kernel takes what is missing for zero.
        "_IOC_NR(DRM_IOCTL_AMDGPU_GEM_VA)" = ioctl::GEM_VA,
        "offsetof(struct drm_amdgpu_gem_va, map_size)" = offset_of!(abi::GemVa, size),
        "offsetof(struct drm_amdgpu_wait_cs_in, ctx_id)" = offset_of!(abi::WaitSubmission, context),
        "offsetof(struct drm_amdgpu_cs_chunk_ib, ip_type)" = offset_of!(abi::IbChunk, engine),
        "sizeof(struct drm_amdgpu_cs_chunk_ib)" = size_of::<abi::IbChunk>(),
                "sizeof(struct drm_amdgpu_cs_chunk)" = size_of::<abi::Chunk>(),
        "offsetof(struct drm_amdgpu_bo_list_in, bo_info_ptr)" = offset_of!(abi::BufferList, entries),
        "sizeof(struct drm_amdgpu_bo_list_entry)" = size_of::<abi::ListedBuffer>(),
        "AMDGPU_GEM_DOMAIN_OA" = abi::DOMAIN_OA,
        "sizeof(struct drm_amdgpu_memory_info)" = size_of::<[abi::HeapInfo; 3]>(),
        "offsetof(struct drm_amdgpu_info_device, high_va_max)" = offset_of!(abi::DeviceInfo, high_va_max),
        "AMDGPU_GEM_DOMAIN_GTT" = abi::DOMAIN_GTT,
        "AMDGPU_GEM_DOMAIN_VRAM" = abi::DOMAIN_VRAM,
        "AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED" = abi::CREATE_CPU_ACCESS_REQUIRED,
        "AMDGPU_GEM_CREATE_NO_CPU_ACCESS" = abi::CREATE_NO_CPU_ACCESS,
        "AMDGPU_GEM_CREATE_VRAM_CLEARED" = abi::CREATE_VRAM_CLEARED,
        "AMDGPU_GEM_CREATE_VM_ALWAYS_VALID" = abi::CREATE_VM_ALWAYS_VALID,
        "AMDGPU_GEM_CREATE_EXPLICIT_SYNC" = abi::CREATE_EXPLICIT_SYNC,
        "AMDGPU_VA_OP_MAP" = abi::VA_MAP,
        "AMDGPU_VA_OP_UNMAP" = abi::VA_UNMAP,
        "AMDGPU_VM_PAGE_READABLE" = abi::VA_READABLE,
        "AMDGPU_VM_PAGE_WRITEABLE" = abi::VA_WRITEABLE,
        "AMDGPU_VM_PAGE_EXECUTABLE" = abi::VA_EXECUTABLE,
        "AMDGPU_VM_MTYPE_UC" = abi::VA_UNCACHED,
        "AMDGPU_CTX_OP_QUERY_STATE2" = abi::CONTEXT_QUERY_STATE2,
        "AMDGPU_CTX_QUERY2_FLAGS_RESET" = abi::CONTEXT_RESET,
        "AMDGPU_CTX_QUERY2_FLAGS_VRAMLOST" = abi::CONTEXT_VRAM_LOST,
        "AMDGPU_FAMILY_AI" = amdgpu::product::family::AI,
        "offsetof(struct drm_amdgpu_info_device, tcc_disabled_mask)" = offset_of!(abi::DeviceInfo, tcc_disabled_mask),
        "AMDGPU_INFO_MEMORY" = query::MEMORY,
        "AMDGPU_INFO_FW_GFX_ME" = query::FW_ME,
    };
    let assertions = facts.map(|(c, ours)| format!("_Static_assert(({c}) == {ours}, \"\");\n"));
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("facts.c");
    fs::write(
        &source,
        format!("#include <stddef.h>\n#include <{header}>\n{}", assertions.concat()),
    )
    .unwrap();
    shim::success(Command::new(clang).arg("-fsyntax-only").arg(source).output().unwrap());
}
