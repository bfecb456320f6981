//! Drawing with a graphics pipeline.

use anyhow::{Context, Result};
use ash::vk::{self, Handle};

use super::{Gpu, Image, ImageInfo, Owned, Resource};

const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;

/// A draw into one colour target, cleared to `background`, and a depth buffer, cleared to 1.
/// By default nothing is culled or blended.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub vertex: &'a [u32],
    pub fragment: &'a [u32],
    /// The tessellation and geometry shaders, if there are any, or those in place of a vertex shader.
    pub between: &'a [(vk::ShaderStageFlags, &'a [u32])],
    pub patch_vertices: u32,
    pub resources: &'a [Resource<'a>],
    pub push: &'a [u32],
    /// The vertex buffers, and the attributes read from them.
    pub buffers: &'a [vk::VertexInputBindingDescription],
    pub attributes: &'a [vk::VertexInputAttributeDescription],
    pub divisors: &'a [vk::VertexInputBindingDivisorDescriptionEXT],
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub vertices: u32,
    /// With none, one covers the target.
    pub viewports: &'a [vk::Viewport],
    pub negative_one_to_one: bool,
    pub size: [u32; 2],
    /// For [`Gpu::draw`], a format with four channels of 32 bits.
    pub format: vk::Format,
    pub background: [u32; 4],
    pub depth_compare: vk::CompareOp,
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub logic_op: Option<vk::LogicOp>,
    /// For front and back faces. The pipeline is then for a `D32_SFLOAT_S8_UINT` target.
    pub stencil: Option<[vk::StencilOpState; 2]>,
    /// With more than one, colour, which must be float, is averaged.
    pub samples: vk::SampleCountFlags,
    pub depth_resolve: vk::ResolveModeFlags,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub min_sample_shading: Option<f32>,
    pub raster: vk::PipelineRasterizationStateCreateInfo<'a>,
    /// The layers that a shader may choose from, when there is no view mask.
    pub layers: u32,
    pub view_mask: u32,
    /// The output that the colour target takes. Any but 0 needs `dynamicRenderingLocalRead`.
    pub location: u32,
    /// State that the caller sets.
    pub dynamic: &'a [vk::DynamicState],
    /// The subpass to make the pipeline for, in place of dynamic rendering.
    pub subpass: (vk::RenderPass, u32),
    pub flags: vk::PipelineCreateFlags,
}

impl Default for Draw<'_> {
    fn default() -> Self {
        Self {
            vertex: &[],
            fragment: &[],
            between: &[],
            patch_vertices: 3,
            resources: &[],
            push: &[],
            buffers: &[],
            attributes: &[],
            divisors: &[],
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            primitive_restart: false,
            vertices: 3,
            viewports: &[],
            negative_one_to_one: false,
            size: [8, 8],
            format: vk::Format::R32G32B32A32_UINT,
            background: [0; 4],
            depth_compare: vk::CompareOp::ALWAYS,
            blend: vk::PipelineColorBlendAttachmentState::default()
                .color_write_mask(vk::ColorComponentFlags::RGBA),
            logic_op: None,
            stencil: None,
            samples: vk::SampleCountFlags::TYPE_1,
            depth_resolve: vk::ResolveModeFlags::SAMPLE_ZERO,
            alpha_to_coverage: false,
            alpha_to_one: false,
            min_sample_shading: None,
            raster: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            layers: 1,
            view_mask: 0,
            location: 0,
            dynamic: &[],
            subpass: (vk::RenderPass::null(), 0),
            flags: vk::PipelineCreateFlags::empty(),
        }
    }
}

impl Draw<'_> {
    pub fn area(&self) -> vk::Rect2D {
        vk::Extent2D { width: self.size[0], height: self.size[1] }.into()
    }

    pub fn stages(&self) -> impl Iterator<Item = (vk::ShaderStageFlags, &[u32])> {
        let first =
            [(vk::ShaderStageFlags::VERTEX, self.vertex)].into_iter().filter(|it| !it.1.is_empty());
        first
            .chain(self.between.iter().copied())
            .chain([(vk::ShaderStageFlags::FRAGMENT, self.fragment)])
    }

    pub(super) fn all_viewports(&self) -> Vec<vk::Viewport> {
        let [width, height] = self.size.map(|size| size as f32);
        let whole = vk::Viewport { width, height, max_depth: 1.0, ..Default::default() };
        if self.viewports.is_empty() { vec![whole] } else { self.viewports.to_vec() }
    }

    fn target_layers(&self) -> u32 {
        (u32::BITS - self.view_mask.leading_zeros()).max(self.layers)
    }
}

