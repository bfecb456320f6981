//! Tessellation shaders.

use anyhow::Result;
use ash::vk::{self, ShaderStageFlags as Stage};
use vermilion_tests::vulkan::{Draw, Frame, Gpu, Resource};

use super::{each_pixel, fragment, on_lavapipe_and_drawing_chips};
use crate::glsl;

/// Draws patches with these vertex, control and evaluation shaders. The last gives a flat `value`.
fn draw_patches(gpu: &Gpu, [vertex, control, evaluation]: [&str; 3], draw: Draw) -> Result<Frame> {
    let evaluation = format!("layout(location = 0) flat out uvec4 value; {evaluation}");
    gpu.draw(&Draw {
        vertex: &glsl("vert", vertex),
        between: &[
            (Stage::TESSELLATION_CONTROL, &glsl("tesc", control)),
            (Stage::TESSELLATION_EVALUATION, &glsl("tese", &evaluation)),
        ],
        fragment: &fragment("layout(location = 0) flat in uvec4 value;", "colour = value;"),
        topology: vk::PrimitiveTopology::PATCH_LIST,
        ..draw
    })
}

fn with_levels(level: f32) -> String {
    format!(
        "layout(vertices = 1) out;
        void main() {{
            for (int i = 0; i < 4; i++) gl_TessLevelInner[i / 2] = gl_TessLevelOuter[i] = {level:?};
        }}"
    )
}

#[test]
fn each_domain_and_spacing_has_its_number_of_points() {
    on_lavapipe_and_drawing_chips(|gpu| {
        for (mode, points) in [
            ("quads, equal_spacing", 25),
            ("quads, fractional_odd_spacing", 36),
            ("triangles, fractional_even_spacing", 19),
            ("isolines, fractional_odd_spacing", 24),
        ] {
            let evaluation = format!(
                "layout({mode}, point_mode) in;
                void main() {{ gl_Position = vec4(gl_TessCoord.xy - 0.3, 0, 1); gl_PointSize = 1; }}"
            );
            let shaders = ["void main() {}", &with_levels(3.5), &evaluation];
            let frame = draw_patches(gpu, shaders, Draw { vertices: 6, ..Draw::default() })?;
            assert_eq!(frame.samples_passed, 2 * points, "{mode}");
        }
        Ok(())
    });
}

#[test]
fn the_winding_decides_what_is_culled_and_a_level_of_zero_drops_the_patch() {
    on_lavapipe_and_drawing_chips(|gpu| {
        for (winding, level, covered) in [("cw", 5.0, 0), ("ccw", 5.0, 64), ("ccw", 0.0, 0)] {
            let evaluation = format!(
                "layout(quads, {winding}) in;
                void main() {{ gl_Position = vec4(2 * gl_TessCoord.xy - 1, 0, 1); }}"
            );
            let raster = Draw::default().raster.cull_mode(vk::CullModeFlags::BACK);
            let shaders = ["void main() {}", &with_levels(level), &evaluation];
            let frame = draw_patches(gpu, shaders, Draw { raster, ..Draw::default() })?;
            assert_eq!(frame.samples_passed, covered, "{winding} {level}");
        }
        Ok(())
    });
}

#[test]
fn invocations_read_each_others_inputs_and_outputs() {
    on_lavapipe_and_drawing_chips(|gpu| {
        let vertex = "layout(location = 0) out uint index; void main() { index = gl_VertexIndex; }";
        let control = "layout(vertices = 4) out;
            layout(binding = 0) uniform Choice { uint one; };
            layout(location = 0) in uint index[];
            layout(location = 0) out uint pairs[][2];
            layout(location = 2) patch out uint sum;
            void main() {
                pairs[gl_InvocationID][one] = 10 * index[gl_PatchVerticesIn - 1 - gl_InvocationID];
                barrier();
                if (gl_InvocationID == 2) sum = pairs[0][one] + pairs[3][1];
                gl_TessLevelInner[gl_InvocationID / 2] = gl_TessLevelOuter[gl_InvocationID] = 1;
            }";
        let evaluation = "layout(quads) in;
            layout(location = 0) in uint pairs[][2];
            layout(location = 2) patch in uint sum;
            void main() {
                vec2 pixel = vec2(gl_PrimitiveID % 8, gl_PrimitiveID / 8) + gl_TessCoord.xy;
                gl_Position = vec4(pixel / 4 - 1, 0, 1);
                value = uvec4(sum, pairs[gl_PrimitiveID % 4][1], gl_PatchVerticesIn, gl_PrimitiveID);
            }";
        let resources = &[Resource::Uniform(&gpu.buffer(&[1])?)];
        for patch_vertices in [4, 7, 32] {
            let vertices = 64 * patch_vertices;
            let draw = Draw { resources, patch_vertices, vertices, ..Draw::default() };
            let expected = each_pixel(|x, y| {
                let patch = 8 * y + x;
                let pair = |invocation: u32| 10 * ((patch + 1) * patch_vertices - 1 - invocation);
                [pair(0) + pair(3), pair(patch % 4), 4, patch]
            });
            assert_eq!(draw_patches(gpu, [vertex, control, evaluation], draw)?.colours, expected);
        }
        Ok(())
    });
}
