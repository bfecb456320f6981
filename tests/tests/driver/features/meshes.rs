//! Mesh shaders, and task shaders on the ring beside them.

use anyhow::Result;
use ash::ext::{conditional_rendering, mesh_shader};
use ash::vk::{self, ShaderStageFlags as Stage};
use vermilion_tests::vulkan::{Draw, Gpu, Resource};

use super::{each_pixel, fragment, on_newer_drawing_chips};
use crate::glsl;

const EXTENSION: &str = "#extension GL_EXT_mesh_shader : require\n";
const PAYLOAD: &str = "taskPayloadSharedEXT uint payload;";

fn with_meshes(test: impl Fn(&Gpu, mesh_shader::Device) -> Result<()>) {
    on_newer_drawing_chips(|gpu| match gpu.offers(mesh_shader::NAME) {
        true => test(gpu, mesh_shader::Device::new(&gpu.instance, &gpu.device)),
        false => Ok(()),
    });
}

/// A triangle for each pixel of a row, with that number, of which the fourth is culled. Its 100
/// invocations write each other's outputs.
fn row(declarations: &str, number: &str) -> Vec<u32> {
    let source = format!(
        "{EXTENSION} {declarations} layout(local_size_x = 100) in;
        layout(triangles, max_vertices = 24, max_primitives = 8) out;
        layout(location = 0) flat out uint of_vertex[];
        layout(location = 1) perprimitiveEXT flat out uint of_primitive[];
        void main() {{
            uint row = {number}, at = 99 - gl_LocalInvocationIndex;
            SetMeshOutputsEXT(24, 8);
            if (at < 24) {{
                vec2 corner = vec2(at / 3, row % 8) + 1.4 * vec2(at % 3 == 1, at % 3 == 2);
                gl_MeshVerticesEXT[at].gl_Position = vec4(corner / 4 - 1, 0, 1);
                of_vertex[at] = row;
            }}
            if (at < 8) {{
                gl_PrimitiveTriangleIndicesEXT[at] = 3 * at + uvec3(0, 1, 2);
                gl_MeshPrimitivesEXT[at].gl_CullPrimitiveEXT = at == 3;
                of_primitive[at] = 10 + at;
            }}
        }}"
    );
    glsl("mesh", &source)
}

fn reporter() -> Vec<u32> {
    let inputs =
        "layout(location = 0) flat in uint a; layout(location = 1) perprimitiveEXT flat in uint b;";
    fragment(&format!("{EXTENSION} {inputs}"), "colour = uvec4(a, b, 0, 1);")
}

fn rows_from(first: u32) -> Vec<[u32; 4]> {
    each_pixel(|x, y| if x == 3 { [0; 4] } else { [first + y, 10 + x, 0, 1] })
}

#[test]
fn a_grid_of_meshes_is_drawn_directly_and_from_a_buffer() {
    with_meshes(|gpu, functions| {
        let mesh = row(
            "",
            "(gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y) * 2 + gl_WorkGroupID.x + 8 * gl_DrawID",
        );
        let draw =
            Draw { between: &[(Stage::MESH_EXT, &mesh)], fragment: &reporter(), ..Draw::default() };
        let grids = gpu.buffer(&[0, 1, 1, 2, 1, 4])?;
        // SAFETY: a pipeline of meshes is bound, and the buffer has two draws.
        unsafe {
            let direct =
                gpu.draw_with(&draw, |_, it| functions.cmd_draw_mesh_tasks(it, 2, 2, 2))?;
            assert_eq!(direct.colours, rows_from(0));
            let indirect = gpu.draw_with(&draw, |_, it| {
                functions.cmd_draw_mesh_tasks_indirect(it, *grids.handle, 0, 2, 12)
            })?;
            assert_eq!(indirect.colours, rows_from(8));
        }
        Ok(())
    });
}

#[test]
fn more_tasks_than_the_ring_holds_draw_in_order_unless_both_rings_skip_them() {
    with_meshes(|gpu, functions| {
        let source = format!(
            "{EXTENSION} {PAYLOAD} layout(binding = 0) buffer Count {{ uint count; }};
            void main() {{
                atomicAdd(count, 1);
                payload = 8 * gl_WorkGroupID.x;
                EmitMeshTasksEXT(gl_WorkGroupID.x % 100 == 99 ? 8 : 0, 1, 1);
            }}"
        );
        let (task, mesh) = (glsl("task", &source), row(PAYLOAD, "payload + gl_WorkGroupID.x"));
        let (count, words) = (gpu.buffer(&[0])?, gpu.buffer(&[0, 700, 1, 1])?);
        let draw = Draw {
            between: &[(Stage::TASK_EXT, &task), (Stage::MESH_EXT, &mesh)],
            fragment: &reporter(),
            resources: &[Resource::Storage(&count)],
            ..Draw::default()
        };
        let conditions = conditional_rendering::Device::new(&gpu.instance, &gpu.device);
        let never = vk::ConditionalRenderingBeginInfoEXT::default().buffer(*words.handle);
        // SAFETY: a pipeline of meshes is bound, and the buffer has a zero and then a draw.
        let frame = gpu.draw_with(&draw, |_, commands| unsafe {
            functions.cmd_draw_mesh_tasks(commands, 600, 1, 1);
            functions.cmd_draw_mesh_tasks_indirect_count(
                commands,
                *words.handle,
                4,
                *words.handle,
                0,
                1,
                12,
            );
            (conditions.fp().cmd_begin_conditional_rendering_ext)(commands, &never);
            functions.cmd_draw_mesh_tasks(commands, 700, 1, 1);
            (conditions.fp().cmd_end_conditional_rendering_ext)(commands);
        })?;
        assert_eq!((frame.colours, count.words()), (rows_from(8 * 599), vec![600]));
        Ok(())
    });
}