/// What a draw left, row by row from the top, and then layer by layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub colours: Vec<[u32; 4]>,
    pub depths: Vec<f32>,
    /// The result of a precise occlusion query.
    pub samples_passed: u64,
}

impl Gpu {
    /// Compiles, draws `draw.vertices` vertices and reads back.
    pub fn draw(&self, draw: &Draw) -> Result<Frame> {
        // SAFETY: a pipeline and its resources are bound.
        self.draw_with(draw, |device, commands| unsafe {
            device.cmd_draw(commands, draw.vertices, 1, 0, 0)
        })
    }

    /// As [`Self::draw`], but `record` gives the commands, with the pipeline already bound.
    pub fn draw_with(
        &self,
        draw: &Draw,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<Frame> {
        let bindings = self.bindings(draw.resources)?;
        let pipeline = self.graphics_pipeline(draw, *bindings.layout)?;
        let targets = |samples| -> Result<_> {
            let target = |format, usage| {
                let info = ImageInfo::new(format, draw.size, usage);
                self.image(ImageInfo { layers: draw.target_layers(), samples, ..info })
            };
            Ok((
                target(draw.format, vk::ImageUsageFlags::COLOR_ATTACHMENT)?,
                target(DEPTH_FORMAT, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)?,
            ))
        };
        let (colour, depth) = targets(vk::SampleCountFlags::TYPE_1)?;
        let multisampled = draw.samples != vk::SampleCountFlags::TYPE_1;
        let multisampled = multisampled.then(|| targets(draw.samples)).transpose()?;
        let background = vk::ClearColorValue { uint32: draw.background };
        let far = vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };
        let mut colours = [cleared(&colour, vk::ClearValue { color: background })];
        let mut depths = cleared(&depth, vk::ClearValue { depth_stencil: far });
        if let Some((colour, depth)) = &multisampled {
            colours[0] = resolved_from(colour, colours[0], vk::ResolveModeFlags::AVERAGE);
            depths = resolved_from(depth, depths, draw.depth_resolve);
        }
        let rendering = vk::RenderingInfo::default()
            .render_area(draw.area())
            .layer_count(draw.layers)
            .view_mask(draw.view_mask)
            .color_attachments(&colours)
            .depth_attachment(&depths);
        // A query takes one slot for each view.
        let mut counts = vec![0u64; draw.view_mask.count_ones().max(1) as usize];
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::OCCLUSION)
            .query_count(counts.len() as u32);
        // SAFETY: each object outlives the submission, and each structure the call that reads it.
        unsafe {
            let queries = self.own(self.device.create_query_pool(&info, None)?);
            self.submit(|device, commands| {
                device.cmd_reset_query_pool(commands, *queries, 0, info.query_count);
                device.cmd_begin_rendering(commands, &rendering);
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
                bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS, draw.push);
                device.cmd_begin_query(commands, *queries, 0, vk::QueryControlFlags::PRECISE);
                record(device, commands);
                device.cmd_end_query(commands, *queries, 0);
                device.cmd_end_rendering(commands);
            })
            .context("drawing")?;
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            self.device.get_query_pool_results(*queries, 0, &mut counts, flags)?;
        }
        Ok(Frame {
            colours: colour.read(4)?.as_chunks().0.to_vec(),
            depths: depth.read(1)?.into_iter().map(f32::from_bits).collect(),
            samples_passed: counts.iter().sum(),
        })
    }

    pub fn graphics_pipeline(
        &self,
        draw: &Draw,
        layout: vk::PipelineLayout,
    ) -> Result<Owned<'_, vk::Pipeline>> {
        self.with_pipeline_info(draw, layout, |info| {
            self.create_pipeline(info, vk::PipelineCache::null())
        })
    }

    pub fn create_pipeline(
        &self,
        info: vk::GraphicsPipelineCreateInfo,
        cache: vk::PipelineCache,
    ) -> Result<Owned<'_, vk::Pipeline>> {
        // SAFETY: all that `info` points to outlives the call.
        let made = unsafe { self.device.create_graphics_pipelines(cache, &[info], None) };
        Ok(self.own(made.map_err(|(_, error)| error).context("compiling")?[0]))
    }

    /// Lends the create info of the draw's pipeline. Its stages are in the order that they run.
    pub fn with_pipeline_info<T>(
        &self,
        draw: &Draw,
        layout: vk::PipelineLayout,
        create: impl FnOnce(vk::GraphicsPipelineCreateInfo) -> Result<T>,
    ) -> Result<T> {
        let modules = draw.stages().map(|(stage, words)| Ok((stage, self.shader(words)?)));
        let modules = modules.collect::<Result<Vec<_>>>()?;
        let info = vk::PipelineShaderStageCreateInfo::default().name(c"main");
        let stages = Vec::from_iter(
            modules.iter().map(|(stage, module)| info.stage(*stage).module(**module)),
        );
        let tessellation = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(draw.patch_vertices);
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(draw.buffers)
            .vertex_attribute_descriptions(draw.attributes);
        let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoEXT::default()
            .vertex_binding_divisors(draw.divisors);
        let input = if draw.divisors.is_empty() { input } else { input.push_next(&mut divisors) };
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(draw.topology)
            .primitive_restart_enable(draw.primitive_restart);
        let viewports = &draw.all_viewports();
        let scissors = vec![draw.area(); viewports.len()];
        let mut depth_range = vk::PipelineViewportDepthClipControlCreateInfoEXT::default()
            .negative_one_to_one(draw.negative_one_to_one);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(viewports)
            .scissors(&scissors)
            .push_next(&mut depth_range);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(draw.samples)
            .sample_shading_enable(draw.min_sample_shading.is_some())
            .min_sample_shading(draw.min_sample_shading.unwrap_or_default())
            .alpha_to_coverage_enable(draw.alpha_to_coverage)
            .alpha_to_one_enable(draw.alpha_to_one);
        let [front, back] = draw.stencil.unwrap_or_default();
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(draw.depth_compare)
            .stencil_test_enable(draw.stencil.is_some())
            .front(front)
            .back(back);
        let targets = [draw.blend];
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&targets)
            .logic_op_enable(draw.logic_op.is_some())
            .logic_op(draw.logic_op.unwrap_or_default())
            .blend_constants([0.2, 0.4, 0.6, 0.8]);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(draw.dynamic);
        let formats = [draw.format];
        let stencil_format = draw.stencil.map(|_| vk::Format::D32_SFLOAT_S8_UINT);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(draw.view_mask)
            .color_attachment_formats(&formats)
            .depth_attachment_format(stencil_format.unwrap_or(DEPTH_FORMAT))
            .stencil_attachment_format(stencil_format.unwrap_or_default());
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(draw.flags)
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&draw.raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(draw.subpass.0)
            .subpass(draw.subpass.1);
        let info = if draw.subpass.0.is_null() { info.push_next(&mut rendering) } else { info };
        let locations = [draw.location];
        let mut locations = vk::RenderingAttachmentLocationInfoKHR::default()
            .color_attachment_locations(&locations);
        let info = if draw.location == 0 { info } else { info.push_next(&mut locations) };
        create(info)
    }
}

fn cleared(image: &Image, value: vk::ClearValue) -> vk::RenderingAttachmentInfo<'static> {
    vk::RenderingAttachmentInfo::default()
        .image_view(*image.view)
        .image_layout(vk::ImageLayout::GENERAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .clear_value(value)
}

/// Draws into `source`, and resolves that into the image of `attachment`.
fn resolved_from<'a>(
    source: &Image,
    attachment: vk::RenderingAttachmentInfo<'a>,
    mode: vk::ResolveModeFlags,
) -> vk::RenderingAttachmentInfo<'a> {
    attachment
        .resolve_mode(mode)
        .resolve_image_view(attachment.image_view)
        .resolve_image_layout(attachment.image_layout)
        .image_view(*source.view)
}
