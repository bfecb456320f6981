//! The members of Vulkan's structures that are pointers or handles, as safe methods.
//!
//! Vulkan lets some members hold rubbish when others say that they are ignored: the arrays of a
//! descriptor write that its type does not use, or the state of a stage that is off. A method here
//! must be called only where the specification has the driver read that member.

use std::sync::Arc;

use super::newer as vk;

use super::convert::FromC;
use super::{Given, Untyped};
use crate::buffer::Buffer;
use crate::command::{CommandBuffer, CommandPool};
use crate::descriptor::buffers::Described;
use crate::descriptor::{DescriptorPool, DescriptorSet, SetLayout, UpdateTemplate};
use crate::image::{Image, ImageView, Sampler, YcbcrConversion};
use crate::memory::DeviceMemory;
use crate::pipeline::{Pipeline, PipelineBinary, PipelineLayout, ShaderModule};
use crate::render_pass::{Framebuffer, RenderPass};
use crate::sync::{Fence, Semaphore};
use crate::wsi::{Surface, Swapchain};

/// `method: Type = member` or `member[length]`, converted as an entry point's arguments are.
macro_rules! members {
    ($($structure:ty { $($method:ident: $type:ty = $member:ident $([$len:ident])?,)* })*) => {$(
        impl Given<$structure> {$(
            pub fn $method(&self) -> $type {
                #[allow(unused_parens, clippy::double_parens)]
                // SAFETY: the structure is the application's, so the member is valid.
                unsafe { FromC::from_c((self.$member $(, self.$len)?)) }
            }
        )*}
    )*};
}

