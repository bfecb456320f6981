//! Exports to every colour format, blending, logic operations and the stencil test.

use ash::vk::{self, Format, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use rand::prelude::*;
use vermilion_tests::vulkan::{Draw, Gpu, Image, ImageInfo};

use super::support::*;
use crate::FULL_SCREEN;

#[test]
fn exports_convert_as_lavapipes_do() {
    let Some(pair) = Pair::open() else { return };
    let vertex = shader("vert", FULL_SCREEN);
    let mut formats = pair.formats(Feature::COLOR_ATTACHMENT | Feature::SAMPLED_IMAGE);
    // Lavapipe 22.3 renders wrong values to a signed alpha of two bits.
    formats.retain(|format| !format.name().ends_with("10_SNORM_PACK32"));
    for format in formats {
        let prefix = format.prefix();
        let value = format.gradient();
        let fragment = shader(
            "frag",
            &format!(
                "layout(location = 0) out {prefix}vec4 color;
             void main() {{ ivec2 at = ivec2(gl_FragCoord.xy); color = {value}; }}"
            ),
        );
        pair.agree_on_texels("export", format, 1.01, |gpu| {
            let draw = Draw {
                vertex: &vertex,
                fragment: &fragment,
                format,
                size: [9, 7],
                ..Draw::default()
            };
            let color = gpu.image(ImageInfo::new(
                format,
                draw.size,
                Usage::COLOR_ATTACHMENT | Usage::SAMPLED,
            ))?;
            let depth = gpu.image(ImageInfo::new(
                Format::D32_SFLOAT,
                draw.size,
                Usage::DEPTH_STENCIL_ATTACHMENT,
            ))?;
            render(gpu, &draw, &color, &depth)?;
            texels(gpu, &color)
        });
    }
}

/// Draws two varying colours over random texels.
fn draw_over_noise(gpu: &Gpu, draw: Draw) -> anyhow::Result<Vec<u32>> {
    let (vertex, fragment) = (
        shader("vert", FULL_SCREEN),
        shader(
            "frag",
            "layout(location = 0, index = 0) out vec4 first;
         layout(location = 0, index = 1) out vec4 second;
         void main() {
             ivec4 steps = ivec4(gl_FragCoord.xyyx) + ivec4(0, 0, gl_FragCoord.xy);
             first = (steps % ivec4(6, 6, 5, 4)) / 5.0;
             second = 1 - first.gbar;
         }",
        ),
    );
    let color = random_image(
        gpu,
        ImageInfo::new(draw.format, draw.size, Usage::COLOR_ATTACHMENT | Usage::SAMPLED),
        18,
    )?;
    let depth =
        gpu.image(ImageInfo::new(Format::D32_SFLOAT, draw.size, Usage::DEPTH_STENCIL_ATTACHMENT))?;
    render(gpu, &Draw { vertex: &vertex, fragment: &fragment, ..draw }, &color, &depth)?;
    texels(gpu, &color)
}

#[test]
fn every_blend_factor_and_operation() {
    const FACTORS: i32 = vk::BlendFactor::ONE_MINUS_SRC1_ALPHA.as_raw() + 1;
    let Some(pair) = Pair::open() else { return };
    let formats = [
        Format::R8G8B8A8_UNORM,
        Format::B8G8R8A8_SRGB,
        Format::R5G6B5_UNORM_PACK16,
        Format::R16G16B16A16_UNORM,
    ];
    for case in 0..FACTORS {
        let factor = |step: i32| vk::BlendFactor::from_raw((case * step + 3) % FACTORS);
        let blend = vk::PipelineColorBlendAttachmentState {
            blend_enable: vk::TRUE,
            src_color_blend_factor: factor(1),
            dst_color_blend_factor: factor(2),
            color_blend_op: vk::BlendOp::from_raw(case % 3),
            src_alpha_blend_factor: factor(5),
            dst_alpha_blend_factor: factor(7),
            alpha_blend_op: vk::BlendOp::from_raw(case % 5),
            color_write_mask: vk::ColorComponentFlags::from_raw(if case % 7 == 0 {
                0b1101
            } else {
                0b1111
            }),
        };
        let format = formats[case as usize % formats.len()];
        pair.agree_on_texels(&format!("{blend:?}"), format, 2.01, |gpu| {
            draw_over_noise(gpu, Draw { format, blend, ..Draw::default() })
        });
    }
}

#[test]
fn logic_operations() {
    let Some(pair) = Pair::open() else { return };
    for op in
        [vk::LogicOp::AND_REVERSE, vk::LogicOp::XOR, vk::LogicOp::OR_INVERTED, vk::LogicOp::NAND]
    {
        let draw =
            Draw { format: Format::R16G16B16A16_UNORM, logic_op: Some(op), ..Draw::default() };
        pair.agree_on_texels(&format!("{op:?}"), draw.format, 0.25, |gpu| {
            draw_over_noise(gpu, draw)
        });
    }
}

#[test]
fn random_depth_and_stencil_state() {
    let Some(pair) = Pair::open() else { return };
    // Two triangles that face opposite ways, each over all of the target.
    let vertex = shader(
        "vert",
        "void main() {
             vec2 corner = vec2(gl_VertexIndex % 3 & 1, gl_VertexIndex % 3 >> 1) * 4 - 1;
             gl_Position = gl_VertexIndex < 3 ? vec4(corner, 1e-19, 1) : vec4(corner.yx, 1e-9, 1);
         }",
    );
    let fragment = shader(
        "frag",
        "layout(location = 0) out uvec4 color; void main() { color = uvec4(gl_FrontFacing, 7, 7, 7); }",
    );
    let mut random = SmallRng::seed_from_u64(19);
    for case in 0..8 {
        let faces = [(); 2].map(|()| vk::StencilOpState {
            fail_op: vk::StencilOp::from_raw(random.random_range(0..8)),
            pass_op: vk::StencilOp::from_raw(random.random_range(0..8)),
            depth_fail_op: vk::StencilOp::from_raw(random.random_range(0..8)),
            compare_op: vk::CompareOp::from_raw(random.random_range(0..8)),
            compare_mask: random.random_range(0..16),
            write_mask: random.random_range(0..256) | 0x33,
            reference: random.random_range(0..256),
        });
        let (format, depth_compare) = (Format::R8G8B8A8_UINT, vk::CompareOp::from_raw(case));
        let draw = Draw {
            vertex: &vertex,
            fragment: &fragment,
            vertices: 6,
            size: [21, 13],
            format,
            depth_compare,
            stencil: Some(faces),
            ..Draw::default()
        };
        pair.agree((faces, depth_compare), |gpu| {
            let color =
                random_image(gpu, ImageInfo::new(format, draw.size, Usage::COLOR_ATTACHMENT), 20)?;
            let depth = random_image(
                gpu,
                ImageInfo::new(
                    Format::D32_SFLOAT_S8_UINT,
                    draw.size,
                    Usage::DEPTH_STENCIL_ATTACHMENT,
                ),
                21,
            )?;
            render(gpu, &draw, &color, &depth)?;
            Ok([contents(gpu, &color)?, contents(gpu, &depth)?].concat())
        });
    }
}

