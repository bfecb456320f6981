//! What a vertex shader may tell the rasteriser and the fragment shader.

use ash::vk;
use vermilion_tests::vulkan::{Draw, Resource};

use super::{covering, each_pixel, fragment};
use crate::{on_both, on_ours};

/// To read `gl_Layer`, glslang declares the capability `Geometry`, where `ShaderLayer` is enough.
fn without_geometry(mut spirv: Vec<u32>) -> Vec<u32> {
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const GEOMETRY: u32 = 2;
    const SHADER_LAYER: u32 = 69;
    if let Some(at) = spirv.windows(2).position(|words| words == [OP_CAPABILITY, GEOMETRY]) {
        spirv[at + 1] = SHADER_LAYER;
    }
    spirv
}

#[test]
fn a_vertex_shader_chooses_the_layer() {
    on_both(|gpu| {
        let vertex = &covering(
            "#extension GL_ARB_shader_viewport_layer_array : require
            layout(location = 0) out uint instance;",
            "instance = gl_InstanceIndex;
            gl_Layer = gl_InstanceIndex % 3;
            gl_ViewportIndex = 0;",
        );
        let fragment = &without_geometry(fragment(
            "layout(location = 0) flat in uint instance;",
            "colour = uvec4(1, instance, gl_Layer, 0);",
        ));
        let draw = Draw { vertex, fragment, layers: 3, ..Draw::default() };
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_draw(commands, 3, 4, 0, 0)
        })?;
        for (layer, colours) in (0..).zip(frame.colours.chunks(64)) {
            let last_instance = if layer == 0 { 3 } else { layer };
            assert_eq!(colours, [[1, last_instance, layer, 0]; 64], "layer {layer}");
        }
        Ok(())
    });
}

#[test]
fn distances_clip_and_cull_and_reach_the_fragment_shader() {
    // Lavapipe reads the wrong cull distances in a fragment shader.
    on_ours(|gpu| {
        // Only the second instance has a cull distance that is negative at every vertex.
        let vertex = &covering(
            "out float gl_ClipDistance[3], gl_CullDistance[3];",
            "gl_ClipDistance = float[](1, 2, 4 * gl_Position.x + 2);
            gl_CullDistance = float[](3, 4 * gl_Position.y, 5 - 6 * gl_InstanceIndex);",
        );
        let fragment = &fragment(
            "in float gl_ClipDistance[3], gl_CullDistance[3];",
            "colour = uvec4(round(vec4(gl_ClipDistance[1], 2 * gl_ClipDistance[2],
                2 * gl_CullDistance[1] + 7, gl_CullDistance[2])));",
        );
        let draw = Draw { vertex, fragment, ..Draw::default() };
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_draw(commands, 3, 2, 0, 0)
        })?;
        let expected = each_pixel(|x, y| if x < 2 { [0; 4] } else { [2, 2 * x - 3, 2 * y, 5] });
        assert_eq!(frame.colours, expected);
        Ok(())
    });
}

#[test]
fn cull_distances_are_read_whatever_clip_distances_each_stage_has() {
    on_ours(|gpu| {
        for (written, read, culls) in [(2, 0, 2), (3, 1, 5), (6, 2, 2), (0, 0, 8), (1, 1, 7)] {
            let declare = |way, clips| match clips {
                0 => format!("{way} float gl_CullDistance[{culls}];"),
                _ => format!("{way} float gl_ClipDistance[{clips}], gl_CullDistance[{culls}];"),
            };
            let stores = (0..written).map(|at| format!("gl_ClipDistance[{at}] = {};", at + 1));
            let stores =
                stores.chain((0..culls).map(|at| format!("gl_CullDistance[{at}] = {};", at + 11)));
            let clip = if read == 0 { "1" } else { "gl_ClipDistance[0]" };
            let body = format!(
                "colour = uvec4(round(vec4({clip}, gl_CullDistance[0], gl_CullDistance[{culls} - 1],
                    gl_CullDistance[int(gl_FragCoord.x) % {culls}])));"
            );
            let frame = gpu.draw(&Draw {
                vertex: &covering(&declare("out", written), &String::from_iter(stores)),
                fragment: &fragment(&declare("in", read), &body),
                ..Draw::default()
            })?;
            let expected = each_pixel(|x, _| [1, 11, 10 + culls, 11 + x % culls]);
            assert_eq!(frame.colours, expected, "{written} clip distances, {read} of them read");
        }
        Ok(())
    });
}