members! {
    vk::InstanceCreateInfo<'_> {
        application: Option<&Given<vk::ApplicationInfo<'_>>> = p_application_info,
        extensions: Vec<&str> = pp_enabled_extension_names[enabled_extension_count],
    }
    vk::DeviceCreateInfo<'_> {
        queues: &[Given<vk::DeviceQueueCreateInfo<'_>>] = p_queue_create_infos[queue_create_info_count],
        extensions: Vec<&str> = pp_enabled_extension_names[enabled_extension_count],
        features: Option<&Given<vk::PhysicalDeviceFeatures>> = p_enabled_features,
    }

    vk::MemoryMapInfoKHR<'_> { subject: &DeviceMemory = memory, }
    vk::MemoryGetFdInfoKHR<'_> { subject: &DeviceMemory = memory, }
    vk::BindBufferMemoryInfo<'_> { target: &Buffer = buffer, source: &DeviceMemory = memory, }
    vk::BufferMemoryRequirementsInfo2<'_> { subject: &Buffer = buffer, }
    vk::BufferDeviceAddressInfo<'_> { subject: &Buffer = buffer, }
    vk::DeviceBufferMemoryRequirements<'_> { info: &Given<vk::BufferCreateInfo<'_>> = p_create_info, }
    vk::CopyBufferInfo2<'_> {
        source: &Buffer = src_buffer,
        target: &Buffer = dst_buffer,
        regions: &[vk::BufferCopy2<'_>] = p_regions[region_count],
    }

    vk::BufferViewCreateInfo<'_> { subject: &Buffer = buffer, }
    vk::ImageViewCreateInfo<'_> { subject: &Image = image, }
    vk::BindImageMemoryInfo<'_> { target: &Image = image, source: &DeviceMemory = memory, }
    vk::BindImageMemorySwapchainInfoKHR<'_> { subject: Option<&Swapchain> = swapchain, }
    vk::ImageMemoryRequirementsInfo2<'_> { subject: &Image = image, }
    vk::DeviceImageMemoryRequirements<'_> { info: &Given<vk::ImageCreateInfo<'_>> = p_create_info, }
    vk::DeviceImageSubresourceInfoKHR<'_> {
        info: &Given<vk::ImageCreateInfo<'_>> = p_create_info,
        part: &Given<vk::ImageSubresource2KHR<'_>> = p_subresource,
    }
    vk::SamplerYcbcrConversionInfo<'_> { subject: Option<&YcbcrConversion> = conversion, }
    vk::CopyMemoryToImageInfoEXT<'_> {
        subject: &Image = dst_image,
        regions: &[Given<vk::MemoryToImageCopyEXT<'_>>] = p_regions[region_count],
    }
    vk::CopyImageToMemoryInfoEXT<'_> {
        subject: &Image = src_image,
        regions: &[Given<vk::ImageToMemoryCopyEXT<'_>>] = p_regions[region_count],
    }
    vk::CopyImageToImageInfoEXT<'_> {
        source: &Image = src_image,
        target: &Image = dst_image,
        regions: &[vk::ImageCopy2<'_>] = p_regions[region_count],
    }
    vk::CopyBufferToImageInfo2<'_> {
        source: &Buffer = src_buffer,
        target: &Image = dst_image,
        regions: &[vk::BufferImageCopy2<'_>] = p_regions[region_count],
    }
    vk::CopyImageToBufferInfo2<'_> {
        source: &Image = src_image,
        target: &Buffer = dst_buffer,
        regions: &[vk::BufferImageCopy2<'_>] = p_regions[region_count],
    }
    vk::CopyImageInfo2<'_> {
        source: &Image = src_image,
        target: &Image = dst_image,
        regions: &[vk::ImageCopy2<'_>] = p_regions[region_count],
    }
    vk::BlitImageInfo2<'_> {
        source: &Image = src_image,
        target: &Image = dst_image,
        regions: &[vk::ImageBlit2<'_>] = p_regions[region_count],
    }
    vk::ResolveImageInfo2<'_> {
        source: &Image = src_image,
        target: &Image = dst_image,
        regions: &[vk::ImageResolve2<'_>] = p_regions[region_count],
    }

    vk::DescriptorSetLayoutCreateInfo<'_> {
        bindings: &[Given<vk::DescriptorSetLayoutBinding<'_>>] = p_bindings[binding_count],
    }
    vk::DescriptorSetLayoutBinding<'_> {
        samplers: &[Given<vk::Sampler>] = p_immutable_samplers[descriptor_count],
    }
    vk::DescriptorSetLayoutBindingFlagsCreateInfo<'_> {
        flags: &[vk::DescriptorBindingFlags] = p_binding_flags[binding_count],
    }
    vk::MutableDescriptorTypeCreateInfoEXT<'_> {
        lists: &[Given<vk::MutableDescriptorTypeListEXT<'_>>] =
            p_mutable_descriptor_type_lists[mutable_descriptor_type_list_count],
    }
    vk::MutableDescriptorTypeListEXT<'_> {
        kinds: &[vk::DescriptorType] = p_descriptor_types[descriptor_type_count],
    }
    vk::DescriptorPoolCreateInfo<'_> { sizes: &[vk::DescriptorPoolSize] = p_pool_sizes[pool_size_count], }
    vk::DescriptorSetAllocateInfo<'_> {
        pool: &DescriptorPool = descriptor_pool,
        layouts: Vec<Arc<SetLayout>> = p_set_layouts[descriptor_set_count],
    }
    vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_> {
        counts: &[u32] = p_descriptor_counts[descriptor_set_count],
    }
    vk::WriteDescriptorSet<'_> {
        set: &DescriptorSet = dst_set,
        images: &[Given<vk::DescriptorImageInfo>] = p_image_info[descriptor_count],
        buffers: &[Given<vk::DescriptorBufferInfo>] = p_buffer_info[descriptor_count],
        buffer_views: &[Given<vk::BufferView>] = p_texel_buffer_view[descriptor_count],
    }
    vk::WriteDescriptorSetInlineUniformBlock<'_> { bytes: &[u8] = p_data[data_size], }
    vk::CopyDescriptorSet<'_> { source: &DescriptorSet = src_set, target: &DescriptorSet = dst_set, }
    vk::DescriptorImageInfo { view: Option<&ImageView> = image_view, filter: Option<&Sampler> = sampler, }
    vk::DescriptorBufferInfo { subject: Option<&Buffer> = buffer, }
    vk::BindDescriptorSetsInfoKHR<'_> {
        sets: &[Given<vk::DescriptorSet>] = p_descriptor_sets[descriptor_set_count],
        offsets: &[u32] = p_dynamic_offsets[dynamic_offset_count],
    }
    vk::PushConstantsInfoKHR<'_> { bytes: &[u8] = p_values[size], }
    vk::PushDescriptorSetInfoKHR<'_> {
        resources: &PipelineLayout = layout,
        writes: &[Given<vk::WriteDescriptorSet<'_>>] = p_descriptor_writes[descriptor_write_count],
    }
    vk::PushDescriptorSetWithTemplateInfoKHR<'_> {
        template: &UpdateTemplate = descriptor_update_template,
        resources: &PipelineLayout = layout,
        values: Untyped<'_> = p_data,
    }
    vk::SetDescriptorBufferOffsetsInfoEXT<'_> {
        buffers: &[u32] = p_buffer_indices[set_count],
        starts: &[u64] = p_offsets[set_count],
    }
    vk::BindDescriptorBufferEmbeddedSamplersInfoEXT<'_> { resources: &PipelineLayout = layout, }
    vk::DescriptorUpdateTemplateCreateInfo<'_> {
        entries: &[vk::DescriptorUpdateTemplateEntry] =
            p_descriptor_update_entries[descriptor_update_entry_count],
    }

    vk::PipelineLayoutCreateInfo<'_> { sets: Vec<Option<Arc<SetLayout>>> = p_set_layouts[set_layout_count], }
    vk::ShaderCreateInfoEXT<'_> {
        bytes: &[u8] = p_code[code_size],
        entry: &str = p_name,
        sets: Vec<Option<Arc<SetLayout>>> = p_set_layouts[set_layout_count],
        specialization: Option<&Given<vk::SpecializationInfo<'_>>> = p_specialization_info,
    }
    vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'_> { bytes: &[u8] = p_identifier[identifier_size], }
    vk::PipelineLibraryCreateInfoKHR<'_> { subjects: &[Given<vk::Pipeline>] = p_libraries[library_count], }
    vk::PipelineColorWriteCreateInfoEXT<'_> { enables: &[vk::Bool32] = p_color_write_enables[attachment_count], }
    vk::SampleLocationsInfoEXT<'_> {
        locations: &[vk::SampleLocationEXT] = p_sample_locations[sample_locations_count],
    }
    vk::PipelineCacheCreateInfo<'_> { bytes: &[u8] = p_initial_data[initial_data_size], }
    vk::PipelineShaderStageCreateInfo<'_> {
        code: Option<&ShaderModule> = module,
        entry: &str = p_name,
        specialization: Option<&Given<vk::SpecializationInfo<'_>>> = p_specialization_info,
    }
    vk::SpecializationInfo<'_> {
        entries: &[vk::SpecializationMapEntry] = p_map_entries[map_entry_count],
        bytes: &[u8] = p_data[data_size],
    }
    vk::ComputePipelineCreateInfo<'_> { resources: &PipelineLayout = layout, }
    vk::GraphicsPipelineCreateInfo<'_> {
        shaders: &[Given<vk::PipelineShaderStageCreateInfo<'_>>] = p_stages[stage_count],
        resources: Option<Arc<PipelineLayout>> = layout,
        pass: Option<&RenderPass> = render_pass,
        vertex_input: Option<&Given<vk::PipelineVertexInputStateCreateInfo<'_>>> = p_vertex_input_state,
        assembly: Option<&Given<vk::PipelineInputAssemblyStateCreateInfo<'_>>> = p_input_assembly_state,
                tessellation: Option<&Given<vk::PipelineTessellationStateCreateInfo<'_>>> =
            p_tessellation_state,
        viewport: Option<&Given<vk::PipelineViewportStateCreateInfo<'_>>> = p_viewport_state,
        raster: Option<&Given<vk::PipelineRasterizationStateCreateInfo<'_>>> = p_rasterization_state,
        multisample: Option<&Given<vk::PipelineMultisampleStateCreateInfo<'_>>> = p_multisample_state,
        depth_stencil: Option<&Given<vk::PipelineDepthStencilStateCreateInfo<'_>>> =
            p_depth_stencil_state,
        blend: Option<&Given<vk::PipelineColorBlendStateCreateInfo<'_>>> = p_color_blend_state,
        dynamic: Option<&Given<vk::PipelineDynamicStateCreateInfo<'_>>> = p_dynamic_state,
    }
    vk::PipelineVertexInputStateCreateInfo<'_> {
        bindings: &[vk::VertexInputBindingDescription] =
            p_vertex_binding_descriptions[vertex_binding_description_count],
        attributes: &[vk::VertexInputAttributeDescription] =
            p_vertex_attribute_descriptions[vertex_attribute_description_count],
    }
    vk::PipelineVertexInputDivisorStateCreateInfoEXT<'_> {
        divisors: &[vk::VertexInputBindingDivisorDescriptionEXT] =
            p_vertex_binding_divisors[vertex_binding_divisor_count],
    }
    vk::PipelineViewportStateCreateInfo<'_> {
        all_viewports: &[vk::Viewport] = p_viewports[viewport_count],
        all_scissors: &[vk::Rect2D] = p_scissors[scissor_count],
    }
    vk::PipelineMultisampleStateCreateInfo<'_> { mask: Option<&Given<u32>> = p_sample_mask, }
    vk::PipelineColorBlendStateCreateInfo<'_> {
        targets: &[vk::PipelineColorBlendAttachmentState] = p_attachments[attachment_count],
    }
    vk::PipelineDynamicStateCreateInfo<'_> {
        states: &[vk::DynamicState] = p_dynamic_states[dynamic_state_count],
    }
    vk::PipelineRenderingCreateInfo<'_> {
        colors: &[vk::Format] = p_color_attachment_formats[color_attachment_count],
    }
    vk::PipelineBinaryCreateInfoKHR {
        saved: Option<&Given<vk::PipelineBinaryKeysAndDataKHR>> = p_keys_and_data_info,
        subject: Option<&Pipeline> = pipeline,
    }
    vk::PipelineBinaryKeysAndDataKHR {
        contents: &[Given<vk::PipelineBinaryDataKHR>] = p_pipeline_binary_data[binary_count],
    }
    vk::PipelineBinaryDataKHR { bytes: &[u8] = p_data[data_size], }
    vk::PipelineBinaryInfoKHR { subjects: &[Given<vk::PipelineBinaryKHR>] = p_pipeline_binaries[binary_count], }
    vk::PipelineBinaryDataInfoKHR { subject: &PipelineBinary = pipeline_binary, }
    vk::PipelineInfoKHR<'_> { subject: &Pipeline = pipeline, }
    vk::PipelineExecutableInfoKHR<'_> { subject: &Pipeline = pipeline, }

    vk::RenderPassCreateInfo<'_> {
        descriptions: &[vk::AttachmentDescription] = p_attachments[attachment_count],
        steps: &[Given<vk::SubpassDescription<'_>>] = p_subpasses[subpass_count],
    }
    vk::RenderPassCreateInfo2<'_> {
        descriptions: &[vk::AttachmentDescription2<'_>] = p_attachments[attachment_count],
        steps: &[Given<vk::SubpassDescription2<'_>>] = p_subpasses[subpass_count],
    }
    vk::SubpassDescription<'_> {
        inputs: &[vk::AttachmentReference] = p_input_attachments[input_attachment_count],
        colors: &[vk::AttachmentReference] = p_color_attachments[color_attachment_count],
        resolves: &[vk::AttachmentReference] = p_resolve_attachments[color_attachment_count],
        depth_stencil: Option<&Given<vk::AttachmentReference>> = p_depth_stencil_attachment,
    }
    vk::SubpassDescription2<'_> {
        inputs: &[vk::AttachmentReference2<'_>] = p_input_attachments[input_attachment_count],
        colors: &[vk::AttachmentReference2<'_>] = p_color_attachments[color_attachment_count],
        resolves: &[vk::AttachmentReference2<'_>] = p_resolve_attachments[color_attachment_count],
        depth_stencil: Option<&Given<vk::AttachmentReference2<'_>>> = p_depth_stencil_attachment,
    }
    vk::SubpassDescriptionDepthStencilResolve<'_> {
        target: Option<&Given<vk::AttachmentReference2<'_>>> = p_depth_stencil_resolve_attachment,
    }
    vk::FragmentShadingRateAttachmentInfoKHR<'_> {
        source: Option<&Given<vk::AttachmentReference2<'_>>> = p_fragment_shading_rate_attachment,
    }
    vk::RenderingFragmentShadingRateAttachmentInfoKHR<'_> { view: Option<Arc<ImageView>> = image_view, }
    vk::RenderPassMultiviewCreateInfo<'_> { masks: &[u32] = p_view_masks[subpass_count], }
    vk::FramebufferCreateInfo<'_> { views: Vec<Arc<ImageView>> = p_attachments[attachment_count], }
    vk::RenderPassAttachmentBeginInfo<'_> { views: Vec<Arc<ImageView>> = p_attachments[attachment_count], }
    vk::RenderPassBeginInfo<'_> {
        pass: Arc<RenderPass> = render_pass,
        targets: &Framebuffer = framebuffer,
        clears: &[Given<vk::ClearValue>] = p_clear_values[clear_value_count],
    }
    vk::RenderingInfo<'_> {
        colors: &[Given<vk::RenderingAttachmentInfo<'_>>] = p_color_attachments[color_attachment_count],
        depth: Option<&Given<vk::RenderingAttachmentInfo<'_>>> = p_depth_attachment,
        stencil: Option<&Given<vk::RenderingAttachmentInfo<'_>>> = p_stencil_attachment,
    }
    vk::RenderingAttachmentLocationInfoKHR<'_> {
        locations: &[u32] = p_color_attachment_locations[color_attachment_count],
    }
    vk::RenderingAttachmentInfo<'_> {
        view: Option<Arc<ImageView>> = image_view,
        resolve_view: Option<Arc<ImageView>> = resolve_image_view,
    }

    vk::DependencyInfo<'_> {
        memory: &[vk::MemoryBarrier2<'_>] = p_memory_barriers[memory_barrier_count],
        buffers: &[vk::BufferMemoryBarrier2<'_>] = p_buffer_memory_barriers[buffer_memory_barrier_count],
        images: &[vk::ImageMemoryBarrier2<'_>] = p_image_memory_barriers[image_memory_barrier_count],
    }
    vk::ConditionalRenderingBeginInfoEXT<'_> { subject: &Buffer = buffer, }
    vk::CommandBufferAllocateInfo<'_> { pool: &CommandPool = command_pool, }
    vk::CommandBufferBeginInfo<'_> {
        inheritance: &Given<vk::CommandBufferInheritanceInfo<'_>> = p_inheritance_info,
    }
    vk::CommandBufferInheritanceInfo<'_> { pass: Option<&RenderPass> = render_pass, }
    vk::CommandBufferInheritanceRenderingInfo<'_> {
        colors: &[vk::Format] = p_color_attachment_formats[color_attachment_count],
    }

    vk::SubmitInfo<'_> {
        waits: Vec<Arc<Semaphore>> = p_wait_semaphores[wait_semaphore_count],
        commands: Vec<&CommandBuffer> = p_command_buffers[command_buffer_count],
        signals: Vec<Arc<Semaphore>> = p_signal_semaphores[signal_semaphore_count],
    }
    vk::TimelineSemaphoreSubmitInfo<'_> {
        waits: &[u64] = p_wait_semaphore_values[wait_semaphore_value_count],
        signals: &[u64] = p_signal_semaphore_values[signal_semaphore_value_count],
    }
    vk::SubmitInfo2<'_> {
        waits: &[Given<vk::SemaphoreSubmitInfo<'_>>] = p_wait_semaphore_infos[wait_semaphore_info_count],
        commands: &[Given<vk::CommandBufferSubmitInfo<'_>>] =
            p_command_buffer_infos[command_buffer_info_count],
        signals: &[Given<vk::SemaphoreSubmitInfo<'_>>] =
            p_signal_semaphore_infos[signal_semaphore_info_count],
    }
    vk::SemaphoreSubmitInfo<'_> { subject: Arc<Semaphore> = semaphore, }
    vk::CommandBufferSubmitInfo<'_> { subject: &CommandBuffer = command_buffer, }
    vk::ImportFenceFdInfoKHR<'_> { subject: &Fence = fence, }
    vk::FenceGetFdInfoKHR<'_> { subject: &Fence = fence, }
    vk::ImportSemaphoreFdInfoKHR<'_> { subject: &Semaphore = semaphore, }
    vk::SemaphoreGetFdInfoKHR<'_> { subject: &Semaphore = semaphore, }
    vk::SemaphoreSignalInfo<'_> { subject: &Semaphore = semaphore, }
    vk::SemaphoreWaitInfo<'_> {
        subjects: Vec<&Semaphore> = p_semaphores[semaphore_count],
        targets: &[u64] = p_values[semaphore_count],
    }

    vk::SwapchainCreateInfoKHR<'_> {
        target: Arc<Surface> = surface,
        replaced: Option<&Swapchain> = old_swapchain,
    }
    vk::PhysicalDeviceSurfaceInfo2KHR<'_> { subject: &Surface = surface, }
    vk::AcquireNextImageInfoKHR<'_> {
        subject: &Swapchain = swapchain,
        signalled_semaphore: Option<Arc<Semaphore>> = semaphore,
        signalled_fence: Option<&Fence> = fence,
    }
    vk::PresentInfoKHR<'_> {
        waits: Vec<Arc<Semaphore>> = p_wait_semaphores[wait_semaphore_count],
        subjects: Vec<Arc<Swapchain>> = p_swapchains[swapchain_count],
        images: &[u32] = p_image_indices[swapchain_count],
    }
}

