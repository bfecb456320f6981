//! State that commands change between the draws of one pipeline.

use anyhow::Result;
use ash::ext;
use ash::vk::{self, DynamicState as Dynamic, ShaderStageFlags as Stage};
use vermilion_tests::vulkan::{Draw, Gpu, ImageInfo, Resource};

use super::{FLOATS, covering, each_pixel, fragment, on_newer_drawing_chips};
use crate::glsl;

/// Runs `record` for each of the first rows, with the scissor on that row. Gives a pixel of each.
fn row_by_row(
    gpu: &Gpu,
    draw: Draw,
    rows: usize,
    record: impl Fn(vk::CommandBuffer, usize),
) -> Result<Vec<[u32; 4]>> {
    let dynamic = &[draw.dynamic, &[Dynamic::SCISSOR]].concat();
    // SAFETY: the command buffer is being recorded, and each structure outlives its call.
    let frame = gpu.draw_with(&Draw { dynamic, ..draw }, |device, commands| unsafe {
        for row in 0..rows {
            let (offset, extent) =
                (vk::Offset2D { x: 0, y: row as i32 }, vk::Extent2D { width: 8, height: 1 });
            device.cmd_set_scissor(commands, 0, &[vk::Rect2D { offset, extent }]);
            record(commands, row);
            device.cmd_draw(commands, draw.vertices, 1, 0, 0);
        }
    })?;
    Ok(frame.colours.into_iter().step_by(8).take(rows).collect())
}

#[test]
fn vertex_formats_change() {
    on_newer_drawing_chips(|gpu| {
        let (set, buffer) = (gpu.shader_object_functions(), gpu.buffer(&[0x0403_0201, 5])?);
        let draw = Draw {
            vertex: &covering(
                "layout(location = 0) in uvec4 given; layout(location = 0) flat out uvec4 v;",
                "v = given;",
            ),
            fragment: &fragment("layout(location = 0) flat in uvec4 v;", "colour = v;"),
            dynamic: &[Dynamic::VERTEX_INPUT_EXT],
            ..Draw::default()
        };
        let formats = [
            (vk::Format::R8G8B8A8_UINT, 0),
            (vk::Format::R16G16_UINT, 2),
            (vk::Format::R32_UINT, 4),
        ];
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let rows = row_by_row(gpu, draw, 4, |commands, row| unsafe {
            let (format, offset) = formats[row % 3];
            let attribute =
                vk::VertexInputAttributeDescription2EXT::default().format(format).offset(offset);
            set.cmd_set_vertex_input(
                commands,
                &[vk::VertexInputBindingDescription2EXT::default().divisor(1)],
                &[attribute],
            );
            gpu.device.cmd_bind_vertex_buffers(commands, 0, &[*buffer.handle], &[0]);
        })?;
        assert_eq!(rows, [[1, 2, 3, 4], [0x403, 5, 0, 1], [5, 0, 0, 1], [1, 2, 3, 4]]);
        Ok(())
    });
}

#[test]
fn write_masks_write_enables_and_logic_operations_change() {
    on_newer_drawing_chips(|gpu| {
        let (set, writes) = (
            gpu.shader_object_functions(),
            ext::color_write_enable::Device::new(&gpu.instance, &gpu.device),
        );
        let draw = Draw {
            vertex: &covering("", ""),
            fragment: &fragment("", "colour = uvec4(3);"),
            background: [5; 4],
            dynamic: &[
                Dynamic::COLOR_WRITE_MASK_EXT,
                Dynamic::COLOR_WRITE_ENABLE_EXT,
                Dynamic::LOGIC_OP_ENABLE_EXT,
                Dynamic::LOGIC_OP_EXT,
            ],
            ..Draw::default()
        };
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let rows = row_by_row(gpu, draw, 4, |commands, row| unsafe {
            set.cmd_set_color_write_mask(
                commands,
                0,
                &[vk::ColorComponentFlags::from_raw([1, 14, 15, 15][row])],
            );
            (writes.fp().cmd_set_color_write_enable_ext)(commands, 1, &(row != 2).into());
            set.cmd_set_logic_op_enable(commands, row == 3);
            set.cmd_set_logic_op(commands, vk::LogicOp::XOR);
        })?;
        assert_eq!(rows, [[3, 5, 5, 5], [5, 3, 3, 3], [5; 4], [6; 4]]);
        Ok(())
    });
}

