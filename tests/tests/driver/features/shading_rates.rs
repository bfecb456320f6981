//! Fragments of several pixels, by the draw's rate, a primitive's and an attachment's.

use anyhow::Result;
use ash::khr::fragment_shading_rate;
use ash::vk::{self, FragmentShadingRateCombinerOpKHR as Op};
use vermilion_tests::vulkan::{Draw, Gpu, ImageInfo};

use super::{covering, each_pixel, fragment, on_newer_drawing_chips};

const EXTENSION: &str = "#extension GL_EXT_fragment_shading_rate : require";
const DYNAMIC: &[vk::DynamicState] = &[vk::DynamicState::FRAGMENT_SHADING_RATE_KHR];

fn with_rates(test: impl Fn(&Gpu) -> Result<()>) {
    on_newer_drawing_chips(|gpu| {
        if gpu.offers(fragment_shading_rate::NAME) { test(gpu) } else { Ok(()) }
    });
}

/// It writes twice its centre, its rate, and `last`.
fn reporter(last: &str) -> Vec<u32> {
    fragment(EXTENSION, &format!("colour = uvec4(2 * gl_FragCoord.xy, gl_ShadingRateEXT, {last});"))
}

fn reported(x: u32, y: u32, [width, height]: [u32; 2]) -> [u32; 4] {
    let rate = (width - 1) << 2 | (height - 1);
    [2 * (x - x % width) + width, 2 * (y - y % height) + height, rate, 1]
}

fn set_rate(gpu: &Gpu, commands: vk::CommandBuffer, [width, height]: [u32; 2], ops: [Op; 2]) {
    let functions = fragment_shading_rate::Device::new(&gpu.instance, &gpu.device);
    // SAFETY: the command buffer is being recorded, with a pipeline bound.
    unsafe {
        (functions.fp().cmd_set_fragment_shading_rate_khr)(
            commands,
            &vk::Extent2D { width, height },
            &ops,
        );
    }
}

fn draw_at(gpu: &Gpu, commands: vk::CommandBuffer, size: [u32; 2], ops: [Op; 2]) {
    set_rate(gpu, commands, size, ops);
    // SAFETY: as above.
    unsafe { gpu.device.cmd_draw(commands, 3, 1, 0, 0) }
}

#[test]
fn the_rates_of_a_draw_and_of_its_primitives_are_combined() {
    with_rates(|gpu| {
        let vertex = &covering(
            EXTENSION,
            "gl_PrimitiveShadingRateEXT = gl_ShadingRateFlag4HorizontalPixelsEXT;",
        );
        let draw = Draw { vertex, fragment: &reporter("1"), dynamic: DYNAMIC, ..Draw::default() };
        for (ops, size) in [
            ([Op::KEEP, Op::KEEP], [1, 2]),
            ([Op::REPLACE, Op::KEEP], [2, 1]),
            ([Op::MIN, Op::MAX], [1, 1]),
            ([Op::MUL, Op::MUL], [2, 2]),
            ([Op::MAX, Op::REPLACE], [1, 1]),
        ] {
            let frame = gpu.draw_with(&draw, |_, commands| draw_at(gpu, commands, [1, 2], ops))?;
            assert_eq!(frame.colours, each_pixel(|x, y| reported(x, y, size)), "{ops:?}");
            assert_eq!(frame.samples_passed, 64);
        }
        Ok(())
    });
}

#[test]
fn a_shader_that_looks_at_samples_shades_each_pixel() {
    with_rates(|gpu| {
        for last in ["gl_SampleMaskIn[0]", "gl_SampleID + 1"] {
            let (vertex, fragment) = (&covering("", ""), &reporter(last));
            let draw = Draw { vertex, fragment, dynamic: DYNAMIC, ..Draw::default() };
            let frame = gpu.draw_with(&draw, |_, it| draw_at(gpu, it, [2, 2], [Op::KEEP; 2]))?;
            assert_eq!(frame.colours, each_pixel(|x, y| reported(x, y, [1, 1])), "{last}");
        }
        Ok(())
    });
}

