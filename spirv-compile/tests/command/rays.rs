//! Mesh shaders and the stages of ray tracing.

use crate::folder::Folder;
use crate::stages::table;
use crate::tools::glsl;

const PAYLOAD: &str = "layout(location = 0) rayPayloadInEXT vec4 seen;";

fn modules() -> Option<Folder> {
    let generation = "layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(binding = 1) buffer Out { vec4 results[]; };
        layout(location = 0) rayPayloadEXT vec4 seen;
        void main() {
            traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(gl_LaunchIDEXT), 0, vec3(0, 0, 1), 9, 0);
            results[gl_LaunchIDEXT.x] = seen;
        }";
    let mesh = "layout(local_size_x = 3) in;
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        void main() {
            SetMeshOutputsEXT(3, 1);
            gl_MeshVerticesEXT[2 - gl_LocalInvocationIndex].gl_Position = vec4(gl_GlobalInvocationID, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let folder = Folder::new();
    for (name, extension, text) in [
        ("a.rgen", "ray_tracing", generation),
        ("a.rmiss", "ray_tracing", &format!("{PAYLOAD} void main() {{ seen = vec4(0); }}")),
        ("b.rmiss", "ray_tracing", &format!("{PAYLOAD} void main() {{ seen = sin(seen); }}")),
        ("a.rchit", "ray_tracing", &format!("{PAYLOAD} void main() {{ seen.x = gl_HitTEXT; }}")),
        ("a.task", "mesh_shader", "void main() { EmitMeshTasksEXT(2, 1, 1); }"),
        ("a.mesh", "mesh_shader", mesh),
        ("a.frag", "mesh_shader", "layout(location = 0) out vec4 c; void main() { c = vec4(1); }"),
    ] {
        let header = format!("#version 460\n#extension GL_EXT_{extension} : require");
        glsl(&folder, name, &format!("{header}\n{text}"))?;
    }
    Some(folder)
}

#[test]
fn a_ray_tracing_pipeline_links_in_any_order_and_gives_a_row_for_each_module() {
    let Some(folder) = modules() else { return };
    let rows = |modules: &str, columns: &[&str]| {
        let mut rows = table(&folder, &format!("--target rx7900 --link {modules}"), columns);
        rows.sort();
        rows
    };
    let all = "b.rmiss.spv a.rchit.spv a.rgen.spv a.rmiss.spv";
    let named = ["a.rchit.spv rchit", "a.rgen.spv rgen", "a.rmiss.spv rmiss", "b.rmiss.spv rmiss"];
    assert_eq!(rows(all, &["file", "stage"]), named);
    let figures = ["file", "instructions", "stack_bytes"];
    assert_eq!(
        rows(all, &figures),
        rows("a.rgen.spv a.rmiss.spv b.rmiss.spv a.rchit.spv", &figures)
    );
    folder.succeeds(&format!("--target rx7900 --link {all} -o all.elf"));
    folder.fails("--target rx7900 --link a.rgen.spv a.frag.spv", 1, "a.frag.spv: it has no ray");
    folder.fails("--target vega10 a.rgen.spv", 1, "gfx900");
}

#[test]
fn the_table_the_listing_and_the_page_give_one_stack() {
    let Some(folder) = modules() else { return };
    let line = "--target rx7900 a.rgen.spv";
    let bytes: u32 = table(&folder, line, &["stack_bytes"])[0].parse().unwrap();
    assert!(bytes >= 16, "the payload is in the frame");
    assert!(folder.succeeds(line).out.contains(&format!("; Stack: {bytes} bytes per lane")));
    assert!(
        folder.succeeds(&format!("{line} --emit html")).out.contains(&format!("Stack<dd>{bytes} "))
    );
}

#[test]
fn a_mesh_pipeline_links_in_any_order() {
    let Some(folder) = modules() else { return };
    let line = "--target rx7900 --link a.frag.spv a.mesh.spv a.task.spv";
    assert_eq!(table(&folder, line, &["stage"]), ["task", "mesh", "frag"]);
    assert_ne!(table(&folder, "--target rx7900 a.mesh.spv", &["lds_bytes"]), ["0"]);
}

#[test]
fn a_state_file_names_a_ray_tracing_stage() {
    let Some(folder) = modules() else { return };
    folder.write("hit.toml", "target = 'gfx1100'\n[closest_hit]\nmodule = 'a.rchit.spv'");
    let figures = ["stage", "instructions"];
    let alone = table(&folder, "--target gfx1100 a.rchit.spv", &figures);
    assert_eq!(table(&folder, "hit.toml", &figures), alone);
}