#[test]
fn the_vertices_of_a_patch_change() {
    on_newer_drawing_chips(|gpu| {
        let control = "layout(vertices = 1) out; layout(location = 0) in uint index[];
            layout(location = 0) patch out uvec2 last;
            void main() {
                last = uvec2(gl_PatchVerticesIn, index[gl_PatchVerticesIn - 1]);
                for (int i = 0; i < 4; i++) gl_TessLevelInner[i / 2] = gl_TessLevelOuter[i] = 1;
            }";
        let evaluation = "layout(quads) in; layout(location = 0) patch in uvec2 last;
            layout(location = 0) flat out uvec4 v;
            void main() { gl_Position = vec4(2 * gl_TessCoord.xy - 1, 0, 1); v = uvec4(last, gl_PrimitiveID, 0); }";
        let draw = Draw {
            vertex: &glsl(
                "vert",
                "layout(location = 0) out uint index; void main() { index = gl_VertexIndex; }",
            ),
            between: &[
                (Stage::TESSELLATION_CONTROL, &glsl("tesc", control)),
                (Stage::TESSELLATION_EVALUATION, &glsl("tese", evaluation)),
            ],
            fragment: &fragment("layout(location = 0) flat in uvec4 v;", "colour = v;"),
            topology: vk::PrimitiveTopology::PATCH_LIST,
            vertices: 100,
            dynamic: &[Dynamic::PATCH_CONTROL_POINTS_EXT],
            ..Draw::default()
        };
        let set = gpu.shader_object_functions();
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let rows = row_by_row(gpu, draw, 3, |commands, row| unsafe {
            set.cmd_set_patch_control_points(commands, [1, 7, 32][row])
        })?;
        assert_eq!(rows, [[1, 99, 99, 0], [7, 97, 13, 0], [32, 95, 2, 0]]);
        Ok(())
    });
}

#[test]
fn samples_are_covered_and_interpolated_where_they_are_moved_to() {
    on_newer_drawing_chips(|gpu| {
        let functions = ext::sample_locations::Device::new(&gpu.instance, &gpu.device);
        let fragment = "layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;
            void main() { colour = vec4(fract(interpolateAtSample(at, 1)), gl_SamplePosition); }";
        let draw = Draw {
            vertex: &covering("layout(location = 0) out vec2 at;", "at = 4 * gl_Position.xy + 4;"),
            fragment: &glsl("frag", fragment),
            format: FLOATS,
            samples: vk::SampleCountFlags::TYPE_2,
            dynamic: &[Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT, Dynamic::SAMPLE_LOCATIONS_EXT],
            ..Draw::default()
        };
        let locations = [[0.125, 0.5], [0.375, 0.875]].map(|[x, y]| vk::SampleLocationEXT { x, y });
        let info = vk::SampleLocationsInfoEXT::default()
            .sample_locations_per_pixel(draw.samples)
            .sample_location_grid_size(vk::Extent2D { width: 1, height: 1 })
            .sample_locations(&locations);
        let set = gpu.shader_object_functions();
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let rows = row_by_row(gpu, draw, 2, |commands, row| unsafe {
            set.cmd_set_sample_locations_enable(commands, row == 1);
            (functions.fp().cmd_set_sample_locations_ext)(commands, &info);
        })?;
        assert_eq!(
            rows,
            [[0.25, 0.25, 0.5, 0.5], [0.375, 0.875, 0.25, 0.6875]].map(|it| it.map(f32::to_bits))
        );
        Ok(())
    });
}

