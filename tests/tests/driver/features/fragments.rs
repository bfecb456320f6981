//! Shading by the sample, and the optional tests and blends that follow a fragment shader.

use ash::vk::{self, BlendFactor as Factor, DynamicState as Dynamic};
use vermilion_tests::vulkan::{Draw, ImageInfo, Resource};

use super::{FLOATS, covering, each_pixel, fragment};
use crate::{FULL_SCREEN, glsl, on_both, on_ours};

const FOUR: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;
/// Vulkan's standard places for four samples, in sixteenths of a pixel.
const PLACES: [[u32; 2]; 4] = [[6, 2], [14, 6], [2, 10], [10, 14]];

#[test]
fn a_second_colour_weighs_the_blend() {
    on_both(|gpu| {
        let fragment = &glsl(
            "frag",
            "layout(location = 0, index = 0) out vec4 colour;
            layout(location = 0, index = 1) out vec4 weight;
            void main() { colour = vec4(8); weight = vec4(0.25, 0.5, 0.75, 0.125); }",
        );
        let blend = Draw::default()
            .blend
            .blend_enable(true)
            .src_color_blend_factor(Factor::SRC1_COLOR)
            .dst_color_blend_factor(Factor::SRC1_ALPHA)
            .src_alpha_blend_factor(Factor::ONE_MINUS_SRC1_ALPHA);
        let frame = gpu.draw(&Draw {
            vertex: &glsl("vert", FULL_SCREEN),
            fragment,
            blend,
            format: FLOATS,
            background: [8f32.to_bits(); 4],
            ..Draw::default()
        })?;
        assert_eq!(frame.colours, [[3.0, 5.0, 7.0, 7.0].map(f32::to_bits); 64]);
        Ok(())
    });
}