#[test]
fn an_attachment_gives_a_rate_for_each_block() {
    use vk::ImageUsageFlags as Usage;
    with_rates(|gpu| {
        if !gpu.target.has_attribute_ring {
            return Ok(());
        }
        let (vertex, fragment) = (&covering("", ""), &reporter("1"));
        let flags = vk::PipelineCreateFlags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR;
        let draw =
            Draw { vertex, fragment, size: [16, 16], dynamic: DYNAMIC, flags, ..Draw::default() };
        let bindings = gpu.bindings(&[])?;
        let pipeline = gpu.graphics_pipeline(&draw, *bindings.layout)?;
        let target = gpu.image(ImageInfo::new(draw.format, draw.size, Usage::COLOR_ATTACHMENT))?;
        // The chip cannot read one of two layers as it lies.
        for layers in [1, 2] {
            let info = ImageInfo::new(
                vk::Format::R8_UINT,
                [2, 2],
                Usage::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
            );
            let rates = gpu.image(ImageInfo { layers, ..info })?;
            rates.write(&[u32::from_le_bytes([0, 1, 4, 10]); 2][..layers as usize])?;
            let mut attachment = vk::RenderingFragmentShadingRateAttachmentInfoKHR::default()
                .image_view(*rates.view)
                .image_layout(vk::ImageLayout::GENERAL)
                .shading_rate_attachment_texel_size(vk::Extent2D { width: 8, height: 8 });
            let colour =
                vk::RenderingAttachmentInfo::default().image_layout(vk::ImageLayout::GENERAL);
            let colours = [colour.image_view(*target.view)];
            let rendering = vk::RenderingInfo::default().render_area(draw.area()).layer_count(1);
            let rendering = rendering.color_attachments(&colours).push_next(&mut attachment);
            // SAFETY: each object outlives the submission.
            gpu.submit(|device, commands| unsafe {
                device.cmd_begin_rendering(commands, &rendering);
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
                draw_at(gpu, commands, [1, 1], [Op::KEEP, Op::REPLACE]);
                device.cmd_end_rendering(commands);
            })?;
            let size = |x: u32, y: u32| [1 + y / 8, 1 + x / 8];
            let expected =
                (0..256).flat_map(|at| reported(at % 16, at / 16, size(at % 16, at / 16)));
            assert_eq!(target.read(4)?, Vec::from_iter(expected), "{layers}");
        }
        Ok(())
    });
}

#[test]
fn a_mesh_has_a_rate_of_one_pixel_to_combine_with() {
    with_rates(|gpu| {
        let source = "#extension GL_EXT_mesh_shader : require
            layout(triangles, max_vertices = 3, max_primitives = 1) out;
            void main() {
                SetMeshOutputsEXT(3, 1);
                for (int at = 0; at < 3; at++) gl_MeshVerticesEXT[at].gl_Position = vec4(4 * vec2(at & 1, at >> 1) - 1, 0, 1);
                gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            }";
        let between = &[(vk::ShaderStageFlags::MESH_EXT, &crate::glsl("mesh", source)[..])];
        let draw = Draw { between, fragment: &reporter("1"), dynamic: DYNAMIC, ..Draw::default() };
        let meshes = ash::ext::mesh_shader::Device::new(&gpu.instance, &gpu.device);
        for (op, size) in [(Op::KEEP, [1, 2]), (Op::REPLACE, [1, 1])] {
            let frame = gpu.draw_with(&draw, |_, commands| {
                set_rate(gpu, commands, [1, 2], [op, Op::KEEP]);
                // SAFETY: a pipeline of meshes is bound.
                unsafe { meshes.cmd_draw_mesh_tasks(commands, 1, 1, 1) }
            })?;
            assert_eq!(frame.colours, each_pixel(|x, y| reported(x, y, size)), "{op:?}");
        }
        Ok(())
    });
}
