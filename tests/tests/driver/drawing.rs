//! Vertex input, draws, dynamic state, multiview and linking.

use ash::vk::{self, DynamicState as Dynamic};
use vermilion_tests::vulkan::{Draw, Frame, Resource};

use crate::{FULL_SCREEN, glsl, on_both, on_ours};

const PASS_COLOUR: &str = "layout(location = 0) flat in uvec4 given;
    layout(location = 0) out uvec4 colour;
    void main() { colour = given; }";

/// A vertex shader that draws `value` as a point, in the top row of an 8 by 8 target at `x`.
fn points(inputs: &str, x: &str, value: &str) -> Vec<u32> {
    let main = format!(
        "void main() {{
            gl_Position = vec4((float({x}) + 0.5) / 4 - 1, -0.875, 0.5, 1);
            gl_PointSize = 1;
            value = {value};
        }}"
    );
    glsl("vert", &format!("{inputs} layout(location = 0) out uvec4 value; {main}"))
}

fn top_row(frame: &Frame) -> &[[u32; 4]] {
    &frame.colours[..8]
}

#[test]
fn attributes_step_by_vertex_and_by_instance() {
    on_both(|gpu| {
        let inputs = "layout(location = 0) in uint x; layout(location = 1) in vec4 bytes;
            layout(location = 5) in uvec2 instance;";
        let vertex = &points(
            inputs,
            "x + instance.x",
            "uvec4(round(bytes.rb * 255), instance.y, gl_VertexIndex)",
        );
        let buffer = vk::VertexInputBindingDescription::default();
        let buffers = &[
            buffer.stride(8),
            buffer.binding(3).stride(4).input_rate(vk::VertexInputRate::INSTANCE),
        ];
        let attribute = vk::VertexInputAttributeDescription::default();
        let attributes = &[
            attribute.format(vk::Format::R32_UINT),
            attribute.location(1).offset(4).format(vk::Format::B8G8R8A8_UNORM),
            attribute.location(5).binding(3).format(vk::Format::R16G16_UINT),
        ];
        let vertices = gpu.buffer(&[7, 7, 7, 7, 0, 0x01_0002, 1, 0x03_0004])?;
        let (instances, indices) =
            (gpu.buffer(&[0, 0x5_0000, 0x6_0004])?, gpu.buffer(&[0x0002_0009, 0x0009_0003])?);
        let fragment = &glsl("frag", PASS_COLOUR);
        let draw = Draw {
            vertex,
            fragment,
            buffers,
            attributes,
            topology: vk::PrimitiveTopology::POINT_LIST,
            ..Draw::default()
        };
        // SAFETY: the buffers outlive the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*vertices.handle], &[8]);
            device.cmd_bind_vertex_buffers(commands, 3, &[*instances.handle], &[0]);
            device.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT16);
            device.cmd_draw_indexed(commands, 2, 2, 1, -1, 1);
        })?;
        let nothing = [0; 4];
        let expected = [
            [1, 2, 5, 1],
            [3, 4, 5, 2],
            nothing,
            nothing,
            [1, 2, 6, 1],
            [3, 4, 6, 2],
            nothing,
            nothing,
        ];
        assert_eq!(top_row(&frame), expected);
        Ok(())
    });
}

#[test]
fn a_divisor_slows_an_instance_attribute_or_stops_it() {
    on_both(|gpu| {
        let inputs = "layout(location = 0) in uint slow; layout(location = 1) in uint still;";
        let buffer = vk::VertexInputBindingDescription::default()
            .stride(4)
            .input_rate(vk::VertexInputRate::INSTANCE);
        let attribute = vk::VertexInputAttributeDescription::default().format(vk::Format::R32_UINT);
        let divisor = vk::VertexInputBindingDivisorDescriptionEXT::default();
        let draw = Draw {
            vertex: &points(inputs, "gl_InstanceIndex", "uvec4(slow, still, 0, 0)"),
            fragment: &glsl("frag", PASS_COLOUR),
            buffers: &[buffer, buffer.binding(1)],
            attributes: &[attribute, attribute.location(1).binding(1)],
            divisors: &[divisor.divisor(3), divisor.binding(1).divisor(0)],
            topology: vk::PrimitiveTopology::POINT_LIST,
            ..Draw::default()
        };
        let values = gpu.buffer(&[10, 11, 12, 13])?;
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*values.handle; 2], &[0; 2]);
            device.cmd_draw(commands, 1, 7, 0, 1);
        })?;
        assert_eq!(top_row(&frame)[1..], [11, 11, 11, 12, 12, 12, 13].map(|slow| [slow, 11, 0, 0]));
        Ok(())
    });
}

#[test]
fn a_pipeline_that_discards_needs_no_viewport() {
    on_both(|gpu| {
        let counter = gpu.buffer(&[0])?;
        let vertex = "layout(binding = 0) buffer Out { uint most; };
            void main() { atomicMax(most, gl_VertexIndex); }";
        let plain = Draw::default();
        let frame = gpu.draw(&Draw {
            vertex: &glsl("vert", vertex),
            fragment: &glsl("frag", "void main() {}"),
            resources: &[Resource::Storage(&counter)],
            raster: plain.raster.rasterizer_discard_enable(true),
            ..plain
        })?;
        assert_eq!((counter.words()[0], frame.samples_passed), (2, 0));
        Ok(())
    });
}

