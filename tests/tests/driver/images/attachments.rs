//! Every colour format can be rendered to.

use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
use vermilion_tests::vulkan::{Draw, Gpu, Image, ImageInfo};

use super::support::*;
use crate::FULL_SCREEN;

#[test]
fn exports_convert_as_lavapipes_do() {
    let Some(pair) = Pair::open() else { return };
    let vertex = shader("vert", FULL_SCREEN);
    for format in pair.formats(Feature::COLOR_ATTACHMENT | Feature::SAMPLED_IMAGE) {
        let prefix = format.prefix();
        let value = match prefix {
            "" => "vec4(at.x, at.y, 7 - at.x, 8 * (at.y & 1)) / 6.3 - 0.1",
            "i" => "ivec4(at.x - 4, 9 * at.y, -at.y, at.x & 1)",
            _ => "uvec4(at.x, 9 * at.y, 255, at.x & 3)",
        };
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
                vk::Format::D32_SFLOAT,
                draw.size,
                Usage::DEPTH_STENCIL_ATTACHMENT,
            ))?;
            render(gpu, &draw, &color, &depth)?;
            texels(gpu, &color)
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
    // SAFETY: each object outlives the submission.
    gpu.submit(|device, commands| unsafe {
        device.cmd_begin_rendering(commands, &rendering);
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
        device.cmd_draw(commands, draw.vertices, 1, 0, 0);
        device.cmd_end_rendering(commands);
    })
}