#[test]
fn attributes_and_varyings_may_have_16_bits() {
    on_ours(|gpu| {
        let varyings = |way| {
            format!(
                "#extension GL_EXT_shader_explicit_arithmetic_types : require
                layout(location = 0) {way} f16vec2 place;
                layout(location = 0, component = 2) {way} float16_t level;
                layout(location = 1) flat {way} i16vec3 whole;"
            )
        };
        let inputs = "layout(location = 0) in f16vec2 real; layout(location = 1) in i16vec2 pair;";
        let vertex = &covering(
            &(varyings("out") + inputs),
            "place = f16vec2(4 * gl_Position.xy + 4);
            level = real.y;
            whole = i16vec3(pair, gl_VertexIndex - 9);",
        );
        let fragment = &fragment(
            &varyings("in"),
            "colour = uvec4(dot(vec2(place), vec2(2, 32)), 4 * float(level),
                int(whole.x) * whole.y, whole.z);",
        );
        let attribute = vk::VertexInputAttributeDescription::default();
        let attributes = &[
            attribute.format(vk::Format::R32G32_SFLOAT),
            attribute.location(1).offset(8).format(vk::Format::R16G16_SINT),
        ];
        let data = gpu.buffer(&[0, 2.75f32.to_bits(), 0x1000_fffd])?;
        let draw = Draw {
            vertex,
            fragment,
            attributes,
            buffers: &[Default::default()],
            ..Draw::default()
        };
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*data.handle], &[0]);
            device.cmd_draw(commands, 3, 1, 0, 0);
        })?;
        let [product, last] = [-3 * 0x1000, -9].map(i32::cast_unsigned);
        assert_eq!(frame.colours, each_pixel(|x, y| [2 * x + 32 * y + 17, 11, product, last]));
        Ok(())
    });
}

#[test]
fn indexed_indirect_draws_give_their_parameters_to_a_shader_that_stores() {
    on_both(|gpu| {
        let vertex = &covering(
            "layout(binding = 0) buffer Out { ivec4 seen[]; };",
            "gl_PointSize = 1;
            seen[gl_DrawID] = ivec4(gl_VertexIndex, gl_BaseVertex, gl_InstanceIndex, gl_BaseInstance);",
        );
        let (seen, indices) = (gpu.buffer(&[0; 12])?, gpu.buffer(&[5, 0x0100_0007])?);
        let arguments = [1, 1, 0, (-2i32).cast_unsigned(), 4, 1, 1, 1, 3, 6, 1, 1, 0, 0, 9];
        let (arguments, count) = (gpu.buffer(&arguments)?, gpu.buffer(&[3])?);
        let draw = Draw {
            vertex,
            fragment: &fragment("", "colour = uvec4(1);"),
            resources: &[Resource::Storage(&seen)],
            topology: vk::PrimitiveTopology::POINT_LIST,
            ..Draw::default()
        };
        // SAFETY: the buffers outlive the submission.
        gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT32);
            let (arguments, count) = (*arguments.handle, *count.handle);
            device.cmd_draw_indexed_indirect_count(commands, arguments, 0, count, 0, 2, 20);
        })?;
        let expected = [3, -2, 4, 4, 0x0100_000a, 3, 6, 6, 0, 0, 0, 0];
        assert_eq!(seen.words(), expected.map(i32::cast_unsigned));
        Ok(())
    });
}

#[test]
fn attributes_may_have_64_bits() {
    super::on_drawing_chips(|gpu| {
        let vertex = &covering(
            "layout(location = 0) in dvec3 three; layout(location = 2) in double one;
             layout(location = 0) out uvec4 seen;",
            "seen = uvec4(dvec4(three, one) - 1e12lf);",
        );
        let fragment = &fragment("layout(location = 0) flat in uvec4 seen;", "colour = seen;");
        let attribute = vk::VertexInputAttributeDescription::default();
        let attributes = &[
            attribute.offset(8).format(vk::Format::R64G64B64_SFLOAT),
            attribute.location(2).format(vk::Format::R64_SFLOAT),
        ];
        let data =
            gpu.buffer(bytemuck::cast_slice(&[4.0, 1.0, 2.0, 3.0].map(|it: f64| it + 1e12)))?;
        let draw = Draw {
            vertex,
            fragment,
            attributes,
            buffers: &[Default::default()],
            ..Draw::default()
        };
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*data.handle], &[0]);
            device.cmd_draw(commands, 3, 1, 0, 0);
        })?;
        assert_eq!(frame.colours, [[1, 2, 3, 4]; 64]);
        Ok(())
    });
}