#[test]
fn a_depth_bias_has_the_unit_that_is_asked_for_and_depth_may_leave_its_range() {
    use vk::DepthBiasRepresentationEXT as Unit;
    on_newer_drawing_chips(|gpu| {
        let functions = ext::depth_bias_control::Device::new(&gpu.instance, &gpu.device);
        let draw = Draw {
            vertex: &covering("", ""),
            fragment: &fragment("", ""),
            viewports: &[vk::Viewport {
                width: 8.0,
                height: 8.0,
                max_depth: 8.0,
                ..Default::default()
            }],
            raster: Draw::default().raster.depth_bias_enable(true),
            dynamic: &[Dynamic::DEPTH_BIAS],
            ..Draw::default()
        };
        let units = [
            (Unit::FLOAT, 0),
            (Unit::LEAST_REPRESENTABLE_VALUE_FORCE_UNORM, -24),
            (Unit::LEAST_REPRESENTABLE_VALUE_FORMAT, -21),
        ];
        for (unit, exponent) in units {
            // SAFETY: the command buffer is being recorded, and each structure outlives its call.
            let frame = gpu.draw_with(&draw, |device, commands| unsafe {
                let mut unit =
                    vk::DepthBiasRepresentationInfoEXT::default().depth_bias_representation(unit);
                let bias = vk::DepthBiasInfoEXT::default().depth_bias_constant_factor(64.0);
                (functions.fp().cmd_set_depth_bias2_ext)(commands, &bias.push_next(&mut unit));
                device.cmd_draw(commands, 3, 1, 0, 0);
            })?;
            assert_eq!(frame.depths, [4.0 + 64.0 * 2f32.powi(exponent); 64], "{unit:?}");
        }
        Ok(())
    });
}

#[test]
fn each_of_many_draws_has_its_index_and_its_base() {
    on_newer_drawing_chips(|gpu| {
        let functions = ext::multi_draw::Device::new(&gpu.instance, &gpu.device);
        let vertex = "layout(location = 0) flat out uvec4 v;
            void main() {
                gl_Position = vec4((vec2(gl_VertexIndex % 8, gl_VertexIndex / 8) + 0.5) / 4 - 1, 0, 1);
                gl_PointSize = 1;
                v = uvec4(gl_DrawID, gl_BaseVertex, gl_BaseInstance, 1);
            }";
        let draw = Draw {
            vertex: &glsl("vert", vertex),
            fragment: &fragment("layout(location = 0) flat in uvec4 v;", "colour = v;"),
            topology: vk::PrimitiveTopology::POINT_LIST,
            ..Draw::default()
        };
        let indices = gpu.buffer(&Vec::from_iter(0..8))?;
        let plain = [0, 8, 16, 24]
            .map(|first_vertex| vk::MultiDrawInfoEXT { first_vertex, vertex_count: 8 });
        let indexed = [32, 40, 48, 56].map(|vertex_offset| vk::MultiDrawIndexedInfoEXT {
            first_index: 0,
            index_count: 8,
            vertex_offset,
        });
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT32);
            (functions.fp().cmd_draw_multi_ext)(commands, 4, plain.as_ptr(), 1, 9, 8);
            (functions.fp().cmd_draw_multi_indexed_ext)(
                commands,
                4,
                indexed.as_ptr(),
                1,
                9,
                12,
                std::ptr::null(),
            );
        })?;
        assert_eq!(frame.colours, each_pixel(|_, y| [y % 4, 8 * y, 9, 1]));
        Ok(())
    });
}

#[test]
fn an_interlock_keeps_the_order_of_primitives() {
    on_newer_drawing_chips(|gpu| {
        if !gpu.offers(ext::fragment_shader_interlock::NAME) {
            return Ok(());
        }
        let digits = gpu.buffer(&[0; 64])?;
        let fragment = fragment(
            "#extension GL_ARB_fragment_shader_interlock : require
            layout(pixel_interlock_ordered) in; layout(location = 0) flat in uint digit;
            layout(binding = 0) coherent buffer Digits { uint digits[]; };",
            "uint at = 8 * uint(gl_FragCoord.y) + uint(gl_FragCoord.x);
            beginInvocationInterlockARB(); digits[at] = 10 * digits[at] + digit; endInvocationInterlockARB();
            colour = uvec4(digit);",
        );
        let draw = Draw {
            vertex: &covering(
                "layout(location = 0) flat out uint digit;",
                "digit = gl_InstanceIndex;",
            ),
            fragment: &fragment,
            resources: &[Resource::Storage(&digits)],
            dynamic: &[Dynamic::COLOR_WRITE_MASK_EXT],
            ..Draw::default()
        };
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        gpu.draw_with(&draw, |device, commands| unsafe {
            gpu.shader_object_functions().cmd_set_color_write_mask(
                commands,
                0,
                &[vk::ColorComponentFlags::R],
            );
            device.cmd_draw(commands, 3, 5, 0, 1);
        })?;
        assert_eq!(digits.words(), [12345; 64]);
        Ok(())
    });
}

