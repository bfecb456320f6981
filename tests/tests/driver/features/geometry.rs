//! Geometry shaders.

use anyhow::Result;
use ash::vk::{self, PrimitiveTopology as Topology};
use vermilion_tests::vulkan::{Draw, Frame, Gpu};

use super::{covering, each_pixel, fragment, on_lavapipe_and_drawing_chips};
use crate::glsl;

/// Each vertex comes with its `index`, and `put` emits a square over one pixel.
fn draw_squares(gpu: &Gpu, input: &str, squares: u32, body: &str, draw: Draw) -> Result<Frame> {
    let geometry = format!(
        "layout({input}) in;
        layout(triangle_strip, max_vertices = 4 * {squares}) out;
        layout(location = 0) in uint index[];
        layout(location = 0) flat out uvec4 value;
        void put(int pixel, uvec4 colour) {{
            for (int corner = 0; corner < 4; corner++) {{
                vec2 place = vec2(pixel % 8 + corner % 2, pixel / 8 % 8 + corner / 2);
                gl_Position = vec4(place / 4 - 1, 0, 1);
                gl_Layer = pixel / 64;
                value = colour;
                EmitVertex();
            }}
            EndPrimitive();
        }}
        void main() {{ {body} }}"
    );
    let vertex = "layout(location = 0) out uint index; void main() { index = gl_VertexIndex; }";
    gpu.draw(&Draw {
        vertex: &glsl("vert", vertex),
        between: &[(vk::ShaderStageFlags::GEOMETRY, &glsl("geom", &geometry))],
        fragment: &fragment("layout(location = 0) flat in uvec4 value;", "colour = value;"),
        ..draw
    })
}

#[test]
fn adjacent_vertices_come_in_vulkans_order() {
    on_lavapipe_and_drawing_chips(|gpu| {
        let body = "put(gl_PrimitiveIDIn, uvec4(index[0], index[1], index[2], index[3]));";
        let topology = Topology::LINE_STRIP_WITH_ADJACENCY;
        let draw = Draw { topology, vertices: 67, ..Draw::default() };
        let frame = draw_squares(gpu, "lines_adjacency", 1, body, draw)?;
        assert_eq!(frame.colours, each_pixel(|x, y| [0, 1, 2, 3].map(|it| 8 * y + x + it)));

        let body = "put(gl_PrimitiveIDIn, uvec4(index[5], index[gl_PrimitiveIDIn % 6], 0, 0));";
        let topology = Topology::TRIANGLE_LIST_WITH_ADJACENCY;
        let draw = Draw { topology, vertices: 6 * 64, ..Draw::default() };
        let frame = draw_squares(gpu, "triangles_adjacency", 1, body, draw)?;
        let expected = (0..64).map(|it| [6 * it + 5, 6 * it + it % 6, 0, 0]);
        assert_eq!(frame.colours, Vec::from_iter(expected));
        Ok(())
    });
}

#[test]
fn invocations_emit_different_numbers_of_vertices_to_their_layers() {
    on_lavapipe_and_drawing_chips(|gpu| {
        // With 16 squares, the invocations of one point do not fit in one workgroup.
        for squares in [8, 16] {
            let body = "for (int x = 0; x < index[0]; x++)
                put(64 * gl_InvocationID + 8 * gl_PrimitiveIDIn + x, uvec4(1 + gl_InvocationID));";
            let topology = Topology::POINT_LIST;
            let draw = Draw { topology, vertices: 8, layers: 5, ..Draw::default() };
            let frame = draw_squares(gpu, "points, invocations = 5", squares, body, draw)?;
            let layers = (1..=5).flat_map(|it| each_pixel(|x, y| [it * u32::from(x < y); 4]));
            assert_eq!(frame.colours, Vec::from_iter(layers), "{squares}");
        }
        Ok(())
    });
}

#[test]
fn a_later_primitive_is_drawn_over_an_earlier_one() {
    on_lavapipe_and_drawing_chips(|gpu| {
        let body = "put(gl_PrimitiveIDIn % 64, uvec4(index[0], gl_InvocationID, 0, 0));";
        let draw = Draw { topology: Topology::POINT_LIST, vertices: 640, ..Draw::default() };
        let frame = draw_squares(gpu, "points, invocations = 3", 1, body, draw)?;
        assert_eq!(frame.colours, each_pixel(|x, y| [576 + 8 * y + x, 2, 0, 0]));
        Ok(())
    });
}

#[test]
fn a_point_without_a_size_has_one_pixel_beside_larger_ones() {
    super::on_drawing_chips(|gpu| {
        let geometry = "layout(triangles) in;
            layout(points, max_vertices = 2) out;
            void main() {
                gl_Position = vec4(0.125, 0.125, 0, 1); EmitVertex();
                gl_Position = vec4(0.125, 0.125, 0, 1); gl_PointSize = 3; EmitVertex();
            }";
        let frame = gpu.draw(&Draw {
            vertex: &covering("", ""),
            between: &[(vk::ShaderStageFlags::GEOMETRY, &glsl("geom", geometry))],
            fragment: &fragment("", ""),
            ..Draw::default()
        })?;
        assert_eq!(frame.samples_passed, 1 + 9);
        Ok(())
    });
}

#[test]
fn a_fragment_has_its_primitives_id_without_a_geometry_shader() {
    on_lavapipe_and_drawing_chips(|gpu| {
        // A strip of two triangles for each column.
        let place = "gl_Position.xy = vec2(gl_VertexIndex / 2 / 4.0, gl_VertexIndex % 2 * 2) - 1;";
        let frame = gpu.draw(&Draw {
            vertex: &covering("", place),
            fragment: &fragment("", "colour = uvec4(gl_PrimitiveID);"),
            topology: Topology::TRIANGLE_STRIP,
            vertices: 18,
            ..Draw::default()
        })?;
        assert_eq!(frame.colours, each_pixel(|x, y| [2 * x + y / 4; 4]));
        Ok(())
    });
}
