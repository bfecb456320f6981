//! Every entry point. [`super::table`] explains the notation.

use std::panic::{AssertUnwindSafe, catch_unwind};

use host_floats::with_default_mode as in_float_mode;

use super::convert::{Answer, Failure, FromC, ToC};
use super::newer as vk;
use super::objects::create;
use super::table::entry_points;
use super::{Callbacks, device_function, instance_function};
use crate::buffer::{self, Buffer};
use crate::clock;
use crate::command::{CommandBuffer, CommandPool};
use crate::descriptor::{self, DescriptorPool, SetLayout, UpdateTemplate};
use crate::device::Device;
use crate::format::properties as formats;
use crate::image::{self, BufferView, Image, ImageView, Sampler, YcbcrConversion, host_copy};
use crate::instance::{self, Instance};
use crate::memory::{self, DeviceMemory};
use crate::physical;
use crate::pipeline::{
    self, PipelineBinary, PipelineCache, PipelineLayout, ShaderModule, ShaderObject, executable,
};
use crate::private_data::PrivateDataSlot;
use crate::query::QueryPool;
use crate::queue::Queue;
use crate::render_pass::{self, Framebuffer, RenderPass};
use crate::sync::{Event, Fence, Semaphore};
use crate::wsi::{self, Surface, Swapchain};

/// For calls that ask nothing of this driver, such as flushing memory that is always coherent.
fn nothing() {}

/// For what no advertised feature allows.
fn not_present() -> vk::Result {
    vk::Result::ERROR_FEATURE_NOT_PRESENT
}

/// Vulkan has no properties for an opaque file descriptor, and the driver takes no other.
fn invalid_handle() -> vk::Result {
    vk::Result::ERROR_INVALID_EXTERNAL_HANDLE
}

/// Addresses cannot be captured and replayed.
fn no_capture_address() -> u64 {
    0
}

fn empty<T>(list: super::List<T>) -> crate::Result {
    list.fill([])
}