#[test]
fn post_depth_coverage_lacks_the_samples_that_fail_the_test() {
    on_newer_drawing_chips(|gpu| {
        if !gpu.offers(ext::post_depth_coverage::NAME) {
            return Ok(());
        }
        let fragment = "#extension GL_ARB_post_depth_coverage : require
            layout(early_fragment_tests, post_depth_coverage) in; layout(location = 0) out vec4 colour;
            void main() { colour = vec4(gl_SampleMaskIn[0]); }";
        let draw = Draw {
            vertex: &covering("", ""),
            fragment: &glsl("frag", fragment),
            format: FLOATS,
            samples: vk::SampleCountFlags::TYPE_2,
            depth_compare: vk::CompareOp::LESS,
            dynamic: &[Dynamic::SAMPLE_MASK_EXT],
            ..Draw::default()
        };
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            for mask in [1, 3] {
                gpu.shader_object_functions().cmd_set_sample_mask(commands, draw.samples, &[mask]);
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
        })?;
        // The first sample has 1 from the first draw, and the second 2 from the other.
        assert_eq!(frame.colours, [[1.5f32.to_bits(); 4]; 64]);
        Ok(())
    });
}

#[test]
fn a_shader_samples_the_depth_from_before_its_own_in_a_feedback_loop() {
    // SAFETY: each structure outlives the call that reads it, and each object its use.
    on_newer_drawing_chips(|gpu| unsafe {
        let functions =
            ext::attachment_feedback_loop_dynamic_state::Device::new(&gpu.instance, &gpu.device);
        let usage = vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT
            | vk::ImageUsageFlags::SAMPLED
            | vk::ImageUsageFlags::ATTACHMENT_FEEDBACK_LOOP_EXT;
        let depth = gpu.image(ImageInfo::new(vk::Format::D32_SFLOAT, [8, 8], usage))?;
        depth.write(&[0.75f32.to_bits(); 64])?;
        let colour =
            gpu.image(ImageInfo::new(FLOATS, [8, 8], vk::ImageUsageFlags::COLOR_ATTACHMENT))?;
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        let fragment =
            "layout(binding = 0) uniform sampler2D depth; layout(location = 0) out vec4 colour;
            void main() { colour = texelFetch(depth, ivec2(gl_FragCoord), 0).xxxx; }";
        let draw = Draw {
            vertex: &covering("", ""),
            fragment: &glsl("frag", fragment),
            format: FLOATS,
            dynamic: &[Dynamic::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT],
            ..Draw::default()
        };
        let bindings = gpu.bindings(&[Resource::Sampled(&depth, *sampler)])?;
        let pipeline = gpu.graphics_pipeline(&draw, *bindings.layout)?;
        let [colours, depths] = [&colour, &depth].map(|image| {
            [vk::RenderingAttachmentInfo::default()
                .image_view(*image.view)
                .image_layout(vk::ImageLayout::GENERAL)]
        });
        let rendering = vk::RenderingInfo::default().render_area(draw.area()).layer_count(1);
        gpu.submit(|device, commands| {
            device.cmd_begin_rendering(
                commands,
                &rendering.color_attachments(&colours).depth_attachment(&depths[0]),
            );
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
            bindings.bind(commands, vk::PipelineBindPoint::GRAPHICS, &[]);
            (functions.fp().cmd_set_attachment_feedback_loop_enable_ext)(
                commands,
                vk::ImageAspectFlags::DEPTH,
            );
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_rendering(commands);
        })?;
        assert_eq!(colour.read(4)?, [0.75f32.to_bits(); 256]);
        assert_eq!(depth.read(1)?, [0.5f32.to_bits(); 64]);
        Ok(())
    });
}