#[test]
fn a_pipeline_may_ask_for_each_sample_to_be_shaded() {
    on_ours(|gpu| {
        let vertex = &glsl("vert", FULL_SCREEN);
        let fragment = &glsl(
            "frag",
            "layout(binding = 0) buffer Out { uint runs, masks; };
            void main() { atomicAdd(runs, 1); atomicAdd(masks, gl_SampleMaskIn[0]); }",
        );
        for (min_sample_shading, least) in [(None, 1), (Some(0.5), 2), (Some(1.0), 4)] {
            let counts = gpu.buffer(&[0; 2])?;
            gpu.draw(&Draw {
                vertex,
                fragment,
                resources: &[Resource::Storage(&counts)],
                format: FLOATS,
                samples: FOUR,
                min_sample_shading,
                ..Draw::default()
            })?;
            let counts = counts.words();
            assert!((least * 64..=4 * 64).contains(&counts[0]), "{min_sample_shading:?}");
            assert_eq!(
                counts[1],
                64 * 0b1111,
                "each sample is in one mask: {min_sample_shading:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn values_are_interpolated_where_the_shader_says() {
    on_both(|gpu| {
        let vertex = &covering(
            "layout(location = 0) out vec2 centre; layout(location = 1) out vec2 own;",
            "centre = own = 4 * gl_Position.xy + 4;",
        );
        let fragment = &glsl(
            "frag",
            "layout(location = 0) in vec2 centre; layout(location = 1) sample in vec2 own;
            layout(binding = 0) buffer Out { uvec2 places[64][4][5]; };
            layout(location = 0) out vec4 colour;
            uvec2 fine(vec2 place) { return uvec2(round(16 * place)); }
            void main() {
                uvec2 at = uvec2(gl_FragCoord.xy);
                places[at.x + 8 * at.y][gl_SampleID] = uvec2[](
                    fine(own), fine(gl_FragCoord.xy), fine(at + gl_SamplePosition),
                    fine(interpolateAtSample(centre, 3 - gl_SampleID)),
                    fine(interpolateAtOffset(own, vec2(-0.25, 0.375))));
                colour = vec4(1 << gl_SampleID);
                gl_SampleMask[0] = 5;
            }",
        );
        let places = gpu.buffer(&[0; 64 * 4 * 5 * 2])?;
        let resources = &[Resource::Storage(&places)];
        let draw =
            Draw { vertex, fragment, resources, format: FLOATS, samples: FOUR, ..Draw::default() };
        assert_eq!(gpu.draw(&draw)?.colours, [[1.25f32.to_bits(); 4]; 64]);
        let expected = each_pixel(|x, y| {
            let inside = |[dx, dy]: [u32; 2]| [16 * x + dx, 16 * y + dy];
            [0, 1, 2, 3]
                .map(|i| [PLACES[i], PLACES[i], PLACES[i], PLACES[3 - i], [4, 14]].map(inside))
        });
        for (found, expected) in places.words().chunks(10).zip(expected.as_flattened()) {
            assert_eq!(found, expected.as_flattened());
        }
        Ok(())
    });
}

#[test]
fn depth_leaves_the_viewports_range_unless_it_is_clamped() {
    vermilion_tests::shim::on_every_driver(|gpu| {
        let vertex = &glsl("vert", FULL_SCREEN);
        let viewport = vk::Viewport::default().width(8.0).height(8.0);
        // Floats from 0.5 up are 2^-24 apart, which is the unit of a bias.
        let quarter = (1 << 22) as f32;
        for (body, bias, unclamped) in [
            ("gl_FragDepth = 0.875;", 0.0, 0.875f32),
            ("gl_FragDepth = 0.125;", 0.0, 0.125),
            ("", quarter, 0.75),
        ] {
            let fragment = &fragment("", &format!("colour = uvec4(1); {body}"));
            for (clamps, near, far) in [(false, 0.375, 0.625), (true, 0.625, 0.375)] {
                let raster = Draw::default()
                    .raster
                    .depth_clamp_enable(clamps)
                    .depth_bias_enable(true)
                    .depth_bias_constant_factor(bias);
                let dynamic = &[Dynamic::VIEWPORT];
                let draw = Draw { vertex, fragment, raster, dynamic, ..Draw::default() };
                // SAFETY: a pipeline and its resources are bound.
                let frame = gpu.draw_with(&draw, |device, commands| unsafe {
                    device.cmd_set_viewport(
                        commands,
                        0,
                        &[viewport.min_depth(near).max_depth(far)],
                    );
                    device.cmd_draw(commands, 3, 1, 0, 0);
                });
                let expected = if clamps { unclamped.clamp(far, near) } else { unclamped };
                assert_eq!(frame.unwrap().depths, [expected; 64], "{body} {clamps}");
            }
        }
    });
}

#[test]
fn depth_bounds_test_what_the_target_already_holds() {
    on_ours(|gpu| {
        let vertex = &covering(
            "layout(location = 0) out uint instance;",
            "instance = gl_InstanceIndex;
            gl_Position.z = instance == 1 ? gl_Position.x / 2 + 0.5 : 0;",
        );
        let fragment =
            &fragment("layout(location = 0) flat in uint instance;", "colour = uvec4(instance);");
        let dynamic = &[Dynamic::DEPTH_BOUNDS_TEST_ENABLE, Dynamic::DEPTH_BOUNDS];
        let draw = Draw { vertex, fragment, dynamic, ..Draw::default() };
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_set_depth_bounds(commands, 0.25, 0.625);
            for instance in [1, 2] {
                device.cmd_set_depth_bounds_test_enable(commands, instance == 2);
                device.cmd_draw(commands, 3, 1, 0, instance);
            }
        })?;
        assert_eq!(frame.colours, each_pixel(|x, _| [1 + u32::from((2..5).contains(&x)); 4]));
        Ok(())
    });
}

#[test]

fn alpha_becomes_one_after_it_has_decided_the_coverage() {
    super::on_drawing_chips(|gpu| {
        let vertex = &glsl("vert", FULL_SCREEN);
        let fragment = &glsl(
            "frag",
            "layout(location = 0) out vec4 colour; void main() { colour = vec4(0.5); }",
        );
        let draw = Draw {
            vertex,
            fragment,
            format: FLOATS,
            samples: FOUR,
            alpha_to_one: true,
            ..Draw::default()
        };
        for (alpha_to_coverage, covered) in [(false, 1.0), (true, 0.5)] {
            let expected = [0.5, 0.5, 0.5, 1.0].map(|value: f32| (value * covered).to_bits());
            assert_eq!(gpu.draw(&Draw { alpha_to_coverage, ..draw })?.colours, [expected; 64]);
        }
        Ok(())
    });
}

#[test]
fn a_target_that_is_not_loaded_or_stored_keeps_its_contents() {
    on_ours(|gpu| {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT;
        let image = gpu.image(ImageInfo::new(vk::Format::R32_UINT, [1, 1], usage))?;
        image.write(&[7])?;
        let targets = [vk::RenderingAttachmentInfo::default()
            .image_view(*image.view)
            .image_layout(vk::ImageLayout::GENERAL)
            .load_op(vk::AttachmentLoadOp::NONE_EXT)
            .store_op(vk::AttachmentStoreOp::NONE)];
        let info = vk::RenderingInfo::default()
            .render_area(vk::Extent2D { width: 1, height: 1 }.into())
            .layer_count(1)
            .color_attachments(&targets);
        // SAFETY: the image outlives the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_begin_rendering(commands, &info);
            device.cmd_end_rendering(commands);
        })?;
        assert_eq!(image.read(1)?, [7]);
        Ok(())
    });
}

#[test]
fn depth_resolves_to_the_least_the_greatest_or_the_mean_of_its_samples() {
    use vk::ResolveModeFlags as Mode;
    crate::on_ours(|gpu| {
        let body = "gl_FragDepth = float[](0.5, 0.125, 0.875, 0.25)[gl_SampleID];";
        let (vertex, fragment) =
            (&covering("", ""), &glsl("frag", &format!("void main() {{ {body} }}")));
        for (depth_resolve, depth) in
            [(Mode::MIN, 0.125), (Mode::MAX, 0.875), (Mode::AVERAGE, 0.4375)]
        {
            let samples = vk::SampleCountFlags::TYPE_4;
            let draw = Draw {
                vertex,
                fragment,
                samples,
                depth_resolve,
                format: FLOATS,
                ..Draw::default()
            };
            assert_eq!(gpu.draw(&draw)?.depths, [depth; 64]);
        }
        Ok(())
    });
}