/// A structure inside another is the application's too.
macro_rules! inner_structures {
    ($($structure:ty { $method:ident: $type:ty = $member:ident })*) => {$(
        impl Given<$structure> {
            pub fn $method(&self) -> &Given<$type> {
                // SAFETY: the member lives as long as the structure.
                unsafe { FromC::from_c(&raw const self.$member) }
            }
        }
    )*};
}

inner_structures! {
    vk::ComputePipelineCreateInfo<'_> { shader: vk::PipelineShaderStageCreateInfo<'_> = stage }
    vk::RenderingAttachmentInfo<'_> { clear: vk::ClearValue = clear_value }
    vk::PipelineSampleLocationsStateCreateInfoEXT<'_> { grid: vk::SampleLocationsInfoEXT<'_> = sample_locations_info }
    vk::ClearAttachment { clear: vk::ClearValue = clear_value }
    vk::SamplerCustomBorderColorCreateInfoEXT<'_> { color: vk::ClearColorValue = custom_border_color }
}

impl Given<vk::ClearValue> {
    /// A colour, or the bits of a depth and then a stencil value.
    pub fn words(&self) -> [u32; 4] {
        // SAFETY: the union is 16 bytes of the application's, and any bits are valid words.
        unsafe { self.color.uint32 }
    }
}