entry_points! { pub fn of_instance {
    PFN_vkGetInstanceProcAddr => instance_function(#instance, name);
    PFN_vkEnumerateInstanceVersion => instance::version() -> version;
    PFN_vkEnumerateInstanceExtensionProperties => instance::extensions(layer, #n, list[n]);
    PFN_vkCreateInstance => Instance::new(info, allocator) -> instance in ((), allocator);
    PFN_vkDestroyInstance => instance::destroy(instance, #allocator);
    PFN_vkEnumeratePhysicalDevices => Instance::devices(instance, #n, list[n]);
    PFN_vkEnumeratePhysicalDeviceGroups => Instance::device_groups(instance, #n, list[n]);

    PFN_vkEnumerateDeviceExtensionProperties => physical::extensions(gpu, layer, #n, list[n]);
    PFN_vkEnumerateDeviceLayerProperties => empty(#gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceFeatures => physical::features(#gpu) -> features;
    PFN_vkGetPhysicalDeviceFeatures2 => physical::features2(gpu, features);
    PFN_vkGetPhysicalDeviceProperties => physical::properties(gpu) -> properties;
    PFN_vkGetPhysicalDeviceProperties2 => physical::properties2(gpu, properties);
    PFN_vkGetPhysicalDeviceQueueFamilyProperties => physical::queue_families(gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => physical::queue_families2(gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceMemoryProperties => memory::properties(gpu) -> properties;
    PFN_vkGetPhysicalDeviceMemoryProperties2 => memory::properties2(gpu, properties);
    PFN_vkGetPhysicalDeviceExternalBufferProperties => physical::external::buffer(gpu, info, properties);
    PFN_vkGetPhysicalDeviceExternalFenceProperties => physical::external::fence(#gpu, info, properties);
    PFN_vkGetPhysicalDeviceExternalSemaphoreProperties => physical::external::semaphore(#gpu, info, properties);
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR => clock::domains(#gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceToolProperties => empty(#gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties =>
        empty(#gpu, #format, #kind, #samples, #usage, #tiling, #n, list[n]);
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties2 => empty(#gpu, #info, #n, list[n]);
    PFN_vkGetPhysicalDeviceFormatProperties => formats::of_format(gpu, format) -> properties;
    PFN_vkGetPhysicalDeviceFormatProperties2 => formats::of_format2(gpu, format, properties);
    PFN_vkGetPhysicalDeviceImageFormatProperties =>
        formats::of_image(gpu, format, kind, tiling, usage, flags, properties);
    PFN_vkGetPhysicalDeviceImageFormatProperties2 => formats::of_image2(gpu, info, properties);
    PFN_vkGetPhysicalDeviceFragmentShadingRatesKHR => physical::shading_rate::rates(gpu, #n, list[n]);
    PFN_vkGetPhysicalDeviceMultisamplePropertiesEXT => physical::sample_grid(#gpu, samples, properties);
    PFN_vkCreateDevice => Device::new(gpu, info, allocator) -> device in ((), allocator);

    PFN_vkCreateXcbSurfaceKHR => Surface::xcb(#instance, info, #allocator) -> surface in (instance, allocator);
    PFN_vkCreateXlibSurfaceKHR => Surface::xlib(#instance, info, #allocator) -> surface in (instance, allocator);
    PFN_vkCreateWaylandSurfaceKHR => Surface::wayland(#instance, info, #allocator) -> surface in (instance, allocator);
    PFN_vkCreateHeadlessSurfaceEXT => Surface::headless(#instance, #info, #allocator) -> surface in (instance, allocator);
    PFN_vkDestroySurfaceKHR => instance::destroy(#instance, surface, #allocator);
    PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR => wsi::can_present(gpu, #family, #connection, #visual);
    PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR => wsi::can_present(gpu, #family, #display, #visual);
    PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR => wsi::can_present(gpu, #family, #display);
    PFN_vkGetPhysicalDeviceSurfaceSupportKHR => Surface::is_supported(gpu, #family, surface) -> supported;
    PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR => Surface::capabilities(#gpu, surface) -> capabilities;
    PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR => wsi::capabilities2(#gpu, info, capabilities);
    PFN_vkGetPhysicalDeviceSurfaceFormatsKHR => wsi::formats(#gpu, #surface, #n, list[n]);
    PFN_vkGetPhysicalDeviceSurfaceFormats2KHR => wsi::formats2(#gpu, #info, #n, list[n]);
    PFN_vkGetPhysicalDeviceSurfacePresentModesKHR => wsi::present_modes(#gpu, #surface, #n, list[n]);
    PFN_vkGetPhysicalDevicePresentRectanglesKHR => Surface::rectangles(#gpu, surface, #n, list[n]);
}}

pub fn of_device(name: &str) -> vk::PFN_vkVoidFunction {
    [
        super::frequent::table,
        resources,
        pipelines,
        execution,
        commands,
        dynamic_state,
        image_commands,
    ]
    .iter()
    .find_map(|table| table(name))
}

entry_points! { fn resources {
    PFN_vkGetDeviceProcAddr => device_function(device, name);
    PFN_vkDestroyDevice => instance::destroy(device, #allocator);
    PFN_vkCreatePrivateDataSlot => PrivateDataSlot::new(device, #info, #allocator) -> slot in (device, allocator);
    PFN_vkDestroyPrivateDataSlot => Device::destroy(device, slot, #allocator);
    PFN_vkSetPrivateData => PrivateDataSlot::set(#device, #kind, object, slot, value);
    PFN_vkGetPrivateData => PrivateDataSlot::get(#device, #kind, object, slot) -> value;

    PFN_vkAllocateMemory => DeviceMemory::new(device, info, #allocator) -> memory in (device, allocator);
    PFN_vkFreeMemory => Device::destroy(device, memory, #allocator);
    PFN_vkMapMemory => DeviceMemory::map(#device, memory, offset, #size, #flags) -> pointer;
    PFN_vkUnmapMemory => nothing(#device, #memory);
    PFN_vkMapMemory2KHR => DeviceMemory::map2(#device, info) -> pointer;
    PFN_vkUnmapMemory2KHR => nothing(#device, #info);
    PFN_vkGetMemoryFdKHR => DeviceMemory::export(#device, info) -> file;
    PFN_vkGetMemoryFdPropertiesKHR => invalid_handle(#device, #kind, #file, #properties);
    PFN_vkFlushMappedMemoryRanges => nothing(#device, #n, #ranges);
    PFN_vkInvalidateMappedMemoryRanges => nothing(#device, #n, #ranges);
    PFN_vkGetDeviceMemoryCommitment => DeviceMemory::size(#device, memory) -> bytes;
    PFN_vkGetDeviceMemoryOpaqueCaptureAddress => no_capture_address(#device, #info);
    PFN_vkGetDeviceGroupPeerMemoryFeatures =>
        vk::PeerMemoryFeatureFlags::empty(#device, #heap, #local, #remote) -> features;

    PFN_vkCreateBuffer => Buffer::new(#device, info, #allocator) -> buffer in (device, allocator);
    PFN_vkDestroyBuffer => Device::destroy(device, buffer, #allocator);
    PFN_vkGetBufferMemoryRequirements => Buffer::requirements(device, buffer) -> needs;
    PFN_vkGetBufferMemoryRequirements2 => buffer::requirements2(device, info, needs);
    PFN_vkGetDeviceBufferMemoryRequirements => buffer::planned_requirements(device, info, needs);
    PFN_vkBindBufferMemory => Buffer::bind(#device, buffer, memory, offset);
    PFN_vkBindBufferMemory2 => buffer::bind2(#device, #n, infos[n]);
    PFN_vkGetBufferDeviceAddress => buffer::device_address(#device, info);
    PFN_vkGetBufferOpaqueCaptureAddress => no_capture_address(#device, #info);

    PFN_vkCreateBufferView => BufferView::new(device, info, #allocator) -> view in (device, allocator);
    PFN_vkDestroyBufferView => Device::destroy(device, view, #allocator);

    PFN_vkCreateImage => Image::new(device, info, #allocator) -> image in (device, allocator);
    PFN_vkDestroyImage => Device::destroy(device, image, #allocator);
    PFN_vkGetImageMemoryRequirements => Image::requirements(device, image) -> needs;
    PFN_vkGetImageMemoryRequirements2 => image::requirements2(device, info, needs);
    PFN_vkGetDeviceImageMemoryRequirements => image::planned_requirements(device, info, needs);
    PFN_vkBindImageMemory => Image::bind_memory(#device, image, memory, offset);
    PFN_vkBindImageMemory2 => image::bind2(#device, #n, infos[n]);
    PFN_vkGetImageSubresourceLayout => Image::layout(#device, image, subresource) -> layout;
    PFN_vkGetImageSubresourceLayout2KHR => Image::layout2(#device, image, subresource, layout);
    PFN_vkGetDeviceImageSubresourceLayoutKHR => image::planned_layout(device, info, layout);
    PFN_vkCreateImageView => ImageView::new(device, info, #allocator) -> view in (device, allocator);
    PFN_vkDestroyImageView => Device::destroy(device, view, #allocator);
    PFN_vkCreateSampler => Sampler::new(device, info, #allocator) -> sampler in (device, allocator);
    PFN_vkDestroySampler => Device::destroy(device, sampler, #allocator);
    PFN_vkGetImageSparseMemoryRequirements => empty(#device, #image, #n, list[n]);
    PFN_vkGetImageSparseMemoryRequirements2 => empty(#device, #info, #n, list[n]);
    PFN_vkGetDeviceImageSparseMemoryRequirements => empty(#device, #info, #n, list[n]);
    PFN_vkCreateSamplerYcbcrConversion => YcbcrConversion::new(#device, info, #allocator) -> conversion in (device, allocator);
    PFN_vkDestroySamplerYcbcrConversion => Device::destroy(device, conversion, #allocator);
    PFN_vkCopyMemoryToImageEXT => host_copy::upload(#device, info);
    PFN_vkCopyImageToMemoryEXT => host_copy::download(#device, info);
    PFN_vkCopyImageToImageEXT => host_copy::between_images(#device, info);
    PFN_vkTransitionImageLayoutEXT => nothing(#device, #n, #transitions);

    PFN_vkCreateDescriptorSetLayout => SetLayout::new(#device, info, #allocator) -> layout in (device, allocator);
    PFN_vkDestroyDescriptorSetLayout => Device::destroy(device, layout, #allocator);
    PFN_vkGetDescriptorSetLayoutSupport => SetLayout::support(#device, info, support);
    PFN_vkCreateDescriptorPool => DescriptorPool::new(device, info, #allocator) -> pool in (device, allocator);
    PFN_vkDestroyDescriptorPool => Device::destroy(device, pool, #allocator);
    PFN_vkResetDescriptorPool => DescriptorPool::reset(#device, pool, #flags);
    PFN_vkAllocateDescriptorSets => descriptor::allocate(device, info, sets);
    PFN_vkFreeDescriptorSets => DescriptorPool::free(#device, pool, #n, sets[n]);
    PFN_vkCreateDescriptorUpdateTemplate => UpdateTemplate::new(#device, info, #allocator) -> template in (device, allocator);
    PFN_vkDestroyDescriptorUpdateTemplate => Device::destroy(device, template, #allocator);
    PFN_vkGetDescriptorSetLayoutSizeEXT => SetLayout::full_size(#device, layout) -> bytes;
    PFN_vkGetDescriptorSetLayoutBindingOffsetEXT =>
        descriptor::buffers::binding_offset(#device, layout, binding) -> offset;
    PFN_vkGetDescriptorEXT => descriptor::buffers::describe(device, info, #n, bytes[n]);
    PFN_vkGetBufferOpaqueCaptureDescriptorDataEXT => not_present(#device, #info, #data);
    PFN_vkGetImageOpaqueCaptureDescriptorDataEXT => not_present(#device, #info, #data);
    PFN_vkGetImageViewOpaqueCaptureDescriptorDataEXT => not_present(#device, #info, #data);
    PFN_vkGetSamplerOpaqueCaptureDescriptorDataEXT => not_present(#device, #info, #data);
}}

entry_points! { fn pipelines {
    PFN_vkCreateShaderModule => ShaderModule::new(#device, info, #allocator) -> module in (device, allocator);
    PFN_vkDestroyShaderModule => Device::destroy(device, module, #allocator);
    PFN_vkGetShaderModuleIdentifierEXT => ShaderModule::identify(#device, module, identifier);
        PFN_vkGetShaderModuleCreateInfoIdentifierEXT => ShaderModule::identify_planned(#device, info, identifier);
    PFN_vkCreateShadersEXT => ShaderObject::create(device, #n, infos[n], #allocator, made[n]);
    PFN_vkDestroyShaderEXT => Device::destroy(device, shader, #allocator);
        PFN_vkGetShaderBinaryDataEXT => ShaderObject::binary(device, shader, #n, bytes[n]);
    PFN_vkCreatePipelineLayout => PipelineLayout::new(#device, info, #allocator) -> layout in (device, allocator);
    PFN_vkDestroyPipelineLayout => Device::destroy(device, layout, #allocator);
    PFN_vkCreatePipelineCache => PipelineCache::new(device, info, #allocator) -> cache in (device, allocator);
    PFN_vkDestroyPipelineCache => Device::destroy(device, cache, #allocator);
    PFN_vkGetPipelineCacheData => PipelineCache::save(#device, cache, #n, bytes[n]);
    PFN_vkMergePipelineCaches => PipelineCache::merge(#device, cache, #n, sources[n]);
    PFN_vkCreateComputePipelines => pipeline::create(device, cache, #n, infos[n], allocator, made[n]);
    PFN_vkCreateGraphicsPipelines => pipeline::create(device, cache, #n, infos[n], allocator, made[n]);
    PFN_vkCreatePipelineBinariesKHR => PipelineBinary::create(device, info, allocator, binaries);
    PFN_vkDestroyPipelineBinaryKHR => Device::destroy(device, binary, #allocator);
    PFN_vkGetPipelineBinaryDataKHR => PipelineBinary::data(#device, info, key, #n, bytes[n]);
    PFN_vkGetPipelineKeyKHR => PipelineBinary::pipeline_key(device, info, key);
    PFN_vkReleaseCapturedPipelineDataKHR => nothing(#device, #info, #allocator);
    PFN_vkDestroyPipeline => Device::destroy(device, pipeline, #allocator);
    PFN_vkGetPipelineExecutablePropertiesKHR => executable::properties(#device, info, #n, list[n]);
    PFN_vkGetPipelineExecutableStatisticsKHR => executable::statistics(#device, info, #n, list[n]);
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR => executable::listings(#device, info, #n, list[n]);

    PFN_vkCreateRenderPass => RenderPass::new(#device, info, #allocator) -> pass in (device, allocator);
    PFN_vkCreateRenderPass2 => RenderPass::new2(#device, info, #allocator) -> pass in (device, allocator);
    PFN_vkDestroyRenderPass => Device::destroy(device, pass, #allocator);
    PFN_vkGetRenderAreaGranularity => render_pass::granularity(#device, #pass) -> granularity;
    PFN_vkGetRenderingAreaGranularityKHR => render_pass::granularity(#device, #info) -> granularity;
    PFN_vkCreateFramebuffer => Framebuffer::new(#device, info, #allocator) -> framebuffer in (device, allocator);
    PFN_vkDestroyFramebuffer => Device::destroy(device, framebuffer, #allocator);
}}

entry_points! { fn execution {
    PFN_vkGetDeviceQueue => Device::queue_handle(device, family, index) -> queue;
    PFN_vkGetDeviceQueue2 => Device::queue_with_flags(device, info) -> queue;
    PFN_vkQueueSubmit => Queue::submit(queue, #n, infos[n], fence);
    PFN_vkQueueSubmit2 => Queue::submit2(queue, #n, infos[n], fence);
    PFN_vkQueueBindSparse => not_present(#queue, #n, #infos, #fence);
    PFN_vkQueueWaitIdle => Queue::wait_idle(queue);
    PFN_vkDeviceWaitIdle => Device::wait_idle(device);

    PFN_vkGetCalibratedTimestampsKHR => clock::read(device, #n, infos[n], readings[n]) -> deviation;

    PFN_vkCreateFence => Fence::new(device, info, #allocator) -> fence in (device, allocator);
    PFN_vkImportFenceFdKHR => Fence::import(device, info);
    PFN_vkGetFenceFdKHR => Fence::export(#device, info) -> file;
    PFN_vkDestroyFence => Device::destroy(device, fence, #allocator);
    PFN_vkResetFences => Fence::reset_all(#device, #n, fences[n]);
    PFN_vkGetFenceStatus => Fence::status(device, fence);
    PFN_vkWaitForFences => Fence::wait(device, #n, fences[n], all, timeout);
    PFN_vkCreateSemaphore => Semaphore::new(device, info, #allocator) -> semaphore in (device, allocator);
    PFN_vkImportSemaphoreFdKHR => Semaphore::import(device, info);
    PFN_vkGetSemaphoreFdKHR => Semaphore::export(#device, info) -> file;
    PFN_vkDestroySemaphore => Device::destroy(device, semaphore, #allocator);
    PFN_vkGetSemaphoreCounterValue => Semaphore::counter(device, semaphore) -> value;
    PFN_vkWaitSemaphores => Semaphore::wait(device, info, timeout);
    PFN_vkSignalSemaphore => Semaphore::signal(device, info);
    PFN_vkCreateEvent => Event::new(device, #info, #allocator) -> event in (device, allocator);
    PFN_vkDestroyEvent => Device::destroy(device, event, #allocator);
    PFN_vkGetEventStatus => Event::status(device, event);
    PFN_vkSetEvent => Event::set(#device, event);
    PFN_vkResetEvent => Event::reset(#device, event);

    PFN_vkCreateQueryPool => QueryPool::new(device, info, #allocator) -> pool in (device, allocator);
    PFN_vkDestroyQueryPool => Device::destroy(device, pool, #allocator);
    PFN_vkResetQueryPool => QueryPool::reset(#device, pool, first, count);
    PFN_vkGetQueryPoolResults => QueryPool::results(device, pool, first, count, #n, bytes[n], stride, flags);

    PFN_vkCreateCommandPool => CommandPool::new(device, info, #allocator) -> pool in (device, allocator);
    PFN_vkDestroyCommandPool => Device::destroy(device, pool, #allocator);
    PFN_vkResetCommandPool => CommandPool::reset(#device, pool, #flags);
    PFN_vkTrimCommandPool => nothing(#device, #pool, #flags);
    PFN_vkAllocateCommandBuffers => CommandPool::allocate(device, info, buffers);
    PFN_vkFreeCommandBuffers => CommandPool::free(#device, pool, #n, buffers[n]);
    PFN_vkBeginCommandBuffer => CommandBuffer::begin(buffer, info);
    PFN_vkEndCommandBuffer => CommandBuffer::end(buffer);
    PFN_vkResetCommandBuffer => CommandBuffer::reset(buffer, #flags);

    PFN_vkCreateSwapchainKHR => Swapchain::new(device, info, #allocator) -> swapchain in (device, allocator);
    PFN_vkDestroySwapchainKHR => Swapchain::destroy(device, swapchain, #allocator);
    PFN_vkGetSwapchainImagesKHR => Swapchain::images(#device, swapchain, #n, list[n]);
    PFN_vkAcquireNextImageKHR => Swapchain::acquire(device, swapchain, timeout, semaphore, fence) -> index;
    PFN_vkAcquireNextImage2KHR => Swapchain::acquire2(device, info) -> index;
    PFN_vkQueuePresentKHR => Swapchain::present(queue, info);
    PFN_vkGetDeviceGroupPresentCapabilitiesKHR => wsi::group_capabilities(#device, capabilities);
    PFN_vkGetDeviceGroupSurfacePresentModesKHR => wsi::group_modes(#device, #surface) -> modes;
}}

entry_points! { fn commands {
    PFN_vkCmdSetDeviceMask => nothing(#buffer, #mask);
    PFN_vkCmdExecuteCommands => Recorder.execute(#n, buffers[n]);
    PFN_vkCmdBindPipeline => Recorder.bind_pipeline(#point, pipeline);
    PFN_vkCmdPushDescriptorSetKHR => Recorder.push_descriptors(point, layout, set, #n, writes[n]);
    PFN_vkCmdPushDescriptorSetWithTemplateKHR => Recorder.push_template(template, layout, set, data);
    PFN_vkCmdPushDescriptorSet2KHR => Recorder.push_descriptors2(info);
    PFN_vkCmdPushDescriptorSetWithTemplate2KHR => Recorder.push_template2(info);
    PFN_vkCmdBindDescriptorBuffersEXT => Recorder.bind_descriptor_buffers(#n, buffers[n]);
    PFN_vkCmdSetDescriptorBufferOffsetsEXT =>
        Recorder.set_descriptor_offsets(point, #layout, first, #n, buffers[n], offsets[n]);
    PFN_vkCmdSetDescriptorBufferOffsets2EXT => Recorder.set_descriptor_offsets2(info);
    PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT => Recorder.bind_embedded_samplers(point, layout, set);
    PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT => Recorder.bind_embedded_samplers2(info);

    PFN_vkCmdBeginConditionalRenderingEXT => Recorder.begin_conditional(info);
    PFN_vkCmdEndConditionalRenderingEXT => Recorder.end_conditional();

    PFN_vkCmdSetViewport => Recorder.set_viewports(first, #n, viewports[n]);
    PFN_vkCmdSetViewportWithCount => Recorder.set_all_viewports(#n, viewports[n]);
    PFN_vkCmdSetScissor => Recorder.set_scissors(first, #n, scissors[n]);
    PFN_vkCmdSetScissorWithCount => Recorder.set_all_scissors(#n, scissors[n]);
    PFN_vkCmdSetLineStippleKHR => nothing(#buffer, #factor, #pattern);
    PFN_vkCmdSetFragmentShadingRateKHR => Recorder.set_shading_rate(size, ops);
    PFN_vkCmdSetLineWidth => Recorder.set_line_width(width);
    PFN_vkCmdSetDepthBias => Recorder.set_depth_bias(constant, clamp, slope);
    PFN_vkCmdSetDepthBiasEnable => Recorder.set_depth_bias_enable(on);
    PFN_vkCmdSetBlendConstants => Recorder.set_blend_constants(constants);
    PFN_vkCmdSetCullMode => Recorder.set_cull_mode(mode);
    PFN_vkCmdSetFrontFace => Recorder.set_front_face(face);
    PFN_vkCmdSetPrimitiveTopology => Recorder.set_topology(topology);
    PFN_vkCmdSetPrimitiveRestartEnable => Recorder.set_primitive_restart(on);
    PFN_vkCmdSetRasterizerDiscardEnable => Recorder.set_rasterizer_discard(on);
    PFN_vkCmdSetDepthTestEnable => Recorder.set_depth_test(on);
    PFN_vkCmdSetDepthWriteEnable => Recorder.set_depth_write(on);
    PFN_vkCmdSetDepthCompareOp => Recorder.set_depth_compare(compare);
    PFN_vkCmdSetDepthBounds => Recorder.set_depth_bounds(min, max);
    PFN_vkCmdSetDepthBoundsTestEnable => Recorder.set_depth_bounds_test(on);
    PFN_vkCmdSetStencilTestEnable => Recorder.set_stencil_test(on);
    PFN_vkCmdSetStencilOp => Recorder.set_stencil_ops(faces, fail, pass, depth_fail, compare);
    PFN_vkCmdSetStencilCompareMask => Recorder.set_stencil_compare_mask(faces, mask);
    PFN_vkCmdSetStencilWriteMask => Recorder.set_stencil_write_mask(faces, mask);
    PFN_vkCmdSetStencilReference => Recorder.set_stencil_reference(faces, reference);

    PFN_vkCmdBeginRendering => Recorder.begin_rendering(info);
    PFN_vkCmdEndRendering => Recorder.end_rendering();
    PFN_vkCmdSetRenderingAttachmentLocationsKHR => Recorder.remap_outputs(info);
    // Input attachments are read through their descriptors.
    PFN_vkCmdSetRenderingInputAttachmentIndicesKHR => nothing(#buffer, #info);
    PFN_vkCmdBeginRenderPass => Recorder.begin_render_pass(info, #contents);
    PFN_vkCmdBeginRenderPass2 => Recorder.begin_render_pass(info, #begin);
    PFN_vkCmdNextSubpass => Recorder.next_subpass(#contents);
    PFN_vkCmdNextSubpass2 => Recorder.next_subpass(#begin, #end);
    PFN_vkCmdEndRenderPass => Recorder.end_render_pass();
    PFN_vkCmdEndRenderPass2 => Recorder.end_render_pass(#end);
    PFN_vkCmdClearAttachments => Recorder.clear_attachments(#n, attachments[n], #m, rectangles[m]);

    PFN_vkCmdCopyBuffer => Recorder.copy_buffer(source, target, #n, regions[n]);
    PFN_vkCmdCopyBuffer2 => Recorder.copy_buffer2(info);
    PFN_vkCmdFillBuffer => Recorder.fill_buffer(buffer, offset, size, word);
    PFN_vkCmdUpdateBuffer => Recorder.update_buffer(buffer, offset, #n, bytes[n]);

    PFN_vkCmdPipelineBarrier =>
        Recorder.pipeline_barrier(from, to, #flags, #n, memory[n], #m, buffers[m], #k, images[k]);
    PFN_vkCmdPipelineBarrier2 => Recorder.pipeline_barrier2(dependency);
    PFN_vkCmdSetEvent => Recorder.set_event(event, #stages);
    PFN_vkCmdSetEvent2 => Recorder.set_event(event, #dependency);
    PFN_vkCmdResetEvent => Recorder.reset_event(event, #stages);
    PFN_vkCmdResetEvent2 => Recorder.reset_event(event, #stages);
    PFN_vkCmdWaitEvents =>
        Recorder.wait_events(#count, events[count], #from, #to, #n, #memory, #m, #buffers, #k, #images);
    PFN_vkCmdWaitEvents2 => Recorder.wait_events(#n, events[n], #dependencies);

    PFN_vkCmdResetQueryPool => Recorder.reset_queries(pool, first, count);
    PFN_vkCmdBeginQuery => Recorder.begin_query(pool, query, #flags);
    PFN_vkCmdEndQuery => Recorder.end_query(pool, query);
    PFN_vkCmdBeginQueryIndexedEXT => Recorder.begin_stream_query(pool, query, #flags, stream);
        PFN_vkCmdEndQueryIndexedEXT => Recorder.end_stream_query(pool, query, stream);
    PFN_vkCmdBindTransformFeedbackBuffersEXT =>
        Recorder.bind_feedback_buffers(first, #n, buffers[n], offsets[n], sizes[n]);
        PFN_vkCmdBeginTransformFeedbackEXT =>
            Recorder.begin_feedback(first, #n, counters[n], offsets[n]);
        PFN_vkCmdEndTransformFeedbackEXT =>
            Recorder.end_feedback(first, #n, counters[n], offsets[n]);
    PFN_vkCmdDrawIndirectByteCountEXT =>
        Recorder.draw_captured(instances, first_instance, counter, offset, skipped, stride);
        PFN_vkCmdWriteTimestamp => Recorder.write_timestamp(#stage, pool, query);
    PFN_vkCmdWriteTimestamp2 => Recorder.write_timestamp(#stage, pool, query);
    PFN_vkCmdCopyQueryPoolResults =>
        Recorder.copy_query_results(pool, first, count, buffer, offset, stride, flags);
}}

entry_points! {
    fn dynamic_state {
        PFN_vkCmdSetVertexInputEXT => Recorder.set_vertex_input(#n, bindings[n], #m, attributes[m]);
        PFN_vkCmdSetPatchControlPointsEXT => Recorder.set_patch_vertices(count);
        PFN_vkCmdSetTessellationDomainOriginEXT => Recorder.set_domain_origin(origin);
        PFN_vkCmdSetDepthClampEnableEXT => Recorder.set_depth_clamp(on);
        PFN_vkCmdSetDepthClipEnableEXT => Recorder.set_depth_clip(on);
        PFN_vkCmdSetDepthClipNegativeOneToOneEXT => Recorder.set_depth_from_minus_one(on);
        PFN_vkCmdSetDepthBias2EXT => Recorder.set_depth_bias2(info);
        PFN_vkCmdSetPolygonModeEXT => Recorder.set_polygon_mode(mode);
        PFN_vkCmdSetProvokingVertexModeEXT => Recorder.set_provoking_vertex(mode);
        PFN_vkCmdSetLineRasterizationModeEXT => Recorder.set_line_mode(mode);

        PFN_vkCmdSetRasterizationSamplesEXT => Recorder.set_samples(samples);
        PFN_vkCmdSetSampleMaskEXT => Recorder.set_sample_mask(#samples, mask);
        PFN_vkCmdSetSampleLocationsEnableEXT => Recorder.set_moves_samples(on);
        PFN_vkCmdSetSampleLocationsEXT => Recorder.set_sample_locations(info);
        PFN_vkCmdSetAlphaToCoverageEnableEXT => Recorder.set_alpha_to_coverage(on);
        PFN_vkCmdSetAlphaToOneEnableEXT => Recorder.set_alpha_to_one(on);
        PFN_vkCmdSetLogicOpEnableEXT => Recorder.set_logic_op_enable(on);
        PFN_vkCmdSetLogicOpEXT => Recorder.set_logic_op(op);
        PFN_vkCmdSetColorBlendEnableEXT => Recorder.set_blend_enables(first, #n, enables[n]);
        PFN_vkCmdSetColorBlendEquationEXT => Recorder.set_blend_equations(first, #n, equations[n]);
        PFN_vkCmdSetColorWriteMaskEXT => Recorder.set_write_masks(first, #n, masks[n]);
        PFN_vkCmdSetColorWriteEnableEXT => Recorder.set_write_enables(#n, enables[n]);
        PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT => Recorder.set_feedback_loops(aspects);

        // Vulkan requires these commands, though no feature here lets their state have an effect.
        PFN_vkCmdSetLineStippleEnableEXT => nothing(#buffer, #on);
        PFN_vkCmdSetRasterizationStreamEXT => nothing(#buffer, #stream);
        PFN_vkCmdSetColorBlendAdvancedEXT => nothing(#buffer, #first, #n, #equations);
        PFN_vkCmdSetConservativeRasterizationModeEXT => nothing(#buffer, #mode);
        PFN_vkCmdSetExtraPrimitiveOverestimationSizeEXT => nothing(#buffer, #size);
        PFN_vkCmdSetCoverageModulationModeNV => nothing(#buffer, #mode);
        PFN_vkCmdSetCoverageModulationTableEnableNV => nothing(#buffer, #on);
        PFN_vkCmdSetCoverageModulationTableNV => nothing(#buffer, #n, #table);
        PFN_vkCmdSetCoverageReductionModeNV => nothing(#buffer, #mode);
        PFN_vkCmdSetCoverageToColorEnableNV => nothing(#buffer, #on);
        PFN_vkCmdSetCoverageToColorLocationNV => nothing(#buffer, #location);
        PFN_vkCmdSetRepresentativeFragmentTestEnableNV => nothing(#buffer, #on);
        PFN_vkCmdSetShadingRateImageEnableNV => nothing(#buffer, #on);
        PFN_vkCmdSetViewportSwizzleNV => nothing(#buffer, #first, #n, #swizzles);
        PFN_vkCmdSetViewportWScalingEnableNV => nothing(#buffer, #on);
    }
}

entry_points! {
    fn image_commands {
    PFN_vkCmdCopyBufferToImage => Recorder.copy_buffer_to_image(buffer, image, #layout, #n, regions[n]);
    PFN_vkCmdCopyBufferToImage2 => Recorder.copy_buffer_to_image2(info);
    PFN_vkCmdCopyImageToBuffer => Recorder.copy_image_to_buffer(image, #layout, buffer, #n, regions[n]);
    PFN_vkCmdCopyImageToBuffer2 => Recorder.copy_image_to_buffer2(info);
    PFN_vkCmdCopyImage => Recorder.copy_image(source, #from, target, #to, #n, regions[n]);
    PFN_vkCmdCopyImage2 => Recorder.copy_image2(info);
    PFN_vkCmdBlitImage => Recorder.blit_image(source, #from, target, #to, #n, regions[n], filter);
    PFN_vkCmdBlitImage2 => Recorder.blit_image2(info);
    PFN_vkCmdResolveImage => Recorder.resolve_image(source, #from, target, #to, #n, regions[n]);
    PFN_vkCmdResolveImage2 => Recorder.resolve_image2(info);
    PFN_vkCmdClearColorImage => Recorder.clear_color_image(image, #layout, color, #n, ranges[n]);
    PFN_vkCmdClearDepthStencilImage =>
        Recorder.clear_depth_stencil_image(image, #layout, value, #n, ranges[n]);
}}
