//! How primitives are assembled, clipped and rasterised.

use ash::vk::{self, LineRasterizationModeEXT as Lines, PrimitiveTopology as Topology};
use vermilion_tests::vulkan::Draw;

use super::{FLOATS, covering, each_pixel, fragment, on_drawing_chips};
use crate::glsl;

#[test]
fn a_vertex_shader_chooses_among_16_viewports() {
    on_drawing_chips(|gpu| {
        let vertex = &covering(
            "#extension GL_ARB_shader_viewport_layer_array : require",
            "gl_ViewportIndex = gl_InstanceIndex;",
        );
        let fragment = &fragment("", "colour = uvec4(gl_ViewportIndex);");
        let viewports = &Vec::from_iter((0..16u8).map(|index| {
            let [x, y, max_depth] = [index % 4 * 2, index / 4 * 2, index].map(f32::from);
            vk::Viewport {
                x,
                y,
                width: 2.0,
                height: 2.0,
                min_depth: 0.0,
                max_depth: max_depth / 16.0,
            }
        }));
        let draw = Draw { vertex, fragment, viewports, ..Draw::default() };
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_draw(commands, 3, 16, 0, 0)
        })?;
        let index = |x, y| x / 2 + y / 2 * 4;
        assert_eq!(frame.colours, each_pixel(|x, y| [index(x, y); 4]));
        assert_eq!(frame.depths, each_pixel(|x, y| index(x, y) as f32 / 32.0));
        Ok(())
    });
}

/// Its depth runs from -2 at the left edge to 2 at the right.
fn slope() -> Vec<u32> {
    covering("", "gl_Position.z = 2 * gl_Position.x;")
}

#[test]
fn depth_is_clipped_or_not_whether_or_not_it_is_clamped() {
    on_drawing_chips(|gpu| {
        let (vertex, fragment) = (&slope(), &fragment("", "colour = uvec4(1);"));
        for (clamps, clips, columns) in [(true, true, 4..6), (false, false, 0..8)] {
            let mut clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default()
                .depth_clip_enable(clips);
            let raster = Draw::default().raster.depth_clamp_enable(clamps).push_next(&mut clip);
            let frame = gpu.draw(&Draw { vertex, fragment, raster, ..Draw::default() })?;
            assert_eq!(frame.colours, each_pixel(|x, _| [u32::from(columns.contains(&x)); 4]));
        }
        Ok(())
    });
}

#[test]
fn depth_may_start_from_minus_one() {
    on_drawing_chips(|gpu| {
        let (vertex, fragment) = (&slope(), &fragment("", "colour = uvec4(1);"));
        let frame =
            gpu.draw(&Draw { vertex, fragment, negative_one_to_one: true, ..Draw::default() })?;
        let row = [1.0, 1.0, 0.125, 0.375, 0.625, 0.875, 1.0, 1.0];
        assert_eq!(frame.depths, each_pixel(|x, _| row[x as usize]));
        Ok(())
    });
}

/// Shaders that paint a primitive with the index of its provoking vertex.
fn painting_the_index() -> [Vec<u32>; 2] {
    let vertex = "layout(location = 0) out uint index;
        void main() {
            index = gl_VertexIndex;
            gl_Position = vec4(vec2(index & 1, index >> 1 & 1) * 4 - 1, 0, 1);
        }";
    [
        glsl("vert", vertex),
        fragment("layout(location = 0) flat in uint index;", "colour = uvec4(index);"),
    ]
}

#[test]
fn the_last_vertex_may_provoke() {
    use vk::ProvokingVertexModeEXT as Mode;
    on_drawing_chips(|gpu| {
        let [vertex, fragment] = &painting_the_index();
        for (mode, topology, index) in [
            (Mode::FIRST_VERTEX, Topology::TRIANGLE_FAN, 1),
            (Mode::LAST_VERTEX, Topology::TRIANGLE_FAN, 2),
            (Mode::LAST_VERTEX, Topology::TRIANGLE_LIST, 2),
        ] {
            let mut provoking =
                vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
                    .provoking_vertex_mode(mode);
            let raster = Draw::default().raster.push_next(&mut provoking);
            let frame =
                gpu.draw(&Draw { vertex, fragment, raster, topology, ..Draw::default() })?;
            assert_eq!(frame.colours, [[index; 4]; 64], "{mode:?} {topology:?}");
        }
        Ok(())
    });
}

#[test]
fn a_list_of_byte_indices_may_restart() {
    on_drawing_chips(|gpu| {
        let [vertex, fragment] = &painting_the_index();
        let indices = gpu.buffer(&[[1, 2, 0xff, 200], [201, 202, 0, 0]].map(u32::from_le_bytes))?;
        let draw = Draw { vertex, fragment, primitive_restart: true, ..Draw::default() };
        // SAFETY: the buffer outlives the submission.
        let frame = gpu.draw_with(&draw, |device, commands| unsafe {
            device.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT8_EXT);
            device.cmd_draw_indexed(commands, 6, 1, 0, 0, 0);
        })?;
        assert_eq!((frame.colours, frame.samples_passed), (vec![[200; 4]; 64], 64));
        Ok(())
    });
}

#[test]
fn a_line_is_a_rectangle_or_a_run_of_whole_pixels() {
    on_drawing_chips(|gpu| {
        let fragment = &glsl(
            "frag",
            "layout(location = 0) out vec4 colour; void main() { colour = vec4(1); }",
        );
        let coverage = |mode, ends: &str, width, samples| {
            let position = format!("vec4(vec2[]({ends})[gl_VertexIndex] / 4 - 1, 0, 1)");
            let vertex = &glsl("vert", &format!("void main() {{ gl_Position = {position}; }}"));
            let mut lines = vk::PipelineRasterizationLineStateCreateInfoEXT::default()
                .line_rasterization_mode(mode);
            let raster = Draw::default().raster.line_width(width).push_next(&mut lines);
            let line = Draw {
                topology: Topology::LINE_LIST,
                vertices: 2,
                format: FLOATS,
                ..Draw::default()
            };
            let frame = gpu.draw(&Draw { vertex, fragment, raster, samples, ..line })?;
            anyhow::Ok(Vec::from_iter(frame.colours.iter().map(|colour| f32::from_bits(colour[0]))))
        };
        let (one, four) = (vk::SampleCountFlags::TYPE_1, vk::SampleCountFlags::TYPE_4);

        // Along a diagonal, a width of 3 reaches 2.1 pixels up and down. The ends are square.
        let found = coverage(Lines::RECTANGULAR, "vec2(2.25), vec2(5.75)", 3.0, one)?;
        let is_inside = |x: u32, y| x.abs_diff(y) <= 2 && (4..=10).contains(&(x + y));
        assert_eq!(found, each_pixel(|x, y| f32::from(is_inside(x, y))));

        // It would cover half the samples of row 3, if they counted.
        let found = coverage(Lines::BRESENHAM, "vec2(-1, 2.9), vec2(9, 2.9)", 1.0, four)?;
        assert_eq!(found, each_pixel(|_, y| f32::from(y == 2)));
        Ok(())
    });
}