#[test]
fn one_level_and_slice_is_rendered_to() {
    let Some(pair) = Pair::open() else { return };
    let vertex = shader("vert", FULL_SCREEN);
    let fragment = shader(
        "frag",
        "layout(location = 0) out uvec4 color; void main() { color = uvec4(gl_FragCoord.xyxy); }",
    );
    let format = Format::R8G8B8A8_UINT;
    let array = ImageInfo {
        layers: 6,
        levels: 6,
        ..ImageInfo::new(format, [150, 70], Usage::COLOR_ATTACHMENT)
    };
    let volume = ImageInfo {
        size: [40, 33],
        layers: 1,
        depth: 70,
        view_type: vk::ImageViewType::TYPE_3D,
        ..array
    };
    for (info, level) in [(array, 1), (array, 5), (volume, 0), (volume, 3)] {
        let [width, height, _] = level_size(&info, level);
        let draw = Draw {
            vertex: &vertex,
            fragment: &fragment,
            format,
            size: [width, height],
            ..Draw::default()
        };
        pair.agree((info, level), |gpu| {
            let depth = ImageInfo {
                format: Format::D32_SFLOAT,
                usage: Usage::DEPTH_STENCIL_ATTACHMENT,
                size: info.size,
                ..array
            };
            let mut images = [random_image(gpu, info, 22)?, random_image(gpu, depth, 23)?];
            for image in &mut images {
                let range = image
                    .info
                    .range()
                    .base_mip_level(level)
                    .level_count(1)
                    .base_array_layer(5)
                    .layer_count(1);
                let view = vk::ImageViewCreateInfo::default()
                    .image(*image.handle)
                    .view_type(vk::ImageViewType::TYPE_2D)
                    .format(image.info.format)
                    .subresource_range(range);
                // SAFETY: the image has that level and slice, and outlives the view.
                image.view = gpu.own(unsafe { gpu.device.create_image_view(&view, None)? });
            }
            render(gpu, &draw, &images[0], &images[1])?;
            Ok([contents(gpu, &images[0])?, contents(gpu, &images[1])?].concat())
        });
    }
}

/// Draws over what the targets hold.
pub fn render(gpu: &Gpu, draw: &Draw, color: &Image, depth: &Image) -> anyhow::Result<()> {
    let bindings = gpu.bindings(&[])?;
    let pipeline = gpu.graphics_pipeline(draw, *bindings.layout)?;
    let [color, depth] = [color, depth].map(|image| {
        vk::RenderingAttachmentInfo::default().image_view(*image.view).image_layout(GENERAL)
    });
    let rendering = vk::RenderingInfo::default()
        .render_area(draw.area())
        .layer_count(1)
        .color_attachments(std::slice::from_ref(&color))
        .depth_attachment(&depth);
    let rendering =
        if draw.stencil.is_some() { rendering.stencil_attachment(&depth) } else { rendering };
    // SAFETY: each object outlives the submission.
    gpu.submit(|device, commands| unsafe {
        device.cmd_begin_rendering(commands, &rendering);
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
        device.cmd_draw(commands, draw.vertices, 1, 0, 0);
        device.cmd_end_rendering(commands);
    })
}