impl Given<vk::ClearColorValue> {
    pub fn words(&self) -> [u32; 4] {
        // SAFETY: as for a whole clear value.
        unsafe { self.uint32 }
    }
}

impl Given<vk::ShaderModuleCreateInfo<'_>> {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the size counts bytes.
        unsafe { FromC::from_c((self.p_code.cast::<u8>(), self.code_size)) }
    }
}

impl Given<vk::MemoryToImageCopyEXT<'_>> {
    /// `len` must be no more than the region covers.
    pub fn bytes(&self, len: usize) -> &[u8] {
        // SAFETY: the application's memory holds the whole region.
        unsafe { FromC::from_c((self.p_host_pointer, len)) }
    }
}

impl Given<vk::ImageToMemoryCopyEXT<'_>> {
    /// The bytes must lie inside the region.
    pub fn store(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the application's memory has room for the whole region.
        unsafe {
            self.p_host_pointer.cast::<u8>().add(offset).copy_from(bytes.as_ptr(), bytes.len())
        };
    }
}

impl Given<vk::DescriptorGetInfoEXT<'_>> {
    pub fn described(&self) -> Described<'_> {
        use vk::DescriptorType as Type;
        // SAFETY: the type says what the union points to. Its members are all of one size.
        unsafe {
            match self.ty {
                Type::SAMPLER => Described::Sampler(
                    self.data.p_sampler.as_ref().and_then(|&it| Option::<&Sampler>::from_c(it)),
                ),
                Type::COMBINED_IMAGE_SAMPLER
                | Type::SAMPLED_IMAGE
                | Type::STORAGE_IMAGE
                | Type::INPUT_ATTACHMENT => {
                    Described::Image(FromC::from_c(self.data.p_sampled_image))
                }
                _ => Described::Memory(FromC::from_c(self.data.p_uniform_buffer)),
            }
        }
    }
}

impl Given<vk::BindMemoryStatusKHR<'_>> {
    pub fn report_success(&self) {
        // SAFETY: the application gives a place for the result.
        unsafe { self.p_result.write(vk::Result::SUCCESS) };
    }
}

impl Given<vk::PresentInfoKHR<'_>> {
    pub fn report(&self, results: &[vk::Result]) {
        if !self.p_results.is_null() && results.len() == self.swapchain_count as usize {
            // SAFETY: the array has a place for each swapchain.
            unsafe { self.p_results.copy_from(results.as_ptr(), results.len()) };
        }
    }
}

impl Given<vk::PipelineCreationFeedbackCreateInfo<'_>> {
    /// Stages are compiled together, so their own feedback is marked as not valid.
    pub fn report(&self, feedback: vk::PipelineCreationFeedback) {
        // SAFETY: there is a place for the pipeline, and the stated number of them for stages.
        unsafe {
            self.p_pipeline_creation_feedback.write(feedback);
            for stage in 0..self.pipeline_stage_creation_feedback_count as usize {
                self.p_pipeline_stage_creation_feedbacks.add(stage).write(Default::default());
            }
        }
    }
}