#[test]
fn indirect_draws_give_their_parameters_and_heed_their_count() {
    on_both(|gpu| {
        let value = "uvec4(gl_BaseVertex, gl_BaseInstance, gl_InstanceIndex, gl_DrawID + 1)";
        let (vertex, fragment) = (&points("", "gl_VertexIndex", value), &glsl("frag", PASS_COLOUR));
        let arguments = gpu.buffer(&[2, 1, 1, 0, 10, 2, 1, 2, 20, 1, 1, 5, 30])?;
        let draw = Draw {
            vertex,
            fragment,
            topology: vk::PrimitiveTopology::POINT_LIST,
            ..Draw::default()
        };
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_draw_indirect_count(
                commands,
                *arguments.handle,
                4,
                *arguments.handle,
                0,
                3,
                16,
            );
            device.cmd_draw(commands, 1, 1, 7, 40);
        })?;
        let (second, nothing) = ([2, 20, 20, 2], [0; 4]);
        let expected =
            [[0, 10, 10, 1], nothing, second, second, nothing, nothing, nothing, [7, 40, 40, 1]];
        assert_eq!(top_row(&frame), expected);
        Ok(())
    });
}

#[test]
fn dynamic_state_survives_a_clear_between_draws() {
    on_both(|gpu| {
        let fragment = &glsl(
            "frag",
            "layout(push_constant) uniform Push { uint red; };
            layout(location = 0) out uvec4 colour;
            void main() { colour = uvec4(red); }",
        );
        let dynamic = &[Dynamic::SCISSOR, Dynamic::CULL_MODE, Dynamic::DEPTH_COMPARE_OP];
        let draw = Draw {
            vertex: &glsl("vert", FULL_SCREEN),
            fragment,
            push: &[5],
            dynamic,
            ..Draw::default()
        };
        let columns = |x, width| vk::Rect2D {
            offset: vk::Offset2D { x, y: 0 },
            extent: vk::Extent2D { width, height: 8 },
        };
        let clears = [
            vk::ClearAttachment::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .clear_value(vk::ClearValue { color: vk::ClearColorValue { uint32: [3; 4] } }),
            vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH),
        ];
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_set_depth_compare_op(commands, vk::CompareOp::LESS);
            device.cmd_set_scissor(commands, 0, &[columns(0, 8)]);
            device.cmd_set_cull_mode(commands, vk::CullModeFlags::BACK);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_set_scissor(commands, 0, &[columns(1, 4)]);
            device.cmd_set_cull_mode(commands, vk::CullModeFlags::FRONT);
            device.cmd_clear_attachments(
                commands,
                &clears,
                &[vk::ClearRect::default().rect(columns(3, 4)).layer_count(1)],
            );
            device.cmd_draw(commands, 3, 1, 0, 0);
        })?;
        assert_eq!(top_row(&frame), [0, 5, 5, 3, 3, 3, 3, 0].map(|red| [red; 4]));
        assert_eq!(frame.depths[..8], [1.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!(frame.samples_passed, 16);
        Ok(())
    });
}

#[test]
fn each_view_is_drawn_to_its_layer() {
    on_ours(|gpu| {
        let multiview = "#extension GL_EXT_multiview : require\n";
        let vertex = &points(multiview, "gl_ViewIndex", "uvec4(gl_ViewIndex + 1)");
        let fragment = PASS_COLOUR.replace("= given", "= given + 10 * gl_ViewIndex");
        let fragment = &glsl("frag", &format!("{multiview}{fragment}"));
        let topology = vk::PrimitiveTopology::POINT_LIST;
        let frame = gpu.draw(&Draw {
            vertex,
            fragment,
            topology,
            vertices: 1,
            view_mask: 0b101,
            ..Draw::default()
        })?;
        let drawn: Vec<_> = (0..).zip(frame.colours).filter(|(_, colour)| colour[0] != 0).collect();
        assert_eq!(drawn, [(0, [1; 4]), (2 * 64 + 2, [23; 4])]);
        assert_eq!(frame.samples_passed, 2);
        Ok(())
    });
}

#[test]
fn an_invariant_position_is_the_same_whatever_else_uses_its_terms() {
    on_ours(|gpu| {
        let vertex = &glsl("vert", "layout(push_constant) uniform Push { float a, b, c; };
            layout(location = 0) out uvec4 value;
            invariant gl_Position;
            void main() {
                float product = a * (b + float(gl_VertexIndex) / 7);
                gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, product / 3 + c, 1);
                value = floatBitsToUint(vec4(product, product / 3, product * c, 0));
            }");
        let push = &[0.712_345_6f32, 1.312_345_7, 0.012_345_67].map(f32::to_bits);
        let depths = |fragment| {
            gpu.draw(&Draw { vertex, fragment: &glsl("frag", fragment), push, ..Draw::default() })
                .map(|frame| frame.depths)
        };
        let alone = depths("void main() {}")?;
        assert!(alone[0] < alone[63] && alone[63] < 1.0);
        assert_eq!(depths(PASS_COLOUR)?, alone);
        Ok(())
    });
}
